-- No error comes from a row that the query's meaning excludes.  The native queries
-- spell the order of evaluation with CASE, so that no plan can change it.
\set schema guards
\set worker_counts '{0, 1}'
\i test/sql/begin.sql

CREATE TABLE r (a int PRIMARY KEY, t text, z int);
CREATE TABLE s (c int PRIMARY KEY, d int);
CREATE TABLE u (e int PRIMARY KEY);
INSERT INTO r VALUES (1, '1', 5), (2, 'x', 0), (3, '7', 2), (4, NULL, NULL);
INSERT INTO s VALUES (1, 1), (3, 0), (5, 7);
INSERT INTO u VALUES (1), (2);
CREATE FUNCTION is_number(text) RETURNS boolean LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
AS $$ BEGIN RETURN $1 ~ '^[0-9]+$'; END $$;

-- Rows without a partner
SELECT verdict('r ⋈ a = c and t::int >= c s',
    'SELECT * FROM r JOIN s ON CASE WHEN a = c THEN t::int >= c END');
SELECT verdict('σ t::int > 1 (r ⋈ a = c s)',
    'SELECT * FROM r JOIN s ON CASE WHEN a = c THEN t::int > 1 END');
SELECT verdict('σ 10 / z > 2 and a = c (r × s)',
    'SELECT * FROM r JOIN s ON CASE WHEN a = c THEN 10 / z > 2 END');
SELECT verdict('σ 10 / z > 2 (r ⋉ a = c s)', 'SELECT * FROM r WHERE a = 3');
SELECT verdict('σ 10 / z > 2 (r ▷ a = e u)', 'SELECT * FROM r WHERE a = 3');
SELECT verdict('s ⋉ a = c and 10 / z > 2 r', 'SELECT * FROM s WHERE c = 3');
SELECT verdict('s ▷ a = c and 10 / z > 2 r', 'SELECT * FROM s WHERE c <> 3');
SELECT verdict('s ⟕ a = c and 10 / z > 2 r',
    'SELECT * FROM s LEFT JOIN r ON CASE WHEN a = c THEN 10 / z > 2 END');
SELECT verdict('σ c is not null and 10 / z > 2 (r ⟕ a = c s)',
    'SELECT * FROM r JOIN s ON a = c WHERE a = 3');
SELECT verdict('σ 10 / d > 1 (u ⋈ e = a r ⋈ a = c s)',
    'SELECT * FROM u, r, s WHERE e = 1 AND a = 1 AND c = 1');
SELECT verdict('σ t::int / d = 1 (u ⋈ e = a r ⋈ a = c s)',
    'SELECT * FROM u, r, s WHERE e = 1 AND a = 1 AND c = 1');

-- Nothing risky is inferred for the other side of an equality.
SELECT verdict('σ 10 / (a - 5) < 0 (r) ⋈ a = c s', 'SELECT * FROM r JOIN s ON a = c');

-- Computed keys
SELECT verdict('r ⋈ a = c and t::int = d s',
    'SELECT * FROM r JOIN s ON CASE WHEN a = c THEN t::int = d END');
SELECT verdict('r ⋈ a <> e and a > 2 * e and t::int = 7 * e u',
    'SELECT * FROM r, u WHERE a = 3 AND e = 1');
SELECT verdict('r ⋈ is_number(t) and t::int = d s',
    'SELECT * FROM r JOIN s ON CASE WHEN is_number(t) THEN t::int = d END');
SELECT verdict('r ⟕ is_number(t) and t::int = d s',
    'SELECT * FROM r LEFT JOIN s ON CASE WHEN is_number(t) THEN t::int = d END');
SELECT verdict('r ⟗ z <> 0 and d <> 0 and 5 / z = 1 / d s',
    'SELECT * FROM r FULL JOIN s ON 5 / nullif(z, 0) = 1 / nullif(d, 0)');
SELECT verdict('(r ⋉ a = c s) ⋈ t::int = e u', 'SELECT * FROM r, u WHERE a = 1 AND e = 1');
SELECT verdict('r ⋈ a = c s ⋈ t::int = e u',
    'SELECT * FROM r, s, u WHERE a = 1 AND c = 1 AND e = 1');

