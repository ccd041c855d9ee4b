-- ds_counterexample.  Each database that it finds is loaded, and checked natively.
\set schema counterexample
\i test/sql/begin.sql
\i test/sql/confirm.sql
\set VERBOSITY terse

CREATE TABLE dept (did int PRIMARY KEY, title text NOT NULL UNIQUE, budget numeric(8, 2));
CREATE TABLE emp (
    eid int PRIMARY KEY,
    name varchar(8) NOT NULL,
    did int REFERENCES dept,
    boss int REFERENCES emp,
    pay int NOT NULL CHECK (pay > 100),
    born date,
    hired date CHECK (hired > born)
);
CREATE TABLE task (eid bigint NOT NULL REFERENCES emp, what text);
INSERT INTO dept VALUES (1, 'Sales', 500), (2, 'Tools', 900.50);
INSERT INTO emp VALUES (1, 'Ann', 1, NULL, 900, '1970-03-01', '1999-01-01'),
    (2, 'Bo', 1, 1, 500, '1980-03-01', '2005-01-01'), (3, 'Cy', 2, 2, 400, NULL, NULL);
INSERT INTO task VALUES (1, 'plan'), (2, 'sell');
SELECT FROM setseed(0.25);

-- Is one found and confirmed?  Its size may depend on the seed.
CREATE FUNCTION refuted(query text, model text) RETURNS text LANGUAGE sql
RETURN regexp_replace(confirm(query, model), '^\d+ rows$', 'yes');

-- A difference on the present data is shrunk to real rows.
SELECT * FROM ds_counterexample('π name (σ pay > 500 (emp))', 'π name (σ pay > 900 (emp))');
SELECT confirm('π name (σ pay < 450 (emp))', 'π name (σ pay < 400 (emp))');

-- A result that is written out fails on the empty database.
SELECT * FROM ds_counterexample($$ VALUES ('Sales'), ('Tools') $$, 'π title (dept)');

-- These all agree on the present data.
SELECT refuted(query, model) FROM (VALUES
    ('σ budget > 600 (dept)', 'σ budget >= 600 (dept)'),
    ('σ budget > 600 (dept)', 'σ budget >= 601 (dept)'),
    ('σ pay / 70 > 20 (emp)', 'σ pay / 70 >= 20 (emp)'),
    ($$ σ born < '1975-05-05' (emp) $$, $$ σ born <= '1975-05-05' (emp) $$),
    ('σ year(born) > 1990 (emp)', 'σ year(born) >= 1990 (emp)'),
    ($$ σ hired - born > 12345 and born < '1950-01-01' (emp) $$,
     $$ σ hired - born >= 12345 and born < '1950-01-01' (emp) $$),
    ($$ σ name like 'Zz%' (emp) $$, $$ σ name like '%Zz%' (emp) $$),
    ($$ σ name = 'Zed' (emp) $$, $$ σ name ilike 'Zed' (emp) $$),
    ('σ length(name) > 6 (emp)', 'σ length(name) > 7 (emp)'),
    ('π title (dept ⋈ emp)', 'π title (dept ⟕ emp)'),
    ('π name (dept ⋈ emp)', 'π name (emp)'),
    ('SELECT name FROM emp', 'SELECT DISTINCT name FROM emp'),
    ('γ count(*) (task)', 'γ count(*) (δ task)'),
    ('γ count(*) (task)', 'γ count(what) (task)'),
    ('SELECT did FROM dept WHERE did NOT IN (SELECT did FROM emp)', 'π did (dept ▷ emp)'),
    ('σ n > 40 (γ did; count(*) → n (emp))', 'σ n >= 40 (γ did; count(*) → n (emp))'),
    ('σ s > 7777 (γ did; sum(pay) → s (emp))', 'σ s >= 7777 (γ did; sum(pay) → s (emp))'),
    ('σ s > 7777 and n = 3 (γ sum(pay) → s, count(*) → n (emp))',
     'σ s >= 7777 and n = 3 (γ sum(pay) → s, count(*) → n (emp))'),
    ('SELECT pay FROM emp ORDER BY pay LIMIT 7', 'SELECT pay FROM emp ORDER BY pay LIMIT 8'),
    ('SELECT sum(pay) OVER (ORDER BY pay) FROM emp',
     'SELECT sum(pay) OVER (ORDER BY pay, eid) FROM emp'),
    ('SELECT lag(name) OVER (ORDER BY pay) FROM emp WHERE pay > 5000',
     'SELECT lag(name, 2) OVER (ORDER BY pay) FROM emp WHERE pay > 5000'),
    ('SELECT name FROM emp ORDER BY pay DESC LIMIT 1',
     'SELECT name FROM emp WHERE pay = (SELECT max(pay) FROM emp)'),
    ('SELECT name FROM emp ORDER BY pay DESC LIMIT 1',
     'SELECT DISTINCT name FROM emp WHERE pay = (SELECT max(pay) FROM emp)'),
    ('SELECT DISTINCT title FROM dept LIMIT 3', 'π title (dept)'),
    ('SELECT name FROM emp JOIN task USING (eid) GROUP BY eid, name HAVING count(*) > 20',
     'SELECT DISTINCT name FROM emp JOIN task USING (eid) GROUP BY eid, name HAVING count(*) > 20'),
    ('SELECT e FROM emp e WHERE pay > 5000', 'SELECT e FROM emp e WHERE pay >= 5000'),
    ('calculus { d | exists[>= 3] e (emp(e, _, d, _, _, _, _)) }',
     'π did (σ n > 3 (γ did; count(*) → n (emp)))')) t(query, model);

