"""Simpler forms of a case in SQL, which still have only one right answer.

Many are not valid SQL.  PostgreSQL refuses those, which is another symptom.
"""

import re
from collections.abc import Iterator
from dataclasses import fields, replace
from typing import Any

from datatypes import TYPES, Kind
from shrink import simpler_schemas, splice
from sql_case import SqlCase
from sql_generate import FILTERED
from sql_tree import (
    Clause,
    Combined,
    Expr,
    Node,
    Ordered,
    Query,
    Select,
    Source,
    Values,
    View,
    With,
    condition,
)


def simpler_sql_cases(case: SqlCase) -> Iterator[SqlCase]:
    """Yield cases that differ from this one by one step."""
    if len(case.routes) > 1:
        yield from (replace(case, routes=(route,)) for route in case.routes)
    for name in case.settings:
        yield replace(
            case, settings={k: v for k, v in case.settings.items() if k != name}
        )
    for query in _simpler_queries(case.query):
        simpler = replace(case, query=query)
        if all(map(simpler.can_take, case.routes)):
            yield simpler
    needed: set[str] = set()
    for node in case.query.walk():
        if isinstance(node, Clause):
            needed.update(re.findall(r"(\w+)\(", node.template))
        if isinstance(node, Source) and node.table:
            needed.add(node.table)
    for schema in simpler_schemas(case.schema, needed):
        yield replace(case, schema=schema)


def _simpler_queries(root: Query) -> Iterator[Query]:
    nodes = list(dict.fromkeys(root.walk()))
    unsorted = [n for n in nodes if isinstance(n, Select) and n.distinct_on]
    for node in nodes[1:]:
        if isinstance(node, Query) and not node.reads and node not in unsorted:
            yield node
    for node in nodes:
        for simpler in _stand_ins(node):
            query = _substitute(root, node, simpler)
            if isinstance(query, Query) and query != root:
                yield query


def _likeness(node: Node) -> object:
    """Return what a key of GROUP BY has in common with its uses, which are inexact."""
    return (node.template, node.args) if isinstance(node, Expr) else node


def _substitute(part: Any, old: Node, new: Node) -> Any:
    """Replace a node in all its uses, so that a guard or a key still matches."""
    if isinstance(part, tuple):
        return tuple(_substitute(element, old, new) for element in part)
    if not isinstance(part, Node):
        return part
    if _likeness(part) == _likeness(old):
        if isinstance(part, Expr) and isinstance(new, Expr):
            return replace(new, exact=new.exact and part.exact)
        return new
    return replace(
        part,
        **{f.name: _substitute(getattr(part, f.name), old, new) for f in fields(part)},
    )


def _stand_ins(node: Node) -> Iterator[Node]:
    if isinstance(node, Select):
        yield from _simpler_selects(node)
    elif isinstance(node, Expr):
        yield from _simpler_scalars(node)
    elif isinstance(node, Source):
        yield from _simpler_sources(node)
    elif isinstance(node, Combined):
        yield from (node.left, node.right)
    elif isinstance(node, Values) and len(node.lists) > 1:
        for i in range(len(node.lists)):
            yield replace(node, lists=splice(node.lists, i, 1))
    elif isinstance(node, With):
        for i in range(len(node.ctes)):
            ctes = splice(node.ctes, i, 1)
            yield replace(node, ctes=ctes) if ctes else node.query
    elif isinstance(node, Ordered):
        if not (isinstance(node.query, Select) and node.query.distinct_on):
            yield node.query
        if node.leading:
            yield replace(node, leading=())


def _simpler_selects(select: Select) -> Iterator[Select]:
    is_guarded = any(item.value.trait == FILTERED for item in select.items)
    for name, least in (("where", 0), ("having", 0), ("items", 1), ("sources", 0)):
        parts = getattr(select, name)
        last = len(parts) - (is_guarded and name == "where")
        for i in range(last) if len(parts) > least else ():
            changes: dict[str, Any] = {name: splice(parts, i, 1)}
            yield replace(select, **changes)
    yield replace(select, distinct=False, distinct_on=())
    yield replace(select, group=None)


def _simpler_sources(source: Source) -> Iterator[Source]:
    yield from (arg for arg in source.args if isinstance(arg, Source))
    for arg in source.args:
        if isinstance(arg, View):
            yield replace(source, template=f"({{0}}) {source.alias}", args=(arg.body,))
        elif isinstance(arg, Query):
            for node in arg.walk():
                if isinstance(node, Source) and node.table:
                    template = f"{node.table} {source.alias}"
                    yield Source(template, (), source.alias, node.table)


def _simpler_scalars(scalar: Expr) -> Iterator[Expr]:
    if not scalar.args:
        return
    if scalar.kind == Kind.BOOL:
        yield from (condition("true"), condition("false"))
    elif type_ := next((t for t in TYPES if t.kind == scalar.kind), None):
        text = type_.value(0).replace("{", "{{").replace("}", "}}")
        yield Expr(f"'{text}'::{type_.name}", kind=scalar.kind)
    for arg in scalar.args:
        if isinstance(arg, Expr) and arg.kind == scalar.kind:
            if arg.exact or not scalar.exact or scalar.kind in (Kind.BOOL, Kind.INT):
                yield arg
