-- The 22 queries of TPC-H, each as algebra and then as its usual SQL, with the
-- specification's validation parameters. The algebra has no LIMIT, so neither side does.

-- q1: pricing summary
SELECT * FROM ds_eval($$
τ l_returnflag, l_linestatus
γ l_returnflag, l_linestatus;
  sum(l_quantity) → sum_qty, sum(l_extendedprice) → sum_base_price,
  sum(l_extendedprice * (1 - l_discount)) → sum_disc_price,
  sum(l_extendedprice * (1 - l_discount) * (1 + l_tax)) → sum_charge,
  avg(l_quantity) → avg_qty, avg(l_extendedprice) → avg_price,
  avg(l_discount) → avg_disc, count(*) → count_order
σ l_shipdate <= '1998-09-02' (lineitem)
$$);
SELECT l_returnflag, l_linestatus,
       sum(l_quantity) AS sum_qty, sum(l_extendedprice) AS sum_base_price,
       sum(l_extendedprice * (1 - l_discount)) AS sum_disc_price,
       sum(l_extendedprice * (1 - l_discount) * (1 + l_tax)) AS sum_charge,
       avg(l_quantity) AS avg_qty, avg(l_extendedprice) AS avg_price,
       avg(l_discount) AS avg_disc, count(*) AS count_order
FROM lineitem
WHERE l_shipdate <= date '1998-09-02'
GROUP BY l_returnflag, l_linestatus
ORDER BY l_returnflag, l_linestatus;

-- q2: minimum cost supplier
SELECT * FROM ds_eval($$
offers = σ p_size = 15 and p_type like '%BRASS' (part)
  ⋈ p_partkey = ps_partkey partsupp
  ⋈ s_suppkey = ps_suppkey supplier
  ⋈ s_nationkey = n_nationkey nation
  ⋈ n_regionkey = r_regionkey σ r_name = 'EUROPE' (region);
τ s_acctbal desc, n_name, s_name, p_partkey
π s_acctbal, s_name, n_name, p_partkey, p_mfgr, s_address, s_phone, s_comment
(offers ⋉ γ p_partkey; min(ps_supplycost) → ps_supplycost (offers))
$$);
SELECT s_acctbal, s_name, n_name, p_partkey, p_mfgr, s_address, s_phone, s_comment
FROM part, supplier, partsupp, nation, region
WHERE p_partkey = ps_partkey AND s_suppkey = ps_suppkey
  AND p_size = 15 AND p_type LIKE '%BRASS'
  AND s_nationkey = n_nationkey AND n_regionkey = r_regionkey AND r_name = 'EUROPE'
  AND ps_supplycost = (
      SELECT min(ps_supplycost)
      FROM partsupp, supplier, nation, region
      WHERE p_partkey = ps_partkey AND s_suppkey = ps_suppkey
        AND s_nationkey = n_nationkey AND n_regionkey = r_regionkey AND r_name = 'EUROPE')
ORDER BY s_acctbal DESC, n_name, s_name, p_partkey;

-- q3: shipping priority
SELECT * FROM ds_eval($$
τ revenue desc, o_orderdate
π l_orderkey, revenue, o_orderdate, o_shippriority
γ l_orderkey, o_orderdate, o_shippriority; sum(l_extendedprice * (1 - l_discount)) → revenue
(σ c_mktsegment = 'BUILDING' (customer)
 ⋈ c_custkey = o_custkey σ o_orderdate < '1995-03-15' (orders)
 ⋈ l_orderkey = o_orderkey σ l_shipdate > '1995-03-15' (lineitem))
$$);
SELECT l_orderkey, sum(l_extendedprice * (1 - l_discount)) AS revenue,
       o_orderdate, o_shippriority
FROM customer, orders, lineitem
WHERE c_mktsegment = 'BUILDING' AND c_custkey = o_custkey AND l_orderkey = o_orderkey
  AND o_orderdate < date '1995-03-15' AND l_shipdate > date '1995-03-15'
