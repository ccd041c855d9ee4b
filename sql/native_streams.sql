-- Plans that PostgreSQL runs among the rounds, and parameters, as the executor sees them.
\set schema native_streams
\i test/sql/begin.sql

CREATE TABLE r (a int PRIMARY KEY, k int, w text);
CREATE TABLE s (k int PRIMARY KEY, c int);
INSERT INTO r SELECT i, nullif(pick(i, 1, 5000), 7), md5(i::text) FROM generate_series(1, 20000) i;
INSERT INTO s SELECT i, i % 10 FROM generate_series(1, 4000) i;
ANALYZE r, s;

CREATE TABLE query (id serial, name text, sql text);
INSERT INTO query (name, sql) VALUES
    ('a leaf', 'SELECT c, count(*) FROM generate_series(1, 9000) g JOIN s ON k = g GROUP BY c'),
    ('on top', 'SELECT a, w, count(*) OVER (PARTITION BY c ORDER BY a) FROM r JOIN s USING (k)'),
    ('between rounds',
     'SELECT i % 7, count(*), max(w)
      FROM (SELECT w, count(*) OVER (ORDER BY a) i FROM r JOIN s USING (k)) t GROUP BY 1'),
    ('read twice',
     'WITH t AS (SELECT a, count(*) OVER (ORDER BY a) i FROM r JOIN s USING (k))
      SELECT x.a, y.a FROM t x JOIN t y ON x.i = y.a'),
    ('of a shared input',
     'WITH t AS (SELECT a, c FROM r JOIN s USING (k))
      SELECT t.a, i FROM t JOIN (SELECT a, sum(c) OVER (ORDER BY a) i FROM t) u USING (a)'),
    ('one on another',
     'SELECT a, lag(i) OVER (ORDER BY a DESC)
      FROM (SELECT a, count(*) OVER (ORDER BY a) i FROM r JOIN s USING (k)) t WHERE i % 3 = 0'),
    ('of nothing', 'SELECT count(*) OVER () FROM r JOIN s USING (k) WHERE a + c < 0'),
    ('of no columns', 'SELECT DISTINCT count(*) OVER (ROWS UNBOUNDED PRECEDING) FROM r JOIN s USING (k)'),
    ('that fails',
     'SELECT DISTINCT sum(1 / (a - 15000 + 0 * c)) OVER () FROM r LEFT JOIN s ON s.k = a % 99 + 1'),
    ('one row', 'SELECT a, (SELECT c FROM s WHERE s.k + 0 = r.k) FROM r WHERE a < 500'),
    ('too many rows', 'SELECT k, (SELECT a FROM r WHERE r.k = s.k) FROM s');
CREATE VIEW verdicts AS SELECT name, verdict(sql, sql, 'text') FROM query ORDER BY id;
CREATE TABLE roomy AS TABLE verdicts;
TABLE roomy;

-- In the least memory, and with a leader that would rather not take part.
SET work_mem = '64kB';
SET hash_mem_multiplier = 1;
SET parallel_leader_participation = off;
TABLE verdicts EXCEPT TABLE roomy;
SELECT launched(sql, 3) FROM query WHERE name = 'between rounds';
RESET work_mem;
RESET hash_mem_multiplier;
RESET parallel_leader_participation;

-- A plan that parallel mode forbids keeps the workers away.
CREATE FUNCTION unsafe(int) RETURNS int LANGUAGE plpgsql STABLE PARALLEL UNSAFE
AS 'BEGIN RETURN $1; EXCEPTION WHEN OTHERS THEN RETURN 0; END';
SELECT verdict(sql, sql), launched(sql, 3)
FROM format('SELECT sum(a) OVER (ORDER BY a ROWS unsafe(1) PRECEDING)
             FROM r JOIN s USING (k)') sql;

-- Workers get the values themselves, not pointers into a temporary table.
CREATE TEMP TABLE bodies (c int, body text);
ALTER TABLE bodies ALTER body SET STORAGE EXTERNAL;
INSERT INTO bodies SELECT i, repeat(md5(i::text), 200) FROM generate_series(0, 9) i;
CREATE FUNCTION body(int) RETURNS SETOF text LANGUAGE sql STABLE STRICT PARALLEL RESTRICTED
AS 'SELECT body FROM bodies WHERE c = $1';
SELECT verdict(sql, sql), launched(sql, 3)
FROM format('SELECT md5(body), count(*) FROM (SELECT c FROM r JOIN s USING (k) WHERE a < 900) t,
                                             body(t.c) GROUP BY 1') sql;

-- Rows that one process makes keep their order, with workers too.
SET min_parallel_table_scan_size = 0;
CREATE FUNCTION ascends(query text) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    result boolean;
BEGIN
    EXECUTE format('SELECT bool_and(x = i) FROM (SELECT x, row_number() OVER () i FROM (%s) t(x)) t',
                   eval(query)) INTO result;
    RETURN result;
END $$;
SELECT ascends('SELECT * FROM generate_series(1, 50000)'),
       ascends('SELECT count(*) OVER (ORDER BY a) FROM r JOIN s USING (k)'),
       ascends('SELECT i + 0 FROM (SELECT count(*) OVER (ORDER BY a) i FROM r JOIN s USING (k)) t'),
       ascends((SELECT 'VALUES ' || string_agg(format('(%s)', i), ', ')
                FROM generate_series(1, 9000) i));

-- Each run begins with an empty input.
SELECT i, (SELECT max(n) FROM ds_eval('SELECT count(*) OVER () n FROM s x JOIN s y USING (k)
                                      WHERE k <= $1', i))
FROM generate_series(1, 3) i;

--
-- Parameters are constants by the time that workers scan.
--
SET plan_cache_mode = force_generic_plan;
SET parallel_leader_participation = off;
CREATE TABLE parts (a int) PARTITION BY RANGE (a);
CREATE TABLE low PARTITION OF parts FOR VALUES FROM (0) TO (1000);
CREATE TABLE high PARTITION OF parts FOR VALUES FROM (1000) TO (2000);
INSERT INTO parts SELECT generate_series(0, 1999);
PREPARE scanned(int, int) AS SELECT * FROM ds_eval(
    'SELECT count(*), bool_and(pid(a) <> $2) FROM parts WHERE a >= $1 AND pid(a) <> $2', $1, $2);
EXECUTE scanned(1500, pg_backend_pid());
EXECUTE scanned(500, pg_backend_pid());
EXECUTE scanned(NULL, pg_backend_pid());
PREPARE everywhere(int) AS SELECT * FROM ds_eval(
    'SELECT v, sum(c + $1) FROM s JOIN (VALUES ($1), ($1 + 1)) t(v) ON c = v AND k + v > $1 * 1000
     GROUP BY v ORDER BY v DESC LIMIT $1', $1);
EXECUTE everywhere(1);
EXECUTE everywhere(2);
RESET plan_cache_mode;
RESET parallel_leader_participation;
RESET min_parallel_table_scan_size;

--
-- In words.
--
\set ranked 'SELECT g, count(*) OVER (ORDER BY c) FROM s JOIN generate_series(1, 2) g ON k = g WHERE k < 3 ORDER BY k'
SELECT * FROM ds_explain(:'ranked');
SELECT count(*) FROM ds_explain(:'ranked', format => 'trace') line WHERE line LIKE '%left to%';
SELECT substring(line, 'label="(.*?)"')
FROM ds_explain(:'ranked', format => 'dot') line WHERE line LIKE '%native%';
SELECT run(:'ranked', 0) -> 'native';
SELECT * FROM ds_explain(:'ranked', format => 'machine');
SELECT * FROM ds_explain(:'ranked', format => 'spark');

CREATE VIEW fenced WITH (security_barrier) AS SELECT * FROM s WHERE c > 0;
SELECT * FROM ds_explain('SELECT DISTINCT c FROM fenced') line WHERE line LIKE '%left to%';

\set scalar 'SELECT k, (SELECT a FROM r WHERE r.k = s.k) FROM s'
SELECT count(*) FROM ds_explain(:'scalar') line WHERE line LIKE '%(VALUES (true), (true))%';
SELECT * FROM ds_explain(:'scalar', format => 'machine');

DROP SCHEMA native_streams CASCADE;
