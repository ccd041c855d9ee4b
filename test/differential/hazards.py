"""Says which errors a query may raise.

An operator's scalars are evaluated on the rows of its input, and on no others.
CASE and FILTER keep rows from what they guard, and so does each conjunct of a
condition from those after it.  A join's conjuncts that come before its first
key may meet any row of the inputs that they refer to.  Where the plan may not
spend a round on it, a join without a key does not guard a condition by being empty.

An error is never demanded, since a plan may do without the value.  The answer
must then be the one with NULL in its place.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from native import bag_sql, scalar_sql, sources
from tree import (
    AND,
    DIFFERS,
    EQUALS,
    FILTER,
    NOT,
    OR,
    OUTER_JOINS,
    WHEN,
    Call,
    Hazard,
    Join,
    Ref,
    Rel,
    Scalar,
    Scan,
    Select,
    parts,
)


@dataclass(frozen=True)
class _Site:
    """A call that can fail, and the conditions under which it is evaluated."""

    call: Call
    hazard: Hazard
    guards: tuple[Scalar, ...]

    def fails(self, refs: Sequence[str]) -> str:
        args = ", ".join(scalar_sql(arg, refs) for arg in self.call.args)
        tests = [f"num_nulls({args}) = 0", f"{scalar_sql(self.call, refs)} IS NULL"]
        return " AND ".join(tests + [scalar_sql(g, refs) for g in self.guards])


def can_fail(query: Rel) -> bool:
    """Tell whether the query fails on some database."""
    return any(call.hazard for call in query.calls)


def allowed_errors_sql(query: Rel, *, adds_rounds: bool) -> str:
    """Return a SELECT of the SQLSTATEs that the query may raise."""
    return " UNION ".join(
        f"SELECT string_to_table('{site.hazard.sqlstates}', ' ') WHERE {test}"
        for rel in query.walk()
        for site, test in _occasions(rel, adds_rounds=adds_rounds)
    )


def temptation_sql(query: Rel) -> str:
    """Return a SELECT that has a row if a call would fail on a table below it.

    Columns are traced by their names, which is good enough for a census.
    """
    selects = [
        f"SELECT FROM {scan.table} WHERE {replace(site, guards=()).fails(names)}"
        for rel in query.walk()
        for scalar in rel.scalars()
        for site in _sites(scalar)
        for names in [[column.name for column in rel.scope]]
        for scan in rel.walk()
        if isinstance(scan, Scan)
        and {(names[ref.position], ref.kind) for ref in _refs(site.call)}
        <= {(column.name, column.kind) for column in scan.columns}
    ]
    return f"SELECT 1 WHERE EXISTS ({' UNION ALL '.join(selects) or 'SELECT LIMIT 0'})"


def _refs(scalar: Scalar) -> list[Ref]:
    return [part for part in parts(scalar) if isinstance(part, Ref)]


def _sites(scalar: Scalar, guards: tuple[Scalar, ...] = ()) -> Iterator[_Site]:
    if isinstance(scalar, Ref):
        return
    if scalar.hazard:
        yield _Site(scalar, scalar.hazard, guards)
    for i, arg in enumerate(scalar.args):
        guarded = i == 0 and scalar.template in {WHEN, FILTER}
        yield from _sites(arg, (*guards, scalar.args[1]) if guarded else guards)


def _conjuncts(condition: Scalar, *, negated: bool = False) -> list[Scalar]:
    if isinstance(condition, Call):
        if condition.template == NOT:
            return _conjuncts(condition.args[0], negated=not negated)
        if condition.template == (OR if negated else AND):
            return [t for a in condition.args for t in _conjuncts(a, negated=negated)]
        if negated and condition.template == DIFFERS:
            return [replace(condition, template=EQUALS)]
    return [Call(condition.kind, NOT, (condition,)) if negated else condition]


def _equated(term: Scalar) -> tuple[Scalar, ...]:
    return term.args if isinstance(term, Call) and term.template == EQUALS else ()


def _sides(rel: Rel, scalar: Scalar) -> str:
    """Return the aliases of the inputs that a scalar refers to."""
    refs = sources(rel)[1]
    return "".join(sorted({refs[ref.position][0] for ref in _refs(scalar)}))


def _is_key(join: Join, term: Scalar) -> bool:
    return {type(arg) for arg in _equated(term)} == {Ref} and _sides(join, term) == "lr"


def _is_product(rel: Rel) -> bool:
    if not isinstance(rel, Join) or rel.operator in OUTER_JOINS | {"anti"}:
        return False
    terms = _conjuncts(rel.condition) if rel.condition else []
    return not rel.shared() and not any(_is_key(rel, term) for term in terms)


def _occasions(rel: Rel, *, adds_rounds: bool) -> Iterator[tuple[_Site, str]]:
    """Yield the operator's sites, each with a test of whether it may fail."""
    if not any(site for scalar in rel.scalars() for site in _sites(scalar)):
        return
    items, refs = sources(rel)
    empties = []
    if not adds_rounds and isinstance(rel, Select | Join):
        products = filter(_is_product, rel.walk()[:-1])
        empties = [f"NOT EXISTS ({bag_sql(product)})" for product in products]
    for aliases, site in _evaluations(rel):
        rows = ", ".join(item for item in items if item[-1] in aliases)
        yield site, f"EXISTS (SELECT FROM {rows} WHERE {site.fails(refs)})"
        yield from ((site, empty) for empty in empties)


def _evaluations(rel: Rel) -> Iterator[tuple[str, _Site]]:
    """Yield each site after the aliases of the inputs whose rows it may meet."""
    if not isinstance(rel, Select | Join):
        yield from (("t", site) for s in rel.scalars() for site in _sites(s))
        return
    terms = _conjuncts(rel.scalars()[0])
    for i, term in enumerate(terms):
        guards = tuple(terms[:i])
        if not isinstance(rel, Join) or any(_is_key(rel, guard) for guard in guards):
            yield from (("tlr", site) for site in _sites(term, guards))
            continue
        # Each side of an equality may be computed on its own, as a key.
        for piece in _equated(term) or [term]:
            yield from ((_sides(rel, piece), site) for site in _sites(piece))
