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

-- closure: the pairs of nodes with a path from the first to the second
SELECT * FROM ds_eval($$
recursive path = e ∪ π path.src, e.dst (path ⋈ path.dst = e.src e);
path
$$);
WITH RECURSIVE path AS (
    SELECT src, dst FROM e
    UNION SELECT path.src, e.dst FROM path JOIN e ON path.dst = e.src)
SELECT * FROM path;
