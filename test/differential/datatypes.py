"""The types that generated tables have, their values, and what equality means.

Many types have equal values that print differently (1.0 and 1.00).  Either may
stand for both in a set, so answers are compared in a canonical form.
"""

import json
import re
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from enum import Enum, auto


class Kind(Enum):
    """Types that behave alike in expressions and mix with no loss."""

    INT = auto()
    FIXED = auto()  # numeric of one scale
    NUMERIC = auto()
    FLOAT = auto()  # small multiples of 1/4, whose sum is exact in any order
    ROUNDED = auto()  # any other float
    TEXT = auto()
    TEXT_C = auto()
    TEXT_ICU = auto()
    TEXT_CASELESS = auto()
    CHAR = auto()
    DATE = auto()
    DISTANT_DATE = auto()  # may lie beyond the last timestamp
    TIMESTAMP = auto()
    INTERVAL = auto()
    BOOL = auto()
    UUID = auto()
    BYTEA = auto()
    INT_ARRAY = auto()
    NUMERIC_ARRAY = auto()
    JSONB = auto()
    MONEY = auto()
    ENUM = auto()
    ENUM_DOMAIN = auto()  # can be sorted and hashed, but finds no = until it is cast
    BITS = auto()
    TSVECTOR = auto()
    MONEY_ARRAY = auto()
    PAIR = auto()  # a composite type
    PRICED = auto()  # another, which has no hash function
    RECORD = auto()  # row(int8, numeric)


EXACT_NUMBERS = frozenset({Kind.INT, Kind.FIXED, Kind.NUMERIC})
NUMBERS = EXACT_NUMBERS | {Kind.FLOAT, Kind.ROUNDED}
MOMENTS = frozenset({Kind.DATE, Kind.TIMESTAMP})
COLLATED = frozenset({Kind.TEXT_C, Kind.TEXT_ICU, Kind.TEXT_CASELESS})
UNHASHABLE = frozenset({Kind.TSVECTOR, Kind.MONEY_ARRAY, Kind.PRICED})
RECORDS = frozenset({Kind.PAIR, Kind.PRICED, Kind.RECORD})


def common_kind(left: Kind, right: Kind) -> Kind | None:
    """Return the kind of a union of the two, or None if there is none."""
    both = {left, right}
    if len(both) == 1:
        return left
    if both <= EXACT_NUMBERS:
        return Kind.NUMERIC
    if both <= NUMBERS:
        return Kind.ROUNDED
    return Kind.TIMESTAMP if both <= MOMENTS else None


def comparable(left: Kind, right: Kind) -> bool:
    """Tell whether there are operators that compare the two."""
    if {left, right} <= MOMENTS | {Kind.DISTANT_DATE}:
        return True
    return common_kind(left, right) is not None


@dataclass(frozen=True)
class Type:
    """A column type, with an endless list of values that begins with the hard ones."""

    name: str
    kind: Kind
    edges: tuple[str, ...]
    plain: Callable[[int], str] | None = None
    collation: str | None = None
    definition: str | None = None  # what creates the type or its collation
    storage: str | None = None  # set if some values are large enough to be toasted
    nullable: bool = True

    def value(self, index: int) -> str:
        """Return the text of the value at this place in the list."""
        if self.plain is None or index < len(self.edges):
            return self.edges[index % len(self.edges)]
        return self.plain(index)

    def declaration(self) -> str:
        """Return the type as CREATE TABLE takes it."""
        return self.name + (f' COLLATE "{self.collation}"' if self.collation else "")


def _day(index: int) -> str:
    return str(date(2024, 1, 1) + timedelta(days=index))


def _quarter(index: int) -> str:
    return str(index / 4)


def _word(index: int) -> str:
    # The lengths straddle the limit of a one-byte header.
    return f"w{index}" + "x" * (index % 7 * 25 if index % 5 == 0 else index % 9)


