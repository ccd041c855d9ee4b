-- The calculus: conditions, computed values, columns by name, and tuple variables.
\set schema calculus
\set worker_counts '{0, 1}'
\i test/sql/begin.sql

CREATE TABLE e (src int, dst int);
INSERT INTO e VALUES (0, 1), (1, 2), (1, 2), (2, 3), (2, 5), (3, 1), (4, NULL), (NULL, 4),
    (NULL, NULL), (NULL, NULL);
CREATE TABLE f (a bigint, b int);
INSERT INTO f VALUES (1, 2), (3, 3), (4, NULL), (NULL, NULL), (5000000000, 1), (3, 3);
CREATE TABLE p (n int);
INSERT INTO p VALUES (1), (2), (2), (5), (NULL);
CREATE TABLE zero (n int);
INSERT INTO zero VALUES (0), (NULL);
CREATE TABLE band (id int PRIMARY KEY, name text, "Active" boolean, notes json);
INSERT INTO band VALUES (1, 'Ash', true, '{}'), (2, 'ash', false, '[]'),
    (3, 'Birch', NULL, NULL), (4, NULL, true, NULL), (5, 'Ash', true, '1');
CREATE TABLE disc (id int, band int, title text, year int);
INSERT INTO disc VALUES (10, 1, 'One', 2001), (11, 1, 'Two', 2005), (11, 1, 'Two', 2005),
    (12, 2, '12', 2001), (13, 4, NULL, NULL), (14, NULL, 'Lost', 1999), (15, 1, 'Two', 2005);
CREATE TABLE flag (up boolean);
INSERT INTO flag VALUES (true);
CREATE TABLE lists (items int[]);
INSERT INTO lists VALUES ('{7, 8}');
CREATE TABLE docs (doc jsonb);
INSERT INTO docs VALUES ('{"a": 1}'), ('{"a": 2}');

CREATE TABLE cases (id serial, query text, native text);

