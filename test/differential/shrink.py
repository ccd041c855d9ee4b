"""Reduces a failing case to a small one with the same symptom."""

import re
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeVar

from case import Case
from cases import can_take
from check import Failure
from schema import Schema, Table
from tree import (
    AND,
    NOT,
    OR,
    Call,
    Group,
    Join,
    Project,
    Rel,
    Scalar,
    Scan,
    Select,
)

T = TypeVar("T")


def shrink(
    check: Callable[[T], Failure | None],
    simpler: Callable[[T], Iterator[T]],
    case: T,
    failure: Failure,
    seconds: float,
) -> tuple[T, Failure]:
    """Take one simplification after another, until none fails or the time is up."""
    deadline = time.monotonic() + seconds
    while True:
        for candidate in simpler(case):
            if time.monotonic() > deadline:
                return case, failure
            outcome = check(candidate)
            if outcome and outcome.symptom == failure.symptom:
                case, failure = candidate, outcome
                break
        else:
            return case, failure


def splice(items: tuple[T, ...], start: int, count: int, *new: T) -> tuple[T, ...]:
    """Return the items with so many of them replaced."""
    end = start + count
    return (*items[:start], *new, *items[end:])


def simpler_cases(case: Case) -> Iterator[Case]:
    """Yield cases that differ from this one by one step."""
    if case.route != "eval" and case.query.columns:
        yield replace(case, route="eval")
    if case.explained:
        yield replace(case, explained=False)
    for i in range(len(case.changes)):
        yield replace(case, changes=splice(case.changes, i, 1))
    if case.spelling is not None:
        yield replace(case, spelling=None)
    for name in case.settings:
        yield replace(
            case, settings={k: v for k, v in case.settings.items() if k != name}
        )
    for query in _simpler_queries(case.query):
        if can_take(case.route, query):
            yield replace(case, query=query)
    needed = {rel.table for rel in case.query.walk() if isinstance(rel, Scan)}
    needed.update(change.subject for change in case.changes)
    for call in case.query.calls:
        needed.update(re.findall(r"(\w+)\(", call.template))
    for schema in simpler_schemas(case.schema, needed):
        yield replace(case, schema=schema)


def simpler_schemas(schema: Schema, needed: set[str]) -> Iterator[Schema]:
    """Yield smaller schemas that still have the needed tables and routines."""
    tables = tuple(table for table in schema.tables if table.name in needed)
    routines = tuple(name for name in schema.routines if name in needed)
    if Schema(tables, routines) != schema:
        yield Schema(tables, routines)
    for i, table in enumerate(schema.tables):
        for simpler in _simpler_tables(table):
            yield replace(schema, tables=splice(schema.tables, i, 1, simpler))


def _simpler_tables(table: Table) -> Iterator[Table]:
    size = len(table.rows)
    while size > 0:
        for start in range(0, len(table.rows), size):
            yield replace(table, rows=splice(table.rows, start, size))
        size //= 2
    if table.key:
        yield replace(table, key=None)
    if table.analyzed:
        yield replace(table, analyzed=False)


def _simpler_queries(root: Rel) -> Iterator[Rel]:
    """Nothing reads the root, so its columns are free to change."""
    yield from root.walk()[:-1]
    first = len(root.groups) if isinstance(root, Group) else 0
    for i in range(first, len(root.columns)) if len(root.columns) > first + 1 else ():
        columns = splice(root.columns, i, 1)
        if isinstance(root, Project):
            yield replace(root, columns=columns, items=splice(root.items, i, 1))
        elif isinstance(root, Group):
            aggregates = splice(root.aggregates, i - first, 1)
            yield replace(root, columns=columns, aggregates=aggregates)
    for rel in {id(rel): rel for rel in root.walk()}.values():
        for simpler in _stand_ins(rel):
            yield _substitute(root, {id(rel): simpler})


def _substitute(rel: Rel, done: dict[int, Rel]) -> Rel:
    """Replace an operator in all its uses, so that a name keeps one meaning."""
    if id(rel) not in done:
        inputs = tuple(_substitute(child, done) for child in rel.inputs)
        done[id(rel)] = replace(rel, inputs=inputs)
    return done[id(rel)]


def _stand_ins(rel: Rel) -> Iterator[Rel]:
    """Yield simpler trees with the same columns."""
    for child in rel.inputs:
        if (child.columns, child.hidden) == (rel.columns, rel.hidden):
            yield child
    if isinstance(rel, Select | Join) and rel.condition:
        for condition in _simpler_conditions(rel.condition):
            yield replace(rel, condition=condition)


def _simpler_conditions(condition: Scalar) -> tuple[Scalar, ...]:
    if isinstance(condition, Call) and condition.template in {AND, OR, NOT}:
        return condition.args
    return ()
