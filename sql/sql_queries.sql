-- SQL on the rounds gives PostgreSQL's rows, with the weakest reducers that serve.
\set schema sql_queries
\set worker_counts '{0, 1}'
\i test/sql/begin.sql

CREATE TABLE r (id int PRIMARY KEY, a int, b int, n numeric, j json);
INSERT INTO r
SELECT i, nullif(pick(i, 1, 12), 11), pick(i, 2, 5), round(pick(i, 3, 3), pick(i, 4, 3)),
       json_build_array(i % 2, i % 3)
FROM generate_series(1, 300) i;
CREATE TABLE s (a int, c int, w text);
INSERT INTO s
SELECT nullif(pick(i, 5, 9), 8), nullif(pick(i, 6, 40), 0), 'w' || pick(i, 7, 6)
FROM generate_series(1, 200) i;
CREATE TABLE nothing (a int, c int);
CREATE VIEW busy AS SELECT a, count(*) AS n FROM s GROUP BY a HAVING count(*) > 20;
ANALYZE r, s, nothing;

-- The verdict, and what is left to PostgreSQL.
CREATE FUNCTION same(query text) RETURNS text LANGUAGE sql
RETURN concat_ws('; ', verdict(query, query),
    (SELECT string_agg(DISTINCT substring(line FROM 'left to PostgreSQL: (.*)'), '; ')
     FROM ds_explain(query) line));
CREATE FUNCTION model(query text) RETURNS text LANGUAGE sql
RETURN (SELECT line FROM ds_explain(query) line LIMIT 1);

-- Joins.
SELECT same('SELECT r.id, s.c FROM r, s WHERE r.a = s.a AND r.b < s.c');
SELECT same('SELECT a, id, c FROM r FULL JOIN s USING (a) WHERE id < 9 OR id IS NULL');
SELECT same('SELECT id, v FROM s RIGHT JOIN r ON s.c = r.id LEFT JOIN (SELECT a, 1 AS v FROM busy) x ON x.a = s.a');
SELECT same('SELECT id, x FROM r LEFT JOIN (SELECT c, w FROM s) x ON x.c = r.id');
SELECT same('SELECT id, c FROM r LEFT JOIN s ON s.a = r.a AND s.c = (SELECT max(c) FROM s u WHERE u.a = s.a AND u.c < r.id)');
SELECT same('SELECT id, c FROM r, LATERAL (SELECT c FROM s WHERE s.a = r.a ORDER BY c LIMIT 2) x');
SELECT same('SELECT id, k FROM r LEFT JOIN LATERAL (SELECT count(*) FROM s WHERE s.c > r.id HAVING count(*) > 0) x(k) ON true');
SELECT same('SELECT id, (SELECT count(*) FROM (SELECT * FROM s WHERE c < r.b) x FULL JOIN busy ON x.a = busy.a AND busy.n > r.a) FROM r');
SELECT same('SELECT (x).f2 FROM (SELECT DISTINCT ROW(a, b) AS x FROM r) y');

-- Groupings.
SELECT same('SELECT a, b % 2, sum(id), count(DISTINCT b) FROM r GROUP BY 1, 2 HAVING min(id) > 3');
SELECT same('SELECT id, b, count(*) FROM r JOIN s USING (a) GROUP BY id');
SELECT same('SELECT a, b, grouping(a, b), count(*) FROM r GROUP BY CUBE (a, b)');
SELECT same('SELECT a, count(*), rank(a) WITHIN GROUP (ORDER BY b) FROM r GROUP BY GROUPING SETS (a, (), ())');
SELECT same('SELECT a, count(*) FROM nothing GROUP BY ROLLUP (a)');
SELECT same('SELECT id, (SELECT sum(k) FROM (SELECT count(*) + 1 FROM s WHERE c = r.id GROUP BY ROLLUP (w)) x(k)) FROM r');
SELECT same('SELECT 1 FROM r WHERE 1 / b > 0 HAVING true');
SELECT same('SELECT 1 + 0, (1 + 0) + 1 FROM r GROUP BY ROLLUP (1)');
SELECT same('SELECT count(*) FROM r GROUP BY a > 2 AND b > 2 HAVING a > 2 AND b > 2');
SELECT same('SELECT DISTINCT a, b FROM r');
SELECT same('SELECT DISTINCT ON (a) a, id FROM r ORDER BY a, b DESC, id');

