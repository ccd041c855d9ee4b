-- Sorting the result, and the first rows in an order.
\set schema sorting
\i test/sql/begin.sql

-- Each column has many ties, NULLs, and the values at which its words end.
CREATE FUNCTION one_of(i int, seed int, choices text[]) RETURNS text LANGUAGE sql
RETURN choices[pick(i, seed, cardinality(choices)) + 1];

CREATE TABLE r AS
SELECT i AS a, nullif(pick(i, 1, 4) - 1, 2)::int2 AS few,
       CASE WHEN i % 5 > 0 THEN hashint8extended(pick(i, 2, 5000), 0)
            ELSE one_of(i, 2, '{-9223372036854775808, -9223372036854775807, -9223372036854775806, NULL,
                                9223372036854775805, 9223372036854775806, 9223372036854775807}')::int8
       END AS big,
       approximate::float4 AS f4, approximate::float8 AS f8,
       CASE WHEN i % 3 > 0 THEN round((pick(i, 4, 2000) - 1000) * 10.0 ^ (i % 4 * 3 - 5), i % 7)
            ELSE one_of(i, 4, '{NaN, Infinity, -Infinity, NULL, 0, 0.00, 1e600, 2e600, -1e600, 1e-600,
                                2e-600, -1e-600, 1e500, 1e504, 1e-500, 1e-504, 1e300, 1234567890123456,
                                1234567890123456.1, 1234567890123456.2, -1234567890123456,
                                -1234567890123456.1, -1234567890123456.2}')::numeric
       END AS n,
       string COLLATE "C" AS t, left(string, 11)::char(12) COLLATE "C" AS c, string AS own,
       decode(translate(left(md5(pick(i, 6, 3000)::text), i % 11 * 2), '123456789abcde', '0000000000ffff'),
              'hex') AS y,
       CASE WHEN i % 20 > 0 THEN timestamp '2000-01-01' + (pick(i, 7, 900) - 450) * interval '7 hours'
            ELSE one_of(i, 7, '{infinity, -infinity, NULL}')::timestamp
       END AS s,
       lpad(to_hex(pick(i, 8, 900)), 32, one_of(i, 8, '{0, f, NULL}'))::uuid AS u,
       one_of(i, 9, '{1 day, 24 hours, 1 mon, 30 days, -1 s, NULL}')::interval AS v,
       one_of(i, 10, '{t, f, NULL}')::bool AS b
FROM generate_series(1, 12000) i,
     LATERAL (SELECT CASE WHEN i % 4 > 0 THEN ((pick(i, 3, 4000) - 2000) / 8.0)::text
                          ELSE one_of(i, 3, '{NaN, -NaN, Infinity, -Infinity, 0, -0, 1e-40, NULL}')
                     END) x (approximate),
     LATERAL (SELECT repeat('x', one_of(i, 5, CASE WHEN i % 100 = 0 THEN '{3000, 3001}'
                                                   ELSE '{0, 0, 5, 6, 7, 13, 70, 118, 130}' END::text[])::int)
                     || one_of(i, 11, ARRAY['', ' ', E'\t', 'a', 'a ', 'ab', 'B', '~', NULL, i::text])) z (string);
ANALYZE r;

-- Does it give the same rows in the same order as native SQL, with 0, 1 and 4 workers?
CREATE FUNCTION in_order(query text) RETURNS bool LANGUAGE plpgsql
SET max_parallel_workers_per_gather = 0 SET min_parallel_table_scan_size = 0 AS $$
DECLARE
    theirs int[];
    ours int[];
    workers text;
BEGIN
    EXECUTE format('SELECT ARRAY(%s)', query) INTO theirs;
    FOREACH workers IN ARRAY '{0, 1, 4}'::text[] LOOP
        PERFORM set_config('max_parallel_workers_per_gather', workers, true);
        EXECUTE format('SELECT ARRAY(%s)', eval(query)) INTO ours;
        IF ours <> theirs THEN
            RETURN false;
        END IF;
    END LOOP;
    RETURN true;
END $$;

CREATE TABLE orders AS
SELECT key || direction AS keys
FROM unnest('{few, big, f4, f8, n, t, c, own, y, s, u, v, b}'::text[]) key,
     unnest('{"", " DESC NULLS LAST"}'::text[]) direction
UNION ALL
VALUES ('few DESC, b NULLS FIRST, n, t DESC'), ('v, few, c'), ('own USING ~>~'), ('-a'), ('ARRAY[few, a % 7]');

CREATE VIEW wrong AS
SELECT keys, clause
FROM orders, unnest('{"", LIMIT 20}'::text[]) clause
WHERE NOT in_order(format('SELECT a FROM r ORDER BY %s, a %s', keys, clause));
TABLE wrong;

