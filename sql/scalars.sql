-- Our loops for scalar expressions give PostgreSQL's values, display scales and errors.
\set schema scalars
\set worker_counts '{0, 1}'
\i test/sql/begin.sql

CREATE FUNCTION one_of(i int, seed int, choices anyarray) RETURNS anyelement LANGUAGE sql IMMUTABLE
AS 'SELECT choices[1 + pick(i, seed, cardinality(choices))]';

-- Values that the loops take, in several batches.  A tenth of each column is NULL.
CREATE TABLE usual (id int PRIMARY KEY, i2 smallint, i4 int, i8 bigint, f4 real, f8 float8, b boolean,
                    n numeric(9, 2), free numeric, d date, ts timestamp, s text, v varchar(20), c char(12));
CREATE FUNCTION maybe(i int, seed int, value anyelement) RETURNS anyelement LANGUAGE sql IMMUTABLE
AS 'SELECT CASE WHEN pick(i, 100 + seed, 10) > 0 THEN value END';
INSERT INTO usual
SELECT i, maybe(i, 1, pick(i, 1, 21) - 10), maybe(i, 2, pick(i, 2, 2001) - 1000),
       maybe(i, 3, pick(i, 3, 2000000001) - 1000000000),
       maybe(i, 4, (pick(i, 4, 201) - 100) / 7.0), maybe(i, 5, (pick(i, 5, 2001) - 1000) / 3.0),
       maybe(i, 6, pick(i, 6, 2) = 0),
       maybe(i, 7, (pick(i, 7, 20001) - 10000) * one_of(i, 8, '{0, 0.01, 0.5, 1, 100}'::numeric[])),
       maybe(i, 9, round((pick(i, 9, 200001) - 100000) / 977.0, pick(i, 10, 6))),
       maybe(i, 11, day), maybe(i, 12, day + one_of(i, 12, '{0, 0, -1 us, 5 h, 400 d}'::interval[])),
       maybe(i, 13, one_of(i, 13, words) || one_of(i, 14, words) || one_of(i, 15, words)),
       maybe(i, 16, one_of(i, 16, words)), maybe(i, 17, one_of(i, 17, words))
FROM generate_series(1, 2500) i,
     LATERAL (SELECT one_of(i, 18, '{2000-01-01, 1996-02-29, 0001-01-01}'::date[]) + pick(i, 11, 9) - 4,
                     '{"", " ", a, "a ", " a", ab, abab, é, éaé, %, _, \\, abcdefgh, "abcdefghijk "}'::text[])
         x (day, words);

-- The same, with a few values that they decline or that lie at a limit.
CREATE TABLE rare (LIKE usual INCLUDING ALL);
INSERT INTO rare TABLE usual;
INSERT INTO rare
SELECT 2500 + i, one_of(i, 1, '{-32768, 32767, -1, 0}'::int2[]),
       one_of(i, 2, '{-2147483648, 2147483647, -1, 0}'::int4[]),
       one_of(i, 3, '{-9223372036854775808, 9223372036854775807, -1, 0}'::int8[]),
       one_of(i, 4, '{NaN, Infinity, -Infinity, -0, 3e38, 1e-44}'::float4[]),
       one_of(i, 5, '{NaN, Infinity, -Infinity, -0, 1e308, 1e-320}'::float8[]), true,
       one_of(i, 6, '{NaN, 9999999.99, -9999999.99, 0.01}'::numeric[]),
       one_of(i, 7, '{NaN, Infinity, -Infinity, 1e30, 1e-30, 1e-70, 999999999999999999,
                      0.000000000000000001, 1.500000000000000000000000}'::numeric[]),
       one_of(i, 8, '{infinity, -infinity, 5874897-12-31, 294277-01-01, 4714-11-24 BC}'::date[]),
       one_of(i, 9, '{infinity, -infinity, 294276-12-31 23:59:59.999999, 4714-11-24 BC}'::timestamp[]),
       repeat('ab', one_of(i, 10, '{1, 100, 5000, 200000}'::int[])), 'ab', 'ab'
FROM generate_series(1, 120) i;
ANALYZE usual, rare;

CREATE FUNCTION on_both(algebra text, native text, item text) RETURNS text LANGUAGE sql
RETURN format('%s, %s', verdict(format(algebra, item, 'usual'), format(native, item, 'usual'), 'text'),
              verdict(format(algebra, item, 'rare'), format(native, item, 'rare'), 'text'));
