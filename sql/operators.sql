-- Every operator against its native form, with 0, 1 and 4 workers.
\set schema operators
\i test/sql/begin.sql

CREATE TABLE r (a int, b int);
CREATE TABLE q (a int, b int);
CREATE TABLE s (b int, c int);

CREATE TABLE operator (id serial, algebra text, native text);
INSERT INTO operator (algebra, native) VALUES
    ('r', 'TABLE r'),
    ('σ a < b (r)', 'SELECT * FROM r WHERE a < b'),
    ('π b (r)', 'SELECT b FROM r'),
    ('π a + b → c (r)', 'SELECT a + b FROM r'),
    ('ρ b ← a, a ← b (r) ∩ q', 'TABLE r INTERSECT TABLE q'),
    ('r ∪ q', 'TABLE r UNION TABLE q'),
    ('r ∩ q', 'TABLE r INTERSECT TABLE q'),
    ('r − q', 'TABLE r EXCEPT TABLE q'),
    ('(r − q) ∪ (q − r)', '(TABLE r EXCEPT TABLE q) UNION (TABLE q EXCEPT TABLE r)'),
    ('r × σ c < 2 (s)', 'SELECT * FROM r, s WHERE c < 2'),
    ('r ⋈ s', 'SELECT a, b, c FROM r JOIN s USING (b)'),
    ('r ⋈ q', 'SELECT * FROM r NATURAL JOIN q'),
    ('r ⋈ r.b = s.b ∧ a < c s', 'SELECT * FROM r JOIN s ON r.b = s.b AND a < c'),
    ('r ⋈ a > c + 1480 s', 'SELECT * FROM r JOIN s ON a > c + 1480'),
    ('r ⋉ s', 'SELECT * FROM r WHERE b IN (SELECT b FROM s)'),
    ('r ⋊ s', 'SELECT * FROM s WHERE b IN (SELECT b FROM r)'),
    ('r ▷ s', 'SELECT * FROM r WHERE NOT EXISTS (SELECT FROM s WHERE s.b = r.b)'),
    ('r ⋉ r.b = s.b ∧ a < c s',
     'SELECT * FROM r WHERE EXISTS (SELECT FROM s WHERE s.b = r.b AND a < c)'),
    ('r ▷ r.b = s.b ∧ a < c s',
     'SELECT * FROM r WHERE NOT EXISTS (SELECT FROM s WHERE s.b = r.b AND a < c)'),
    ('r ⟕ s', 'SELECT a, b, c FROM r LEFT JOIN s USING (b)'),
    ('r ⟖ s', 'SELECT a, b, c FROM r RIGHT JOIN s USING (b)'),
    ('r ⟗ s', 'SELECT a, b, c FROM r FULL JOIN s USING (b)'),
    ('r ⟗ a > c + 1480 s', 'SELECT * FROM r LEFT JOIN s ON a > c + 1480 UNION
                            SELECT * FROM r RIGHT JOIN s ON a > c + 1480'),
    ('r ÷ π b σ c = 0 (s)', 'SELECT a FROM r EXCEPT SELECT a FROM
                             (SELECT a, s.b FROM r, s WHERE c = 0 EXCEPT TABLE r) lacking'),
    ('γ b; count(*) → n, sum(a) → total (r)',
     'SELECT b, count(*), sum(a) FROM r GROUP BY b'),
    ('γ count(*) → n, max(a) → top (δ r)',
     'SELECT count(*), max(a) FROM (SELECT DISTINCT * FROM r) r');

CREATE VIEW verdicts AS
SELECT algebra, verdict(algebra, format('SELECT DISTINCT * FROM (%s) t', native))
FROM operator ORDER BY id;

-- Empty.
TABLE verdicts;

-- Only the right is empty, and then only the left.
INSERT INTO r VALUES (1, 1), (1, 2), (2, NULL), (NULL, NULL);
TABLE verdicts;
INSERT INTO q TABLE r;
INSERT INTO s TABLE r;
TRUNCATE r;
TABLE verdicts;

-- Laden with NULLs.
TRUNCATE r, q, s;
INSERT INTO r SELECT nullif(pick(i, 1, 5), 4), nullif(pick(i, 2, 6), 1)
FROM generate_series(1, 30) i;
INSERT INTO q SELECT nullif(pick(i, 3, 5), 4), nullif(pick(i, 4, 6), 1)
FROM generate_series(1, 20) i;
INSERT INTO s VALUES (NULL, NULL), (NULL, 0), (0, 0), (2, NULL), (2, 3), (9, 1);
TABLE verdicts;

-- Every row many times, on many pages.
INSERT INTO r SELECT r.* FROM r, generate_series(1, 100);
INSERT INTO q SELECT q.* FROM q, generate_series(1, 100);
INSERT INTO s SELECT s.* FROM s, generate_series(1, 3);
TABLE verdicts;

-- Skewed: one key has half of the rows.
TRUNCATE r, q, s;
INSERT INTO r SELECT i / 2, i % 2 * (1 + pick(i, 5, 400)) FROM generate_series(0, 2999) i;
INSERT INTO q SELECT i / 2, i % 2 * (1 + pick(i, 6, 400)) FROM generate_series(999, 3999) i;
INSERT INTO s SELECT CASE WHEN i > 2 THEN i * 2 ELSE 0 END, i FROM generate_series(0, 299) i;
ANALYZE r, q, s;
TABLE verdicts;

-- The workers did start.
SELECT launched(algebra, 0), launched(algebra, 1), launched(algebra, 4), count(*)
FROM operator WHERE algebra <> 'r' GROUP BY 1, 2, 3;

-- They do all the reading if the leader stands back.
SET min_parallel_table_scan_size = 0;
SET parallel_leader_participation = off;
SELECT count(*) > 0, bool_or(p = pg_backend_pid()) FROM ds_eval('π pid(a) → p (r)');
RESET parallel_leader_participation;
RESET min_parallel_table_scan_size;

-- A small input starts none.
SELECT report::jsonb -> 'workers_launched' FROM ds_explain('r ⋈ s', true, 'json') report;

-- Keys, which spare de-duplication, and the other plans change no answer.
CREATE TABLE before AS TABLE verdicts;
ALTER TABLE r ADD PRIMARY KEY (a, b);
ALTER TABLE s ADD PRIMARY KEY (c);
TABLE verdicts EXCEPT TABLE before;
SET dsquery.plan = literal;
TABLE verdicts EXCEPT TABLE before;
SET dsquery.plan = rounds;
TABLE verdicts EXCEPT TABLE before;
RESET dsquery.plan;

--
-- Indexes that prove no key.  Each table holds one row twice.
--
CREATE TABLE plain (a int NOT NULL);
CREATE INDEX ON plain (a);
INSERT INTO plain VALUES (1), (1);

CREATE TABLE nullable (a int UNIQUE);
INSERT INTO nullable VALUES (NULL), (NULL);

CREATE TABLE half_nullable (a int NOT NULL, b int, UNIQUE (a, b));
INSERT INTO half_nullable VALUES (1, NULL), (1, NULL);

CREATE TABLE partial (a int NOT NULL);
CREATE UNIQUE INDEX ON partial (a) WHERE a > 1;
INSERT INTO partial VALUES (1), (1);

CREATE TABLE expression (a numeric NOT NULL);
CREATE UNIQUE INDEX ON expression (a, scale(a));
INSERT INTO expression VALUES (1), (1.0);

CREATE TABLE invalid (a int NOT NULL);
INSERT INTO invalid VALUES (1), (1);
\set VERBOSITY sqlstate
CREATE UNIQUE INDEX CONCURRENTLY ON invalid (a);
\set VERBOSITY default

CREATE TYPE amount AS (value numeric);
CREATE TABLE other_equality (a amount NOT NULL);
CREATE UNIQUE INDEX ON other_equality (a record_image_ops);
INSERT INTO other_equality VALUES (ROW(1)), (ROW(1.0));

CREATE TABLE inherited (a int PRIMARY KEY);
CREATE TABLE heir (PRIMARY KEY (a)) INHERITS (inherited);
INSERT INTO inherited VALUES (1);
INSERT INTO heir VALUES (1);

CREATE TABLE parent_only (a int NOT NULL) PARTITION BY LIST (a);
CREATE TABLE parent_only_1 PARTITION OF parent_only FOR VALUES IN (1);
CREATE UNIQUE INDEX ON ONLY parent_only (a);
INSERT INTO parent_only VALUES (1), (1);

CREATE TABLE deferred (a int PRIMARY KEY DEFERRABLE INITIALLY DEFERRED);
BEGIN;
INSERT INTO deferred VALUES (1), (1);

SELECT name, verdict(name, 'SELECT DISTINCT * FROM ' || name, 'value'),
       verdict(format('γ count(*) → n (δ %s)', name), 'SELECT 1::bigint')
FROM unnest('{plain, nullable, half_nullable, partial, expression, invalid, other_equality,
              inherited, parent_only, deferred}'::text[]) name;
ROLLBACK;

-- A key of two columns is no key of one, and an included column is no part of it.
CREATE TABLE wide_key (a int, b int, c int NOT NULL, PRIMARY KEY (a, b) INCLUDE (c));
INSERT INTO wide_key VALUES (1, 1, 1), (1, 2, 1);
SELECT verdict('π a, c (wide_key)', 'SELECT DISTINCT a, c FROM wide_key');

--
-- A join does not multiply the duplicates that a projection makes, also where there
-- are no statistics to foresee them.
--
CREATE TABLE many (id int PRIMARY KEY, a int, b int, n numeric, j json)
WITH (autovacuum_enabled = off);
INSERT INTO many
SELECT i, i % 3, i % 5, CASE i % 2 WHEN 0 THEN 1.0 ELSE 1.00 END, '{}'
FROM generate_series(1, 3000) i;

SELECT op, verdict(algebra, format('SELECT * FROM (SELECT DISTINCT a FROM many) l %s
                                    (SELECT DISTINCT b FROM many) r ON %s', native, condition)),
       (SELECT max((round -> 'emitted')::bigint) <= 15 * 3 * 3
        FROM unnest('{0, 2}'::int[]) workers,
             jsonb_array_elements(run(algebra, workers) -> 'rounds') round)
FROM (VALUES ('⋈', 'JOIN', 'true'), ('⋈', 'JOIN', 'a < b'), ('⟕', 'LEFT JOIN', 'a = b'),
             ('⟖', 'RIGHT JOIN', 'a = b'), ('⟗', 'FULL JOIN', 'a = b')) t(op, native, condition),
     format('π a (many) %s_{%s} π b (many)', op, condition) algebra;

-- Values that are equal but not alike are no repeats, and a type needs no equality.
CREATE TABLE spelled (s text PRIMARY KEY);
INSERT INTO spelled VALUES ('1.0'), ('1.00'), ('1.000');
CREATE VIEW unlike AS
SELECT verdict(format('π s, n (many %s_{n::text || j::text = s || ''{}''} spelled)', op),
               $$ VALUES ('1.0', 1.0), ('1.00', 1.00) $$) AS with_json,
       verdict(format('π s, n (many %s_{n::text = s} spelled)', op),
               $$ VALUES ('1.0', 1.0), ('1.00', 1.00) $$) AS without,
       verdict(format('π s, n ((many ⋈ π a (σ id < 9 (many))) %s_{n::text = s} spelled)', op),
               $$ VALUES ('1.0', 1.0), ('1.00', 1.00) $$) AS above_a_join
FROM unnest('{⋈, ⟕}'::text[]) op;
TABLE unlike;
ANALYZE many, spelled;
TABLE unlike;

-- All uses of a removal see the same one of such values.
SELECT verdict('V = π n (many); γ count(*) (π 1 σ scale(n) = 1 (V) ∪ π 2 σ scale(n) = 2 (V))',
    'SELECT 1::bigint');

-- With statistics, they are removed before an outer join.
SELECT verdict(algebra, 'VALUES (0, 0), (1, 1), (2, 2), (NULL, 3), (NULL, 4)'),
       run(algebra, 2) #> '{rounds, 1, pairs}'
FROM text('π a (many) ⟗_{a = b} π b (many)') algebra;

DROP SCHEMA operators CASCADE;
