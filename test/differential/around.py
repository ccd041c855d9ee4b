"""Puts SQL around a call, whose conditions, order, limit and columns move inside.

The right answer is that of the same statement over the call's materialized rows.
"""

from collections import Counter
from collections.abc import Hashable, Sequence
from random import Random

from datatypes import Kind, canonical, quote
from psql import CONNECTION_FAILURE, Connection, Result, SqlError

_CONDITIONS = (
    "true",
    "{a} = {value}",
    "{a} > {value}",
    "{a} IS NULL",
    "{a} <> {value} OR {b} IS NULL",
    "{a} IN ({value}, NULL) AND {b} IS NOT NULL",
    "{a} = (SELECT w.{a} FROM v w ORDER BY 1 LIMIT 1)",
)

# Each gives only values of the column b, or only what has a single spelling.
_VALUES_OF_B = (
    "SELECT {b} FROM v WHERE {condition}",
    "SELECT {b} FROM v WHERE {condition} ORDER BY {b} DESC LIMIT 2 OFFSET 1",
    "SELECT {b} FROM v WHERE {condition} ORDER BY {a} FETCH FIRST ROW WITH TIES",
    "SELECT min({b}) FROM v WHERE {condition}",
)
_EXACT = (
    "SELECT count(*) FROM v WHERE {condition}",
    "SELECT count(*) FROM (SELECT FROM v WHERE {condition} LIMIT 3) few",
    "SELECT EXISTS (SELECT FROM v WHERE {condition})",
)


def _statement(rng: Random, kinds: Sequence[Kind], rows: Result) -> tuple[str, Kind]:
    a, b = rng.randrange(len(kinds)), rng.randrange(len(kinds))
    value = rng.choice(rows.rows)[a] if rows.rows else None
    words = {"a": f"c{a}", "b": f"c{b}"}
    condition = rng.choice(_CONDITIONS).format(
        value="NULL" if value is None else quote(value), **words
    )
    template = rng.choice(_VALUES_OF_B + _EXACT)
    kind = Kind.TEXT if template in _EXACT else kinds[b]
    return template.format(condition=condition, **words), kind


def disagreement(
    connection: Connection, literal: str, kinds: Sequence[Kind], rows: Result
) -> str | None:
    """Try one statement, within a transaction.  rows are those of the query."""
    if not kinds or Kind.ROUNDED in kinds:  # those may differ from run to run
        return None
    statement, kind = _statement(Random(literal), kinds, rows)
    names = ", ".join(f"c{i}" for i in range(len(kinds)))

    def ask(how: str) -> Counter[Hashable]:
        result = connection.query(
            f"WITH v ({names}) AS {how} (SELECT t.* FROM ds_eval({literal}) t) "
            f"{statement};"
        )
        return Counter(canonical(kind, value) for value, in result.rows)

    connection.query("SAVEPOINT around;")
    try:
        expected = ask("MATERIALIZED")
    except SqlError as error:  # not every type has an order, or a minimum
        if error.sqlstate == CONNECTION_FAILURE:
            raise
        connection.query("ROLLBACK TO around;")
        return None
    actual = ask("NOT MATERIALIZED")
    if actual == expected:
        return None
    return f"{statement}: {actual!s:.300} should be {expected!s:.300}"
