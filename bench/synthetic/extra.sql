-- Copies of r, u and v in which one key has half the rows. Load data.sql first.
CREATE TABLE hot_r (a int PRIMARY KEY, b int NOT NULL);
INSERT INTO hot_r SELECT a, CASE WHEN a % 2 = 0 THEN 2 ELSE b END FROM r;
CREATE TABLE hot_u AS SELECT x * (y % 2) AS x, y * (y % 2) AS y FROM u;
CREATE TABLE hot_v AS SELECT x * (y % 2) AS x, y * (y % 2) AS y FROM v;

-- Two tables of 100 rows.
CREATE TABLE tiny_r (a int PRIMARY KEY, b int NOT NULL);
CREATE TABLE tiny_s (b int PRIMARY KEY, c int NOT NULL);
INSERT INTO tiny_r SELECT i, i * 37 % 100 + 1 FROM generate_series(1, 100) i;
INSERT INTO tiny_s SELECT i, i % 10 FROM generate_series(1, 100) i;

VACUUM (FREEZE, ANALYZE) hot_r, hot_u, hot_v, tiny_r, tiny_s;
