-- Aggregates give SQL's values, types and errors, with 0, 1 and 4 workers.
\set schema aggregates
\i test/sql/begin.sql

-- The calls over t as a whole, and for each g.
CREATE FUNCTION folds(calls text, compare text DEFAULT 'both') RETURNS text LANGUAGE sql
RETURN concat_ws(', ',
    verdict(format('γ ; %s (t)', calls), format('SELECT %s FROM t', calls), compare),
    verdict(format('γ g; %s (t)', calls), format('SELECT g, %s FROM t GROUP BY g', calls),
            compare));

--
-- The tight loops.  There is a group for each value, one for each two, and one of NULLs.
--
CREATE FUNCTION edges(type text, calls text, VARIADIC literals text[]) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    verdicts text;
BEGIN
    EXECUTE format('CREATE TABLE t (id serial PRIMARY KEY, g int, x %1$s);
        WITH v AS (SELECT * FROM unnest(%2$L::%1$s[] || NULL::%1$s) WITH ORDINALITY v(x, i))
        INSERT INTO t (g, x) SELECT a.i * 100 + b.i, unnest(ARRAY[a.x, b.x])
        FROM v a JOIN v b ON a.i <= b.i, generate_series(1, 40)', type, literals);
    verdicts := folds(calls, CASE WHEN type ~ '^float|^numeric$' AND calls ~ 'min'
                                  THEN 'value' ELSE 'both' END);
    DROP TABLE t;
    RETURN verdicts;
END $$;
\set sums 'count(*), count(x), sum(x), avg(x)'
\set extremes 'min(x), max(x)'
\set all :sums ',' :extremes

SELECT edges('int2', :'all', '0', '-1', '32767', '-32768');
SELECT edges('int4', :'all', '0', '-1', '2147483647', '-2147483648');
SELECT edges('int8', :'all', '0', '-1', '9223372036854775807', '-9223372036854775808');
SELECT edges('float4', :'sums', '0', '-0', '1.5', '-2', 'NaN', 'Infinity', '-Infinity');
SELECT edges('float8', :'sums', '0', '-0', '1.5', '-2', 'NaN', 'Infinity', '-Infinity');
SELECT edges('float4', :'extremes', '0', '-1e-45', '3e38', 'NaN', 'Infinity', '-Infinity');
SELECT edges('float8', :'extremes', '0', '-5e-324', '1e308', 'NaN', 'Infinity', '-Infinity');
SELECT edges('numeric(10,2)', :'all', '0', '0.01', '-0.01', '99999999.99', '-5', 'NaN');
SELECT edges('numeric(18,0)', :'all', '0', '10000', '999999999999999999', '-999999999999999999');
SELECT edges('numeric(18,18)', :'all', '0', '1e-18', '-0.999999999999999999', '0.5');
SELECT edges('numeric(19,3)', :'all', '0.001', '9999999999999999.999', '-1');
SELECT edges('numeric(38,5)', :'all', '0.00001', repeat('9', 33), '-' || repeat('9', 33));
SELECT edges('numeric(60,30)', :'all', '1e-30', '1e29', 'NaN');
SELECT edges('numeric(3,-2)', :'all', '0', '100', '-99900');
SELECT edges('numeric(2,5)', :'all', '0', '0.00099', '-0.00001');
SELECT edges('numeric', :'sums', '1', '1.000', '1e-40', '1e40', 'NaN', 'Infinity', '-Infinity');
SELECT edges('numeric', :'extremes', '1', '1.000', '-1e40', 'NaN', 'Infinity', '-Infinity');
SELECT edges('date', :'extremes', '2000-01-01', '1999-12-31', 'infinity', '-infinity');
SELECT edges('timestamp', :'extremes', '2000-01-01', '1999-12-31', 'infinity', '-infinity');
SELECT edges('oid', :'extremes', '0', '1', '4294967295');
SELECT edges('text', :'extremes', '', 'a', 'B', repeat('z', 300));
SELECT edges('interval', :'sums', '1 day', '-1 mon', '1 second');
SELECT edges('bool', 'bool_and(x), bool_or(x), every(x)', 't', 'f');

-- Overflow is an error.
SELECT edges('float4', 'sum(x)', '3e38');
SELECT edges('float8', 'sum(x)', '1e308');
SELECT edges('float8', 'avg(x)', '1e308');
SELECT edges('money', 'sum(x)', '90000000000000000');
SELECT edges('numeric', 'sum(x)', '9e131071');

--
-- Any aggregate.
--
CREATE TABLE t (id int PRIMARY KEY, g int, x int, n numeric(8,2), w text);
SELECT folds('count(*), sum(x), avg(n), max(w), array_agg(x), count(distinct x)');

INSERT INTO t SELECT i, nullif(pick(i, 1, 30), 0), nullif(pick(i, 2, 50), 0),
                     pick(i, 3, 10000) / 100.0, 'w' || nullif(pick(i, 4, 200), 0)
FROM generate_series(1, 5000) i;
ANALYZE t;

-- States that are arrays, and internal states that can be serialised.
SELECT folds('stddev(x), var_pop(n), var_samp(id::int8), regr_count(x, id), bit_xor(x)');
SELECT folds('round(corr(x, id)::numeric, 8), round(stddev(x::float8)::numeric, 8)');

-- Internal states that cannot be, in some or all versions.
SELECT folds('cardinality(array_agg(x)), length(string_agg(w, '','')), count(*)');
SELECT folds('jsonb_array_length(jsonb_agg(w)), jsonb_object_agg(id, w)');

SELECT folds('count(distinct x), sum(distinct x), avg(distinct n), count(distinct w), sum(x)');
SELECT folds('count(*) filter (where x > 25), sum(n) filter (where w like ''w1%''),
              min(x) filter (where false), count(distinct w) filter (where x < 5)');
SELECT folds('sum(100 / (x - 1)) filter (where x <> 1)');
SELECT folds('sum(100 / (x - 1))');
SELECT folds('array_agg(x order by x desc nulls last, id), string_agg(w, ''-'' order by id),
              array_agg(distinct w order by w), jsonb_agg(n order by id) filter (where x = 3)');
SELECT folds('percentile_cont(0.5) within group (order by x),
              percentile_disc(0.9) within group (order by w desc),
              mode() within group (order by x), rank(7) within group (order by x),
              cume_dist(7, ''w5'') within group (order by x, w)');
SELECT folds('percentile_disc(''{0.25, 0.75}''::float8[]) within group (order by n)');
SELECT verdict('γ g; rank(g) within group (order by x) (t)',
               'SELECT g, rank(g) WITHIN GROUP (ORDER BY x) FROM t GROUP BY g');

-- Expressions in and around aggregates, and as groups.
SELECT folds('sum(x * n), max(x) - min(x), sum(x) / count(*), sum(x), sum(x), count(1)');
SELECT verdict('γ x % 3, upper(w); sum(n) (t)',
               'SELECT x % 3, upper(w), sum(n) FROM t GROUP BY 1, 2');
SELECT verdict('γ c; count(*) (γ w; count(*) → c (t))',
               'SELECT c, count(*) FROM (SELECT count(*) c FROM t GROUP BY w) t GROUP BY c');

-- A projection below the grouping is a set.
SELECT verdict('γ g; sum(x) (π g, x (t))',
               'SELECT g, sum(x) FROM (SELECT DISTINCT g, x FROM t) t GROUP BY g');

-- A function that returns a set counts every occurrence.
SELECT verdict($$ γ regexp_split_to_table(w, '') → c; count(*), sum(x) (t) $$,
               $$ SELECT c, count(*), sum(x) FROM t, regexp_split_to_table(w, '') c GROUP BY c $$);
SELECT verdict('π generate_series(1, x), generate_series(g, 3) (t)',
               'SELECT DISTINCT generate_series(1, x), generate_series(g, 3) FROM t');

--
-- Users' aggregates.
--
CREATE FUNCTION longer(text, text) RETURNS text LANGUAGE sql STRICT PARALLEL SAFE
RETURN CASE WHEN (length($1), $1) > (length($2), $2) THEN $1 ELSE $2 END;
CREATE FUNCTION count_null(bigint, anyelement) RETURNS bigint LANGUAGE sql PARALLEL SAFE
AS 'SELECT $1 + ($2 IS NULL)::int';
CREATE FUNCTION add_new(anyarray, anyelement) RETURNS anyarray
LANGUAGE plpgsql STRICT PARALLEL SAFE
AS 'BEGIN IF NOT $2 = ANY ($1) THEN $1 := $1 || $2; END IF; RETURN $1; END';
CREATE FUNCTION sorted(anyarray) RETURNS anyarray LANGUAGE sql PARALLEL SAFE
AS 'SELECT array_agg(DISTINCT e ORDER BY e) FROM unnest($1) e';
CREATE FUNCTION unsafe_add(bigint, int) RETURNS bigint LANGUAGE plpgsql STRICT AS $$
BEGIN
    RETURN $1 + $2;
EXCEPTION WHEN OTHERS THEN
    RETURN NULL;
END $$;

-- The first value is the state; a function that sees NULLs; an expanded, polymorphic
-- state; no way to merge; a start that is not neutral; not safe in parallel mode.
CREATE AGGREGATE longest(text) (sfunc = longer, stype = text, combinefunc = longer,
                                parallel = safe);
CREATE AGGREGATE nulls(anyelement) (sfunc = count_null, stype = bigint, initcond = 0,
                                    combinefunc = int8pl, parallel = safe);
CREATE AGGREGATE members(anyelement) (sfunc = add_new, stype = anyarray, initcond = '{}',
                                      finalfunc = sorted, parallel = safe);
CREATE AGGREGATE offset_sum(int) (sfunc = int84pl, stype = bigint, initcond = 1000,
                                  parallel = safe);
CREATE AGGREGATE unsafe_sum(int) (sfunc = unsafe_add, stype = bigint, initcond = 0);

SELECT folds('longest(w), nulls(w), nulls(x)');
SELECT folds('members(x), members(w), offset_sum(x), longest(distinct w)');
SELECT folds('unsafe_sum(x), sum(x)');

-- These borrow the functions of built-in aggregates, and must not be taken for them.
CREATE AGGREGATE sum(text) (sfunc = text_larger, stype = text, parallel = safe);
CREATE AGGREGATE at_least_40(int) (sfunc = int4larger, stype = int, initcond = 40,
                                   combinefunc = int4larger, parallel = safe);
CREATE AGGREGATE minus_count(*) (sfunc = int8inc, stype = bigint, initcond = 0,
                                 combinefunc = int8pl, finalfunc = int8um, parallel = safe);
SELECT folds('sum(w), at_least_40(x % 45), minus_count(*)');

--
-- Combiners: a process shuffles one pair for each of its groups.
--
CREATE TABLE visits (id bigint PRIMARY KEY, amount numeric(10,2) NOT NULL, kind int NOT NULL);
INSERT INTO visits SELECT i, pick(i, 5, 100000) / 100.0, pick(i, 6, 8)
FROM generate_series(1, 100000) i;
ANALYZE visits;
CREATE FUNCTION shuffled(algebra text, workers int) RETURNS bigint LANGUAGE sql
RETURN (run(algebra, workers) #> '{rounds, 0, shuffled}')::bigint;

SELECT workers,
       shuffled('γ kind; count(*), sum(amount) (visits)', workers) <= 8 * (workers + 1)
FROM unnest('{0, 1, 4}'::int[]) workers;

-- Where states cannot be merged, the values travel.
SELECT shuffled('γ kind; mode() within group (order by amount) (visits)', 4);

-- Where there is nothing to combine, the answer is still right.
SELECT verdict('γ id / 2; count(*), sum(amount) (visits)',
               'SELECT id / 2, count(*), sum(amount) FROM visits GROUP BY 1', 'text');

DROP SCHEMA aggregates CASCADE;
