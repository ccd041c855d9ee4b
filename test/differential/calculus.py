"""Random formulas of first-order logic with counting, and their meaning in SQL.

The SQL is the textbook's semantics to the letter: every variable ranges over the
active domain.  So the tables are small, and hold integers and no NULLs.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from random import Random

from datatypes import TYPES, Kind
from schema import Attribute, Schema, Table
from tree import Column, Formula, Rel, Scan

_SPELLINGS = {
    "and": ("and", "∧"),
    "or": ("or", "∨"),
    "->": ("->", "→"),
    "not": ("not", "¬"),
    "exists": ("exists", "∃"),
    "forall": ("forall", "∀"),
}
_INT4 = next(type_ for type_ in TYPES if type_.name == "int4")


@dataclass(frozen=True)
class _Part:
    """A subformula in both languages."""

    text: str
    sql: str


def random_graphs(rng: Random) -> Schema:
    """Make tables of one, two, two and three columns over a few integers."""
    spread = rng.choice((2, 3, 4, 5))
    tables = []
    for name, columns in (("p", "a"), ("e", "ab"), ("f", "ab"), ("t", "abc")):
        attributes = tuple(Attribute(column, _INT4, spread) for column in columns)
        rows = tuple(
            tuple(str(rng.randrange(spread)) for _ in columns)
            for _ in range(rng.choice((0, 1, 2, 3, 3, 4, 5)) * len(columns))
        )
        key = rng.choice((None, f"PRIMARY KEY ({', '.join(columns)})"))
        tables.append(Table(name, attributes, key, rows, rng.random() < 0.5))
    return Schema(tuple(tables))


def random_formula(rng: Random, schema: Schema) -> Rel:
    """Make a query or, with no columns, a sentence."""
    generator = _Generator(rng, schema)
    head = [next(generator.variables) for _ in range(rng.choice((0, 0, 1, 1, 2)))]
    body = generator.using(head, head, rng.randint(1, 3))
    named = [table for table in schema.tables if table.name in generator.named]
    domain = " UNION ".join(
        f"SELECT DISTINCT {a.name} FROM {t.name}" for t in named for a in t.attributes
    )
    targets = ", ".join(f"{variable}.v AS c{i}" for i, variable in enumerate(head))
    sql = f"WITH domain (v) AS ({domain}) SELECT {targets} {_where(head, body.sql)}"
    text = f"{', '.join(head)} | {body.text}" if head else body.text
    return Formula(
        tuple(
            Scan((), _columns([a.name for a in t.attributes]), 1, t.name) for t in named
        ),
        _columns(head),
        1,
        f"calculus {{ {text} }}",
        sql,
    )


def _columns(names: Sequence[str]) -> tuple[Column, ...]:
    return tuple(Column(name, Kind.INT, 1) for name in names)


def _where(variables: Sequence[str], condition: str) -> str:
    tables = ", ".join(f"domain {variable}" for variable in variables)
    return f"{'FROM ' if variables else ''}{tables} WHERE {condition}"


class _Generator:
    def __init__(self, rng: Random, schema: Schema) -> None:
        self.rng = rng
        self.schema = schema
        self.variables: Iterator[str] = (f"x{n}" for n in count(1))
        self.named: set[str] = set()

    def spell(self, word: str) -> str:
        return self.rng.choice(_SPELLINGS[word])

    def using(self, needed: list[str], scope: list[str], depth: int) -> _Part:
        """Make a formula in which each needed variable gets its type from an atom."""
        part = self.formula(scope, depth)
        for variable in needed:
            atom = self.atom(scope, variable)
            if self.rng.random() < 0.1:
                atom = self.negation(atom)
            part = self.connect(
                self.rng.choice(("and",) * 4 + ("or", "->")), atom, part
            )
        return part

    def formula(self, scope: list[str], depth: int) -> _Part:
        dice = self.rng.random()
        if not scope or (depth > 0 and dice < 0.4):
            return self.quantified(scope, depth)
        if depth <= 0:
            return self.comparison(scope) if dice < 0.2 else self.atom(scope)
        if dice < 0.6:
            return self.negation(self.formula(scope, depth - 1))
        left, right = (self.formula(scope, depth - 1) for _ in range(2))
        return self.connect(self.rng.choice(("and", "and", "or", "->")), left, right)

    def atom(self, scope: list[str], needed: str | None = None) -> _Part:
        table = self.rng.choice(self.schema.tables)
        self.named.add(table.name)
        terms = [self.rng.choice(scope * 5 + ["_", "1"]) for _ in table.attributes]
        if needed:
            terms[self.rng.randrange(len(terms))] = needed
        tests = [
            f"{attribute.name} = {term}{'.v' if term in scope else ''}"
            for attribute, term in zip(table.attributes, terms, strict=True)
            if term != "_"
        ]
        sql = f"EXISTS (SELECT FROM {table.name} WHERE {' AND '.join(tests) or 'true'})"
        return _Part(f"{table.name}({', '.join(terms)})", sql)

    def comparison(self, scope: list[str]) -> _Part:
        left, right = self.rng.choice(scope), self.rng.choice(scope)
        operator = self.rng.choice(("=", "<>"))
        return _Part(f"{left} {operator} {right}", f"{left}.v {operator} {right}.v")

    def negation(self, part: _Part) -> _Part:
        return _Part(f"{self.spell('not')} ({part.text})", f"NOT ({part.sql})")

    def connect(self, word: str, left: _Part, right: _Part) -> _Part:
        sql = f"NOT ({left.sql}) OR" if word == "->" else f"{left.sql} {word}"
        return _Part(
            f"({left.text} {self.spell(word)} {right.text})", f"({sql} {right.sql})"
        )

    def quantified(self, scope: list[str], depth: int) -> _Part:
        word = self.rng.choice(("exists", "exists", "forall", "count"))
        many = word != "count" and self.rng.random() < 0.3
        bound = [next(self.variables) for _ in range(2 if many else 1)]
        body = self.using(bound, scope[-2:] + bound, depth - 1)
        if word == "exists":
            text, sql = self.spell(word), f"EXISTS (SELECT {_where(bound, body.sql)})"
        elif word == "forall":
            failing = _where(bound, f"NOT ({body.sql})")
            text, sql = self.spell(word), f"NOT EXISTS (SELECT {failing})"
        else:
            n, modulus = self.rng.randrange(4), self.rng.randint(2, 3)
            test, native = self.rng.choice(
                (
                    (f">= {n}",) * 2,
                    (f"{n % modulus} mod {modulus}", f"% {modulus} = {n % modulus}"),
                )
            )
            text = f"{self.spell('exists')}[{test}]"
            sql = f"(SELECT count(*) {native} {_where(bound, body.sql)})"
        return _Part(f"({text} {', '.join(bound)} ({body.text}))", sql)
