-- A stored query in SQL, or with values, behaves as one in the algebra does (stored.sql).
\set schema stored_sql
\i test/sql/begin.sql
\set VERBOSITY terse

CREATE ROLE regress_ds_sql_viewer;
CREATE TABLE z (a int PRIMARY KEY, b int, spare int);
INSERT INTO z VALUES (1, 10, 0), (2, 20, 0);
CREATE FUNCTION f(int) RETURNS int LANGUAGE sql RETURN $1 + 1;

-- Makes the view again from its definition, as a restore would.
CREATE FUNCTION restore(view regclass) RETURNS void LANGUAGE plpgsql
SET search_path = '' SET check_function_bodies = off AS $$
BEGIN
    EXECUTE format('CREATE OR REPLACE VIEW %s AS %s', view, pg_get_viewdef(view));
END $$;

--
-- It holds on to what it uses, and to nothing else.
--
CREATE VIEW beneath AS SELECT a, b FROM z;
CREATE VIEW plain AS
SELECT * FROM ds_eval('SELECT f(x.b), count(*) FROM z x JOIN beneath USING (a) GROUP BY 1 ORDER BY max(a) DESC');
CREATE VIEW valued AS
SELECT o.a, t.*, u.n, ds_eval('SELECT $1, $2 + b FROM z WHERE a = 1', 'x', '1')
FROM z o, ds_eval('SELECT sum($1), max(b) FROM z WHERE a <= $1', o.a) t,
     ds_eval('π f(b) + $2 → n σ a = $1 (z)', o.a, '100') u;
CREATE VIEW others AS
SELECT ds_holds('SELECT FROM z WHERE b = $1', 20), ds_holds('σ b = $1 (π b (z))', NULL) AS in_algebra,
       (SELECT equal FROM ds_compare('SELECT b FROM beneath')),
       (SELECT estimate FROM ds_estimate('SELECT sum(b) AS total FROM z', 1)),
       (SELECT count(*) FROM ds_rows('SELECT FROM ' || 'z WHERE a > $1', 0) t(holds bool)),
       (SELECT * FROM ds_rows('machine { let k(b) from beneath where a = $1; result k; }', 2) t(m int));
CREATE VIEW nested AS SELECT * FROM ds_eval($$
    WITH k AS (SELECT $1 AS n)
    SELECT n, b, ds_holds('SELECT FROM z WHERE b = $1', b) FROM k, ds_eval('π b σ a = $1 (z)', $2) $$, 'x', 2);
CREATE VIEW searched AS SELECT * FROM ds_eval($$
    WITH RECURSIVE w(n) AS (SELECT min(a) FROM z UNION ALL SELECT n % 2 + 1 FROM w)
    SEARCH DEPTH FIRST BY n SET place CYCLE n SET again USING path
    SELECT n, again FROM w ORDER BY place $$);
\set everything 'TABLE plain; TABLE valued ORDER BY 1; TABLE others; TABLE nested; TABLE searched;'
:everything

ALTER TABLE z ALTER b TYPE numeric;
DROP FUNCTION f;
DROP VIEW beneath;
ALTER TABLE z DROP spare;
ALTER TABLE z ADD later text;
ALTER TABLE z RENAME b TO c;
ALTER TABLE z RENAME TO y;
ALTER FUNCTION f RENAME TO g;
CREATE TABLE z (a int);
:everything
SELECT count(restore(view)) FROM unnest('{plain, valued, others, nested, searched}'::regclass[]) view;
SET search_path = '';
TABLE stored_sql.nested;
SET search_path = stored_sql, public;
:everything

-- SQL that reads such views does not take their parts for its own subqueries.
SELECT * FROM ds_eval('TABLE others');
SET dsquery.accelerate = always;
:everything
RESET dsquery.accelerate;

CREATE VIEW twin AS SELECT ds_sql('SELECT c FROM y');
ALTER TABLE y RENAME TO x;
SELECT ds_sql ~ 'FROM x' FROM twin;

-- A scalar subquery in the algebra keeps its check.
CREATE VIEW scalar AS SELECT * FROM ds_eval('π (π c (x)) → only {()}');
SELECT restore('scalar');
TABLE scalar;

