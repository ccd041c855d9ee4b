"""Runs the tests on throwaway servers, and ends with the line "N passed, N failed".

Name suites or single tests to run only those: regress, regress/join, isolation, tap,
docs, docs/README, differential, fuzz, bench, upgrade. What pg_regress and the isolation
tester printed is left in results/, and the logs of a failed run in log/.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from multiprocessing.pool import ThreadPool
from pathlib import Path
from queue import SimpleQueue
from typing import NamedTuple

from tools import debian, examples, upgrade
from tools.build import ROOT, Postgres, has_commit
from tools.sandbox import Sandbox, argument_parser, sandbox

REPORT_LINES = 80
QUERIES = 1000
CACHED_QUERIES = 500
SENTENCES = 40
MOST_SERVERS = 4


class Skip(Exception):
    """This PostgreSQL lacks a tool that the test needs."""


# A test returns what went wrong, or nothing.
Test = Callable[[Sandbox], str]


class Outcome(NamedTuple):
    name: str
    seconds: float = 0
    problem: str = ""
    skipped: str = ""  # the reason


def failure(done: subprocess.CompletedProcess[str]) -> str:
    return f"{done.stdout}exit status {done.returncode}\n" if done.returncode else ""


def installcheck(box: Sandbox, env: dict[str, str], **chosen: str) -> str:
    """Runs the part of "make installcheck" that the given variables choose."""
    variables = {"PG_CONFIG": str(box.bindir / "pg_config"),
                 "REGRESS": "", "ISOLATION": "", "TAP_TESTS": "", **chosen}
    done = box.run("make", "--silent", "installcheck",
                   *(f"{name}={value}" for name, value in variables.items()),
                   as_server=True, env=env, stdout=subprocess.PIPE,
                   stderr=subprocess.STDOUT)
    if not done.returncode and (skip := re.search(r"\.\. skipped: (.*)", done.stdout)):
        raise Skip(skip[1])
    return failure(done)


def has_tool(box: Sandbox, path: str) -> bool:
    return (Path(box.postgres.config("pgxs")).parents[1] / "test" / path).exists()


def compare_output(box: Sandbox, directory: Path, **chosen: str) -> str:
    """Runs a driver that writes results and their differences into directory."""
    problem = installcheck(box, {}, **chosen)
    if (directory / "results").exists():
        shutil.copytree(directory / "results", ROOT / "results", dirs_exist_ok=True)
    diffs = directory / "regression.diffs"
    return problem and (diffs.exists() and diffs.read_text(errors="replace") or problem)


def regress(script: Path, box: Sandbox) -> str:
    return compare_output(box, box.tree, REGRESS=script.stem)


def isolation(spec: Path, box: Sandbox) -> str:
    if not has_tool(box, "isolation/pg_isolation_regress"):
        raise Skip("this PostgreSQL has no isolation tester")
    return compare_output(box, box.tree / "output_iso", ISOLATION=spec.stem)


def tap_variables(box: Sandbox) -> dict[str, str]:
    """For a PostgreSQL that was configured without TAP tests, as conda-forge's are."""
    if has_tool(box, "perl/PostgreSQL/Test/Cluster.pm"):
        return {}
    if not (modules := debian.tap_modules()):
        raise Skip("neither this PostgreSQL nor the system has the TAP modules")
    return {"enable_tap_tests": "yes", "PROVE": f"prove -I {modules}",
            "TESTDIR": str(box.tree)}


def tap(script: Path, box: Sandbox) -> str:
    problem = installcheck(box, box.preload, TAP_TESTS="1", **tap_variables(box),
                           PROVE_TESTS=str(script.relative_to(ROOT)))
    if problem and (box.tree / "tmp_check/log").exists():
        shutil.copytree(box.tree / "tmp_check/log", ROOT / "log", dirs_exist_ok=True)
    return problem


def docs(update: bool, page: Path, box: Sandbox) -> str:
    with box.scratch_database(sample=True) as database:
        outcomes = examples.run_page(box, database, page.read_text(encoding="utf-8"))
    if update:
        examples.update_page(page, outcomes)
    return "".join(f"{page.relative_to(ROOT)}:{outcome.line}: {outcome.problem()}"
                   for outcome in outcomes if outcome.problem())


