"""The parts that time whole workloads against native SQL and DuckDB."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from functools import partial
from statistics import geometric_mean

from bench import workloads
from bench.engines import Server, Session
from bench.report import chart, number, table, times
from bench.run import Run, Side, Times
from bench.workloads import Dataset, Query, literal

OURS = "dsquery"
FLOOR = "floor"


def read_only(session: Session, sql: str) -> float:
    """The time that dsquery takes to scan a query's tables and keep no row."""
    session.ask("SET enable_indexscan = off; SET enable_bitmapscan = off")
    scans = [f"σ {session.columns(name)[-1][0]} = '-1' ({name})"
             for name in session.tables(sql)]
    total = sum(session.explain(f"SELECT * FROM ds_eval({literal(scan)})")
                for scan in scans)
    session.ask("RESET enable_indexscan; RESET enable_bitmapscan")
    return total


def compare(run: Run, dataset: Dataset, queries: Iterable[Query], *,
            others: Iterable[Server] = (), duckdb: bool = False, floor: bool = False,
            work_mem: str | None = None) -> dict[str, Times]:
    """Times dsquery, then its own server's planner, then whatever else is asked for."""
    with ExitStack() as stack:
        sessions = {server.name: stack.enter_context(server.connect(dataset))
                    for server in [run.server, *others]}
        own = sessions[run.server.name]
        ducks = stack.enter_context(run.ducks(own, dataset)) if duckdb else []
        if work_mem:
            own.ask(f"SET work_mem = {literal(work_mem)}")

        def measure(query: Query) -> Times:
            run.check(own, query.ours, query.sql, ducks)
            sides: dict[str, Side] = {OURS: partial(own.explain, query.ours)}
            for name, session in sessions.items():
                session.warm(query.sql)
                sides[name] = partial(session.explain, query.sql)
            sides |= {duck.name: partial(duck.explain, query.sql) for duck in ducks}
            if floor:
                sides[FLOOR] = partial(read_only, own, query.sql)
            return run.best(sides)

        results = run.each(queries, measure)
    return results


def mean(rows: list[Times]) -> Times:
    return {side: geometric_mean(row[side] for row in rows) for side in rows[0]}


def cell(side: str, row: Times) -> str:
    """A time and, for a peer, how many times dsquery's it is."""
    ratio = "" if side in (OURS, FLOOR) else f" ({times(row[side] / row[OURS])})"
    return number(row[side]) + ratio


def comparison(results: dict[str, Times], core: Sequence[str] = ()) -> str:
    rows = dict(results)
    if core and set(core) <= set(results):
        rows[f"**mean of the first {len(core)}**"] = mean([rows[name] for name in core])
    if len(results) > 1:
        rows[f"**mean of all {len(results)}**"] = mean(list(results.values()))
    sides = list(next(iter(results.values()), []))
    return table(["query", *sides], ([name, *(cell(side, row) for side in sides)]
                                     for name, row in rows.items()))


def synthetic(run: Run) -> str:
    """15 queries on uniform, skewed and text keys"""
    queries = workloads.synthetic_queries().values()
    results = compare(run, workloads.synthetic(run.options.n), queries,
                      others=run.servers[:-1], duckdb=True, floor=True)
    if results:
        peers = [side for side in next(iter(results.values())) if side != FLOOR]
        run.charts["performance.svg"] = chart(peers, results)
    return comparison(results, core=[query.name for query in queries if query.core])


def small_memory(run: Run) -> str:
    """the same queries at PostgreSQL's default work_mem"""
    return comparison(compare(run, workloads.synthetic(run.options.n),
                              workloads.synthetic_queries().values(), work_mem="4MB"))


def tpch(run: Run) -> str:
    """the 22 queries of TPC-H, on tables of its shape"""
    queries = workloads.paired_queries("tpch/queries.sql").values()
    return comparison(compare(run, workloads.tpch(run.options.scale), queries,
                              duckdb=True))


def graph(run: Run) -> str:
    """triangles and paths in the graph that --graph names"""
    queries = workloads.paired_queries("graph/queries.sql").values()
    return comparison(compare(run, workloads.graph(run.options.graph), queries,
                              duckdb=True))


def chain(run: Run) -> str:
    """recursions of 100,000 iterations that add one row each"""
    queries = workloads.paired_queries("chain/queries.sql").values()
    return comparison(compare(run, workloads.generated("chain", 100_000), queries))
