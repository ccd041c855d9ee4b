"""Random queries in the algebra with `recursive` and `iterate`."""

from random import Random

from loop_graphs import Graphs
from loop_operators import ANY, CARRYING, HOPS, LINEAR, MONOTONE, UNION, Response
from loop_program import Definition, Program, Stratum
from loop_terms import Term, Terms, named

_ALL = ("a", "b", "w")
_SHAPES = (_ALL, _ALL, ("a", "b"), ("b",), ("b", "w"), ("w",))
_SET_KINDS = ("linear", "monotone", "extreme", "iterate") * 2 + ("labels",)
_KINDS = {
    "sets": (*_SET_KINDS, "linear", "monotone"),
    "bags": (*_SET_KINDS, *["union all"] * 5),
}


def random_algebra(rng: Random, graphs: Graphs, notation: str) -> Program:
    """Make one or two loops, on "sets" or on "bags", and a query over them."""
    terms = Terms(rng, graphs, notation)
    kinds = rng.choices(_KINDS[notation], k=rng.choice((1, 1, 1, 2)))
    strata = []
    for kind, letter in zip(kinds, "tu"):
        strata.append(_stratum(terms, kind, letter))
        reads = [_read(terms, d.name, d.columns) for d in strata[-1]]
        terms.finished += reads
    traits = {*kinds, *(["mutual"] if max(map(len, strata)) > 1 else [])}
    return Program(notation, tuple(strata), terms.query(reads), _ALL, frozenset(traits))


def _read(terms: Terms, name: str, columns: tuple[str, ...]) -> Term:
    """Read a relation as one of all three columns."""
    if columns == _ALL:
        return named(name)
    others = {"a": "b" if "b" in columns else "$node", "b": "$node", "w": "1"}
    values = [f"{name}.{c}" if c in columns else others[c] for c in _ALL]
    algebra, sql = (
        ", ".join(f"{value} {arrow} {c}" for value, c in zip(values, _ALL))
        for arrow in ("→", "AS")
    )
    return terms.wrap(f"π {algebra} {name}", f"SELECT {sql} FROM {name}")


def _stratum(terms: Terms, kind: str, letter: str) -> Stratum:
    rng = terms.rng
    if kind == "iterate":
        return (_iteration(terms, letter),)
    if kind == "labels":
        return (_labelling(terms, letter),)
    weighed = kind in ("extreme", "union all")
    choices = [shape for shape in _SHAPES if "w" in shape or not weighed]
    count = rng.choice((1, 1, 1, 2, 3))
    shapes = {f"{letter}{i}": rng.choice(choices) for i in range(count)}
    reads = [_read(terms, name, columns) for name, columns in shapes.items()]
    extreme = rng.choice(("min", "min", "max"))
    definitions = []
    for i, (name, columns) in enumerate(shapes.items()):
        # A later member may have no start but the first.
        alone = i > 0 and rng.random() < 0.4
        rows = _step(terms, kind, reads[:1] if alone else reads)
        if not alone:
            rows = terms.wrap(UNION.algebra, UNION.sql, terms.start(), rows)
        if kind == "extreme":
            term = _best(terms, rows, columns, extreme)
        else:
            term = _narrowed(terms, rows, columns, is_set=kind != "union all")
        definitions.append(Definition(name, columns, term))
    return tuple(definitions)


def _step(terms: Terms, kind: str, reads: list[Term]) -> Term:
    responses: dict[str, Response] = {"linear": LINEAR, "monotone": MONOTONE}
    step = terms.step(reads, responses.get(kind, CARRYING))
    if kind == "extreme" and terms.rng.random() < 0.3:
        return terms.wrap(
            "π l.a, r.b, case when l.w > r.w then l.w when l.w <= r.w then r.w end → w "
            "(ρ l {0} ⋈ l.b = r.a ρ r {1})",
            "SELECT l.a, r.b, CASE WHEN l.w > r.w THEN l.w WHEN l.w <= r.w THEN r.w END"
            " w FROM {0} l JOIN {1} r ON l.b = r.a",
            step,
            terms.rng.choice(reads),
        )
    return deepened(terms, step) if kind == "union all" else step


def deepened(terms: Terms, step: Term) -> Term:
    """Make a carrying step end on bags: its weights rise, up to a bound."""
    return terms.wrap(
        "π a, b, w + 1 → w σ w < $number {0}",
        "SELECT a, b, w + 1 w FROM {0} l WHERE w < $number",
        step,
    )


def _narrowed(
    terms: Terms, rows: Term, columns: tuple[str, ...], *, is_set: bool
) -> Term:
    names = ", ".join(columns)
    algebra = "{0}" if columns == _ALL else f"π {names} {{0}}"
    if is_set and terms.notation == "bags":
        algebra = f"δ ({algebra})"
    distinct = "DISTINCT" if is_set else ""
    return terms.wrap(algebra, f"SELECT {distinct} {names} FROM {{0}} l", rows)


def _best(terms: Terms, rows: Term, columns: tuple[str, ...], extreme: str) -> Term:
    keys = ", ".join(columns[:-1])
    items = ", ".join((*columns[:-1], f"{extreme}(w) w"))
    return terms.wrap(
        f"γ {keys}; {extreme}(w) → w {{0}}",
        f"SELECT {items} FROM {{0}} l GROUP BY {keys or '()'}",
        rows,
    )


def _labelling(terms: Terms, name: str) -> Definition:
    """Hand the best a and the best w along the edges, as to find components."""
    rng, columns = terms.rng, ("b", "a", "w")
    hops = [hop for hop in HOPS if hop.responses[0] == CARRYING]
    step = terms.apply(rng.choice(hops), _read(terms, name, columns), terms.constant())
    a, w = rng.choices(("min", "max"), k=2)
    term = terms.wrap(
        f"γ b; {a}(a) → a, {w}(w) → w {{0}}",
        f"SELECT b, {a}(a) a, {w}(w) w FROM {{0}} l GROUP BY b",
        terms.wrap(UNION.algebra, UNION.sql, terms.start(), step),
    )
    return Definition(name, columns, term)


def _iteration(terms: Terms, name: str) -> Definition:
    rng = terms.rng
    columns = rng.choice(_SHAPES)
    read = _read(terms, name, columns)
    step = terms.constant() if rng.random() < 0.05 else terms.step([read], ANY)
    is_set = terms.notation == "sets" or rng.random() < 0.3
    step, start = (
        _narrowed(terms, rows, columns, is_set=is_set) for rows in (step, terms.start())
    )
    return Definition(name, columns, step, start, rng.choice((0, 1, 2, 2, 3, 3, 4, 7)))
