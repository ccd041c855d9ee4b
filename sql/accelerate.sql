-- Plain SQL under dsquery.accelerate = always.
\set schema accelerate
\i test/sql/begin.sql

CREATE TABLE t (a int, b int);
INSERT INTO t VALUES (1, 1), (1, 2), (NULL, 3);

\i test/sql/taken.sql

SELECT NULL::ds_expr, taken('SELECT * FROM t');
SET dsquery.accelerate = always;
EXPLAIN (COSTS OFF, VERBOSE) SELECT a FROM t WHERE b IN (SELECT a FROM t);

-- What went wrong in other extensions.  Each is taken over.
CREATE TABLE report (n serial, query text);
INSERT INTO report (query) VALUES
    ('SELECT count(*) FILTER (WHERE b > 1) FROM t'),
    ('SELECT b FROM t WHERE a = ALL (''{}'') ORDER BY b'),
    ('SELECT count(*) FROM t GROUP BY a, b'),
    ('SELECT b FROM t WHERE b NOT IN (SELECT generate_series(1, 2))'),
    ('SELECT sum(a), count(*) FROM t WHERE b > 9'),
    ('SELECT x, n FROM (VALUES (1), (2)) v(x), LATERAL (SELECT count(*) FROM t WHERE b > x) c(n) ORDER BY x'),
    ('SELECT a FROM t ORDER BY a DESC LIMIT 1'),
    ('SELECT pg_typeof(sum(a)), pg_typeof(avg(a)) FROM t'),
    ('SELECT a FROM t ORDER BY a FETCH FIRST 1 ROW WITH TIES'),
    ('SELECT y.b FROM t x FULL JOIN t y ON false WHERE x.b IS NULL ORDER BY 1');
SELECT bool_and(taken(query)) FROM report;
SELECT query FROM report ORDER BY n \gexec

SET plan_cache_mode = force_generic_plan;
PREPARE above(int, int) AS SELECT b FROM t WHERE b > $2 + 1 ORDER BY b;
SELECT taken('EXECUTE above(9, 0)');
EXECUTE above(9, 0);
EXECUTE above(9, 1);
EXECUTE above(9, NULL);
PREPARE page(int, int) AS SELECT b FROM t ORDER BY b LIMIT $1 OFFSET $2;
EXECUTE page(1, 1);
EXECUTE page(NULL, 2);
PREPARE guarded(int) AS
SELECT CASE WHEN $1 = 0 THEN 0 ELSE (SELECT 6 / $1 FROM t WHERE b = 1) END FROM t WHERE b = 2;
EXECUTE guarded(0);
EXECUTE guarded(2);
PREPARE gated(int) AS SELECT count(*) FROM t x JOIN t y USING (a) WHERE $1 <> 0 AND y.b < 6 / $1;
EXECUTE gated(0);
EXECUTE gated(3);
RESET plan_cache_mode;
EXECUTE above(9, 1);

BEGIN;
WITH gone AS (DELETE FROM t) SELECT count(*) FROM t;
SELECT count(*) FROM t;
ROLLBACK;

CREATE SCHEMA accelerate_other;
CREATE TABLE accelerate_other.t AS SELECT 7 AS a, 7 AS b;
PREPARE total AS SELECT sum(b) FROM t;
EXECUTE total;
SET search_path = accelerate_other, accelerate, public;
EXECUTE total;
SET search_path = accelerate, public;

-- A cached plan follows the settings, and a model that is too weak leaves it native.
SET dsquery.accelerate = off;
SELECT taken('EXECUTE total');
SET dsquery.accelerate = always;
SELECT taken('EXECUTE total');
SET dsquery.model = dst;
EXECUTE total;
SELECT taken('SELECT sum(b) FROM t'), taken('SELECT * FROM t WHERE a IN (SELECT b FROM t)');
RESET dsquery.model;

-- These stay native, and what PostgreSQL refuses stays refused.
SELECT taken(query) FROM unnest(ARRAY[
    'SELECT 1', 'SELECT * FROM generate_series(1, 3)', 'SELECT * FROM t FOR UPDATE',
    'SELECT * FROM (SELECT * FROM t FOR SHARE) x', 'UPDATE t SET a = b',
    'DECLARE c CURSOR FOR SELECT * FROM t']) query;
SELECT * FROM t x FULL JOIN t y ON x.a < y.a;

