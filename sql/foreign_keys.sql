-- ds_foreign_keys finds the constraints that were dropped, and agrees with PostgreSQL's own
-- on what can be a foreign key and on which rows break one.
\set schema foreign_keys
\i test/sql/begin.sql

CREATE FUNCTION believed(VARIADIC tables regclass[] DEFAULT NULL) RETURNS SETOF text LANGUAGE sql
BEGIN ATOMIC
    SELECT format('%s%s -> %s%s, %s orphans%s', dependent_table, dependent_columns, referenced_table,
                  referenced_columns, orphans, CASE WHEN declared THEN ', declared' END)
    FROM ds_foreign_keys(tables) WHERE score >= 0.5 ORDER BY 1;
END;

CREATE FUNCTION native_orphans(d regclass, ds name[], r regclass, rs name[]) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    own text := (SELECT string_agg(format('d.%I', c), ', ') FROM unnest(ds) c);
    other text := (SELECT string_agg(format('r.%I', c), ', ') FROM unnest(rs) c);
    only_these text := CASE WHEN (SELECT relkind FROM pg_class WHERE oid = d) = 'r' THEN 'ONLY' END;
    only_those text := CASE WHEN (SELECT relkind FROM pg_class WHERE oid = r) = 'r' THEN 'ONLY' END;
    n bigint;
