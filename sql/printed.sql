-- Queries in SQL, printed as machines and run.
\set schema printed
\i test/sql/begin.sql

CREATE DOMAIN solid AS int NOT NULL;
CREATE DOMAIN word AS text NOT NULL;
CREATE DOMAIN list AS int[];
CREATE TABLE t (id int PRIMARY KEY, gone int, a int, b int, s text, c bpchar);
ALTER TABLE t DROP gone;
INSERT INTO t VALUES (1, 1, 0, 'a', 'x'), (2, 2, NULL, 'B', 'x '), (3, NULL, 2, NULL, 'x  ');
CREATE TABLE d (id int, n solid, w word COLLATE "C", l list, x xml, "user" name);
INSERT INTO d VALUES (1, 1, 'a', '{1}', NULL, 'nobody'), (2, 5, 'B', '{1, 2}', NULL, 'nobody');
CREATE VIEW v AS SELECT id, a FROM t;
ANALYZE t, d;

CREATE FUNCTION machine(query text) RETURNS text LANGUAGE sql
RETURN (SELECT string_agg(line, E'\n') FROM ds_explain(query, format => 'machine') line);

CREATE FUNCTION outcome(query text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    RETURN verdict(machine(query), query, 'text');
EXCEPTION WHEN feature_not_supported THEN
    RETURN SQLERRM;
END $$;

-- A whole row keeps its type, and is compared as one value.
SELECT outcome(query) FROM unnest(ARRAY[
    'SELECT to_json(t)::text FROM t',
    'SELECT to_json(v)::text FROM v',
    'SELECT t.id, to_json(d)::text FROM t LEFT JOIN d USING (id)',
    'SELECT t FROM t UNION ALL SELECT NULL',
    'SELECT json_agg(t ORDER BY id)::text FROM t',
    'SELECT z::text, z = z AS same, z IS DISTINCT FROM z AS other FROM (SELECT a, b FROM t) z',
    'SELECT count(z), count(DISTINCT z) AS once FROM (SELECT a, b FROM t) z',
    'SELECT z::text FROM t LEFT JOIN (SELECT FROM d WHERE id = 1) z ON t.id = 1',
    'SELECT id, to_json(ROW(id, ROW(2, ''a''::text)))::text FROM t']) query;

-- A domain's constraints do not apply to the NULLs that stand for missing values.
SELECT outcome(query) FROM unnest(ARRAY[
    'SELECT n, w, count(*) FROM d GROUP BY GROUPING SETS (n, w, ())',
    'SELECT min(w) FROM (SELECT w FROM d GROUP BY ROLLUP (w)) z',
    'SELECT n, w FROM d WHERE false',
    'SELECT t.id, n FROM t LEFT JOIN d ON false',
    'SELECT id, (SELECT n FROM d WHERE false LIMIT 1) FROM t',
    'VALUES ((''{1}''::solid[])[1]), ((''{2}''::solid[])[1])']) query;

-- Outer values that differ in their blanks stay apart, and special syntax becomes a call.
SELECT outcome(query) FROM unnest(ARRAY[
    'SELECT id, (SELECT octet_length(c) + count(*) FROM d WHERE d.id < octet_length(c)) FROM t',
    'SELECT s IS NORMALIZED, normalize(s, NFD), COLLATION FOR (s) FROM t',
    'SELECT user = "user" FROM d']) query;

-- A constant keeps its digits.
SET extra_float_digits = -10;
SELECT machine('SELECT id FROM t WHERE a < 1.000000001::float8') AS exact \gset
RESET extra_float_digits;
SELECT * FROM ds_eval(:'exact');

-- What has no notation is refused by name.
SELECT outcome(query) FROM unnest(ARRAY[
    'SELECT to_json(z) FROM (SELECT a, b FROM t) z',
    'SELECT json_agg(z) FROM (SELECT a, b FROM t) z',
    'SELECT to_json(z) FROM (SELECT 1 AS a) z',
    'SELECT z FROM (SELECT a, b FROM t) z',
    'SELECT xmlconcat(x, x) FROM d',
    'SELECT ARRAY[ROW(1, 2)]',
    'SELECT ARRAY(SELECT l FROM d)']) query;

SET client_min_messages = warning;
DROP SCHEMA printed CASCADE;
