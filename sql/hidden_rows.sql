-- A run's figures tell nothing of the values in rows that the user may not see.
\set schema hidden_rows
\i test/sql/begin.sql

CREATE ROLE regress_hidden_reader;
CREATE TABLE plain (pin int, owner text);
INSERT INTO plain SELECT 0, 'regress_hidden_reader' FROM generate_series(1, 20000);
INSERT INTO plain VALUES (4711, 'boss');
CREATE TABLE policed AS TABLE plain;
CREATE TABLE parent (LIKE plain) PARTITION BY LIST (pin);
CREATE TABLE child PARTITION OF parent DEFAULT;
INSERT INTO parent TABLE plain;
ANALYZE plain, policed, parent;
ALTER TABLE policed ENABLE ROW LEVEL SECURITY;
ALTER TABLE parent ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON policed USING (owner = current_user);
CREATE POLICY own ON parent USING (owner = current_user);
CREATE VIEW barrier WITH (security_barrier) AS SELECT * FROM plain WHERE owner = current_user;
CREATE VIEW over_barrier AS TABLE barrier;
CREATE VIEW over_policy WITH (security_invoker) AS TABLE policed;
CREATE VIEW both_kinds AS TABLE barrier UNION ALL SELECT * FROM plain WHERE owner = 'nobody';
GRANT SELECT ON ALL TABLES IN SCHEMA hidden_rows TO regress_hidden_reader;

CREATE FUNCTION sieved(relation text, guess int) RETURNS text LANGUAGE sql
RETURN jsonb_path_query_array(
    run(format(E'γ count(*) (%s ⋉ {pin\n%s})', relation, guess), 0), '$.rounds[*].sieved ? (@ > 0)');

CREATE FUNCTION explained(relation text, guess int) RETURNS text LANGUAGE plpgsql
SET min_parallel_table_scan_size = 0 AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (ANALYZE, FORMAT JSON) ' ||
        eval(format(E'γ count(*) (%s ⋉ {pin\n%s})', relation, guess)) INTO plan;
    RETURN substring(plan::text FROM 'stopped (\d+) rows');
END $$;

-- The sieve stops the 20,000 visible rows, whether or not the guess is right.
SET ROLE regress_hidden_reader;
SELECT relation, sieved(relation, 4710), sieved(relation, 4711), explained(relation, 4710)
FROM unnest('{policed, parent, barrier, over_barrier, over_policy, both_kinds}'::text[]) relation;

-- Where nothing is hidden, it comes before a condition on a later column.
SELECT sieved('(σ owner = current_user (plain))', 4710);

-- A condition that can fail meets no hidden row.
SELECT relation, verdict(format('π pin (σ 1 / (pin - 4711) = 0 (%s))', relation), 'SELECT 0')
FROM unnest('{policed, parent, barrier}'::text[]) relation;
RESET ROLE;

-- Nor does an estimate show a hidden row's value to the user's operator.
CREATE FUNCTION peek(x text, y text) RETURNS boolean LANGUAGE plpgsql IMMUTABLE STRICT
AS $$ BEGIN IF x = 'boss' THEN RAISE 'saw %', x; END IF; RETURN x = y; END $$;
CREATE OPERATOR === (leftarg = text, rightarg = text, function = peek, restrict = eqsel);
CREATE OPERATOR CLASS peek_ops FOR TYPE text USING hash
AS OPERATOR 1 ===, FUNCTION 1 hashtext(text);
CREATE FUNCTION peeked(relation text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    PERFORM ds_explain(format(
        'γ count(*) σ owner === ''x'' or n > 1 (%s × ρ n ← pin, o ← owner (plain))', relation));
    RETURN 'nothing';
EXCEPTION WHEN raise_exception THEN
    RETURN SQLERRM;
END $$;
CREATE TABLE private (LIKE plain);
CREATE VIEW over_private AS SELECT * FROM private WHERE owner <> 'boss';
GRANT SELECT ON over_private TO regress_hidden_reader;
INSERT INTO plain VALUES (4711, 'boss');
INSERT INTO policed VALUES (4711, 'boss');
INSERT INTO parent VALUES (4711, 'boss');
INSERT INTO private TABLE plain;
ANALYZE plain, policed, parent, private;
SET ROLE regress_hidden_reader;
SELECT relation, peeked(relation)
FROM unnest('{plain, policed, parent, barrier, over_barrier, over_policy, over_private}'::text[])
     relation;
RESET ROLE;

DROP OWNED BY regress_hidden_reader;
DROP ROLE regress_hidden_reader;
