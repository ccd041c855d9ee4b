-- States are merged only where SQL might merge them, and as SQL would.
\set schema merging
\i test/sql/begin.sql

-- In one process, with all groups in memory and with few of them.  SQL hashes, so that
-- it takes each group's values in the table's order.
CREATE FUNCTION alone(groups text, calls text) RETURNS text LANGUAGE plpgsql
SET max_parallel_workers_per_gather = 0 SET enable_sort = off SET work_mem = '256MB' AS $$
DECLARE
    theirs text := summary(format('SELECT %s FROM t %s', concat_ws(', ', groups, calls),
                                  'GROUP BY ' || groups), 'text');
    ours text;
    memory text;
BEGIN
    FOREACH memory IN ARRAY '{4MB, 64kB}'::text[] LOOP
        PERFORM set_config('work_mem', memory, true);
        ours := summary(eval(format('γ %s; %s (t)', groups, calls)), 'text');
        IF ours <> theirs THEN
            RETURN format('WRONG in %s: %s should be %s', memory, ours, theirs);
        END IF;
    END LOOP;
    RETURN substring(theirs FROM '\d+ rows|error \w+');
END $$;

CREATE FUNCTION together(groups text, calls text) RETURNS text LANGUAGE sql
RETURN verdict(format('γ %s; %s (t)', groups, calls),
               format('SELECT %s, %s FROM t GROUP BY %1$s', groups, calls), 'text');

CREATE FUNCTION combines(algebra text, workers int) RETURNS boolean LANGUAGE sql
RETURN (SELECT (round -> 'shuffled')::bigint < (round -> 'pairs')::bigint
        FROM (SELECT run(algebra, workers) #> '{rounds, -1}' AS round) r);

-- Grouped by far, a combiner quits, and a key has both a state and pairs.  Grouped by
-- near, it pays all along, and a key has several states.
CREATE TABLE t (id int PRIMARY KEY, few int, far int, near int, v int, f float8, n numeric);
INSERT INTO t
SELECT i, i % 5, i % 9000, i / 3 % 1000, nullif(pick(i, 1, 9), 0),
       pick(i, 2, 1000000) / 7.0::float8, round(1, pick(i, 3, 4))
FROM generate_series(1, 12000) i;
ANALYZE t;

CREATE FUNCTION null_at_7(int, int) RETURNS int LANGUAGE sql STRICT PARALLEL SAFE
RETURN CASE WHEN $2 <> 7 THEN $1 + $2 END;
CREATE FUNCTION fail(int, int) RETURNS int LANGUAGE plpgsql PARALLEL SAFE
AS 'BEGIN RAISE ''combined''; END';

CREATE AGGREGATE lax_sum(int) (sfunc = int4_sum, stype = int8, combinefunc = int8pl,
                               parallel = safe);
CREATE AGGREGATE from_100(int) (sfunc = int4pl, stype = int, initcond = 100,
                                combinefunc = int4pl, parallel = safe);
CREATE AGGREGATE until_7(int) (sfunc = null_at_7, stype = int, combinefunc = int4pl,
                               parallel = safe);
CREATE AGGREGATE never_combined(int) (sfunc = int4pl, stype = int, combinefunc = fail,
                                      parallel = safe);
CREATE AGGREGATE unsafe(int) (sfunc = int4pl, stype = int, initcond = 100,
                              combinefunc = fail);
CREATE AGGREGATE restricted(int) (sfunc = int4pl, stype = int, initcond = 100,
                                  combinefunc = fail, parallel = restricted);
CREATE AGGREGATE listed(anycompatible) (sfunc = array_append, stype = anycompatiblearray,
                                        initcond = '{}', combinefunc = array_cat,
                                        parallel = safe);
CREATE AGGREGATE own_avg(numeric) (
    sfunc = numeric_avg_accum, stype = internal, finalfunc = numeric_avg,
    combinefunc = numeric_avg_combine, serialfunc = numeric_avg_serialize,
    deserialfunc = numeric_avg_deserialize, parallel = safe);
CREATE AGGREGATE own_array(anynonarray) (
    sfunc = array_agg_transfn, stype = internal, finalfunc = array_agg_finalfn,
    finalfunc_extra, finalfunc_modify = read_write, parallel = safe);

-- One process gives just what SQL's does, to the last digit.
SELECT groups, alone(groups, 'lax_sum(v), from_100(v), until_7(v), never_combined(v),
                              from_100(v) filter (where id > 10000),
                              until_7(v) filter (where id > 10000)'),
       alone(groups, 'sum(f), avg(f), sum(f::float4), var_pop(f), corr(f, v), sum(n)'),
       alone(groups, 'min(n), max(n), avg(n), min((v - 4) * 0::float8), max(-f * 0)')
FROM unnest('{NULL, few, far, near}'::text[]) groups;
SELECT groups, alone(groups, 'listed(v)'), alone(groups, 'string_agg(n::text, '','')'),
       alone(groups, 'own_avg(n), own_array(v), unsafe(v)')
FROM unnest('{few, near}'::text[]) groups;

-- Several processes merge.
SET work_mem = '64kB';
SELECT together('far', 'lax_sum(v), own_avg(n), cardinality(listed(v)), sum(n), count(v)');
SELECT together('near', 'lax_sum(v), own_avg(n), cardinality(listed(v)), max(v::text)');
RESET work_mem;
SELECT workers, combines('γ few; lax_sum(v), avg(f) (t)', workers),
       combines('γ few; own_avg(n) (t)', workers)
FROM unnest('{0, 2}'::int[]) workers;

-- But not what SQL keeps out of parallel plans.
SELECT together('few', 'unsafe(v)'), together('few', 'restricted(v)'),
       together('few', 'never_combined(v), count(distinct v)');

-- The aggregate's owner needs no privilege on a function that is not called.
CREATE ROLE regress_dsquery_merging;
ALTER AGGREGATE never_combined(int) OWNER TO regress_dsquery_merging;
REVOKE EXECUTE ON FUNCTION fail FROM PUBLIC;
SELECT alone('few', 'never_combined(v)');

-- A strict function's first input cannot be a state of another type.
CREATE FUNCTION append(text, int) RETURNS text LANGUAGE sql RETURN concat($1, $2);
CREATE AGGREGATE digits(int) (sfunc = append, stype = text);
ALTER FUNCTION append STRICT;
SELECT together('few', 'digits(v)');

-- An average of floats fails where its variance would overflow.
CREATE TABLE u (id int PRIMARY KEY, x float8);
CREATE FUNCTION average(VARIADIC floats float8[]) RETURNS text LANGUAGE sql AS $$
    TRUNCATE u;
    INSERT INTO u SELECT i, x FROM unnest(floats) WITH ORDINALITY f(x, i);
    SELECT verdict('γ avg(x) (u)', 'SELECT avg(x) FROM u');
$$;
SELECT average(1e200, 3e200), average(1e200, 1e200), average(1e153, -1e153),
       average(1e154, -1e154), average('Infinity', 1e200, 3e200),
       average(1e200, 3e200, 'Infinity'), average('NaN', 1e308, 1e308), average('-0');

DROP SCHEMA merging CASCADE;
DROP ROLE regress_dsquery_merging;
