"""The parts that time dsquery.accelerate = auto: its choices, and a busy server."""

import re
import subprocess
import tempfile
from collections.abc import Iterable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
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
TURNS, TURN_SECONDS = 31, 1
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


def throughput(run: Run, database: str, turns: int, *arguments: str,
               scale: int = 1) -> list[str]:
    """The medians over turns, in which each mode comes first as often."""
    rates: dict[str, list[float]] = {"off": [], "auto": []}
    for turn in range(turns):
        for mode in sorted(rates, reverse=turn % 2 == 1):
            output = pgbench(run, database, mode, "--no-vacuum", *arguments)
            rates[mode] += map(float, re.findall(r"^tps = ([\d.]+)", output, re.M))
    ratio = median(ours / native for ours, native in zip(rates["auto"], rates["off"]))
    return [number(median(rates[mode]) * scale) for mode in rates] + [f"{ratio:.1%}"]


def report_throughput(run: Run, dataset: Dataset) -> list[str]:
    """Each client runs all the queries, one after the other."""
    queries = workloads.paired_queries("tpch/queries.sql").values()
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "reports.sql")
        script.write_text("".join(f"{query.sql};\n" for query in queries))
        return throughput(run, dataset.name, 1, f"--file={script}", "--transactions=1",
                          f"--client={REPORT_CLIENTS}", scale=len(queries))


def clients(run: Run) -> str:
    """pgbench, and 8 clients with reports, natively and under auto"""
    bank = Dataset("pgbench", ())
    turn = ["--client=2", f"--time={TURN_SECONDS}"]
    run.server.load(bank)
    pgbench(run, bank.name, "off", "--initialize", f"--scale={PGBENCH_SCALE}")
    rows = [["`pgbench -S`", *throughput(run, bank.name, TURNS, "-S", *turn)],
            ["`pgbench`", *throughput(run, bank.name, TURNS, *turn)]]
    dataset = workloads.tpch(run.options.scale)
    with run.server.connect(dataset) as session:
        session.warm(" ".join(session.tables()))
    rows.append([f"{REPORT_CLIENTS} clients with reports",
                 *report_throughput(run, dataset)])
    return table(["load", run.server.name, "auto", "share"], rows)
