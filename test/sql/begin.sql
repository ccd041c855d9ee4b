\set ECHO none
-- Opens a pg_regress script: makes the schema that :schema names, with the functions
-- below in it, and prints results bare.
\pset format unaligned
\pset tuples_only on
\pset null NULL
\set SHOW_CONTEXT never
SET client_min_messages = warning;
SET jit = off;
CREATE SCHEMA :schema;
GRANT USAGE ON SCHEMA :schema TO PUBLIC;
SET search_path = :schema, public;

CREATE FUNCTION eval(algebra text) RETURNS text LANGUAGE sql
RETURN format('SELECT * FROM ds_eval(%L)', algebra);

-- A query's rows, in a form that can be compared: by "value", with the columns' own
-- types and equality; by a checksum of their "text"; or by "both".
CREATE FUNCTION summary(query text, compare text) RETURNS record LANGUAGE plpgsql AS $$
DECLARE
    result record;
BEGIN
    EXECUTE format('SELECT format(''%%s rows'', count(*)) AS outcome, %s, %s
                    FROM (SELECT ROW(t.*) AS r FROM (%s) t OFFSET 0) t',
        CASE WHEN compare <> 'text' THEN 'array_agg(r ORDER BY r)' ELSE '0' END,
        CASE WHEN compare <> 'value' THEN 'sum(hashtextextended(r::text, 0))' ELSE '0' END,
        query) INTO result;
    RETURN result;
EXCEPTION WHEN OTHERS THEN
    SELECT 'error ' || SQLSTATE AS outcome, SQLERRM AS message INTO result;
    RETURN result;
END $$;

-- Launching workers takes most of a small query's time, so a script that is not about how
-- they share the work sets fewer.
\if :{?worker_counts}
\else
\set worker_counts '{0, 1, 4}'
\endif

-- "N rows" or "error SQLSTATE", if that is what native SQL gives and the algebra gives
-- the same with each number of workers.  Anything else begins with WRONG.
CREATE FUNCTION verdict(algebra text, native text, compare text DEFAULT 'both',
                        worker_counts text[] DEFAULT :'worker_counts')
RETURNS text LANGUAGE plpgsql
SET max_parallel_workers_per_gather = 0 SET min_parallel_table_scan_size = 0 AS $$
DECLARE
    theirs record := summary(native, compare);
    ours record;
    same boolean;
    workers text;
BEGIN
    FOREACH workers IN ARRAY worker_counts LOOP
        PERFORM set_config('max_parallel_workers_per_gather', workers, true);
        ours := summary(eval(algebra), compare);
        same := ours.outcome = theirs.outcome;
        IF same AND ours.outcome NOT LIKE 'error%' THEN
            EXECUTE 'SELECT $1 IS NOT DISTINCT FROM $2' INTO same USING ours, theirs;
        END IF;
        IF NOT same THEN
            RETURN format('WRONG with %s workers: %s should be %s', workers,
                          left(ours::text, 400), left(theirs::text, 400));
        END IF;
    END LOOP;
    RETURN theirs.outcome;
END $$;

-- What a run cost.
CREATE FUNCTION run(algebra text, workers int) RETURNS jsonb LANGUAGE plpgsql
SET max_parallel_workers_per_gather = 0 SET min_parallel_table_scan_size = 0 AS $$
BEGIN
    PERFORM set_config('max_parallel_workers_per_gather', workers::text, true);
    RETURN (SELECT report::jsonb FROM ds_explain(algebra, true, 'json') report);
END $$;

CREATE FUNCTION launched(algebra text, workers int) RETURNS int LANGUAGE sql
RETURN (run(algebra, workers) -> 'workers_launched')::int;

-- The process that evaluates a row.
CREATE FUNCTION pid(anyelement) RETURNS int LANGUAGE plpgsql STABLE PARALLEL SAFE
AS 'BEGIN RETURN pg_backend_pid(); END';

-- Rows that look random and are the same everywhere.
CREATE FUNCTION pick(i bigint, seed int, below bigint) RETURNS int LANGUAGE sql IMMUTABLE
RETURN abs(hashint8extended(i, seed) % below);
\set ECHO all