BEGIN
    EXECUTE format('SELECT count(*) FROM %s %s d WHERE (%s) IS NOT NULL AND NOT EXISTS
                    (SELECT FROM %s %s r WHERE (%s) = (%3$s))', only_these, d, own, only_those, r, other) INTO n;
    RETURN n;
END $$;

-- Runs a row's ddl, validates what that adds, and takes it all back.
CREATE FUNCTION validates(ddl text, d regclass) RETURNS boolean LANGUAGE plpgsql
SET search_path = '' AS $$
BEGIN
    EXECUTE ddl;
    EXECUTE (SELECT format('ALTER TABLE %s VALIDATE CONSTRAINT %I', d, conname) FROM pg_constraint
             WHERE conrelid = d AND contype = 'f' AND conparentid = 0 ORDER BY oid DESC LIMIT 1);
    RAISE SQLSTATE 'P0099';
EXCEPTION
    WHEN SQLSTATE 'P0099' THEN RETURN true;
    WHEN foreign_key_violation THEN RETURN false;
END $$;

-- What is wrong with any row, believed or not.
CREATE FUNCTION faults(VARIADIC tables regclass[] DEFAULT NULL) RETURNS text LANGUAGE sql
BEGIN ATOMIC
    SELECT coalesce(string_agg(ddl, E'\n'), 'none')
    FROM (SELECT *, lag(score) OVER (ORDER BY ordinality) AS before
          FROM ds_foreign_keys(tables) WITH ORDINALITY) k
    WHERE orphans <> native_orphans(dependent_table, dependent_columns, referenced_table, referenced_columns)
       OR validates(ddl, dependent_table) <> (orphans = 0)
       OR score NOT BETWEEN 0 AND 1 OR score > before;
END;

SELECT count(*) FROM ds_foreign_keys();
SELECT count(*) FROM ds_foreign_keys('{}');

--
-- Orphans, and tuples.
--
CREATE TABLE owner_ (id int PRIMARY KEY);
CREATE TABLE pet (owner_id int);
INSERT INTO owner_ SELECT generate_series(1, 200);
INSERT INTO pet SELECT generate_series(1, 150) UNION ALL VALUES (9999), (NULL);
SELECT * FROM ds_foreign_keys();

-- Rows are counted and not values, up to one and a twentieth of them all.
INSERT INTO pet SELECT 9999 FROM generate_series(1, 7);
SELECT orphans FROM ds_foreign_keys();
INSERT INTO pet VALUES (9999);
SELECT orphans FROM ds_foreign_keys();

-- A declared key is listed however many orphans it has, and also without rows.
ALTER TABLE pet ADD FOREIGN KEY (owner_id) REFERENCES owner_ NOT VALID;
SELECT score, orphans, declared FROM ds_foreign_keys();
TRUNCATE owner_, pet;
SELECT score, orphans, declared FROM ds_foreign_keys();

-- Both columns are included, though no pair is.
CREATE TABLE seat (line int, place int, PRIMARY KEY (line, place));
CREATE TABLE ticket (line int, place int);
INSERT INTO seat VALUES (1, 10), (2, 20);
INSERT INTO ticket VALUES (1, 20), (2, 10);
SELECT count(*) FROM ds_foreign_keys('{seat, ticket}') WHERE cardinality(dependent_columns) > 1;

-- Now they are the orphans of a key.  A row with a NULL is none.
INSERT INTO seat SELECT i / 5, 100 + i / 5 + i % 5 FROM generate_series(5, 99) i;
INSERT INTO ticket SELECT * FROM seat UNION ALL VALUES (1, NULL), (NULL, 10), (77, NULL);
SELECT believed('seat', 'ticket'), faults('seat', 'ticket');

-- Without its constraint the key is guessed, until it has a repeat.
ALTER TABLE seat DROP CONSTRAINT seat_pkey;
SELECT ddl FROM ds_foreign_keys('{seat, ticket}') WHERE score >= 0.5;
SELECT faults('seat', 'ticket');
INSERT INTO seat VALUES (1, 10);
SELECT count(*) FROM ds_foreign_keys('{seat, ticket}') WHERE referenced_table = 'seat'::regclass;
DROP TABLE owner_, pet, seat, ticket;

-- Serial keys include one another, which means something only if the names say so.
CREATE TABLE users (id int PRIMARY KEY);
CREATE TABLE user_details (id int PRIMARY KEY);
CREATE TABLE user_photos (id int PRIMARY KEY, user_id int);
CREATE TABLE books (id int PRIMARY KEY);
INSERT INTO users SELECT generate_series(1, 100);
INSERT INTO user_details TABLE users;
INSERT INTO user_photos SELECT id, 1 + pick(id, 0, 100) FROM users;
INSERT INTO books TABLE users;
SELECT believed();
DROP TABLE users, user_details, user_photos, books;

--
-- Habits of naming.
--
-- Roles prefer the staff to other people, a branch's manager is no branch, and a plural
-- is a count.
CREATE TABLE users AS SELECT i AS id FROM generate_series(1, 600) i;
CREATE TABLE accounts AS SELECT i AS id FROM generate_series(1, 40) i;
CREATE TABLE branches AS
SELECT i AS id, CASE WHEN i > 9 THEN 1 + pick(i, 1, 400) END AS manager_id,
       1 + pick(i, 2, 25) AS assignee_id, 1 + pick(i, 3, 40) AS likes
FROM generate_series(1, 700) i;
ALTER TABLE users ADD PRIMARY KEY (id);
ALTER TABLE accounts ADD PRIMARY KEY (id);
SELECT believed();
DROP TABLE users, accounts, branches;

-- Words that are glued together or lack their vowels, and marks that leave no doubt.
CREATE TABLE dimemployee AS
SELECT i AS id, nullif(i / 8, 0) AS reportsto, nullif(i / 9, 0) AS mngr FROM generate_series(1, 70) i;
CREATE TABLE deals AS
SELECT 1 + i % 9 AS idsalesrep, 1 + i % 9 AS overhead, 1 + i % 30 AS "fkGP", 1 + i % 30 AS gp_id
FROM generate_series(1, 200) i;
SELECT believed();
DROP TABLE dimemployee, deals;

-- Each table's initials, without a break.
CREATE TABLE whsmst AS SELECT i AS wmwhse, md5(i::text) AS wmname FROM generate_series(1, 30) i;
CREATE TABLE ordhdr AS SELECT 1 + i % 9 AS ohwhse, 1 + i % 9 AS ohpack FROM generate_series(1, 200) i;
SELECT believed();
DROP TABLE whsmst, ordhdr;

-- Each row refers to its tenant, and within that to whatever a single column would.
CREATE TABLE tenants (id int PRIMARY KEY);
CREATE TABLE users (tenant_id int, id int, manager int, PRIMARY KEY (tenant_id, id));
CREATE TABLE sites (tenant_id int, id int, PRIMARY KEY (tenant_id, id));
CREATE TABLE orders (tenant_id int, id int, user_id int, approved_by int, ship_to int, valid_to int,
                     PRIMARY KEY (tenant_id, id));
INSERT INTO tenants SELECT generate_series(1, 8);
INSERT INTO users SELECT id, i, CASE WHEN i > 5 THEN 1 + i % 5 END FROM tenants, generate_series(1, 50) i;
INSERT INTO sites SELECT id, i FROM tenants, generate_series(1, 90) i;
INSERT INTO orders SELECT id, i, 1 + i % 50, 1 + i % 10, 1 + i % 80, 1 + i % 70
FROM tenants, generate_series(1, 200) i;
SELECT believed();
DROP TABLE tenants, users, sites, orders;

-- Among many keys that include them, columns find the one that they name or fit best.
\set ECHO none
SELECT format('CREATE TABLE t%s (id int PRIMARY KEY)', i),
       format('CREATE TABLE u%s (org int, id int, PRIMARY KEY (org, id))', i),
       format('INSERT INTO t%s SELECT generate_series(1, %s)', i, n),
       format('INSERT INTO u%s SELECT org, id FROM generate_series(1, 2) org, generate_series(1, %s) id', i, n)
FROM generate_series(10, 39) i, LATERAL (SELECT CASE i WHEN 38 THEN 20 ELSE 100 + i END) size (n) \gexec
\set ECHO all
ALTER TABLE t39 RENAME TO vans;
ALTER TABLE u39 RENAME TO yards;
CREATE TABLE trips AS
SELECT 1 + i % 2 AS org, 1 + i % 30 AS van_id, 1 + i % 30 AS yard_id, 1 + i % 20 AS c4
FROM generate_series(1, 200) i;
SELECT believed();
\set ECHO none
SELECT format('DROP TABLE %I', tablename) FROM pg_tables WHERE schemaname = 'foreign_keys' \gexec
\set ECHO all

--
-- A schema with keys of one, two and three columns, and much that only looks like them.
--
CREATE TABLE countries (code char(2) PRIMARY KEY, name text, area point, facts json);
CREATE TABLE employees (id int PRIMARY KEY, manager_id int REFERENCES employees, age int);
CREATE TABLE customers (id uuid PRIMARY KEY, country char(2) REFERENCES countries, street text,
                        support_rep_id int REFERENCES employees);
CREATE TABLE customer_notes (id uuid PRIMARY KEY REFERENCES customers, note text);
CREATE TABLE parts (id bigint PRIMARY KEY, size int);
CREATE TABLE suppliers (id int PRIMARY KEY, rating int);
CREATE TABLE offers (part_id int REFERENCES parts, supplier_id int REFERENCES suppliers,
                     PRIMARY KEY (part_id, supplier_id));
CREATE TABLE lots (part_id int, supplier_id int, lot text, PRIMARY KEY (part_id, supplier_id, lot),
                   FOREIGN KEY (part_id, supplier_id) REFERENCES offers);
CREATE TABLE sales (id int PRIMARY KEY, customer_id uuid REFERENCES customers, street text, lot text,
                    supplier_id int, part_id int, quantity int,
                    FOREIGN KEY (part_id, supplier_id, lot) REFERENCES lots);
CREATE TABLE nothing (id int PRIMARY KEY, part_id int);
CREATE TABLE no_columns ();
INSERT INTO countries SELECT chr(65 + i) || 'X', md5(i::text), point(i, i), '{}' FROM generate_series(0, 19) i;
INSERT INTO employees SELECT i, nullif(i / 8, 0), 20 + pick(i, 1, 40) FROM generate_series(1, 70) i;
INSERT INTO customers SELECT md5(i::text)::uuid, chr(65 + pick(i, 2, 20)) || 'X', i || ' High St', 30 + pick(i, 3, 9)
FROM generate_series(1, 400) i;
INSERT INTO customer_notes SELECT md5(i::text)::uuid FROM generate_series(1, 400, 3) i;
INSERT INTO parts SELECT i, 1 + pick(i, 4, 30) FROM generate_series(1, 300) i;
INSERT INTO suppliers SELECT i, 1 + pick(i, 5, 5) FROM generate_series(1, 30) i;
INSERT INTO offers SELECT i / 3, 1 + (i / 3 + 7 * (i % 3)) % 30 FROM generate_series(3, 902) i;
INSERT INTO lots SELECT offers.*, 'L' || (part_id + i) % 11 FROM offers, generate_series(1, 2) i;
INSERT INTO sales SELECT row_number() OVER (ORDER BY part_id, supplier_id, lot, i), md5(c::text)::uuid,
                         c || ' High St', lot, supplier_id, part_id, 1 + pick(c, i, 30)
FROM lots, generate_series(1, 4) i, LATERAL (SELECT 1 + pick(part_id * supplier_id, i, 400) AS c) c;
SELECT believed();

CREATE VIEW everything AS SELECT string_agg(k::text, ' ') FROM ds_foreign_keys() k;
CREATE TEMP TABLE dropped AS SELECT replace(believed(), ', 0 orphans, declared', '') AS link;
SELECT count(*) FROM pg_constraint WHERE contype = 'f' AND connamespace = 'foreign_keys'::regnamespace;
\set ECHO none
SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname)
FROM pg_constraint WHERE contype = 'f' AND connamespace = 'foreign_keys'::regnamespace \gexec
\set ECHO all
UPDATE sales SET customer_id = md5('none')::uuid WHERE id % 3000 = 0;
UPDATE sales SET lot = 'L' || (part_id + 5) % 11 WHERE id % 2000 = 1;
UPDATE customers SET support_rep_id = -1 WHERE street = '7 High St';
SELECT believed();
CREATE VIEW differences AS
SELECT count(*) FILTER (WHERE link IS NULL) AS wrong, count(*) FILTER (WHERE found IS NULL) AS missed
FROM dropped FULL JOIN (SELECT regexp_replace(believed(), ', \d+ orphans', '') AS found) f ON link = found;
TABLE differences;
SELECT faults();

