"""Runs one case on the server and compares its answer with native SQL's."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass
from random import Random

from datatypes import canonical, quote
from native import native_sql
from psql import CONNECTION_FAILURE, Connection, Result, SqlError
from schema import Schema
from spell import query_text
from tree import Rel, Sort

FEATURE_NOT_SUPPORTED = "0A000"

# A case that the estimates misjudged is skipped.
MAX_ROWS = 100_000

DEFAULT_SETTINGS = {
    "max_parallel_workers_per_gather": "0",
    "min_parallel_table_scan_size": "0",
    "parallel_leader_participation": "on",
    "work_mem": "4MB",
    "dsquery.plan": "fast",
    "dsquery.model": "dstj",
    "dsquery.max_degree": "0",
}


@dataclass(frozen=True)
class Case:
    """A query, and all that its run depends on."""

    schema: Schema
    query: Rel
    settings: dict[str, str]  # those that differ from DEFAULT_SETTINGS
    route: str = "eval"  # how the answer is asked for; see statements()
    spelling: int | None = None  # a seed

    def text(self) -> str:
        """Return the query as a string constant."""
        rng = None if self.spelling is None else Random(self.spelling)
        return f"$q${query_text(self.query, rng)}$q$"

    def statements(self) -> str:
        """Return what gives the answer under test."""
        select = f"SELECT * FROM ds_eval({self.text()})"
        return {
            "eval": f"{select};",
            "holds": f"SELECT ds_holds({self.text()});",
            "machine": "SELECT format('SELECT * FROM ds_eval(%L)', "
            "string_agg(line, E'\\n')) "
            f"FROM ds_explain({self.text()}, format => 'machine') line \\gexec",
            "types": f"{select} \\gdesc",
            "twin": f"SELECT ds_sql({self.text()}) \\gexec",
            "view": "DROP VIEW IF EXISTS stored; "
            f"CREATE VIEW stored AS {select}; TABLE stored;",
        }[self.route]

    def native(self) -> str:
        """Return what gives the right answer."""
        if self.route == "holds":
            return f"SELECT EXISTS ({native_sql(self.query)});"
        ending = " \\gdesc" if self.route == "types" else ";"
        return (
            f"SELECT * FROM ({native_sql(self.query)}) answer LIMIT {MAX_ROWS}{ending}"
        )

    def script(self) -> str:
        """Return a psql script that shows both answers."""
        return "\n".join(
            (
                self.schema.script(),
                self.native(),
                _set(self.settings),
                self.statements(),
            )
        )


@dataclass(frozen=True)
class Failure:
    """What went wrong.  A smaller case with the same symptom has the same fault."""

    symptom: str
    detail: str


def _set(settings: dict[str, str]) -> str:
    return " ".join(f"SET {name} = {quote(value)};" for name, value in settings.items())


class Checker:
    """Keeps a connection with a schema loaded, and a tally of how cases ended."""

    def __init__(self) -> None:
        """Connect, and create the extension if need be."""
        self.connection = Connection()
        self.connection.query("CREATE EXTENSION IF NOT EXISTS dsquery;")
        self.loaded: Schema | None = None
        self.tally: Counter[str] = Counter()

    def has_icu(self) -> bool:
        """Tell whether this database can use ICU's collations."""
        try:
            self.connection.query("SELECT 'a' < 'b' COLLATE \"und-x-icu\";")
        except SqlError:
            return False
        return True

    def check(self, case: Case) -> Failure | None:
        """Return how the case fails, if it does."""
        if self.loaded is not case.schema:
            self.connection.query(_set(DEFAULT_SETTINGS) + case.schema.script())
            self.loaded = case.schema
        expected = self.connection.query(case.native())
        if len(expected.rows) == MAX_ROWS:
            self.tally["too large"] += 1
            return None
        try:
            restore = {name: DEFAULT_SETTINGS[name] for name in case.settings}
            actual = self.connection.query(
                "\n".join((_set(case.settings), case.statements(), _set(restore)))
            )
        except SqlError as error:
            return self._judge_error(case, error)
        empty = not expected.rows or (
            case.route == "holds" and expected.rows == [("f",)]
        )
        self.tally["empty" if empty else "with rows"] += 1
        comparisons = {"types": _compare_types, "holds": _compare_verdicts}
        return comparisons.get(case.route, _compare_rows)(case, actual, expected)

    def _judge_error(self, case: Case, error: SqlError) -> Failure | None:
        if error.sqlstate == FEATURE_NOT_SUPPORTED and "dsquery.model" in case.settings:
            self.tally["refused by the model"] += 1
            return None
        if error.sqlstate == CONNECTION_FAILURE:
            self.connection.reconnect()
            self.loaded = None
        return Failure(f"error {error.sqlstate}", str(error))

    def close(self) -> None:
        """Drop the tables and disconnect."""
        self.connection.query("DROP SCHEMA IF EXISTS differential CASCADE;")
        self.connection.close()


def _compare_types(_case: Case, actual: Result, expected: Result) -> Failure | None:
    ours, theirs = (
        [
            str(type_).partition("(")[0].replace("bpchar", "character")
            for _, type_ in result.rows
        ]
        for result in (actual, expected)
    )
    return (
        None if ours == theirs else Failure("wrong types", f"{ours} should be {theirs}")
    )


def _compare_verdicts(_case: Case, actual: Result, expected: Result) -> Failure | None:
    if actual.rows == expected.rows:
        return None
    return Failure("wrong verdict", f"{actual.rows} should be {expected.rows}")


def _canonical_rows(query: Rel, result: Result) -> list[tuple[Hashable, ...]]:
    kinds = [column.kind for column in query.columns]
    return [tuple(map(canonical, kinds, row)) for row in result.rows]


def _compare_rows(case: Case, actual: Result, expected: Result) -> Failure | None:
    query = case.query
    if actual.names != query.names():
        return Failure("wrong names", f"{actual.names} should be {query.names()}")
    ours, theirs = _canonical_rows(query, actual), _canonical_rows(query, expected)
    missing, extra = Counter(theirs) - Counter(ours), Counter(ours) - Counter(theirs)
    if missing or extra:
        return Failure(
            "wrong rows", f"missing {list(missing)[:5]}, extra {list(extra)[:5]}"
        )
    if isinstance(query, Sort):
        for mine, other in zip(ours, theirs, strict=True):
            if any(mine[i] != other[i] for i, _ in query.keys):
                return Failure("wrong order", f"{mine} stands where {other} should")
    return None
