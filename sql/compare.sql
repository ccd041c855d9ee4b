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

DROP SCHEMA compare CASCADE;