GROUP BY l_orderkey, o_orderdate, o_shippriority
ORDER BY revenue DESC, o_orderdate;

-- q4: order priority checking
SELECT * FROM ds_eval($$
τ o_orderpriority
γ o_orderpriority; count(*) → order_count
(σ o_orderdate >= '1993-07-01' and o_orderdate < '1993-10-01' (orders)
 ⋉ l_orderkey = o_orderkey σ l_commitdate < l_receiptdate (lineitem))
$$);
SELECT o_orderpriority, count(*) AS order_count
FROM orders
WHERE o_orderdate >= date '1993-07-01' AND o_orderdate < date '1993-10-01'
  AND EXISTS (SELECT * FROM lineitem
              WHERE l_orderkey = o_orderkey AND l_commitdate < l_receiptdate)
GROUP BY o_orderpriority
ORDER BY o_orderpriority;

-- q5: local supplier volume
SELECT * FROM ds_eval($$
τ revenue desc
γ n_name; sum(l_extendedprice * (1 - l_discount)) → revenue
(customer
 ⋈ c_custkey = o_custkey
   σ o_orderdate >= '1994-01-01' and o_orderdate < '1995-01-01' (orders)
 ⋈ l_orderkey = o_orderkey lineitem
 ⋈ l_suppkey = s_suppkey and c_nationkey = s_nationkey supplier
 ⋈ s_nationkey = n_nationkey nation
 ⋈ n_regionkey = r_regionkey σ r_name = 'ASIA' (region))
$$);
SELECT n_name, sum(l_extendedprice * (1 - l_discount)) AS revenue
FROM customer, orders, lineitem, supplier, nation, region
WHERE c_custkey = o_custkey AND l_orderkey = o_orderkey AND l_suppkey = s_suppkey
  AND c_nationkey = s_nationkey AND s_nationkey = n_nationkey
  AND n_regionkey = r_regionkey AND r_name = 'ASIA'
  AND o_orderdate >= date '1994-01-01' AND o_orderdate < date '1995-01-01'
GROUP BY n_name
ORDER BY revenue DESC;

-- q6: forecasting revenue change
SELECT * FROM ds_eval($$
γ sum(l_extendedprice * l_discount) → revenue
σ l_shipdate >= '1994-01-01' and l_shipdate < '1995-01-01'
  and l_discount between 0.05 and 0.07 and l_quantity < 24 (lineitem)
$$);
SELECT sum(l_extendedprice * l_discount) AS revenue
FROM lineitem
WHERE l_shipdate >= date '1994-01-01' AND l_shipdate < date '1995-01-01'
  AND l_discount BETWEEN 0.05 AND 0.07 AND l_quantity < 24;

-- q7: volume shipping
SELECT * FROM ds_eval($$
τ supp_nation, cust_nation, l_year
γ n1.n_name → supp_nation, n2.n_name → cust_nation, year(l_shipdate) → l_year;
  sum(l_extendedprice * (1 - l_discount)) → revenue
σ n1.n_name = 'FRANCE' and n2.n_name = 'GERMANY'
  or n1.n_name = 'GERMANY' and n2.n_name = 'FRANCE'
(supplier
 ⋈ s_suppkey = l_suppkey σ l_shipdate between '1995-01-01' and '1996-12-31' (lineitem)
 ⋈ o_orderkey = l_orderkey orders
 ⋈ c_custkey = o_custkey customer
 ⋈ s_nationkey = n1.n_nationkey ρ n1 (nation)
 ⋈ c_nationkey = n2.n_nationkey ρ n2 (nation))
$$);
SELECT supp_nation, cust_nation, l_year, sum(volume) AS revenue
FROM (SELECT n1.n_name AS supp_nation, n2.n_name AS cust_nation,
             extract(year FROM l_shipdate) AS l_year,
             l_extendedprice * (1 - l_discount) AS volume
      FROM supplier, lineitem, orders, customer, nation n1, nation n2
      WHERE s_suppkey = l_suppkey AND o_orderkey = l_orderkey AND c_custkey = o_custkey
        AND s_nationkey = n1.n_nationkey AND c_nationkey = n2.n_nationkey
        AND (n1.n_name = 'FRANCE' AND n2.n_name = 'GERMANY'
             OR n1.n_name = 'GERMANY' AND n2.n_name = 'FRANCE')
        AND l_shipdate BETWEEN date '1995-01-01' AND date '1996-12-31') shipping
