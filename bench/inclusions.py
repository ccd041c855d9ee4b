"""The parts that measure ds_inclusions and ds_foreign_keys."""

from functools import partial

from bench import workloads
from bench.engines import Session
from bench.peers import OURS, comparison
from bench.report import number, table, times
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
WIDTHS = [1600, 16000]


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


def in_schema(session: Session, schema: str, sql: str) -> float:
    session.ask(f"SET search_path = {schema}, public")
    return session.explain(sql)


def columns(run: Run) -> str:
    """ds_inclusions and ds_foreign_keys on 1,600 and on 16,000 columns"""
    with run.server.connect(workloads.generated("columns", 100)) as session:
        def measure(query: Query) -> Times:
            shape = query.name.partition("-")[0]
            return run.best({f"{width:,}": partial(in_schema, session,
                                                   f"{shape}_{width}", query.sql)
                             for width in WIDTHS})

        results = run.each((Query(f"{shape}-{name}", "", f"SELECT * FROM ds_{name}()")
                            for name in ("inclusions", "foreign_keys")
                            for shape in ("sparse", "dense")), measure)
    return table(["query", *(f"{width:,} columns" for width in WIDTHS), "ratio"],
                 ([name, *map(number, row.values()),
                   times(row["16,000"] / row["1,600"])]
                  for name, row in results.items()))
