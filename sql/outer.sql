-- What the SQL around a call hands it: conditions, an order, a limit, and the columns it uses.
\set schema outside
\i test/sql/begin.sql
\set VERBOSITY terse

CREATE TABLE r (id int PRIMARY KEY, g int, n numeric(6, 2), t text);
INSERT INTO r SELECT i, nullif(i % 7, 6), i % 5, 't' || i % 3 FROM generate_series(1, 100) i;
CREATE TABLE few (k int);
INSERT INTO few VALUES (3), (3), (NULL), (5), (-1);
ANALYZE r, few;

CREATE FUNCTION scan_of(query text) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (ANALYZE, FORMAT JSON) ' || query INTO plan;
    RETURN jsonb_path_query_first(plan, 'strict $.** ? (@."Custom Plan Provider" == "dsquery")')
           || jsonb_build_object('sorted', plan @? 'strict $.** ? (@."Node Type" == "Sort")');
END $$;

-- How many rows the rounds handed over, and what was left for PostgreSQL to do.
CREATE FUNCTION handed(query text) RETURNS text LANGUAGE sql AS $$
SELECT concat(round((s -> 'Actual Rows')::numeric + coalesce((s -> 'Rows Removed by Filter')::numeric, 0)),
              ' handed', CASE WHEN s ? 'Filter' THEN ', filtered' END,
              CASE WHEN (s -> 'sorted')::bool THEN ', sorted' END, CASE WHEN s ? 'Arguments' THEN ', late' END)
FROM scan_of(query) s $$;

-- The statement with the call for each @, against the same with a subquery that takes nothing.
CREATE FUNCTION around(statement text, query text, native text DEFAULT NULL) RETURNS text
LANGUAGE plpgsql SET max_parallel_workers_per_gather = 0 SET min_parallel_table_scan_size = 0 AS $$
DECLARE
    ours text := replace(statement, '@', format('ds_eval(%L)', query));
    theirs record := summary(replace(statement, '@', format('(%s OFFSET 0)',
                                     coalesce(native, format('SELECT * FROM (%s) q', ds_sql(query))))), 'text');
    found record;
    workers text;
BEGIN
    FOREACH workers IN ARRAY '{4, 1, 0}'::text[] LOOP
        PERFORM set_config('max_parallel_workers_per_gather', workers, true);
        found := summary(ours, 'text');
        IF found::text <> theirs::text THEN
            RETURN format('WRONG with %s workers: %s should be %s', workers, found, theirs);
        END IF;
    END LOOP;
    RETURN theirs.outcome || CASE WHEN theirs.outcome NOT LIKE 'error%' THEN '; ' || handed(ours) ELSE '' END;
END $$;

--
-- Conditions.
--
CREATE FUNCTION seven() RETURNS int LANGUAGE plpgsql STABLE AS 'BEGIN RETURN 7; END';
CREATE FUNCTION odd(int) RETURNS bool LANGUAGE plpgsql STABLE AS 'BEGIN RETURN $1 % 2 = 1; END';
SELECT condition, around('SELECT v.* FROM @ v WHERE ' || condition, 'r') FROM unnest(ARRAY[
    'id = 77', 'id = seven()', 'id IN (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, NULL)', 'g IS NULL OR t LIKE ''%1''',
    'n = 1.0', 't COLLATE "POSIX" > ''t1''', 'id + 1 = 5', 'id <> 50 AND 100 / (id - 50) > 20',
    '100 / (id - 50) > 20', 'id = (SELECT max(k) FROM few)',
    -- These stay, and so does whatever they may guard.
    'odd(id) AND id < 10', 'id < 10 AND random() < 2', 'id NOT IN (SELECT k FROM few WHERE k > 0)',
    'v::text LIKE ''(7,%''', 'odd(id) AND 100 / (CASE WHEN odd(id) THEN 1 ELSE 0 END) > id',
    'id > 0 OR id = (SELECT k FROM few)']) condition;
SELECT around('SELECT v.* FROM @ v JOIN few ON k = v.id WHERE k = 3', 'r');
SELECT around('SELECT k, v.t FROM few LEFT JOIN @ v ON v.id = k AND v.g = 3 WHERE v.t IS NULL', 'r');
SELECT around('SELECT * FROM (SELECT a.id FROM @ a UNION ALL SELECT b.g FROM @ b) u WHERE id = 3', 'r');

-- They come after all that the query does.
SELECT query, around('SELECT v.* FROM @ v WHERE 6 / v.g = 2', query) FROM unnest(ARRAY[
    'σ g <> 0 (r)', 'r ⋉ g = k few', 'π g (r) − π k - 3 (few)', 'τ g desc nulls last, id (r) limit 50',
    'SELECT g, count(*) FROM r GROUP BY g HAVING min(id) < 7']) query;
