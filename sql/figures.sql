-- Keys, loads and replication rates are the paper's.
\set schema figures
\i test/sql/begin.sql

-- Key 7 gets 50 pairs, and only one table has it.
CREATE TABLE a (x int, y int, PRIMARY KEY (x, y));
CREATE TABLE b (y int PRIMARY KEY);
INSERT INTO a SELECT i, 7 FROM generate_series(1, 50) i;
INSERT INTO a SELECT i, 100 + i FROM generate_series(1, 20) i;
INSERT INTO a VALUES (1, 1);
INSERT INTO b VALUES (1), (2);

-- Half of r has k = 0, which s lacks.
CREATE TABLE r (id int PRIMARY KEY, k int NOT NULL, w text);
CREATE TABLE s (k int PRIMARY KEY);
INSERT INTO r SELECT i, i % 2 * i, nullif(md5(pick(i, 1, 6000)::text), md5('5'))
FROM generate_series(1, 12000) i;
INSERT INTO s SELECT i * 3 FROM generate_series(1, 5000) i;
ANALYZE a, b, r, s;

-- keys is a query with a row for each pair of the first round: its key.
CREATE TABLE query (id serial, algebra text, keys text);
INSERT INTO query (algebra, keys) VALUES
    ('a ⋈ b', 'SELECT y FROM a UNION ALL TABLE b'),
    ('a ⋉ b', 'SELECT y FROM a UNION ALL TABLE b'),
    ('a ▷ b', 'SELECT y FROM a UNION ALL TABLE b'),
    ('b ⟕ a', 'SELECT y FROM a UNION ALL TABLE b'),
    ('a ⟗ b', 'SELECT y FROM a UNION ALL TABLE b'),
    ('a × ρ z ← y (b)', 'SELECT 1 FROM a UNION ALL SELECT 1 FROM b'),
    ('π y (a)', 'SELECT y FROM a'),
    ('b − ρ y ← k (s)', 'TABLE b UNION ALL TABLE s'),
    ('b ∩ ρ y ← k (s)', 'TABLE b UNION ALL TABLE s'),
    ('γ y; sum(x) (a)', 'SELECT y FROM a'),
    ('γ sum(x) (a)', 'SELECT 1 FROM a'),
    ('r ⋈ s', 'SELECT k FROM r UNION ALL TABLE s'),
    ('r ▷ s', 'SELECT k FROM r UNION ALL TABLE s'),
    ('π w (r)', 'SELECT w FROM r'),
    ('γ w, k; count(*) (r)', 'SELECT (w, k) FROM r');

