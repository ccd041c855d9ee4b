-- Work ends once the answer is known.
\set schema early
\i test/sql/begin.sql

CREATE TABLE r (id int PRIMARY KEY, k int, v int, t text);
CREATE TABLE s (k int PRIMARY KEY, w int);
CREATE TABLE heap (id int, k int);
INSERT INTO r SELECT i, i % 20000, nullif(pick(i, 1, 1000), 0), 't' || i % 977
FROM generate_series(1, 100000) i;
INSERT INTO s SELECT i, i % 10 FROM generate_series(0, 19999) i;
INSERT INTO heap SELECT id, k FROM r;
CREATE INDEX ON r (v);
CREATE INDEX ON r (t);
ANALYZE r, s, heap;

-- The tuples of a table that a query looks at, in the heap or in an index.
CREATE FUNCTION tuples_so_far(t regclass) RETURNS numeric LANGUAGE sql
RETURN (SELECT sum(pg_stat_get_xact_tuples_returned(indexrelid)) FILTER (WHERE indrelid = t)
        FROM pg_index);
CREATE FUNCTION read_of(query text, t regclass) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    count bigint := -pg_stat_get_xact_tuples_returned(t) - coalesce(tuples_so_far(t), 0);
BEGIN
    PERFORM run(query, 0);
    count := count + pg_stat_get_xact_tuples_returned(t) + coalesce(tuples_so_far(t), 0);
    RETURN CASE WHEN count = 0 THEN 'none' WHEN count < 10000 THEN 'little' ELSE 'much' END;
END $$;

-- Any rows will do, so their number is checked, and that each belongs to the whole answer.
CREATE FUNCTION some_of(query text, count int) RETURNS text LANGUAGE plpgsql
SET max_parallel_workers_per_gather = 0 SET min_parallel_table_scan_size = 0 AS $$
DECLARE
    outcomes text[];
    outcome text;
BEGIN
    FOR workers IN 0..2 LOOP
        PERFORM set_config('max_parallel_workers_per_gather', workers::text, true);
        EXECUTE format('WITH ours AS (SELECT t::text FROM (%s) t)
                        SELECT format(''%%s rows, %%s false'', (SELECT count(*) FROM ours), count(*))
                        FROM (TABLE ours EXCEPT ALL SELECT t::text FROM (%s) t) t',
                       eval(query || ' LIMIT ' || count), query) INTO outcome;
        outcomes := outcomes || outcome;
    END LOOP;
    RETURN (SELECT string_agg(DISTINCT o, ' or ') FROM unnest(outcomes) o);
END $$;

--
-- LIMIT.
--
SELECT q, some_of(q, 10), read_of(q || ' LIMIT 10', t) FROM (VALUES
    ('SELECT * FROM heap', 'heap'::regclass),
    ('SELECT * FROM heap JOIN s USING (k)', 'heap'),
    ('SELECT * FROM heap JOIN r USING (id, k)', 'r'),
    ('SELECT * FROM heap LEFT JOIN s USING (k)', 'heap'),
    ('SELECT * FROM r WHERE k IN (SELECT k FROM s)', 'r'),
    ('SELECT DISTINCT k FROM heap', 'heap'),
    ('SELECT k FROM heap UNION ALL SELECT k FROM s', 'heap'),
    ('SELECT heap.id, s.k FROM heap, s WHERE heap.id < 20', 's'),
    ('SELECT count(*), id FROM r JOIN s USING (k) GROUP BY id', 'r'),
    -- These need all of an input, or have too few rows.
    ('SELECT k, count(*) FROM heap GROUP BY k', 'heap'),
    ('SELECT * FROM s WHERE NOT EXISTS (SELECT FROM heap WHERE heap.k = s.k + 19995)', 'heap'),
    ('SELECT k FROM s EXCEPT SELECT k FROM heap WHERE k > 2', 'heap'),
    ('SELECT * FROM heap JOIN s USING (k) WHERE id + w > 99999', 'heap'),
    ('SELECT * FROM s FULL JOIN heap USING (k) WHERE id IS NULL OR w IS NULL', 'heap')) t (q, t);

--
-- EXISTS, ds_holds and empty sides.
--
SELECT q, verdict(q, q), read_of(q, 'heap') FROM (VALUES
    ('SELECT EXISTS (SELECT FROM heap WHERE k > 5)'),
    ('SELECT EXISTS (SELECT FROM heap JOIN s USING (k) WHERE w = 3)'),
    ('SELECT EXISTS (SELECT FROM heap JOIN s USING (k) WHERE id + w < 0)'),
    ('SELECT count(*) FROM s WHERE EXISTS (SELECT FROM heap)'),
    ('SELECT count(*) FROM heap JOIN s USING (k) WHERE w < 0'),
    ('SELECT count(*) FROM s LEFT JOIN heap USING (k) WHERE w < 0'),
    ('SELECT count(*) FROM heap LEFT JOIN s ON heap.k = s.k AND w < 0')) t (q);