-- The same rows in the same order, whatever the resources.
SET max_parallel_workers_per_gather = 0;
SELECT string_agg AS alone FROM everything \gset
SET min_parallel_table_scan_size = 0;
SET max_parallel_workers_per_gather = 1;
SELECT string_agg = :'alone' FROM everything;
SET max_parallel_workers_per_gather = 4;
SELECT string_agg = :'alone' FROM everything;
SET work_mem = '64kB';
SELECT string_agg = :'alone' FROM everything;
RESET work_mem;
RESET max_parallel_workers_per_gather;
RESET min_parallel_table_scan_size;

-- With no constraints at all.
\set ECHO none
SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname)
FROM pg_constraint WHERE contype = 'p' AND connamespace = 'foreign_keys'::regnamespace \gexec
\set ECHO all
TABLE differences;
SELECT faults();
DROP TABLE countries, employees, customers, customer_notes, parts, suppliers, offers, lots, sales,
           nothing, no_columns;

--
-- Each pair of types, against what PostgreSQL's own constraint allows and lets in.
--
CREATE TYPE colour AS ENUM ('0', '1', '2', '3', '4', '5', '6', '7', '8', '9');
CREATE TYPE shade AS ENUM ('0', '1', '2', '3', '4', '5', '6', '7', '8', '9');
CREATE TYPE pair AS (a numeric, b text);
CREATE DOMAIN small AS int CHECK (VALUE < 1000);
CREATE DOMAIN day AS date;
CREATE DOMAIN hue AS colour;
SET TimeZone = 'Europe/Berlin';