-- The figures, if the round and its reducer have SQL's with 0 and 2 workers.
CREATE FUNCTION judge(algebra text, keys text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    theirs text;
    ours text;
BEGIN
    EXECUTE format('SELECT concat_ws('' '', sum(n), count(*), max(n))
                    FROM (SELECT count(*) n FROM (%s) p(k) GROUP BY k) t', keys) INTO theirs;
    SELECT string_agg(DISTINCT concat_ws(' ', f -> 'pairs', f -> 'keys', f -> 'largest_load'), ', ')
    INTO ours
    FROM unnest('{0, 2}'::int[]) workers, run(algebra, workers) report,
         unnest(ARRAY[report #> '{rounds, 0}', report #> '{rounds, 0, reducers, 0}']) f;
    RETURN CASE WHEN ours = theirs THEN ours ELSE format('WRONG: %s for %s', ours, theirs) END;
END $$;

SET dsquery.plan = literal;
SELECT algebra, judge(algebra, keys) FROM query ORDER BY id;

-- Of the shortcuts, only a Bloom filter keeps pairs from being made.  Nor does spilling.
RESET dsquery.plan;
SET dsquery.enable_bloom_filter = off;
SELECT algebra, verdict FROM query, judge(algebra, keys) verdict WHERE verdict LIKE 'WRONG%';
SET work_mem = '64kB';
SELECT algebra, verdict FROM query, judge(algebra, keys) verdict
WHERE verdict LIKE 'WRONG%' AND id > 11;
RESET work_mem;
RESET dsquery.enable_bloom_filter;

-- The text has the same, and the trace a bag for each key.
SET dsquery.plan = literal;
SELECT trim(line) FROM ds_explain('a ⋉ b', true) t, string_to_table(t, E'\n') line
WHERE line ~ 'Mapped|Reduced';
SELECT count(*) FROM ds_explain('a ⋉ b', true, 'trace') t, regexp_matches(t, ' : \{', 'g');

-- A trace shows configurations: each state with the registers and families.
CREATE TABLE stored (d text, s text, PRIMARY KEY (d, s));
INSERT INTO stored VALUES ('a', 's1'), ('a', 's2');
CREATE FUNCTION lines(query text, format text, pattern text) RETURNS SETOF text LANGUAGE sql
AS $$ SELECT trim(line) FROM ds_explain(query, format => format) t,
      string_to_table(t, E'\n') line WHERE line ~ pattern $$;
SELECT lines($$machine { automaton red(d) { map stored(d, s) -> <d : v(s)>; registers r;
    in q0 on v(s) -> q1, r := s; in q1 on v(s) if s <> r -> q2; in q2 emit o(d); }
    result o; }$$, 'trace', '-v');
SELECT lines($$machine { transducer red(d) { map stored(d, s) -> <d : v(s)>;
    registers r; family f holds 2 v(s);
    first pass { in q0 on v -> q1; }
    second pass { in q1 on v(s) -> q1, r := s, hold in f, emit o(d); } }
    result o; }$$, 'trace', '-v');

-- Mappers use their reducer's names, in the picture and in the text.
CREATE TABLE arc (src int, dst int, PRIMARY KEY (src, dst));
CREATE TABLE broad (c1 int PRIMARY KEY, gone int, c2 int, c3 int, c4 int, c5 int, c6 int, x int);
ALTER TABLE broad DROP gone;
SET dsquery.plan = rounds;
SELECT lines(query, format, '<.* : |joiner|result ?\(')
FROM unnest(ARRAY['calculus { x, y, z | arc(x, y) and arc(y, z) and x <> 2 }',
                  'ρ x ← src, y ← dst (arc) ⋈ ρ y ← src, z ← dst (arc)',
                  'SELECT x, b.dst AS z FROM arc a (x, y) JOIN arc b ON y = b.src',
                  'ρ x ← dst (arc) ⋉ x = c1 σ y > 0 (ρ y ← x (broad))']) query,
     unnest('{dot, text}'::text[]) format;
SET dsquery.plan = literal;

-- A total reducer has its key without pairs.
SELECT f -> 'keys', f -> 'largest_load'
FROM jsonb_path_query(run('γ count(*) (σ x < 0 (a))', 2), '$.rounds[last]') f;

--
-- A fact counts once, however many pairs it makes.
--
CREATE TABLE g (src int, dst int, PRIMARY KEY (src, dst));
CREATE TABLE keyless (src int, dst int);
CREATE TABLE doc (id int PRIMARY KEY, body text);
INSERT INTO g VALUES (1, 2), (2, 3), (3, 1), (3, 4), (2, 5);
INSERT INTO keyless TABLE g;
INSERT INTO doc VALUES (1, 'a b c'), (2, 'd e f');
TRUNCATE query;
INSERT INTO query (keys, algebra) VALUES
    ('Lemma 16', $$machine { joiner m(y) { map g(x, y) -> <y : b(x)>; map g(y, z) -> <y : a(z)>;
        join b(x) with a(z); emit p(x, z); } result all p; }$$),
    ('without a key', $$machine { joiner m(y) { map keyless(x, y) -> <y : b(x)>;
        map keyless(y, z) -> <y : a(z)>; join b(x) with a(z); emit p(x, z); } result all p; }$$),
    ('two reducers', $$machine {
        fold f(x) { map g(x, y) -> <x : v(y)>; on v(z) compute count(*) as n; emit o(x, n); }
        fold h(y) { map g(x, y) -> <y : v(x)>; on v(z) compute count(*) as n; emit p(y, n); }
        joiner m(x) { map o(x, n) -> <x : b(n)>; map p(x, k) -> <x : a(k)>;
        join b(n) with a(k); emit q(x, n, k); } result all q; }$$),
    ('self-join', 'ρ v ← dst (g) ⋈ ρ v ← src (g)'),
    ('one side selected', 'ρ v ← dst σ src = 3 (g) ⋈ ρ v ← src (g)'),
    ('inline', 'edge = {src, dst
        1, 2
        2, 3}; ρ v ← dst (edge) ⋈ ρ v ← src (edge)'),
    ('word count', $$γ regexp_split_to_table(body, ' ') → w; count(*) (doc)$$),
    ('shares', $$machine { let c(src % 2 as i, generate_series(0, 3) as k) from g;
        fold f(i, k) { map c(i, k) -> <(i, k) : v(k)>; on v(z) compute count(*) as n;
        emit o(i, k, n); } result all o; }$$),
    ('a round''s output', 'v = γ src; max(dst) → dst (g); ρ x ← dst (v) ⋈ ρ x ← src (v)');
CREATE VIEW rates AS
SELECT keys, f -> 'round' AS round, string_agg(DISTINCT concat_ws(
    ' ', f -> 'input_rows', f -> 'pairs', f -> 'replication_rate'), ', ')
FROM query, unnest('{0, 2}'::int[]) workers,
     jsonb_path_query(run(algebra, workers), '$.rounds[*]') f
GROUP BY id, 1, 2 ORDER BY id, 2;
TABLE rates;
RESET dsquery.plan;
SET dsquery.enable_bloom_filter = off;
TABLE rates;
RESET dsquery.enable_bloom_filter;

-- Rows that are stopped in a scan or before an earlier round are no input.  Those that were made are.
CREATE TABLE many AS SELECT i AS k, i AS v FROM generate_series(1, 20000) i;
CREATE TABLE few AS SELECT generate_series(1, 100) AS k;
ANALYZE many, few;
SELECT f -> 'input_rows' AS input_rows, f -> 'pairs' AS pairs, f -> 'sieved' AS sieved
FROM unnest(ARRAY['many ⋈ few', 'γ k; count(*) → n (many) ⋈ few',
                  'γ k; max(v) → v (many) ⋈ ρ v ← k (few)']) algebra,
     jsonb_path_query(run(format('bag { %s }', algebra), 0), '$.rounds[last]') f;

-- A loop's pairs count once, though each of six iterations meets the five that do not vary.
CREATE TABLE chain AS SELECT i AS src, i + 1 AS dst FROM generate_series(1, 5) i;
SET dsquery.plan = literal;
SELECT f -> 'pairs' AS pairs, f -> 'shuffled' AS shuffled, f #> '{processes, 0, reduced}' AS reduced
FROM jsonb_path_query(run('recursive walk = π 1 → n {()} ∪ π dst (walk ⋈ n = src chain); walk', 0),
                      '$.rounds[1]') f;
RESET dsquery.plan;

--
-- No count depends on rows that a policy hides.  An estimate goes by the table's size.
--
CREATE ROLE regress_ds_figures;
CREATE TABLE secret (id int PRIMARY KEY, k int, visible boolean);
INSERT INTO secret SELECT i, i % 500, i % 2 = 0 OR i < 100 FROM generate_series(1, 12000) i;
ALTER TABLE secret ENABLE ROW LEVEL SECURITY;
CREATE POLICY visible ON secret USING (visible);
GRANT SELECT ON secret, s TO regress_ds_figures;
ANALYZE secret;
CREATE FUNCTION seen() RETURNS text LANGUAGE sql SET role = regress_ds_figures AS $$
    SELECT string_agg((f - 'ms' - 'estimated')::text, '') FROM
        unnest('{secret ⋈ s, s ▷ secret, γ k; count(*) (secret)}'::text[]) algebra,
        jsonb_path_query(run(algebra, 0), '$.rounds[*].reducers[*]') f
$$;
SELECT md5(seen()) AS before \gset
UPDATE secret SET k = 3 WHERE NOT visible;
SELECT md5(seen()) = :'before';

DROP SCHEMA figures CASCADE;
DROP ROLE regress_ds_figures;
