"""The queries to export, each suite with its tables in a schema of its own."""

import csv
import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from run import random_cases

from tools.build import ROOT
from tools.sandbox import Sandbox

DATABASE = "spark"
HERE = Path(__file__).parent
TRIANGLES = """up = σ src < dst (e ∪ π dst, src (e));
γ count(*) → triangles
  (ρ a←src, b←dst (up) ⋈ ρ b←src, c←dst (up) ⋈ ρ a←src, c←dst (up))"""


@dataclass(frozen=True)
class Query:
    name: str
    text: str
    settings: str
    ordered: bool = False
    refusal: str | None = None  # a part of the error that it must get
    may_refuse: bool = False


def load(box: Sandbox, schema: str, *arguments: str | Path, rows: str = "") -> str:
    """Fills a new schema, and returns the SQL that chooses it."""
    settings = f"SET search_path = {schema}, public;"
    box.psql(DATABASE, "-c", f"CREATE SCHEMA {schema}; {settings}", *arguments,
             rows=rows)
    return settings


def edges(box: Sandbox) -> Iterator[Query]:
    """In edges.txt a case is a line "# name", any lines of options, and a query."""
    settings = load(box, "edges", "-f", HERE / "edges.sql")
    for case in ("\n" + (HERE / "edges.txt").read_text()).split("\n# ")[1:]:
        name, *lines = case.splitlines()
        own = [line for line in lines if line.startswith("SET ")]
        refusals = [line for line in lines if line.startswith("REFUSED ")]
        text = "\n".join(line for line in lines if line not in own + refusals)
        yield Query(name, text, settings + "".join(own), ordered=text.startswith("τ"),
                    refusal=refusals[0].removeprefix("REFUSED ") if refusals else None)


def language(box: Sandbox) -> Iterator[Query]:
    directory = ROOT / "test/language"
    settings = load(box, "language", "-f", directory / "schema.sql")
    for case in map(json.loads, (directory / "cases.jsonl").read_text().splitlines()):
        yield Query(case["id"], case["algebra"], settings, case["ordered"],
                    may_refuse=True)


def benchmark(box: Sandbox, size: int) -> Iterator[Query]:
    directory = ROOT / "bench/synthetic"
    settings = load(box, "benchmark", "-v", f"n={size}", "-f", directory / "data.sql")
    with open(directory / "queries.tsv") as lines:
        for case in csv.DictReader(lines, delimiter="\t"):
            yield Query(case["name"], case["algebra"], settings)


def generated(box: Sandbox) -> Iterator[Query]:
    """The differential test's queries, a few for each set of tables, without end."""
    for seed in count(1):
        cases = list(random_cases(seed, icu=False))[:10]
        schema = f"generated_{seed}"
        box.psql(DATABASE, rows="SET client_min_messages = warning;"
                 + cases[0].schema.script().replace("differential", schema))
        for i, case in enumerate(cases):
            settings = "".join(f"SET {name} = '{value}';"
                               for name, value in case.settings.items())
            text = case.text()[3:-3].replace("differential", schema)
            yield Query(f"seed {seed}, query {i}", text,
                        f"SET search_path = {schema}, public; {settings}",
                        may_refuse=True)


def triangles(box: Sandbox, graph: Path | None) -> Query:
    """On a file of edges, or else on a dense little graph."""
    rows = graph.read_text() if graph else "".join(
        f"{a}\t{b}\n" for a in range(400) for b in range(400) if (a + b * b) % 7 == 0)
    settings = load(box, "graph", "-f", ROOT / "bench/graph/data.sql", rows=rows)
    return Query("triangles", TRIANGLES,
                 settings + "SET min_parallel_table_scan_size = '64kB';")
