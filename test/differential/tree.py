"""Queries as typed trees, in no notation.  Columns are known by position, from 0."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from datatypes import Kind
from schema import Row


@dataclass(frozen=True)
class Column:
    """A column of an operator's result; `spread` estimates its distinct values."""

    name: str
    kind: Kind
    spread: int
    qualifier: str | None = None


@dataclass(frozen=True)
class Ref:
    """A column of the input; for a join, of the left and right inputs side by side."""

    kind: Kind
    position: int


@dataclass(frozen=True)
class Call:
    """Any other scalar or an aggregate: SQL with {0}, {1}, ... for the arguments."""

    kind: Kind
    template: str
    args: tuple[Scalar, ...] = ()


Scalar = Ref | Call

EQUALS = "{0} = {1}"
AND = "({0} and {1})"
OR = "({0} or {1})"
NOT = "(not {0})"


@dataclass(frozen=True)
class Rel:
    """An operator, with an estimate of the rows that it yields."""

    inputs: tuple[Rel, ...]
    columns: tuple[Column, ...]
    rows: float

    def walk(self) -> Iterator[Rel]:
        """Yield the operators of the tree, inputs first."""
        for child in self.inputs:
            yield from child.walk()
        yield self

    def names(self) -> list[str]:
        """Return the names of the columns."""
        return [column.name for column in self.columns]


@dataclass(frozen=True)
class Scan(Rel):
    """A table."""

    table: str


@dataclass(frozen=True)
class Inline(Rel):
    """A relation written out in the query."""

    values: tuple[Row, ...]


@dataclass(frozen=True)
class Assigned(Rel):
    """The input, defined under a name ahead of the query."""

    name: str


@dataclass(frozen=True)
class Select(Rel):
    """The rows that satisfy a condition."""

    condition: Scalar


@dataclass(frozen=True)
class Project(Rel):
    """A scalar for each column."""

    items: tuple[Scalar, ...]


@dataclass(frozen=True)
class Rename(Rel):
    """The input with other column names."""


@dataclass(frozen=True)
class Qualify(Rel):
    """The input with one new qualifier for all its columns."""


@dataclass(frozen=True)
class SetOperation(Rel):
    """A union, intersect or except."""

    operator: str


@dataclass(frozen=True)
class Join(Rel):
    """An inner, left, right, full, semi, rightsemi, anti or cross join.

    Without a condition, all but the last are natural.
    """

    operator: str
    condition: Scalar | None


@dataclass(frozen=True)
class Divide(Rel):
    """Division; the divisor's names are among the dividend's."""


@dataclass(frozen=True)
class Group(Rel):
    """The columns are the groups and then the aggregates."""

    groups: tuple[Scalar, ...]
    aggregates: tuple[Scalar, ...]


@dataclass(frozen=True)
class Sort(Rel):
    """Each key is a position and whether it descends."""

    keys: tuple[tuple[int, bool], ...]


@dataclass(frozen=True)
class Formula(Rel):
    """A whole query in the calculus, and its SQL.  The inputs are the tables named."""

    text: str
    sql: str


def shared_columns(left: Rel, right: Rel) -> dict[int, int]:
    """Map the left positions of the names that both have to the right ones."""
    names = right.names()
    return {
        i: names.index(name) for i, name in enumerate(left.names()) if name in names
    }
