"""Random query trees over a schema."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count
from math import prod
from random import Random

from datatypes import Kind, common_kind
from scalars import Scalars
from schema import Schema
from tree import (
    AND,
    EQUALS,
    Assigned,
    Call,
    Column,
    Divide,
    Group,
    Inline,
    Join,
    Project,
    Qualify,
    Ref,
    Rel,
    Rename,
    Scalar,
    Scan,
    Select,
    SetOperation,
    Sort,
    shared_columns,
)

_INLINE_VALUES = {
    Kind.INT: ("1", "0", "-1", "2", "7"),
    Kind.TEXT: ("a", "B", "", "a "),
    Kind.DATE: ("2024-01-01", "2024-02-29"),
    Kind.BOOL: ("true", "false"),
}


def random_query(rng: Random, schema: Schema, *, generic: bool = False) -> Rel:
    """Make a query.  A generic one stays within the paper: equalities only."""
    generator = _Generator(rng, schema, generic=generic)
    rel = generator.relation(rng.choice((1, 2, 2, 3, 3, 4)))
    if generic or rng.random() > 0.1:
        return rel
    keys = tuple((i, rng.random() < 0.5) for i in generator.positions(rel))
    return Sort((rel,), rel.columns, rel.rows, keys)


def _unqualified(columns: Sequence[Column]) -> tuple[Column, ...]:
    return tuple(replace(column, qualifier=None) for column in columns)


def _project(rel: Rel, positions: Sequence[int]) -> Rel:
    columns = tuple(rel.columns[i] for i in positions)
    items = tuple(Ref(rel.columns[i].kind, i) for i in positions)
    return Project(
        (rel,), columns, min(rel.rows, prod(c.spread + 1 for c in columns)), items
    )


def _rename(rel: Rel, names: Sequence[str]) -> Rel:
    if list(names) == rel.names():
        return rel
    columns = (
        Column(n, c.kind, c.spread) for n, c in zip(names, rel.columns, strict=True)
    )
    return Rename((rel,), tuple(columns), rel.rows)


class _Generator:
    """Each operator's method returns None if it does not fit the inputs it drew."""

    def __init__(self, rng: Random, schema: Schema, *, generic: bool) -> None:
        self.rng = rng
        self.schema = schema
        self.generic = generic
        # No operator is expected to look at more pairs of rows than this.
        self.max_pairs = 30_000 + schema.size()
        self.serial = count(1)
        self.assigned: list[Rel] = []
        self.operators: list[Callable[[Rel, int], Rel | None]] = [
            *[self.select, self.project, self.set_operation, self.theta_join] * 2,
            *[self.natural_join] * 4,
            self.divide,
            self.assign,
            *([] if generic else [self.group] * 3),
        ]

    def relation(self, depth: int) -> Rel:
        if depth <= 0:
            return self.leaf()
        rel = self.relation(depth - 1)
        for _ in range(5):
            if result := self.rng.choice(self.operators)(
                rel, self.rng.randrange(depth)
            ):
                return result
        return rel

    def fresh(self, prefix: str = "n") -> str:
        return f"{prefix}{next(self.serial)}"

    def scalars(self, columns: Sequence[Column]) -> Scalars:
        return Scalars(self.rng, columns, generic=self.generic)

    def positions(self, rel: Rel) -> list[int]:
        width = len(rel.columns)
        return self.rng.sample(range(width), self.rng.randint(1, min(width, 3)))

    def leaf(self) -> Rel:
        if self.assigned and self.rng.random() < 0.5:
            return self.rng.choice(self.assigned)
        table = self.rng.choice(self.schema.tables)
        columns = tuple(
            Column(a.name, a.type.kind, a.spread if a.type.plain else 2, table.name)
            for a in table.attributes
        )
        writable = _unqualified(
            [column for column in columns if column.kind in _INLINE_VALUES]
        )
        if writable and not self.generic and self.rng.random() < 0.08:
            return self.inline(writable)
        return Scan((), columns, len(table.rows), table.name)

    def inline(self, columns: tuple[Column, ...]) -> Rel:
        rows = tuple(
            tuple(self.rng.choice((*_INLINE_VALUES[c.kind], None)) for c in columns)
            for _ in range(self.rng.randint(1, 4))
        )
        return Inline((), columns, len(rows), rows)

    def assign(self, rel: Rel, depth: int) -> Rel | None:
        name = self.fresh("v")
        view = Assigned((rel,), _unqualified(rel.columns), rel.rows, name)
        self.assigned.append(view)
        return self.rng.choice((self.set_operation, self.natural_join))(view, depth)

    def select(self, rel: Rel, _depth: int) -> Rel:
        return Select(
            (rel,), rel.columns, rel.rows, self.scalars(rel.columns).condition()
        )

    def computed(
        self, rel: Rel, number: int
    ) -> tuple[tuple[Scalar, ...], tuple[Column, ...]]:
        """Return some scalars over rel, and the columns that they make."""
        scalars = self.scalars(rel.columns)
        items = tuple(
            scalars.many_values() if self.rng.random() < 0.08 else scalars.value()
            for _ in range(number)
        )
        columns = tuple(
            rel.columns[item.position]
            if isinstance(item, Ref)
            else Column(self.fresh(), item.kind, 3)
            for item in items
        )
        return items, columns

    def project(self, rel: Rel, _depth: int) -> Rel:
        if self.rng.random() < 0.5:
            return _project(rel, self.positions(rel))
        items, columns = self.computed(rel, self.rng.randint(1, 3))
        return Project((rel,), columns, rel.rows, items)

    def group(self, rel: Rel, _depth: int) -> Rel:
        groups, columns = self.computed(rel, self.rng.choice((0, 1, 1, 2)))
        scalars = self.scalars(rel.columns)
        aggregates = tuple(scalars.aggregate() for _ in range(self.rng.randint(1, 4)))
        columns += tuple(Column(self.fresh(), a.kind, 3) for a in aggregates)
        return Group((rel,), columns, rel.rows if groups else 1, groups, aggregates)

    def matches(self, left: Rel, right: Rel, *, alike: bool) -> dict[int, int]:
        """Pair off columns that can be compared or, if alike, are of one kind."""
        pairs: dict[int, int] = {}
        for i in self.rng.sample(range(len(left.columns)), len(left.columns)):
            kind = left.columns[i].kind
            free = [
                j
                for j, other in enumerate(right.columns)
                if j not in pairs.values()
                and (
                    other.kind == kind or (not alike and common_kind(other.kind, kind))
                )
            ]
            if free:
                pairs[i] = self.rng.choice(free)
        return pairs

    def set_operation(self, left: Rel, depth: int) -> Rel | None:
        right = (
            self.select(left, 0) if self.rng.random() < 0.15 else self.relation(depth)
        )
        kinds = [[column.kind for column in side.columns] for side in (left, right)]
        if kinds[0] != kinds[1]:
            pairs = self.matches(left, right, alike=self.generic)
            if not pairs:
                return None
            left, right = _project(left, list(pairs)), _project(
                right, list(pairs.values())
            )
        columns = tuple(
            replace(mine, kind=common_kind(mine.kind, other.kind) or mine.kind)
            for mine, other in zip(left.columns, right.columns, strict=True)
        )
        operator = self.rng.choice(("union", "intersect", "except"))
        return SetOperation((left, right), columns, left.rows + right.rows, operator)

    def aligned(self, left: Rel, right: Rel, pairs: dict[int, int]) -> tuple[Rel, Rel]:
        """Rename so that the two share the names of these pairs, and no others."""
        names = left.names()
        names = [
            self.fresh() if name in names[:i] else name for i, name in enumerate(names)
        ]
        partners = {j: names[i] for i, j in pairs.items()}
        others = [
            partners.get(j)
            or (self.fresh() if name in names + right.names()[:j] else name)
            for j, name in enumerate(right.names())
        ]
        return _rename(left, names), _rename(right, others)

    def natural_join(self, left: Rel, depth: int) -> Rel | None:
        right = self.relation(depth)
        pairs = {
            i: j
            for i, j in shared_columns(left, right).items()
            if left.columns[i].kind == right.columns[j].kind
        }
        if (
            not pairs
            or len(set(pairs.values())) < len(pairs)
            or self.rng.random() < 0.3
        ):
            matches = list(self.matches(left, right, alike=True).items())
            pairs = dict(matches[: self.rng.choice((1, 1, 2))])
        left, right = self.aligned(left, right, pairs)
        own = [
            column for j, column in enumerate(right.columns) if j not in pairs.values()
        ]
        # A shared column has two qualifiers, so neither is counted on.
        columns = _unqualified(left.columns) + tuple(own)
        return self.join((left, right), columns, pairs, None)

    def theta_join(self, left: Rel, depth: int) -> Rel | None:
        right = self.relation(depth)
        if self.rng.random() < 0.5:
            name = self.fresh("q")
            renamed = tuple(replace(column, qualifier=name) for column in right.columns)
            right = Qualify((right,), renamed, right.rows)
        columns = left.columns + right.columns
        if self.rng.random() < 0.1 and left.rows * right.rows <= self.max_pairs:
            return Join((left, right), columns, left.rows * right.rows, "cross", None)

        matches = list(self.matches(left, right, alike=self.generic).items())
        pairs = dict(matches[: self.rng.choice((0, 1, 1, 1, 2))])
        scalars = self.scalars(columns)
        terms: list[Scalar] = [
            Call(
                Kind.BOOL,
                EQUALS,
                (scalars.refs[i], scalars.refs[len(left.columns) + j]),
            )
            for i, j in pairs.items()
        ]
        if not terms or self.rng.random() < 0.5:
            terms.append(scalars.condition())
        condition = terms.pop()
        for term in terms:
            condition = Call(Kind.BOOL, AND, (term, condition))
        return self.join((left, right), columns, pairs, condition)

    def join(
        self,
        inputs: tuple[Rel, Rel],
        columns: tuple[Column, ...],
        keys: dict[int, int],
        condition: Scalar | None,
    ) -> Rel | None:
        left, right = inputs
        spread = max(
            (
                min(left.columns[i].spread, right.columns[j].spread)
                for i, j in keys.items()
            ),
            default=1,
        )
        rows = left.rows * right.rows / spread
        if rows > self.max_pairs:
            return None
        outer = () if self.generic else ("left", "right", "full")
        operator = self.rng.choice(
            ("inner", "inner", "inner", "semi", "rightsemi", "anti", *outer)
        )
        if operator in {"semi", "rightsemi", "anti"}:
            kept = right if operator == "rightsemi" else left
            return Join(inputs, kept.columns, kept.rows, operator, condition)
        return Join(inputs, columns, rows + left.rows + right.rows, operator, condition)

    def divide(self, left: Rel, depth: int) -> Rel | None:
        right = (
            self.select(left, 0) if self.rng.random() < 0.3 else self.relation(depth)
        )
        matches = list(self.matches(left, right, alike=True).items())
        matches = matches[: min(self.rng.randint(1, 2), len(left.columns) - 1)]
        if not matches:
            return None
        right = _project(right, [j for _, j in matches])
        if left.rows * right.rows > self.max_pairs:
            return None
        pairs = {i: j for j, (i, _) in enumerate(matches)}
        left, right = self.aligned(left, right, pairs)
        columns = tuple(
            column for i, column in enumerate(left.columns) if i not in pairs
        )
        return Divide((left, right), columns, left.rows)
