-- Values on which PostgreSQL and Spark could part ways.
CREATE TABLE n (i int, j int2, k bigint, d numeric(6, 3), f float8);
INSERT INTO n VALUES (7, 2, 9007199254740993, 2.5, 'NaN'), (-7, 2, -1, -2.5, '-0'),
    (7, -2, 9223372036854775807, 0.005, 0), (NULL, NULL, NULL, NULL, NULL),
    (0, 1, 9223372036854775807, 999.999, 'Infinity');
CREATE TABLE "odd; ${env:HOME} 'table" ("a`b;'" text, "${env:HOME}" int, "A" int, a int);
INSERT INTO "odd; ${env:HOME} 'table" VALUES ('${env:HOME}', 1, 2, 3), (E'a;\n-- ''\\', 4, 5, 6),
    ('é😀', 7, 8, 9), ('ｚ', 1, 1, 1), ('😀', 1, 1, 1), ('', NULL, 0, 0);
CREATE VIEW words AS SELECT "a`b;'" AS w FROM "odd; ${env:HOME} 'table";
CREATE TABLE moments (day date, local timestamp, instant timestamptz, id uuid, bytes bytea);
INSERT INTO moments VALUES
    ('1582-10-10', '2024-09-29 02:50:00.000001', '2024-03-01 20:00+00', gen_random_uuid(), '\xff'),
    ('2024-02-29', '1500-01-01', '1900-03-01 03:00+00', gen_random_uuid(), '\x00');
CREATE TABLE e (x int, y int);
INSERT INTO e SELECT i % 7, nullif(i * i % 11, 0) FROM generate_series(1, 40) i;
CREATE TABLE g AS SELECT y AS x, x AS y FROM e;
CREATE TABLE hot AS SELECT i / 99990 AS x, i AS y FROM generate_series(1, 100000) i;
CREATE TABLE documents (a int PRIMARY KEY, doc jsonb);
INSERT INTO documents VALUES (1, '{"k?": 1, "j": 2}'), (2, '{"k??": 1, "j": 2}');
CREATE TABLE unfit (n numeric, span interval);
CREATE COLLATION linguistic (provider = icu, locale = 'en');
CREATE TABLE printed AS
SELECT id, f, 1.0000001::real AS r, 'ab'::bytea AS b, interval '1 day' AS span
FROM unnest('{0.30000000000000004, 0.3, NaN, -Infinity}'::float8[]) WITH ORDINALITY t(f, id);
CREATE VIEW casts AS SELECT day::text, to_char(instant, 'YYYY HH24') AS hour FROM moments;
CREATE VIEW recent AS SELECT day FROM moments WHERE instant < now();
