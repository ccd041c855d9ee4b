-- Order and equality under ICU collations.  Without ICU the script stops at once.
SELECT NOT EXISTS (SELECT FROM pg_collation WHERE collname = 'en-x-icu') AS no_icu \gset
\if :no_icu
\quit
\endif
\set schema collations
\i test/sql/begin.sql

CREATE COLLATION english (provider = icu, locale = 'en');
CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false);

CREATE TABLE word (id serial PRIMARY KEY, en text COLLATE english, c text COLLATE "C",
                   blind text COLLATE caseless);
INSERT INTO word (en, c, blind) SELECT w, w, w FROM unnest('{a, B, c, ab, AB}'::text[]) w;

SELECT * FROM ds_eval($$ τ en π en σ en < 'b' (word) $$);
SELECT * FROM ds_eval($$ τ c π c σ c < 'b' (word) $$);
SELECT verdict('γ min(en), max(en), min(c), max(c) (word)',
               'SELECT min(en), max(en), min(c), max(c) FROM word');
SELECT verdict('π word.id, w.id (word ⋈ word.en < w.en ρ w (word))',
               'SELECT word.id, w.id FROM word JOIN word w ON word.en < w.en');

-- 'ab' and 'AB' are one key, and yet each row keeps its own spelling.
SELECT verdict('π blind (word)', 'SELECT DISTINCT blind FROM word', 'value');
SELECT verdict($$ σ blind = 'Ab' (word) $$, $$ SELECT * FROM word WHERE blind = 'Ab' $$);
SELECT verdict('word ⋈ word.blind = w.blind ρ w (word)',
               'SELECT * FROM word JOIN word w ON word.blind = w.blind');
SELECT verdict('word ⋉ π blind σ id = 4 (word)', 'SELECT * FROM word WHERE id >= 4');
SELECT verdict('γ count(distinct blind) (word)', 'SELECT count(DISTINCT blind) FROM word');

-- A collation that was declared wins over the default.  Two that were declared conflict.
CREATE TABLE plain (t text PRIMARY KEY);
INSERT INTO plain VALUES ('ab'), ('Ab'), ('b');
SELECT verdict('word ⋈ blind = t plain', 'SELECT * FROM word JOIN plain ON blind = t');
SELECT verdict('π id (word ⋈ blind = t plain)',
               'SELECT DISTINCT id FROM word JOIN plain ON blind = t');
SELECT verdict('plain ∪ π blind (word)', 'TABLE plain UNION SELECT blind FROM word', 'value');
SELECT verdict('plain − π blind σ id = 1 (word)',
               'TABLE plain EXCEPT SELECT blind FROM word WHERE id = 1', 'value');
SELECT verdict('σ en < c (word)', 'SELECT * FROM word WHERE en < c');
SELECT verdict('word ⋈ word.blind = w.c ρ w (word)',
               'SELECT * FROM word JOIN word w ON word.blind = w.c');

-- An index under another collation proves no key.
CREATE TABLE indexed (t text COLLATE caseless NOT NULL);
CREATE UNIQUE INDEX ON indexed (t COLLATE "C");
INSERT INTO indexed VALUES ('ab'), ('AB');
SELECT verdict('indexed', 'SELECT DISTINCT * FROM indexed', 'value');

-- The sketches go by the collation too, also that of a field or of an array.
\i test/sql/sketched.sql
SELECT x, sketched(format('SELECT %s FROM word', x))
FROM unnest('{en, blind, blind::char(3), "ARRAY[blind]", "ROW(blind)", "ROW(c)"}'::text[]) x;
SELECT verdict('γ ds_approx_distinct(blind) (word)', 'SELECT count(DISTINCT blind) FROM word');

-- PostgreSQL sorts an inlined function's column by the body's collation, also through a view,
-- unless a LIMIT or a security barrier keeps the body apart.  SET and ORDINALITY prevent inlining.
\i test/sql/taken.sql
CREATE FUNCTION words() RETURNS TABLE (id int, w text) LANGUAGE sql STABLE AS 'SELECT id, en FROM word';
CREATE FUNCTION some_words() RETURNS SETOF text LANGUAGE sql STABLE AS 'SELECT en FROM word LIMIT 9';
CREATE FUNCTION word_rows() RETURNS SETOF word LANGUAGE sql STABLE AS 'TABLE word';
CREATE FUNCTION set_words() RETURNS SETOF text LANGUAGE sql STABLE SET work_mem = '1MB'
    AS 'SELECT en FROM word';
CREATE VIEW worded AS SELECT * FROM words();
CREATE VIEW barred WITH (security_barrier) AS SELECT * FROM words();
CREATE TABLE query AS SELECT * FROM unnest(ARRAY[
    'SELECT w FROM words() ORDER BY w LIMIT 1',
    'SELECT w FROM worded JOIN word USING (id) ORDER BY w LIMIT 1',
    'SELECT w, rank() OVER (ORDER BY w) FROM (TABLE worded) z',
    $$SELECT string_agg(w, ' ' ORDER BY w) FROM words()$$,
    'SELECT (SELECT w FROM words() f WHERE f.id >= word.id ORDER BY w LIMIT 1) FROM word',
    'SELECT w FROM some_words() w ORDER BY w LIMIT 1',
    'SELECT w FROM barred JOIN word USING (id) ORDER BY w LIMIT 1',
    'SELECT w FROM set_words() w JOIN word ON c = w ORDER BY w LIMIT 1',
    'SELECT w FROM words() WITH ORDINALITY JOIN word USING (id) ORDER BY w LIMIT 1',
    'SELECT en FROM word_rows() ORDER BY en LIMIT 1',
    'SELECT id FROM words() JOIN word USING (id)']) q;
SELECT verdict(q, q, 'text') FROM query;
SET dsquery.accelerate = always;
SELECT q FROM query WHERE taken(q);
RESET dsquery.accelerate;

-- The algebra goes by the collation that the view declares.
SELECT verdict('π w τ w (worded) limit 1', 'SELECT w FROM (TABLE worded OFFSET 0) z ORDER BY w LIMIT 1');

DROP SCHEMA collations CASCADE;