CREATE FUNCTION as_value(item text) RETURNS text LANGUAGE sql
RETURN on_both('π id, %s (%s)', 'SELECT id, %s FROM %s', item);
CREATE FUNCTION as_condition(item text) RETURNS text LANGUAGE sql
RETURN on_both('π id (σ %s (%s))', 'SELECT id FROM %2$s WHERE %1$s', item);
CREATE FUNCTION as_aggregate(item text) RETURNS text LANGUAGE sql
RETURN on_both('γ i2; %s (%s)', 'SELECT i2, %s FROM %s GROUP BY i2', item);

--
-- Integers, floats and dates.
--
SELECT item, as_value(item) FROM unnest(ARRAY[
    'i2 + i2', 'i2 - i4', 'i4 * i4', 'i8 + i4', 'i8 * i8', '-i2', '-i8', 'i4 / 7', 'i8 % -7',
    'i4 / -1', 'i8 / -1', 'i8 % -1', 'i2 / i4', 'i4 % i2', 'i4::int2', 'i8::int4', 'i4::int2 * 100::int2',
    'abs(i4) + 1', 'hashtext(v) / 2',
    'f4 + f4', 'f4 * f4', 'f4 / 3::real', 'f8 - f4', 'f8 * f8', 'i4::float8 / i2', '1e-300::float8 * f8 * 1e-300',
    'i8 + 0.5::float8', 'd + i2', 'd - 1', 'd - date ''2000-01-01''',
    'extract(year from d)', 'extract(month from d)', 'extract(year from ts)', 'extract(day from ts)',
    'extract(dow from d) + 1']) item;

--
-- Numerics.
--
SELECT item, as_value(item) FROM unnest(ARRAY[
    'n + free', 'n - 1', '-free', 'n * free', 'n * (1 - n) * (1 + free)', 'n * n * n * n', 'free * 1.000',
    'i8 * n', 'free * 1e-17', 'n / 100', 'free / -0.25', 'i4 / 8.0', 'n / 3', 'n / free', 'n / 3 + free',
    'round(free, 2)', 'round(n, 5)', 'round(n, -1)', 'free::numeric(5, 2)', 'n::numeric(5, 1)',
    '(i4 * 1.5)::int4', 'n::int8', 'free::float8', 'n + ''NaN''', 'abs(n) - free']) item;

--
-- Choices.  An arm fails only for the rows that take it.
--
SELECT item, as_value(item) FROM unnest(ARRAY[
    'case when i2 <> 0 then 100 / i2 end', 'case when i2 = 0 then 0 else 100 / i2 end',
    'case when i2 >= 0 then 100 / i2 end', 'case when i2 = 0 then 0 when 100 / i2 > 20 then 1 end',
    'case when free <> 0 then n / free else 0 end', 'case when b then n when not b then free * 2 else 0.000 end',
    'case i2 when 1 then s when 2 then ''two'' else v end', 'case c when ''a'' then 1 when ''ab'' then 2 end',
    'case i2 + 1 when 1 then f4 else f8 end', 'case when b then upper(v) else s end',
    'coalesce(i2, i4, i8)', 'coalesce(n, free, 0) + 1', 'coalesce(i2, 1 / coalesce(i2, 1))', 'coalesce(c, v)',
    'nullif(i2, 0)', '100 / nullif(i2, 0)', 'nullif(free, 0) * 2', 'nullif(c, ''a'')',
    'substring(s, 2, 3)', 'substr(c, 1, 2)', 'substring(v, 9, 64)', 'substring(s, 0, 2)']) item;

