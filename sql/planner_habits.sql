-- What queries owe to PostgreSQL's planner: it inlines, drops and puts off parts of them.
\set schema planner_habits
\i test/sql/begin.sql
\i test/sql/taken.sql
SELECT NULL::ds_expr;
SET statement_timeout = '60s';

-- Native SQL's outcome, if ds_eval and a statement that is taken over have the same.
CREATE FUNCTION try(query text, through_eval boolean DEFAULT true) RETURNS text
LANGUAGE plpgsql SET dsquery.accelerate = off AS $$
DECLARE
    theirs text := summary(query, 'text');
    outcome text := CASE WHEN through_eval THEN verdict(query, query, 'text') ELSE theirs END;
BEGIN
    SET LOCAL dsquery.accelerate = always;
    IF summary(query, 'text')::text <> theirs THEN
        RETURN format('WRONG: %s should be %s', summary(query, 'text'), theirs);
    END IF;
    RETURN format('%s, %s', substring(outcome FROM '[^(,"]+'),
                  CASE WHEN taken(query) THEN 'taken' ELSE 'left' END);
END $$;

CREATE TABLE t (id int PRIMARY KEY, a int, b int, j jsonb, x xml);
INSERT INTO t VALUES (1, 1, 0, '{"k": 1}'), (2, 2, 1, '[1]'), (3, 2, 2, '[2, 3]');
CREATE TABLE u (id int, a int, k text);
INSERT INTO u VALUES (1, 1, 'x'), (2, 2, NULL);
ANALYZE t, u;

-- Subqueries that no row asks for.
SELECT try(query) FROM unnest(ARRAY[
    $$SELECT CASE WHEN a > 9 THEN (SELECT current_setting('app.unset')) END FROM t$$,
    'SELECT CASE WHEN a > 9 THEN (SELECT jsonb_object_agg(k, a) FROM u) END FROM t',
    'SELECT coalesce(id, (SELECT id FROM u WHERE a = (SELECT a FROM u))) FROM t',
    'SELECT CASE WHEN a > 9 THEN (SELECT 1 / (a - 1) FROM u WHERE (id, a) = (SELECT 1, 1)) END FROM t',
    'SELECT sum((SELECT 10 / t.b)) FILTER (WHERE b <> 0) OVER () FROM t',
    'SELECT first_value((SELECT 10 / t.b)) OVER (ORDER BY id DESC) FROM t',
    'SELECT (0, 0) < (id, (SELECT 10 / t.b)) FROM t',
    $$SELECT id FROM t WHERE current_user = '' AND a IN (SELECT 1 / (a - 1) FROM u)$$]) query;

SET dsquery.accelerate = always;
SET plan_cache_mode = force_generic_plan;
PREPARE gated(text) AS SELECT count(*) FROM t WHERE $1 <> '' AND a IN (SELECT id FROM u WHERE a = $1::int);
EXECUTE gated('');
EXECUTE gated('2');
SELECT taken($$EXECUTE gated('2')$$);
RESET plan_cache_mode;
RESET dsquery.accelerate;

-- Guards that stand outside a subquery, a view or a function.
CREATE VIEW sorted WITH (security_barrier) AS SELECT b, 10 / b AS q FROM t ORDER BY id;
CREATE FUNCTION ratios(top int DEFAULT 10) RETURNS TABLE (b int, q int) LANGUAGE sql STABLE
AS 'SELECT b, top / b FROM t';
SELECT try(query) FROM unnest(ARRAY[
    'SELECT q FROM (SELECT id, (SELECT 10 / t.b) q FROM t) z WHERE id > 1',
    $$SELECT e FROM (SELECT * FROM (SELECT j, e FROM t, jsonb_array_elements(j) e) y) z
      WHERE jsonb_typeof(j) = 'array'$$,
    'SELECT q FROM (SELECT id, ARRAY(SELECT jsonb_object_keys(j)) q FROM t) z WHERE id = 1',
    'SELECT CASE WHEN b <> 0 THEN q END FROM t, LATERAL (SELECT 10 / b q) z',
    'SELECT q FROM t LEFT JOIN LATERAL (SELECT 10 / id q WHERE b > 0) z ON true',
    'SELECT sum(q) FILTER (WHERE b <> 0) FROM (SELECT a, b, 10 / b q FROM t) z GROUP BY a HAVING a > (SELECT 0)',
    'SELECT q FROM sorted JOIN u ON b = a WHERE b <> 0',
    'SELECT q FROM ratios() JOIN u ON b = a',
    'SELECT r.q FROM u, ratios(top => u.a) r WHERE r.b > 0',
    'SELECT z.q FROM u LEFT JOIN (SELECT id, (SELECT t.b) q FROM t) z USING (id) WHERE z.id IS NULL']) query;