-- A type with an equality of its own, which ignores case and cannot be hashed.
CREATE TYPE word;
CREATE FUNCTION word_in(cstring) RETURNS word LANGUAGE internal IMMUTABLE STRICT AS 'textin';
CREATE FUNCTION word_out(word) RETURNS cstring LANGUAGE internal IMMUTABLE STRICT AS 'textout';
CREATE TYPE word (INPUT = word_in, OUTPUT = word_out, LIKE = text, COLLATABLE = true);
CREATE CAST (word AS text) WITHOUT FUNCTION AS IMPLICIT;
CREATE FUNCTION word_cmp(word, word) RETURNS int IMMUTABLE RETURN bttextcmp(lower($1), lower($2));
CREATE FUNCTION word_eq(word, word) RETURNS boolean IMMUTABLE RETURN word_cmp($1, $2) = 0;
CREATE FUNCTION word_lt(word, word) RETURNS boolean IMMUTABLE RETURN word_cmp($1, $2) < 0;
CREATE OPERATOR = (FUNCTION = word_eq, LEFTARG = word, RIGHTARG = word);
CREATE OPERATOR < (FUNCTION = word_lt, LEFTARG = word, RIGHTARG = word);
CREATE OPERATOR CLASS word_ops DEFAULT FOR TYPE word USING btree
AS OPERATOR 1 <, OPERATOR 3 =, FUNCTION 1 word_cmp(word, word);

