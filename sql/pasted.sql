-- Algebra as it is copied from lecture notes, textbooks and RelaX's datasets.
\set schema pasted
\i test/sql/begin.sql
\set ECHO none
\i test/language/schema.sql
\set ECHO all

CREATE TABLE lines (line jsonb);
\copy lines FROM 'test/language/pasted.jsonl' (FORMAT csv, QUOTE e'\1', DELIMITER e'\2')
\copy lines FROM 'test/language/relatives.jsonl' (FORMAT csv, QUOTE e'\1', DELIMITER e'\2')
CREATE TABLE cases AS
SELECT c.* FROM lines, jsonb_to_record(line) c(id text, algebra text, sql text);

-- The rows with their columns' names, or the error.  The query is what maker returns.
CREATE FUNCTION answer(maker text, argument text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    result text;
BEGIN
    EXECUTE 'SELECT ' || maker INTO result USING argument;
    EXECUTE format('SELECT string_agg(r, '' '' ORDER BY r)
                    FROM (SELECT row_to_json(t.*)::text AS r FROM (%s) t) t', result)
    INTO result;
    RETURN result;
EXCEPTION WHEN OTHERS THEN
    RETURN SQLSTATE || ': ' || SQLERRM;
END $$;

-- Only wrong answers are listed.
SELECT count(*) FROM cases;
SELECT id, maker, ours
FROM cases, answer('$1', sql) theirs,
     unnest(ARRAY['eval($1)', 'ds_sql($1)', 'eval(ds_algebra($1))',
                  $$eval(replace($1, e'\n', e'\r\n'))$$]) maker,
     answer(maker, algebra) ours
WHERE ours IS DISTINCT FROM theirs OR theirs IS NULL;

-- A view keeps the meaning.
CREATE VIEW kept AS SELECT * FROM ds_eval($x$
    $A \gets s1 \\ A \gets \sigma_{n \notin \{3\}}(A) \\ {}_{n}\mathcal{G}_{count(*)}(A)$ $x$);
SELECT * FROM kept ORDER BY n;

-- Parameters, SQL and the other notations.
SELECT * FROM ds_eval('$\tau_n \sigma_{n > $1}(s1) \text{ limit } $2$', 1, 2);
SELECT * FROM ds_eval($x$SELECT $$.s1$$, '\%' ~ '%', 5 % 3, 1 --1$x$);
SELECT * FROM ds_eval('\[ calculus \left\{ x \mid s1(x)\ \wedge\ \text{s2}(x) \right\}. \]')
ORDER BY 1;

--
-- Two readings
--
SELECT * FROM ds_eval('σ n > $1$ (s1)', 5);
SELECT * FROM ds_eval('A = s1 \\ s2');
SELECT * FROM ds_eval('s1--s2');
SELECT * FROM ds_eval(e'σ n > abs(n) --n\n(s1)');
SELECT * FROM ds_eval('\sigma_{n \leq~3}(s1)');
SELECT * FROM ds_eval($x$ $\sigma_{town = `Troms\o'}(hiker)$ $x$);
SELECT * FROM ds_eval($$\pi_{name}(\sigma_{name LIKE 'A\%'}(hiker))$$);
SELECT algebra, answer('eval($1)', algebra) FROM (VALUES
    ($$\sigma_{title = 'Pine\ Loop'}(trail)$$), ($$\sigma_{title = 'a\_b'}(trail)$$),
    ($$\sigma_{title = 'Pine\,Loop'}(trail)$$),
    ($$\{ t \mid t \in trail \land t.title = 'a\&b' \}$$),
    (e'π hid, age --mins\n(hiker ⋈ walk)'), (e'π hid, age ---mins\n(hiker ⋈ walk)'),
    ('(s1)--s2'), ('(s1)--pi n s2'), ('(s1)--pasted.s2'), (e'v = s2\n(s1)--v'),
    ('σ n --n = 6 s1'), ('π n (σ n = --n (s1))'), ('\pi_{n --n}(s1)'),
    (e'{ x | s1(x) and x > 1 --x\n}')) v(algebra);
SELECT * FROM ds_eval('ρ(a, s1) (mentor)');
SELECT * FROM ds_eval('π(1, 2)(mentor)');
SELECT * FROM ds_eval('B ← A; A ← s1; A ← s2; B');
SELECT * FROM ds_eval('t ← s1; recursive t = t ∪ s2; t');

-- Namesakes that may differ, or of which one must be chosen.
SELECT algebra, answer('eval($1)', algebra) FROM (VALUES
    ('π n (s1 ⋈ s1.n < s2.n s2)'),
    ('π n (s1 ⟕ s1.n = s2.n s2)'),
    ('π n (s1 ⋈ s1.n = s2.n or s1.n = 1 s2)'),
    ('s1 ⋈ n < n s2'),
    ('σ n = 1 ∧ (s1.n = s2.n ∨ true) (s1 × s2)'),
    ('σ n = 1 ∧ s1.n = s2.n (s1 × s2 × s3)'),
    ('s1 × s2 ⋈ n = s3.n s3'),
    ('ρ m ← n (s1 ⋈ s1.n = s2.n s2)'),
    ('(s1 ⋈ s1.n = s2.n s2) ÷ s3'),
    ('(s1 ⋈ s1.n < s2.n s2) ⋈ s3'),
    ('V = s1 ⋈ s1.n = s2.n s2; π n (V × V)'),
    ('π n ((s1 ⋈ s1.n = s2.n s2) ∪ (s1 × s2))'),
    ('π n (ρ a π 1.0 → n s1 ⋈ a.n = b.n ρ b π 1.00 → n s1)')) v(algebra);

--
-- Other errors point into the text as it was pasted.
--
SELECT * FROM ds_eval('$\pi_{\text{nmae}}\left(\mathit{hiker}\right)$');
SELECT * FROM ds_eval('$\pi_{name}(hiker)');
SELECT * FROM ds_eval('σ `name` = ''Bo'' hiker');
SELECT algebra, answer('eval($1)', algebra) FROM (VALUES
    ('\text{s1'), ('s1 \label{a'), ('\begin{tabular}{l} s1 \end{tabular}'), ('[s1'),
    ('description[[ s1'), (e'group: g\nexampleSql - { s1'), ('A ← A − s2; A'),
    ('σ m ∈ {} s1'), ('γ ; town, count(*) hiker'), ('town 𝒢 age hiker'), ('$$'),
    ('\frac{s1}{s2}'), ('A(a, b) ← s1; A'), ('\sigma_{n > 0{,}125}(s1)'),
    ('\sigma_{n > 4{,}5}(s1)'), ('σ 1 < n > 3 s1'), ('σ 1 < (γ max(n) s2) < n s1'),
    ('\sigma_{n \& 1 = 1}(s1)'), ('σ n = \textquotesingle 1 s1'), ('σ n > π n s1')) v(algebra);

--
-- A megabyte of each kind of layout takes little time.
--
SET statement_timeout = '60s';
SELECT piece, left(answer('eval($1)', '\pi_{n} s1 ' || repeat(piece, 1000000 / length(piece))), 60)
FROM unnest(ARRAY['\,', '\ ', '~ ', '$ $ ', '\text{', '{\it ', '\label{}', '\underset{',
                  '\left(', '[', '\\', '% ', '--a', '& ', '`a''', '\textcolor{',
                  '{\text{', 'a, ']) piece;
SELECT answer('eval($1)', repeat('\text{', 100000) || 's1' || repeat('}', 100000));
SELECT answer('eval($1)', repeat('[', 1001) || 's1' || repeat(']', 1001));
SELECT answer('eval($1)', 'A ← s1; ' || repeat('A ← A − s2; ', 500) || 'A');
SELECT answer('eval($1)', 'σ ' || repeat('1 < (', 40) || 'n' || repeat(') < 2', 40) || ' s1');
SELECT answer('eval($1)', repeat('{', 5000) || 'δ s1' || repeat('}', 5000));
RESET statement_timeout;

-- What stands in a type's parentheses is no column.
SELECT answer('eval($1)', format(query, modifier))
FROM unnest(ARRAY['σ_{n > 3 and n < 6::numeric(%s)} s1', '{ x | s1(x) and x = 5::numeric(%s) }']) query,
     unnest(ARRAY['4', '"4"', 'n', 'n + 1', 's1.n', '(select 1)']) modifier;

-- A hint fits the character: a quotation mark, a symbol font's π, Ctrl-Z, or mojibake.
CREATE FUNCTION advice(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    hint text;
BEGIN
    EXECUTE eval(query);
    RETURN 'no error';
EXCEPTION WHEN OTHERS THEN
    GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
    RETURN SQLSTATE || ': ' || coalesce(nullif(hint, ''), 'no hint');
END $$;
SELECT to_hex(code), advice(chr(code) || ' n s1') FROM unnest(ARRAY[171, 8242, 61552, 26, 164]) code;

-- In SQL a typographic quote is a letter, and is blamed only for an error after it.
SELECT query, advice(query) FROM unnest(ARRAY[
    'SELECT * FROM hiker WHERE name = ‘Bo’', 'SELECT * FROM hiker WHERE name = ‘a b c’',
    'SELECT * FROM hiker WHERE name LIKE ‘B%’', 'SELECT * FROM “hiker”',
    'SELECT ‘a’ FROM (SELECT 1 AS ‘a’) t', 'SELECT ''‘a’'' /* ‘ */, nothing',
    'SELECT nothing, ‘a’']) query;

SET client_min_messages = warning;
DROP SCHEMA pasted CASCADE;