_INTS = ("1", "0", "-1", "2", "7")
_FLOATS = ("1", "0", "-0", "NaN", "1.5", "-1", "Infinity", "2", "-Infinity")
_NUMERICS = ("1", "1.0", "0", "1.50", "NaN", "1.5", "-1.000", "1e30", "0.00", "2")
_WORDS = ("a", "B", "7", "", "A", "a ", "b", "ab", "é", "it's")
_DAYS = ("2024-01-01", "2024-02-29", "1999-12-31", "infinity", "2000-01-01")
_MOODS = ("sad", "fine", "glad")
# Compressed, the first stays in its tuple and the second does not.
_LONG = ("ab" * 1500, "".join(f"{i}{'y' * 9}" for i in range(800)))
_LONG_WORDS = (_LONG[0], "a", _LONG[1], _LONG[0] + "c", "7", "B")
_LONG_ARRAY = "{" + "1," * 400 + "2}"
_UUID = "00000000-0000-0000-0000-{:012x}".format

TYPES = (
    Type("int2", Kind.INT, (*_INTS, "32767", "-32768"), str),
    Type("int4", Kind.INT, (*_INTS, "65537", "2147483647", "-2147483648"), str),
    Type("int8", Kind.INT, (*_INTS, "4294967297", str(2**53), str(2**53 + 1)), str),
    Type(
        "small",
        Kind.INT,
        _INTS,
        str,
        definition="CREATE DOMAIN small AS int4 CHECK (VALUE < 1000000);",
    ),
    Type(
        "solid",
        Kind.INT,
        _INTS,
        str,
        definition="CREATE DOMAIN solid AS int4 NOT NULL;",
        nullable=False,
    ),
    Type(
        "numeric(8,2)",
        Kind.FIXED,
        ("1", "0", "1.5", "-1", "999999.99", "NaN"),
        _quarter,
    ),
    Type("numeric", Kind.NUMERIC, _NUMERICS, _quarter),
    Type("float4", Kind.FLOAT, _FLOATS, _quarter),
    Type("float8", Kind.FLOAT, _FLOATS, _quarter),
    Type("text", Kind.TEXT, _WORDS, _word),
    Type("varchar(200)", Kind.TEXT, _WORDS, _word),
    Type("text", Kind.TEXT_C, _WORDS, _word, "C"),
    Type("char(5)", Kind.CHAR, _WORDS, str),
    Type("char(9)", Kind.CHAR, _WORDS, str),
    Type("date", Kind.DATE, _DAYS, _day),
    Type("date", Kind.DISTANT_DATE, ("300000-01-01", *_DAYS), _day),
    Type("timestamp", Kind.TIMESTAMP, (*_DAYS, "2024-01-01 00:00:00.000001"), _day),
    Type(
        "interval",
        Kind.INTERVAL,
        ("1 day", "24 hours", "0", "1 mon", "30 days", "-1 hour"),
        "{} hours".format,
    ),
    Type("bool", Kind.BOOL, ("true", "false")),
    Type("uuid", Kind.UUID, (_UUID(0), "ffffffff" + _UUID(0)[8:]), _UUID),
    Type("bytea", Kind.BYTEA, ("\\x", "\\x00", "\\x0000", "\\xff"), "\\x{:06x}".format),
    Type(
        "int8[]",
        Kind.INT_ARRAY,
        ("{1}", "{}", "{1,NULL}", "{1,1,2}"),
        "{{{},1}}".format,
    ),
    Type(
        "numeric[]",
        Kind.NUMERIC_ARRAY,
        ("{1}", "{1.0}", "{}", "{NULL}"),
        "{{{}}}".format,
    ),
    Type(
        "jsonb",
        Kind.JSONB,
        ("1", "1.0", "null", '{"k": 1, "j": []}', '{"j": [], "k": 1.00}', '"1"'),
        '{{"k": {}}}'.format,
    ),
    Type("money", Kind.MONEY, ("1", "0", "-1.50"), _quarter),
    Type("mood", Kind.ENUM, _MOODS),
    Type(
        "temper",
        Kind.ENUM_DOMAIN,
        _MOODS,
        definition="CREATE DOMAIN temper AS mood;",
    ),
    Type("varbit", Kind.BITS, ("1", "", "10", "0", "00"), "{:b}".format),
    Type("tsvector", Kind.TSVECTOR, ("a b", "b a", "", "a:1", "a"), "w{}".format),
    Type("money[]", Kind.MONEY_ARRAY, ("{1}", "{}", "{NULL}"), "{{{}}}".format),
    Type(
        "pair",
        Kind.PAIR,
        ("(1,1)", "(1,1.0)", "(,)", "(1,)", "(0,NaN)"),
        "(1,{})".format,
        definition="CREATE TYPE pair AS (i int8, n numeric);",
    ),
    Type(
        "priced",
        Kind.PRICED,
        ("(1,1)", "(,)", "(,1)"),
        "({},1)".format,
        definition="CREATE TYPE priced AS (i int4, m money);",
    ),
)
ICU_TYPES = tuple(
    Type(
        "text",
        kind,
        _WORDS,
        _word,
        name,
        f"CREATE COLLATION {name} (provider = icu, {options});",
    )
    for kind, name, options in (
        (Kind.TEXT_ICU, "english", "locale = 'en'"),
        (
            Kind.TEXT_CASELESS,
            "caseless",
            "locale = 'und-u-ks-level2', deterministic = false",
        ),
    )
)
TOASTED_TYPES = tuple(
    Type(name, kind, edges, storage=storage)
    for name, kind, edges in (
        ("text", Kind.TEXT, _LONG_WORDS),
        ("bytea", Kind.BYTEA, _LONG_WORDS),
        ("int8[]", Kind.INT_ARRAY, (_LONG_ARRAY, "{1}", "{}")),
        ("jsonb", Kind.JSONB, tuple(f'["{_LONG[0]}", {n}]' for n in (1, 1.0, 2))),
    )
    for storage in ("EXTENDED", "EXTERNAL")
)

