-- Joins move few pairs in whatever order they are written, with or without statistics.
\set schema join_order
\i test/sql/begin.sql

CREATE FUNCTION repeated(pattern text, separator text, n int) RETURNS text LANGUAGE sql
RETURN (SELECT string_agg(format(pattern, i, i + 1), separator) FROM generate_series(1, n) i);

-- The rows that all reducers emit.  Sieves would hide a bad order's.
CREATE FUNCTION emitted(query text) RETURNS bigint LANGUAGE sql
SET dsquery.enable_bloom_filter = off
RETURN (SELECT sum(n::bigint) FROM jsonb_path_query(run(query, 0), '$.rounds[*].emitted') n);

-- The pairs that all mappers make.
CREATE FUNCTION moved(query text) RETURNS bigint LANGUAGE sql
RETURN (SELECT sum(n::bigint) FROM jsonb_path_query(run(query, 0), '$.rounds[*].pairs') n);

CREATE FUNCTION same_rows(query text) RETURNS text LANGUAGE sql RETURN verdict(query, query);

CREATE TABLE land (l int PRIMARY KEY, name text) WITH (autovacuum_enabled = off);
CREATE TABLE cust (c int PRIMARY KEY, c_land int) WITH (autovacuum_enabled = off);
CREATE TABLE supp (s int PRIMARY KEY, s_land int) WITH (autovacuum_enabled = off);
CREATE TABLE bill (b int PRIMARY KEY, b_cust int, day int) WITH (autovacuum_enabled = off);
CREATE TABLE line (l_bill int, n int, l_supp int, PRIMARY KEY (l_bill, n))
    WITH (autovacuum_enabled = off);
CREATE TABLE wanted (x int, y int) WITH (autovacuum_enabled = off);
INSERT INTO land SELECT i, 'land ' || i FROM generate_series(0, 9) i;
INSERT INTO cust SELECT i, pick(i, 1, 10) FROM generate_series(0, 2999) i;
INSERT INTO supp SELECT i, pick(i, 2, 10) FROM generate_series(0, 999) i;
INSERT INTO bill SELECT i, pick(i, 3, 3000), pick(i, 4, 100) FROM generate_series(0, 4999) i;
INSERT INTO line SELECT i / 4, i % 4, pick(i, 5, 1000) FROM generate_series(0, 19999) i;
INSERT INTO wanted SELECT c, s FROM cust JOIN supp ON c_land = s_land WHERE c = 7 AND s < 40;
INSERT INTO wanted TABLE wanted;

-- Every order of four tables.  Joining cust and supp first makes 30,000 rows or more.
CREATE VIEW orders AS
SELECT concat_ws(', ', a, b, c, d) AS tables
FROM unnest('{cust, supp, bill, line}'::text[]) a, unnest('{cust, supp, bill, line}'::text[]) b,
     unnest('{cust, supp, bill, line}'::text[]) c, unnest('{cust, supp, bill, line}'::text[]) d
WHERE a NOT IN (b, c, d) AND b NOT IN (c, d) AND c <> d;
CREATE TABLE shapes (shape text, query text);
INSERT INTO shapes VALUES
    ('cycle', $$SELECT count(*) FROM %s, land WHERE c = b_cust AND b = l_bill AND l_supp = s
                AND c_land = s_land AND s_land = l AND name = 'land 3'$$),
    ('either way', $$SELECT count(*) FROM land here, %s, land there
                     WHERE c = b_cust AND b = l_bill AND l_supp = s
                       AND c_land = here.l AND s_land = there.l
                       AND (here.name = 'land 1' AND there.name = 'land 2'
                            OR here.name = 'land 2' AND there.name = 'land 1')$$);
CREATE VIEW spread AS
SELECT shape, count(*), max(pairs) <= 2 * min(pairs) AS alike, max(pairs) < 20000 AS few
FROM shapes, orders, moved(format(query, tables)) pairs GROUP BY 1 ORDER BY 1;

