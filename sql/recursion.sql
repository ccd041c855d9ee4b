-- What recursive, iterate and datalog { } mean, and what they refuse.
\set schema recursion
\i test/sql/begin.sql

-- A cycle with a tail, a loop, a repeated edge and NULLs.
CREATE TABLE e (src int, dst int, w numeric(3, 1));
INSERT INTO e VALUES (1, 2, 1.5), (2, 3, 1), (3, 1, 4), (3, 4, 2), (1, 4, 9), (1, 2, 3),
                     (5, 5, 0), (6, NULL, 1), (NULL, 6, 1);
CREATE TABLE parent (child varchar(3), parent varchar(5));
INSERT INTO parent VALUES ('b', 'a'), ('c', 'a'), ('d', 'b'), ('e', 'c'), ('f', 'e');
CREATE VIEW closure AS
WITH RECURSIVE t (a, b) AS (SELECT src, dst FROM e
                            UNION SELECT a, dst FROM t JOIN e ON b = src)
TABLE t;

CREATE FUNCTION rows_of(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    result text;
BEGIN
    EXECUTE format('SELECT string_agg(r, '' '' ORDER BY r COLLATE "C")
                    FROM (SELECT ROW(t.*)::text FROM (%s) t) t (r)', query) INTO result;
    RETURN result;
END $$;

-- The rows, if they are native SQL's under each plan, with workers, from a view, from
-- ds_algebra's text and from the twin.
CREATE FUNCTION same(query text, native text) RETURNS text LANGUAGE plpgsql
SET dsquery.plan = fast AS $$
DECLARE
    theirs text := rows_of(native);
    way text;
    ours text;
    note text := '';
BEGIN
    EXECUTE 'CREATE VIEW stored AS ' || eval(query);
    FOREACH way IN ARRAY '{view, algebra, twin, rounds, literal, fast}'::text[] LOOP
        PERFORM set_config('dsquery.plan', way, true) WHERE way IN ('rounds', 'literal', 'fast');
        BEGIN
            ours := rows_of(CASE way WHEN 'view' THEN 'TABLE stored'
                                     WHEN 'algebra' THEN eval(ds_algebra(query))
                                     WHEN 'twin' THEN ds_sql(query) ELSE eval(query) END);
        EXCEPTION WHEN feature_not_supported THEN
            note := format('%s; no %s', note, way);
            CONTINUE;
        END;
        IF ours IS DISTINCT FROM theirs THEN
            note := format('%s; WRONG by %s: %s', note, way, ours);
        END IF;
    END LOOP;
    DROP VIEW stored;
    ours := verdict(query, native, 'text');
    RETURN concat(theirs, note, CASE WHEN ours NOT LIKE '% rows' THEN '; ' || ours END);
END $$;

-- A query in SQL is its own native side.
CREATE FUNCTION same(query text) RETURNS text LANGUAGE sql RETURN same(query, query);

--
-- recursive
--
SELECT same($$recursive t = π src, dst e ∪ π t.src, e.dst (t ⋈ t.dst = e.src e); t$$,
            'TABLE closure');
-- the start on the right, the recursion on the right, and by doubling
SELECT same($$recursive t = π e.src, t.dst (e ⋈ e.dst = t.src t) ∪ π src, dst e; t$$,
            'TABLE closure');
SELECT same($$recursive t = π src, dst e ∪ π a.src, b.dst (ρ a t ⋈ a.dst = b.src ρ b t); t$$,
            'TABLE closure');
-- as pasted: any letter case, no semicolons, used before it is defined
SELECT same(E'sigma src = 2 (T)\r\nRECURSIVE t := pi src, dst (e) union longer\r\n'
             'longer <- pi t.src, e.dst (t join t.dst = e.src e)',
            'SELECT * FROM closure WHERE a = 2');
-- A condition on a column that the step changes must wait for the end.
SELECT same($$recursive t = π src, dst e ∪ π t.src, e.dst (t ⋈ t.dst = e.src e); σ dst = 1 t$$,
            'SELECT * FROM closure WHERE b = 1');
-- semijoins, subqueries, intersections, and negation of what does not recur
SELECT same($$recursive r = {n
                             1} ∪ π dst (e ⋉ src = n r); r$$,
            'SELECT b FROM closure WHERE a = 1');
SELECT same($$recursive r = π 2 -> n {()} ∪ π dst (σ src in (r) e) − π 1 {()}; r$$,
            'VALUES (2), (3), (4)');
SELECT same($$recursive r = π src e ∩ r; r$$, 'SELECT 1 WHERE false');
-- the nodes all of whose needs are met
SELECT same($$need = {job, part
                      3, 1
                      3, 2};
              recursive done = {part
                                1} ∪ π part + 1 (σ part = 1 done)
                               ∪ π job ((need ⋉ done) ÷ π part need); done$$,
            'VALUES (1), (2), (3)');
-- same generation, in which varchar(3) and varchar(5) meet
SELECT same($$recursive sg = π a.child -> x, b.child -> y (ρ a parent ⋈ a.parent = b.parent ρ b parent)
                  ∪ π a.child, b.child (ρ a parent ⋈ a.parent = x sg ⋈ b.parent = y ρ b parent);
              σ x < y sg$$, $$VALUES ('b', 'c'), ('d', 'e')$$);
SELECT same($$recursive up = π child (σ child = 'f' parent) ∪ π parent (up ⋈ parent); up$$,
            $$VALUES ('f'), ('e'), ('c'), ('a')$$);
-- Types widen.
SELECT same($$recursive t = π 1 -> n {()} ∪ π n * 1.5 (σ n < 3 t); t$$,
            'VALUES (1), (1.5), (2.25), (3.375)');
-- mutual, with different columns
SELECT same($$recursive even = π 0 -> n {()} ∪ π m + 1 (σ m < 5 odd);
              recursive odd = π n + 1 -> m, 'odd' -> word (even); even × σ m = 1 odd$$,
            $$VALUES (0, 1, 'odd'), (2, 1, 'odd'), (4, 1, 'odd')$$);
-- Each is padded with NULLs for the other's columns, which a domain must not mind.
CREATE DOMAIN positive AS int NOT NULL CHECK (VALUE > 0);
\set padded 'recursive a = π 1::positive -> n {()} ∪ π m::positive b; recursive b = π n + 1 -> m (σ n < 3 a); a'
SELECT same(:'padded', 'VALUES (1), (2), (3)'),
       same('iterate t = π 1::positive -> n {()} then π (n + 1)::positive t times 3; t', 'VALUES (4)');
CREATE VIEW padded AS SELECT * FROM ds_eval(:'padded');
SELECT rows_of(rtrim(pg_get_viewdef('padded'), ';'));
-- a union within the step, whose names are those of its left side
SELECT same($$recursive t = π src, dst e ∪ π src, dst (ρ m <- dst (t ∪ π src, dst e) ⋈ π src -> m, dst e); t$$,
            'TABLE closure');
-- one loop after another
SELECT same($$recursive a = π 1 -> n {()} ∪ π n + 1 (σ n < 3 a);
              recursive b = γ max(n) -> m (a) ∪ π m * n (σ m < 7 (b × a)); b$$,
            'VALUES (3), (6), (9), (12), (18)');
-- WITH RECURSIVE could not hash these.
SELECT same($$recursive t = π 'a'::tsvector -> x {()} ∪ π x || 'b'::tsvector t; t$$,
            $$VALUES ('a'::tsvector), ('a b')$$);
SELECT same('recursive t = π src e; t', 'SELECT DISTINCT src FROM e');

-- min and max: shortest paths around a cycle, components, and two values at once
SELECT same($$recursive d = γ node; min(dist) -> dist
                  (π 1 -> node, 0 -> dist {()} ∪ π dst, dist + w (d ⋈ node = src e)); d$$,
            'VALUES (1, 0), (2, 1.5), (3, 2.5), (4, 4.5)');
SELECT same($$u = π src, dst e ∪ π dst, src e;
              recursive c = γ node; max(label) -> label
                  (π src -> node, src -> label u ∪ π dst, label (c ⋈ node = src u)); c$$,
            'VALUES (1, 4), (2, 4), (3, 4), (4, 4), (5, 5), (6, 6), (NULL, 6)');
SELECT same($$recursive r = γ node; min(lo) -> lo, max(hi) filter (where hi <> 3) -> hi
                  (π dst -> node, src -> lo, src -> hi e ∪ π dst, lo, hi (r ⋈ node = src e));
              σ node < 5 r$$,
            'SELECT b, min(a), max(a) FILTER (WHERE a <> 3) FROM closure WHERE b < 5 GROUP BY b');
-- Without groups, even no rows give a row to go on from.
SELECT same($$recursive m = γ max(n) -> n
                  (π src -> n (σ false e) ∪ π least(coalesce(n, 0) + 1, 3) m); m$$, 'VALUES (3)');
-- all pairs, by doubling
SELECT same($$recursive d = γ src, dst; min(w) -> w
                  (e ∪ π a.src, b.dst, a.w + b.w (ρ a d ⋈ a.dst = b.src ρ b d)); σ src = 2 d$$,
            'VALUES (2, 1, 5.0), (2, 2, 6.5), (2, 3, 1.0), (2, 4, 3.0)');

-- On bags, each derivation counts: 1, 1, 2, 5 are Catalan's numbers.
SELECT same($$bag { recursive t = π 1 -> n {()} ∪ π a.n + b.n (ρ a t ⋈ a.n + b.n < 5 ρ b t);
                    γ n; count(*) -> trees (t) }$$, 'VALUES (1, 1), (2, 1), (3, 2), (4, 5)');
SELECT same($$bag { recursive t = π dst (σ src = 1 e) ∪ π e.dst (t ⋈ t.dst = src and src < e.dst e); t }$$,
            'VALUES (2), (2), (4), (3), (3), (4), (4)');
SELECT same($$bag { recursive t = δ (π src, dst e ∪ π t.src, e.dst (t ⋈ t.dst = e.src e)); π src t }$$,
            'SELECT a FROM closure');
-- A row is left when it has been derived more often than it is taken away.
SELECT same($$bag { recursive t = δ (π 1 -> n {()} ∪ π n + 1 (σ n < 3 t) ∪ (π 9 t − (π 9 {()} ∪ π 9 {()}))); t }$$,
            'VALUES (1), (2), (3), (9)');

--
-- iterate
--
SELECT n, same(format($$iterate t = π 1 -> n {()} then π dst (t ⋈ n = src e) times %s; t$$, n), native)
FROM (VALUES (0, 'VALUES (1)'), (1, 'VALUES (2), (4)'), (3, 'VALUES (1), (4)')) x (n, native);
-- It goes on from no rows, and its step may negate, aggregate, limit, or ignore it.
SELECT same($$iterate t = π src e then π src e − t times 3; t$$, 'SELECT 1 WHERE false');
SELECT same($$iterate t = π src e then π src e − t times 4; t$$, 'SELECT DISTINCT src FROM e');
SELECT same($$iterate t = π 1 -> n (σ false e) then γ count(*) + coalesce(sum(n), 0) (t) times 4; t$$,
            'VALUES (3)');
SELECT same($$iterate t = π 1 -> n {()} then τ n desc (t ∪ π n + 1 t) limit 2 times 5; t$$,
            'VALUES (5), (6)');
SELECT same($$iterate t = π 7 -> n {()} then π src (σ src < 3 e) times 2; t$$, 'VALUES (1), (2)');
SELECT same($$bag { iterate t = π 1 -> n {()} then t ∪ t times 2; t }$$,
            'VALUES (1), (1), (1), (1)');
-- After the loop, an assignment that the step uses is about the last rows.
SELECT same($$iterate t = π 1 -> n {()} then twice times 3; twice = π 2 * n -> m t; t × twice$$,
            'VALUES (8, 16)');
-- A volatile function is called in each step that it is written in.
CREATE SEQUENCE ticket;
SELECT rows_of(eval($$iterate t = π 0 -> n {()} then t ∪ π nextval('ticket') {()} times 3; t$$)),
       rows_of(eval($$once = π nextval('ticket') {()}; iterate t = π 0 -> n {()} then t ∪ once times 3; t$$));
-- A view is read once, as such an assignment is.
CREATE VIEW tickets AS SELECT nextval('ticket') AS n;
SELECT rows_of(eval('iterate t = π 0 -> n {()} then t ∪ tickets times 3; t'));
-- A step that is not taken cannot fail.
SELECT same('iterate t = π 1 -> n {()} then π 1 / (src - 5) e times 0; t', 'VALUES (1)');
SELECT * FROM ds_eval('iterate t = π 1 -> n {()} then π 1 / (src - 5) e times $1; t', 0);
SELECT * FROM ds_eval('iterate t = π 1 -> n {()} then π 2 * n t times $1; t', 10);
SELECT * FROM ds_eval('iterate t = π 1 -> n {()} then π 2 * n t times $1; t', -1);
SELECT * FROM ds_eval('iterate t = π 1 -> n {()} then π 2 * n t times $1; t', NULL);

--
-- datalog
--
SELECT same($$datalog { path(x, y) :- e(x, y, _).
                        path(x, z) :- path(x, y), e(y, z, _).
                        ?- path(x, y). }$$, 'TABLE closure');
SELECT same(E'DataLog\r\n{ % Ann''s rules\r\n ?- Path(2, Y).\r\n path(X, Y) ← recursion.e(X, Y, _).'
             'path(X,Z):-path(X,Y)∧path(Y,Z) };', 'SELECT b FROM closure WHERE a = 2');
-- facts, constants in heads, comparisons, and a number before the period
SELECT same($$datalog { start(1). start(5).
                        r(x, 'start') :- start(x).
                        r(y, 'later') :- r(x, _), e(x, y, w), y != x, w < 4.
                        ?- r(n, kind), n >= 2. }$$,
            $$VALUES (5, 'start'), (2, 'later'), (3, 'later'), (4, 'later')$$);
-- strata
SELECT same($$datalog { node(x) :- e(x, _, _). node(x) :- e(_, x, _).
                        r(1). r(y) :- r(x), e(x, y, _).
                        far(x) :- node(x), not r(x), x = x.
                        ?- far(x). }$$, 'VALUES (5), (6)');
SELECT same($$datalog { even(1). odd(y) :- even(x), e(x, y, _), x < y.
                        even(y) :- odd(x), e(x, y, _), x < y. ?- odd(x), !even(x). }$$,
            'VALUES (2), (4)');
SELECT ds_holds($$datalog { p(x, y) :- e(x, y, _). p(x, z) :- p(x, y), p(y, z).
                            cyclic :- p(x, x), x < 5. ?- cyclic. }$$),
       ds_holds('datalog { a :- b. b :- a. b :- e(4, _, _). ?- a. }');
SELECT rows_of(ds_sql('datalog { a :- e(1, _, _). a :- a. ?- a. }'));

--
-- WITH RECURSIVE
--
SELECT same('WITH RECURSIVE t (a, b) AS (SELECT src, dst FROM e UNION SELECT a, dst FROM t JOIN e ON b = src)
             SELECT b, count(*) FROM t GROUP BY b');
SELECT same('WITH RECURSIVE t (n, path) AS (SELECT 1, ARRAY[1] UNION ALL
                 SELECT dst, path || dst FROM t JOIN e ON n = src WHERE dst <> ALL (path)) TABLE t');
SELECT same('WITH RECURSIVE t (n) AS (SELECT 1 UNION SELECT dst FROM t JOIN e ON n = src)
                 CYCLE n SET looped USING path SELECT n, looped FROM t');
-- The term sees only the last iteration's rows, and is run even if there are none.
SELECT same('WITH RECURSIVE t (n) AS (VALUES (1), (2) UNION
                 (WITH w AS (TABLE t) SELECT a.n + b.n FROM w a, w b WHERE a.n < b.n AND b.n < 9)) TABLE t');
SELECT same('WITH RECURSIVE t (n) AS (SELECT 1 WHERE false UNION
                 (WITH w AS (TABLE t) SELECT count(*)::int FROM w)) TABLE t');
SELECT same('WITH RECURSIVE t (n, i) AS (SELECT 1, 0 UNION ALL
                 (SELECT dst, i + 1 FROM t JOIN e ON n = src WHERE i < 4 ORDER BY w LIMIT 1)) TABLE t');
SELECT same('WITH RECURSIVE t (n, r) AS (SELECT 1, 0::bigint UNION
                 SELECT dst, sum(dst) OVER () FROM t LEFT JOIN e ON n = src) TABLE t');
SELECT same($$WITH RECURSIVE t (k) AS (SELECT 'a' COLLATE "C" UNION SELECT k || 'B' FROM t WHERE k < 'aBB') TABLE t$$);
SELECT same('WITH RECURSIVE t (n) AS ((SELECT dst FROM e WHERE src < 4 ORDER BY dst DESC)
                                      UNION ALL SELECT n + 10 FROM t WHERE n < 10) TABLE t LIMIT 3');
-- A row follows the one that it comes from.
SELECT * FROM ds_eval('WITH RECURSIVE t (n) AS (SELECT 4 UNION ALL SELECT n - 1 FROM t WHERE n > 1) TABLE t');

-- A limit ends it, before the iteration that would fail.
\set endless 'WITH RECURSIVE t (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t) '
SELECT same(:'endless' || 'SELECT n FROM t WHERE n % 1000 = 0 OFFSET 1 LIMIT 2');
SELECT same(:'endless' || 'SELECT (SELECT n FROM t WHERE n > 5 LIMIT 1), count(*) FROM e');
SELECT same(:'endless' || 'SELECT EXISTS (SELECT FROM t WHERE n = 9)');
SELECT same('WITH RECURSIVE t (n) AS (SELECT 2 UNION ALL SELECT 2 / n - 1 FROM t) TABLE t LIMIT 2');
SELECT * FROM ds_eval('recursive t = π 1 -> n {()} ∪ π n + 1 t; t') LIMIT 2;
\i test/sql/taken.sql
SET dsquery.accelerate = always;
SELECT taken(:'endless' || 'TABLE t LIMIT 3'), rows_of(:'endless' || 'TABLE t LIMIT 3'),
       taken('TABLE closure'), (SELECT count(*) FROM closure);
-- So does whatever else has seen enough of it.
\set body :endless 'TABLE t'
CREATE FUNCTION naturals() RETURNS SETOF int STABLE LANGUAGE sql AS :'body';
SET statement_timeout = '1min';
SELECT rows_of(:'endless' || query) FROM unnest(ARRAY[
    'SELECT n FROM t WHERE n = 4 ORDER BY n LIMIT 1',
    'SELECT count(*) FROM e WHERE w < ANY (SELECT n FROM t)',
    'SELECT count(*) FROM e LEFT JOIN (SELECT DISTINCT n FROM t) x ON n = src',
    'SELECT count(*) FROM t WHERE current_user IS NULL',
    'SELECT * FROM naturals() LIMIT 2']) query;
RESET statement_timeout;
DO $$
DECLARE
    first int;
BEGIN
    WITH RECURSIVE t (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t) SELECT n INTO first FROM t;
    RAISE WARNING 'the first is %', first;
END $$;
RESET dsquery.accelerate;

--
-- What is refused.
--
CREATE FUNCTION refusal(query text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    RETURN 'ACCEPTED: ' || coalesce(rows_of(eval(query)), '');
EXCEPTION WHEN OTHERS THEN
    RETURN SQLSTATE || ' ' || SQLERRM;
END $$;
SELECT * FROM ds_eval('recursive t = π src e − t; t');
SELECT * FROM ds_eval('recursive t = γ src; sum(dst) -> dst (π src, dst e ∪ t); t');
SELECT * FROM ds_eval('datalog { win(x) :- e(x, y, _), not win(y). ?- win(x). }');
SELECT * FROM ds_eval('datalog { p(x, y) :- e(x, _, _). ?- p(x, y). }');
SELECT * FROM ds_eval('p(x) :- e(x, _, _). ?- p(x).');
SELECT refusal(query) FROM unnest(ARRAY[
    'recursive t = e ▷ t; t',
    'recursive t = π src e ∪ π dst (e ⟕ t); t',
    'recursive t = π src e ∪ (π src, dst e ÷ ρ dst <- src t); t',
    'recursive t = π src e ∪ π dst (σ dst not in (t) e); t',
    'recursive t = π src e ∪ γ min(src) (t); t',
    'recursive t = π src e ∪ (τ src t limit 1); t',
    'recursive a = π src e − b; recursive b = a; a',
    'bag { recursive t = π src e ∪ δ t; t }',
    'bag { recursive a = δ (π src e ∪ b); recursive b = a ∪ a; a }',
    'recursive t = π src t; t',
    'recursive t = π src e ∪ h; h = k ∪ t; k = h; t',
    'recursive t = π src e ∪ π src::text t; t',
    $$recursive t = π '{}'::json -> j {()} ∪ t; t$$,
    'iterate t = t then t times 1; t',
    'iterate t = e then π src t times 1; t',
    'iterate t = π src e then π src::text t times 1; t',
    'iterate t = e then u times 1; recursive u = t ∪ u; t',
    'iterate t = e times 1; t',
    'iterate t = e then t; t',
    'iterate t = e then t times -1; t',
    'datalog { p(x) :- e(y, _, _), x < y. ?- p(x). }',
    'datalog { p(x) :- e(x, _, _), not e(x, z, _). ?- p(x). }',
    'datalog { p(tom). ?- p(x). }',
    'datalog { p(_) :- e(1, _, _). ?- p(x). }',
    'datalog { p(1). p(1, 2). ?- p(x). }',
    'datalog { p(1). ?- p(x, y). }',
    'datalog { p(1). ?- q(x). }',
    'datalog { e(1, 2, 3). ?- e(x, y, z). }',
    'datalog { E(1, 2, 3). e(4, 5, 6). ?- e(x, y, z). }',
    'datalog { p(X) :- parent(X, a). ?- p(X). }',
    'datalog { ?- parent(x, "a"). }',
    'datalog { p(x, min(y)) :- e(x, y, _). ?- p(x, y). }',
    'datalog { p(x) :- p(x). ?- p(x). }',
    'datalog { p(1). }',
    'datalog { p(1). ?- p(x). ?- p(y). }',
    'datalog { p(1) p(2). ?- p(x). }',
    'datalog { p(1). ?- p(x). ']) query;
SELECT refusal(string_agg(format('recursive t%s = e ∪ t%s;', i, (i + 1) % 101), ' ') || 't0')
FROM generate_series(0, 100) i;

-- The words are not reserved.
CREATE TABLE recursive AS SELECT 1 AS iterate, 2 AS times;
CREATE TABLE datalog AS SELECT 3 AS "then";
SELECT refusal(query) FROM unnest(ARRAY[
    'recursive', 'datalog × recursive', E'iterate = recursive\nt = π times iterate\nt',
    'iterate times = recursive then π times, iterate times times 1; times']) query;

--
-- What is shown.
--
\set reach 'recursive r = π 1 -> n {()} ∪ π dst (r ⋈ n = src e); r'
SELECT ds_explain(:'reach');
SELECT line FROM ds_explain(:'reach', true) line WHERE line ~ 'Start|Iterations|New rows';
SELECT line FROM ds_explain('iterate t = e then t times 1200; t', true) line WHERE line !~ 'Time|Peak|Work';
SELECT jsonb_pretty((run(:'reach', 0) #> '{loops, 0}') - 'ms');
SELECT line FROM ds_explain(:'reach', format => 'dot') line WHERE line ~ 'loop|new r|st(art|ep) r';
SELECT ds_sql(:'reach');
SELECT ds_algebra('WITH RECURSIVE t (n) AS (SELECT 1 UNION SELECT dst FROM t JOIN e ON n = src) TABLE t');
SELECT ds_sql('recursive t = e ∪ π a.src, b.dst, a.w (ρ a t ⋈ a.dst = b.src ρ b t); t');
SELECT ds_sql('recursive t = γ src; min(dst) -> dst (π src, dst e ∪ π dst, src t); t');
SELECT ds_explain(:'reach', format => 'machine');
SELECT ds_explain(:'reach', format => 'spark');
SELECT ds_estimate('recursive r = π src e ∪ π dst (r ⋈ e); γ count(*) (r)');
SET dsquery.model = dst;
SELECT refusal(:'reach');
RESET dsquery.model;

DROP SCHEMA recursion CASCADE;
