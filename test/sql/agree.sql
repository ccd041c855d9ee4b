\set ECHO none
-- The rows, if the rounds give those of native SQL under each plan, and the twin does.
CREATE FUNCTION agree(algebra text, native text) RETURNS text LANGUAGE plpgsql
SET dsquery.plan = fast AS $$
DECLARE
    rows_of CONSTANT text := 'SELECT string_agg(r, '' '' ORDER BY r COLLATE "C")
                              FROM (SELECT ROW(t.*)::text FROM (%s) t) t (r)';
    theirs text;
    ours text;
    way text;
BEGIN
    EXECUTE format(rows_of, native) INTO theirs;
    FOREACH way IN ARRAY '{fast, rounds, literal, twin}'::text[] LOOP
        PERFORM set_config('dsquery.plan', way, true) WHERE way <> 'twin';
        EXECUTE format(rows_of, CASE way WHEN 'twin' THEN ds_sql(algebra) ELSE eval(algebra) END)
        INTO ours;
        IF ours IS DISTINCT FROM theirs THEN
            RETURN format('WRONG under %s: %s should be %s', way, ours, theirs);
        END IF;
    END LOOP;
    RETURN theirs;
END $$;
\set ECHO all
