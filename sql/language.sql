-- The language: the cases of test/language, however they are pasted, and the limits.
\set schema language
\set worker_counts '{0, 1}'
\i test/sql/begin.sql
\set ECHO none
\i test/language/schema.sql
\set ECHO all

CREATE TABLE lines (line jsonb);
\copy lines FROM 'test/language/cases.jsonl' (FORMAT csv, QUOTE e'\1', DELIMITER e'\2')
CREATE TABLE cases AS
SELECT c.* FROM lines, jsonb_to_record(line) c(id text, algebra text, sql text, ordered bool);
TRUNCATE lines;
\copy lines FROM 'test/language/errors.jsonl' (FORMAT csv, QUOTE e'\1', DELIMITER e'\2')

-- The column names and the rows, with numbers compared by value.
CREATE FUNCTION answer(query text, ordered bool) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    result jsonb;
BEGIN
    EXECUTE format('SELECT jsonb_agg(r %s) FROM (
                        SELECT (SELECT jsonb_agg(jsonb_build_array(key, value))
                                FROM json_each(row_to_json(t.*))) AS r FROM (%s) t) t',
                   CASE WHEN NOT ordered THEN 'ORDER BY r' END, query) INTO result;
    RETURN coalesce(result, '[]');
END $$;
ALTER TABLE cases ADD wanted jsonb;
UPDATE cases SET wanted = answer(sql, ordered);

