"""Runs a command against a throwaway server that has the extension and the sample.

The server runs from a temporary copy of a PostgreSQL installation, which finds its
libraries and extensions relative to itself, so nothing is installed and no existing
cluster is touched. It listens on a private Unix socket only. Under root it runs as
"nobody", and reads nothing from the checkout.
"""

import argparse
import os
import pwd
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tools import conda
from tools.build import ROOT, Postgres, build, clean_environment, output

PROGRAMS = ["postgres", "initdb", "psql", "pgbench", "pg_*", "createdb", "dropdb",
            "vacuumdb"]
UNNEEDED = shutil.ignore_patterns("dsquery*", "bitcode", "*.a", "doc", "man",
                                  "terminfo")
SETTINGS = {"fsync": "off", "jit": "off", "max_worker_processes": "16"}


def server_account() -> pwd.struct_passwd | None:
    """The account that servers run under, if it cannot be our own."""
    return pwd.getpwnam("nobody") if os.geteuid() == 0 else None


def hand_over(tree: Path) -> None:
    """Makes a directory and its contents the server account's."""
    if account := server_account():
        for path in [tree, *tree.rglob("*")]:
            os.chown(path, account.pw_uid, account.pw_gid, follow_symlinks=False)


def relocate(postgres: Postgres, root: Path) -> Path:
    """Copies an installation to the same paths under root; returns the new bindir."""
    bindir, *others = (Path(postgres.config(name))
                       for name in ("bindir", "pkglibdir", "sharedir"))
    for directory in others:
        shutil.copytree(directory, root / directory.relative_to("/"), symlinks=True,
                        ignore=UNNEEDED, dirs_exist_ok=True)
    copy = root / bindir.relative_to("/")
    copy.mkdir(parents=True, exist_ok=True)
    for pattern in PROGRAMS:
        for program in bindir.glob(pattern):
            shutil.copy(program, copy)
    if postgres.from_conda:
        conda.move_prefix(copy, bindir.parent)
    return copy


def sanitizer_starter(directory: Path) -> Path:
    """Builds a library that starts AddressSanitizer before any other library runs.

    Started by the first malloc instead, it deadlocks if that comes from gettext.
    """
    library = directory / "start_sanitizer.so"
    source = ("void __asan_init(void);"
              "__attribute__((constructor)) static void start(void) { __asan_init(); }")
    subprocess.run(["gcc", "-xc", "-shared", "-fPIC", "-Wl,-z,initfirst", "-o", library,
                    "-"], input=source, text=True, check=True)
    return library


def sanitizer_environment(reports: Path) -> dict[str, str]:
    """What lets a server that was built without sanitizers load our library."""
    options = f"log_path={reports}:abort_on_error=1"
    runtime = output("gcc", "-print-file-name=libasan.so")
    return {
        "LD_PRELOAD": f"{runtime} {sanitizer_starter(reports.parent)}",
        # PostgreSQL frees nothing at exit, and measures its stack by local addresses.
        "ASAN_OPTIONS": f"{options}:detect_leaks=0:detect_stack_use_after_return=0",
        "UBSAN_OPTIONS": f"{options}:print_stacktrace=1",
    }


