-- Grouping sets that add up the subtotals of finer ones.
\set schema rollups
\i test/sql/begin.sql

CREATE DOMAIN amount AS numeric(8, 2);
CREATE TABLE r AS
SELECT i AS id, nullif(pick(i, 1, 4), 0) AS a, nullif(pick(i, 2, 30), 0)::text AS b, pick(i, 3, 200) AS c,
       nullif(pick(i, 4, 9), 3)::int2 AS small, 9223372036854775807 - i AS big,
       round(pick(i, 5, 1000) / 7.0, i % 4) AS n, (pick(i, 6, 1000) / 4.0)::amount AS m,
       CASE i WHEN 1 THEN 'NaN' WHEN 2 THEN 'Infinity' WHEN 3 THEN '-Infinity' WHEN 4 THEN 1.5 END::numeric AS odd,
       md5(i::text)::varchar(40) COLLATE "C" AS t, pick(i, 7, 64)::float8 AS f
FROM generate_series(1, 6000) i;
ANALYZE r;

-- How many times the rounds map the table's rows.
CREATE FUNCTION passes(query text) RETURNS bigint LANGUAGE sql
RETURN (SELECT count(*) FROM jsonb_path_query(run(query, 0), 'strict $.rounds[*].reducers[*]') reducer
        WHERE reducer -> 'pairs' = '6000');

CREATE TABLE queries (id serial, query text);
INSERT INTO queries (query)
SELECT format('SELECT a, b, %s FROM r GROUP BY ROLLUP (a, b, c)', calls)
FROM (VALUES ('grouping(a, c)'),
             ('count(*), count(small) AS some, sum(small), avg(small)'),
             ('sum(id), avg(id), sum(big) AS big_sum, avg(big) AS big_avg'),
             ('sum(n), avg(n), avg(m) AS m, max(m), sum(odd) AS odd_sum, avg(odd) AS odd_avg'),
             ('min(t), max(ARRAY[c]), bool_and(c > 0), bool_or(small = 8), min(f) AS f'),
             ('count(*) FILTER (WHERE c = 7), avg(100 / small) FILTER (WHERE small > 0)'),
             -- These have no subtotals, or none that add up exactly.
             ('count(*), sum(f)'),
             ('count(DISTINCT small), sum(id)'),
             ('stddev(id)')) t (calls);
INSERT INTO queries (query)
SELECT format('SELECT a, b, count(*), avg(n) FROM r GROUP BY %s', sets)
FROM (VALUES ('CUBE (a, b, c % 2)'),
             ('a, ROLLUP (b) HAVING count(*) > 50 AND (a > 1 OR count(*) < 0)'),
             ('GROUPING SETS ((a, b), (b, a), (a), (a), (), ())'),
             ('GROUPING SETS ((a), (b), ())'),
             ('GROUPING SETS ((a), (b))')) t (sets);
INSERT INTO queries (query) VALUES
    ('SELECT a, count(*), sum(id), avg(id), min(t) FROM r WHERE c < 0 GROUP BY ROLLUP (a, b)'),
    ('SELECT id, x.* FROM r, LATERAL (SELECT a, count(*), avg(n) FROM r s WHERE s.c = r.id * 50
                                      GROUP BY ROLLUP (a, b)) x
      WHERE id < 6');
SELECT id, verdict(query, query, 'text'), passes(query) FROM queries ORDER BY id;

SET work_mem = '64kB';
SELECT id, verdict(query, query, 'text') FROM queries WHERE id IN (2, 4, 10) ORDER BY id;
RESET work_mem;

-- Subtotals take a round for each level.
SET dsquery.plan = rounds;
SELECT verdict(query, query, 'text'), passes(query) FROM queries WHERE id = 2;
RESET dsquery.plan;

-- They can be written as a machine, and exported.
SELECT id, verdict((SELECT string_agg(line, E'\n') FROM ds_explain(query, format => 'machine') line), query, 'text')
FROM queries WHERE id IN (2, 4) ORDER BY id;
SELECT count(*) > 0
FROM ds_explain('SELECT a, count(*), sum(id), sum(m) AS m, max(t) FROM r GROUP BY ROLLUP (a, b, c)', format => 'spark');

-- An average needs its privilege, although it is not called.
CREATE ROLE regress_rollups;
GRANT SELECT ON r TO regress_rollups;
BEGIN;
REVOKE EXECUTE ON FUNCTION avg(int2) FROM PUBLIC;
SET ROLE regress_rollups;
SELECT verdict(query, query) FROM (VALUES ('SELECT avg(small) FROM r GROUP BY ROLLUP (a)')) t (query);
ROLLBACK;

DROP SCHEMA rollups CASCADE;
DROP ROLE regress_rollups;
