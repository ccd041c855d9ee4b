# Reads take predicate locks, in the leader and in workers, so write skew is caught.
#
# Each of two doctors goes off call on seeing that the other is on.

setup
{
  CREATE TABLE doctor (id int PRIMARY KEY);
  CREATE TABLE on_call (id int PRIMARY KEY);
  INSERT INTO doctor VALUES (1), (2);
  INSERT INTO on_call VALUES (1), (2);
}

teardown
{
  DROP TABLE doctor, on_call;
}

session one
setup		{ BEGIN ISOLATION LEVEL SERIALIZABLE; }
step workers
{
  SET LOCAL min_parallel_table_scan_size = 0;
  SET LOCAL parallel_leader_participation = off;
}
step read1	{ SELECT count(*) FROM ds_eval('doctor ⋉ on_call'); }
step leave1	{ DELETE FROM on_call WHERE ctid = '(0,1)'; }
step commit1	{ COMMIT; }

session two
setup		{ BEGIN ISOLATION LEVEL SERIALIZABLE; }
step read2	{ SELECT count(*) FROM on_call; }
step leave2	{ DELETE FROM on_call WHERE ctid = '(0,2)'; }
step commit2	{ COMMIT; }

permutation read1 read2 leave1 leave2 commit1 commit2
permutation workers read1 read2 leave1 leave2 commit1 commit2

# The read comes after the write that it does not see.
permutation workers read2 leave2 read1 leave1 commit1 commit2

# Without the read there is no conflict.
permutation read2 leave1 leave2 commit1 commit2
