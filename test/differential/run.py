#!/usr/bin/env python3
"""Checks random queries against native SQL, on the server that PG* names.

The tables go in a schema called "differential", which is dropped first.  Each
seed gives one set of tables and 50 queries.  A failure is shrunk and printed as
a psql script.
"""

import argparse
import sys
from collections.abc import Iterator
from itertools import count, islice
from random import Random

from calculus import random_formula, random_graphs
from check import Case, Checker
from generate import random_query
from schema import SMALL, Schema, random_schema
from shrink import shrink

QUERIES_PER_SEED = 50
ROUTES = {"eval": 70, "twin": 12, "view": 8, "types": 5, "holds": 5}


def random_settings(
    rng: Random, schema: Schema, *, generic: bool, large: bool
) -> dict[str, str]:
    """Choose the workers, the memory, the plan and the model."""
    settings = {}
    if rng.random() < (0.6 if large else 0.2):
        settings["max_parallel_workers_per_gather"] = str(
            rng.choice((1, 1, 2, 2, 3, 4))
        )
        if rng.random() < 0.4:
            settings["parallel_leader_participation"] = "off"
    if rng.random() < (0.7 if large else 0.05):
        settings["work_mem"] = "64kB"
    if rng.random() < 0.3:
        settings["dsquery.plan"] = rng.choice(("rounds", "literal"))
    if rng.random() < (0.5 if generic else 0.02):
        settings["dsquery.model"] = rng.choice(("dst", "dsa"))
        if not large and rng.random() < 0.7:
            settings["dsquery.max_degree"] = str(schema.size() + 20)
    return settings


def largest_table(seed: int) -> int:
    """Now and then, more rows than fit a batch, or than are ever replicated."""
    return 50_000 if seed % 200 == 100 else 5000 if seed % 10 == 0 else SMALL


def algebra_cases(rng: Random, schema: Schema, *, large: bool) -> Iterator[Case]:
    """Yield queries in the algebra, some of which go through the machine notation."""
    while True:
        generic = rng.random() < 0.25
        query = random_query(rng, schema, generic=generic)
        settings = random_settings(rng, schema, generic=generic, large=large)
        route = rng.choices(list(ROUTES), list(ROUTES.values()))[0]
        if generic and rng.random() < 0.3:
            route = "machine"
        if route == "view" and len(set(query.names())) < len(query.columns):
            route = "eval"
        if route == "twin":
            settings = {}
        yield Case(schema, query, settings, route, rng.getrandbits(32))


def calculus_cases(rng: Random, schema: Schema) -> Iterator[Case]:
    """Yield queries and sentences in the calculus."""
    while True:
        query = random_formula(rng, schema)
        settings = random_settings(rng, schema, generic=True, large=False)
        route = rng.choices(("eval", "twin", "view", "machine"), (7, 1, 1, 1))[0]
        yield Case(schema, query, settings, route if query.columns else "holds")


def random_cases(seed: int, *, icu: bool) -> Iterator[Case]:
    """Return the cases of one seed."""
    rng = Random(seed)
    if seed % 10 == 5:
        cases = calculus_cases(rng, random_graphs(rng))
    else:
        largest = largest_table(seed)
        schema = random_schema(rng, largest, icu=icu)
        cases = algebra_cases(rng, schema, large=largest > SMALL)
    return islice(cases, QUERIES_PER_SEED)


def main() -> int:
    """Run the cases, and end with the line "N passed, N failed"."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--queries", type=int, default=2000, help="how many (%(default)s)"
    )
    parser.add_argument(
        "--seed", type=int, default=1, help="the first seed (%(default)s)"
    )
    parser.add_argument(
        "--max-failures", type=int, default=5, help="when to stop (%(default)s)"
    )
    parser.add_argument(
        "--shrink", type=float, default=20, help="seconds a failure (%(default)s)"
    )
    options = parser.parse_args()

    checker = Checker()
    icu = checker.has_icu()
    cases = (
        (seed, case)
        for seed in count(options.seed)
        for case in random_cases(seed, icu=icu)
    )
    passed = failed = 0
    for seed, case in islice(cases, options.queries):
        failure = checker.check(case)
        if failure is None:
            passed += 1
            continue
        tally = checker.tally.copy()
        small, failure = shrink(checker, case, failure, options.shrink)
        checker.tally = tally
        print(
            f"-- seed {seed}: {failure.symptom}: {failure.detail}\n{small.script()}\n",
            flush=True,
        )
        failed += 1
        if failed == options.max_failures:
            break
    checker.close()
    print(
        "answers:",
        ", ".join(f"{n} {outcome}" for outcome, n in checker.tally.most_common()),
    )
    print(f"{passed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
