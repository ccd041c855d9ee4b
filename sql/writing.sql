-- Workers serve a statement that writes, and its functions work as in a serial plan.
\set schema writing
\i test/sql/begin.sql
CREATE TABLE t (id int PRIMARY KEY);
CREATE TABLE o (id int, x int);
INSERT INTO t SELECT generate_series(1, 10);

-- Volatile, so that each of their queries begins a command.
CREATE FUNCTION f(x int) RETURNS int LANGUAGE plpgsql PARALLEL SAFE
AS 'BEGIN RETURN (SELECT x + 1); END';
CREATE FUNCTION g(x int) RETURNS int LANGUAGE sql PARALLEL SAFE
AS 'SELECT count(*)::int FROM t WHERE id <= x';
CREATE FUNCTION in_worker(leader int, id int) RETURNS boolean LANGUAGE plpgsql PARALLEL SAFE
AS 'BEGIN RETURN (SELECT pg_backend_pid() <> leader); END';
SET min_parallel_table_scan_size = 0;
SET max_parallel_workers_per_gather = 2;

INSERT INTO o SELECT id, x FROM ds_eval('π id, f(id) → x (t)');
SELECT count(*), sum(x) FROM o;
UPDATE o SET x = n.x FROM ds_eval('π id, f(g(id)) * 10 → x (t)') n WHERE n.id = o.id;
SELECT count(*), sum(x) FROM o;
DELETE FROM o WHERE id IN (SELECT x FROM ds_eval('π f(id + 4) → x (t)'));
SELECT count(*), sum(x) FROM o;
MERGE INTO o USING ds_eval('π id, f(id) → x (t)') n ON n.id = o.id
WHEN MATCHED THEN UPDATE SET x = n.x WHEN NOT MATCHED THEN INSERT VALUES (n.id, n.x);
SELECT count(*), sum(x) FROM o;
CREATE TABLE copy AS SELECT * FROM ds_eval('π id, f(id) → x (t)');
CREATE MATERIALIZED VIEW stored AS SELECT * FROM ds_eval('π id, f(id) → x (t)');
REFRESH MATERIALIZED VIEW stored;
SELECT (SELECT sum(x) FROM copy), (SELECT sum(x) FROM stored);
BEGIN ISOLATION LEVEL REPEATABLE READ;
SELECT sum(x)
FROM (SELECT n.x FROM ds_eval('π id, f(id) → x (t)') n, t WHERE t.id = n.id FOR UPDATE OF t) s;
INSERT INTO o SELECT id, x FROM ds_eval('π id, f(id) → x (t)');
SELECT count(*) FROM o;
ROLLBACK;

-- A leaf that writes, before the workers start.
CREATE FUNCTION logged(x int) RETURNS boolean LANGUAGE sql
AS 'INSERT INTO copy VALUES (x, 0) RETURNING true';
CREATE VIEW noisy AS SELECT id FROM t WHERE logged(id);
SELECT sum(x) FROM ds_eval('π id, f(id) → x (noisy)');
SELECT count(*) FROM copy;

-- The workers really ran.
SET parallel_leader_participation = off;
SELECT format('CREATE TABLE who AS SELECT * FROM ds_eval(%L)',
              format('π id, in_worker(%s, id) → w (t)', pg_backend_pid())) AS make,
       format('INSERT INTO who SELECT id, w FROM ds_eval(%L)',
              format('π id, in_worker(%s, id) → w (t)', pg_backend_pid())) AS add \gset
:make;
:add;
SELECT count(*) FILTER (WHERE w) FROM who;
RESET parallel_leader_participation;

-- A statement still does not see its own rows, although a later run begins a command.
BEGIN ISOLATION LEVEL REPEATABLE READ;
INSERT INTO t SELECT x FROM ds_eval('π f(id + 9) → x (t)')
    UNION ALL SELECT x FROM ds_eval('π f(id + 99) → x (t)')
    UNION ALL SELECT id + 1000 FROM t;
SELECT count(*) FROM t;
ROLLBACK;
INSERT INTO t SELECT x FROM ds_eval('π f(id + 9) → x (t)')
    UNION ALL SELECT x FROM ds_eval('π f(id + 99) → x (t)')
    UNION ALL SELECT id + 1000 FROM t;
SELECT count(*) FROM t;

DROP SCHEMA writing CASCADE;
