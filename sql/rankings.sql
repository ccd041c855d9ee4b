-- row_number(), rank() and dense_rank() in SQL, and the algebra's rownum().
\set schema rankings
\set worker_counts '{0, 1}'
\i test/sql/begin.sql

CREATE TABLE r (a int PRIMARY KEY, k int, few int, v int, w text, n numeric, x xid);
INSERT INTO r
SELECT i, nullif(pick(i, 1, 3000), 7), nullif(pick(i, 2, 3), 0), nullif(pick(i, 3, 40), 3),
       md5(pick(i, 4, 5000)::text), round(pick(i, 5, 50), i % 3), pick(i, 6, 30)::text::xid
FROM generate_series(1, 12000) i;
ANALYZE r;

-- What its rankers do, and whether a window is left to PostgreSQL.
CREATE FUNCTION rankers(query text) RETURNS text LANGUAGE sql
RETURN (SELECT string_agg(substring(line FROM '(?: order by .*)? compute \w+\(\) as [^;]*|window functions'), ';')
        FROM ds_explain(query) line);

CREATE TABLE queries (id serial, query text);
INSERT INTO queries (query)
SELECT format('SELECT a, i FROM (SELECT a, %s i FROM r) t WHERE %s', call, condition)
FROM (VALUES ('row_number() OVER (ORDER BY w DESC, a)', 'true'),
             ('row_number() OVER (PARTITION BY k ORDER BY v, a)', 'i = 1'),
             ('row_number() OVER (PARTITION BY few ORDER BY a DESC, w)', 'i < 4'),
             ('rank() OVER (PARTITION BY few ORDER BY n)', 'true'),
             ('rank() OVER (PARTITION BY n, v % 2 ORDER BY v NULLS FIRST)', '3::int2 >= i'),
             ('rank() OVER (ORDER BY v)', 'i BETWEEN 2 AND 700 AND i < 400'),
             ('rank() OVER (ORDER BY v)', 'i > 11000'),
             ('rank() OVER (ORDER BY v)', 'i < -5'),
             ('rank() OVER (ORDER BY v)', 'i <= 1 OR a = 9'),
             ('rank() OVER (ORDER BY v)', 'i <= 1.5'),
             ('rank() OVER (PARTITION BY k)', 'i <= 1'),
             ('dense_rank() OVER (PARTITION BY few ORDER BY v DESC, n)', 'true'),
             ('dense_rank() OVER (PARTITION BY few ORDER BY n)', 'i <= 2'),
             ('dense_rank() OVER ()', 'true'),
             ('rank() OVER (ORDER BY v) - dense_rank() OVER (PARTITION BY few ORDER BY w)', 'i < 0'),
             ('rank() OVER (ORDER BY v) + count(*) OVER ()', 'true'),
             ('rank() OVER (ORDER BY v ROWS 1 PRECEDING)', 'true')) t (call, condition);
