"""Random cases: each seed gives one set of tables, and queries over them."""

from collections.abc import Iterator
from itertools import islice
from random import Random

from calculus import random_formula, random_graphs
from case import FUNCTION_ROUTES, STORING_ROUTES, Case
from census import SWITCHES, reads_hidden
from changes import Change, random_changes
from datatypes import Kind
from generate import random_query, random_round
from hazards import can_fail
from schema import SMALL, Schema, random_schema
from tree import Rel

QUERIES_PER_SEED = 50
ROUTES = {
    "eval": 61,
    "twin": 10,
    "types": 5,
    "holds": 4,
    "view": 4,
    "renamed view": 3,
    "restored view": 4,
    "prepared": 4,
    "PL/pgSQL function": 2,
    "SQL function": 3,
}
_CHANGING_ROUTES = FUNCTION_ROUTES | {"prepared", "view"}


def seed_cases(seed: int, *, icu: bool) -> Iterator[Case]:
    """Return the cases of one seed."""
    rng = Random(seed)
    if seed % 10 == 5:
        cases = _calculus_cases(rng, random_graphs(rng))
    else:
        largest = _largest_table(seed)
        schema = random_schema(rng, largest, icu=icu)
        cases = _algebra_cases(rng, schema, large=largest > SMALL)
    return islice(cases, QUERIES_PER_SEED)


def _largest_table(seed: int) -> int:
    """Now and then, more rows than fit a batch, or than are ever replicated."""
    if seed % 1000 == 100:
        return 50_000
    # These take ten times as long, so only a short run has a tenth of them.
    return 5000 if seed % (10 if seed <= 40 else 40) == 0 else SMALL


def random_settings(
    rng: Random, schema: Schema, *, generic: bool, large: bool
) -> dict[str, str]:
    """Choose the workers, the memory, the shortcuts, the plan and the model."""
    settings = {}
    if rng.random() < (0.6 if large else 0.03):
        settings["max_parallel_workers_per_gather"] = str(
            rng.choice((1, 1, 1, 1, 2, 2, 3, 4))
        )
        if rng.random() < 0.4:
            settings["parallel_leader_participation"] = "off"
    if rng.random() < (0.7 if large else 0.05):
        settings["work_mem"] = "64kB"
    if rng.random() < (0.7 if large else 0.3):
        off = (switch for switch in SWITCHES.values() if rng.random() < 0.4)
        settings.update(dict.fromkeys(off, "off"))
    if rng.random() < 0.3:  # so that even small tables have their keys looked up
        settings["enable_seqscan"] = "off"
    if rng.random() < 0.3:
        settings["dsquery.plan"] = rng.choice(("rounds", "literal"))
    if rng.random() < (0.5 if generic else 0.02):
        settings["dsquery.model"] = rng.choice(("dst", "dsa"))
        if not large and generic and rng.random() < 0.7:
            settings["dsquery.max_degree"] = str(schema.size() + 20)
    return settings


def can_take(route: str, query: Rel) -> bool:
    """Tell whether a query has a right answer that can be asked for this way."""
    if route == "twin":  # PostgreSQL evaluates a condition wherever it likes
        return not can_fail(query)
    if route == "types":  # after an inner join, either side's type may serve
        return not any(map(reads_hidden, query.walk()))
    if route in STORING_ROUTES and any(c.kind == Kind.RECORD for c in query.columns):
        return False
    if route in STORING_ROUTES | FUNCTION_ROUTES:
        return len(set(query.names())) == len(query.columns)
    return True


def _algebra_cases(rng: Random, schema: Schema, *, large: bool) -> Iterator[Case]:
    while True:
        if large and rng.random() < 0.4:
            yield _watched_case(rng, schema)
            continue
        generic = rng.random() < 0.25
        query = random_query(rng, schema, generic=generic)
        settings = random_settings(rng, schema, generic=generic, large=large)
        route = rng.choices(list(ROUTES), list(ROUTES.values()))[0]
        if generic and rng.random() < 0.3:
            route = "machine"
        if not can_take(route, query):
            route = "eval"
        if route == "twin":
            settings = {}
        if can_fail(query):  # the weaker models must filter before they join
            settings.pop("dsquery.model", None)
        changes: tuple[Change, ...] = ()
        if route in _CHANGING_ROUTES and not large:
            settings.pop("dsquery.max_degree", None)
            # Before 18, an SQL function keeps its plan whatever happens.  Even in
            # plain SQL it runs what it has inlined, and misses a dropped index.
            stale = route == "SQL function"
            changes = random_changes(rng, schema, query, functions=not stale)
            if stale:
                settings.update(enable_indexscan="off", enable_bitmapscan="off")
                settings.pop("enable_seqscan", None)
        explained = route == "eval" and rng.random() < 0.1
        spelling = rng.getrandbits(32)
        yield Case(schema, query, settings, route, spelling, changes, explained)


def _watched_case(rng: Random, schema: Schema) -> Case:
    """Put one large round under pressure, and ask how it coped."""
    settings = {"max_parallel_workers_per_gather": rng.choice("01122")}
    if rng.random() < 0.7:
        settings["work_mem"] = "64kB"
    for shortcut, switch in SWITCHES.items():
        # What is replicated is not shuffled, and so has no hot keys.
        if rng.random() < (0.7 if shortcut == "replication" else 0.2):
            settings[switch] = "off"
    return Case(schema, random_round(rng, schema), settings, explained=True)


def _calculus_cases(rng: Random, schema: Schema) -> Iterator[Case]:
    routes = ("eval", "twin", "view", "restored view", "machine")
    while True:
        query = random_formula(rng, schema)
        settings = random_settings(rng, schema, generic=True, large=False)
        route = rng.choices(routes, (14, 2, 1, 1, 2))[0]
        yield Case(schema, query, settings, route if query.columns else "holds")
