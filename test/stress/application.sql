-- Reports over pgbench's tables, and what goes on beside them.
CREATE TABLE report (query text);
INSERT INTO report VALUES
    ('SELECT bid, sum(abalance), count(*) FROM pgbench_accounts GROUP BY bid'),
    ('SELECT abalance / 1000, count(DISTINCT aid % 5000) FROM pgbench_accounts GROUP BY 1'),
    ('SELECT aid FROM pgbench_accounts WHERE abalance <> 0 EXCEPT SELECT aid FROM pgbench_history'),
    ('SELECT tid, sum(abalance) FROM pgbench_accounts JOIN pgbench_tellers USING (bid) GROUP BY tid'),
    ('SELECT a.bid, count(*) FROM pgbench_accounts a JOIN pgbench_accounts b
      ON b.aid = a.aid + a.abalance GROUP BY ROLLUP (a.bid)'),
    ('SELECT aid, abalance FROM pgbench_accounts ORDER BY abalance DESC, aid LIMIT 10');

-- These are stable, and so see what their caller does.
CREATE FUNCTION digest(query text) RETURNS numeric LANGUAGE plpgsql STABLE AS $$
DECLARE
    digest numeric;
BEGIN
    EXECUTE format('SELECT coalesce(sum(hashtextextended(t::text, 0)), 0) FROM (%s) t', query)
    INTO digest;
    RETURN digest;
END $$;
CREATE FUNCTION native_digest(query text) RETURNS numeric LANGUAGE sql STABLE
SET dsquery.accelerate = off RETURN digest(query);

CREATE FUNCTION agrees() RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    query text := query FROM report ORDER BY random() LIMIT 1;
    plan text;
BEGIN
    PERFORM set_config('work_mem', CASE WHEN random() < 0.3 THEN '256kB' ELSE '4MB' END, true);
    EXECUTE 'EXPLAIN ' || query INTO plan;
    IF (SELECT digest(query) <> native_digest(query)) THEN
        RETURN 'wrong rows from ' || query;
    END IF;
    RETURN CASE WHEN plan ~ 'dsquery' THEN 'right' ELSE 'right, and native' END;
END $$;

-- Each transaction of pgbench adds the same amount to all four tables.
CREATE VIEW audit AS
SELECT CASE WHEN count(*) = (SELECT count(*) * 100000 FROM pgbench_branches)
             AND sum(abalance) = (SELECT sum(bbalance) FROM pgbench_branches)
             AND sum(abalance) = (SELECT sum(tbalance) FROM pgbench_tellers)
             AND count(*) FILTER (WHERE abalance <> coalesce(deltas, 0)) = 0
            THEN 'balanced' ELSE 'unbalanced' END AS verdict
FROM pgbench_accounts
LEFT JOIN (SELECT aid, sum(delta) AS deltas FROM pgbench_history GROUP BY aid) history USING (aid);

CREATE TABLE change (command text);
INSERT INTO change VALUES
    ('CREATE INDEX IF NOT EXISTS by_balance ON pgbench_accounts (abalance)'),
    ('DROP INDEX IF EXISTS by_balance'),
    ('ALTER TABLE pgbench_accounts ADD IF NOT EXISTS note int DEFAULT 7'),
    ('ALTER TABLE pgbench_accounts DROP IF EXISTS note'),
    ('ALTER TABLE pgbench_accounts ALTER bid TYPE bigint'),
    ('ALTER TABLE pgbench_accounts ALTER bid TYPE int'),
    ('ALTER TABLE pgbench_tellers DROP CONSTRAINT pgbench_tellers_pkey, ADD PRIMARY KEY (tid)'),
    ('CLUSTER pgbench_accounts USING pgbench_accounts_pkey'),
    ('ANALYZE pgbench_accounts, pgbench_history');

CREATE FUNCTION change() RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE (SELECT command FROM change ORDER BY random() LIMIT 1);
    RETURN 'changed';
END $$;

CREATE FUNCTION disturb() RETURNS boolean LANGUAGE sql RETURN (
    SELECT pg_cancel_backend(pid) FROM pg_stat_activity
    WHERE application_name = 'soak reader' AND leader_pid IS NULL ORDER BY random() LIMIT 1);
