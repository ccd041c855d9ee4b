"""Random queries with WITH RECURSIVE."""

from random import Random

from loop_algebra import deepened
from loop_graphs import Graphs
from loop_operators import ANY, CARRYING
from loop_program import Definition, Program
from loop_terms import Term, Terms, named

_ALL = ("a", "b", "w")
_KINDS = ("union", "union", "union all", "inner with", "counted")
_DEPTH = "(SELECT max(depth) FROM previous)"


def random_with_recursive(rng: Random, graphs: Graphs) -> Program:
    """Make one or two recursions, and a query over them."""
    terms = Terms(rng, graphs, "SQL")
    if rng.random() < 0.05:
        return _endless(terms)
    kinds = rng.choices(_KINDS, k=rng.choice((1, 1, 1, 2)))
    strata = []
    for kind, name in zip(kinds, "tu"):
        strata.append((_definition(terms, kind, name),))
        read = _three(terms, name) if kind == "counted" else named(name)
        terms.finished.append(read)
    query = terms.wrap("", "SELECT * FROM {0} q", terms.query([read]))
    return Program("SQL", tuple(strata), query, _ALL, frozenset(kinds))


def _three(terms: Terms, name: str) -> Term:
    return terms.wrap("", f"SELECT a, b, w FROM {name}")


def _typed(terms: Terms) -> str:
    """SQL widens nothing, so both sides are cast."""
    return ", ".join(f"{c}::{terms.graphs.type_of(c)}" for c in _ALL)


def _definition(terms: Terms, kind: str, name: str) -> Definition:
    select, columns = f"SELECT {_typed(terms)}", _ALL
    first, rest = f"{select} FROM {{0}} l", f"{select} FROM {{1}} r"
    if kind == "union":
        step = terms.step([named(name)], ANY, direct=True)
        sql = f"{first} UNION {rest}"
    elif kind == "union all":
        step = deepened(terms, terms.step([named(name)], CARRYING, direct=True))
        sql = f"{first} UNION ALL {rest}"
    elif kind == "inner with":
        step = terms.step([named("previous")], ANY)
        sql = f"{first} UNION (WITH previous AS (SELECT * FROM {name}) {rest})"
    else:
        step = terms.step([_three(terms, "previous")], ANY)
        sql = (
            f"{select}, 0 FROM {{0}} l UNION ALL "
            f"(WITH previous AS (SELECT * FROM {name} WHERE depth < $number) "
            f"{select}, {_DEPTH} + 1 FROM {{1}} r WHERE {_DEPTH} < $number)"
        )
        return Definition(
            name, (*columns, "depth"), terms.wrap("", sql, terms.start(), step)
        )
    return Definition(name, columns, terms.wrap("", sql, terms.start(), step))


def _endless(terms: Terms) -> Program:
    """Only the weights, which count the iterations, are sure of the first rows."""
    rng, node = terms.rng, terms.graphs.type_of("a")
    term = terms.wrap(
        "",
        f"SELECT a::{node}, b::{node}, 0 FROM {{0}} l UNION {rng.choice(('', 'ALL'))} "
        "SELECT t.a, coalesce(e.b, t.a), t.w + 1 FROM t LEFT JOIN e ON t.b = e.a",
        terms.start(),
    )
    limit = rng.choice((0, 1, 5, 40, 300))
    query = terms.wrap("", f"SELECT w FROM t LIMIT {limit} OFFSET {rng.choice((0, 3))}")
    strata = ((Definition("t", _ALL, term),),)
    return Program("SQL", strata, query, ("w",), frozenset({"endless"}))
