"""Runs the benchmark and prints its tables. Times are in milliseconds.

A part that ran at the standard size, whole and against all its peers, is also written
into doc/performance.md, which explains the method.

With --folder and --database it times your own queries on your own server instead, in
read-only transactions: natively, and with dsquery.accelerate = always and auto.
"""

import argparse
import os
import platform
import re
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from bench import auto, cache, folder, inclusions, jobs, peers, rounds, shapes
from bench.engines import start_server
from bench.report import replace_section
from bench.run import Run
from tools.build import ROOT, Postgres

PARTS = {part.__name__.replace("_", "-"): part for part in [
    peers.synthetic, peers.small_memory, peers.tpch, peers.graph, peers.chain,
    shapes.selective, shapes.sort, auto.choice, auto.clients, rounds.scaling,
    rounds.small, rounds.machine, jobs.estimate, inclusions.inclusions,
    inclusions.columns, jobs.sketch, cache.cache, cache.cache_workloads, rounds.large]}
NEWEST = "18"


def parse_options() -> argparse.Namespace:
    parts = "\n".join(f"  {name:17}{part.__doc__}" for name, part in PARTS.items())
    parser = argparse.ArgumentParser(
        prog="bench", description=f"{__doc__}\nparts:\n{parts}",
        formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("parts", nargs="*", metavar="part",
        help='one of the above, or "all"; by default, synthetic')
    add("--queries", type=lambda names: names.split(","),
        help="as in union,join,q1; with --folder also patterns, as in 'h*'")
    add("--pg", default="pg_config", help="a pg_config, or a major version from "
        f"conda-forge: a peer of PostgreSQL {NEWEST}, in which dsquery runs")
    add("--alone", action="store_true", help="run dsquery in --pg, and no other server")
    add("--no-duckdb", action="store_true")
    add("--n", type=int, default=4_000_000, help="rows of the synthetic tables")
    add("--scale", type=float, default=1, help="TPC-H's scale factor")
    add("--graph", type=Path, help="a file with one edge a line, such as wiki-Vote")
    add("--workload", type=Path, action="append", metavar="FOLDER",
        help="has data.sql, which makes tables, and a .sql file for each query")
    add("--runs", type=int, default=3, help="a time is the best of so many")
    add("--data", type=Path, help="a directory that keeps the tables for the next run; "
        "the server's account must be able to reach it")
    add("--page", type=Path, help="write into this page, whatever the size")
    add("--folder", type=Path, help="a directory of .sql files, in place of the parts")
    add("--database", metavar="CONNINFO", help="where those run, as for psql -d")
    add("--limit", type=float, default=20, metavar="SECONDS",
        help="cuts off a native run of --folder, and any run of the parts selective "
        "and choice")
    options = parser.parse_args()

    if (options.folder is None) != (options.database is None):
        parser.error("--folder and --database go together")
    if options.folder and (options.parts or options.page):
        parser.error("--folder takes neither a part nor --page")
    if options.runs < 1 or not options.limit >= 0.001:
        parser.error("--runs and --limit must be positive")
    options.parts = options.parts or ["synthetic"]
    if "all" in options.parts:
        given = {"graph": options.graph, "cache-workloads": options.workload}
        options.parts = [name for name in PARTS if given.get(name, True)]
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no part is named {', '.join(unknown)}")
    if "graph" in options.parts and not (options.graph and options.graph.is_file()):
        parser.error("the part graph needs --graph and a file")
    if "cache-workloads" in options.parts and not (options.workload and all(
            (folder / "data.sql").is_file() for folder in options.workload)):
        parser.error("the part cache-workloads needs --workload, with a data.sql in it")
    if all(getattr(options, name) == parser.get_default(name)
           for name in ("queries", "alone", "no_duckdb", "n", "scale", "runs", "page")):
        options.page = ROOT / "doc/performance.md"
    return options


def installations(options: argparse.Namespace) -> list[Postgres]:
    """The servers to start, with the one that runs dsquery last."""
    choices = [options.pg] if "synthetic" in options.parts or options.alone else []
    found = map(Postgres, choices if options.alone else [*choices, NEWEST])
    return list({postgres.major: postgres for postgres in found}.values())


def setting(run: Run) -> str:
    """The line that says where the figures come from."""
    cpuinfo = Path("/proc/cpuinfo")
    text = cpuinfo.read_text() if cpuinfo.exists() else ""
    model = re.search(r"model name\s*: (.*)", text)
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    return (f"Measured in PostgreSQL {run.server.box.postgres.version}, on "
            f"{os.cpu_count()} cores of {model[1] if model else platform.machine()} "
            f"with {memory:.0f} GB of memory.\n")


def run_part(run: Run, name: str) -> None:
    failures = len(run.failures)
    print(f"\n{name}: {PARTS[name].__doc__}", flush=True)
    text = PARTS[name](run)
    print(f"\n{text}", end="", flush=True)
    if (page := run.options.page) and len(run.failures) == failures:
        replace_section(page, name, text)
        replace_section(page, "setting", setting(run))
        for file, picture in run.charts.items():
            page.with_name(file).write_text(picture, encoding="utf-8")
    run.charts.clear()


def main() -> int:
    options = parse_options()
    if options.folder:
        return folder.main(options)
    with ExitStack() as stack:
        directory = options.data and options.data.resolve()
        if not directory:
            directory = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            directory.chmod(0o755)
        servers = [stack.enter_context(start_server(postgres, directory))
                   for postgres in installations(options)]
        run = Run(options, servers, directory)
        for name in options.parts:
            run_part(run, name)
    if run.failures:
        print(f"\nFailed: {', '.join(run.failures)}", file=sys.stderr)
    return bool(run.failures)


sys.exit(main())
