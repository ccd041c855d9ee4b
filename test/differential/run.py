#!/usr/bin/env python3
"""Checks random queries against native SQL, on the server that PG* names.

Each job works in a database of its own, differential_N, which is dropped first.
Each seed gives one set of tables and 50 queries in the algebra, and another with 50
in SQL.  A failure is shrunk and printed as a psql script.  A run from the first seed,
of at least 1,500 in the algebra or 500 in SQL, also fails if some kind of case, or
some shortcut, never occurred.
"""

import argparse
import multiprocessing
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from ctypes import c_int
from dataclasses import dataclass, field
from itertools import islice
from multiprocessing.connection import Connection as Pipe
from multiprocessing.sharedctypes import RawValue
from textwrap import indent
from typing import Any, Generic, Protocol, TypeVar

from case import Case
from cases import QUERIES_PER_SEED, seed_cases
from census import DEMANDED, FULL_RUN, Demands, case_traits, lacking, report
from check import Checker, Failure
from hazards import can_fail
from psql import Connection
from shrink import shrink, simpler_cases
from sql_case import SqlCase, seed_sql_cases
from sql_census import DEMANDED_OF_SQL, FULL_SQL_RUN, sql_traits
from sql_check import SqlChecker
from sql_shrink import simpler_sql_cases

C = TypeVar("C", Case, SqlCase)
C_contra = TypeVar("C_contra", contravariant=True)


def random_cases(seed: int, *, icu: bool) -> Iterator[Case]:
    """Yield those cases of a seed that need only their schema, and cannot fail."""
    for case in seed_cases(seed, icu=icu):
        if not case.views() and not can_fail(case.query):
            yield case


@dataclass(frozen=True)
class Notation(Generic[C]):
    """How the cases in one notation are made, shrunk and counted."""

    name: str
    cases: Callable[..., Iterator[C]]
    simpler: Callable[[C], Iterator[C]]
    traits: Callable[[C], set[str]]
    demanded: Demands
    full_run: int


class Judge(Protocol[C_contra]):
    """What checks the cases in one notation."""

    traits: set[str]

    def check(self, case: C_contra) -> Failure | None:
        """Return how the case fails, if it does."""


ALGEBRA = Notation(
    "algebra", seed_cases, simpler_cases, case_traits, DEMANDED, FULL_RUN
)
SQL = Notation(
    "SQL", seed_sql_cases, simpler_sql_cases, sql_traits, DEMANDED_OF_SQL, FULL_SQL_RUN
)


@dataclass
class Tally:
    """The cases in one notation that passed, and their census."""

    passed: int = 0
    census: Counter[str] = field(default_factory=Counter)


class Progress:
    """What the jobs share: the queries handed out, and the failures so far."""

    def __init__(self, options: argparse.Namespace) -> None:
        """Begin with none of either."""
        self.options = options
        self.lock = multiprocessing.Lock()
        self.claimed = RawValue(c_int, 0)
        self.failed = RawValue(c_int, 0)

    def claim_seeds(self) -> Iterator[tuple[bool, int, int]]:
        """Yield what no other job gets: whether SQL, a seed, and how many cases."""
        while not self.is_over():
            with self.lock:
                done = self.claimed.value
                self.claimed.value += QUERIES_PER_SEED
            if done >= self.options.queries:
                return
            turn = done // QUERIES_PER_SEED
            in_sql = turn * self.options.sql // 100
            is_sql = (turn + 1) * self.options.sql // 100 > in_sql
            seed = self.options.seed + (in_sql if is_sql else turn - in_sql)
            yield is_sql, seed, self.options.queries - done

    def is_over(self) -> bool:
        """Tell whether enough has failed."""
        return bool(self.failed.value >= self.options.max_failures)

    def fail(self, text: str) -> None:
        """Print a failure in one piece, and count it."""
        with self.lock:
            print(text, flush=True)
            self.failed.value += 1


