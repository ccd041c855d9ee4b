-- Tables of which a query needs little. Run with: psql -v n=4000000 -f data.sql
\ir ../pick.sql
SELECT :n / 4 AS norders, :n / 40 AS ncustomers, :n / 160 AS nmails, :n / 200 AS nticks,
       ceil(sqrt(:n / 4))::int AS nsenders \gset

-- A shop: a customer has ten orders, and an order has four lines.
CREATE TABLE customer (cid int PRIMARY KEY, name text NOT NULL, town int NOT NULL);
CREATE TABLE orders (oid int NOT NULL, cid int NOT NULL, day int NOT NULL, total numeric(12, 2) NOT NULL);
CREATE TABLE line (lid int NOT NULL, oid int NOT NULL, item int NOT NULL, quantity int NOT NULL);
INSERT INTO customer SELECT i, 'customer ' || i, pg_temp.pick(i, 1, 1000) FROM generate_series(1, :ncustomers) i;
INSERT INTO orders
SELECT i, 1 + pg_temp.pick(i, 2, :ncustomers), pg_temp.pick(i, 3, 1600), pg_temp.pick(i, 4, 100000000) / 100.0
FROM generate_series(1, :norders) i;
INSERT INTO line
SELECT i, 1 + pg_temp.pick(i, 5, :norders), pg_temp.pick(i, 6, 10000), 1 + pg_temp.pick(i, 7, 50)
FROM generate_series(1, :n) i;
ALTER TABLE orders ADD PRIMARY KEY (oid);
ALTER TABLE line ADD PRIMARY KEY (lid);
CREATE INDEX ON orders (cid);
CREATE INDEX ON orders (day, oid);
CREATE INDEX ON line (oid);
CREATE VIEW spending AS SELECT cid, count(*) AS n, sum(total) AS spent FROM orders GROUP BY cid;

-- The orders again, in 16 partitions without an index, and two of their days.
CREATE TABLE archive (LIKE orders) PARTITION BY RANGE (day);
SELECT format('CREATE TABLE archive_%s PARTITION OF archive FOR VALUES FROM (%s) TO (%s)', i, 100 * i, 100 * i + 100)
FROM generate_series(0, 15) i \gexec
INSERT INTO archive TABLE orders;
CREATE TABLE holiday (day int PRIMARY KEY, feast text NOT NULL);
INSERT INTO holiday VALUES (359, 'winter'), (900, 'summer');

-- A directed graph in which a node has about 25 edges.
CREATE TABLE mail (src int, dst int, PRIMARY KEY (src, dst));
INSERT INTO mail
SELECT DISTINCT pg_temp.pick(i, 8, :nsenders), pg_temp.pick(i, 9, :nsenders) FROM generate_series(1, :nmails) i;

-- Two tables whose product, and whose join on b = d, are far too large to build.
CREATE TABLE r (a int PRIMARY KEY, b int);
CREATE TABLE s (c int PRIMARY KEY, d int);
CREATE TABLE wanted (x int, y int, PRIMARY KEY (x, y));
INSERT INTO r SELECT i, i % 10 FROM generate_series(1, :ncustomers) i;
INSERT INTO s TABLE r;
INSERT INTO wanted VALUES (1, 11), (2, 22);

-- Points, and short ranges.
CREATE TABLE reading (tick int PRIMARY KEY);
CREATE TABLE span (lo int PRIMARY KEY, hi int);
INSERT INTO reading SELECT generate_series(1, :nticks);
INSERT INTO span SELECT 2 * i, 2 * i + 3 FROM generate_series(1, :nticks) i;

VACUUM (FREEZE, ANALYZE);
