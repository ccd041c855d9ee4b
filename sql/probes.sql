-- The keys of a small input are looked up in the indexes of a large one, and prune it.
\set schema probes
\i test/sql/begin.sql

CREATE TABLE customer (c int PRIMARY KEY, name text, region int);
CREATE TABLE sale (s bigint PRIMARY KEY, c int, code text, small smallint, amount numeric, pad text)
    WITH (fillfactor = 70, autovacuum_enabled = off);
CREATE TABLE item (s bigint, line int, qty int, PRIMARY KEY (s, line));
INSERT INTO customer SELECT i, 'c' || i, i % 50 FROM generate_series(1, 5000) i;
INSERT INTO sale SELECT i, nullif(i % 5000, 0), 'k' || i % 5000, i % 5000, i % 5000 / 10.0, repeat('x', 40)
FROM generate_series(1, 30000) i;
INSERT INTO item SELECT i / 2, i % 2, i % 7 FROM generate_series(2, 60001) i;
CREATE INDEX ON sale (c);
CREATE INDEX ON sale (code);
CREATE INDEX ON sale (small);
CREATE INDEX ON sale (amount);
CREATE TABLE wanted (big bigint, code varchar(9), amount numeric, c int);
INSERT INTO wanted VALUES (7, 'k7', 0.70, 7), (65543, 'K7', 0.7, NULL), (4294967303, NULL, 1, 7);
ANALYZE customer, sale, item, wanted;

