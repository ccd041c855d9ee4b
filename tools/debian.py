"""What the tests take from Debian: a server with assertions, and the TAP modules."""

import os
import platform
import subprocess
import sys
import tempfile
from pathlib import Path

from tools.cache import installed

PACKAGE = "postgresql-15"
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
OPTIONS = ["--enable-cassert", "--enable-debug", "--enable-tap-tests", "--with-icu",
           "--without-readline", "--without-zlib", "CFLAGS=-O1"]


def tap_modules() -> Path | None:
    """The directory of PostgreSQL::Test, which also drives other versions' servers."""
    found = Path("/usr/lib/postgresql").glob("*/lib/pgxs/src/test/perl/PostgreSQL/Test")
    return max((path.parents[1] for path in found), default=None)


def cassert_pg_config() -> Path:
    """That of a server with assertions, built from the source package on first use."""
    return installed(f"{PACKAGE}-cassert", install) / "bin/pg_config"


def source_line() -> str:
    """A line of a sources.list, for the archive that this system is from."""
    release = platform.freedesktop_os_release().get("VERSION_CODENAME")
    archives = subprocess.check_output(
        ["apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)",
         f"Release: {release}", "Component: main"], text=True).split()
    if not archives:
        sys.exit("apt knows no archive for this release of Debian.")
    return f"deb-src [signed-by={KEYRING}] {archives[0]} {release} main\n"


def unpack(work: Path) -> Path:
    """Fetches the source with lists of its own, so apt's stay as they are."""
    (work / "lists/partial").mkdir(parents=True)
    (work / "sources.list").write_text(source_line())
    apt = ["apt-get", "-qq", f"-oDir::Etc::SourceList={work}/sources.list",
           "-oDir::Etc::SourceParts=-", f"-oDir::State::Lists={work}/lists",
           f"-oDir::Cache={work}"]
    subprocess.run([*apt, "update"], check=True)
    subprocess.run([*apt, "source", "--download-only", PACKAGE], cwd=work, check=True)
    (work / "source").mkdir()
    subprocess.run(["tar", "-x", "--strip-components=1", "-C", "source", "-f",
                    *work.glob("*.orig.tar.*")], cwd=work, check=True)
    return work / "source"


def install(prefix: Path) -> None:
    print(f"Building {PACKAGE} with assertions in {prefix}", file=sys.stderr)
    environment = {name: value for name, value in os.environ.items()
                   if not name.startswith(("MAKE", "MFLAGS"))}
    with tempfile.TemporaryDirectory() as work:
        os.chmod(work, 0o755)  # apt downloads as a user of its own
        source = unpack(Path(work))
        for command in (["./configure", "--quiet", f"--prefix={prefix}", *OPTIONS],
                        ["make", "--silent", f"--jobs={os.cpu_count()}",
                         "install-world-bin"]):
            subprocess.run(command, cwd=source, env=environment, check=True)
