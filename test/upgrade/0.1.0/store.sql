-- One of each thing that 0.1.0 could store.
CREATE ROLE regress_ds_old_reader;
CREATE SCHEMA closed;
CREATE TYPE mood AS ENUM ('sad', 'glad');
CREATE TABLE r (a int PRIMARY KEY, b int, m mood, doc json);
CREATE TABLE s (b int, c numeric(4, 1));
CREATE TABLE closed.t (a int);
INSERT INTO r VALUES (1, 1, 'glad', '{}'), (2, 1, 'sad', '[]'), (3, NULL, 'glad', '1');
INSERT INTO s VALUES (1, 1.5), (1, 1.5), (2, 2.5);
INSERT INTO closed.t VALUES (9);
CREATE FUNCTION twice(int) RETURNS int LANGUAGE sql IMMUTABLE RETURN 2 * $1;
CREATE SEQUENCE zz_ticket;

CREATE VIEW joined AS SELECT * FROM ds_eval($$ π twice(a) → t, c σ m = 'glad' (r ⋈ s) $$);
CREATE VIEW whole AS SELECT * FROM ds_eval('σ a = 2 (r)');
CREATE VIEW as_sets AS SELECT * FROM ds_eval('γ sum(c), count(*) (s)');
CREATE VIEW padded AS SELECT * FROM ds_eval('π s.b (σ a = 3 (r) ⟕ s)');
CREATE VIEW with_null AS SELECT * FROM ds_eval('π a (σ b = NULL (r))');
CREATE VIEW constants AS SELECT * FROM ds_eval('π_{2} (σ_{1=1} (s))');
CREATE VIEW divided AS SELECT * FROM ds_eval('π a, b (r) ÷ π b (σ c < 2 (s))');
CREATE VIEW counting AS SELECT * FROM ds_eval('calculus { y | exists[>= 2] x (r(x, y, _, _)) }');
CREATE VIEW machine AS SELECT * FROM ds_eval($$ machine {
    fold f(k) { map s(k, v) -> <k : value(v)>; on value(v) compute sum(v) as total; emit o(k, total); }
    result o; } $$);
CREATE VIEW listed AS SELECT * FROM ds_rows('π a (r ▷ s)') t(a bigint);
CREATE VIEW numbered AS SELECT * FROM ds_eval($$ π 'zz_ticket'::regclass::text → name {()} $$) WITH ORDINALITY;
CREATE VIEW remote AS SELECT * FROM ds_eval('closed.t');
CREATE MATERIALIZED VIEW kept AS SELECT * FROM ds_eval('γ b; count(*) → n (r)');
CREATE VIEW stacked AS SELECT * FROM ds_eval('kept ⋉ s');
GRANT SELECT ON remote, closed.t TO PUBLIC;

-- These were stored unbound.
CREATE VIEW unbound AS
SELECT ds_holds('r ▷ s'), (SELECT equal FROM ds_compare('π b (s)', 'SELECT DISTINCT b FROM s')),
       (SELECT estimate FROM ds_estimate('γ count(*) (r)', 1)),
       (SELECT count(*) FROM ds_rows('π b ' || '(s)') t(b int));
CREATE FUNCTION lonely() RETURNS int LANGUAGE sql
BEGIN ATOMIC SELECT a FROM ds_rows('π a (r ▷ s)') t(a int); END;
CREATE TABLE doc (id int);
CREATE TABLE allowed (id int);
INSERT INTO doc VALUES (1), (2);
INSERT INTO allowed VALUES (1);
GRANT SELECT ON doc, allowed TO PUBLIC;
ALTER TABLE doc ENABLE ROW LEVEL SECURITY;
CREATE POLICY listed ON doc USING (id IN (SELECT id FROM ds_rows('allowed') t(id int)));

CREATE TABLE saved (query ds_expr);
INSERT INTO saved VALUES ('π b (s) − π b (r) -- as written');
