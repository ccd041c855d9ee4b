-- Subqueries in the algebra's conditions and values.
\set schema subqueries
\set worker_counts '{0, 1}'
\i test/sql/begin.sql
\i test/sql/agree.sql
\i test/sql/checked.sql

CREATE TABLE r (a int, b int);
INSERT INTO r VALUES (1, 10), (1, 10), (2, 20), (3, NULL), (NULL, 40), (5, 50);
CREATE TABLE s (c int, d int);
INSERT INTO s VALUES (1, 10), (1, 10), (2, 21), (3, 30), (4, NULL);
CREATE TABLE one (x int);
INSERT INTO one VALUES (2), (2);

-- As a scalar.
SELECT checked('σ b > (γ avg(d) s) r', 'SELECT DISTINCT * FROM r WHERE b > (SELECT avg(d) FROM s)');
SELECT checked('π a, (π d σ c = 1 s) r', 'SELECT DISTINCT a, 10 FROM r');
SELECT checked('π a, (π d σ c = 9 s) r', 'SELECT DISTINCT a, NULL::int FROM r');
SELECT checked('σ a = (one) r', 'SELECT 2, 20');
SELECT checked('π (γ max(c) s) - (γ min(c) s) → span {()}', 'SELECT 3');
SELECT checked('σ (one) between a - 1 and a r', 'SELECT * FROM r WHERE a IN (2, 3)');
SELECT checked('σ a = (τ c desc π c s limit 1 offset 1) r', 'SELECT 3, NULL::int');
SELECT checked('sigma b < (gamma max(d) sigma c < (gamma max(c) s) s) r',
               'SELECT DISTINCT * FROM r WHERE b < 30');
SELECT (ds_compare('π (π d σ c = 1 s) {()}')).equal, ds_sql('π (γ max(c) s) r');

-- Several rows are an error, but only where the value is used.
SELECT verdict('σ a = (π c s) r', 'SELECT * FROM r WHERE a = (SELECT c FROM s)');
SELECT verdict('bag { σ a = (one) r }', 'SELECT * FROM r WHERE a = (TABLE one)');
SELECT checked('π case when a > 9 then (π c s) else 0 end r', 'SELECT 0');
SELECT checked('π (π c s) σ a > 9 r', 'SELECT 0 WHERE false');
CREATE VIEW too_many AS SELECT * FROM ds_eval('π (π c s) r');
TABLE too_many;

-- After "in", "any" and "all", with SQL's NULLs.
SELECT test, checked(format('σ %s r', format(test, algebra)),
                     format('SELECT DISTINCT * FROM r WHERE %s', format(test, native))),
       checked(format('π a, b, %s r', format(test, algebra)),
               format('SELECT DISTINCT a, b, %s FROM r', format(test, native)))
FROM unnest('{a in (%s), a not in (%s), a * 10 > all (%s), a >= any (%s), not a <> all (%s),
              b = 50 or a in (%s), b = 40 or a not in (%s), exists (%s), not exists (%s)}'::text[]) test,
     (VALUES ('π c s', 'SELECT c FROM s'), ('π d / 10 s', 'SELECT d / 10 FROM s'),
             ('π c σ false s', 'SELECT c FROM s WHERE false')) v (algebra, native);
SELECT checked('σ (a, b) in (s) r', 'SELECT 1, 10');
SELECT checked('σ (a, b) not in (s) r', 'SELECT DISTINCT * FROM r WHERE (a, b) NOT IN (TABLE s)');
SELECT checked('π a, (a, b) in (s) r', 'SELECT DISTINCT a, (a, b) IN (TABLE s) FROM r');
SELECT checked('σ a + (one) in (π c s) r', 'SELECT DISTINCT * FROM r WHERE a < 3');
SELECT checked('σ a in ((π c s) − (one)) r', 'SELECT DISTINCT * FROM r WHERE a IN (1, 3)');
SELECT checked('σ a in ((one), 5) r', 'SELECT * FROM r WHERE a IN (2, 5)');
SELECT checked($$ σ a::text like any ({p
                                       '1%'}) r $$, 'SELECT 1, 10');
