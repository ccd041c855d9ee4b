"""Programs from conda-forge, and the quirks of its builds of PostgreSQL."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from tools.cache import installed


def program(name: str, package: str, *companions: str) -> Path:
    """The path of one of a package's programs, installed on first use."""
    prefix = installed(package.replace("=", "-"),
                       lambda prefix: install(package, prefix, *companions))
    return prefix / "bin" / name


def install(package: str, prefix: Path, *companions: str) -> None:
    if not shutil.which("micromamba"):
        sys.exit(f"{package} comes from conda-forge: please install micromamba.")
    print(f"Installing {package} from conda-forge into {prefix}", file=sys.stderr)
    if subprocess.run(["micromamba", "create", "--quiet", "--yes", "--prefix", prefix,
                       "--channel", "conda-forge", package, *companions]).returncode:
        sys.exit(f"micromamba could not install {package}.")


def adapt_to_gcc(cflags: list[str], build: Path) -> list[str]:
    """conda-forge's compiler flags, made fit for the system's gcc.

    Its PostgreSQL 18 was configured with a newer gcc, and with an older C library,
    which still had xlocale.h.
    """
    shim = build / "shim"
    shim.mkdir(exist_ok=True)
    (shim / "xlocale.h").write_text("#include <locale.h>\n")
    known = [flag for flag in cflags if flag != "-Wmissing-variable-declarations"]
    return [*known, "-g", f"-I{shim.name}"]


def move_prefix(bindir: Path, prefix: Path) -> None:
    """Makes copied programs, now in bindir, look for their files beside it.

    PostgreSQL's programs do that unaided, but not once conda has written a prefix into
    them. It leaves room there for 255 bytes, so we can do the same again.
    """
    def moved(match: re.Match[bytes]) -> bytes:
        path, room = bytes(bindir.parent) + match[1], len(match[0])
        return path.ljust(room, b"\0") if len(path) < room else match[0]

    padded_path = re.compile(re.escape(bytes(prefix)) + rb"(/[\w/]+)\0+")
    for path in bindir.iterdir():
        path.write_bytes(padded_path.sub(moved, path.read_bytes()))
