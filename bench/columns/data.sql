-- Tables of 80 columns and 100 rows, in schemas of 20 and of 200 tables. A sparse column
-- shares values with a few others. All dense ones draw from the same 300 values.

\ir ../pick.sql

CREATE TEMP TABLE shapes (shape text, value text);
INSERT INTO shapes VALUES ('sparse', 'i * (%2$s + 1) + 1000 * %1$s'),
                          ('dense', 'pg_temp.pick(i, 80 * %1$s + %2$s, 300)');

SELECT format('CREATE SCHEMA %s_%s', shape, 80 * n)
FROM shapes, unnest('{20, 200}'::int[]) n \gexec

SELECT format('CREATE TABLE %s_%s.t%s AS SELECT %s FROM generate_series(1, 100) i', shape, 80 * n, t,
              (SELECT string_agg(format(value || ' AS c%2$s', t, j), ', ') FROM generate_series(0, 79) j))
FROM shapes, unnest('{20, 200}'::int[]) n, generate_series(0, n - 1) t \gexec
