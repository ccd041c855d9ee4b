-- The server's statistics count our reading as they count SQL's.
\set schema statistics
\i test/sql/begin.sql

CREATE TABLE t WITH (autovacuum_enabled = off) AS SELECT generate_series(1, 10) AS id;

-- The calls of an operator are counted.
CREATE FUNCTION over(int, int) RETURNS bool LANGUAGE plpgsql STRICT AS 'BEGIN RETURN $1 > $2; END';
CREATE OPERATOR ## (leftarg = int, rightarg = int, function = over);
SET track_functions = 'all';
BEGIN;
SELECT count(*) FROM ds_eval('σ id ## 3 (t)');
SELECT calls FROM pg_stat_xact_user_functions WHERE funcid = 'over'::regproc;
COMMIT;
RESET track_functions;

-- Each scan raises the usage count of each buffer.
CREATE EXTENSION pg_buffercache;
CREATE TABLE ours WITH (autovacuum_enabled = off) AS SELECT generate_series(1, 5000) AS id;
SELECT count(*) FROM generate_series(1, 4) i, ds_explain(format('σ id < -%s (ours)', i), true, 'json');
SELECT min(usagecount) FROM pg_buffercache
WHERE relfilenode = pg_relation_filenode('ours') AND relforknumber = 0 AND relblocknumber < 20
  AND reldatabase = (SELECT oid FROM pg_database WHERE datname = current_database());
DROP EXTENSION pg_buffercache;
