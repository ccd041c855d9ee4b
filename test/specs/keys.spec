# A key proves nothing about a snapshot from before any of the constraints behind it.

setup
{
  CREATE TABLE u (a int UNIQUE);
  INSERT INTO u VALUES (NULL), (NULL), (1);
  CREATE TABLE p (a int PRIMARY KEY) PARTITION BY RANGE (a);
  CREATE TABLE p0 PARTITION OF p FOR VALUES FROM (0) TO (10);
  CREATE TABLE repeated (a int NOT NULL);
  CREATE TABLE strayed (a int PRIMARY KEY);
  INSERT INTO p VALUES (1);
  INSERT INTO repeated VALUES (11), (11);
  INSERT INTO strayed VALUES (1), (21);
}

teardown
{
  DROP TABLE IF EXISTS u, p, repeated, strayed;
}

session reader
step begin	{ BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1 AS snapshot; }
step read_u	{ SELECT * FROM ds_eval('τ a (u)'); }
step read_p	{ SELECT * FROM ds_eval('τ a (p)'); }
step own_key	{ ALTER TABLE repeated ADD PRIMARY KEY (a); SELECT * FROM ds_eval('repeated'); }
step replace	{ INSERT INTO strayed VALUES (1); SELECT * FROM ds_eval('τ a (strayed)'); }
step finish	{ COMMIT; }

session owner
step remove	{ DELETE FROM strayed WHERE a = 1; }
step not_null	{ DELETE FROM u WHERE a IS NULL; ALTER TABLE u ALTER a SET NOT NULL; }
step thin	{ DELETE FROM repeated WHERE ctid = '(0,1)'; }
step attach	{ ALTER TABLE p ATTACH PARTITION repeated FOR VALUES FROM (10) TO (20); }
step bound	{ DELETE FROM strayed WHERE a = 1; ALTER TABLE p ATTACH PARTITION strayed DEFAULT; }

permutation begin not_null read_u finish
permutation begin thin attach read_p finish
permutation begin bound read_p finish
permutation begin thin own_key finish

# Nor about one that sees a deleted row beside the transaction's own replacement for it.
permutation begin remove replace finish
