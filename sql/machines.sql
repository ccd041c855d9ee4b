-- Machines are data: the executor runs a Program that C code builds or alters.
\set schema machines
\i test/sql/begin.sql
\getenv module DSQUERY_TEST_MODULE

CREATE FUNCTION example_4(stored regclass, OUT accepts boolean, OUT rounds int,
                          OUT workers int, OUT reduced bigint, OUT emitted bigint)
AS :'module' LANGUAGE c STRICT;
CREATE FUNCTION redirected(query text, source regclass, like_source regclass)
RETURNS SETOF int AS :'module' LANGUAGE c STRICT;

SET min_parallel_table_scan_size = 0;
SET parallel_leader_participation = off;

--
-- The paper's Example 4: is any value stored on more than one server?  Seeing one
-- server twice must not count, which is what the register is for.
--
CREATE TABLE stored (value int, server text);
CREATE VIEW native AS
SELECT count(*) FROM (SELECT FROM stored GROUP BY value HAVING count(DISTINCT server) > 1) t;

SET max_parallel_workers_per_gather = 3;
SELECT accepts, rounds, emitted FROM example_4('stored');

INSERT INTO stored SELECT i % 5000, 'server ' || i % 50 FROM generate_series(1, 20000) i;
SELECT accepts, workers, reduced > 0, emitted, native.* FROM example_4('stored'), native;

INSERT INTO stored SELECT i * 100, 'spare' FROM generate_series(1, 70) i;
SELECT accepts, workers, reduced > 0, emitted, native.* FROM example_4('stored'), native;

SET max_parallel_workers_per_gather = 0;
SELECT accepts, workers FROM example_4('stored');

--
-- One transition of a compiled difference.  The tables share no row, so no key's
-- answer depends on the order of its values.
--
CREATE TABLE l (a int PRIMARY KEY);
CREATE TABLE r (a int PRIMARY KEY);
INSERT INTO l SELECT generate_series(1, 3000);
INSERT INTO r SELECT generate_series(3001, 5000);
CREATE VIEW outcomes AS
SELECT change, count(a), min(a), max(a)
FROM (VALUES ('none', 'l', 'l'), ('l acts as r', 'l', 'r'), ('r acts as l', 'r', 'l'))
     t(change, source, like_source)
LEFT JOIN LATERAL redirected('l − r', source::regclass, like_source::regclass) a ON true
GROUP BY change ORDER BY change;

TABLE outcomes;
SET max_parallel_workers_per_gather = 3;
TABLE outcomes;

DROP SCHEMA machines CASCADE;
