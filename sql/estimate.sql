-- Online aggregation: the last step is exact, and the margins before it are honest.
\set schema estimate
\i test/sql/begin.sql

CREATE TABLE sale (id int PRIMARY KEY, shop int, amount numeric(8,2), weight float8, rising int);
CREATE TABLE shop (shop int PRIMARY KEY, city text);
CREATE TABLE keyless AS SELECT i % 500 AS a FROM generate_series(1, 5000) i;
CREATE TABLE empty (a int PRIMARY KEY);
INSERT INTO sale
SELECT i, nullif(pick(i, 1, 40), 0), pick(i, 2, 10000) / 100.0, pick(i, 3, 64) / 8.0, i
FROM generate_series(1, 40000) i;
INSERT INTO shop SELECT i, 'city ' || i % 4 FROM generate_series(1, 35) i;
CREATE TABLE parted (LIKE sale INCLUDING ALL) PARTITION BY RANGE (id);
CREATE TABLE early PARTITION OF parted FOR VALUES FROM (0) TO (9000);
CREATE TABLE late PARTITION OF parted DEFAULT;
INSERT INTO parted TABLE sale;
CREATE VIEW amounts AS SELECT shop, round(amount / 9) AS amount FROM parted WHERE id % 2 = 0;
ANALYZE sale, shop, keyless, parted;

-- The number of rows in the last step, if they are those of native SQL.
CREATE FUNCTION last_step(algebra text, native text) RETURNS text LANGUAGE sql
RETURN (SELECT CASE WHEN ours = theirs THEN ours ELSE 'WRONG' END FROM (
    SELECT summary(format('SELECT estimate FROM ds_estimate(%L, 4) WHERE step = 4 AND progress = 1',
                          algebra), 'text')::text,
           summary(format('SELECT to_jsonb(t) FROM (%s) t', native), 'text')::text
) t(ours, theirs))::varchar(8);

