-- Past its budget a query goes to temporary files, and gives the same rows.
\set schema spill
\i test/sql/begin.sql

-- Half of the rows have hot = 0.
CREATE TABLE r (a int PRIMARY KEY, b int, hot int, w text);
CREATE TABLE s (b int, c int);
CREATE TABLE wide (a int PRIMARY KEY, body text);
ALTER TABLE wide ALTER body SET STORAGE EXTERNAL;
INSERT INTO r SELECT i, nullif(pick(i, 1, 100000), 7), i % 2 * i, md5(pick(i, 2, 50000)::text)
FROM generate_series(1, 100000) i;
INSERT INTO s SELECT pick(i, 3, 100000), i % 1000 FROM generate_series(1, 100000) i;
INSERT INTO wide SELECT i, repeat(md5((i % 9)::text), i * i % 9 * 3000)
FROM generate_series(1, 24) i;
ANALYZE r, s, wide;

CREATE TABLE query (id serial, name text, algebra text, native text);
INSERT INTO query (name, algebra, native) VALUES
    ('result', 'r', 'TABLE r'),
    ('automaton', 'π w, hot (r)', 'SELECT DISTINCT w, hot FROM r'),
    ('difference', 'π a, b (r) − s', 'SELECT a, b FROM r EXCEPT TABLE s'),
    ('transducer', 'r ▷ s', 'SELECT * FROM r WHERE NOT EXISTS (SELECT FROM s WHERE s.b = r.b)'),
    ('joiner', 'r ⋈ s', 'SELECT DISTINCT r.*, c FROM r JOIN s USING (b)'),
    ('full joiner', 'π a, b, c (r ⟗ s)', 'SELECT DISTINCT a, b, c FROM r FULL JOIN s USING (b)'),
    ('fold', 'γ w; count(*), avg(a), max(w) (r)',
     'SELECT w, count(*), avg(a), max(w) FROM r GROUP BY w'),
    ('internal states', 'γ b; stddev(a::numeric), jsonb_array_length(jsonb_agg(w)) (r)',
     'SELECT b, stddev(a::numeric), jsonb_array_length(jsonb_agg(w)) FROM r GROUP BY b'),
    ('shared stream', 'v = π a, b (r ⋉ s); v ⋉ ρ x ← a, a ← b (v)',
     'WITH v AS (SELECT a, b FROM r WHERE b IN (SELECT b FROM s))
      SELECT * FROM v WHERE a IN (SELECT b FROM v)'),
    ('division', 'π a % 30000, hot / 50000 → half (r) ÷ π c % 2 → half (s)',
     'SELECT a % 30000 FROM r WHERE hot < 100000 GROUP BY 1
      HAVING count(DISTINCT hot / 50000) = 2'),
    ('hot transducer', 'r ⋉ hot = c s', 'SELECT * FROM r WHERE hot IN (SELECT c FROM s)'),
    ('hot joiner', 'r ⟗ r.hot = x.hot ρ x (π hot, w σ a < 4 ∨ hot > 0 (r))',
     'SELECT * FROM r FULL JOIN (SELECT hot, w FROM r WHERE a < 4 OR hot > 0) x ON r.hot = x.hot'),
    ('hot on both sides', 'v = π a, hot, repeat(w, 20) → w σ a < 2000 (r);
                           v ▷ v.hot = x.hot ∧ v.w < x.w ρ x (v)',
     'SELECT a, hot, repeat(w, 20) FROM r WHERE a < 2000 AND
      (hot > 0 OR w = (SELECT max(w) FROM r WHERE a < 2000 AND hot = 0))'),
    ('hot fold', 'γ hot; count(distinct w), percentile_disc(0.5) within group (order by w) (r)',
     'SELECT hot, count(DISTINCT w), percentile_disc(0.5) WITHIN GROUP (ORDER BY w)
      FROM r GROUP BY hot'),
    ('product', 'π a, w (r) ⟗ a < c - 997 π c σ c > 996 (s)',
     'SELECT a, w, c FROM r LEFT JOIN (SELECT DISTINCT c FROM s) s ON a < c - 997
      UNION VALUES (NULL::int, NULL::text, 997), (NULL, NULL, 998)'),
    ('wide keys', 'wide ⋉ π body σ a < 3 (wide)',
     'SELECT * FROM wide WHERE body IN (SELECT body FROM wide WHERE a < 3)'),
    ('wide states', 'γ a % 7; max(body) (wide)', 'SELECT a % 7, max(body) FROM wide GROUP BY 1');

-- The smallest budget there is, 256kB.
SET work_mem = '64kB';
SET hash_mem_multiplier = 1;
SELECT name, verdict(algebra, native, 'text') FROM query ORDER BY id;

-- They did spill.
SELECT name FROM query, unnest('{0, 2}'::int[]) workers, run(algebra, workers) report
WHERE (report -> 'blocks_written')::int = 0 AND name NOT LIKE 'wide%';

-- A sorted result.
SELECT count(*), bool_and(w >= previous)
FROM (SELECT w, lag(w) OVER () AS previous FROM ds_eval('τ w (r ⋉ s)')) t;

-- Estimates that are far too low.
CREATE VIEW misjudged AS SELECT * FROM r WHERE a % 1 = 0 AND a + 0 = a AND a * 1 = a;
SELECT verdict('π a, b (misjudged) ⋈ ρ a ← b, d ← a π a, b (misjudged)',
               'SELECT x.a, x.b, y.a FROM r x JOIN r y ON x.a = y.b', 'text');
SELECT verdict('γ w; count(*) (misjudged)', 'SELECT w, count(*) FROM r GROUP BY w', 'text');

--
-- Peak memory, as reported: the budget for each process and round, and 2MB more.
--
SET work_mem = '1MB';
SELECT name, workers, report -> 'peak_memory'
FROM query, unnest('{0, 2}'::int[]) workers, run(algebra, workers) report
WHERE name NOT LIKE 'wide%' AND (report -> 'peak_memory')::bigint >
      (workers + 1) * (jsonb_array_length(report -> 'rounds') + 2) * 1024 * 1024;

-- And as PostgreSQL counts it, while rows come out of the last round.
CREATE FUNCTION memory() RETURNS numeric LANGUAGE plpgsql
AS 'BEGIN RETURN sum(total_bytes) FROM pg_backend_memory_contexts; END';
CREATE FUNCTION growth(algebra text) RETURNS numeric LANGUAGE plpgsql STRICT AS $$
DECLARE
    before numeric := memory();
BEGIN
    RETURN peak - before FROM ds_rows(format(
        'γ max(case when random() < 0.002 then memory() end) (%s)', algebra)) t(peak numeric);
END $$;
SET max_parallel_workers_per_gather = 0;
SELECT name, growth(algebra) < 5 * 1024 * 1024 FROM query
WHERE name IN ('automaton', 'transducer', 'joiner', 'fold', 'internal states', 'hot joiner');

-- Nothing piles up for each row, or for each call.
SELECT growth($$ σ jsonb_build_array(w, repeat(w, 20)) ->> 0 = w (r) $$) < 2 * 1024 * 1024;
DO $$
DECLARE
    before numeric;
BEGIN
    FOR i IN 1..10000 LOOP
        PERFORM FROM ds_eval('π id (query) − π id σ id > 1 (query)');
        IF i = 100 THEN
            before := memory();
        END IF;
    END LOOP;
    ASSERT memory() - before < 256 * 1024;
END $$;

--
-- The settings for temporary files.
--
SET work_mem = '64kB';
SET min_parallel_table_scan_size = 0;
SET temp_file_limit = '256kB';
\set VERBOSITY sqlstate
SELECT count(t) FROM ds_eval('r ⋈ s') t;
SET max_parallel_workers_per_gather = 2;
SELECT count(t) FROM ds_eval('r ⋈ s') t;
\set VERBOSITY default
RESET temp_file_limit;

SET allow_in_place_tablespaces = on;
CREATE TABLESPACE regress_ds_spill LOCATION '';
SET temp_tablespaces = regress_ds_spill;
CREATE FUNCTION has_files() RETURNS boolean LANGUAGE sql RETURN EXISTS (
    SELECT FROM pg_tablespace t, pg_ls_dir('pg_tblspc/' || t.oid) version,
         pg_ls_dir(format('pg_tblspc/%s/%s/pgsql_tmp', t.oid, version), true, false)
    WHERE spcname = 'regress_ds_spill');
WITH t AS MATERIALIZED (SELECT * FROM ds_eval('r ⋈ s')) SELECT has_files() FROM t LIMIT 1;
SELECT has_files();
SET max_parallel_workers_per_gather = 0;
WITH t AS MATERIALIZED (SELECT * FROM ds_eval('r ⋈ s')) SELECT has_files() FROM t LIMIT 1;
SELECT has_files();

RESET temp_tablespaces;
DROP TABLESPACE regress_ds_spill;
DROP SCHEMA spill CASCADE;
