-- Values for $1, $2, ..., from wherever a call can have them.
\set schema arguments
\i test/sql/begin.sql

CREATE TABLE r (a int PRIMARY KEY, b varchar(5));
CREATE TABLE s (b varchar(5), c numeric(4, 1));
INSERT INTO r VALUES (1, 'x'), (2, 'y'), (3, NULL);
INSERT INTO s VALUES ('x', 1.5), ('x', 1.5), ('y', 2.5), (NULL, 3.5);
ANALYZE r, s;

--
-- In each notation and each function.
--
SELECT * FROM ds_eval('SELECT a, c, $2 FROM r JOIN s USING (b) WHERE a = $1', 1, true);
SELECT * FROM ds_eval('π a, c, $2 → d σ a = $1 (r ⋈ s)', 1, true);
SELECT * FROM ds_eval('calculus { b | exists a (r(a, b) and a = $1) }', 2);
SELECT * FROM ds_eval('machine { let k(b) from r where a = $1; result k; }', 2);
SELECT * FROM ds_rows('σ a = $1 (r)', 2) t(a bigint, b text);
SELECT * FROM ds_rows('SELECT b FROM r ' || 'WHERE a = ANY ($1)', ARRAY[2, 4]) t(b text);
SELECT ds_eval('σ a = $2 (r)', 'unused', 2), ds_holds('σ a = $1 (r)', 2), ds_holds('σ a = $1 (r)', 4);
SELECT ds_holds(NULL, 1), (SELECT count(*) FROM ds_eval(NULL, 1));

