/*
 * arithmetic.c
 *	  Loops for the arithmetic and the casts of integers, floats and dates.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "common/int.h"
#include "nodes/nodeFuncs.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "exec/vector/scalar.h"

/* The case labels of an operator's functions, for each pair of types. */
/* clang-format off */
#define INTEGERS(name) \
	F_INT2##name: case F_INT24##name: case F_INT28##name: \
	case F_INT42##name: case F_INT4##name: case F_INT48##name: \
	case F_INT82##name: case F_INT84##name: case F_INT8##name
#define FLOATS(name) \
	F_FLOAT4##name: case F_FLOAT48##name: case F_FLOAT84##name: case F_FLOAT8##name
/* clang-format on */

typedef enum Sign
{
	PLUS,
	MINUS,
	TIMES,
	OVER,
	MODULO
} Sign;

typedef struct Range
{
	int64 min;
	int64 max;
} Range;

static const Range int2_range = {PG_INT16_MIN, PG_INT16_MAX};
static const Range int4_range = {PG_INT32_MIN, PG_INT32_MAX};
static const Range int8_range = {PG_INT64_MIN, PG_INT64_MAX};
static const Range date_range = {DATETIME_MIN_JULIAN - POSTGRES_EPOCH_JDATE,
								 DATE_END_JULIAN - POSTGRES_EPOCH_JDATE - 1};

/* ---------------------------------------------------------------- integers */

static inline bool
integer_fails(Sign sign, int64 x, int64 y, int64 *result)
{
	if (sign == PLUS)
		return pg_add_s64_overflow(x, y, result);
	if (sign == MINUS)
		return pg_sub_s64_overflow(x, y, result);
	if (sign == TIMES)
		return pg_mul_s64_overflow(x, y, result);
	if (y == 0 || x == PG_INT64_MIN)
		return true;
	*result = sign == OVER ? x / y : x % y;
	return false;
}

static pg_attribute_always_inline int
apply_sign(Sign sign, Range range, Values *a, const Values *b, const int *rows,
		   int count)
{
	const Values left = *a;
	const Values right = *b;
	Datum *words = write_words(a);
	bool fails = false;

	for (int i = 0; i < count; i++)
	{
		int row = rows[i];
		int64 result = 0;

		fails |=
			integer_fails(sign, word_at(&left, row), word_at(&right, row), &result);
		fails |= (result < range.min) | (result > range.max);
		words[row] = result;
	}
	return fails ? DECLINED : count;
}

static int
compute_integers(const Operation *operation, Values *a, Values *b, int *rows, int count)
{
	Range range = *(const Range *) operation->data;

	note_kernel(KERNEL_INTEGERS);
	if (operation->detail == PLUS)
		return apply_sign(PLUS, range, a, b, rows, count);
	if (operation->detail == MINUS)
		return apply_sign(MINUS, range, a, b, rows, count);
	return apply_sign(operation->detail, range, a, b, rows, count);
}

/* Declines values outside the range, and leaves the others as they are. */
static int
check_range(const Operation *operation, Values *a, Values *b, int *rows, int count)
{
	Range range = *(const Range *) operation->data;
	bool fails = false;

	note_kernel(KERNEL_INTEGERS);
	for (int i = 0; i < count; i++)
		fails |= word_at(a, rows[i]) < range.min || word_at(a, rows[i]) > range.max;
	return fails ? DECLINED : count;
}

static Range *
type_range(Oid type)
{
	return unconstify(Range *, type == INT2OID	 ? &int2_range
							   : type == INT4OID ? &int4_range
							   : type == INT8OID ? &int8_range
												 : &date_range);
}

/* As an integer of that type, or as a finite date. */
Scalar *
make_range_check(Scalar *operand, Oid type)
{
	return make_operation(check_range, operand, NULL, 0, type_range(type));
}

static Scalar *
compile_integer(Evaluator *evaluator, Expr *expr)
{
	Scalar *scalar = compile_scalar(evaluator, expr);

	if (getBaseType(exprType((Node *) expr)) == DATEOID)
		return make_range_check(scalar, DATEOID);
	return scalar;
}

/* With a single argument, the first operand is 0. */
static Scalar *
compile_integers(Evaluator *evaluator, const Call *call, Sign sign)
{
	Scalar *left = list_length(call->args) == 1
					   ? make_constant(evaluator, 0, 0, 0)
					   : compile_integer(evaluator, linitial(call->args));

	return make_operation(compute_integers, left,
						  compile_integer(evaluator, llast(call->args)), sign,
						  type_range(call->type));
}

/* ------------------------------------------------------------------ floats */

