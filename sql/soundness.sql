-- An estimate is sound or refused, and a margin of 0 means that it is exact.
\set schema soundness
\i test/sql/begin.sql
SET max_parallel_workers_per_gather = 0;

-- An order's five lines lie together, shops are spread evenly, and shop 9 has one line.
CREATE TABLE line (id int PRIMARY KEY, ord int, shop int, amount int, one int, zero int)
WITH (fillfactor = 25);
INSERT INTO line
SELECT i, i / 5, CASE WHEN i = 4000 THEN 9 ELSE i % 4 END, pick(i, 1, 100), 1, 0
FROM generate_series(0, 9999) i;
CREATE TABLE shop (shop int PRIMARY KEY, rate numeric);
INSERT INTO shop SELECT i, i + 1 FROM generate_series(0, 3) i;
ANALYZE line, shop;
\set shops 'γ shop; sum(amount) → s, count(*) → n, max(amount) → hi, min(amount) → lo σ shop < 9 (line)'

-- The steps that have rows, and whether each x is within 15% of native SQL's; or why not.
CREATE FUNCTION judge(algebra text, native text DEFAULT 'SELECT 0') RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    truth float8;
    why text;
BEGIN
    EXECUTE native INTO truth;
    PERFORM setseed(0.25);
    RETURN (SELECT format('steps %s: %s', array_agg(DISTINCT step),
                          bool_and(abs((estimate ->> 'x')::float8 - truth) <= 0.15 * truth))
            FROM ds_estimate(algebra, 5));
EXCEPTION WHEN feature_not_supported THEN
    GET STACKED DIAGNOSTICS why = PG_EXCEPTION_DETAIL;
    RETURN why;
END $$;

-- What is linear in the estimates of large groups is sound.
SELECT judge('γ avg(s) → x ' || :'shops', 'SELECT sum(amount) / 4 FROM line');
SELECT judge('γ count(*) → x ' || :'shops', 'SELECT 4');
SELECT judge(format('γ sum(s * rate - n / 2.0) → x (shop ⋈ %s)', :'shops'),
             'SELECT sum(amount * rate - 0.5) FROM line NATURAL JOIN shop');
SELECT judge(format('π s / n → x σ n > 2000 and (hi > 90 or 5 > lo) (%s)', :'shops'),
             'SELECT avg(amount) FROM line');
SELECT judge(format('π shop, coalesce(n, 0) → x (shop ⟕ %s)', :'shops'), 'SELECT 2500');
SELECT judge('γ stddev(amount) → x (line)', 'SELECT stddev(amount) FROM line');

-- So is what is continuous in them.  Its margin allows for the noise that it picks up.
SELECT judge('γ max(s) → x ' || :'shops', 'SELECT max(s) FROM (SELECT sum(amount) s FROM line GROUP BY shop) t');
SELECT judge(format('γ avg(s / n::numeric) → x (%s)', :'shops'), 'SELECT avg(amount) FROM line');

-- Groups that lie together are whole, and it is their number that is scaled.
\set orders 'γ ord; sum(one) → x, max(amount) → hi (line)'
SELECT setseed(0.25);
SELECT step, round(count(*), -3), bool_and(estimate ->> 'x' IS NOT DISTINCT FROM '5')
FROM ds_estimate(:'orders', 2) GROUP BY step ORDER BY step;
SELECT judge(format('σ x <> 5 or x is null (%s)', :'orders'));
SELECT judge(format('γ avg(x) → x (%s)', :'orders'), 'SELECT 5');
SELECT judge(format('γ count(*) → x (%s)', :'orders'), 'SELECT 2000');
SELECT judge(format('γ count(*) filter (where x <> 5) → x (%s)', :'orders'));
SELECT judge(format('γ count(*) → x σ hi > 80 (%s)', :'orders'),
             'SELECT count(DISTINCT ord) FROM line WHERE amount > 80');
