"""A case in SQL, and the statements that put it to dsquery and to PostgreSQL."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from random import Random

from case import set_all
from cases import QUERIES_PER_SEED, random_settings
from datatypes import Kind
from schema import SMALL, Schema, random_schema
from sql_generate import UNGUARDED, random_sql
from sql_sources import stored
from sql_tree import Query, View

# Every case takes the first routes, and a share of the cases each of the others.
PRINTED_ROUTES = ("algebra", "machine")
USUAL_ROUTES = ("eval", "always", *PRINTED_ROUTES)
OTHER_ROUTES = {"arguments": 0.15, "generic plan": 0.15, "stored": 0.1}

_ALWAYS = "SET dsquery.accelerate = always;"
_OFF = "SET dsquery.accelerate = off;"
_MAX_PARAMETERS = 4
_LARGE = 1500  # more rows than fit a batch
_LITERAL = re.compile(r"(?:'(?:[^']|'')*'|\bnull)(?:::(\w+(?:\([\d,]+\)|\[\])?))?")


@dataclass(frozen=True)
class SqlCase:
    """A query, and all that its runs depend on."""

    schema: Schema
    query: Query
    settings: dict[str, str]
    routes: tuple[str, ...]  # how the answer is asked for; see question()

    @cached_property
    def text(self) -> str:
        """The query."""
        return str(self.query)

    @cached_property
    def _views(self) -> list[str]:
        views = [node for node in self.query.walk() if isinstance(node, View)]
        ordered = sorted(views, key=lambda view: int(view.name[1:]))
        return list(dict.fromkeys(view.definition() for view in ordered))

    def parameterised(self) -> tuple[str, dict[str, str]]:
        """Return the query with $1, $2 for constants, and those with their types."""
        constants: dict[str, str] = {}

        def parameter(match: re.Match[str]) -> str:
            if match[1] and len(constants) < _MAX_PARAMETERS:
                constants.setdefault(match[0], match[1])
            if match[0] not in constants:
                return match[0]
            cast = f"::{match[1]}" if "(" in match[1] else ""  # for its modifier
            return f"${list(constants).index(match[0]) + 1}{cast}"

        return _LITERAL.sub(parameter, self.text), constants

    def opening(self) -> str:
        """Return what begins a transaction in which PostgreSQL can answer."""
        return "\n".join((f"BEGIN; {_OFF}", *self._views))

    def printing(self, route: str) -> str:
        """Return what puts the query's algebra or machine into a variable of psql."""
        if route == "algebra":
            return f"SELECT ds_algebra($q${self.text}$q$) AS printed \\gset"
        lines = f"ds_explain($q${self.text}$q$, format => 'machine') line"
        return f"SELECT string_agg(line, E'\\n') AS printed FROM {lines} \\gset"

    def plan(self) -> str:
        """Return what shows whether the plain query is taken over."""
        return f"{_ALWAYS}\nEXPLAIN (COSTS OFF) {self.text};\n{_OFF}"

    def explanation(self) -> str:
        """Return what runs the query and reports on the run, in one line of JSON."""
        call = f"ds_explain($q${self.text}$q$, true, 'json')"
        return f"SELECT run::jsonb FROM {call} run;"

    def question(self, route: str, ending: str = ";") -> str:
        """Return what gives the answer under test.  A printed one needs printing()."""
        select = f"SELECT * FROM ds_eval($q${self.text}$q$)"
        if route == "arguments":
            text, constants = self.parameterised()
            select = f"SELECT * FROM ds_eval($q${text}$q$, {', '.join(constants)})"
        elif route == "generic plan":
            return f"{_ALWAYS}\n{self.prepared()}\n{_OFF}"
        elif route == "always":
            return f"{_ALWAYS}\n{self.text};\n{_OFF}"
        elif route in PRINTED_ROUTES:
            return f"SELECT * FROM ds_eval(:'printed'){ending}"
        return {
            "eval": select,
            "arguments": select,
            "stored": f"CREATE OR REPLACE VIEW stored AS {select};\nTABLE stored",
        }[route] + ending

    def divides_unguarded(self) -> bool:
        """Tell whether some order of evaluation could divide by zero."""
        return any(node.trait == UNGUARDED for node in self.query.walk())

    def prepared(self) -> str:
        """Return what runs the query by a generic plan, with its constants."""
        text, constants = self.parameterised()
        lines = [
            "SET plan_cache_mode = force_generic_plan; DEALLOCATE ALL;",
            f"PREPARE kept ({', '.join(constants.values())}) AS {text};",
            f"EXECUTE kept ({', '.join(constants)});",
        ]
        if not self.divides_unguarded():
            # Nothing of a run with other arguments may be kept.
            nulls = ", ".join("null" for _ in constants)
            lines.insert(2, f"EXECUTE kept ({nulls}) \\g /dev/null")
        return "\n".join(lines)

    def can_take(self, route: str) -> bool:
        """Tell whether the answer can be asked for this way."""
        if route == "stored":
            return all(column.kind != Kind.RECORD for column in self.query.columns)
        return route in USUAL_ROUTES or bool(self.parameterised()[1])

    def script(self) -> str:
        """Return a psql script that shows the right answer, and then dsquery's."""
        lines = ["LOAD 'dsquery';", self.schema.script()]
        lines += [self.opening(), f"{self.text};", "ROLLBACK;"]
        lines += [self.opening(), set_all(self.settings)]
        for route in self.routes:
            if route in PRINTED_ROUTES:
                lines += [self.printing(route), "\\echo :printed"]
            lines.append(self.question(route))
        return "\n".join(filter(None, (*lines, "ROLLBACK;")))


def seed_sql_cases(seed: int, *, icu: bool) -> Iterator[SqlCase]:
    """Yield the cases of one seed."""
    rng = Random(f"SQL {seed}")
    large = seed % (10 if seed <= 40 else 40) == 0
    while not _is_fertile(
        schema := random_schema(rng, _LARGE if large else SMALL, icu=icu), seed
    ):
        pass
    tables = [stored(table) for table in schema.tables]
    budget, max_rows = (300_000, 5000) if large else (30_000, 300)
    for _ in range(QUERIES_PER_SEED):
        query = random_sql(rng, tables, budget, max_rows)
        settings = random_settings(rng, schema, generic=False, large=large)
        settings.pop("dsquery.model", None)
        others = [r for r, share in OTHER_ROUTES.items() if rng.random() < share]
        case = SqlCase(schema, query, settings, ())
        if case.divides_unguarded():
            # Only a fast plan spends a round to learn that an input is empty.
            settings.pop("dsquery.plan", None)
        routes = filter(case.can_take, (*USUAL_ROUTES, *others))
        yield SqlCase(schema, query, settings, tuple(routes))


def _is_fertile(schema: Schema, seed: int) -> bool:
    """Tell whether any two tables can be correlated, and will often match.

    One must be small enough to be read for each row of the others.  Every other
    seed also needs numerics, of which many are equal but not alike.
    """
    kinds = [{a.type.kind for a in table.attributes} for table in schema.tables]
    return (
        all(Kind.INT in table for table in kinds)
        and any(len(table.rows) < SMALL for table in schema.tables)
        and sum(len(table.rows) < 3 for table in schema.tables) <= (seed % 3 == 0)
        and (seed % 2 == 0 or sum(Kind.NUMERIC in table for table in kinds) > 1)
    )
