"""Runs exported scripts on Apache Spark, and compares their rows with ds_eval's.

Ends with the line "N passed, N failed".  A query that is refused, or that stops at a
value which Spark cannot hold, counts as neither; doc/scale-out.md must list the reason.
"""

import base64
import json
import re
import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from itertools import islice
from pathlib import Path

import snapshots
import suites
from cluster import LOCAL, TWO_EXECUTORS, Spark
from suites import DATABASE, Query

from tools.build import ROOT, Postgres
from tools.sandbox import Sandbox, argument_parser, sandbox

MOMENT = "yyyy-MM-dd\\'T\\'HH:mm:ss.SSSSSS"
PRINT = (f"SELECT '@row ' || to_json(struct(*), map('ignoreNullFields', 'false', "
         f"'timestampNTZFormat', '{MOMENT}', 'timestampFormat', '{MOMENT}xxx')) "
         "FROM result;")
UNFIT = re.compile("cannot subtract infinite dates|cannot convert infinity to bigint"
                   "|Bad value for type BigDecimal")
SPARK_ERROR = re.compile(r"^\[[A-Z_.]+\].*|^[\w.]+(Exception|Error)\b.*", re.MULTILINE)
SPARK_CHATTER = re.compile(r"^(\s+at |Time taken|spark\.|dsquery\.).*\n", re.MULTILINE)


@dataclass(frozen=True)
class Job:
    suite: str
    query: Query
    script: str
    expected: list[str]  # rows as JSON
    seconds: float  # that psql took to get them


def tuning(quick: bool) -> str:
    """On a few rows, Spark's time goes into compiling code and planning anew."""
    on = str(not quick).lower()
    return (f"SET spark.sql.codegen.wholeStage = {on};\n"
            f"SET spark.sql.adaptive.enabled = {on};\n"
            f"SET spark.sql.constraintPropagation.enabled = {on};\n"
            f"SET spark.sql.shuffle.partitions = {1 if quick else 2};\n"
            f"SET spark.sql.autoBroadcastJoinThreshold = {-1 if quick else '10MB'};\n"
            "SET spark.sql.codegen.factoryMode = "
            f"{'NO_CODEGEN' if quick else 'FALLBACK'};\n")


def plain(value: object) -> object:
    """One form for what the two systems print differently."""
    if isinstance(value, str) and re.fullmatch(r"\\x[0-9a-f]*", value):
        return base64.b64encode(bytes.fromhex(value[2:])).decode()
    if isinstance(value, str) and re.match(r"[\d-]{10}T\d\d:", value):
        return datetime.fromisoformat(value)
    return value


def parse(rows: Iterable[str]) -> list[frozenset[tuple[str, object]]]:
    return [frozenset(zip(row, map(plain, row.values())))
            for row in json.loads(f"[{','.join(rows)}]", parse_float=Decimal)]


