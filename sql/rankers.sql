-- Rankers, and the transducer that UNION ALL becomes, as written machines.
\set schema rankers
\i test/sql/begin.sql

CREATE TABLE r (a int PRIMARY KEY, k int, v int, w text, n numeric, m money, x xid, j json,
                z int DEFAULT 0);
INSERT INTO r
SELECT i, nullif(pick(i, 1, 9000), 7), nullif(pick(i, 2, 40), 3), md5(pick(i, 3, 5000)::text),
       round(pick(i, 4, 50), i % 3), pick(i, 5, 3000), pick(i, 6, 300)::text::xid, to_json(i % 5)
FROM generate_series(1, 30000) i;
ANALYZE r;

-- key and value are lists of r's columns.
CREATE FUNCTION ranker(key text, value text, clauses text, emitted text)
RETURNS text LANGUAGE sql
RETURN format('machine { ranker top(%1$s) { map r -> <(%1$s) : it(%2$s)>; rank it(%2$s) %3$s;
                                            emit t(%4$s); } result all t; }',
              key, value, clauses, emitted);

--
-- Without a key, it is SQL's LIMIT.  The second verdict is of the machine as printed.
--
CREATE FUNCTION printed(query text) RETURNS text LANGUAGE sql
RETURN (SELECT string_agg(line, E'\n') FROM ds_explain(query, format => 'machine') line);

CREATE TABLE whole (id serial, emitted text, clauses text, native text);
INSERT INTO whole (emitted, clauses, native) VALUES
    ('a, w', 'order by w, a limit 10', NULL),
    ('a, v', 'order by v desc, a offset 700 limit 25', NULL),
    ('a, v', 'order by v nulls first, a desc limit 3 offset 2', NULL),
    ('a, w', 'order by w using ~>~, a limit 4', NULL),
    ('a', 'order by a offset 29998', NULL),
    ('a', 'order by a offset 30000 limit 1', NULL),
    ('a', 'order by a limit 0', NULL),
    ('a', 'order by a offset null limit null', NULL),
    ('a', 'order by a offset 29990 limit 9223372036854775807', NULL),
    ('a', 'order by a limit length(current_schema)', NULL),
    ('a', 'order by a limit 2.6', NULL),
    ('a', 'order by a limit -1', NULL),
    ('a', 'order by a offset -1 limit -1', NULL),
    ('a, v', 'order by v limit 1 with ties', 'ORDER BY v FETCH FIRST 1 ROW WITH TIES'),
    ('a, v', 'order by v desc limit 1 with ties', 'ORDER BY v DESC FETCH FIRST 1 ROW WITH TIES'),
    ('a, n', 'order by n limit 900 with ties', 'ORDER BY n FETCH FIRST 900 ROWS WITH TIES'),
    ('v', 'order by v offset 5 limit 2 with ties', 'ORDER BY v OFFSET 5 FETCH FIRST 2 ROWS WITH TIES'),
    ('v', 'order by v offset 5 limit 0 with ties', 'ORDER BY v OFFSET 5 FETCH FIRST 0 ROWS WITH TIES'),
    ('z', 'limit 2000', NULL),
    ('z', 'offset 29000 limit 2000', NULL),
    ('z', 'offset 10', NULL),
    ('z', 'offset 10 limit 1 with ties', 'OFFSET 10');
CREATE VIEW wholes AS
SELECT clauses, machine, query
FROM whole, format('SELECT %s FROM r %s', emitted, coalesce(native, clauses)) query,
     ranker('', 'a, v, w, n, z', clauses, emitted) machine
ORDER BY id;
SELECT clauses, verdict(machine, query, 'text'), verdict(printed(machine), query, 'text') FROM wholes;

