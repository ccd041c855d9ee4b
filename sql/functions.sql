-- The SQL interface: what is installed, real columns, ds_rows, ds_sql and ds_compare.
\set schema functions
\i test/sql/begin.sql

--
-- Users' programs depend on these.
--
SELECT format(e'%s(%s)\n  %s\n  %s', proname, pg_get_function_arguments(p.oid),
              pg_get_function_result(p.oid), obj_description(p.oid))
FROM pg_proc p JOIN pg_depend d ON d.classid = p.tableoid AND d.objid = p.oid
JOIN pg_extension e ON e.oid = d.refobjid AND extname = 'dsquery'
ORDER BY proname, pronargs, proargtypes;
SELECT castsource::regtype, castcontext FROM pg_cast
WHERE casttarget = 'ds_expr'::regtype ORDER BY 1;
SELECT ' no  such ⋈ '::ds_expr;
SELECT name, boot_val, unit, enumvals, min_val, context, short_desc
FROM pg_settings WHERE name LIKE 'dsquery.%' ORDER BY name;

CREATE TABLE r (a int PRIMARY KEY, b varchar(5) NOT NULL);
CREATE TABLE s (b varchar(5), c numeric(4, 1));
INSERT INTO r VALUES (1, 'x'), (2, 'y'), (3, 'z');
INSERT INTO s VALUES ('x', 1.5), ('x', 1.5), ('y', 2.5), (NULL, 3.5);
ANALYZE r, s;
\pset tuples_only off
\pset footer off

--
-- Real columns, in each kind of statement
--
SELECT * FROM ds_eval('r ⋈ s') \gdesc
SELECT c, a FROM ds_eval('r ⋈ s') WHERE a > 0 ORDER BY c DESC;
SELECT t.n, r.b FROM ds_eval('π a (r ⋉ s)') t(n) JOIN r ON r.a = t.n ORDER BY n;
SELECT b, sum(c) FROM ds_eval('s') GROUP BY b ORDER BY b;
SELECT a FROM r WHERE b IN (SELECT b FROM ds_eval('s')) ORDER BY a;
WITH lone AS (SELECT * FROM ds_eval('r ▷ s')) SELECT a FROM lone;
SELECT a FROM ds_eval('r ▷ s') UNION ALL SELECT 4;
SELECT * FROM ds_eval(query => 'r ▷ s');
COPY (SELECT * FROM ds_eval('τ a (r)')) TO STDOUT (HEADER, FORMAT csv);

CREATE TABLE copied AS SELECT * FROM ds_eval('r ⋈ s');
INSERT INTO copied SELECT a, b, 0 FROM ds_eval('r ▷ s');
UPDATE copied SET c = 9 FROM ds_eval('σ a = 1 (r)') t WHERE t.a = copied.a;
DELETE FROM copied USING ds_eval('σ a = 2 (r)') t WHERE t.a = copied.a;
TABLE copied ORDER BY a;

PREPARE above(int) AS SELECT * FROM ds_eval('r') WHERE a > $1;
EXECUTE above(2);
BEGIN;
DECLARE rows SCROLL CURSOR FOR SELECT * FROM ds_eval('τ a desc (r)');
FETCH 2 FROM rows;
FETCH PRIOR FROM rows;
COMMIT;
EXPLAIN (COSTS OFF) SELECT a FROM ds_eval('r ⋉ s');

CREATE FUNCTION in_sql() RETURNS int LANGUAGE sql AS $$ SELECT a FROM ds_eval('r ▷ s') $$;
CREATE FUNCTION in_plpgsql() RETURNS int LANGUAGE plpgsql
AS $$ BEGIN RETURN (SELECT a FROM ds_eval('r ▷ s')); END $$;
SELECT in_sql(), in_plpgsql();

-- Any other argument gives jsonb.
PREPARE given(text) AS SELECT * FROM ds_eval($1);
EXECUTE given('π a, a, b (r ▷ s)');

-- What PostgreSQL refuses before the columns are known
SELECT * FROM ds_eval('r') ORDER BY 2;
SELECT * FROM ds_eval('r') t JOIN s USING (b);
INSERT INTO copied (a, b) SELECT * FROM ds_eval('r');
SELECT * FROM ds_eval('r') UNION SELECT 1, 'x';

--
-- A view keeps its meaning, and holds on to its tables.
--
CREATE VIEW joined AS SELECT * FROM ds_eval('r ⋈ s');
CREATE MATERIALIZED VIEW frozen AS SELECT * FROM ds_eval('r ▷ s');
ALTER TABLE s ADD a int;
ALTER TABLE r RENAME TO renamed;
TABLE joined ORDER BY a;
REFRESH MATERIALIZED VIEW frozen;
TABLE frozen;
ALTER TABLE renamed RENAME TO r;
ALTER TABLE s DROP a;
\set VERBOSITY terse
DROP TABLE s;
ALTER TABLE s RENAME c TO d;
TABLE joined;
\set VERBOSITY default
ALTER TABLE s RENAME d TO c;

--
-- ds_rows, ds_holds and ds_sql
--
SELECT * FROM ds_rows('r ' || '⋈ s') AS t(n bigint, label text, c int) ORDER BY 1;
SELECT * FROM ds_rows('r ⋈ s') AS t(a int);
SELECT * FROM ds_rows('r') AS t(a int, b date);
SELECT ds_holds('r ⋈ s') AS some, ds_holds('r − r') AS none, ds_holds(NULL) AS unknown;
SELECT ds_sql(q) FROM unnest('{r ⋉ s, π b (r), π b (r) − π b (s), r ⟕ s}'::text[]) q;

--
-- ds_compare
--
\pset tuples_only on
CREATE FUNCTION judged(query text, native text) RETURNS text LANGUAGE sql
RETURN (SELECT concat_ws(' ', equal, rows, missing, extra, differences)
        FROM ds_compare(query, native));

SELECT judged('r ⋈ s', NULL);
SELECT judged('π a (r)', 'VALUES (2), (3), (4)');
SELECT judged('s', 'TABLE s');
SELECT judged('π c (s)', 'VALUES (1.50), (2.5), (3.500)');
SELECT judged('γ sum(c::float8) (δ s)', 'SELECT 7.5::float8 + 1e-14');
SELECT judged('γ sum(c::float8) (δ s)', 'SELECT 7.501::float8');
SELECT judged('π 7.5::float8 (s)', 'SELECT 7.5::float8 + 1e-14');
SELECT missing, jsonb_array_length(differences)
FROM ds_compare('π a (r)', 'SELECT generate_series(1, 100)');
SELECT ds_ms > 0, native_ms > 0, speedup = native_ms / ds_ms FROM ds_compare('r', runs => 3);

SELECT judged('r', 'SELECT a FROM r');
SELECT judged('π a (r)', 'SELECT point(1, 2)');
SELECT judged('r', 'TABLE r; TABLE r');
SELECT judged('r', 'DELETE FROM r RETURNING *');
CREATE SEQUENCE counter;
SELECT judged($$ π nextval('counter') (r) $$, 'SELECT 1');
SELECT * FROM ds_compare('r', runs => 0);
\set VERBOSITY terse
SELECT * FROM ds_explain('r', format => 'yaml');

DROP SCHEMA functions CASCADE;
