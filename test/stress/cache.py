#!/usr/bin/env python3
"""Compares the column cache with native SQL, on a throwaway server and its standby.

The cache is too small for the tables.  Others write, roll back, vacuum, rewrite and
alter them, drop databases, and end the readers.  There must be no wrong row, and both
caches must serve.  PGHOST must be the directory of the server's socket, and its own.
"""

import argparse
import os
import re
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from soak import ENVIRONMENT, EXPECTED, PSQL, answers, judge

STANDBY_PORT = "5433"
SIZE = "4MB"
SERVED = {"right, with hits", "right, with hits, on the standby"}
ENDED = re.compile(
    "due to administrator command|due to user request|conflict with recovery"
    "|connection lost|deadlock detected|parallel worker failed to initialize"
    "|lost connection to parallel worker|server closed the connection"
)
READS = [
    "SELECT agrees();",
    "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT agrees(); COMMIT;",
]
SERIALIZABLE = "BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT agrees(); COMMIT;"
OTHERS = [
    "SELECT write() FROM pg_sleep(0.05);",
    "BEGIN; SELECT write() FROM pg_sleep(0.1); ROLLBACK;",
    "VACUUM r, s; SELECT 'vacuumed' FROM pg_sleep(0.3);",
    "SELECT FROM pg_sleep(11); VACUUM (FREEZE) r; SELECT 'vacuumed';",
    "SELECT FROM pg_sleep(random() * 20); VACUUM FULL s; SELECT 'vacuumed';",
    "SELECT FROM pg_sleep(random() * 30); VACUUM FULL r; SELECT 'vacuumed';",
    "SELECT alter() FROM pg_sleep(random() * 6);",
    "BEGIN; SELECT alter() FROM pg_sleep(random() * 20); ROLLBACK;",
]
DISTURB = "SELECT 'disturbed' FROM pg_sleep(random()), disturb();"


def sql(script: str, *options: str) -> str:
    """Run a script that must succeed."""
    command = [*PSQL, "--set=ON_ERROR_STOP=1", *options]
    return subprocess.check_output(
        command, input=script, text=True, env=ENVIRONMENT
    ).strip()


@contextmanager
def standby() -> Iterator[None]:
    """Run one beside the server, under the same account."""
    home = Path(os.environ["PGHOST"])
    data = str(home / "standby")
    settings = (
        f"-p {STANDBY_PORT} -k {home} -c listen_addresses= -c fsync=off "
        "-c max_worker_processes=16 -c max_standby_streaming_delay=300ms"
    )

    def run(*command: str) -> None:
        subprocess.run(
            command,
            check=True,
            cwd=home,
            user=home.stat().st_uid,
            stdout=subprocess.DEVNULL,
        )

    run("pg_basebackup", "-D", data, "--write-recovery-conf", "--checkpoint=fast")
    run("pg_ctl", "start", "-D", data, "-l", str(home / "server.log"), "-o", settings)
    try:
        yield
    finally:
        run("pg_ctl", "stop", "-D", data, "--mode=immediate")


def persist(name: str, statement: str, deadline: float, port: str) -> Counter[str]:
    """Run a statement until the deadline, in as many sessions as that takes."""
    outcomes: Counter[str] = Counter()
    place = ", on the standby" if port == STANDBY_PORT else ""
    while time.monotonic() < deadline:
        for line in answers(name, statement, deadline, PGPORT=port):
            if ENDED.search(line):
                outcomes["ended"] += 1
                break
            outcomes[line + (place if line.startswith("right") else "")] += 1
    return outcomes


def drop_databases(deadline: float) -> Counter[str]:
    """Make one again and again, with the same OIDs and other rows."""
    outcomes: Counter[str] = Counter()
    read = "SELECT sum(v) / count(*) FROM ds_eval('TABLE t');"
    sql("CREATE DATABASE mould;")
    sql("CREATE EXTENSION dsquery; CREATE TABLE t (v int);", "--dbname=mould")
    for value in count():
        if time.monotonic() > deadline:
            break
        sql("CREATE DATABASE again TEMPLATE mould OID 77777;")
        fill = f"INSERT INTO t SELECT {value} FROM generate_series(1, 500); VACUUM t;"
        found = set(sql(fill + read * 8, "--dbname=again").split())
        outcomes["dropped" if found == {str(value)} else "wrong rows after a drop"] += 1
        sql("DROP DATABASE again WITH (FORCE); SELECT pg_sleep(2);")
    return outcomes


def main() -> int:
    """Run the clients, and print how their statements ended."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=600, help="(%(default)s)")
    options = parser.parse_args()

    sql(Path(__file__).with_suffix(".sql").read_text(encoding="utf-8"))
    sql(f"LOAD 'dsquery'; ALTER SYSTEM SET dsquery.column_cache = '{SIZE}';")
    sql("SELECT pg_reload_conf();")
    own = os.environ["PGPORT"]
    clients = [
        *(("reader", read, port) for read in READS for port in (own, STANDBY_PORT)),
        ("reader", SERIALIZABLE, own),
        *(("other", statement, own) for statement in OTHERS),
        *(("other", DISTURB, port) for port in (own, STANDBY_PORT)),
    ]
    with standby(), ThreadPoolExecutor(len(clients) + 1) as pool:
        deadline = time.monotonic() + options.seconds
        jobs = [pool.submit(drop_databases, deadline)]
        jobs += [
            pool.submit(persist, name, statement, deadline, port)
            for name, statement, port in clients
        ]
        others = {"right, on the standby", "altered", "dropped", "ended"}
        return judge(jobs, EXPECTED | SERVED | others, demanded=SERVED)


if __name__ == "__main__":
    sys.exit(main())