class Job:
    """One connection's share of the run."""

    def __init__(self, database: str, progress: Progress) -> None:
        """Connect."""
        self.progress = progress
        self.checker = Checker(database)
        self.icu = self.checker.has_icu()
        self.tallies = {ALGEBRA.name: Tally(), SQL.name: Tally()}

    def run(self) -> None:
        """Check cases until there are no more."""
        for is_sql, seed, most in self.progress.claim_seeds():
            if is_sql:
                self._check_seed(SQL, SqlChecker(self.checker), seed, most)
            else:
                self._check_seed(ALGEBRA, self.checker, seed, most)
        self.checker.connection.close()

    def _check_seed(
        self, notation: Notation[C], judge: Judge[C], seed: int, most: int
    ) -> None:
        options, tally = self.progress.options, self.tallies[notation.name]
        for case in islice(notation.cases(seed, icu=self.icu), most):
            if self.progress.is_over():
                return
            if options.only and options.only not in notation.traits(case):
                continue
            if failure := judge.check(case):
                small, failure = shrink(
                    judge.check, notation.simpler, case, failure, options.shrink
                )
                heading = f"-- {notation.name} seed {seed}: {failure.symptom}"
                self.progress.fail(f"{heading}: {failure.detail}\n{small.script()}\n")
                continue
            tally.passed += 1
            tally.census.update(judge.traits)
            if judge.traits & {"with rows", "empty"}:
                tally.census.update(notation.traits(case))


def work(database: str, progress: Progress, results: Pipe) -> None:
    """Check cases, and send back the tallies."""
    job = Job(database, progress)
    job.run()
    results.send(job.tallies)


def run_jobs(progress: Progress) -> dict[str, Tally]:
    """Return each notation's tally."""
    databases = [f"differential_{n}" for n in range(progress.options.jobs)]
    drop = "".join(f"DROP DATABASE IF EXISTS {name};" for name in databases)
    administer(drop + "".join(f"CREATE DATABASE {name};" for name in databases))
    pipes = []
    for database in databases:
        receiver, sender = multiprocessing.Pipe(duplex=False)
        multiprocessing.Process(
            target=work, args=(database, progress, sender), daemon=True
        ).start()
        sender.close()  # so that a job that dies ends the run
        pipes.append(receiver)
    totals: dict[str, Tally] = defaultdict(Tally)
    for pipe in pipes:
        for name, tally in pipe.recv().items():
            totals[name].passed += tally.passed
            totals[name].census += tally.census
    administer(drop)
    return totals


def administer(statements: str) -> None:
    """Run statements in a connection that no crash has ended."""
    connection = Connection()
    connection.query(statements)
    connection.close()


def parse_options() -> argparse.Namespace:
    """Read the command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default, meaning in (
        ("--queries", FULL_RUN + FULL_SQL_RUN, "how many"),
        ("--sql", 25, "what percentage of them are SQL"),
        ("--seed", 1, "the first seed"),
        ("--jobs", 2, "how many connections"),
        ("--max-failures", 5, "when to stop"),
        ("--shrink", 20, "seconds a failure"),
    ):
        parser.add_argument(
            name, type=int, default=default, help=f"{meaning} (%(default)s)"
        )
    parser.add_argument(
        "--only", metavar="TRAIT", help='skip the cases without one, like "prepared"'
    )
    return parser.parse_args()


def main() -> int:
    """Run the cases, and end with the line "N passed, N failed"."""
    options = parse_options()
    progress = Progress(options)
    tallies = run_jobs(progress)
    failed = progress.failed.value
    notations: tuple[Notation[Any], ...] = (ALGEBRA, SQL)
    for notation in notations:
        tally = tallies[notation.name]
        if tally.passed:
            print(f"{tally.passed} in {notation.name}")
            print(indent(report(tally.census, notation.demanded), "  "))
        is_full = tally.passed >= notation.full_run and options.seed == 1
        traits = lacking(tally.census, notation.demanded)
        if is_full and traits and not options.only:
            print("never occurred:", ", ".join(traits))
            failed += len(traits)
    passed = sum(tally.passed for tally in tallies.values())
    print(f"{passed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
