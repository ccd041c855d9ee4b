-- dsquery.accelerate = auto: what is taken over, and what stays as it was.
\set schema auto
\i test/sql/begin.sql

CREATE TABLE shop (id int PRIMARY KEY, town int NOT NULL, name text NOT NULL);
CREATE TABLE sale (id int PRIMARY KEY, shop int NOT NULL, kind int NOT NULL, cents int NOT NULL, paid int);
INSERT INTO shop SELECT i, i % 50, 'shop ' || i FROM generate_series(1, 20000) i;
INSERT INTO sale SELECT i, 1 + i * 7 % 20000, i % 4, i * 13 % 200000, nullif(i * sign(i % 10), 0)
FROM generate_series(1, 200000) i;
CREATE INDEX ON sale (shop);
VACUUM ANALYZE shop, sale;
CREATE VIEW sold AS SELECT sale.*, town, name FROM sale JOIN shop ON shop.id = shop;

\i test/sql/taken.sql

CREATE FUNCTION native_summary(query text) RETURNS text LANGUAGE sql
SET dsquery.accelerate = off RETURN summary(query, 'text')::text;

-- The choice for each query, and whether its rows are those of PostgreSQL's own plan.
CREATE FUNCTION choices(VARIADIC queries text[]) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT format('%s%s: %s', CASE WHEN taken(query) THEN 'rounds' ELSE 'native' END,
                  CASE WHEN native_summary(query) <> summary(query, 'text')::text
                            OR native_summary(query) ~ 'error' THEN ', WRONG' END, query)
    FROM unnest(queries) query $$;

SELECT NULL::ds_expr;
SET dsquery.accelerate = auto;
SET max_parallel_workers_per_gather = 0;
\set ECHO none

\echo Reports are taken over.
SELECT choices(
    'SELECT town, sum(cents) FROM sold GROUP BY town',
    'SELECT kind, count(DISTINCT shop) FROM sale GROUP BY kind',
    'SELECT kind, count(DISTINCT shop), ds_approx_self_join(cents) FROM sale GROUP BY kind',
    'SELECT count(DISTINCT shop) FROM sale WHERE id > 7 AND kind = 1',
    'SELECT shop FROM sale EXCEPT SELECT cents FROM sale',
    'SELECT count(*) FROM sale s WHERE cents > (SELECT avg(cents) FROM sale WHERE shop = s.shop)',
    'SELECT town, count(*), (SELECT town FROM shop WHERE name = ''shop 7'') FROM sold GROUP BY 1',
    'SELECT town, count(*), (SELECT max(id) FROM shop) FROM sold GROUP BY 1');

\echo Not what is cheap, or what PostgreSQL does as soon.
SELECT choices(
    'SELECT * FROM sold WHERE id = 77',
    'SELECT sum(cents) FROM sold WHERE shop = 77',
    'SELECT min(id), max(id) FROM sale',
    'SELECT * FROM sold ORDER BY id LIMIT 20',
    'SELECT * FROM sale',
    'SELECT id FROM sale ORDER BY id',
    'SELECT max(md5(id::text)) FROM sale',
    'SELECT count(*) FROM shop JOIN sale ON sale.id = ANY (ARRAY[shop.id, town])',
    'SELECT (SELECT min(id) FROM sale WHERE id > shop.id) FROM shop',
    'SELECT count(*) FROM sale WHERE id < (SELECT town FROM shop WHERE id + 0 = 7) + 1',
    'SELECT * FROM shop WHERE id = 7 AND (town = 7 OR town IN (SELECT cents FROM sale))',
    'SELECT coalesce((SELECT town FROM shop WHERE id = 7), (SELECT sum(cents) FROM sold))',
    'SELECT count(*) FROM shop WHERE town < 5 AND EXISTS (SELECT FROM sale WHERE cents + town <> shop.id)');