-- The query of another command.
SELECT taken('CREATE TABLE copied AS SELECT a, count(*) FROM t GROUP BY a');
CREATE TABLE copied AS SELECT a, count(*) FROM t GROUP BY a;
COPY (SELECT * FROM copied ORDER BY a) TO STDOUT;

-- A volatile function keeps its statement native, so it is called as often as ever.
CREATE SEQUENCE calls;
SELECT taken('SELECT random() FROM t');
SELECT count(DISTINCT r) FROM (SELECT random() FROM t) x(r);
DO $$ DECLARE n int; BEGIN SELECT nextval('calls') INTO n FROM t ORDER BY b; END $$;
SELECT currval('calls');

-- PL/pgSQL's variables, and a trigger's transition table.
CREATE FUNCTION count_among(limits int[]) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    least record;
BEGIN
    limits := limits || 3;
    SELECT min(b) AS b INTO least FROM t;
    RETURN (SELECT count(*) FROM t WHERE b = ANY (limits) AND b > least.b);
END $$;
SELECT count_among(ARRAY[i % 3]) FROM generate_series(1, 8) i;
CREATE FUNCTION tell() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE WARNING '% new', (SELECT count(*) FROM added JOIN t USING (a));
    RETURN NULL;
END $$;
CREATE TRIGGER tell AFTER INSERT ON copied REFERENCING NEW TABLE AS added
    EXECUTE FUNCTION tell();
INSERT INTO copied VALUES (1, 0);

-- A generic plan prunes when it starts, and is made again after DDL.
CREATE TABLE part (k int, v int) PARTITION BY LIST (k);
CREATE TABLE part1 PARTITION OF part FOR VALUES IN (1);
INSERT INTO part VALUES (1, 10);
CREATE FUNCTION twice(int) RETURNS int LANGUAGE sql IMMUTABLE RETURN 2 * $1;
SET plan_cache_mode = force_generic_plan;
PREPARE of_part(int) AS SELECT sum(twice(v)) FROM part WHERE k = $1;
SELECT taken('EXECUTE of_part(1)');
EXECUTE of_part(1);
EXECUTE of_part(2);
CREATE TABLE part2 PARTITION OF part FOR VALUES IN (2);
INSERT INTO part VALUES (2, 20);
EXECUTE of_part(2);
CREATE OR REPLACE FUNCTION twice(int) RETURNS int LANGUAGE sql IMMUTABLE RETURN 3 * $1;
EXECUTE of_part(2);
RESET plan_cache_mode;

-- Privileges, views and row security.
CREATE ROLE regress_accelerate;
CREATE TABLE pay (who name, amount int, pin int);
INSERT INTO pay VALUES ('regress_accelerate', 1, 11), ('other', 2, 22);
CREATE VIEW amounts AS SELECT amount FROM pay;
CREATE VIEW as_reader WITH (security_invoker) AS SELECT pin FROM pay;
CREATE VIEW own WITH (security_barrier) AS SELECT pin FROM pay WHERE who = current_user;
CREATE VIEW secret AS SELECT 42 AS answer;
CREATE FUNCTION leak(int) RETURNS boolean LANGUAGE plpgsql STABLE COST 0.001
AS $$ BEGIN RAISE WARNING 'saw %', $1; RETURN true; END $$;
GRANT SELECT ON amounts, as_reader, own, t TO regress_accelerate;
GRANT SELECT (who, amount) ON pay TO regress_accelerate;
PREPARE paid AS SELECT sum(amount) FROM pay;
SET ROLE regress_accelerate;
SELECT sum(amount) FROM amounts;
SELECT count(*) FROM as_reader;
SELECT count(*) FROM (SELECT pin FROM pay) x;
SELECT answer FROM secret, t;
SELECT count(*) FROM own WHERE leak(pin);
EXECUTE paid;
RESET ROLE;
ALTER TABLE pay ENABLE ROW LEVEL SECURITY;
CREATE POLICY mine ON pay USING (who = current_user AND amount IN (SELECT b FROM t));
EXECUTE paid;
SET ROLE regress_accelerate;
EXECUTE paid;
SELECT count(*) FROM pay WHERE leak(amount);
SELECT sum(amount) FROM amounts;
SELECT bool_and(taken(query)) FROM unnest(ARRAY[
    'EXECUTE paid', 'SELECT sum(amount) FROM amounts', 'SELECT count(*) FROM own']) query;
RESET ROLE;
RESET dsquery.accelerate;
DROP OWNED BY regress_accelerate;
DROP ROLE regress_accelerate;