GROUP BY supp_nation, cust_nation, l_year
ORDER BY supp_nation, cust_nation, l_year;

-- q8: national market share
SELECT * FROM ds_eval($$
τ o_year
π o_year, brazil / total → mkt_share
γ year(o_orderdate) → o_year;
  sum(case when n2.n_name = 'BRAZIL' then l_extendedprice * (1 - l_discount) else 0 end)
    → brazil,
  sum(l_extendedprice * (1 - l_discount)) → total
(σ p_type = 'ECONOMY ANODIZED STEEL' (part)
 ⋈ p_partkey = l_partkey lineitem
 ⋈ s_suppkey = l_suppkey supplier
 ⋈ l_orderkey = o_orderkey σ o_orderdate between '1995-01-01' and '1996-12-31' (orders)
 ⋈ o_custkey = c_custkey customer
 ⋈ c_nationkey = n1.n_nationkey ρ n1 (nation)
 ⋈ n1.n_regionkey = r_regionkey σ r_name = 'AMERICA' (region)
 ⋈ s_nationkey = n2.n_nationkey ρ n2 (nation))
$$);
SELECT o_year, sum(CASE WHEN nation = 'BRAZIL' THEN volume ELSE 0 END) / sum(volume) AS mkt_share
FROM (SELECT extract(year FROM o_orderdate) AS o_year,
             l_extendedprice * (1 - l_discount) AS volume, n2.n_name AS nation
      FROM part, supplier, lineitem, orders, customer, nation n1, nation n2, region
      WHERE p_partkey = l_partkey AND s_suppkey = l_suppkey AND l_orderkey = o_orderkey
        AND o_custkey = c_custkey AND c_nationkey = n1.n_nationkey
        AND n1.n_regionkey = r_regionkey AND r_name = 'AMERICA'
        AND s_nationkey = n2.n_nationkey
        AND o_orderdate BETWEEN date '1995-01-01' AND date '1996-12-31'
        AND p_type = 'ECONOMY ANODIZED STEEL') all_nations
GROUP BY o_year
ORDER BY o_year;

-- q9: product type profit
SELECT * FROM ds_eval($$
τ n_name, o_year desc
γ n_name, year(o_orderdate) → o_year;
  sum(l_extendedprice * (1 - l_discount) - ps_supplycost * l_quantity) → sum_profit
(σ p_name like '%green%' (part)
 ⋈ p_partkey = l_partkey lineitem
 ⋈ s_suppkey = l_suppkey supplier
 ⋈ ps_suppkey = l_suppkey and ps_partkey = l_partkey partsupp
 ⋈ o_orderkey = l_orderkey orders
 ⋈ s_nationkey = n_nationkey nation)
$$);
SELECT nation, o_year, sum(amount) AS sum_profit
FROM (SELECT n_name AS nation, extract(year FROM o_orderdate) AS o_year,
             l_extendedprice * (1 - l_discount) - ps_supplycost * l_quantity AS amount
      FROM part, supplier, lineitem, partsupp, orders, nation
      WHERE s_suppkey = l_suppkey AND ps_suppkey = l_suppkey AND ps_partkey = l_partkey
        AND p_partkey = l_partkey AND o_orderkey = l_orderkey
        AND s_nationkey = n_nationkey AND p_name LIKE '%green%') profit
GROUP BY nation, o_year
ORDER BY nation, o_year DESC;

