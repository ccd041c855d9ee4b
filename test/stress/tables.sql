-- The soak test's tables, and its queries with their native forms.
SET client_min_messages = warning;
DROP SCHEMA IF EXISTS soak CASCADE;
CREATE SCHEMA soak;

CREATE TABLE r (a int PRIMARY KEY, b int, amount numeric(8,2));
CREATE TABLE s (b int, c text);
INSERT INTO r SELECT i, random() ^ 3 * 20000, random() * 100 FROM generate_series(1, 30000) i;
INSERT INTO s SELECT i, 'c' || i % 500 FROM generate_series(1, 20000) i;
ANALYZE r, s;

CREATE TABLE query (algebra text, native text);
INSERT INTO query VALUES
    ('r − r', 'TABLE r EXCEPT TABLE r'),
    ('π b (r) ∪ π b (s)', 'SELECT b FROM r UNION SELECT b FROM s'),
    ('r ⋈ s', 'SELECT DISTINCT r.*, c FROM r JOIN s USING (b)'),
    ('s ▷ r', 'SELECT DISTINCT * FROM s WHERE NOT EXISTS (SELECT FROM r WHERE r.b = s.b)'),
    ('π a, c (r ⟗ s)', 'SELECT DISTINCT a, c FROM r FULL JOIN s USING (b)'),
    ('σ a < 9 (r) ⋉ s', 'SELECT * FROM r WHERE a < 9 AND b IN (SELECT b FROM s)'),
    ('γ c; sum(amount), count(distinct b) (r ⋈ s)',
     'SELECT c, sum(amount), count(DISTINCT b) FROM r JOIN s USING (b) GROUP BY c'),
    ('γ b; percentile_disc(0.5) within group (order by amount) (r)',
     'SELECT b, percentile_disc(0.5) WITHIN GROUP (ORDER BY amount) FROM r GROUP BY b');

-- Both answers are taken in one statement, and so under one snapshot.
CREATE FUNCTION agrees() RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    q query := query FROM query ORDER BY random() LIMIT 1;
    digest text := 'SELECT coalesce(sum(hashtextextended(t::text, 0)), 0) FROM';
    same boolean;
BEGIN
    PERFORM set_config('max_parallel_workers_per_gather', floor(random() * 4)::text, true),
            set_config('min_parallel_table_scan_size', '0', true),
            set_config('parallel_leader_participation', (random() < 0.8)::text, true),
            set_config('work_mem', CASE WHEN random() < 0.5 THEN '64kB' ELSE '4MB' END, true);
    EXECUTE format('SELECT (%1$s ds_eval(%2$L) t) = (%1$s (%3$s) t)', digest, q.algebra,
                   q.native) INTO same;
    RETURN CASE WHEN same THEN 'right' ELSE 'wrong rows from ' || q.algebra END;
END $$;

CREATE FUNCTION write() RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    first int := random() * 30000;
BEGIN
    UPDATE r SET b = random() ^ 3 * 20000 WHERE a BETWEEN first AND first + 200;
    WITH old AS (DELETE FROM s WHERE b BETWEEN first AND first + 200 RETURNING c)
    INSERT INTO s SELECT random() * 20000, c FROM old;
    RETURN 'written';
END $$;

CREATE FUNCTION disturb() RETURNS text LANGUAGE sql RETURN (
    SELECT CASE WHEN leader_pid IS NULL THEN pg_cancel_backend(pid)
                ELSE pg_terminate_backend(pid) END
    FROM pg_stat_activity WHERE application_name = 'soak reader' ORDER BY random() LIMIT 1);

-- What the process has allocated, in kB.  The kernel's count would rise and fall by
-- megabytes with what malloc chooses to keep.
CREATE FUNCTION memory() RETURNS bigint LANGUAGE sql
RETURN (SELECT sum(total_bytes) / 1024 FROM pg_backend_memory_contexts);
