# Under SERIALIZABLE, a row that goes to a new page while an earlier input is being read
# is a conflict too.

setup
{
  CREATE TABLE a (x int PRIMARY KEY);
  CREATE TABLE b (x int);
  CREATE TABLE c (x int);
  INSERT INTO a VALUES (1);
  CREATE FUNCTION slowly(int) RETURNS bool LANGUAGE plpgsql
  AS 'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN true; END';
}

teardown
{
  DROP TABLE a, b, c;
  DROP FUNCTION slowly;
}

session reader
step read	{ BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT x FROM ds_eval('σ slowly(x) (a) ∪ b'); }
step write	{ INSERT INTO c VALUES (7); }
step finish	{ COMMIT; }

session other
step hold	{ SELECT FROM pg_advisory_lock(1); }
step add
{
  BEGIN ISOLATION LEVEL SERIALIZABLE;
  INSERT INTO b SELECT 7 WHERE NOT EXISTS (SELECT FROM c);
  COMMIT;
}
step release	{ SELECT FROM pg_advisory_unlock(1); }

permutation hold read add release write finish