-- q10: returned item reporting
SELECT * FROM ds_eval($$
τ revenue desc
π c_custkey, c_name, revenue, c_acctbal, n_name, c_address, c_phone, c_comment
γ c_custkey, c_name, c_acctbal, c_phone, n_name, c_address, c_comment;
  sum(l_extendedprice * (1 - l_discount)) → revenue
(customer
 ⋈ c_custkey = o_custkey
   σ o_orderdate >= '1993-10-01' and o_orderdate < '1994-01-01' (orders)
 ⋈ l_orderkey = o_orderkey σ l_returnflag = 'R' (lineitem)
 ⋈ c_nationkey = n_nationkey nation)
$$);
SELECT c_custkey, c_name, sum(l_extendedprice * (1 - l_discount)) AS revenue,
       c_acctbal, n_name, c_address, c_phone, c_comment
FROM customer, orders, lineitem, nation
WHERE c_custkey = o_custkey AND l_orderkey = o_orderkey
  AND o_orderdate >= date '1993-10-01' AND o_orderdate < date '1994-01-01'
  AND l_returnflag = 'R' AND c_nationkey = n_nationkey
GROUP BY c_custkey, c_name, c_acctbal, c_phone, n_name, c_address, c_comment
ORDER BY revenue DESC;

-- q11: important stock
SELECT * FROM ds_eval($$
stock = partsupp
  ⋈ ps_suppkey = s_suppkey supplier
  ⋈ s_nationkey = n_nationkey σ n_name = 'GERMANY' (nation);
τ value desc
(γ ps_partkey; sum(ps_supplycost * ps_availqty) → value (stock)
 ⋉ value > total * 0.0001 γ sum(ps_supplycost * ps_availqty) → total (stock))
$$);
SELECT ps_partkey, sum(ps_supplycost * ps_availqty) AS value
FROM partsupp, supplier, nation
WHERE ps_suppkey = s_suppkey AND s_nationkey = n_nationkey AND n_name = 'GERMANY'
GROUP BY ps_partkey
HAVING sum(ps_supplycost * ps_availqty) > (
    SELECT sum(ps_supplycost * ps_availqty) * 0.0001
    FROM partsupp, supplier, nation
    WHERE ps_suppkey = s_suppkey AND s_nationkey = n_nationkey AND n_name = 'GERMANY')
ORDER BY value DESC;

-- q12: shipping modes and order priority
SELECT * FROM ds_eval($$
τ l_shipmode
γ l_shipmode;
  sum(case when o_orderpriority = '1-URGENT' or o_orderpriority = '2-HIGH'
      then 1 else 0 end) → high_line_count,
  sum(case when o_orderpriority <> '1-URGENT' and o_orderpriority <> '2-HIGH'
      then 1 else 0 end) → low_line_count
(orders ⋈ o_orderkey = l_orderkey
 σ (l_shipmode = 'MAIL' or l_shipmode = 'SHIP')
   and l_commitdate < l_receiptdate and l_shipdate < l_commitdate
   and l_receiptdate >= '1994-01-01' and l_receiptdate < '1995-01-01' (lineitem))
$$);
SELECT l_shipmode,
       sum(CASE WHEN o_orderpriority = '1-URGENT' OR o_orderpriority = '2-HIGH'
           THEN 1 ELSE 0 END) AS high_line_count,
       sum(CASE WHEN o_orderpriority <> '1-URGENT' AND o_orderpriority <> '2-HIGH'
           THEN 1 ELSE 0 END) AS low_line_count
FROM orders, lineitem
WHERE o_orderkey = l_orderkey AND l_shipmode IN ('MAIL', 'SHIP')
  AND l_commitdate < l_receiptdate AND l_shipdate < l_commitdate
  AND l_receiptdate >= date '1994-01-01' AND l_receiptdate < date '1995-01-01'
GROUP BY l_shipmode
ORDER BY l_shipmode;

-- q13: customer distribution
SELECT * FROM ds_eval($$
τ custdist desc, c_count desc
γ c_count; count(*) → custdist
γ c_custkey; count(o_orderkey) → c_count
(customer ⟕ c_custkey = o_custkey σ o_comment not like '%special%requests%' (orders))
$$);
SELECT c_count, count(*) AS custdist
FROM (SELECT c_custkey, count(o_orderkey) AS c_count
      FROM customer LEFT JOIN orders
        ON c_custkey = o_custkey AND o_comment NOT LIKE '%special%requests%'
      GROUP BY c_custkey) c_orders