--
-- With a key.  money has no hash function, and xid no order.
--
CREATE TABLE keyed (id serial, key text, value text, clauses text, emitted text, native text);
INSERT INTO keyed (key, value, clauses, emitted, native) VALUES
    ('k', 'a, v', 'order by v desc, a limit 1', 'k, a',
     'SELECT DISTINCT ON (k) k, a FROM r ORDER BY k, v DESC, a'),
    ('k', 'a, w', 'order by w, a offset 1 limit 2', 'k, a, w',
     'SELECT k, a, w FROM (SELECT *, row_number() OVER (PARTITION BY k ORDER BY w, a) i FROM r) t
      WHERE i IN (2, 3)'),
    ('k', 'a, v', 'order by v limit 2 with ties', 'a',
     'SELECT a FROM (SELECT a, rank() OVER (PARTITION BY k ORDER BY v) i FROM r) t WHERE i <= 2'),
    ('w, v', 'a', 'order by v, a desc limit 1', 'a', 'SELECT max(a) FROM r GROUP BY w, v'),
    ('n', 'a', 'order by a limit 1', 'n, a', 'SELECT DISTINCT ON (n) n, a FROM r ORDER BY n, a'),
    ('m', 'a', 'order by a limit 1', 'm, a', 'SELECT m, min(a) FROM r GROUP BY m'),
    ('x', 'a', 'order by a limit 1', 'a', 'SELECT min(a) FROM r GROUP BY x'),
    ('k', 'a', 'order by a limit 0', 'a', 'SELECT a FROM r WHERE false'),
    ('w, k', 'j', 'limit 1', 'w, k', 'SELECT DISTINCT w, k FROM r'),
    ('k', 'j', 'offset 1 limit 2', 'k',
     'SELECT k FROM (SELECT k, row_number() OVER (PARTITION BY k) i FROM r) t WHERE i IN (2, 3)');
CREATE VIEW keyeds AS
SELECT key, clauses, ranker(key, value, clauses, emitted) AS machine, native FROM keyed ORDER BY id;
SELECT key, clauses, verdict(machine, native, 'text') FROM keyeds;

-- The same in the least memory, and without the leader.
SET work_mem = '64kB';
SET hash_mem_multiplier = 1;
SET parallel_leader_participation = off;
SELECT clauses, verdict
FROM (TABLE wholes UNION ALL SELECT clauses, machine, native FROM keyeds) t,
     verdict(machine, query, 'text')
WHERE verdict LIKE 'WRONG%';
SELECT (run(ranker('w, v', 'a', 'order by a limit 1', 'a'), 0) -> 'blocks_written')::int > 0;
RESET work_mem;
RESET hash_mem_multiplier;
RESET parallel_leader_participation;

-- If any rows will do, few are shuffled.  For none, the input is not even read.
SET dsquery.enable_early_stop = off;
SELECT clauses, round -> 'pairs', round -> 'shuffled'
FROM unnest('{offset 2 limit 3, order by a limit 0}'::text[]) clauses,
     jsonb_path_query(run(ranker('', 'a', clauses, 'a'), 0), '$.rounds[0]') round;
RESET dsquery.enable_early_stop;

-- One process takes the rows as they come, and hands them over as they came.
CREATE TABLE series AS SELECT generate_series(1, 30000) a;
SET max_parallel_workers_per_gather = 0;
SELECT count(*), bool_and(a = i + 100)
FROM (SELECT a, row_number() OVER () i
      FROM ds_eval('machine { ranker n { map all series -> it(a); rank it(a) offset 100 limit 20000;
                                         emit t(a); } result all t; }')) t;
RESET max_parallel_workers_per_gather;

-- With a key, a bad limit is an error only if there is a key.
SELECT verdict(format('machine { ranker n(k) { map r -> <k : it> where a < %s; rank it limit -1;
                                               emit t(k); } result all t; }', below),
               format('SELECT k FROM r, LATERAL (SELECT r.a LIMIT -1) t WHERE r.a < %s', below))
FROM unnest('{0, 5}'::int[]) below;

