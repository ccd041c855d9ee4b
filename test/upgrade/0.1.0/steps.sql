-- What the changelog says of old objects, and its steps.
CREATE VIEW made_after AS SELECT * FROM ds_eval('γ sum(c), count(*) (s)');
SELECT format('TABLE %s', view) FROM to_regclass('made_between') view WHERE view IS NOT NULL
UNION ALL SELECT 'TABLE made_after' LIMIT 1 \gexec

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
