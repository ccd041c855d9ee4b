\set ECHO none
-- Does the statement run on the rounds?
CREATE FUNCTION taken(query text) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    plan json;
BEGIN
    EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
    RETURN plan::text ~ '"Custom Plan Provider": "dsquery"';
END $$;
\set ECHO all