ENUM_DEFINITION = f"CREATE TYPE mood AS ENUM {_MOODS};"


def quote(text: str | None) -> str:
    """Return a string constant, which SQL and the algebra write alike."""
    return "null" if text is None else "'" + text.replace("'", "''") + "'"


def _number(text: str) -> str:
    digits = text.rstrip("0").rstrip(".") if "." in text and "e" not in text else text
    return "0" if digits == "-0" else digits


def _numbers(text: str) -> tuple[str, ...]:
    return tuple(map(_number, text[1:-1].split(",")))


def _seconds(text: str) -> Decimal:
    """Measure an interval printed in the ISO 8601 style, as = does."""
    days, _, time = text.partition("T")
    units = {"Y": 360 * 86400, "M": 30 * 86400, "D": 86400}, {
        "H": 3600,
        "M": 60,
        "S": 1,
    }
    return sum(
        (
            Decimal(count) * seconds[unit]
            for part, seconds in zip((days, time), units, strict=True)
            for count, unit in re.findall(r"(-?[\d.]+)([A-Z])", part)
        ),
        Decimal(0),
    )


_CANONICAL: dict[Kind, Callable[[str], Hashable]] = {
    **dict.fromkeys(NUMBERS, _number),
    Kind.TEXT_CASELESS: str.lower,
    Kind.CHAR: lambda text: text.rstrip(" "),
    Kind.INTERVAL: _seconds,
    **dict.fromkeys((Kind.NUMERIC_ARRAY, Kind.PAIR, Kind.RECORD), _numbers),
    Kind.JSONB: lambda text: json.dumps(json.loads(text, parse_int=float)),
}


def canonical(kind: Kind, text: str | None) -> Hashable:
    """Return something that is the same for all the values equal to this one."""
    return text if text is None or kind not in _CANONICAL else _CANONICAL[kind](text)
