-- Keys with equality but no hash function take n log n comparisons.
\set schema unhashable
\i test/sql/begin.sql

-- A type with only a B-tree operator class, for which 7 and -7 are equal.
CREATE TYPE size;
CREATE FUNCTION size_in(cstring) RETURNS size LANGUAGE internal IMMUTABLE STRICT AS 'int4in';
CREATE FUNCTION size_out(size) RETURNS cstring LANGUAGE internal IMMUTABLE STRICT AS 'int4out';
CREATE TYPE size (input = size_in, output = size_out, like = int4);
CREATE CAST (int AS size) WITHOUT FUNCTION;
CREATE CAST (size AS int) WITHOUT FUNCTION;
CREATE SEQUENCE comparisons;
CREATE FUNCTION size_cmp(size, size) RETURNS int LANGUAGE plpgsql IMMUTABLE STRICT AS $$
BEGIN
    RETURN abs($1::int) - abs($2::int) + 0 * nextval('comparisons');
END $$;
CREATE FUNCTION size_lt(size, size) RETURNS bool IMMUTABLE RETURN size_cmp($1, $2) < 0;
CREATE FUNCTION size_eq(size, size) RETURNS bool LANGUAGE plpgsql IMMUTABLE STRICT
AS 'BEGIN RETURN size_cmp($1, $2) = 0; END';
CREATE OPERATOR < (leftarg = size, rightarg = size, function = size_lt);
CREATE OPERATOR = (leftarg = size, rightarg = size, function = size_eq);
CREATE OPERATOR CLASS size_ops DEFAULT FOR TYPE size USING btree
AS OPERATOR 1 <, OPERATOR 3 =, FUNCTION 1 size_cmp(size, size);

CREATE TABLE a AS SELECT i::size AS k FROM generate_series(1, 1000) i;
CREATE TABLE b AS SELECT (-2 * i)::size AS k FROM generate_series(1, 1000) i;
CREATE FUNCTION counted(algebra text, OUT nrows bigint, OUT few_comparisons bool)
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM setval('comparisons', 1);
    EXECUTE format('SELECT count(*) FROM ds_eval(%L)', algebra) INTO nrows;
    few_comparisons := currval('comparisons') < 150000;
END $$;
SELECT algebra, c.* FROM unnest(ARRAY['a ⋈ b', 'a ∪ b', 'a − b', 'γ k; count(*) (a ⟗ b)',
    'π array[row(1, k)] (a) ∩ π array[row(1, k)] (b)']) algebra, counted(algebra) c;

-- Each kind of key.  One value is common, and some are NULL.
CREATE DOMAIN words AS tsvector;
CREATE TYPE mixed AS (x xid, gone int, w words);
ALTER TYPE mixed DROP ATTRIBUTE gone;
CREATE TYPE span AS RANGE (subtype = money);
CREATE TABLE n (id int PRIMARY KEY, v int);
INSERT INTO n SELECT i, CASE WHEN i % 3 = 0 THEN 0 WHEN i % 100 > 1 THEN i / 2 END
FROM generate_series(1, 1500) i;
ANALYZE n;
CREATE FUNCTION agrees(key text) RETURNS TABLE (grouped text, joined text) LANGUAGE sql AS $$
    SELECT verdict(format('π low, c (γ k; min(id) → low, count(*) → c (π id, %s → k (n)))', key),
                   'SELECT min(id), count(*) FROM n GROUP BY v'),
           verdict(format('π id, other (π id, %s → k (σ v > 0 (n)) ⋈ π id → other, %1$s → k (n))', key),
                   'SELECT n.id, o.id FROM n JOIN n o USING (v) WHERE v > 0')
$$;
SET work_mem = '64kB';
SELECT key, a.* FROM unnest(ARRAY[
    'row(v, v::text)',
    'row(v * case when id % 2 = 0 then 1.0 else 1.00 end)',
    'v::text::tsvector',
    'v::text::tsquery',
    'array[v::money]',
    'array[v::text::words]',
    'span(v::money, null)',
    'row((v % 2)::text::xid, v::text::words)::mixed',
    'row(array[row(v::text::tsvector)], v % 5)']) key, agrees(key) a;

-- The argument of a DISTINCT aggregate is a key too.
SELECT verdict('γ count(distinct (id, v)), count(distinct v::text::tsvector) (n)',
               'SELECT count(DISTINCT (id, v)), count(DISTINCT v) FROM n');

-- Such keys spill like any others, even if they come in order.
CREATE TABLE many AS SELECT (100000 + i)::text::tsvector AS k FROM generate_series(1, 40000) i;
ANALYZE many;
SELECT algebra, r -> 'rows', (r -> 'peak_memory')::bigint < 2e6
FROM unnest(ARRAY['γ k; count(*) (many)', 'many ⋈ ρ other (many)']) algebra, run(algebra, 0) r;
