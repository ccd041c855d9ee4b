-- The queries of doc/patterns.md, on larger tables: their rows and their rounds.
\set schema patterns
\i test/sql/begin.sql

CREATE TABLE purchase (purchase_id int PRIMARY KEY, customer_id int, price numeric(5,2),
                       bought date);
CREATE TABLE docs (doc_id int PRIMARY KEY, body text);
CREATE TABLE e (src int, dst int, PRIMARY KEY (src, dst));
INSERT INTO purchase
SELECT i, pick(i, 1, 300), pick(i, 2, 2000) / 100.0, date '2024-01-01' + pick(i, 3, 366)
FROM generate_series(1, 20000) i;
INSERT INTO docs SELECT i % 1000, string_agg('w' || pick(i, 4, 1 + pick(i, 5, 500)), ' ')
FROM generate_series(1, 20000) i GROUP BY 1;
INSERT INTO e SELECT DISTINCT pick(i, 6, 200), pick(i, 7, 200) FROM generate_series(1, 2000) i;
ANALYZE purchase, docs, e;

SELECT pattern, verdict(algebra, native), jsonb_array_length(run(algebra, 0) -> 'rounds')
FROM (VALUES
    ('minimum, maximum, count',
     'γ customer_id; min(bought), max(bought), count(*) (purchase)',
     'SELECT customer_id, min(bought), max(bought), count(*) FROM purchase GROUP BY 1'),
    ('average',
     'γ customer_id; round(avg(price), 2) (purchase)',
     'SELECT customer_id, round(avg(price), 2) FROM purchase GROUP BY 1'),
    ('median',
     'γ customer_id; percentile_cont(0.5) within group (order by price) (purchase)',
     'SELECT customer_id, percentile_cont(0.5) WITHIN GROUP (ORDER BY price)
      FROM purchase GROUP BY 1'),
    ('standard deviation',
     'γ customer_id; stddev_pop(price) (purchase)',
     'SELECT customer_id, stddev_pop(price) FROM purchase GROUP BY 1'),
    ('word count',
     $$ γ regexp_split_to_table(body, '\s+') → word; count(*) → n (docs) $$,
     $$ SELECT word, count(*) FROM docs, regexp_split_to_table(body, '\s+') word GROUP BY 1 $$),
    ('inverted index',
     $$ γ word; array_agg(doc_id order by doc_id)
        π regexp_split_to_table(body, '\s+') → word, doc_id (docs) $$,
     $$ SELECT word, array_agg(DISTINCT doc_id ORDER BY doc_id)
        FROM docs, regexp_split_to_table(body, '\s+') word GROUP BY 1 $$),
    ('friends of friends',
     'steps = ρ via ← dst (e) ⋈ ρ via ← src (e);
      γ src, dst; count(*) → mutual (σ src <> dst (steps) ▷ e)',
     'SELECT x.src, y.dst, count(*) FROM e x JOIN e y ON x.dst = y.src
      WHERE x.src <> y.dst AND (x.src, y.dst) NOT IN (TABLE e) GROUP BY 1, 2')
) t(pattern, algebra, native);

DROP SCHEMA patterns CASCADE;
