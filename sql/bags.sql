-- A table's duplicates count, until an operator removes them.
\set schema bags
\i test/sql/begin.sql
\i test/sql/agree.sql

CREATE TABLE bill (id int PRIMARY KEY, country text, total int);
INSERT INTO bill VALUES (1, 'NO', 10), (2, 'NO', 10), (3, 'PT', 10), (4, NULL, 5), (5, NULL, 5);
CREATE VIEW takings AS SELECT country, total FROM bill;
CREATE TABLE rate (country text, vat int);
INSERT INTO rate VALUES ('NO', 25), ('NO', 25), ('SE', 25), ('SE', 25), ('PT', 23);
CREATE TABLE term (span interval, k int);
INSERT INTO term VALUES ('1 month', 1), ('30 days', 1);
CREATE TABLE label (k int, words text);
INSERT INTO label VALUES (1, '1 mon'), (1, '30 days');
CREATE TABLE note (a int, j json);
INSERT INTO note VALUES (1, '{"x": 1}'), (1, '{"x": 1}'), (2, '{"x": 3}');
CREATE TABLE page (id int PRIMARY KEY, country text, j json);
INSERT INTO page VALUES (1, 'NO', '{"x": 1}'), (2, 'NO', '{"x": 2}');
SET IntervalStyle = postgres;

-- They count under a grouping, and pass selections, renamings, sorts and joins.
SELECT agree('γ sum(total) (takings)', 'SELECT sum(total) FROM takings');
SELECT agree('γ c; count(*) (ρ c ← country τ total σ total > 1 (takings))',
             'SELECT country, count(*) FROM takings GROUP BY 1');
SELECT agree('v = takings; γ count(*) (v) × γ sum(total) (v)',
             'SELECT count(*), sum(total) FROM takings');
SELECT sign, agree(format('γ count(*) (takings %s rate)', sign),
                   'SELECT count(*) FROM takings t ' || native)
FROM (VALUES ('⋈', 'NATURAL JOIN rate'), ('×', ', rate'), ('⟕', 'NATURAL LEFT JOIN rate'),
             ('⟖', 'NATURAL RIGHT JOIN rate'), ('⟗', 'NATURAL FULL JOIN rate'),
             ('⋉', 'WHERE country IN (SELECT country FROM rate)'),
             ('▷', 'WHERE NOT EXISTS (SELECT FROM rate WHERE country = t.country)'))
     AS joins (sign, native);
SELECT agree('γ count(*) (takings ⟗ total + 14 > vat rate)', 'SELECT 3 + 2 + 4');
SELECT agree('π rownum(), total (takings)',
             'SELECT row_number() OVER (ORDER BY country, total), total FROM takings');
SELECT agree('γ count(*) σ rownum() < 3 (takings)', 'SELECT 2');
SELECT agree('γ count(*) π random() (takings)', 'SELECT 5');
SELECT agree('γ count(*) (note)', 'SELECT 3');
SELECT verdict('γ sum(total) (takings ⋈ rate)', 'SELECT sum(total) FROM takings NATURAL JOIN rate');

-- These remove them.
SELECT algebra, agree(format('γ count(*) (%s)', algebra), format('SELECT count(*) FROM (%s) t', native))
FROM (VALUES ('δ takings', 'SELECT DISTINCT * FROM takings'),
             ('π * (takings)', 'SELECT DISTINCT * FROM takings'),
             ('δ (takings ⋈ rate)', 'SELECT DISTINCT * FROM takings NATURAL JOIN rate'),
             ('δ takings ⋈ rate', 'SELECT FROM (SELECT DISTINCT * FROM takings) t NATURAL JOIN rate'),
             ('σ total > 5 (δ takings)', 'SELECT DISTINCT * FROM takings WHERE total > 5'),
             ('π random() (δ takings)', 'SELECT DISTINCT * FROM takings'),
             ('takings ∪ takings', 'TABLE takings UNION TABLE takings'),
             ('takings ∩ takings', 'TABLE takings INTERSECT TABLE takings'),
             ('takings − rate', 'TABLE takings EXCEPT TABLE rate'),
             (E'{a\n1\n1\n2}', 'VALUES (1), (2)')) AS removals (algebra, native);
SELECT agree('takings', 'SELECT DISTINCT * FROM takings');
SELECT agree($$ rate ÷ ρ v σ country < 'O' (π country (bill)) $$, 'VALUES (25)');
CREATE TABLE wanted (country text NOT NULL);
INSERT INTO wanted VALUES ('NO'), ('SE'), ('SE');
SELECT agree('rate ÷ wanted', 'VALUES (25)');
SELECT agree('calculus { v | exists[>= 3] c (rate(c, v)) }', 'SELECT WHERE false');
SELECT agree('calculus { v | exists[>= 2] c (rate(c, v)) }', 'VALUES (25)');

