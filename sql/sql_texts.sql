-- SQL as a notation: which texts are SQL, what is refused, and each function over it.
\set schema sql_texts
\i test/sql/begin.sql

CREATE TABLE r (a int PRIMARY KEY, b varchar(5));
CREATE TABLE s (b varchar(5), c numeric(4, 1));
INSERT INTO r VALUES (1, 'x'), (2, 'y'), (3, 'z');
INSERT INTO s VALUES ('x', 1.5), ('x', 1.5), ('y', 2.5), (NULL, 3.5);
ANALYZE r, s;

CREATE FUNCTION answer(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    detail text;
BEGIN
    RETURN (SELECT string_agg(o::text, ' ' ORDER BY o) FROM ds_eval(query) o);
EXCEPTION WHEN OTHERS THEN
    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
    RETURN concat_ws('. ', SQLERRM, nullif(detail, ''));
END $$;

--
-- It has SQL's names, types, duplicates and order.
--
SELECT * FROM ds_eval('SELECT a, r.b, s.b, c, c + 1, ''x'' FROM r JOIN s ON r.b = s.b') \gdesc
SELECT * FROM ds_eval('SELECT c FROM r JOIN s USING (b) ORDER BY a DESC');
SELECT ds_eval('SELECT c FROM r JOIN s USING (b) ORDER BY a DESC');
SELECT * FROM ds_rows('SELECT c FROM r JOIN s USING (b) ' || 'ORDER BY a DESC') t(c int);
SELECT query, verdict(query, query) FROM (VALUES
    ('TABLE s'), ('VALUES (1), (1)'), ('WITH k AS (TABLE s) SELECT b FROM k'),
    ('(SELECT b FROM r) UNION ALL (SELECT b FROM s)'),
    ($$SELECT t.a, c FROM ds_eval('r ⋉ s') t JOIN s ON s.b = t.b$$)) t(query);

-- Without columns it still has its rows.
SELECT count(*) FROM ds_eval('SELECT FROM s');
SELECT count(*) FROM ds_eval('SELECT FROM ' || 's');
SELECT run('SELECT FROM s', 0) -> 'rows';
SELECT ds_holds('SELECT FROM s'), ds_holds('SELECT false'), ds_holds('SELECT 1 WHERE false');

--
-- As it is pasted.
--
SELECT answer(query) FROM (VALUES
    ('sElEcT 1 AS a;'), ('((select 1 as a)) ;; '), (E'--c\nSELECT 1 AS a --d'),
    ('/* a /* b */ c */ ( /**/ SELECT 1 AS a)'), (E'SELECT\r\n  1 AS a\r\n;\r\n'),
    (U&'\FEFFSELECT 1 AS a'), (U&'\00A0SELECT\00A01\00A0AS\2003a\00A0'),
    (E'// c\nSELECT 1 AS a')) t(query);
SELECT replace(answer(replace(query, '~', U&'\00A0')), U&'\00A0', '~') FROM (VALUES
    ($_$SELECT~'~''~'~AS~"~""~"$_$), ($_$SELECT~E'\'~'~AS~a$_$), ($_$SELECT~'\'~AS~a$_$),
    ($_$SELECT~$$~'$$~||~$q$~$$~$q$~AS~a$b$~$_$), (E'SELECT~/*''*/~1~--"\n~AS~a')) t(query);

--
-- What was algebra stays algebra.
--
SELECT answer(query) FROM (VALUES
    ('select = π a (r); select'), ('with := π a (r) with'), ('(table); table <- π a (r)')) t(query);
CREATE TABLE "values" AS SELECT 1 AS a;
CREATE TABLE "Table" AS SELECT 2 AS a;
CREATE TABLE "select" AS SELECT 3 AS a;
CREATE TABLE "commit" AS SELECT 4 AS a;
CREATE SCHEMA "table" CREATE VIEW v AS SELECT 5 AS a;
SELECT replace(query, E'\n', '\n'), answer(query) FROM (VALUES
    ('values'), ('(values) ∪ table'), ('table join r'), ('select - values'), ('commit'), ('table.v'),
    (E'table\nvalues'), ('values ⋈'),
    ('VALUES (7)'), (E'VALUES\n(7), (8)'), ('TABLE "values"'), ('select -7 AS a'),
    (E'SELECT\na FROM "select"'), ('select x from (select 7 as x) t')) t(query);
DROP TABLE "values", "Table", "select", "commit";

--
-- Errors are PostgreSQL's, and point into the query.
--
SELECT * FROM ds_eval('SELECT ''é'', a FROM r WHERE ORDER BY a');
SELECT * FROM ds_eval(U&'SELECT\00A0a,\00A0d FROM r');
SELECT ds_holds('SELECT a FROM r WHERE b > 1');
SELECT ds_holds('SELECT ''a');
SELECT ds_sql('SELECT a FROM r WHERE a = $1');
SELECT answer('SELECT 1' || repeat(' ', 1024 * 1024));

-- Nothing is written or locked.
CREATE VIEW locking AS TABLE r FOR SHARE;
SELECT answer(query) FROM (VALUES
    ('INSERT INTO r VALUES (4)'), ('update r set a = 0'), ('DELETE FROM r RETURNING a'),
    ('MERGE INTO r USING s ON false WHEN NOT MATCHED THEN DO NOTHING'),
    ('WITH k AS (SELECT) DELETE FROM r'), ('WITH k AS (DELETE FROM r) SELECT'),
    ('SELECT * INTO made FROM r'), ('DROP TABLE r'), ('TRUNCATE r'), ('EXPLAIN TABLE r'),
    ('TABLE r; TABLE s'), ('TABLE r; DELETE FROM r'),
    ('TABLE r FOR UPDATE'), ('SELECT (SELECT 1 FROM r LIMIT 1 FOR KEY SHARE)'),
    ('WITH k AS (TABLE r FOR NO KEY UPDATE) SELECT'), ('TABLE locking')) t(query);
SELECT ds_explain('TABLE locking', format => 'trace');
SELECT count(*), to_regclass('made'), max(xmax::text) FROM r;

-- The statement's WITH queries are out of reach, unless its own hide them.
WITH r AS (SELECT 0 AS a) SELECT * FROM ds_eval('SELECT count(*) FROM r');
\set VERBOSITY terse
WITH r AS (SELECT) SELECT ds_holds('SELECT WHERE EXISTS (TABLE ' || 'r)');
WITH r AS (SELECT) SELECT ds_holds('WITH r AS (TABLE r) TABLE r');
WITH r AS (SELECT) SELECT ds_holds('(WITH r AS (SELECT) TABLE r) UNION ALL SELECT FROM r');
WITH r AS (SELECT) SELECT equal FROM ds_compare('sql_texts.r', 'TABLE r');
WITH r AS (SELECT) SELECT * FROM ds_eval('SELECT count(*) FROM sql_texts.r'),
    ds_eval('WITH RECURSIVE k AS (TABLE r), r AS (SELECT 7) TABLE k') own;

--
-- A prepared statement follows what its columns come from.
--
CREATE FUNCTION f() RETURNS int LANGUAGE sql RETURN 1;
CREATE VIEW v AS SELECT a FROM r;
CREATE TABLE t AS SELECT 1 AS n;
PREPARE follow AS
SELECT to_jsonb(q) FROM ds_eval('SELECT f(), * FROM (TABLE v ORDER BY a LIMIT 1) v, t') q;
EXECUTE follow;
ALTER TABLE t ADD m text DEFAULT 'new';
EXECUTE follow;
CREATE OR REPLACE VIEW v AS SELECT -a AS a, b FROM r;
EXECUTE follow;
DROP FUNCTION f;
CREATE FUNCTION f() RETURNS numeric LANGUAGE sql RETURN 1.5;
EXECUTE follow;
CREATE TABLE "table".t AS SELECT true AS other;
SET search_path = "table", sql_texts, public;
EXECUTE follow;
SET search_path = sql_texts, public;

--
-- ds_sql, ds_compare, ds_estimate and ds_algebra
--
SELECT ds_sql('select  a from r; -- as it is');
SELECT query, equal, rows, missing, extra FROM (VALUES
    ('SELECT b FROM s ORDER BY c DESC', NULL), ('SELECT FROM s', NULL), ('SELECT FROM s', 'SELECT'),
    ('SELECT to_json(b) FROM s', NULL), ('SELECT b FROM s', 'π b (s)'),
    ('SELECT b FROM s', 'bag { π b (s) }'), ('r ⋉ s', 'calculus { a, b | r(a, b) and s(b, _) }'),
    ('r', U&'\FEFFTABLE\00A0r;')) t(query, native), ds_compare(query, native);
SELECT equal FROM ds_compare('r', 'π d (r)');
SELECT equal FROM ds_compare('r', 'DELETE FROM r');
SET dsquery.accelerate = always;
SELECT equal FROM ds_compare('SELECT ''off''', 'SELECT current_setting(''dsquery.accelerate'')');
SHOW dsquery.accelerate;
RESET dsquery.accelerate;

-- Sums of floats may differ by their rounding, wherever they are made.
CREATE TABLE floats AS SELECT i, 1 / i::float8 AS x FROM generate_series(1, 1000) i;
SELECT query, equal FROM (VALUES
    ('SELECT sum(x) FROM floats'), ('SELECT (SELECT sum(x) FROM floats)'),
    ('SELECT DISTINCT sum(x) OVER () FROM floats'),
    ('SELECT max(t) OVER () FROM (SELECT sum(x) FROM floats) f(t)'),
    ('SELECT 7.485470860550::float8')) t(query),
    ds_compare(query, 'SELECT sum(x ORDER BY x) FROM floats');

SELECT step, estimate, margin
FROM ds_estimate('SELECT b, sum(c), count(*) FROM r JOIN s USING (b) GROUP BY b ORDER BY max(a)', 1);
SELECT equal FROM ds_compare(ds_algebra('SELECT a, c FROM r JOIN s USING (b)'),
                             'SELECT a, c FROM r JOIN s USING (b)');

--
-- What shows rows or names stops at a view.
--
CREATE ROLE regress_ds_sql_reader;
CREATE TABLE secret (id int, word text);
INSERT INTO secret VALUES (1, 'open'), (2, 'sesame');
CREATE VIEW shown AS SELECT x.word FROM secret x JOIN secret y ON x.id = y.id - 1;
GRANT SELECT ON shown TO PUBLIC;
SET ROLE regress_ds_sql_reader;
SELECT * FROM ds_eval('SELECT DISTINCT word FROM shown');
SELECT format, bool_or(line ~ 'shown'), bool_or(line ~ 'secret|sesame')
FROM unnest('{trace, machine, spark}'::text[]) format,
     ds_explain('SELECT DISTINCT word FROM shown', false, format) line GROUP BY 1 ORDER BY 1;
SELECT ds_algebra('SELECT DISTINCT word FROM shown');
SELECT * FROM ds_eval('TABLE secret');
SELECT ds_holds('SELECT FROM secret WHERE false');
RESET ROLE;

DROP SCHEMA sql_texts, "table" CASCADE;
DROP ROLE regress_ds_sql_reader;
