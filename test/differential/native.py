"""A query tree in SQL, written as plainly as can be: the independent answer.

Every operator is a subquery that yields a bag, with the columns c0, c1, ... and
its hidden columns after those.  Nothing fails: what would gives NULL.
"""

from collections.abc import Iterable, Sequence

from datatypes import Kind, quote
from tree import (
    SEMIJOINS,
    Distinct,
    Divide,
    Formula,
    Group,
    Inline,
    Join,
    Project,
    Ref,
    Rel,
    Scalar,
    Scan,
    Select,
    SetOperation,
    Sort,
    View,
    shared_columns,
)

_INLINE_TYPES = {
    Kind.INT: "int4",
    Kind.TEXT: "text",
    Kind.DATE: "date",
    Kind.BOOL: "bool",
}


def native_sql(rel: Rel) -> str:
    """Return a SELECT with the query's set of rows and, for a sort, their order."""
    if isinstance(rel, Formula):
        return rel.sql
    if isinstance(rel, Sort):
        keys = ", ".join(f"c{i}" + (" DESC" if desc else "") for i, desc in rel.keys)
        return f"{native_sql(rel.inputs[0])} ORDER BY {keys}"
    return f"SELECT DISTINCT {_visible(rel)}"


def bag_sql(rel: Rel) -> str:
    """Return a SELECT with each of the operator's rows as often as it occurs."""
    if isinstance(rel, Scan):
        return f"SELECT {_targets(rel.names())} FROM {rel.table}"
    if isinstance(rel, Inline):
        return _inline(rel)
    if isinstance(rel, SetOperation):
        return f" {rel.operator.upper()} ".join(
            f"SELECT {_visible(side)}" for side in rel.inputs
        )
    if isinstance(rel, Join):
        return _join(rel)
    if isinstance(rel, Divide):
        return _divide(rel)
    return _unary(rel)


def _unary(rel: Rel) -> str:
    child = rel.inputs[0]
    if isinstance(rel, Distinct):
        return native_sql(child)
    if isinstance(rel, View):
        rows = native_sql(child) if rel.over_eval else bag_sql(child)
        return f"SELECT {_targets(f'c{i}' for i in rel.positions)} FROM ({rows}) t"
    if not rel.scalars():  # only names change
        return f"SELECT {_visible(child)}"
    (source,), refs = sources(rel)
    if isinstance(rel, Select):
        return f"SELECT * FROM {source} WHERE {scalar_sql(rel.condition, refs)}"
    if isinstance(rel, Project):
        targets = _targets(scalar_sql(item, refs) for item in rel.items)
        return f"SELECT DISTINCT {targets} FROM {source}"
    assert isinstance(rel, Group)
    return _group(rel, source, refs)


def sources(rel: Rel) -> tuple[list[str], list[str]]:
    """Return a FROM item for each input, and a reference for each column in scope."""
    aliases = "t" if len(rel.inputs) == 1 else "lr"
    items: list[str] = []
    visible: list[str] = []
    hidden: list[str] = []
    for child, alias in zip(rel.inputs, aliases, strict=True):
        width = len(child.columns)
        items.append(_from(child, alias))
        visible += (f"{alias}.c{i}" for i in range(width))
        hidden += (f"{alias}.c{width + i}" for i in range(len(child.hidden)))
    return items, visible + hidden


def scalar_sql(scalar: Scalar, refs: Sequence[str]) -> str:
    """Return an expression over these references."""
    if isinstance(scalar, Ref):
        return refs[scalar.position]
    template = scalar.hazard.total if scalar.hazard else scalar.template
    return template.format(*(scalar_sql(arg, refs) for arg in scalar.args))


def _from(rel: Rel, alias: str) -> str:
    return f"({bag_sql(rel)}) {alias}"


def _visible(rel: Rel) -> str:
    names = ", ".join(f"c{i}" for i in range(len(rel.columns)))
    return f"{names} FROM {_from(rel, 't')}"


def _targets(values: Iterable[str]) -> str:
    return ", ".join(f"{value} AS c{i}" for i, value in enumerate(values))


def _inline(rel: Inline) -> str:
    types = [_INLINE_TYPES[column.kind] for column in rel.columns]
    selects = (
        "SELECT "
        + _targets(f"{quote(v)}::{t}" for v, t in zip(row, types, strict=True))
        for row in rel.values
    )
    return " UNION ".join(selects)


def _group(rel: Group, source: str, refs: list[str]) -> str:
    names = [f"g{i}" for i in range(len(rel.groups))]
    extra = "".join(
        f", {scalar_sql(group, refs)} AS g{i}" for i, group in enumerate(rel.groups)
    )
    targets = _targets(names + [scalar_sql(a, refs) for a in rel.aggregates])
    grouping = ", ".join(names) or "()"
    return (
        f"SELECT {targets} FROM (SELECT *{extra} FROM {source}) t GROUP BY {grouping}"
    )


def _join(rel: Join) -> str:
    (left, right), refs = sources(rel)
    width = len(rel.inputs[0].columns)
    shared = {i: width + j for i, j in rel.shared().items()}
    on = " AND ".join(f"{refs[i]} = {refs[j]}" for i, j in shared.items()) or "true"
    if rel.condition:
        on = scalar_sql(rel.condition, refs)

    if rel.operator == "rightsemi":
        left, right = right, left
    if rel.operator in SEMIJOINS:
        test = "NOT EXISTS" if rel.operator == "anti" else "EXISTS"
        return f"SELECT * FROM {left} WHERE {test} (SELECT FROM {right} WHERE {on})"

    values = refs + [refs[p] for p in rel.own_values()]
    for i, j in shared.items():
        # Both have the type that NATURAL JOIN chooses.
        values[i] = (
            f"CASE WHEN true THEN {refs[j]} ELSE {refs[i]} END"
            if rel.operator == "right"
            else f"coalesce({refs[i]}, {refs[j]})"
        )
    targets = _targets(v for p, v in enumerate(values) if p not in shared.values())
    if rel.operator != "full":
        kind = "INNER" if rel.operator == "cross" else rel.operator.upper()
        return f"SELECT {targets} FROM {left} {kind} JOIN {right} ON {on}"
    # PostgreSQL's FULL JOIN takes only equalities, so it is written as a union.
    return (
        f"SELECT {targets} FROM {left} LEFT JOIN {right} ON {on} UNION ALL "
        f"SELECT {targets} FROM (SELECT *, true AS present FROM {left}) l "
        f"RIGHT JOIN {right} ON {on} WHERE present IS NULL"
    )


def _divide(rel: Divide) -> str:
    """Codd's formula: the candidates, less those that lack some row of the divisor."""
    dividend, divisor = rel.inputs
    shared = shared_columns(dividend, divisor)
    kept = [i for i in range(len(dividend.columns)) if i not in shared]
    names = ", ".join(f"c{i}" for i in kept)
    candidates = f"SELECT DISTINCT {names} FROM {_from(dividend, 't')}"
    wanted = _targets(
        f"r.c{shared[i]}" if i in shared else f"l.c{i}"
        for i in range(len(dividend.columns))
    )
    lacking = (
        f"SELECT {wanted} FROM ({candidates}) l, {_from(divisor, 'r')} "
        f"EXCEPT SELECT {_visible(dividend)}"
    )
    result = _targets(f"c{i}" for i in kept)
    return " EXCEPT ".join(
        f"SELECT {result} FROM ({q}) t" for q in (candidates, lacking)
    )
