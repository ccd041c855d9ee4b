"""A case with recursion, and the statements that put it to dsquery."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from random import Random

from case import RESTORE, set_all
from cases import QUERIES_PER_SEED, random_settings
from census import Demands
from loop_algebra import random_algebra
from loop_datalog import random_datalog
from loop_graphs import Graphs, random_graphs
from loop_program import Program
from loop_sql import random_with_recursive

# Every case is evaluated, and a share of the cases takes each other route.
_ROUTES = {
    "algebra": 0.4,
    "twin": 0.4,
    "view": 0.1,
    "restored view": 0.1,
    "prepared": 0.1,
    "explained": 0.2,
}
_LARGE_ROUTES = {"prepared": 0.1, "explained": 0.3}
_NOTATIONS = {"sets": 8, "bags": 3, "datalog": 4, "SQL": 6}
# Each is just past a number of rows at which the executor changes its ways.
_WIDTHS = (1100, 40, 4200, 40, 1100, 17_000)
_CASES_BY_WIDTH = {1100: 8, 4200: 6, 17_000: 4}

# The first so many queries have all of the traits below.
FULL_LOOP_RUN = 200
DEMANDED_OF_LOOPS: Demands = {
    "answers": ("with rows", "empty"),
    "notations": tuple(_NOTATIONS),
    "loops": (
        *("linear", "monotone", "extreme", "labels", "mutual", "iterate", "negation"),
        *("union", "union all", "inner with", "counted", "endless"),
    ),
    "routes": ("eval", "always", "taken over", *_ROUTES),
}


@dataclass(frozen=True)
class LoopCase:
    """A query, and all that its runs depend on."""

    schema: Graphs
    program: Program
    settings: dict[str, str]
    routes: tuple[str, ...]  # how the answer is asked for; see question()

    def literal(self) -> str:
        """Return the query as a string constant."""
        return f"$q${self.program.text()}$q$"

    def max_rows(self) -> int:
        """Return the size of a relation at which the case is skipped."""
        return 3000 + 12 * self.schema.width

    def native(self) -> str:
        """Return what begins a transaction, and gives the right answer."""
        settings = {"dsquery.accelerate": "off", "work_mem": "64MB"}
        if self.schema.width:  # a misjudged one would outlast all the rest
            settings["enable_nestloop"] = "off"
        settings["statement_timeout"] = f"{1000 + self.schema.width // 2}ms"
        answer = self.program.native(self.schema, self.max_rows())
        return f"BEGIN; {set_all(settings)}\n{answer}"

    def opening(self, route: str) -> str:
        """Return what begins a transaction in which the question can be asked."""
        settings = {"dsquery.accelerate": "always" if route == "always" else "off"}
        if route != "twin":
            settings |= self.settings
        return f"BEGIN; {set_all(settings)}"

    def question(self, route: str) -> str:
        """Return what gives the answer under test."""
        literal = self.literal()
        select = f"SELECT * FROM ds_eval({literal})"
        view = f"CREATE VIEW stored AS {select};"
        return {
            "eval": f"{select};",
            "always": f"{self.program.text()};",
            "algebra": "SELECT format('SELECT * FROM ds_eval(%L)', "
            f"ds_algebra({literal})) \\gexec",
            "twin": f"SELECT ds_sql({literal}) \\gexec",
            "view": f"{view}\nTABLE stored;",
            "restored view": f"{view}\n{RESTORE}\nTABLE stored;",
            "prepared": f"DEALLOCATE ALL; PREPARE kept AS {select};\n"
            "EXECUTE kept \\g /dev/null\nEXECUTE kept;",
            "explained": f"SELECT ds_explain({literal}, true) \\g /dev/null\n"
            f"SELECT ds_explain({literal}, format => 'dot') \\g /dev/null\n"
            f"SELECT run::jsonb FROM ds_explain({literal}, true, 'json') run;",
        }[route]

    def script(self) -> str:
        """Return a psql script that shows the right answer, and then dsquery's."""
        lines = ["LOAD 'dsquery';", self.schema.script(), self.native(), "ROLLBACK;"]
        for route in self.routes:
            lines += [self.opening(route), self.question(route), "ROLLBACK;"]
        return "\n".join(lines)


def seed_loop_cases(seed: int, *, icu: bool) -> Iterator[LoopCase]:
    """Yield the cases of one seed, which are fewer if its graphs are large."""
    del icu
    rng = Random(f"recursion {seed}")
    width = _WIDTHS[(seed // 5 - 1) % len(_WIDTHS)] if seed % 5 == 0 else 0
    graphs = random_graphs(rng, width)
    for _ in range(_CASES_BY_WIDTH.get(width, QUERIES_PER_SEED)):
        program = _random_program(rng, graphs)
        large = width > 0 or rng.random() < 0.1
        settings = random_settings(rng, graphs, generic=False, large=large)
        settings.pop("dsquery.model", None)
        yield LoopCase(graphs, program, settings, _random_routes(rng, program, width))


def _random_routes(rng: Random, program: Program, width: int) -> tuple[str, ...]:
    shares = _LARGE_ROUTES if width in _CASES_BY_WIDTH else _ROUTES
    routes = ["eval", *(["always"] if program.notation == "SQL" else [])]
    routes += [route for route, share in shares.items() if rng.random() < share]
    if "endless" in program.traits and "algebra" in routes:
        routes.remove("algebra")  # its limit needs a sorting, of all the rows
    return tuple(routes)


def _random_program(rng: Random, graphs: Graphs) -> Program:
    notation = rng.choices(list(_NOTATIONS), list(_NOTATIONS.values()))[0]
    if notation == "datalog":
        return random_datalog(rng, graphs)
    if notation == "SQL":
        return random_with_recursive(rng, graphs)
    return random_algebra(rng, graphs, notation)


def loop_traits(case: LoopCase) -> set[str]:
    """Return the traits that a case has before it is run."""
    program, width = case.program, case.schema.width
    traits = {program.notation, *program.traits, *case.routes}
    traits.update(term.trait for term in program.terms() if term.trait)
    return traits | ({"layers", f"layers of {width}"} if width else set())


def simpler_loop_cases(case: LoopCase) -> Iterator[LoopCase]:
    """Yield the case with a route, a setting or a part of its query less."""
    if len(case.routes) > 1:
        yield from (replace(case, routes=(route,)) for route in case.routes)
    for name in case.settings:
        settings = {key: v for key, v in case.settings.items() if key != name}
        yield replace(case, settings=settings)
    yield from (replace(case, program=program) for program in case.program.simpler())
    if case.schema.extras:
        yield replace(case, schema=replace(case.schema, extras=()))