GROUP BY c_count
ORDER BY custdist DESC, c_count DESC;

-- q14: promotion effect
SELECT * FROM ds_eval($$
π 100.00 * promo / total → promo_revenue
γ sum(case when p_type like 'PROMO%' then l_extendedprice * (1 - l_discount) else 0 end)
    → promo,
  sum(l_extendedprice * (1 - l_discount)) → total
(σ l_shipdate >= '1995-09-01' and l_shipdate < '1995-10-01' (lineitem)
 ⋈ l_partkey = p_partkey part)
$$);
SELECT 100.00 * sum(CASE WHEN p_type LIKE 'PROMO%'
                    THEN l_extendedprice * (1 - l_discount) ELSE 0 END)
       / sum(l_extendedprice * (1 - l_discount)) AS promo_revenue
FROM lineitem, part
WHERE l_partkey = p_partkey
  AND l_shipdate >= date '1995-09-01' AND l_shipdate < date '1995-10-01';

-- q15: top supplier
SELECT * FROM ds_eval($$
revenue = γ l_suppkey; sum(l_extendedprice * (1 - l_discount)) → total_revenue
  σ l_shipdate >= '1996-01-01' and l_shipdate < '1996-04-01' (lineitem);
τ s_suppkey
π s_suppkey, s_name, s_address, s_phone, total_revenue
(supplier ⋈ s_suppkey = l_suppkey
 (revenue ⋉ γ max(total_revenue) → total_revenue (revenue)))
$$);
WITH revenue AS (
    SELECT l_suppkey AS supplier_no, sum(l_extendedprice * (1 - l_discount)) AS total_revenue
    FROM lineitem
    WHERE l_shipdate >= date '1996-01-01' AND l_shipdate < date '1996-04-01'
    GROUP BY l_suppkey)
SELECT s_suppkey, s_name, s_address, s_phone, total_revenue
FROM supplier, revenue
WHERE s_suppkey = supplier_no AND total_revenue = (SELECT max(total_revenue) FROM revenue)
ORDER BY s_suppkey;

-- q16: parts and suppliers
SELECT * FROM ds_eval($$
τ supplier_cnt desc, p_brand, p_type, p_size
γ p_brand, p_type, p_size; count(*) → supplier_cnt
π p_brand, p_type, p_size, ps_suppkey
(partsupp
 ⋈ p_partkey = ps_partkey
   σ p_brand <> 'Brand#45' and p_type not like 'MEDIUM POLISHED%'
     and (p_size = 49 or p_size = 14 or p_size = 23 or p_size = 45
          or p_size = 19 or p_size = 3 or p_size = 36 or p_size = 9) (part)
 ▷ ps_suppkey = s_suppkey σ s_comment like '%Customer%Complaints%' (supplier))
$$);
SELECT p_brand, p_type, p_size, count(DISTINCT ps_suppkey) AS supplier_cnt
FROM partsupp, part
WHERE p_partkey = ps_partkey AND p_brand <> 'Brand#45'
  AND p_type NOT LIKE 'MEDIUM POLISHED%' AND p_size IN (49, 14, 23, 45, 19, 3, 36, 9)
  AND ps_suppkey NOT IN (SELECT s_suppkey FROM supplier
                         WHERE s_comment LIKE '%Customer%Complaints%')
GROUP BY p_brand, p_type, p_size
ORDER BY supplier_cnt DESC, p_brand, p_type, p_size;

