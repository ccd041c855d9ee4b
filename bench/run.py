"""What all parts of the benchmark share: the servers, checking rows, taking turns."""

import argparse
import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from bench.engines import Duck, Failure, Server, Session, start_duck
from bench.workloads import Dataset, Query

# Milliseconds, by what was measured.
Times = dict[str, float]
Side = Callable[[], float]

PATIENCE_MS = 20_000


def best(sides: Mapping[str, Side], runs: int) -> Times:
    """Each side's best time, the sides taking turns. A very slow one runs once."""
    times = {name: side() for name, side in sides.items()}
    for _ in range(runs - 1):
        for name, side in sides.items():
            if times[name] < PATIENCE_MS:
                times[name] = min(times[name], side())
    return times


class Run:
    """One run of the benchmark. dsquery is measured on the last of its servers."""

    def __init__(self, options: argparse.Namespace, servers: list[Server],
                 directory: Path) -> None:
        self.options = options
        self.servers = servers
        self.server = servers[-1]
        self.directory = directory
        self.failures: list[str] = []
        self.charts: dict[str, str] = {}

    @contextmanager
    def ducks(self, source: Session, dataset: Dataset) -> Iterator[list[Duck]]:
        """DuckDB on the same tables, if it takes part."""
        with ExitStack() as stack:
            yield [] if self.options.no_duckdb else [
                stack.enter_context(start_duck(source, dataset, self.directory))]

    def native_fingerprint(self, session: Session, sql: str) -> str:
        """Native SQL's answer, which is kept with the tables that it came from."""
        path = self.directory / "answers.json"
        answers = json.loads(path.read_text()) if path.exists() else {}
        key = f"{session.ask('SELECT current_database()')}: {sql}"
        if key not in answers:
            answers[key] = session.fingerprint(sql)
            path.write_text(json.dumps(answers, indent=1))
        return str(answers[key])

    def check(self, session: Session, ours: str, sql: str,
              ducks: Iterable[Duck] = ()) -> int:
        """Warms the cache, compares the answers, and returns their number of rows."""
        session.warm(sql)
        expected = self.native_fingerprint(session, sql)
        if (found := session.fingerprint(ours)) != expected:
            raise Failure(f"count|hash of the rows is {found}, not {expected}")
        rows = expected.partition("|")[0]
        for duck in ducks:
            if (found := duck.ask(f"SELECT count(*) FROM ({sql})")) != rows:
                raise Failure(f"DuckDB has {found} rows, not {rows}")
        return int(rows)

    def best(self, sides: Mapping[str, Side]) -> Times:
        return best(sides, self.options.runs)

    def each(self, queries: Iterable[Query],
             measure: Callable[[Query], Times]) -> dict[str, Times]:
        """Measures the chosen queries. One that fails is noted and left out."""
        results = {}
        for query in queries:
            if self.options.queries and query.name not in self.options.queries:
                continue
            try:
                results[query.name] = times = measure(query)
                news = ", ".join(f"{side} {ms:.1f}" for side, ms in times.items())
            except Failure as failure:
                self.failures.append(query.name)
                news = f"FAILED: {failure}"
            print(f"  {query.name}: {news}", file=sys.stderr)
        return results
