-- A joiner finds the partners by an inequality without testing all pairs.
\set schema range_joins
\i test/sql/begin.sql

-- With NULLs, repeats, and a short chain beside the long ones
CREATE TABLE p AS
SELECT i, nullif(CASE WHEN i < 5 THEN 3 ELSE i % 3 END, 2) AS g,
       nullif(pick(i, 1, 500), 7) - 100 AS x
FROM generate_series(1, 400) i;
CREATE TABLE s AS
SELECT j, CASE WHEN j < 5 THEN 3 ELSE j % 2 END AS h, nullif(lo, 9) AS lo,
       nullif(lo + pick(j, 3, 12) - 2, 30) AS hi
FROM (SELECT j, pick(j, 2, 400) - 50 AS lo FROM generate_series(1, 300) j) t;
ANALYZE p, s;

-- Each kind of join both ways round, so that either side is held.
CREATE FUNCTION joins(a text, b text, condition text) RETURNS text LANGUAGE sql
RETURN (SELECT string_agg(verdict(query, query, 'text'), ', ' ORDER BY n)
        FROM unnest(ARRAY['SELECT * FROM %s JOIN %s ON %s',
                          'SELECT * FROM %s LEFT JOIN %s ON %s',
                          'SELECT * FROM %s RIGHT JOIN %s ON %s',
                          'SELECT * FROM %s WHERE EXISTS (SELECT FROM %s WHERE %s)',
                          'SELECT * FROM %2$s WHERE NOT EXISTS (SELECT FROM %1$s WHERE %3$s)'])
             WITH ORDINALITY form (pattern, n), format(pattern, a, b, condition) query);

SELECT condition, joins('p', 's', condition)
FROM unnest(ARRAY['x + 400 < lo', 'x >= hi + 400', 'x BETWEEN lo AND hi', 'lo < x AND hi > x',
                  'x BETWEEN lo - 1 AND lo + 1', 'x <= hi AND x + 3 >= lo',
                  'g = h AND x >= lo AND x < hi', 'i <> j AND lo >= x - 1 AND lo < x + 2',
                  'i < j AND x >= lo AND x <= hi', 'x > lo AND x < hi AND (i + j) % 7 = 0',
                  'x - 300 > lo AND i < j', 'x::int8 >= lo::int2 AND x::int8 <= hi',
                  'g IS NOT DISTINCT FROM nullif(h, 1) AND x BETWEEN lo AND hi',
                  'x >= lo AND (x < hi OR hi IS NULL)']) condition;
SELECT verdict('bag { p ⟗ g = h and x between lo and hi s }',
    'SELECT * FROM p FULL JOIN s ON g = h AND x BETWEEN lo AND hi');

SELECT joins('p', 's', 'hi >= x AND lo <= x');
SELECT joins('p', 's', 'lo < x AND (CASE WHEN j = 9 THEN 999 ELSE hi END) > x');

-- The ends of a type
CREATE TABLE rim AS
SELECT e FROM generate_series(0, 49) n,
              unnest(ARRAY[-9223372036854775808 + n, 9223372036854775807 - n]) e;
SELECT op, joins('rim a', '(SELECT e AS f FROM rim) b', format('e %s f', op))
FROM unnest(ARRAY['<', '<=', '>=', '>']) op;

-- Other types
SELECT pattern, joins('p', 's', format('%s BETWEEN %s AND %s', format(pattern, 'x'),
                                       format(pattern, 'lo'), format(pattern, 'hi')))
FROM unnest(ARRAY['%s / 4.0', $$coalesce(%s::float8, 'NaN')$$, $$date '2000-01-01' + %s$$,
                  $$timestamptz '2000-01-01' + %s * interval '1 hour'$$, 'chr(%s / 6 + 40)',
                  'ARRAY[%s / 10]']) pattern;
CREATE TABLE word AS SELECT md5(i::text) AS w FROM generate_series(1, 300) i;
CREATE TABLE page AS SELECT left(w, 2)::varchar AS first, left(w, 2) || 'c' AS last FROM word;
SELECT joins('word', 'page', 'w >= first AND w < last');
SELECT joins('word', 'page', 'w ~>=~ first AND w COLLATE "C" < last');
SELECT joins('p', 's', $$date '2000-01-01' + x BETWEEN timestamp '2000-01-01 12:00' +
                         lo * interval '1 day' AND date '2000-01-01' + hi$$);

-- No error comes from an operand that its guard would have spared.
CREATE TABLE far AS SELECT j, lo FROM s UNION ALL VALUES (0, 2147483647);
SELECT joins('p', 'far', 'x >= lo - 1 AND x <= lo + 1');
SELECT verdict('p ⋈ x >= lo + 1 and x <= lo + 2 far', 'SELECT lo + 1 FROM far');
CREATE FUNCTION next(int) RETURNS int LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
AS $$ BEGIN ASSERT $1 IS DISTINCT FROM 2147483647; RETURN $1 + 1; END $$;
SELECT verdict('bag { p ⋈ x >= lo and x <= next(lo) far }',
    'SELECT * FROM p JOIN far ON x >= lo AND x <= lo + 1::int8');
