"""A query with loops: its text, and the statements that give its right answer.

Those know nothing of deltas.  They compute each definition afresh from whole tables
until none changes.  WITH RECURSIVE is its own right answer.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from loop_graphs import Graphs
from loop_terms import Term

_MAX_PASSES = 200


@dataclass(frozen=True)
class Definition:
    """A relation that recurs.  A column's first letter says what type it has."""

    name: str
    columns: tuple[str, ...]
    term: Term
    start: Term | None = None  # of an iteration
    times: int = 0

    def terms(self) -> list[Term]:
        """Return its start, if it has one, and its term."""
        return [self.start, self.term] if self.start else [self.term]

    def algebra(self) -> str:
        """Return its statement."""
        if self.start:
            steps = f"then {self.term.text()} times {self.times}"
            return f"iterate {self.name} = {self.start.text()} {steps};"
        return f"recursive {self.name} = {self.term.text()};"

    def simpler(self) -> Iterator[Definition]:
        """Yield it with an operator or an iteration less."""
        yield from (replace(self, term=term) for term in self.term.simpler())
        if self.start:
            yield from (replace(self, start=term) for term in self.start.simpler())
        if self.times:
            yield replace(self, times=self.times - 1)


# Definitions that may use one another, and those of earlier strata.
Stratum = tuple[Definition, ...]


@dataclass(frozen=True)
class Program:
    """The notation is "sets", "bags", "datalog" or "SQL"."""

    notation: str
    strata: tuple[Stratum, ...]
    query: Term
    columns: tuple[str, ...]
    traits: frozenset[str]

    def definitions(self) -> list[Definition]:
        """Return those of all strata."""
        return [definition for stratum in self.strata for definition in stratum]

    def terms(self) -> list[Term]:
        """Return all the terms, inputs first."""
        roots = [term for d in self.definitions() for term in d.terms()]
        return [term for root in (*roots, self.query) for term in root.walk()]

    def text(self) -> str:
        """Return the query under test."""
        if self.notation == "SQL":
            return f"{self._with_recursive()}\n{self.query.sql()[1:-1]}"
        if self.notation == "datalog":
            rules = (definition.term.text() for definition in self.definitions())
            return "\n".join(("datalog {", *rules, self.query.text(), "}"))
        helpers = dict.fromkeys(
            f"{term.helper} = {term.body()};" for term in self.terms() if term.helper
        )
        loops = (definition.algebra() for definition in self.definitions())
        text = "\n".join((*helpers, *loops, self.query.text()))
        return f"bag {{ {text} }}" if self.notation == "bags" else text

    def _with_recursive(self) -> str:
        items = ",\n".join(
            f"{d.name} ({', '.join(d.columns)}) AS {d.term.sql()}"
            for d in self.definitions()
        )
        return f"WITH RECURSIVE {items}"

    def _size_checks(self, max_rows: int) -> str:
        """Return what fails if a recursion is long, however little of it is read."""
        if "endless" in self.traits:
            return ""
        tests = " OR ".join(
            f"EXISTS (SELECT FROM {d.name} OFFSET {max_rows})"
            for d in self.definitions()
        )
        return (
            f"DO $do$ BEGIN IF ({self._with_recursive()} SELECT {tests})\n"
            "THEN RAISE program_limit_exceeded; END IF; END $do$;"
        )

    def native(self, graphs: Graphs, max_rows: int) -> str:
        """Return what gives the right answer, or fails with 54000 if it is too long."""
        if self.notation == "SQL":
            answer = f"SELECT * FROM ({self.text()}) answer LIMIT {max_rows};"
            return f"{self._size_checks(max_rows)}\n{answer}"
        tables = (
            f"CREATE TEMP TABLE {d.name} "
            f"({', '.join(f'{c} {graphs.type_of(c[0])}' for c in d.columns)});"
            for d in self.definitions()
        )
        loops = "\n".join(_solution(stratum, max_rows) for stratum in self.strata)
        block = f"DO $do$ DECLARE changed bool; size int; BEGIN\n{loops}\nEND $do$;"
        distinct = "" if self.notation == "bags" else "DISTINCT"
        answer = f"SELECT {distinct} * FROM {self.query.sql()} q LIMIT {max_rows};"
        return "\n".join((*tables, block, answer))

    def simpler(self) -> Iterator[Program]:
        """Yield it with a definition or an operator less."""
        yield from (replace(self, query=query) for query in self.query.simpler())
        for definition in self.definitions():
            yield self._replacing(definition, ())
            yield from (self._replacing(definition, (d,)) for d in definition.simpler())

    def _replacing(self, old: Definition, new: Stratum) -> Program:
        strata = (
            tuple(d for own in stratum for d in (new if own is old else (own,)))
            for stratum in self.strata
        )
        return replace(self, strata=tuple(filter(None, strata)))


def _assignment(name: str, term: Term, max_rows: int) -> str:
    """Replace a table's rows, and note whether that has changed it."""
    return f"""\
  WITH new AS (SELECT * FROM {term.sql()} q LIMIT {max_rows}),
    gone AS (DELETE FROM {name}), added AS (INSERT INTO {name} TABLE new)
  SELECT count(*), changed OR count(*) <> (SELECT count(*) FROM {name})
    OR EXISTS (TABLE new EXCEPT ALL TABLE {name}) INTO size, changed FROM new;
  IF size = {max_rows} THEN RAISE program_limit_exceeded; END IF;"""


def _solution(stratum: Stratum, max_rows: int) -> str:
    steps = "\n".join(_assignment(d.name, d.term, max_rows) for d in stratum)
    first = stratum[0]
    if first.start:
        start = _assignment(first.name, first.start, max_rows)
        return f"{start}\nFOR pass IN 1..{first.times} LOOP\n{steps}\nEND LOOP;"
    return f"""\
FOR pass IN 1..{_MAX_PASSES} LOOP
  changed := false;
{steps}
  EXIT WHEN NOT changed;
  IF pass = {_MAX_PASSES} THEN RAISE program_limit_exceeded; END IF;
END LOOP;"""
