-- bag { }, limits, and parameters as values.
\set schema limits
\i test/sql/begin.sql
\i test/sql/agree.sql
\i test/sql/checked.sql

CREATE TABLE r (a int, b text);
INSERT INTO r VALUES (1, 'x'), (1, 'x'), (1, 'x'), (2, 'y'), (2, 'z'), (3, 'x'), (NULL, 'n'), (NULL, 'n');
CREATE TABLE s (a int);
INSERT INTO s VALUES (1), (1), (2), (4), (NULL);
CREATE TABLE note (j json);
INSERT INTO note VALUES ('{}');

-- Bags.
SELECT checked('bag { r }', 'TABLE r');
SELECT checked('bag{π a r};', 'SELECT a FROM r');
SELECT checked('bag { δ π a r }', 'SELECT DISTINCT a FROM r');
SELECT checked(e'bag\n{\n{ a\n 1\n 1 }\n}', 'VALUES (1), (1)');
SELECT checked(e'bag { v = π a r\n v ⋈ s }', 'SELECT a FROM r NATURAL JOIN s');
SELECT checked('bag { γ count(*) π b r }', 'SELECT 8');
SELECT sign, checked(format('bag { π a r %s s }', sign), format('SELECT a FROM r %s ALL TABLE s', word)),
       checked(format('bag { δ (π a r %s s) }', sign),
               format('SELECT DISTINCT * FROM (SELECT a FROM r %s ALL TABLE s) t', word)),
       checked(format('bag { δ π a r %s s }', sign),
               format('SELECT DISTINCT a FROM r %s ALL TABLE s', word))
FROM (VALUES ('∪', 'UNION'), ('union all', 'UNION'), ('∩', 'INTERSECT'), ('−', 'EXCEPT')) v (sign, word);
SELECT checked('bag { r ÷ π b σ a = 3 r }', 'VALUES (1), (3)');
SELECT checked('bag { note ∪ note }', 'TABLE note UNION ALL TABLE note');
SELECT * FROM ds_eval('bag { τ a desc s }');
SELECT ds_sql('bag { π a r ∪ s − δ s }');

SELECT * FROM ds_eval('s union all s');
SELECT * FROM ds_eval('bag { note ∩ note }');
SELECT * FROM ds_eval('bag { r');
SELECT * FROM ds_eval('bag { r } ∪ r');
SELECT * FROM ds_eval('bag { π a }');
SELECT * FROM ds_eval('bag { }');

-- Limits count the rows of the set, or of the bag.
SELECT checked('τ a, b r limit 2', 'SELECT DISTINCT * FROM r ORDER BY a, b LIMIT 2');
SELECT checked('bag { τ a, b r limit 4 }', 'SELECT * FROM r ORDER BY a, b LIMIT 4');
SELECT checked('τ a desc, b (r) LIMIT 2 OFFSET 1', 'SELECT DISTINCT * FROM r ORDER BY a DESC, b LIMIT 2 OFFSET 1');
SELECT checked('τ a r limit 2 with ties', 'SELECT DISTINCT * FROM r WHERE a < 3');
SELECT checked('τ a r limit 1 offset 1 with ties', 'SELECT DISTINCT * FROM r WHERE a = 2');
SELECT checked('τ a r limit all offset 3', 'SELECT DISTINCT * FROM r WHERE a > 2 OR a IS NULL');
SELECT checked('τ a r limit 0', 'TABLE r LIMIT 0');
SELECT checked('τ a s limit 9999999999', 'SELECT DISTINCT * FROM s');

-- A limit belongs to the nearest sorting.
SELECT checked('π b τ a desc nulls last r limit 1', $$ SELECT 'x' $$);
SELECT checked('σ a > 1 τ a s limit 2', 'SELECT 2');
SELECT checked('r ⋉ τ a s limit 1 ∪ τ b r limit 1', $$ VALUES (1, 'x'), (NULL, 'n') $$);
SELECT checked('v = τ a s; v limit 2', 'VALUES (1), (2)');
SELECT checked(e'w = σ a = 2 (v)\n v = τ a s limit 2\n u = v\n u − w', 'SELECT 1');
SELECT checked('τ a (π a r ∪ s) limit 2 offset 2', 'VALUES (3), (4)');
SELECT checked('τ a s limit 3 limit 1 offset 2', 'SELECT 4');
SELECT checked('bag { δ τ a s limit 3 }', 'VALUES (1), (2)');
SELECT * FROM ds_eval('τ a desc s limit 3');
SELECT * FROM ds_eval('τ a desc τ a s limit 3');
SELECT ds_sql('τ a desc s limit 3 offset 1');
SELECT ds_sql('σ a > 1 τ a s limit 2 with ties');

SELECT * FROM ds_eval('r limit 3');
SELECT * FROM ds_eval('τ a r ⋈ s limit 3');
SELECT * FROM ds_eval('τ a r limit 1.5');
SELECT * FROM ds_eval('τ a r limit -1');
SELECT * FROM ds_eval('τ a r offset 1');
SELECT * FROM ds_eval('τ a r limit 99999999999999999999');

-- None of the words is reserved.
CREATE TABLE bag ("limit" int, "offset" int, bag int);
INSERT INTO bag VALUES (1, 2, 3), (1, 2, 3), (4, 5, 6);
CREATE VIEW "limit" AS TABLE bag;
CREATE VIEW "offset" AS TABLE bag;
SELECT checked('bag', 'SELECT DISTINCT * FROM bag');
SELECT checked(e'bag\n{ a\n 1 }', 'SELECT 1');
SELECT checked(e'v = r\n limit', 'SELECT DISTINCT * FROM bag');
SELECT checked('π offset, bag σ limit > 1 (limit ⋈ offset)', 'SELECT 5, 6');
SELECT checked('bag { τ limit limit limit 2 offset 1 }', 'SELECT DISTINCT * FROM bag');
SELECT checked(e'v = τ a r limit 1\n offset', 'SELECT DISTINCT * FROM bag');

-- Parameters.
SELECT * FROM ds_eval('σ a = $1 r', 1);
SELECT count(*) FROM ds_eval('σ a = $1 r', NULL::int);
SELECT * FROM ds_eval('τ b σ b like $2 and a between $1 and $1 + 1 r', 2, '%'::text);
SELECT * FROM ds_eval('π upper($1), rownum() + $2 → n σ a = 4 s', 'q'::text, 10);
SELECT * FROM ds_eval('τ b (r ⋈ $1 = r.a + s.a s)', 7);
SELECT * FROM ds_eval('σ a in (π a + $1 s) r', 2) ORDER BY 1;
SELECT * FROM ds_eval('τ a s limit $1 offset $2', 2, 1);
SELECT * FROM ds_eval('τ a s limit $1', NULL::int);
SELECT * FROM ds_eval('calculus { b | r($1, b) and b <> $2 }', 2, 'y'::text);
CREATE VIEW page AS SELECT * FROM ds_eval('τ a σ a > $1 s limit $2', 1, 1);
TABLE page;
SELECT * FROM ds_eval('σ a = $2 r', 1);
SELECT * FROM ds_eval('σ a = $0 r', 1);
SELECT * FROM ds_eval('r ⋈ $1', 1);
SELECT * FROM ds_eval('τ a s limit $1', -1);
SELECT * FROM ds_eval('τ a s limit $1', now());
