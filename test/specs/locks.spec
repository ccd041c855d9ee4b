# A query that waits for a table to be emptied and filled again sees the new rows, even
# if its plan was kept or its text is not known until it runs.

setup
{
  CREATE TABLE r (a int PRIMARY KEY);
  INSERT INTO r VALUES (1), (2), (3);
  CREATE VIEW v AS SELECT * FROM ds_eval('r');
  CREATE VIEW native AS TABLE r;
  CREATE FUNCTION kept() RETURNS text LANGUAGE plpgsql AS $$
  BEGIN
    RETURN (SELECT count(*) FROM ds_eval('native'));
  END $$;
  CREATE FUNCTION kept_view() RETURNS text LANGUAGE plpgsql AS $$
  BEGIN
    RETURN (SELECT count(*) FROM ds_rows('v') t(a int));
  END $$;
}

teardown
{
  DROP TABLE r CASCADE;
  DROP FUNCTION kept, kept_view;
}

session reader
setup		{ SET plan_cache_mode = force_generic_plan; SELECT kept(), kept_view(); }
step kept	{ SELECT kept(); }
step kept_view	{ SELECT kept_view(); }
step holds	{ SELECT ds_holds('r'); }
step computed	{ SELECT count(*) FROM unnest(ARRAY['v']) q, ds_eval(q); }
step compared	{ SELECT equal, rows FROM ds_compare('γ count(*) (r)', 'SELECT count(*) FROM r HAVING count(*) = 3'); }
step explained	{ SELECT e::jsonb -> 'rows' AS rows FROM ds_explain('r', true, 'json') e; }
step estimated	{ SELECT estimate FROM ds_estimate('γ count(*) (r)', 2) WHERE step = 2; }

session owner
step reload	{ BEGIN; TRUNCATE r; INSERT INTO r VALUES (1), (2), (3); }
step commit	{ COMMIT; }

permutation reload kept commit
permutation reload kept_view commit
permutation reload holds commit
permutation reload computed commit
permutation reload compared commit
permutation reload explained commit
permutation reload estimated commit