class Sandbox:
    """A private installation with the extension in it, and at most one server."""

    def __init__(self, postgres: Postgres, root: Path, sanitize: bool) -> None:
        self.postgres = postgres
        self.installation = root / "install"
        self.bindir = relocate(postgres, self.installation)
        self.home = root / "home"  # the server account's: socket, log and tree
        self.tree = self.home / "tree"
        self.log = self.home / "server.log"
        self.home.mkdir(mode=0o700)
        with build(postgres, sanitize, self.installation) as built:
            shutil.copytree(built, self.tree)
        hand_over(self.home)
        self.environment = clean_environment() | {
            "PATH": f"{self.bindir}{os.pathsep}{os.environ['PATH']}",
            "PGHOST": str(self.home),
            "PGPORT": "5432",
            "PGUSER": "postgres",
            "PGDATABASE": "postgres",
            "PGCLIENTENCODING": "UTF8",
        }
        reports = self.home / "sanitizer"
        self.preload = sanitizer_environment(reports) if sanitize else {}

    def run(self, *command: str | Path, as_server: bool = False,
            env: Mapping[str, str] | None = None,
            **options: Any) -> subprocess.CompletedProcess[str]:
        """subprocess.run, with the copy's programs on PATH and libpq aimed at it."""
        environment = self.environment | dict(env or {})
        if as_server:
            options["cwd"] = self.tree
            environment["HOME"] = str(self.home)
            if account := server_account():
                options.update(user=account.pw_uid, group=account.pw_gid,
                               extra_groups=[])
        return subprocess.run(command, env=environment, encoding="utf-8",
                              errors="replace", **options)

    def psql(self, database: str, *arguments: str | Path, rows: str = "") -> str:
        """Runs psql, which must succeed, and returns its bare output."""
        return self.run("psql", "-XqAt", "-v", "ON_ERROR_STOP=1", "-d", database,
                        *arguments, input=rows, check=True,
                        stdout=subprocess.PIPE).stdout.strip()

    def create_database(self, name: str, sample: bool) -> None:
        """A new database that holds the extension and, if wanted, the sample."""
        self.psql("postgres", "-c", f'CREATE DATABASE "{name}"')
        self.psql(name, "-c", "CREATE EXTENSION dsquery")
        if sample:
            self.psql(name, "-f", ROOT / "demo/sample.sql")

    @contextmanager
    def scratch_database(self, sample: bool) -> Iterator[str]:
        """One that is dropped afterwards, with the roles that were made meanwhile."""
        newest = self.psql("postgres", "-c", "SELECT max(oid) FROM pg_roles")
        self.create_database("scratch", sample)
        try:
            yield "scratch"
        finally:
            self.psql("postgres", rows=f"""
                DROP DATABASE scratch (FORCE);
                SELECT format('DROP ROLE %I', rolname) FROM pg_roles
                WHERE oid > {newest} \\gexec""")

    @contextmanager
    def server(self, data: Path | None = None,
               settings: Mapping[str, str] | None = None) -> Iterator[None]:
        """Runs a server, on a data directory that is initialised if it is new."""
        data = data or self.home / "data"
        if not (data / "PG_VERSION").exists():
            data.mkdir(parents=True, exist_ok=True)
            hand_over(data)
            self.run("initdb", "--pgdata", data, "--username=postgres", "--auth=trust",
                     "--encoding=UTF8", "--no-locale", "--no-sync", as_server=True,
                     check=True, stdout=subprocess.DEVNULL)
        if self.pg_ctl(data, "status"):
            sys.exit(f"Another server is using {data}.")
        private = {"listen_addresses": "", "unix_socket_directories": str(self.home)}
        options = " ".join(f"-c {name}='{value}'" for name, value
                           in {**SETTINGS, **(settings or {}), **private}.items())
        try:
            if not self.pg_ctl(data, "start", "--log", self.log, "--options", options):
                sys.exit(f"The server did not start:\n{self.log.read_text()}")
            yield
        finally:
            if not self.pg_ctl(data, "stop", "--mode=fast", "--timeout=30"):
                self.pg_ctl(data, "stop", "--mode=immediate")

    def pg_ctl(self, data: Path, *arguments: str | Path) -> bool:
        return not self.run("pg_ctl", "--pgdata", data, *arguments, as_server=True,
                            env=self.preload, stdout=subprocess.DEVNULL).returncode

    def crash_reports(self) -> str:
        """The log's lines on crashed processes, and all that the sanitizers found."""
        lines = self.log.read_text(errors="replace").splitlines(keepends=True)
        marks = ("was terminated by signal", "Failed process was running", "PANIC:")
        crashes = [line for line in lines if any(mark in line for mark in marks)]
        return "".join(crashes + [report.read_text(errors="replace")
                                  for report in self.home.glob("sanitizer.*")])


@contextmanager
def sandbox(postgres: Postgres, sanitize: bool = False) -> Iterator[Sandbox]:
    """A Sandbox that is removed afterwards, also when a signal ends the program."""
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    os.umask(0o022)
    with tempfile.TemporaryDirectory(prefix="dsquery-") as root:
        os.chmod(root, 0o755)
        yield Sandbox(postgres, Path(root), sanitize)


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    """A parser with the options that choose a build."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--pg", default=os.environ.get("PG_CONFIG", "pg_config"),
                        help="a pg_config; a major version to take from conda-forge; "
                             "or cassert, for Debian's built with assertions")
    parser.add_argument("--sanitize", action="store_true",
                        help="build with AddressSanitizer, UBSan and assertions")
    return parser


def main() -> int:
    parser = argument_parser(__doc__)
    parser.add_argument("command", nargs=argparse.REMAINDER, help="by default, psql")
    options = parser.parse_args()
    with sandbox(Postgres(options.pg), options.sanitize) as box, box.server():
        box.create_database("demo", sample=True)
        # Ctrl-C is the command's: in psql it only cancels a query.
        signal.signal(signal.SIGINT, lambda *_: None)
        # The copy's pg_config has no headers, which a make in that shell would miss.
        env = {"PGDATABASE": "demo", "PG_CONFIG": str(box.postgres.pg_config)}
        done = box.run(*options.command or ["psql"], env=env)
        crashes = box.crash_reports()
        sys.stderr.write(crashes)
        return done.returncode or bool(crashes)


if __name__ == "__main__":
    sys.exit(main())