INSERT INTO queries (query) VALUES
    ('SELECT k, row_number() OVER (PARTITION BY k) FROM r'),
    ('SELECT sum(a) FROM (SELECT a, rank() OVER (ORDER BY v) FROM r) t'),
    ('SELECT DISTINCT v, rank() OVER (ORDER BY v) FROM r'),
    ('SELECT few, v, rank() OVER (PARTITION BY grouping(v) ORDER BY count(*)) FROM r GROUP BY ROLLUP (few, v)'),
    ('SELECT * FROM (SELECT few, v, rank() OVER (PARTITION BY few ORDER BY v) FROM r) t WHERE few = 1 AND v = 9'),
    ('WITH t AS (SELECT a, rank() OVER (ORDER BY a) i FROM r)
      SELECT * FROM t, t u WHERE t.i <= 2 AND u.i = t.i + 100'),
    ('SELECT a, (SELECT max(i) FROM (SELECT dense_rank() OVER (ORDER BY v) i FROM r s WHERE s.k = r.k) t)
      FROM r WHERE a < 50'),
    ('SELECT rank() OVER (), row_number() OVER (ORDER BY 1)'),
    -- Rows come in the order of their window, and row_number() heeds the order that they had.
    ('SELECT a, rank() OVER (PARTITION BY few ORDER BY a DESC) FROM r LIMIT 3'),
    ('SELECT a, row_number() OVER () FROM (SELECT a FROM r ORDER BY w, a) t'),
    ('SELECT a, row_number() OVER (PARTITION BY v) FROM (SELECT a, v FROM r ORDER BY v, w, a) t'),
    ('SELECT a, row_number() OVER (), rank() OVER (ORDER BY w, a) FROM r'),
    -- A limit bounds the ranker if it takes the lowest numbers.
    ('SELECT a + 1, row_number() OVER (ORDER BY w, a) FROM r ORDER BY w, a OFFSET 2 LIMIT 3'),
    ('SELECT a, rank() OVER (ORDER BY v) i FROM r ORDER BY i, a DESC LIMIT 3'),
    ('SELECT a, dense_rank() OVER (PARTITION BY few ORDER BY v) i FROM r ORDER BY i FETCH FIRST ROW WITH TIES'),
    ('SELECT DISTINCT ON (few) a, rank() OVER (PARTITION BY few, v ORDER BY a) i FROM r ORDER BY few, v DESC, i'),
    ('SELECT DISTINCT ON (few) a, rank() OVER (ORDER BY a) i FROM r ORDER BY few, i'),
    ('SELECT v, row_number() OVER (ORDER BY v) FROM r ORDER BY v FETCH FIRST ROW WITH TIES'),
    ('SELECT a, rank() OVER (ORDER BY a) i FROM r ORDER BY i DESC LIMIT 3'),
    ('SELECT a, rank() OVER (ORDER BY a) i FROM r ORDER BY v, i LIMIT 3'),
    ('SELECT a, -rank() OVER (ORDER BY a) i FROM r ORDER BY i LIMIT 3'),
    ('SELECT a, rank() OVER (ORDER BY a) FROM r OFFSET 11998 LIMIT NULL');
SELECT id, verdict(query, query, 'text'), rankers(query) FROM queries ORDER BY id;
SELECT verdict(query, query) FROM (VALUES ('SELECT rank() OVER (PARTITION BY x) FROM r')) t (query);

-- A condition on the partition guards the window's order, even if it can fail itself.
SELECT verdict(query, query)
FROM (VALUES ('SELECT * FROM (SELECT v, rank() OVER (PARTITION BY v ORDER BY 10 / v) FROM r) t
               WHERE v + 0 <> 0')) t (query);

CREATE VIEW wrong AS SELECT id, verdict FROM queries, verdict(query, query, 'text') WHERE verdict LIKE 'WRONG%';
SET work_mem = '64kB';
SET hash_mem_multiplier = 1;
TABLE wrong;
RESET work_mem;
RESET hash_mem_multiplier;

-- A model without rankers leaves the windows to PostgreSQL.
SET dsquery.model = dsa;
SELECT id, verdict(query, query, 'text'), rankers(query) FROM queries WHERE id IN (2, 5, 14) ORDER BY id;
SELECT rankers('π rownum() (π a (r))');
RESET dsquery.model;

-- The function is not called, but needs its privilege.
CREATE ROLE regress_rankings;
BEGIN;
REVOKE EXECUTE ON FUNCTION dense_rank() FROM PUBLIC;
SET ROLE regress_rankings;
SELECT verdict(query, query) FROM (VALUES ('SELECT dense_rank() OVER (ORDER BY 1)')) t (query);
ROLLBACK;
DROP ROLE regress_rankings;

-- A parameter is a bound too.
SELECT bound, (SELECT count(*) FROM ds_eval('σ rownum() <= $1 (π a (r))', bound))
FROM unnest('{3, 0, -1, NULL}'::int[]) bound;

--
-- As written machines.  OFFSET and LIMIT are about the numbers.
--
CREATE FUNCTION printed(query text) RETURNS text LANGUAGE sql
RETURN (SELECT string_agg(line, E'\n') FROM ds_explain(query, format => 'machine') line);
SELECT id, verdict(printed(query), query, 'text') FROM queries WHERE id IN (2, 5, 13, 15) ORDER BY id;

CREATE FUNCTION ranker(clauses text) RETURNS text LANGUAGE sql
RETURN format('machine { ranker n(few) { map r -> <few : it(a, v)>; rank it(a, v) %s; emit t(a, i); }
                         result all t; }', clauses);
SELECT sorting, function, bounds,
       verdict(ranker(format('%s compute %s() as i %s', sorting, function, bounds)),
               format('SELECT * FROM (SELECT a, %s() OVER (PARTITION BY few %s) i FROM r) t WHERE %s',
                      function, sorting, condition))
FROM (VALUES ('order by v', 'dense_rank', 'offset 2 limit 3', 'i BETWEEN 3 AND 5'),
             ('order by v', 'rank', 'offset 1 limit 150', 'i BETWEEN 2 AND 151'),
             ('order by a', 'row_number', 'offset 3900', 'i > 3900'),
             ('', 'rank', 'limit 1', 'true'),
             ('', 'rank', 'offset 1', 'false')) t (sorting, function, bounds, condition);
\set VERBOSITY terse
SELECT count(*) FROM ds_explain(ranker('compute ntile(2) as i'));
SELECT count(*) FROM ds_explain(ranker('compute rank() as i limit 1 with ties'));
\set VERBOSITY default

--
-- rownum().  Once no rows can tie, further columns are not read.
--
CREATE TABLE s (a int PRIMARY KEY, v int, list int[]);
INSERT INTO s SELECT a, v, ARRAY[k] FROM r;
\set top 'π a, list, i (σ i <= 3 (π rownum() → i, a, list (τ v desc (s))))'
\set native 'SELECT a, list, row_number() OVER (ORDER BY v DESC, a) FROM s ORDER BY 3 LIMIT 3'
SELECT verdict(:'top', :'native'), rankers(:'top');
SELECT ds_sql(:'top'), verdict(:'top', ds_sql(:'top'));
SELECT ds_algebra(:'top'), verdict(ds_algebra(:'top'), :'native');
SELECT ds_algebra(:'native'), verdict(ds_algebra(:'native'), :'native');
SELECT verdict(ds_algebra(query), query)
FROM (VALUES ('SELECT x, row_number() OVER (ORDER BY -v, x) FROM (SELECT a + 1 x, v, v u, 7 FROM s) t')) t (query);
SELECT ds_algebra(query), verdict(ds_algebra(query), query)
FROM (VALUES ('SELECT row_number() OVER (ORDER BY v DESC) i FROM s ORDER BY i DESC LIMIT 2')) t (query);
SELECT ds_algebra('SELECT rank() OVER (ORDER BY v) FROM s');
SELECT line FROM ds_explain(:'top', format => 'spark') line WHERE line LIKE '%number%';
SELECT verdict(query, 'SELECT 1::int8'), verdict(query, ds_sql(query)), verdict(ds_algebra(query), ds_sql(query))
FROM (VALUES ('π rownum() {()}')) t (query);
CREATE VIEW stored AS SELECT * FROM ds_eval(:'top');
ALTER TABLE s RENAME v TO renamed;
SELECT * FROM stored ORDER BY i;

DROP SCHEMA rankings CASCADE;
