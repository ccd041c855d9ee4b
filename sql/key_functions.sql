-- The functions behind keys, registers, sorting and aggregates count as called: for
-- parallel safety, and for EXECUTE where SQL asks for it.
\set schema key_functions
\i test/sql/begin.sql

CREATE TYPE pt AS (a int);
CREATE FUNCTION pt_cmp(x pt, y pt) RETURNS int LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
AS 'BEGIN RETURN btint4cmp(x.a, y.a); END';
CREATE FUNCTION pt_lt(x pt, y pt) RETURNS bool LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
AS 'BEGIN RETURN x.a < y.a; END';
CREATE FUNCTION pt_gt(x pt, y pt) RETURNS bool LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
AS 'BEGIN RETURN x.a > y.a; END';
CREATE FUNCTION pt_eq(x pt, y pt) RETURNS bool LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
AS 'BEGIN RETURN x.a = y.a; END';
CREATE FUNCTION pt_hash(x pt) RETURNS int LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
AS 'BEGIN RETURN hashint4(x.a); END';
CREATE OPERATOR = (leftarg = pt, rightarg = pt, function = pt_eq, commutator = =, hashes);
CREATE OPERATOR < (leftarg = pt, rightarg = pt, function = pt_lt);
CREATE OPERATOR > (leftarg = pt, rightarg = pt, function = pt_gt);
CREATE OPERATOR CLASS pt_ops DEFAULT FOR TYPE pt USING btree
AS OPERATOR 1 <, OPERATOR 3 =, OPERATOR 5 >, FUNCTION 1 pt_cmp(pt, pt);
CREATE OPERATOR CLASS pt_ops DEFAULT FOR TYPE pt USING hash
AS OPERATOR 1 =, FUNCTION 1 pt_hash(pt);
CREATE FUNCTION step(s int, x int) RETURNS int LANGUAGE plpgsql PARALLEL SAFE
AS 'BEGIN RETURN s + x; END';
CREATE AGGREGATE total(int) (sfunc = step, stype = int, initcond = 0, parallel = safe);
CREATE TYPE wrapped AS (n int, p pt);

CREATE TABLE p1 (id int PRIMARY KEY, v pt, list pt[], box wrapped);
CREATE TABLE p2 (no bigint PRIMARY KEY, w pt);
INSERT INTO p1 SELECT i, v, ARRAY[v], ROW(i, v)::wrapped
FROM (SELECT i, ROW(i)::pt AS v FROM generate_series(1, 2) i) t;
INSERT INTO p2 VALUES (1, ROW(1)), (3, ROW(3));

CREATE TABLE query (n serial, algebra text);
INSERT INTO query (algebra) VALUES
    ('p1 ⋈ id = no p2'),
    ('p1 ⋈ v = w p2'),
    ('p1 ▷ v = w p2'),
    ('π v (p1)'),
    ('π v (p1) − π w (p2)'),
    ('π list (p1)'),
    ('π box (p1)'),
    ('γ v; count(*) (p1)'),
    ('γ count(distinct v) (p1)'),
    ('γ array_agg(id order by v) (p1)'),
    ('τ v (p1)'),
    ('γ total(id) (p1)');

-- Which of them have workers
CREATE VIEW parallel AS
SELECT string_agg(n::text, ' ' ORDER BY n) FILTER (WHERE launched(algebra, 1) > 0) FROM query;
TABLE parallel;
ALTER FUNCTION pt_eq PARALLEL UNSAFE;
TABLE parallel;
ALTER FUNCTION pt_eq PARALLEL SAFE;
ALTER FUNCTION pt_hash PARALLEL RESTRICTED;
TABLE parallel;
ALTER FUNCTION pt_hash PARALLEL SAFE;
ALTER FUNCTION pt_cmp PARALLEL UNSAFE;
ALTER FUNCTION step PARALLEL UNSAFE;
TABLE parallel;

CREATE ROLE regress_key_reader;
GRANT SELECT ON p1, p2 TO regress_key_reader;
SET enable_mergejoin = off;

-- SQL asks for no hash or comparison function.
REVOKE EXECUTE ON FUNCTION pt_hash, pt_cmp FROM PUBLIC;
SET ROLE regress_key_reader;
SELECT verdict('p1 ⋈ v = w p2', 'SELECT * FROM p1 JOIN p2 ON v = w', 'text');
RESET ROLE;

BEGIN;
REVOKE EXECUTE ON FUNCTION pt_eq, int48eq, int84eq FROM PUBLIC;
SET ROLE regress_key_reader;
SELECT verdict('p1 ⋈ v = w p2', 'SELECT * FROM p1 JOIN p2 ON v = w', 'text');
SELECT verdict('p1 ▷ v = w p2',
               'SELECT * FROM p1 WHERE NOT EXISTS (SELECT FROM p2 WHERE v = w)', 'text');
SELECT verdict('p1 ⋈ id = no p2', 'SELECT * FROM p1 JOIN p2 ON id = no', 'text');
SELECT verdict('π v (p1)', 'SELECT DISTINCT v FROM p1', 'text');
SELECT verdict('γ v; count(*) (p1)', 'SELECT v, count(*) FROM p1 GROUP BY v', 'text');
SELECT verdict('γ count(distinct v) (p1)', 'SELECT count(DISTINCT v) FROM p1', 'text');
SELECT verdict('τ v (p1)', 'SELECT * FROM p1 ORDER BY v', 'text');
ROLLBACK;

-- An equality that is built for a natural join is the one that SQL chooses.
CREATE TABLE l1 (i int, f int, c char(3), d date);
CREATE TABLE l2 (i bigint, f real, c varchar, d timestamp);
INSERT INTO l1 VALUES (1, 1, 'a', '2020-01-01'), (2, 16777217, 'b', '2020-01-01');
INSERT INTO l2 VALUES (1, 1, 'a ', '2020-01-01'), (2, 16777216, 'b', '2020-01-01');
SELECT verdict('l1 ⋉ l2', 'SELECT l1.* FROM l1 NATURAL JOIN l2');

DROP SCHEMA key_functions CASCADE;
DROP ROLE regress_key_reader;
