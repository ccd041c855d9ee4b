#!/usr/bin/env python3
"""Checks that a DSA decides random sentences under a degree bound, as Theorem 7 says.

It works in the database that PG* names.  Each sentence must get SQL's answer on several
graphs and under each plan, by a program that is a DSA and can be read back.  Under too
low a bound it may fail, but not err.  A failure is printed as a psql script.
"""

import argparse
import json
import sys
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from random import Random
from statistics import median_high

from psql import CONNECTION_FAILURE, Connection, SqlError
from sentence import TABLES, Sentence, Shape, random_sentence, random_tables

_PLANS = ("literal", "rounds", "fast")
_PURPOSES = {"far count", "guess", "pairs of types", "rare count"}
_FULL_RUN = 100
_OVER_THE_BOUND = "53400"
_OUTCOMES = {"54001": "too large", "0A000": "not supported"}
_CREATE = "".join(
    f"CREATE TEMP TABLE {name} ({', '.join(f'{c} int' for c in columns)});\n"
    for name, columns in TABLES.items()
)


class MismatchError(Exception):
    """dsquery did not do what the theorem promises."""


@dataclass
class Trials:
    """Runs sentences, and keeps figures about them."""

    shape: Shape
    degree: int
    connection: Connection = field(default_factory=Connection)
    script: str = ""
    census: Counter[str] = field(default_factory=Counter)
    figures: dict[str, list[float]] = field(default_factory=dict)

    def ask(self, query: str, model: str, degree: int, plan: str) -> str:
        """Return the lines of the answer under those settings."""
        statements = (
            f"SET dsquery.model = {model}; SET dsquery.max_degree = {degree};"
            f" SET dsquery.plan = {plan};\n{query};\n"
        )
        self.script += statements
        return "\n".join(row[0] or "" for row in self.connection.query(statements).rows)

    def fill(self, tables: str) -> None:
        """Give the tables other rows."""
        self.script = _CREATE + tables
        self.connection.query(tables)

    def note(self, figure: str, value: float) -> None:
        """Add one to those of its name."""
        self.figures.setdefault(figure, []).append(value)

    def check_program(self, text: str, degree: int, plan: str) -> None:
        """Require a DSA."""
        start = time.monotonic()
        self.ask(f"SELECT count(*) FROM ds_explain({text})", "dsa", degree, plan)
        self.note("ms to plan and explain", round(1000 * (time.monotonic() - start)))
        query = f"SELECT ds_explain({text}, format => 'json')"
        program = json.loads(self.ask(query, "dsa", degree, plan))
        reducers = [r for step in program["rounds"] for r in step["reducers"]]
        kinds = {reducer["kind"] for reducer in reducers} - {"automaton"}
        if program["model"] != "dsa" or program["extended"] or kinds:
            raise MismatchError("the program is no DSA")
        purposes = {reducer.get("purpose") for reducer in reducers}
        self.census.update(purposes & _PURPOSES)
        self.note(f"rounds under {plan}", len(program["rounds"]))
        self.note("registers", max((r["registers"] for r in reducers), default=0))

    def answers(self, text: str, degree: int, plan: str) -> Iterator[str]:
        """Yield those of the sentence, of a lower bound and of its printed machine."""
        start = time.monotonic()
        yield self.ask(f"SELECT ds_holds({text})", "dsa", degree, plan)
        self.note("ms to decide", round(1000 * (time.monotonic() - start)))
        try:
            yield self.ask(f"SELECT ds_holds({text})", "dsa", max(degree // 2, 1), plan)
        except SqlError as error:
            if error.sqlstate != _OVER_THE_BOUND:
                raise
            self.census["over the bound"] += 1
        if plan == _PLANS[-1]:
            lines = f"ds_explain({text}, format => 'machine') line"
            query = f"SELECT ds_holds(string_agg(line, e'\\n')) FROM {lines}"
            yield self.ask(query, "dsa", degree, plan)

    def compare(self, sentence: Sentence, degree: int, plan: str) -> None:
        """Require the answer of its SQL."""
        truth = self.ask(sentence.sql, "dstj", 0, "fast")
        self.census[f"answer {truth}"] += 1
        for answer in self.answers(f"$${sentence.text}$$", degree, plan):
            if answer != truth:
                raise MismatchError(f"the answer is {answer}, and should be {truth}")

    def check(self, seed: int) -> None:
        """Try one sentence.  Where SQL cannot say what NULLs do, a DSTJ does."""
        rng = Random(seed)
        wild = seed % 5 == 0
        degree = rng.randint(1, self.degree)
        sentence = random_sentence(rng, self.shape, wild=wild)
        if wild:
            sentence = Sentence(sentence.text, f"SELECT ds_holds($${sentence.text}$$)")
        nulls = "".join(TABLES) if wild else "n"
        for plan in _PLANS:
            self.fill(random_tables(rng, degree, nulls=nulls))
            self.check_program(f"$${sentence.text}$$", degree, plan)
            self.compare(sentence, degree, plan)

    def outcome(self, seed: int) -> str:
        """Try one sentence, and print what went wrong."""
        try:
            self.check(seed)
        except (MismatchError, SqlError) as error:
            print(f"-- seed {seed}: {error}\n{self.script}", flush=True)
            sqlstate = error.sqlstate if isinstance(error, SqlError) else ""
            if sqlstate == CONNECTION_FAILURE:
                self.connection.reconnect()
                self.connection.query(_CREATE)
            return _OUTCOMES.get(sqlstate, "failed")
        return "passed"


def main() -> int:
    """Run the sentences, and end with a line that counts the outcomes."""
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default, meaning in (
        ("sentences", 150, "how many"),
        ("seed", 1, "that of the first"),
        ("variables", 3, "how many may be in scope, up to 6"),
        ("quantifiers", 5, "how many a sentence may bind in all"),
        ("atoms", 8, "about how many atoms and comparisons it may have"),
        ("degree", 4, "the greatest bound"),
    ):
        parser.add_argument(f"--{name}", type=int, default=default, help=meaning)
    parser.add_argument("--shadows", action="store_true", help="bind names in scope")
    options = parser.parse_args()
    trials = Trials(
        Shape(options.variables, options.quantifiers, options.atoms, options.shadows),
        options.degree,
    )
    trials.connection.query(_CREATE)
    seeds = range(options.seed, options.seed + options.sentences)
    tally = Counter(map(trials.outcome, seeds))
    for figure, values in trials.figures.items():
        print(f"{figure}: median {median_high(values)}, most {max(values)}")
    print(", ".join(f"{n} × {trait}" for trait, n in sorted(trials.census.items())))
    if options.sentences >= _FULL_RUN and (lacking := _PURPOSES - set(trials.census)):
        print("never occurred:", ", ".join(lacking))
        tally["failed"] += len(lacking)
    outcomes = ("passed", *_OUTCOMES.values(), "failed")
    print(", ".join(f"{tally[outcome]} {outcome}" for outcome in outcomes))
    return 0 if set(tally) == {"passed"} else 1


if __name__ == "__main__":
    sys.exit(main())
