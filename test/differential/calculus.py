"""Random formulas of first-order logic with counting, and their meaning in SQL.

The SQL is the textbook's semantics to the letter: every variable ranges over the
active domain.  So the tables are small, and hold integers.  Only those for the tuple
calculus have NULLs, and there a variable ranges over the distinct rows of its tables.
"""

from __future__ import annotations

import re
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
_CONDITIONS = (
    "{} + 1 < {}",
    "({} + 1) * 2 > {}",
    "{} % 2 = {} % 2",
    "{} between 1 and {}",
    "{} in (0, 2, {})",
    "{} not in (1, {})",
    "{} is distinct from {}",
    "nullif({}, {}) is null",
    "int4lt({}, {})",
    "({})::text like {} || '%'",
    "case when {} > 1 then true else {} = 0 end",
)
_VALUES = ("{} + 1", "{} - {}", "{} * {} % 3", "nullif({}, 1)")
_WITH_NULLS = ("m", "n")
_INT4 = next(type_ for type_ in TYPES if type_.name == "int4")


@dataclass(frozen=True)
class _Part:
    """A subformula in both languages."""

    text: str
    sql: str


def random_graphs(rng: Random) -> Schema:
    """Make tables of one to three columns over a few integers."""
    spread = rng.choice((2, 3, 4, 5))
    shapes = (("p", "a"), ("e", "ab"), ("f", "ab"), ("t", "abc"))
    tables = [_table(rng, name, columns, spread, 0) for name, columns in shapes]
    tables += [_table(rng, name, "ab", spread, 0.25) for name in _WITH_NULLS]
    return Schema(tuple(tables))


def _table(rng: Random, name: str, columns: str, spread: int, nulls: float) -> Table:
    attributes = tuple(Attribute(column, _INT4, spread) for column in columns)
    rows = tuple(
        tuple(
            None if rng.random() < nulls else str(rng.randrange(spread))
            for _ in columns
        )
        for _ in range(rng.choice((0, 1, 2, 3, 3, 4, 5)) * len(columns))
    )
    key = None if nulls else rng.choice((None, f"PRIMARY KEY ({', '.join(columns)})"))
    return Table(name, attributes, key, rows, rng.random() < 0.5)


def random_formula(rng: Random, schema: Schema) -> Rel:
    """Make a query or, with no columns, a sentence."""
    generator = rng.choice((_Generator, _Generator, _TupleGenerator))(rng, schema)
    names, query = generator.query()
    named = [table for table in schema.tables if table.name in generator.named]
    word = "" if names and rng.random() < 0.5 else "calculus "
    return Formula(
        tuple(
            Scan((), _columns([a.name for a in t.attributes]), 1, t.name) for t in named
        ),
        _columns(names),
        1,
        f"{word}{{ {query.text} }}",
        query.sql,
    )


def _columns(names: Sequence[str]) -> tuple[Column, ...]:
    return tuple(Column(name, Kind.INT, 1) for name in names)


