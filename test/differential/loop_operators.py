"""Operators from relations (a, b, w) to such a relation, in the algebra and in SQL.

None makes a new node, and each keeps the weights within bounds, so a recursion on
sets ends.  In a template, $node is a node, $number a small integer, and $test a
condition on the nodes.  $distinct and $all make the SQL one of sets or of bags.
"""

from dataclasses import dataclass
from enum import IntEnum, auto


class Response(IntEnum):
    """What an operator does with more rows.  Each promises less than the last."""

    CARRYING = auto()  # a weight only goes into weights, which grow with it
    ADDITIVE = auto()  # each row adds its own, even in bags
    LINEAR = auto()  # the same, in sets
    MONOTONE = auto()
    ANY = auto()


CARRYING, ADDITIVE, LINEAR = Response.CARRYING, Response.ADDITIVE, Response.LINEAR
MONOTONE, ANY = Response.MONOTONE, Response.ANY


@dataclass(frozen=True)
class Operator:
    """Templates with {0} and {1} for the inputs, and how it responds to each."""

    name: str
    responses: tuple[Response, ...]
    algebra: str  # empty if only SQL has it
    sql: str
    direct: bool = True  # whether PostgreSQL lets its first input be the working table
    thin: bool = True  # whether it suits large graphs


_L = "FROM {0} l"
_NESTED = "FROM (SELECT * FROM {0} l) l"  # where the working table may be aggregated
_CAPPED = "case when l.w + r.w > 6 then 6 else l.w + r.w end"


def _join(
    name: str,
    responses: tuple[Response, Response],
    condition: str,
    items: tuple[str, str, str],
    *,
    thin: bool = True,
) -> Operator:
    kind = name.split()[0] if name.startswith(("left", "full")) else "inner"
    sign = {"inner": "⋈", "left": "⟕", "full": "⟗"}[kind]
    a, b, w = items
    return Operator(
        name,
        responses,
        f"π {a} → a, {b} → b, {w} → w (ρ l {{0}} {sign} {condition} ρ r {{1}})",
        f"SELECT $distinct {a} a, {b} b, {w} w {_L} {kind} JOIN {{1}} r ON {condition}",
        direct=kind != "full",
        thin=thin,
    )


def _select(name: str, response: Response, condition: str) -> Operator:
    sql = f"SELECT * {_L} WHERE {condition}"
    return Operator(name, (response,), f"σ {condition} {{0}}", sql)


def _project(name: str, response: Response, a: str, b: str, w: str) -> Operator:
    sql = f"SELECT $distinct {a} a, {b} b, {w} w {_L}"
    return Operator(name, (response,), f"π {a} → a, {b} → b, {w} → w {{0}}", sql)


def _semijoin(name: str, second: Response, sign: str, condition: str) -> Operator:
    test = "NOT EXISTS" if sign == "▷" else "EXISTS"
    return Operator(
        name,
        (CARRYING, second),
        f"ρ l {{0}} {sign} {condition} ρ r {{1}}",
        f"SELECT * {_L} WHERE {test} (SELECT FROM {{1}} r WHERE {condition})",
    )


def _set_operation(name: str, responses: tuple[Response, ...], sign: str) -> Operator:
    sql = f"SELECT * {_L} {name} $all SELECT * FROM {{1}} r"
    return Operator(name, responses, f"{{0}} {sign} {{1}}", sql, direct=sign == "∪")


UNION = _set_operation("union", (CARRYING, CARRYING), "∪")
DISTINCT = Operator("distinct", (LINEAR,), "δ {0}", f"SELECT DISTINCT * {_L}")
SELECTION = _select("selection", CARRYING, "$test")

# These follow an edge, and so make a recursion go on.
HOPS = (
    _join("hop", (CARRYING, CARRYING), "l.b = r.a", ("l.a", "r.b", _CAPPED)),
    _join("plain hop", (CARRYING, ADDITIVE), "l.b = r.a", ("l.a", "r.b", "l.w")),
    _join("edge hop", (ADDITIVE, CARRYING), "l.b = r.a", ("r.a", "r.b", "r.w")),
    Operator(
        "natural hop",
        (CARRYING, ADDITIVE),
        "π a, b, w (ρ m ← b {0} ⋈ π a → m, b {1})",
        "SELECT $distinct a, b, w FROM (SELECT a, b m, w FROM {0} l) l "
        "NATURAL JOIN (SELECT $distinct a m, b FROM {1} r) r",
    ),
    _join(
        "left hop", (CARRYING, ANY), "l.b = r.a", ("l.a", "coalesce(r.b, l.b)", "l.w")
    ),
)

