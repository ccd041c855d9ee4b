-- The simulator that checks commutativity and the executor give rules the same meaning.
\set schema oracle
\i test/sql/begin.sql
\getenv module DSQUERY_TEST_MODULE

CREATE FUNCTION simulated(query text) RETURNS SETOF text AS :'module' LANGUAGE c STRICT;
SET dsquery.model = dst;
SET dsquery.max_degree = 4;

-- How many rows the executor gives, and how many of either side the other lacks.
CREATE FUNCTION against_oracle(query text, OUT rows bigint, OUT differences bigint)
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('WITH ours AS (SELECT ROW(t.*)::text FROM (%s) t),
                         theirs AS (SELECT * FROM simulated($1))
                    SELECT (SELECT count(*) FROM ours), count(*)
                    FROM ((TABLE ours EXCEPT ALL TABLE theirs) UNION ALL
                          (TABLE theirs EXCEPT ALL TABLE ours)) t', eval(query))
    INTO rows, differences USING query;
END $$;

-- Up to four rows for a key, with NULLs among keys and values.
CREATE TABLE r AS SELECT DISTINCT nullif(i / 4, 0) AS k, nullif(pick(i, 1, 4), 0) AS x
FROM generate_series(0, 799) i WHERE pick(i, 2, 3) > 0;
CREATE TABLE s AS SELECT DISTINCT nullif(i / 4, 0) AS k, nullif(pick(i, 3, 4), 0) AS y
FROM generate_series(0, 799) i WHERE pick(i, 4, 3) = 0;

-- Compiled machines: without registers, with families, and transducers.
SELECT query, (against_oracle(query)).*
FROM unnest(ARRAY['π k (r) − π k (s)', 'r ⋈ s', 'r ⟕ s', 'r ⋉ s', 'r ▷ s']) query;
SELECT * FROM against_oracle('calculus { k | exists[>= 3] x (r(k, x)) }');

-- Registers, and tests against them, the key and #.
SELECT * FROM against_oracle($$machine {
    automaton sole(k) {
        map r(k, x) -> <k : value(x)>;
        map s(k, y) -> <k : value(y)>;
        registers first;
        in none on value(v) if v <> # and v <> k -> one, first := v;
        in one on value(v) if v <> # and v <> k and v <> first -> many;
        in one emit answer(k, first) if k <> #;
        in none emit answer(k, #);
    }
    result answer;
}$$);

-- A second pass that starts where the first ended, and holds what it has emitted.
SELECT * FROM against_oracle($$machine {
    transducer firsts(k) {
        map r(k, x) -> <k : value(x)>;
        map s(k, y) -> <k : value(y)>;
        map s(k, y) -> <k : mark>;
        family seen holds 4 value(v);
        first pass { in idle on mark -> busy; }
        second pass { in busy on value(v) if not held in seen -> busy, hold in seen, emit answer(k, v); }
    }
    result answer;
}$$);

DROP SCHEMA oracle CASCADE;