-- Beside the answer: does the query give it as a view, as SQL and as algebra?
CREATE FUNCTION agree(query text, native text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    answer text := verdict(query, native);
BEGIN
    INSERT INTO cases (query, native) VALUES (query, native);
    EXECUTE format('CREATE VIEW stored AS %s', eval(query));
    IF summary('TABLE stored', 'text')::text <> summary(native, 'text')::text THEN
        answer := 'WRONG in a view';
    ELSIF summary(ds_sql(query::ds_expr), 'text')::text <> summary(native, 'text')::text THEN
        answer := 'WRONG as SQL';
    ELSIF verdict(ds_algebra(query::ds_expr), native) <> answer THEN
        answer := 'WRONG as algebra';
    END IF;
    DROP VIEW stored;
    RETURN answer;
END $$;

CREATE FUNCTION heading(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    result text;
BEGIN
    EXECUTE format('CREATE VIEW stored AS %s', eval(query));
    SELECT string_agg(format('%s %s', attname, atttypid::regtype), ', ' ORDER BY attnum)
    INTO result FROM pg_attribute WHERE attrelid = to_regclass('stored');
    DROP VIEW stored;
    RETURN result;
END $$;

--
-- Conditions
--
SELECT agree('{ x, y | e(x, y) and x + 1 < y }', 'VALUES (2, 5)');
SELECT agree('{ x, y | e(x, y) and ((x + 1) * 2 > y and (y) > 1) }',
             'SELECT DISTINCT * FROM e WHERE (src + 1) * 2 > dst AND dst > 1');
SELECT agree($${ n | band(_, n, _, _) and n like 'A%' }$$, $$VALUES ('Ash')$$);
SELECT agree('{ x | e(x, _) and x is null }', 'VALUES (NULL::int)');
SELECT agree('{ x | e(x, _) and x between 1 and 3 and x in (1, 2, 4) }', 'VALUES (1), (2)');
SELECT agree('{ n, m | band(name: n) and band(name: m) and lower(n) = m }',
             $$VALUES ('Ash', 'ash'), ('ash', 'ash')$$);
SELECT agree($${ n | band(name: n) and starts_with(n, 'B') }$$, $$VALUES ('Birch')$$);
SELECT agree('{ i | exists b (band(i, _, b, _) and b) }', 'VALUES (1), (4), (5)');
SELECT agree('{ i | exists b (band(i, _, b, _) and coalesce(b, true)) }',
             'VALUES (1), (3), (4), (5)');
SELECT agree($${ x | p(x) and case when x > 1 then x::text = '2' else true end }$$,
             'VALUES (1), (2), (NULL)');
SELECT agree('{ x, y | e(x, y) and (x, y) < (2, 4) and x = any (array[1, 2]) }',
             'VALUES (1, 2), (2, 3)');
SELECT agree($${ d | docs(d) and (d -> 'a') = '1' and d ->> 'a' = '1' }$$,
             $$VALUES ('{"a": 1}'::jsonb)$$);
SELECT agree('{ a[i] | lists(a) and p(i) and a[1] = 7 }', 'VALUES (7), (8), (NULL)');
SELECT * FROM ds_eval('{ x, x + $2 -> y | p(x) and x * 2 > $1 and x <> $3 }', 2, 10, '5');

-- The logic has two values, and an arrow between conditions is an implication.
SELECT agree('{ x | p(x) and not x + 1 > 2 }', 'VALUES (1), (NULL)');
SELECT agree('{ x | p(x) and not x in (1, 2) }', 'VALUES (5), (NULL)');
SELECT agree('{ x | p(x) and x not in (1, 2) }', 'VALUES (5)');
SELECT agree('{ i | exists b (band(i, _, b, _) and not b) }', 'VALUES (2), (3)');
SELECT agree('{ x | p(x) and (x > 1 -> x = 5) }', 'VALUES (1), (5), (NULL)');
SELECT agree('{ x | p(x) and not x = null and not x <> NULL }', 'SELECT DISTINCT * FROM p');

-- A relation goes before a function.
CREATE TABLE starts_with AS SELECT 'Ash' AS whole, 'z' AS part;
SELECT * FROM ds_eval($${ n | band(name: n) and starts_with(n, 'z') }$$);
DROP TABLE starts_with;

--
-- Computed values
--
SELECT agree('{ x | e(x, x + 1) }', 'VALUES (0), (1), (2)');
SELECT agree('{ x | p(x) and not e(x + 1, _) }', 'VALUES (5), (NULL)');
SELECT agree('{ z | exists x, y (z = x + y and e(x, y)) }',
             'SELECT DISTINCT src + dst FROM e WHERE src + dst IS NOT NULL');
SELECT agree('{ z | exists x (p(x) and exists y (e(x, y) and z = 100 * x + y)) and z > 102 }',
             'VALUES (203), (205)');
SELECT agree('{ w | exists x, z (w = z and z = x * 1.5 and p(x)) }',
             'VALUES (1.5), (3.0), (7.5)');
SELECT agree('{ z | exists x (p(x) and (z = x + 10 or z = x + 5000000000)) and z < 12 }',
             'VALUES (11::bigint)');
SELECT agree('{ z | p(z) and exists x (p(x) and z = x * 2.5) }', 'VALUES (5)');
SELECT agree('{ x, z | z = x + 100 and not p(x) and not e(_, x) }', 'VALUES (0, 100)');
SELECT agree('{ x | p(x) and forall z (z = x + 1 -> p(z)) }', 'VALUES (1), (NULL)');
SELECT agree('{ x, x + y → s, d ← y - x, 7 | e(x, y) }',
             'SELECT DISTINCT src, src + dst, dst - src, 7 FROM e');
SELECT agree('{ x % 2 | p(x) }', 'VALUES (0), (1), (NULL)');
SELECT agree('{ generate_series(1, x) | p(x) }', 'SELECT generate_series(1, 5)');
SELECT heading('{ X, x + 1, x::text -> t, lower(n) | band(x, n, _, _) }');

-- What can fail does not see what earlier conjuncts exclude.
SELECT agree('{ x | e(x, _) and x <> 0 and 6 / x > 2 }', 'VALUES (1), (2)');
SELECT agree('{ x | e(x, _) and not zero(x) and 6 / x > 2 }', 'VALUES (1), (2)');
SELECT agree('{ x | not zero(x) and 6 / x > 2 and not e(x, x) }', 'VALUES (1), (2)');
SELECT agree('{ x | p(x) and exists y (e(x, y) and 6 / x > y) }', 'VALUES (1)');
SELECT agree('{ x | p(x) and not exists y (e(x, y) and 6 / x > y) }', 'VALUES (2), (5), (NULL)');
SELECT agree('{ x | p(x) and exists[0 mod 2] y (e(x, y) and 12 / x > y) }',
             'VALUES (2), (5), (NULL)');
SELECT agree('{ x | e(x, _) and (x = 0 or 6 / x > 3) }', 'VALUES (0), (1)');
SELECT agree('{ z | exists x (e(x, _) and not zero(x) and z = 6 / x) }',
             'VALUES (6), (3), (2), (1)');
SELECT agree('{ x | e(x, _) and not zero(x) and p(6 / x) }', 'VALUES (3), (4)');
SELECT agree($${ d.id | d ∈ disc ∧ d.title ~ '^\d+$' ∧ d.title::int = d.id }$$, 'VALUES (12)');
SELECT verdict('{ x | e(x, _) and 6 / x > 2 }', 'SELECT 6 / src FROM e');

--
-- Columns by name
--
SELECT agree('{ t, b | disc(title: t, BAND: b) }', 'SELECT DISTINCT title, band FROM disc');
SELECT agree('{ t | disc(year => 2001, title => t) }', $$VALUES ('One'), ('12')$$);
SELECT agree('{ title | disc(title = title, year = 2000 + 1) }', $$VALUES ('One'), ('12')$$);
SELECT agree('{ i | band(i, "Active": true) and not disc(band: i, year:-1, id: _) }',
             'VALUES (1), (4), (5)');
SELECT agree('{ x | p(x) and flag(x = 2) }', 'VALUES (2)');

--
-- Tuple variables
--
\set recorded 'SELECT DISTINCT name FROM band WHERE id IN (SELECT band FROM disc)'
SELECT agree(query, :'recorded') FROM unnest(ARRAY[
    '{ t.name | t ∈ band ∧ ∃ a ∈ disc (a.band = t.id) }',
    'calculus { t[name] | t in band and exists a in calculus.disc: a[band] = t[id] }',
    '{ T.Name | BAND(t) AND (∃a)(DISC(a) AND a.band = t.id) }',
    '{ t[2] | (∃ a ∈ disc) (a[2] = t[1]) ∧ band(t) }',
    '{ t.name | t ∈ band ∧ disc(band: t.id) }',
    '{ t.name | t ∈ band ∧ ¬ ∀ a ∈ disc. ¬ a.band = t.id }',
    '{ t | ∃ s ∈ band (t[name] = s[name] ∧ ∃ a ∈ disc (a[band] = s[id])) }',
    '{ t | ∃ a ∈ disc ∃ s ∈ band (t.name = s.name ∧ a.band = s.id) }',
    '{ t | ∃ s ∈ band (∃ a ∈ disc (a.band = s.id ∧ t.name = s.name)) }',
    '{ t | ∃ a ∈ disc, s ∈ band (t.name = s.name ∧ a.band = s.id) }',
    '{ t | (∃u)(∃v)(band(u) ∧ disc(v) ∧ t[1] = u[2] ∧ u[1] = v[2]) }',
    '{ <n> | ∃ i, a (band(i, n, _, _) ∧ a ∈ disc ∧ a.band = i) }']) query;
SELECT agree(query, 'SELECT DISTINCT * FROM e') FROM unnest(ARRAY[
    '{ t | t ∈ e }', '{t.*|e(t)}', '{ <x, y> | <x, y> ∈ e }', '{<x,y>|<x,y> in e}',
    '{ (x, y) | (x, y) ∈ e }', '{ t | t ∈ e ∧ ∃ s ∈ e (s = t) }']) query;
SELECT agree('{ s.name, t.title | s ∈ band ∧ t ∈ disc ∧ s.id = t.band ∧ t.year < 2005 }',
             'SELECT name, title FROM band JOIN disc ON band.id = band WHERE year < 2005');
SELECT agree('{ t.id | t ∈ band ∧ ¬ ∃ a ∈ disc (a.band = t.id ∧ a.year > 2001) }',
             'VALUES (2), (3), (4), (5)');
SELECT agree('{ t | t ∈ e ∧ ¬ ∃ s ∈ e (s.src = t.dst) }',
             'SELECT DISTINCT * FROM e WHERE NOT EXISTS (SELECT FROM e s WHERE s.src = e.dst)');
SELECT agree(query, 'VALUES (1)') FROM unnest(ARRAY[
    '{ b.id | b ∈ band ∧ ∀ d ∈ disc (d.year > 2000 ⇒ ∃ o ∈ disc (o.band = b.id ∧ o.year = d.year)) }',
    '{ b.id | band(b) AND (∀d)(NOT(disc(d)) OR NOT(d.year > 2000) OR
              ((∃o)(disc(o) AND o.band = b.id AND o.year = d.year))) }',
    '{ t | ∃ b ∈ band (b.id = t.id) ∧ ∀ d (d ∈ disc => (d.year > 2000 =>
              ∃ o ∈ disc (o.band = t.id ∧ o.year = d.year))) }',
    '{ b.id | b ∈ band ∧ ∃ c, d ∈ disc (c.band = b.id ∧ d.band = b.id ∧ c <> d) }']) query;
