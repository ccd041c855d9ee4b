-- A join's work follows its input and output, however the keys are spread.
\set schema hot_keys
\i test/sql/begin.sql

-- Do the temporary files get read no more than a few times over?
CREATE FUNCTION reads_little(algebra text) RETURNS boolean LANGUAGE sql
RETURN (SELECT bool_and((r -> 'blocks_read')::bigint <= 4 * (r -> 'blocks_written')::bigint)
        FROM unnest('{0, 2}'::int[]) workers, run(algebra, workers) r);

CREATE TABLE a (id int PRIMARY KEY, k int, x int);
CREATE TABLE b (id2 int PRIMARY KEY, k2 int, y int);
CREATE PROCEDURE fill(nrows int, a_row text, b_row text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('TRUNCATE a, b;
        INSERT INTO a SELECT i, %2$s FROM generate_series(1, %1$s) i;
        INSERT INTO b SELECT i, %3$s FROM generate_series(1, %1$s) i;
        ANALYZE a, b', nrows, a_row, b_row);
END $$;

--
-- Keys that meet nothing: NULLs, and hot keys that differ.
--
CREATE VIEW joins AS
SELECT op, verdict(algebra, format('SELECT * FROM a %s JOIN b ON k = k2', native), 'text'),
       reads_little(algebra)
FROM (VALUES ('⟗', 'FULL'), ('⟕', 'LEFT')) t(op, native), format('a %s_{k = k2} b', op) algebra;
SET work_mem = '64kB';
CALL fill(20000, 'CASE WHEN i <= 9 THEN i END, i', 'CASE WHEN i % 5000 = 1 THEN 1 END, i');
TABLE joins;
CALL fill(20000, 'NULL, i', '0, i');
TABLE joins;
CALL fill(20000, 'i / 2500, i', '8 + i / 2500, i');
TABLE joins;

--
-- A row's first partner decides it.  The condition fails if it is called too often.
--
CREATE SEQUENCE calls MAXVALUE 1000000 CACHE 1000;
CREATE FUNCTION below(int, int) RETURNS boolean LANGUAGE plpgsql STABLE
AS $$ BEGIN RETURN nextval('calls') > 0 AND $1 < $2; END $$;
CREATE FUNCTION kept(algebra text, native text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    ours text;
    memory text;
BEGIN
    FOREACH memory IN ARRAY '{4MB, 64kB}'::text[] LOOP
        PERFORM set_config('work_mem', memory, true), setval('calls', 1);
        ours := summary(eval(format(algebra, 'below(x, y)')), 'text');
        IF ours <> summary(native, 'text')::text THEN
            RETURN format('WRONG in %s: %s', memory, ours);
        END IF;
    END LOOP;
    RETURN verdict(format(algebra, 'x < y'), native, 'text');
END $$;
CREATE VIEW tops AS SELECT k2, max(y) AS top FROM b GROUP BY k2;
CREATE VIEW semijoins AS
SELECT kept('a ⋉_{k = k2 and %s} b', 'SELECT a.* FROM a JOIN tops ON k = k2 AND x < top') AS semi,
       kept('a ▷_{k = k2 and %s} b',
            'SELECT a.* FROM a LEFT JOIN tops ON k = k2 AND x < top WHERE top IS NULL') AS anti;

-- Every row is a partner; only later rows; only earlier ones; just one, for all.
CALL fill(10000, 'nullif(sign(i % 1000), 0), i', '1, 100000 + i');
TABLE semijoins;
CALL fill(10000, '1, i', '1, i');
TABLE semijoins;
CALL fill(10000, 'i % 2, -i', 'i % 2, -i');
TABLE semijoins;
CALL fill(10000, '1, i', '1, CASE i WHEN 7000 THEN 9999 ELSE -i END');
TABLE semijoins;

-- The rows to be kept are the fewer, or there is no key.
CALL fill(10000, '1, i', '1, i');
DELETE FROM a WHERE id % 5 > 0;
ANALYZE a;
TABLE semijoins;
SELECT kept('a ⋉_{%s} b', 'SELECT * FROM a WHERE x < 10000');

-- Written joiners may keep either label or both, with pairs or without.
CREATE FUNCTION side(keep text, label text) RETURNS text LANGUAGE sql
RETURN format(CASE label
    WHEN 'l' THEN 'SELECT x, NULL::int FROM a WHERE (k = 1 AND x < 100) IS %s TRUE'
    ELSE 'SELECT NULL::int, y FROM b WHERE (k2 = 1 AND y > 1) IS %s TRUE' END,
    CASE keep WHEN 'unmatched' THEN 'NOT' END);
SET work_mem = '64kB';
CALL fill(3000, 'nullif(least(i % 1000, 1), 0), i', 'nullif(least(i % 999, 1), 0), i - 2900');
SELECT l, r, pairs,
       verdict(format('machine { strict joiner j(k) {
                           map a(_, k, x) -> <k : l(x)>; map b(_, k, y) -> <k : r(y)>;
                           join l(x) with r(y) where x < y; keep %s %s l, %s r;
                           emit o(x, y); } result all o; }',
                      CASE WHEN pairs THEN 'pairs,' END, l, r),
               concat_ws(' UNION ALL ', side(l, 'l'), side(r, 'r'), CASE WHEN pairs THEN
                   'SELECT x, y FROM a, b WHERE k = k2 AND x < y AND x < 100 AND y > 1' END),
               'text')
FROM (VALUES ('matched', 'unmatched', false), ('unmatched', 'matched', false),
             ('matched', 'unmatched', true), ('unmatched', 'matched', true)) t(l, r, pairs);

--
-- Repeats do not multiply, though they come too far apart for a mapper to see.
--
CREATE TABLE many (id int PRIMARY KEY, k int, v int) WITH (autovacuum_enabled = off);
INSERT INTO many SELECT i, i % 2000 / 4, i % 2000 FROM generate_series(1, 40000) i;
CREATE TABLE few (id int PRIMARY KEY, k2 int, w int) WITH (autovacuum_enabled = off);
INSERT INTO few SELECT i, i / 20, i FROM generate_series(0, 399) i;
SELECT verdict(algebra, native, 'text'),
       (SELECT max((round -> 'emitted')::bigint)
        FROM jsonb_array_elements(run(algebra, 0) -> 'rounds') round)
FROM (VALUES ('π k, v (many) ⟗ π k, v → w (many)',
              'WITH m AS (SELECT DISTINCT k, v FROM many) SELECT * FROM m FULL JOIN m n(k, w) USING (k)'),
             ('π k, v (many) ⟕_{k = k2} few',
              'SELECT * FROM (SELECT DISTINCT k, v FROM many) m LEFT JOIN few ON k = k2')
     ) t(algebra, native);

--
-- Registers have room for a large degree, and know each value again.
--
RESET work_mem;
TRUNCATE many;
INSERT INTO many SELECT i, i % 2, nullif(i % 30000, 77) FROM generate_series(1, 40000) i;
SET dsquery.model = dsa;
SET dsquery.max_degree = 15000;
SELECT verdict('π k, v (many) ⋈_{k = k2} σ w % 20 = 0 (few)',
               'SELECT DISTINCT k, v, few.* FROM many JOIN few ON k = k2 AND w % 20 = 0', 'text');

DROP SCHEMA hot_keys CASCADE;
