-- Compressed and out-of-line values stay so, until their bytes are needed.
\set schema toast
\i test/sql/begin.sql

-- Each value is stored twice: compressed if it is large, and then as it is.
CREATE TABLE t (id int PRIMARY KEY, b text, c char(3000), n numeric);
CREATE PROCEDURE fill(first int) LANGUAGE sql AS $$
    INSERT INTO t SELECT first + i, repeat(i::text, (30 ^ i)::int), repeat('c', 2990 + i),
                         repeat('9', 5000)::numeric + i
    FROM generate_series(1, 4) i
$$;
CALL fill(0);
ALTER TABLE t ALTER b SET STORAGE EXTERNAL, ALTER c SET STORAGE EXTERNAL, ALTER n SET STORAGE EXTERNAL;
CALL fill(10);
CREATE TABLE k AS SELECT id FROM t;
CREATE VIEW executed AS TABLE t OFFSET 0;
CREATE TEMP TABLE mine (LIKE t INCLUDING ALL);
INSERT INTO mine TABLE t;
CREATE FUNCTION from_mine(int) RETURNS text LANGUAGE sql STABLE AS 'SELECT b FROM mine WHERE id = $1';
CREATE VIEW indirectly AS SELECT id, from_mine(id) AS b FROM k;

SELECT relation, algebra, verdict(format(algebra, relation), format(native, relation))
FROM unnest('{t, executed, mine, indirectly}'::text[]) relation, (VALUES
    ('π id, pg_column_size(b), pg_column_compression(b) (%s)',
     'SELECT id, pg_column_size(b), pg_column_compression(b) FROM %s'),
    ('γ sum(pg_column_size(b) * k.id), count(pg_column_compression(b)), max(b) (%s ⋈ k)',
     'SELECT sum(pg_column_size(b) * k.id), count(pg_column_compression(b)), max(b) FROM %s JOIN k USING (id)'),
    ('π b (%s ⋈ k)', 'SELECT DISTINCT b FROM %s')
) AS v(algebra, native);

-- Keys are equal however they are stored.
SELECT key,
    verdict(format('γ %s; count(*) (t)', key), format('SELECT %s, count(*) FROM t GROUP BY 1', key)),
    verdict(format('π t.id, o.id (t ⋈ t.%s = o.x ρ o (π id, %1$s::text::%s → x (t)))', key, type),
            format('SELECT t.id, o.id FROM t JOIN t o USING (%s)', key))
FROM (VALUES ('b', 'text'), ('c', 'bpchar'), ('n', 'numeric')) AS v(key, type);
SELECT verdict('γ sum(n), min(n) (σ b = repeat(''3'', 27000) (t))',
               'SELECT sum(n), min(n) FROM t WHERE id % 10 = 3');

-- An expanded array does not travel as a pointer.
CREATE FUNCTION grown(i int) RETURNS int[] LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
DECLARE a int[] := '{}'; BEGIN a[1] := i % 10; RETURN a; END $$;
SELECT verdict('π array_append(grown(id), 1) (k)', 'SELECT DISTINCT ARRAY[id % 10, 1] FROM k');

-- A value that is only tested for NULL, counted or carried is not read.
CREATE TABLE big (id int PRIMARY KEY, b text);
ALTER TABLE big ALTER b SET STORAGE EXTERNAL;
INSERT INTO big SELECT i, repeat('x', 100000) FROM generate_series(1, 20) i;
CREATE FUNCTION toast_blocks(algebra text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    toast oid := (SELECT reltoastrelid FROM pg_class WHERE oid = 'big'::regclass);
    before bigint := pg_stat_get_xact_blocks_fetched(toast);
BEGIN
    PERFORM run(algebra, 0);
    RETURN pg_stat_get_xact_blocks_fetched(toast) - before;
END $$;
SELECT algebra, toast_blocks(algebra) > 0 FROM unnest(ARRAY[
    'γ count(*) (σ b is not null (big))', 'γ count(b), sum(octet_length(b)) (big)', 'big ⋈ k',
    'π b (big)']) algebra;

-- A held cursor has the values themselves.
BEGIN;
DECLARE held CURSOR WITH HOLD FOR SELECT * FROM ds_eval('σ id = 1 (big)');
COMMIT;
DROP TABLE big;
FETCH held \gset
SELECT length(:'b');
CLOSE held;