-- Set operations, WITH and limits.
SELECT op, same(format('SELECT a FROM r %s SELECT c::bigint FROM s', op))
FROM unnest('{UNION, UNION ALL, INTERSECT, INTERSECT ALL, EXCEPT, EXCEPT ALL}'::text[]) op;
SELECT same('SELECT id FROM r WHERE b IN (SELECT c FROM s WHERE a = r.a EXCEPT ALL SELECT a FROM busy)');
SELECT same('WITH x AS (SELECT a, sum(c) AS t FROM s GROUP BY a) SELECT * FROM x, x y WHERE x.t < y.t');
SELECT same('SELECT id, (WITH x AS (SELECT c FROM s WHERE a = r.a) SELECT count(*) FROM x JOIN x y USING (c)) FROM r');
SELECT same('SELECT id FROM r ORDER BY b DESC, id USING > LIMIT 7 OFFSET 3');
SELECT same('SELECT a FROM r ORDER BY a NULLS FIRST FETCH FIRST 2 ROWS WITH TIES');
SELECT same('SELECT id FROM r LIMIT -1');
SELECT same('SELECT FROM r, busy');

-- Subqueries.  NOT IN minds NULLs on both sides, also for each outer row and column.
SELECT same('SELECT id FROM r WHERE a NOT IN (SELECT a FROM s)');
SELECT same('SELECT id FROM r WHERE a NOT IN (SELECT a FROM s WHERE a > 2)');
SELECT same('SELECT id FROM r WHERE a NOT IN (SELECT a FROM nothing)');
SELECT same('SELECT id FROM r WHERE a NOT IN (SELECT a FROM s WHERE c = r.id)');
SELECT same('SELECT id FROM r WHERE (a, b) NOT IN (SELECT a, c FROM s)');
SELECT same('SELECT id, a IN (SELECT a FROM s WHERE c = r.id), (a, b) IN (SELECT a, c FROM s) FROM r');
SELECT same('SELECT id, a < ALL (SELECT a FROM s WHERE c = r.id), (a, b) > ANY (SELECT a, c FROM s) FROM r');
SELECT same('SELECT id FROM r WHERE b = 0 OR EXISTS (SELECT FROM s WHERE s.c > r.id)');
SELECT same('SELECT id FROM r WHERE EXISTS (SELECT FROM s WHERE s.a = r.a AND NOT EXISTS (SELECT FROM r t WHERE t.id = s.c AND t.b <> r.b))');
SELECT same('SELECT id, (SELECT count(*) + 1 FROM s WHERE c = r.id), (SELECT coalesce(max(a), -1) FROM s WHERE c = r.id HAVING count(*) < 5) FROM r');
SELECT same('SELECT a, (SELECT count(*) FROM s WHERE s.a = r.a), sum((SELECT max(c) FROM s WHERE s.a = r.b)) FROM r GROUP BY a');
SELECT same('SELECT id, ARRAY(SELECT c FROM s WHERE s.a = r.a ORDER BY c DESC LIMIT 3) FROM r');
SELECT same('SELECT id, (SELECT r.n::text || count(*) FROM s WHERE s.a = r.n) FROM r');
SELECT same('SELECT id, (a, (SELECT r.b)) IN (SELECT a, c FROM s) FROM r');

