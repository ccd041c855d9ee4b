-- What the schemas make their rows with.
\ir ../../bench/pick.sql

-- From 1 to n: evenly, and with the small numbers far more often.
CREATE FUNCTION pg_temp.any_of(i bigint, seed int, n int) RETURNS int LANGUAGE sql IMMUTABLE
RETURN 1 + pg_temp.pick(i, seed, n);
CREATE FUNCTION pg_temp.early(i bigint, seed int, n int) RETURNS int LANGUAGE sql IMMUTABLE
RETURN 1 + floor(n * (pg_temp.pick(i, seed, 100000) / 100000.0) ^ 3);

CREATE FUNCTION pg_temp.word(i bigint, kind text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN left(md5(kind || i), 12);
CREATE FUNCTION pg_temp.uuid(i bigint, kind text) RETURNS uuid LANGUAGE sql IMMUTABLE
RETURN md5(kind || i)::uuid;
CREATE FUNCTION pg_temp.letters(i int) RETURNS text LANGUAGE sql IMMUTABLE
RETURN chr(65 + i % 26) || chr(65 + i / 26 % 26);

-- Makes a table of n rows. Each column is "definition = value", where i is the row's number.
CREATE PROCEDURE pg_temp.make(name text, n int, VARIADIC columns text[]) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('CREATE TABLE %s (%s)', name,
                   (SELECT string_agg(split_part(c, ' = ', 1), ', ') FROM unnest(columns) c));
    EXECUTE format('INSERT INTO %s SELECT %s FROM generate_series(1, %s) i', name,
                   (SELECT string_agg(regexp_replace(split_part(c, ' = ', 2),
                                                     '(any_of|early|word|uuid|letters)\(', 'pg_temp.\1(', 'g'), ', ')
                    FROM unnest(columns) c WHERE c LIKE '% = %'), n);
END $$;
