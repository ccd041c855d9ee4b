-- cycles: the directed cycles of length 3, each from all three of its nodes
SELECT * FROM ds_eval($$
ρ a←src, b←dst (e) ⋈ ρ b←src, c←dst (e) ⋈ ρ c←src, a←dst (e)
$$);
SELECT p.src AS a, p.dst AS b, q.dst AS c
FROM e p JOIN e q ON q.src = p.dst JOIN e w ON w.src = q.dst AND w.dst = p.src;

-- triangles: the triangles of the undirected graph, each once
SELECT * FROM ds_eval($$
up = σ src < dst (e ∪ π dst, src (e));
ρ a←src, b←dst (up) ⋈ ρ b←src, c←dst (up) ⋈ ρ a←src, c←dst (up)
$$);
WITH up AS (SELECT src, dst FROM e WHERE src < dst
            UNION SELECT dst, src FROM e WHERE dst < src)
SELECT p.src AS a, p.dst AS b, q.dst AS c
FROM up p JOIN up q ON q.src = p.dst JOIN up w ON w.src = p.src AND w.dst = q.dst;
