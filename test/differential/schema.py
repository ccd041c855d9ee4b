"""Random tables: their columns, keys and rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from datatypes import (
    ENUM_DEFINITION,
    ICU_TYPES,
    TOASTED_TYPES,
    TYPES,
    Kind,
    Type,
    quote,
)
from routines import ROUTINES

Row = tuple[str | None, ...]

SMALL = 40
COLUMN_NAMES = "abcdef"
TABLE_NAMES = ("r", "s", "t", "u")

# Kinds that join with each other, and would seldom meet by chance.
_MIXED_KEYS = (
    (Kind.DISTANT_DATE, Kind.TIMESTAMP),
    (Kind.DATE, Kind.TIMESTAMP),
    (Kind.NUMERIC, Kind.FLOAT),
)


@dataclass(frozen=True)
class Attribute:
    """A column of a table, whose values are among the first `spread` of its type."""

    name: str
    type: Type
    spread: int


@dataclass(frozen=True)
class Table:
    """A table and its contents.  Rows that break the key are left out."""

    name: str
    attributes: tuple[Attribute, ...]
    key: str | None
    rows: tuple[Row, ...]
    analyzed: bool
    indexes: tuple[tuple[str, ...], ...] = ()
    overrated: bool = False  # so that it is planned as large tables are

    def key_name(self) -> str:
        """Return the name of the key's constraint."""
        return f"{self.name}_key"

    def script(self) -> str:
        """Return the SQL that makes the table."""
        parts = [f"{a.name} {a.type.declaration()}" for a in self.attributes]
        parts += [f"CONSTRAINT {self.key_name()} {self.key}"] if self.key else []
        lines = [f"CREATE TABLE {self.name} ({', '.join(parts)});"]
        lines += [
            f"ALTER TABLE {self.name} ALTER {a.name} SET STORAGE {a.type.storage};"
            for a in self.attributes
            if a.type.storage
        ]
        if self.rows:
            values = ", ".join(f"({', '.join(map(quote, row))})" for row in self.rows)
            lines.append(
                f"INSERT INTO {self.name} VALUES {values} ON CONFLICT DO NOTHING;"
            )
        names = {a.name for a in self.attributes}  # shrinking may have dropped some
        lines += [
            f"CREATE INDEX ON {self.name} ({', '.join(index)});"
            for index in self.indexes
            if names.issuperset(index)
        ]
        if self.analyzed:
            lines.append(f"ANALYZE {self.name};")
        if self.analyzed and self.overrated:
            lines.append(
                "UPDATE pg_class SET reltuples = reltuples * 10000"
                f" WHERE oid = '{self.name}'::regclass;"
            )
        return "\n".join(lines)


@dataclass(frozen=True)
class Schema:
    """Tables in which columns of one name are of one kind, so that they join."""

    tables: tuple[Table, ...]
    routines: tuple[str, ...] = ()

    def types(self) -> list[Type]:
        """Return the type of each column of each table."""
        return [a.type for table in self.tables for a in table.attributes]

    def size(self) -> int:
        """Return the number of rows in all."""
        return sum(len(table.rows) for table in self.tables)

    def script(self) -> str:
        """Return the SQL that makes the tables afresh, in the schema "differential"."""
        lines = [
            "DROP SCHEMA IF EXISTS differential CASCADE;",
            "CREATE SCHEMA differential;",
            "SET search_path = differential, public;",
            ENUM_DEFINITION,
            *dict.fromkeys(t.definition for t in self.types() if t.definition),
            *(ROUTINES[name] for name in self.routines),
        ]
        return "\n".join(lines + [table.script() for table in self.tables])


def random_schema(rng: Random, largest: int, *, icu: bool) -> Schema:
    """Make a few tables of up to about this many rows."""
    if largest <= SMALL:
        sizes = rng.choices((0, 1, 3, 8, 8, 15, 15, 25, SMALL), k=len(TABLE_NAMES))
        spreads = [2, 3, 5, 10, 20]
    else:
        sizes = [rng.choice((5, 200)), rng.choice((200, largest // 2)), *[largest] * 2]
        spreads = [3, 300, largest // 2, largest * 2]
    types = TYPES + ICU_TYPES if icu else TYPES
    if largest <= SMALL and rng.random() < 0.15:
        types += TOASTED_TYPES * 2
    kinds = [
        Kind.INT if name == "a" or rng.random() < 0.25 else rng.choice(types).kind
        for name in COLUMN_NAMES
    ]
    if rng.random() < 0.3:
        kinds[-2:] = rng.choice(_MIXED_KEYS)
    choices = {}
    for name, kind in zip(COLUMN_NAMES, kinds, strict=True):
        spread = rng.choice(spreads)
        choices[name] = [Attribute(name, t, spread) for t in types if t.kind == kind]

    tables = []
    for name, size in zip(TABLE_NAMES, sizes, strict=True):
        names = rng.sample(COLUMN_NAMES, rng.randint(1, 4))
        attributes = [rng.choice(choices[n]) for n in names]
        tables.append(_random_table(rng, name, attributes, size))
    return Schema(tuple(tables), tuple(ROUTINES))


def random_key(rng: Random, attributes: Sequence[Attribute]) -> list[Attribute]:
    """Choose one or two columns whose values fit in an index, if there are any."""
    short = [a for a in attributes if not a.type.storage]
    return rng.sample(short, min(rng.randint(1, 2), len(short)))


def _random_table(
    rng: Random, name: str, attributes: list[Attribute], size: int
) -> Table:
    key = random_key(rng, attributes)
    constraint = (
        rng.choice((None, None, "PRIMARY KEY", "PRIMARY KEY", "UNIQUE"))
        if key
        else None
    )
    columns = [
        _random_values(
            rng, a, size, nullable=constraint != "PRIMARY KEY" or a not in key
        )
        for a in attributes
    ]
    rows: list[Row] = list(zip(*columns, strict=True))
    if constraint:
        constraint += f" ({', '.join(a.name for a in key)})"
    elif rng.random() < 0.5:
        rows += rng.choices(rows, k=size // 3)
    analyzed = rng.random() < 0.5
    keys = (random_key(rng, attributes) for _ in range(rng.choice((0, 1, 2, 3))))
    indexes = tuple(tuple(a.name for a in key) for key in keys if key)
    overrated = size <= SMALL and rng.random() < 0.3
    return Table(
        name, tuple(attributes), constraint, tuple(rows), analyzed, indexes, overrated
    )


def _random_values(
    rng: Random, attribute: Attribute, size: int, *, nullable: bool
) -> list[str | None]:
    nulls = rng.choice((0, 0, 0.1, 0.4)) if nullable and attribute.type.nullable else 0
    skew = rng.choice((1, 1, 2))
    return [
        None
        if rng.random() < nulls
        else attribute.type.value(int(rng.random() ** skew * attribute.spread))
        for _ in range(size)
    ]