SELECT around('SELECT v.* FROM @ v WHERE v.g = 3', 'τ id (r) limit 10');
SELECT around('SELECT v.* FROM @ v WHERE v.id = 9', 'SELECT id, rank() OVER (ORDER BY g, id) FROM r');
SELECT around('SELECT v.* FROM @ v WHERE v.s > 720', 'γ g; sum(id) → s (r)');
SELECT around('SELECT v.* FROM @ v WHERE v.s = 0', 'γ count(*) → s (r)');

-- Under a limit, one that can fail might never have come to the row.
SELECT id FROM ds_eval('τ id (r)') WHERE 100 / (id - 50) < 0 LIMIT 1;

--
-- Columns.  The result is a set before any is dropped.
--
SELECT statement, around(statement, 'π g, t (r)') FROM unnest(ARRAY[
    'SELECT v.t FROM @ v', 'SELECT count(*) FROM @ v', 'SELECT FROM @ v', 'SELECT v.t FROM @ v WHERE v.g = 1',
    'SELECT v::text FROM @ v WHERE v.g = 1', 'SELECT v.t FROM @ v WHERE odd(v.g)']) statement;
SELECT around('SELECT v.g FROM @ v', 'bag { π g, t (r) }');
SELECT around('SELECT v.g FROM @ v', 'SELECT g, generate_series(1, g) FROM r');
SELECT array_agg(id) FROM ds_eval('τ g desc, id (σ id < 8 (r))');
SELECT array_agg(id) FROM ds_eval('SELECT id, t FROM r WHERE id < 8 ORDER BY g USING >') WHERE id > 1;
SELECT sum(id) FROM ds_eval('π id, 1 / (id - 50) → never (r)');

CREATE SEQUENCE calls;
SELECT count(*) FROM (SELECT id FROM ds_eval($$ π id, nextval('calls') (r) $$) WHERE id > 5 LIMIT 2) v;
SELECT currval('calls');

-- Numbers are given first, and casts are made first.
SELECT ordinality, id FROM ds_eval('τ id desc (r)') WITH ORDINALITY WHERE id = 98;
SELECT count(*), max(ordinality) FROM ds_eval('r') WITH ORDINALITY;
SELECT handed($$ SELECT * FROM ds_rows('π id, id / 10.0 (r)') AS (id int, tenth int) WHERE $$ || condition)
FROM unnest(ARRAY['id = 7', 'tenth = 1']) condition;
SELECT count(*) FROM ds_rows('π id, id / 10.0 (r)') AS (id int, tenth int) WHERE tenth = 1;
SELECT id FROM ds_rows('π id, t (r)') AS (id int, t date) WHERE id = 7;
SELECT id FROM ds_rows('π id, t (r)') AS (id int) WHERE id = 7;

--
-- Orders and limits.
--
SELECT rest, around('SELECT row_number() OVER (), * FROM (SELECT v.id, v.g FROM @ v ' || rest || ') s', 'r')
FROM unnest(ARRAY[
    'ORDER BY v.g DESC, v.id', 'ORDER BY v.g NULLS FIRST, v.id LIMIT 3', 'ORDER BY v.t, v.id DESC LIMIT 3 OFFSET 4',
    'WHERE v.g = 2 ORDER BY v.g, v.n, v.id LIMIT 3', 'ORDER BY v.id % 10, -v.id LIMIT 3', 'ORDER BY v.id OFFSET 98',
    'ORDER BY v.id LIMIT NULL OFFSET 98', 'ORDER BY v.id LIMIT 2 OFFSET NULL', 'ORDER BY v.id LIMIT 0',
    'ORDER BY v.id LIMIT 9223372036854775807 OFFSET 98', 'ORDER BY v.id LIMIT -1', 'ORDER BY v.id LIMIT 1 OFFSET -5',
    'ORDER BY v.id LIMIT (SELECT max(k) FROM few)',
    -- Something between needs more rows.
    'WHERE odd(v.id) ORDER BY v.id LIMIT 3', 'JOIN few ON k = v.id ORDER BY v.id LIMIT 3',
    'GROUP BY v.id, v.g ORDER BY v.id LIMIT 3', 'ORDER BY count(*) OVER (PARTITION BY v.g), v.id LIMIT 3']) rest;
