"""Runs one case on the server and compares its answers with native SQL's."""

import json
from collections import Counter
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass
from itertools import count

from around import disagreement
from case import FUNCTION_ROUTES, MAX_ROWS, Case, set_all
from census import SWITCHES, run_traits
from datatypes import Kind, canonical
from hazards import allowed_errors_sql, can_fail, temptation_sql
from psql import CONNECTION_FAILURE, Connection, Result, SqlError
from schema import Row, Schema
from tree import FIELD, Rel, Sort

FEATURE_NOT_SUPPORTED = "0A000"
WRONG_OBJECT_TYPE = "42809"

# A session never forgets a dropped type, and all DDL slows down as they add up.
SCHEMAS_PER_SESSION = 10

# It leaves the planner its idea of each table's rows.
VACUUM = """\
SELECT format('VACUUM %s', oid::regclass),
    format('UPDATE pg_class SET reltuples = %s WHERE oid = %s', reltuples, oid)
FROM pg_class WHERE relnamespace = 'differential'::regnamespace AND relkind = 'r'
\\gexec"""

DEFAULT_SETTINGS = {
    "max_parallel_workers_per_gather": "0",
    "min_parallel_table_scan_size": "0",
    "parallel_leader_participation": "on",
    "work_mem": "4MB",
}


@dataclass(frozen=True)
class Failure:
    """What went wrong.  A smaller case with the same symptom has the same fault."""

    symptom: str
    detail: str


@dataclass(frozen=True)
class Expectation:
    """The right answer, and the SQLSTATEs that may come in its place."""

    result: Result
    errors: set[str | None]


