-- The new library serves the old extension, until that is updated.
CREATE VIEW made_between AS SELECT * FROM ds_eval('γ sum(c), count(*) (σ twice(b) > 0 (s))');
TABLE made_between;

-- SQL and values work at once, but only the updated extension can store them.
SELECT * FROM ds_eval('SELECT count(*) FROM s'), ds_rows('SELECT $1 + 1', 1) t(n int);
DO $$
BEGIN
    CREATE VIEW too_early AS SELECT * FROM ds_eval('TABLE s');
EXCEPTION WHEN object_not_in_prerequisite_state THEN
    CREATE TEMP TABLE refusal AS SELECT SQLERRM;
END $$;
TABLE refusal;
