-- Rows in no order, with no two alike in k or in word. Run with: psql -v n=4000000 -f data.sql
\ir ../pick.sql
CREATE TABLE unsorted (id int NOT NULL, k int NOT NULL, g int NOT NULL, word text NOT NULL);
INSERT INTO unsorted
SELECT i, i * 1327217885::bigint % 2147483647, pg_temp.pick(i, 1, 1000), md5(i::text) FROM generate_series(1, :n) i;
ALTER TABLE unsorted ADD PRIMARY KEY (id);

VACUUM (FREEZE, ANALYZE);
