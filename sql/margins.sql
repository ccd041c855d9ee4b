-- In 200 seeded trials, margins cover native SQL's answer in at least 90% at every step.
\set schema margins
\i test/sql/begin.sql
SET max_parallel_workers_per_gather = 0;

-- An order's lines lie together, one to seven of them.  Shops are scattered, and prices rise.
CREATE TABLE line WITH (fillfactor = 20) AS
SELECT ord, pick(8 * ord + n, 1, 12) AS shop, 1 + pick(8 * ord + n, 2, 9) AS quantity,
       round(pick(8 * ord + n, 3, 100) + ord / 20.0, 2) AS price
FROM generate_series(1, 2000) ord, generate_series(0, pick(ord, 4, 7)) n;
ANALYZE line;

CREATE FUNCTION trial(query text, seed int) RETURNS TABLE (step int, estimate jsonb, margin jsonb)
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM setseed(seed / 1000.0);
    RETURN QUERY SELECT e.step, e.estimate, e.margin FROM ds_estimate(query, 4) e LIMIT 3;
END $$;

-- A missing estimate or margin does not cover.  Nor may a margin be of no use: on average, the
-- widest is below that share of the truth.
CREATE FUNCTION coverage(query text, widest float8, trials int DEFAULT 200)
RETURNS TABLE (name text, covers boolean, is_narrow boolean) LANGUAGE plpgsql AS $$
DECLARE
    truth jsonb;
BEGIN
    EXECUTE format('SELECT to_jsonb(t) FROM (%s) t', query) INTO truth;
    RETURN QUERY
    SELECT key, count(*) = 3 AND min(covered) >= 0.9 * trials, max(width) < widest
    FROM (SELECT key, step,
                 count(*) FILTER (WHERE abs((estimate -> key)::float8 - value::float8)
                                        <= (margin ->> key)::float8) AS covered,
                 avg((margin ->> key)::float8 / value::float8) AS width
          FROM generate_series(1, trials) seed, trial(query, seed), jsonb_each(truth)
          GROUP BY key, step) steps
    GROUP BY key ORDER BY key;
END $$;

SELECT * FROM coverage('
    SELECT sum(price * quantity) / sum(quantity) AS ratio, stddev(price) FROM line', 0.3);

SELECT * FROM coverage('
    SELECT avg(total), max(total) FROM (SELECT sum(price) AS total FROM line GROUP BY shop) scattered', 0.5);

SELECT * FROM coverage('
    SELECT avg(total), count(*) FROM (SELECT sum(price) AS total FROM line GROUP BY ord) together', 0.3);

-- Fewer trials of others.  The first three have no partial results.
SELECT * FROM coverage('
    SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY price), corr(price, ord),
           percentile_cont(0.5) WITHIN GROUP (ORDER BY ord) AS sorted,
           var_pop(price::float8), sum(price) - 50 * count(*) AS difference FROM line', 0.5, 40);
SELECT * FROM coverage('
    SELECT avg(n) AS lines, count(*) FILTER (WHERE n > 5) AS long
    FROM (SELECT count(*) AS n FROM line GROUP BY ord) together', 0.5, 40);

-- Which columns have margins, above each kind of operator.
\set shops '(SELECT shop, sum(price) AS s, max(price) AS hi FROM line GROUP BY shop)'
SELECT (SELECT string_agg(DISTINCT key || ' ' || jsonb_typeof(value), ', ')
        FROM trial(replace(query, '$shops', :'shops'), 1), jsonb_each(margin))
FROM unnest(ARRAY[
    'SELECT s / 2 AS half, s - hi AS rest, s::text AS words FROM $shops t',
    'SELECT DISTINCT round(s) AS s FROM $shops t',
    'SELECT s, hi FROM $shops t ORDER BY s LIMIT 3',
    'SELECT s, rank() OVER (ORDER BY s) FROM $shops t',
    'SELECT shop, sum(price) FROM line GROUP BY ROLLUP (shop)',
    'WITH t AS $shops SELECT a.s AS a, b.s AS b, a.s / b.s AS q FROM t a JOIN t b ON a.shop = b.shop + 1',
    'WITH t AS $shops SELECT s / (SELECT sum(s) FROM t) AS share FROM t',
    'SELECT s / sum(s) OVER () AS windowed FROM $shops t']) query;

DROP SCHEMA margins CASCADE;
