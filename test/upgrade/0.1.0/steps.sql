-- What the changelog says of old objects, and its steps.
CREATE VIEW made_after AS SELECT * FROM ds_eval('γ sum(c), count(*) (s)');
SELECT format('TABLE %s', view) FROM to_regclass('made_between') view WHERE view IS NOT NULL
UNION ALL SELECT 'TABLE made_after' LIMIT 1 \gexec
SELECT object FROM (
SELECT DISTINCT pg_describe_object(classid, objid, 0)
FROM pg_depend d JOIN pg_proc p ON p.tableoid = refclassid AND p.oid = refobjid
WHERE deptype = 'n' AND proname LIKE 'ds\_%' AND proargtypes[0] = 'ds_expr'::regtype
  AND (classid, objid) NOT IN (SELECT classid, objid FROM pg_depend
                               WHERE deptype = 'e' OR pg_describe_object(refclassid, refobjid, 0) ~ 'ds_bound\(')) listed(object)
WHERE object ~ 'doc|lonely|as_sets|made_after' ORDER BY 1;

-- A policy that is still unbound is safe from a temporary table.
SET ROLE regress_ds_old_reader;
CREATE TEMP TABLE allowed AS SELECT 2 AS id;
TABLE doc;
DROP TABLE allowed;
RESET ROLE;
ALTER POLICY listed ON doc;
ALTER TABLE allowed RENAME TO granted;
SET ROLE regress_ds_old_reader;
TABLE doc;
RESET ROLE;

-- A view that is made again has the corrected answer.
CREATE OR REPLACE VIEW as_sets AS SELECT * FROM ds_eval('γ sum(c), count(*) (s)');
TABLE as_sets;
