#!/usr/bin/env python3
"""Checks random queries against native SQL, on the server that PG* names.

Each job works in a database of its own, differential_N, which is dropped first.
Each seed gives one set of tables and 50 queries.  A failure is shrunk and printed
as a psql script.  A run of 2,000 or more from the first seed also fails if some
kind of case, or some shortcut, never occurred.
"""

import argparse
import multiprocessing
import sys
from collections import Counter
from collections.abc import Iterator
from ctypes import c_int
from itertools import islice
from multiprocessing.connection import Connection as Pipe
from multiprocessing.sharedctypes import RawValue

from case import Case
from cases import QUERIES_PER_SEED, seed_cases
from census import FULL_RUN, case_traits, lacking, report
from check import Checker
from hazards import can_fail
from psql import Connection
from shrink import shrink


def random_cases(seed: int, *, icu: bool) -> Iterator[Case]:
    """Yield those cases of a seed that need only their schema, and cannot fail."""
    for case in seed_cases(seed, icu=icu):
        if not case.views() and not can_fail(case.query):
            yield case


class Progress:
    """What the jobs share: the queries handed out, and the failures so far."""

    def __init__(self, options: argparse.Namespace) -> None:
        """Begin with none of either."""
        self.options = options
        self.lock = multiprocessing.Lock()
        self.claimed = RawValue(c_int, 0)
        self.failed = RawValue(c_int, 0)

    def claim_cases(self, *, icu: bool) -> Iterator[tuple[int, Case]]:
        """Yield seeds and cases that no other job gets, until the run is over."""
        while True:
            with self.lock:
                done = self.claimed.value
                self.claimed.value += QUERIES_PER_SEED
            if done >= self.options.queries:
                return
            seed = self.options.seed + done // QUERIES_PER_SEED
            for case in islice(seed_cases(seed, icu=icu), self.options.queries - done):
                if self.failed.value >= self.options.max_failures:
                    return
                if not self.options.only or self.options.only in case_traits(case):
                    yield seed, case

    def fail(self, text: str) -> None:
        """Print a failure in one piece, and count it."""
        with self.lock:
            print(text, flush=True)
            self.failed.value += 1


def work(database: str, progress: Progress, results: Pipe) -> None:
    """Check cases, and send back the census of those that passed."""
    checker = Checker(database)
    census: Counter[str] = Counter()
    passed = 0
    for seed, case in progress.claim_cases(icu=checker.has_icu()):
        if failure := checker.check(case):
            small, failure = shrink(checker, case, failure, progress.options.shrink)
            heading = f"-- seed {seed}: {failure.symptom}: {failure.detail}"
            progress.fail(f"{heading}\n{small.script()}\n")
            continue
        passed += 1
        census.update(checker.traits)
        if checker.traits & {"with rows", "empty"}:
            census.update(case_traits(case))
    checker.connection.close()
    results.send((passed, census))


def run_jobs(progress: Progress) -> tuple[int, Counter[str]]:
    """Return the number of cases that passed, and their census."""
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
    results = [pipe.recv() for pipe in pipes]
    administer(drop)
    return sum(n for n, _ in results), sum((c for _, c in results), Counter())


def administer(statements: str) -> None:
    """Run statements in a connection that no crash has ended."""
    connection = Connection()
    connection.query(statements)
    connection.close()


def parse_options() -> argparse.Namespace:
    """Read the command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default, meaning in (
        ("--queries", FULL_RUN, "how many"),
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
    passed, census = run_jobs(progress)
    failed = progress.failed.value
    print(report(census))
    is_full = passed >= FULL_RUN and options.seed == 1 and not options.only
    if is_full and (traits := lacking(census)):
        print("never occurred:", ", ".join(traits))
        failed += len(traits)
    print(f"{passed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
