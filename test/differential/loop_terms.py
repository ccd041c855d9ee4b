"""Random expressions over the graphs and over what recurs, each with its SQL."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random
from string import Template

from loop_graphs import Graphs
from loop_operators import (
    ADDITIVE,
    ANY,
    HOPS,
    MONOTONE,
    OPERATORS,
    SELECTION,
    TESTS,
    UNION,
    Operator,
    Response,
)


@dataclass(frozen=True)
class Term:
    """Templates for the notation under test, and for an item of SQL's FROM."""

    template: str
    sql_template: str
    inputs: tuple[Term, ...] = ()
    trait: str | None = None
    optional: bool = False  # whether any of its inputs can stand in its place
    helper: str | None = None  # the name under which the algebra assigns it

    def text(self) -> str:
        """Return the term as it is written where it is used."""
        return self.helper or self.body()

    def body(self) -> str:
        """Return the term written out."""
        return self.template.format(*(term.text() for term in self.inputs))

    def sql(self) -> str:
        """Return a table's name, or a query in parentheses."""
        return self.sql_template.format(*(term.sql() for term in self.inputs))

    def walk(self) -> list[Term]:
        """Return the terms of the tree, inputs first."""
        return [term for child in self.inputs for term in child.walk()] + [self]

    def simpler(self) -> Iterator[Term]:
        """Yield the term with one operator less."""
        if self.optional:
            yield from self.inputs
        if self.helper:
            yield replace(self, helper=None)
        for i, child in enumerate(self.inputs):
            for small in child.simpler():
                inputs = (*self.inputs[:i], small, *self.inputs[i + 1:])
                yield replace(self, inputs=inputs)


def named(name: str) -> Term:
    """Return a term that reads a relation."""
    return Term(name, name)


def _is_direct(operator: Operator, side: int, response: Response) -> bool:
    """Tell whether SQL's working table may be that input, and the recursion end."""
    if operator is UNION:  # each iteration would add the other side's rows again
        return response == ANY
    return operator.direct and (side == 0 or operator.responses[side] <= ADDITIVE)


class Terms:
    """Makes the terms of one query.  Its notation is "sets", "bags" or "SQL"."""

    def __init__(self, rng: Random, graphs: Graphs, notation: str) -> None:
        """Begin with only the tables to read."""
        self.rng = rng
        self.graphs = graphs
        self.notation = notation
        self.finished: list[Term] = []  # earlier loops
        self.helpers = 0
        self.operators = [
            operator
            for operator in OPERATORS
            if (operator.algebra or notation == "SQL")
            and (operator.thin or not graphs.width)
        ]

    def wrap(self, algebra: str, sql: str, *inputs: Term) -> Term:
        """Fill in the constants of two templates, and apply them."""
        is_set = self.notation == "sets"
        node = self.graphs.node(self.rng.randrange(4))
        words = {
            "node": node,
            "number": self.rng.randint(1, 4),
            "test": Template(self.rng.choice(TESTS)).substitute(node=node),
            "distinct": "DISTINCT" if is_set else "",
            "all": "" if is_set else "ALL",
        }
        texts = (f"({Template(text).substitute(words)})" for text in (algebra, sql))
        return Term(next(texts), next(texts), inputs)

    def apply(self, operator: Operator, *inputs: Term) -> Term:
        """Apply an operator, now and then in an assignment of its own."""
        term = self.wrap(operator.algebra, operator.sql, *inputs)
        self.helpers += 1
        helper = f"h{self.helpers}" if self.rng.random() < 0.1 else None
        return replace(term, trait=operator.name, optional=True, helper=helper)

    def constant(self) -> Term:
        """Return a term that no iteration changes."""
        term = self.rng.choice([*map(named, "eeeef"), *self.finished * 3])
        if self.rng.random() < 0.2:
            return self.grow(term, ANY, [])
        return term

    def start(self) -> Term:
        """Return the rows that a loop begins with."""
        if self.rng.random() < 0.25:
            return self.wrap(
                "π $node → a, $node → b, 0 → w {{()}}",
                "SELECT $node a, $node b, 0 w",
            )
        term = self.rng.choice([*map(named, "sssef"), *self.finished])
        return self.apply(SELECTION, term) if self.rng.random() < 0.2 else term

    def step(
        self, reads: Sequence[Term], response: Response, *, direct: bool = False
    ) -> Term:
        """Return a term that responds to the reads at least so well.

        A direct one may stand in WITH RECURSIVE with no WITH of its own.
        """
        term = self.rng.choice(reads)
        again = reads if response >= MONOTONE and not direct else []
        hops = [self.rng.random() < 0.9] + [False] * self.rng.choice((0, 0, 1, 1, 2, 3))
        self.rng.shuffle(hops)
        for hop in hops:
            term = self.grow(term, response, again, hop=hop, direct=direct)
        if not direct and self.rng.random() < 0.2:
            return self.apply(UNION, term, self.step(reads, response))
        return term

    def grow(
        self,
        term: Term,
        response: Response,
        again: Sequence[Term],
        *,
        hop: bool = False,
        direct: bool = False,
    ) -> Term:
        """Put an operator over a term.  Its other input may be one of `again`."""
        choices = [
            (operator, side)
            for operator in (HOPS if hop else self.operators)
            for side, own in enumerate(operator.responses)
            if own <= response
            and (not direct or _is_direct(operator, side, response))
        ]
        weights = [1 if side else 3 for _, side in choices]
        operator, side = self.rng.choices(choices, weights)[0]
        if len(operator.responses) == 1:
            return self.apply(operator, term)
        recurs = again and operator.responses[1 - side] <= response
        if recurs and self.rng.random() < 0.5:
            other = self.rng.choice([*again, term])
        else:
            other = self.constant()
        return self.apply(operator, *((other, term) if side else (term, other)))

    def query(self, reads: Sequence[Term]) -> Term:
        """Return what is asked of the loops, which is often a selection."""
        term = self.rng.choice(reads)
        if self.rng.random() < 0.3:
            term = self.apply(SELECTION, term)
        while self.rng.random() < 0.3:
            term = self.grow(term, ANY, reads)
        return term
