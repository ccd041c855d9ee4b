"""Stock spark-sql, connected to a sandbox's server."""

import json
import os
import secrets
import socket
import subprocess
from collections import Counter
from pathlib import Path

from tools import conda
from tools.sandbox import Sandbox

DRIVER = "/usr/share/java/postgresql.jar"
LOCAL = "local[2]"
TWO_EXECUTORS = "local-cluster[2,1,1024]"


def open_to_jdbc(box: Sandbox, database: str) -> str:
    """Lets one ordinary role in over loopback.  Returns its URL."""
    password = secrets.token_hex()
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    box.psql(database, rows=f"CREATE ROLE spark LOGIN PASSWORD '{password}' "
                            "IN ROLE pg_read_all_data")
    data = box.home / "data"
    (data / "pg_hba.conf").write_text(
        "local all all trust\nhost all spark 127.0.0.1/32 scram-sha-256\n")
    options = (f"-c listen_addresses=127.0.0.1 -c port={port} -c fsync=off -c jit=off "
               f"-c unix_socket_directories={box.home}")
    if not box.pg_ctl(data, "restart", "--log", box.log, "--options", options):
        raise RuntimeError(box.log.read_text())
    box.environment["PGPORT"] = str(port)
    return (f"jdbc:postgresql://127.0.0.1:{port}/{database}"
            f"?user=spark&password={password}")


def spark_sql(script: str, url: str, master: str, directory: Path) -> str:
    """Runs a script to its end, past any errors, and returns all that it printed."""
    prefix = conda.program("spark-sql", "pyspark=4.1", "openjdk=17").parent.parent
    home = next(prefix.glob("lib/python3*/site-packages/pyspark")).resolve()
    settings = {
        "spark.sql.catalogImplementation": "in-memory",
        "spark.sql.artifact.isolation.enabled": "false",
        "spark.ui.enabled": "false",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.memory": "2g",
        "spark.driver.extraClassPath": DRIVER,
        "spark.executor.extraClassPath": DRIVER,
        "spark.local.dir": str(directory),
        # Most scripts are over before the optimising compiler could pay off.
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC "
                                         "-XX:ReservedCodeCacheSize=256m",
    }
    if master != LOCAL:
        settings |= {
            "spark.scheduler.minRegisteredResourcesRatio": "1",
            "spark.cores.max": "2",
            "spark.eventLog.enabled": "true",
            "spark.eventLog.dir": str(directory),
            "spark.eventLog.compress": "false",
            "spark.eventLog.rolling.enabled": "false",
        }
    (directory / "script.sql").write_text(script)
    environment = os.environ | {
        "DSQUERY_JDBC_URL": url, "JAVA_HOME": str(prefix / "lib/jvm"),
        "SPARK_HOME": str(home), "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_SCALA_VERSION": "2.13", "LC_ALL": "C.UTF-8",
        "TZ": "Pacific/Chatham"}  # Java's own zone must not matter
    with open(directory / "output", "w") as output:
        subprocess.run(
            [home / "bin/spark-sql", "--master", master,
             *(f"--conf={name}={value}" for name, value in settings.items()),
             "--hiveconf", "hive.cli.errors.ignore=true", "-f", "script.sql"],
            env=environment, cwd=directory, stdin=subprocess.DEVNULL, stdout=output,
            stderr=output)
    return (directory / "output").read_text(errors="replace")


def rows_read(directory: Path) -> list[Counter[str]]:
    """For each stage that read a table, how many rows each executor got."""
    stages: dict[int, Counter[str]] = {}
    for log in directory.glob("app-*"):
        for event in map(json.loads, log.read_text().splitlines()):
            if event["Event"] == "SparkListenerTaskEnd" and (
                    rows := event["Task Metrics"]["Input Metrics"]["Records Read"]):
                executor = event["Task Info"]["Executor ID"]
                stages.setdefault(event["Stage ID"], Counter())[executor] += rows
    return list(stages.values())
