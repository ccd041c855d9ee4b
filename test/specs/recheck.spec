# An UPDATE that waits for a row tests it again, with the row that a query gave it.

setup
{
  CREATE TABLE account (id int PRIMARY KEY, balance int, n int);
  CREATE TABLE s1 (id int PRIMARY KEY, v int);
  CREATE TABLE s2 (id int PRIMARY KEY, v int);
  INSERT INTO account VALUES (1, 100, 0), (2, 200, 0);
  INSERT INTO s1 VALUES (1, 7), (3, 9);
  INSERT INTO s2 VALUES (2, 8);
}

teardown
{
  DROP TABLE account, s1, s2;
}

session first
step touch	{ BEGIN; UPDATE account SET n = n + 1; }
step move	{ BEGIN; UPDATE account SET n = 2; }
step commit	{ COMMIT; }

session second
step in_union
{
  UPDATE account SET balance = balance + v
  FROM (SELECT id, v FROM ds_eval('s1') UNION ALL SELECT id, v FROM ds_eval('s2')) e
  WHERE e.id = account.id;
}
step marked
{
  UPDATE account SET balance = balance + v FROM ds_eval('s1 ∪ s2') e
  WHERE e.id = account.id AND e.id > n;
}
step locked
{
  SELECT e, n FROM account JOIN ds_eval('τ id (s1 ∪ s2)') WITH ORDINALITY e ON e.id = account.id
  ORDER BY account.id FOR UPDATE OF account;
}
step show	{ SELECT id, balance FROM account ORDER BY id; }

permutation touch in_union commit show
permutation touch marked commit show
permutation move marked commit show
permutation touch locked commit
