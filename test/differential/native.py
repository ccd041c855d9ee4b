"""A query tree in SQL, written as plainly as can be: the independent answer.

Every operator is a subquery that yields a set, with the columns c0, c1, ...
"""

from collections.abc import Iterable, Sequence

from datatypes import Kind, quote
from tree import (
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
    shared_columns,
)

_INLINE_TYPES = {
    Kind.INT: "int4",
    Kind.TEXT: "text",
    Kind.DATE: "date",
    Kind.BOOL: "bool",
}


def native_sql(rel: Rel) -> str:
    """Return a SELECT with the query's rows and, for a sort, their order."""
    if isinstance(rel, Formula):
        return rel.sql
    if isinstance(rel, Scan):
        return f"SELECT DISTINCT {_targets(rel.names())} FROM {rel.table}"
    if isinstance(rel, Inline):
        return _inline(rel)
    if isinstance(rel, SetOperation):
        return f" {rel.operator.upper()} ".join(
            f"SELECT * FROM {_from(i, 't')}" for i in rel.inputs
        )
    if isinstance(rel, Join):
        return _join(rel)
    if isinstance(rel, Divide):
        return _divide(rel)
    return _unary(rel)


def _unary(rel: Rel) -> str:
    source, refs = _from(rel.inputs[0], "t"), _refs(rel.inputs[0], "t")
    if isinstance(rel, Select):
        return f"SELECT * FROM {source} WHERE {_scalar(rel.condition, refs)}"
    if isinstance(rel, Project):
        targets = _targets(_scalar(item, refs) for item in rel.items)
        return f"SELECT DISTINCT {targets} FROM {source}"
    if isinstance(rel, Group):
        return _group(rel, source, refs)
    if isinstance(rel, Sort):
        keys = ", ".join(refs[i] + (" DESC" if desc else "") for i, desc in rel.keys)
        return f"SELECT * FROM {source} ORDER BY {keys}"
    return native_sql(rel.inputs[0])  # only names change


def _from(rel: Rel, alias: str) -> str:
    return f"({native_sql(rel)}) {alias}"


def _refs(rel: Rel, alias: str) -> list[str]:
    return [f"{alias}.c{i}" for i in range(len(rel.columns))]


def _targets(values: Iterable[str]) -> str:
    return ", ".join(f"{value} AS c{i}" for i, value in enumerate(values))


def _scalar(scalar: Scalar, refs: Sequence[str]) -> str:
    if isinstance(scalar, Ref):
        return refs[scalar.position]
    return scalar.template.format(*(_scalar(arg, refs) for arg in scalar.args))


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
    extra = "".join(f", {_scalar(g, refs)} AS g{i}" for i, g in enumerate(rel.groups))
    targets = _targets(names + [_scalar(a, refs) for a in rel.aggregates])
    grouping = ", ".join(names) or "()"
    return (
        f"SELECT {targets} FROM (SELECT *{extra} FROM {source}) t GROUP BY {grouping}"
    )


def _join(rel: Join) -> str:
    left, right = _from(rel.inputs[0], "l"), _from(rel.inputs[1], "r")
    lrefs, rrefs = _refs(rel.inputs[0], "l"), _refs(rel.inputs[1], "r")
    shared = (
        {} if rel.condition or rel.operator == "cross" else shared_columns(*rel.inputs)
    )
    on = " AND ".join(f"{lrefs[i]} = {rrefs[j]}" for i, j in shared.items()) or "true"
    if rel.condition:
        on = _scalar(rel.condition, lrefs + rrefs)

    if rel.operator == "rightsemi":
        left, right = right, left
    if rel.operator in {"semi", "rightsemi", "anti"}:
        test = "NOT EXISTS" if rel.operator == "anti" else "EXISTS"
        return f"SELECT * FROM {left} WHERE {test} (SELECT FROM {right} WHERE {on})"

    values = [
        f"coalesce({v}, {rrefs[shared[i]]})" if i in shared else v
        for i, v in enumerate(lrefs)
    ]
    values += [v for j, v in enumerate(rrefs) if j not in shared.values()]
    # PostgreSQL's FULL JOIN takes only equalities, so it is written as a union.
    kinds = {"full": ("LEFT", "RIGHT"), "cross": ("INNER",)}.get(
        rel.operator, (rel.operator,)
    )
    return " UNION ".join(
        f"SELECT DISTINCT {_targets(values)} "
        f"FROM {left} {kind.upper()} JOIN {right} ON {on}"
        for kind in kinds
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
        f"EXCEPT SELECT * FROM {_from(dividend, 't')}"
    )
    result = _targets(f"c{i}" for i in kept)
    return " EXCEPT ".join(
        f"SELECT {result} FROM ({q}) t" for q in (candidates, lacking)
    )
