"""Random stratified programs in Datalog, each rule with its SQL."""

from dataclasses import replace
from functools import reduce
from random import Random

from loop_graphs import Graphs
from loop_program import Definition, Program
from loop_terms import Term

# Each relation's columns.  All but w hold nodes.
Relations = dict[str, tuple[str, ...]]

_TABLES: Relations = dict.fromkeys("efs", ("a", "b", "w"))


def random_datalog(rng: Random, graphs: Graphs) -> Program:
    """Make one or two strata of predicates, and a query."""
    known = dict(_TABLES)
    strata = []
    for letter in "pq"[: rng.choice((1, 1, 2))]:
        own = {
            f"{letter}{i}": ("a0", "a1", "a2")[: rng.choice((1, 2, 2, 2, 3))]
            for i in range(rng.choice((1, 1, 2, 3)))
        }
        strata.append(tuple(_predicate(rng, graphs, n, own, known) for n in own))
        known |= own
    body = _Body(rng, graphs)
    body.atom(rng.choice(list(own)), known, plain=True)
    if rng.random() < 0.3:
        body.extend(known, known)
    query = body.term("?-", list(body.variables))
    traits = {"mutual"} if max(map(len, strata)) > 1 else set()
    columns = ("a",) * len(body.variables)
    return Program("datalog", tuple(strata), query, columns, frozenset(traits))


def _predicate(
    rng: Random, graphs: Graphs, name: str, own: Relations, known: Relations
) -> Definition:
    firsts = [rng.choice(list(known)), *rng.choices(list(own), k=rng.choice((1, 1, 2)))]
    rules = []
    for first in firsts:
        body = _Body(rng, graphs)
        body.atom(first, known | own, plain=True)
        if first in own or rng.random() < 0.2:
            body.extend(known | own if first in own else known, known)
        rules.append(body.rule(name, len(own[name])))
    if rng.random() < 0.2:
        rules.append(_Body(rng, graphs).rule(name, len(own[name])))
    rng.shuffle(rules)
    return Definition(name, own[name], reduce(_both, rules))


def _both(left: Term, right: Term) -> Term:
    return Term("{0}\n{1}", "({0} UNION {1})", (left, right), optional=True)


class _Body:
    """The literals of a rule so far, and their FROM and WHERE."""

    def __init__(self, rng: Random, graphs: Graphs) -> None:
        self.rng = rng
        self.graphs = graphs
        self.variables: dict[str, str] = {}  # the column that binds each
        self.literals: list[str] = []
        self.sources: list[str] = []
        self.conditions: list[str] = []

    def node(self) -> str:
        return self.graphs.node(self.rng.randrange(4))

    def value(self, argument: str) -> str:
        return self.variables.get(argument, argument)

    def old(self) -> str:
        """Return a variable that is bound, or now and then a constant."""
        if not self.variables or self.rng.random() < 0.1:
            return self.node()
        return self.rng.choice(list(self.variables))

    def argument(self, column: str, choice: str) -> str:
        """Return a "new" variable, the "last" one, an "old" one or "_"."""
        if choice == "new":
            name = f"x{len(self.variables)}"
            self.variables[name] = column
            return name
        if choice == "_":
            return choice
        name = list(self.variables)[-1] if choice == "last" else self.old()
        self.conditions.append(f"{column} = {self.value(name)}")
        return name

    def atom(self, name: str, relations: Relations, *, plain: bool = False) -> None:
        alias = f"r{len(self.sources)}"
        nodes = [column for column in relations[name] if column != "w"]
        choices = self.rng.choices(("new", "old", "_"), (10, 1, 1), k=len(nodes))
        link = 0 if self.graphs.width or self.rng.random() < 0.7 else -1
        choices[link] = "new" if plain else "last"
        arguments = [self.argument(f"{alias}.{c}", x) for c, x in zip(nodes, choices)]
        self.sources.append(f"{name} {alias}")
        self.literals.append(_atom(name, arguments))

    def negation(self, name: str, relations: Relations) -> None:
        nodes = [column for column in relations[name] if column != "w"]
        arguments = [self.rng.choice((self.old(), self.old(), "_")) for _ in nodes]
        pairs = zip(nodes, arguments)
        tests = [f"n.{c} = {self.value(x)}" for c, x in pairs if x != "_"]
        where = " AND ".join(tests) or "true"
        self.conditions.append(f"NOT EXISTS (SELECT FROM {name} n WHERE {where})")
        self.literals.append(f"not {_atom(name, arguments)}")

    def comparison(self) -> None:
        left, right = self.rng.choice(list(self.variables)), self.old()
        sign = self.rng.choice(("<", "<=", "<>", "<>", ">=", "="))
        self.conditions.append(f"{self.value(left)} {sign} {self.value(right)}")
        self.literals.append(f"{left} {sign} {right}")

    def extend(self, positive: Relations, negative: Relations) -> None:
        for _ in range(self.rng.choice((0, 1, 1, 1, 1, 2))):
            self.atom(self.rng.choice(["e", "e", *positive]), positive)
        if self.rng.random() < 0.25:
            self.comparison()
        if self.rng.random() < 0.25:
            self.negation(self.rng.choice(list(negative)), negative)

    def rule(self, name: str, arity: int) -> Term:
        head = [self.old() for _ in range(arity)]
        if self.variables and self.rng.random() < 0.7:
            head[0], head[-1] = "x0", list(self.variables)[-1]
        self.rng.shuffle(self.literals)
        return self.term(_atom(name, head) + (" :-" if self.literals else ""), head)

    def term(self, opening: str, head: list[str]) -> Term:
        type_ = self.graphs.type_of("a")
        targets = (f"{self.value(x)}::{type_} c{i}" for i, x in enumerate(head))
        sql = f"SELECT {', '.join(targets)}"
        if self.sources:
            where = " AND ".join(self.conditions) or "true"
            sql += f" FROM {', '.join(self.sources)} WHERE {where}"
        term = Term(f"{opening} {', '.join(self.literals)}".rstrip() + ".", f"({sql})")
        return replace(term, trait="negation") if "NOT EXISTS" in sql else term


def _atom(name: str, arguments: list[str]) -> str:
    return f"{name}({', '.join(arguments + ['_'] * (name in _TABLES))})"