-- Errors come only from what PostgreSQL would evaluate.
SELECT same('SELECT (SELECT c FROM s WHERE s.a = r.a) FROM r');
SELECT same('SELECT (SELECT c FROM s WHERE s.a = r.a) FROM r WHERE a > 8');
SELECT same('SELECT CASE WHEN a > 8 THEN (SELECT c FROM s WHERE s.a = r.a) END FROM r');
SELECT same('SELECT (SELECT c FROM s) FROM nothing');
SELECT same('SELECT CASE WHEN b <> 0 THEN (SELECT max(c / r.b) FROM s) END FROM r');
SELECT same('SELECT coalesce(b, (SELECT 1 / count(*) FROM nothing)) FROM r');
SELECT same('SELECT CASE WHEN false THEN (SELECT 1 / 0) END FROM r');
SELECT same('SELECT (SELECT sum(1 / (s.a - 7)) FROM s WHERE s.a = r.b) FROM r');
SELECT same('SELECT id FROM r WHERE 1 / b > 0 AND b <> 0');
SELECT same('SELECT id FROM r WHERE EXISTS (SELECT 1 / (c - c) FROM s WHERE s.a = r.a)');
SELECT same('SELECT id FROM (SELECT id, 1 / b, rank() OVER (ORDER BY a) FROM r) x');
SELECT same('SELECT 1 / (id - 200) FROM r ORDER BY id LIMIT 5');
SELECT same('SELECT id FROM r WHERE 1 / b > 0 LIMIT 0');
SELECT same('SELECT id FROM r, generate_series(1, 2, 0) WHERE 1 = 0');
SELECT same('SELECT k FROM (SELECT 9 / b AS k, b FROM r) x JOIN s ON s.c = x.b');
SELECT same('SELECT c, k FROM s LEFT JOIN (SELECT 9 / b AS k, b FROM r) x ON s.c = x.b');
SELECT same('SELECT c, k FROM s LEFT JOIN (SELECT coalesce(a, 0) / (b + 1) AS k, id FROM r) x ON s.c * 10 = x.id');
SELECT same('WITH x AS (SELECT 9 / b AS k, b FROM r) SELECT CASE WHEN b <> 0 THEN k END FROM x');
SELECT same('SELECT x FROM (SELECT 9 / id AS k FROM r) x');
SELECT same('SELECT k FROM (SELECT b, sum(9 / b) OVER (PARTITION BY b) AS k FROM r) x WHERE b = 2');
SELECT same('SELECT k FROM (SELECT b, count(*) OVER (PARTITION BY a) AS k FROM r) x WHERE b = 2');
SELECT same('SELECT k FROM (SELECT b, generate_series(1, 4 / b) AS k FROM r) x WHERE b = 2');
SELECT same('SELECT id, 9 / b IN (SELECT c FROM s WHERE c = r.b) FROM r');
SELECT same('SELECT id FROM r WHERE 9 / b NOT IN (SELECT a FROM nothing)');
SELECT same('SELECT id FROM r WHERE 9 / b > 0 AND NOT (EXISTS (SELECT FROM s) OR true)');
SELECT same('SELECT (SELECT min(c) FROM s WHERE c > 9 / r.b) > NULL FROM r');
SELECT same('SELECT (SELECT b) + NULL IN (SELECT c FROM s WHERE c = r.b) FROM r');
SELECT same('SELECT id FROM r WHERE 9 / b > 0 AND NOT (b = 0 OR EXISTS (SELECT FROM s WHERE c = r.id))');
SELECT same('SELECT id FROM r WHERE 9 / b > 0 AND (SELECT a FROM nothing) IS NOT NULL');
SELECT same('SELECT (SELECT count(*) FROM s WHERE c = 9 / r.b HAVING (SELECT a FROM nothing) > 0) FROM r');
SELECT same('SELECT EXISTS (SELECT 1 / 0 FROM r GROUP BY 1 / b LIMIT 1)');

-- A sorted subquery, or a function, hands on its order.
SELECT same('SELECT b, array_agg(id) FROM (SELECT * FROM r ORDER BY id DESC) x GROUP BY b');
SELECT same('SELECT id FROM (SELECT * FROM r ORDER BY b, id DESC) x LIMIT 4');
SELECT same('SELECT id, row_number() OVER () FROM (SELECT * FROM r ORDER BY b, id DESC) x');
SELECT same('SELECT ARRAY((SELECT id FROM r ORDER BY b, id DESC) UNION ALL (SELECT c FROM s ORDER BY w, c) UNION ALL SELECT 0)');
CREATE VIEW ranked WITH (security_barrier) AS SELECT id FROM r ORDER BY b, id DESC;
SELECT same('SELECT array_agg(id), (SELECT x::text FROM ranked x LIMIT 1) FROM ranked');
SELECT same('SELECT min(c) FROM s UNION ALL SELECT 0 LIMIT 1');
SELECT same('SELECT id, ARRAY(SELECT generate_series(r.b, 0, -1)) FROM r');
SELECT same('SELECT id, string_agg(e::text, '','') FROM r, json_array_elements(j) e GROUP BY id');

