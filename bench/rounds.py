"""The parts that measure dsquery against itself, or on very little work."""

import json
import re
from functools import partial
from statistics import median
from typing import Any

from bench import workloads
from bench.engines import Failure, Session
from bench.report import number, table, times
from bench.run import Run, Times
from bench.workloads import Query, literal

LARGE_FACTOR = 10
RESERVED_MEMORY = "256MB"
SMALL_REPEATS = 1000


def variant(query: Query, name: str, prefix: str, *tables: str) -> Query:
    """The same query on the tables whose names have the prefix."""
    algebra, sql = query.algebra, query.sql
    for old in tables:
        algebra, sql = (re.sub(rf"\b{old}\b", prefix + old, text)
                        for text in (algebra, sql))
    return Query(name, algebra, sql)


def profile(session: Session, query: Query) -> Any:
    """What ds_explain counts in a run."""
    return json.loads(
        session.ask(f"SELECT ds_explain({literal(query.algebra)}, true, 'json')"))


def scale(run: Run) -> dict[str, Times]:
    queries = workloads.synthetic_queries()
    union, join = queries["union"], queries["join"]
    with run.server.connect(workloads.synthetic(run.options.n)) as session:
        def rounds(query: Query, workers: int) -> float:
            session.ask(f"SET max_parallel_workers_per_gather = {workers}")
            return float(profile(session, query)["ms"])

        def measure(query: Query) -> Times:
            run.check(session, query.ours, query.sql)
            return run.best({"one": partial(rounds, query, 0),
                             "two": partial(rounds, query, 1)})

        return run.each([union, join, variant(union, "hot-union", "hot_", "u", "v"),
                         variant(join, "hot-join", "hot_", "r")], measure)


def scaling(run: Run) -> str:
    """the rounds in one process and in two, with and without a hot key"""
    usual = scale(run)
    run.server.restart(min_dynamic_shared_memory=RESERVED_MEMORY)
    reserved = scale(run)
    run.server.restart()

    def cells(row: Times) -> list[str]:
        return [number(row["one"]), number(row["two"]), times(row["one"] / row["two"])]

    return table(["query", "one process", "two", "speed-up",
                  "reserved: one", "two", "speed-up"],
                 ([name, *cells(usual[name]), *cells(reserved[name])]
                  for name in usual if name in reserved))


def uses_index(session: Session, query: Query) -> bool:
    """Does PostgreSQL count an index scan for the query, and no sequential one?"""
    # Counts that have not been flushed would pass for this transaction's.
    session.ask("SELECT pg_stat_force_next_flush()")
    return session.ask(
        f"BEGIN; {query.ours}; SELECT sum(idx_scan) > 0 AND sum(seq_scan) = 0 "
        "FROM pg_stat_xact_user_tables; COMMIT").endswith("\nt")


def small(run: Run) -> str:
    """a join of 100 rows, and a lookup by primary key"""
    join = workloads.synthetic_queries()["join"]
    join = variant(join, "tiny-join", "tiny_", "r", "s")
    lookup = Query("lookup", "σ a = 1234 (r)", "SELECT a, b FROM r WHERE a = 1234")
    with run.server.connect(workloads.synthetic(run.options.n)) as session:
        def latency(sql: str) -> float:
            return median(session.clock(sql) for _ in range(SMALL_REPEATS))

        def measure(query: Query) -> Times:
            run.check(session, query.ours, query.sql)
            if query is lookup and not uses_index(session, query):
                raise Failure("the lookup does not use the index")
            return run.best({"ours": partial(latency, query.ours),
                             "native": partial(latency, query.sql)})

        results = run.each([join, lookup], measure)
    return table(["query", "dsquery", run.server.name, "difference"],
                 ([name, number(row["ours"]), number(row["native"]),
                   f"{row['ours'] - row['native']:+.2f}"]
                  for name, row in results.items()))


def large(run: Run) -> str:
    """ten times the rows, in 64MB of work_mem"""
    queries = workloads.synthetic_queries()
    chosen = [queries[name] for name in ("union", "join", "group-many")]
    n, many = run.options.n, run.options.n * LARGE_FACTOR
    with (run.server.connect(workloads.synthetic(n)) as usual,
          run.server.connect(workloads.synthetic(many, extra=False)) as big):
        def measure(query: Query) -> Times:
            row: Times = {}
            # The two sizes do not fit in the cache together, so they take no turns.
            for size, session in (("usual", usual), ("big", big)):
                session.ask("SET work_mem = '64MB'")
                run.check(session, query.ours, query.sql)
                row |= run.best({size: partial(session.explain, query.ours)})
            counted = profile(big, query)
            return row | {"peak": counted["peak_memory"] / 2**20,
                          "written": counted["blocks_written"] * 8192 / 2**20}

        results = run.each(chosen, measure)
    return table(["query", f"n = {n:,}", f"n = {many:,}", "cost of a row",
                  "peak memory, MB", "spilled, MB"],
                 ([name, number(row["usual"]), number(row["big"]),
                   times(row["big"] / row["usual"] / LARGE_FACTOR),
                   f"{row['peak']:,.0f}", f"{row['written']:,.0f}"]
                  for name, row in results.items()))


def machine(run: Run) -> str:
    """a written intersection machine against the compiled one"""
    compiled = workloads.synthetic_queries()["intersect"]
    text = (workloads.HERE / "synthetic/intersect.machine").read_text(encoding="utf-8")
    with run.server.connect(workloads.synthetic(run.options.n)) as session:
        def measure(written: Query) -> Times:
            run.check(session, written.ours, written.sql)
            run.check(session, compiled.ours, compiled.sql)
            return run.best({"written": partial(session.explain, written.ours),
                             "compiled": partial(session.explain, compiled.ours)})

        results = run.each([Query(compiled.name, text, compiled.sql)], measure)
    return table(["query", "written", "compiled", "ratio"],
                 ([name, number(row["written"]), number(row["compiled"]),
                   times(row["written"] / row["compiled"])]
                  for name, row in results.items()))
