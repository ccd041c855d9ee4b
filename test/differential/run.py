#!/usr/bin/env python3
"""Checks random queries against native SQL, on the server that PG* names.

Each job works in a database of its own, differential_N, which is dropped first.  Each
seed gives one set of tables and 50 queries in the algebra, another with 50 in SQL, a
third with 50 in the semijoin algebra, and graphs with up to 50 recursive queries in
any notation.  A failure is shrunk and printed as a psql script.  A run from the first
seed, of at least 1,500 in the algebra, 500 in SQL, 250 with semijoins or 200 with
recursion, also fails if some kind of case, or some shortcut, never occurred.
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
from loop_case import (
    DEMANDED_OF_LOOPS,
    FULL_LOOP_RUN,
    LoopCase,
    loop_traits,
    seed_loop_cases,
    simpler_loop_cases,
)
from loop_check import LoopChecker
from psql import Connection
from semijoins import (
    DEMANDED_OF_SEMIJOINS,
    FULL_SEMIJOIN_RUN,
    seed_semijoin_cases,
    semijoin_traits,
)
from shrink import shrink, simpler_cases
from sql_case import SqlCase, seed_sql_cases
from sql_census import DEMANDED_OF_SQL, FULL_SQL_RUN, sql_traits
from sql_check import SqlChecker
from sql_shrink import simpler_sql_cases

SERVED = "served by the column cache"

C = TypeVar("C", Case, SqlCase, LoopCase)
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
RECURSION = Notation(
    "recursion",
    seed_loop_cases,
    simpler_loop_cases,
    loop_traits,
    DEMANDED_OF_LOOPS,
    FULL_LOOP_RUN,
)
SEMIJOINS = Notation(
    "semijoins",
    seed_semijoin_cases,
    simpler_cases,
    semijoin_traits,
    DEMANDED_OF_SEMIJOINS,
    FULL_SEMIJOIN_RUN,
)
NOTATIONS: tuple[Notation[Any], ...] = (ALGEBRA, SQL, RECURSION, SEMIJOINS)


@dataclass
class Tally:
    """The cases in one notation that passed, and their census."""

    passed: int = 0
    census: Counter[str] = field(default_factory=Counter)


def plan_turns(options: argparse.Namespace) -> list[tuple[str, int, int]]:
    """Return each seed's notation, number and most cases, with the notations mixed."""
    turns = []
    for turn, done in enumerate(range(0, options.queries, QUERIES_PER_SEED)):
        most = options.queries - done
        in_sql = turn * options.sql // 100
        if (turn + 1) * options.sql // 100 > in_sql:
            turns.append((SQL.name, options.seed + in_sql, most))
        else:
            turns.append((ALGEBRA.name, options.seed + turn - in_sql, most))
        for name, share in (
            (RECURSION.name, options.recursive),
            (SEMIJOINS.name, options.semijoins),
        ):
            seeds = range(*(n * share // 100 for n in (turn, turn + 1)))
            turns += [(name, options.seed + seed, most) for seed in seeds]
    return [turn for turn in turns if options.notation in (None, turn[0])]


class Progress:
    """What the jobs share: the seeds handed out, and the failures so far."""

    def __init__(self, options: argparse.Namespace) -> None:
        """Begin with none of either."""
        self.options = options
        self.turns = plan_turns(options)
        self.lock = multiprocessing.Lock()
        self.claimed = RawValue(c_int, 0)
        self.failed = RawValue(c_int, 0)

    def claim_seeds(self) -> Iterator[tuple[str, int, int]]:
        """Yield what no other job gets: a notation, a seed, and how many cases."""
        while not self.is_over():
            with self.lock:
                turn = self.claimed.value
                self.claimed.value += 1
            if turn >= len(self.turns):
                return
            yield self.turns[turn]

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
        self.checker = Checker(database, vacuums=progress.options.cached)
        self.icu = self.checker.has_icu()
        self.tallies = {notation.name: Tally() for notation in NOTATIONS}

    def run(self) -> None:
        """Check cases until there are no more."""
        for name, seed, most in self.progress.claim_seeds():
            if name == RECURSION.name:
                self._check_seed(RECURSION, LoopChecker(self.checker), seed, most)
            elif name == SQL.name:
                self._check_seed(SQL, SqlChecker(self.checker), seed, most)
            else:
                notation = SEMIJOINS if name == SEMIJOINS.name else ALGEBRA
                self._check_seed(notation, self.checker, seed, most)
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
                if options.cached:
                    heading += " (after VACUUM, with a column cache)"
                self.progress.fail(f"{heading}: {failure.detail}\n{small.script()}\n")
                continue
            tally.passed += 1
            tally.census.update(judge.traits)
            if options.cached and self.checker.cache_has_served():
                tally.census[SERVED] += 1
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
        ("--recursive", 13, "how many recursive ones come on top of each 100"),
        ("--semijoins", 13, "how many under model fcm come on top of each 100"),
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
    parser.add_argument(
        "--notation",
        choices=[notation.name for notation in NOTATIONS],
        help="skip the seeds of the others",
    )
    parser.add_argument(
        "--cached",
        action="store_true",
        help="vacuum the tables; the server's column cache must serve a fifth of the "
        "cases, and nothing else is demanded",
    )
    return parser.parse_args()


def main() -> int:
    """Run the cases, and end with the line "N passed, N failed"."""
    options = parse_options()
    progress = Progress(options)
    tallies = run_jobs(progress)
    failed = progress.failed.value
    for notation in NOTATIONS:
        tally = tallies[notation.name]
        if tally.passed:
            print(f"{tally.passed} in {notation.name}")
            print(indent(report(tally.census, notation.demanded), "  "))
        is_full = tally.passed >= notation.full_run and options.seed == 1
        traits = lacking(tally.census, notation.demanded)
        if options.cached and tally.census[SERVED] * 5 < tally.passed:
            print("the column cache served too few")
            failed += 1
        if is_full and traits and not options.only and not options.cached:
            print("never occurred:", ", ".join(traits))
            failed += len(traits)
    passed = sum(tally.passed for tally in tallies.values())
    print(f"{passed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