SELECT judge(format('π n → x γ x; count(*) → n (%s)', :'orders'), 'SELECT 2000');
SELECT judge(format('γ percentile_cont(0.5) within group (order by hi) → x (%s)', :'orders'),
             'SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY hi)
              FROM (SELECT max(amount) hi FROM line GROUP BY ord) t');
SELECT judge('γ count(*) → x π ord (line)', 'SELECT 2000');
SELECT judge('SELECT avg(n) x FROM (SELECT count(*) n FROM line JOIN shop USING (shop) GROUP BY ord) t',
             'SELECT 5');

-- These span several pages, and are so few that the first steps cannot vouch for them.
SELECT judge('γ avg(n) → x γ id / 100; count(*) → n (line)', 'SELECT 100');

-- An updated row lies elsewhere.  A few such are mended by weights, but spoil the groups as rows.
CREATE TABLE moved (ord int, one int) WITH (fillfactor = 10);
INSERT INTO moved SELECT ord, one FROM line
ORDER BY CASE WHEN id % 100 = 0 THEN pick(id, 2, 10000) ELSE id END;
SELECT judge('γ avg(s) → x γ ord; sum(one) → s (moved)', 'SELECT 5');
SELECT setseed(0.25);
SELECT count(*) FROM ds_estimate('σ s < 5 γ ord; sum(one) → s (moved)', 5);

SELECT judge('γ percentile_cont(0.05) within group (order by s) → x γ ord; sum(one) → s (moved)');

-- A piece of one row makes a step fail, but not the query.
SELECT judge('γ avg(4 / (s - 1)) → x γ ord; sum(one) → s (moved)', 'SELECT 1');

-- Updates heap rows up at the end, which most samples miss.  They would make orders seem short.
CREATE TABLE updated (ord int, one int) WITH (fillfactor = 25);
INSERT INTO updated SELECT ord, one FROM line ORDER BY id % 100 = 0, id;
SELECT judge('γ avg(s) → x γ ord; sum(one) → s (updated)', 'SELECT 5');
SELECT judge('γ count(*) filter (where s < 5) → x γ ord; sum(one) → s (updated)');

-- Where groups are small and scattered, or some are and some not, no estimate is sound.
SELECT judge(query) FROM unnest(ARRAY[
    'γ avg(s) → x γ id % 5000; sum(one) → s (line)',
    'γ max(s) → x γ id % 1000; sum(one) → s (line)',
    'γ avg(s) → x γ case when shop > 0 then ord end; sum(one) → s (line)',
    'γ avg(s) → x γ shop; sum(amount) filter (where id < 99) → s (line)',
    'γ avg(s) → x γ ord; sum(one + 0 * random()) → s (line)',
    'ρ ord ← shop (shop) ⟕ γ ord; sum(one) → s (line)']) query;
SELECT judge('γ id % 5000; sum(one) → x (line)', 'SELECT 2');

-- Groups that are only added up may be thin, once few can be missing.  Others must all be thick.
SELECT judge('γ avg(s) → x γ pick(id, 3, 500); sum(one) → s (line)', 'SELECT 20');
SELECT judge('γ count(*) → x γ shop; count(*) σ shop = 9 (line)', 'SELECT 1');
SELECT count(*) FROM ds_estimate('γ min(n) → x γ shop; count(*) → n (line)', 5)
WHERE step < 5 AND (estimate ->> 'x')::int < 1000;

-- What jumps with the noise of estimates, or rests on a maximum so far.
SELECT judge(format(query, :'shops')) FROM unnest(ARRAY[
    'γ avg(hi) (%s)',
    'γ avg(q) π shop, s / n → q (%s)',
    'γ sum(case when s > 10 then 1 end) (%s)',
    'γ count(*) filter (where s > 10) (%s)',
    'γ count(distinct s) (%s)',
    'γ count(*) σ s > 10 (%s)',
    'γ n; count(*) (%s)',
    'γ count(*) π n (%s)',
    'γ count(*) (shop ⋈ rate < n ρ t (%s))',
    'σ hi < 99 (%s)',
    'σ not hi > 98 (%s)',
    'shop ▷ %s',
    'π shop (shop) − π shop (%s)']) query;

-- An estimate or a replicate may divide by 0 where the exact value does not.
SELECT setseed(0.25);
SELECT min(step) > 1, max(step), max((estimate ->> 'x')::int) FILTER (WHERE step = 20)
FROM ds_estimate('π 10 / n → x γ count(*) filter (where shop = 9) → n (line)', 20);
SELECT judge('π 1 / (n - n) → x γ count(*) → n (line)');

CREATE DOMAIN positive AS int CHECK (VALUE > 0);
SELECT judge('π n::positive → x γ count(*) filter (where shop = 9) → n (line)', 'SELECT 1') ~ '5}';

-- nullif hides no unknown total, and an exact value does not hold "within" up.
SELECT judge('π ord, s / nullif(n, 0) → x γ ord; sum(one) → s, count(*) → n (moved)', 'SELECT 1');
SELECT step, margin -> 'rates', margin -> 'n' > '0'
FROM ds_estimate('SELECT count(*) AS n, (SELECT sum(rate) FROM shop) AS rates FROM line', 4, 0.5);

-- A quantile has no margin if it is too far out for the subsamples, or can only jump.
SELECT margin -> 'far', margin -> 'few', margin -> 'many' > '0' FROM ds_estimate('
    SELECT percentile_cont(0.999) WITHIN GROUP (ORDER BY pick(id, 5, 9999)) AS far,
           percentile_disc(0.5) WITHIN GROUP (ORDER BY shop) AS few,
           percentile_cont(0.5) WITHIN GROUP (ORDER BY pick(id, 5, 9999)) AS many FROM line', 2) LIMIT 1;

-- Other aggregates that a part of the rows would bias.
CREATE AGGREGATE total(int) (sfunc = int4pl, stype = int);
SELECT judge(query) FROM unnest(ARRAY[
    'γ avg(rate) (shop ⋉ line)',
    'γ avg(distinct amount) (line)',
    'γ regr_sxx(id, id) (line)',
    'γ total(one) (line)']) query;

-- Full pages are all alike here, and one in twenty is empty.  A margin of 0 is right only
-- at the end, 95% of the margins cover the truth, and "within" holds when it stops.
CREATE TABLE holes (id int PRIMARY KEY, one int, zero int) WITH (fillfactor = 10);
INSERT INTO holes SELECT i, 1, 0 FROM generate_series(1, 4000) i;
DELETE FROM holes WHERE (ctid::text::point)[0] BETWEEN 100 AND 109;
CREATE TABLE trial AS
SELECT seed, e.*, (estimate ->> 'n')::int - (SELECT count(*) FROM holes) AS error
FROM generate_series(1, 40) seed,
     LATERAL (SELECT setseed(seed / 100.0) OFFSET 0) seeded(done),
     ds_estimate('γ count(*) → n, avg(one) → a (holes)', 10 + length(done::text), 0.02) e;
SELECT bool_and(progress = 1 OR (margin ->> 'n')::float8 > 0 AND (margin ->> 'a')::float8 > 0),
       avg((abs(error) <= (margin ->> 'n')::float8)::int) >= 0.93
FROM trial;
SELECT avg((abs(error) <= 0.02 * (estimate ->> 'n')::int)::int) >= 0.95, bool_or(progress < 1)
FROM (SELECT DISTINCT ON (seed) * FROM trial ORDER BY seed, step DESC) last;

-- Where a sample has seen only zeros, or nothing, there is no margin to stop on.
SELECT step, estimate, margin
FROM ds_estimate('γ sum(zero) → s, avg(zero) → a, count(*) filter (where id < 0) → n (holes)', 2, 0.5);

-- A table of one page is read at once.  One of three pages has no margins until the end.
SELECT step, progress, estimate, margin FROM ds_estimate('γ count(*) → n (shop)', 9, 0.5);
CREATE TABLE tiny (a int PRIMARY KEY);
INSERT INTO tiny SELECT generate_series(1, 500);
SELECT step, progress, estimate, margin FROM ds_estimate('γ count(*) → n (tiny)', 2, 0.5);

-- Two uses of one table may read different partitions.
CREATE TABLE parted (a int PRIMARY KEY) PARTITION BY RANGE (a);
CREATE TABLE small PARTITION OF parted FOR VALUES FROM (0) TO (1000);
CREATE TABLE large PARTITION OF parted DEFAULT;
INSERT INTO parted SELECT generate_series(0, 9999);
SELECT estimate, margin
FROM ds_estimate('v = parted; γ count(*) → m σ a < 1000 (v) × γ count(*) → n σ a >= 1000 (v)', 3)
WHERE step = 3;

-- The rows so far are a fair sample, also if many lie on the last page of a partition.
CREATE TABLE days (day int) PARTITION BY LIST (day);
DO $$ BEGIN
    FOR i IN 0..30 LOOP
        EXECUTE format('CREATE TABLE day%1$s PARTITION OF days FOR VALUES IN (%1$s)', i);
    END LOOP;
END $$;
INSERT INTO days SELECT greatest(i, 0) / 200 FROM generate_series(-15000, 6199) i;
SELECT judge('γ percentile_disc(0.4) within group (order by day + 1) → x (days)', 'SELECT 1');

DROP SCHEMA soundness CASCADE;
