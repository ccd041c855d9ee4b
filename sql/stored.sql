-- A stored query behaves as a stored SELECT does, and means the same to every reader.
\set schema stored
\i test/sql/begin.sql
\set VERBOSITY terse

CREATE ROLE regress_ds_viewer;
CREATE TYPE mood AS ENUM ('sad', 'ok');
CREATE TABLE z (a int PRIMARY KEY, b int, m mood, spare int);
INSERT INTO z VALUES (1, 10, 'sad', 0), (2, 20, 'ok', 0);

-- Makes the view again from its definition, as a restore would.
CREATE FUNCTION restore(view regclass) RETURNS void LANGUAGE plpgsql
SET search_path = '' SET check_function_bodies = off AS $$
BEGIN
    EXECUTE format('CREATE OR REPLACE VIEW %s AS %s', view, pg_get_viewdef(view));
END $$;

--
-- It holds on to what it uses, and to nothing else.
--
CREATE FUNCTION f(int) RETURNS int LANGUAGE sql RETURN $1 + 1;
CREATE VIEW algebra AS SELECT * FROM ds_eval($$ π f(b) → n σ m = 'sad' (z) $$);
CREATE VIEW calculus AS SELECT * FROM ds_eval($$ calculus { x | z(_, x, 'sad', _) } $$);
CREATE VIEW machine AS SELECT * FROM ds_eval($$ machine {
    fold all_rows() { map all z -> v(b) where m = 'sad'; on v(x) compute sum(f(x)) as n; emit o(n); }
    result all o; } $$);
CREATE VIEW others AS
SELECT ds_holds($$ π a σ f(b) = 11 and m = 'sad' (z) $$), ds_eval('γ sum(b) (z)'),
       (SELECT equal FROM ds_compare('π b (z)')),
       (SELECT estimate FROM ds_estimate('γ sum(b) (z)', 1)),
       (SELECT sum(n) FROM ds_rows('π b ' || '(z)') t(n bigint));
CREATE VIEW everything AS SELECT * FROM algebra, calculus, (TABLE machine) m(total), others;
TABLE everything;

ALTER TABLE z ALTER b TYPE numeric;
ALTER TABLE z DROP b;
DROP FUNCTION f;
ALTER TABLE z ALTER spare TYPE text;
ALTER TABLE z DROP spare;
ALTER TABLE z RENAME b TO c;
ALTER TABLE z RENAME m TO b;
ALTER TABLE z RENAME TO y;
ALTER TYPE mood RENAME VALUE 'sad' TO 'blue';
ALTER TYPE mood RENAME TO temper;
ALTER FUNCTION f RENAME TO g;
TABLE everything;
CREATE OR REPLACE FUNCTION g(int) RETURNS int LANGUAGE sql RETURN $1 + 2;
SELECT count(restore(view)) FROM unnest('{algebra, calculus, machine, others}'::regclass[]) view;
TABLE everything;

CREATE SEQUENCE ticket;
CREATE TYPE pair AS (x int);
CREATE COLLATION bytewise FROM "C";
CREATE VIEW objects AS
SELECT * FROM ds_eval($$ π nextval('ticket'), row(a)::pair::text, 'x' collate bytewise < 'y' → less (y) $$);
DROP SEQUENCE ticket;
DROP TYPE pair;
DROP COLLATION bytewise;

-- It rests on no key.
CREATE TABLE keyed (a int PRIMARY KEY);
INSERT INTO keyed VALUES (1);
CREATE VIEW counts AS SELECT x.n AS bag, y.n AS set, z.n AS machine
FROM ds_eval('γ count(*) → n (keyed)') x, ds_eval('γ count(*) → n (δ keyed)') y,
     ds_eval('machine { fold f() { map keyed(a) -> v; on v compute count(*) as n; emit o(n); } result o; }') z;
ALTER TABLE keyed DROP CONSTRAINT keyed_pkey;
INSERT INTO keyed VALUES (1);
TABLE counts;

-- It has the rounds of the query that was written, and its functions the caller's settings.
CREATE FUNCTION inner_one(int) RETURNS int LANGUAGE sql IMMUTABLE AS 'SELECT $1 + 1';
CREATE FUNCTION outer_one(int) RETURNS int LANGUAGE sql IMMUTABLE AS 'SELECT inner_one($1)';
CREATE VIEW folded AS SELECT * FROM ds_eval('machine { let k(outer_one(a) as k) from keyed; result k; }');
TABLE folded;
\set query 'π a (σ a > 0 (y) ⋉ {a, n, d, t, s\n1, 1000., 2020-01-31, true, ''x''})'
CREATE VIEW explained AS SELECT line FROM ds_explain(:'query') line LIMIT 1;
SET dsquery.plan = literal;
SELECT * FROM explained, (SELECT * FROM ds_explain(:'query') LIMIT 1) direct;
RESET dsquery.plan;
CREATE VIEW cells AS SELECT * FROM ds_eval($$ { n, m, big, d, t, s
    1000., -0.50, 3000000000, 2020-01-31, false, 'it''s \ x' } $$);
