"""The parts that time dsquery.accelerate = auto: its choices, and a busy server."""

import re
import subprocess
import tempfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from itertools import cycle, islice, permutations
from statistics import geometric_mean, median

from bench import workloads
from bench.engines import Failure, Session
from bench.report import number, table, times
from bench.run import Run, Times
from bench.shapes import limit_runs, typical
from bench.workloads import Dataset, Query

MODES = ["off", "always", "auto"]
TAKEN = "taken"
FACTOR, SLACK_MS = 1.25, 1

PGBENCH_SCALE = 20
TURNS, TURN_SECONDS = 24, 5
REPORT_CLIENTS = 8


def time_or_limit(run: Run, session: Session, sql: str) -> float:
    try:
        return typical(partial(session.explain, sql))
    except Failure as failure:
        if "statement timeout" not in str(failure):
            raise
    return float(run.options.limit * 1000)


def time_modes(run: Run, dataset: Dataset, queries: Iterable[Query],
               work_mem: str = "DEFAULT") -> dict[str, Times]:
    with ExitStack() as stack:
        stack.enter_context(run.server.connect(dataset))
        sessions = {mode: stack.enter_context(run.server.join(dataset))
                    for mode in MODES}
        for mode, session in sessions.items():
            session.ask(f"LOAD 'dsquery'; SET dsquery.accelerate = {mode}; "
                        f"SET work_mem = {work_mem}")
            limit_runs(session, run.options.limit)

        def measure(query: Query) -> Times:
            auto = sessions["auto"]
            auto.warm(query.sql)
            rows = [sessions[mode].fingerprint(query.sql) for mode in ("off", "auto")]
            if rows[0] != rows[1]:
                raise Failure(f"count|hash of the rows is {rows[1]}, not {rows[0]}")
            found = run.best({mode: partial(time_or_limit, run, session, query.sql)
                              for mode, session in sessions.items()})
            return found | {TAKEN: "(dsquery)" in auto.ask(f"EXPLAIN {query.sql}")}

        results = run.each(queries, measure)
    return results


def summary(name: str, results: dict[str, Times]) -> list[str]:
    rows = results.values()

    def gain(mode: str) -> str:
        return times(geometric_mean(row["off"] / row[mode] for row in rows))

    def worst(mode: str) -> str:
        query = max(results, key=lambda query: (results[query][mode] - SLACK_MS)
                    / results[query]["off"])
        row = results[query]
        return f"{query}: {number(row[mode])} for {number(row['off'])}"

    missed = sum(row["auto"] > FACTOR * row["off"] + SLACK_MS for row in rows)
    return [name, str(len(rows)), str(sum(bool(row[TAKEN]) for row in rows)),
            gain("always"), gain("auto"), worst("always"), worst("auto"), str(missed)]


def choice(run: Run) -> str:
    """plain SQL of all sizes, under always and under auto"""
    n = run.options.n
    shop = workloads.generated("selective", n)
    joins = workloads.synthetic(n), workloads.synthetic_queries().values()
    results = {
        "synthetic": time_modes(run, *joins),
        "the same in 4MB": time_modes(run, *joins, "'4MB'"),
        "TPC-H shape": time_modes(
            run, workloads.tpch(run.options.scale),
            workloads.paired_queries("tpch/queries.sql").values()),
        "selective": time_modes(
            run, shop, workloads.paired_queries("selective/queries.sql").values()),
        "application": time_modes(run, shop,
                                  workloads.plain_queries("choice/queries.sql"))}
    return table(["workload", "queries", "taken over", "always", "auto",
                  "worst under always", "worst under auto", "over the bound"],
                 (summary(*item) for item in results.items() if item[1]))


def pgbench(run: Run, database: str, mode: str, *arguments: str) -> str:
    """Under "off" the library is not even loaded."""
    box = run.server.box
    options = "-c synchronous_commit=off"
    if mode != "off":
        options += f" -c session_preload_libraries=dsquery -c dsquery.accelerate={mode}"
    return subprocess.run([box.bindir / "pgbench", *arguments, database], check=True,
                          env={**box.environment, "PGOPTIONS": options}, text=True,
                          capture_output=True).stdout


def rate(run: Run, database: str, arguments: list[str], mode: str) -> float:
    output = pgbench(run, database, mode, "--no-vacuum", *arguments)
    return float(re.findall(r"^tps = ([\d.]+)", output, re.MULTILINE)[0])


def throughputs(turns: list[Times]) -> list[str]:
    share = median(turn["auto"] / turn["off"] for turn in turns)
    return [number(median(turn["off"] for turn in turns)),
            number(median(turn["auto"] for turn in turns)), f"{share:.1%}"]


def side_by_side(run: Run, database: str, *arguments: str) -> list[str]:
    """The difference is far below the machine's own drift, which so hits both alike."""
    side = partial(rate, run, database,
                   [*arguments, "--client=2", f"--time={TURN_SECONDS}"])
    orders = islice(cycle(permutations(["off", "auto"])), TURNS)
    with ThreadPoolExecutor(2) as pool:
        turns = [dict(zip(modes, pool.map(side, modes))) for modes in orders]
    return throughputs(turns)


def reports(run: Run) -> list[str]:
    """Each client runs all the queries, one after the other."""
    dataset = workloads.tpch(run.options.scale)
    queries = workloads.paired_queries("tpch/queries.sql").values()
    with run.server.connect(dataset) as session:
        session.warm(" ".join(session.tables()))
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as script:
        print(*(f"{query.sql};" for query in queries), file=script, flush=True)
        side = partial(rate, run, dataset.name, [
            f"--file={script.name}", "--transactions=1", f"--client={REPORT_CLIENTS}"])
        turn = {mode: side(mode) * len(queries) for mode in ("off", "auto")}
    return throughputs([turn])


def clients(run: Run) -> str:
    """pgbench, and 8 clients with reports, natively and under auto"""
    bank = Dataset("pgbench", ())
    run.server.load(bank)
    pgbench(run, bank.name, "off", "--initialize", f"--scale={PGBENCH_SCALE}")
    return table(["load", run.server.name, "auto", "share"],
                 [["`pgbench -S`", *side_by_side(run, bank.name, "--select-only")],
                  ["`pgbench`", *side_by_side(run, bank.name)],
                  [f"{REPORT_CLIENTS} clients with reports", *reports(run)]])
