-- Each setting turns off its own shortcut, and no other.
\set schema shortcuts
\i test/sql/begin.sql

-- Half of r has hot = 0.
CREATE TABLE r (id int PRIMARY KEY, k int, hot int);
CREATE TABLE few (k int PRIMARY KEY, v int);
CREATE TABLE many (hot int PRIMARY KEY, u int);
INSERT INTO r SELECT i, i % 3000, i % 2 * i FROM generate_series(1, 30000) i;
INSERT INTO few SELECT i, i % 3 FROM generate_series(1, 100) i;
INSERT INTO many SELECT i, i FROM generate_series(0, 20000) i;
ANALYZE r, few, many;

CREATE TABLE query (id serial, algebra text, native text);
INSERT INTO query (algebra, native) VALUES
    ('r ⋈ few', 'SELECT id, k, hot, v FROM r JOIN few USING (k)'),
    ('r ⋉ few', 'SELECT * FROM r WHERE k IN (SELECT k FROM few)'),
    ('γ k; count(*) (r)', 'SELECT k, count(*) FROM r GROUP BY k'),
    ('π k (r)', 'SELECT DISTINCT k FROM r'),
    ('r ▷ many', 'SELECT * FROM r WHERE hot NOT IN (SELECT hot FROM many)');

CREATE VIEW taken AS
SELECT string_agg(DISTINCT shortcut #>> '{}', ', ') FROM query,
     jsonb_path_query(run(algebra, 2), '$.rounds[*].shortcuts[*]') shortcut;
CREATE FUNCTION figure(algebra text, name text) RETURNS jsonb LANGUAGE sql
RETURN run(algebra, 2) #> ARRAY['rounds', '0', name];

TABLE taken;
SELECT figure('r ⋈ few', 'shuffled');

-- A filter goes upstream through an earlier round, which then makes few of its 30,000 pairs.
SELECT figure('(γ k; count(*) -> n (r)) ⋈ few', 'pairs')::int < 3000;

-- A combiner quits where no key repeats.
SET work_mem = '64kB';
SELECT figure('γ id + 0 -> g; count(*) (r)', 'shortcuts');
RESET work_mem;

SET dsquery.enable_bloom_filter = off;
TABLE taken;
SELECT figure('r ⋈ few', 'sieved'), figure('r ⋈ few', 'pairs');
RESET dsquery.enable_bloom_filter;

SET dsquery.enable_combiner = off;
TABLE taken;
SELECT figure('γ k; count(*) (r)', 'shuffled'), figure('π k (r)', 'shuffled');
RESET dsquery.enable_combiner;

SET dsquery.enable_hot_key_split = off;
TABLE taken;
RESET dsquery.enable_hot_key_split;

SET dsquery.enable_replication = off;
TABLE taken;
SELECT figure('r ⋈ few', 'shuffled') = figure('r ⋈ few', 'pairs');

SET dsquery.enable_bloom_filter = off;
SET dsquery.enable_combiner = off;
SET dsquery.enable_hot_key_split = off;
TABLE taken;
SELECT algebra, verdict(algebra, native, 'text') FROM query ORDER BY id;

DROP SCHEMA shortcuts CASCADE;
