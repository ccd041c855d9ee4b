"""Measures the recall and the precision of ds_foreign_keys at a score of 0.5.

Each script makes a database, whose foreign keys are the right answers. They are
dropped, and one row in 10,000 of each is made an orphan, but at least one of five or
more. The search then runs three times: as it is, without unique indexes, and with names
that say nothing. TPC-H and the given scripts must reach 90% in the first. The server is
reached through the PG* variables.
"""

import argparse
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
TPCH = HERE.parent.parent / "bench/tpch/data.sql"
WANTED_SHARE = 0.9
DATABASE = "recall"

# Each is rolled back.
VARIANTS = {"as it is": "", "no unique indexes": "CALL marking.drop_indexes();",
            "no names": "CALL marking.hide_names();"}


def psql(*arguments: str | Path, database: str = DATABASE) -> str:
    return subprocess.check_output(
        ["psql", "-XqAt", "-v", "ON_ERROR_STOP=1", "-d", database,
         "-c", "SET client_min_messages = error", *arguments], text=True)


def load(script: Path, scale: float) -> None:
    psql("-c", f"DROP DATABASE IF EXISTS {DATABASE}",
         "-c", f"CREATE DATABASE {DATABASE}", database="postgres")
    psql("-c", "CREATE EXTENSION dsquery", "-v", f"sf={scale}", "-f", script)
    psql("-f", HERE / "marking.sql")


def measure(change: str, verbose: bool) -> tuple[int, int, int]:
    """How many keys were found, missed, and believed wrongly."""
    lines = psql("-c", f"BEGIN; {change}", "-c", "TABLE marking.verdicts").splitlines()
    verdicts = [line.partition("|")[0] for line in lines]
    for line, verdict in zip(lines, verdicts):
        if verbose and verdict != "found":
            print("   ", line.replace("|", " "), file=sys.stderr)
    return verdicts.count("found"), verdicts.count("missed"), verdicts.count("wrong")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scripts", nargs="*", type=Path, help="of further databases")
    parser.add_argument("--only", action="store_true", help="take no others")
    parser.add_argument("--scale", type=float, default=0.1, help="TPC-H's scale factor")
    parser.add_argument("--verbose", action="store_true", help="list the mistakes")
    options = parser.parse_args()
    own = [] if options.only else [TPCH, *sorted(HERE.glob("schemas/*.sql"))]
    passed = True
    print("| database | keys |", " | ".join(VARIANTS), "|")
    for script in [*options.scripts, *own]:
        load(script, options.scale)
        cells = []
        for change in VARIANTS.values():
            found, missed, wrong = measure(change, options.verbose)
            recall, precision = found / (found + missed), found / max(found + wrong, 1)
            if not change and script in [*options.scripts, TPCH]:
                passed &= min(recall, precision) >= WANTED_SHARE
            cells.append(f"{recall:.0%}, {precision:.0%}")
        name = script.parent.name if script == TPCH else script.stem
        print(f"| {name} | {found + missed} |", " | ".join(cells), "|", flush=True)
    return not passed


if __name__ == "__main__":
    sys.exit(main())