CREATE TABLE query (id serial, algebra text, native text);
INSERT INTO query (algebra, native) VALUES
    ('γ shop; count(*) → n, sum(amount) → s, avg(amount) → a, avg(id) → i, max(amount) → m (sale)',
     'SELECT shop, count(*) n, sum(amount) s, avg(amount) a, avg(id) i, max(amount) m
      FROM sale GROUP BY 1'),
    ('γ sum(weight) → s, avg(weight) → a, count(shop) filter (where id < 0) → n (parted)',
     'SELECT sum(weight) s, avg(weight) a, 0 n FROM parted'),
    ('γ city; sum(id) → s (shop ⋈ sale)',
     'SELECT city, sum(id) s FROM shop NATURAL JOIN sale GROUP BY 1'),
    ('γ city; count(*) → n (sale ⟕ shop)',
     'SELECT city, count(*) n FROM sale NATURAL LEFT JOIN shop GROUP BY 1'),
    ('σ n > 1000 γ shop; count(*) → n (sale) ⋈ shop',
     'SELECT shop, count(*) n, city FROM sale NATURAL JOIN shop GROUP BY 1, 3 HAVING count(*) > 1000'),
    ('γ avg(s) → a γ shop; sum(amount) → s (sale)',
     'SELECT avg(s) a FROM (SELECT sum(amount) s FROM sale GROUP BY shop) t'),
    ('v = σ id > 9 (sale); γ count(*) → n (v) × γ sum(id) → s (v)',
     'SELECT count(*) n, sum(id) s FROM sale WHERE id > 9'),
    ('γ mode() within group (order by shop) → m (sale)',
     'SELECT mode() WITHIN GROUP (ORDER BY shop) m FROM sale'),
    ('π city (shop ⋉ sale)', 'SELECT DISTINCT city FROM shop NATURAL JOIN sale'),
    ('σ id % 9000 = 0 (sale)', 'SELECT * FROM sale WHERE id % 9000 = 0'),
    ('γ max(a) → m (keyless)', 'SELECT max(a) m FROM keyless'),
    ('γ a % 3 → g; count(*) → n, sum(a) → s (keyless)',
     'SELECT a % 3 g, count(*) n, sum(a) s FROM keyless GROUP BY 1'),
    ('γ percentile_disc(0.5) within group (order by amount) → m (amounts)',
     'SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY amount) m FROM amounts'),
    ('γ city; sum(amount) → s (amounts ⋈ shop)',
     'SELECT city, sum(amount) s FROM amounts NATURAL JOIN shop GROUP BY 1'),
    ('γ count(*) → n (sale ⋈ shop = a keyless)',
     'SELECT count(*) n FROM sale JOIN keyless ON shop = a'),
    ('σ a < 9 (keyless)', 'SELECT DISTINCT a FROM keyless WHERE a < 9'),
    ('γ count(*) → n, sum(a) → s (empty)', 'SELECT count(*) n, sum(a) s FROM empty'),
    ('γ array_agg(a order by a) → a σ a > 497 (keyless)',
     'SELECT array_agg(a ORDER BY a) a FROM keyless WHERE a > 497');
INSERT INTO query (algebra, native) SELECT sql, sql FROM unnest(ARRAY[
    'SELECT id % 200 g, stddev(amount) a, stddev_pop(id) b, variance(amount / 7) c,
            var_pop(rising::int8 * 1e9) d, stddev(id) FILTER (WHERE id < 250) e, var_samp(0 * id) f
     FROM sale GROUP BY 1',
    'SELECT round(stddev(weight + 1e9)::numeric, 5) a, round(var_pop(weight::float4)::numeric, 9) b,
            stddev(amount + ''Infinity'') c, variance(weight + ''NaN'') d FROM sale',
    'SELECT shop, count(*), percentile_disc(0.5) WITHIN GROUP (ORDER BY id), min(shop::text),
            string_agg(id::text, '','' ORDER BY id) FILTER (WHERE id < 99)
     FROM sale GROUP BY 1',
    'SELECT city, shop, sum(amount), max(id) FROM sale JOIN shop USING (shop) GROUP BY ROLLUP (1, 2)',
    'SELECT shop, sum(amount), rank() OVER (ORDER BY sum(amount)) FROM sale GROUP BY 1',
    'SELECT shop, sum(amount) / sum(sum(amount)) OVER () share FROM sale GROUP BY 1',
    'SELECT n, count(*), avg(s) FROM (SELECT count(*) n, sum(amount) s FROM parted
                                      WHERE amount > 9 GROUP BY id / 7) t GROUP BY n']) sql;

-- Other inputs that are hashed just once: by serial numbers, by other keys, and with NULLs.
CREATE TABLE other AS
SELECT nullif(i / 2 * 3, 300) AS id, i * 7919::int8 * 7919 AS far, 'name ' || i AS name,
       nullif(i % 5, 0) * 1.5 AS rate
FROM generate_series(-100, 6000) i;
ANALYZE other;
INSERT INTO query (algebra, native) SELECT sql, sql FROM unnest(ARRAY[
    'SELECT rate, sum(amount), max(name) FROM sale JOIN other USING (id) GROUP BY 1',
    'SELECT count(*), sum(rate) FROM sale LEFT JOIN other ON far = sale.id * 7919::int8 * 7919',
    'SELECT count(*), sum(far) FROM sale JOIN other ON name = ''name '' || sale.id',
    'SELECT count(*) FROM sale WHERE id IN (SELECT id FROM other)',
    'SELECT count(*) FROM sale WHERE NOT EXISTS (SELECT FROM other WHERE other.id = shop)',
    'SELECT count(*) FROM sale WHERE EXISTS (SELECT FROM other WHERE other.id = sale.id AND rate < weight)']) sql;
INSERT INTO query (algebra, native) VALUES
    ('SELECT count(*) FROM sale JOIN other ON shop IS NOT DISTINCT FROM other.id',
     'SELECT count(*) FROM sale JOIN other ON coalesce(shop, 999999) = coalesce(other.id, 999999)'),
    ('SELECT count(*) FROM sale JOIN other ON other.id BETWEEN sale.id AND sale.id + 3',
     'SELECT count(*) FROM sale, generate_series(0, 3) d, other WHERE other.id = sale.id + d');
SELECT id, last_step(algebra, native) ~ '^\("\d' FROM query ORDER BY id;
SET min_parallel_table_scan_size = 0;
SELECT bool_and(last_step(algebra, native) ~ '^\("\d') FROM query;
SET work_mem = '64kB';
SELECT last_step('γ count(*) → n, sum(parted.amount) → s (sale ⋈ sale.id = parted.id parted)',
                 'SELECT count(*) n, sum(amount) s FROM sale') ~ '^\("1 ';
RESET work_mem;
RESET min_parallel_table_scan_size;

-- However many steps there are, each key is hashed just once.
CREATE SEQUENCE hashes;
CREATE FUNCTION hash_point(point) RETURNS int LANGUAGE plpgsql IMMUTABLE
AS $$ BEGIN PERFORM nextval('estimate.hashes'); RETURN hashfloat8($1[0]); END $$;
CREATE OPERATOR = (FUNCTION = point_eq, LEFTARG = point, RIGHTARG = point, COMMUTATOR = =, HASHES);
CREATE OPERATOR CLASS point_ops DEFAULT FOR TYPE point USING hash
AS OPERATOR 1 =, FUNCTION 1 hash_point(point);
CREATE TABLE place AS SELECT point(i, 0) AS at FROM generate_series(1, 2000) i;
CREATE TABLE visit AS SELECT point(i % 3000, 0) AS at FROM generate_series(1, 9000) i;
SELECT estimate FROM ds_estimate('γ count(*) (visit ⋈ place)', 40) WHERE step = 40;
SELECT last_value FROM hashes;

-- An input without a table is evaluated once too.
CREATE SEQUENCE once;
SELECT step, estimate -> 'n' FROM ds_estimate($$
    WITH one AS (SELECT nextval('once') AS n) SELECT n, count(*) FROM sale, one GROUP BY n $$, 3);

-- Rows that pile up take no memory for each step.
BEGIN;
DECLARE piling CURSOR FOR SELECT FROM ds_estimate('γ array_agg(id) σ id % 100 = 0 (sale)', 200);
MOVE 150 IN piling;
SELECT count(*) < 20 FROM pg_backend_memory_contexts WHERE name = 'dsquery run';
COMMIT;

-- A step that would go over many rows for a few new pages repeats the one before.
SELECT count(*), count(DISTINCT progress) BETWEEN 80 AND 95, max(progress)
FROM ds_estimate('γ cardinality(array_agg(i)) (sale × π generate_series(1, 2) → i (shop))', 100);

-- Steps, progress, and which columns have margins.
SELECT step, round(progress::numeric, 1), estimate -> 'm' IS NOT NULL,
       jsonb_typeof(margin -> 'n'), jsonb_typeof(margin -> 'm')
FROM ds_estimate('π total → n, m γ sum(id) → total, max(id) → m (sale)', 5);

-- In 100 trials at least 90% of the margins cover the truth, and on average they are below
-- a quarter of it.  A missing one does not cover.  "rising" is sorted.
CREATE FUNCTION trial(seed int) RETURNS TABLE (step int, estimate jsonb, margin jsonb)
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM setseed(seed / 1000.0);
    RETURN QUERY SELECT e.step, e.estimate, e.margin FROM ds_estimate(
        'γ sum(amount) → random, sum(rising) → sorted, avg(rising) → average,
           count(*) → everything, count(*) filter (where amount < 9) → some (sale)', 5) e;
END $$;
SELECT key, bool_and(share >= 0.9), bool_and(width < 0.25)
FROM (SELECT key, step,
             avg(((abs((estimate ->> key)::float8 - value::float8) <= (margin ->> key)::float8) IS TRUE)::int),
             avg((margin ->> key)::float8 / value::float8)
      FROM generate_series(1, 100) seed, trial(seed),
           (SELECT sum(amount) AS random, sum(rising) AS sorted, avg(rising) AS average,
                   count(*) AS everything, count(*) FILTER (WHERE amount < 9) AS some
            FROM sale) truth,
           jsonb_each_text(to_jsonb(truth))
      GROUP BY key, step) t(key, step, share, width)
GROUP BY key ORDER BY key;

-- A margin grows with the unit of its values, and a value that is not finite has none.
SELECT step, round((margin -> 'large')::numeric / 1e200 / (margin -> 's')::numeric, 6),
       round((margin -> 'small')::numeric * 1e200 / (margin -> 'a')::numeric, 6), margin -> 'nan'
FROM ds_estimate($$ γ sum(weight) → s, sum(weight * 1e200) → large, avg(weight) → a,
                      avg(weight / 1e200) → small, sum(weight + 'NaN') → nan (sale) $$, 2)
WHERE step = 1;

-- setseed repeats the order.
SELECT (SELECT estimate FROM trial(1) LIMIT 1) = (SELECT estimate FROM trial(1) LIMIT 1),
       (SELECT estimate FROM trial(1) LIMIT 1) = (SELECT estimate FROM trial(2) LIMIT 1);

-- "within" stops the work early.
SELECT setseed(0.5);
SELECT max(step) < 50, min((margin ->> 'a')::float8 / (estimate ->> 'a')::float8) <= 0.01
FROM ds_estimate('γ avg(amount) → a (sale)', 50, within => 0.01);

-- Steps are made as they are fetched, and no row is read twice.
CREATE SEQUENCE reads;
BEGIN;
DECLARE steps CURSOR FOR
SELECT step FROM ds_estimate($$ γ count(*) σ nextval('reads') > 0 (sale) $$);
FETCH 1 FROM steps;
SELECT last_value BETWEEN 3000 AND 5000 FROM reads;
MOVE 8 IN steps;
FETCH 1 FROM steps;
SELECT last_value FROM reads;
DECLARE abandoned CURSOR FOR SELECT step FROM ds_estimate('γ count(*) (sale ⋉ shop)');
FETCH 1 FROM abandoned;
COMMIT;

-- What cannot be estimated.
\set VERBOSITY terse
SELECT * FROM ds_estimate('γ count(*) δ (keyless)');
SELECT * FROM ds_estimate('γ count(*) π shop (sale)');
SELECT * FROM ds_estimate('γ count(distinct shop) (sale)');
SELECT * FROM ds_estimate('shop ▷ sale');
SELECT * FROM ds_estimate('π shop (shop) − π shop (sale)');
CREATE VIEW top AS SELECT * FROM sale ORDER BY amount LIMIT 100;
SELECT * FROM ds_estimate('γ max(id) (top)');
SELECT * FROM ds_estimate('x = π random() → r (shop); γ max(r) (sale × x) × x');
SELECT * FROM ds_estimate('sale', 0);
SELECT * FROM ds_estimate('sale', within => -1);

DROP SCHEMA estimate CASCADE;
