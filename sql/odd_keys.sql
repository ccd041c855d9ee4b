-- ds_foreign_keys among casts, partitions and constraints that are out of the ordinary.
\set schema odd_keys
\i test/sql/begin.sql

CREATE FUNCTION believed(VARIADIC tables regclass[]) RETURNS text LANGUAGE sql
RETURN (SELECT string_agg(format('%s%s -> %s, %s orphans%s', dependent_table, dependent_columns,
                                 referenced_table, orphans, CASE WHEN declared THEN ', declared' END),
                          '; ' ORDER BY ddl)
        FROM ds_foreign_keys(tables) WHERE score >= 0.5);

-- A value that another column's type has no room for is no error, and users' casts are not tried.
BEGIN;
SET LOCAL timezone = 'America/New_York';
CREATE FUNCTION moment(bigint) RETURNS timestamptz LANGUAGE sql IMMUTABLE RETURN to_timestamp($1);
CREATE CAST (bigint AS timestamptz) WITH FUNCTION moment AS IMPLICIT;
CREATE CAST (text AS uuid) WITH INOUT AS IMPLICIT;
CREATE TABLE keyed (at timestamptz UNIQUE, mac macaddr UNIQUE, id uuid UNIQUE);
INSERT INTO keyed VALUES ('2020-01-01', '08:00:2b:01:02:03', md5('a')::uuid);
CREATE TABLE odd (n int, late timestamp, early date, wide macaddr8, word text);
INSERT INTO odd VALUES (1, '294276-12-31 23:59:59', '4714-11-24 BC', '08:00:2b:01:02:03:04:05', 'n1');
SELECT believed('keyed', 'odd');
SET LOCAL timezone = 'Europe/Berlin';
SELECT believed('keyed', 'odd');
CREATE TABLE seen AS SELECT mac::macaddr8 FROM keyed, generate_series(1, 30) UNION ALL SELECT wide FROM odd;
SELECT orphans FROM ds_foreign_keys('{keyed, seen}');
ROLLBACK;

-- Columns get no other key if theirs is to a table outside the call.
CREATE TABLE owner (id int PRIMARY KEY);
CREATE TABLE users (id int PRIMARY KEY);
INSERT INTO owner SELECT generate_series(1, 50);
INSERT INTO users TABLE owner;
CREATE TABLE car AS SELECT 1 + i % 50 AS owner_id FROM generate_series(1, 200) i;
SELECT believed('car', 'users');
ALTER TABLE car ADD FOREIGN KEY (owner_id) REFERENCES owner;
SELECT believed('car', 'users'), believed('car', 'users', 'owner');

-- No key is proposed that a sub-partition or a catalog would refuse.
CREATE TABLE orders (order_id int, region int) PARTITION BY RANGE (order_id);
CREATE TABLE first_orders (region int, order_id int) PARTITION BY LIST (region);
ALTER TABLE orders ATTACH PARTITION first_orders DEFAULT;
CREATE TABLE all_regions PARTITION OF first_orders DEFAULT;
INSERT INTO orders SELECT i, 1 FROM generate_series(1, 50) i;
CREATE TABLE item AS SELECT owner_id AS order_id FROM car;
SELECT believed('item', 'orders'), believed('item', 'all_regions');
SELECT count(*) FROM ds_foreign_keys('{pg_am, pg_opfamily}');

-- A partition has its parent's key to another table's partition.
CREATE TABLE kind (id int PRIMARY KEY) PARTITION BY RANGE (id);
CREATE TABLE some_kinds PARTITION OF kind DEFAULT;
INSERT INTO kind TABLE owner;
CREATE TABLE thing (kind_id int REFERENCES some_kinds) PARTITION BY RANGE (kind_id);
CREATE TABLE some_things PARTITION OF thing DEFAULT;
INSERT INTO thing TABLE car;
SELECT believed('some_things', 'some_kinds');

-- A row value with a NULL field refers to nothing, as PostgreSQL's own check shows.
CREATE TYPE pair AS (a int, b int);
CREATE TABLE spot (spot pair PRIMARY KEY);
INSERT INTO spot SELECT ROW(id, id)::pair FROM owner;
CREATE TABLE visit AS SELECT ROW(owner_id, owner_id)::pair AS spot FROM car UNION ALL SELECT ROW(1, NULL)::pair;
SELECT believed('visit', 'spot');
ALTER TABLE visit ADD FOREIGN KEY (spot) REFERENCES spot;

-- The right to read each column is enough, also of a table that others inherit from.
CREATE TABLE van (owner_id int);
CREATE TABLE old_van () INHERITS (van);
INSERT INTO van TABLE car;
INSERT INTO old_van VALUES (999);
CREATE ROLE regress_odd_keys;
GRANT SELECT (owner_id) ON van TO regress_odd_keys;
GRANT SELECT ON owner TO regress_odd_keys;
SET ROLE regress_odd_keys;
SELECT believed('van', 'owner');
RESET ROLE;

-- Arrays that differ only in where their NULLs are are different keys.
CREATE TABLE gaps AS
SELECT ARRAY(SELECT nullif(i >> b & 1, 0) FROM generate_series(0, 11) b) AS v
FROM generate_series(0, 4095) i WHERE bit_count(i::bit(12)) = 6;
SELECT verdict('γ v; count(*) (gaps)', 'SELECT v, count(*) FROM gaps GROUP BY v');

DROP SCHEMA odd_keys CASCADE;
DROP ROLE regress_odd_keys;