SELECT agree('{ <x> | p(x) ∧ ∃ <a, b> ∈ e (a = x ∧ b > 2) ∧ <x, 2> ∉ e }', 'VALUES (2)');

-- In ∃⟨…⟩ ∈ r, a variable that is in scope is a join.
SELECT agree(query, 'SELECT DISTINCT band FROM disc WHERE year = 2001') FROM unnest(ARRAY[
    '{⟨I⟩ | ∃N,A(⟨I,N,A,_⟩ ∈ band ∧ ∃⟨D,I,T,Y⟩ ∈ disc (Y = 2001))}',
    '{ I | band(id: I) ∧ ∃⟨D,I,T,2001⟩ ∈ disc }',
    '{ I | band(id: I) ∧ (∃⟨_,I,_,2001⟩ ∈ disc)(I > 0) }',
    '{ I | band(id: I) ∧ ¬ ∀⟨D,I,T,Y⟩ ∈ disc (¬ Y = 2001) }',
    '{ I | ∃⟨D,I,T,Y⟩ ∈ disc ∧ ∃⟨I,N,_,_⟩ ∈ band ∧ Y = 2001 }',
    '{ I | ∃⟨D,I,T,2001⟩ ∈ disc, ⟨I,_,_,_⟩ ∈ band }',
    $${ I | ∃⟨I,_,_,_⟩ ∈ band ∧ ∃⟨D,I,'One',Y⟩ ∈ disc ∧ Y > 0 ∨ I = 2 }$$]) query;
