-- Queries far larger than usual give their rows, or name the limit that they pass.
\set schema sizes
\i test/sql/begin.sql

-- The text once for each number up to n.
CREATE FUNCTION each(text, n int, separator text DEFAULT ', ') RETURNS text LANGUAGE sql
RETURN (SELECT string_agg(replace($1, '#', i::text), separator ORDER BY i)
        FROM generate_series(1, n) i);

CREATE FUNCTION outcome(query text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    RETURN (SELECT left(string_agg(r::text, ' '), 60) FROM ds_eval(query) r);
EXCEPTION WHEN OTHERS THEN
    RETURN SQLSTATE || ': ' || SQLERRM;
END $$;

CREATE TABLE r (a int PRIMARY KEY);
INSERT INTO r VALUES (1), (2);
DO $$ BEGIN EXECUTE format('CREATE TABLE wide (%s)', each('c# int2', 1600)); END $$;
INSERT INTO wide (c1, c1600) VALUES (1, 2);

-- Aggregates within one column each have a position.
SELECT n, outcome(format('π z (γ greatest(%s) → junk, max(a * 100) → z (r))', each('max(rand())', n)))
FROM unnest('{3000, 10000}'::int[]) n;
SELECT outcome(format('γ greatest(%s) → z (r)', each('max(a + #)', 1700)));
SELECT outcome(format('machine { fold f { map r(a) -> v(a); on v(a) compute %s; emit o(z) } result o }',
                      'max(a) as z, ' || each('min(a)', 10000)));

-- Columns.
SELECT outcome(format('π %s (wide)', each('*', 100000)));
SELECT outcome(format('γ %s; count(*) (r)', each('a', 40000)));
SELECT outcome(format('{%s}', each('c#:number', 40000)));
SELECT outcome(format('calculus { %s | wide(%s) and x0 = 1 }', 'x0, ' || each('x#', 1600), each('x#', 1600)));
SELECT outcome('π rownum() (wide)');
CREATE VIEW stored AS SELECT * FROM ds_eval('π c1, b.c1600 (wide ⟕ ρ b wide)');
TABLE stored;
SELECT outcome(format('π c1600 τ %s (wide)', each('c1', 2000)));
SELECT outcome(format('machine { automaton m { map r(a) -> v(a); registers %s; in q emit o() } result o }',
                      each('x#', 40000)));

-- A short text must not stand for a huge machine or formula.
SELECT outcome(format('machine { automaton m { map r(a) -> v(a); in %s on v(a) if %s -> q1; in q1 emit o() } result o }',
                      each('q#', 2000), each('a = a', 2000, ' and ')));
SELECT outcome(format('calculus { exists y, %s (wide(y, %s) and %s) }',
                      each('x#', 7), each('_', 1599), each('x# > y', 7, ' and ')));

-- An inline relation takes a few hundred bytes for each cell.
CREATE FUNCTION memory() RETURNS bigint LANGUAGE sql
RETURN (SELECT sum(total_bytes) FROM pg_backend_memory_contexts);
BEGIN;
SELECT memory() AS before \gset
SELECT E'{a, b\n' || each('#, 7', 10000, E'\n') || '}' AS inline \gset
DECLARE held CURSOR FOR SELECT count(*) FROM ds_eval(:'inline');
FETCH held;
SELECT (memory() - :before) / 20000 < 800 AS small;
COMMIT;