-- Equal values stay apart for what can tell them apart, unless they were merged before.
SELECT agree($$ π date '2025-02-01' + span (term) $$, $$ SELECT date '2025-02-01' + span FROM term $$);
SELECT agree('π span::text (σ k = 1 (term) ⋈ label)', 'SELECT span::text FROM term');
SELECT agree('π span::text (term ⋉ label)', 'SELECT span::text FROM term');
SELECT agree('π words (label ⋉ words = span::text term)', 'SELECT words FROM label');
SELECT agree('π term.span::text, t.span::text (term ⋈ ρ t term)',
             'SELECT term.span::text, t.span::text FROM term NATURAL JOIN term t');
SELECT agree('π span::text (term ⋉ π span (term))', 'SELECT span::text FROM term');
SELECT agree('γ span::text; max(k) (term)', 'SELECT span::text, k FROM term');
SELECT agree('γ count(distinct span::text) (term)', 'SELECT 2');
SELECT agree('γ count(*) δ π words (label ⋉ words = span::text δ term)', 'SELECT 1');
SELECT agree('γ count(*) π span::text (π span (term))', 'SELECT 1');
SELECT agree('γ count(*) δ (label ⋈ words = span::text term)', 'SELECT 2');

-- A removal that nothing would miss is not made, so it needs no equality.
SELECT agree('π a (π a, j (note))', 'VALUES (1), (2)');
SELECT agree($$ π a σ j ->> 'x' = '1' (π a, j (note)) $$, 'VALUES (1)');
SELECT agree($$ π j ->> 'x' (note) $$, 'VALUES (1), (3)');
SELECT agree('γ count(*) π id, j (page)', 'SELECT 2');
SELECT agree($$ σ j ->> 'x' = '1' (page ⋈ rate) $$, $$ SELECT *, 25 FROM page WHERE id = 1 $$);
SELECT * FROM ds_eval('γ count(*) δ note');
SELECT ds_sql('γ sum(total) (π id, total (bill))');
SELECT ds_sql('π country (π country, total (takings) ⋈ δ rate)');

-- An automaton holds equal values once, so it refuses where that would show.
SET dsquery.model = dst;
SELECT agree('π span::text (term ⋉ label)', 'SELECT span::text FROM term');
SET dsquery.model = dsa;
SET dsquery.max_degree = 4;
SELECT agree('π span::text σ k = 1 (term)', 'SELECT span::text FROM term');
SELECT agree('takings ⋈ rate', 'SELECT DISTINCT * FROM takings NATURAL JOIN rate');
SELECT * FROM ds_eval('π span::text (term ⋉ label)');
SELECT count(*) FROM ds_eval('π span::text δ (term ⋉ label)');
RESET dsquery.model;
RESET dsquery.max_degree;

-- The twin fails on no row that the query excludes, nor on its own padding.
CREATE DOMAIN present AS int NOT NULL;
CREATE TABLE low (n present);
CREATE TABLE high (o present);
INSERT INTO low VALUES (1), (1);
INSERT INTO high VALUES (0), (0);
SELECT agree('low ⟗ n < o high', 'VALUES (1, NULL), (NULL, 0)');
CREATE TABLE shop (shop int PRIMARY KEY);
CREATE TABLE sells (pack int, shop int);
INSERT INTO shop VALUES (1), (2);
INSERT INTO sells VALUES (4, 1), (4, 2), (0, 1);
SELECT ds_sql('σ 100 / pack > 10 (sells ÷ shop)') \gexec
SELECT ds_sql('σ y > 10 π 100 / pack → y (sells ÷ shop)') \gexec
SELECT ds_sql('σ 100 / pack > 10 (π pack (sells) ∩ π shop * 2 (shop))') \gexec
-- Nor does its division multiply duplicates.
CREATE TABLE offer AS SELECT i % 4 AS seller, nullif(i % 6, 0) AS item FROM generate_series(1, 60) i;
CREATE TABLE wish AS SELECT nullif(i % 3 * 2, 0) AS item FROM generate_series(1, 60) i;
SELECT ds_sql('τ seller (offer ÷ wish)') \gexec
SELECT ds_sql('γ count(*) (wish ÷ wish)') \gexec
CREATE TYPE mood AS ENUM ('calm', 'cross');
CREATE DOMAIN temper AS mood;
CREATE TABLE day (m temper NOT NULL, k int);
INSERT INTO day VALUES ('calm', 1), ('cross', 1), ('calm', 2);
SELECT agree('day ÷ π m (day)', 'VALUES (1)');
SELECT agree('γ count(*) (day ⋈ day)', 'VALUES (3)');
SELECT agree('calculus { m | day(m, 1) and day(m, 2) }', $$ VALUES ('calm') $$);