-- No row has a partner in an empty relation.
CREATE TABLE nobody (n int);
SELECT verdict('r ⋈ t::int = n nobody', 'SELECT * FROM r, nobody');
SELECT verdict('σ t::int > 0 (r × nobody)', 'SELECT * FROM r, nobody');
SELECT verdict('σ 10 / z > 0 (u × r × σ d > 9 (s))', 'SELECT * FROM u, r, s WHERE false');
SELECT verdict('r ⟕ t::int = 1 / d σ d > 9 (s)', 'SELECT * FROM r LEFT JOIN s ON false');
SELECT verdict('r ▷ t::int = n nobody', 'TABLE r');
SELECT verdict('s ▷ d = 9 and 10 / z = c r', 'TABLE s');
SELECT verdict('nobody ⟕ 10 / z > 0 r', 'SELECT * FROM nobody, r');
SELECT verdict('r ⟕ a + 1 = d σ d < 9 (s) ⋉ a - 1 = e σ e > 1 (u)',
    'SELECT * FROM r LEFT JOIN s ON a + 1 = d WHERE a = 3');
SELECT verdict('σ 10 / z > 0 ((r ⟕ a = e u) × nobody)',
    'SELECT * FROM r, u, nobody');
SELECT verdict('σ 10 / z > 0 (r ⋈ a = e u × nobody)', 'SELECT * FROM r, u, nobody');
SELECT verdict('σ 10 / z > 0 (r × u × (s ⋈ d = e2 + 9 ρ e2 ← e (u)))',
    'SELECT * FROM r, u, s, u u2 WHERE false');
SELECT verdict('σ t::int = e (r × u × (σ c > 3 (s) ⋈ c = e2 ρ e2 ← e (u)))',
    'SELECT * FROM r, u, s, u u2 WHERE false');
SELECT verdict('σ d + 1 = 0 and t::int = e (r × u × s)', 'SELECT * FROM r, u, s WHERE false');
SELECT verdict('nobody ⟕ t::int = e (r × u)', 'SELECT * FROM nobody, r, u');

-- The other inputs lose no row by that, and nothing volatile is called twice.
SELECT verdict('σ d + 1 > 1 and a + 1 = e (r × u × σ c > 1 (s))',
    'SELECT * FROM r, u, s WHERE a = 1 AND e = 2 AND c = 5');
CREATE SEQUENCE draws;
SELECT count(*), currval('draws')
FROM ds_eval($$σ a + 1 = e (r × u × σ nextval('draws') > 0 (s))$$);

-- Division, set operators, groupings, counting and calls that return sets
CREATE TABLE shop (shop int);
CREATE TABLE sells (pack int, shop int);
INSERT INTO shop VALUES (1), (2);
INSERT INTO sells VALUES (4, 1), (4, 2), (0, 1);
SELECT verdict('σ 100 / pack > 10 (sells ÷ shop)', 'VALUES (4)');
SELECT verdict('σ 100 / z > 10 (π z (r) − π d (s))', 'VALUES (2), (5)');
SELECT verdict('σ 100 / z > 10 (π z (r) ∩ π e (u))', 'VALUES (2)');
SELECT verdict('σ n > 1 and 100 / pack > 10 γ pack; count(*) → n (sells)',
    'VALUES (4, 2::int8)');
SELECT verdict('σ 100 / pack > 10 σ n > 1 γ pack; count(*) → n (sells)',
    'VALUES (4, 2::int8)');
SELECT verdict('σ 10 / z > 2 σ y > 1 π z, z + 1 → y (r)', 'VALUES (2, 3)');
SELECT verdict('σ 10 / z > 2 π z, generate_series(1, z) → i (r)', 'VALUES (2, 1), (2, 2)');

-- In a scan, where PostgreSQL would test the cheaper condition first
CREATE VIEW numbers AS SELECT * FROM r WHERE is_number(t);
SELECT verdict('σ is_number(t) and t::int > 1 (r)', 'SELECT * FROM r WHERE a = 3');
SELECT verdict('σ t::int > 1 σ is_number(t) (r)', 'SELECT * FROM r WHERE a = 3');
SELECT verdict('σ t::int > 1 and a <> 2 (r)', 'SELECT * FROM r WHERE a = 3');
SELECT verdict('σ z = 2 and 1 / z = 1 / z (r)', 'SELECT * FROM r WHERE a = 3');
SELECT verdict('σ t::int > 1 (numbers)', 'SELECT * FROM r WHERE a = 3');
SELECT verdict($$σ upper(lower(t)) in ('1', '3', '5', '7', '9') and 10 / z > 2 (r)$$,
    'SELECT * FROM r WHERE a = 3');
SELECT verdict($$σ is_number(t) and t::int > 1 or is_number(t || '0') and t::int > 1 (r)$$,
    'SELECT * FROM r WHERE a = 3');

-- A row that the query does ask about still fails.
SELECT verdict('σ t::int > 0 (r ⋈ a = e u)', 'SELECT t::int FROM r');
SELECT verdict('r ⋈ a = e and 10 / z = e u', 'SELECT 10 / z FROM r');