-- What must stay where it is: a column that an outer join's condition uses, an outer aggregate,
-- a function that calls itself, one that is never run, and one whose type has grown.
CREATE FUNCTION fact(n int) RETURNS SETOF int LANGUAGE sql IMMUTABLE
AS 'SELECT CASE WHEN n <= 1 THEN 1 ELSE n * (SELECT * FROM fact(n - 1)) END';
CREATE TABLE account (id int, v int);
INSERT INTO account VALUES (1, 10), (2, 20);
CREATE FUNCTION halves() RETURNS SETOF account LANGUAGE sql STABLE AS 'SELECT id, v / id FROM account';
CREATE VIEW halved AS SELECT * FROM halves();
ALTER TABLE account ADD w int;
SET check_function_bodies = off;
CREATE OR REPLACE FUNCTION halves() RETURNS SETOF account LANGUAGE sql STABLE AS 'SELECT id, v / id, w FROM account';
CREATE FUNCTION broken() RETURNS SETOF int LANGUAGE sql STABLE AS 'SELECT a FROM dropped';
SELECT try(query) FROM unnest(ARRAY[
    'SELECT t.id, q, u.a FROM t, LATERAL (SELECT 2 / t.id q) z LEFT JOIN u ON z.q = u.a WHERE random() < 2',
    'SELECT a, (SELECT max(q) FROM (SELECT sum(t.b) / u.a q FROM u) z) FROM t GROUP BY a',
    'SELECT id, f, g FROM t, fact(4) f, fact(1) g',
    'SELECT id FROM (SELECT id, (SELECT count(*) FROM broken()) FROM t) z',
    'SELECT v FROM (TABLE halved) z']) query;

-- A plan follows the function that it has inlined.
SET dsquery.accelerate = always;
PREPARE inlined AS SELECT sum(q) FROM ratios() WHERE b > 0;
EXECUTE inlined;
CREATE OR REPLACE FUNCTION ratios(top int DEFAULT 10) RETURNS TABLE (b int, q int) LANGUAGE sql STABLE
AS 'SELECT a, top FROM u';
EXECUTE inlined;
RESET dsquery.accelerate;

-- A default argument may be volatile.
CREATE SEQUENCE counter;
CREATE FUNCTION tag(a int, n bigint DEFAULT nextval('counter')) RETURNS bigint LANGUAGE sql IMMUTABLE
RETURN n;
SELECT try('SELECT count(DISTINCT tag(a)) FROM t JOIN u USING (a)'),
       try('SELECT count(DISTINCT (SELECT tag(t.a))) FROM t');

