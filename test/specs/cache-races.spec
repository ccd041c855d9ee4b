# The races in src/exec/cache/vouch.c.  Each read has native SQL's answer beside its own,
# under the same snapshot, and then the number of pages that the cache has served so far.
#
# The table has 20 pages, so that a few changed ones do not get its stripe made anew.

setup
{
  CREATE TABLE t (id int, a int, b int, pad char(30) DEFAULT '') WITH (fillfactor = 89);
  INSERT INTO t SELECT i, 1, 1 FROM generate_series(1, 1880) i;
  CREATE FUNCTION hits() RETURNS numeric LANGUAGE sql
  RETURN (SELECT coalesce(max(hits), 0) FROM ds_cache() WHERE relation = 't'::regclass);
  CREATE VIEW a AS SELECT total, (SELECT sum(a) FROM t) AS native, hits()
  FROM ds_eval('γ ; sum(a) -> total (t)');
  CREATE VIEW b AS SELECT total, (SELECT sum(a * b) FROM t) AS native, hits()
  FROM ds_eval('γ ; sum(a * b) -> total (t)');
  DO $$ BEGIN
    EXECUTE format('CREATE FUNCTION pause_at(name) RETURNS void AS %L LANGUAGE c',
                   current_setting('dsquery_test.module'));
  END $$;
}
setup { VACUUM t; }

teardown
{
  DROP TABLE t CASCADE;
  DROP FUNCTION IF EXISTS hits, pause_at;
}

session reader
step begin		{ BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT; }
step serial		{ BEGIN ISOLATION LEVEL SERIALIZABLE; }
step at_map		{ SELECT FROM pause_at('map read'); }
step at_compared	{ SELECT FROM pause_at('pages compared'); }
step at_made		{ SELECT FROM pause_at('slabs made'); }
step read		{ TABLE a; }
step read_b		{ TABLE b; }
step write		{ UPDATE t SET a = 0 WHERE ctid = '(3,1)'; }
step end		{ COMMIT; }

session other
step look		{ TABLE a; }
step look_b		{ TABLE b; }

session writer
step open		{ BEGIN; }
step open_serial	{ BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT count(*) FROM t; }
step update		{ UPDATE t SET a = a + 1000, b = 2 WHERE ctid = '(0,1)'; }
step update_next	{ UPDATE t SET a = a + 50 WHERE ctid = '(1,1)'; }
step delete		{ DELETE FROM t WHERE id = 250; }
step insert		{ INSERT INTO t VALUES (1881, 7000, 1); }
step lock_row		{ SELECT id FROM t WHERE id = 1 FOR UPDATE; }
step empty_end		{ DELETE FROM t WHERE id > 1692; }
step fill_end		{ INSERT INTO t SELECT i, 3, 1 FROM generate_series(1693, 1880) i; }
step commit		{ COMMIT; }
step rollback		{ ROLLBACK; }
step vacuum		{ VACUUM t; }

session gate
step hold		{ SELECT FROM pg_advisory_lock(1); }
step release		{ SELECT FROM pg_advisory_unlock(1); }

# A change clears the page's bit, whether or not it is committed.
permutation read read open update read commit read
permutation read open delete rollback read vacuum read

# The bit is set again, and only the LSNs tell.  The second read trusts the first's check.
permutation read update vacuum read read
permutation read delete insert vacuum read read

# The last pages are cut off, and others come in their place.
permutation read empty_end vacuum fill_end vacuum read read

# An old snapshot must not get what a newer one has put in.
permutation begin update insert vacuum look look read end

# Nor must a page that changes once the map has been read, while filling or serving.
permutation at_map hold read update release vacuum look look
permutation at_map hold read open insert delete release rollback look
permutation look at_map hold read update delete release look

# A page changes after it has been read, and before its slab is there.
permutation at_made hold read update release vacuum look look

# Two fill the same stripe, or the same column of it.
permutation at_made hold read update look release vacuum look
permutation look at_made hold read_b look_b release look_b

# A changed page gets its bit back while a reader compares the others.  What that reader
# then notes must not vouch for it.
permutation look update_next vacuum update at_map hold read vacuum release look look
permutation look update_next vacuum update at_compared hold read vacuum release look look
permutation look update_next vacuum update at_compared hold read vacuum look release look

# A column is added to a stripe after a page has changed, or has only been locked.
permutation read update read_b vacuum read_b read
permutation read update vacuum read_b read_b read
permutation read lock_row read_b read_b read
permutation look at_map hold read_b update release vacuum look_b look

# Write skew is caught: each reads what the other writes, before or after.
permutation look serial read open_serial update write commit end
permutation look open_serial update serial read write commit end
permutation look at_map hold serial open_serial read update release write commit end
