-- Loops on graphs that are large enough for each way of running them.
\set schema loops
\i test/sql/begin.sql
SET statement_timeout = '1min';

-- A sparse graph, a ring, and a broom: a hub with many spokes, and one long handle.
CREATE TABLE e AS
SELECT pick(i, 1, 1500) AS src, pick(i, 2, 1500) AS dst, 1 + pick(i, 3, 9) AS w
FROM generate_series(1, 1700) i;
CREATE TABLE named AS SELECT 'node ' || src AS src, 'node ' || dst AS dst FROM e;
CREATE TABLE ring AS SELECT i AS src, (i + 1) % 150 AS dst FROM generate_series(0, 149) i;
CREATE TABLE broom AS
SELECT 0 AS src, i AS dst FROM generate_series(1, 30000) i
UNION ALL SELECT i, i + 30000 FROM generate_series(1, 30000) i
UNION ALL SELECT i, i + 1 FROM generate_series(60000, 62000) i
UNION ALL VALUES (62001, 0);
CREATE TABLE indexed AS TABLE broom;
CREATE INDEX ON indexed (src);
ANALYZE e, named, ring, broom, indexed;

-- The verdict with much memory and with little.
CREATE FUNCTION verdicts(query text, native text) RETURNS text LANGUAGE plpgsql
SET work_mem = '64MB' AS $$
DECLARE
    outcomes text[];
BEGIN
    EXECUTE 'CREATE TABLE wanted AS ' || native;
    outcomes := ARRAY[verdict(query, 'TABLE wanted', 'text')];
    SET LOCAL work_mem = '64kB';
    outcomes := outcomes || verdict(query, 'TABLE wanted', 'text');
    DROP TABLE wanted;
    RETURN (SELECT string_agg(DISTINCT outcome, '; ') FROM unnest(outcomes) outcome);
END $$;

CREATE FUNCTION closure(edges text) RETURNS text LANGUAGE sql RETURN format(
    'WITH RECURSIVE t (a, b) AS (SELECT src, dst FROM %1$s
                                 UNION SELECT a, dst FROM t JOIN %1$s ON b = src) TABLE t', edges);
