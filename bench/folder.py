"""Times a folder of SQL files on the user's own server, natively and on the rounds."""

import argparse
import json
import re
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from bench.engines import Failure, Shell
from bench.report import number, table, times
from bench.run import best
from bench.script import first_word, statements
from bench.workloads import literal
from tools.build import Postgres

QUERY_WORDS = {"SELECT", "WITH", "VALUES", "TABLE", "("}
QUERY_CANCELED = "57014"
TICK_MS = 0.001  # EXPLAIN rounds to this
SHOWN_ROWS = 3  # of each side, where they differ
OUR_PATIENCE = 5  # times the limit of a native run


class Timeout(Failure):
    """A statement was cut off."""


@dataclass(frozen=True)
class Statement:
    """A query, with the SET commands that stand before it in its file."""

    name: str
    sql: str
    settings: tuple[str, ...]


class Client(Shell):
    """A connection to the user's server, which only reads."""

    def __init__(self, psql: str, database: str) -> None:
        super().__init__([psql, "-XqAt", "-d", database], r"\echo")
        self.exchange(r"\encoding UTF8 \pset null '\\N' \set VERBOSITY verbose")
        self.ask("SET client_min_messages = error")
        self.ask("SET default_transaction_read_only = on")

    def ask(self, sql: str) -> str:
        """Sends the text as it is, so that psql makes nothing of what is in it."""
        quoted = "E" + literal(sql).replace("\\", "\\\\")
        output = self.exchange(f"SELECT {quoted} \\gexec\n\\echo [:SQLSTATE]")
        answer, _, state = output.rpartition("\n")
        if state == "[00000]":
            return answer
        # After \gexec, not every psql has an error's code in that variable.
        message = answer.partition("\nLOCATION:")[0]
        raise (Timeout if f" {QUERY_CANCELED}: " in message else Failure)(message)

    def rows(self, sql: str) -> list[bytes]:
        """They go through a file, as they might look like anything else."""
        with tempfile.NamedTemporaryFile() as file:
            self.exchange(f"\\pset recordsep_zero \\o {literal(file.name)}")
            try:
                self.ask(sql)
            finally:
                self.exchange(r"\pset recordsep '\n' \o")
            return file.read().split(b"\0")[:-1]

    def load_library(self) -> None:
        """Only a superuser may LOAD, but any call of a function does the same."""
        for attempt in ("LOAD 'dsquery'", "SELECT ds_sql('SELECT 1')"):
            with suppress(Failure):
                self.ask(attempt)
        if not self.ask("SELECT 1 FROM pg_settings WHERE name = 'dsquery.accelerate'"):
            raise Failure("dsquery cannot be loaded there. Install it, and connect as "
                          "a superuser or to a database that has the extension.")


@dataclass
class Trial:
    """One statement under one value of dsquery.accelerate."""

    client: Client
    statement: Statement
    accelerate: str
    limit_ms: float
    cut_off: bool = False
    reports: list[Any] = field(default_factory=list)  # what EXPLAIN said of each run

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.client.ask("BEGIN READ ONLY")
        try:
            # Once a transaction has run a query, no SET can let it write.
            for command in ("SELECT", *self.statement.settings,
                            f"SET dsquery.accelerate = {self.accelerate}",
                            f"SET statement_timeout = {self.limit_ms:.0f}"):
                self.client.ask(command)
            yield
        except Timeout:
            self.cut_off = True
            raise
        finally:
            self.client.exchange("ROLLBACK;")

    def bag(self) -> Counter[bytes]:
        with self.transaction():
            return Counter(self.client.rows(self.statement.sql))

    def time(self) -> float:
        with self.transaction():
            report = json.loads(self.client.ask(
                f"EXPLAIN (ANALYZE, TIMING OFF, FORMAT JSON) {self.statement.sql}"))[0]
        self.reports.append(report)
        return max(float(report["Planning Time"] + report["Execution Time"]), TICK_MS)

    @property
    def taken_over(self) -> bool:
        return any(report["Plan"].get("Custom Plan Provider") == "dsquery"
                   for report in self.reports)

    def time_or_limit(self) -> float:
        """A statement that was cut off once is not run again."""
        with suppress(Timeout):
            if not self.cut_off:
                return self.time()
        return self.limit_ms


@dataclass(frozen=True)
class Outcome:
    ours: float
    native: float
    cut_off: bool
    planning: float
    auto: float
    chosen: bool
    taken_over: bool
    rows: str

    @property
    def ratio(self) -> float:
        return self.native / self.ours

    @property
    def auto_ratio(self) -> float:
        return self.native / self.auto

    @property
    def differs(self) -> bool:
        return self.rows not in ("same", "unchecked")

    def cells(self) -> list[str]:
        mark = "≥ " if self.cut_off else ""
        return [number(self.ours), mark + number(self.native), mark + times(self.ratio),
                number(self.planning),
                times(self.auto_ratio) + ("" if self.chosen else ", left"),
                "yes" if self.taken_over else "no", self.rows]