-- With one reducer to a round, and in the models without a joiner
SET dsquery.plan = literal;
SELECT verdict('r ⋈ is_number(t) and t::int = d s',
    'SELECT * FROM r JOIN s ON CASE WHEN is_number(t) THEN t::int = d END');
SELECT verdict('r ⋈ a = c and t::int = d s', 'SELECT * FROM r, s WHERE a = 1 AND c = 1');
RESET dsquery.plan;
SET dsquery.model = dst;
SELECT verdict('r ⋉ a = c and a + 1 = d + 1 and c * c < 5 s', 'SELECT * FROM r WHERE a = 1');
SELECT verdict('s ▷ z <> 0 and 5 / z = d r', 'SELECT * FROM s WHERE c <> 1');
RESET dsquery.model;

-- What cannot fail reaches the scans.
CREATE FUNCTION mappers(algebra text) RETURNS SETOF text LANGUAGE sql
AS $$ SELECT jsonb_path_query(run(algebra, 0), '$.rounds[*].reducers[*].mappers[*]') #>> '{}' $$;
SELECT mappers($$σ t like '7%' and c % 3 = 0 and lower(t) ~ '^7' (r ⋈ a = c s)$$);
SELECT mappers('σ z < 3 and d = 0 or z > 4 and 1 / d = 1 (r ⋈ a = c s)');

-- Where the guards leave too many pairs to test one by one: here 400 million.
CREATE TABLE big AS SELECT i % 2 AS g, i::text AS t FROM generate_series(1, 40000) i;
CREATE TABLE other AS SELECT 0 AS h, 2 * i AS n FROM generate_series(1, 20000) i;
UPDATE big SET t = 'x' || t WHERE g = 1;
ANALYZE big, other;
\set safely 'CASE WHEN g = 0 THEN t::int END'
SELECT verdict('big ⋈ g = h and t::int = n other',
    'SELECT * FROM big JOIN other ON g = h AND ' || :'safely' || ' = n', 'text');
SELECT verdict('other ⟗ g = h and t::int = n + 2 big',
    'SELECT * FROM other FULL JOIN big ON g = h AND ' || :'safely' || ' = n + 2', 'text');
SELECT verdict('big ▷ g is not distinct from h and t::int is not distinct from n other',
    'SELECT * FROM big WHERE g = 1', 'text');
SELECT verdict('σ t::int = 2 (big ⋈ g = h other)',
    $$SELECT * FROM big, other WHERE t = '2'$$, 'text');
SELECT verdict('other ⋉ h < n and n + 2 = n2 ρ h2 ← h, n2 ← n (other)',
    'SELECT * FROM other WHERE n < 40000', 'text');

-- A risky guard on a preserved side excludes that side's partners too.
CREATE TABLE flag AS SELECT i % 2 AS f, 2 * i AS v FROM generate_series(1, 1000) i;
CREATE TABLE few AS SELECT * FROM big WHERE length(t) <= 3 + g;
ANALYZE flag, few;
SELECT verdict('flag ⟕ f = g and f + 1 = 1 and v = t::int few',
    'SELECT * FROM flag LEFT JOIN few ON f = g AND f = 0 AND v = ' || :'safely');
SELECT verdict('flag ▷ f = g and f + 1 = 1 and t::int > 0 few', 'SELECT * FROM flag WHERE f = 1');
SELECT verdict('flag ⟗ f = g and f + 1 = 1 and t::int > 8 and v = t::int few',
    'SELECT * FROM flag FULL JOIN few ON f = g AND f = 0 AND v > 8 AND v = ' || :'safely');
SELECT verdict('big ▷ g = h and t::int > 2 and n / 2 * 2 = t::int other',
    $$SELECT * FROM big WHERE g = 1 OR t = '2'$$, 'text');

-- A dear condition on a small table is tested once for a row, not for each pair.
CREATE TABLE kind (k int PRIMARY KEY);
INSERT INTO kind VALUES (0), (1), (2);
ANALYZE kind;
CREATE SEQUENCE calls;
CREATE FUNCTION dear(int) RETURNS boolean LANGUAGE plpgsql STABLE
AS $$ BEGIN RETURN nextval('calls') > 0 AND 2 / (2 - $1) = 1; END $$;
SELECT count(*), currval('calls') FROM ds_eval('σ dear(k) (big ⋈ g = k kind)');

-- Keys of two types are compared as the operator does it, where no cast could.
CREATE TABLE days (d date);
CREATE TABLE stamps (t timestamp);
CREATE TABLE instants (i timestamptz);
INSERT INTO days VALUES ('300000-01-01'), ('2020-01-01'), ('2011-12-30'), ('2011-12-31'),
    ('4714-11-24 BC'), ('infinity'), ('-infinity'), (NULL);
