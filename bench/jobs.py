"""The parts that measure ds_estimate, ds_inclusions and the sketches."""

from functools import partial

from bench import workloads
from bench.engines import Session
from bench.peers import OURS, comparison
from bench.report import Curve, error_plot, number, table, times
from bench.run import Run, Side, Times
from bench.workloads import Query, literal

# SINDY's two rounds: by value, the set of columns; by column, their intersection.
NATIVE_INCLUSIONS = """
WITH cells(col, value) AS ({cells}),
sets AS (SELECT DISTINCT array_agg(col ORDER BY col) AS cols
         FROM (SELECT DISTINCT value, col FROM cells WHERE value IS NOT NULL) pairs
         GROUP BY value),
members AS (SELECT unnest(cols) AS dependent, cols FROM sets),
shared AS (SELECT dependent, referenced, count(*) AS n
           FROM (SELECT dependent, unnest(cols) AS referenced FROM members) pairs
           GROUP BY dependent, referenced),
names(col, name) AS (VALUES {names})
SELECT d.name AS dependent, r.name AS referenced
FROM shared JOIN shared own ON own.dependent = shared.dependent
                           AND own.referenced = own.dependent AND own.n = shared.n
JOIN names d ON d.col = shared.dependent JOIN names r ON r.col = shared.referenced
WHERE d.col <> r.col
"""
OUR_INCLUSIONS = """
SELECT dependent_column::text, referenced_column::text FROM ds_inclusions()
"""


def steps(session: Session, query: Query, fetch: str, count: int = 10) -> float:
    """The time until a cursor over ds_estimate has given what FETCH asks for."""
    session.ask("BEGIN")
    try:
        return session.clock("DECLARE steps CURSOR FOR SELECT * FROM "
                             f"ds_estimate({literal(query.algebra)}, {count}); "
                             f"FETCH {fetch} FROM steps")
    finally:
        session.ask("ROLLBACK")


def errors(session: Session, query: Query, column: str) -> tuple[Curve, Curve]:
    """Against time, the largest error of a column among the rows, and its margin."""
    lines = session.ask(f"""
        WITH steps AS (SELECT step, elapsed_ms,
                              (margin ->> '{column}')::float8 AS margin,
                              (estimate ->> '{column}')::float8 AS value,
                              row_number() OVER () AS place
                       FROM ds_estimate({literal(query.algebra)})),
        rows AS (SELECT *, rank() OVER (PARTITION BY step ORDER BY place) FROM steps)
        SELECT max(now.elapsed_ms), 100 * max(abs(now.value / last.value - 1)),
               100 * max(now.margin / last.value)
        FROM rows now JOIN rows last USING (rank)
        WHERE last.step = 10 GROUP BY now.step ORDER BY now.step""").splitlines()
    points = [[float(figure) for figure in line.split("|")] for line in lines]
    return ([(ms, error) for ms, error, _ in points],
            [(ms, margin) for ms, _, margin in points])


def estimate(run: Run) -> str:
    """how soon ds_estimate gives its first step, and its last"""
    queries = [workloads.paired_queries("tpch/queries.sql")["q1"],
               *workloads.paired_queries("tpch/estimates.sql").values()]
    with run.server.connect(workloads.tpch(run.options.scale)) as session:
        def measure(query: Query) -> Times:
            run.check(session, query.ours, query.sql)
            run.check(session,
                      f"SELECT estimate FROM ds_estimate({literal(query.algebra)}) "
                      "WHERE progress = 1",
                      f"SELECT to_jsonb(exact) FROM ({query.sql}) exact")
            return run.best({"first": partial(steps, session, query, "NEXT"),
                             "last": partial(steps, session, query, "ALL"),
                             "many": partial(steps, session, query, "ALL", 1000),
                             "exact": partial(session.clock, query.ours),
                             "native": partial(session.clock, query.sql)})

        results = run.each(queries, measure)
        if "q1" in results:
            run.charts["estimate.svg"] = error_plot(
                *errors(session, queries[0], "sum_charge"), results["q1"]["exact"])
    return table(["query", "first of 10", "all 10", "all 1,000", "`ds_eval`",
                  run.server.name, "`ds_eval` ÷ first", "10 ÷ `ds_eval`",
                  "1,000 ÷ `ds_eval`"],
                 ([name, *map(number, row.values()), times(row["exact"] / row["first"]),
                   times(row["last"] / row["exact"]), times(row["many"] / row["exact"])]
                  for name, row in results.items()))


def native_inclusions(session: Session) -> str:
    """One scan of each table. TPC-H's column names are unique, so they name columns."""
    names: list[str] = []
    scans = []
    for name in session.tables():
        columns = [column for column, _ in session.columns(name)]
        numbers = ", ".join(map(str, range(len(names), len(names) + len(columns))))
        values = ", ".join(f"{column}::text" for column in columns)
        scans.append(f"SELECT unnest(ARRAY[{numbers}]), unnest(ARRAY[{values}]) "
                     f"FROM {name}")
        names += columns
    rows = ", ".join(f"({i}, {literal(name)})" for i, name in enumerate(names))
    return NATIVE_INCLUSIONS.format(cells=" UNION ALL ".join(scans), names=rows)


def inclusions(run: Run) -> str:
    """ds_inclusions against the same two rounds in SQL"""
    dataset = workloads.tpch(run.options.scale)
    with run.server.connect(dataset) as session, run.ducks(session, dataset) as ducks:
        def measure(query: Query) -> Times:
            run.check(session, OUR_INCLUSIONS, query.sql, ducks)
            sides: dict[str, Side] = {
                OURS: partial(session.explain, OUR_INCLUSIONS),
                run.server.name: partial(session.explain, query.sql)}
            return run.best(sides | {duck.name: partial(duck.explain, query.sql)
                                     for duck in ducks})

        query = Query("inclusions", "", native_inclusions(session))
        return comparison(run.each([query], measure))


def sketch(run: Run) -> str:
    """the sketches in ds_eval and in plain SQL, against SQL without them"""
    with run.server.connect(workloads.generated("sort", run.options.n)) as session:
        def measure(query: Query) -> Times:
            run.check(session, query.ours, query.algebra)
            return run.best({OURS: partial(session.explain, query.ours),
                             "plain SQL": partial(session.explain, query.algebra),
                             "without a sketch": partial(session.explain, query.sql)})

        pairs = workloads.named_statements("sketch/queries.sql")
        queries = (Query(name, ours, exact) for name, (ours, exact) in pairs.items())
        return comparison(run.each(queries, measure))