SELECT agree('{ x | p(x) ∧ ∀⟨x,y⟩ ∈ e (∃⟨y⟩ ∈ p) }', 'VALUES (1), (5), (NULL)');
SELECT agree('{ x | p(x) ∧ exists[>= 2] ⟨x,y⟩ ∈ e }', 'VALUES (2)');
SELECT agree('{ x | p(x) ∧ ¬∃⟨x,y⟩ ∈ e }', 'VALUES (5), (NULL)');
SELECT * FROM ds_eval('{ x | p(x) ∧ ¬∃⟨x,y⟩ ∈ e ∧ x > 1 }');
SELECT * FROM ds_eval('{ x | p(x) ∧ ∀ z ∈ zero ∃⟨x,y⟩ ∈ e ∧ x > 1 }');
SELECT * FROM ds_eval('{ x | p(x) ∧ ∃⟨X,y⟩ ∈ e }');
SELECT * FROM ds_eval('{ x | p(x) ∧ ∃⟨y,1⟩ (e(x, y)) }');

-- Other books' spellings
SELECT agree(query, :'recorded') FROM unnest(ARRAY[
    '{ t.name : t ∈ band ∧ ∃ a ∈ disc: a.band = t.id }',
    '{ t.name | t ∈ band ∧ ∃ a ∈ disc [a.band = t.id] }',
    '{ t.name | t ∈ band ∧ (∃a)[disc(a) ∧ [a.band = t.id]] }',
    '{ t.name | t ∈ band ∧ ¬ ∄ a ∈ disc (a.band = t.id) }',
    '\{ t.name \mid t \in band \land \neg \nexists_{a \in disc} (a.band = t.id) \}',
    '\{ t.name : t \in band \land \exists_{a \in disc} a.band = t.id \}']) query;