def _select(items: Sequence[_Part], formula: str, clauses: str) -> _Part:
    if not items:
        return _Part(formula, f"SELECT {clauses}")
    targets = ", ".join(f"{item.sql} AS c{i}" for i, item in enumerate(items))
    return _Part(
        f"{', '.join(item.text for item in items)} | {formula}",
        f"SELECT DISTINCT {targets} {clauses}",
    )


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

    def query(self) -> tuple[list[str], _Part]:
        """Return the names of the columns, and the query without its braces."""
        head = [next(self.variables) for _ in range(self.rng.choice((0, 0, 1, 1, 2)))]
        body = self.using(head, head, self.rng.randint(1, 3))
        items = [_Part(variable, f"{variable}.v") for variable in head]
        names = list(head)
        if head and self.rng.random() < 0.2:
            value = self.fill(_VALUES, head)
            items.append(_Part(f"{value.text} -> s", value.sql))
            names.append("s")
        domain = " UNION ".join(
            f"SELECT DISTINCT {a.name} FROM {t.name}"
            for t in self.schema.tables
            if t.name in self.named
            for a in t.attributes
        )
        query = _select(items, body.text, _where(head, body.sql))
        return names, _Part(query.text, f"WITH domain (v) AS ({domain}) {query.sql}")

    def operand(self, scope: list[str]) -> _Part:
        variable = self.rng.choice(scope)
        return _Part(variable, f"{variable}.v")

    def fill(self, patterns: Sequence[str], scope: list[str]) -> _Part:
        pattern = self.rng.choice(patterns)
        left, right = self.operand(scope), self.operand(scope)
        return _Part(
            pattern.format(left.text, right.text), pattern.format(left.sql, right.sql)
        )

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
            return self.comparison(scope) if dice < 0.3 else self.atom(scope)
        if dice < 0.6:
            return self.negation(self.formula(scope, depth - 1))
        left, right = (self.formula(scope, depth - 1) for _ in range(2))
        return self.connect(self.rng.choice(("and", "and", "or", "->")), left, right)

    def argument(self, scope: list[str]) -> _Part | None:
        dice = self.rng.random()
        if dice < 0.1:
            return self.fill(_VALUES, scope)
        if dice < 0.2:
            return _Part("1", "1")
        return None if dice < 0.3 else self.operand(scope)

    def atom(self, scope: list[str], needed: str | None = None) -> _Part:
        table = self.rng.choice(
            [table for table in self.schema.tables if table.name not in _WITH_NULLS]
        )
        self.named.add(table.name)
        terms = {a.name: self.argument(scope) for a in table.attributes}
        if needed:
            terms[self.rng.choice(list(terms))] = self.operand([needed])
        given = [(column, term) for column, term in terms.items() if term]
        texts = [term.text if term else "_" for term in terms.values()]
        if given and self.rng.random() < 0.25:
            sign = self.rng.choice((":", " =>", " ="))
            texts = [f"{column}{sign} {term.text}" for column, term in given[::-1]]
        tests = " AND ".join(f"{table.name}.{c} = {term.sql}" for c, term in given)
        sql = f"EXISTS (SELECT FROM {table.name} WHERE {tests or 'true'})"
        return _Part(f"{table.name}({', '.join(texts)})", sql)

    def comparison(self, scope: list[str]) -> _Part:
        dice = self.rng.random()
        if dice < 0.2:
            return self.computation(scope)
        part = self.fill(_CONDITIONS if dice < 0.6 else ("{} = {}", "{} <> {}"), scope)
        return _Part(part.text, f"({part.sql}) IS TRUE")

    def computation(self, scope: list[str]) -> _Part:
        """Make a formula about a value that need not be in the domain."""
        value, other = self.fill(_VALUES, scope), self.operand(scope)
        new = next(self.variables)
        return _Part(
            f"exists {new} ({new} > {other.text} and {new} = {value.text})",
            f"({value.sql} > {other.sql}) IS TRUE",
        )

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
            text, test = self.counting()
            sql = f"(SELECT count(*) {test} {_where(bound, body.sql)})"
        return _Part(f"({text} {', '.join(bound)} ({body.text}))", sql)

    def counting(self) -> tuple[str, str]:
        """Return a counting quantifier, and the test of the count in SQL."""
        n, modulus = self.rng.randrange(4), self.rng.randint(2, 3)
        test, native = self.rng.choice(
            (
                (f">= {n}",) * 2,
                (f"{n % modulus} mod {modulus}", f"% {modulus} = {n % modulus}"),
            )
        )
        return f"{self.spell('exists')}[{test}]", native


