-- A path of :n edges.
CREATE TABLE chain (src int PRIMARY KEY, dst int);
INSERT INTO chain SELECT i - 1, i FROM generate_series(1, :n) i;
VACUUM (FREEZE, ANALYZE) chain;