def demo(box: Sandbox) -> str:
    with box.scratch_database(sample=True) as database:
        done = box.run(ROOT / "demo/run", env={"PGDATABASE": database},
                       stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                       stderr=subprocess.STDOUT)
    verdicts = set(re.findall(r"^ equal .*\n.*\n (\w)", done.stdout, re.MULTILINE))
    return failure(done) or ("" if verdicts == {"t"} else done.stdout)


def client(arguments: list[str], program: Path, box: Sandbox) -> str:
    """Runs a Python program that reaches the server through the PG* variables."""
    box.psql("postgres", "-c", "SET client_min_messages = warning",
             "-c", f'DROP DATABASE IF EXISTS "{program.stem}"')
    box.create_database(program.stem, sample=False)
    return failure(box.run(sys.executable, program, *arguments, cwd=ROOT,
                           env={"PGDATABASE": program.stem}, stdout=subprocess.PIPE,
                           stderr=subprocess.STDOUT))


def release(directory: Path, box: Sandbox) -> str:
    commit = upgrade.RELEASES[directory.name]
    if not has_commit(commit):
        raise Skip(f"this checkout lacks commit {commit}")
    return upgrade.check(box, commit, directory) + upgrade.check_manual(box, commit)


def reconfigure(box: Sandbox, cache: str, autovacuum: str) -> None:
    box.psql("postgres", "-c", "LOAD 'dsquery'",
             "-c", f"ALTER SYSTEM SET dsquery.column_cache = '{cache}'",
             "-c", f"ALTER SYSTEM SET autovacuum = {autovacuum}",
             "-c", "SELECT pg_reload_conf()")
    while box.psql("postgres", "-c", "SHOW autovacuum") != autovacuum:
        time.sleep(0.05)


def with_cache(test: Test, box: Sandbox) -> str:
    """Autovacuum's snapshots could keep a test's own vacuum from marking pages."""
    reconfigure(box, "64MB", autovacuum="off")
    try:
        return test(box)
    finally:
        await_server(box)
        reconfigure(box, "0", autovacuum="on")


def all_tests(options: argparse.Namespace) -> dict[str, Test]:
    differential = partial(client, ["--queries", str(options.queries or QUERIES),
                                    "--sql", str(options.sql)])
    sentences = partial(client, [] if options.queries else [f"--sentences={SENTENCES}"])
    fuzz = partial(client, ["--seconds", str(options.fuzz_seconds)])
    suites: list[tuple[str, Callable[[Path, Sandbox], str], str]] = [
        ("regress", regress, "sql/*.sql"),
        ("isolation", isolation, "test/specs/*.spec"),
        ("tap", tap, "test/t/*.pl"),
        ("docs", partial(docs, options.update_docs), "README.md"),
        ("docs", partial(docs, options.update_docs), "doc/*.md"),
        ("differential", differential, "test/differential/run.py"),
        ("differential", sentences, "test/differential/theorem7.py"),
        ("fuzz", fuzz, "test/fuzz/fuzz.py"),
        ("bench", partial(client, []), "test/bench/*.py"),
    ]
    tests: dict[str, Test] = {
        f"{suite}/{path.stem}": partial(run, path) for suite, run, pattern in suites
        for path in sorted(ROOT.glob(pattern)) if not path.match("dsquery--*")}
    tests["docs/demo"] = demo
    for version in upgrade.RELEASES:
        tests[f"upgrade/{version}"] = partial(release, ROOT / "test/upgrade" / version)
    tests["differential/cache"] = partial(
        client, ["--queries", str(options.queries or CACHED_QUERIES), "--sql",
                 str(options.sql), "--cached"], ROOT / "test/differential/run.py")
    # These come last: an earlier release would warn of the setting that they leave.
    for name in list(tests):
        if re.match("(regress|isolation|differential)/cache", name):
            tests[name] = partial(with_cache, tests.pop(name))
    return tests


