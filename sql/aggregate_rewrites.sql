-- Totals share their pass over a table, groupings go below joins, and the value of a
-- subquery selects rows before they are joined.
\set schema aggregate_rewrites
\i test/sql/begin.sql

CREATE TABLE shop (id int PRIMARY KEY, town text, size int);
CREATE TABLE day (day int PRIMARY KEY, week int);
CREATE TABLE sale (at int, sold int, n int, small int2, big int8, price numeric(7, 2), note text);
INSERT INTO shop SELECT i, 'town ' || i % 7, i % 5 FROM generate_series(1, 110) i;
INSERT INTO day SELECT i, i / 7 FROM generate_series(1, 70) i;
INSERT INTO sale
SELECT nullif(i % 100, 0), i % 70 + 1, CASE WHEN i % 100 <> 3 THEN i % 11 END, i % 300,
       9223372036854775807 - i, CASE WHEN i = 5 THEN 'NaN' ELSE i / 8.0 END, 'n' || i % 13
FROM generate_series(1, 25000) i;
ANALYZE shop, day, sale;

CREATE FUNCTION same(query text) RETURNS text LANGUAGE sql RETURN verdict(query, query);
CREATE FUNCTION reducers(query text, which jsonpath) RETURNS SETOF jsonb LANGUAGE sql
BEGIN ATOMIC
    SELECT r FROM jsonb_path_query(run(query, 0), '$.rounds[*].reducers[*]') r WHERE r @@ which;
END;
CREATE FUNCTION folds(query text) RETURNS bigint LANGUAGE sql
RETURN (SELECT count(*) FROM reducers(query, '$.kind == "fold"'));
CREATE FUNCTION most_joined(query text) RETURNS int LANGUAGE sql
RETURN (SELECT max((r -> 'emitted')::int) FROM reducers(query, '$.purpose like_regex "join"') r);

--
-- Totals
--
SELECT same(query), folds(query)
FROM (VALUES
    ('count(*) FROM sale WHERE n < 3', 'avg(price) FROM sale WHERE n > 8 AND sold > 9'),
    ('count(*) FROM sale', 'sum(n) FILTER (WHERE at > 5) FROM sale WHERE n = 99'),
    ('count(*) FROM sale', 'sum(n / 2) FROM sale'),
    ('count(DISTINCT note) FROM sale WHERE n = 1', 'count(DISTINCT at) FROM sale WHERE n = 2'),
    ($$string_agg(town, ',' ORDER BY id) FROM shop WHERE id < 4$$, 'count(*) FROM shop WHERE id < 4'),
    ('count(*) FROM sale, shop, day WHERE at = id AND sold = day AND size = 1 AND week = 2',
     'sum(price) FROM sale, shop, day WHERE at = id AND sold = day AND size = 2 AND week = 1'),
    ('count(*) FROM shop a, shop b WHERE a.id = b.size AND a.size = 1',
     'count(*) FROM shop a, shop b WHERE a.id = b.size AND a.size = 2'),
    -- These stay apart.
    ('count(*) FROM sale, shop WHERE at = id AND size = 1', 'count(*) FROM sale, shop WHERE at = id AND n = 1'),
    ('count(*) FROM sale, shop WHERE at = id', 'count(*) FROM sale, shop WHERE n = id'),
    ('count(*) FROM shop LEFT JOIN sale ON at = id', 'count(n) FROM shop JOIN sale ON at = id'),
    ('count(*) FROM sale WHERE n > 0 AND 10 / n > 2', 'count(*) FROM sale WHERE n = 0')
) v (a, b), format('SELECT (SELECT %s) AS a, (SELECT %s) AS b', a, b) query;
SELECT verdict(algebra, 'SELECT 22::int8, 1265::int8'), folds(algebra)
FROM format('γ count(*) → n (σ size = 1 (shop)) × γ sum(id) → s (σ size = 0 (shop))') algebra;

