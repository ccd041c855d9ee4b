"""Random FROM clauses: tables, views, subqueries, functions and their joins."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from datatypes import Kind, canonical
from schema import Table
from sql_scalars import MERGED, Context, Maker, Scope, link, matching
from sql_tree import Expr, Node, Output, Source, View, condition

_JOINS = ("inner",) * 4 + ("left",) * 3 + ("right", "full", "full", "cross")
_SET_FUNCTIONS = {
    Kind.INT: ("generate_series(0, {0} % 3)", Kind.INT),
    Kind.NUMERIC_ARRAY: ("unnest({0})", Kind.NUMERIC),
    Kind.NUMERIC: ("unnest(array[{0}, 1.0])", Kind.NUMERIC),
}


@dataclass(frozen=True)
class Stored:
    """A table, as a query sees it."""

    name: str
    columns: tuple[Output, ...]
    rows: int


@dataclass(frozen=True)
class Relation:
    """Part of a FROM clause, and what it lets the query refer to."""

    source: Source
    fields: tuple[Expr, ...]
    star: tuple[Expr, ...]  # what * stands for, and USING chooses from
    rows: float


def stored(table: Table) -> Stored:
    """Measure a table."""
    columns = []
    for i, attribute in enumerate(table.attributes):
        kind = attribute.type.kind
        counts = Counter(canonical(kind, row[i]) for row in table.rows if row[i])
        share = max(counts.values(), default=1) / max(len(table.rows), 1)
        columns.append(Output(attribute.name, kind, True, share))
    return Stored(table.name, tuple(columns), len(table.rows))


def _fields(alias: str, columns: Sequence[Output]) -> tuple[Expr, ...]:
    return tuple(
        Expr(f"{alias}.{c.name}", kind=c.kind, exact=c.exact, alias=alias,
             column=c.name, share=c.share)
        for c in columns
    )


def _merged(alias: str, fields: Sequence[Expr]) -> tuple[Expr, ...]:
    return tuple(
        replace(f, template=f"{alias}.{f.column}", alias=alias, trait=MERGED)
        for f in fields
    )


def _shared(left: Relation, right: Relation) -> tuple[list[tuple[Expr, Expr]], bool]:
    """Return the pairs that USING could name, and whether NATURAL would name them."""
    names = Counter(field.column for field in left.star + right.star)
    pairs = [
        (a, b)
        for a in left.star
        for b in right.star
        if a.column == b.column
        and names[a.column] == 2
        and a.kind == b.kind != Kind.ENUM_DOMAIN
    ]
    return pairs, len(pairs) == names.total() - len(names)


class Sources:
    """Makes relations that stay within their context's budget."""

    def __init__(self, maker: Maker, tables: Sequence[Stored], max_rows: float) -> None:
        """Draw on these tables, and make no join that is much larger than max_rows."""
        self.maker = maker
        self.rng = maker.rng
        self.tables = tables
        self.max_rows = max_rows

    def relation(self, context: Context, joins: int) -> Relation:
        """Return a tree of at most so many joins."""
        if not joins:
            return self._simple(context)
        on_the_right = self.rng.choice((0, 0, self.rng.randrange(joins)))
        left = self.relation(context, joins - 1 - on_the_right)
        if not on_the_right and (lateral := self._lateral(context, left)):
            return lateral
        joined = self._join(context, left, self.relation(context, on_the_right))
        return joined if joined.rows <= self.limit(context) else left

    def limit(self, context: Context) -> float:
        """Return how many rows a join may have."""
        return min(context.budget, self.max_rows)

    def _simple(self, context: Context) -> Relation:
        if context.ctes and self.rng.random() < 0.6:
            cte = self.rng.choice(context.ctes)
            if cte.body.rows <= context.budget:
                source = Source(cte.name, table=cte.name)
                return self.aliased(source, cte.body.columns, cte.body.rows)
        if self.maker.nests(context, 0.4):
            body = self.maker.query(context)
            source = Source("({0})", (body,), trait="in FROM")
            return self.aliased(source, body.columns, body.rows)
        if self.maker.nests(context, 0.1):
            body = self.maker.query(Context(context.budget))
            option = "WITH (security_barrier) " if self.rng.random() < 0.2 else ""
            view = View(self.maker.name("v"), body, option, trait="view")
            return self.aliased(Source("{0}", (view,)), body.columns, body.rows)
        fitting = [table for table in self.tables if table.rows <= context.budget]
        table = self.rng.choice(fitting or [min(self.tables, key=lambda t: t.rows)])
        source = Source(table.name, table=table.name)
        return self.aliased(source, table.columns, table.rows)

    def aliased(
        self, source: Source, columns: Sequence[Output], rows: float
    ) -> Relation:
        """Return the source under an alias of its own."""
        alias = self.maker.name("x")
        source = replace(source, template=f"{source.template} {alias}", alias=alias)
        fields = star = _fields(alias, columns)
        if self.rng.random() < 0.06:
            uses = [("({} is null)", Kind.BOOL), ("({} is not null)", Kind.BOOL)]
            if all(column.exact for column in columns):
                uses += [("{}::text", Kind.TEXT), ("to_jsonb({})", Kind.JSONB)]
            use, kind = self.rng.choice(uses)
            whole = Expr(use.format(alias), kind=kind, alias=alias, trait="whole row")
            fields += (whole,)
        return Relation(source, fields, star, rows)

    def _lateral(self, context: Context, left: Relation) -> Relation | None:
        inner = context.within(left.fields, left.rows)
        inner = replace(inner, budget=min(inner.budget, self.max_rows))
        if self.maker.nests(inner, 0.8):
            body = self.maker.query(inner)
            source = Source("lateral ({0})", (body,), trait="LATERAL")
            right = self.aliased(source, body.columns, body.rows)
        elif self.rng.random() < 0.08 and (call := self._set_function(left)):
            right = call
        else:
            return None
        operator = self.rng.choice(("cross", "inner", "left", "left"))
        joined = self._on(context, operator, left, right, lateral=True)
        return joined if joined.rows <= self.limit(context) else None

    def _set_function(self, left: Relation) -> Relation | None:
        arguments = [field for field in left.fields if field.kind in _SET_FUNCTIONS]
        if not arguments:
            return None
        argument, alias = self.rng.choice(arguments), self.maker.name("x")
        call, kind = _SET_FUNCTIONS[argument.kind]
        columns = [Output("g", kind, argument.exact)]
        if self.rng.random() < 0.3:
            call += " with ordinality"
            columns.append(Output("h", Kind.INT, True))
        template = f"{call} {alias} ({', '.join(c.name for c in columns)})"
        source = Source(template, (argument,), alias, trait="function in FROM")
        fields = _fields(alias, columns)
        return Relation(source, fields, fields, 3)

    def _join(self, context: Context, left: Relation, right: Relation) -> Relation:
        operator = self.rng.choice(_JOINS)
        pairs, can_be_natural = _shared(left, right)
        if operator == "cross" or not pairs or self.rng.random() < 0.65:
            return self._on(context, operator, left, right, lateral=False)
        natural = can_be_natural and self.rng.random() < 0.5
        if not natural:
            pairs = self.rng.sample(pairs, self.rng.randint(1, len(pairs)))
        alias, sides = self.maker.name("j"), (left.source, right.source)
        names = [str(a.column) for a, _ in pairs]
        common = [replace(a, exact=a.exact and b.exact) for a, b in pairs]
        others = tuple(f for f in left.star + right.star if f.column not in names)
        if natural:
            template = f"({{0}} natural {operator} join {{1}}) {alias}"
            fields = star = _merged(alias, (*common, *others))
        else:
            using = f"using ({', '.join(names)}) as {alias}"
            template = f"({{0}} {operator} join {{1}} {using})"
            star = _merged(alias, common) + others
            fields = _merged(alias, common) + left.fields + right.fields
        source = Source(template, sides, alias, trait="NATURAL" if natural else "USING")
        share = min(field.share for pair in pairs for field in pair)
        return Relation(source, fields, star, _joined_rows(left, right, share))

    def _on(
        self,
        context: Context,
        operator: str,
        left: Relation,
        right: Relation,
        *,
        lateral: bool,
    ) -> Relation:
        fields = left.fields + right.fields
        args: tuple[Node, ...] = (left.source, right.source)
        pair = matching(self.rng, left.fields, right.fields)
        if operator == "full" and not pair:
            operator = "left"
        template, share = "({0} cross join {1})", 1.0
        if operator != "cross":
            template = f"({{0}} {operator} join {{1}} on {{2}})"
            scope = Scope(
                self.maker, context, fields, left.rows * right.rows, place="ON"
            )
            if lateral and self.rng.random() < 0.6:
                on = condition("true")
            elif operator != "full" and (not pair or self.rng.random() < 0.1):
                on = scope.predicate()
            else:
                # PostgreSQL has no full join without an equality.
                equality = condition("({0} = {1})", *pair)
                on = equality if operator == "full" else link(self.rng, pair)
                if on == equality and not lateral:
                    share = min(field.share for field in pair)
                if self.rng.random() < 0.3:
                    on = condition("({0} and {1})", on, scope.predicate())
            args += (on,)
        trait = "LEFT JOIN LATERAL" if lateral and operator == "left" else None
        source = Source(template, args, trait=trait or f"{operator} join")
        rows = _joined_rows(left, right, share)
        return Relation(source, fields, left.star + right.star, rows)


def _joined_rows(left: Relation, right: Relation, share: float) -> float:
    return max(left.rows * right.rows * share, left.rows, right.rows)
