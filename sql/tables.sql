-- Whatever SELECT can read is a relation, however its rows are stored.
\set schema tables
\i test/sql/begin.sql

CREATE FUNCTION reads(name text) RETURNS text LANGUAGE sql
RETURN verdict(name, 'SELECT DISTINCT * FROM ' || name);

CREATE TABLE big (a int PRIMARY KEY, b int);
INSERT INTO big SELECT i, i % 100 FROM generate_series(1, 20000) i;
ANALYZE big;

-- Dropped columns still take up room in old rows.
CREATE TABLE dropped (a int, b text, c int, d int2, e int8);
INSERT INTO dropped VALUES (1, 'x', 3, 4, 5), (2, NULL, 6, NULL, 7);
ALTER TABLE dropped DROP b, DROP d;
INSERT INTO dropped VALUES (8, 9, 10);
SELECT reads('dropped');
SELECT * FROM ds_eval('τ a π a, [2] (dropped)');

-- Old rows lack an added column.
CREATE TABLE added (a int);
INSERT INTO added VALUES (1);
ALTER TABLE added ADD e int DEFAULT 7, ADD f text DEFAULT 'seven', ADD g int;
INSERT INTO added VALUES (2, NULL, NULL, 1);
SELECT reads('added');
SELECT verdict('σ e = 7 (added)', 'SELECT * FROM added WHERE e = 7');

CREATE TABLE generated (a int, twice int GENERATED ALWAYS AS (a * 2) STORED);
INSERT INTO generated VALUES (1), (2);
SELECT reads('generated');

CREATE TABLE columnless ();
SELECT verdict('columnless', 'SELECT FROM columnless LIMIT 1');
INSERT INTO columnless SELECT FROM generate_series(1, 3);
SELECT verdict('columnless', 'SELECT FROM columnless LIMIT 1');

-- Alignment, with NULLs and short headers in between.
CREATE TABLE mixed AS
SELECT i % 2 = 0 AS flag, nullif(i % 3, 0)::int8 AS wide, repeat('x', i * 7 % 200) AS words,
       i::int2 AS small, nullif(i % 4, 0) * interval '1 day' AS span, i::text::name AS label,
       i / 4.0::float8 AS real
FROM generate_series(1, 500) i;
SELECT reads('mixed');
SELECT verdict('π real, small (mixed)', 'SELECT real, small FROM mixed');

CREATE TYPE mood AS ENUM ('sad', 'glad');
CREATE DOMAIN even AS int CHECK (VALUE % 2 = 0);
CREATE TABLE made AS SELECT 2::even AS n, 'glad'::mood AS m, '{a, NULL, "b c"}'::text[] AS l;
SELECT * FROM ds_eval('made');

-- One value, stored compressed, compressed out of line, and plain out of line.
CREATE TABLE compressed (i int, t text);
CREATE TABLE external (j int, t text);
ALTER TABLE external ALTER t SET STORAGE EXTERNAL;
INSERT INTO compressed VALUES (1, repeat('x', 100000)), (2, repeat('xy', 1000000));
INSERT INTO external TABLE compressed;
SELECT i, j, length(t) FROM ds_eval('compressed ⋈ external') ORDER BY i;
SELECT verdict('compressed ∪ external', 'TABLE external');
SELECT verdict('γ t; count(*) (π t, i (compressed) ∪ π t, -j (external))',
               'SELECT t, 2::bigint FROM external');

-- Dead rows, and chains of updates.
CREATE TABLE churned (a int PRIMARY KEY, b int) WITH (autovacuum_enabled = off, fillfactor = 50);
INSERT INTO churned TABLE big;
DELETE FROM churned WHERE a BETWEEN 1000 AND 9000 OR a % 7 = 0;
UPDATE churned SET b = -b WHERE a % 3 = 0;
SELECT reads('churned');
VACUUM churned;
SELECT reads('churned');

-- An index serves a selection.  The flush keeps earlier scans out of the count.
SELECT FROM pg_stat_force_next_flush();
BEGIN;
SELECT * FROM ds_eval('σ a = 77 (big)');
SELECT seq_scan, idx_scan FROM pg_stat_xact_user_tables WHERE relid = 'big'::regclass;
COMMIT;
SELECT verdict('σ a = 77 (big)', 'SELECT * FROM big WHERE a = 77');
SELECT verdict('π b σ a < 50 ∨ a > 19990 (big)',
               'SELECT DISTINCT b FROM big WHERE a < 50 OR a > 19990');

