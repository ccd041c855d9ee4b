-- Planning takes time and memory in proportion to the query, and needs no statistics.
\set schema planning
\i test/sql/begin.sql

CREATE FUNCTION repeated(pattern text, separator text, n int) RETURNS text LANGUAGE sql
RETURN (SELECT string_agg(format(pattern, i), separator) FROM generate_series(1, n) i);

CREATE TABLE s (a int PRIMARY KEY, b int);
CREATE TABLE t (a int, b int);
INSERT INTO s VALUES (1, 1), (-7, 2), (3, 3);
INSERT INTO t VALUES (1, 1), (-7, 2);

-- In quadratic time, each of these would take minutes.
SELECT 'σ ' || repeated('a<>-%s', ' and ', 40000) || ' (s ⋈ t)' AS query \gset
SELECT * FROM ds_rows(:'query') AS (a int, b int);
SELECT format('σ %s or %s (s)', repeated('a<>-%s', ' and ', 15000),
              repeated('b<>%s', ' and ', 15000)) AS query \gset
SELECT * FROM ds_rows(:'query') AS (a int, b int) ORDER BY a;

-- The memory that is held while the query is planned and run
CREATE FUNCTION megabytes(algebra text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    before bigint := (SELECT sum(total_bytes) FROM pg_backend_memory_contexts);
    most bigint;
BEGIN
    EXECUTE format('SELECT (SELECT sum(total_bytes) FROM pg_backend_memory_contexts)
                    FROM ds_explain(%L) LIMIT 1', algebra) INTO most;
    RETURN (most - before) / 1e6;
END $$;

SELECT format('CREATE TABLE w (%s)', repeated('c%s int', ', ', 1600)) AS command \gset
:command;
SELECT megabytes('w ⋈ w') < 100, megabytes('w ⋉ w') < 100;

-- Without statistics, a column that is no key is not taken for one.
CREATE TABLE cust (c int PRIMARY KEY, nation int) WITH (autovacuum_enabled = off);
CREATE TABLE supp (s int PRIMARY KEY, nation int) WITH (autovacuum_enabled = off);
CREATE TABLE sale (id int PRIMARY KEY, c int, s int) WITH (autovacuum_enabled = off);
INSERT INTO cust SELECT i, i % 5 FROM generate_series(1, 5000) i;
INSERT INTO supp SELECT i, i % 5 FROM generate_series(1, 1000) i;
INSERT INTO sale SELECT i, pick(i, 1, 5000) + 1, pick(i, 2, 1000) + 1
FROM generate_series(1, 15000) i;
CREATE VIEW customer AS SELECT c, nation FROM cust WHERE c > 0;
CREATE VIEW supplier AS SELECT s, nation FROM supp WHERE s > 0;
CREATE FUNCTION most_emitted(algebra text) RETURNS int LANGUAGE sql
RETURN (SELECT max(n::int) FROM jsonb_path_query(run(algebra, 0), '$.rounds[*].emitted') n);

SELECT most_emitted('γ nation; count(*) (cust ⋈ supp ⋈ sale)') <= 15000;
SELECT verdict('γ nation; count(*) (cust ⋈ supp ⋈ sale)',
    'SELECT nation, count(*) FROM cust NATURAL JOIN supp NATURAL JOIN sale GROUP BY 1');

-- A view's column has the statistics of the column that it shows.
ANALYZE cust, supp, sale;
SELECT most_emitted('γ nation; count(*) (customer ⋈ supplier ⋈ sale)') <= 15000;

-- Above the leaves too, estimates know common values, histograms and the share of NULLs.
CREATE TABLE skewed (id int PRIMARY KEY, x int, y int);
INSERT INTO skewed
SELECT i, CASE WHEN i % 2 = 0 THEN 0 ELSE i END, CASE WHEN i % 10 = 0 THEN i % 70 END
FROM generate_series(1, 5000) i;
ANALYZE skewed;
CREATE FUNCTION estimated(algebra text) RETURNS int LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (FORMAT JSON) ' || eval(algebra) INTO plan;
    RETURN plan #>> '{0, Plan, Plan Rows}';
END $$;
SELECT condition, actual, estimated(algebra) BETWEEN 0.9 * actual AND 1.1 * actual
FROM unnest(ARRAY['x = 0', 'x <> 0', 'x > 4000', 'x between 1000 and 3000', 'y is null',
                  'y in (10, 20)']) condition,
     format('σ %s or c < 0 (skewed ⋈ id = c cust)', condition) algebra,
     LATERAL (SELECT count(*) FROM ds_rows(algebra) AS (id int, x int, y int, c int, n int))
         _ (actual);

-- They are not used where they no longer hold: for a padded column, or a union's.
SELECT estimated('σ s is null (skewed ⟕ id = s supp)') > 1000;
SELECT estimated('σ s > 1000 or c < 0 ((π s (supp) ∪ π id (skewed)) ⋈ s = c cust)') > 1000;

-- A view's system column or whole row is not given the statistics of another column.
CREATE TABLE repeats AS SELECT i % 7 + 1 AS a, i AS b FROM generate_series(1, 1000) i;
CREATE VIEW placed AS SELECT ctid AS place, repeats AS whole, b FROM repeats;
ANALYZE repeats;
SELECT verdict(format('π b (σ %s or s = 3 (placed ⋈ b = s supp))', condition),
               format('SELECT b FROM placed JOIN supp ON b = s WHERE %s OR s = 3', condition))
FROM unnest(ARRAY[$$place = '(0,1)'$$, $$whole = '(2,1)'::repeats$$]) condition;

-- An estimate evaluates nothing that the query would not.
SELECT verdict($$π b (σ s > 0 or b > current_setting('app.unset')::int (repeats ⋈ b = s supp))$$,
               'SELECT b FROM repeats');

-- A long IN list is hashed wherever it stands.  For this operator it
-- is an error to compare values that are not equal, as a search item by item would.
CREATE FUNCTION same(x int, y int) RETURNS boolean LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
AS $$ BEGIN ASSERT x = y, 'searched item by item'; RETURN true; END $$;
CREATE OPERATOR === (leftarg = int, rightarg = int, function = same, hashes);
CREATE OPERATOR CLASS same_ops FOR TYPE int USING hash AS OPERATOR 1 ===, FUNCTION 1 hashint4(int);
SELECT format('=== any (array[%s])', repeated('%s', ', ', 50)) AS listed,
       format('= ANY (ARRAY[%s])', repeated('%s', ', ', 50)) AS native \gset
SELECT place, verdict(format(algebra, :'listed'), format(sql, :'native'))
FROM (VALUES
    ('selection', 'σ x %s π c + 1 → x (cust)', 'SELECT c + 1 FROM cust WHERE c + 1 %s'),
    ('projection', 'π c, c %s → x (cust)', 'SELECT c, c %s FROM cust'),
    ('join', 'supp ⋉ s = c and s + c %s cust', 'SELECT * FROM supp WHERE 2 * s %s'),
    ('outer join', 'π s, c (supp ⟕ s = c and s %s cust)',
     'SELECT s, c FROM supp LEFT JOIN cust ON s = c AND s %s'),
    ('second list', 'π c, c in (1, 2) or c %s → x (cust)', 'SELECT c, c %s FROM cust'),
    ('mapper', 'machine { fold f(k) { map cust(c, n) -> <c : v(n)> where c %s;
                   on v(n) compute count(*) as m; emit o(k, m); } result o; }',
     'SELECT c, 1::int8 FROM cust WHERE c %s'),
    ('fold', 'machine { fold f(k) { map cust(c, n) -> <n : v(c)>;
                 on v(c) compute bool_or(c %s) as m; emit o(k, m); } result o; }',
     'SELECT nation, bool_or(c %s) FROM cust GROUP BY 1'),
    ('joiner', 'machine { joiner j(k) { map cust(c, n) -> <c : l(n)>; map supp(s, n) -> <s : r(n)>;
                   join l(x) with r(y) where x + y %s; emit o(k); } result o; }',
     'SELECT s FROM supp WHERE 2 * nation %s'),
    ('group', 'γ c %s → x; count(*) (cust)', 'SELECT c %s, count(*) FROM cust GROUP BY 1'),
    ('argument', 'γ bool_or(c %s) (cust)', 'SELECT bool_or(c %s) FROM cust'),
    ('filter', 'γ count(*) filter (where c %s) (cust)',
     'SELECT count(*) FILTER (WHERE c %s) FROM cust'),
    ('distinct', 'γ count(distinct c) filter (where c %s) (cust)',
     'SELECT count(DISTINCT c) FILTER (WHERE c %s) FROM cust')
) places (place, algebra, sql);

-- A volatile argument or filter is evaluated once for a row, also if the fold spills.
CREATE SEQUENCE calls;
SET work_mem = '64kB';
SELECT count(*), currval('calls') FROM ds_eval($$
    γ id; array_agg(nextval('calls')) filter (where nextval('calls') > 0 and id > 5000) (sale) $$);
RESET work_mem;

DROP SCHEMA planning CASCADE;
