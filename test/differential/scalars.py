"""Random conditions, computed columns and aggregates.

None can fail, since when an error strikes depends on the plan.  None can tell
equal values apart, and none depends on the order of its input.
"""

from collections.abc import Sequence
from random import Random

from datatypes import (
    COLLATED,
    EXACT_NUMBERS,
    MOMENTS,
    NUMBERS,
    TYPES,
    Kind,
    common_kind,
    quote,
)
from tree import AND, EQUALS, NOT, OR, Call, Column, Ref, Scalar

# Each is the kinds of the argument, a template, and the result's kind if it is another.
Recipe = tuple[frozenset[Kind] | set[Kind], str, Kind | None]

_ANY = frozenset(Kind)
_TEXTS = COLLATED | {Kind.TEXT}
_EXTREMES = (
    NUMBERS | MOMENTS | _TEXTS | {Kind.CHAR, Kind.INTERVAL, Kind.MONEY, Kind.ENUM}
)

_FUNCTIONS: tuple[Recipe, ...] = (
    ({Kind.INT}, "({0} % 3)", None),
    ({Kind.INT}, "({0} / 2)", None),
    ({Kind.INT}, "({0} % 100 + 1)", None),
    ({Kind.INT}, "{0}::text", Kind.TEXT),
    ({Kind.INT}, "{0}::float8", Kind.ROUNDED),
    (EXACT_NUMBERS, "({0}::numeric * 2 - 1)", Kind.NUMERIC),
    ({Kind.FIXED, Kind.NUMERIC}, "round({0})", Kind.NUMERIC),
    ({Kind.FIXED, Kind.NUMERIC, Kind.FLOAT}, "abs({0})", None),
    ({Kind.NUMERIC, Kind.FLOAT}, "(- {0})", None),
    ({Kind.TEXT, Kind.TEXT_C}, "upper({0})", None),
    (_TEXTS, "({0} || 'b')", None),
    ({Kind.TEXT, Kind.CHAR, Kind.BYTEA}, "length({0})", Kind.INT),
    ({Kind.TEXT}, "({0} like 'a%')", Kind.BOOL),
    ({Kind.DATE}, "({0} + 1)", None),
    ({Kind.TIMESTAMP}, "{0}::date", Kind.DATE),
    ({Kind.BOOL}, "{0}::int4", Kind.INT),
    ({Kind.INT_ARRAY, Kind.NUMERIC_ARRAY}, "cardinality({0})", Kind.INT),
    ({Kind.JSONB}, "jsonb_typeof({0})", Kind.TEXT),
    (_ANY, "({0} is null)", Kind.BOOL),
)
_SET_FUNCTIONS: tuple[Recipe, ...] = (
    ({Kind.INT}, "generate_series(0, {0} % 3)", None),
    ({Kind.NUMERIC_ARRAY}, "unnest({0})", Kind.NUMERIC),
    ({Kind.TEXT}, "regexp_split_to_table(substr({0}, 1, 3), '')", None),
)
# {1} stands for DISTINCT or nothing.
_AGGREGATES: tuple[Recipe, ...] = (
    (_ANY, "count(*)", Kind.INT),
    (_ANY, "count({1}{0})", Kind.INT),
    (_EXTREMES, "min({1}{0})", None),
    (_EXTREMES, "max({0})", None),
    (EXACT_NUMBERS, "(sum({1}{0}) + 0.0)", Kind.NUMERIC),
    ({Kind.FIXED, Kind.NUMERIC}, "sum({1}{0})", Kind.NUMERIC),
    ({Kind.INT}, "sum({1}({0} % 1000)::int4)", Kind.INT),
    ({Kind.MONEY, Kind.INTERVAL}, "sum({1}{0})", None),
    ({Kind.FLOAT}, "sum({1}{0}::float8)", Kind.ROUNDED),
    ({Kind.FLOAT}, "avg({1}{0})", Kind.ROUNDED),
    ({Kind.INT, Kind.FIXED}, "avg({1}{0})", Kind.NUMERIC),
    ({Kind.INT, Kind.FIXED}, "stddev_samp({0})", Kind.NUMERIC),
    ({Kind.INT}, "bit_or({0})", None),
    ({Kind.BOOL}, "bool_and({0})", None),
    ({Kind.INT}, "array_agg({1}{0}::int8 order by {0}::int8 desc)", Kind.INT_ARRAY),
    ({Kind.TEXT}, "string_agg({1}{0}::text, '|' order by {0}::text)", None),
    (_EXTREMES - COLLATED, "percentile_disc(0.5) within group (order by {0})", None),
    ({Kind.INT}, "rank(1) within group (order by {0})", None),
)
_COMPARISONS = (
    EQUALS,
    "{0} <> {1}",
    "{0} < {1}",
    "{0} <= {1}",
    "{0} > {1}",
    "{0} >= {1}",
)


