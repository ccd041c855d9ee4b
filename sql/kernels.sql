-- Each fast loop runs where it should, and the general one then does not.
\set schema kernels
\i test/sql/begin.sql
\getenv module DSQUERY_TEST_MODULE

CREATE FUNCTION kernels(query text, OUT kernel text, OUT has_run boolean) RETURNS SETOF record
AS :'module' LANGUAGE c STRICT SET max_parallel_workers_per_gather = 0;

-- Those that run the query, of the kernels whose names match.
CREATE TABLE demanded (kernel text);
CREATE FUNCTION loops(pattern text, query text) RETURNS text LANGUAGE sql
BEGIN ATOMIC
    WITH seen AS (INSERT INTO demanded SELECT kernel FROM kernels(query)
                  WHERE has_run AND kernel ~* pattern RETURNING lower(kernel) AS kernel)
    SELECT coalesce(string_agg(kernel, ', '), 'none') FROM seen;
END;

CREATE TYPE mood AS ENUM ('sad', 'glad');
CREATE TABLE t (id int PRIMARY KEY, i2 smallint, i4 int, i8 bigint, f4 real, f8 float8, d date,
                tm time, ts timestamp, tz timestamptz, u uuid, m mood, n numeric(9, 2),
                free numeric, s text, v varchar(9), c char(4), w tsvector);
INSERT INTO t
SELECT i, k, k, k, k, k, day, '12:00', day, day, md5(k::text)::uuid, 'glad', k, k, k, k, k,
       k::text::tsvector
FROM generate_series(1, 30000) i, LATERAL (SELECT i % 50, date '2020-01-01' + i % 50) x (k, day);
CREATE TABLE few (i4 int PRIMARY KEY, s text);
INSERT INTO few VALUES (1, '1'), (2, NULL);
CREATE TABLE hot (k int, x int);
INSERT INTO hot SELECT 1, i FROM generate_series(1, 10000) i;
ANALYZE t, few, hot;

--
-- Leaves.
--
SELECT loops('_scan|offsets', 'π i4 (t)');
SELECT loops('_scan|offsets', 'σ id = 7 (t)');
SELECT loops('_scan|offsets', 'few');
SELECT loops('_scan', 'σ id < 9 or id > 29990 (t)');
SELECT loops('key_(bitmap|range)', 'π id (t ⋉_{t.i4 = few.i4} few)'),
       loops('key_(bitmap|range)', 'π id (t ⋉_{t.i8 = far} π i4 * 10000000000 -> far (few))');
SELECT loops('sieve', 'π id (t ⋉_{t.i4 = few.i4} few)'), loops('sieve', 'π id (t ⋉_{t.s = few.s} few)');

--
-- Conditions and values.
--
CREATE FUNCTION scalar_loops(query text) RETURNS text LANGUAGE sql
RETURN loops('compare|list|like|substr|logic|choice|integers|^floats|^decimals|direct|interpret', query);

SELECT condition, scalar_loops(format('π id (σ %s (t))', condition))
FROM unnest(ARRAY[
    'i4 < 7', 'i2 >= i8', '7 <> i8', 'd > ''2020-01-09''', 'tm = ''12:00''', 'ts <= ''2020-01-09''',
    'tz < ''2020-01-09''', 'd < date ''2020-01-01'' + interval ''1 month''', 'ts > d',
    'i4 in (1, 2, 3)', 'i4 not in (1, 2, 3, 4, 5, 6, 7, 8, 9)', 'i4 = 1 or i8 = 2 and i2 > 0',
    'n < 7.5', 'n * (1 - n) > n + 2', 'free < 7', 'n in (1, 2.5)', 'f8 < 7', 'f4 * 2 > i4',
    's = ''7''', 'v <> s', 'c = ''7''', 'c in (''7'', ''8'')', 's < ''7'' collate "C"',
    's like ''1%''', 'c not like ''%1%2%''', 'substring(c, 1, 1) in (''1'', ''2'')',
    's is not null', 'i4 + 1 < 7', 'extract(year from d) = 2020', 'extract(day from ts) = 9',
    'm = ''sad''', 's like ''1_''', 'i4 < 7 and s || v = ''11''']) condition;

SELECT items, scalar_loops(format('π id, %s (t)', items))
FROM unnest(ARRAY['s, i4', 'i4::bigint', 'v::text', 'i4 + 1', 'd - 7', 'f8 / 3', 'n * i4 / 100',
                  'case when i4 < 7 then s else v end', 'coalesce(n, 0) + 1', 'nullif(i4, 7)',
                  'upper(s)']) items;