SELECT agree(query, 'SELECT DISTINCT * FROM e WHERE src < 1 OR dst = 2') FROM unnest(ARRAY[
    '{ t ∈ e | t.src < 1 ∨ t.dst = 2 }', '{ ⟨x, y⟩ ∈ e : x < 1 ∨ y = 2 }',
    '{ (x, y) : e(x, y) ∧ (x < 1 ∨ y = 2) }']) query;
SELECT agree(query, 'VALUES (2), (NULL)') FROM unnest(ARRAY[
    '{ x | p(x) ∧ (e(x, _) ↔ x > 1) }', '{ x | p(x) ∧ (x > 1 \iff e(x, _) \iff true) }',
    '{ x | p(x) ∧ (x > 1 → x = 2 \leftrightarrow x = 1 → false) }']) query;
SELECT agree('{ x | p(x) ∧ ∀y (e(x, y) ⇔ f(x, y)) }', 'VALUES (1::bigint), (5), (NULL)');
\set VERBOSITY terse
SELECT ds_holds(format('calculus { p(1)%s }', repeat(' ↔ p(1)', 40))::ds_expr);
SELECT ds_holds(format('calculus { 1 in (1%s)%s }', repeat(',1', 99999), repeat(' ↔ true', 5))::ds_expr);
\set VERBOSITY default

-- A count is of distinct rows, and of all their columns.
SELECT agree('{ b.id | b ∈ band ∧ exists[>= 3] d ∈ disc (d.band = b.id) }', 'VALUES (1)');
SELECT agree('{ b.id | b ∈ band ∧ exists[0 mod 2] d ∈ disc (d.band = b.id) }',
             'VALUES (3), (5)');

-- Whole rows behave as in the algebra, NULLs included.
SELECT agree('{ t | t ∈ e ∨ t ∈ f }', 'TABLE e UNION TABLE f');
SELECT agree('{ t | t ∈ e ∧ t ∈ f }', 'TABLE e INTERSECT TABLE f');
SELECT agree(query, 'TABLE e EXCEPT TABLE f') FROM unnest(ARRAY[
    '{ t | t ∈ e ∧ ¬ t ∈ f }', '{ t | e(t) ∧ t ∉ f }', '{ t | t in e and t not in f }']) query;
SELECT agree('{ t | t ∈ f ∧ ∀ s ∈ e (s <> t) }', 'TABLE f EXCEPT TABLE e');
SELECT agree('{ t.src | t ∈ e ∧ t ∉ f }', 'SELECT DISTINCT src FROM (TABLE e EXCEPT TABLE f) t');
SELECT agree('{ t, s.n | t ∈ e ∧ s ∈ zero ∧ t ∈ f }',
             'SELECT * FROM (TABLE e INTERSECT TABLE f) t, zero');
SELECT agree('{ t | t ∈ e ∧ (t ∈ f ∨ t.src = 0) }',
             'TABLE e INTERSECT TABLE f UNION VALUES (0, 1)');
SELECT agree('{ t | t ∈ p ∧ t ∉ zero }', 'TABLE p EXCEPT TABLE zero');

