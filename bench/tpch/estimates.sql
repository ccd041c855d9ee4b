-- nation-average: the average over nations of their revenue
SELECT * FROM ds_eval($$
γ avg(revenue) → average
γ c_nationkey; sum(l_extendedprice * (1 - l_discount)) → revenue
(lineitem ⋈ l_orderkey = o_orderkey orders ⋈ o_custkey = c_custkey customer)
$$);
SELECT avg(revenue) AS average
FROM (SELECT sum(l_extendedprice * (1 - l_discount)) AS revenue
      FROM lineitem JOIN orders ON l_orderkey = o_orderkey
                    JOIN customer ON o_custkey = c_custkey
      GROUP BY c_nationkey) nations;

-- order-average: the average over orders, whose lines lie together, of their quantity
SELECT * FROM ds_eval($$
γ avg(quantity) → average γ l_orderkey; sum(l_quantity) → quantity (lineitem)
$$);
SELECT avg(quantity) AS average
FROM (SELECT sum(l_quantity) AS quantity FROM lineitem GROUP BY l_orderkey) orders;
