-- Queries that need few of their tables' rows, each for dsquery and then as plain SQL.
-- ds_spending is the view "spending", made of ds_eval.

-- join-2: one customer's orders
SELECT * FROM ds_eval($$ π name, oid, total (σ name = 'customer 77' (customer) ⋈ orders) $$);
SELECT name, oid, total FROM customer JOIN orders USING (cid) WHERE name = 'customer 77';

-- join-3: one customer's lines
SELECT * FROM ds_eval($$ π name, lid, item (σ cid = 77 (customer) ⋈ orders ⋈ line) $$);
SELECT name, lid, item FROM customer JOIN orders USING (cid) JOIN line USING (oid) WHERE cid = 77;

-- semijoin: the orders of one day that have a large line
SELECT * FROM ds_eval($$ σ day = 77 (orders) ⋉ σ quantity > 45 (line) $$);
SELECT * FROM orders o WHERE day = 77 AND EXISTS (SELECT FROM line l WHERE l.oid = o.oid AND quantity > 45);

-- antijoin: the orders of one day that have no line
SELECT * FROM ds_eval($$ σ day = 77 (orders) ▷ line $$);
SELECT * FROM orders o WHERE day = 77 AND NOT EXISTS (SELECT FROM line l WHERE l.oid = o.oid);

-- partitions: a join that needs one partition
SELECT * FROM ds_eval($$ π oid, total (σ feast = 'winter' (holiday) ⋈ archive) $$);
SELECT oid, total FROM archive WHERE day = (SELECT day FROM holiday WHERE feast = 'winter');

-- subquery: the orders of a customer that a subquery finds
SELECT * FROM ds_eval($$ SELECT * FROM orders WHERE cid = (SELECT cid FROM customer WHERE name = 'customer 77') $$);
SELECT * FROM orders WHERE cid = (SELECT cid FROM customer WHERE name = 'customer 77');

-- view: a lookup through a view
SELECT * FROM ds_spending WHERE cid = 77;
SELECT * FROM spending WHERE cid = 77;

-- outer-where: a condition around the call
SELECT * FROM ds_eval($$ γ oid; sum(quantity) → pieces (line) $$) WHERE oid = 77;
SELECT oid, sum(quantity) FROM line WHERE oid = 77 GROUP BY oid;

-- outer-limit: an order and a limit around the call
SELECT * FROM ds_eval($$ orders $$) ORDER BY oid DESC LIMIT 20;
SELECT * FROM orders ORDER BY oid DESC LIMIT 20;

-- min-max: the ends of a key
SELECT * FROM ds_eval($$ γ min(lid), max(lid) (line) $$);
SELECT min(lid), max(lid) FROM line;

-- top-indexed: the last 20 in an index's order
SELECT * FROM ds_eval($$ τ day desc, oid desc (orders) limit 20 $$);
SELECT * FROM orders ORDER BY day DESC, oid DESC LIMIT 20;

-- top: the first 20 in an order that no index has
SELECT * FROM ds_eval($$ τ total desc, oid (orders) limit 20 $$);
SELECT * FROM orders ORDER BY total DESC, oid LIMIT 20;

-- top-join-indexed: the last 20 rows of a join, in an index's order
SELECT * FROM ds_eval($$ τ oid desc (π oid, name (orders ⋈ customer)) limit 20 $$);
SELECT oid, name FROM orders JOIN customer USING (cid) ORDER BY oid DESC LIMIT 20;

-- top-join: the first 20 rows of a join
SELECT * FROM ds_eval($$ τ total desc, oid (π oid, name, total (orders ⋈ customer)) limit 20 $$);
SELECT oid, name, total FROM orders JOIN customer USING (cid) ORDER BY total DESC, oid LIMIT 20;

-- top-of-groups: each day's three largest orders
SELECT * FROM ds_eval($$
SELECT day, oid FROM (SELECT *, row_number() OVER (PARTITION BY day ORDER BY total DESC, oid) AS place FROM orders) o
WHERE place <= 3
$$);
SELECT day, oid FROM (SELECT *, row_number() OVER (PARTITION BY day ORDER BY total DESC, oid) AS place FROM orders) o
WHERE place <= 3;

