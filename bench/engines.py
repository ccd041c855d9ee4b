"""Connections to the systems that are measured, and the loading of their tables."""

import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from bench.workloads import Dataset, literal
from tools import conda
from tools.build import Postgres
from tools.sandbox import Sandbox, sandbox

CORES = 2
SETTINGS = {
    "shared_buffers": "3GB",
    "work_mem": "256MB",
    "max_parallel_workers_per_gather": str(CORES - 1),
    # These only shorten the loading, and keep it from disturbing what follows.
    "autovacuum": "off",
    "maintenance_work_mem": "1GB",
    "max_wal_senders": "0",
    "wal_level": "minimal",
}
END = "-- end of answer"


class Failure(Exception):
    """A query failed, or gave the wrong rows."""


class Shell:
    """A command-line client that stays connected."""

    def __init__(self, command: list[str | Path], echo: str,
                 env: Mapping[str, str] | None = None) -> None:
        self.echo = echo
        self.process = subprocess.Popen(
            command, env=env, encoding="utf-8", stdin=subprocess.PIPE,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)

    def exchange(self, lines: str) -> str:
        """What the client prints for this input."""
        assert self.process.stdin and self.process.stdout
        with suppress(BrokenPipeError):  # its last words say why
            self.process.stdin.write(f"{lines}\n{self.echo} '{END}'\n")
            self.process.stdin.flush()
        answer = ""
        while (line := self.process.stdout.readline()) != END + "\n":
            if not line:
                raise Failure(f"the connection was lost: {answer}")
            answer += line
        return answer.strip()

    def ask(self, sql: str) -> str:
        """What a statement prints."""
        answer = self.exchange(f"{sql};")
        if re.search(r"^(ERROR|[A-Z][\w ]* Error):", answer, re.MULTILINE):
            raise Failure(answer)
        return answer

    def close(self) -> None:
        self.process.communicate()


class Session(Shell):
    """A connection to PostgreSQL."""

    def __init__(self, box: Sandbox, database: str) -> None:
        super().__init__([box.bindir / "psql", "-XqAt", "-d", database], r"\echo",
                         box.environment)

    def explain(self, sql: str) -> float:
        """Milliseconds to plan and produce all rows, sending none."""
        plan = self.ask(f"EXPLAIN (ANALYZE, TIMING OFF, FORMAT JSON) {sql}")
        times = json.loads(plan)[0]
        return float(times["Planning Time"] + times["Execution Time"])

    def clock(self, sql: str) -> float:
        """Milliseconds until the client has the answer."""
        start = time.perf_counter()
        self.ask(sql)
        return (time.perf_counter() - start) * 1000

    def fingerprint(self, sql: str) -> str:
        """The number of rows and the sum of their hashes."""
        return self.ask("SELECT count(*), sum(hash_record_extended(answer, 0)) "
                        f"FROM ({sql}) answer")

    def tables(self, sql: str | None = None) -> list[str]:
        """All tables, or those that a query names."""
        names = self.ask("SELECT relname FROM pg_class WHERE relkind = 'r' "
                         "AND relnamespace = 'public'::regnamespace")
        return [name for name in sorted(names.split())
                if sql is None or re.search(rf"\b{name}\b", sql)]

    def columns(self, table: str) -> list[list[str]]:
        """The name and type of each column."""
        rows = self.ask(
            "SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute "
            f"WHERE attrelid = {literal(table)}::regclass AND attnum > 0 "
            "ORDER BY attnum")
        return [row.split("|") for row in rows.splitlines()]

    def warm(self, sql: str) -> None:
        """Reads a query's tables into shared buffers, as a large scan would not."""
        for table in self.tables(sql):
            self.ask(f"SELECT pg_prewarm({literal(table)})")