-- PostgreSQL runs these parts, and the joins and groupings around them stay ours.
SELECT same('SELECT w, k FROM (SELECT a, rank() OVER (ORDER BY count(*)) FROM r GROUP BY a) x(a, k) JOIN s USING (a)');
SELECT same('SELECT id, k FROM r, LATERAL (SELECT sum(c) OVER () FROM s WHERE s.c = r.id) x(k)');
SELECT same('SELECT g, count(*) FROM generate_series(1, 3) g JOIN s ON s.a = g GROUP BY g');
SELECT same('SELECT id, g FROM r LEFT JOIN LATERAL generate_series(3, b) g ON true');
SELECT same('WITH RECURSIVE x(a) AS (SELECT 1 UNION SELECT a + 2 FROM x WHERE a < 6) SELECT * FROM x JOIN s USING (a)');
SELECT same('WITH RECURSIVE x(a) AS (SELECT 1 UNION ALL SELECT a + 1 FROM x WHERE a < 3) SEARCH DEPTH FIRST BY a SET o SELECT x::text FROM x JOIN busy USING (a)');
SELECT same('SELECT x.tableoid::regclass, count(*) FROM r x JOIN s USING (a) GROUP BY 1');
SELECT same('SELECT count(*) FROM r TABLESAMPLE BERNOULLI (30) REPEATABLE (1) JOIN s USING (a)');
SELECT model('SELECT w, k FROM (SELECT a, rank() OVER (ORDER BY count(*)) FROM r GROUP BY a) x(a, k) JOIN s USING (a)');

-- These take their whole SELECT with them.
SELECT same('SELECT id FROM r WHERE (a, b) = (SELECT min(a), min(c) FROM s)');
SELECT same('SELECT b, (SELECT max(r.a) + count(*) FROM s) FROM r GROUP BY b');
SELECT same('SELECT id, (SELECT count(*) FROM s WHERE s.a = (r.j ->> 0)::int) FROM r');
SELECT same('SELECT id FROM r WHERE random() < 2');
SELECT same('WITH RECURSIVE x(a) AS (SELECT 1 UNION ALL SELECT a + 1 FROM x) SELECT * FROM x LIMIT 3');
CREATE VIEW naturals WITH (security_barrier) AS
WITH RECURSIVE x(a) AS (SELECT 1 UNION ALL SELECT a + 1 FROM x) SELECT * FROM x;
SELECT same('SELECT * FROM naturals LIMIT 3');
SELECT same('SELECT DISTINCT ON (b) b, generate_series(1, 2) FROM r ORDER BY b');
SELECT same('SELECT ' || string_agg('(SELECT min(c) FROM s)', ' + ')) FROM generate_series(1, 201);

-- A volatile function is called as often as PostgreSQL calls it: twice, once, each row.
CREATE SEQUENCE calls;
SELECT * FROM ds_eval('SELECT id, nextval(''calls'') FROM r JOIN busy USING (a) ORDER BY id LIMIT 2');
SELECT * FROM ds_eval('SELECT * FROM (SELECT id, nextval(''calls'') FROM r) x WHERE id = 7');
SELECT currval('calls');
SELECT count(DISTINCT x) FROM ds_eval('SELECT random() AS x FROM r');

-- The weakest reducers.
SET dsquery.model = dst;
SELECT same(q), model(q) FROM unnest(ARRAY[
    'SELECT a FROM r INTERSECT SELECT a FROM s',
    'SELECT DISTINCT r.a FROM r JOIN s ON r.a = s.a',
    'SELECT id FROM r WHERE a IN (SELECT a FROM s WHERE NOT EXISTS (SELECT FROM r t WHERE t.id = s.c AND t.b = 1))',
    'SELECT id FROM r WHERE b NOT IN (SELECT a FROM s WHERE a > 2)',
    'SELECT a FROM r UNION ALL SELECT a FROM s']) q;
SELECT * FROM ds_eval('SELECT id, c FROM r JOIN s USING (a)');
SELECT * FROM ds_eval('SELECT id FROM r ORDER BY id LIMIT 1');
RESET dsquery.model;

-- NOT IN looks at no pairs, and a long chain in any order makes no product.
SELECT run('SELECT id FROM r WHERE a NOT IN (SELECT c FROM s)', 0)::text !~ 'joiner';
SELECT same(format('SELECT r1.id FROM %s WHERE %s',
                   string_agg(format('r r%s', i * 17 % 50), ', '),
                   string_agg(format('r%s.id = r%s.id', i, (i + 1) % 50), ' AND ')))
FROM generate_series(0, 49) i;

-- An estimate ends with the answer, and has margins under a limit.
SELECT estimate, margin IS NOT NULL
FROM ds_estimate('SELECT b, count(*) AS n FROM r GROUP BY b ORDER BY b LIMIT 2', 1);
SELECT b, count(*) FROM r GROUP BY b ORDER BY b LIMIT 2;
SELECT * FROM ds_estimate('SELECT count(*) FROM (SELECT a FROM r UNION ALL SELECT a FROM s) x');
