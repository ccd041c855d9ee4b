-- ds_algebra: any query as algebra that people can read.
\set schema algebra
\set worker_counts '{0, 1}'
\i test/sql/begin.sql

CREATE TABLE artist (artist_id int PRIMARY KEY, name text, country varchar(2));
INSERT INTO artist VALUES (1, 'Amber', 'NO'), (2, 'Brass', 'NO'), (3, 'Amber', 'PT'), (4, 'Dune', NULL);
CREATE TABLE album (album_id int PRIMARY KEY, artist_id int, title text, year int, price numeric);
INSERT INTO album VALUES (1, 1, 'First', 1989, 9.5), (2, 1, 'Live', 1995, 12), (3, 2, 'Live', 1995, 9.50),
                         (4, 3, 'Last', 2001, NULL), (5, NULL, 'Lost', NULL, 3);
CREATE VIEW recent AS SELECT * FROM album WHERE year > 1990;
CREATE TABLE note (id int, j json, k text);
INSERT INTO note VALUES (1, '{"a": 1}', 'a'), (1, '{"a": 1}', 'b');

-- The text, and a complaint unless it has the query's names, types and rows.
CREATE FUNCTION shown(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    algebra text := ds_algebra(query);
    outcome text := verdict(algebra, query, 'text');
BEGIN
    RETURN algebra || CASE WHEN outcome LIKE '% rows' THEN '' ELSE e'\n' || outcome END;
END $$;

-- Sets where duplicates cannot show.
SELECT shown('SELECT DISTINCT name FROM artist a JOIN album b ON a.artist_id = b.artist_id WHERE b.year > 1990');
SELECT shown('TABLE artist');
SELECT shown('SELECT name FROM artist');
SELECT shown('SELECT artist_id AS id, upper(name), year + 1 FROM artist JOIN album USING (artist_id)');
SELECT shown('SELECT DISTINCT x.title FROM recent x, recent y WHERE x.year < y.year');
SELECT shown('SELECT DISTINCT * FROM artist NATURAL FULL JOIN (SELECT artist_id, title FROM album) t');
SELECT shown('SELECT count(*) FROM (SELECT DISTINCT title FROM album) t');
SELECT shown('SELECT count(*) FROM (SELECT title FROM album) t');
SELECT shown('SELECT sum(y) FROM (SELECT year + 1 AS y FROM album) t');
SELECT shown('SELECT FROM artist');
SELECT shown('SELECT j, j -> k FROM note');

-- Conditions and values.
SELECT shown($$ SELECT * FROM album WHERE title LIKE 'L%' AND NOT (year IN (1989, 2001) OR price > 10)
                AND price BETWEEN 1 AND 9.75 AND year IS DISTINCT FROM -1 $$);
SELECT shown($$ SELECT artist_id, country = 'NO', CASE country WHEN 'NO' THEN 'it''s \ so' END AS c,
                       extract(year FROM date '2020-01-01' + artist_id), artist_id::numeric(4, 1) / 3 AS third,
                       ARRAY[artist_id], nullif(name, 'Dune') COLLATE "C" AS n FROM artist $$);
SELECT shown($$ SELECT 1, 'a' AS b, NULL::date AS c, 3000000000 AS d $$);
SELECT shown($$ VALUES (1, 'a', 1.5, 2::int8, date '2020-01-01'), (NULL, 'b c', 2.0, 3, NULL) $$);

-- Groupings.
SELECT shown('SELECT year, count(*) AS n, sum(price) FROM album GROUP BY year HAVING count(*) > 1');
SELECT shown('SELECT year / 10 AS decade, max(price) - min(price) AS spread FROM album GROUP BY 1');
SELECT shown('SELECT year FROM album GROUP BY year');
SELECT shown($$ SELECT count(DISTINCT title) FILTER (WHERE year > 1990), string_agg(title, ',' ORDER BY album_id)
                FROM album $$);
SELECT shown('SELECT year, title, count(*) FROM album GROUP BY ROLLUP (year, title)');
SELECT shown('SELECT DISTINCT ON (artist_id) artist_id, title FROM album ORDER BY artist_id, year DESC');

-- Set operators, and shared queries.
SELECT shown(format('SELECT artist_id FROM album %s SELECT artist_id FROM artist', word))
FROM unnest('{UNION, UNION ALL, INTERSECT, INTERSECT ALL, EXCEPT, EXCEPT ALL}'::text[]) word;
SELECT shown('(SELECT year FROM album EXCEPT SELECT 1989) UNION ALL (SELECT year FROM album UNION SELECT 1)');
SELECT shown('WITH sums AS (SELECT artist_id, sum(price) AS total FROM album GROUP BY 1)
              SELECT a.artist_id, b.total FROM sums a JOIN sums b ON a.total > b.total');

-- Sorting and limits.
SELECT shown('SELECT album_id, title FROM album ORDER BY title DESC, 1 LIMIT 2 OFFSET 1');
SELECT shown('SELECT DISTINCT year FROM album ORDER BY year NULLS FIRST FETCH FIRST 2 ROWS WITH TIES');
SELECT shown('SELECT title FROM album ORDER BY album_id OFFSET 3');
SELECT shown('SELECT artist_id FROM artist ORDER BY name');
SELECT shown('SELECT count(*) FROM (TABLE album LIMIT 2) t');

-- Subqueries.
SELECT shown('SELECT * FROM artist WHERE artist_id IN (SELECT artist_id FROM album WHERE year > 1990)');
SELECT shown('SELECT * FROM artist a WHERE NOT EXISTS (SELECT FROM album b WHERE b.artist_id = a.artist_id)');
SELECT shown('SELECT * FROM artist WHERE artist_id NOT IN (SELECT artist_id FROM recent)');
SELECT shown('SELECT * FROM album WHERE price > (SELECT avg(price) FROM album)');
SELECT shown('SELECT * FROM album WHERE year >= ALL (SELECT year FROM recent)');
SELECT shown($$ SELECT title FROM album WHERE artist_id = (SELECT artist_id FROM artist WHERE name = 'Brass') $$);
SELECT shown($$ SELECT title FROM album WHERE artist_id = (SELECT artist_id FROM artist WHERE name = 'Amber') $$);
SELECT shown('SELECT * FROM album a WHERE year = (SELECT max(year) FROM album b WHERE b.artist_id = a.artist_id)');
SELECT shown('SELECT name, (SELECT count(*) FROM album b WHERE b.artist_id = a.artist_id) AS n FROM artist a');
SELECT shown('SELECT title, (SELECT name FROM artist a WHERE a.artist_id = b.artist_id) FROM album b');
SELECT shown('SELECT name, EXISTS (SELECT FROM album b WHERE b.artist_id = a.artist_id) FROM artist a');
SELECT shown('SELECT album_id, (SELECT count(*) FROM album b WHERE b.price < a.price) FROM album a');
SELECT shown('SELECT name, title FROM artist a, LATERAL (SELECT title FROM album b WHERE b.artist_id <= a.artist_id
                                                         ORDER BY album_id LIMIT 2 OFFSET 1) t');

-- The other notations.
SELECT ds_algebra('\project_{name} (artist \join album)');
SELECT ds_algebra('π artist_id, title album ÷ π title σ year = 1995 album');
SELECT ds_algebra('calculus { n | exists i (artist(i, n, _) and exists[>= 2] b (album(b, i, _, _, _))) }');

-- Names that need care.  Braces come where the parser would guess wrong without them.
CREATE TABLE "Odd one" (pi int, "select" int, artist bool, x int);
INSERT INTO "Odd one" VALUES (1, 2, true, 3);
CREATE SCHEMA elsewhere CREATE TABLE v (a int);
SELECT shown('SELECT DISTINCT pi, "select" AS "From", x FROM "Odd one"');
SELECT shown('SELECT count(artist) FROM "Odd one" GROUP BY x HAVING bool_and(artist)');
SELECT shown('SELECT DISTINCT x FROM "Odd one" JOIN elsewhere.v ON artist');
SELECT shown('WITH artist AS (SELECT x, count(artist) FROM "Odd one" GROUP BY x)
              SELECT * FROM artist p, artist q');
SELECT shown('SELECT DISTINCT * FROM (SELECT x, x + 1 AS x FROM "Odd one") t, "Odd one"');
DROP SCHEMA elsewhere CASCADE;

-- A grouping set pads with NULLs that no constraint of a domain sees.
CREATE DOMAIN solid AS int NOT NULL;
CREATE TABLE block (size solid);
INSERT INTO block VALUES (1), (1);
SELECT shown('SELECT size, count(*) FROM block GROUP BY ROLLUP (size)');
SELECT shown('SELECT DISTINCT b FROM block b');

-- What the algebra lacks.
SELECT ds_algebra('SELECT rank() OVER (ORDER BY year) FROM album');
SELECT ds_algebra('SELECT * FROM generate_series(1, 3)');
SELECT ds_algebra('SELECT ctid FROM album');
SELECT ds_algebra('SELECT title FROM album ORDER BY title USING ~<~');
SELECT ds_algebra('SELECT * FROM artist a, LATERAL (SELECT title FROM album WHERE artist_id = a.artist_id
                                                    ORDER BY year FETCH FIRST 2 ROWS WITH TIES) t');
SELECT ds_algebra('SELECT collation for (title) FROM album');
SELECT ds_algebra('machine { automaton m(a) { map artist(a, _, _) -> <a : seen()>; states q; in q emit out(a); }
                              result out; }');
