"""Compiles the extension, in a directory under build/ for each server and set of flags.

The sources are mirrored there, so that no build sees another's objects and each
recompiles only what changed.
"""

import fcntl
import hashlib
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tools import conda, debian

ROOT = Path(__file__).resolve().parent.parent
SOURCES = ["Makefile", "dsquery.control", "src", "sql", "expected", "test", "demo",
           "bench", "bin"]
PRODUCTS = {".o", ".so", ".dylib", ".bc", ".pyc"}
SANITIZE = ["-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all",
            "-fno-omit-frame-pointer"]
ASSERTIONS = ["-DUSE_ASSERT_CHECKING=1"]  # as a server with assertions defines it


def output(*command: str | Path) -> str:
    """What a command prints."""
    return subprocess.check_output(command, encoding="utf-8").strip()


def clean_environment() -> dict[str, str]:
    """Our environment, less what leads to another server or comes from a make."""
    return {name: value for name, value in os.environ.items()
            if not name.startswith(("PG", "MAKE", "MFLAGS"))}


class Postgres:
    """An installation: a pg_config, a major version from conda-forge, or "cassert"."""

    def __init__(self, choice: str) -> None:
        if choice.isdigit():
            choice = str(conda.program("pg_config", f"postgresql={choice}"))
        elif choice == "cassert":
            choice = str(debian.cassert_pg_config())
        found = shutil.which(choice)
        if not found:
            sys.exit(f"{choice} is neither a pg_config nor a major version.")
        self.pg_config = Path(found).absolute()
        self.version = self.config("version").split()[1]
        self.major = self.version.split(".")[0]
        self.from_conda = "conda" in self.config("cc")

    def config(self, option: str) -> str:
        return output(self.pg_config, f"--{option}")


def sources_in(tree: Path) -> set[Path]:
    """The source files of a checkout or of its mirror, relative to it."""
    paths = (path for name in SOURCES
             for path in [tree / name, *(tree / name).rglob("*")])
    return {path.relative_to(tree) for path in paths
            if path.is_file() and path.suffix not in PRODUCTS}


def mirror(tree: Path) -> list[Path]:
    """Gives tree the checkout's sources. Touches and returns those that differ."""
    sources, present = sources_in(ROOT), sources_in(tree)
    for name in present - sources:
        (tree / name).unlink()
    changed = [name for name in sources if name not in present
               or (tree / name).read_bytes() != (ROOT / name).read_bytes()]
    for name in changed:
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, tree / name)
    return changed


def make_variables(postgres: Postgres, tree: Path, extra_flags: list[str]) -> list[str]:
    variables = [f"PG_CONFIG={postgres.pg_config}"]
    cflags = shlex.split(postgres.config("cflags"))
    if postgres.from_conda:
        variables.append("CC=gcc")
        cflags = conda.adapt_to_gcc(cflags, tree)
    return [*variables, f"CFLAGS={shlex.join(cflags + extra_flags)}"]


def build_directory(postgres: Postgres, variant: list[str]) -> Path:
    recipe = repr((output(postgres.pg_config), variant)).encode()
    return ROOT / "build" / f"{postgres.major}-{hashlib.sha1(recipe).hexdigest()[:8]}"


@contextmanager
def locked(tree: Path) -> Iterator[None]:
    tree.mkdir(parents=True, exist_ok=True)
    with open(tree / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def make(postgres: Postgres, tree: Path, flags: list[str], *arguments: str) -> None:
    command = ["make", "--silent", "--keep-going", f"--jobs={os.cpu_count()}",
               *make_variables(postgres, tree, flags), *arguments]
    if subprocess.run(command, cwd=tree, env=clean_environment()).returncode:
        sys.exit("The build failed.")


@contextmanager
def build(postgres: Postgres, sanitize: bool, destdir: Path) -> Iterator[Path]:
    """Builds, installs under destdir, and lends the built tree to the caller alone."""
    flags = ["-Werror"] if os.environ.get("CI") else []
    flags += SANITIZE if sanitize else []
    flags += ASSERTIONS if sanitize or os.environ.get("ASSERT") else []
    tree = build_directory(postgres, flags)
    with locked(tree):
        if any(name.suffix in (".c", ".h") for name in mirror(tree)):
            print(f"Building for PostgreSQL {postgres.version}", file=sys.stderr)
        make(postgres, tree, flags, f"DESTDIR={destdir}", "install", "test-module")
        yield tree


def has_commit(commit: str) -> bool:
    """Whether this checkout has that part of the history. An archive has none."""
    return bool(shutil.which("git")) and not subprocess.run(
        ["git", "-C", ROOT, "cat-file", "-e", f"{commit}^{{commit}}"],
        stderr=subprocess.DEVNULL).returncode


def build_release(postgres: Postgres, commit: str, destdir: Path) -> None:
    """Builds an earlier release from its commit, and installs it under destdir."""
    tree = build_directory(postgres, [commit])
    with locked(tree):
        if not (tree / "Makefile").exists():
            archive = subprocess.check_output(["git", "-C", ROOT, "archive", commit])
            subprocess.run(["tar", "-x", "-C", tree], input=archive, check=True)
        make(postgres, tree, ["-O0"], f"DESTDIR={destdir}", "install")
