"""What happens to the database between two runs of a plan that was kept."""

from dataclasses import dataclass
from random import Random

from routines import REPLACEABLE, replaceable
from schema import Schema, Table, random_key
from tree import Rel, Scan


@dataclass(frozen=True)
class Change:
    """Statements whose effect depends only on the tables' contents."""

    trait: str
    subject: str  # the table or function
    sql: str


def random_changes(
    rng: Random, schema: Schema, query: Rel, *, functions: bool
) -> tuple[Change, ...]:
    """Change the tables that a query reads and, if wanted, its functions."""
    read = {rel.table for rel in query.walk() if isinstance(rel, Scan)}
    tables = [table for table in schema.tables if table.name in read]
    changes = [
        rng.choice((_drop_key, _drop_key, _add_key, _repeat_rows))(rng, table)
        for table in rng.choices(tables, k=rng.randint(1, 2) if tables else 0)
    ]
    changes += [
        Change("function replaced", name, replaceable(name, rng.choice((2, 4, 5))))
        for name in REPLACEABLE
        if functions and any(f"{name}(" in call.template for call in query.calls)
    ]
    rng.shuffle(changes)
    return tuple(changes)


def _without_key(table: Table) -> str:
    return f"ALTER TABLE {table.name} DROP CONSTRAINT IF EXISTS {table.key_name()};"


def _repeat_rows(rng: Random, table: Table) -> Change:
    name = table.name
    sql = (
        f"INSERT INTO {name} SELECT * FROM {name} "
        f"WHERE hashtext({name}::text) & 3 <> {rng.randrange(4)} "
        "ON CONFLICT DO NOTHING;"
    )
    return Change("rows inserted", name, sql)


def _drop_key(rng: Random, table: Table) -> Change:
    sql = f"{_without_key(table)} {_repeat_rows(rng, table).sql}"
    if all(a.type.nullable for a in table.attributes) and rng.random() < 0.5:
        actions = ", ".join(f"ALTER {a.name} DROP NOT NULL" for a in table.attributes)
        sql += f" ALTER TABLE {table.name} {actions};"
        sql += f" INSERT INTO {table.name} VALUES (null), (null);"
    return Change("key dropped" if table.key else "rows inserted", table.name, sql)


def _add_key(rng: Random, table: Table) -> Change:
    key = ", ".join(a.name for a in random_key(rng, table.attributes))
    if not key:
        return _repeat_rows(rng, table)
    name = table.name
    counted = f"SELECT ctid, count(*) OVER (PARTITION BY {key}) n FROM {name}"
    sql = (
        f"{_without_key(table)} DELETE FROM {name} WHERE num_nulls({key}) > 0 "
        f"OR ctid IN (SELECT ctid FROM ({counted}) counted WHERE n > 1); "
        f"ALTER TABLE {name} ADD CONSTRAINT {table.key_name()} PRIMARY KEY ({key});"
    )
    return Change("key added", name, sql)