CREATE FUNCTION reach(edges text) RETURNS text LANGUAGE sql RETURN format(
    'WITH RECURSIVE r (n) AS (SELECT 0 UNION SELECT dst FROM r JOIN %s ON n = src)
     SELECT n FROM r GROUP BY n', edges);

-- Closures run in groups.  One of a ring has all pairs.
SELECT edges, verdicts(closure(edges), closure(edges)) FROM unnest('{e, named}'::text[]) edges;
SELECT verdicts('datalog { p(x, y) :- e(x, y, _). p(x, z) :- e(x, y, _), p(y, z). ?- p(x, y). }',
                closure('e'));
SELECT verdicts('recursive t = ring ∪ π a.src, b.dst (ρ a t ⋈ a.dst = b.src ρ b t); t',
                'SELECT a.src, b.dst FROM ring a, ring b');
-- Large iterations are shared, and the handle's are not.
SELECT verdicts(reach('indexed'), reach('indexed'));
SELECT verdicts(reach('broom'), 'SELECT generate_series(0, 62001)');
SELECT verdicts($$datalog { even(0). odd(y) :- even(x), broom(x, y).
                            even(y) :- odd(x), broom(x, y), y > 0. ?- even(x). }$$,
                'SELECT generate_series(30001, 60000) UNION SELECT generate_series(60000, 62001, 2)
                 UNION SELECT 0');
SELECT verdicts('bag { recursive t = π dst (σ src = 0 broom) ∪ π b.dst (t ⋈ t.dst = src and b.dst > 0 ρ b broom); t }',
                'SELECT generate_series(1, 62001)');

SELECT workers, loop -> 'iterations', (loop -> 'with_barriers')::int BETWEEN 1 AND 200
FROM unnest('{0, 2}'::int[]) workers, LATERAL (SELECT run(reach('broom'), workers) #> '{loops, 0}') x (loop);
SELECT (run(closure('e'), 2) #> '{loops, 0, groups}')::int > 1;

-- Shortest paths and components, by Bellman and Ford's relaxation in native SQL.
CREATE FUNCTION relaxed(start text, edges text) RETURNS TABLE (node int, value int)
LANGUAGE plpgsql AS $$
DECLARE
    changed bigint := 1;
BEGIN
    CREATE TABLE best (n int PRIMARY KEY, v int);
    EXECUTE 'INSERT INTO best ' || start;
    WHILE changed > 0 LOOP
        EXECUTE format('INSERT INTO best SELECT dst, min(v + w) FROM best JOIN (%s) e ON n = src GROUP BY dst
                        ON CONFLICT (n) DO UPDATE SET v = excluded.v WHERE excluded.v < best.v', edges);
        GET DIAGNOSTICS changed = ROW_COUNT;
    END LOOP;
    RETURN QUERY TABLE best;
    DROP TABLE best;
END $$;
CREATE TABLE roads AS
SELECT pick(i, 4, 12000) AS src, pick(i, 5, 12000) AS dst, 1 + pick(i, 6, 99) AS w
FROM generate_series(1, 50000) i;
ANALYZE roads;
SELECT verdicts('recursive d = γ node; min(dist) -> dist
                     (π 1 -> node, 0 -> dist {()} ∪ π dst, dist + w (d ⋈ node = src roads)); d',
                $$SELECT * FROM relaxed('VALUES (1, 0)', 'TABLE roads')$$);
CREATE VIEW near AS SELECT src, dst, 0 AS w FROM roads WHERE w < 20
                    UNION SELECT dst, src, 0 FROM roads WHERE w < 20;
SELECT verdicts('recursive c = γ node; min(label) -> label
                     (π src -> node, src -> label near ∪ π dst, label (c ⋈ node = src near)); c',
                $$SELECT * FROM relaxed('SELECT DISTINCT src, src FROM near', 'TABLE near')$$);

-- Along a path, each node improves as often as its number says.  Only the last value is kept.
CREATE TABLE path AS SELECT i AS src, i + 1 AS dst FROM generate_series(1, 750) i;
SET temp_file_limit = '8MB';
SELECT verdicts($$recursive c = γ node, name; min(label) -> label
                      (π src -> node, repeat('x', 200) -> name, src -> label path
                       ∪ π dst, name, label (c ⋈ node = src path)); π node, label c$$,
                'SELECT generate_series(1, 751), 1');
-- An iteration that turns out large combines its pairs.
SET temp_file_limit = '4MB';
SELECT verdicts('iterate t = π src -> m (σ src <= 20 path) then π a (γ m; max(m + w) -> a (t × roads)) times 2; t',
                'SELECT generate_series(1, 20) + 2 * 99');
RESET temp_file_limit;

-- What an iteration reads does not grow with the tables, nor with the rows so far.
CREATE FUNCTION pairs(query text) RETURNS numeric LANGUAGE sql
RETURN (SELECT sum((round -> 'pairs')::int) FROM jsonb_array_elements(run(query, 0) -> 'rounds') round);
CREATE TABLE numbers AS SELECT generate_series(1, 200000) AS id;
CREATE INDEX ON numbers (id);
CREATE INDEX ON path (src);
ANALYZE numbers, path;
SELECT name, verdicts(query, 'SELECT generate_series(1, 60)'), pairs(query) < 6000
FROM (VALUES ('range', 'recursive t = π 1 -> n {()} ∪ π id (σ n < 60 t ⋈ id > n and id < n + 2 numbers); t'),
             ('one of two tables', 'recursive t = π 1 -> n {()}
                                        ∪ π id ((σ n < 60 t ⋈ id = n + 1 numbers) ▷ src = -id path); t'),
             ('three atoms', 'datalog { a(1). b(y) :- a(x), path(x, y). c(x) :- b(x).
                                        a(y) :- a(x), path(x, y), b(y), c(y), x < 60. ?- a(x). }')) x (name, query);

-- Repeats do not multiply within a step: along joins, through unions between them, or by sharing.
CREATE TABLE link AS
SELECT a AS src, b AS dst FROM generate_series(1, 8) a, generate_series(1, 8) b
UNION ALL SELECT i, -i FROM generate_series(100, 5000) i;
ANALYZE link;
SET temp_file_limit = '16MB';
SELECT name, verdict(query, query, 'text'), pairs(query) < 200000
FROM (VALUES ('joins', 'SELECT DISTINCT dst n FROM h%s JOIN link ON n = src'),
             ('unions', 'SELECT DISTINCT n FROM (SELECT dst n FROM h%s JOIN link ON n = src UNION ALL SELECT 2) u'),
             ('sharing', 'SELECT DISTINCT n FROM (TABLE h%1$s UNION ALL TABLE h%1$s
                                                  UNION ALL TABLE h%1$s UNION ALL TABLE h%1$s) u')) x (name, level),
     LATERAL (SELECT format('WITH RECURSIVE r (n) AS (SELECT 1 UNION (WITH h0 AS (TABLE r), %s TABLE h9)) TABLE r',
                            string_agg(format('h%s AS (%s)', i, format(level, i - 1)), ', '))
              FROM generate_series(1, 9) i) y (query);
SELECT verdict(query, 'SELECT generate_series(1, 8)', 'text'), pairs(query) < 200000
FROM (SELECT 'h0 = t; recursive t = π 1 -> n {()} ∪ π dst (h20 ⋈ n = src link); '
             || string_agg(format('h%s = h%s ∪ σ n > -%1$s h%2$s; ', i, i - 1), '') || 't'
      FROM generate_series(1, 20) i
      UNION ALL
      VALUES ('datalog { p(1). p(h) :- p(a), link(a, b), link(b, c), link(c, d), link(d, e),
                                       link(e, f), link(f, g), link(g, h). ?- p(x). }')) x (query);
RESET temp_file_limit;

-- A set of wide rows does not write all that it has had in each iteration.
CREATE TABLE wide AS
SELECT i, (SELECT string_agg(md5(i || ' ' || j), '') FROM generate_series(1, 100) j) AS s
FROM generate_series(1, 60) i;
ANALYZE wide;
\set wide 'WITH RECURSIVE r (s, i) AS (SELECT s, i FROM wide UNION SELECT r.s, w.i FROM r JOIN wide w ON w.i = r.i + 1) SELECT count(*), sum(length(s)) FROM r'
SET work_mem = '64kB';
SELECT verdict(:'wide', :'wide', 'text'), (run(:'wide', 0) -> 'blocks_written')::int < 15000;
RESET work_mem;

-- PageRank, in whole millionths, which add up alike in any order.
CREATE TABLE ranks AS SELECT src AS node, 1000000::bigint AS rank FROM roads UNION SELECT dst, 1000000 FROM roads;
CREATE VIEW degrees AS SELECT src, count(*) AS degree FROM roads GROUP BY src;
DO $$
BEGIN
    FOR i IN 1..5 LOOP
        UPDATE ranks SET rank = 150000 + coalesce(received, 0) * 85 / 100
        FROM ranks own LEFT JOIN (
            SELECT dst, sum(rank / degree)::bigint AS received
            FROM ranks JOIN roads ON node = src JOIN degrees USING (src) GROUP BY dst) t ON own.node = dst
        WHERE ranks.node = own.node;
    END LOOP;
END $$;
SELECT verdicts($$bag {
    nodes = δ (π src -> node roads ∪ π dst roads);
    iterate r = π node, 1000000 -> rank nodes
    then γ node; 150000 + sum(share)::bigint * 85 / 100 -> rank
         (π dst -> node, rank / degree -> share (r ⋈ node = src (roads ⋈ degrees)) ∪ π node, 0 nodes)
    times 5;
    r }$$, 'TABLE ranks');

-- Memory does not grow with the iterations, nor with the rows that a set has had.
SET work_mem = '256kB';
SELECT name, (run(format(query, 200000), 0) -> 'peak_memory')::float8
             < 1.5 * (run(format(query, 20000), 0) -> 'peak_memory')::float8
FROM (VALUES ('set', 'recursive t = π 1::numeric -> n {()} ∪ π n + 1 (σ n < %s t); γ count(*) (t)'),
             ('min', 'recursive t = γ min(n) -> n (π %s::numeric -> n {()} ∪ π n - 1 (σ n > 0 t)); t'),
             ('iterate', 'iterate t = π 1::numeric -> n {()} then γ sum(n) + 1 (t) times %s; t')) x (name, query);

-- An endless one meets temp_file_limit, or the time limit.
SET temp_file_limit = '1MB';
SELECT s.outcome FROM unnest(ARRAY[
    'recursive t = π 1::numeric -> n {()} ∪ π 2 * n t ∪ π 2 * n + 1 t; γ count(*) (t)',
    'bag { recursive t = π 1 -> n {()} ∪ t ∪ t; γ count(*) (t) }']) query,
    summary(eval(query), 'text') s (outcome text, message text);
RESET temp_file_limit;
SET statement_timeout = '200ms';
SELECT * FROM ds_eval('bag { recursive t = {()} ∪ t; γ count(*) (t) }');
SET statement_timeout = '1min';
SELECT count(*) FROM pg_ls_tmpdir() WHERE name ~ ('^pgsql_tmp' || pg_backend_pid() || '\.');

DROP SCHEMA loops CASCADE;
