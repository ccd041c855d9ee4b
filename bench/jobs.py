"""The parts that measure ds_estimate and the sketches."""

from functools import partial

from bench import workloads
from bench.engines import Session
from bench.peers import OURS, comparison
from bench.report import Curve, error_plot, number, table, times
from bench.run import Run, Times
from bench.workloads import Query, literal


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