SELECT pg_typeof(n), pg_typeof(big), * FROM cells;

-- An aggregate's direct arguments, an inline relation, a view and a sequence.
CREATE VIEW assorted AS SELECT * FROM ds_eval($$
    ks = { k
           5
           50 }
    τ k γ k; rank(k) within group (order by n) (ks × machine × π is_called (ticket)) $$);
TABLE assorted;
SELECT restore('assorted');
TABLE assorted;

--
-- An operator stays the one that was chosen, also where SQL cannot qualify it.
--
CREATE DOMAIN digit AS int;
CREATE FUNCTION same_digit(digit, digit) RETURNS bool LANGUAGE sql STRICT
RETURN $1::int % 10 = $2::int % 10;
CREATE OPERATOR = (leftarg = digit, rightarg = digit, function = same_digit);
CREATE TABLE digits (id int, e digit, f digit);
INSERT INTO digits VALUES (1, 1, 11), (2, 1, 2);
CREATE VIEW chosen AS
SELECT * FROM ds_eval('τ id π id, e is distinct from f, nullif(e, f) is null → n, case e when f then 1 end → c (digits)');
SELECT id, e IS DISTINCT FROM f, nullif(e, f) IS NULL, CASE e WHEN f THEN 1 END FROM digits ORDER BY id;
TABLE chosen;

--
-- Temporary tables.
--
CREATE TEMP TABLE scratch (a int);
CREATE VIEW over_eval AS SELECT * FROM ds_eval('scratch');
CREATE VIEW over_rows AS SELECT * FROM ds_rows('scratch') t(a int);
CREATE VIEW over_holds AS SELECT ds_holds('scratch');
SELECT relname, relpersistence FROM pg_class WHERE relname LIKE 'over\_%' ORDER BY 1;
CREATE MATERIALIZED VIEW frozen AS SELECT * FROM ds_eval('scratch');
DROP TABLE scratch CASCADE;

--
-- It checks its reader's privileges, as a security_invoker view does.
--
CREATE SCHEMA stored_closed;
CREATE FUNCTION stored_closed.f(int) RETURNS int LANGUAGE sql RETURN $1 + 1;
CREATE TABLE stored_closed.t (a int, b text);
INSERT INTO stored_closed.t VALUES (1, 'secret');
CREATE VIEW invoked AS SELECT * FROM ds_eval('π stored_closed.f(a) (stored_closed.t)');
GRANT SELECT ON invoked TO PUBLIC;
SET ROLE regress_ds_viewer;
TABLE invoked;
RESET ROLE;
GRANT SELECT ON stored_closed.t TO PUBLIC;
SELECT 'stored_closed.t'::regclass::oid AS closed \gset
SET ROLE regress_ds_viewer;
TABLE invoked;

-- A table's OID is no way round its schema.
SELECT * FROM ds_rows('$1', :closed::regclass) t(a int, b text);
SELECT * FROM unnest(ARRAY[:closed]) o, ds_rows('$1', o::regclass) t(a int, b text);
SELECT * FROM ds_inclusions(ARRAY[:closed::regclass]);
SELECT * FROM ds_foreign_keys(ARRAY[:closed::regclass]);
CREATE TEMP VIEW by_oid AS SELECT * FROM ds_rows('$1', :closed::regclass) t(a int, b text);
CREATE TEMP VIEW by_oid AS
SELECT * FROM unnest(ARRAY[:closed]) o, ds_rows('$1', o::regclass) t(a int, b text);
SELECT * FROM ds_rows('$1', 999999::regclass) t(a int);
RESET ROLE;

-- Nor can another's function take the place of ds_rows.
BEGIN;
CREATE FUNCTION public.ds_rows(ds_expr, regclass) RETURNS SETOF record LANGUAGE sql AS 'SELECT 666';
CREATE FUNCTION public.ds_bound(ds_expr, anyarray, anyarray) RETURNS ds_expr LANGUAGE sql
AS $$ SELECT 'π 666 {()}'::ds_expr $$;
CREATE VIEW overloaded AS SELECT * FROM ds_eval('keyed');
SELECT restore('overloaded');
TABLE overloaded;
ROLLBACK;

