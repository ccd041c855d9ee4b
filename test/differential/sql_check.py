"""Runs one case in SQL, and compares each route's answer with PostgreSQL's own."""

import json
import re
from collections import Counter
from collections.abc import Hashable

from case import set_all
from census import run_traits
from check import FEATURE_NOT_SUPPORTED, Checker, Failure
from datatypes import canonical
from psql import Result, SqlError
from sql_case import PRINTED_ROUTES, SqlCase
from sql_tree import Query

CARDINALITY_VIOLATION = "21000"
DIVISION_BY_ZERO = "22012"
INTERNAL_ERROR = "XX000"

# Its subplan for an extreme from an index inherits WITH TIES, and gets several rows.
_TIED_EXTREME = re.compile(r"\b(min|max)\(.* with ties")
_DESCRIBED_ROUTES = frozenset({"eval", "arguments", "stored"})

# All that is generated has a notation, so these refusals would hide a wrong text.
_MISPRINT = re.compile("cannot write (the value .*|this query) as a machine")


class SqlChecker:
    """Shares a Checker's connection, and keeps the traits of the last run."""

    def __init__(self, checker: Checker) -> None:
        """Begin with no traits."""
        self.checker = checker
        self.traits: set[str] = set()
        self._opening = ""  # what begins the case's transaction
        self._pending = ""  # what of that is still to be sent
        self._is_open = False

    def check(self, case: SqlCase) -> Failure | None:
        """Return how the case fails, if it does."""
        self.traits = set()
        self._opening = self._pending = case.opening()
        failure = self._check(case)
        if self._is_open:
            self._run("ROLLBACK;")
            self._is_open = False
        return failure

    def _check(self, case: SqlCase) -> Failure | None:
        expected: Result | SqlError
        try:
            self.checker.load(case.schema)
            types = self._run(f"{case.text} \\gdesc")
        except SqlError as error:
            return Failure(f"native error {error.sqlstate}", str(error))
        try:
            expected = self._run(f"{case.text};")
            self.traits.add("with rows" if expected.rows else "empty")
        except SqlError as error:
            # Its planner cannot do every full join, and has faults of its own.
            if error.sqlstate in (FEATURE_NOT_SUPPORTED, INTERNAL_ERROR) or (
                error.sqlstate == CARDINALITY_VIOLATION
                and _TIED_EXTREME.search(case.text)
            ):
                self.traits.add("beyond PostgreSQL")
                return None
            if error.sqlstate not in (CARDINALITY_VIOLATION, DIVISION_BY_ZERO):
                return Failure(f"native error {error.sqlstate}", str(error))
            expected = error
        self._opening += set_all(case.settings)
        self._pending += set_all(case.settings)
        for route in case.routes:
            if failure := self._judge(case, route, expected, types):
                return Failure(f"{route}: {failure.symptom}", failure.detail)
        return None

    def _run(self, statements: str) -> Result:
        """Run statements in the case's transaction, which begins again after errors."""
        pending, self._pending = self._pending, ""
        try:
            self._is_open = True
            return self.checker.connection.query(f"{pending}\n{statements}")
        except SqlError as error:
            self._is_open, self._pending = False, self._opening
            self.checker.recover(error)
            raise

    def _judge(
        self, case: SqlCase, route: str, expected: Result | SqlError, types: Result
    ) -> Failure | None:
        try:
            if route in PRINTED_ROUTES and not self._print(case, route):
                return None
            self.traits.add(route)
            actual = self._run(case.question(route))
            if isinstance(expected, SqlError):
                return self._judge_rows_for_error(expected)
            return self._compare(case, route, actual, expected) or self._describe(
                case, route, actual, types
            )
        except SqlError as error:
            if self._is_native_error(case, route, expected, error):
                self.traits.add("same error")
                return None
            return Failure(f"error {error.sqlstate}", str(error))

    def _is_native_error(
        self, case: SqlCase, route: str, expected: Result | SqlError, error: SqlError
    ) -> bool:
        if isinstance(expected, SqlError):
            # A subquery with too many rows may also divide by zero in one of them.
            return error.sqlstate == expected.sqlstate or (
                error.sqlstate == DIVISION_BY_ZERO and case.divides_unguarded()
            )
        if route != "generic plan":
            return False
        try:
            # A constant may have spared an evaluation that its parameter does not.
            self._run(case.prepared())
        except SqlError as native:
            return native.sqlstate == error.sqlstate
        return False

    def _print(self, case: SqlCase, route: str) -> bool:
        try:
            self._run(case.printing(route))
        except SqlError as error:
            if error.sqlstate != FEATURE_NOT_SUPPORTED or _MISPRINT.search(str(error)):
                raise
            self.traits.add(f"no {route}")
            return False
        return True

    def _judge_rows_for_error(self, error: SqlError) -> Failure | None:
        # Only the outermost select list has subqueries that may have several rows,
        # and no order of evaluation avoids those.
        if error.sqlstate == CARDINALITY_VIOLATION:
            return Failure("missing error", str(error))
        self.traits.add("error avoided")
        return None

    def _compare(
        self, case: SqlCase, route: str, actual: Result, expected: Result
    ) -> Failure | None:
        if route in PRINTED_ROUTES:
            return compare_bags(case.query, actual, expected)
        if actual.names != expected.names:
            return Failure("wrong names", f"{actual.names} should be {expected.names}")
        return compare_bags(case.query, actual, expected) or compare_orders(
            case.query, actual, expected
        )

    def _describe(
        self, case: SqlCase, route: str, actual: Result, types: Result
    ) -> Failure | None:
        """Note how the query ran, and check the types of its columns."""
        if route == "always":
            plan = self._run(case.plan()).rows
            is_ours = any("dsquery" in str(line) for line, in plan)
            self.traits.add("taken over" if is_ours else "left to PostgreSQL")
        if route == "eval" and "max_parallel_workers_per_gather" in case.settings:
            run = self._run(case.explanation()).rows[0][0]
            self.traits |= run_traits(json.loads(str(run)))
        if route == "eval" and not case.divides_unguarded():
            kinds = [column.kind for column in case.query.columns]
            if failure := self.checker.around(f"$q${case.text}$q$", kinds, actual):
                return failure
        if route in _DESCRIBED_ROUTES:
            ours = self._run(case.question(route, " \\gdesc")).rows
            if ours != types.rows:
                return Failure("wrong types", f"{ours} should be {types.rows}")
        return None


