\echo Use "CREATE EXTENSION dsquery" to load this file. \quit

-- A database's owner may run this script with a superuser's rights, in a schema that
-- others can write to.  So it runs no function and no operator, replaces nothing, and
-- names only its own objects and those of pg_catalog, which is searched first.

CREATE TYPE ds_expr;

CREATE FUNCTION ds_expr_in(cstring) RETURNS ds_expr
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION ds_expr_out(ds_expr) RETURNS cstring
    AS 'textout' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION ds_expr_recv(internal) RETURNS ds_expr
    AS 'textrecv' LANGUAGE internal STABLE STRICT PARALLEL SAFE;
CREATE FUNCTION ds_expr_send(ds_expr) RETURNS bytea
    AS 'textsend' LANGUAGE internal STABLE STRICT PARALLEL SAFE;

CREATE TYPE ds_expr (
    INPUT = ds_expr_in,
    OUTPUT = ds_expr_out,
    RECEIVE = ds_expr_recv,
    SEND = ds_expr_send,
    LIKE = pg_catalog.text
);

CREATE CAST (text AS ds_expr) WITHOUT FUNCTION AS IMPLICIT;
CREATE CAST (varchar AS ds_expr) WITHOUT FUNCTION AS IMPLICIT;

COMMENT ON TYPE ds_expr IS 'a query in algebra, as calculus { ... } or as machine { ... }';
COMMENT ON FUNCTION ds_expr_in(cstring) IS 'I/O';
COMMENT ON FUNCTION ds_expr_out(ds_expr) IS 'I/O';
COMMENT ON FUNCTION ds_expr_recv(internal) IS 'I/O';
COMMENT ON FUNCTION ds_expr_send(ds_expr) IS 'I/O';
COMMENT ON CAST (text AS ds_expr) IS 'a query is its text';
COMMENT ON CAST (varchar AS ds_expr) IS 'a query is its text';

-- The functions that take a query are VOLATILE, since the query may be, and PARALLEL
-- UNSAFE, since they start workers of their own.

CREATE FUNCTION ds_eval(query ds_expr) RETURNS SETOF jsonb
    AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION ds_eval(ds_expr) IS
    'the rows of a query: with their own columns for a literal in FROM, else as jsonb';

CREATE FUNCTION ds_rows_support(internal) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE c STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION ds_rows_support(internal) IS 'planner support for ds_rows';

CREATE FUNCTION ds_rows(query ds_expr) RETURNS SETOF record
    AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE
    SUPPORT ds_rows_support;
COMMENT ON FUNCTION ds_rows(ds_expr) IS 'the rows of a query, under a column list';

CREATE FUNCTION ds_rows(query ds_expr, VARIADIC objects "any") RETURNS SETOF record
    AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE PARALLEL UNSAFE
    SUPPORT ds_rows_support;
COMMENT ON FUNCTION ds_rows(ds_expr, "any") IS
    'the rows of a query as a view stores it, with $n for the nth table';

CREATE FUNCTION ds_holds(query ds_expr) RETURNS boolean
    AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION ds_holds(ds_expr) IS
    'the verdict of a Boolean query; for algebra, whether there is a row';

CREATE FUNCTION ds_sql(query ds_expr) RETURNS text
    AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION ds_sql(ds_expr) IS 'the same query in native SQL';

CREATE FUNCTION ds_compare(query ds_expr, native text DEFAULT NULL, runs int DEFAULT 1,
                           OUT equal boolean, OUT rows bigint,
                           OUT missing bigint, OUT extra bigint,
                           OUT ds_ms float8, OUT native_ms float8, OUT speedup float8,
                           OUT differences jsonb)
    AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION ds_compare(ds_expr, text, int) IS
    'the answer and the time of a query against those of native SQL';

CREATE FUNCTION ds_explain(query ds_expr, run boolean DEFAULT false,
                           format text DEFAULT 'text') RETURNS SETOF text
    AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION ds_explain(ds_expr, boolean, text) IS
    'the rounds of a query and, with run, what each moved and cost';

-- PostgreSQL collects all rows of a function in FROM before it returns the first.  So
-- ds_estimate is a query that the planner inlines, which takes STABLE and no STRICT, and
-- the work is done in that query's select list.

CREATE FUNCTION ds_estimate_steps(query ds_expr, steps int, "within" float8,
                                  OUT step int, OUT progress float8, OUT elapsed_ms float8,
                                  OUT estimate jsonb, OUT margin jsonb) RETURNS SETOF record
    AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION ds_estimate_steps(ds_expr, int, float8) IS 'implementation of ds_estimate';

CREATE FUNCTION ds_estimate(query ds_expr, steps int DEFAULT 10, "within" float8 DEFAULT 0,
                            OUT step int, OUT progress float8, OUT elapsed_ms float8,
                            OUT estimate jsonb, OUT margin jsonb) RETURNS SETOF record
    LANGUAGE sql STABLE PARALLEL UNSAFE
BEGIN ATOMIC
    SELECT (made).step, (made).progress, (made).elapsed_ms, (made).estimate, (made).margin
    FROM (SELECT ds_estimate_steps(query, steps, "within") AS made) AS steps_made;
END;
COMMENT ON FUNCTION ds_estimate(ds_expr, int, float8) IS
    'online aggregation: the rows of a query as they stand after each part of its input';

CREATE FUNCTION ds_inclusions(tables regclass[] DEFAULT NULL,
                              OUT dependent_table regclass, OUT dependent_column name,
                              OUT referenced_table regclass, OUT referenced_column name,
                              OUT distinct_values bigint, OUT referenced_is_unique boolean)
    RETURNS SETOF record AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION ds_inclusions(regclass[]) IS
    'the columns whose values all occur in another column';
