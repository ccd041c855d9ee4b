\set ECHO none
-- The rows, if agree() and verdict() find no fault and a view over the query has them too.
CREATE FUNCTION checked(algebra text, native text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    outcome text := verdict(algebra, native, 'text');
    names text;
BEGIN
    IF outcome NOT LIKE '% rows' THEN
        RETURN outcome;
    END IF;
    EXECUTE format('SELECT string_agg(''c'' || k.place, '', '')
                    FROM (SELECT) one LEFT JOIN (%s) t ON false,
                         json_object_keys(to_json(ROW(t.*))) WITH ORDINALITY k(key, place)',
                   native) INTO names;
    EXECUTE format('CREATE VIEW stored (%s) AS %s', names, eval(algebra));
    outcome := agree('bag { stored }', native);
    DROP VIEW stored;
    RETURN CASE WHEN outcome LIKE 'WRONG%' THEN 'in a view: ' || outcome
                ELSE agree(algebra, native) END;
END $$;
\set ECHO all