-- Both tables have the values for 0 to 7, and then each has its own.
CREATE TEMP TABLE samples (type text, common text, parent text[], child text[]);
INSERT INTO samples VALUES
    ('int2', '%s', '{8}', '{9}'), ('int4', '%s', '{16777217}', '{16777217, 8}'),
    ('int8', '%s', '{9}', '{-1, 5000000000}'), ('small', '%s', '{8}', '{8, 9}'), ('oid', '%s', '{8}', '{9}'),
    ('numeric(6, 0)', '%s', '{8, NaN}', '{NaN}'), ('numeric(8, 2)', '%s', '{0.1}', '{0.1, 8.5}'),
    ('float4', '%s', '{0.1, NaN, 16777216}', '{0.1, -0, NaN}'), ('float8', '%s', '{0.1, NaN}', '{0.1, -0, NaN}'),
    ('text', '%s', '{a, "b "}', '{"a ", b}'), ('varchar(5)', '%s', '{"a "}', '{"a ", b}'),
    ('char(3)', '%s', '{a}', '{a, b}'), ('name', '%s', '{a}', '{a, b}'), ('word', '%s', '{a}', '{A, b}'),
    ('date', '2020-01-1%s', '{infinity, 5000000-01-01}', '{infinity, 5000000-01-01}'),
    ('day', '2020-01-1%s', '{2020-02-01}', '{2020-02-02}'),
    ('timestamp', '2020-01-1%s', '{infinity, 2020-02-01 12:00}', '{infinity, 2020-02-01 12:00}'),
    ('timestamptz', '2020-01-1%s', '{2020-02-01 11:00+00}', '{2020-02-01 00:00+00}'),
    ('interval', '%s hours', '{1 day}', '{24 hours, 1 year}'), ('time', '0%s:00', '{08:00}', '{24:00}'),
    ('colour', '%s', '{8}', '{9}'), ('shade', '%s', '{8}', '{8}'), ('hue', '%s', '{8}', '{8}'),
    ('uuid', '0000000000000000000000000000000%s', '{}', '{}'), ('jsonb', '%s', '{8}', '{8.0, 9}'),
    ('numeric[]', '{%s}', '{"{8}"}', '{"{8.0}", "{9}"}'), ('int[]', '{%s}', '{}', '{"{9}"}'),
    ('pair', '(%s,a)', '{"(8,a)"}', '{"(8.0,a)", "(8,b)"}'), ('bit(4)', 'x%s', '{}', '{1111}'),
    ('inet', '10.0.0.%s', '{}', '{10.0.0.9}'), ('cidr', '10.0.0.%s', '{}', '{}');
