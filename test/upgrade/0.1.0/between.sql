-- The new library serves the old extension, until that is updated.
CREATE VIEW made_between AS SELECT * FROM ds_eval('γ sum(c), count(*) (σ twice(b) > 0 (s))');
TABLE made_between;
