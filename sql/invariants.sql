-- The checks of trees, Programs and barriers notice what is broken, and nothing else.
\set schema invariants
\i test/sql/begin.sql
\getenv module DSQUERY_TEST_MODULE

CREATE FUNCTION break_tree(query text, damage text) RETURNS void AS :'module' LANGUAGE c STRICT;
CREATE FUNCTION break_program(query text, damage text) RETURNS void
AS :'module' LANGUAGE c STRICT;
CREATE FUNCTION meet(from_mapping boolean, shuffle int, words int) RETURNS void
AS :'module' LANGUAGE c;
CREATE TABLE r (a int PRIMARY KEY, b text);
CREATE TABLE s (c date PRIMARY KEY, a int);

SELECT break_tree('r ⋈ s', 'none');
SELECT break_tree('r ⋈ s', 'lose an input');
SELECT break_tree('r ⋈ s', 'swap the inputs');
SELECT break_tree('r ⋈ s', 'shift the condition');
SELECT break_tree('r ⋈ s', 'test a number');
SELECT break_tree('r ⋈ s', 'lose a target');
SELECT break_tree('r ⋈ s', 'make a semijoin');

SELECT break_program('π a (s)', 'none');
SELECT break_program('π a (s)', 'shift the key');
SELECT break_program('π a (s)', 'retype the key');
SELECT break_program('π a (s)', 'invent a label');
SELECT break_program('π a (s)', 'invent a state');
SELECT break_program('π a (s)', 'emit a register');
SELECT break_program('π a (s)', 'read its own output');

SELECT meet(true, 1, 0);
SELECT meet(false, 1, 0);
SELECT meet(true, 2, 0);
SELECT meet(true, 1, 1);
SELECT meet(NULL, 0, 0);

DROP SCHEMA invariants CASCADE;
