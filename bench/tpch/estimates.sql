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