\echo A recursion is, unless its plan may end it early, or each iteration could read a whole table.
\set walk 'WITH RECURSIVE t (n) AS (SELECT id FROM shop UNION ALL SELECT shop FROM t JOIN sale ON cents = n) '
SET statement_timeout = '1min';
SELECT choices(
    'WITH RECURSIVE t (n) AS (SELECT id FROM shop UNION SELECT shop FROM t JOIN sale ON cents = n) SELECT count(*) FROM t',
    :'walk' || 'SELECT count(*) FROM shop WHERE id = 7 AND id IN (TABLE t)',
    :'walk' || 'SELECT count(*) FROM shop WHERE town < ANY (TABLE t)',
    :'walk' || 'SELECT n FROM t WHERE n = 7 ORDER BY n LIMIT 1',
    'WITH RECURSIVE t (n) AS (SELECT 1 UNION ALL SELECT id FROM t JOIN sale ON id > n AND id < n + 2 WHERE n < 99) SELECT count(*) FROM t');

\echo Nor if it may never be needed, unless it is sure to end.
\set cycle 'WITH RECURSIVE t (n) AS (SELECT id FROM shop UNION ALL SELECT shop FROM t JOIN sale ON id = n) '
\set closed 'WITH RECURSIVE t (n) AS (SELECT id FROM shop UNION SELECT shop FROM t JOIN sale ON cents = n) '
SET temp_file_limit = '100MB';
SELECT choices(
    :'cycle' || 'SELECT sum(CASE WHEN id > 0 THEN cents ELSE (SELECT count(*) FROM t) END) FROM sold',
    :'cycle' || 'SELECT coalesce(sum(cents), (SELECT max(n) FROM t)) FROM sold',
    :'cycle' || 'SELECT count(*) FROM sold WHERE cents >= 0 OR town IN (TABLE t)',
    :'cycle' || 'SELECT count(*) FROM t WHERE (SELECT max(town) FROM sold) < 0',
    :'closed' || 'SELECT count(*) FROM sold WHERE cents > (SELECT count(*) FROM t)',
    :'closed' || 'SELECT count(*) FROM sale WHERE cents IN (TABLE t)');
RESET temp_file_limit;

\echo A key with few values leaves much to be read in each iteration.
CREATE INDEX by_kind ON sale (kind, id);
SELECT choices(
    'WITH RECURSIVE t (k, n) AS (SELECT kind, count(DISTINCT shop) FROM sale GROUP BY kind UNION ALL '
    'SELECT k, (SELECT min(id) FROM sale WHERE kind = k AND id > n + 3000) FROM t WHERE n > 0) SELECT count(*) FROM t');
DROP INDEX by_kind;
RESET statement_timeout;

\echo A subquery in an aggregate is called for each row of the input.
SELECT choices(
    'SELECT sum((SELECT count(*) FROM shop s WHERE s.town = shop.id)) FROM shop WHERE id <= 100',
    'SELECT count(*) FILTER (WHERE 0 < (SELECT count(*) FROM shop s WHERE s.town = shop.id)) FROM shop WHERE id <= 100');

\echo Each call of this subquery reads one partition.
CREATE TABLE part (id int PRIMARY KEY, cents int) PARTITION BY HASH (id);
SELECT format('CREATE TABLE part%1$s PARTITION OF part FOR VALUES WITH (MODULUS 40, REMAINDER %1$s)', i)
FROM generate_series(0, 39) i \gexec
INSERT INTO part SELECT id, cents FROM sale WHERE id <= 40000;
ANALYZE part;
SELECT choices('SELECT (SELECT sum(cents) FROM part WHERE id = shop.id) FROM shop WHERE id < 2000');

