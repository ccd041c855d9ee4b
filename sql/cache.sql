-- The column cache gives the heap's rows, and is seen to serve.  The server must have one.
\set schema cache
\i test/sql/begin.sql
\getenv module DSQUERY_TEST_MODULE

CREATE FUNCTION pages(regclass) RETURNS bigint LANGUAGE sql
RETURN pg_relation_size($1) / current_setting('block_size')::int;

-- The percentage of the blocks scanned that the cache serves, once a query has had its runs.
CREATE FUNCTION served(query text, runs int DEFAULT 0) RETURNS numeric LANGUAGE sql
BEGIN ATOMIC
    SELECT count(run(query, i * 0)) FROM generate_series(1, runs) i;
    SELECT floor(100 * sum((input -> 'blocks_cached')::int)
                 / nullif(sum((input -> 'blocks_scanned')::int), 0))
    FROM jsonb_array_elements(run(query, 0) -> 'inputs') input;
END;

-- SQL against itself, when the cache has what it can get.
CREATE FUNCTION try(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    share numeric := served(query, 1);
BEGIN
    RETURN format('%s, %s%% served', verdict(query, query, 'text'), share);
END $$;

--
-- Every value comes back as it is stored.
--
CREATE TYPE mood AS ENUM ('sad', 'glad');
CREATE DOMAIN price AS numeric(12, 2);
CREATE TABLE typed (id int, i2 smallint, i8 bigint, same int, nothing int, flag boolean,
                    f4 real, f8 float8, d date, ts timestamp, m mood, p price, wide numeric(30, 4),
                    tiny numeric(9, 7), whole numeric(18), hundreds numeric(6, -2), free numeric,
                    late_nan numeric(8, 2), plain numeric(6, 1), c char(5), few text, many text,
                    late_long text, long text, u uuid, n name, tz timetz, iv interval, a int[]);
ALTER TABLE typed ALTER plain SET STORAGE plain;
INSERT INTO typed
SELECT i, pick(i, 1, 65536) - 32768,
       CASE i % 9 WHEN 0 THEN NULL WHEN 1 THEN -9223372036854775808 WHEN 2 THEN 9223372036854775807
                  WHEN 3 THEN -9223372036854775807 ELSE i END,
       7, NULL, nullif(i % 3, 0) = 1,
       (ARRAY[0, '-0', 'NaN', -1.5, i]::real[])[i % 6], (ARRAY['-0', 'Infinity', -i]::float8[])[i % 4],
       (ARRAY['infinity', '-infinity', date '2000-01-01' + i % 40 - 20]::date[])[least(i % 50, 3)],
       (ARRAY['infinity', '-infinity', '2000-01-01']::timestamp[])[i % 4],
       (enum_range(NULL::mood))[i % 3], nullif(pick(i, 2, 4000000) - 2000000, 5) / 100.0,
       (pick(i, 3, 3) - 1) * 10::numeric ^ (i % 18 - 4), (i - 1500) / 1e7,
       (i % 3 - 1) * (10::numeric ^ (i % 19) - i % 2 - (i % 19 = 18)::int), i * 100,
       round(i / 7.0, i % 4), CASE WHEN i = 2900 THEN 'NaN' ELSE nullif(i % 90, 0) / 4.0 END, i / 10.0,
       nullif(i % 5, 0), (ARRAY['', 'é', 'a ', repeat('x', 120)])[i % 5], md5(i::text),
       CASE WHEN i = 2900 THEN repeat('y', 200) ELSE nullif(i % 4, 0)::text END,
       CASE i % 500 WHEN 0 THEN repeat('z', 9000)
                    WHEN 1 THEN (SELECT string_agg(md5(j::text), '') FROM generate_series(i, i + 200) j) END,
       md5((i % 10)::text)::uuid, 'n' || i % 3, '12:00+01'::timetz + i % 2 * interval '1h',
       i * interval '1s', ARRAY[i % 3, NULL]
FROM generate_series(1, 3000) i;
VACUUM ANALYZE typed;

SELECT attname, try(format('SELECT id, %1$s, pg_column_size(%1$s) FROM typed', attname))
FROM pg_attribute WHERE attrelid = 'typed'::regclass AND attnum > 1 ORDER BY attnum;
SELECT try('SELECT count(*) FROM typed');

-- Aggregates take the decimals, and groups the codes.
SELECT try('SELECT sum(p), avg(wide), min(tiny), max(whole), sum(p * tiny - hundreds), sum(free),
                   sum(late_nan), sum(whole * whole) FROM typed');
SELECT try(format('SELECT %1$s, count(*), sum(p) FROM typed GROUP BY %1$s', key))
FROM unnest('{"flag, c", "few, m", same, nothing, "u, n", tz, a}'::text[]) key;
SELECT try('SELECT c, flag, count(*) FROM typed GROUP BY ROLLUP (c, flag)');

--
-- Comparisons on codes: each operator, either way round, within and beyond a slab's range.
--
SELECT col, count(*), count(*) FILTER (WHERE outcome !~ '^\d+ rows, 100% served$') AS wrong
FROM (VALUES ('i2', '{-32769, -32768, 0, 32767, 40000, 5000000000}'::text[]),
             ('i8', '{-9223372036854775808, -9223372036854775807, 4, 9223372036854775807}'),
             ('same', '{6, 7, 8}'), ('nothing', '{0, 1}'), ('flag', '{true, false}'),
             ('d', $${"date '2000-01-01'", "date 'infinity'", "timestamp '1999-12-25 12:00'",
                      "timestamp '2000-01-05'", "timestamp '2000-01-05 00:01'",
                      "timestamp 'infinity'"}$$),
             ('ts', $${"timestamp '-infinity'", "timestamp '2000-01-01'", "date '2000-01-01'"}$$),
             ('p', $${0, 100.5, -100.555, 100.555, 1e17, -1e17, 1e30, 1e-30, "'NaN'::numeric"}$$),
             ('tiny', '{0.00001, -0.00001005, 1e15}'), ('hundreds', '{150, 200, 200.5}'),
             ('free', '{1, 1.14}'), ('late_nan', '{0.25, 1e9}')) x (col, constants),
     unnest(constants) constant, unnest('{<, <=, =, >=, >, <>}'::text[]) op,
     unnest('{%1$s %2$s (%3$s), (%3$s) %2$s %1$s}'::text[]) form,
     format('SELECT id FROM typed WHERE %s', format(form, col, op, constant)) query,
     LATERAL (SELECT format('%s, %s%% served', CASE WHEN equal THEN rows || ' rows' END,
                            served(query)) FROM ds_compare(query, runs => 1)) y (outcome)
GROUP BY col ORDER BY col;

-- A condition on few codes is evaluated once for each, and only if a row with it gets so far.
SELECT try($$SELECT id FROM typed WHERE few LIKE 'a%' OR few IS NULL$$);
SELECT try($$SELECT id FROM typed WHERE c IN ('1', '3 ') AND flag IS NOT TRUE AND m >= 'glad'$$);
CREATE TABLE guarded AS SELECT i AS id, i % 4 AS divisor, i % 4 <> 0 AS is_safe
FROM generate_series(1, 3000) i;
VACUUM ANALYZE guarded;
SELECT try('SELECT id FROM guarded WHERE is_safe AND 6 / divisor > 2');
SELECT verdict(query, query) FROM format('SELECT id FROM guarded WHERE 6 / divisor > 2') query;
CREATE SEQUENCE calls;
CREATE FUNCTION counted(int) RETURNS boolean LANGUAGE plpgsql STABLE
AS $$ BEGIN RETURN nextval('calls') > 0; END $$;
SELECT count(*) FROM ds_eval('SELECT id FROM guarded WHERE counted(divisor)');
SELECT currval('calls');
ALTER FUNCTION counted VOLATILE;
SELECT count(*) FROM ds_eval('SELECT id FROM guarded WHERE counted(divisor)');
SELECT currval('calls') - 4;

-- Sieves, also where NULL is a key.
CREATE TABLE keys AS SELECT nullif(i * 5, 10) AS k FROM generate_series(1, 40) i;
VACUUM ANALYZE keys;
SELECT try(format(query, col))
FROM unnest('{id, i8, nothing}'::text[]) col,
     unnest(ARRAY['SELECT id FROM typed WHERE %s IN (TABLE keys) AND flag',
                  'SELECT %s FROM typed INTERSECT TABLE keys']) query
ORDER BY col, query;

--
-- Rows keep the heap's order, whichever pages have changed.
--
CREATE TABLE t AS SELECT i AS id, i % 7 AS a, (i % 1000 / 10.0)::numeric(5, 1) AS b
FROM generate_series(1, 20000) i;
VACUUM ANALYZE t;
SELECT try('TABLE t');
UPDATE t SET a = -1 WHERE id % 1500 = 0;
DELETE FROM t WHERE id BETWEEN 5000 AND 5400;
SELECT try('TABLE t');
SET max_parallel_workers_per_gather = 0;
SELECT (SELECT array_agg(id) FROM ds_eval('TABLE t')) = (SELECT array_agg(id) FROM t);
SELECT line FROM ds_explain('TABLE t', true) line WHERE line ~ '^Input t';
RESET max_parallel_workers_per_gather;

-- Those that are all-visible again come back, once their reading has cost enough.
VACUUM t;
SELECT served('TABLE t') < 100, served('TABLE t', 8);

-- A transaction sees its own changes, and a cursor does not see those after it.
BEGIN;
DECLARE early CURSOR FOR SELECT * FROM ds_eval('γ ; count(*) (t)');
DELETE FROM t WHERE id <= 100;
SELECT try('TABLE t');
FETCH early;
ROLLBACK;
VACUUM t;

-- The statistics count its rows, and an estimate may use it.
SELECT served('TABLE t', 120);
BEGIN;
SET LOCAL max_parallel_workers_per_gather = 0;
SELECT pg_stat_get_xact_tuples_returned('t'::regclass) AS before \gset
SELECT count(*) FROM ds_eval('SELECT id FROM t WHERE a > 100');
SELECT pg_stat_get_xact_tuples_returned('t'::regclass) - :before;
COMMIT;
SELECT sum(hits) AS before FROM ds_cache() \gset
SELECT (estimate -> 'total')::numeric = (SELECT sum(b) FROM t)
FROM ds_estimate('γ ; sum(b) -> total (t)') WHERE progress = 1;
SELECT sum(hits) > :before FROM ds_cache();

-- An estimate reads a fringe of pages, and so comes back to a stripe.  In between, another
-- scan makes the first one anew with other codes, since 200 of its pages are missing.
CREATE TABLE fringed (id int, g int, v int) WITH (fillfactor = 10);
INSERT INTO fringed SELECT i, i / 60, CASE i WHEN 0 THEN 1 ELSE 2 + i % 3 END
FROM generate_series(0, 18 * 2048 - 1) i;
VACUUM ANALYZE fringed;
BEGIN;
DELETE FROM fringed WHERE ctid < '(200,0)' OR ctid >= '(256,0)';
ROLLBACK;
SELECT served('TABLE fringed', 1);
VACUUM fringed;
BEGIN;
DELETE FROM fringed WHERE ctid >= '(256,0)';
ROLLBACK;
ALTER SEQUENCE calls RESTART;
CREATE FUNCTION refills(id int, v int) RETURNS boolean LANGUAGE plpgsql STABLE COST 1000 AS $$
BEGIN
    ASSERT v % 2 = 0;
    IF id = 18 * 256 + 3 AND nextval('calls') = 3 THEN
        RAISE WARNING '% percent served', served('TABLE fringed', 1);
    END IF;
    RETURN true;
END $$;
SET max_parallel_workers_per_gather = 0;
SELECT setseed(0.3);
SELECT count(*) FROM ds_estimate($$ γ ; count(*) -> n, avg(c) -> a (γ g; count(id) -> c (
    σ v % 2 = 0 and refills(id, v) (fringed))) $$, steps => 3);
RESET max_parallel_workers_per_gather;

--
-- What changes a table without changing its pages, or gives it others.
--
BEGIN;
ALTER TABLE t ADD c int DEFAULT 1;
SELECT try('SELECT sum(c) FROM t');
ROLLBACK;
ALTER TABLE t ADD c int DEFAULT 2, ADD d text DEFAULT repeat('long', 100000), ADD e varchar(3);
SELECT try('SELECT sum(c), sum(octet_length(d)), count(e) FROM t');
SELECT bytes < 500000 FROM ds_cache() WHERE relation = 't'::regclass AND column_name = 'd';
ALTER TABLE t ALTER b TYPE numeric(9, 1), ALTER e TYPE text, DROP d;
SELECT try('TABLE t');
ALTER TABLE t ALTER a TYPE bigint USING a * 2;
SELECT count(*) FROM ds_cache() WHERE relation = 't'::regclass;
VACUUM t;
SELECT try('TABLE t');
DELETE FROM t WHERE id % 2 = 0;
VACUUM FULL t;
VACUUM t;
SELECT try('TABLE t');

-- The second COPY adds to a page that the first has marked, and leaves the map as it is.
BEGIN;
TRUNCATE keys;
COPY keys FROM stdin FREEZE;
1
\.
SELECT try('TABLE keys');
COPY keys FROM stdin FREEZE;
2
\.
SELECT try('TABLE keys');
COMMIT;
SELECT try('TABLE keys');

-- Partitions and materialized views are cached.  Tables without WAL and catalogs are not.
CREATE TABLE parted (k int, v text) PARTITION BY HASH (k);
CREATE TABLE part0 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE part1 (v text, k int);
ALTER TABLE parted ATTACH PARTITION part1 FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO parted SELECT i, i % 9 FROM generate_series(1, 2000) i;
CREATE MATERIALIZED VIEW kept AS TABLE parted;
CREATE UNLOGGED TABLE unlogged AS TABLE parted;
CREATE TEMP TABLE temporary AS TABLE parted;
VACUUM parted, kept, unlogged, temporary, pg_am;
SELECT name, try(format('TABLE %s', name)) FROM unnest('{parted, kept, unlogged, temporary}'::text[]) name;
SELECT served('SELECT amname FROM pg_am', 1);

-- Nor does it serve one who wants no shortcuts.
SET dsquery.plan = literal;
SELECT served('TABLE kept');
RESET dsquery.plan;
SET dsquery.enable_column_cache = off;
SELECT served('TABLE kept');
RESET dsquery.enable_column_cache;

--
-- Privileges and row security apply to what another has put in.
--
CREATE ROLE regress_cache_reader;
CREATE TABLE secret AS SELECT i AS id, i % 3 AS owner, 'text ' || i % 3 AS note
FROM generate_series(1, 3000) i;
VACUUM ANALYZE secret;
SELECT try('TABLE secret');
SELECT relation, column_name, blocks = pages(relation), bytes > 0, hits / blocks
FROM ds_cache() WHERE relation = 'secret'::regclass;
SET ROLE regress_cache_reader;
SELECT * FROM ds_eval('secret');
SELECT count(*) FROM ds_cache();
RESET ROLE;
GRANT SELECT (id) ON secret TO regress_cache_reader;
SET ROLE regress_cache_reader;
SELECT try('SELECT id FROM secret');
SELECT * FROM ds_eval('π note (secret)');
SELECT relation, column_name FROM ds_cache();
RESET ROLE;
GRANT SELECT ON secret, keys TO regress_cache_reader;
ANALYZE keys;
ALTER TABLE secret ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON secret USING (id % 3 = 1);
CREATE FUNCTION leak(text) RETURNS boolean LANGUAGE plpgsql IMMUTABLE COST 0.0001
AS $$ BEGIN IF $1 <> 'text 1' THEN RAISE 'saw %', $1; END IF; RETURN true; END $$;
SELECT try('TABLE secret');
SET ROLE regress_cache_reader;
SELECT try('SELECT id FROM secret WHERE leak(note) AND owner < 5');
SELECT count(*) FROM ds_cache() WHERE relation = 'secret'::regclass;

-- A sieve counts only the 999 rows that it stops of the thousand that may be seen.
SELECT run('secret ⋈ id = k keys', 0) #> '{rounds, 0, reducers, 0, sieved}';
RESET ROLE;

-- A comparison that is not leakproof must not decide whether a policy is evaluated.
ALTER TABLE secret ADD pay numeric(9, 2);
UPDATE secret SET pay = id * 10;
VACUUM secret;
ALTER POLICY own ON secret USING (leak(note));
SELECT try('TABLE secret');
SET ROLE regress_cache_reader;
SELECT verdict(query, query) FROM format('SELECT id FROM secret WHERE pay = 15') query;
RESET ROLE;

--
-- A large table is filled over a few scans, and then scanned where an index was used.
--
CREATE TABLE large (id int, k int, n numeric(5, 2));
INSERT INTO large SELECT i, pick(i, 1, 20000), i % 977 FROM generate_series(1, 300000) i;
CREATE INDEX ON large (k);
CREATE TABLE wanted AS SELECT i * 41 AS k FROM generate_series(1, 250) i;
VACUUM ANALYZE large, wanted;
SELECT served('SELECT sum(n) FROM large', 1) <@ numrange(1, 100), served('SELECT sum(n) FROM large', 3);
CREATE FUNCTION probes() RETURNS boolean LANGUAGE sql
RETURN run('SELECT sum(id) FROM large JOIN wanted USING (k)', 0)::text ~ 'index_probe';
SELECT (array_agg(probes))[1], (array_agg(probes))[12]
FROM (SELECT probes() FROM generate_series(1, 12)) runs;
SELECT try('SELECT id, n FROM large JOIN wanted USING (k)') ~ '^\d+ rows';

-- The forecast is lower for what the cache holds.
CREATE FUNCTION cost(enabled text) RETURNS float8 LANGUAGE plpgsql
SET dsquery.enable_column_cache = on AS $$
DECLARE
    plan jsonb;
BEGIN
    PERFORM set_config('dsquery.enable_column_cache', enabled, true);
    EXPLAIN (FORMAT json) SELECT * FROM ds_eval('γ ; sum(n) (large)') INTO plan;
    RETURN plan -> 0 -> 'Plan' -> 'Total Cost';
END $$;
SELECT cost('on') < cost('off') * 0.75;

-- What a vacuum has cut off leaves the cache.
DELETE FROM large WHERE id > 100;
VACUUM large;
SELECT served('SELECT sum(n) FROM large', 1);
SELECT blocks FROM ds_cache() WHERE relation = 'large'::regclass;

-- An estimate takes a partition for empty that has got a row since.  Nothing is evicted for it.
CREATE TABLE days (k int, v int) PARTITION BY RANGE (k);
CREATE TABLE past PARTITION OF days FOR VALUES FROM (0) TO (MAXVALUE);
CREATE TABLE tomorrow PARTITION OF days DEFAULT;
INSERT INTO days SELECT i, i / 10 FROM generate_series(1, 50000) i;
VACUUM ANALYZE days;
BEGIN;
DECLARE steps CURSOR FOR SELECT FROM ds_estimate('γ count(*), avg(c) (γ v; count(k) → c (days))');
MOVE steps;
INSERT INTO days VALUES (-1, 0);
MOVE ALL steps;
COMMIT;
SELECT blocks FROM ds_cache() WHERE relation = 'large'::regclass;

-- Many columns are filled in several passes.
SELECT string_agg(format('r %% %s AS c%1$s', i), ', ') AS columns FROM generate_series(1, 40) i \gset
CREATE TABLE broad AS SELECT :columns FROM generate_series(1, 3000) r;
VACUUM broad;
SELECT try('TABLE broad');

-- The test module has its own copy of our code, and needs a session in which ours has not
-- mapped the cache.
\c
SET search_path = cache, public;
SET client_min_messages = warning;
CREATE FUNCTION kernels(query text, OUT kernel text, OUT has_run boolean) RETURNS SETOF record
AS :'module' LANGUAGE c STRICT SET max_parallel_workers_per_gather = 0;
SELECT string_agg(kernel, ', ') FROM kernels($$γ c; sum(p) (σ id > 5 and few like '%' (typed))$$)
WHERE has_run AND kernel ~ 'CACHED|HEAP_SCAN';

DROP SCHEMA cache CASCADE;
DROP ROLE regress_cache_reader;