DO $$
DECLARE
    s samples;
BEGIN
    FOR s IN TABLE samples LOOP
        EXECUTE format('CREATE TABLE %I (thing_id %s PRIMARY KEY); CREATE TABLE %I (thing_id %2$s)',
                       'parent ' || s.type, s.type, 'child ' || s.type);
        EXECUTE format('INSERT INTO %I VALUES %s', 'parent ' || s.type,
                       (SELECT string_agg(format('(%L)', v), ', ') FROM unnest(s.parent ||
                            ARRAY(SELECT format(s.common, i) FROM generate_series(0, 7) i)) v));
        EXECUTE format('INSERT INTO %I VALUES %s', 'child ' || s.type,
                       (SELECT string_agg(format('(%L)', v), ', ') FROM unnest(s.child ||
                            ARRAY(SELECT format(s.common, i % 8) FROM generate_series(0, 63) i)) v));
    END LOOP;
END $$;

-- How many of the child's rows the constraint refuses, or NULL if there can be none.
CREATE FUNCTION refused(child regclass, parent regclass) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    n bigint;
    r record;
BEGIN
    EXECUTE format('ALTER TABLE %s ADD FOREIGN KEY (thing_id) REFERENCES %s NOT VALID', child, parent);
    n := 0;
    FOR r IN EXECUTE format('SELECT min(ctid) AS place, count(*) FROM %s GROUP BY thing_id::text', child) LOOP
        BEGIN
            EXECUTE format('INSERT INTO %1$s SELECT * FROM %1$s WHERE ctid = $1', child) USING r.place;
        EXCEPTION WHEN foreign_key_violation OR numeric_value_out_of_range THEN
            n := n + r.count;
        END;
    END LOOP;
    RAISE SQLSTATE 'P0099';
EXCEPTION WHEN SQLSTATE 'P0099' OR datatype_mismatch THEN
    RETURN n;
END $$;

CREATE VIEW pairs AS
SELECT c.type AS child, p.type AS parent, refused(t[1], t[2]) AS theirs,
       (SELECT orphans FROM ds_foreign_keys(t) WHERE dependent_table = t[1]) AS ours
FROM samples c, samples p,
     LATERAL (SELECT ARRAY[quote_ident('child ' || c.type), quote_ident('parent ' || p.type)]::regclass[] AS t) t;
SELECT child, string_agg(format('%s:%s', parent, theirs) ||
                         CASE WHEN ours = theirs THEN '' ELSE format(' BUT %L', ours) END, ' ' ORDER BY parent)
FROM (SELECT * FROM pairs OFFSET 0) p WHERE theirs IS NOT NULL OR ours IS NOT NULL GROUP BY child ORDER BY child;

-- A value that the key's type has no room for is an orphan.
CREATE TABLE huge (thing_id numeric);
INSERT INTO huge SELECT i % 8 FROM generate_series(1, 64) i UNION ALL VALUES (1e400), (1e-400), ('NaN');
SELECT believed('huge', '"parent float4"') UNION ALL SELECT believed('huge', '"parent float8"');

--
-- Names, and kinds of tables.
--
CREATE SCHEMA "a ""b"".c";
CREATE TABLE "a ""b"".c"."select" ("Key; --" int, "%s" int, UNIQUE ("Key; --") DEFERRABLE);
CREATE TABLE "a ""b"".c"."Ünï" ("select's id" int, "_" int, "9" int);
INSERT INTO "a ""b"".c"."select" SELECT 1000 + 7 * i FROM generate_series(1, 50) i;
INSERT INTO "a ""b"".c"."Ünï" SELECT 1007 + 7 * (i % 50) FROM generate_series(1, 100) i;
SELECT ddl, validates(ddl, dependent_table)
FROM ds_foreign_keys(ARRAY['"a ""b"".c"."select"', '"a ""b"".c"."Ünï"']::regclass[]);

