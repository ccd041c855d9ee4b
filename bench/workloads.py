"""The benchmark's tables and queries."""

import csv
import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

from bench.script import statements

HERE = Path(__file__).resolve().parent


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


@dataclass(frozen=True)
class Query:
    """One question, asked twice."""

    name: str
    algebra: str
    sql: str
    core: bool = False
    statement: str = ""  # ours, if that is more than a call of ds_eval

    @property
    def ours(self) -> str:
        return self.statement or f"SELECT * FROM ds_eval({literal(self.algebra)})"


@dataclass(frozen=True)
class Dataset:
    """A database, and the arguments and input with which psql fills it."""

    name: str
    arguments: tuple[str, ...]
    rows: str = ""


def synthetic(n: int, extra: bool = True) -> Dataset:
    scripts = ["data.sql", "extra.sql"] if extra else ["data.sql"]
    files = [f"--file={HERE}/synthetic/{script}" for script in scripts]
    return Dataset(f"{'synthetic' if extra else 'large'}_{n}", (f"--set=n={n}", *files))


def generated(folder: str, n: int) -> Dataset:
    return Dataset(f"{folder}_{n}",
                   (f"--set=n={n}", f"--file={HERE}/{folder}/data.sql"))


def tpch(scale: float) -> Dataset:
    return Dataset(f"tpch_{scale:g}".replace(".", "_"),
                   (f"--set=sf={scale}", f"--file={HERE}/tpch/data.sql"))


def graph(path: Path) -> Dataset:
    """An edge list as SNAP publishes them, in which "#" starts a comment."""
    edges = (re.findall(r"[^\s,]+", line.partition("#")[0])
             for line in path.read_text().splitlines())
    rows = "".join(dict.fromkeys("\t".join(edge) + "\n" for edge in edges if edge))
    name = f"graph_{hashlib.sha1(rows.encode()).hexdigest()[:8]}"
    return Dataset(name, (f"--file={HERE}/graph/data.sql",), rows)


def synthetic_queries() -> dict[str, Query]:
    with open(HERE / "synthetic/queries.tsv", encoding="utf-8") as file:
        return {row["name"]: Query(row["name"], row["algebra"], row["sql"],
                                   core=row["set"] == "core")
                for row in csv.DictReader(file, delimiter="\t")}


def paired_query(name: str, ours: str, sql: str) -> Query:
    if call := re.fullmatch(r"SELECT \* FROM ds_eval\(\$\$(.*)\$\$\)", ours, re.DOTALL):
        return Query(name, call[1], sql)
    return Query(name, "", sql, statement=ours)


def named_statements(script: str) -> dict[str, list[str]]:
    """Reads a script in which each "-- name:" line heads some statements."""
    text = (HERE / script).read_text(encoding="utf-8")
    _, *pieces = re.split(r"^-- ([\w-]+):.*", text, flags=re.MULTILINE)
    return {name: list(statements(body))
            for name, body in zip(pieces[::2], pieces[1::2])}


def paired_queries(script: str) -> dict[str, Query]:
    """Each is our statement, and then its SQL."""
    return {name: paired_query(name, *pair)
            for name, pair in named_statements(script).items()}


def plain_queries(script: str) -> list[Query]:
    """Each is SQL alone."""
    return [Query(name, "", sql, statement=sql)
            for name, (sql,) in named_statements(script).items()]


def from_folder(folder: Path) -> tuple[Dataset, list[Query]]:
    """Its data.sql makes the tables, and each other script is one query."""
    data = (folder / "data.sql").resolve()
    name = f"workload_{hashlib.sha1(bytes(data) + data.read_bytes()).hexdigest()[:8]}"
    texts = {path.stem: next(statements(path.read_text(encoding="utf-8-sig")))
             for path in sorted(folder.glob("*.sql")) if path.name != data.name}
    return (Dataset(name, (f"--file={data}",)),
            [Query(name, "", sql, statement=sql) for name, sql in texts.items()])