class Checker:
    """Keeps a connection with a schema loaded, and the traits of the last run."""

    def __init__(self, database: str | None = None, *, vacuums: bool = False) -> None:
        """Connect, and create the extension if need be."""
        self.vacuums = vacuums
        self.hits: list[Row] = []
        self.connection = Connection(database)
        self.connection.query("CREATE EXTENSION IF NOT EXISTS dsquery;")
        self.loaded: Schema | None = None
        self.loads = count(1)
        self.traits: set[str] = set()

    def has_icu(self) -> bool:
        """Tell whether this database can use ICU's collations."""
        try:
            self.connection.query("SELECT 'a' < 'b' COLLATE \"und-x-icu\";")
        except SqlError:
            return False
        return True

    def check(self, case: Case) -> Failure | None:
        """Return how the case fails, if it does."""
        self.traits = set()
        try:
            expectations = self._expect(case)
        except SqlError as error:
            self.recover(error)
            return Failure(f"native error {error.sqlstate}", str(error))
        if any(len(e.result.rows) == MAX_ROWS for e in expectations):
            self.traits.add("too large")
            return None
        return self._ask(case, expectations)

    def load(self, schema: Schema) -> None:
        """Make the tables, unless they are there."""
        if self.loaded is not schema:
            self.loaded = None
            if next(self.loads) % SCHEMAS_PER_SESSION == 0:
                self.connection.reconnect()
            settings = f"LOAD 'dsquery'; {set_all(DEFAULT_SETTINGS)}"
            self.connection.query(settings + schema.script())
            if self.vacuums:
                self.connection.query(VACUUM)
            self.loaded = schema

    def cache_has_served(self) -> bool:
        """Tell whether the column cache has had a hit since this was last asked."""
        before = self.hits
        self.hits = self.connection.query(
            "SELECT relation::oid, column_name, hits FROM ds_cache() WHERE hits > 0;"
        ).rows
        return bool(set(self.hits) - set(before))

    def _expect(self, case: Case) -> list[Expectation]:
        """Return what is right at first, and after each change."""
        self.load(case.schema)
        expectations = [self._expect_now(case)]
        if case.changes:
            self.connection.query("BEGIN;")
            for change in case.changes:
                self.connection.query(change.sql)
                expectations.append(self._expect_now(case))
            self.connection.query("ROLLBACK;")
        return expectations

    def _expect_now(self, case: Case) -> Expectation:
        def query(statement: str) -> Result:
            # A nested loop that PostgreSQL has misjudged would outlast all the rest.
            return self.connection.query(
                f"SET enable_nestloop = off; {statement}\nRESET enable_nestloop;"
            )

        errors: set[str | None] = set()
        if can_fail(case.query):
            fast = "dsquery.plan" not in case.settings
            allowed = query(f"{allowed_errors_sql(case.query, adds_rounds=fast)};")
            errors = {sqlstate for sqlstate, in allowed.rows}
            if not errors and query(f"{temptation_sql(case.query)};").rows:
                self.traits.add("failing row excluded")
        return Expectation(query(case.native()), errors)

    def _ask(self, case: Case, expectations: list[Expectation]) -> Failure | None:
        steps = [case.opening(), *(change.sql for change in case.changes)]
        failure = None
        try:
            for step, expected in zip(steps, expectations, strict=True):
                actual = self.connection.query(f"{step}\n{case.question()}")
                if failure := self._compare(case, actual, expected.result):
                    break
            if case.explained and not failure:
                failure = self._explain(case, expected.result)
            if case.route == "eval" and not failure and not expected.errors:
                kinds = [column.kind for column in case.query.columns]
                failure = self.around(case.text(), kinds, actual)
            self.connection.query("ROLLBACK;")
        except SqlError as error:
            self.recover(error)
            return self._judge_error(case, error, expected)
        return failure

    def _compare(self, case: Case, actual: Result, expected: Result) -> Failure | None:
        empty = expected.rows == ([("f",)] if case.route == "holds" else [])
        self.traits.add("empty" if empty else "with rows")
        comparisons = {"types": _compare_types, "holds": _compare_verdicts}
        return comparisons.get(case.route, _compare_rows)(case, actual, expected)

    def around(self, literal: str, kinds: list[Kind], rows: Result) -> Failure | None:
        """Return how a statement around the query fails, if it does."""
        detail = disagreement(self.connection, literal, kinds, rows)
        return Failure("wrong rows around", detail) if detail else None

    def _explain(self, case: Case, expected: Result) -> Failure | None:
        run = json.loads(str(self.connection.query(case.explanation()).rows[0][0]))
        traits = run_traits(run)
        self.traits |= traits
        if run["rows"] != len(expected.rows):
            return Failure(
                "wrong count", f"{run['rows']} should be {len(expected.rows)}"
            )
        if case.settings.get("dsquery.model") == "fcm" and run["model"] != "fcm":
            return Failure("wrong model", run["model"])
        for shortcut, switch in SWITCHES.items():
            if shortcut in traits and switch in case.settings:
                return Failure("switch ignored", switch)
        return None

    def _judge_error(
        self, case: Case, error: SqlError, expected: Expectation
    ) -> Failure | None:
        unsupported = error.sqlstate == FEATURE_NOT_SUPPORTED
        if error.sqlstate in expected.errors:
            self.traits.add("allowed error")
        elif unsupported and case.settings.get("dsquery.model") in ("dsa", "dst"):
            self.traits.add("refused by the model")
        elif error.sqlstate == WRONG_OBJECT_TYPE and any(
            call.template == FIELD for call in case.query.calls
        ):
            self.traits.add("field of a record refused")
        else:
            return Failure(f"error {error.sqlstate}", str(error))
        return None

    def recover(self, error: SqlError) -> None:
        """Make the connection usable again."""
        if error.sqlstate == CONNECTION_FAILURE:
            self.connection.reconnect()
            self.loaded = None
        else:
            with suppress(SqlError):  # there may be no transaction
                self.connection.query("ROLLBACK;")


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
    if case.route not in FUNCTION_ROUTES and actual.names != query.names():
        return Failure("wrong names", f"{actual.names} should be {query.names()}")
    if not isinstance(query, Sort) and Counter(actual.rows) == Counter(expected.rows):
        return None
    ours, theirs = _canonical_rows(query, actual), _canonical_rows(query, expected)
    missing, extra = Counter(theirs) - Counter(ours), Counter(ours) - Counter(theirs)
    if missing or extra:
        return Failure(
            "wrong rows",
            f"missing {list(missing)[:5]!s:.300}, extra {list(extra)[:5]!s:.300}",
        )
    if isinstance(query, Sort):
        for mine, other in zip(ours, theirs, strict=True):
            if any(mine[i] != other[i] for i, _ in query.keys):
                return Failure("wrong order", f"{mine} stands where {other} should")
    return None
