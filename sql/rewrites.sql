-- The optimizer's rewrites keep the rows, and spare the work that they are there to spare.
\set schema rewrites
\set worker_counts '{0, 1}'
\i test/sql/begin.sql

CREATE TABLE r (a int PRIMARY KEY, b int);
CREATE TABLE s (c int PRIMARY KEY, d int);
CREATE TABLE u (e int UNIQUE, f int);
INSERT INTO r SELECT i, nullif(i % 20, 0) FROM generate_series(1, 1000) i;
INSERT INTO s SELECT 2 * i, nullif(i % 30, 7) FROM generate_series(1, 1000) i;
INSERT INTO u SELECT CASE WHEN i > 2 THEN 3 * i END, i % 10 FROM generate_series(1, 500) i;
ANALYZE r, s, u;

CREATE FUNCTION same(query text) RETURNS text LANGUAGE sql RETURN verdict(query, query);
CREATE FUNCTION joins(query text) RETURNS text LANGUAGE sql
RETURN (SELECT coalesce(string_agg(purpose #>> '{}', ', ' ORDER BY purpose #>> '{}'), 'none')
        FROM jsonb_path_query(run(query, 0),
                 '$.rounds[*].reducers[*].purpose ? (@ like_regex "join|product")') purpose);
CREATE FUNCTION most_emitted(query text) RETURNS int LANGUAGE sql
RETURN (SELECT max(n::int)
        FROM jsonb_path_query(run(query, 0), '$.rounds[*].reducers[*].emitted') n);

--
-- Outer joins
--
SELECT condition, same(query), joins(query)
FROM unnest(ARRAY['d = 3', 'b = 3', 'b < d', 'b = 3 OR d = 3', 'c = 4 OR d + 1 = 3',
                  'd IN (1, 2)', $$d <> ALL ('{}')$$, 'NOT (d IS NULL)', '(d > 3) IS FALSE',
                  '(d > 3) IS NOT TRUE', 'NOT (d > 3 AND b > 3)', 'coalesce(d, c) = 16',
                  'coalesce(d, 0) = 0', 'd IS DISTINCT FROM 3', 'a > 0 AND c IS NULL',
                  'a > 0 AND d IS NULL', 'c > 0 AND a IS NULL']) condition,
     format('SELECT * FROM r FULL JOIN s ON a = c WHERE %s', condition) query;

\set padded '(SELECT * FROM r LEFT JOIN s ON a = c)'
SELECT same(query), joins(query)
FROM unnest(ARRAY[
    'SELECT * FROM %s t JOIN u ON d = e',
    'SELECT * FROM u LEFT JOIN %s t ON d = e',
    'SELECT * FROM %s t LEFT JOIN u ON d = e',
    'SELECT * FROM %s t LEFT JOIN u ON d = e WHERE f = 3',
    'SELECT * FROM u WHERE NOT EXISTS (SELECT FROM %s t WHERE d = e)',
    'SELECT * FROM %s t WHERE NOT EXISTS (SELECT FROM u WHERE d = e)',
    'SELECT * FROM (SELECT d + 1 AS k, count(*) FROM %s t GROUP BY 1) g JOIN u ON k = e',
    'SELECT * FROM (SELECT b, count(d) AS n, count(*) FROM %s t GROUP BY 1) g WHERE n >= 0',
    'SELECT * FROM (SELECT * FROM %s t ORDER BY a LIMIT 10) l WHERE d > 0',
    'WITH w AS %s SELECT * FROM w WHERE d = 1 UNION ALL SELECT * FROM w WHERE c < 9',
    'WITH w AS %s SELECT * FROM w WHERE d = 1 UNION ALL TABLE w']) pattern,
     format(pattern, :'padded') query;
SELECT verdict('σ d = 3 (ρ c ← a (r) ⟕ s)', 'SELECT a, b, d FROM r, s WHERE a = c AND d = 3'),
       joins('σ d = 3 (ρ c ← a (r) ⟕ s)');

-- Joins that add nothing
SELECT same(query), joins(query)
FROM unnest(ARRAY[
    'SELECT r.* FROM r LEFT JOIN s ON b = c',
    'SELECT r.* FROM s RIGHT JOIN r ON b::int8 = c AND d > a',
    'SELECT r.* FROM r LEFT JOIN s ON b = c LEFT JOIN u ON d = e',
    'SELECT a, d FROM r LEFT JOIN s ON b = c LEFT JOIN u ON d = e',
    'SELECT r.a FROM r LEFT JOIN s ON b = d LEFT JOIN u ON c = e LEFT JOIN r z ON f = z.b AND e = z.a',
    'SELECT r.* FROM r LEFT JOIN (SELECT d, count(*) FROM s GROUP BY d) g ON b = d',
    'SELECT DISTINCT b FROM r LEFT JOIN s ON b = d',
    'SELECT r.* FROM r LEFT JOIN s ON b = d',
    'SELECT r.* FROM r LEFT JOIN u ON b IS NOT DISTINCT FROM e',
    'SELECT r.* FROM r LEFT JOIN s ON c = d * 2 AND a = 1',
    'SELECT r.* FROM r FULL JOIN s ON a = c']) query;

-- Their privileges are still asked for.
CREATE ROLE regress_dsquery_rewrites;
GRANT SELECT ON r TO regress_dsquery_rewrites;
GRANT SELECT (d) ON s TO regress_dsquery_rewrites;
SET ROLE regress_dsquery_rewrites;
SELECT count(*) FROM ds_eval('π a (r ⟕ b = c s)');
SELECT count(*) FROM ds_eval('SELECT a FROM r LEFT JOIN s ON b = c');
RESET ROLE;
GRANT SELECT (c) ON s TO regress_dsquery_rewrites;
REVOKE SELECT (d) ON s FROM regress_dsquery_rewrites;
SET ROLE regress_dsquery_rewrites;
SELECT count(*), joins('π a (r ⟕ b = c s)') FROM ds_eval('π a (r ⟕ b = c s)');
RESET ROLE;

-- So are those behind a view, even if the statement takes only some columns.
CREATE VIEW invoked WITH (security_invoker) AS TABLE u;
GRANT SELECT ON invoked TO regress_dsquery_rewrites;
SET ROLE regress_dsquery_rewrites;
SELECT sum(a) FROM ds_eval('π a, b (r ⟕ b = f invoked)');
RESET ROLE;
DROP OWNED BY regress_dsquery_rewrites;
DROP ROLE regress_dsquery_rewrites;

--
-- Selections.  Left where they are, each would see 30,000 rows or more.
--
SELECT verdict(algebra, native), most_emitted(algebra) <= 5000
FROM (VALUES
    ('σ k = c (π a + 1 → k, c (r × s))', 'SELECT a + 1, c FROM r, s WHERE a + 1 = c'),
    ('σ k = 5 (γ a / 100 → k; sum(c) (r ⋈ b = d s))',
     'SELECT a / 100, sum(c) FROM r, s WHERE b = d AND a / 100 = 5 GROUP BY 1'),
    ('σ a = c and random() < 2 (r × s)', 'SELECT * FROM r, s WHERE a = c'),
    ('r ⋈ b = d and a < 9 and random() < 2 s', 'SELECT * FROM r, s WHERE b = d AND a < 9'),
    ('π a (σ b = c (r × s)) ∪ π a (σ a = d (r × s))',
     'SELECT a FROM r, s WHERE b = c UNION SELECT a FROM r, s WHERE a = d'),
    ('σ a = 1 (r ⋈ b = d s) ∪ σ c = 2 (r ⋈ b = d s)',
     'SELECT * FROM r, s WHERE b = d AND (a = 1 OR c = 2)'),
    ('σ a = 1 (r ⋈ b = d s) ∪ σ a = 2 (r ⋈ b = d s)',
     'SELECT * FROM r, s WHERE b = d AND a IN (1, 2)'),
    ('π a (r × s ⋈ a = e and c = f u) ∪ π a (r × s ⋈ a = f and c = e u)',
     'SELECT a FROM r, s, u WHERE a = e AND c = f UNION SELECT a FROM r, s, u WHERE a = f AND c = e')
) v (algebra, native);

-- Parents that restrict the same table share the node.
\set totals 'WITH t AS (SELECT b, d, count(*) AS n FROM r, s WHERE a % 50 = c % 50 GROUP BY 1, 2) '
SELECT same(query), joins(query), most_emitted(query) <= 5000
FROM format('%s SELECT * FROM t x, t y WHERE x.b = 2 AND y.b = 12 AND x.d = y.d AND x.n > 1',
            :'totals') query;

-- Their OR is left out where the node has said the same.
SELECT same(query), run(query, 0)::text LIKE '% OR %'
FROM unnest(ARRAY['1, 2', '1, 2, 3']) list,
     format($$WITH t AS (SELECT b, count(*) FROM r WHERE b IN (%s) GROUP BY b)
              SELECT x.count FROM t x, t y WHERE x.b = 1 AND y.b = 2$$, list) query;

-- A constant passes equalities, through joins, groupings and correlated subqueries.
SELECT same(query), most_emitted(query) <= 100
FROM unnest(ARRAY[
    'SELECT * FROM r JOIN s ON a = c JOIN (SELECT e, count(*) FROM u GROUP BY e) g ON c = e
     WHERE a < 20',
    'SELECT * FROM r LEFT JOIN (SELECT c, count(*) FROM s GROUP BY c) g ON a = c WHERE a = 4',
    'SELECT * FROM (SELECT a, (SELECT count(*) FROM s WHERE d = a) FROM r) t WHERE a = 4']) query;

-- What is true of a value's spelling is not so of all that equal it.
CREATE TABLE spelled (short numeric(5, 1), long numeric(7, 3), free numeric,
                      narrow char(2), wide char(5));
INSERT INTO spelled VALUES (1, 1, 1.00, 'a', 'a'), (2, 2, 2, 'b', 'b');
SELECT same(format('SELECT x.short FROM spelled x, spelled y WHERE %s', condition))
FROM unnest(ARRAY[$$x.short = y.long AND x.short::text = '1.0'$$,
                  $$x.short = y.free AND x.short::text = '1.0'$$,
                  $$x.narrow = y.wide AND (x.narrow LIKE 'a_')::int = 1$$]) condition;

-- Nothing fails that did not, and nothing volatile is called more or less often.
SELECT verdict('σ z <> 0 and 10 / z > 0 (π a, 0 → z (r) ∪ π c, 5 → z (s))', 'SELECT c, 5 FROM s');
SELECT verdict('σ q > 0 (π a, 10 / (a - 1) → q (r ⋈ a = c s))',
    'SELECT a, 10 / (a - 1) FROM r WHERE a IN (2, 4, 6, 8, 10)');
CREATE SEQUENCE draws;
CREATE FUNCTION draws(query text) RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    PERFORM setval('draws', 1);
    EXECUTE format('SELECT count(*) FROM ds_eval(%L)', query);
    RETURN currval('draws') - 1;
END $$;
SELECT draws($$σ a = c and nextval('draws') > 0 and b = 2 (r × s)$$);
SELECT draws($$σ nextval('draws') > 0 and d = 3 (r ⟕ a = c s)$$);
SELECT draws($$σ a = 1 (π a, nextval('draws') → n (r))$$);
SELECT draws($$π a (r ⟕ a = c σ nextval('draws') > 0 (s))$$);
SELECT draws($$WITH w AS (SELECT * FROM r, s WHERE a = c AND nextval('draws') > 0)
               SELECT * FROM w WHERE b = 2 UNION ALL SELECT * FROM w WHERE d = 2$$);

-- Neither a conjunct nor the copies double at each step.
SELECT count(*) FROM ds_eval('σ a = 0 (' || repeat('π a - a → a (', 60) || 'r' || repeat(')', 61));
SELECT count(*) FROM ds_eval('WITH t0 AS (SELECT a, b FROM r), ' ||
    (SELECT string_agg(format('t%s AS (SELECT x.a, y.b FROM t%s x, t%2$s y
                                       WHERE x.a = y.a AND x.a <> -%1$s AND y.b <> -%1$s)', i, i - 1), ', ')
     FROM generate_series(1, 30) i) || ' TABLE t30');

--
-- Joins on an OR
--
CREATE TABLE x AS SELECT i, nullif(pick(i, 1, 600), 5) AS k, nullif(pick(i, 2, 40), 5) AS l
FROM generate_series(1, 600) i;
CREATE TABLE y AS SELECT j, nullif(pick(j, 3, 600), pick(9, 3, 600)) AS m, nullif(pick(j, 4, 40), 5) AS n
FROM generate_series(1, 500) j;
INSERT INTO x VALUES (1, NULL, NULL), (1, NULL, 3), (1, NULL, 3);
ANALYZE x, y;

-- The most pairs that meet at one key of a joiner
CREATE FUNCTION joiner_load(query text) RETURNS int LANGUAGE sql
RETURN (SELECT coalesce(max(n::int), 0) FROM jsonb_path_query(run(query, 0),
            '$.rounds[*].reducers[*] ? (@.kind == "joiner").largest_load') n);

SELECT condition, same(anti), joiner_load(anti) < 1000, same(semi), same(pairs)
FROM unnest(ARRAY['k = j OR k IS NULL OR j IS NULL', 'k = m OR k IS NULL OR m IS NULL',
                  'k = m OR k IS NULL', '(k = j) IS NOT FALSE', '(k <> j) IS NOT TRUE',
                  'coalesce(k = j, true)', 'k = j OR (k = j) IS NULL',
                  'NOT (k <> j AND k IS NOT NULL)', 'k = m OR k IS NULL AND m IS NULL',
                  '(k = m) IS NOT FALSE AND l = n', '(k = j) IS NOT FALSE AND i < j',
                  '(k = m) IS NOT FALSE AND l IS NOT DISTINCT FROM n',
                  '((k, l) = (m, n)) IS NOT FALSE', 'k = m OR i = j',
                  'k = m AND l < n OR i = j OR i = 7 AND j > 490']) condition,
     format('SELECT * FROM x WHERE NOT EXISTS (SELECT FROM y WHERE %s)', condition) anti,
     format('SELECT * FROM x WHERE EXISTS (SELECT FROM y WHERE %s)', condition) semi,
     format('SELECT * FROM x LEFT JOIN y ON %s', condition) pairs;
SELECT verdict('bag { x ⟗ k = m or i = j y }', 'SELECT * FROM x LEFT JOIN y ON k = m OR i = j UNION ALL
    SELECT * FROM x RIGHT JOIN y ON k = m OR i = j WHERE i IS NULL');
SELECT same('SELECT * FROM x WHERE (k, l) NOT IN (SELECT m, n FROM y)');
SELECT same('SELECT * FROM x WHERE (k, l, i) NOT IN (SELECT m, n, j FROM y)');

-- Many unique keys stream past a few.
CREATE TABLE many (z int PRIMARY KEY);
INSERT INTO many SELECT generate_series(1, 25000);
ANALYZE many;
SELECT same(query), (run(query, 0) #>> '{rounds, 0, shuffled}')::int <= 1000
FROM format('SELECT z FROM many WHERE z NOT IN (SELECT c FROM s)') query;

-- Where there is no NULL, it is one antijoin.
SELECT same(query), joins(query)
FROM unnest(ARRAY['SELECT * FROM r WHERE a NOT IN (SELECT c FROM s)',
                  'SELECT * FROM r WHERE b NOT IN (SELECT c FROM s)',
                  'SELECT * FROM r WHERE a NOT IN (SELECT d FROM s)',
                  'SELECT * FROM r WHERE NOT EXISTS (SELECT FROM s WHERE (a = c) IS NOT FALSE)',
                  'SELECT a FROM r LEFT JOIN s ON a = c WHERE c NOT IN (SELECT a + 1 FROM r)']) query;
