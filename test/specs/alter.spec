# A query that waits for a change to its table sees the table as it is afterwards.

setup
{
  CREATE TABLE r (a int PRIMARY KEY);
  INSERT INTO r VALUES (1), (2);
}

teardown
{
  DROP TABLE IF EXISTS r;
}

session reader
setup
{
  SET min_parallel_table_scan_size = 0;
  PREPARE prepared AS SELECT * FROM ds_eval('τ a (r)');
  EXECUTE prepared;
}
step read	{ SELECT * FROM ds_eval('τ a (r)'); }
step execute	{ EXECUTE prepared; }
step begin	{ BEGIN; }
step finish	{ COMMIT; }
teardown	{ DEALLOCATE prepared; }

session owner
step unkey	{ BEGIN; ALTER TABLE r DROP CONSTRAINT r_pkey; INSERT INTO r VALUES (1), (3); }
step widen	{ BEGIN; ALTER TABLE r ADD b int DEFAULT 7; }
step replace	{ BEGIN; DROP TABLE r; CREATE TABLE r AS SELECT 9 AS a; }
step commit	{ COMMIT; }

permutation unkey read commit
permutation unkey execute commit
permutation widen read commit
permutation replace read commit
permutation replace execute commit

# The lock on a table that was read lasts until the transaction ends.
permutation begin read widen finish commit