SELECT ds_holds('heap ⋈ s'), ds_holds('σ id + w < 0 (heap ⋈ s)');
SELECT read_of('calculus { exists i, k (heap(i, k)) }', 'heap');

SET dsquery.enable_early_stop = off;
SELECT read_of('SELECT * FROM heap LIMIT 10', 'heap'), some_of('SELECT * FROM heap', 10);
RESET dsquery.enable_early_stop;

-- A window's rows come in its order, so a limit in that order needs few of them.
CREATE FUNCTION windowed(query text) RETURNS bigint LANGUAGE sql
RETURN jsonb_path_query_first(run(query, 2), '$.rounds[last].pairs')::bigint;
SELECT clause, verdict(q, q), windowed(q) < 5000
FROM unnest(ARRAY['k, id LIMIT 5', 'k FETCH FIRST 3 ROWS WITH TIES', 'k DESC, id LIMIT 5', 'id LIMIT 5']) clause,
     format('SELECT * FROM (SELECT id, k, sum(id) OVER (PARTITION BY k ORDER BY id) FROM heap) t
             WHERE sum > id ORDER BY %s', clause) q;

-- A function with effects runs once for a row, so no part of such a run is made twice.
CREATE SEQUENCE calls;
SELECT count(*) FROM ds_eval($$SELECT * FROM (SELECT k, nextval('calls') FROM s) x JOIN heap USING (k)$$);
SELECT last_value FROM calls;

--
-- The ends of an index.
--
SELECT q, verdict(q, q), read_of(q, 'r') FROM (VALUES
    ('SELECT min(id) FROM r'),
    ('SELECT min(v), max(v), max(t), max(id::bigint) FROM r'),
    ('SELECT max(id) FROM r WHERE k = 19999'),
    ('SELECT max(v) FROM r WHERE v < 0'),
    ('SELECT * FROM r ORDER BY id DESC LIMIT 5 OFFSET 3'),
    ('SELECT * FROM r ORDER BY v, id LIMIT 150'),
    ('SELECT * FROM r ORDER BY v DESC, id DESC LIMIT 150'),
    ('SELECT * FROM r ORDER BY v FETCH FIRST 3 ROWS WITH TIES'),
    ('SELECT id, 0 FROM r UNION ALL SELECT k, w FROM s ORDER BY 1, 2 LIMIT 5 OFFSET 2'),
    ('SELECT * FROM r JOIN s USING (k) WHERE w > 3 ORDER BY id DESC LIMIT 5'),
    ('SELECT * FROM r LEFT JOIN s ON r.k = s.k AND w = 3 ORDER BY id LIMIT 5'),
    ('SELECT * FROM (SELECT v, rank() OVER (ORDER BY v) n FROM r) t WHERE n <= 3'),
    -- No index serves these.
    ('SELECT * FROM (SELECT v, dense_rank() OVER (ORDER BY v) n FROM r) t WHERE n <= 3'),
    ('SELECT min(id), count(*) FROM r'),
    ('SELECT min(id) FILTER (WHERE k > 5) FROM r'),
    ('SELECT min(id), min(k) FROM r'),
    ('SELECT * FROM r ORDER BY v NULLS FIRST, id LIMIT 150'),
    ('SELECT * FROM r JOIN s USING (k) WHERE id + w > 99990 ORDER BY id LIMIT 5'),
    ('SELECT * FROM s LEFT JOIN r ON r.k = s.k AND r.k > 3 ORDER BY id DESC, s.k LIMIT 5')) t (q);

-- The count may be a parameter.
LOAD 'dsquery';
SET dsquery.accelerate = always;
SET plan_cache_mode = force_generic_plan;
PREPARE last(int) AS SELECT id FROM r JOIN s USING (k) WHERE w = 3 ORDER BY id DESC LIMIT $1;
EXECUTE last(1);
EXECUTE last(3);

-- Only the outer limit is one, so all of r is needed.
PREPARE nested(int) AS
SELECT id FROM s JOIN (SELECT * FROM r ORDER BY id LIMIT $1) r USING (k) ORDER BY id + w DESC, id LIMIT 1;
EXECUTE nested(NULL);
RESET dsquery.accelerate;

DROP SCHEMA early CASCADE;
