-- Cursors.
BEGIN;
DECLARE forth SCROLL CURSOR FOR SELECT * FROM ds_eval('τ a (r ⋉ s)');
DECLARE held CURSOR WITH HOLD FOR SELECT * FROM ds_eval('τ a desc (r ⋉ s)');
DECLARE late NO SCROLL CURSOR FOR SELECT count(*) FROM ds_eval('r ⋉ s');
FETCH 2 FROM forth;
FETCH BACKWARD 1 FROM forth;
SAVEPOINT between_fetches;
FETCH held;
DELETE FROM r;
FETCH late;
ROLLBACK TO between_fetches;
FETCH LAST FROM forth;
COMMIT;
FETCH held;
CLOSE held;

-- An open cursor keeps its tables as they are.
\set VERBOSITY sqlstate
BEGIN;
DECLARE unread CURSOR FOR SELECT * FROM ds_eval('γ count(*) (r)');
TRUNCATE r;
ROLLBACK;
BEGIN;
DECLARE steps CURSOR FOR SELECT step FROM ds_estimate('γ count(*) (r)');
FETCH steps;
ALTER TABLE r ALTER b TYPE bigint;
ROLLBACK;
\set VERBOSITY default

-- Two calls at once; a call that is read again for each row; one that is not read out.
SELECT count(*) FROM ds_eval('r ⋉ s') x, ds_eval('σ c < 4 (s ⋉ r)') y;
SELECT i, (SELECT count(*) FROM ds_eval('r ⋉ s') WHERE a <= i) FROM generate_series(2, 6, 2) i;
SELECT i, count(*) FROM generate_series(1, 3) i, ds_eval(format('σ c <= %s (s)', i))
GROUP BY i ORDER BY i;
SELECT count(*) FROM (SELECT FROM ds_eval('r ⋈ s') LIMIT 3) t;

-- Writing to a table that the call reads.
BEGIN;
INSERT INTO r SELECT a + 5000, b FROM ds_eval('r ⋉ s');
UPDATE r SET b = NULL FROM ds_eval('π a → id (r ▷ s)') t WHERE a = id;
SELECT count(*), count(b) FROM r;
ROLLBACK;

BEGIN READ ONLY;
SELECT count(*), txid_current_if_assigned() FROM ds_eval('r ⋉ s');
COMMIT;

-- A column list that does not fit.
SELECT * FROM ds_rows($$ π c, 'x' σ c = 1 (s) $$) t(a int, b text);
\set VERBOSITY sqlstate
SELECT * FROM ds_rows($$ π c, 'x' σ c = 1 (s) $$) t(a int);
SELECT * FROM ds_rows($$ π c, 'x' σ c = 1 (s) $$) t(a text, b int);
\set VERBOSITY default

-- An error keeps its SQLSTATE, wherever it is raised, and the next call works.
DO $$
DECLARE
    outcomes text[];
BEGIN
    FOR i IN 1..6 LOOP
        BEGIN
            outcomes := outcomes || count(*)::text
            FROM ds_eval(format('σ (a + c) / %s > 0 (r ⋈ s)', i % 2));
        EXCEPTION WHEN division_by_zero THEN
            outcomes := outcomes || SQLSTATE;
        END;
    END LOOP;
    RAISE WARNING '%', outcomes;
END $$;

-- A loop that commits.
CREATE TABLE seen (c int);
DO $$
DECLARE
    found int;
BEGIN
    FOR found IN SELECT c FROM ds_eval('σ c < 4 (s ⋉ r)') LOOP
        INSERT INTO seen VALUES (found);
        COMMIT;
    END LOOP;
END $$;

-- Prepared statements see the rows of the moment, also once their plan is generic.
PREPARE by_parameter(text) AS
WITH more AS (INSERT INTO seen SELECT max(c) + 1 FROM seen) SELECT count(*) FROM ds_eval($1);
PREPARE by_literal AS SELECT count(*), max(c) FROM ds_eval('seen ⋉ s');
DO $$
DECLARE
    count bigint;
BEGIN
    EXECUTE 'EXPLAIN EXECUTE by_parameter(''seen'')';
    EXECUTE 'EXPLAIN ANALYZE EXECUTE by_literal';
    FOR i IN 3..12 LOOP
        EXECUTE 'EXECUTE by_parameter(''seen ⋉ s'')' INTO count;
        ASSERT count = i;
        EXECUTE 'EXECUTE by_literal' INTO count;
        ASSERT count = i + 1;
    END LOOP;
END $$;

-- The table changes between two executions.
ALTER TABLE seen ADD d int DEFAULT 1;
EXECUTE by_literal;
ALTER TABLE seen ADD CONSTRAINT key PRIMARY KEY (c);
EXECUTE by_literal;
ALTER TABLE seen DROP CONSTRAINT key;
INSERT INTO seen TABLE seen;
EXECUTE by_literal;
\set VERBOSITY sqlstate
ALTER TABLE seen ALTER c TYPE numeric;
EXECUTE by_literal;
DROP TABLE seen;
EXECUTE by_literal;
\set VERBOSITY default
DEALLOCATE ALL;