-- Outer joins, semijoins and antijoins are made where they cost least.
CREATE TABLE placed (place text, query text, most int);
INSERT INTO placed VALUES
    ('semijoin on both sides', 'SELECT c, s FROM cust JOIN supp ON c_land = s_land
         WHERE EXISTS (SELECT FROM wanted WHERE x = c AND y = s)', 100),
    ('semijoin first', 'SELECT c, s FROM cust JOIN supp ON c_land = s_land
         WHERE c IN (SELECT x FROM wanted)', 1000),
    ('antijoin first', 'SELECT c, s FROM cust JOIN supp ON c_land = s_land
         WHERE NOT EXISTS (SELECT FROM line WHERE l_supp = s)', 100),
    ('left join last', 'SELECT n, day FROM line LEFT JOIN bill ON l_bill = b
         JOIN supp ON l_supp = s WHERE s = 5', 100),
    ('right join last', 'SELECT n, day FROM bill RIGHT JOIN line ON l_bill = b
         JOIN supp ON l_supp = s WHERE s = 5', 100);

SELECT * FROM spread;
SELECT place, emitted(query) <= most, same_rows(query) FROM placed;
ANALYZE land, cust, supp, bill, line, wanted;
SELECT * FROM spread;
SELECT place, emitted(query) <= most, same_rows(query) FROM placed;
SELECT shape, same_rows(format(query, 'supp, cust, line, bill')) FROM shapes;
SELECT emitted('(cust ⋈ c_land = s_land supp) ⋉ c = x and s = y wanted') <= 100;

-- A left join may move into the padded side of another only if NULLs have no partner.
CREATE TABLE few (f int PRIMARY KEY, g int);
CREATE TABLE tags (t int, tag text);
INSERT INTO few VALUES (1, 1), (2, NULL), (3, 3);
INSERT INTO tags VALUES (1, 'one'), (NULL, 'none'), (0, 'zero');
ANALYZE few, tags;
SELECT test, same_rows(query), emitted(query) < 25000 AS moved_in
FROM unnest(ARRAY['g = t', 'g IS NOT DISTINCT FROM t', 'coalesce(g, 0) = t', 'g = t OR g IS NULL',
                  'g = t AND n = t', 'true']) test,
     format('SELECT n, f, tag FROM line LEFT JOIN few ON l_supp = f LEFT JOIN tags ON %s', test) query;

-- What is tested of a padded side waits for its join.
SELECT test, same_rows(format('SELECT c, f, l FROM cust LEFT JOIN few ON c_land = f
                               JOIN land ON %s', test))
FROM unnest(ARRAY['l = g', 'l = coalesce(g, 5)', 'l = c_land AND g IS NULL',
                  'l = c_land AND NOT EXISTS (SELECT FROM tags WHERE t = g)',
                  'l = c_land AND EXISTS (SELECT FROM tags WHERE t IS NOT DISTINCT FROM g)']) test;

-- join_collapse_limit = 1 keeps the written order, good or bad.
CREATE VIEW written AS
SELECT emitted(query) > 20000 AS is_dear, same_rows(query)
FROM (VALUES ('SELECT c FROM line JOIN bill ON l_bill = b JOIN cust ON b_cust = c WHERE c_land = 3'),
             ('SELECT c FROM cust JOIN (line JOIN bill ON l_bill = b) ON b_cust = c WHERE c_land = 3'),
             ('SELECT c FROM line JOIN (cust JOIN bill ON b_cust = c) ON l_bill = b WHERE c_land = 3'),
             ('SELECT c FROM cust, line, bill WHERE l_bill = b AND b_cust = c AND c_land = 3'))
    _ (query);
SELECT * FROM written;
SELECT emitted('line ⋈ l_bill = b bill ⋈ b_cust = c σ c_land = 3 (cust)') > 20000;
SET join_collapse_limit = 1;
SELECT * FROM written;
SELECT emitted('line ⋈ l_bill = b bill ⋈ b_cust = c σ c_land = 3 (cust)') > 20000;
RESET join_collapse_limit;

-- Sixty tables have too many orders to try, and still start from the one that selects.
SELECT shape, emitted(query) < 200, (SELECT count FROM ds_rows(query) AS (count bigint))
FROM (VALUES ('chain', 'JOIN supp t%2$s ON t%2$s.s = t%1$s.s_land'),
             ('clique', 'JOIN supp t%2$s ON t%2$s.s = t1.s'),
             ('left joins', 'LEFT JOIN supp t%2$s ON t%2$s.s = t1.s_land')) _ (shape, step),
     format('SELECT count(*) FROM supp t1 %s JOIN few ON f = t1.s WHERE g = 1',
            repeated(step, ' ', 58)) query;

-- Estimates are within a factor of two.
CREATE TABLE calendar AS
SELECT i AS d, date '1990-01-01' + i AS date, i / 365 AS year, i / 7 AS week,
       i % 7 AS weekday
FROM generate_series(0, 10949) i;
CREATE TABLE sales AS
SELECT 3650 + pick(i, 6, 1095) AS d, pick(i, 7, 1000) AS s FROM generate_series(1, 20000) i;
CREATE TABLE uneven AS
SELECT CASE WHEN i % 4 = 0 THEN 0 ELSE i END AS mostly_0, CASE WHEN i % 10 = 0 THEN i END AS seldom
FROM generate_series(1, 1000) i;
ANALYZE calendar, sales, uneven;
CREATE FUNCTION is_well_estimated(query text) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
    ratio float8;
BEGIN
    EXECUTE 'EXPLAIN (ANALYZE, FORMAT JSON) ' || eval(query) INTO plan;
    ratio := (plan #>> '{0, Plan, Plan Rows}')::float8 / (plan #>> '{0, Plan, Actual Rows}')::float8;
    RETURN ratio BETWEEN 0.5 AND 2;
END $$;
SELECT what, is_well_estimated(query) FROM (VALUES
    ('a year of sales', 'SELECT s FROM sales NATURAL JOIN calendar WHERE year = 11'),
    ('sales of a week', 'SELECT s FROM sales JOIN calendar a USING (d)
                         JOIN calendar b USING (week) WHERE b.date = ''2001-05-05'''),
    ('sales of a day', 'SELECT s, date FROM sales NATURAL JOIN calendar WHERE d = 4000'),
    ('years with sales', 'SELECT DISTINCT year FROM sales NATURAL JOIN calendar'),
    ('weekdays with sales', 'SELECT DISTINCT weekday FROM sales NATURAL JOIN calendar'),
    ('columns of one table', 'SELECT DISTINCT s, s_land FROM sales NATURAL JOIN supp'),
    ('a common key', 'SELECT a.seldom FROM uneven a JOIN uneven b USING (mostly_0)'),
    ('NULLs for a key', 'SELECT c_land FROM uneven JOIN cust ON seldom = c'),
    ('a field', 'SELECT DISTINCT extract(year FROM date), extract(month FROM date) FROM calendar'),
    ('a remainder', 'SELECT DISTINCT d % 50 FROM calendar'),
    ('a choice', 'SELECT DISTINCT CASE WHEN d < 9 THEN 1 WHEN d < 99 THEN 2 END FROM calendar'),
    ('a list', 'SELECT * FROM (SELECT d % 50 AS r FROM calendar LIMIT 999999) _ WHERE r IN (1, 2, 3)'),
    ('not equal', 'SELECT * FROM (SELECT d % 50 AS r FROM calendar) _ WHERE r <> 1'),
    ('alternatives', 'SELECT c FROM cust JOIN bill ON c = b WHERE c_land = day OR c_land = 3')
) _ (what, query);

DROP SCHEMA join_order CASCADE;
