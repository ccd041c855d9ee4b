-- With large values, or hundreds of inputs, a process holds its budget and a few rows.
\set schema large
\i test/sql/begin.sql
CREATE TABLE n (id int PRIMARY KEY);
CREATE TABLE k (id int PRIMARY KEY, v int);
INSERT INTO n SELECT generate_series(1, 100);
INSERT INTO k SELECT i, i FROM generate_series(1, 60000) i;
ANALYZE n, k;

-- 100 values of 200kB, which are computed, so that no step can leave them toasted.
CREATE FUNCTION body(id int) RETURNS text LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
AS $$ BEGIN RETURN id || repeat(repeat('x', 1000), 200); END $$;
CREATE VIEW doc AS SELECT id, body(id) AS b FROM n;

CREATE TABLE query (id serial, name text, algebra text);
INSERT INTO query (name, algebra) VALUES
    ('result', 'π id, body(id) → b (n)'),
    ('keys', 'π body(id % 90) → b (n)'),
    ('carried', 'doc ⋈ k'),
    ('both sides', 'π id, body(id) → b (n) ⋈ π id, body(-id) → c (n)'),
    ('join keys', 'doc ⋉ π b σ id > 50 (doc)'),
    ('fold', 'γ b; count(*) (doc)'),
    ('spool', 'v = π id, body(id) → b (n); v ⋉ π id + 50 → id σ b > '''' (v)');

SET work_mem = '512kB';
SET hash_mem_multiplier = 2;

-- 20MB go through each.  The budget is 1MB for each process and live round.
SELECT name, string_agg(DISTINCT report ->> 'rows', ', '),
       bool_and((report -> 'peak_memory')::bigint < (workers + 1) * 3.5 * 1024 * 1024)
FROM query, unnest('{0, 2}'::int[]) workers, run(algebra, workers) report
GROUP BY id, name ORDER BY id;

-- Nor is one side of a join read again for every few rows of the other.
SELECT (report -> 'blocks_read')::int < 2 * (report -> 'blocks_written')::int
FROM query, run(algebra, 0) report WHERE name = 'both sides';

-- Rows of every size around a chunk's, with and without NULLs, in memory and on file.
CREATE VIEW mixed AS
SELECT id, nullif(id % 9, 4) AS m, nullif(repeat(chr(64 + id % 20), id * 83 % 9000), '') AS b
FROM k WHERE id <= 400;
SELECT verdict('π m, b (mixed)', 'SELECT DISTINCT m, b FROM mixed', 'text');
SELECT verdict('mixed ⋈ k', 'SELECT * FROM mixed JOIN k USING (id)', 'text');

-- The peak is no less than a row, wherever that is held.
SELECT (run($$ π id, repeat(body(id), 20) → b σ id = 7 (n) $$, workers) -> 'peak_memory')::bigint
       > 2 * 4000000
FROM unnest('{0, 2}'::int[]) workers;

-- A round's inputs are read one at a time, and so are their buffers.
SELECT (run(string_agg(format('π v + %s → v σ id %% 7 = 0 (k)', i), ' ∪ '), 0)
        -> 'peak_memory')::bigint < 4 * 1024 * 1024
FROM generate_series(1, 60) i;

-- In one process a fold gets its values in the order of the scan, also from files.
SET work_mem = '64kB';
SET max_parallel_workers_per_gather = 0;
SET dsquery.enable_combiner = off;
CREATE TABLE words (id int PRIMARY KEY, w text);
INSERT INTO words SELECT i, repeat(i::text, CASE WHEN i % 500 = 0 THEN 1000 ELSE 2 END)
FROM generate_series(1, 20000) i;
SELECT count(*) FROM (
    SELECT g, list FROM ds_eval($$ γ id % 50 → g; string_agg(w, ',') → list (words) $$)
    INTERSECT SELECT id % 50, string_agg(w, ',' ORDER BY ctid) FROM words GROUP BY 1) t;

DROP SCHEMA large CASCADE;