class _TupleGenerator(_Generator):
    """Its variables stand for rows of the tables that have the columns a and b."""

    def table(self) -> str:
        name = self.rng.choice(("e", "f", *_WITH_NULLS * 2))
        self.named.add(name)
        return name

    def operand(self, scope: list[str]) -> _Part:
        variable, position = self.rng.choice(scope), self.rng.randrange(2)
        sql = f"{variable}.{'ab'[position]}"
        others = (f"{variable}[{'ab'[position]}]", f"{variable}[{position + 1}]")
        return _Part(self.rng.choice((sql, *others)), sql)

    def membership(self, variable: str, table: str) -> str:
        pattern = self.rng.choice(("{0} ∈ {1}", "{0} in {1}", "{1}({0})"))
        return pattern.format(variable, table)

    def range(self, variable: str) -> _Part:
        """Make a formula that confines the variable, and its item in FROM."""
        tables = [self.table() for _ in range(self.rng.choice((1, 1, 1, 2)))]
        text = " or ".join(self.membership(variable, table) for table in tables)
        rows = " UNION ".join(f"SELECT DISTINCT a, b FROM {table}" for table in tables)
        return _Part(f"({text})", f"({rows}) {variable}")

    def query(self) -> tuple[list[str], _Part]:
        if self.rng.random() < 0.25:
            return ["k"], self.projections()
        head = [next(self.variables) for _ in range(self.rng.choice((0, 1, 1, 2)))]
        ranges = [self.range(variable) for variable in head]
        body = self.formula(head, self.rng.randint(1, 3))
        conjuncts = [part.text for part in (*ranges, body)]
        self.rng.shuffle(conjuncts)
        sources = ", ".join(part.sql for part in ranges)
        clauses = f"{'FROM ' if head else ''}{sources} WHERE {body.sql}"
        formula = " and ".join(conjuncts)
        if len(head) == 1 and self.rng.random() < 0.5:
            sql = f"SELECT a AS c0, b AS c1 {clauses}"
            return ["a", "b"], _Part(f"{head[0]} | {formula}", sql)
        items = [self.operand([variable]) for variable in head]
        items = [
            _Part(f"{item.text} -> {name}", item.sql)
            for item, name in zip(items, head, strict=True)
        ]
        return head, _select(items, formula, clauses)

    def projection(self) -> _Part:
        """Make a formula that gives the result tuple r its attribute k."""
        variable = next(self.variables)
        source, body = self.range(variable), self.formula([variable], 1)
        value = self.fill(("{}", "{}", *_VALUES), [variable])
        return _Part(
            f"exists {variable} (r.k = {value.text} and {source.text} and {body.text})",
            f"SELECT DISTINCT {value.sql} AS c0 FROM {source.sql} WHERE {body.sql}",
        )

    def projections(self) -> _Part:
        left, right = self.projection(), self.projection()
        word, operator = self.rng.choice(
            (("or", "UNION"), ("and", "INTERSECT"), ("and not", "EXCEPT"))
        )
        sql = f"{left.sql} {operator} {right.sql}"
        if word == "and":  # Two equations that must both hold are a join.
            sql = f"SELECT c0 FROM ({sql}) joined WHERE c0 IS NOT NULL"
        return _Part(f"r | {left.text} {word} {right.text}", sql)

    def atom(self, scope: list[str], needed: str | None = None) -> _Part:
        dice = self.rng.random()
        if dice < 0.5:
            part = self.fill(("{} = {}",), scope[-2:])
            return _Part(part.text, f"({part.sql}) IS TRUE")
        if dice < 0.65:
            return super().atom(scope, needed)
        variable, other = self.rng.choice(scope), self.rng.choice(scope)
        same = f"({variable}.a, {variable}.b) IS NOT DISTINCT FROM"
        if dice < 0.75:
            return _Part(f"{variable} = {other}", f"{same} ({other}.a, {other}.b)")
        table = self.table()
        return _Part(
            self.membership(variable, table),
            f"EXISTS (SELECT FROM {table} WHERE {same} (a, b))",
        )

    def quantified(self, scope: list[str], depth: int) -> _Part:
        word = self.rng.choice(("exists", "exists", "forall", "count"))
        variable = next(self.variables)
        source = self.range(variable)
        body = self.formula([*scope[-2:], variable], depth - 1)
        rows = f"FROM {source.sql} WHERE"
        if word == "count":
            text, test = self.counting()
            sql = f"(SELECT count(*) {test} {rows} {body.sql})"
        elif word == "exists":
            text, sql = self.spell(word), f"EXISTS (SELECT {rows} {body.sql})"
        else:
            text, sql = self.spell(word), f"NOT EXISTS (SELECT {rows} NOT ({body.sql}))"
        prefix = self.rng.choice(("{} {}", "({} {})")).format(text, variable)
        table = re.fullmatch(r"\(\w+ ∈ (\w)\)", source.text)
        if table:
            return _Part(f"({text} {variable} ∈ {table[1]} ({body.text}))", sql)
        connective = self.spell("->" if word == "forall" else "and")
        return _Part(f"({prefix} ({source.text} {connective} {body.text}))", sql)
