# That a table's keys held for one snapshot says nothing of an older one, or after DDL.

setup
{
  CREATE TABLE u (a int UNIQUE);
  INSERT INTO u VALUES (NULL), (NULL), (1);
  CREATE TABLE p (a int PRIMARY KEY) PARTITION BY RANGE (a);
  CREATE TABLE middle PARTITION OF p FOR VALUES FROM (0) TO (20) PARTITION BY RANGE (a);
  CREATE TABLE low PARTITION OF middle FOR VALUES FROM (0) TO (10);
  CREATE TABLE repeated (a int NOT NULL);
  INSERT INTO p VALUES (1);
  INSERT INTO repeated VALUES (11), (11);
}

teardown
{
  DROP TABLE IF EXISTS u, p, repeated;
}

session reader
step begin	{ BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1 AS snapshot; }
step open	{ BEGIN; DECLARE old CURSOR FOR SELECT * FROM ds_rows((SELECT 'τ a (u)'::text)) AS (a int); }
step read_u	{ SELECT * FROM ds_eval('τ a (u)'); }
step read_p	{ SELECT * FROM ds_eval('τ a (p)'); }
step fetch	{ FETCH ALL old; }
step finish	{ COMMIT; }

session owner
step not_null	{ DELETE FROM u WHERE a IS NULL; ALTER TABLE u ALTER a SET NOT NULL; }
step thin	{ DELETE FROM repeated WHERE ctid = '(0,1)'; }
step attach	{ ALTER TABLE middle ATTACH PARTITION repeated FOR VALUES FROM (10) TO (20); }

permutation read_u begin not_null read_u finish
permutation read_p begin thin attach read_p finish
permutation open not_null read_u fetch finish