OPERATORS = (
    *HOPS,
    *[UNION, SELECTION] * 2,
    DISTINCT,
    _join(
        "hop on two keys",
        (CARRYING, CARRYING),
        "l.a = r.a and l.b = r.b",
        ("r.a", "l.b", _CAPPED),
    ),
    _join(
        "hop with a test",
        (ADDITIVE, ADDITIVE),
        "l.b = r.a and l.w <= r.w + 1",
        ("l.a", "r.b", "greatest(l.w, r.w)"),
    ),
    _join(
        "sibling", (CARRYING, ADDITIVE), "l.a = r.a", ("l.b", "r.b", "l.w"), thin=False
    ),
    _join(
        "inequality",
        (CARRYING, ADDITIVE),
        "l.b < r.a and r.b <> l.a",
        ("l.a", "r.a", "l.w"),
        thin=False,
    ),
    _join("left join", (ADDITIVE, ANY), "l.b = r.a", ("l.a", "r.b", "r.w")),
    _join("full join", (ANY, ANY), "l.b = r.a", ("l.a", "r.b", "coalesce(l.w, r.w)")),
    _semijoin("semijoin", LINEAR, "⋉", "l.b = r.a"),
    _semijoin("semijoin with a test", LINEAR, "⋉", "l.b = r.b and l.a <> r.a"),
    _semijoin("antijoin", ANY, "▷", "l.b = r.a and l.a <> r.b"),
    _set_operation("intersect", (LINEAR, LINEAR), "∩"),
    _set_operation("except", (ANY, ANY), "−"),  # on bags, nothing may recur through it
    Operator(
        "except from a set",
        (LINEAR, ANY),
        "δ {0} − {1}",
        f"SELECT * {_L} EXCEPT SELECT * FROM {{1}} r",
    ),
    _select("test of the weight", ADDITIVE, "w <= $number"),
    _project("swap", CARRYING, "b", "a", "w"),
    _project("copy", CARRYING, "b", "b", "w"),
    _project("constant weight", ADDITIVE, "a", "b", "$number"),
    _project("null", CARRYING, "nullif(a, b)", "b", "w"),
    Operator(
        "in",
        (CARRYING, LINEAR),
        "σ a in (π b {1}) {0}",
        f"SELECT * {_L} WHERE a IN (SELECT b FROM {{1}} r)",
    ),
    Operator(
        "not in",
        (CARRYING, ANY),
        "σ b not in (π a σ w = 1 {1}) {0}",
        f"SELECT * {_L} WHERE b NOT IN (SELECT a FROM {{1}} r WHERE w = 1)",
        thin=False,
    ),
    Operator(
        "scalar subquery",
        (ADDITIVE, ANY),
        "σ w <= (γ max(w) {1}) {0}",
        f"SELECT * {_L} WHERE w <= (SELECT max(w) FROM {{1}} r)",
    ),
    Operator(
        "product",
        (CARRYING, ADDITIVE),
        "π a, c → b, w ({0} × π b → c σ a = $node {1})",
        "SELECT $distinct l.a, r.b, l.w FROM {0} l, "
        "(SELECT $distinct b FROM {1} r WHERE a = $node) r",
        thin=False,
    ),
    Operator(
        "division",
        (MONOTONE, ANY),
        "π a, a → b, 1 → w (π a, b {0} ÷ π b σ a = $node {1})",
        "WITH d AS (SELECT * FROM {0} l) SELECT DISTINCT a, a b, 1 w FROM d l "
        "WHERE NOT EXISTS (SELECT b FROM {1} r WHERE a = $node "
        "EXCEPT SELECT b FROM d WHERE d.a IS NOT DISTINCT FROM l.a)",
        thin=False,
    ),
    Operator(
        "count",
        (ANY,),
        "π a, b, w (γ b; min(a) → a, count(*) % 5 → w {0})",
        f"SELECT min(a) a, b, count(*) % 5 w {_NESTED} GROUP BY b",
    ),
    Operator(
        "total",
        (ANY,),
        "γ min(a) → a, max(b) → b, count(w) % 5 → w {0}",
        f"SELECT min(a) a, max(b) b, count(w) % 5 w {_NESTED}",
    ),
    Operator(
        "limit",
        (ANY,),
        "τ b desc, a, w (δ {0}) limit $number",
        f"SELECT DISTINCT * {_L} ORDER BY b DESC, a, w LIMIT $number",
    ),
    Operator(
        "rank",
        (ANY,),
        "",
        f"SELECT a, b, rank() OVER (PARTITION BY a ORDER BY b) % 4 w {_L}",
    ),
    Operator("window", (ANY,), "", f"SELECT a, b, max(w) OVER (PARTITION BY b) w {_L}"),
    Operator(
        "distinct on", (ANY,), "", f"SELECT DISTINCT ON (b) * {_L} ORDER BY b, w, a"
    ),
    Operator(
        "correlated subquery",
        (ADDITIVE, ANY),
        "",
        f"SELECT a, (SELECT max(r.b) FROM {{1}} r WHERE r.a = l.b) b, w {_L}",
        thin=False,
    ),
    Operator(
        "lateral",
        (ADDITIVE, ANY),
        "",
        f"SELECT l.a, r.b, r.w {_L}, LATERAL "
        "(SELECT * FROM {1} r WHERE r.a = l.b ORDER BY r.b, r.w LIMIT 2) r",
        thin=False,
    ),
)

TESTS = (
    *["a = $node"] * 3,
    *["b = $node", "a <> b", "a <= b", "b <> $node", "a > $node", "b is not null"],
    *["(a is null or a < $node)", "(a = $node or b = $node)", "a in ($node, null)"],
)