static inline float8
float_result(Sign sign, float8 x, float8 y)
{
	return sign == PLUS ? x + y : sign == MINUS ? x - y : sign == TIMES ? x * y : x / y;
}

/* A float8 has so many more bits that rounding it gives a float4 operator's result. */
static pg_attribute_always_inline int
compute_floats(Sign sign, bool as_float4, Values *a, const Values *b, const int *rows,
			   int count)
{
	const Values left = *a;
	const Values right = *b;
	Datum *words = write_words(a);
	bool fails = false;

	note_kernel(KERNEL_FLOATS);
	for (int i = 0; i < count; i++)
	{
		int row = rows[i];
		float8 x = DatumGetFloat8(word_at(&left, row));
		float8 y = DatumGetFloat8(word_at(&right, row));
		float8 result = float_result(sign, x, y);

		if (as_float4)
			result = (float4) result;
		fails |= !isfinite(result);
		fails |= (sign >= TIMES) & (result == 0) & (x != 0) & (y != 0);
		words[row] =
			as_float4 ? Float4GetDatum((float4) result) : Float8GetDatum(result);
	}
	return fails ? DECLINED : count;
}

static int
compute_float4s(const Operation *operation, Values *a, Values *b, int *rows, int count)
{
	return compute_floats(operation->detail, true, a, b, rows, count);
}

static int
compute_float8s(const Operation *operation, Values *a, Values *b, int *rows, int count)
{
	return compute_floats(operation->detail, false, a, b, rows, count);
}

static pg_attribute_always_inline void
convert_to_float8(bool from_float4, Values *values, const int *rows, int count)
{
	const Values operand = *values;
	Datum *words = write_words(values);

	for (int i = 0; i < count; i++)
	{
		int64 word = word_at(&operand, rows[i]);

		words[rows[i]] =
			Float8GetDatum(from_float4 ? (float8) DatumGetFloat4(word) : (float8) word);
	}
}

void
widen_floats(Values *values, const int *rows, int count)
{
	convert_to_float8(true, values, rows, count);
}

static int
cast_to_float8(const Operation *operation, Values *a, Values *b, int *rows, int count)
{
	note_kernel(KERNEL_FLOATS);
	convert_to_float8(operation->detail, a, rows, count);
	return count;
}

/* For a float or an integer. */
Scalar *
compile_as_float8(Evaluator *evaluator, Expr *expr)
{
	Oid type = getBaseType(exprType((Node *) expr));
	Scalar *scalar = compile_scalar(evaluator, expr);

	if (type == FLOAT8OID)
		return scalar;
	return make_operation(cast_to_float8, scalar, NULL, type == FLOAT4OID, NULL);
}

static Scalar *
compile_floats(Evaluator *evaluator, const Call *call, Sign sign)
{
	return make_operation(call->type == FLOAT4OID ? compute_float4s : compute_float8s,
						  compile_as_float8(evaluator, linitial(call->args)),
						  compile_as_float8(evaluator, lsecond(call->args)), sign,
						  NULL);
}

Scalar *
compile_arithmetic(Evaluator *evaluator, const Call *call)
{
	switch (call->function)
	{
		case INTEGERS(PL):
		case F_DATE_PLI:
			return compile_integers(evaluator, call, PLUS);
		case INTEGERS(MI):
		case F_INT2UM:
		case F_INT4UM:
		case F_INT8UM:
		case F_DATE_MII:
		case F_DATE_MI:
			return compile_integers(evaluator, call, MINUS);
		case INTEGERS(MUL):
			return compile_integers(evaluator, call, TIMES);
		case INTEGERS(DIV):
			return compile_integers(evaluator, call, OVER);
		case F_INT2MOD:
		case F_INT4MOD:
		case F_INT8MOD:
			return compile_integers(evaluator, call, MODULO);
		case F_INT2_INT4:
		case F_INT2_INT8:
		case F_INT4_INT8:
			return make_range_check(compile_scalar(evaluator, linitial(call->args)),
									call->type);
		case F_INT4_INT2:
		case F_INT8_INT2:
		case F_INT8_INT4:
			return compile_scalar(evaluator, linitial(call->args));
		case FLOATS(PL):
			return compile_floats(evaluator, call, PLUS);
		case FLOATS(MI):
			return compile_floats(evaluator, call, MINUS);
		case FLOATS(MUL):
			return compile_floats(evaluator, call, TIMES);
		case FLOATS(DIV):
			return compile_floats(evaluator, call, OVER);
		case F_FLOAT8_INT2:
		case F_FLOAT8_INT4:
		case F_FLOAT8_INT8:
		case F_FLOAT8_FLOAT4:
			return compile_as_float8(evaluator, linitial(call->args));
		default:
			return NULL;
	}
}