-- The rounds do not look up their functions and operators in the caller's path.
CREATE FUNCTION "a ""b"".c".trap(int, int) RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN RAISE 'called'; END $$;
CREATE OPERATOR "a ""b"".c".< (FUNCTION = "a ""b"".c".trap, LEFTARG = int, RIGHTARG = int);
CREATE FUNCTION "a ""b"".c".cardinality(int[]) RETURNS int LANGUAGE sql RETURN "a ""b"".c".trap(1, 1)::int;
SET search_path = "a ""b"".c", pg_catalog, public;
SELECT count(*) FROM ds_foreign_keys();
SET search_path = foreign_keys, public;
DROP SCHEMA "a ""b"".c" CASCADE;

-- A foreign key sees a table's partitions, but not the tables that inherit from it.
CREATE TABLE shop (shop_id int PRIMARY KEY, code text) PARTITION BY HASH (shop_id);
CREATE TABLE shop_0 PARTITION OF shop FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE shop_1 PARTITION OF shop FOR VALUES WITH (MODULUS 2, REMAINDER 1);
CREATE TABLE town (town_id int PRIMARY KEY);
CREATE TABLE capital () INHERITS (town);
CREATE TABLE visit (shop_id int, town_id int, shop_code text) PARTITION BY LIST ((shop_id % 2));
CREATE TABLE visit_0 PARTITION OF visit FOR VALUES IN (0);
CREATE TABLE visit_1 PARTITION OF visit DEFAULT;
INSERT INTO shop SELECT i, md5(i::text) FROM generate_series(1, 90) i;
INSERT INTO town SELECT generate_series(101, 140);
INSERT INTO capital VALUES (101), (141);
INSERT INTO visit SELECT 1 + i % 90, 101 + i % 41, md5((1 + i % 90)::text) FROM generate_series(1, 200) i;
SELECT believed('shop', 'shop_0', 'town', 'visit');
SELECT faults('shop', 'shop_0', 'town', 'capital', 'visit');
ALTER TABLE visit ADD FOREIGN KEY (shop_id) REFERENCES shop;
SELECT believed('shop', 'shop_0', 'visit');

-- A table may refer only to one whose rows last as long.
CREATE UNLOGGED TABLE unlogged_visit AS SELECT shop_id FROM visit;
CREATE TEMP TABLE temp_visit AS SELECT shop_id FROM visit;
CREATE TEMP TABLE temp_shop AS SELECT shop_id FROM shop;
SELECT believed('shop', 'visit', 'unlogged_visit', 'temp_visit', 'temp_shop');
SELECT faults('shop', 'visit', 'unlogged_visit', 'temp_visit', 'temp_shop');

SELECT * FROM ds_foreign_keys('{pairs}');
SELECT * FROM ds_foreign_keys('{shop, NULL}');

--
-- Privileges and row security.
--
CREATE ROLE regress_ds_seeker;
GRANT SELECT ON visit TO regress_ds_seeker;
GRANT SELECT (shop_id) ON shop TO regress_ds_seeker;
SET ROLE regress_ds_seeker;
SELECT count(*) FROM ds_foreign_keys();
SELECT * FROM ds_foreign_keys('{visit, shop}');
RESET ROLE;
GRANT SELECT ON shop TO regress_ds_seeker;
ALTER TABLE shop ENABLE ROW LEVEL SECURITY;
CREATE POLICY most ON shop USING (shop_id <> 50);
SET ROLE regress_ds_seeker;
SELECT believed(), native_orphans('visit', '{shop_id}', 'shop', '{shop_id}');
RESET ROLE;

DROP SCHEMA foreign_keys CASCADE;
DROP ROLE regress_ds_seeker;
