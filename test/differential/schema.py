"""Random tables: their columns, keys and rows."""

from dataclasses import dataclass
from random import Random

from datatypes import (
    ICU_DEFINITIONS,
    ICU_TYPES,
    TYPE_DEFINITIONS,
    TYPES,
    Kind,
    Type,
    quote,
)

Row = tuple[str | None, ...]

SMALL = 40
COLUMN_NAMES = "abcdef"
TABLE_NAMES = ("r", "s", "t", "u")


@dataclass(frozen=True)
class Attribute:
    """A column of a table, whose values are among the first `spread` of its type."""

    name: str
    type: Type
    spread: int


@dataclass(frozen=True)
class Table:
    """A table and its contents.  Rows that break the constraint are left out."""

    name: str
    attributes: tuple[Attribute, ...]
    constraint: str | None
    rows: tuple[Row, ...]
    analyzed: bool

    def script(self) -> str:
        """Return the SQL that makes the table."""
        parts = [f"{a.name} {a.type.declaration()}" for a in self.attributes]
        parts += [self.constraint] if self.constraint else []
        lines = [f"CREATE TABLE {self.name} ({', '.join(parts)});"]
        if self.rows:
            values = ", ".join(f"({', '.join(map(quote, row))})" for row in self.rows)
            lines.append(
                f"INSERT INTO {self.name} VALUES {values} ON CONFLICT DO NOTHING;"
            )
        if self.analyzed:
            lines.append(f"ANALYZE {self.name};")
        return "\n".join(lines)


@dataclass(frozen=True)
class Schema:
    """Tables in which columns of one name are of one kind, so that they join."""

    tables: tuple[Table, ...]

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
            TYPE_DEFINITIONS,
        ]
        if any(type_ in ICU_TYPES for type_ in self.types()):
            lines.append(ICU_DEFINITIONS)
        return "\n".join(lines + [table.script() for table in self.tables])


def random_schema(rng: Random, largest: int, *, icu: bool) -> Schema:
    """Make a few tables of up to about this many rows."""
    if largest <= SMALL:
        sizes, spreads = [0, 1, 3, 8, 8, 15, 15, 25, SMALL], [2, 3, 5, 10, 20]
    else:
        sizes = [5, 200, largest // 2, largest, largest]
        spreads = [3, 300, largest // 2, largest * 2]
    types = TYPES + ICU_TYPES if icu else TYPES
    choices = {}
    for name in COLUMN_NAMES:
        kind = (
            Kind.INT if name == "a" or rng.random() < 0.25 else rng.choice(types).kind
        )
        spread = rng.choice(spreads)
        choices[name] = [Attribute(name, t, spread) for t in types if t.kind == kind]

    tables = []
    for name in TABLE_NAMES:
        names = rng.sample(COLUMN_NAMES, rng.randint(1, 4))
        attributes = [rng.choice(choices[n]) for n in names]
        tables.append(_random_table(rng, name, attributes, rng.choice(sizes)))
    return Schema(tuple(tables))


def _random_table(
    rng: Random, name: str, attributes: list[Attribute], size: int
) -> Table:
    key = rng.sample(attributes, rng.randint(1, min(2, len(attributes))))
    constraint = rng.choice((None, None, "PRIMARY KEY", "PRIMARY KEY", "UNIQUE"))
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
    return Table(name, tuple(attributes), constraint, tuple(rows), rng.random() < 0.5)


def _random_values(
    rng: Random, attribute: Attribute, size: int, *, nullable: bool
) -> list[str | None]:
    nulls = rng.choice((0, 0, 0.1, 0.4)) if nullable else 0
    skew = rng.choice((1, 1, 2))
    return [
        None
        if rng.random() < nulls
        else attribute.type.value(int(rng.random() ** skew * attribute.spread))
        for _ in range(size)
    ]
