\set ECHO none
-- confirm(query, model) asks for a counterexample, and checks it without the rounds: it
-- loads it in place of the tables' rows, and has PostgreSQL run both twins.

-- The rows of a query in SQL, in a form in which 1.0 is 1.
CREATE FUNCTION native_rows(query text) RETURNS jsonb[] LANGUAGE plpgsql AS $$
DECLARE
    result jsonb[];
BEGIN
    EXECUTE format('SELECT array_agg(r ORDER BY r)
                    FROM (SELECT (SELECT jsonb_agg(value::jsonb) FROM json_each(to_json(t.*)))
                          FROM (%s) t) t(r)', query) INTO result;
    RETURN result;
END $$;

-- In one statement, so that foreign keys are checked at its end.
CREATE FUNCTION load(tables jsonb) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE (SELECT format('TRUNCATE %s CASCADE', string_agg(name, ', '))
             FROM jsonb_object_keys(tables) name);
    EXECUTE (SELECT format('WITH %s SELECT', string_agg(format(
                 't%s AS (INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE
                          SELECT %3$s FROM jsonb_populate_recordset(NULL::%2$s, %4$L))',
                 key::regclass::oid, key, columns, value), ', '))
             FROM jsonb_each(tables),
                  LATERAL (SELECT string_agg(quote_ident(attname), ', ') FROM pg_attribute
                           WHERE attrelid = key::regclass AND attnum > 0
                             AND NOT attisdropped AND attgenerated = '') c(columns));
END $$;

-- NULL if the database breaks a constraint.  It is rolled back.
CREATE FUNCTION differ_on(tables jsonb, one text, other text) RETURNS boolean
LANGUAGE plpgsql SET client_min_messages = warning AS $$
DECLARE
    differ boolean;
BEGIN
    IF tables <> '{}' THEN
        PERFORM load(tables);
    END IF;
    differ := native_rows(one) IS DISTINCT FROM native_rows(other);
    RAISE SQLSTATE 'U0000';
EXCEPTION WHEN SQLSTATE 'U0000' OR integrity_constraint_violation THEN
    RETURN differ;
END $$;

-- "none", or "N rows" if the database is valid, tells the queries apart, and needs each
-- of its rows for that.  Anything else begins with WRONG.
CREATE FUNCTION confirmed(tables jsonb, one text, other text) RETURNS text
LANGUAGE sql RETURN CASE
    WHEN tables IS NULL THEN 'none'
    WHEN differ_on(tables, one, other) IS NOT TRUE THEN 'WRONG: no difference on ' || tables::text
    WHEN EXISTS (
        SELECT FROM jsonb_each(tables), generate_series(0, jsonb_array_length(value) - 1) i
        WHERE differ_on(jsonb_set(tables, ARRAY[key], value - i), one, other))
        THEN 'WRONG: a needless row in ' || tables::text
    ELSE (SELECT coalesce(sum(jsonb_array_length(value)), 0) || ' rows' FROM jsonb_each(tables))
END;

CREATE FUNCTION confirm(query text, model text, seconds float8 DEFAULT 60) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    found jsonb := (SELECT tables FROM ds_counterexample(query, model, seconds));
BEGIN
    RETURN confirmed(found, ds_sql(query), ds_sql(model));
END $$;
\set ECHO all
