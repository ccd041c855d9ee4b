"""Random SQL queries, each with one right answer up to equal values.

So whatever keeps some rows and drops others, as LIMIT and DISTINCT ON do, sorts by
all the columns that it returns.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from random import Random

from datatypes import EXACT_NUMBERS, Kind
from sql_scalars import (
    AGGREGATE,
    AT_MOST_ONE,
    MERGED,
    Context,
    Scope,
    Wish,
    division,
    link,
    matching,
)
from sql_sources import Relation, Sources, Stored
from sql_tree import (
    Clause,
    Combined,
    Expr,
    Item,
    Named,
    Node,
    Ordered,
    Query,
    Select,
    Source,
    Values,
    With,
    condition,
    slots,
)

UNGUARDED = "unguarded item"
FILTERED = "item guarded by WHERE"
RANKING = "ranking"
TOP_RANKS = "bound on a ranking"

_NAMES = "ghiklmnopq"
_DIRECTIONS = ("", "", " desc", " nulls first", " desc nulls last")
_SET_OPERATORS = (
    *("union", "union all", "union all", "intersect", "intersect all"),
    *("except", "except all"),
)
# For one key, two and three.
_GROUPING_SETS = (
    ("rollup ({0})", "grouping sets (({0}), ({0}), ())", "cube ({0})"),
    (
        *("rollup ({0}, {1})", "cube ({0}, {1})", "{0}, rollup ({1})"),
        *("grouping sets (({0}), ({1}))", "grouping sets (({0}, {1}), (), ())"),
    ),
    (
        *("rollup ({0}, ({1}, {2}))", "cube ({0}, {1}, {2})", "{0}, cube ({1}, {2})"),
        "distinct rollup ({0}, {1}), rollup ({0}, {2})",
        "grouping sets (({0}, {1}), ({2}), rollup ({1}))",
    ),
)
# These give peers the same value.  {0} is an integer.
_RANKS = ("rank() over ({})", "dense_rank() over ({})")
_WINDOWS = (
    "count(*) over ({})",
    "sum(({{0}} % 1000)::int4) over ({})",
    "max({{0}}) over ({} groups between 1 preceding and current row)",
)
# These do not, so their order must take in the whole select list.
_ROW_NUMBER = "row_number() over ({})"
_ROW_WINDOW = "count(*) over ({} rows between 2 preceding and 1 preceding)"
_RANK_TESTS = (
    *("{0} = 1", "{0} <= 2", "{0} < 4", "3 >= {0}", "{0} <= '2'::int8", "{0} < 1"),
    *("{0} between 2 and 3", "{0} > 2", "{0} <> 2"),
)


def random_sql(
    rng: Random, tables: Sequence[Stored], budget: float, max_rows: float
) -> Query:
    """Make a query that reads about `budget` rows at most, even by nested loops."""
    generator = _Generator(rng, tables, max_rows)
    context = Context(budget)
    dice = rng.random()
    if dice < 0.08:
        return generator.fallible(context)
    if dice < 0.1:
        return generator.whole_rows(context)
    if dice < 0.25:
        return generator.ordered(context, None, limit="")
    return generator.query(context)


def _items(values: Sequence[Expr]) -> tuple[Item, ...]:
    """Name the values, after their columns where that is unambiguous."""
    named: dict[str, Expr] = {}
    for value in values:
        names = (value.column, *_NAMES) if value.column else _NAMES
        named[next(name for name in names if name not in named)] = value
    return tuple(Item(name, value) for name, value in named.items())


def _is_plain(value: Expr) -> bool:
    """Tell whether a key of GROUP BY is one that subqueries may refer to."""
    return value.column is not None and value.trait != MERGED


def _has_aggregate(value: Node) -> bool:
    """Tell whether a scalar has an aggregate outside its subqueries."""
    return isinstance(value, Expr) and (
        value.trait == AGGREGATE or any(map(_has_aggregate, value.args))
    )


class _Generator:
    """Makes one query.  Each level uses up fuel, and nesting ends with that."""

    def __init__(self, rng: Random, tables: Sequence[Stored], max_rows: float) -> None:
        self.rng = rng
        self.sources = Sources(self, tables, max_rows)
        self.fuel = rng.choice((2, 3, 3, 4, 4, 5, 6, 8))
        self.eagerness = rng.choice((0.15, 0.3, 0.5))
        self.joins = rng.choice(((0, 0, 0, 0, 1), (0, 0, 1, 1, 2), (0, 1, 2, 3)))
        self.in_where = rng.choice((0.2, 1, 2))  # what it leaves goes to other places
        self.cheapest = max(min(table.rows for table in tables), 4)
        self.numbers = count(1)

    def nests(self, context: Context, weight: float = 1) -> bool:
        affordable = self.fuel > 0 and context.budget >= self.cheapest
        return affordable and self.rng.random() < self.eagerness * weight

    def name(self, prefix: str) -> str:
        return f"{prefix}{next(self.numbers)}"

    def query(self, context: Context, wish: Wish | None = None) -> Query:
        if not self.nests(context, 0.25):
            return self._body(context, wish)
        ctes = []
        for _ in range(self.rng.choice((1, 1, 2))):
            option = self.rng.choice(("", "", "materialized ", "not materialized "))
            body = self.query(replace(context, budget=self.sources.limit(context)))
            ctes.append(Named(self.name("w"), body, option, trait="CTE"))
            context = replace(context, ctes=(*context.ctes, ctes[-1]))
        self.fuel += 1
        query = self._body(context, wish)
        return With(tuple(ctes), query, rows=query.rows)

    def _body(self, context: Context, wish: Wish | None) -> Query:
        dice = self.rng.random()
        if dice < 0.12:
            return self.ordered(context, wish, self._limit())
        if dice < 0.16:
            return self._distinct_on(context, wish)
        if dice < 0.2 and self.fuel < 3:
            return self._values(context, wish)
        return self.unsorted(context, wish)

    def unsorted(self, context: Context, wish: Wish | None = None) -> Query:
        if self.fuel > 1 and self.rng.random() < 0.12:
            return self._combined(context, wish)
        select, scope = self._select(context, wish)
        dice = self.rng.random()
        if dice < 0.12:
            return replace(select, distinct=True)
        if wish is None and dice < 0.16:
            return self._windowed(select, scope, (*_WINDOWS, _ROW_WINDOW), "window")
        if wish is None and dice < 0.26:
            return self._ranked(select, scope)
        if wish is None and dice < 0.28:
            values = [item.value for item in select.items]
            items = _items([*values, scope.lift(scope.many_values())])
            return replace(select, items=items, rows=select.rows * 3)
        return select

    def single(self, context: Context, wish: Wish) -> Query:
        dice = self.rng.random()
        if dice < 0.25:
            limit = self.rng.choice(("limit 1", "limit 1", "limit 1 offset 1"))
            return self.ordered(context, wish, limit)
        if dice < 0.32 and context.outer:
            self.fuel -= 1
            scope = Scope(self, context, context.outer[-1], 1, place="select list")
            where = (scope.predicate(),) if self.rng.random() < 0.3 else ()
            return Select(self._select_list(scope, wish), (), where, rows=1)
        return self._select(context, wish, keys=0)[0]

    def ordered(self, context: Context, wish: Wish | None, limit: str) -> Query:
        """Return a sorted query, sometimes by a value that it does not return."""
        leading: tuple[Expr, ...] = ()
        query: Query
        if "ties" not in limit and self.rng.random() < 0.3:
            query, scope = self._select(context, wish)
            leading = (scope.lift(scope.value()),)
        else:
            query = self.unsorted(context, wish)
        keys = self._sort_keys(query)
        if not leading and ("ties" in limit or not limit and self.rng.random() < 0.3):
            keys = keys[:1]
        return Ordered(query, leading, keys, limit, rows=query.rows)

    def _limit(self) -> str:
        rows, skipped = self.rng.choice((0, *(1, 2, 3, 5) * 4)), self.rng.randint(1, 3)
        return self.rng.choice((
            *(f"limit {rows}", f"limit '{rows}'::int8", f"offset {skipped}"),
            f"limit {rows} offset '{skipped}'::int8",
            f"fetch first {rows} rows with ties",
        ))

    def _sort_keys(self, query: Query) -> tuple[tuple[str, str], ...]:
        columns = self.rng.sample(query.columns, len(query.columns))
        return tuple((c.name, self.rng.choice(_DIRECTIONS)) for c in columns)

    def _distinct_on(self, context: Context, wish: Wish | None) -> Query:
        select, scope = self._select(context, wish)
        keys = tuple(scope.flat_value() for _ in range(self.rng.choice((1, 1, 2))))
        select = replace(select, distinct_on=keys)
        limit = "limit 3" if self.rng.random() < 0.2 else ""
        return Ordered(select, keys, self._sort_keys(select), limit, rows=select.rows)

    def _combined(self, context: Context, wish: Wish | None) -> Query:
        self.fuel -= 1  # is kept for the right side
        left = self.query(context, wish)
        self.fuel += 1
        kinds = [[column.kind] for column in left.columns]
        if wish is None:
            for choice in kinds:
                if choice[0] in EXACT_NUMBERS and self.rng.random() < 0.4:
                    choice += [kind for kind in Kind if kind in EXACT_NUMBERS]
        operator = self.rng.choice(_SET_OPERATORS)
        right = self.query(context, kinds)
        rows = left.rows + right.rows
        return Combined(operator, left, right, rows=rows, trait=operator.upper())

    def _values(self, context: Context, wish: Wish | None) -> Query:
        self.fuel -= 1
        scope = Scope(self, context, (), 1, place="VALUES")
        table = self.rng.choice(self.sources.tables)
        kinds = [k[0] for k in wish] if wish else [c.kind for c in table.columns]
        lists = tuple(
            Clause(
                f"({slots(len(kinds))})",
                tuple(
                    scope.value_of([kind])
                    if self.rng.random() < 0.4
                    else scope.constant_of(kind)
                    for kind in kinds
                ),
            )
            for _ in range(self.rng.randint(1, 4))
        )
        return Values(tuple(kinds), lists, rows=len(lists), trait="VALUES")

    def _select(
        self, context: Context, wish: Wish | None, keys: int | None = None
    ) -> tuple[Select, Scope]:
        """Return a SELECT, perhaps grouped by so many keys, and its list's scope."""
        select, fields = self._from_where(context)
        if keys is None and self.rng.random() < 0.25:
            keys = self.rng.choice((0, 1, 1, 1, 2, 2, 3))
        if keys is None:
            scope = Scope(self, context, fields, select.rows, place="select list")
        else:
            select, scope = self._grouped(context, select, fields, keys)
        items = self._select_list(scope, wish)
        if keys == 0 and not any(_has_aggregate(item.value) for item in items):
            select = replace(select, group=Clause("()"))
        return replace(select, items=items), scope

    def _select_list(self, scope: Scope, wish: Wish | None) -> tuple[Item, ...]:
        if wish is not None:
            return _items([scope.value_of(kinds) for kinds in wish])
        columns = min(self.rng.randint(1, 3), len(scope.fields))
        values = self.rng.sample(scope.fields, columns)
        values += [scope.lift(scope.value()) for _ in range(self.rng.randint(0, 2))]
        return _items(list({str(value): value for value in values}.values()))

    def _from_where(self, context: Context) -> tuple[Select, tuple[Expr, ...]]:
        """Return a SELECT that lacks its list, and the fields for that."""
        self.fuel -= 1
        first = self.sources.relation(context, self.rng.choice(self.joins))
        sources, fields, rows = [first.source], first.fields, first.rows
        where: list[Expr] = []
        if self.rng.random() < 0.12 and (other := self._beside(context, first)):
            if pair := matching(self.rng, fields, other.fields):
                where.append(link(self.rng, pair))
            sources.append(other.source)
            fields, rows = fields + other.fields, rows * other.rows
        scope = Scope(self, context, fields, rows, place="WHERE")
        where += self._correlations(context, fields, scope)
        if self.nests(scope.inner, self.in_where):
            where.append(scope.test())
        if self.rng.random() < (0.15 if where else 0.4):
            where.append(scope.predicate())
        self.rng.shuffle(where)
        return Select((), tuple(sources), tuple(where), rows=rows), fields

    def _beside(self, context: Context, first: Relation) -> Relation | None:
        other = self.sources.relation(context, 0)
        return other if first.rows * other.rows <= self.sources.limit(context) else None

    def _correlations(
        self, context: Context, fields: Sequence[Expr], scope: Scope
    ) -> list[Expr]:
        """Return conditions that tie a level to the next, and to others beyond."""
        found = []
        for distance, level in enumerate(reversed(context.outer)):
            if self.rng.random() < (0.25 if distance else 0.75) and (
                pair := matching(self.rng, fields, level)
            ):
                found.append(link(self.rng, pair))
        if found and self.rng.random() < 0.15:
            other = found.pop() if len(found) > 1 else scope.predicate()
            found[0] = condition("({0} or {1})", found[0], other)
        return found

    def _grouped(
        self, context: Context, select: Select, fields: Sequence[Expr], width: int
    ) -> tuple[Select, Scope]:
        below = Scope(self, context, fields, select.rows, place="an aggregate")
        results = [below.own_aggregate() for _ in range(self.rng.choice((1, 1, 2, 3)))]
        below.place = "GROUP BY"
        plain = [field for field in fields if _is_plain(field)]
        group, rows = None, select.rows if width else 1
        # Before 18, PostgreSQL confuses the expressions of different grouping sets.
        if 0 < width <= len(plain) and self.rng.random() < 0.3:
            keys = self.rng.sample(plain, width)
            template = self.rng.choice(_GROUPING_SETS[width - 1])
            group, rows = Clause(template, (*keys,), trait="grouping sets"), rows * 4
            chosen = (*self.rng.sample(keys, self.rng.randint(1, width)),)
            template = f"grouping({slots(len(chosen))})"
            results.append(Expr(template, chosen, kind=Kind.INT, trait="GROUPING"))
        else:
            keys = [below.lift(below.value()) for _ in range(width)]
            group = Clause(slots(width), (*keys,), trait="GROUP BY") if keys else None
        keys = [replace(key, exact=False) for key in keys]
        visible = [key for key in keys if _is_plain(key)]
        if self.rng.random() < 0.03:
            visible += [
                replace(result, trait="aggregate of an outer level")
                for result in results
                if result.reads and result.trait == AGGREGATE
            ]
        above = Scope(
            self, context, keys + results, rows, place="HAVING", visible=visible
        )
        having: tuple[Expr, ...] = ()
        if self.nests(above.inner, 0.6):
            having = (above.test(),)
        elif self.rng.random() < 0.2:
            having = (above.predicate(),)
        above.place = "select list"
        return replace(select, group=group, having=having, rows=rows), above

    def _windowed(
        self, select: Select, scope: Scope, functions: Sequence[str], trait: str
    ) -> Select:
        """Return the SELECT with a call of one of the functions as its last item."""
        values = [item.value for item in select.items]
        keys = self.rng.sample(values, min(self.rng.choice((0, 1, 1, 2)), len(values)))
        function = self.rng.choice(functions)
        if function in (_ROW_NUMBER, _ROW_WINDOW):
            order, values = values, [replace(value, exact=False) for value in values]
        else:
            order = [scope.flat_value() for _ in range(self.rng.choice((1, 1, 2)))]
        window = f"order by {slots(len(order), 1)}{self.rng.choice(_DIRECTIONS)}"
        if keys:
            window = f"partition by {slots(len(keys), len(order) + 1)} {window}"
        args = (scope.value_of([Kind.INT]), *order, *keys)
        call = Expr(function.format(window), args, kind=Kind.INT, trait=trait)
        return replace(select, items=_items([*values, call]))

    def _ranked(self, select: Select, scope: Scope) -> Query:
        """Return the SELECT with a ranking, or those of its rows that rank high."""
        ranked = self._windowed(select, scope, (*_RANKS, _ROW_NUMBER), RANKING)
        # A row's number would not say which of two ranks it comes with.
        numbers = "row_number" in ranked.items[-1].value.template
        if self.rng.random() < 0.2 and not numbers:
            other = self._windowed(select, scope, _RANKS, RANKING).items[-1].value
            values = [item.value for item in ranked.items]
            ranked = replace(ranked, items=_items([other, *values]))
        if self.rng.random() < 0.4:
            return ranked
        top = self.sources.aliased(Source("({0})", (ranked,)), ranked.columns, 1)
        test = condition(self.rng.choice(_RANK_TESTS), top.star[-1], trait=TOP_RANKS)
        kept = self.rng.sample(top.star, self.rng.randint(1, len(top.star)))
        return Select(_items(kept), (top.source,), (test,), rows=ranked.rows)

    def fallible(self, context: Context) -> Query:
        """Return a query whose list fails for some rows, which WHERE may exclude."""
        select, fields = self._from_where(context)
        scope = Scope(self, context, fields, select.rows, place="select list")
        guarded = self.rng.random() < 0.7
        trait = FILTERED if guarded else UNGUARDED
        if self.rng.random() < 0.35 and (divisor := scope.divisor()):
            inner = replace(scope.inner, outer=((division(divisor),),))
            query = self.single(inner, [[*Kind]])
            guard = condition("({0} <> 0)", divisor)
        else:
            query = self.query(scope.inner, [[Kind.INT, *Kind]])
            guard = condition(AT_MOST_ONE, query)
        (column,) = query.columns
        value = Expr(
            "({0})", (query,), kind=column.kind, exact=column.exact, trait=trait
        )
        where = (*select.where, guard) if guarded else select.where
        items = _items([self.rng.choice(fields), value])
        return replace(select, items=items, where=where)

    def whole_rows(self, context: Context) -> Query:
        """Return a query with a relation's whole row for a column."""
        select, fields = self._from_where(context)
        field = self.rng.choice(fields)
        values = [field]
        if all(f.exact for f in fields if f.alias == field.alias):
            alias, trait = str(field.alias), "whole row"
            values.append(Expr(alias, kind=Kind.RECORD, alias=alias, trait=trait))
        return replace(select, items=_items(values))