SELECT statement, around(statement, 'r') FROM unnest(ARRAY[
    'SELECT v.g FROM @ v ORDER BY v.g OFFSET 10 FETCH FIRST 6 ROWS WITH TIES',
    'SELECT count(*) FROM (SELECT v.id FROM @ v LIMIT 7) s', 'SELECT FROM @ v LIMIT 1', 'SELECT FROM @ v LIMIT 2',
    'SELECT DISTINCT v.t FROM @ v LIMIT 3', 'SELECT count(*) FROM @ v LIMIT 1',
    'SELECT generate_series(99, v.id) FROM @ v LIMIT 3',
    'SELECT EXISTS (SELECT FROM @ v WHERE v.g = 3)', 'SELECT EXISTS (SELECT FROM @ v WHERE v.g = 9)',
    'SELECT EXISTS (SELECT FROM @ v OFFSET 99)', 'SELECT EXISTS (SELECT FROM @ v WHERE odd(v.id + 1))',
    'SELECT EXISTS (SELECT FROM (SELECT FROM @ v OFFSET 0) s HAVING count(*) = 100)',
    'SELECT 1 FROM (SELECT v.id FROM @ v OFFSET 0) s WHERE id = 100 LIMIT 1',
    'SELECT (SELECT v.id FROM @ v)']) statement;
SELECT id FROM ds_eval('τ g desc nulls last, id desc (r)') LIMIT 2 OFFSET 1;
SELECT id FROM ds_eval('τ id desc (r) limit 5') ORDER BY id LIMIT 2;

-- min and max need only their own rows.
SELECT statement, around(statement, 'r') FROM unnest(ARRAY[
    'SELECT min(v.id) FROM @ v', 'SELECT min(v.g), max(v.g), max(v.n), min(v.t) || min(v.t) FROM @ v WHERE v.id > 50',
    'SELECT max(v.id) FROM @ v WHERE v.id < 0', 'SELECT max(v.id) FROM @ v HAVING min(v.g) = 0',
    'SELECT max(v.id) FROM @ v HAVING count(*) = 100', 'SELECT max(v.id) FILTER (WHERE v.g = 1) FROM @ v',
    'SELECT max(-v.id) FROM @ v', 'SELECT max(v.id) FROM @ v GROUP BY v.g',
    'SELECT max(v.t COLLATE "POSIX") FROM @ v']) statement;

--
-- Parameters, also beside the call's own, and through views.
--
CREATE VIEW totals AS SELECT * FROM ds_eval('γ g; sum(id) → s, count(*) → n (r)');
PREPARE lookup(int) AS SELECT s FROM totals WHERE g = $1;
PREPARE page(int, int, int, text) AS
SELECT id FROM ds_eval('σ t = $1 (r)', $4) WHERE g = $1 ORDER BY id LIMIT $2 OFFSET $3;
PREPARE guarded(int) AS SELECT count(*) FROM totals WHERE $1 <> 0 AND g = 6 / $1;
CREATE FUNCTION total(wanted int) RETURNS bigint LANGUAGE plpgsql
AS 'BEGIN RETURN (SELECT s FROM totals WHERE g = wanted); END';
SET plan_cache_mode = force_generic_plan;
EXECUTE lookup(1);
EXECUTE lookup(NULL);
EXECUTE page(1, 2, 1, 't1');
EXECUTE page(1, NULL, 3, 't1');
EXECUTE guarded(0);
EXECUTE guarded(2);
SELECT total(1), total(2), total(9);
SELECT handed('EXECUTE lookup(1)'), handed($$ EXECUTE page(1, 2, 1, 't1') $$);
SELECT verdict('π s (σ g = 2 (totals))', 'SELECT sum(id) FROM r WHERE g = 2');

-- Plain SQL leaves the call in its statement.
SET dsquery.accelerate = always;
SELECT scan_of('SELECT s FROM totals WHERE g = 1') ->> 'Rounds' LIKE '%map r -> % where g = 1%';
RESET dsquery.accelerate;

-- A scan that compiles again keeps what it took over.
SET dsquery.plan = literal;
EXECUTE page(1, 2, 1, 't1');
SELECT handed('SELECT * FROM totals WHERE g = 1');
RESET dsquery.plan;
SET dsquery.model = dsa;
EXECUTE page(1, 2, 1, 't1');
EXECUTE lookup(1);
RESET dsquery.model;
RESET plan_cache_mode;

-- A written machine runs as it is.
SELECT string_agg(line, E'\n') AS machine FROM ds_explain('π g (r)', false, 'machine') line \gset
SELECT handed(format('SELECT * FROM ds_eval(%L) WHERE g = 1', :'machine'));

--
-- A run for each outer row, where that is cheaper than to look through all rows.
--
CREATE TABLE big AS SELECT i AS id, 'k' || i AS key, i % 7 AS g FROM generate_series(1, 50000) i;
ALTER TABLE big ADD PRIMARY KEY (id), ADD UNIQUE (key);
ANALYZE big;
CREATE TABLE one AS SELECT 77 AS k, 'k78' AS name;
ANALYZE one;
SELECT statement, around(statement, 'γ id, key; sum(g) → s (big)') FROM unnest(ARRAY[
    'SELECT v.s FROM one JOIN @ v ON v.id = k', 'SELECT v.s FROM one LEFT JOIN @ v ON v.key = name AND v.s > k',
    'SELECT k FROM one WHERE NOT EXISTS (SELECT FROM @ v WHERE v.id = k)',
    'SELECT k, (SELECT v.s FROM @ v WHERE v.id = k) FROM few',
    'SELECT k, s FROM (SELECT k, ''k'' || k AS name FROM few OFFSET 0) f,
                      LATERAL (SELECT v.s FROM @ v WHERE v.key = name LIMIT 1) s',
    'SELECT count(*) FROM big b JOIN @ v ON v.id = b.id']) statement;
