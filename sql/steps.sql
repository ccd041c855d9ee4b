-- ds_explain's trees: the operators as they were written, and what each yields.
\set schema steps
\i test/sql/begin.sql
\set VERBOSITY terse

CREATE TABLE r (a int, b text);
CREATE TABLE s (a int PRIMARY KEY, c int);
INSERT INTO r VALUES (1, 'x'), (1, 'x'), (2, E'two\nlines'), (3, NULL);
INSERT INTO s SELECT i, 10 * i FROM generate_series(2, 8) i;

-- Nothing is rewritten: the selection stays above the product.
SELECT ds_explain($$ \project_{b} σ r.a = s.a and c > (γ min(c) s) (r × s) $$, format => 'tree');

-- A table's duplicates count until the result.  A side's own value is no column.
SELECT ds_explain('σ s.a is null (r ⟕ s)', true, 'tree');

-- An assignment is shown once, a sorting in its order, and no rows as just that.
SELECT ds_explain('top = τ c desc (s) limit 2; top − σ c < 0 (top)', true, 'tree');

-- A loop has its rows, but what varies within it has none.
SELECT ds_explain('recursive t = π a (σ a = 7 s) ∪ π a + 1 (σ a < 8 t); t', true, 'tree');

-- Other notations, and stored queries, are shown as ds_algebra writes them.
SELECT ds_explain('SELECT b FROM r WHERE a IN (SELECT a FROM s)', format => 'tree');
CREATE VIEW stored AS SELECT * FROM ds_explain('π b (r ⋉ s)', format => 'tree');
TABLE stored;
SELECT ds_explain('machine { result r; }', format => 'tree');

-- A part may fail where the whole does not.
SELECT ds_explain('π a (π a, 1 / (a - 2) → q (r))', true, 'tree') LIMIT 7;
SELECT ds_explain('π a, 1 / (a - 2) → q (r)', true, 'tree');

-- It shows only what the caller may read.
CREATE ROLE regress_ds_pupil;
GRANT SELECT (a) ON r TO regress_ds_pupil;
SET ROLE regress_ds_pupil;
SELECT ds_explain('π a (σ a > 2 (r))', true, 'tree');
SELECT ds_explain('π b (r)', format => 'tree');
RESET ROLE;
DROP OWNED BY regress_ds_pupil;
DROP ROLE regress_ds_pupil;

-- Products and joins are counted without being made.
CREATE TABLE big AS SELECT i, i % 2 AS odd FROM generate_series(1, 100000) i;
ANALYZE big;
SELECT line FROM ds_explain('σ w.i = x.i and x.i = y.i and y.i = z.i and z.i < 4
    (ρ w big × ρ x big × (ρ y big ⋈ y.odd = z.odd ρ z big))', true, 'tree') line
WHERE line ~ '[σ×⋈]';

-- In a picture, users' text stays text.
SELECT ds_explain($$ π '<b>&"\N' → "<td>" (σ a = 3 (r)) $$, true, 'tree_dot');

-- A run has a limit on operators.
SELECT count(*) FROM ds_explain(repeat('δ ', 300) || 'r', format => 'tree');
SELECT count(*) FROM ds_explain(repeat('δ ', 300) || 'r', true, 'tree');

DROP SCHEMA steps CASCADE;
