-- A call gives the same rows wherever a statement puts it.
\set schema contexts
\i test/sql/begin.sql

CREATE TABLE r (a int PRIMARY KEY, b int);
CREATE TABLE s (b int PRIMARY KEY, c int);
INSERT INTO r SELECT i, i % 100 FROM generate_series(1, 5000) i;
INSERT INTO s SELECT i * 2, i FROM generate_series(1, 100) i;
ANALYZE r, s;

-- Run the script with no workers, and then with two.
SET min_parallel_table_scan_size = 0;
SET max_parallel_workers_per_gather = 0;
\i test/sql/contexts.sql
SET max_parallel_workers_per_gather = 2;
\i test/sql/contexts.sql

-- Workers are asked for, and none is to be had.
SET max_parallel_workers = 0;
SELECT verdict('r ⋈ s', 'SELECT a, b, c FROM r NATURAL JOIN s'), launched('r ⋈ s', 4);
SET parallel_leader_participation = off;
SELECT verdict('r ⋈ s', 'SELECT a, b, c FROM r NATURAL JOIN s');
SET max_parallel_workers = 1;
SELECT verdict('r ⋈ s', 'SELECT a, b, c FROM r NATURAL JOIN s'), launched('r ⋈ s', 4);
RESET max_parallel_workers;
RESET parallel_leader_participation;

--
-- Inside PostgreSQL's own parallel queries.  No worker starts workers.
--
CREATE FUNCTION wrapped(OUT count bigint, OUT processes bigint)
LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    SELECT count(*), count(*) FILTER (WHERE p <> pg_backend_pid()) INTO count, processes
    FROM ds_eval('π a, pid(a) → p (r ⋉ s)');
END $$;
BEGIN;
SELECT FROM pg_settings, set_config(name, 'on', true)
WHERE name IN ('force_parallel_mode', 'debug_parallel_query');
SELECT count(*) FROM ds_eval('r ⋉ s');
SELECT wrapped();
COMMIT;

--
-- Functions that are volatile, or not safe in a worker.
--
CREATE SEQUENCE ticket;
CREATE TABLE log (a int);
CREATE FUNCTION logged(int) RETURNS int LANGUAGE sql
AS 'INSERT INTO log VALUES ($1) RETURNING a';
CREATE FUNCTION restricted(int) RETURNS int LANGUAGE plpgsql STABLE PARALLEL RESTRICTED
AS 'BEGIN RETURN pg_backend_pid(); END';

SELECT count(DISTINCT n), max(n) FROM ds_eval($$ π a, nextval('ticket') → n (r) $$);
SELECT count(*) FROM ds_eval('σ logged(a + c) > 0 (r ⋈ s)');
SELECT count(*) FROM log;
SELECT p = pg_backend_pid() FROM ds_eval('π restricted(a) → p (r)');
SELECT p = pg_backend_pid() FROM ds_eval('π restricted(a + c) → p (r ⋈ s)');

-- A volatile value is computed once, however often it is used.
SELECT count(*) FROM ds_eval('σ x <> x (π a, random() → x (r))');
SELECT count(*) FROM ds_eval('v = σ random() < 0.5 (r); v − v');

SELECT setval('ticket', 1, false);
SELECT * FROM ds_eval($$ γ count(distinct a + 0) filter (where nextval('ticket') % 2 = 0) (r) $$);
-- A selection is not tried on rows that an operator below it has removed.
SELECT count(*) FROM ds_eval('σ 10 / b > 1 (π b (r) − π b σ b = 0 (r))');
SELECT count(*) FROM ds_eval($$ π b σ 10 / b > 1 σ b::text not like '0%' (r) $$);
-- A volatile condition is tried on each row of the join, not of an input.
SELECT setval('ticket', 1, false);
SELECT count(*) FROM ds_eval($$ σ nextval('ticket') + c * 0 <= 1000 (r ⋈ s) $$);

-- Workers have the session's settings, and its clock.
SET TimeZone = 'Asia/Kathmandu';
SELECT verdict('π to_timestamp(a)::text, now() (r)', 'SELECT to_timestamp(a)::text, now() FROM r');

DROP SCHEMA contexts CASCADE;
