-- walk: each iteration adds one row, by a lookup in an index
SELECT * FROM ds_eval($$
recursive walk = π 0 → node {()} ∪ π dst (walk ⋈ node = src chain);
walk
$$);
WITH RECURSIVE walk AS (
    SELECT 0 AS node UNION SELECT dst FROM walk JOIN chain ON node = src)
SELECT * FROM walk;

-- count: as many iterations, with nothing to do but add 1
SELECT * FROM ds_eval($$
WITH RECURSIVE t AS (SELECT 0 AS n UNION ALL SELECT n + 1 FROM t WHERE n < 100000)
SELECT * FROM t
$$);
WITH RECURSIVE t AS (SELECT 0 AS n UNION ALL SELECT n + 1 FROM t WHERE n < 100000)
SELECT * FROM t;
