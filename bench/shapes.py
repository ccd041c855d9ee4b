"""The parts that time what a planner does well: reading few rows, and sorting."""

from functools import partial
from statistics import median

from bench import workloads
from bench.engines import Session
from bench.peers import OURS, comparison
from bench.report import number, table
from bench.run import Run, Side, Times
from bench.workloads import Query

PLAIN = "plain SQL"
FACTOR, SLACK_MS = 1.25, 2
TURN_MS, TURN_REPEATS = 200, 101
VIEW = """CREATE VIEW ds_spending AS
          SELECT * FROM ds_eval('γ cid; count(*) → n, sum(total) → spent (orders)')"""


def typical(side: Side) -> float:
    """The median of as many runs as fit into one turn."""
    times = [side()]
    while sum(times) < TURN_MS and len(times) < TURN_REPEATS:
        times.append(side())
    return median(times)


def verdict(ours: float, native: float) -> str:
    return "yes" if ours <= FACTOR * native + SLACK_MS else "**no**"


def limit_runs(session: Session, seconds: float) -> None:
    """Makes a runaway query fail, before it has filled the disk."""
    session.ask(f"SET statement_timeout = '{seconds}s'; SET temp_file_limit = '4GB'")


def selective(run: Run) -> str:
    """queries that need few rows: lookups, top-k, early stops, rewrites"""
    dataset = workloads.generated("selective", run.options.n)
    native = run.server.name
    with run.server.connect(dataset) as session, run.server.join(dataset) as plain:
        session.ask(VIEW)
        plain.ask("LOAD 'dsquery'; SET dsquery.accelerate = always")
        limit_runs(session, run.options.limit)
        limit_runs(plain, run.options.limit)

        def measure(query: Query) -> Times:
            run.check(session, query.ours, query.sql)
            run.check(plain, query.sql, query.sql)
            sides = {native: partial(session.explain, query.sql),
                     OURS: partial(session.explain, query.ours),
                     PLAIN: partial(plain.explain, query.sql)}
            return run.best({name: partial(typical, side)
                             for name, side in sides.items()})

        results = run.each(workloads.paired_queries("selective/queries.sql").values(),
                           measure)
    return table(["query", native, OURS, "within", PLAIN, "within"],
                 ([name, number(row[native]),
                   number(row[OURS]), verdict(row[OURS], row[native]),
                   number(row[PLAIN]), verdict(row[PLAIN], row[native])]
                  for name, row in results.items()))


def numbered(sql: str) -> str:
    """The rows with their places, so that a check notices the order."""
    return f"SELECT row_number() OVER (), * FROM ({sql}) sorted"


def sort(run: Run) -> str:
    """all rows of a table, by an integer, by two columns and by text"""
    with run.server.connect(workloads.generated("sort", run.options.n)) as session:
        def measure(query: Query) -> Times:
            run.check(session, numbered(query.ours), numbered(query.sql))
            return run.best({OURS: partial(session.explain, query.ours),
                             run.server.name: partial(session.explain, query.sql)})

        queries = workloads.paired_queries("sort/queries.sql").values()
        return comparison(run.each(queries, measure))