INSERT INTO stamps VALUES ('2020-01-01'), ('2020-01-01 12:00'), ('294276-12-31 23:59'),
    ('4714-11-24 BC'), ('infinity'), ('-infinity'), (NULL);
INSERT INTO instants VALUES ('2020-01-01 00:00+14'), ('2011-12-31 00:00+14'),
    ('294276-12-31 23:59+00'), ('infinity'), ('-infinity'), (NULL);
SET timezone = 'Pacific/Apia';
SELECT verdict('days ⋈ d = t stamps', 'SELECT * FROM days, stamps WHERE (d = t) IS TRUE');
SELECT verdict('days ⋈ d = i instants', 'SELECT * FROM days, instants WHERE (d = i) IS TRUE');
SELECT verdict('stamps ⟕ t = d days',
    'SELECT * FROM stamps LEFT JOIN days ON (d = t) IS TRUE');
SELECT verdict('days ⋈ d is not distinct from t stamps',
    'SELECT * FROM days, stamps WHERE d IS NOT DISTINCT FROM t');
SELECT verdict('days ▷ d is not distinct from i instants',
    'SELECT * FROM days WHERE NOT EXISTS (SELECT FROM instants WHERE d IS NOT DISTINCT FROM i)');
SET timezone = 'America/New_York';
SELECT verdict('stamps ⋈ t = i instants',
    'SELECT * FROM stamps, instants WHERE (t = i) IS TRUE');
RESET timezone;
CREATE TABLE many_days AS SELECT date '2000-01-01' + i AS d FROM generate_series(0, 49999) i;
CREATE TABLE many_stamps AS
SELECT timestamp '2000-01-01' + i * interval '6 hours' AS t FROM generate_series(0, 49999) i;
SELECT count(*) FROM ds_eval('many_days ⋈ d = t many_stamps');

-- Keys with a NULL are no partners, also in a full join by registers.
CREATE TABLE p (k int, j int, n int);
CREATE TABLE q (k2 int, j2 int, s text);
INSERT INTO p VALUES (NULL, 1, 3), (1, NULL, 4), (NULL, NULL, 5), (1, 1, 6), (2, 2, 7);
INSERT INTO q VALUES (NULL, 1, 'x'), (1, NULL, 'y'), (NULL, NULL, 'z'), (1, 1, 'w');
SET dsquery.model = dsa;
SET dsquery.max_degree = 5;
SELECT verdict('p ⟗ k = k2 q', 'SELECT * FROM p FULL JOIN q ON k = k2');
SELECT verdict('p ⟗ k = k2 and j = j2 q', 'SELECT * FROM p FULL JOIN q ON k = k2 AND j = j2');
SELECT verdict('π k, j (p) ⟗ k = k2 and j = j2 π k2, j2 (q)',
    'SELECT DISTINCT k, j, k2, j2 FROM p FULL JOIN q ON k = k2 AND j = j2');
RESET dsquery.model;
RESET dsquery.max_degree;

-- A domain over an enum has no = by name.
CREATE TYPE mood AS ENUM ('a', 'b');
CREATE DOMAIN some_mood AS mood;
CREATE TABLE d1 (m some_mood, k int);
CREATE TABLE d2 (m2 some_mood);
INSERT INTO d1 VALUES ('a', 1), ('b', 2);
INSERT INTO d2 VALUES ('a');
SELECT verdict('d1 ⋈ m::mood = m2::mood d2', 'SELECT * FROM d1, d2 WHERE k = 1');

-- A risky condition does not wait for a join of billions of pairs, yet meets only the
-- rows that have partners all along the chain: group 1 has none at its far end.
CREATE TABLE near AS
SELECT i % 2 AS g, CASE WHEN i % 2 = 0 THEN i::text ELSE 'x' END AS t
FROM generate_series(1, 100000) i;
CREATE TABLE middle AS SELECT i AS id, i % 2 AS g2, i % 2 AS h FROM generate_series(1, 100000) i;
CREATE TABLE far AS SELECT i AS id3, 0 AS h3 FROM generate_series(1, 100000) i;
ANALYZE near, middle, far;
SELECT * FROM ds_eval(
    'γ count(*) (σ t::int + 10 = id and id + 10 = id3 (near ⋈ g = g2 middle ⋈ h = h3 far))');
SELECT * FROM ds_eval(
    'γ count(*) (σ t::int = 2 and id + 10 = id3 (near ⋈ g = g2 middle ⋈ h = h3 far))');

DROP SCHEMA guards CASCADE;
