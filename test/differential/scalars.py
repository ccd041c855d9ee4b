"""Random conditions, computed columns and aggregates.

None depends on the order of its input.  Only those with a hazard can fail, and
equal values are told apart only in exact columns.
"""

from collections.abc import Mapping, Sequence
from random import Random

from datatypes import (
    COLLATED,
    EXACT_NUMBERS,
    MOMENTS,
    NUMBERS,
    TYPES,
    Kind,
    comparable,
    quote,
)
from tree import (
    AND,
    DIFFERS,
    EQUALS,
    FILTER,
    NOT,
    OR,
    WHEN,
    Call,
    Column,
    Hazard,
    Ref,
    Scalar,
)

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
    ({Kind.INT}, "row({0}::int8 % 3, nullif({0} % 2, 0)::numeric)", Kind.RECORD),
    ({Kind.NUMERIC}, "row(1::int8, {0})", Kind.RECORD),
    ({Kind.PAIR, Kind.PRICED}, "({0}).i", Kind.INT),
    (_ANY, "({0} is null)", Kind.BOOL),
)
_USERS_FUNCTIONS: tuple[Recipe, ...] = (
    ({Kind.INT}, "inlined({0})", None),
    ({Kind.INT}, "called({0})", None),
    ({Kind.INT}, "({0} % called(47))", None),
)
# These leave a negative int4 in a Datum without extending its sign.
_HASHES: tuple[Recipe, ...] = (
    ({Kind.INT}, "hashint8({0})", None),
    ({Kind.INT}, "{0}::int8::bit(32)::int4", None),
    ({Kind.INT}, "({0} % 1000)::int4::oid::int4", None),
    ({Kind.TEXT, Kind.TEXT_C}, "hashtext({0})", Kind.INT),
    ({Kind.TEXT}, "('x' || substr(md5({0}), 1, 8))::bit(32)::int4", Kind.INT),
    ({Kind.FIXED, Kind.NUMERIC}, "hash_numeric({0})", Kind.INT),
    ({Kind.FLOAT}, "hashfloat8({0})", Kind.INT),
    ({Kind.UUID}, "uuid_hash({0})", Kind.INT),
)
_TELLING_APART: tuple[Recipe, ...] = (
    (
        {Kind.NUMERIC, Kind.FLOAT, Kind.INTERVAL, Kind.NUMERIC_ARRAY, Kind.JSONB},
        "{0}::text",
        Kind.TEXT,
    ),
    ({Kind.NUMERIC}, "scale({0})", Kind.INT),
    ({Kind.FLOAT}, "(atan2({0}, -1) < 0)", Kind.BOOL),
    ({Kind.INTERVAL}, "('2025-02-01'::date + {0})", Kind.TIMESTAMP),
    ({Kind.CHAR}, "octet_length({0})", Kind.INT),
    ({Kind.TEXT_CASELESS}, "ascii({0})", Kind.INT),
    ({Kind.PAIR}, "scale(({0}).n)", Kind.INT),
)
_TOASTABLE = {Kind.TEXT, Kind.BYTEA, Kind.INT_ARRAY, Kind.JSONB}
_STORAGE: tuple[Recipe, ...] = (
    (_TOASTABLE, "pg_column_size({0})", Kind.INT),
    (_TOASTABLE, "pg_column_compression({0})", Kind.TEXT),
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
_MERGING_AGGREGATES: tuple[Recipe, ...] = (
    *(
        ({Kind.INT}, name + "({1}({0} % 1000)::int4)", None)
        for name in ("strict_merged", "strict_from_0", "lax_merged", "count_nulls")
    ),
    ({Kind.INT}, "mean({1}({0} % 1000)::int4)", Kind.NUMERIC),
    ({Kind.TEXT}, "last_word({1}{0})", None),
)
_USERS_AGGREGATES: tuple[Recipe, ...] = (
    *_MERGING_AGGREGATES,
    *(
        ({Kind.INT}, name + "({1}({0} % 1000)::int4)", None)
        for name in (
            *("strict_sum", "strict_from_9", "lax_sum", "lax_from_9"),
            "count_unless_2",
        )
    ),
)
# Each gives an integer.  {1} stands for another integer.
_HAZARDS = (
    *[(Kind.INT, "(100 / ({0}::int8 - {1}))",
       Hazard("22012", "(100 / nullif({0}::int8 - {1}, 0))"))] * 2,
    (Kind.INT, "({1}::int8 % {0})", Hazard("22012", "({1}::int8 % nullif({0}, 0))")),
    (
        Kind.INT,
        "({0}::int8 + 32766)::int2",
        Hazard(
            "22003",
            "case when {0} between -65534 and 1 then ({0}::int8 + 32766)::int2 end",
        ),
    ),
    (
        Kind.TEXT,
        "{0}::int2",
        Hazard(
            "22P02 22003",
            "case when {0} !~ '^-?[0-9]+$' then null "
            "when {0}::numeric between -32768 and 32767 then {0}::int2 end",
        ),
    ),
)
_COMPARISONS = (
    EQUALS,
    DIFFERS,
    "{0} < {1}",
    "{0} <= {1}",
    "{0} > {1}",
    "{0} >= {1}",
)


def operand(value: Scalar) -> Scalar:
    """Return a value in the form that operators take."""
    if value.kind == Kind.ENUM_DOMAIN:
        return Call(Kind.ENUM, "{0}::mood", (value,))
    return value


class Scalars:
    """Makes scalars over some columns."""

    def __init__(
        self,
        rng: Random,
        columns: Mapping[int, Column],
        *,
        generic: bool,
        risky: bool,
        stored: bool,
    ) -> None:
        """Draw from rng, and refer to the columns at these positions.

        Generic scalars only test columns for equality, and risky ones can fail.
        Stored columns come straight from a table.
        """
        self.rng = rng
        self.generic = generic
        self.risky = risky
        self.refs = [Ref(column.kind, i) for i, column in columns.items()]
        self.exact = [ref for ref in self.refs if columns[ref.position].exact]
        self.stored = self.refs if stored else []

    def value(self) -> Scalar:
        """Return a column, or something computed from one."""
        ref = self.rng.choice(self.refs)
        if self.generic:
            return ref
        if special := self._special_value():
            return special
        dice = self.rng.random()
        if dice < 0.55:
            return ref
        if dice < 0.65:
            other = self.rng.choice([r for r in self.refs if r.kind == ref.kind])
            return Call(
                ref.kind, "coalesce({0}, {1})", (ref, self.constant(ref) or other)
            )
        if dice < 0.7 and ref.kind != Kind.ENUM_DOMAIN:
            return Call(ref.kind, WHEN, (ref, self.comparison()))
        return self._apply(_FUNCTIONS, ref) or ref

    def _special_value(self) -> Scalar | None:
        if self.risky and self.rng.random() < 0.7:
            return self._hazard()
        for share, recipes, refs, trait in (
            (0.2, _TELLING_APART, self.exact, "equal values told apart"),
            (0.08, _HASHES, self.refs, "hash function"),
            (0.05, _USERS_FUNCTIONS, self.refs, "user's function"),
            (0.1, _STORAGE, self.stored, "stored size"),
        ):
            if self.rng.random() < share and (
                fitting := [r for r in refs if any(r.kind in c[0] for c in recipes)]
            ):
                return self._apply(recipes, self.rng.choice(fitting), trait=trait)
        return None

    def _hazard(self) -> Scalar | None:
        choices = [(r, h) for r in self.refs for h in _HAZARDS if r.kind == h[0]]
        if not choices:
            return None
        ref, (_, template, hazard) = self.rng.choice(choices)
        others = [r for r in self.refs if r.kind == Kind.INT and r != ref]
        other: Scalar = Call(Kind.INT, self.rng.choice(("1", "0", "(-1)", "2")))
        if others and self.rng.random() < 0.4:
            other = self.rng.choice(others)
        args = (ref, other) if "{1}" in template else (ref,)
        call = Call(Kind.INT, template, args, hazard=hazard)
        if self.rng.random() < 0.15:
            return Call(Kind.INT, WHEN, (call, self.comparison()))
        return call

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
        if kind == Kind.INT and self.rng.random() < 0.05:
            return Call(kind, "(-1)::oid::int4", trait="hash function")
        # A schema defines only the types that its columns have.
        type_ = self.rng.choice([t for t in types if not t.definition] or types)
        text = (
            quote(type_.value(self.rng.randrange(6)))
            .replace("{", "{{")
            .replace("}", "}}")
        )
        return Call(like.kind, f"{text}::{type_.name}")

    def comparison(self) -> Scalar:
        """Return a condition with no connective."""
        left = operand(self.value())
        operands = map(operand, self.refs)
        others = [o for o in operands if o != left and comparable(o.kind, left.kind)]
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
        call = None
        if self.rng.random() < 0.3:
            call = self._apply(
                _USERS_AGGREGATES, argument, distinct, trait="user's aggregate"
            )
        call = call or self._apply(_AGGREGATES, argument, distinct)
        assert call is not None
        if self.rng.random() < 0.2 and not call.template.startswith("("):
            return Call(call.kind, FILTER, (call, self.condition()))
        return call

    def merging_aggregate(self) -> Scalar | None:
        """Return a call of a user's aggregate whose states can merge, if one fits."""
        args = self.rng.choice(self.refs), Call(Kind.BOOL, "")
        return self._apply(_MERGING_AGGREGATES, *args, trait="user's aggregate")

    def _apply(
        self, recipes: Sequence[Recipe], *args: Scalar, trait: str | None = None
    ) -> Call | None:
        fitting = [recipe for recipe in recipes if args[0].kind in recipe[0]]
        if not fitting:
            return None
        _, template, kind = self.rng.choice(fitting)
        used = args if "{0}" in template else ()
        return Call(kind or args[0].kind, template, used, trait)