class Duck(Shell):
    """DuckDB, on its own copy of a database."""

    def __init__(self, path: Path) -> None:
        super().__init__([conda.program("duckdb", "duckdb-cli"), "-no-init", "-list",
                          "-noheader", path], ".print")
        self.ask(f"SET threads = {CORES}; SET enable_progress_bar = false")
        self.ask("SET integer_division = true")  # as in PostgreSQL
        self.name = f"DuckDB {self.ask('SELECT version()').lstrip('v')}"

    def explain(self, sql: str) -> float:
        total = re.search(r"Total Time: ([\d.]+)s", self.ask(f"EXPLAIN ANALYZE {sql}"))
        if not total:
            raise Failure("DuckDB printed no total time")
        return float(total[1]) * 1000

    def copy_table(self, source: Session, table: str) -> None:
        # DuckDB has no padded strings, and a cast to text takes the padding off.
        columns = [(name, "text" if kind.startswith("character") else kind)
                   for name, kind in source.columns(table)]
        casts = ", ".join(f"{name}::{kind}" for name, kind in columns)
        self.ask(f"CREATE TABLE {table} ({', '.join(map(' '.join, columns))})")
        with tempfile.NamedTemporaryFile(suffix=".csv") as file:
            path = literal(file.name)
            source.ask(f"COPY (SELECT {casts} FROM {table}) TO STDOUT CSV \\g {path}\n")
            self.ask(f"COPY {table} FROM {path} (HEADER false, DELIMITER ',')")


class Server:
    """A running PostgreSQL with dsquery installed."""

    def __init__(self, box: Sandbox, data: Path) -> None:
        self.box = box
        self.data = data
        self.name = f"PostgreSQL {box.postgres.major}"
        self.running = ExitStack()

    def restart(self, **settings: str) -> None:
        """Starts anew, with the benchmark's settings and these."""
        self.running.close()
        self.running.enter_context(self.box.server(self.data, SETTINGS | settings))

    def load(self, dataset: Dataset) -> None:
        """Makes the database, unless an earlier run finished it."""
        if self.box.psql("postgres", "-c", "SELECT 1 FROM pg_database "
                         f"WHERE datname = {literal(dataset.name)}"):
            return
        print(f"Loading {dataset.name} into {self.name}", file=sys.stderr)
        self.box.psql("postgres", "-c", "SET client_min_messages = warning",
                      "-c", "DROP DATABASE IF EXISTS loading",
                      "-c", "CREATE DATABASE loading")
        self.box.psql("loading", "-c", "CREATE EXTENSION pg_prewarm",
                      *dataset.arguments, rows=dataset.rows)
        self.box.psql("postgres", "-c", "CHECKPOINT",
                      "-c", f"ALTER DATABASE loading RENAME TO {dataset.name}")

    def join(self, dataset: Dataset) -> closing[Session]:
        """A further session, in a database that connect() has made ready."""
        return closing(Session(self.box, dataset.name))

    @contextmanager
    def connect(self, dataset: Dataset) -> Iterator[Session]:
        self.load(dataset)
        with self.join(dataset) as session:
            # A kept database may hold the functions of an earlier build.
            session.ask("DROP EXTENSION IF EXISTS dsquery CASCADE")
            session.ask("CREATE EXTENSION dsquery")
            yield session


@contextmanager
def start_server(postgres: Postgres, directory: Path) -> Iterator[Server]:
    with sandbox(postgres) as box:
        server = Server(box, directory / postgres.major)
        with server.running:
            server.restart()
            yield server


@contextmanager
def start_duck(source: Session, dataset: Dataset, directory: Path) -> Iterator[Duck]:
    """DuckDB on a copy of the session's tables, made unless an earlier run did."""
    path = directory / f"{dataset.name}.duckdb"
    if not path.exists():
        print(f"Copying {dataset.name} into DuckDB", file=sys.stderr)
        with tempfile.TemporaryDirectory(dir=directory) as scratch:
            with closing(Duck(Path(scratch, path.name))) as loader:
                for table in source.tables():
                    loader.copy_table(source, table)
            Path(scratch, path.name).rename(path)
    with closing(Duck(path)) as duck:
        yield duck