SELECT checked('v = π c s; w = σ exists (v) and a in (v − one) r; w',
               'SELECT DISTINCT * FROM r WHERE a IN (1, 3)');
SELECT checked('bag { σ a in (π c s) r }', 'SELECT * FROM r WHERE a IN (SELECT c FROM s)');
SELECT checked('σ a <> 1 and 4 / (a - 1) in (π c s) r', 'SELECT * FROM r WHERE a IN (2, 3, 5)');

-- A conjunct is a semijoin or an antijoin, which transducers can do.
SET dsquery.model = dst;
SELECT verdict('σ a in (π c s) and a not in (one) r', 'SELECT DISTINCT * FROM r WHERE a IN (1, 3)');
RESET dsquery.model;

-- In groupings.
SELECT checked('γ a in (one) → k; sum(b * (one)), count(*) + (γ count(*) s), max(a) in (π c s) r',
               'SELECT a IN (TABLE one), sum(b * 2), count(*) + 5, max(a) IN (SELECT c FROM s)
                FROM r GROUP BY 1');

-- In the conditions of joins.
SELECT sign, checked(format('r %s %s s', sign, 'a + (one) > c + 1 and a in (π c s) and d not in (π b σ a = 2 r)'),
                     format(native, 'a + 2 > c + 1 AND a IN (SELECT c FROM s) AND d <> 20'))
FROM (VALUES ('⋈', 'SELECT DISTINCT * FROM r JOIN s ON %s'),
             ('⟕', 'SELECT DISTINCT * FROM r LEFT JOIN s ON %s'),
             ('⟖', 'SELECT DISTINCT * FROM r RIGHT JOIN s ON %s'),
             ('⋉', 'SELECT DISTINCT * FROM r WHERE EXISTS (SELECT FROM s WHERE %s)'),
             ('⋊', 'SELECT DISTINCT * FROM s WHERE EXISTS (SELECT FROM r WHERE %s)'),
             ('▷', 'SELECT DISTINCT * FROM r WHERE NOT EXISTS (SELECT FROM s WHERE %s)'))
     AS joins (sign, native);
SELECT checked('r ⋈ (one) = a + c s', 'SELECT 1, 10, 1, 10');
SELECT checked('r ⋈ a + c in (one) s', 'SELECT 1, 10, 1, 10');

-- A column goes before a relation of the same name.
CREATE TABLE namesake (one int, s int, x bool, pi int, "exists" bool);
INSERT INTO namesake VALUES (7, 3, true, 1, true);
SELECT checked('π (one), (one - s), 7 in (one), 7 not in (s), (not x), (pi -s) namesake',
               'SELECT 7, 4, true, true, false, -2');
SELECT checked('π one σ exists (namesake)', 'SELECT 7');

-- Outer values that differ only in trailing blanks stay apart when they are printed.
CREATE TABLE padded (p bpchar);
INSERT INTO padded VALUES ('a'), ('a  ');
SELECT agree(ds_algebra(sql), sql)
FROM format('SELECT octet_length(p), (SELECT count(*) FROM r WHERE a < octet_length(p)) FROM padded') sql;

-- Mistakes.
SELECT * FROM ds_eval('σ a in (π c σ d = b s) r');
SELECT * FROM ds_eval('σ a = (s) r');
SELECT * FROM ds_eval('σ a in (s) r');
SELECT * FROM ds_eval('σ a in (π c::text s) r');
SELECT * FROM ds_eval('σ a in (select c from s) r');
SELECT * FROM ds_eval('r ⟕ a + c in (one) s');
SELECT * FROM ds_eval('γ percentile_disc((one) / 4.0) within group (order by a) r');
SELECT * FROM ds_eval('γ a; b in (one) r');
