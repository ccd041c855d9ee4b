"""Runs one case with recursion, and compares each route's answer with the right one."""

import json
from collections import Counter

from census import run_traits
from check import FEATURE_NOT_SUPPORTED, Checker, Failure
from datatypes import Kind, canonical
from loop_case import LoopCase
from psql import Result, SqlError

# The right answer has too many rows, or takes too long.
_TOO_LARGE = ("54000", "57014")
# What ds_algebra says if it cannot read its own text.
_UNREADABLE = "cannot express this query"
_BEYOND_SQL = frozenset({"monotone", "extreme", "labels"})


class LoopChecker:
    """Shares a Checker's connection, and keeps the traits of the last run."""

    def __init__(self, checker: Checker) -> None:
        """Begin with no traits."""
        self.checker = checker
        self.query = checker.connection.query
        self.traits: set[str] = set()

    def check(self, case: LoopCase) -> Failure | None:
        """Return how the case fails, if it does."""
        self.traits = {"too large"}
        try:
            self.checker.load(case.schema)
            expected = self.query(f"{case.native()}\nROLLBACK;")
        except SqlError as error:
            self.checker.recover(error)
            if error.sqlstate in _TOO_LARGE:
                return None
            return Failure(f"native error {error.sqlstate}", str(error))
        if len(expected.rows) == case.max_rows():
            return None
        self.traits = {"with rows" if expected.rows else "empty"}
        for route in case.routes:
            if failure := self._judge(case, route, expected):
                return Failure(f"{route}: {failure.symptom}", failure.detail)
        return None

    def _judge(self, case: LoopCase, route: str, expected: Result) -> Failure | None:
        try:
            actual = self.query(f"{case.opening(route)}\n{case.question(route)}")
            failure = self._inspect(case, route, actual, expected)
            self.query("ROLLBACK;")
        except SqlError as error:
            self.checker.recover(error)
            if not _may_refuse(case, route, error):
                return Failure(f"error {error.sqlstate}", str(error))
            self.traits.add(f"refused: {route}")
            return None
        return failure

    def _inspect(
        self, case: LoopCase, route: str, actual: Result, expected: Result
    ) -> Failure | None:
        if route == "explained":
            return self._count(actual, expected)
        kinds = [case.schema.kind_of(column) for column in case.program.columns]
        if failure := _compare(kinds, actual, expected):
            return failure
        if route == "always":
            plan = self.query(f"EXPLAIN (COSTS OFF) {case.program.text()};").rows
            is_ours = any("dsquery" in str(line) for line, in plan)
            self.traits.add("taken over" if is_ours else "left to PostgreSQL")
        if route == "eval" and "endless" not in case.program.traits:
            return self.checker.around(case.literal(), kinds, actual)
        return None

    def _count(self, actual: Result, expected: Result) -> Failure | None:
        run = json.loads(str(actual.rows[0][0]))
        self.traits |= run_traits(run)
        if run["rows"] == len(expected.rows):
            return None
        return Failure("wrong count", f"{run['rows']} should be {len(expected.rows)}")


def _may_refuse(case: LoopCase, route: str, error: SqlError) -> bool:
    """Tell whether the other notation may have no way to say it."""
    program = case.program
    if error.sqlstate != FEATURE_NOT_SUPPORTED or _UNREADABLE in str(error):
        return False
    if program.notation == "SQL":
        return route == "algebra"
    return route == "twin" and (
        program.notation == "datalog" or bool(program.traits & _BEYOND_SQL)
    )


def _compare(kinds: list[Kind], actual: Result, expected: Result) -> Failure | None:
    if len(actual.names) != len(kinds):
        return Failure("wrong columns", f"{actual.names} should be {expected.names}")
    if Counter(actual.rows) == Counter(expected.rows):
        return None
    ours, theirs = (
        Counter(tuple(map(canonical, kinds, row)) for row in result.rows)
        for result in (actual, expected)
    )
    if ours == theirs:
        return None
    missing, extra = list(theirs - ours)[:5], list(ours - theirs)[:5]
    return Failure("wrong rows", f"missing {missing!s:.300}, extra {extra!s:.300}")