CREATE FUNCTION shortcuts(query text) RETURNS text LANGUAGE sql
RETURN (SELECT coalesce(string_agg(DISTINCT s #>> '{}', ', '), 'none')
        FROM jsonb_path_query(run(query, 2), '$.rounds[*].shortcuts[*]') s
        WHERE s #>> '{}' ~ 'index|pruning|transfer|pretest');

-- The tuples of a table that a query looks at.
CREATE FUNCTION tuples(query text, t regclass) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    before bigint := pg_stat_get_xact_tuples_returned(t) + pg_stat_get_xact_tuples_fetched(t);
BEGIN
    PERFORM run(query, 0);
    RETURN pg_stat_get_xact_tuples_returned(t) + pg_stat_get_xact_tuples_fetched(t) - before;
END $$;

CREATE TABLE query (id serial, name text, q text);
INSERT INTO query (name, q) VALUES
    ('join', 'SELECT * FROM customer JOIN sale USING (c) WHERE name = ''c7'''),
    ('chain', 'SELECT * FROM customer JOIN sale USING (c) JOIN item USING (s) WHERE name = ''c7'''),
    ('left join', 'SELECT * FROM wanted LEFT JOIN sale USING (c)'),
    ('semijoin', 'SELECT * FROM wanted w WHERE EXISTS (SELECT FROM sale WHERE c = w.c)'),
    ('antijoin', 'SELECT * FROM wanted w WHERE NOT EXISTS (SELECT FROM sale WHERE c = w.c)'),
    ('under groups', 'SELECT * FROM wanted JOIN (SELECT c, sum(amount) FROM sale GROUP BY c) g USING (c)'),
    ('wider key', 'SELECT big, s FROM wanted JOIN sale ON big = small'),
    ('text', 'SELECT big, s FROM wanted w JOIN sale ON w.code = sale.code'),
    ('numeric', 'SELECT w.amount, sale.amount FROM wanted w JOIN sale ON w.amount = sale.amount'),
    ('part of the key', 'SELECT big, s FROM wanted w JOIN sale ON w.c = sale.c AND w.amount = sale.amount'),
    ('nulls match', 'SELECT c FROM wanted INTERSECT SELECT c FROM sale'),
    ('right join', 'SELECT * FROM wanted RIGHT JOIN sale USING (c)'),
    ('many keys', 'SELECT * FROM customer JOIN sale USING (c) WHERE region > 0');
CREATE VIEW outcome AS
SELECT name, verdict(q, q, 'text'), shortcuts(q), tuples(q, 'sale') FROM query ORDER BY id;

TABLE outcome;

-- The real number of keys decides.  Here the estimate is a two-hundredth of it, and then all.
SELECT shortcuts('σ c + 0 = c (customer) ⋈ sale'), shortcuts('σ c + 0 <> 0 and c * 1 < 3 (customer) ⋈ sale');

-- Rows that were updated within their pages, updated elsewhere, deleted, or rolled back.
UPDATE sale SET pad = 'hot' WHERE c = 7 AND s < 10000;
UPDATE sale SET c = 7, code = 'k7' WHERE s = 8;
UPDATE sale SET c = 8 WHERE s = 10007;
DELETE FROM sale WHERE s = 15007;
BEGIN;
INSERT INTO sale VALUES (0, 7, 'k7', 7, 0.7, 'gone');
ROLLBACK;
SELECT name, verdict(q, q, 'text') FROM query WHERE id < 12 ORDER BY id;

-- Where the map vouches for a page, an index that has all the columns is enough.
CREATE TABLE packed (gone int, c int, label name, note text) WITH (autovacuum_enabled = off);
INSERT INTO packed SELECT 0, c, code, nullif(code, 'k7') FROM sale;
ALTER TABLE packed DROP COLUMN gone;
CREATE INDEX ON packed (c) INCLUDE (note);
CREATE INDEX ON packed (label, c);
VACUUM ANALYZE packed;
DELETE FROM packed WHERE ctid = (SELECT min(ctid) FROM packed WHERE c = 7);
SELECT verdict(q, q), shortcuts(q) FROM (VALUES
    ('SELECT c, note FROM wanted JOIN packed USING (c)'),
    ('SELECT label, packed.c FROM wanted JOIN packed ON label = code::name'),
    ('SELECT * FROM wanted w WHERE EXISTS (SELECT FROM packed WHERE c = w.c AND note IS NULL)')) t (q);

-- PostgreSQL's own setting turns it off.
SET enable_indexscan = off;
SELECT shortcuts(q) FROM query WHERE name = 'join';
RESET enable_indexscan;

-- An index is of no use if it lacks rows, or compares in another way.
CREATE TABLE other (c int, code text);
INSERT INTO other SELECT c, code FROM sale;
CREATE INDEX ON other (c) WHERE c > 7;
CREATE INDEX ON other ((c + 1));
CREATE INDEX ON other (lower(code), c);
ANALYZE other;
SELECT verdict(q, q), shortcuts(q) FROM (VALUES ('SELECT * FROM wanted JOIN other USING (c)')) t (q);

-- A constant may stand for an index's first column.
CREATE TABLE ledger (tenant int, c int, n int);
INSERT INTO ledger SELECT i % 2, i / 2, i FROM generate_series(1, 30000) i;
CREATE INDEX ON ledger (tenant, c);
ANALYZE ledger;
SELECT verdict(q, q), shortcuts(q), tuples(q, 'ledger')
FROM (VALUES ('SELECT * FROM wanted JOIN ledger USING (c) WHERE tenant = 1')) t (q);

-- So may the keys of another join.
CREATE TABLE tenant (tenant int PRIMARY KEY, name text);
INSERT INTO tenant VALUES (0, 'even'), (1, 'odd');
ANALYZE tenant;
SET join_collapse_limit = 1;
SELECT verdict(q, q), shortcuts(q), tuples(q, 'ledger')
FROM (VALUES ('SELECT n, name FROM ledger JOIN wanted USING (c) JOIN tenant USING (tenant)')) t (q);
RESET join_collapse_limit;

-- A policy holds for the rows that an index finds.
CREATE ROLE regress_prober;
GRANT SELECT ON ALL TABLES IN SCHEMA probes TO regress_prober;
ALTER TABLE sale ENABLE ROW LEVEL SECURITY;
CREATE POLICY early ON sale USING (s + 0 < 10000);
SET ROLE regress_prober;
SELECT name, verdict(q, q, 'text'), shortcuts(q) FROM query WHERE name IN ('join', 'numeric') ORDER BY id;
RESET ROLE;
ALTER TABLE sale DISABLE ROW LEVEL SECURITY;

-- A subquery's values are looked up too.  Several are an error only if a row meets them.
SELECT q, verdict(q, q, 'text'), CASE WHEN verdict(q, q) !~ 'error' THEN tuples(q, 'sale') < 100 END FROM (VALUES
    ('SELECT * FROM sale WHERE c = (SELECT c FROM customer WHERE name = ''c9'')'),
    ('SELECT * FROM sale WHERE c = (SELECT c FROM customer WHERE name = ''none'')'),
    ('SELECT * FROM sale WHERE c < (SELECT c FROM customer WHERE name = ''c4'')'),
    ('SELECT * FROM sale WHERE c = (SELECT c FROM wanted)'),
    ('SELECT * FROM sale WHERE s < 0 AND pad > (SELECT code FROM wanted)'),
    ('SELECT c, sum(s) FROM sale GROUP BY c HAVING c = (SELECT c FROM customer WHERE name = ''c9'')'),
    ('SELECT c, sum(s) FROM sale GROUP BY c HAVING c = (SELECT c FROM wanted)'),
    ('SELECT count(*) FROM sale HAVING (SELECT c FROM wanted WHERE big = 7) = 8'),
    ('SELECT * FROM sale WHERE c = ANY (ARRAY(SELECT c FROM wanted ORDER BY big))'),
    ('SELECT * FROM sale WHERE c <> ALL (ARRAY(SELECT c FROM wanted))'),
    ('SELECT * FROM sale WHERE NOT c = ANY (ARRAY(SELECT c FROM wanted WHERE big = 0))'),
    ('SELECT * FROM sale WHERE c = ANY (ARRAY(SELECT ARRAY[c, 9] FROM wanted))')) t (q);

-- A condition on a full join's merged column selects both sides.
SELECT condition, verdict(q, q, 'text'), tuples(q, 'sale') < 100
FROM unnest(ARRAY['c = 7', 'c > 4998', 'c IS NULL', 'c = 7 OR name = ''c8''', 'sale.c IS NULL']) condition,
     format('SELECT * FROM customer FULL JOIN sale USING (c) WHERE %s', condition) q;
SELECT verdict(q, 'SELECT name, s FROM customer JOIN sale USING (c) WHERE c = 7'), tuples(q, 'sale') < 100
FROM (VALUES ('π name, s (σ c = 7 (customer ⟗ sale))')) t (q);

--
-- Only the first rows of each key are read, if the index has their order.
--
CREATE TABLE meter (m int, site int);
INSERT INTO meter SELECT i, i / 10 FROM generate_series(1, 105) i;
INSERT INTO meter VALUES (7, 0), (NULL, 0);
CREATE TABLE reading (id int PRIMARY KEY, m int, tick int, grade numeric, label text, v int)
    WITH (autovacuum_enabled = off);
INSERT INTO reading
SELECT i, m, CASE WHEN m <> 3 AND pick(i, 1, 50) > 0 THEN pick(i, 2, 100) END,
       round(pick(i, 3, 40), pick(i, 4, 3)), 'l' || pick(i, 5, 5000), pick(i, 6, 10)
FROM generate_series(1, 60000) i, LATERAL (SELECT i % 100) _ (m) WHERE m <> 5 OR i < 300;
CREATE INDEX ON reading (m, tick);
CREATE INDEX ON reading (m, grade DESC, id);
CREATE INDEX ON reading (m, label text_pattern_ops);
VACUUM ANALYZE meter, reading;
DELETE FROM reading WHERE m = 2 AND tick NOT BETWEEN 10 AND 90;
UPDATE reading SET v = v + 1 WHERE m = 4 AND id < 9000;
CREATE FUNCTION reads(query text) RETURNS text LANGUAGE sql
RETURN CASE WHEN tuples(query, 'reading') < 2500 THEN 'the first' ELSE 'all' END;

SELECT rest, verdict(q, q, 'value'), reads(q) FROM unnest(ARRAY[
    'ORDER BY tick, id LIMIT 3',
    'ORDER BY tick DESC, id LIMIT 2 OFFSET 20',
    'ORDER BY tick FETCH FIRST 2 ROWS WITH TIES',
    'ORDER BY m, tick::bigint DESC, id LIMIT 1',
    'ORDER BY grade DESC, id LIMIT 3',
    'ORDER BY grade, id DESC LIMIT 3',
    'ORDER BY grade, id LIMIT 3',
    'ORDER BY label USING ~>~, id LIMIT 3',
    'AND v > 6 ORDER BY tick, id LIMIT 5',
    'AND v > site + 6 ORDER BY tick, id LIMIT 5',
    'ORDER BY tick NULLS FIRST, id LIMIT 3',
    'ORDER BY -tick, id LIMIT 3',
    'ORDER BY label, id LIMIT 3',
    'ORDER BY tick, id OFFSET 590']) rest,
    format('SELECT meter.*, id FROM meter LEFT JOIN LATERAL
            (SELECT id FROM reading WHERE m = meter.m %s) r ON true WHERE site = 0', rest) q;

SELECT value, verdict(q, q, 'value'), reads(q) FROM unnest(ARRAY[
    'min(tick)', 'max(tick)', 'max(grade)', 'max(tick) FILTER (WHERE v = 1)', 'max(label)',
    'max(tick) - min(tick)', 'max(tick) + count(*)']) value,
    format('SELECT m, (SELECT %s FROM reading WHERE m = meter.m) FROM meter WHERE site = 0', value) q;

SELECT ranking, verdict(q, q), reads(q) FROM unnest(ARRAY[
    'row_number() OVER (PARTITION BY m ORDER BY tick, id)',
    'rank() OVER (PARTITION BY m ORDER BY tick)',
    'rank() OVER (PARTITION BY site ORDER BY grade)',
    'dense_rank() OVER (PARTITION BY m ORDER BY tick)',
    'rank() OVER (PARTITION BY m, v ORDER BY tick)']) ranking,
    format('SELECT * FROM (SELECT id, site, %s AS place FROM meter JOIN reading USING (m) WHERE site < 2) t
            WHERE place <= 4', ranking) q;

SELECT verdict(q, q), reads(q) FROM (VALUES
    ('SELECT m, n FROM meter, LATERAL (SELECT 1 AS n FROM reading WHERE m = meter.m LIMIT 4) r WHERE site = 0'),
    ('SELECT DISTINCT ON (m) m, id FROM meter JOIN reading USING (m) WHERE site = 0 ORDER BY m, tick, id'),
    ('SELECT id FROM meter JOIN reading USING (m) WHERE site = 0 ORDER BY tick, id LIMIT 9'),
    ('SELECT m, max(tick) FROM meter JOIN reading USING (m) WHERE site = 0 GROUP BY m'),
    ('SELECT id FROM meter JOIN reading USING (m) JOIN customer ON c = id WHERE site = 0 ORDER BY tick, id LIMIT 9'),
    ('SELECT id, generate_series(9, v) FROM meter JOIN reading USING (m) WHERE site = 0 ORDER BY tick, id, 2 LIMIT 90')
) t (q);

-- Ties and the NULLs before an extreme count toward an index's cost.
CREATE TABLE job (id int, m int, state int, done int) WITH (autovacuum_enabled = off);
INSERT INTO job SELECT i, i % 10, pick(i, 1, 2), CASE WHEN pick(i, 2, 100) = 0 THEN i END
FROM generate_series(1, 30000) i;
CREATE INDEX ON job (m, state);
CREATE INDEX ON job (m, done);
ANALYZE job;
SELECT verdict(q, q), shortcuts(q) FROM unnest(ARRAY[
    'id FROM job WHERE m = meter.m ORDER BY state, id LIMIT 1',
    'max(done) FROM job WHERE m = meter.m',
    'min(done) FROM job WHERE m = meter.m']) rest,
    format('SELECT * FROM meter, LATERAL (SELECT %s) j WHERE site = 0', rest) q;

-- A key is left as soon as no more rows are wanted.
BEGIN;
SELECT pg_stat_get_xact_tuples_returned('job_m_state_idx'::regclass)
     + pg_stat_get_xact_tuples_returned('job_m_done_idx'::regclass) AS before \gset
SELECT count(*) FROM ds_eval('SELECT id FROM meter JOIN job USING (m) WHERE site = 0 LIMIT 3');
SELECT pg_stat_get_xact_tuples_returned('job_m_state_idx'::regclass)
     + pg_stat_get_xact_tuples_returned('job_m_done_idx'::regclass) - :before BETWEEN 1 AND 1000;
COMMIT;

-- A volatile function sees every row.
CREATE SEQUENCE calls;
SELECT count(*) FROM ds_eval($$bag {
    τ done (π nextval('calls') → n, done (σ m = 1 (meter) ⋈ job)) limit 3 }$$);
SELECT currval('calls');

-- Rows that a policy hides do not count.
GRANT SELECT ON meter, reading TO regress_prober;
ALTER TABLE reading ENABLE ROW LEVEL SECURITY;
CREATE POLICY high ON reading USING (v > 7);
SET ROLE regress_prober;
SELECT verdict(q, q), reads(q) FROM (VALUES
    ('SELECT m, (SELECT min(tick) FROM reading WHERE m = meter.m) FROM meter WHERE site = 0')) t (q);
RESET ROLE;

--
-- Ranges.
--
CREATE TABLE span (lo bigint, hi int, code text);
INSERT INTO span VALUES (10, 20, 'k4998'), (15, 40, NULL), (NULL, 5, 'z'), (29990, 2147483647, 'k999');
ANALYZE span;
SELECT q, verdict(q, q, 'text'), shortcuts(q), tuples(q, 'sale') FROM (VALUES
    ('SELECT * FROM span JOIN sale ON s BETWEEN lo AND hi'),
    ('SELECT * FROM span LEFT JOIN sale ON lo + 2 < s AND hi >= s'),
    ('SELECT * FROM span WHERE NOT EXISTS (SELECT FROM sale WHERE c > lo AND c < hi)'),
    ('SELECT s FROM span JOIN sale ON sale.code >= span.code AND sale.code <= span.code || ''0'''),
    ('SELECT * FROM sale WHERE s > (SELECT max(s) - 7 FROM sale)'),
    -- All rows are needed; the ranges are wide.
    ('SELECT * FROM span RIGHT JOIN sale ON s BETWEEN lo AND hi'),
    ('SELECT s FROM span JOIN sale ON s > lo')) t (q);

-- A bound overflows behind its guard.
SELECT verdict('SELECT s FROM span JOIN sale ON c < 100 - lo AND c > hi + 1',
               'SELECT s FROM span JOIN sale ON CASE WHEN c < 100 - lo THEN c > hi + 1 END');

--
-- A condition that can fail waits for its joins, but is tried before them.
--
CREATE TABLE coded (c int, label text);
INSERT INTO coded SELECT i, i FROM generate_series(1, 5000) i;
ANALYZE coded;
CREATE VIEW waiting (q) AS VALUES
    ('SELECT s, qty FROM coded JOIN sale USING (c) JOIN item USING (s) WHERE label::int = 7');
SELECT verdict(q, q), shortcuts(q), tuples(q, 'sale') FROM waiting;

-- It fails for a row that has no partner.
INSERT INTO coded VALUES (0, 'none'), (9, '7');
SELECT verdict(q, 'WITH j AS MATERIALIZED (SELECT * FROM coded JOIN sale USING (c) JOIN item USING (s))
                   SELECT s, qty FROM j WHERE label::int = 7') FROM waiting;

-- It fails for one that has.
UPDATE coded SET label = 'some' WHERE c = 2501;
SELECT verdict(q, q) FROM waiting;

--
-- Processes share the pages of a bitmap scan, and of a long index scan.
--
SELECT condition, verdict(q, q, 'text'), tuples(q, 'sale') < 10000,
       (run(q, 2) ->> 'workers_launched')::int
FROM unnest(ARRAY['c < 300', 'c < 100 OR small > 4900', 's BETWEEN 2000 AND 5000']) condition,
     format('SELECT small, count(*), max(pad) FROM sale WHERE %s GROUP BY 1', condition) q;

-- An index's expression may fail on the rows that its predicate leaves out.
CREATE TABLE event AS
SELECT i % 3 = 0 AS counts, CASE WHEN i % 3 = 0 THEN (i / 100 % 40)::text ELSE 'abc' END AS x
FROM generate_series(1, 20000) i;
CREATE INDEX ON event ((x::int)) WHERE counts;
ANALYZE event;
SELECT verdict(q, q) FROM (VALUES ('SELECT * FROM event WHERE counts AND x::int = 5')) t (q);

--
-- Partitions.
--
CREATE TABLE by_range (c int, n int) PARTITION BY RANGE (c);
CREATE TABLE low PARTITION OF by_range FOR VALUES FROM (0) TO (1000) PARTITION BY HASH (c);
CREATE TABLE low0 PARTITION OF low FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE low1 PARTITION OF low FOR VALUES WITH (MODULUS 2, REMAINDER 1);
CREATE TABLE high (n int, c int);
ALTER TABLE by_range ATTACH PARTITION high FOR VALUES FROM (1000) TO (4000);
CREATE TABLE rest PARTITION OF by_range DEFAULT;
CREATE TABLE by_list (code text, n int) PARTITION BY LIST (code);
CREATE TABLE listed PARTITION OF by_list FOR VALUES IN ('k1', 'k2');
CREATE TABLE unlisted PARTITION OF by_list DEFAULT;
INSERT INTO by_range SELECT c, s FROM sale;
INSERT INTO by_list SELECT code, s FROM sale;
ANALYZE by_range, by_list;
SELECT verdict(q, q), shortcuts(q), run(q, 2) #> '{rounds, 0, pruned}' FROM (VALUES
    ('SELECT * FROM wanted JOIN by_range USING (c)'),
    ('SELECT n FROM wanted JOIN by_range ON big = by_range.c'),
    ('SELECT c FROM wanted INTERSECT SELECT c FROM by_range'),
    ('SELECT * FROM wanted JOIN by_list USING (code)'),
    ('SELECT * FROM wanted JOIN by_range ON wanted.c = n')) t (q);
SET enable_partition_pruning = off;
SELECT shortcuts('SELECT * FROM wanted JOIN by_range USING (c)');
RESET enable_partition_pruning;

--
-- Predicate transfer: written in the worst order, the small input still thins the large ones.
--
CREATE TABLE picked AS SELECT i % 20 AS c FROM generate_series(1, 900) i;
ANALYZE picked;
SET join_collapse_limit = 1;
CREATE VIEW worst (q) AS VALUES
    ('SELECT count(*), sum(qty) FROM item JOIN sale USING (s) JOIN customer USING (c) WHERE name = ''c7'''),
    -- The estimate for sale is far too low, so it is mapped first.
    ('SELECT count(*), sum(s) FROM sale JOIN picked USING (c) WHERE s % 1 = 0 AND picked.c % 20 < 15');
SELECT verdict(q, q), shortcuts(q), tuples(q, 'sale') FROM worst;
SET dsquery.enable_predicate_transfer = off;
SELECT shortcuts(q), tuples(q, 'sale') FROM worst;
RESET dsquery.enable_predicate_transfer;
RESET join_collapse_limit;

DROP SCHEMA probes CASCADE;
DROP ROLE regress_prober;