--
-- No reader's table takes the place of one that a policy, a rule, a view or a function
-- names.  Each statement that makes one is the first of a session.
--
CREATE TABLE doc (id int PRIMARY KEY, body text);
CREATE TABLE allowed (id int PRIMARY KEY);
CREATE TABLE inbox (id int);
INSERT INTO doc VALUES (1, 'open'), (2, 'hidden');
INSERT INTO allowed VALUES (1);
GRANT SELECT, INSERT ON doc, allowed, inbox TO PUBLIC;
ALTER TABLE doc ENABLE ROW LEVEL SECURITY;
\set afresh '\\c \\\\ SET search_path = stored, public;'
CREATE POLICY by_literal ON doc USING (id IN (SELECT id FROM ds_rows('allowed') t(id int)));
:afresh
CREATE POLICY by_text ON doc USING (id = 2 AND ds_holds('σ id = 2 (allowed)'::text));
:afresh
CREATE POLICY computed ON doc USING (ds_holds(format('σ id = %s (allowed)', id)));
CREATE POLICY altered ON doc USING (false);
ALTER POLICY altered ON doc USING (NOT (SELECT equal FROM ds_compare('π 1 {()}', 'TABLE allowed')));
CREATE POLICY within ON doc
USING (id IN (SELECT a FROM ds_rows($$ σ ds_holds('σ id = 2 (allowed)') π 2 → a {()} $$) t(a int)));
:afresh
CREATE VIEW listed AS SELECT * FROM ds_rows('allowed'::text) t(id int);
:afresh
CREATE FUNCTION listed() RETURNS int LANGUAGE sql
BEGIN ATOMIC SELECT id FROM ds_rows('allowed'::varchar) t(id int); END;
CREATE RULE answered AS ON INSERT TO inbox DO INSTEAD SELECT * FROM ds_rows('allowed') t(id int);
GRANT SELECT ON listed TO PUBLIC;

SET ROLE regress_ds_viewer;
CREATE TEMP TABLE allowed AS SELECT 2 AS id;
TABLE doc;
SELECT id, listed() FROM listed;
INSERT INTO inbox VALUES (0);
DROP TABLE allowed;
RESET ROLE;
SELECT pg_describe_object(classid, objid, 0) FROM pg_depend
WHERE refobjid = 'allowed'::regclass AND refobjsubid = 1 AND deptype = 'n' ORDER BY 1;

CREATE POLICY own_columns ON doc USING (id IN (SELECT id FROM ds_eval('allowed')));
CREATE POLICY misspelled ON doc USING (ds_holds('alowed'));

-- A query that a function gives follows that function, and a function's own path counts.
CREATE FUNCTION which() RETURNS text LANGUAGE sql RETURN 'π id (doc)';
CREATE VIEW given AS SELECT count(*) FROM ds_rows(which()) t(id int);
CREATE OR REPLACE FUNCTION which() RETURNS text LANGUAGE sql RETURN 'allowed';
TABLE given;
CREATE FUNCTION on_own_path(query text) RETURNS bool SET search_path = stored_closed, public
RETURN ds_holds(query);
SELECT on_own_path('t');

-- ds_estimate where it is not inlined, and a call within a query.
CREATE VIEW not_inlined AS
SELECT a.estimate, b.estimate AS again, c.*
FROM ds_estimate('γ count(*) (doc)', 1) WITH ORDINALITY a, ds_estimate('γ count(*) (doc)', (SELECT 1)) b,
     ds_eval($$ π ds_holds('doc') (allowed) $$) c;
SELECT restore('not_inlined');
TABLE not_inlined;

--
-- Anybody can write what a view holds.
--
\set VERBOSITY sqlstate
CREATE FUNCTION bound(query text, tables text, expressions text) RETURNS text LANGUAGE sql
RETURN format('SELECT ds_eval(ds_bound(%L, ARRAY[%s]::bool[], ARRAY[%s]::bool[]))', query, tables, expressions);
SELECT bound('\pi_{"e1"("id") -> "x"}($1)', 'EXISTS (SELECT id FROM allowed)', expression)
FROM unnest(ARRAY[
    'EXISTS (SELECT t.id + 1 FROM (SELECT 0 AS id) t)',
    'EXISTS (SELECT length(t.id) FROM (SELECT ''text'' AS id) t)',
    'EXISTS (SELECT t.b FROM (SELECT 0 AS a, 0 AS b) t)',
    'EXISTS (SELECT (SELECT 1))', 'EXISTS (SELECT rank() OVER ())', 'EXISTS (SELECT count(*))',
    'EXISTS (SELECT)', 'true', '']) expression \gexec
SELECT bound('$1', tables, '')
FROM unnest(ARRAY['EXISTS (SELECT 1)', 'EXISTS (SELECT id + 1 FROM allowed)',
                  'EXISTS (SELECT ctid FROM allowed)', 'EXISTS (SELECT FROM generate_series(1, 2))',
                  'EXISTS (TABLE allowed), EXISTS (TABLE allowed)', '']) tables \gexec
SELECT ds_bound('allowed', 'stored', '{}');

SET client_min_messages = warning;
DROP SCHEMA stored, stored_closed CASCADE;
DROP ROLE regress_ds_viewer;