SELECT joins('p', 's', 'i <= j AND chr(i * 180) >= chr(j * 180)');
CREATE TABLE odd AS
SELECT j AS n, ARRAY[to_json(j)] AS docs, j::text COLLATE "C" AS c, j::text COLLATE "POSIX" AS posix FROM s;
SELECT verdict(query, query)
FROM unnest(ARRAY['a.docs < b.docs', 'a.c < b.posix']) condition,
     format('SELECT a.n FROM odd a JOIN odd b ON a.n < b.n AND b.n < a.n AND %s', condition) query;

-- But a worker's error is not dropped, though it reaches the leader amid such an operand.
CREATE TABLE many AS SELECT m FROM generate_series(1, 100000) m;
ANALYZE many;
CREATE FUNCTION only_in(leader int, m int) RETURNS boolean LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    IF pg_backend_pid() <> leader THEN
        PERFORM pg_sleep(0.02);
        RAISE division_by_zero;
    END IF;
    RETURN true;
END $$;
SET min_parallel_table_scan_size = 0;
SELECT summary(eval(format('σ only_in(%s, m) (many) ⋈ m > lo and
                            length(md5(repeat(chr(m %% 50 + 40), 5000))) + 999 < lo s',
                           pg_backend_pid())), 'text');
RESET min_parallel_table_scan_size;

-- Operands that are too large are not held.
CREATE TABLE long AS SELECT j AS k, repeat(j::text, 40000) COLLATE "C" AS body FROM s;
ANALYZE long;
SELECT verdict(query, query), (run(query, 0) -> 'peak_memory')::int < 12000000
FROM text($$SELECT i, k FROM p JOIN long ON i < k AND k < i + 2 AND body || '.' > chr(i % 9 + 40)$$) query;

-- How often an operator is called, with 4,000 rows on each side
CREATE SEQUENCE calls;
CREATE FUNCTION counted_le(int, int) RETURNS boolean LANGUAGE plpgsql IMMUTABLE STRICT
AS $$ BEGIN RETURN nextval('calls') > 0 AND $1 <= $2; END $$;
CREATE OPERATOR <=# (FUNCTION = counted_le, LEFTARG = int, RIGHTARG = int);
CREATE OPERATOR CLASS counted FOR TYPE int USING btree AS
    OPERATOR 1 <, OPERATOR 2 <=#, OPERATOR 3 =, FUNCTION 1 btint4cmp(int, int);
CREATE FUNCTION few_calls(algebra text, most int, OUT nrows bigint, OUT few boolean)
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM setval('calls', 1);
    EXECUTE format('SELECT count(*) FROM ds_eval(%L)', algebra) INTO nrows;
    few := currval('calls') < most;
END $$;
CREATE TABLE tick AS SELECT t FROM generate_series(1, 4000) t;
CREATE TABLE span AS SELECT 2 * t AS a, 2 * t + 2 AS b FROM tick;
ANALYZE tick, span;
SELECT query, few_calls(query, 400000)
FROM unnest(ARRAY['tick ⋈ a <=# t and t <=# b span', 'span ⟕ a <=# t and t <=# b tick',
                  'tick ⟗ a <=# t and t <=# b span', 'span ⋉ a <=# t and t <=# b tick',
                  'tick ▷ a <=# t and t <=# b span', 'span ▷ b <=# t tick']) query;

-- The searches end with the need for their rows.
SELECT few_calls('SELECT * FROM tick JOIN span ON -t <=# a AND -t <=# b LIMIT 1', 100000);

-- A bound is computed from both sides' keys.
SELECT joins('p', 's', 'g = h AND x < lo + g + h');

-- A volatile condition sees the pairs that those before it let through.
SELECT setval('calls', 1);
SELECT count(*), currval('calls') - 1
FROM ds_eval($$σ t <= 100 (tick) ⋈ nextval('calls') > 0 and a < t σ a <= 200 (span)$$);

-- The held side comes in pieces.
SET work_mem = '64kB';
SELECT query, few_calls(query, 2000000)
FROM unnest(ARRAY['tick ⋈ a <=# t and t <=# b span', 'span ⋉ a <=# t and t <=# b tick',
                  'tick ▷ a <=# t and t <=# b span']) query;
CREATE TABLE wide AS SELECT *, repeat(j::text, 200) AS padding FROM s;
SELECT joins('p', 'wide', 'x BETWEEN lo AND hi AND x::text < padding');