-- A view's conditions and a table's policies hold for each.
CREATE ROLE regress_dsquery_totals;
CREATE VIEW all_shops AS TABLE shop;
GRANT SELECT ON shop, all_shops TO regress_dsquery_totals;
ALTER TABLE shop ENABLE ROW LEVEL SECURITY;
CREATE POLICY few ON shop USING (id < 20);
SET ROLE regress_dsquery_totals;
SELECT * FROM ds_eval('SELECT (SELECT count(*) FROM shop WHERE size = 1) AS a,
                              (SELECT count(*) FROM all_shops WHERE size = 1) AS b,
                              (SELECT count(*) FROM shop WHERE size < 2) AS c');
RESET ROLE;
ALTER TABLE shop DISABLE ROW LEVEL SECURITY;
DROP OWNED BY regress_dsquery_totals;
DROP ROLE regress_dsquery_totals;

--
-- Groupings below joins
--
SELECT calls, same(query), most_joined(query) < 5000
FROM unnest(ARRAY['count(*), count(n), count(*) FILTER (WHERE n > 20)',
                  'sum(n), sum(small), sum(big), sum(price), sum(price / 2)',
                  'avg(n), avg(small), avg(big), avg(price), avg(n) FILTER (WHERE at = 3)',
                  'min(price), max(note), bool_and(n > 0), min(ARRAY[n]), count(*)',
                  'sum(CASE WHEN size = 1 THEN price END), avg(CASE WHEN size > 9 THEN price END),
                   count(*) FILTER (WHERE size = 2), min(CASE WHEN size = 3 THEN note END)',
                  -- These cannot be split.
                  'sum(CASE WHEN size = 1 THEN n ELSE 1 END)',
                  'sum(n * size)', 'count(DISTINCT n), count(*)', 'sum(n::float8)']) calls,
     format('SELECT town, %s FROM sale JOIN shop ON at = id GROUP BY town', calls) query;
SELECT same(query), most_joined(query) < 5000, folds(query)
FROM unnest(ARRAY[
    'SELECT id, count(n), avg(n), sum(n), max(note) FROM shop LEFT JOIN sale ON at = id GROUP BY id',
    'SELECT id, count(n) FILTER (WHERE size = 1), max(CASE WHEN size = 2 THEN note END)
     FROM shop LEFT JOIN sale ON at = id GROUP BY id',
    'SELECT town, count(n), sum(price) FROM shop FULL JOIN sale ON at = id GROUP BY town',
    'SELECT town, count(*) FROM sale LEFT JOIN shop ON at = id AND size > 1 GROUP BY town',
    'SELECT town, n, count(*) FROM sale JOIN shop ON at = id AND n <> size GROUP BY town, n',
    'SELECT count(*), sum(a.n) FROM sale a JOIN shop ON a.n = size',
    -- A padded row counts for these.
    'SELECT town, count(*), sum(n) FROM shop LEFT JOIN sale ON at = id GROUP BY town',
    'SELECT town, sum(coalesce(n, 1)) FROM shop LEFT JOIN sale ON at = id GROUP BY town',
    -- The join is the guard.
    'SELECT town, sum(100 / coalesce(at, 0)) FROM sale JOIN shop ON at = id GROUP BY town']) query;

-- An average needs its privilege, although it would not be called.
BEGIN;
CREATE ROLE regress_dsquery_totals;
GRANT SELECT ON shop, sale TO regress_dsquery_totals;
REVOKE EXECUTE ON FUNCTION avg(int4) FROM PUBLIC;
SET ROLE regress_dsquery_totals;
SELECT same('SELECT town, avg(n) FROM sale JOIN shop ON at = id GROUP BY town');
ROLLBACK;

-- The same beginning of two joins is not computed whole.
SELECT same(query), most_joined(query) < 5000
FROM format('%s AND week = 1 UNION ALL %1$s AND week = 2',
            'SELECT town, n FROM sale, shop, day WHERE at = id AND sold = day') query;

--
-- The value of a subquery
--
SELECT condition, same(query), most_joined(query) < 5000
FROM unnest(ARRAY['week = (SELECT week FROM day WHERE day = 15)',
                  'week = (SELECT week FROM day WHERE day = 0)',
                  'coalesce((SELECT week FROM day WHERE day = 0), 2) = week',
                  'day BETWEEN (SELECT day FROM day WHERE day = 9) AND (SELECT id FROM shop WHERE id = 11)'
    ]) condition,
     format('SELECT town, n FROM sale, shop, day WHERE at = id AND sold = day AND %s', condition) query;
SELECT same('SELECT n FROM sale, day WHERE sold = day AND week = (SELECT id + 50 FROM shop)');
SELECT same('SELECT n FROM sale, day WHERE sold = day AND week = (SELECT id FROM shop WHERE id > 50)');
SELECT same('SELECT n FROM sale, day WHERE sold = day AND (week >= 0 OR week = (SELECT id FROM shop))');
SELECT same('SELECT id FROM shop LEFT JOIN day ON id = day
             WHERE coalesce(week, 99) > (SELECT week FROM day WHERE day = 15)');
SELECT verdict('σ week = (π week (σ day = 15 (day))) (shop ⋈ id = day day)',
               'SELECT * FROM shop, day WHERE id = day AND week = 2');