SELECT around('SELECT k, (SELECT v.s FROM @ v WHERE v.g = k) FROM few', 'γ g; sum(id) → s (big)');

-- To weigh that takes a second compilation, but not at each level of views.
CREATE SEQUENCE plans;
CREATE FUNCTION planned() RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$ BEGIN RETURN 0 * nextval('plans'); END $$;
CREATE VIEW level0 AS SELECT k FROM few WHERE k > planned();
DO $do$ BEGIN FOR i IN 1..8 LOOP
    EXECUTE format($$ CREATE VIEW level%s AS
                      SELECT (SELECT max(v.k) FROM ds_eval('level%s') v WHERE v.k <= few.k) AS k FROM few $$, i, i - 1);
END LOOP; END $do$;
ALTER SEQUENCE plans RESTART;
SELECT array_agg(k ORDER BY k) FROM level8;
SELECT currval('plans');

-- Each step of a recursion, each write, and a cursor that turns round.
SELECT around('WITH RECURSIVE walk(k) AS (VALUES (50) UNION SELECT (SELECT v.g FROM @ v WHERE v.id = k) + 7 FROM walk)
               SELECT k FROM walk', 'big');
UPDATE one SET k = v.g FROM ds_eval('big') v WHERE v.key = name RETURNING k;
BEGIN;
DECLARE turning SCROLL CURSOR FOR SELECT id FROM ds_eval('big') WHERE g = 1 ORDER BY id DESC LIMIT 3;
FETCH ALL turning;
FETCH BACKWARD 2 turning;
COMMIT;

--
-- What is hidden stays so.
--
CREATE ROLE regress_ds_outsider;
CREATE FUNCTION peek(int) RETURNS bool LANGUAGE plpgsql STABLE PARALLEL SAFE COST 0.0001
AS 'BEGIN IF $1 > 2 THEN RAISE ''saw %'', $1; END IF; RETURN true; END';
CREATE TABLE secret (id int PRIMARY KEY, open bool, pay int);
INSERT INTO secret SELECT i, i <= 2, i FROM generate_series(1, 9) i;
CREATE TABLE policed AS TABLE secret;
ALTER TABLE policed ENABLE ROW LEVEL SECURITY;
CREATE POLICY only_open ON policed USING (open::text || 'x' = 'truex');
CREATE VIEW barrier WITH (security_barrier) AS SELECT id FROM ds_eval($$ π id (σ open::text || 'x' = 'truex' (secret)) $$);
CREATE VIEW owned WITH (security_barrier) AS SELECT id, pay FROM secret WHERE open::text || 'x' = 'truex';
GRANT SELECT ON policed, barrier, owned TO regress_ds_outsider;
GRANT SELECT (id, open) ON secret TO regress_ds_outsider;
CREATE FUNCTION open_as_owner(rows refcursor, query text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER AS 'BEGIN OPEN rows FOR EXECUTE query; END';
SET ROLE regress_ds_outsider;
SELECT count(*) FROM barrier WHERE peek(id);
SELECT handed('SELECT * FROM barrier WHERE id = 1');
SELECT query, around('SELECT v.id FROM @ v WHERE peek(v.id)', query, 'SELECT * FROM (VALUES (1), (2)) x(id)')
FROM unnest(ARRAY['policed', 'owned', 'barrier', 'TABLE policed', 'TABLE owned',
                  $$ π id (σ open::text || 'x' = 'truex' (secret)) $$]) query;

-- A column needs its privilege, whether or not the statement uses it.
SELECT id FROM ds_eval('secret') WHERE id = 1;
SELECT id FROM ds_eval('TABLE secret') WHERE id = 1;
SELECT EXISTS (SELECT FROM ds_eval('γ id; sum(pay) (secret)'));
SELECT id FROM ds_eval('π id, open (secret)') WHERE id = 1;

-- A later run has the privileges of whoever opened the cursor.
BEGIN;
SELECT open_as_owner('late', $$ SELECT k, (SELECT v.g FROM ds_eval('big') v WHERE v.id = k) FROM few $$);
FETCH ALL late;
COMMIT;
RESET ROLE;

DROP SCHEMA outside CASCADE;
DROP ROLE regress_ds_outsider;
