"""SQL queries as trees of text.  No two relations in a query have the same alias."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

from datatypes import Kind


@dataclass(frozen=True)
class Node:
    """Any part of a query."""

    trait: str | None = field(default=None, kw_only=True)  # for the census

    def __str__(self) -> str:
        raise NotImplementedError

    def children(self) -> tuple[Node, ...]:
        """Return the parts directly within."""
        raise NotImplementedError

    def walk(self) -> Iterator[Node]:
        """Yield the node, and then all that are within it."""
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending += reversed(node.children())

    @cached_property
    def reads(self) -> frozenset[str]:
        """The aliases that it uses and does not define."""
        used, defined = set(), set()
        for node in self.walk():
            if isinstance(node, Expr) and node.alias:
                used.add(node.alias)
            elif isinstance(node, Source) and node.alias:
                defined.add(node.alias)
        return frozenset(used - defined)


@dataclass(frozen=True)
class Clause(Node):
    """SQL with {0}, {1}, ... for the arguments."""

    template: str
    args: tuple[Node, ...] = ()

    def __str__(self) -> str:
        return self.template.format(*map(str, self.args))

    def children(self) -> tuple[Node, ...]:
        return self.args


@dataclass(frozen=True, kw_only=True)
class Expr(Clause):
    """A scalar.  Unless it is `exact`, any equal value may come in its place."""

    kind: Kind
    exact: bool = True
    alias: str | None = None  # of the relation whose column or whole row it is
    column: str | None = None
    share: float = 1  # of the rows that have its commonest value


@dataclass(frozen=True)
class Source(Clause):
    """What stands in FROM.  A join's sides are its first two arguments."""

    alias: str | None = None
    table: str | None = None


@dataclass(frozen=True)
class Output:
    """A column of a query."""

    name: str
    kind: Kind
    exact: bool
    share: float = 1


@dataclass(frozen=True)
class Query(Node):
    """A query, with a generous estimate of its rows."""

    rows: float = field(kw_only=True)

    @property
    def columns(self) -> tuple[Output, ...]:
        """What it returns."""
        raise NotImplementedError

    def sorted_by(self) -> list[int]:
        """Return the positions of the columns whose sequence SQL determines."""
        return []


@dataclass(frozen=True)
class Item(Node):
    """An entry of a select list."""

    name: str
    value: Expr

    def __str__(self) -> str:
        is_named = self.value.column == self.name
        return str(self.value) if is_named else f"{self.value} as {self.name}"

    def children(self) -> tuple[Node, ...]:
        return (self.value,)


@dataclass(frozen=True)
class Select(Query):
    """One level of a query.  With `distinct_on`, it must stand in an Ordered."""

    items: tuple[Item, ...]
    sources: tuple[Source, ...]
    where: tuple[Expr, ...] = ()
    group: Clause | None = None
    having: tuple[Expr, ...] = ()
    distinct: bool = False
    distinct_on: tuple[Expr, ...] = ()

    def __str__(self) -> str:
        return "".join((
            "select distinct" if self.distinct or self.distinct_on else "select",
            f" on ({listed(self.distinct_on)})" if self.distinct_on else "",
            f" {listed(self.items)}",
            f" from {listed(self.sources)}" if self.sources else "",
            f" where {listed(self.where, ' and ')}" if self.where else "",
            f" group by {self.group}" if self.group else "",
            f" having {listed(self.having, ' and ')}" if self.having else "",
        ))

    def children(self) -> tuple[Node, ...]:
        group = (self.group,) if self.group else ()
        return (*self.sources, *self.where, *group, *self.having, *self.items,
                *self.distinct_on)

    @property
    def columns(self) -> tuple[Output, ...]:
        keeps_all = not self.distinct and not self.distinct_on
        return tuple(
            Output(i.name, i.value.kind, i.value.exact and keeps_all, i.value.share)
            for i in self.items
        )


@dataclass(frozen=True)
class Values(Query):
    """Rows written out, under the names that SQL gives their columns."""

    kinds: tuple[Kind, ...]
    lists: tuple[Clause, ...]

    def __str__(self) -> str:
        return f"values {listed(self.lists)}"

    def children(self) -> tuple[Node, ...]:
        return self.lists

    @property
    def columns(self) -> tuple[Output, ...]:
        exact = all(v.exact for v in self.walk() if isinstance(v, Expr))
        return tuple(
            Output(f"column{i}", kind, exact) for i, kind in enumerate(self.kinds, 1)
        )


@dataclass(frozen=True)
class Combined(Query):
    """A set operation.  Where the sides' kinds differ, they are exact numbers."""

    operator: str
    left: Query
    right: Query

    def __str__(self) -> str:
        return f"({self.left}) {self.operator} ({self.right})"

    def children(self) -> tuple[Node, ...]:
        return self.left, self.right

    @property
    def columns(self) -> tuple[Output, ...]:
        return tuple(
            Output(
                left.name,
                left.kind if left.kind == right.kind else Kind.NUMERIC,
                left.exact and right.exact and self.operator == "union all",
            )
            for left, right in zip(self.left.columns, self.right.columns)
        )


@dataclass(frozen=True)
class Ordered(Query):
    """A query sorted by `leading`, and then by columns, each with its direction.

    Those are all of its columns, unless nothing is cut off or ties are kept.
    """

    query: Query
    leading: tuple[Expr, ...]
    keys: tuple[tuple[str, str], ...]
    limit: str = ""

    def __str__(self) -> str:
        names = [column.name for column in self.columns]
        keys = (name + direction for name, direction in self.keys if name in names)
        order = ", ".join((*map(str, self.leading), *keys))
        return f"{self.query} order by {order} {self.limit}".rstrip()

    def children(self) -> tuple[Node, ...]:
        return self.query, *self.leading

    @property
    def columns(self) -> tuple[Output, ...]:
        columns = self.query.columns
        return tuple(replace(c, exact=c.exact and not self.limit) for c in columns)

    def sorted_by(self) -> list[int]:
        return [i for i, c in enumerate(self.columns) if c.name in dict(self.keys)]


@dataclass(frozen=True)
class Named(Node):
    """A common table expression, with "materialized" or the like as its option."""

    name: str
    body: Query
    option: str = ""

    def __str__(self) -> str:
        return f"{self.name} as {self.option}({self.body})"

    def children(self) -> tuple[Node, ...]:
        return (self.body,)


@dataclass(frozen=True)
class View(Named):
    """The name of a view, which is created ahead of the query."""

    def __str__(self) -> str:
        return self.name

    def definition(self) -> str:
        """Return the statement that creates it."""
        return f"CREATE VIEW {self.name} {self.option}AS {self.body};"


@dataclass(frozen=True)
class With(Query):
    """A query after its common table expressions."""

    ctes: tuple[Named, ...]
    query: Query

    def __str__(self) -> str:
        return f"with {listed(self.ctes)} {self.query}"

    def children(self) -> tuple[Node, ...]:
        return *self.ctes, self.query

    @property
    def columns(self) -> tuple[Output, ...]:
        return self.query.columns

    def sorted_by(self) -> list[int]:
        return self.query.sorted_by()


def listed(parts: tuple[object, ...], separator: str = ", ") -> str:
    """Return the parts' SQL with a separator between them."""
    return separator.join(map(str, parts))


def slots(count: int, start: int = 0) -> str:
    """Return a template for a list of so many arguments."""
    return ", ".join(f"{{{start + i}}}" for i in range(count))


def condition(template: str, *args: Node, trait: str | None = None) -> Expr:
    """Return a boolean scalar."""
    return Expr(template, args, kind=Kind.BOOL, trait=trait)