-- With one column, r(t) is the domain calculus unless t is used as a tuple.
SELECT agree('{ t | p(t) ∧ ¬ zero(t) }', 'SELECT DISTINCT * FROM p');
SELECT agree('{ t.n | p(t) ∧ ¬ zero(t) }', 'TABLE p EXCEPT TABLE zero');
SELECT agree('{ x | x ∈ p ∧ x > 1 ∧ e(x, _) }', 'VALUES (2)');
SELECT agree('{ t[items] | lists(t) ∧ t[items][2] = 8 }', 'TABLE lists');

-- A tuple that is in no relation is a projection.
SELECT agree('{ t | ∃ s ∈ e (t.v = s.src) ∧ ¬ ∃ s ∈ f (t.v = s.b) }',
             'SELECT src FROM e EXCEPT SELECT b FROM f');
SELECT agree('{ t | ∃ s ∈ e (t.v = s.src) ∧ ∃ s ∈ f (t.v = s.b) }',
             'SELECT DISTINCT src FROM e JOIN f ON src = b');
SELECT agree('{ t | ∃ s ∈ e (t.v = s.src) ∨ ∃ s ∈ f (t.v = s.a) }',
             'SELECT src FROM e UNION SELECT a FROM f');
SELECT agree($${ t | ∃ s ∈ e ((t.v = s.src ∨ t.v = s.dst + 10) ∧ t.w = 'k') }$$,
             $$SELECT src, 'k' FROM e UNION SELECT dst + 10, 'k' FROM e$$);
SELECT agree('{ t | t ∈ e ∨ ∃ s ∈ p (t.src = s.n ∧ t.dst = 9) }',
             'TABLE e UNION SELECT n, 9 FROM p');
SELECT heading(query) FROM unnest(ARRAY[
    '{ t | t ∈ f ∨ t ∈ e }', '{ t | ∃ s ∈ disc (t.b = s.title ∧ t.a = s.year) }',
    '{ t | ∃ s ∈ disc (t[2] = s.title ∧ t[1] = s.year) }',
    '{ s.NAME, t[title], t.id -> disc, s.id | s ∈ band ∧ t ∈ disc }']) query;

-- One equation hands a NULL on, and a second is a join.
SELECT agree(query, 'SELECT DISTINCT src FROM e JOIN f ON src = b') FROM unnest(ARRAY[
    '{ t | ∃ s ∈ e ∃ r ∈ f (t.v = s.src ∧ t.v = r.b) }',
    '{ t | ∃ s ∈ e (t.v = s.src ∧ ∃ r ∈ f (r.b = t.v)) }',
    '{ t | ∃ s ∈ e (t.v = s.src ∧ f(_, t.v)) }',
    '{ t.v | ∃ s ∈ e, r ∈ f (t.v = t.w ∧ t.v = s.src ∧ t.w = r.b) }',
    '{ t | ∃ s ∈ e (t.v = s.src) ∧ ∀ u ∈ flag ∃ r ∈ f (u.up ∧ t.v = r.b) }']) query;
SELECT agree('{ t | ∃ s ∈ p (t.c = t.b ∧ t.b = t.a ∧ t.a = s.n) }',
             'SELECT DISTINCT n, n, n FROM p');
SELECT agree('{ t | ∃ s ∈ e ((t.v = s.dst ∨ s.dst = 4) ∧ t.v = s.src) }',
             'SELECT src FROM e WHERE src = dst OR dst = 4');

-- An attribute keeps its own row's value, whatever it is equal to.
CREATE TABLE short (v) AS VALUES (1.0);
CREATE TABLE long (v) AS VALUES (1.000);
SELECT * FROM ds_eval('{ t.v | ∃ s ∈ long (s.v = t.v) ∧ t ∈ short }');

-- It needs no equality unless rows are compared.
SELECT agree($${ t.id | t ∈ band ∧ json_typeof(t.notes) = 'array' }$$, 'VALUES (2)');
SELECT * FROM ds_eval('{ t | t ∈ band ∧ t.id = 1 }');