\echo Nor where the order of reading would show. Each has a twin in which it cannot.
SELECT choices(
    'SELECT town, count(*) FROM sold GROUP BY town LIMIT 3',
    'SELECT town, count(*) FROM sold GROUP BY town OFFSET 3',
    'SELECT town, count(*) FROM sold GROUP BY town ORDER BY town LIMIT 3',
    'SELECT count(*) FROM sold LIMIT 3',
    'SELECT id FROM sold ORDER BY kind LIMIT 3',
    'SELECT kind FROM sold ORDER BY kind LIMIT 3',
    'SELECT id FROM sold ORDER BY cents LIMIT 3',
    'SELECT id FROM sold ORDER BY cents / 50000 LIMIT 3',
    'SELECT id FROM sold ORDER BY left(name, 6) LIMIT 3',
    'SELECT id FROM sold ORDER BY paid DESC LIMIT 3',
    'SELECT id FROM sold ORDER BY paid LIMIT 3',
    'SELECT id FROM sold ORDER BY town FETCH FIRST 3 ROWS WITH TIES',
    'SELECT string_agg(name, '''') FROM sold GROUP BY town',
    'SELECT string_agg(name, '''' ORDER BY kind) FROM sold GROUP BY town',
    'SELECT json_agg(cents) FROM sold GROUP BY town',
    'SELECT array_agg(cents ORDER BY id) FROM sold GROUP BY town',
    'SELECT array_agg(DISTINCT kind) FROM sold GROUP BY town',
    'SELECT ARRAY(SELECT count(*) FROM sold GROUP BY shop)',
    'SELECT ARRAY(SELECT count(*) FROM sold GROUP BY shop ORDER BY shop)',
    'SELECT DISTINCT ON (town) town, id FROM sold',
    'SELECT DISTINCT ON (town) town, id FROM sold ORDER BY town, kind',
    'SELECT DISTINCT ON (town) town, id FROM sold ORDER BY town, kind, id',
    'SELECT town, row_number() OVER (ORDER BY count(*)) FROM sold GROUP BY town',
    'SELECT town, row_number() OVER (ORDER BY count(*), town) FROM sold GROUP BY town',
    'SELECT town, rank() OVER (ORDER BY count(*)) FROM sold GROUP BY town',
    'SELECT town, lag(town) OVER (ORDER BY count(*)) FROM sold GROUP BY town',
    'SELECT town, lag(count(*)) OVER (ORDER BY town) FROM sold GROUP BY town',
    'SELECT town, sum(town) OVER (ORDER BY count(*) ROWS 1 PRECEDING) FROM sold GROUP BY town',
    'SELECT town, sum(town) OVER (ORDER BY count(*)) FROM sold GROUP BY town',
    'SELECT town, sum(town) OVER (ORDER BY count(*)) FROM sold GROUP BY town LIMIT 3',
    'SELECT town, generate_series(1, 2) FROM sold GROUP BY town LIMIT 3');

\echo Nor these, whatever they cost.
CREATE TABLE total (n serial, town int UNIQUE, cents numeric, note text DEFAULT 'none');
SELECT taken(query), query FROM unnest(ARRAY[
    'SELECT town, sum(cents), random() FROM sold GROUP BY town',
    'DECLARE c CURSOR FOR SELECT town, sum(cents) FROM sold GROUP BY town',
    'SELECT * FROM shop WHERE town IN (SELECT count(*) FROM sold GROUP BY town) FOR UPDATE',
    'DELETE FROM shop WHERE town IN (SELECT count(*) FROM sold GROUP BY town)',
    'WITH gone AS (DELETE FROM total) SELECT town, sum(cents) FROM sold GROUP BY town',
    'WITH gone AS (DELETE FROM total) INSERT INTO total (town) SELECT DISTINCT town FROM sold',
    'INSERT INTO total (town) SELECT DISTINCT town FROM sold ON CONFLICT DO NOTHING',
    'SELECT town, sum(cents) FROM sold, pg_am WHERE amname = ''heap'' GROUP BY town']) query;
\set ECHO all

-- The SELECT of another command.  Each town has 4,000 sales.
SELECT bool_and(taken(command || ' SELECT town, count(*) FROM sold GROUP BY town'))
FROM unnest(ARRAY['INSERT INTO total (town, cents)', 'CREATE TABLE copied AS',
                  'CREATE MATERIALIZED VIEW kept AS']) command;
