"""A case, and the statements that put it to dsquery and to PostgreSQL."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from random import Random

from changes import Change
from datatypes import quote
from native import bag_sql, native_sql
from psql import FIELD_SEPARATOR, NULL_MARK
from schema import Schema
from spell import query_text
from tree import Rel, View

# A case that the estimates misjudged is skipped.
MAX_ROWS = 100_000

# These routes bind or plan a query once and run it later.
STORING_ROUTES = frozenset({"view", "renamed view", "restored view"})
FUNCTION_ROUTES = frozenset({"PL/pgSQL function", "SQL function"})


def set_all(settings: dict[str, str]) -> str:
    """Return the statements that make these settings."""
    return " ".join(f"SET {name} = {quote(value)};" for name, value in settings.items())


@dataclass(frozen=True)
class Case:
    """A query, and all that its run depends on."""

    schema: Schema
    query: Rel
    settings: dict[str, str]
    route: str = "eval"  # how the answer is asked for; see question()
    spelling: int | None = None  # a seed
    changes: tuple[Change, ...] = ()  # the question is asked again after each
    explained: bool = False  # whether to ask also how it ran

    def _literal(self, query: Rel) -> str:
        rng = None if self.spelling is None else Random(self.spelling)
        return f"$q${query_text(query, rng)}$q$"

    @cached_property
    def _text(self) -> str:
        return self._literal(self.query)

    def text(self) -> str:
        """Return the query as a string constant."""
        return self._text

    def views(self) -> list[View]:
        """Return the views that the query needs, each after those that it needs."""
        found = (rel for rel in self.query.walk() if isinstance(rel, View))
        return list({view.name: view for view in found}.values())

    def opening(self) -> str:
        """Return what begins a transaction in which the question can be asked."""
        views = map(self._create_view, self.views())
        lines = (f"BEGIN; {set_all(self.settings)}", *views, self._preparation())
        return "\n".join(filter(None, lines))

    def _create_view(self, view: View) -> str:
        names = ", ".join(view.names())
        options = " WITH (security_barrier)" if view.barrier else ""
        body = (
            f"SELECT {names} FROM ds_eval({self._literal(view.inputs[0])})"
            if view.over_eval
            else bag_sql(view)
        )
        return f"CREATE VIEW {view.name} ({names}){options} AS {body};"

    def _preparation(self) -> str:
        select = f"SELECT * FROM ds_eval({self.text()})"
        if self.route == "prepared":
            return f"DEALLOCATE ALL; PREPARE kept AS {select};"
        if self.route in FUNCTION_ROUTES:
            return self._functions()
        if self.route not in STORING_ROUTES:
            return ""
        create = f"CREATE VIEW stored AS {select};"
        if self.route == "renamed view":
            return f"{create}\n{_renamings(self.schema)}"
        return f"{create}\n{RESTORE}" if self.route == "restored view" else create

    def _functions(self) -> str:
        """Define answer(), whose elements are the rows as psql would print them."""
        cells = ", ".join(
            f"CASE num_nulls({name}) WHEN 0 THEN concat({name}) "
            f"ELSE chr({ord(NULL_MARK)}) END"
            for name in self.query.names()
        )
        body = (
            f"SELECT array_agg(concat_ws(chr({ord(FIELD_SEPARATOR)}), {cells})) "
            f"FROM ds_eval({self.text()})"
        )
        inner = ""
        if self.route == "SQL function":
            # Its caller keeps its plan until the transaction ends.
            inner = (
                "CREATE FUNCTION kept() RETURNS text[] LANGUAGE sql "
                f"AS $f${body}$f$;\n"
            )
            body = "kept()"
        return (
            f"{inner}CREATE FUNCTION answer() RETURNS text[] LANGUAGE plpgsql "
            f"AS $f$BEGIN RETURN ({body}); END$f$;"
        )

    def question(self) -> str:
        """Return what gives the answer under test."""
        select = f"SELECT * FROM ds_eval({self.text()})"
        return {
            "eval": f"{select};",
            "holds": f"SELECT ds_holds({self.text()});",
            "machine": "SELECT format('SELECT * FROM ds_eval(%L)', "
            "string_agg(line, E'\\n')) "
            f"FROM ds_explain({self.text()}, format => 'machine') line \\gexec",
            "types": f"{select} \\gdesc",
            "twin": f"SELECT ds_sql({self.text()}) \\gexec",
            "prepared": "EXECUTE kept;",
            **dict.fromkeys(STORING_ROUTES, "TABLE stored;"),
            **dict.fromkeys(FUNCTION_ROUTES, "SELECT unnest(answer());"),
        }[self.route]

    def explanation(self) -> str:
        """Return what runs the query and reports on the run, in one line of JSON."""
        return f"SELECT run::jsonb FROM ds_explain({self.text()}, true, 'json') run;"

    def native(self) -> str:
        """Return what gives the right answer."""
        if self.route == "holds":
            return f"SELECT EXISTS ({native_sql(self.query)});"
        ending = " \\gdesc" if self.route == "types" else ";"
        return (
            f"SELECT * FROM ({native_sql(self.query)}) answer LIMIT {MAX_ROWS}{ending}"
        )

    def script(self) -> str:
        """Return a psql script that shows the right answers, and then dsquery's."""
        lines = [self.schema.script()]
        for opening, question in (
            ("BEGIN;", self.native()),
            (self.opening(), self.question()),
        ):
            lines += [opening, question]
            lines += [f"{change.sql}\n{question}" for change in self.changes]
            lines.append("ROLLBACK;")
        if self.explained:
            lines.insert(-1, self.explanation())
        return "\n".join(lines)


RESTORE = """\
SET search_path = ''; SET check_function_bodies = off;
SELECT 'DROP VIEW differential.stored', 'CREATE VIEW differential.stored AS '
    || pg_get_viewdef('differential.stored') \\gexec
SET search_path = differential, public; RESET check_function_bodies;"""


def _renamings(schema: Schema) -> str:
    """Give each column its neighbour's name, and add one under the name left over."""
    lines = []
    for table in schema.tables:
        names = ["moved", *(attribute.name for attribute in table.attributes)]
        actions = [f"RENAME {old} TO {new}" for new, old in pairwise(names)]
        actions += [f"ADD {names[-1]} int4", f"RENAME TO {table.name}_moved"]
        lines.append(" ".join(f"ALTER TABLE {table.name} {a};" for a in actions))
    return "\n".join(lines)