-- top-of-each: the last two orders of each of 100 days
SELECT * FROM ds_eval($$
SELECT o.* FROM generate_series(1, 100) d, LATERAL (SELECT * FROM orders WHERE day = d ORDER BY oid DESC LIMIT 2) o
$$);
SELECT o.* FROM generate_series(1, 100) d, LATERAL (SELECT * FROM orders WHERE day = d ORDER BY oid DESC LIMIT 2) o;

-- rownum: the first five by their numbers
SELECT * FROM ds_eval($$ π cid (σ place <= 5 (π rownum() → place, cid (τ town desc (customer)))) $$);
SELECT cid FROM customer ORDER BY town DESC, cid LIMIT 5;

-- limit: any ten rows of a large join
SELECT count(item + day) FROM (SELECT * FROM ds_eval($$ line ⋈ orders $$) LIMIT 10) few;
SELECT count(item + day) FROM (SELECT * FROM line JOIN orders USING (oid) LIMIT 10) few;

-- exists: a large join with an early witness
SELECT EXISTS (SELECT FROM ds_eval($$ σ quantity > 25 (line) ⋈ orders $$));
SELECT EXISTS (SELECT FROM line JOIN orders USING (oid) WHERE quantity > 25);

-- cycle: is there one of five edges?
SELECT ds_holds($$
calculus { exists x, y, z, w, v (mail(x, y) and mail(y, z) and mail(z, w) and mail(w, v) and mail(v, x)) }
$$);
SELECT EXISTS (SELECT FROM mail x JOIN mail y ON x.dst = y.src JOIN mail z ON y.dst = z.src
               JOIN mail w ON z.dst = w.src JOIN mail v ON v.src = w.dst AND v.dst = x.src);

-- empty-side: a join with no row on one side
SELECT * FROM ds_eval($$ π lid (σ feast = 'none' (holiday) ⋈ day = item line) $$);
SELECT lid FROM holiday JOIN line ON day = item WHERE feast = 'none';

-- computed-column: a condition on a computed column makes a product a join
SELECT * FROM ds_eval($$ σ u = c (π a + 1 → u, c (r × s)) $$);
SELECT * FROM (SELECT DISTINCT a + 1 AS u, c FROM r, s) t WHERE u = c;

-- computed-group: a condition on a computed group
SELECT * FROM ds_eval($$ σ u = 5 (γ a / 100 → u; sum(c) (r ⋈ b = d s)) $$);
SELECT * FROM (SELECT a / 100 AS u, sum(c) FROM r JOIN s ON b = d GROUP BY 1) t WHERE u = 5;

-- volatile: a volatile conjunct beside a join's
SELECT * FROM ds_eval($$ σ a = c and random() < 2 (r × s) $$);
SELECT * FROM r, s WHERE a = c AND random() < 2;

-- not-in: an antijoin that also matches on NULL
SELECT * FROM ds_eval($$ reading ▷ tick = hi or tick is null or hi is null span $$);
SELECT * FROM reading WHERE tick NOT IN (SELECT hi FROM span);

-- outer-selected: an outer join under a selection that rejects its padded rows
SELECT * FROM ds_eval($$ σ c = 77 (r ⟕ b = d s) $$);
SELECT * FROM r LEFT JOIN s ON b = d WHERE c = 77;

-- outer-joined: an outer join under a join that rejects them
SELECT * FROM ds_eval($$ (r ⟕ b = d s) ⋈ c = y wanted $$);
SELECT * FROM r LEFT JOIN s ON b = d JOIN wanted ON c = y;

-- range: a join without an equality
SELECT * FROM ds_eval($$ reading ⋈ tick >= lo and tick < hi span $$);
SELECT * FROM reading JOIN span ON tick >= lo AND tick < hi;

-- semijoin-above: a semijoin on both sides of a join
SELECT * FROM ds_eval($$ (r ⋈ b = d s) ⋉ a = x and c = y wanted $$);
SELECT * FROM r JOIN s ON b = d WHERE EXISTS (SELECT FROM wanted WHERE a = x AND c = y);

-- shared-product: two selections over one product
SELECT * FROM ds_eval($$ π a (σ b = c (r × s)) ∪ π a (σ a = d (r × s)) $$);
SELECT a FROM r, s WHERE b = c UNION SELECT a FROM r, s WHERE a = d;
