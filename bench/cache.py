"""The parts that time workloads with the column cache, without it, and on DuckDB."""

import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from statistics import geometric_mean, median

from bench import workloads
from bench.engines import Duck, Failure, Session
from bench.report import number, table, times
from bench.run import Run, Side, Times
from bench.workloads import Dataset, Query, literal

SIZE = "2GB"
MAX_FILLING_RUNS = 10
MAX_WARMING_RUNS = 50
CHANGED_EVERY = 20

HEADER = ["workload", "queries", "no cache", "warm", "DuckDB", "warm ÷ DuckDB",
          "pages changed", "filling: mean", "worst", "runs to fill"]


def resize(session: Session, size: str) -> None:
    """Returns once the session has the setting, and has applied it."""
    session.ask(f"ALTER SYSTEM SET dsquery.column_cache = {literal(size)}")
    session.ask("SELECT pg_reload_conf()")
    while session.ask("SHOW dsquery.column_cache") != size:
        time.sleep(0.005)
    held_bytes(session)


def held_bytes(session: Session) -> int:
    return int(session.ask("SELECT coalesce(sum(bytes), 0) FROM ds_cache()"))


@contextmanager
def bypassing(session: Session) -> Iterator[None]:
    session.ask("SET dsquery.enable_column_cache = off")
    yield
    session.ask("RESET dsquery.enable_column_cache")


def without_cache(session: Session, query: Query) -> float:
    with bypassing(session):
        return session.explain(query.ours)


def filling_runs(session: Session, query: Query, most: int) -> list[float]:
    """The times of the runs that add to the cache."""
    runs: list[float] = []
    while len(runs) < most:
        before = held_bytes(session)
        ms = session.explain(query.ours)
        if held_bytes(session) == before:
            break
        runs.append(ms)
    return runs


def time_filling(run: Run, session: Session, query: Query) -> Times:
    """The slowest run from an empty cache, each being the best of several."""
    session.warm(query.sql)
    bare, tries = [], []
    for _ in range(run.options.runs):
        resize(session, "0")
        bare.append(session.explain(query.ours))
        resize(session, SIZE)
        tries.append(filling_runs(session, query, MAX_FILLING_RUNS))
    slowest = max((min(runs) for runs in zip(*tries)), default=min(bare))
    return {"bare": min(bare), "filling": slowest, "runs": max(map(len, tries))}


def check_rows(session: Session, query: Query, ducks: list[Duck]) -> None:
    with bypassing(session):
        expected = session.fingerprint(query.ours)
    if (found := session.fingerprint(query.ours)) != expected:
        raise Failure(f"count|hash of the rows is {found}, not {expected}")
    for duck in ducks:
        if duck.ask(f"SELECT count(*) FROM ({query.sql})") != found.partition("|")[0]:
            raise Failure("DuckDB has another number of rows")


def time_warm(run: Run, session: Session, ducks: list[Duck], query: Query) -> Times:
    filling_runs(session, query, MAX_WARMING_RUNS)
    check_rows(session, query, ducks)
    sides: dict[str, Side] = {"no cache": partial(without_cache, session, query),
                              "warm": partial(session.explain, query.ours)}
    return run.best(sides | {"DuckDB": partial(duck.explain, query.sql)
                             for duck in ducks})


@contextmanager
def changed_pages(session: Session) -> Iterator[None]:
    """A deletion that is rolled back changes its page, as any write does."""
    session.ask("BEGIN; SET LOCAL session_replication_role = replica")
    for name in session.tables():
        session.ask(f"DELETE FROM {name} WHERE ctid = ANY (ARRAY(SELECT "
                    f"format('(%s,1)', page)::tid FROM generate_series(0, "
                    f"pg_relation_size({literal(name)}) / "
                    f"current_setting('block_size')::int, {CHANGED_EVERY}) page))")
    session.ask("ROLLBACK")
    try:
        yield
    finally:
        session.ask("VACUUM")


def time_changed(run: Run, session: Session, query: Query) -> Times:
    check_rows(session, query, [])
    return run.best({"changed": partial(session.explain, query.ours)})


def summary(results: dict[str, Times]) -> list[str]:
    rows = list(results.values())
    mean = {side: geometric_mean(row[side] for row in rows)
            for side in ("no cache", "warm", "DuckDB", "changed") if side in rows[0]}
    slowdowns = {name: row["filling"] / row["bare"] for name, row in results.items()}
    worst = max(slowdowns, key=lambda name: slowdowns[name])
    duck = mean.get("DuckDB")
    return [str(len(rows)), number(mean["no cache"]), number(mean["warm"]),
            *([number(duck), times(mean["warm"] / duck)] if duck else ["", ""]),
            number(mean["changed"]), times(geometric_mean(slowdowns.values())),
            f"{times(slowdowns[worst])} ({worst})",
            f"{median(row['runs'] for row in rows):.0f}"]


def measure(run: Run, dataset: Dataset, queries: list[Query]) -> dict[str, Times]:
    with run.server.connect(dataset) as session, run.ducks(session, dataset) as ducks:
        session.ask("LOAD 'dsquery'; SET dsquery.accelerate = always")
        try:
            filling = run.each(queries, partial(time_filling, run, session))
            warm = run.each(queries, partial(time_warm, run, session, ducks))
            with changed_pages(session):
                changed = run.each(queries, partial(time_changed, run, session))
        finally:
            resize(session, "0")
    return {name: filling[name] | warm[name] | changed[name]
            for name in filling if name in warm and name in changed}


def compare(run: Run, loads: Iterable[tuple[str, Dataset, list[Query]]]) -> str:
    rows = []
    for name, dataset, queries in loads:
        print(f"  {name}:", file=sys.stderr)
        if results := measure(run, dataset, queries):
            rows.append([name, *summary(results)])
    return table(HEADER, rows)


def cache(run: Run) -> str:
    """the column cache: warm, while it fills, and after writes"""
    shaped = workloads.paired_queries("tpch/queries.sql").values()
    return compare(run, [
        ("synthetic", workloads.synthetic(run.options.n),
         list(workloads.synthetic_queries().values())),
        ("TPC-H shape", workloads.tpch(run.options.scale), list(shaped))])


def cache_workloads(run: Run) -> str:
    """the same for each folder that --workload names"""
    return compare(run, ((folder.name, *workloads.from_folder(folder))
                         for folder in run.options.workload))