SELECT call, scalar_loops(format('γ m; %s (t)', call))
FROM unnest(ARRAY['sum(case when s like ''1%'' then n * (1 - n) else 0 end)',
                  'count(*) filter (where c = ''7'')', 'max(i4 * i8)', 'avg(n / (free + 7))']) call;

--
-- Keys.
--
SELECT key, loops('key|hash', format('π %s (t)', key))
FROM unnest(ARRAY['i8', 'i4, d', 'i2, m', 'i4, i8', 's', 'c', 'u', 'n', 'w']) key;
SELECT loops('runs', 'γ s; count(*) (hot ⋈_{k = i4} few)');

SELECT loops('presort', 'SELECT sum(i4) OVER (PARTITION BY d ORDER BY id) FROM t'),
       loops('presort', 'SELECT sum(i4) OVER () FROM t');

-- A side that is far larger than its estimate moves to more partitions.
SELECT loops('reshuffle', 't ⋈_{id = x} hot');
SET work_mem = '64kB';
SELECT loops('reshuffle', 't ⋈_{t.id = b.id} (ρ b (σ id + 0 = id (t)))');
RESET work_mem;

--
-- Machines.
--
SELECT query, loops('finite|registers|family', query)
FROM unnest(ARRAY['π i4 (t) ∩ π i4 (few)', 't ⋉_{t.i4 = few.i4} few',
                  't ▷_{t.i4 = few.i4} few']) query;
SELECT nvalues, loops('finite|registers|family', format($$machine {
    automaton values_of(k) {
        map hot(k, x) -> <k : value(x)> where x <= %s;
        family seen holds 100 value(x);
        in q on value(x) if not held in seen -> q, hold in seen;
        in q emit found(k, seen.x);
    }
    result found;
}$$, nvalues)) FROM unnest('{5, 50}'::int[]) nvalues;

--
-- Joiners.
--
SELECT query, loops('join|repeat', query)
FROM unnest(ARRAY['t ⋈_{t.i4 = few.i4} few', 'σ x < 9 (hot) ⋈_{k = i4} t',
                  'hot ⋉_{k = i4 and x < id} t']) query;
SET work_mem = '64kB';
SELECT loops('scouts', 'hot ⋉_{k = k2 and x - y < 0} ρ k2, y (hot)');
RESET work_mem;
SELECT loops('ranges', 'hot ⋈_{k = k2 and x between y and y + 1} ρ k2, y (hot)');

--
-- Aggregates.
--
SELECT loops, string_agg(call, ' ' ORDER BY call)
FROM (SELECT format('%s(%s)', name, argument)
      FROM (VALUES ('{sum, avg}'::text[], '{i2, i4, i8, f4, f8, n, n * (1 - n), free}'::text[]),
                   ('{min, max}', '{i2, i4, i8, f4, f8, n, d, ts, tz, s}'),
                   ('{bit_or, bit_and}', '{i4, i8}'),
                   ('{count}', '{*, s}'),
                   ('{array_agg}', '{i4, i4 order by s}')) x (names, arguments),
           unnest(names) name, unnest(arguments) argument) x (call),
     loops('agg', format('γ m; %s (t)', call))
GROUP BY loops ORDER BY loops;
SELECT loops('agg', 'machine { fold f(m) { map all t -> <m : v(i4)>;
    on v(x) compute array_agg(distinct x) as xs; emit sets(m, xs); } result all sets; }');

--
-- Loops.
--
SELECT loops('loop|shelf', 'recursive r = π id -> at t ∪ π i4 (r ⋈ at = id t); r');
SELECT loops('loop|shelf', 'recursive r = π 777 -> at {()} ∪ π i4 (r ⋈ at = id t); r');
SET work_mem = '64kB';
SELECT loops('loop|shelf', 'recursive r = π 1 -> n {()} ∪ π x + 1 (r ⋈ n = x hot); r');
RESET work_mem;

-- Every kernel has been seen to run, but for those that test/t/buffers.pl and cache.sql demand.
SELECT kernel FROM kernels('few') WHERE kernel !~ 'BUFFER_GUESS|CACHED' EXCEPT TABLE demanded;

DROP SCHEMA kernels CASCADE;
