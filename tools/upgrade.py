"""What an earlier release stored must open whole in this one, and its manual must hold.

test/upgrade/VERSION/store.sql is run under that release. read.sql must then print
read.out: under that release, under this one before and after the update, and in a
database restored from either one's dump.
"""

import difflib
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tools import examples
from tools.build import ROOT, build_release, output
from tools.sandbox import Sandbox

RELEASES = {"0.1.0": "13cc7c4"}

OBJECTS = """
SELECT pg_describe_object(classid, objid, 0),
       obj_description(objid, classid::regclass::text),
       (SELECT pg_get_functiondef(p.oid) FROM pg_proc p
        WHERE (p.tableoid, p.oid) = (classid, objid) AND prokind <> 'a')
FROM pg_depend JOIN pg_extension e ON e.oid = refobjid AND extname = 'dsquery'
WHERE deptype = 'e' ORDER BY 1"""


@contextmanager
def release_installed(box: Sandbox, commit: str) -> Iterator[None]:
    """New connections get that release's files, for a while."""
    with tempfile.TemporaryDirectory() as old, tempfile.TemporaryDirectory() as new:
        build_release(box.postgres, commit, Path(old))
        names = [path.relative_to(old) for path in Path(old).rglob("*")
                 if path.is_file()]
        for name in names:
            shutil.move(box.installation / name, Path(new, name.name))
            shutil.copy(old / name, box.installation / name)
        try:
            yield
        finally:
            for name in names:
                (box.installation / name).unlink()
                shutil.move(Path(new, name.name), box.installation / name)


def difference(stage: str, expected: str, found: str) -> str:
    lines = difflib.unified_diff(expected.splitlines(), found.splitlines(), "expected",
                                 stage, lineterm="")
    return "".join(f"{line}\n" for line in lines)


def dump(box: Sandbox, database: str) -> Path:
    path = box.home / f"{database}.sql"
    box.run("pg_dump", "--file", path, database, check=True)
    return path


def restore(box: Sandbox, database: str, script: Path) -> str:
    box.psql("postgres", "-c", f"CREATE DATABASE {database}")
    done = box.run("psql", "-Xq", "-v", "ON_ERROR_STOP=1", "-f", script, database,
                   capture_output=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return database


def check(box: Sandbox, commit: str, directory: Path) -> str:
    """What went wrong, or nothing."""
    def read(stage: str, database: str, script: str = "read") -> str:
        return difference(stage, (directory / f"{script}.out").read_text().strip(),
                          box.psql(database, "-f", directory / f"{script}.sql"))

    with release_installed(box, commit):
        box.create_database("stored", sample=False)
        box.psql("stored", "-f", directory / "store.sql")
        problems = read("under the release", "stored")
        old_dump = dump(box, "stored")
    old_restored = restore(box, "from_old_dump", old_dump)
    problems += read("from the release's dump", old_restored)
    problems += read("before the update", "stored")
    problems += read("made before the update", "stored", "between")
    box.psql("stored", "-c", "ALTER EXTENSION dsquery UPDATE")
    problems += read("after the update", "stored")
    new_restored = restore(box, "from_new_dump", dump(box, "stored"))
    problems += read("from a dump after the update", new_restored)
    for database in ("stored", old_restored, new_restored):
        problems += read(f"the upgrade steps in {database}", database, "steps")
    box.create_database("fresh", sample=False)
    return problems + difference("the updated extension",
                                 box.psql("fresh", "-c", OBJECTS),
                                 box.psql("stored", "-c", OBJECTS))


def check_manual(box: Sandbox, commit: str) -> str:
    """Runs that release's examples, on its sample. An error may be worded anew."""
    def text(path: str) -> str:
        return output("git", "-C", ROOT, "show", f"{commit}:{path}")

    problems = ""
    paths = output("git", "-C", ROOT, "ls-tree", "-r", "--name-only", commit).split()
    for page in (path for path in paths if path.endswith(".md")):
        with box.scratch_database(sample=False) as database:
            box.psql(database, rows=text("demo/sample.sql"))
            outcomes = examples.run_page(box, database, text(page))
        problems += "".join(f"{commit}:{page}:{outcome.line}: {outcome.problem()}"
                            for outcome in outcomes
                            if outcome.problem() and not outcome.failed_as_meant)
    return problems
