"""Reduces a failing case to a small one with the same symptom."""

import time
from collections.abc import Iterator
from dataclasses import replace
from typing import TypeVar

from check import Case, Checker, Failure
from schema import Schema, Table
from tree import (
    AND,
    NOT,
    OR,
    Assigned,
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
    checker: Checker, case: Case, failure: Failure, seconds: float
) -> tuple[Case, Failure]:
    """Take one simplification after another, until none fails or the time is up."""
    deadline = time.monotonic() + seconds
    while True:
        for candidate in _simpler_cases(case):
            if time.monotonic() > deadline:
                return case, failure
            outcome = checker.check(candidate)
            if outcome and outcome.symptom == failure.symptom:
                case, failure = candidate, outcome
                break
        else:
            return case, failure


def _splice(items: tuple[T, ...], start: int, count: int, *new: T) -> tuple[T, ...]:
    end = start + count
    return (*items[:start], *new, *items[end:])


def _simpler_cases(case: Case) -> Iterator[Case]:
    if case.route != "eval" and case.query.columns:
        yield replace(case, route="eval")
    if case.spelling is not None:
        yield replace(case, spelling=None)
    for name in case.settings:
        yield replace(
            case, settings={k: v for k, v in case.settings.items() if k != name}
        )
    for query in _simpler_queries(case.query):
        yield replace(case, query=query)

    read = {rel.table for rel in case.query.walk() if isinstance(rel, Scan)}
    tables = tuple(table for table in case.schema.tables if table.name in read)
    if tables != case.schema.tables:
        yield replace(case, schema=Schema(tables))
    for i, table in enumerate(tables):
        for simpler in _simpler_tables(table):
            yield replace(case, schema=Schema(_splice(tables, i, 1, simpler)))


def _simpler_tables(table: Table) -> Iterator[Table]:
    size = len(table.rows)
    while size > 0:
        for start in range(0, len(table.rows), size):
            yield replace(table, rows=_splice(table.rows, start, size))
        size //= 2
    if table.constraint:
        yield replace(table, constraint=None)
    if table.analyzed:
        yield replace(table, analyzed=False)


def _simpler_queries(root: Rel) -> Iterator[Rel]:
    """Nothing reads the root, so its columns are free to change."""
    yield from list(root.walk())[:-1]
    first = len(root.groups) if isinstance(root, Group) else 0
    for i in range(first, len(root.columns)) if len(root.columns) > first + 1 else ():
        columns = _splice(root.columns, i, 1)
        if isinstance(root, Project):
            yield replace(root, columns=columns, items=_splice(root.items, i, 1))
        elif isinstance(root, Group):
            aggregates = _splice(root.aggregates, i - first, 1)
            yield replace(root, columns=columns, aggregates=aggregates)
    yield from _stand_ins(root)


def _stand_ins(rel: Rel) -> Iterator[Rel]:
    """Yield simpler trees with the same columns."""
    yield from (child for child in rel.inputs if child.columns == rel.columns)
    if isinstance(rel, Select | Join) and rel.condition:
        for condition in _simpler_conditions(rel.condition):
            yield replace(rel, condition=condition)
    if not isinstance(rel, Assigned):  # its other uses would have to change too
        for i, child in enumerate(rel.inputs):
            for simpler in _stand_ins(child):
                yield replace(rel, inputs=_splice(rel.inputs, i, 1, simpler))


def _simpler_conditions(condition: Scalar) -> tuple[Scalar, ...]:
    if isinstance(condition, Call) and condition.template in {AND, OR, NOT}:
        return condition.args
    return ()
