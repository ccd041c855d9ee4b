# A query sees one snapshot, in every round and in every worker.
#
# wait() holds the reader up in the middle of its first table, while the writer changes
# both.

setup
{
  CREATE TABLE r (a int PRIMARY KEY);
  CREATE TABLE s (a int PRIMARY KEY);
  INSERT INTO r SELECT generate_series(1, 3000);
  INSERT INTO s TABLE r;
  CREATE FUNCTION wait(a int) RETURNS boolean LANGUAGE plpgsql STABLE PARALLEL RESTRICTED
  AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(1) WHERE a = 1; RETURN true; END';
}

teardown
{
  DROP TABLE r, s;
  DROP FUNCTION wait;
}

session reader
setup		{ SET min_parallel_table_scan_size = 0; }
step alone	{ SET max_parallel_workers_per_gather = 0; }
step helped	{ SET max_parallel_workers_per_gather = 2; }
step repeatable	{ BEGIN ISOLATION LEVEL REPEATABLE READ; }
step compare	{ SELECT count(*) FROM ds_eval('(σ wait(a) (r) − s) ∪ (s − r)'); }
step total	{ SELECT * FROM ds_eval('γ sum(a) (r ∩ s)'); }
step finish	{ COMMIT; }

session writer
step hold	{ BEGIN; SELECT FROM pg_advisory_xact_lock(1); }
step change	{ UPDATE r SET a = -a; UPDATE s SET a = -a; }
step commit	{ COMMIT; }

permutation alone hold compare change commit total
permutation helped hold compare change commit total
permutation helped hold change total commit total
permutation helped repeatable total change total finish total
