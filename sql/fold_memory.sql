-- A reducer holds its budget and one key's states, and a constant for each aggregate.
\set schema fold_memory
\i test/sql/begin.sql

CREATE FUNCTION megabytes(algebra text) RETURNS numeric LANGUAGE sql
RETURN (run(algebra, 0) -> 'peak_memory')::numeric / 1024 / 1024;

-- A list of so many, with 1, 2, ... in place of %s.
CREATE FUNCTION calls(pattern text, count int) RETURNS text LANGUAGE sql
RETURN (SELECT string_agg(format(pattern, i), ', ') FROM generate_series(1, count) i);

CREATE FUNCTION grouped(groups text, calls text, source text, bound numeric) RETURNS text
LANGUAGE sql
RETURN concat_ws(', ',
    verdict(format('γ %s; %s (%s)', groups, calls, source),
            format('SELECT %s, %s FROM %s GROUP BY %1$s', groups, calls, source), 'text'),
    (SELECT CASE WHEN peak < bound THEN 'in bounds' ELSE round(peak) || 'MB' END
     FROM megabytes(format('γ %s; %s (%s)', groups, calls, source)) peak));

CREATE TABLE r (id int PRIMARY KEY, k int);
INSERT INTO r SELECT i, i FROM generate_series(1, 600) i;
CREATE TABLE two (a int PRIMARY KEY, b int);
INSERT INTO two VALUES (1, 1), (2, 1);
ANALYZE r, two;
SET work_mem = '64kB';

-- Many small states, each of which takes a kilobyte.
SELECT grouped('k', calls('string_agg(id::text, ''%s'')', 50), 'r', 10);

-- Large states: from the start, after many small ones, and before any input.
CREATE FUNCTION grow(text, int) RETURNS text LANGUAGE sql PARALLEL SAFE
RETURN concat($1, repeat('x', $2));
CREATE AGGREGATE bulk(int) (sfunc = grow, stype = text, combinefunc = textcat,
                            parallel = safe);
SELECT repeat('x', 50000) AS ballast \gset
CREATE AGGREGATE ballast(text) (sfunc = textcat, stype = text, initcond = :'ballast');
CREATE AGGREGATE expanded(text) (sfunc = array_append, stype = text[]);
SELECT grouped('k', 'length(bulk(50000))', 'r', 3);
SELECT grouped('k', 'length(bulk(CASE WHEN id > 560 THEN 500000 ELSE 0 END))', 'r', 6);
SELECT grouped('k', 'length(ballast(id::text) filter (where id % 9 = 0))', 'r', 3);
SELECT grouped('k', 'cardinality(expanded(repeat(''x'', 50000)))', 'r', 3);

-- A label for each aggregate, a sorter for each, and a column and a filter for each.
SELECT grouped('b', calls('count(distinct a + %s)', 100), 'two', 15);
SELECT grouped('k % 7', calls('array_agg(id order by id %% %s, id)', 30), 'r', 10);
SELECT calls('a + %1$s AS c%1$s', 200) AS columns \gset
CREATE TABLE wide AS SELECT a, b, :columns FROM two;
ALTER TABLE wide ADD PRIMARY KEY (a);
SELECT grouped('b', calls('sum(c%1$s) filter (where c%1$s > 99)', 200), 'wide', 40);

-- Many registers.  An automaton fills them as it reads, and a transducer as it emits.
CREATE TABLE long AS SELECT i AS id, repeat(md5(i::text), 30) AS s FROM generate_series(1, 1000) i;
ALTER TABLE long ADD PRIMARY KEY (id);
ANALYZE long;
RESET work_mem;
SELECT verdict(machine, 'SELECT id FROM long'), megabytes(machine) < 12
FROM unnest(ARRAY[
    'automaton copy(id) {
        map long(id, s) -> <id : v(s)>; registers %s;
        in start on v(s) -> full, %s;
        in full emit answer(id); }',
    'transducer copy(id) {
        map long(id, s) -> <id : v(s)>; registers %s;
        first pass { }
        second pass { in start on v(s) -> start, %s, emit answer(id); } }']) reducer,
    format('machine { %s result answer; }',
           format(reducer, calls('r%s', 40), calls('r%s := s', 40))) machine;

DROP SCHEMA fold_memory CASCADE;