--
-- A later round's Bloom filter may stop a ranker's keys, but not its values.
--
CREATE TABLE few (c int PRIMARY KEY);
INSERT INTO few SELECT generate_series(1, 9000, 90);
ANALYZE few;
SELECT verdict(machine, format('SELECT k, a FROM (SELECT k, min(a) a FROM r GROUP BY k) t
                                WHERE %s IN (TABLE few)', sieved)),
       jsonb_path_query(run(machine, 0), '$.rounds[0].pairs')::int < 30000
FROM unnest('{k, a}'::text[]) sieved, format('machine {
    ranker top(k) { map r -> <k : it(a)>; rank it(a) order by a limit 1; emit t(k, a); }
    joiner j(c) { map t(k, a) -> <%s : l(k, a)>; map few -> <c : r>; join l(k, a) with r; emit u(k, a); }
    result all u; }', sieved) machine;

--
-- A transducer with one label needs no shuffle, and lets a Bloom filter through.
--
\set bag 'transducer bag { map r -> it(k); map r -> it(v); second pass { in s on it(y) -> s, emit t(y); } }'
\set union 'machine {' :bag 'result all t; }'
\set joined 'machine {' :bag 'joiner j(c) { map t(y) -> <y : l(y)>; map few -> <c : r>; join l(y) with r; emit u(y); } result all u; }'
SELECT verdict(:'union', 'SELECT k FROM r UNION ALL SELECT v FROM r'),
       verdict(printed(:'union'), 'SELECT k FROM r UNION ALL SELECT v FROM r'),
       verdict(:'joined', 'SELECT * FROM (SELECT k FROM r UNION ALL SELECT v FROM r) t
                           WHERE k IN (TABLE few)');
SELECT round -> 'pairs', round -> 'shuffled', round -> 'emitted'
FROM jsonb_path_query(run(:'union', 2), '$.rounds[0]') round;
SELECT jsonb_path_query(run(:'joined', 0), '$.rounds[0].pairs')::int < 30000;

--
-- In words.
--
CREATE TABLE small (k text, v int, PRIMARY KEY (k, v));
INSERT INTO small VALUES ('a', 1), ('a', 2), ('a', 3), ('b', 5), ('b', 4);
\set small 'machine { ranker top(k) { map small -> <k : it(v)>; rank it(v) order by v desc offset 1 limit 1 with ties; emit t(k, v); } result all (v) hiding (k) from t order by k using ~>~; }'
SELECT * FROM ds_eval(:'small');
SELECT * FROM ds_explain(:'small', format => 'trace');
SELECT printed(:'small'), printed(printed(:'small')) = printed(:'small');
SELECT jsonb_path_query(run(:'small', 0), '$.rounds[0].reducers[0].rules');
SELECT * FROM ds_explain(:'small', format => 'dot') line WHERE line LIKE '%rank%it%';
SELECT * FROM ds_explain(:'small', format => 'spark');

-- In a view.
CREATE VIEW stored AS SELECT * FROM ds_eval('machine {
    ranker top(k) { map small -> <k : it(v)>; rank it(v) order by v desc limit 1 + 1; emit t(k, v); }
    result all (v) hiding (k) from t order by k desc, v; }');
ALTER TABLE small RENAME v TO renamed;
TABLE stored;
ALTER TABLE small RENAME renamed TO v;
CREATE VIEW refused AS SELECT * FROM ds_eval(:'small');

--
-- Mistakes.
--
\set VERBOSITY terse
SELECT count(*) FROM ds_explain(ranker('k', 'j', 'order by j', 'k'));
SELECT count(*) FROM ds_explain(ranker('k', 'a', 'order by a using =', 'k'));
SELECT count(*) FROM ds_explain(ranker('k', 'a', 'limit a', 'k'));
SELECT count(*) FROM ds_explain(ranker('k', 'a', 'limit true', 'k'));
SELECT count(*) FROM ds_explain(ranker('k', 'a', 'limit random()', 'k'));
SELECT count(*) FROM ds_explain(ranker('k', 'a', '; rank it', 'k'));
SELECT count(*) FROM ds_explain('machine { ranker n { map r -> it; emit t; } result t; }');
SELECT count(*) FROM ds_explain('machine { ranker n { map r -> it; map r -> other; rank it; emit t; } result t; }');
SET dsquery.model = dst;
SELECT count(*) FROM ds_explain(:'small');
RESET dsquery.model;

DROP SCHEMA rankers CASCADE;
