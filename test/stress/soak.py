#!/usr/bin/env python3
"""Runs mixed queries from many clients, on the server that PG* names.

Meanwhile others write, vacuum, cancel queries and terminate workers.  There must be
no wrong row, hang, lost connection or other error, and memory must stay level.  The
tables go in a schema called "soak", which is dropped first.
"""

import argparse
import os
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from statistics import median

PSQL = ["psql", "-XqAt", "--set=VERBOSITY=terse"]
ENVIRONMENT = os.environ | {"PGOPTIONS": "-c search_path=soak,public -c jit=off"}
EXPECTED = {
    "right",
    "written",
    "vacuumed",
    "disturbed",
    "ERROR:  canceling statement due to user request",
    "ERROR:  terminating connection due to administrator command",
    'ERROR:  terminating background worker "parallel worker" due to administrator '
    "command",
    "ERROR:  parallel worker failed to initialize",
    "ERROR:  deadlock detected",
}
LEEWAY_KB = 1024


def answers(name: str, statement: str, deadline: float, **env: str) -> Iterator[str]:
    """Yield the one line that a statement prints, again and again in one session."""
    with subprocess.Popen(
        PSQL,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env=ENVIRONMENT | {"PGAPPNAME": f"soak {name}"} | env,
    ) as psql:
        assert psql.stdin and psql.stdout
        print("SET statement_timeout = '60s';", file=psql.stdin)
        while time.monotonic() < deadline:
            print(statement, file=psql.stdin, flush=True)
            line = psql.stdout.readline()
            yield line.strip() or "connection lost"
            if not line:
                return


def read(deadline: float) -> Counter[str]:
    """Run queries, and compare the memory of the second quarter with the last's."""
    outcomes: Counter[str] = Counter()
    sizes = []
    for line in answers("reader", "SELECT memory(), agrees();", deadline):
        size, separator, outcome = line.rpartition("|")
        outcomes[outcome] += 1
        if separator:
            sizes.append(int(size))
    quarter = len(sizes) // 4
    early, late = median(sizes[quarter:][:quarter]), median(sizes[-quarter:])
    print(f"a reader's memory: {early:.0f} kB early, {late:.0f} kB late")
    if late > early + LEEWAY_KB:
        outcomes["memory grew"] += 1
    return outcomes


def repeat(name: str, statement: str, deadline: float) -> Counter[str]:
    """Run a statement until the deadline, and count its answers."""
    return Counter(answers(name, statement, deadline))


def judge(
    jobs: list[Future[Counter[str]]],
    expected: set[str],
    demanded: Iterable[str] = ("right",),
) -> int:
    """Wait for the clients, print how their statements ended, and give a status."""
    outcomes = sum((job.result() for job in jobs), Counter[str]())
    for outcome, count in outcomes.most_common():
        print(f"{'ok' if outcome in expected else 'FAILED':7}{count:7} {outcome}")
    return 0 if outcomes.keys() <= expected and all(map(outcomes.get, demanded)) else 1


def main() -> int:
    """Run the clients, and print how their statements ended."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=600, help="(%(default)s)")
    parser.add_argument("--clients", type=int, default=8, help="(%(default)s)")
    options = parser.parse_args()

    tables = Path(__file__).with_name("tables.sql")
    subprocess.run(
        [*PSQL, "--set=ON_ERROR_STOP=1", "--file", tables], env=ENVIRONMENT, check=True
    )
    others = [
        *["SELECT write() FROM pg_sleep(0.05);"] * 2,
        "VACUUM (ANALYZE) r, s; SELECT 'vacuumed' FROM pg_sleep(2);",
        "SELECT 'disturbed' FROM pg_sleep(random() / 2), disturb();",
    ]
    deadline = time.monotonic() + options.seconds
    with ThreadPoolExecutor(options.clients + len(others)) as pool:
        jobs = [pool.submit(read, deadline) for _ in range(options.clients)]
        jobs += [pool.submit(repeat, "other", sql, deadline) for sql in others]
        return judge(jobs, EXPECTED)


if __name__ == "__main__":
    sys.exit(main())