-- q17: small-quantity-order revenue
SELECT * FROM ds_eval($$
lines = lineitem
  ⋉ p_partkey = l_partkey σ p_brand = 'Brand#23' and p_container = 'MED BOX' (part);
π total / 7.0 → avg_yearly
γ sum(l_extendedprice) → total
σ l_quantity < 0.2 * usual (lines ⋈ γ l_partkey; avg(l_quantity) → usual (lines))
$$);
SELECT sum(l_extendedprice) / 7.0 AS avg_yearly
FROM lineitem, part
WHERE p_partkey = l_partkey AND p_brand = 'Brand#23' AND p_container = 'MED BOX'
  AND l_quantity < (SELECT 0.2 * avg(l_quantity) FROM lineitem WHERE l_partkey = p_partkey);

-- q18: large volume customer
SELECT * FROM ds_eval($$
τ o_totalprice desc, o_orderdate
π c_name, c_custkey, o_orderkey, o_orderdate, o_totalprice, quantity
(customer
 ⋈ c_custkey = o_custkey orders
 ⋈ o_orderkey = l_orderkey
   σ quantity > 300 γ l_orderkey; sum(l_quantity) → quantity (lineitem))
$$);
SELECT c_name, c_custkey, o_orderkey, o_orderdate, o_totalprice, sum(l_quantity)
FROM customer, orders, lineitem
WHERE o_orderkey IN (SELECT l_orderkey FROM lineitem
                     GROUP BY l_orderkey HAVING sum(l_quantity) > 300)
  AND c_custkey = o_custkey AND o_orderkey = l_orderkey
GROUP BY c_name, c_custkey, o_orderkey, o_orderdate, o_totalprice
ORDER BY o_totalprice DESC, o_orderdate;

-- q19: discounted revenue
SELECT * FROM ds_eval($$
γ sum(l_extendedprice * (1 - l_discount)) → revenue
σ p_brand = 'Brand#12' and l_quantity between 1 and 11 and p_size between 1 and 5
  and (p_container = 'SM CASE' or p_container = 'SM BOX'
       or p_container = 'SM PACK' or p_container = 'SM PKG')
  or p_brand = 'Brand#23' and l_quantity between 10 and 20 and p_size between 1 and 10
  and (p_container = 'MED BAG' or p_container = 'MED BOX'
       or p_container = 'MED PKG' or p_container = 'MED PACK')
  or p_brand = 'Brand#34' and l_quantity between 20 and 30 and p_size between 1 and 15
  and (p_container = 'LG CASE' or p_container = 'LG BOX'
       or p_container = 'LG PACK' or p_container = 'LG PKG')
(σ (l_shipmode = 'AIR' or l_shipmode = 'AIR REG')
   and l_shipinstruct = 'DELIVER IN PERSON' (lineitem)
 ⋈ p_partkey = l_partkey part)
$$);
SELECT sum(l_extendedprice * (1 - l_discount)) AS revenue
FROM lineitem, part
WHERE p_partkey = l_partkey
  AND l_shipmode IN ('AIR', 'AIR REG') AND l_shipinstruct = 'DELIVER IN PERSON'
  AND (p_brand = 'Brand#12' AND l_quantity BETWEEN 1 AND 11 AND p_size BETWEEN 1 AND 5
       AND p_container IN ('SM CASE', 'SM BOX', 'SM PACK', 'SM PKG')
       OR p_brand = 'Brand#23' AND l_quantity BETWEEN 10 AND 20 AND p_size BETWEEN 1 AND 10
       AND p_container IN ('MED BAG', 'MED BOX', 'MED PKG', 'MED PACK')
       OR p_brand = 'Brand#34' AND l_quantity BETWEEN 20 AND 30 AND p_size BETWEEN 1 AND 15
       AND p_container IN ('LG CASE', 'LG BOX', 'LG PACK', 'LG PKG'));

