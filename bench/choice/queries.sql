-- What an application asks of the tables in ../selective: reports of every size, and the
-- shapes in which PostgreSQL is the sooner.

-- count: all rows
SELECT count(*) FROM line;

-- filter-few: a scan that keeps next to nothing
SELECT * FROM line WHERE item = 77 AND quantity = 7;

-- filter-half: a scan that keeps half
SELECT * FROM orders WHERE total > 500000;

-- export: a whole table
SELECT * FROM orders;

-- export-text: a whole table, as text
SELECT oid || ',' || cid || ',' || to_char(total, '999999D99') FROM orders;

-- export-in-order: a whole index
SELECT oid FROM orders ORDER BY oid;

-- export-by-key: a whole table, in the order of its key
SELECT * FROM orders ORDER BY oid;

-- export-joined: a whole join
SELECT * FROM orders JOIN customer USING (cid);

-- export-merged: a whole join, in the order of two keys
SELECT a, d FROM r JOIN s ON a = c ORDER BY a;

-- sort-small: a small table
SELECT * FROM customer ORDER BY name;

-- pattern: a regular expression for each row
SELECT count(*) FROM customer WHERE name ~ '7.*7.*7';

-- digest: a dear function for each row
SELECT max(md5(total::text)) FROM orders;

-- group-small: groups of a small table
SELECT town, count(*) FROM customer GROUP BY town;

-- group-tiny: groups of a tiny one
SELECT src, count(*) FROM mail GROUP BY src;

-- group-indexed: groups in the order of an index
SELECT cid, count(*) FROM orders GROUP BY cid ORDER BY cid;

-- group-by-key: groups of one row
SELECT oid, sum(total) FROM orders GROUP BY oid ORDER BY oid;

-- group-first: the first groups in the order of an index
SELECT oid, sum(quantity) FROM line GROUP BY oid ORDER BY oid LIMIT 5000;

-- rollup: subtotals
SELECT town, day / 100, sum(total) FROM orders JOIN customer USING (cid) GROUP BY ROLLUP (1, 2);

-- distinct-count: distinct values of each group
SELECT day, count(DISTINCT cid) FROM orders GROUP BY day;

-- median: an ordered-set aggregate
SELECT day, percentile_cont(0.5) WITHIN GROUP (ORDER BY total) FROM orders GROUP BY day;

-- lists: a sorted list for each group
SELECT cid, array_agg(oid ORDER BY oid) FROM orders GROUP BY cid;

-- deviation: an aggregate without a loop of ours
SELECT stddev(total), corr(day, cid) > 0 FROM orders;

-- range-short: a short range of an index
SELECT count(*) FROM line WHERE lid BETWEEN 1000 AND 50000;

-- range-long: a long one
SELECT count(*) FROM line WHERE lid BETWEEN 1000 AND 800000;

-- range-rows: its rows
SELECT * FROM line WHERE lid BETWEEN 1000 AND 200000;

-- range-sum: their sum
SELECT sum(quantity) FROM line WHERE lid BETWEEN 1000 AND 200000;

-- range-scattered: a range that lies all over the table
SELECT sum(quantity) FROM line WHERE oid BETWEEN 1000 AND 3000;

-- range-scattered-count: the same from the index alone
SELECT count(*) FROM line WHERE oid BETWEEN 1000 AND 100000;

-- one-day: a day's sales
SELECT item, sum(quantity) FROM orders JOIN line USING (oid) WHERE day = 77 GROUP BY item;

-- one-week: a week's
SELECT item, sum(quantity) FROM orders JOIN line USING (oid) WHERE day BETWEEN 70 AND 76 GROUP BY item;

-- one-quarter: a quarter's
SELECT item, sum(quantity) FROM orders JOIN line USING (oid) WHERE day < 90 GROUP BY item;

-- one-town: a town's
SELECT name, sum(quantity) FROM customer JOIN orders USING (cid) JOIN line USING (oid) WHERE town = 5 GROUP BY name;

-- all-towns: all
SELECT town, sum(quantity) FROM customer JOIN orders USING (cid) JOIN line USING (oid) GROUP BY town ORDER BY 2 DESC;

-- best-customers: the first groups by their sums
SELECT name, sum(total) FROM orders JOIN customer USING (cid) GROUP BY name ORDER BY 2 DESC LIMIT 10;

-- months: two of sixteen partitions
SELECT day, sum(total) FROM archive WHERE day < 200 GROUP BY day;

-- page: a late page of a list
SELECT * FROM orders JOIN customer USING (cid) ORDER BY oid LIMIT 20 OFFSET 20000;