-- Sentences
SELECT ds_holds('{ ∃ t ∈ e (t.src > t.dst) }'), ds_holds('{ forall t in e (t.src < 9) }'),
       ds_holds('calculus { ∀ t (t ∈ zero ⇒ t ∈ p ∨ t.n = 0) }'),
       ds_holds('{ ¬ (∃ t)(disc(t) ∧ t.year = $1) }', 1999);

-- What was an inline relation still is.
SELECT * FROM ds_eval(E'{ exists t in r\n 1 2 3 4 }');
SELECT * FROM ds_eval(E'{ a\n "|" }');

-- The plans are the algebra's, and unused columns need no privilege.
SELECT ds_algebra(query::ds_expr) FROM unnest(ARRAY[
    '{ t | t ∈ e ∧ t ∉ e }', '{ t.name | t ∈ band ∧ ∃ a ∈ disc (a.band = t.id) }',
    '{ t.name | t ∈ band ∧ ¬ ∃ a ∈ disc (a.band = t.id) }']) query;
SELECT line FROM ds_explain('{ t.name | t ∈ band ∧ ∃ a ∈ disc (a.band = t.id) }') line
WHERE line ~ 'Model|--';
CREATE ROLE regress_calculus;
GRANT SELECT (id, name) ON band TO regress_calculus;
GRANT SELECT (band) ON disc TO regress_calculus;
GRANT SELECT (src) ON e TO regress_calculus;
GRANT SELECT (a) ON f TO regress_calculus;
SET ROLE regress_calculus;
SELECT count(*) FROM ds_eval('{ t.name | t ∈ band ∧ ∃ a ∈ disc (a.band = t.id) }');
SELECT count(*) FROM ds_eval('{ t.src | t ∈ e ∨ t ∈ f }');
SELECT count(*) FROM ds_eval('{ t | t ∈ disc }');
RESET ROLE;
DROP OWNED BY regress_calculus;
DROP ROLE regress_calculus;

-- Each model and plan gives the same answers, or refuses.  Under dsa and dst, as in the
-- algebra, a division goes ahead of the joins that would guard it.
CREATE FUNCTION outcomes(model text, plan text) RETURNS text LANGUAGE plpgsql
SET dsquery.model = dstj SET dsquery.plan = fast SET dsquery.max_degree = 8 AS $$
BEGIN
    PERFORM set_config('dsquery.model', model, true), set_config('dsquery.plan', plan, true);
    RETURN (SELECT string_agg(format('%s %s', n, outcome), ', ' ORDER BY outcome)
            FROM (SELECT CASE WHEN ours = theirs THEN 'right' ELSE substr(ours, 3, 11) END, count(*)
                  FROM (SELECT summary(eval(query), 'text')::text, summary(native, 'text')::text
                        FROM cases OFFSET 0) c (ours, theirs)
                  GROUP BY 1) t (outcome, n));
END $$;
SELECT model, plan, outcomes(model, plan)
FROM unnest('{dsa, dst, dstj}'::text[]) model, unnest('{fast, literal}'::text[]) plan;

--
-- Datalog takes conditions and names, but computes no new values.
--
SELECT agree('datalog { r(0). r(y) :- r(x), e(src: x, dst: y), (x + 1) * 2 > y,
                                     not zero(y - 5), later(y). later(n) :- e(_, n).
                        ?- r(x), x between 1 and 9. }', 'VALUES (1), (2), (3)');
SELECT agree($$datalog { ?- band(name: n), starts_with(n, 'A'), not n is null. }$$,
             $$VALUES ('Ash')$$);
SELECT * FROM ds_eval('datalog { r(0). r(y) :- r(x), y = x + 1. ?- r(x). }');
SELECT * FROM ds_eval('datalog { r(0). r(x + 1) :- r(x). ?- r(x). }');
SELECT * FROM ds_eval('datalog { r(x) :- p(x + 1). ?- r(x). }');
SELECT * FROM ds_eval('datalog { r(n: 0). ?- r(x). }');
SELECT * FROM ds_eval('datalog { ?- e(t), t.src = 1. }');