-- Equivalent, some of them only by the constraints.
SELECT confirm(query, model, 0.2) FROM (VALUES
    ('σ pay > 100 (emp)', 'emp'),
    ('σ hired > born (emp)', 'σ hired is not null and born is not null (emp)'),
    ('SELECT title FROM dept', 'π title (dept)'),
    ('task ⋉ emp', 'task'),
    ('π eid (emp ⋈ dept)', 'π eid (σ did is not null (emp))'),
    ('σ budget > 5 (dept)', 'σ budget >= 5.01 (dept)'),
    ('π pay (emp)', 'π pay * 1.0 (emp)'),
    ('γ sum(pay / 7::float8) (emp)', 'γ sum(pay) / 7::float8 (emp)')) t(query, model);

-- Where a query has several right answers, no other is shown wrong by one of them.
SELECT confirm(query, model, 0.2) FROM (VALUES
    ('SELECT name FROM emp ORDER BY pay LIMIT 1',
     'SELECT name FROM emp ORDER BY pay, name DESC LIMIT 1'),
    ('SELECT eid, name FROM emp ORDER BY pay LIMIT 1 OFFSET 1',
     'SELECT eid, name FROM emp ORDER BY pay, name LIMIT 1 OFFSET 1'),
    ('SELECT name FROM (SELECT eid, name, pay FROM emp) e ORDER BY pay LIMIT 1',
     'SELECT name FROM emp ORDER BY pay, born LIMIT 1'),
    ('SELECT eid, lag(name) OVER (ORDER BY pay) FROM emp',
     'SELECT eid, lead(name) OVER (ORDER BY pay DESC) FROM emp'),
    ('SELECT DISTINCT ON (did) eid FROM emp ORDER BY did', 'SELECT max(eid) FROM emp GROUP BY did'),
    ($$ SELECT string_agg(name, ',') FROM (SELECT DISTINCT name FROM emp) e $$,
     $$ SELECT string_agg(DISTINCT name, ',') FROM emp $$)) t(query, model);

-- It repeats under setseed, and writes nothing.
BEGIN READ ONLY;
SELECT FROM setseed(0.5);
SELECT tables AS first FROM ds_counterexample('σ pay > 7000 (emp ⋈ task)', 'σ pay > 7001 (emp ⋈ task)') \gset
SELECT FROM setseed(0.5);
SELECT tables = :'first', txid_current_if_assigned()
FROM ds_counterexample('σ pay > 7000 (emp ⋈ task)', 'σ pay > 7001 (emp ⋈ task)');
COMMIT;

-- Recursion, also one that would never end on a cycle, and what has no twin.
CREATE TABLE edge (src int NOT NULL, dst int NOT NULL);
\set walks 'WITH RECURSIVE w AS (TABLE edge UNION ALL SELECT w.src, e.dst FROM w JOIN edge e ON w.dst = e.src) SELECT DISTINCT * FROM w'
\set squared 'datalog { p(x, y) :- edge(x, y). p(x, z) :- p(x, y), p(y, z). ?- p(x, y). }'
SELECT confirm(:'walks', 'edge');
SELECT confirmed(tables, replace(:'walks', 'UNION ALL', 'UNION'), ds_sql('edge'))
FROM ds_counterexample(:'squared', 'edge', 60);
SELECT count(*) FROM ds_counterexample(:'squared', :'walks', 0.3);
SELECT count(*) FROM ds_counterexample('WITH RECURSIVE r(x) AS (SELECT src FROM edge UNION ALL TABLE r) TABLE r',
                                       'π src (edge)', 0.3);