-- A value is never text, and NULL is SQL's.
SELECT * FROM ds_eval('SELECT count(*), $1 FROM r WHERE b = $1', $$x' OR true; DROP TABLE r --$$);
SELECT count(*) FROM ds_eval('σ b = $1 (r)', NULL);
SELECT * FROM ds_eval('SELECT a FROM r WHERE b IS NOT DISTINCT FROM $1', NULL::text);
SELECT ds_holds('σ b = $1 (r)', NULL), ds_holds('SELECT WHERE $1 IS NULL', NULL::int);

--
-- One without a type takes it from its use, as in PREPARE.
--
SELECT * FROM ds_eval('SELECT a + $1 AS a, $2 AS b, $3::date AS c, $4 IS NULL AS d FROM r',
                      '1', '2', NULL, NULL) \gdesc
SELECT * FROM ds_eval('SELECT a FROM r WHERE $1 IS NULL OR a = $1', '2');
SELECT ds_holds('σ a = $1 ' || '(r)', '2'), ds_holds('σ a = $1 (r)', '2');
PREPARE untyped AS
SELECT a, ds_holds('σ c > $1 (s)', $3) FROM ds_eval('σ a = $1 and b = $2 (r)', $1, $2);
SELECT parameter_types FROM pg_prepared_statements WHERE name = 'untyped';
EXECUTE untyped(1, 'x', 3);
SELECT * FROM ds_eval('σ a = $1 (r)', 'one');
SELECT * FROM ds_eval('SELECT $1 = ($1 + a > 0) FROM r', '1');
SELECT * FROM ds_eval('SELECT $1, $2', 1);
SELECT * FROM ds_eval('σ a = $1 (r)');
SELECT * FROM ds_eval('σ a = $1 (r)', VARIADIC ARRAY[1]);
SELECT ds_holds('σ a = $1 ' || '(r)', VARIADIC ARRAY[1]);

-- Its typmod and its collation do not count.
SELECT * FROM ds_eval('SELECT $1 AS v, $2 AS n', 'x'::varchar(3) COLLATE "C", 1.5::numeric(2, 1)) \gdesc

--
-- From a prepared statement, under either kind of plan.
--
PREPARE join_above(int, numeric) AS
SELECT * FROM ds_eval('SELECT a, c, $1 AS given FROM r JOIN s USING (b) WHERE c > $2 + 1 ORDER BY a', $1, $2);
PREPARE in_algebra(text) AS SELECT a, c FROM ds_eval('σ b = $1 (r ⋈ s)', lower($1));
SET plan_cache_mode = force_generic_plan;
EXECUTE join_above(7, 0);
EXECUTE join_above(8, 1);
EXECUTE join_above(9, NULL);
EXECUTE in_algebra('X');
EXECUTE in_algebra('Y');
EXECUTE untyped(2, 'y', 4);
SET plan_cache_mode = force_custom_plan;
EXECUTE join_above(8, 1);
EXECUTE in_algebra(NULL);
RESET plan_cache_mode;

-- From functions, other rows and subqueries.
CREATE FUNCTION totals() RETURNS SETOF numeric LANGUAGE plpgsql AS $$
DECLARE
    wanted text;
BEGIN
    FOREACH wanted IN ARRAY '{x, y, z, x, y, z, x, y}'::text[] LOOP
        RETURN NEXT (SELECT total FROM ds_eval('SELECT sum(c) AS total FROM s WHERE b = $1', wanted));
    END LOOP;
END $$;
SELECT array_agg(t) FROM totals() t;
CREATE FUNCTION in_sql(n int) RETURNS text LANGUAGE sql
AS $$ SELECT b FROM ds_eval('σ a = $1 (r)', n) $$;
SELECT in_sql(1), in_sql(2);
SELECT a, n FROM r, ds_eval('SELECT count(*) AS n FROM s WHERE b = $1', r.b) ORDER BY a;
SELECT a, count(*) FROM r, ds_eval('SELECT FROM s WHERE b = $1', r.b) GROUP BY a ORDER BY a;
SELECT x.a, y.c FROM ds_eval('r') x, ds_eval('σ b = $1 (s)', x.b) y ORDER BY a;
SELECT a, (SELECT n FROM ds_eval('γ count(*) → n σ c > $1 (s)', a)) FROM r ORDER BY a;
SELECT b FROM ds_eval('σ a = $1 (r)', (SELECT max(a) FROM ds_eval('r ⋉ s')));
SELECT * FROM ds_eval($$ SELECT b FROM ds_eval('σ a = $1 (r)', $2) $$, 1, '2');
WITH r AS (SELECT 1 AS a) SELECT c FROM r, ds_eval('σ c < $1 (s)', a + 1);
WITH r AS (SELECT 1 AS a) SELECT ds_holds('σ a = $1 (r)', a) FROM r;

-- A value that is toasted.
CREATE TABLE long AS SELECT string_agg(md5(i::text), '') AS t FROM generate_series(1, 1000) i;
SELECT verdict FROM long, ds_eval('SELECT DISTINCT $1 = t AS verdict FROM long, s', t);

--
-- Values of the types that go with a stored text are still values.
--
SELECT * FROM ds_eval('π relname σ oid = $1 (pg_class)', 'r'::regclass);
SELECT * FROM ds_rows('π a σ $1 = $1 and a = 1 (r)', 'r'::regclass) t(a int);
SELECT * FROM ds_rows('SELECT $1', 's'::regclass) t(a regclass);
SELECT * FROM ds_rows('π $1 || $2 {()}', ARRAY[true], '{}'::bool[]) t(a bool[]);
SELECT count(*) FROM ds_rows('$1 ⋉ $2', 'r'::regclass, 's'::regclass) t(a int, b text);
SELECT count(*) FROM pg_rewrite, ds_eval('SELECT $1 IS NULL', ev_action) WHERE ev_class = 'pg_roles'::regclass;

-- Another's overload does not get the values.
BEGIN;
CREATE FUNCTION public.ds_rows(ds_expr, int) RETURNS SETOF record LANGUAGE sql AS 'SELECT 666';
SELECT * FROM ds_eval('SELECT $1', 1);
ROLLBACK;

DROP SCHEMA arguments CASCADE;
