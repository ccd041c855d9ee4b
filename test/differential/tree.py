"""Queries as typed trees, in no notation.  Columns are known by position, from 0."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from datatypes import Kind
from schema import Row


@dataclass(frozen=True)
class Column:
    """A column of an operator's result; `spread` estimates its distinct values.

    Where duplicates have been removed, any of several equal values may be the one
    that is left.  Such a column is not `exact`, and nothing may tell those apart.
    """

    name: str
    kind: Kind
    spread: int
    qualifier: str | None = None
    exact: bool = False


@dataclass(frozen=True)
class Ref:
    """A position in the operator's scope."""

    kind: Kind
    position: int


@dataclass(frozen=True)
class Hazard:
    """How a call can fail.  The template `total` gives NULL where it would."""

    sqlstates: str  # with blanks between
    total: str


@dataclass(frozen=True)
class Call:
    """Any other scalar or an aggregate: SQL with {0}, {1}, ... for the arguments."""

    kind: Kind
    template: str
    args: tuple[Scalar, ...] = ()
    trait: str | None = None  # what the census counts it as
    hazard: Hazard | None = None


Scalar = Ref | Call

EQUALS = "{0} = {1}"
DIFFERS = "{0} <> {1}"
AND = "({0} and {1})"
OR = "({0} or {1})"
NOT = "(not {0})"
WHEN = "case when {1} then {0} end"
FILTER = "{0} filter (where {1})"
FIELD = "({0}).f1"

SEMIJOINS = frozenset({"semi", "rightsemi", "anti"})
OUTER_JOINS = frozenset({"left", "right", "full"})


def parts(scalar: Scalar) -> Iterator[Scalar]:
    """Yield a scalar and all that are within it."""
    yield scalar
    for arg in scalar.args if isinstance(scalar, Call) else ():
        yield from parts(arg)


@dataclass(frozen=True)
class Rel:
    """An operator, with an estimate of the rows that it yields."""

    inputs: tuple[Rel, ...]
    columns: tuple[Column, ...]
    rows: float

    def walk(self) -> list[Rel]:
        """Return the operators of the tree, inputs first."""
        return [rel for child in self.inputs for rel in child.walk()] + [self]

    def names(self) -> list[str]:
        """Return the names of the columns."""
        return [column.name for column in self.columns]

    @cached_property
    def hidden(self) -> tuple[Column, ...]:
        """The sides' own values of shared columns, which only a qualifier reaches."""
        return ()

    @cached_property
    def scope(self) -> tuple[Column, ...]:
        """What the operator's scalars can refer to."""
        return scope_of(self.inputs)

    def scalars(self) -> tuple[Scalar, ...]:
        """Return the operator's conditions, computed columns and aggregates."""
        return ()

    @cached_property
    def calls(self) -> list[Call]:
        """All the calls in the tree."""
        scalars = (scalar for rel in self.walk() for scalar in rel.scalars())
        return [p for scalar in scalars for p in parts(scalar) if isinstance(p, Call)]


def scope_of(inputs: tuple[Rel, ...]) -> tuple[Column, ...]:
    """Return the inputs' columns side by side, and then their hidden ones."""
    visible = (column for rel in inputs for column in rel.columns)
    return (*visible, *(column for rel in inputs for column in rel.hidden))


@dataclass(frozen=True)
class Scan(Rel):
    """A table."""

    table: str


@dataclass(frozen=True)
class View(Rel):
    """A view of some of the input's columns, with the duplicates that this leaves.

    One that is `over_eval` calls ds_eval, and so reads the input as a set.
    """

    name: str
    positions: tuple[int, ...]
    over_eval: bool
    barrier: bool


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

    @cached_property
    def hidden(self) -> tuple[Column, ...]:
        return self.inputs[0].hidden

    def scalars(self) -> tuple[Scalar, ...]:
        return (self.condition,)


@dataclass(frozen=True)
class Project(Rel):
    """A scalar for each column."""

    items: tuple[Scalar, ...]

    def scalars(self) -> tuple[Scalar, ...]:
        return self.items


@dataclass(frozen=True)
class Distinct(Rel):
    """The input as a set."""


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

    def shared(self) -> dict[int, int]:
        """Return the pairs of columns that a natural join equates."""
        natural = self.condition is None and self.operator != "cross"
        return shared_columns(*self.inputs) if natural else {}

    def own_values(self) -> list[int]:
        """Return the positions in the scope of the columns that become hidden."""
        width, scope = len(self.inputs[0].columns), self.scope
        sides = (p for i, j in self.shared().items() for p in (i, width + j))
        return [p for p in sides if scope[p].qualifier]

    @cached_property
    def hidden(self) -> tuple[Column, ...]:
        left, right = self.inputs
        if self.operator in SEMIJOINS:
            return (right if self.operator == "rightsemi" else left).hidden
        own = [self.scope[p] for p in self.own_values()]
        if self.operator not in OUTER_JOINS:  # either side's value may serve for both
            own = [replace(column, exact=False) for column in own]
        return (*left.hidden, *right.hidden, *own)

    def scalars(self) -> tuple[Scalar, ...]:
        return (self.condition,) if self.condition else ()


@dataclass(frozen=True)
class Divide(Rel):
    """Division; the divisor's names are among the dividend's."""


@dataclass(frozen=True)
class Group(Rel):
    """The columns are the groups and then the aggregates."""

    groups: tuple[Scalar, ...]
    aggregates: tuple[Scalar, ...]

    def scalars(self) -> tuple[Scalar, ...]:
        return self.groups + self.aggregates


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
