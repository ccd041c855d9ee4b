-- ds_inclusions equals a check of every pair of columns in SQL.
\set schema inclusions
\i test/sql/begin.sql

CREATE FUNCTION brute_force()
RETURNS TABLE (regclass regclass, name name, "references" regclass, referenced name,
               nvalues bigint, is_unique boolean) LANGUAGE plpgsql AS $$
DECLARE
    a record;
BEGIN
    CREATE TEMP TABLE cell (t regclass, c name, v text);
    FOR a IN SELECT attrelid::regclass AS t, attname FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
             WHERE relnamespace = 'inclusions'::regnamespace AND relkind IN ('r', 'p')
               AND NOT relispartition AND attnum > 0 AND NOT attisdropped LOOP
        EXECUTE format('INSERT INTO cell SELECT %1$L, %2$L, %2$I::text FROM %1$s
                        WHERE %2$I IS NOT NULL', a.t, a.attname);
    END LOOP;
    RETURN QUERY
    WITH col AS (SELECT t, c, array_agg(DISTINCT v) AS vs, count(*) FROM cell GROUP BY t, c)
    SELECT d.t, d.c, r.t, r.c, cardinality(d.vs)::bigint, cardinality(r.vs) = r.count
    FROM col d JOIN col r ON (d.t, d.c) <> (r.t, r.c) AND d.vs <@ r.vs;
    DROP TABLE cell;
END $$;

CREATE VIEW outcome AS
WITH ours AS (SELECT * FROM ds_inclusions()), theirs AS (SELECT * FROM brute_force())
SELECT (SELECT count(*) FROM ours) > 0 AS any_found,
       (SELECT count(*) FROM ((TABLE ours EXCEPT ALL TABLE theirs)
                              UNION ALL (TABLE theirs EXCEPT ALL TABLE ours)) t) AS differences;

SELECT count(*) FROM ds_inclusions();

CREATE TABLE parent (id int PRIMARY KEY, label text, nothing int, gone int);
CREATE TABLE "Child" (parent int8, "as text" text, price numeric, doc json, flag boolean);
ALTER TABLE parent DROP gone;
INSERT INTO parent VALUES (1, 'true'), (2, '1.0'), (3, '1.0');
INSERT INTO "Child" VALUES (1, '1', 1.0, '1', true), (1, '2', NULL, '3', NULL), (NULL, 'x', 1.0, '3', true);
SELECT * FROM ds_inclusions();
SELECT * FROM ds_inclusions('{parent, parent}');
TABLE outcome;

-- Generated tables, whose columns need several words, with partitions and workers.
DO $$
BEGIN
    FOR t IN 1..6 LOOP
        EXECUTE format('CREATE TABLE t%s AS SELECT %s FROM generate_series(1, %s) i', t,
            (SELECT string_agg(format('nullif(pick(i, %s, %s), 7)::%s AS c%s', t * 100 + c,
                                      pick(c, t, 60) + 1,
                                      ('{int2, int8, text, numeric, float8}'::text[])[c % 5 + 1], c), ', ')
             FROM generate_series(1, 25) c), t * t * 40);
    END LOOP;
END $$;
CREATE TABLE parted (a int, b uuid) PARTITION BY HASH (a);
CREATE TABLE part_0 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE part_1 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO parted SELECT i, md5(i::text)::uuid FROM generate_series(0, 5000) i;
TABLE outcome;
SET min_parallel_table_scan_size = 0;
SET work_mem = '64kB';
TABLE outcome;
RESET work_mem;

-- A thousand columns: column i holds the multiples of i up to 1000.
DO $$
BEGIN
    EXECUTE format('CREATE TABLE wide AS SELECT %s FROM generate_series(1, 1000) i',
                   (SELECT string_agg(format('CASE WHEN i %% %1$s = 0 THEN i END AS "%1$s"', c), ', ')
                    FROM generate_series(1, 1000) c));
END $$;
SELECT count(*), bool_and(dependent_column::text::int % referenced_column::text::int = 0)
FROM ds_inclusions('{wide}');
SELECT sum(1000 / i - 1) FROM generate_series(1, 1000) i;

-- Dense columns have too many candidates for one pass.  Each has four of eight values.
CREATE TABLE masks AS
SELECT c, (SELECT array_agg(m ORDER BY m) FROM generate_series(0, 255) m WHERE bit_count(m::bit(8)) = 4)
              [1 + pick(c, 0, 70)] AS mask
FROM generate_series(0, 2999) c;
DO $$
BEGIN
    FOR t IN 0..2 LOOP
        EXECUTE format('CREATE TABLE dense%s AS SELECT %s FROM generate_series(0, 7) i', t,
                       (SELECT string_agg(format('CASE WHEN %s >> i & 1 = 1 THEN i END AS "%s"', mask, c), ', ')
                        FROM masks WHERE c % 3 = t));
    END LOOP;
END $$;
SELECT count(*), sum(hashtext(dependent_column || '<' || referenced_column))
FROM ds_inclusions('{dense0, dense1, dense2}');
SELECT count(*), sum(hashtext(d.c || '<' || r.c)) FROM masks d JOIN masks r ON d.mask = r.mask AND d.c <> r.c;
SELECT array_agg(i) = array_agg(i ORDER BY dependent_table::text, dependent_column, referenced_table::text, referenced_column)
FROM ds_inclusions('{dense2, dense0, dense1}') i;

-- One column too many.
DO $$
BEGIN
    FOR t IN 1..16 LOOP
        EXECUTE format('CREATE TABLE many%s (LIKE wide)', t);
    END LOOP;
END $$;
\set VERBOSITY terse
SELECT * FROM ds_inclusions();
SELECT * FROM ds_foreign_keys();
\set VERBOSITY default

-- The aggregate that unites the columns, as a written machine has it.
CREATE TABLE bags AS
SELECT pick(i, 1, 1 + i % 3000) AS k, nullif(pick(i, 2, 1 + i % 90), 5) - 40 AS x FROM generate_series(1, 20000) i
UNION ALL VALUES (-1, NULL), (-2, 0);
SELECT verdict($$ machine { fold f(k) {
                      map all bags -> <k : v(x)>;
                      on v(x) compute array_agg(distinct x) as xs, array_agg(distinct x) filter (where x <> 0) as ys;
                      emit sets(k, xs, ys); }
                  result all sets; } $$,
               'SELECT k, array_agg(DISTINCT x), array_agg(DISTINCT x) FILTER (WHERE x <> 0) FROM bags GROUP BY k');

-- Such arrays are one key, with a bitmap of NULLs or without, and compressed or not.
CREATE TABLE arrays AS
SELECT a FROM (VALUES ('{1, 2}'::int[]), (array_replace('{1, NULL}'::int[], NULL, 2)), ('{1, NULL, 2}'),
                      ('[0:1]={1, 2}'), ('{}'), (array_fill(7, '{9000}'))) v (a);
UPDATE arrays SET a[2] = 2 WHERE a = '{1, NULL, 2}';
INSERT INTO arrays VALUES ('{1, 2, 2}'), ('{1, NULL, 2}');
SELECT verdict('arrays ∪ π array_fill(7, array[9000]) -> a {()}', 'SELECT DISTINCT a FROM arrays');
\set VERBOSITY sqlstate
SELECT ds_eval('machine { total fold f { map parent -> v(label); on v(x) compute array_agg(distinct x) as xs;
                emit sets(xs); } result sets; }');
\set VERBOSITY default

-- Without an argument, tables that may not be read are left out.
CREATE ROLE regress_ds_curious;
GRANT SELECT ON "Child" TO regress_ds_curious;
SET ROLE regress_ds_curious;
SELECT DISTINCT dependent_table, referenced_table FROM ds_inclusions();
SELECT * FROM ds_inclusions('{parent}');
RESET ROLE;
SELECT * FROM ds_inclusions('{parent, NULL}');

DROP SCHEMA inclusions CASCADE;
DROP ROLE regress_ds_curious;