class Scalars:
    """Makes scalars over some columns.  Generic ones only test them for equality."""

    def __init__(
        self, rng: Random, columns: Sequence[Column], *, generic: bool
    ) -> None:
        """Draw from rng."""
        self.rng = rng
        self.generic = generic
        self.refs = [Ref(column.kind, i) for i, column in enumerate(columns)]

    def value(self) -> Scalar:
        """Return a column, or something computed from one."""
        ref = self.rng.choice(self.refs)
        dice = self.rng.random()
        if self.generic or dice < 0.5:
            return ref
        if dice < 0.6:
            other = self.rng.choice([r for r in self.refs if r.kind == ref.kind])
            return Call(
                ref.kind, "coalesce({0}, {1})", (ref, self.constant(ref) or other)
            )
        if dice < 0.65:
            return Call(
                ref.kind, "case when {0} then {1} end", (self.comparison(), ref)
            )
        return self._apply(_FUNCTIONS, ref) or ref

    def many_values(self) -> Scalar:
        """Return a call of a set-returning function, if one fits."""
        ref = self.rng.choice(self.refs)
        return (not self.generic and self._apply(_SET_FUNCTIONS, ref)) or ref

    def constant(self, like: Scalar) -> Scalar | None:
        """Return a constant of the same kind, if it has any."""
        kind = Kind.TEXT if like.kind in COLLATED else like.kind
        types = [type_ for type_ in TYPES if type_.kind == kind]
        if not types:
            return None
        type_ = self.rng.choice(types)
        text = (
            quote(type_.value(self.rng.randrange(6)))
            .replace("{", "{{")
            .replace("}", "}}")
        )
        return Call(like.kind, f"{text}::{type_.name}")

    def comparison(self) -> Scalar:
        """Return a condition with no connective."""
        left = self.value()
        others: list[Scalar] = [
            ref for ref in self.refs if ref != left and common_kind(ref.kind, left.kind)
        ]
        if self.generic:
            return Call(Kind.BOOL, EQUALS, (left, self.rng.choice(others or [left])))
        right = self.rng.choice([self.constant(left), *others])
        if right is None or self.rng.random() < 0.1:
            return Call(
                Kind.BOOL, self.rng.choice(("{0} is null", "{0} is not null")), (left,)
            )
        return Call(Kind.BOOL, self.rng.choice(_COMPARISONS), (left, right))

    def condition(self) -> Scalar:
        """Return any condition."""
        connective = self.rng.choice((AND, OR, OR, NOT, *[None] * 7))
        if connective is None:
            return self.comparison()
        count = 1 if connective == NOT else 2
        return Call(
            Kind.BOOL, connective, tuple(self.condition() for _ in range(count))
        )

    def aggregate(self) -> Scalar:
        """Return a call of an aggregate."""
        argument = self.value()
        distinct = Call(Kind.BOOL, "distinct " if self.rng.random() < 0.25 else "")
        call = self._apply(_AGGREGATES, argument, distinct)
        assert call is not None
        if self.rng.random() < 0.2 and not call.template.startswith("("):
            return Call(call.kind, "{0} filter (where {1})", (call, self.condition()))
        return call

    def _apply(self, recipes: Sequence[Recipe], *args: Scalar) -> Call | None:
        fitting = [recipe for recipe in recipes if args[0].kind in recipe[0]]
        if not fitting:
            return None
        _, template, kind = self.rng.choice(fitting)
        return Call(kind or args[0].kind, template, args)
