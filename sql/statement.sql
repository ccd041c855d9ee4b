-- A query is a part of its statement: its tables are held, checked and watched as any are.
\set schema statement
\i test/sql/begin.sql
\set VERBOSITY terse

CREATE TABLE r (a int PRIMARY KEY, b text);
INSERT INTO r VALUES (1, '7'), (2, '8');
CREATE VIEW v AS SELECT * FROM ds_eval('r');

--
-- No DDL gets under a cursor or a run.
--
CREATE FUNCTION under_cursor(query text, command text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    rows refcursor;
BEGIN
    OPEN rows FOR EXECUTE query;
    EXECUTE command;
    RETURN 'done';
EXCEPTION WHEN OTHERS THEN
    RETURN SQLSTATE;
END $$;
SELECT query, under_cursor(query, 'ALTER TABLE r ADD c int'), under_cursor(query, 'TRUNCATE r')
FROM unnest(ARRAY['TABLE r', eval('r'), eval('v'), 'TABLE v', $$ SELECT e FROM ds_eval('r') e $$,
                  $$ SELECT * FROM ds_eval('r') WITH ORDINALITY $$]) query;

-- A computed query has ended by the first fetch, and its rows need the table no more.
CREATE TABLE toasted (n int PRIMARY KEY, t text);
ALTER TABLE toasted ALTER t SET STORAGE EXTERNAL;
INSERT INTO toasted SELECT n, repeat(n::text, 5000) FROM generate_series(1, 2) n;
BEGIN;
DECLARE late CURSOR FOR SELECT t = repeat(n::text, 5000) AS intact
FROM ds_rows((SELECT 'toasted')) AS (n int, t text);
FETCH late;
TRUNCATE toasted;
FETCH late;
COMMIT;

CREATE TABLE a (x text PRIMARY KEY);
CREATE TABLE z (x text PRIMARY KEY);
INSERT INTO a VALUES ('a');
INSERT INTO z VALUES ('12345');
CREATE FUNCTION does(x text, command text) RETURNS bool LANGUAGE plpgsql
AS 'BEGIN EXECUTE command; RETURN true; END';
SELECT ds_eval($$ σ does(x, 'TRUNCATE z') (a) ∪ z $$);
SELECT ds_holds($$ σ does(x, 'TRUNCATE z') (a) ∩ z $$);
SELECT ds_eval($$ σ does(x, 'ALTER TABLE z ALTER x TYPE int USING x::int') (a) ∪ z $$);

--
-- Privileges are checked when a cursor is opened, and not again.
--
CREATE ROLE regress_ds_fetcher;
CREATE FUNCTION closed(int) RETURNS int LANGUAGE plpgsql STABLE AS 'BEGIN RETURN $1; END';
REVOKE EXECUTE ON FUNCTION closed FROM PUBLIC;
CREATE FUNCTION open_as_owner(rows refcursor, query text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER AS 'BEGIN OPEN rows FOR EXECUTE query; END';
BEGIN;
SET LOCAL ROLE regress_ds_fetcher;
SELECT open_as_owner('native', 'SELECT sum(closed(a)) FROM r WHERE closed(a) > 1'),
       open_as_owner('plain', eval('τ a (r)')), open_as_owner('nested', eval('γ count(*) (v)')),
       open_as_owner('whole', $$ SELECT e FROM ds_eval('σ a = 1 (r)') e $$),
       open_as_owner('calls', eval('γ sum(closed(a)) (σ closed(a) > 1 (r))'));
FETCH ALL native;
FETCH ALL plain;
FETCH ALL nested;
FETCH ALL whole;
FETCH ALL calls;
COMMIT;

--
-- A plan that is kept follows what it rests on.
--
SET plan_cache_mode = force_generic_plan;
CREATE FUNCTION changing(int) RETURNS int LANGUAGE sql IMMUTABLE RETURN $1 + 1;
CREATE FUNCTION wrapper(int) RETURNS int LANGUAGE sql IMMUTABLE RETURN changing($1);
PREPARE computed AS SELECT * FROM ds_eval('γ sum(wrapper(a)), max(changing(10)) (r)');
PREPARE selected AS SELECT * FROM ds_eval('γ count(*) (σ wrapper(a) > 2 (r))');
EXECUTE computed;
EXECUTE selected;
CREATE OR REPLACE FUNCTION changing(int) RETURNS int LANGUAGE sql IMMUTABLE RETURN $1 + 2;
EXECUTE computed;
EXECUTE selected;

CREATE FUNCTION retyped(int) RETURNS int LANGUAGE sql RETURN $1;
PREPARE as_text AS SELECT x::text FROM ds_eval('π retyped(a) → x (σ a = 1 (r))');
EXECUTE as_text;
DROP FUNCTION retyped;
CREATE FUNCTION retyped(int) RETURNS numeric LANGUAGE sql RETURN $1 + 0.4;
EXECUTE as_text;

PREPARE joined AS SELECT count(*) FROM ds_eval('r × a');
EXECUTE joined;
SET dsquery.model = dst;
EXECUTE joined;
RESET dsquery.model;

CREATE TABLE p (d date, x int) PARTITION BY RANGE (d);
CREATE TABLE p_old PARTITION OF p FOR VALUES FROM ('2000-01-01') TO ('2020-01-01');
INSERT INTO p SELECT '2010-01-01', generate_series(1, 1000);
PREPARE parted AS SELECT * FROM ds_eval('γ count(*) (p)');
EXECUTE parted;
CREATE TABLE p_new PARTITION OF p FOR VALUES FROM ('2020-01-01') TO (MAXVALUE);
INSERT INTO p VALUES (current_date, 1);
EXECUTE parted;

CREATE TABLE secret (owner name);
INSERT INTO secret VALUES ('regress_ds_fetcher'), ('another');
ALTER TABLE secret ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON secret USING (owner = current_user);
CREATE VIEW secrets AS SELECT * FROM ds_eval('secret');
GRANT SELECT ON secret, secrets TO PUBLIC;
PREPARE seen AS SELECT * FROM ds_eval('γ count(*) (secrets)');
EXECUTE seen;
SET ROLE regress_ds_fetcher;
EXECUTE seen;
SET row_security = off;
EXECUTE seen;
RESET row_security;
RESET ROLE;
RESET plan_cache_mode;

-- Before 18, a function in SQL keeps its plan whatever happens.
CREATE FUNCTION counted() RETURNS bigint LANGUAGE sql AS $$ SELECT count(*) FROM ds_eval('π x (z)') $$;
CREATE FUNCTION largest() RETURNS text LANGUAGE sql AS $$ SELECT max(x::text) FROM ds_eval('z') $$;
DO $$
BEGIN
    FOR i IN 1..2 LOOP
        ASSERT counted() = 1;
        ALTER TABLE z DROP CONSTRAINT IF EXISTS z_pkey;
        INSERT INTO z TABLE z;
    END LOOP;
    FOR i IN 1..2 LOOP
        ASSERT largest() = '12345';
        ALTER TABLE z ALTER x TYPE int USING x::int;
    END LOOP;
EXCEPTION WHEN datatype_mismatch THEN
    ASSERT current_setting('server_version_num')::int < 180000;
END $$;

-- A key is no proof for a snapshot from before the command that made it.
CREATE TABLE twice (a int);
INSERT INTO twice VALUES (1), (1);
CREATE FUNCTION add_key() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM twice WHERE ctid = '(0,1)';
    ALTER TABLE twice ADD PRIMARY KEY (a);
END $$;
SELECT count(*) FROM add_key() added, ds_eval('twice' || added::text);

--
-- Stable conditions prune partitions.
--
BEGIN;
SELECT seq_tup_read AS before FROM pg_stat_xact_user_tables WHERE relid = 'p_old'::regclass \gset
SELECT x FROM ds_eval('σ d >= current_date - 7 (p)');
SELECT count(*) FROM ds_eval('σ d < current_date - 20000 (p)');
SELECT seq_tup_read - :before FROM pg_stat_xact_user_tables WHERE relid = 'p_old'::regclass;
COMMIT;

--
-- Each level of views is planned once: a call with a constant is folded once for each.
--
CREATE SEQUENCE foldings;
CREATE FUNCTION folded() RETURNS int LANGUAGE plpgsql IMMUTABLE
AS $$ BEGIN PERFORM nextval('foldings'); RETURN 0; END $$;
CREATE VIEW n0 AS SELECT a FROM r WHERE a > folded();
DO $$
BEGIN
    FOR i IN 1..40 LOOP
        EXECUTE format('CREATE VIEW n%s AS %s', i, eval(format('n%s ⋉ r ∪ n%1$s', i - 1)));
    END LOOP;
END $$;
SELECT count(*) FROM n40;
SELECT last_value FROM foldings;

--
-- The first analysis, which does not know the columns yet.
--
CREATE TABLE s (b int PRIMARY KEY, c int);
INSERT INTO s VALUES (10, 1), (20, 2);
SELECT a, (SELECT sum(e.c * r.a) FROM ds_eval('s') e) FROM r ORDER BY a;
SELECT a FROM r WHERE 4 > (SELECT sum(c * a) FROM ds_eval('s'));
SELECT (SELECT sum(e.c) FROM r WHERE a = 1) FROM ds_eval('s') e;
SELECT c, (SELECT b FROM r WHERE a = c) FROM ds_eval('s') GROUP BY c ORDER BY c;
SELECT b FROM ds_eval('s') e GROUP BY c;
SELECT row_to_json(e), (e).c, to_jsonb(e.*) FROM ds_eval('s') e ORDER BY b;
SELECT row_to_json(t) FROM (SELECT 0 AS n, * FROM ds_eval('σ c = 1 (s)')) t;
SELECT e, ordinality FROM ds_eval('τ c desc (s)') WITH ORDINALITY e;
SELECT DISTINCT * FROM ds_eval('s') ORDER BY c DESC, b;
SELECT DISTINCT e.* FROM ds_eval('s') e ORDER BY c;
SELECT * FROM ds_eval('s') UNION SELECT * FROM ds_eval('σ c = 1 (s)') ORDER BY c;
SELECT z.c FROM ds_eval('s') e, LATERAL (SELECT e.*) z ORDER BY 1;
SELECT DISTINCT e.* FROM ds_eval('s') e ORDER BY e.c DESC;
SELECT e.*, count(*) FROM ds_eval('s') e GROUP BY 1, 2 ORDER BY e.c;
SELECT e.* FROM ds_eval('s') e ORDER BY 2 DESC;
SELECT e.* FROM ds_eval('s') e EXCEPT VALUES (10, 1);

WITH z AS (SELECT * FROM ds_eval($$ π ds_holds('s') (s) $$)) SELECT ds_holds('r') FROM z;
SELECT current_setting('server_version_num')::int >= 160000 AS has_generic \gset
\if :has_generic
EXPLAIN (GENERIC_PLAN) SELECT c FROM ds_eval('s') WHERE b = $1 \g /dev/null
\endif

-- The statement is parsed again, but its strings stay as they were first read.
SET escape_string_warning = off;
SET standard_conforming_strings = off \; SELECT 'a\nb' = E'a\\nb', 'a\' FROM ds_eval('a');
SET standard_conforming_strings = on \; SELECT 'a\nb' = E'a\nb', '\\x41'::bytea FROM ds_eval('a');
SET standard_conforming_strings = off;
SELECT string_agg(line, E'\n') AS machine
FROM ds_explain($$ π 'a\b' || x (a) $$, format => 'machine') line \gset
SELECT * FROM ds_eval(:'machine');
RESET standard_conforming_strings;

--
-- A name that a WITH defines never means the table.
--
\set VERBOSITY default
WITH s AS (SELECT 1) SELECT * FROM ds_eval('γ count(*) (s)');
\set VERBOSITY sqlstate
WITH mine AS (SELECT 1) SELECT c FROM ds_eval('mine');
WITH s AS (SELECT 1) SELECT * FROM (SELECT * FROM ds_eval('S' || '')) t;
WITH s AS (SELECT 1) SELECT * FROM ds_rows('s') t(b int, c int);
WITH s AS (SELECT 1) SELECT ds_holds(q) FROM unnest('{calculus \{ exists x (s(x\, x)) \}}'::text[]) q;
WITH s AS (SELECT 1) SELECT (SELECT count(*) FROM ds_estimate('γ count(*) (s)'));
WITH s AS (SELECT 1) SELECT equal FROM ds_compare('s');
WITH s AS (SELECT 1), t AS (SELECT ds_sql('s')) TABLE t;
WITH RECURSIVE t AS (SELECT ds_holds('s')), s AS (SELECT 1) TABLE t;
CREATE VIEW shadowed AS WITH s AS (SELECT 1) SELECT ds_holds('s');
CREATE VIEW holds AS SELECT ds_holds('a');
WITH s AS (SELECT 1) SELECT ds_holds('s') FROM holds;
WITH z AS (SELECT 1) SELECT (WITH s AS (SELECT 1) SELECT ds_holds('s')), ds_holds('s');
CREATE VIEW computed AS WITH s AS (SELECT 's' AS q) SELECT ds_holds(q) FROM s;
TABLE computed;

-- Nor does a transition table's.
CREATE FUNCTION reads_s() RETURNS trigger LANGUAGE plpgsql
AS $$ BEGIN PERFORM FROM ds_eval('s'); RETURN NULL; END $$;
CREATE TRIGGER reads_s AFTER INSERT ON a REFERENCING NEW TABLE AS s EXECUTE FUNCTION reads_s();
INSERT INTO a VALUES ('b');

-- Nor in a statement that was analysed before the library was loaded.
\set afresh '\\c \\\\ SET search_path = statement, public;'
:afresh
WITH s AS (SELECT 1) SELECT * FROM (SELECT * FROM ds_eval('s'::text)) t;
:afresh
WITH s AS (SELECT 's' AS q) SELECT ds_holds(q) FROM s;
:afresh
WITH s AS (SELECT 1) SELECT step FROM ds_estimate('γ count(*) (s)'::text);
:afresh
WITH s AS (SELECT * FROM ds_eval('γ count(*) (s)'::text)) SELECT * FROM s, ds_eval('a'::text) a;

-- As in SQL, a schema, the query's own body and a view all get past it.
WITH s AS (SELECT 1) SELECT * FROM ds_eval('γ count(*) (statement.s)');
WITH s AS (SELECT * FROM ds_eval('γ count(*) (s)')) TABLE s;
WITH s AS (SELECT * FROM ds_eval('γ count(*) (s)' || '')) TABLE s;
WITH t AS MATERIALIZED (SELECT ds_holds('s')), s AS (SELECT 1) TABLE t;
WITH s AS (SELECT step FROM ds_estimate('γ count(*) (s)', 1)) TABLE s;
WITH r AS (SELECT 1) SELECT count(*) FROM v;
WITH s AS (SELECT * FROM ds_eval('σ c = 1 (s)')) SELECT * FROM s, ds_eval('a') e;
CREATE FUNCTION inlined() RETURNS TABLE (b int, c int) LANGUAGE sql STABLE
AS $$ SELECT * FROM ds_eval('σ c = 1 (s)') $$;
WITH s AS (SELECT * FROM inlined()) TABLE s;
WITH z AS (SELECT 1) SELECT step, ordinality FROM z, ds_estimate('γ count(*) (s)', 1) WITH ORDINALITY;
WITH x AS (SELECT 1) SELECT * FROM ds_eval('x = s; γ count(*) (x)');

--
-- A field of a column of type record.
--
SELECT * FROM ds_eval('π (e).key (π jsonb_each(to_jsonb(row(b))) → e (s))');
SELECT * FROM ds_eval('π f1(e) (π row(b, c) → e (s))');
SELECT * FROM ds_eval('π (coalesce(e, e)).f1 (π row(b, c) → e (s))');
SELECT * FROM ds_eval('τ f2 π (row(b, c)).f2 (s)');

SET client_min_messages = warning;
DROP SCHEMA statement CASCADE;
DROP ROLE regress_ds_fetcher;