SELECT confirm('WITH RECURSIVE r(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM r WHERE x < 400000)
                SELECT count(*) FROM r', 'SELECT 1', 600);
SELECT confirmed(tables, 'SELECT DISTINCT src FROM edge WHERE dst > 50', 'SELECT DISTINCT src FROM edge WHERE dst > 51')
FROM ds_counterexample($$ machine {
    automaton far(s) { map edge(s, d) -> <s : v> where d > 50; in q0 on v -> q1; in q1 emit o(s); }
    result o; } $$, 'π src (σ dst > 51 (edge))', 60);

-- Views lead to their tables.
CREATE VIEW rich AS SELECT name, title FROM emp JOIN dept USING (did) WHERE pay > 5000;
CREATE VIEW guarded WITH (security_barrier) AS SELECT * FROM rich WHERE title <> 'Law';
SELECT refuted('rich', 'π name, title (σ pay >= 5000 (emp) ⋈ dept)'),
       refuted('SELECT * FROM guarded', 'TABLE rich'), refuted('guarded', 'rich');
SELECT confirm('rich', 'π name, title (σ pay > 5000 (emp) ⋈ dept)', 0.2);

-- Other types, domains, generated columns, and all kinds of keys.
CREATE TYPE mood AS ENUM ('low', 'fair', 'high');
CREATE DOMAIN code AS text NOT NULL CHECK (VALUE LIKE 'K-%');
CREATE TABLE "Odd one" (
    gone int, id uuid PRIMARY KEY, m mood NOT NULL, c code, tags text[], at time, doc json,
    n int GENERATED ALWAYS AS IDENTITY, w int, twice int GENERATED ALWAYS AS (2 * w) STORED,
    span int4range, word text, live boolean NOT NULL, EXCLUDE USING gist (span WITH &&));
ALTER TABLE "Odd one" DROP gone;
CREATE UNIQUE INDEX ON "Odd one" (lower(word)) WHERE live;
SELECT refuted(format('SELECT id FROM "Odd one" WHERE %s', a), format('SELECT id FROM "Odd one" WHERE %s', b))
FROM (VALUES ($$ m > 'fair' $$, $$ m >= 'fair' $$), ($$ c = 'K-77' $$, 'false'),
             ($$ 'red' = ANY (tags) $$, 'false'), ($$ at > '13:30' $$, $$ at >= '13:30' $$),
             ('twice > 900', 'twice >= 900'), ('doc IS NULL', 'true')) t(a, b);
SELECT confirm(format('SELECT FROM "Odd one" a, "Odd one" b WHERE a.id <> b.id AND %s', c), 'SELECT WHERE false', 0.3)
FROM unnest(ARRAY['a.span && b.span', 'a.word = b.word AND a.live AND b.live']) c;
SELECT confirm('SELECT FROM "Odd one" a, "Odd one" b WHERE a.id <> b.id AND a.word = b.word', 'SELECT WHERE false');

-- Foreign keys of several columns, and in a cycle.
CREATE TABLE hen (a int, b text, egg int NOT NULL, PRIMARY KEY (a, b));
CREATE TABLE egg (id int PRIMARY KEY, b text, a int, size int, FOREIGN KEY (b, a) REFERENCES hen (b, a) MATCH FULL);
ALTER TABLE hen ADD FOREIGN KEY (egg) REFERENCES egg;
SELECT refuted('σ size > 9 and a > 20 (egg)', 'σ size >= 9 and a > 20 (egg)'),
       confirm('σ a is null (egg)', 'σ b is null (egg)', 0.2);

-- A row must fit a partition.
CREATE TABLE part (k int PRIMARY KEY, v int) PARTITION BY RANGE (k);
CREATE TABLE part_a PARTITION OF part (CHECK (v < 30)) FOR VALUES FROM (500) TO (600);
CREATE TABLE to_part (k int NOT NULL REFERENCES part);
SELECT refuted('σ v > 20 (part ⋈ to_part)', 'σ v >= 20 (part ⋈ to_part)'),
       confirm('σ k < 500 or v > 40 (part)', 'σ false (part)', 0.2);
SELECT * FROM ds_counterexample('part', 'part_a');
SELECT * FROM ds_counterexample('TABLE ONLY part', 'part');
ALTER TABLE part_a ADD FOREIGN KEY (v) REFERENCES dept;
SELECT confirm('π k (σ v is not null (part))', 'π k (part ⋈ v = did dept)', 0.2),
       refuted('σ v > 20 (part)', 'σ v >= 20 (part)');

-- Padding is no part of a key, and dates do not depend on DateStyle.
CREATE TABLE course (code text PRIMARY KEY);
CREATE TABLE lesson (code char(5) NOT NULL REFERENCES course, day date);
SET DateStyle = 'SQL, YMD';
SELECT confirm('lesson', 'lesson ⋉ course', 0.2),
       confirm($$ σ day::timestamp - '1900-01-01' > '9 days' (lesson) $$, $$ σ day > '1900-01-10' (lesson) $$, 0.5),
       confirm($$ SELECT FROM lesson WHERE day > '2021-03-24' $$, $$ SELECT FROM lesson WHERE day >= '2021-03-24' $$);
RESET DateStyle;

-- A large table is read in portions.
CREATE TABLE large AS SELECT i, md5(i::text) AS digest FROM generate_series(1, 120000) i;
SELECT tables FROM ds_counterexample('π i (σ digest <> md5(i::text) (large))',
    'π i (σ digest <> md5(i::text) or i * 3 = 357003 and left(digest, 4) = left(md5(i::text), 4) (large))', 600);

-- It shows nothing that the caller may not read.
CREATE ROLE regress_ds_marker;
GRANT SELECT (eid, did, pay) ON emp TO regress_ds_marker;
GRANT SELECT ON task, rich TO regress_ds_marker;
ALTER TABLE task ENABLE ROW LEVEL SECURITY;
CREATE POLICY unsold ON task USING (what <> 'sell');
SET ROLE regress_ds_marker;
CREATE TEMP TABLE shown AS SELECT c.* FROM (VALUES
    ('π eid (σ did = 2 (emp))', 'π eid (σ false (emp))'), ('σ eid = 2 (task)', 'σ false (task)'),
    ('rich', 'σ false (rich)')) t(query, model), ds_counterexample(query, model, 60) c;
SELECT count(*), count(*) FILTER (WHERE shown::text ~ 'Ann|Bo|Cy|Sales|Tools|sell|19[789]') FROM shown;
SELECT * FROM ds_counterexample('π name (emp)', 'π what (task)');
SELECT * FROM ds_counterexample('π what (task)', 'π title (dept)');
RESET ROLE;
SELECT differ_on(tables, 'SELECT 1', 'SELECT 2') FROM shown;
DROP OWNED BY regress_ds_marker;
DROP ROLE regress_ds_marker;

-- Answers of other columns differ as soon as there is a row, and even without.
SET client_min_messages = notice;
SELECT differences FROM ds_counterexample('π did (σ did = 1 (dept))', 'π did, title (σ did = 1 (dept))');
SELECT * FROM ds_counterexample('π did (σ false (dept))', 'π title (σ false (dept))', 0.1);

-- It says if it could not even begin.
CREATE TABLE picky (word text NOT NULL CHECK (md5(word) < '00000001'));
SELECT * FROM ds_counterexample('picky', 'σ false (picky)', 0.5);
SET client_min_messages = warning;

-- What is refused.  An error on the present data is one, but not on a made-up row.
CREATE FUNCTION staff() RETURNS bigint LANGUAGE sql STABLE AS 'SELECT count(*) FROM emp';
SELECT * FROM ds_counterexample('SELECT staff()', 'γ count(*) (emp)');
SELECT * FROM ds_counterexample('emp', 'σ random() < 2 (emp)');
SELECT * FROM ds_counterexample('SELECT ctid FROM emp', 'SELECT ctid FROM emp');
CREATE FUNCTION slow(int) RETURNS int LANGUAGE plpgsql IMMUTABLE
AS 'BEGIN PERFORM pg_sleep(60); RETURN $1; END';
SELECT * FROM ds_counterexample('π slow(src) (edge)', 'π src (edge)');
SELECT * FROM ds_counterexample('emp', 'emp', 0);
SELECT * FROM ds_counterexample('emp', 'emp', 'NaN');
SELECT * FROM ds_counterexample('π 1 / (pay - 500) (emp)', 'π eid (emp)');
SELECT confirm('π 1 / (pay - 777) * 0 (emp)', 'π 0 (emp)', 0.2);
SELECT count(*) FROM ds_counterexample(NULL, 'emp');
\set VERBOSITY default
\set SHOW_CONTEXT errors
SELECT * FROM ds_counterexample('emp', 'π nane (emp)');
\set VERBOSITY terse

-- It can be cancelled, and stored.
SET statement_timeout = '100ms';
SELECT * FROM ds_counterexample('emp', 'emp', 600);
RESET statement_timeout;
CREATE VIEW stored AS SELECT differences FROM ds_counterexample('π title (dept)', 'π title (σ did > 1 (dept))');
SET search_path = public;
TABLE counterexample.stored;

DROP SCHEMA counterexample CASCADE;