-- Ties are those of the types' own comparisons.
SELECT keys, verdict
FROM orders, format('SELECT a, rank() OVER (ORDER BY %s) FROM r', keys) query, verdict(query, query, 'text')
WHERE verdict <> '12000 rows';

-- In the least memory, ranges are cut again and again, and go to files.
SET work_mem = '64kB';
SET hash_mem_multiplier = 1;
TABLE wrong;
SELECT (run('SELECT a FROM r ORDER BY t', 0) -> 'blocks_written')::int > 0;

-- Rows that all tie cannot be cut into ranges, and rows may be larger than the memory.
SELECT in_order('SELECT few::int FROM r ORDER BY few'),
       in_order('SELECT a / 20000 FROM r ORDER BY 1'),
       in_order('SELECT a FROM r WHERE a < 40 ORDER BY repeat(md5(a::text), 4000)'),
       in_order('SELECT a FROM r WHERE a < 0 ORDER BY t'),
       in_order('SELECT a FROM r ORDER BY n, a OFFSET 3000 LIMIT 5000');

SET parallel_leader_participation = off;
SELECT in_order('SELECT a FROM r ORDER BY n, a'), in_order('SELECT a FROM r WHERE a < 9 ORDER BY n, a');
RESET parallel_leader_participation;

-- The result can be read again.
SET min_parallel_table_scan_size = 0;
BEGIN;
DECLARE again NO SCROLL CURSOR WITH HOLD FOR SELECT * FROM ds_eval('τ a desc (π a, t (r))');
MOVE 11997 IN again;
COMMIT;
MOVE ALL IN again;
\echo :ROW_COUNT
CLOSE again;
SELECT i, (SELECT a FROM ds_eval('τ a desc (π a, t (r))') OFFSET i LIMIT 1)
FROM unnest('{11999, 0, 7000}'::int[]) i;
RESET min_parallel_table_scan_size;
RESET work_mem;
RESET hash_mem_multiplier;

-- A mapper sends only its own first rows, also of each key, and whichever way they come.
SELECT query, round -> 'pairs', round -> 'shuffled'
FROM unnest(ARRAY['SELECT a FROM r ORDER BY n, t OFFSET 2 LIMIT 5',
                  'SELECT a FROM r ORDER BY a DESC LIMIT 5',
                  'SELECT DISTINCT ON (few) a FROM r ORDER BY few, s']) query,
     jsonb_path_query(run(query, 0), '$.rounds[0]') round;

-- It copies a large value for only a few of the rows that share it.
SELECT (run($$SELECT a FROM r WHERE a < 1500
              ORDER BY CASE WHEN a > 0 THEN repeat('x', 100000) END COLLATE "C", a LIMIT 3$$, 0)
        -> 'peak_memory')::int < 20000000,
       in_order($$SELECT a FROM r WHERE a < 1500
                  ORDER BY a % 7, CASE WHEN a % 2 = 0 THEN repeat('x', 50000) END COLLATE "C", -a LIMIT 9$$);

-- Ranges are not sorted if they lie beyond the window, or if a later round has enough.
CREATE SEQUENCE calls;
CREATE FUNCTION counted_cmp(int, int) RETURNS int LANGUAGE sql
RETURN nextval('calls')::int * 0 + btint4cmp($1, $2);
CREATE FUNCTION less(int, int) RETURNS boolean LANGUAGE sql IMMUTABLE RETURN $1 < $2;
CREATE OPERATOR <# (FUNCTION = less, LEFTARG = int, RIGHTARG = int);
CREATE OPERATOR CLASS counted FOR TYPE int USING btree AS
    OPERATOR 1 <#, OPERATOR 3 =, FUNCTION 1 counted_cmp(int, int);
CREATE FUNCTION comparisons(query text) RETURNS bigint LANGUAGE plpgsql
SET work_mem = '64kB' SET hash_mem_multiplier = 1 SET max_parallel_workers_per_gather = 0 AS $$
BEGIN
    PERFORM setval('calls', 1);
    EXECUTE eval(query);
    RETURN currval('calls');
END $$;
CREATE VIEW mixed AS SELECT pick(a, 12, 100000) AS m FROM r;
SELECT comparisons(format('SELECT EXISTS (SELECT FROM (%s) t WHERE rank %% 2 = 0)', ranked)) < whole * 0.8,
       comparisons(format('SELECT * FROM (%s) t WHERE rank <= 1500', ranked)) < whole * 0.8
FROM format('SELECT m, rank() OVER (ORDER BY m USING <#) FROM mixed') ranked, comparisons(ranked) whole;

DROP SCHEMA sorting CASCADE;
