-- A run makes do with the shared segments and the workers that the server has left.
\set schema segments
\i test/sql/begin.sql
\getenv module DSQUERY_TEST_MODULE
CREATE FUNCTION take_segments(spared int) RETURNS void LANGUAGE c STRICT AS :'module';
CREATE FUNCTION free_segments() RETURNS int LANGUAGE c AS :'module';

CREATE TABLE one (id int PRIMARY KEY);
CREATE TABLE r (a int PRIMARY KEY, b int, w text);
CREATE TABLE s (b int PRIMARY KEY, c int);
INSERT INTO one VALUES (1);
INSERT INTO r SELECT i, pick(i, 1, 60000), md5(i::text) FROM generate_series(1, 40000) i;
INSERT INTO s SELECT i * 3, i % 100 FROM generate_series(1, 18000) i;
CREATE TEMP TABLE local AS TABLE s;
ANALYZE one, r, s, local;
SET min_parallel_table_scan_size = 0;
SET max_parallel_workers_per_gather = 2;
SET max_parallel_workers = 8;
SET dsquery.enable_replication = off;

--
-- Segments run out at each point: the run's own, the first for pairs, and later ones.
-- PostgreSQL needs some meanwhile, for the session's record types.
--
CREATE FUNCTION with_segments(spared int, algebra text, native text,
                              OUT is_right boolean, OUT workers int) LANGUAGE plpgsql AS $$
DECLARE
    theirs record := summary(native, 'text');
    ours record;
BEGIN
    PERFORM take_segments(spared);
    ours := summary(eval(algebra), 'text');
    is_right := ours::text = theirs::text;
    workers := launched(algebra, 2);
    RAISE sqlstate 'P0002';
EXCEPTION WHEN no_data_found THEN
END $$;
SELECT bool_and(is_right), min(workers), max(workers)
FROM generate_series(0, 8) spared, with_segments(spared,
    'π a, row(a, b)::text → ab, repeat(w, 1000) → w σ a % 1000 = 0 (r)',
    'SELECT a, row(a, b)::text, repeat(w, 1000) FROM r WHERE a % 1000 = 0');
SELECT free_segments() AS at_first \gset
SELECT spared, t.* FROM generate_series(3, 7) spared, with_segments(spared,
    'γ w; count(*) (r ⋈ s ⋉ local)',
    'SELECT w, count(*) FROM r JOIN s USING (b) GROUP BY w') t;
SELECT free_segments() = :at_first;

--
-- Runs that are over hold few segments, however many are still being read.
--
CREATE FUNCTION held_by(calls int, algebra text, OUT nrows bigint, OUT held int)
LANGUAGE plpgsql AS $$
BEGIN
    held := free_segments();
    EXECUTE format('SELECT n, $1 - free_segments() FROM (SELECT count(s) n FROM (%s) s) t',
                   (SELECT string_agg(eval(algebra), ' UNION ALL ')
                    FROM generate_series(1, calls)))
    INTO nrows, held USING held;
END $$;
SET max_parallel_workers_per_gather = 1;
SELECT * FROM held_by(30, 'one');
SELECT held AS by_four FROM held_by(4, 'τ w (r)') \gset
SELECT nrows, held <= 2 * :by_four FROM held_by(12, 'τ w (r)');
SELECT held AS by_four FROM held_by(4, 'π a, b (r)') \gset
SELECT nrows, held > 0, held <= :by_four + 4 FROM held_by(12, 'π a, b (r)');

-- A result that has been moved can be on file, and be read again.
SET work_mem = '64kB';
BEGIN;
DECLARE c1 CURSOR FOR SELECT t IS NOT NULL FROM ds_eval('r') t;
DECLARE c2 CURSOR FOR SELECT t IS NOT NULL FROM ds_eval('r') t;
DECLARE c3 CURSOR FOR SELECT t IS NOT NULL FROM ds_eval('r') t;
DECLARE c4 CURSOR FOR SELECT t IS NOT NULL FROM ds_eval('r') t;
DECLARE c5 SCROLL CURSOR FOR SELECT sum(a), count(DISTINCT w) FROM ds_eval('r');
FETCH c1; FETCH c2; FETCH c3; FETCH c4; FETCH c5;
MOVE ABSOLUTE 0 IN c5;
FETCH c5;
ROLLBACK;
RESET work_mem;
SELECT free_segments() = :at_first;

--
-- The budget is that of the processes that run.  This session takes the workers
-- itself, for a parallel query that calls ours.
--
CREATE TABLE big (a int PRIMARY KEY, w text);
INSERT INTO big SELECT i, md5(i::text) FROM generate_series(1, 80000) i;
CREATE TABLE busy WITH (parallel_workers = 8) AS SELECT generate_series(1, 100000) id;
ANALYZE big, busy;
CREATE FUNCTION report(algebra text) RETURNS jsonb LANGUAGE plpgsql PARALLEL RESTRICTED
SET max_parallel_workers_per_gather = 8 SET work_mem = '1MB' SET hash_mem_multiplier = 1
AS $$ BEGIN RETURN (SELECT r::jsonb FROM ds_explain(algebra, true, 'json') r); END $$;
CREATE FUNCTION while_busy(hogs int) RETURNS jsonb LANGUAGE plpgsql
SET max_parallel_workers_per_gather = 0 SET parallel_setup_cost = 0
SET parallel_tuple_cost = 0 SET parallel_leader_participation = off AS $$
DECLARE
    result jsonb;
BEGIN
    PERFORM set_config('max_parallel_workers_per_gather', hogs::text, true);
    -- The OFFSET keeps the limit from the workers, who would leave after their first row.
    EXECUTE 'SELECT report(left(''π w (big)'', id + 9)) FROM (TABLE busy OFFSET 1) t LIMIT 1'
    INTO result;
    RETURN result;
END $$;
SELECT r -> 'workers_planned', r -> 'workers_launched',
       (r -> 'peak_memory')::bigint < 2 * 1024 * 1024 * greatest((r -> 'workers_launched')::int, 1)
FROM unnest('{8, 6}'::int[]) hogs, while_busy(hogs) r;

DROP SCHEMA segments CASCADE;
