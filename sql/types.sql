-- Types as keys and as values: equality is the type's own, not its bytes'.
\set schema types
\set worker_counts '{0, 1}'
\i test/sql/begin.sql
SET lc_monetary = 'C';

CREATE TYPE mood AS ENUM ('sad', 'fine', 'glad');
CREATE DOMAIN positive AS numeric CHECK (VALUE > 0);
CREATE DOMAIN code AS varchar(5);
CREATE TYPE pair AS (n numeric, t text);

-- l holds all the values and a NULL.  r holds all but the first.
CREATE FUNCTION as_key(type text, VARIADIC literals text[]) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    verdicts text;
BEGIN
    EXECUTE format('CREATE TABLE l (i int PRIMARY KEY, k %1$s);
                    CREATE TABLE r (j int PRIMARY KEY, k %1$s);
                    INSERT INTO l SELECT i, k::%1$s
                    FROM unnest(%2$L::text[] || NULL::text) WITH ORDINALITY t(k, i);
                    INSERT INTO r SELECT * FROM l WHERE i > 1', type, literals);
    verdicts := concat_ws(', ',
        verdict('π k (l)', 'SELECT DISTINCT k FROM l', 'value'),
        verdict('π k (l) − π k (r)', 'SELECT k FROM l EXCEPT SELECT k FROM r', 'value'),
        verdict('l ⋈ r', 'SELECT i, l.k, j FROM l JOIN r ON l.k = r.k'),
        verdict('l ⋉ r', 'SELECT * FROM l WHERE k IN (SELECT k FROM r)'),
        verdict('l ⟕ i = j r', 'SELECT * FROM l LEFT JOIN r ON i = j'));
    DROP TABLE l, r;
    RETURN verdicts;
END $$;

-- Distinct values; the difference; the join; the semijoin; the type as a mere value.
SELECT as_key('bool', 't', 'f', 'f');
SELECT as_key('"char"', 'a', 'b', '', '\377');
SELECT as_key('int2', '0', '-1', '32767', '-32768', '-1');
SELECT as_key('int4', '0', '-1', '2147483647', '-2147483648', '-1');
SELECT as_key('int8', '0', '-1', '4294967296', '4294967295', '-9223372036854775808');
SELECT as_key('oid', '0', '4294967295', '1', '1');
SELECT as_key('float4', '0', '-0', 'NaN', '-NaN', 'Infinity', '1e-45');
SELECT as_key('float8', '0', '-0', 'NaN', '-NaN', '-Infinity', '5e-324');
SELECT as_key('numeric', '1', '1.0', '1.00', 'NaN', 'Infinity', '0', '0.000');
SELECT as_key('numeric', '1e30', '1000000000000000000000000000001', '1e-300', '1e3000');
SELECT as_key('numeric(6,2)', '1', '1.001', '-9999.99', 'NaN', '0');
SELECT as_key('money', '0', '-1.50', '1.50', '1.5');
SELECT as_key('text', '', 'a', 'a ', 'A', 'é', 'é', repeat('x', 126), repeat('x', 127));
SELECT as_key('varchar(9)', 'a', 'a ', 'a ', '12345678', '123456789');
SELECT as_key('char(4)', 'a', 'a ', '', ' a');
SELECT as_key('bpchar', 'a', 'a ', 'a  ', ' ', '');
SELECT as_key('name', 'a', 'b', 'b', repeat('n', 63));
SELECT as_key('bytea', '', '\x00', '\x0000', '\x00');
SELECT as_key('bit(3)', '000', '101', '101');
SELECT as_key('varbit', '', '0', '00', '0');
SELECT as_key('date', '2000-01-01', 'infinity', '-infinity', '1999-12-31');
SELECT as_key('time', '00:00', '24:00', '12:00', '12:00');
SELECT as_key('timetz', '12:00+00', '13:00+01', '12:00+00');
SELECT as_key('timestamp', '2000-01-01', '2000-01-01 00:00:00.000001', 'infinity');
SELECT as_key('timestamptz', '2000-01-01 12:00+00', '2000-01-01 13:00+01', '-infinity');
SELECT as_key('interval', '1 day', '24 hours', '1 mon', '30 days', '0');
SELECT as_key('uuid', repeat('0', 32), repeat('0', 31) || '1', '1' || repeat('0', 31));
SELECT as_key('inet', '10.0.0.1', '10.0.0.1/32', '10.0.0.1/8', '::1');
SELECT as_key('macaddr', '08:00:2b:01:02:03', '08:00:2b:01:02:04', '08002b010204');
SELECT as_key('tid', '(0,1)', '(1,0)', '(1,0)');
SELECT as_key('pg_lsn', '0/0', '1/0', '0/1');
SELECT as_key('jsonb', '{"a": 1, "b": 2}', '{"b": 2.0, "a": 1}', 'null', '[]', '{}');
SELECT as_key('tsvector', 'a b', 'b a', 'a:1', '');
SELECT as_key('int[]', '{}', '{1}', '[0:0]={1}', '{{1}}', '{NULL}', '{NULL}');
SELECT as_key('numeric[]', '{1}', '{1.0}', '{1,NULL}');
SELECT as_key('text[]', '{a,b}', '{ab}', '{a,b}', '{""}');
SELECT as_key('money[]', '{1}', '{1.00}', '{}');
SELECT as_key('int4range', '[1,3)', '[1,2]', 'empty', '(,)');
SELECT as_key('numrange', '[1,2)', '[1.0,2.00)', '[1,2]');
SELECT as_key('int4multirange', '{[1,2), [2,3)}', '{[1,3)}', '{}');
SELECT as_key('mood', 'sad', 'glad', 'glad');
SELECT as_key('positive', '1', '1.0', '2');
SELECT as_key('code', 'a', 'b', 'b');
SELECT as_key('pair', '(1,a)', '(1.0,a)', '(,)', '(1,)', '(1,)');

-- Without equality a type can be a value, but no key.
CREATE TABLE note (id int PRIMARY KEY, body json, place point, txn xid);
INSERT INTO note VALUES (1, '{"a":  1}', '(1,2)', '7'), (2, '[]', NULL, '7');
SELECT verdict('note ⋉ π id (note)', 'TABLE note', 'text');
SELECT verdict('π body (note)', 'SELECT DISTINCT body FROM note');
SELECT verdict('π place (note)', 'SELECT DISTINCT place FROM note');
SELECT verdict('ρ n (note) ⋈ n.body = note.body note',
               'SELECT * FROM note n JOIN note USING (body)');

-- xid can be hashed, but not sorted.
SELECT verdict('π txn (note)', 'SELECT DISTINCT txn FROM note', 'text');

--
-- Keys of two types.
--
CREATE FUNCTION across(left_type text, lefts text[], right_type text, rights text[])
RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    verdicts text;
BEGIN
    EXECUTE format('CREATE TABLE l AS SELECT unnest(%L::%s[]) AS x;
                    CREATE TABLE r AS SELECT unnest(%L::%s[]) AS y',
                   lefts, left_type, rights, right_type);
    verdicts := concat_ws(', ',
        verdict('l ⋈ x = y r', 'SELECT * FROM l JOIN r ON x = y'),
        verdict('r ▷ x = y l', 'SELECT * FROM r WHERE NOT EXISTS (SELECT FROM l WHERE x = y)'),
        verdict('l ⋉ ρ x ← y (r)', 'SELECT * FROM l WHERE x IN (TABLE r)'),
        verdict('l ∪ r', 'TABLE l UNION TABLE r', 'value'));
    DROP TABLE l, r;
    RETURN verdicts;
END $$;

-- The join; the antijoin; the natural semijoin; the union.
SELECT across('int2', '{-1, 7}', 'int8', '{-1, 4294967303}');
SELECT across('int4', '{-1, 7}', 'int2', '{-1, 8}');
SELECT across('int4', '{7, 8}', 'numeric', '{7.0, 8.5}');
SELECT across('int8', '{9007199254740992, 9007199254740993}', 'float8', '{9007199254740992}');
SELECT across('int4', '{16777217, 1}', 'float4', '{16777216, 1}');
SELECT across('float4', '{0.1, 0.5, NaN}', 'float8', '{0.1, 0.5, NaN}');
SELECT across('numeric', '{0.1, 0.10000000000000000000001}', 'float8', '{0.1}');
SELECT across('char(2)', '{a}', 'char(5)', '{a, b}');
SELECT across('char(2)', '{a}', 'varchar', '{a, "a "}');
SELECT across('char(2)', '{a}', 'text', '{a, "a "}');
SELECT across('name', ARRAY['a', repeat('n', 63)], 'text', ARRAY['a', repeat('n', 64)]);
SELECT across('date', '{2000-01-01, infinity}', 'timestamp',
              '{2000-01-01, 2000-01-01 00:01, infinity}');
SELECT across('timestamp', '{2000-01-01}', 'timestamptz', '{2000-01-01, 2000-01-01 00:00+00}');
SELECT across('positive', '{1, 2}', 'int4', '{1, -1}');
SELECT across('cidr', '{10.0.0.0/8}', 'inet', '{10.0.0.0/8, 10.0.0.1/8}');

CREATE TABLE narrow AS SELECT 1::positive AS x, 'a'::varchar AS v;
CREATE TABLE broad AS SELECT 1 AS y, 'a'::text AS t;
SELECT verdict('narrow ⋈ x = y ∧ v = t ∧ x + y = length(v || t) broad',
               'SELECT * FROM narrow, broad');

CREATE TABLE number (x int);
CREATE TABLE word (y text);
SELECT verdict('number ⋈ x = y word', 'SELECT * FROM number JOIN word ON x = y');
SELECT verdict('number ∪ word', 'TABLE number UNION TABLE word');

--
-- Comparisons.
--
CREATE TABLE reading (id serial PRIMARY KEY, x float8, y float4, n numeric(6,2));
INSERT INTO reading (x, y, n)
SELECT v::float8, v::float4, replace(v, 'Infinity', '9999')::numeric
FROM unnest('{NaN, NaN, Infinity, -Infinity, 1, 0, -0, 0.1, NULL}'::text[]) v;
SELECT condition, verdict(format('σ %s (reading)', condition),
                          'SELECT * FROM reading WHERE ' || condition)
FROM unnest(ARRAY['x > 1', 'x <= 0', '1 < y', 'x = y', 'x <> y', 'y = 0.1', 'x >= ''NaN''',
                  'n > 1', 'n = 0.1', 'n < 0.101', 'id < 4294967297', 'id > 1.5',
                  'not (x > 1 or n < 0)']) condition;

--
-- Wide rows and keys, with NULLs past the first word of any bitmap.
--
SELECT format('CREATE TABLE wide AS SELECT %s FROM generate_series(1, 300) i',
              string_agg(format('nullif(pick(i %% 200, %s, 90), 0)::%s AS c%1$s', n,
                                ('{int2, text, int8, numeric, float4}'::text[])[1 + n % 5]),
                         ', '))
FROM generate_series(1, 150) n \gset
:format;
SELECT verdict('wide', 'SELECT DISTINCT * FROM wide');
SELECT verdict('wide ⋈ wide', 'SELECT DISTINCT * FROM wide WHERE wide IS NOT NULL');

DROP SCHEMA types CASCADE;