--
-- Errors
--
SELECT * FROM ds_eval('{ x | p(x) and x + 1 }');
SELECT * FROM ds_eval('{ x | p(x) and x }');
SELECT * FROM ds_eval('{ x | p(x) and x + y > 1 }');
SELECT * FROM ds_eval('{ x | p(x) and _ + 1 > x }');
SELECT * FROM ds_eval('{ x | p(x) and x = generate_series(1, x) }');
SELECT * FROM ds_eval('{ sum(x) | p(x) }');
SELECT * FROM ds_eval('{ x::text::json | p(x) }');
SELECT * FROM ds_eval('{ x | discs(x, _, _, _) }');
SELECT * FROM ds_eval('{ x | discs(id: x) }');
SELECT * FROM ds_eval('{ x | disc(titel: x) }');
SELECT * FROM ds_eval('{ x | disc(x, id: x) }');
SELECT * FROM ds_eval('{ x | disc(id: x, 1) }');
SELECT * FROM ds_eval('{ up | flag(up) and flag(up = true) }');
SELECT * FROM ds_eval('{ z | exists x (not p(x) and z = x + 1) and z > 2 }');
SELECT * FROM ds_eval('{ t | ¬ t ∈ e }');
SELECT * FROM ds_eval('{ t | t ∈ e ∨ t.src = 1 }');
SELECT * FROM ds_eval('{ t | ∃ s ∈ e (t.a = s.src ∧ t.b > 1) }');
SELECT * FROM ds_eval('{ t.* | ∃ s ∈ e (true) }');
SELECT * FROM ds_eval('{ t | t ∈ e ∧ ∀ s (s ∈ e ∧ s.src > t.src) }');
SELECT * FROM ds_eval('{ t.nmae | t ∈ band }');
SELECT * FROM ds_eval('{ t.id | t ∈ disc ∧ year > 2000 }');
SELECT * FROM ds_eval('{ t[3] | t ∈ e }');
SELECT * FROM ds_eval('{ t.id | t ∈ band ∧ a ∈ disc }');
SELECT * FROM ds_eval('{ t | t ∈ e ∧ t ∈ disc }');
SELECT * FROM ds_eval('{ t | t ∈ e ∧ ∃ s ∈ disc (s = t) }');
SELECT * FROM ds_eval('{ x | e(x) and x > 1 }');
SELECT * FROM ds_eval('{ x | e(x) and f(x, _) }');
SELECT * FROM ds_eval('{ t | lists(t) and exists items (p(items) and t[items] = 7) }');
SELECT * FROM ds_eval('{ t | t ∈ band ∧ t ∉ band }');

--
-- Size
--
CREATE FUNCTION nested(first text, level text, depth int) RETURNS text LANGUAGE sql
RETURN (SELECT format('{ %s%s true%s }', first,
                      string_agg(format(level, i, i - 1), ' ' ORDER BY i), repeat(')', depth))
        FROM generate_series(1, depth) i);
SELECT length(ds_sql(query::ds_expr)) > 0 FROM unnest(ARRAY[
    nested('t0 | t0 ∈ e ∧ ', '∃ t%1$s ∈ e (t%1$s.src = t%2$s.dst ∧', 100),
    nested('t0 | t0 ∈ e ∧ ', '¬ ∃ t%1$s ∈ e (t%1$s.src = t%2$s.dst ∧', 100),
    nested('r | ', '∃ t%1$s ∈ e (r.a%2$s = t%1$s.src ∧ r.b%1$s = r.a%2$s ∧', 100)]) query;
SELECT verdict(format('{ x | p(x) and %sx + 1%s > 2 }', repeat('(', 900), repeat(')', 900)),
               'VALUES (2), (5)');
SELECT * FROM ds_eval('{ t | t[2000000] = 1 }');
\set VERBOSITY terse
SELECT ds_holds(format('{ coalesce(%s) | true }', string_agg('x' || i, ', '))::ds_expr)
FROM generate_series(1, 50000) i;
