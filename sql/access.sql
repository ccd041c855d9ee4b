-- A query may see what SELECT may see, and no more.
\set schema access
\i test/sql/begin.sql

CREATE ROLE regress_ds_owner;
CREATE ROLE regress_ds_reader;
GRANT CREATE ON SCHEMA access TO regress_ds_owner;

SET ROLE regress_ds_owner;
CREATE TABLE secret (a int PRIMARY KEY, b text);
INSERT INTO secret VALUES (1, 'open'), (2, 'hidden');
CREATE TABLE bag AS TABLE secret;
CREATE TABLE parted (a int) PARTITION BY LIST (a);
CREATE TABLE part PARTITION OF parted DEFAULT;
INSERT INTO parted VALUES (1);
CREATE VIEW owners AS SELECT * FROM secret WHERE a = 1;
CREATE VIEW invokers WITH (security_invoker) AS SELECT * FROM secret WHERE a = 1;
CREATE VIEW barrier WITH (security_barrier) AS SELECT * FROM secret WHERE a + 0 = 1;
CREATE VIEW stored AS SELECT * FROM ds_eval('secret');
GRANT SELECT ON invokers, barrier, stored, parted TO regress_ds_reader;

-- It fails if it is shown the hidden row, and is cheap enough to be tried first.
CREATE FUNCTION leak(text) RETURNS boolean LANGUAGE plpgsql STABLE PARALLEL SAFE COST 0.0001
AS $$ BEGIN ASSERT $1 <> 'hidden', 'leaked'; RETURN true; END $$;

--
-- No grant.
--
SET ROLE regress_ds_reader;
SELECT verdict('secret', 'TABLE secret');
SELECT verdict('σ false (secret)', 'SELECT * FROM secret WHERE false');
SELECT verdict('γ count(*) (secret)', 'SELECT count(*) FROM secret');
SELECT verdict('π a (parted ⟕ secret)', 'SELECT a FROM parted NATURAL LEFT JOIN secret');
SELECT verdict('σ false (parted) ⋉ secret',
               'SELECT * FROM parted WHERE false AND a IN (SELECT a FROM secret)');
SELECT verdict('owners', 'TABLE owners');
SELECT verdict('invokers', 'TABLE invokers');
SELECT verdict('parted', 'TABLE parted');
SELECT verdict('part', 'TABLE part');

-- No other way in.
\set VERBOSITY sqlstate
TABLE stored;
SELECT * FROM ds_rows('secret') t(a int, b text);
SELECT ds_eval('secret' || '');
SELECT ds_holds('secret');
SELECT * FROM ds_compare('secret');
SELECT * FROM ds_explain('secret');
SELECT * FROM ds_explain('secret', true);
SELECT * FROM ds_explain('secret', format => 'trace');
EXPLAIN SELECT * FROM ds_eval('secret');
SELECT * FROM ds_estimate('γ count(*) (secret)');
SELECT * FROM ds_inclusions('{secret}');
SELECT * FROM ds_foreign_keys('{secret}');
\set VERBOSITY default

--
-- Grants on a view and on columns.
--
SET ROLE regress_ds_owner;
GRANT SELECT ON owners TO regress_ds_reader;
GRANT SELECT (a) ON secret, bag TO regress_ds_reader;
SET ROLE regress_ds_reader;
SELECT verdict('owners', 'TABLE owners');
SELECT verdict('π a (secret)', 'SELECT a FROM secret');
SELECT verdict('π a (bag)', 'SELECT DISTINCT a FROM bag');
SELECT verdict('parted ⋉ bag', 'SELECT * FROM parted WHERE a IN (SELECT a FROM bag)');
SELECT verdict('secret', 'TABLE secret');
SELECT verdict($$ π a σ b = 'hidden' (secret) $$, $$ SELECT a FROM secret WHERE b = 'hidden' $$);

-- Counting a set of rows compares all their columns.
SELECT verdict('γ count(*) (δ bag)', 'SELECT count(*) FROM (SELECT DISTINCT * FROM bag) t');

SELECT verdict('σ leak(b) (barrier)', 'SELECT * FROM barrier WHERE leak(b)');
SELECT verdict('π leak(b) (barrier)', 'SELECT leak(b) FROM barrier');

--
-- Row security.
--
SET ROLE regress_ds_owner;
GRANT SELECT ON secret TO regress_ds_reader;
ALTER TABLE secret ENABLE ROW LEVEL SECURITY;
SELECT verdict('secret', 'TABLE secret');
SET ROLE regress_ds_reader;
SELECT verdict('secret', 'TABLE secret');

