-- Our own loops agree with PostgreSQL's functions, whatever those return.
\set schema datums
\i test/sql/begin.sql

-- Hash functions leave zeros, not the sign, in the upper half of an integer's Datum.
CREATE TABLE t (id int PRIMARY KEY, s text, h int);
INSERT INTO t SELECT i, 'v' || i, hashtext('v' || i) FROM generate_series(1, 10) i;
CREATE VIEW hashed AS SELECT id, hashtext(s) AS g FROM t;
CREATE VIEW executed AS SELECT id, hashtext(s) AS g FROM t OFFSET 0;
CREATE FUNCTION hashes(text) RETURNS SETOF int LANGUAGE internal IMMUTABLE STRICT AS 'hashtext';
CREATE FUNCTION short(text) RETURNS int2 LANGUAGE internal IMMUTABLE STRICT AS 'hashtext';
CREATE FUNCTION day(int, int) RETURNS date LANGUAGE internal IMMUTABLE STRICT AS 'oidlarger';
CREATE AGGREGATE hash_of_last(int) (sfunc = int4larger, stype = int, finalfunc = hashint4);
ALTER TABLE t ADD late int DEFAULT hashtext('v1');

SELECT * FROM ds_eval('γ sum(hashtext(s)), min(hashtext(s)), max(hashtext(s)) (t)');
SELECT algebra, verdict(algebra, native) FROM (VALUES
    ($$π id (σ h = hashtext('v1') (t))$$, $$SELECT id FROM t WHERE h = hashtext('v1')$$),
    ($$π id (σ h < hashtext('v1') (t))$$, $$SELECT id FROM t WHERE h < hashtext('v1')$$),
    ($$π id (σ h in (hashtext('v1'), hashtext('v2')) (t))$$,
     $$SELECT id FROM t WHERE h IN (hashtext('v1'), hashtext('v2'))$$),
    ('π id (σ h = late (t))', 'SELECT id FROM t WHERE h = late'),
    ('σ g < 0 (π id, hashtext(s) → g (t))', 'SELECT * FROM hashed WHERE g < 0'),
    ('π g::bigint (π hashtext(s) → g (t))', 'SELECT g::bigint FROM hashed'),
    ('γ sum(g), min(g), bit_or(g), sum(g * 1.5) (hashed)',
     'SELECT sum(g), min(g), bit_or(g), sum(g * 1.5) FROM hashed'),
    ('γ sum(g), min(g), bit_or(g), sum(g * 1.5) (executed)',
     'SELECT sum(g), min(g), bit_or(g), sum(g * 1.5) FROM executed'),
    ('γ sum(g) (π id, hashes(s) → g (t))', 'SELECT sum(g) FROM hashed'),
    ('γ sum(short(s)), min(short(s)) (t)', 'SELECT sum(short(s)), min(short(s)) FROM t'),
    ('γ max(day(id - 5, 0)) (t)', 'SELECT max(day(id - 5, 0)) FROM t'),
    ('γ sum(g) (γ s; hash_of_last(id) → g (t))', 'SELECT sum(hashint4(id)) FROM t'),
    ('γ sum(h::oid::int) (t)', 'SELECT sum(h) FROM t'),
    ($$γ sum(('x' || substr(md5(s), 1, 8))::bit(32)::int) (t)$$,
     $$SELECT sum(('x' || substr(md5(s), 1, 8))::bit(32)::int) FROM t$$),
    ('π id (hashed ⋉ g = wide (π h::bigint + 0 → wide (t)))', 'SELECT id FROM t')
) AS v(algebra, native);

-- Decimals: special values, negative scales, and results beyond 64 bits.
CREATE TABLE d (id int PRIMARY KEY, a numeric(18,2), b numeric(3,-2), c numeric(4,7));
INSERT INTO d VALUES (1, 1.5, 1200, 0.0001234), (2, -9999999999999999.99, -99900, -0.0009999),
    (3, 0, 0, 0), (4, NULL, 100, NULL), (5, 92233720368.55, 99900, 0.0000001);
CREATE TABLE special (LIKE d INCLUDING ALL);
INSERT INTO special TABLE d UNION ALL SELECT 6, 'NaN', 'NaN', 'NaN';
SELECT tbl, e,
    verdict(format('γ sum(%s), min(%1$s) (%s)', e, tbl), format('SELECT sum(%s), min(%1$s) FROM %s', e, tbl)),
    verdict(format('π id (σ %s > 0.5 (%s))', e, tbl), format('SELECT id FROM %s WHERE %s > 0.5', tbl, e))
FROM unnest('{d, special}'::text[]) tbl, unnest(ARRAY[
    'a - b', 'a * b * 1000', 'c - (b - (c + id))', '(b - c) - (id - (b + c) * (c - 2))',
    $$a + 'infinity'$$]) e;

-- What a step needs for a batch, it does not keep.
CREATE FUNCTION peak(algebra text) RETURNS bigint LANGUAGE sql
RETURN (run(algebra, 0) -> 'peak_memory')::bigint;
SELECT peak('γ sum(' || string_agg('(b' || repeat('+b', 99) || ')', '+') || ') (d)') < 12e6
FROM generate_series(1, 20);
SELECT peak('σ ' || string_agg(format('id = %s', -i), ' or ') || ' (π id + 1 → id (d))') < 5e6
FROM generate_series(1, 2000) i;
SELECT format('CREATE TABLE wide AS SELECT %s FROM generate_series(1, 20) i',
              string_agg(format('i + %s AS c%1$s', c), ', ')) AS create_wide,
       format('γ %s (wide)',
              string_agg(format('sum(c%s + 1) filter (where c%1$s %% 2 = 0)', c), ', ')) AS sums
FROM generate_series(1, 200) c \gset
:create_wide;
SELECT peak(:'sums') < 64e6;