class Checker:
    def __init__(self, box: Sandbox) -> None:
        self.box = box
        self.spark = Spark(box, DATABASE)
        self.tally: dict[str, Counter[str]] = {}
        self.documented = " ".join((ROOT / "doc/scale-out.md").read_text().split())

    def record(self, suite: str, query: Query, outcome: str, detail: str = "") -> None:
        self.tally.setdefault(suite, Counter())[outcome] += 1
        if outcome == "failed":
            print(f"FAILED {suite}: {query.name}\n{query.settings}\n{query.text}\n"
                  f"  {detail[:1500]}", flush=True)

    def ask(self, query: Query, sql: str) -> tuple[str, str]:
        """The output and the error of SQL, in which :'q' is the query."""
        done = self.box.run("psql", "-XqAt", "-v", "ON_ERROR_STOP=1", "-d", DATABASE,
                            "-v", f"q={query.text}", input=query.settings + sql,
                            capture_output=True)
        return done.stdout, done.stderr if done.returncode else ""

    def judge_refusal(self, suite: str, query: Query, error: str) -> None:
        reason = re.search(r"cannot export .* to Spark\nDETAIL:  (.*)", error, re.S)
        if reason is None and suite == "generated" and "dsquery." in query.settings:
            return  # too strong for its model, in ds_eval too
        if reason is None or reason[1].splitlines()[0] not in self.documented:
            self.record(suite, query, "failed", f"not a documented refusal: {error}")
        elif query.refusal and query.refusal in error:
            self.record(suite, query, "passed")
        else:
            outcome = "refused" if query.may_refuse else "failed"
            self.record(suite, query, outcome, error)

    def export(self, suite: str, queries: Iterable[Query]) -> Iterator[Job]:
        for query in queries:
            script, error = self.ask(query, "SELECT ds_explain(:'q', false, 'spark')")
            if error:
                self.judge_refusal(suite, query, error)
                continue
            start = time.monotonic()
            rows, error = self.ask(
                query, "SELECT jsonb_build_object('holds', ds_holds(:'q'))"
                if "count(*) > 0 AS holds" in script else
                "SELECT ds_eval((SELECT :'q'::text))")
            if error or query.refusal:
                self.record(suite, query, "failed", error or "it was not refused")
            else:
                lines = rows.split("\n")
                yield Job(suite, query, script, [line for line in lines if line],
                          time.monotonic() - start)

    def judge(self, job: Job, output: str) -> None:
        found = parse(re.findall(r"^@row (.*)", output, re.MULTILINE))
        expected = parse(job.expected)
        if error := SPARK_ERROR.search(output):
            unfit = job.query.may_refuse and UNFIT.search(output)
            outcome = "stopped" if unfit else "failed"
            self.record(job.suite, job.query, outcome, error[0])
        elif found == expected or (not job.query.ordered
                                   and Counter(found) == Counter(expected)):
            self.record(job.suite, job.query, "passed")
        else:
            self.record(job.suite, job.query, "failed",
                        f"{len(found)} rows for {len(expected)}; "
                        f"missing {list(set(expected) - set(found))[:3]}, "
                        f"extra {list(set(found) - set(expected))[:3]}")
        if job.suite in ("benchmark", "cluster"):
            seconds = re.findall(r"Time taken: ([\d.]+)", output)
            print(f"{job.query.name}: {len(found)} rows, "
                  f"{job.seconds:.2f} s in ds_eval, "
                  f"{sum(map(float, seconds)):.1f} s in Spark")

    def run(self, jobs: list[Job], master: str) -> None:
        """Runs all in one start of Spark."""
        mark = "SET dsquery.test = next;\n"
        script = settings = ""
        for job in jobs:
            preamble, body = job.script.split("\n\n", 1)
            wanted = preamble + "\n" + tuning(quick=job.query.may_refuse)
            script += f"{mark}{wanted if wanted != settings else ''}{body}{PRINT}\n"
            settings = wanted
        self.spark.start(script + mark, *Spark.PAST_ERRORS, master=master).wait()
        output = self.spark.output()
        parts = output.split("dsquery.test\tnext\n")[1:-1]
        if len(parts) != len(jobs):
            sys.exit(f"Spark did not get through its script:\n{output[-5000:]}")
        for job, part in zip(jobs, parts):
            self.judge(job, part)

    def run_snapshots(self) -> None:
        for claim, holds, evidence in snapshots.findings(self.box, self.spark):
            told = SPARK_CHATTER.sub("", evidence)
            self.record("snapshots", Query(claim, "", ""),
                        "passed" if holds else "failed", told[-1500:])

    def run_on_cluster(self, query: Query) -> None:
        jobs = list(self.export("cluster", [query]))
        self.run(jobs, TWO_EXECUTORS)
        reads = self.spark.rows_read()
        print(f"{jobs[0].expected}; rows read by each executor: {reads}")
        shared = any(len(stage) == 2 for stage in reads)
        self.record("cluster", query, "passed" if shared else "failed",
                    "no table was read by both executors")


def main() -> int:
    parser = argument_parser(__doc__)
    parser.add_argument("--full", action="store_true",
                        help="n = 400,000, all language cases, 230 generated ones")
    parser.add_argument("--graph", type=Path, help="edges, as two numbers and a tab")
    parser.add_argument("--suites", help="which to run (%(default)s)",
                        default="edges,language,benchmark,generated,snapshots,cluster")
    options = parser.parse_args()
    size, step, queries = (400_000, 1, 230) if options.full else (4000, 7, 10)
    chosen = options.suites.split(",")
    with sandbox(Postgres(options.pg), options.sanitize) as box, box.server():
        box.create_database(DATABASE, sample=False)
        checker = Checker(box)
        sources = {"edges": suites.edges(box),
                   "language": islice(suites.language(box), 0, None, step),
                   "benchmark": islice(suites.benchmark(box, size), 0, None, step),
                   "generated": suites.generated(box)}
        jobs = [job for name, source in sources.items() if name in chosen
                for job in islice(checker.export(name, source),
                                  queries if name == "generated" else None)]
        if jobs:
            checker.run(jobs, LOCAL)
        if "snapshots" in chosen:
            checker.run_snapshots()
        if "cluster" in chosen:
            checker.run_on_cluster(suites.triangles(box, options.graph))
    for name, tally in checker.tally.items():
        print(f"{name}: " + ", ".join(f"{what} {n}" for what, n in tally.items()))
    total = sum(checker.tally.values(), Counter[str]())
    print(f"{total['passed']} passed, {total['failed']} failed")
    return 1 if total["failed"] or not total["passed"] else 0


if __name__ == "__main__":
    sys.exit(main())