-- page-counts: a page, with a count for each row
SELECT name, (SELECT count(*) FROM orders WHERE cid = c.cid) FROM customer c ORDER BY cid LIMIT 2000;

-- page-rare: a page of rows that are rare
SELECT * FROM line WHERE item = 77 ORDER BY lid LIMIT 20;

-- count-of-each: a correlated count
SELECT name, (SELECT count(*) FROM orders WHERE cid = c.cid) FROM customer c;

-- count-of-some: the same for a few
SELECT name, (SELECT sum(total) FROM orders WHERE cid = c.cid) FROM customer c WHERE town < 10;

-- last-of-some: the last order of 2,000 days and customers
SELECT * FROM generate_series(1, 2000) d, LATERAL (SELECT * FROM orders WHERE day = d ORDER BY oid DESC LIMIT 1) o;

-- last-of-each: each customer's largest order
SELECT DISTINCT ON (cid) * FROM orders ORDER BY cid, total DESC, oid;

-- next-of-each: the next key of each row
SELECT tick, (SELECT min(lo) FROM span WHERE lo > tick) FROM reading;

-- above-average: rows above their group's mean
SELECT count(*) FROM orders o WHERE day < 160 AND total > (SELECT avg(total) FROM orders WHERE cid = o.cid);

-- running-sum: a window over all rows
SELECT oid, sum(total) OVER (ORDER BY oid) FROM orders;

-- share: a window over groups
SELECT day, sum(total) / sum(sum(total)) OVER () FROM orders GROUP BY day;

-- exists-early: a witness that comes at once for each row
SELECT count(*) FROM generate_series(0, 1599) d
WHERE EXISTS (SELECT FROM orders JOIN line USING (oid) WHERE day = d AND quantity > d % 7);

-- exists-unequal: the same without a key
SELECT count(*) FROM reading WHERE EXISTS (SELECT FROM line WHERE lid > tick);

-- exists-or: either of two subqueries
SELECT count(*) FROM customer c WHERE town = 5 OR EXISTS (SELECT FROM orders WHERE cid = c.cid AND day = 77);

-- never-ordered: an antijoin
SELECT count(*) FROM orders o WHERE NOT EXISTS (SELECT FROM line WHERE oid = o.oid);

-- not-in-pairs: NOT IN of two columns
SELECT count(*) FROM mail WHERE (src, dst) NOT IN (SELECT b, a FROM r);

-- any-of-array: a join on = ANY
SELECT count(*) FROM (SELECT ARRAY[tick, tick + 1] AS keys FROM reading) k JOIN line ON oid = ANY (keys);

-- computed-key: keys that a function gives
SELECT count(*) FROM reading JOIN line ON oid = length(md5(tick::text)) * tick;

-- computed-bound: a range between two subqueries
SELECT sum(quantity) FROM line
WHERE lid BETWEEN (SELECT day FROM holiday WHERE feast = 'winter') AND (SELECT day FROM holiday WHERE feast = 'summer');

-- computed-value: a subquery that is computed with
SELECT count(*) FROM line WHERE lid < (SELECT day FROM holiday WHERE feast = 'winter') + 1;

-- latest: the end of a table, by a subquery
SELECT count(*) FROM line WHERE lid > (SELECT max(lid) FROM line) - 100;

-- short-ranges: a few ranges that a table gives
SELECT sum(quantity) FROM holiday JOIN line ON lid BETWEEN day AND day + 100;

-- union-join: a union that a key selects from
SELECT count(*) FROM holiday JOIN (SELECT day AS k FROM orders UNION ALL SELECT oid FROM line) u ON k = day;

-- union-all: two tables, one after the other
SELECT a, b FROM r UNION ALL SELECT c, d FROM s;

-- except: a difference
SELECT cid FROM customer EXCEPT SELECT cid FROM orders WHERE day < 800;

-- twice: a WITH query that is read twice
WITH spent AS (SELECT cid, sum(total) AS total FROM orders GROUP BY cid)
SELECT count(*) FROM spent WHERE total > (SELECT avg(total) FROM spent);

-- paths: a join that multiplies
SELECT count(*) FROM mail x JOIN mail y ON x.dst = y.src;

-- series: no table
SELECT i % 10, count(*) FROM generate_series(1, 200000) i GROUP BY 1;

-- recursion: a part that PostgreSQL runs either way
WITH RECURSIVE reached(node) AS (SELECT 1 UNION SELECT dst FROM reached JOIN mail ON src = node)
SELECT count(*) FROM reached JOIN customer ON cid = node;
