"""Names what a case in SQL has put to the test."""

import re
from collections import Counter
from collections.abc import Iterator

from sql_case import OTHER_ROUTES, USUAL_ROUTES, SqlCase
from sql_generate import FILTERED, RANKING, TOP_RANKS, UNGUARDED
from sql_scalars import AGGREGATE, GUARDED_DIVISION, GUARDED_ROWS
from sql_tree import Clause, Expr, Named, Node, Ordered, Query, Select, Source

# The first so many queries have all of the traits below.
FULL_SQL_RUN = 500
DEMANDED_OF_SQL = {
    "answers": ("with rows", "empty", "same error"),
    "routes": (*USUAL_ROUTES, *OTHER_ROUTES, "taken over"),
    "joins": (
        *(f"{kind} join" for kind in ("inner", "left", "right", "full", "cross")),
        *("USING", "NATURAL", "LATERAL", "LEFT JOIN LATERAL", "function in FROM"),
    ),
    "inputs": ("view", "CTE", "shared CTE", "correlated CTE", "VALUES", "whole row"),
    "groups": (
        *("GROUP BY", "HAVING", "FILTER", "DISTINCT aggregate", "grouping sets"),
        *("GROUPING", "DISTINCT", "DISTINCT ON", "window", RANKING, TOP_RANKS),
    ),
    "set operations": tuple(
        operator + bags
        for operator in ("UNION", "INTERSECT", "EXCEPT")
        for bags in ("", " ALL")
    ),
    "orders": ("sorted result", "LIMIT", "OFFSET", "WITH TIES"),
    "subqueries": (
        *("EXISTS", "NOT EXISTS", "IN", "NOT IN", "IN on several columns"),
        *("NOT IN on several columns", "ANY", "ALL", "scalar", "ARRAY"),
    ),
    "places": tuple(
        f"in {place}"
        for place in ("WHERE", "select list", "HAVING", "ON", "an aggregate", "FROM")
    ),
    "correlation": ("depth 1", "depth 2", "depth 3 or more"),
    "hazards": (
        *(GUARDED_DIVISION, GUARDED_ROWS, "guarding conjunct", FILTERED, UNGUARDED),
        "equal values told apart",
    ),
    "runs": ("workers launched",),
}
_LIMITS = {"limit": "LIMIT", "offset": "OFFSET", "ties": "WITH TIES"}


def sql_traits(case: SqlCase) -> set[str]:
    """Return the traits that a case has before it is run."""
    nodes = list(case.query.walk())
    traits = {trait for node in nodes for trait in _node_traits(node)}
    uses = Counter(n.table for n in set(nodes) if isinstance(n, Source))
    if any(isinstance(node, Named) and uses[node.name] > 1 for node in nodes):
        traits.add("shared CTE")
    if depth := _depth(case.query):
        traits.add(f"depth {depth}" if depth < 3 else "depth 3 or more")
    if case.query.sorted_by():
        traits.add("sorted result")
    return traits


def _node_traits(node: Node) -> Iterator[str]:
    if node.trait:
        yield node.trait
    if isinstance(node, Select):
        for trait, present in (
            ("HAVING", node.having),
            ("DISTINCT", node.distinct),
            ("DISTINCT ON", node.distinct_on),
        ):
            if present:
                yield trait
    elif isinstance(node, Ordered):
        yield from (trait for word, trait in _LIMITS.items() if word in node.limit)
    elif isinstance(node, Named) and node.reads:
        yield "correlated CTE"
    elif isinstance(node, Expr) and node.trait == AGGREGATE:
        if " filter " in node.template:
            yield "FILTER"
        if re.match(r"\(?\w+\(distinct ", str(node)):
            yield "DISTINCT aggregate"


def _depth(node: Node) -> int:
    """Return how many correlated subqueries lie within each other."""
    deepest = 0
    for child in node.children():
        is_subquery = isinstance(node, Clause) and isinstance(child, Query)
        deepest = max(deepest, _depth(child) + (is_subquery and bool(child.reads)))
    return deepest
