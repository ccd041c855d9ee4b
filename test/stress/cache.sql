-- The tables of the column cache's soak test, and what is done to them.
SET client_min_messages = warning;
DROP SCHEMA IF EXISTS soak CASCADE;
CREATE SCHEMA soak;

CREATE FUNCTION new_rows(first int, count int)
RETURNS TABLE (id int, k int, amount numeric(8, 2), day date, tag text, note text) LANGUAGE sql
BEGIN ATOMIC
    SELECT i, nullif((random() * 500)::int, 0), random() * 1000, date '2020-01-01' + i / 100,
           'tag ' || (random() * 20)::int, md5(random()::text)
    FROM generate_series(first, first + count - 1) i;
END;
CREATE TABLE r WITH (fillfactor = 95) AS SELECT * FROM new_rows(1, 80000);
CREATE TABLE s AS SELECT * FROM new_rows(1, 25000);
CREATE INDEX ON r (id);
CREATE INDEX ON s (id);
VACUUM ANALYZE r, s;

CREATE TABLE query (sql text);
INSERT INTO query VALUES
    ('SELECT count(*) FROM %I'),
    ('SELECT count(*), sum(amount), sum(k), max(day) FROM %I'),
    ('SELECT tag, sum(amount), count(k) FROM %I GROUP BY tag'),
    ('SELECT id, amount FROM %I WHERE amount < 20 AND day > ''2020-03-01'''),
    ('SELECT id, note FROM %I WHERE tag LIKE ''%%7'' AND k < 50'),
    ('SELECT * FROM %I WHERE id %% 50 = 0'),
    ('SELECT a.tag, sum(b.amount) FROM %I a JOIN s b USING (id) WHERE b.k < 99 GROUP BY 1');

CREATE FUNCTION either() RETURNS text LANGUAGE sql
RETURN CASE WHEN random() < 0.5 THEN 'r' ELSE 's' END;

-- Both answers are taken in one statement, and so under one snapshot.
CREATE FUNCTION agrees() RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    q text := format(sql, either()) FROM query ORDER BY random() LIMIT 1;
    digest text := 'SELECT coalesce(sum(hashtextextended(t::text, 0)), 0) FROM';
    hits numeric := coalesce(sum(hits), 0) FROM ds_cache();
    same boolean;
BEGIN
    PERFORM set_config('max_parallel_workers_per_gather', floor(random() ^ 2 * 3)::text, true),
            set_config('min_parallel_table_scan_size', '0', true),
            pg_sleep(random() ^ 8 / 4);
    EXECUTE format('SELECT (%1$s ds_eval(%2$L) t) = (%1$s (%3$s) t)', digest, q, q) INTO same;
    RETURN CASE WHEN NOT same THEN 'wrong rows from ' || q
                WHEN hits < (SELECT sum(c.hits) FROM ds_cache() c) THEN 'right, with hits'
                ELSE 'right' END;
END $$;

CREATE FUNCTION write() RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    name text := either();
    first int := random() * CASE name WHEN 'r' THEN 80000 ELSE 25000 END;
    chosen text := format('id BETWEEN %s AND %s', first, first + 30);
BEGIN
    EXECUTE format((ARRAY[
        'UPDATE %I SET amount = random() * 1000, tag = ''tag 7'' WHERE %s',
        'UPDATE %I SET k = (random() * 500)::int WHERE %s AND random() < 0.1',
        'SELECT FROM %I WHERE %s FOR UPDATE',
        'DELETE FROM %I WHERE %s',
        'INSERT INTO %1$I SELECT * FROM new_rows(%3$s, 30)'])[1 + floor(random() * 5)],
        name, chosen, first);
    RETURN 'written';
END $$;

CREATE FUNCTION alter() RETURNS text LANGUAGE plpgsql SET client_min_messages = warning AS $$
BEGIN
    EXECUTE format((ARRAY[
        'TRUNCATE s; INSERT INTO s SELECT * FROM new_rows(1, 25000)',
        'DELETE FROM s WHERE ctid > ''(250,0)''',
        'ALTER TABLE %I ALTER k TYPE bigint USING k + 1',
        'ALTER TABLE %I ALTER k TYPE int',
        'ALTER TABLE %I ALTER amount TYPE numeric(9, 3)',
        'ALTER TABLE %I ALTER amount TYPE numeric(8, 2)',
        'ALTER TABLE %I ALTER tag TYPE varchar',
        'ALTER TABLE %I ALTER tag TYPE text',
        'ALTER TABLE %I DROP IF EXISTS extra, ADD extra int DEFAULT %s'])[1 + floor(random() * 9)],
        either(), (random() * 1000)::int);
    RETURN 'altered';
END $$;

-- The process may have gone by then.
CREATE FUNCTION disturb() RETURNS text LANGUAGE sql SET client_min_messages = error RETURN (
    SELECT CASE WHEN random() < 0.3 THEN pg_cancel_backend(pid) ELSE pg_terminate_backend(pid) END
    FROM pg_stat_activity WHERE application_name = 'soak reader' AND state = 'active'
    ORDER BY random() LIMIT 1);