-- q20: potential part promotion
SELECT * FROM ds_eval($$
shipped = γ l_partkey, l_suppkey; sum(l_quantity) → quantity
  σ l_shipdate >= '1994-01-01' and l_shipdate < '1995-01-01' (lineitem);
excess = partsupp
  ⋉ ps_partkey = p_partkey σ p_name like 'forest%' (part)
  ⋉ l_partkey = ps_partkey and l_suppkey = ps_suppkey and ps_availqty > 0.5 * quantity
    shipped;
τ s_name
π s_name, s_address
(supplier
 ⋉ s_suppkey = ps_suppkey excess
 ⋉ s_nationkey = n_nationkey σ n_name = 'CANADA' (nation))
$$);
SELECT s_name, s_address
FROM supplier, nation
WHERE s_suppkey IN (
      SELECT ps_suppkey FROM partsupp
      WHERE ps_partkey IN (SELECT p_partkey FROM part WHERE p_name LIKE 'forest%')
        AND ps_availqty > (
            SELECT 0.5 * sum(l_quantity) FROM lineitem
            WHERE l_partkey = ps_partkey AND l_suppkey = ps_suppkey
              AND l_shipdate >= date '1994-01-01' AND l_shipdate < date '1995-01-01'))
  AND s_nationkey = n_nationkey AND n_name = 'CANADA'
ORDER BY s_name;

-- q21: suppliers who kept orders waiting
SELECT * FROM ds_eval($$
late = σ l_receiptdate > l_commitdate (lineitem);
τ numwait desc, s_name
γ s_name; count(*) → numwait
(supplier
 ⋈ s_suppkey = l1.l_suppkey ρ l1 (late)
 ⋈ o_orderkey = l1.l_orderkey σ o_orderstatus = 'F' (orders)
 ⋈ s_nationkey = n_nationkey σ n_name = 'SAUDI ARABIA' (nation)
 ⋉ l2.l_orderkey = l1.l_orderkey and l2.l_suppkey <> l1.l_suppkey ρ l2 (lineitem)
 ▷ l3.l_orderkey = l1.l_orderkey and l3.l_suppkey <> l1.l_suppkey ρ l3 (late))
$$);
SELECT s_name, count(*) AS numwait
FROM supplier, lineitem l1, orders, nation
WHERE s_suppkey = l1.l_suppkey AND o_orderkey = l1.l_orderkey AND o_orderstatus = 'F'
  AND l1.l_receiptdate > l1.l_commitdate
  AND EXISTS (SELECT * FROM lineitem l2
              WHERE l2.l_orderkey = l1.l_orderkey AND l2.l_suppkey <> l1.l_suppkey)
  AND NOT EXISTS (SELECT * FROM lineitem l3
                  WHERE l3.l_orderkey = l1.l_orderkey AND l3.l_suppkey <> l1.l_suppkey
                    AND l3.l_receiptdate > l3.l_commitdate)
  AND s_nationkey = n_nationkey AND n_name = 'SAUDI ARABIA'
GROUP BY s_name
ORDER BY numwait DESC, s_name;

-- q22: global sales opportunity
SELECT * FROM ds_eval($$
local = σ cntrycode = '13' or cntrycode = '31' or cntrycode = '23' or cntrycode = '29'
          or cntrycode = '30' or cntrycode = '18' or cntrycode = '17'
  π c_custkey, substring(c_phone, 1, 2) → cntrycode, c_acctbal (customer);
τ cntrycode
γ cntrycode; count(*) → numcust, sum(c_acctbal) → totacctbal
(local
 ⋉ c_acctbal > usual γ avg(c_acctbal) → usual σ c_acctbal > 0.00 (local)
 ▷ o_custkey = c_custkey orders)
$$);
SELECT cntrycode, count(*) AS numcust, sum(c_acctbal) AS totacctbal
FROM (SELECT substring(c_phone FROM 1 FOR 2) AS cntrycode, c_acctbal
      FROM customer
      WHERE substring(c_phone FROM 1 FOR 2) IN ('13', '31', '23', '29', '30', '18', '17')
        AND c_acctbal > (
            SELECT avg(c_acctbal) FROM customer
            WHERE c_acctbal > 0.00
              AND substring(c_phone FROM 1 FOR 2) IN ('13', '31', '23', '29', '30', '18', '17'))
        AND NOT EXISTS (SELECT * FROM orders WHERE o_custkey = c_custkey)) custsale
GROUP BY cntrycode
ORDER BY cntrycode;