-- Partitions, with their columns in another order.
CREATE TABLE parted (a int, b int) PARTITION BY RANGE (a);
SELECT reads('parted');
CREATE TABLE low (b int, a int);
ALTER TABLE parted ATTACH PARTITION low FOR VALUES FROM (0) TO (100);
INSERT INTO parted VALUES (1, 2);
SELECT * FROM ds_eval('parted');
CREATE TABLE high PARTITION OF parted DEFAULT PARTITION BY HASH (b);
CREATE TABLE high_0 PARTITION OF high FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE high_1 PARTITION OF high FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO parted TABLE big;
SELECT reads('parted');
SELECT verdict('parted − big', 'TABLE parted EXCEPT TABLE big');
SELECT verdict('σ a < 10 (parted)', 'SELECT * FROM parted WHERE a < 10');
SELECT verdict('σ a < length(current_schema()) (parted)', 'SELECT * FROM parted WHERE a < 6');
SELECT verdict('γ count(*) (parted)', 'SELECT count(*) FROM parted');

CREATE TABLE parent (a int);
CREATE TABLE child (extra int) INHERITS (parent);
INSERT INTO parent VALUES (1);
INSERT INTO child VALUES (2, 9);
SELECT * FROM ds_eval('τ a (parent)');
SELECT reads('parent');

-- Only the leader can read a temporary table.  The workers still take the rest.
CREATE TEMP TABLE scratch AS SELECT i * 3 AS a, i AS c FROM generate_series(1, 5000) i;
SELECT verdict('big ⋈ scratch', 'SELECT * FROM big NATURAL JOIN scratch');
SELECT launched('big ⋈ scratch', 4);
SET parallel_leader_participation = off;
SELECT verdict('big ⋈ scratch', 'SELECT * FROM big NATURAL JOIN scratch');
RESET parallel_leader_participation;

CREATE UNLOGGED TABLE unlogged AS TABLE big;
CREATE MATERIALIZED VIEW kept AS TABLE big;
CREATE MATERIALIZED VIEW unfilled AS TABLE big WITH NO DATA;
CREATE SEQUENCE counter;
SELECT name, reads(name) FROM unnest('{unlogged, kept, unfilled, counter, pg_am}'::text[]) name;

-- Views of every shape.
CREATE VIEW computed AS SELECT a + 1 AS a, b::text FROM big WHERE b < 10;
CREATE VIEW joined AS SELECT x.a, y.b FROM big x JOIN big y ON x.b = y.a;
CREATE VIEW grouped AS SELECT b, count(*) FROM big GROUP BY b;
CREATE VIEW limited AS SELECT * FROM big ORDER BY a DESC LIMIT 5;
CREATE VIEW doubled AS TABLE big UNION ALL TABLE big;
CREATE VIEW ranked AS SELECT a, rank() OVER (PARTITION BY b ORDER BY a) FROM big;
CREATE VIEW correlated AS SELECT a FROM big WHERE b > (SELECT avg(b) FROM big);
CREATE RECURSIVE VIEW counting (n) AS SELECT 1 UNION SELECT n + 1 FROM counting WHERE n < 9;
CREATE VIEW constant AS VALUES (1), (1), (2);
CREATE VIEW locking AS SELECT * FROM big WHERE a < 4 FOR SHARE;
CREATE VIEW nested AS SELECT * FROM ds_eval('big ⋉ limited');
SELECT name, reads(name)
FROM unnest('{computed, joined, grouped, limited, doubled, ranked, correlated, counting,
              constant, locking, nested}'::text[]) name;
SELECT verdict('big ⋉ nested', 'TABLE limited');

-- A transaction sees its own writes, and so do its workers.
CREATE TABLE own (a int);
INSERT INTO own VALUES (1), (2), (3);
BEGIN;
INSERT INTO own VALUES (4), (6);
DELETE FROM own WHERE a IN (1, 6);
SAVEPOINT undone;
INSERT INTO own VALUES (5);
ROLLBACK TO undone;
SELECT verdict('own', 'VALUES (2), (3), (4)');
CREATE TABLE newborn AS TABLE own;
SELECT verdict('own ∩ newborn', 'VALUES (2), (3), (4)');
COMMIT;

-- Odd names.
CREATE TABLE r (a int);
CREATE TABLE "R" ("a b" int, "é""x" int, "select" int);
INSERT INTO r VALUES (1);
SELECT verdict('R', 'TABLE R');
SELECT verdict('"R"', 'TABLE "R"');
SELECT verdict('π "select", "é""x" σ "a b" > 0 ("R")', 'SELECT "select", "é""x" FROM "R"');
SELECT verdict('missing', 'TABLE missing');
SELECT verdict('π missing (r)', 'SELECT missing FROM r');
SELECT verdict('big_pkey', 'TABLE big_pkey');

DROP SCHEMA tables CASCADE;