--
-- Conditions, which choose rows and are values too.
--
SELECT item, as_condition(item), as_value(item) FROM unnest(ARRAY[
    'i2 < i4', '0 >= i8', 'i4 <> 0', 'i4 <= 5000000000', 'i8 > 9223372036854775807',
    'i8 < -9223372036854775808', 'b = (i2 > 0)', 'f4 < f8', 'f8 = 0', 'f4 >= ''NaN''',
    'n < free', 'n = 50', 'free > 0.005', '1.5 = free', 'n <= 1e17', 'n < 1e30',
    'd < ts', 'd <= timestamp ''1996-03-01''', 'd < timestamp ''infinity''',
    'd = ts', 'ts <= d', 'd >= timestamp ''2000-01-01 00:00:01''', 'd < timestamptz ''2000-01-01''',
    'i2 in (1, -2, 3)', 'i2 not in (1, -2, 3)', 'i2 in (1, null)', 'i2 not in (1, null)',
    'i8 = any (''{-1, 0}''::int2[])', 'i2 < all (''{3, 5}'')', 'i2 = any (''{}'')', 'n in (0, 50.0, 0.01)',
    'c = ''a''', 'c <> ''''', 'c::text = ''a ''', 'v = ''a ''', 'c = v', 's = c', 's <> v',
    'c in (''a '', '' '', ''abcdefghijk'', ''é'')', 's not in (''a'', ''abab'', '''')',
    's in (''a'', ''b'', ''ab'', ''aa'', ''aé'', ''%'', ''a a'', ''abab'', ''aba'', ''ababab'')',
    's < v collate "C"', 'c >= ''a'' collate "C"',
    's like ''a%''', 's like ''%ab''', 's not like ''%a%é%''', 's like ''ab%ab''', 's like ''%fgh%ijk%''',
    's like ''''', 's like ''%%''', 's like ''%\%%''', 's like ''%\\''', 's like ''_a%''', 's like ''a\''',
    'c like ''a''', 'c like ''%  ''', 'c::text like ''%a''', 'substring(c, 1, 2) in (''a'', ''ab'')',
    'b', 'not b', 'b is not true', '(i2 > 0) is unknown', 'n is null', 'i4 + 1 is not null',
    'b or i2 > 0 and n < 0', 'not (b and i2 > 0 or s = ''a'')', 'i2 = 0 or 100 / i2 > 20',
    'b or i2 <> 0 and 100 / i2 > 20', 'b or nullif(i2, 0) > 0 and 100 / i2 > 20',
    'nullif(i2, 0) + 100 / i2 > 0']) item;

--
-- Aggregates' arguments and filters.  Scales differ between rows, batches and processes.
--
SELECT item, as_aggregate(item) FROM unnest(ARRAY[
    'sum(free), avg(free), min(n), max(n), count(n)', 'sum(n), sum(n * (1 - free)), avg(n * n * n)',
    'sum(case when b then n else 0 end), sum(case when id > 2000 then free * 0.001 else i4 end)',
    'sum(case when id < 1500 then i8 * 1000000.0 else 1e-9 end)', 'avg(n / 3), sum(n / 100)',
    'sum(case when id <= 2500 then n when i2 = 32767 then 1e30 else 1 end), sum(n + 1e30 * (id / 2501))',
    'sum(i4 * 2), max(i8 - i4)', 'sum(100 / i2)', 'sum(100 / i2) filter (where i2 <> 0)',
    'sum(n) filter (where b), sum(n), avg(n) filter (where n > 0)',
    'count(n + 1), count(upper(s)), count(nullif(c, ''a''))', 'min(f4 * 2), max(d + 1)']) item;

--
-- As keys, strings of char(n) are equal whatever their padding.
--
CREATE TABLE padded AS SELECT id, (s || repeat(' ', id % 20))::bpchar AS p FROM rare;
SELECT verdict('γ p; count(*) (padded)', 'SELECT p, count(*) FROM padded GROUP BY p', 'value'),
       verdict('π id (padded ⋉_{p = c} π c (usual))', 'SELECT id FROM padded WHERE p IN (SELECT c FROM usual)');

-- A join repeats a key's very Datums in neighbouring rows.
CREATE TABLE runs AS SELECT i / 20 AS k, i AS x FROM generate_series(1, 20000) i;
ANALYZE runs;
SELECT verdict('γ s, n; count(*), sum(x) (runs ⋈_{k = id} usual)',
               'SELECT s, n, count(*), sum(x) FROM runs JOIN usual ON k = id GROUP BY s, n'),
       verdict('π s, v (runs ⋈_{k = id} usual)', 'SELECT DISTINCT s, v FROM runs JOIN usual ON k = id'),
       verdict('π x ((runs ⋈_{k = id} usual) ⋉_{s = p::text} π p (padded))',
               'SELECT x FROM runs JOIN usual ON k = id WHERE s IN (SELECT p::text FROM padded)');

--
-- A volatile function is called once for each row, though a loop would have declined.
--
CREATE SEQUENCE calls;
SELECT count(*), currval('calls') FROM ds_eval('π id (σ nextval(''calls'') * 0 + free < 1e40 (rare))');
SELECT count(*) FROM rare WHERE free < 1e40;

DROP SCHEMA scalars CASCADE;
