# All passes of ds_foreign_keys read one snapshot.  A policy holds up the first, while
# another session adds orphans and removes a parent.

setup
{
    CREATE TABLE owner_ (id int PRIMARY KEY);
    CREATE TABLE pet (owner_id int);
    INSERT INTO owner_ SELECT generate_series(1, 200);
    INSERT INTO pet SELECT generate_series(1, 150) UNION ALL SELECT 9999;
    ALTER TABLE pet ENABLE ROW LEVEL SECURITY;
    CREATE POLICY waits ON pet USING (pg_advisory_xact_lock_shared(1) IS NOT NULL);
    CREATE ROLE regress_ds_patient;
    GRANT SELECT ON owner_, pet TO regress_ds_patient;
}
teardown
{
    DROP TABLE owner_, pet;
    DROP ROLE regress_ds_patient;
}

session reader
setup { SET ROLE regress_ds_patient; }
step search { SELECT dependent_table, orphans FROM ds_foreign_keys(ARRAY['owner_', 'pet']::regclass[]); }
teardown { RESET ROLE; }

session writer
step hold { SELECT pg_advisory_lock(1); }
step change { INSERT INTO pet VALUES (9998); DELETE FROM owner_ WHERE id = 7; }
step release { SELECT pg_advisory_unlock(1); }

permutation hold search change release search