def compare_bags(query: Query, actual: Result, expected: Result) -> Failure | None:
    """Compare exact columns by their text, and the others by equality."""
    if Counter(actual.rows) == Counter(expected.rows):
        return None
    columns = query.columns
    if len(actual.names) != len(columns):
        return Failure("wrong columns", f"{actual.names} should be {expected.names}")
    ours, theirs = (
        Counter(
            tuple(v if c.exact else canonical(c.kind, v) for c, v in zip(columns, row))
            for row in result.rows
        )
        for result in (actual, expected)
    )
    if ours == theirs:
        return None
    missing, extra = list(theirs - ours)[:5], list(ours - theirs)[:5]
    return Failure("wrong rows", f"missing {missing!s:.300}, extra {extra!s:.300}")


def compare_orders(query: Query, actual: Result, expected: Result) -> Failure | None:
    """Compare the sequences of the sort keys."""
    keys = [(i, query.columns[i].kind) for i in query.sorted_by()]

    def key(row: tuple[str | None, ...]) -> list[Hashable]:
        return [canonical(kind, row[i]) for i, kind in keys]

    for mine, other in zip(actual.rows, expected.rows, strict=True):
        if mine != other and key(mine) != key(other):
            return Failure("wrong order", f"{mine} stands where {other} should")
    return None
