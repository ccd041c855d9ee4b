-- ds_compare may be given a stranger's text, and its verdict is exact.
\set schema compare
\i test/sql/begin.sql
\set VERBOSITY sqlstate

-- It stays read-only.
CREATE SEQUENCE ticket;
DO $do$
BEGIN
    PERFORM ds_compare(
        $$ π setval('ticket', 42), x (π set_config('transaction_read_only', null, true) → x {()}) $$,
        $$ SELECT 1, 'x' $$);
EXCEPTION WHEN read_only_sql_transaction OR feature_not_supported THEN
END $do$;
SELECT last_value FROM ticket;
SHOW transaction_read_only;

-- One side does not see the other's text.
SELECT differences FROM ds_compare('π current_query() → q {()}', 'SELECT ''x'' AS q -- the model');
SELECT current_query() ~ 'the whole' FROM ds_compare('{()}') -- the whole statement
;

-- Nothing is rounded to make two types meet.
SELECT ours, native, (ds_compare(format('π %s {()}', ours), 'SELECT ' || native)).equal
FROM (VALUES ('16777216::real', '16777217'), ('16777216::real', '16777216'),
             ('16777217', '16777216::real'), ('1073741824::real', '1073741824'),
             ('9007199254740992::float8', '9007199254740993'),
             ('0.1::float8', '0.1'), ('0.1::float8', '0.10000000000000000001'),
             ('0.5::real', '0.5::float8'), ('''NaN''::float8', '''NaN''::numeric'),
             ('array[16777216::real]', 'ARRAY[16777217]'), ('array[2::real]', 'ARRAY[2]'),
             ('repeat(''x'', 70)::varchar', 'repeat(''x'', 63)::name'), ('1.0', '1')) t(ours, native);

-- With ordered, the native order counts, but for its ties.  An order that only happens
-- to be right does not do.
CREATE TABLE r (a int, b text);
INSERT INTO r VALUES (1, 'x'), (1, 'y'), (2, 'y'), (NULL, 'z');
SELECT ours, native, (ds_compare(ours, native, 1, true)).equal
FROM (VALUES ('τ a (r)', NULL), ('r', NULL), ('τ a, b desc (r)', 'TABLE r ORDER BY a'),
             ('τ a desc (r)', 'TABLE r'), ('τ a desc (r)', 'τ a (r)'),
             ('τ a nulls first (r)', 'τ a (r)'), ('r', 'τ a (r)'), ('τ a (r)', 'τ a, b (r)'),
             ('SELECT b FROM r ORDER BY a, b DESC', 'SELECT b FROM r ORDER BY a'),
             ('SELECT b FROM r ORDER BY a DESC', 'SELECT b FROM r ORDER BY a'),
             ('SELECT b FROM r ORDER BY b', 'SELECT b FROM r ORDER BY b, a'),
             ('SELECT b, count(*) OVER () FROM r ORDER BY b', 'SELECT b, 4 FROM r ORDER BY 1'),
             ('VALUES (1.0), (1.00) ORDER BY 1', 'SELECT 1 FROM r WHERE b = ''y'' ORDER BY a'),
             ('τ b (π b (r))', 'SELECT b FROM r GROUP BY b, a IS NULL ORDER BY max(b)'),
             ('τ b desc (π b (r))', 'SELECT b FROM r UNION SELECT b FROM r ORDER BY 1'))
     t(ours, native);
SELECT equal, missing, extra, differences FROM ds_compare('τ b desc (π b (r))', 'τ b (π b (r))', 1, true);
SELECT equal, missing, extra, differences FROM ds_compare('τ b (π b (r))', 'τ b (π b (σ a > 0 (r)))', 1, true);
SELECT equal FROM ds_compare('τ a desc (r)', 'τ a (r)', runs => 1, ordered => false);

-- A native side that has no twin runs on the rounds.
SELECT equal FROM ds_compare('π a (r)', 'machine {
    automaton once(a) { map r(a, b) -> <a : v>; in q0 on v -> q1; in q1 emit o(a); } result o; }');
SELECT differences FROM ds_compare('π a, a + 1 (σ a > 0 (r))',
    'recursive p = π a → x, a + 1 → y (σ a > 0 (r)) ∪ π x, z (p ⋈ ρ y ← x, z ← y (p)); p');

DROP SCHEMA compare CASCADE;