-- Recursions that PostgreSQL does not run, or not to their end.
\set round 'WITH RECURSIVE r(n) AS (SELECT a FROM u UNION ALL SELECT id FROM r JOIN u ON n = a) '
\set counting 'WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) TABLE r'
CREATE VIEW naturals WITH (security_barrier) AS :counting;
CREATE FUNCTION naturals() RETURNS SETOF int LANGUAGE sql STABLE AS :'counting';
SELECT try(query) FROM unnest(ARRAY[
    :'round' || 'SELECT CASE WHEN a > 9 THEN (SELECT count(*) FROM r) END FROM t',
    :'round' || 'SELECT coalesce(id, (SELECT max(n) FROM r)) FROM t',
    :'round' || 'SELECT (SELECT n FROM r) FROM t',
    'SELECT id FROM t WHERE id < ANY (TABLE naturals)',
    'SELECT id FROM t WHERE id < ANY (SELECT * FROM naturals())',
    'WITH RECURSIVE r(a, i) AS (SELECT generate_series(1, 9000), 0 UNION ALL SELECT a, i + 1 FROM r WHERE i < 3)
     SELECT i FROM r OFFSET 27000',
    'WITH RECURSIVE r(n) AS (VALUES (1), (2) UNION ALL
         (WITH i AS NOT MATERIALIZED (TABLE r) SELECT p.n + 2 FROM i p, i q WHERE p.n < 4 ORDER BY 1))
     TABLE r']) query;

-- A subtotal has NULL even for an outer column.  A cast may give an operand its equality.
SELECT try(query) FROM unnest(ARRAY[
    $$SELECT z.* FROM t, LATERAL (SELECT coalesce(t.a::text, 'all'), count(*) FROM u GROUP BY ROLLUP (t.a)) z$$,
    'SELECT z.* FROM t, LATERAL (SELECT t.a FROM u GROUP BY ROLLUP (t.a) HAVING t.a > 0) z',
    'SELECT x::text > ANY (SELECT k FROM u) FROM t']) query;

-- Sizes: the keys of an order must not double with each union, nor columns pass a tuple's.
SELECT try(format('WITH c0 AS (SELECT id FROM t ORDER BY a, id), %s TABLE c18', string_agg(format(
    'c%s AS (TABLE c%s UNION ALL SELECT id FROM c%2$s WHERE id > 9)', i, i - 1), ', ')))
FROM generate_series(1, 18) i;
SELECT string_agg(format('%s.0 c%1$s', i), ', ') AS columns FROM generate_series(1, 900) i \gset
CREATE TABLE wide AS SELECT :columns;
SELECT try(format('SELECT ROW(%s)::text, ROW(%s)::text, generate_series(1, 2) FROM wide x, wide y',
                  string_agg('x.c' || i, ', '), string_agg('y.c' || i, ', ')))
FROM generate_series(1, 900) i;
SELECT try(format('SELECT %s FROM wide', string_agg(format('(SELECT greatest(%s, %s))', i, columns), ', ')))
FROM generate_series(1, 90) i,
     (SELECT string_agg('c' || i, ', ') FROM generate_series(1, 100) i) c (columns);

-- What later versions have: SQL/JSON's constructors, and columns that are computed when read.
CREATE ROLE regress_habits;
SELECT current_setting('server_version_num')::int / 10000 AS version \gset
SELECT :version >= 18 AS has_virtual, CASE WHEN :version >= 16
       THEN 'json_object(''n'': (SELECT count(*) FROM u WHERE u.a = t.a))::text'
       ELSE '(SELECT count(*) FROM u WHERE u.a = t.a)' END AS object \gset
SELECT try(format('SELECT %s FROM t', :'object'));
\if :has_virtual
CREATE TABLE g (id int, b int, v int GENERATED ALWAYS AS (10 / b) VIRTUAL);
\else
CREATE TABLE g (id int, b int, v int);
\endif
INSERT INTO g VALUES (1, 1), (9, 0);
GRANT SELECT (id, v) ON g TO regress_habits;
SELECT try('SELECT CASE WHEN b <> 0 THEN v END FROM g');

-- A subquery that the planner drops needs no privilege, whoever made the plan.
CREATE VIEW counted WITH (security_invoker) AS SELECT id, (SELECT count(*) FROM u) AS n FROM t;
GRANT SELECT ON t, counted TO regress_habits;
SET dsquery.accelerate = always;
PREPARE ids AS SELECT sum(id) FROM t WHERE true OR a IN (SELECT a FROM u);
SELECT taken('EXECUTE ids');
SET ROLE regress_habits;
EXECUTE ids;
SELECT try('SELECT id FROM t WHERE false AND EXISTS (SELECT FROM u)', false);
SELECT try('SELECT id FROM (TABLE counted) z JOIN t USING (id)');
SELECT sum(n) FROM counted;
SELECT try('SELECT v FROM g JOIN t USING (id)');
SELECT sum(b) FROM g;
RESET ROLE;

-- The INSERT of a rule reads its view, and EXPLAIN names what an INSERT's scan gives.
CREATE TYPE pair AS (x int, y bigint);
CREATE TABLE log (p pair);
CREATE VIEW groups WITH (security_barrier) AS SELECT a, count(*) AS n FROM t GROUP BY a;
CREATE RULE noted AS ON DELETE TO groups DO INSTEAD INSERT INTO log VALUES (ROW(old.a + 1, old.n));
DELETE FROM groups;
EXPLAIN (VERBOSE) DELETE FROM groups \g /dev/null
EXPLAIN (VERBOSE) INSERT INTO log (p.x, p.y) SELECT a, count(*) FROM t GROUP BY a \g /dev/null
SELECT p FROM log ORDER BY p;
CREATE MATERIALIZED VIEW unfilled AS TABLE u WITH NO DATA;
EXPLAIN (ANALYZE) CREATE TABLE empty AS SELECT DISTINCT a FROM unfilled WITH NO DATA \g /dev/null

RESET dsquery.accelerate;
DROP SCHEMA planner_habits CASCADE;
DROP ROLE regress_habits;