def show_surplus(side: str, surplus: Counter[bytes]) -> None:
    for row in sorted(surplus)[:SHOWN_ROWS]:
        print(f"    only {side}: {row.decode(errors='replace'):.200}", file=sys.stderr)


def compare_rows(ours: Trial, native: Trial) -> str:
    found = ours.bag()
    try:
        expected = native.bag()
    except Timeout:
        return "unchecked"
    if found == expected:
        return "same"
    print(f"  {ours.statement.name} has other rows:", file=sys.stderr)
    show_surplus("natively", expected - found)
    show_surplus("in dsquery", found - expected)
    if found.total() != expected.total():
        return f"**{found.total():,}, not {expected.total():,}**"
    return "**differ**"


def measure(client: Client, statement: Statement,
            options: argparse.Namespace) -> Outcome:
    limit_ms = options.limit * 1000
    ours = Trial(client, statement, "always", limit_ms * OUR_PATIENCE)
    native = Trial(client, statement, "off", limit_ms)
    auto = Trial(client, statement, "auto", limit_ms)
    rows = compare_rows(ours, native)
    ms = best({"ours": ours.time, "native": native.time_or_limit,
               "auto": auto.time_or_limit}, options.runs)
    return Outcome(ms["ours"], ms["native"], not native.reports,
                   min(report["Planning Time"] for report in ours.reports),
                   ms["auto"], auto.taken_over, ours.taken_over, rows)


def read_queries(path: Path) -> list[Statement]:
    """Those of a file with several are numbered."""
    settings: list[str] = []
    found = []
    for sql in statements(path.read_text(encoding="utf-8-sig")):
        if (word := first_word(sql)) in QUERY_WORDS:
            found.append((sql, tuple(settings)))
        elif word in ("SET", "RESET"):
            settings.append(sql)
        else:
            print(f"  {path.name}: left out, as it is no query: {sql.splitlines()[0]}",
                  file=sys.stderr)
    return [Statement(path.name + (f" #{place}" if len(found) > 1 else ""), *query)
            for place, query in enumerate(found, 1)]


def summary(outcomes: dict[str, Outcome]) -> str:
    rows = [[name, *outcome.cells()] for name, outcome in outcomes.items()]
    ours = geometric_mean(outcome.ours for outcome in outcomes.values())
    native = geometric_mean(outcome.native for outcome in outcomes.values())
    auto = geometric_mean(outcome.auto_ratio for outcome in outcomes.values())
    worst = min(outcomes, key=lambda name: outcomes[name].ratio)
    worst_auto = min(outcomes, key=lambda name: outcomes[name].auto_ratio)
    rows += [[f"**mean of all {len(outcomes)}**", number(ours), number(native),
              times(native / ours), "", times(auto), "", ""],
             [f"**worst: {worst}**", *outcomes[worst].cells()[:3], "",
              f"{times(outcomes[worst_auto].auto_ratio)} ({worst_auto})", "", ""]]
    return table(["query", "dsquery", "native", "ratio", "planning", "auto",
                  "taken over", "rows"], rows)


def run_files(client: Client, paths: list[Path], options: argparse.Namespace) -> bool:
    """Prints the table, and says whether all went well."""
    outcomes: dict[str, Outcome] = {}
    failed = []

    @contextmanager
    def noting_failure(name: str) -> Iterator[None]:
        try:
            yield
        except (Failure, OSError, UnicodeError) as error:
            failed.append(name)
            print(f"  {name}: FAILED: {error}", file=sys.stderr)

    for path in paths:
        with noting_failure(path.name):
            for query in read_queries(path):
                with noting_failure(query.name):
                    outcomes[query.name] = outcome = measure(client, query, options)
                    print(f"  {query.name}: {', '.join(outcome.cells())}",
                          file=sys.stderr)
    if outcomes:
        print(f"\n{summary(outcomes)}", end="", flush=True)
    failed += [name for name, outcome in outcomes.items() if outcome.differs]
    if failed:
        print(f"\nFailed: {', '.join(failed)}", file=sys.stderr)
    return bool(outcomes) and not failed


def chosen_files(folder: Path, patterns: list[str]) -> list[Path]:
    """In the order of their names, with q2 before q10."""
    paths = [path for path in folder.glob("*.sql")
             if any(fnmatch(name, pattern)
                    for name in (path.stem, path.name) for pattern in patterns)]
    return sorted(paths, key=lambda path: re.sub(
        r"\d+", lambda digits: digits[0].zfill(20), path.name))


def main(options: argparse.Namespace) -> int:
    paths = chosen_files(options.folder, options.queries or ["*"])
    if not paths:
        sys.exit(f"{options.folder.resolve()} has no .sql file to run.")
    psql = shutil.which("psql") or f"{Postgres(options.pg).config('bindir')}/psql"
    try:
        with closing(Client(psql, options.database)) as client:
            client.load_library()
            return not run_files(client, paths, options)
    except Failure as failure:
        sys.exit(f"Cannot use the database: {str(failure).strip()}")