INSERT INTO total (town, cents) SELECT town, count(*) FROM sold GROUP BY town ORDER BY town DESC;
SELECT * FROM total WHERE town IN (0, 49) ORDER BY n;
PREPARE again AS
WITH counted AS (SELECT town, count(*) FROM sold GROUP BY town)
INSERT INTO total (town, cents, note) SELECT town, count, 'again' FROM counted WHERE count > town * 3000
ON CONFLICT (town) DO UPDATE SET cents = total.cents + excluded.cents, note = excluded.note
RETURNING 1;
SELECT taken('EXECUTE again');
EXECUTE again;
SELECT * FROM total WHERE town < 3 ORDER BY n;
BEGIN;
INSERT INTO shop SELECT -max(sale.id), min(town), NULL FROM sale JOIN shop ON shop.id = shop;
ROLLBACK;

-- A row that fails past the LIMIT is not reached.
SELECT id FROM sold WHERE 1 / (id - 190000) <> 5 ORDER BY id OFFSET 100000 LIMIT 1;

-- A caller that takes only the first row gets the one that it always got, and no error
-- from a later one.
CREATE FUNCTION first_sale(above int) RETURNS int LANGUAGE plpgsql AS $$
DECLARE
    found int;
BEGIN
    SELECT max(id) INTO found FROM sold WHERE cents > above GROUP BY town;
    RETURN found;
END $$;
CREATE FUNCTION first_in_sql() RETURNS int LANGUAGE sql
AS 'SELECT id FROM sold WHERE cents % 100 = 0 AND 1 / (id - 190000) < 1';
CREATE FUNCTION each_in_sql() RETURNS SETOF int LANGUAGE sql
AS 'SELECT max(id) FROM sold GROUP BY town ORDER BY town % 2';
SELECT taken('SELECT max(id) FROM sold WHERE cents > 0 GROUP BY town'),
       taken('SELECT id FROM sold WHERE cents % 100 = 0 AND 1 / (id - 190000) < 1'),
       taken('SELECT max(id) FROM sold GROUP BY town ORDER BY town % 2');
SELECT choices('SELECT first_sale(i) FROM generate_series(1, 7) i', 'SELECT first_in_sql()',
               'SELECT array_agg(id) FROM (SELECT each_in_sql() id) s');

-- A cached plan follows the setting, and a custom plan its values.
PREPARE up_to(int) AS SELECT count(*), sum(town) FROM sold WHERE id <= $1;
SELECT taken('EXECUTE up_to(10)'), taken('EXECUTE up_to(200000)');
EXECUTE up_to(200000);
PREPARE few(int) AS SELECT count(DISTINCT cents) FROM sale WHERE shop + 0 < $1 AND (shop < $1 OR shop > 30000 - $1);
SELECT 'EXECUTE few(3)' FROM generate_series(1, 6) \gexec
SELECT generic_plans, custom_plans FROM pg_prepared_statements WHERE name = 'few';
PREPARE towns AS SELECT count(DISTINCT town) FROM sold;
SELECT taken('EXECUTE towns');
SET dsquery.accelerate = off;
SELECT taken('EXECUTE towns');
SET dsquery.accelerate = auto;
SELECT taken('EXECUTE towns');

-- A function that is exempt keeps its cheap plans, in which this is folded.
CREATE FUNCTION planned() RETURNS int LANGUAGE plpgsql IMMUTABLE
AS $$ BEGIN RAISE WARNING 'planned'; RETURN 7; END $$;
CREATE FUNCTION exempt() RETURNS int LANGUAGE plpgsql SET dsquery.accelerate = off
AS 'BEGIN RETURN (SELECT town FROM shop WHERE id = planned()); END';
SELECT sum(exempt()) FROM generate_series(1, 5);

SET dsquery.plan = literal;
SELECT taken('SELECT count(DISTINCT town) FROM sold');
