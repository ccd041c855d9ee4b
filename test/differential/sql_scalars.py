"""Random scalars for SQL: those of the algebra, and subqueries among them.

What can fail is guarded, by a CASE around it or by a conjunct ahead of it.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Protocol

from datatypes import Kind, comparable
from scalars import Scalars, operand
from sql_tree import Expr, Named, Node, Query, condition, slots
from tree import Call, Column, Ref, Scalar

# For each column that a query must have, the kinds that will do.
Wish = Sequence[Sequence[Kind]]

GUARDED_DIVISION = "guarded division"
GUARDED_ROWS = "guarded scalar subquery"
AT_MOST_ONE = "((select count(*) from ({0}) counted) <= 1)"
AGGREGATE = "aggregate"
MERGED = "merged column"

_ORDERINGS = ("<", "<=", ">", ">=", "<>")
_ARRAYS = {Kind.INT: Kind.INT_ARRAY, Kind.NUMERIC: Kind.NUMERIC_ARRAY}


@dataclass(frozen=True)
class Context:
    """What a query can see, and how many rows one evaluation of it may read."""

    budget: float
    outer: tuple[tuple[Expr, ...], ...] = ()  # for each level, the outermost first
    ctes: tuple[Named, ...] = ()

    def within(self, fields: Sequence[Expr], rows: float) -> Context:
        """Return the context of what is evaluated for each of so many rows."""
        outer = (*self.outer, tuple(fields)) if fields else self.outer
        return Context(self.budget / max(rows, 1), outer, self.ctes)


class Maker(Protocol):
    """What makes the queries within scalars and FROM clauses."""

    rng: Random

    def nests(self, context: Context, weight: float = 1) -> bool:
        """Decide whether to put a query here."""

    def name(self, prefix: str) -> str:
        """Return a name that is new to the query."""

    def query(self, context: Context, wish: Wish | None = None) -> Query:
        """Return any query."""

    def unsorted(self, context: Context, wish: Wish | None = None) -> Query:
        """Return a query to which ORDER BY can be added."""

    def single(self, context: Context, wish: Wish) -> Query:
        """Return a query that has at most one row."""


def comparand(value: Expr) -> Expr:
    """Return a value in the form that operators take."""
    if value.kind != Kind.ENUM_DOMAIN:
        return value
    return Expr("{0}::mood", (value,), kind=Kind.ENUM)


def matching(rng: Random, left: Sequence[Expr], right: Sequence[Expr]) -> list[Expr]:
    """Choose a value of each side that can be compared, if there are any."""
    pairs = [(a, b) for a in left for b in right if comparable(a.kind, b.kind)]
    return [*map(comparand, rng.choice(pairs))] if pairs else []


def link(rng: Random, pair: Sequence[Expr]) -> Expr:
    """Return a comparison of two values, which is mostly an equality."""
    operator = rng.choice(("=",) * 9 + ("is not distinct from", *_ORDERINGS))
    return condition(f"({{0}} {operator} {{1}})", *pair)


def division(divisor: Expr) -> Expr:
    """Return an integer that cannot be computed where the divisor is 0."""
    return Expr("(6 / {0})", (divisor,), kind=Kind.INT)


class Scope(Scalars):
    """Makes scalars over the fields of one level, and some of the outer levels'."""

    def __init__(
        self,
        maker: Maker,
        context: Context,
        fields: Sequence[Expr],
        rows: float,
        *,
        place: str,
        visible: Sequence[Expr] | None = None,
    ) -> None:
        """Subqueries are counted as in that place, and see the visible fields."""
        self.maker = maker
        self.place = place
        self.inner = context.within(fields if visible is None else visible, rows)
        self.exprs = list(fields)
        if context.outer and (not fields or maker.rng.random() < 0.4):
            self.exprs.append(maker.rng.choice(maker.rng.choice(context.outer)))
        self.fields = list(self.exprs)
        columns = {
            i: Column("", expr.kind, 0, exact=expr.exact)
            for i, expr in enumerate(self.exprs)
        }
        super().__init__(maker.rng, columns, generic=False, risky=False, stored=False)
        self.nesting = True

    def lift(self, scalar: Scalar) -> Expr:
        """Return a scalar of the algebra as one of SQL."""
        if isinstance(scalar, Ref):
            return self.exprs[scalar.position]
        args = tuple(map(self.lift, scalar.args))
        exact = all(arg.exact for arg in args)
        return Expr(
            scalar.template, args, kind=scalar.kind, exact=exact, trait=scalar.trait
        )

    def _lower(self, expr: Expr) -> Scalar:
        self.exprs.append(expr)
        return Ref(expr.kind, len(self.exprs) - 1)

    def _nests(self, weight: float) -> bool:
        return self.nesting and self.maker.nests(self.inner, weight)

    def _placed(self, expr: Expr) -> Expr:
        trait = f"in {self.place}"
        return Expr("{0}", (expr,), kind=expr.kind, exact=expr.exact, trait=trait)

    def value(self) -> Scalar:
        if self._nests(0.7):
            return self._lower(self._nested_value([*Kind]))
        if not self.refs:
            return self._lower(self.constant_of(Kind.INT))
        # Beside IN and in GROUP BY, ROW() would stand for its fields.
        while (value := super().value()).kind == Kind.RECORD:
            pass
        return value

    def comparison(self) -> Scalar:
        if self._nests(0.5):
            return self._lower(self.test())
        if self.rng.random() < 0.03 and (divisor := self.divisor()):
            template = "({0} <> 0 and {1} > 1)"
            trait = "guarding conjunct"
            return self._lower(
                condition(template, divisor, division(divisor), trait=trait)
            )
        comparison = super().comparison()
        assert isinstance(comparison, Call)
        return replace(comparison, template=f"({comparison.template})")

    def constant(self, like: Scalar) -> Scalar | None:
        kind = Kind.FLOAT if like.kind == Kind.ROUNDED else like.kind
        constant = super().constant(Call(kind, ""))
        if not isinstance(constant, Call):
            return None
        template = constant.template
        if self.rng.random() < 0.04:
            template = "null::" + template.rpartition("::")[2]
        return replace(constant, kind=like.kind, template=template)

    def constant_of(self, kind: Kind) -> Expr:
        """Return a constant, or a typed NULL."""
        constant = self.constant(Call(kind, ""))
        assert constant is not None
        return self.lift(constant)

    def flat_value(self) -> Expr:
        """Return a value with no subquery of its own."""
        nesting, self.nesting = self.nesting, False
        value = self.lift(self.value())
        self.nesting = nesting
        return value

    def value_of(self, kinds: Sequence[Kind]) -> Expr:
        """Return a value of one of these kinds."""
        if self._nests(0.3):
            return self._nested_value(kinds)
        if self.fields and (value := self.flat_value()).kind in kinds:
            return value
        fitting = [field for field in self.fields if field.kind in kinds]
        if fitting:
            return self.rng.choice(fitting)
        return self.constant_of(Kind.INT if Kind.INT in kinds else kinds[0])

    def predicate(self) -> Expr:
        """Return any condition."""
        return self.lift(self.condition())

    def divisor(self) -> Expr | None:
        """Return an integer column that subqueries can see, if there is one."""
        fields = self.inner.outer[-1] if self.inner.outer else ()
        integers = [f for f in fields if f.kind == Kind.INT and f.column]
        return self.rng.choice(integers) if integers else None

    def own_aggregate(self) -> Expr:
        """Return an aggregate of this level, which one of outer columns is not."""
        outer = {a for level in self.inner.outer[:-1] for f in level for a in f.reads}
        while (call := self.lift(self.aggregate())).reads and call.reads <= outer:
            pass
        text = str(call)
        exact = call.exact and text.startswith(("sum(", "avg(", "(sum("))
        exact = exact and call.kind == Kind.NUMERIC and "distinct" not in text
        return replace(call, exact=exact, trait=AGGREGATE)

    def _nested_value(self, kinds: Sequence[Kind]) -> Expr:
        dice = self.rng.random()
        if dice < 0.15 and Kind.BOOL in kinds:
            return self.test()
        if dice < 0.27 and Kind.INT_ARRAY in kinds and Kind.NUMERIC_ARRAY in kinds:
            return self._placed(self._array())
        if dice < 0.4 and (divisor := self.divisor()):
            outer = (*self.inner.outer, (division(divisor),))
            query = self.maker.single(replace(self.inner, outer=outer), [kinds])
            template = "case when {1} <> 0 then ({0}) end"
            return self._scalar(template, GUARDED_DIVISION, query, divisor)
        if 0.4 <= dice < 0.55:
            query = self.maker.query(self.inner, [kinds])
            template = f"case when {AT_MOST_ONE} then ({{0}}) end"
            return self._scalar(template, GUARDED_ROWS, query)
        return self._scalar("({0})", "scalar", self.maker.single(self.inner, [kinds]))

    def _scalar(self, template: str, trait: str, query: Query, *others: Node) -> Expr:
        (column,) = query.columns
        args = (query, *others)
        return self._placed(
            Expr(template, args, kind=column.kind, exact=column.exact, trait=trait)
        )

    def _array(self) -> Expr:
        query = self.maker.unsorted(self.inner, [[*_ARRAYS]])
        kind = _ARRAYS[query.columns[0].kind]
        cast = "int8[]" if kind == Kind.INT_ARRAY else "numeric[]"
        direction = self.rng.choice(("", " desc"))
        template = f"array({{0}} order by 1{direction})::{cast}"
        return Expr(template, (query,), kind=kind, exact=False, trait="ARRAY")

    def test(self) -> Expr:
        """Return a condition on the rows of a subquery."""
        form = self.rng.choice(
            ("EXISTS", "NOT EXISTS", "IN", "NOT IN") * 2 + ("ANY", "ALL", "scalar") * 2
        )
        if form.endswith("EXISTS"):
            query = self.maker.query(self.inner)
            test = condition(f"({form.lower()} ({{0}}))", query, trait=form)
        elif form == "scalar":
            left = comparand(self.flat_value())
            right = self._nested_value(_comparable_kinds(left.kind))
            return link(self.rng, (left, right))
        else:
            test = self._quantified(form)
        if self.rng.random() < 0.1:
            verdict = self.rng.choice(("null", "not true", "not false"))
            test = condition(f"({{0}} is {verdict})", test)
        return self._placed(test)

    def _quantified(self, form: str) -> Expr:
        width = self.rng.choice((1, 1, 2, 2, 3)) if form.endswith("IN") else 1
        lefts = [self._operand() for _ in range(width)]
        query = self.maker.query(self.inner, [_comparable_kinds(v.kind) for v in lefts])
        operator, left = form.lower(), slots(width, 1)
        if not form.endswith("IN"):
            operator = f"{self.rng.choice(('=', *_ORDERINGS))} {operator}"
        if width > 1:
            left, form = f"({left})", f"{form} on several columns"
        return condition(f"({left} {operator} ({{0}}))", query, *lefts, trait=form)

    def _operand(self) -> Expr:
        """Prefer integers, which the subquery's tables are sure to have."""
        if self.rng.random() < 0.5:
            return self.value_of([Kind.INT])
        return self.lift(operand(self.value()))


def _comparable_kinds(kind: Kind) -> list[Kind]:
    return [kind, *(other for other in Kind if comparable(kind, other))]
