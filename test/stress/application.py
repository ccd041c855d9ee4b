#!/usr/bin/env python3
"""Runs an application of 16 clients under dsquery.accelerate = auto.

They mix pgbench with reports, DDL and cancels, and want more workers than they can
have.  There must be no wrong row, hang, lost connection or other error.  The server is
the one that PG* names, and the tables go in a schema called "soak", dropped first.
"""

import argparse
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from soak import ENVIRONMENT, PSQL, judge, repeat

ENVIRONMENT["PGOPTIONS"] += (
    " -c session_preload_libraries=dsquery -c dsquery.accelerate=auto"
    " -c max_parallel_workers=2 -c max_parallel_workers_per_gather=3"
    " -c client_min_messages=warning -c statement_timeout=60s"
)
EXPECTED = {
    "right",
    "right, and native",
    "balanced",
    "changed",
    "disturbed",
    "pgbench ended well",
    "ERROR:  canceling statement due to user request",
    "ERROR:  deadlock detected",
}

# The name and statement of each psql.
PSQLS = [
    *[("reader", "SELECT agrees();")] * 5,
    ("reader", "TABLE audit;"),
    *[("other", "SELECT change() FROM pg_sleep(4 + random() * 8);")] * 2,
    ("other", "SELECT 'disturbed' FROM pg_sleep(random() * 2), disturb();"),
]

# The options and script of each pgbench.  The last keeps the plan of the audit.
PGBENCHES = [
    ("--client=3", ""),
    ("--client=3 --select-only", ""),
    ("--protocol=prepared --file=-",
     "SELECT 1 / (verdict = 'balanced')::int FROM audit"),
]


def pgbench(options: str, script: str, seconds: int) -> Counter[str]:
    done = subprocess.run(
        ["pgbench", "--no-vacuum", f"--time={seconds}", *options.split()],
        input=script, env=ENVIRONMENT, capture_output=True, text=True)
    print(options, *(line for line in done.stdout.splitlines() if "processed" in line))
    return Counter([done.stderr if done.returncode else "pgbench ended well"])


def set_up() -> None:
    script = Path(__file__).with_name("application.sql")
    for command in ([*PSQL, "-c", "DROP SCHEMA IF EXISTS soak CASCADE",
                     "-c", "CREATE SCHEMA soak"],
                    ["pgbench", "--initialize", "--quiet", "--scale=3"],
                    [*PSQL, "--set=ON_ERROR_STOP=1", f"--file={script}"]):
        subprocess.run(command, env=ENVIRONMENT, check=True)


def main() -> int:
    """Run the clients, and print how their statements ended."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=600, help="(%(default)s)")
    seconds = parser.parse_args().seconds

    set_up()
    deadline = time.monotonic() + seconds
    with ThreadPoolExecutor(len(PSQLS) + len(PGBENCHES)) as pool:
        jobs = [pool.submit(repeat, *client, deadline) for client in PSQLS]
        jobs += [pool.submit(pgbench, *client, seconds) for client in PGBENCHES]
        return judge(jobs, EXPECTED)


if __name__ == "__main__":
    sys.exit(main())