SET ROLE regress_ds_owner;
CREATE POLICY only_first ON secret USING (a + 0 = 1);
SET ROLE regress_ds_reader;
SELECT verdict('secret', $$ VALUES (1, 'open') $$);
SELECT verdict('σ leak(b) (secret)', 'SELECT * FROM secret WHERE leak(b)');
SELECT verdict('σ leak(b) (invokers)', 'SELECT * FROM invokers WHERE leak(b)');
SELECT verdict('σ 1 / (a - 2) < 0 (secret)', 'SELECT * FROM secret WHERE 1 / (a - 2) < 0');
SELECT verdict('parted ⋈ leak(b) secret', 'SELECT * FROM parted JOIN secret ON leak(b)');
SELECT verdict('γ count(*) (secret)', 'SELECT 1::bigint');
TABLE stored;
SELECT count(*) FILTER (WHERE line ~ 'open') > 0, count(*) FILTER (WHERE line ~ 'hidden')
FROM ds_explain('secret ∪ secret ⋉ parted', format => 'trace') line;
SET row_security = off;
SELECT verdict('secret', 'TABLE secret');
RESET row_security;

-- Policies that look at another table, and at the user.
SET ROLE regress_ds_owner;
ALTER POLICY only_first ON secret USING (a IN (TABLE parted));
SET ROLE regress_ds_reader;
SELECT verdict('σ leak(b) (secret)', $$ VALUES (1, 'open') $$);
SET ROLE regress_ds_owner;
ALTER POLICY only_first ON secret USING (a = 1 OR current_user <> 'regress_ds_reader');
ALTER TABLE secret FORCE ROW LEVEL SECURITY;
CREATE FUNCTION as_owner() RETURNS text LANGUAGE sql SECURITY DEFINER
RETURN verdict('secret', 'TABLE secret');
SET ROLE regress_ds_reader;
SELECT verdict('secret', 'TABLE secret'), as_owner();

-- A prepared statement follows the role and the grants of the moment.
SET ROLE regress_ds_owner;
PREPARE counted AS SELECT count(*) FROM ds_eval('secret');
EXECUTE counted;
SET ROLE regress_ds_reader;
EXECUTE counted;
SET ROLE regress_ds_owner;
REVOKE SELECT ON secret FROM regress_ds_reader;
SET ROLE regress_ds_reader;
EXECUTE counted;

--
-- Functions and schemas.
--
SET ROLE regress_ds_owner;
CREATE FUNCTION private(int, int) RETURNS int LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN $1 + $2;
CREATE OPERATOR ### (function = private, leftarg = int, rightarg = int);
CREATE AGGREGATE private_sum(int) (sfunc = int4pl, stype = int, parallel = safe);
CREATE AGGREGATE public_sum(int) (sfunc = private, stype = int, parallel = safe);
REVOKE EXECUTE ON FUNCTION private, private_sum FROM PUBLIC;
SET ROLE regress_ds_reader;
SELECT verdict('σ private(a, 1) > 0 (parted)', 'SELECT * FROM parted WHERE private(a, 1) > 0');
SELECT verdict('π a ### 1 (parted ∪ parted)', 'SELECT a ### 1 FROM parted');
SELECT verdict('parted ⋈ private(parted.a, p.a) > 0 ρ p (parted)',
               'SELECT * FROM parted JOIN parted p ON private(parted.a, p.a) > 0');
SELECT verdict('γ private_sum(a) (parted)', 'SELECT private_sum(a) FROM parted');

-- An aggregate's own functions need only be open to its owner.
SELECT verdict('γ public_sum(a) (parted)', 'SELECT public_sum(a) FROM parted');

-- Loops of our own stand in for some built-in functions, but not for their privileges.
RESET ROLE;
BEGIN;
REVOKE EXECUTE ON FUNCTION int4lt, sum(int) FROM PUBLIC;
SET ROLE regress_ds_reader;
SELECT verdict('σ a < 5 (parted)', 'SELECT * FROM parted WHERE a < 5');
SELECT verdict('γ sum(a) (parted)', 'SELECT sum(a) FROM parted');
ROLLBACK;

CREATE SCHEMA access_closed;
CREATE TABLE access_closed.t (a int);
GRANT SELECT ON access_closed.t TO PUBLIC;
SET ROLE regress_ds_reader;
SELECT verdict('access_closed.t', 'TABLE access_closed.t');

RESET ROLE;
DROP SCHEMA access, access_closed CASCADE;
DROP ROLE regress_ds_owner, regress_ds_reader;