-- Each check prints how many cases it tried, and those that failed.
CREATE FUNCTION failures(test text) RETURNS TABLE (tried bigint, failed text)
LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY EXECUTE format('SELECT count(*), string_agg(id, '' '')
                                 FILTER (WHERE (%s) IS NOT TRUE) FROM cases', test);
END $$;

SET min_parallel_table_scan_size = 0;
SET max_parallel_workers_per_gather = 2;
SELECT * FROM failures('answer(eval(algebra), ordered) = wanted');
SET max_parallel_workers_per_gather = 0;
SELECT * FROM failures('answer(eval(algebra), ordered) = wanted');
SELECT * FROM failures('answer(ds_sql(algebra), ordered) = wanted');
SELECT * FROM failures('(ds_compare(algebra)).equal');
SELECT * FROM failures('(ds_compare(algebra, sql)).equal');
SELECT * FROM failures($$ ds_holds(algebra) = (wanted <> '[]') $$);
SELECT * FROM failures('answer(eval(ds_algebra(algebra)), ordered) = wanted');
SELECT * FROM failures($$
    answer(eval(algebra), false) = answer(eval(ds_algebra(ds_algebra(algebra))), false) $$);

SELECT * FROM failures($$
    answer(eval((SELECT string_agg(line, e'\n')
                 FROM ds_explain(algebra, format => 'machine') line)), ordered) = wanted $$);

-- Against a native answer with no rows, every row is extra.
SELECT * FROM failures($$
    (SELECT equal = (wanted = '[]') AND missing = 0 AND extra = jsonb_array_length(wanted)
     FROM ds_compare(algebra, format('SELECT * FROM (%s) t LIMIT 0', sql))) $$);

-- A view stores the query in another spelling.  Its columns need names that differ.
CREATE FUNCTION survives_storing(algebra text, native text) RETURNS bool
LANGUAGE plpgsql AS $$
DECLARE
    names text;
    same bool;
BEGIN
    EXECUTE format('SELECT ''('' || string_agg(''c'' || k.place, '', '') || '')''
                    FROM (SELECT) one LEFT JOIN (%s) t ON false,
                         json_object_keys(to_json(ROW(t.*))) WITH ORDINALITY k(key, place)',
                   native) INTO names;
    EXECUTE format('CREATE VIEW ours %1$s AS %2$s; CREATE VIEW theirs %1$s AS %3$s',
                   names, eval(algebra), native);
    same := answer('TABLE ours', false) = answer('TABLE theirs', false);
    DROP VIEW ours, theirs;
    RETURN same;
END $$;
SELECT * FROM failures('survives_storing(algebra, sql)');

--
-- Pasted text.  Blanks are replaced only outside quotes.
--
CREATE FUNCTION with_blanks(algebra text, blank text) RETURNS text LANGUAGE sql
RETURN (SELECT string_agg(CASE part[1] WHEN ' ' THEN blank ELSE part[1] END, '')
        FROM regexp_matches(algebra, $$'[^']*'|"[^"]*"|.$$, 'g') part);

SELECT * FROM failures($$
    answer(eval(replace(algebra, e'\n', e'\r\n') || e'\r\n'), ordered) = wanted $$);
SELECT * FROM failures($$ answer(eval(with_blanks(algebra, e'\t')), ordered) = wanted $$);
SELECT * FROM failures($$ answer(eval(with_blanks(algebra, U&'\00A0')), ordered) = wanted $$);
SELECT * FROM failures($$ answer(eval(U&'\FEFF' || algebra), ordered) = wanted $$);
SELECT * FROM ds_eval('π hid σ name = ‘Ada’ (hiker)');
SELECT * FROM ds_eval('π “Label” σ hid = 3 (“Gear”)');
SELECT * FROM ds_eval('\pi_{a\_1\_b + 1 \to c\_} ({a_1_b
                                                   41})');

--
-- Errors, with their positions
--
SELECT format('SELECT %L, * FROM ds_eval($$%s$$)', line ->> 'id', line ->> 'algebra')
FROM lines \gexec
SELECT * FROM ds_eval('γ summ(age) → s (hiker)');
SELECT * FROM ds_eval('γ max(count(*)) → s (hiker)');
SELECT * FROM ds_eval('σ count(*) > 1 (hiker)');
SELECT * FROM ds_eval('σ tid = 10 hiker ⋈ likes');
SELECT * FROM ds_eval('A = B  B = A  A');
SELECT * FROM ds_eval('π name (hiker ▷ likes');
SELECT * FROM ds_eval('π name (σ hid = 1 (hiker)');
SELECT * FROM ds_eval('\project_name (hiker)');
SELECT * FROM ds_eval('project name (hiker)');
SELECT * FROM ds_eval('hiker semi join likes');
SELECT * FROM ds_eval('hiker ⋈ lieks − likes');
SELECT * FROM ds_eval('σ name == ''Ada'' (hiker)');

--
-- Limits: served up to them, and refused beyond
--
CREATE FUNCTION outcome(algebra text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    RETURN (SELECT count(*) FROM ds_eval(algebra)) || ' rows';
EXCEPTION WHEN OTHERS THEN
    RETURN SQLSTATE || ': ' || SQLERRM;
END $$;

SELECT n, outcome(rpad('s1', n)) FROM unnest('{1048576, 1048577}'::int[]) n;
SELECT n, outcome(repeat('(', n) || 's1' || repeat(')', n))
FROM unnest('{999, 1001}'::int[]) n;
SELECT n, outcome('s1' || repeat(' ∪ s2', n)) FROM unnest('{2000, 2001}'::int[]) n;
SELECT n, outcome('π n' || repeat(', n', n - 1) || ' (s1)')
FROM unnest('{1600, 1601}'::int[]) n;
SELECT outcome('s1' || repeat(' ⋈ s2', 30));

-- A name that a subscript assigns is no view, so (n) is an argument.
SELECT verdict('γ abs(n); count(*) (γ_{region; n ← (count(*) + 1)} (trail))',
               'SELECT n, count(*) FROM (SELECT count(*) + 1 AS n FROM trail GROUP BY region) t GROUP BY n');

-- Each definition uses the one before it twice: 2^60 leaves, were they not shared.
SELECT outcome('v0 = s1 ' || string_agg(format('v%s = v%2$s ∪ v%2$s − s2 ', i, i - 1), '')
               || 'v60')
FROM generate_series(1, 60) i;
SELECT outcome('v0 = s1 ' || string_agg(format('v%s = v%2$s ⋈ v%2$s ', i, i - 1), '') || 'v60')
FROM generate_series(1, 60) i;
SELECT outcome('calculus { x | s1(x)' || repeat(' and (x = 1 or not s2(x))', 60) || '}');

-- More columns in all than an attribute number can count.
SELECT format('CREATE TABLE wide AS SELECT %s', string_agg('1 AS c' || i, ', ')) AS wide
FROM generate_series(1, 1100) i \gset
:wide;
SELECT outcome('π c1 (wide)' || repeat(' ⋉ wide', 31));
SELECT ds_sql('π c1 (wide)' || repeat(' ⋉ wide', 31));

--
-- The ASCII spellings need no Unicode.
--
\set home :DBNAME
\copy (SELECT * FROM cases WHERE algebra ~ '^[\x01-\xff]*$') TO 'results/latin1.data'
SELECT pg_get_functiondef('answer'::regproc) AS answer \gset
CREATE DATABASE regression_latin1 TEMPLATE template0 ENCODING 'LATIN1' LOCALE 'C';
\c regression_latin1
\encoding UTF8
CREATE EXTENSION dsquery;
CREATE SCHEMA language;
\set ECHO none
\i test/language/schema.sql
:answer;
\set ECHO all
CREATE TABLE cases (id text, algebra text, sql text, ordered bool, wanted jsonb);
\copy cases FROM 'results/latin1.data'
SELECT count(*), string_agg(id, ' ') FILTER (WHERE wanted <>
           language.answer(format('SELECT * FROM ds_eval(%L)', algebra), ordered))
FROM cases;
SELECT count(*), string_agg(id, ' ') FILTER (WHERE wanted <>
           language.answer(format('SELECT * FROM ds_eval(%L)', ds_algebra(algebra)), ordered))
FROM cases;
SELECT ds_algebra('tau n pi n (s1 left join s2 - sigma n > 3 s3) limit 2');
\c :home
DROP DATABASE regression_latin1;

SET client_min_messages = warning;
DROP SCHEMA language CASCADE;
