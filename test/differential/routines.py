"""Users' functions and aggregates, by name.

No aggregate depends on the order of its input.  Those that are parallel safe
give the same however their input is split, and the others need not.
"""

_SAFE = "IMMUTABLE PARALLEL SAFE"


def _aggregate(signature: str, *options: str, safe: bool = True) -> str:
    parallel = f"parallel = {'safe' if safe else 'unsafe'}"
    return f"CREATE AGGREGATE {signature} ({', '.join((*options, parallel))});"


def _function(signature: str, result: str, body: str, *, strict: bool = False) -> str:
    return (
        f"CREATE FUNCTION {signature} RETURNS {result} {_SAFE}"
        f"{' STRICT' if strict else ''} RETURN {body};\n"
    )


def replaceable(name: str, modulus: int) -> str:
    """Return what creates or replaces one of REPLACEABLE."""
    body = {
        "inlined": f"RETURN $1 % {modulus}",
        "called": f"LANGUAGE plpgsql AS 'BEGIN RETURN $1 % {modulus}; END'",
    }[name]
    return f"CREATE OR REPLACE FUNCTION {name}(int8) RETURNS int8 {_SAFE} {body};"


REPLACEABLE = ("inlined", "called")

_ADD = "sfunc = int8pl, stype = int8"
_LAX_ADD = "sfunc = int4_sum, stype = int8"
_COMBINE = "combinefunc = int8pl"

ROUTINES = {
    **{name: replaceable(name, 3) for name in REPLACEABLE},
    "strict_sum": _aggregate("strict_sum(int8)", _ADD),
    "strict_merged": _aggregate("strict_merged(int8)", _ADD, _COMBINE),
    "strict_from_0": _aggregate("strict_from_0(int8)", _ADD, _COMBINE, "initcond = 0"),
    "strict_from_9": _aggregate(
        "strict_from_9(int8)", _ADD, _COMBINE, "initcond = 9", safe=False
    ),
    "lax_sum": _aggregate("lax_sum(int4)", _LAX_ADD),
    "lax_merged": _aggregate("lax_merged(int4)", _LAX_ADD, _COMBINE),
    "lax_from_9": _aggregate("lax_from_9(int4)", _LAX_ADD, "initcond = 9"),
    "count_nulls": _function(
        "add_null(int8, int8)", "int8", "coalesce($1, 0) + num_nulls($2)"
    )
    + _function("add_both(int8, int8)", "int8", "coalesce($1 + $2, $1, $2)")
    + _aggregate(
        "count_nulls(int8)", "sfunc = add_null, stype = int8, combinefunc = add_both"
    ),
    # Once the state of a strict function is NULL, it stays so.
    "count_unless_2": _function(
        "add_unless_2(int8, int8)", "int8", "CASE WHEN $2 <> 2 THEN $1 + 1 END",
        strict=True,
    )
    + _aggregate(
        "count_unless_2(int8)", "sfunc = add_unless_2, stype = int8, initcond = 0"
    ),
    "mean": _aggregate(
        "mean(int4)",
        "sfunc = int4_avg_accum, stype = int8[], initcond = '{0,0}'",
        "combinefunc = int4_avg_combine, finalfunc = int8_avg",
    ),
    "last_word": _aggregate(
        "last_word(text)",
        "sfunc = text_larger, stype = text, combinefunc = text_larger",
    ),
}