def choose(tests: dict[str, Test], wanted: list[str]) -> dict[str, Test]:
    chosen = {} if wanted else tests
    for word in wanted:
        found = {name: test for name, test in tests.items()
                 if word in (name, *name.split("/"))}
        if not found:
            sys.exit(f'No suite or test is named "{word}".')
        chosen |= found
    return chosen


def await_server(box: Sandbox) -> None:
    """Waits out the recovery from a crash, so that only one test fails for it."""
    deadline = time.monotonic() + 60
    while box.run("pg_isready", "--quiet").returncode and time.monotonic() < deadline:
        time.sleep(0.2)


def run_test(box: Sandbox, name: str, test: Test) -> Outcome:
    await_server(box)
    start = time.monotonic()
    try:
        problem = test(box)
    except Skip as reason:
        return Outcome(name, skipped=str(reason))
    except (RuntimeError, subprocess.CalledProcessError) as error:
        problem = str(error)
    return Outcome(name, time.monotonic() - start, problem)


def run_tests(boxes: list[Sandbox], tests: dict[str, Test]) -> Iterator[Outcome]:
    """Begins the tests in their order. Each has a server to itself while it runs."""
    idle: SimpleQueue[Sandbox] = SimpleQueue()
    for box in boxes:
        idle.put(box)

    def run_when_idle(name: str) -> Outcome:
        box = idle.get()
        try:
            return run_test(box, name, tests[name])
        finally:
            idle.put(box)

    # Unlike an executor's, these threads do not hold up the exit after a signal.
    with ThreadPool(len(boxes)) as pool:
        yield from pool.imap_unordered(run_when_idle, tests)
    yield Outcome("server/no-crash", problem="".join(map(Sandbox.crash_reports, boxes)))


def report(outcome: Outcome) -> str:
    """Prints how a test went, and returns passed, failed or skipped."""
    if outcome.skipped:
        print(f"skipped {outcome.name}: {outcome.skipped}", flush=True)
        return "skipped"
    verdict = "FAILED" if outcome.problem else "ok"
    print(f"{verdict:7} {outcome.name:40} {outcome.seconds:6.1f} s", flush=True)
    if outcome.problem:
        show_problem(outcome.name, outcome.problem)
    return "failed" if outcome.problem else "passed"


def show_problem(name: str, problem: str) -> None:
    path = Path("log") / f"{name.replace('/', '-')}.txt"
    (ROOT / "log").mkdir(exist_ok=True)
    (ROOT / path).write_text(problem, encoding="utf-8")
    lines = problem.splitlines()
    if len(lines) > REPORT_LINES:
        lines[REPORT_LINES:] = [f"... the rest is in {path}"]
    print("\n".join(f"    {line}" for line in lines), flush=True)


def main() -> int:
    parser = argument_parser(__doc__)
    parser.add_argument("tests", nargs="*", help="suites or tests; by default, all")
    parser.add_argument("--queries", type=int,
                        help="how many each differential test generates")
    parser.add_argument("--sql", type=int, default=25,
                        help="what percentage of those are SQL")
    parser.add_argument("--fuzz-seconds", type=int, default=5)
    parser.add_argument("--jobs", type=int,
                        default=min(os.cpu_count() or 1, MOST_SERVERS),
                        help="how many tests run at once")
    parser.add_argument("--update-docs", action="store_true",
                        help="write what the examples print into their pages")
    options = parser.parse_args()
    tests = choose(all_tests(options), options.tests)
    postgres = Postgres(options.pg)

    with ExitStack() as stack:
        boxes = [stack.enter_context(sandbox(postgres, options.sanitize))
                 for _ in range(min(options.jobs, len(tests)))]
        for box in boxes:
            stack.enter_context(box.server())
        tally = Counter(map(report, run_tests(boxes, tests)))
        if tally["failed"]:
            for number, box in enumerate(boxes, 1):
                shutil.copy(box.log, ROOT / f"log/server-{number}.log")
    skipped = f", {tally['skipped']} skipped" if tally["skipped"] else ""
    print(f"{tally['passed']} passed, {tally['failed']} failed{skipped}")
    return 1 if tally["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