CREATE TEMP TABLE scratch (a int);
SET client_min_messages = notice;
CREATE VIEW temporary AS SELECT * FROM ds_eval('TABLE scratch');
SET client_min_messages = warning;
CREATE MATERIALIZED VIEW frozen AS SELECT * FROM ds_eval('TABLE scratch');
CREATE MATERIALIZED VIEW frozen AS SELECT * FROM ds_eval('SELECT c FROM x WHERE a = $1', 1);
REFRESH MATERIALIZED VIEW frozen;
TABLE frozen;
CREATE VIEW writes AS SELECT ds_holds('DELETE FROM x');

--
-- It has its reader's privileges and policies.  A view within it has its owner's.
--
CREATE TABLE doc (id int, owner name, body text);
INSERT INTO doc VALUES (1, 'regress_ds_sql_viewer', 'own'), (2, 'other', 'hidden');
ALTER TABLE doc ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON doc USING (owner = current_user);
CREATE VIEW ids AS SELECT id FROM doc;
CREATE VIEW direct AS SELECT * FROM ds_eval('SELECT (SELECT count(id) FROM doc) AS n');
CREATE VIEW bodies AS SELECT * FROM ds_eval('SELECT body FROM doc');
CREATE VIEW through AS SELECT * FROM ds_eval('SELECT count(*) FROM ids');
GRANT SELECT ON direct, bodies, through TO PUBLIC;
SET ROLE regress_ds_sql_viewer;
TABLE direct;
TABLE through;
RESET ROLE;
GRANT SELECT (id) ON doc, ids TO PUBLIC;
PREPARE direct AS TABLE direct;
EXECUTE direct;
SET ROLE regress_ds_sql_viewer;
EXECUTE direct;
TABLE bodies;
TABLE through;
RESET ROLE;
EXECUTE direct;

-- Nor do its owner's policies hide anything from a reader who has none.
ALTER VIEW direct OWNER TO regress_ds_sql_viewer;
TABLE direct;

--
-- In a policy, a rule and a function body, no reader's table takes the place of its own.
--
CREATE TABLE allowed (id int);
CREATE TABLE inbox (id int);
INSERT INTO allowed VALUES (2);
GRANT SELECT, INSERT ON allowed, inbox TO PUBLIC;
DROP POLICY own ON doc;
CREATE POLICY listed ON doc USING (ds_holds('SELECT FROM allowed WHERE id = $1', id));
CREATE POLICY untyped ON doc USING (ds_holds('σ id = $1 (allowed)', '1'));
CREATE RULE answered AS ON INSERT TO inbox
DO INSTEAD SELECT * FROM ds_rows('SELECT id + $1 FROM allowed', new.id) t(id int);
CREATE FUNCTION plus(n int) RETURNS int LANGUAGE sql
BEGIN ATOMIC SELECT id FROM ds_rows('SELECT id + $2 FROM allowed', 0, n) t(id int); END;
SET ROLE regress_ds_sql_viewer;
CREATE TEMP TABLE allowed AS SELECT 1 AS id;
SELECT id FROM doc;
INSERT INTO inbox VALUES (10);
SELECT plus(20);
DROP TABLE allowed;
RESET ROLE;
SELECT pg_describe_object(classid, objid, 0) FROM pg_depend
WHERE refobjid = 'allowed'::regclass AND refobjsubid = 1 AND deptype = 'n' ORDER BY 1;

--
-- Anybody can write what a view holds.
--
SELECT format('WITH k AS MATERIALIZED (SELECT) SELECT ds_eval(ds_bound(''SQL'', %s), 7) FROM allowed o', part)
FROM unnest(ARRAY[
    'EXISTS (SELECT FROM (SELECT ds_argument(1, NULL::int) AS n) q)',
    'EXISTS (SELECT FROM (SELECT ds_argument(1, NULL::text)) q)',
    'EXISTS (SELECT FROM (SELECT ds_argument(2, NULL::int)) q)',
    'EXISTS (SELECT FROM (SELECT ds_argument(0, NULL::text)) q)',
    'EXISTS (SELECT FROM (SELECT (SELECT o.id)) q)', 'EXISTS (SELECT FROM (TABLE k) q)',
    'EXISTS (SELECT FROM (TABLE allowed FOR UPDATE) q)',
    'EXISTS (TABLE ids)', 'EXISTS (TABLE allowed)', 'EXISTS (SELECT)', 'true']) part \gexec
PREPARE outer_parameter(int) AS SELECT ds_eval(ds_bound('SQL', EXISTS (SELECT FROM (SELECT $1) q)), 7);
EXECUTE outer_parameter(1);

DROP SCHEMA stored_sql CASCADE;
DROP ROLE regress_ds_sql_viewer;
