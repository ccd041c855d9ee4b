"""Measures ds_counterexample on mutants of model answers over the Chinook database.

Each answer is changed in one place: a comparison, a join's kind, a dropped condition, a
missing DISTINCT, or its rows written out. Every counterexample is loaded, and checked
with PostgreSQL's own executor. The server is reached through the PG* variables.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
WANTED_SHARE = 0.95
SECONDS = 2

COMPARISONS = ["=", "<>", "<", "<=", ">", ">="]
COMPARISON = r"(?<= )(<>|[<>]=?|=)(?= )"
JOINS = [["⋈", "⟕", "⟖", "⟗"], ["⋉", "▷"],
         ["JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"]]
TERM = r"(?:interval |'[^']*'|\((?:[^()]|\([^()]*\))*\)|[\w.*]|\s[-*/]\s)+"
CONDITION = re.compile(
    rf"(?i)(?<![\w.]){TERM} (?:(?:<>|[<>]=?|=|like) {TERM}|is (?:not )?null)")


@dataclass
class Answer:
    text: str
    rewritings: list[str] = field(default_factory=list)
    equivalent: set[str] = field(default_factory=set)


@dataclass
class Mutant:
    kind: str
    name: str
    text: str


def sql(script: str) -> str:
    return subprocess.run(["psql", "-XqAt", "-v", "ON_ERROR_STOP=1"], input=script,
                          text=True, check=True, stdout=subprocess.PIPE).stdout.strip()


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def read_answers(path: Path) -> Iterator[Answer]:
    for paragraph in path.read_text(encoding="utf-8").split("\n\n"):
        first, *rest = paragraph.strip().split("\n")
        if not first.startswith("#"):
            yield Answer(first, [line[2:] for line in rest if line[0] == "="],
                         {name for line in rest if line[0] == "~"
                          for name in line[2:].split("; ")})


def replacements(kind: str, text: str, pattern: str | re.Pattern[str],
                 others: list[str]) -> Iterator[Mutant]:
    for n, match in enumerate(re.finditer(pattern, text), 1):
        for other in others:
            if other != match[0]:
                yield Mutant(kind, f"{n}. {match[0].strip()} to {other or 'nothing'}",
                             text[:match.start()] + other + text[match.end():])


def hard_coded(text: str) -> Mutant:
    """The answer's present rows, under its own types."""
    twin = sql(f"SELECT ds_sql({literal(text)})")
    types = [line.split("|")[1] for line in sql(rf"{twin} \gdesc").splitlines()]
    nulls = ", ".join(f"NULL::{name}" for name in types)
    rows = sql(f"""SELECT string_agg(format('(%s), ', (
                       SELECT string_agg(quote_nullable(value), ', ')
                       FROM json_each_text(to_json(t.*)))), '') FROM ({twin}) t""")
    return Mutant("hard-coded result", "hard-coded",
                  f"VALUES {rows}({nulls}) EXCEPT ALL VALUES ({nulls})")


def mutants_of(text: str) -> Iterator[Mutant]:
    yield from replacements("comparison", text, COMPARISON, COMPARISONS)
    for kinds in JOINS:
        yield from replacements("join's kind", text, "|".join(kinds), kinds)
    yield from replacements("dropped condition", text, CONDITION, ["true"])
    yield from replacements("missing DISTINCT", text, "DISTINCT ", [""])
    if text.startswith("π"):
        yield Mutant("missing DISTINCT", "bag", f"bag {{ {text} }}")
    yield hard_coded(text)


def is_valid(mutant: Mutant) -> bool:
    return not subprocess.run(["psql", "-Xq", "-v", "ON_ERROR_STOP=1"], text=True,
                              input=f"SELECT ds_sql({literal(mutant.text)})",
                              capture_output=True).returncode


def search(query: str, model: str, seed: float) -> tuple[str, float]:
    """What confirmed() says of the counterexample, and the seconds that it took."""
    query, model = literal(query), literal(model)
    lines = sql(rf"""
        SELECT FROM setseed({seed});
        SELECT (SELECT tables FROM ds_counterexample({query}, {model}, {SECONDS})),
               extract(epoch FROM clock_timestamp() - now()) AS took \gset
        \if :{{?tables}} \else \set tables null \endif
        SELECT json_build_array(confirmed(nullif(:'tables'::jsonb, 'null'),
                                          ds_sql({query}), ds_sql({model})), :took)""")
    verdict, took = json.loads(lines)
    return verdict, took


@dataclass
class Tally:
    tried: Counter[str] = field(default_factory=Counter)
    found: Counter[str] = field(default_factory=Counter)
    seconds: list[float] = field(default_factory=list)
    equivalents: int = 0
    wrong: int = 0

    def add_equivalent(self, name: str, verdict: str) -> None:
        self.equivalents += 1
        if verdict != "none":
            self.wrong += 1
            print(f"  {name}: equivalent, and yet {verdict}", flush=True)

    def add_mutant(self, mutant: Mutant, verdict: str, took: float) -> None:
        self.tried[mutant.kind] += 1
        self.wrong += verdict.startswith("WRONG")
        if verdict.endswith(" rows") and took <= SECONDS:
            self.found[mutant.kind] += 1
            self.seconds.append(took)
        else:
            print(f"  {mutant.name}: {verdict} after {took:.1f} s", flush=True)

    def report(self) -> None:
        for kind, count in self.tried.items():
            print(f"{kind:20} {self.found[kind]:4} of {count}")
        print(f"{'all':20} {self.found.total():4} of {self.tried.total()}, in a median "
              f"of {statistics.median(self.seconds):.2f} s and at most "
              f"{max(self.seconds):.2f} s")
        print(f"{self.equivalents} equivalent queries; {self.wrong} wrong reports")


def mark(answer: Answer, seed: float, tally: Tally) -> None:
    print(answer.text[:86], flush=True)
    for text in answer.rewritings:
        tally.add_equivalent(text, search(text, answer.text, seed)[0])
    for mutant in filter(is_valid, mutants_of(answer.text)):
        verdict, took = search(mutant.text, answer.text, seed)
        if mutant.name in answer.equivalent:
            tally.add_equivalent(mutant.name, verdict)
        else:
            tally.add_mutant(mutant, verdict, took)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chinook", type=Path, help="Chinook's script for PostgreSQL")
    parser.add_argument("--seed", type=float, default=0.5)
    parser.add_argument("--empty", action="store_true",
                        help="empty the tables, so that all rows must be made up")
    options = parser.parse_args()
    sql("CREATE DATABASE mutants")
    os.environ["PGDATABASE"] = "mutants"
    sql("CREATE EXTENSION dsquery")
    sql(options.chinook.read_text(encoding="utf-8") + "; ANALYZE")
    sql((HERE.parent / "sql/confirm.sql").read_text(encoding="utf-8"))
    if options.empty:
        sql("TRUNCATE artist, employee, genre, media_type, playlist CASCADE")
    tally = Tally()
    for answer in read_answers(HERE / "answers.txt"):
        mark(answer, options.seed, tally)
    tally.report()
    return tally.wrong > 0 or tally.found.total() < WANTED_SHARE * tally.tried.total()


if __name__ == "__main__":
    sys.exit(main())
