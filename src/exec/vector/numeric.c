/*
 * numeric.c
 *	  Loops for the arithmetic and the casts of numerics, as decimals.
 *
 * A batch's values have one scale, which follows from the values and not from their
 * type.  Each has the display scale that PostgreSQL's function would give it.
 */
#include "postgres.h"

#include <float.h>

#include "catalog/pg_type.h"
#include "common/int.h"
#include "utils/builtins.h"
#include "utils/datetime.h"
#include "utils/fmgroids.h"
#include "utils/numeric.h"

#include "exec/vector/decimal.h"
#include "exec/vector/scalar.h"

/* One node serves all uses of a column, and decodes a whole batch only once. */
typedef struct DecimalColumn
{
	Scalar scalar;
	int position;
	bool is_shared;
	Values decoded;
	uint64 decoded_batch;
} DecimalColumn;

/* Dividing by it is multiplying by a decimal. */
typedef struct Divisor
{
	Decimal value;
	int64 reciprocal;
	int scale; /* of that */
} Divisor;

/* The first digit of base 10000 that is not 0. */
typedef struct LeadingDigit
{
	int64 digit;
	int weight;
} LeadingDigit;

/* ------------------------------------------------------------------ scales */

bool
rescale_values(Values *values, int scale, const int *rows, int count)
{
	const Values old = *values;
	int64 factor = powers_of_ten[scale - old.scale];
	int64 *words;
	bool overflow = false;

	values->scale = scale;
	if (factor == 1)
		return true;
	if (old.mask == 0)
	{
		int64 constant = word_at(&old, 0);

		values->words = &values->own_constant;
		return !pg_mul_s64_overflow(constant, factor, (int64 *) &values->own_constant);
	}
	words = (int64 *) write_words(values);
	for (int i = 0; i < count; i++)
		overflow |=
			pg_mul_s64_overflow(word_at(&old, rows[i]), factor, &words[rows[i]]);
	return !overflow;
}

bool
align_scales(Values *a, Values *b, const int *rows, int count)
{
	return rescale_values(a->scale < b->scale ? a : b, Max(a->scale, b->scale), rows,
						  count);
}

/* ----------------------------------------------------------------- columns */

/* A column's display scales are mostly alike.  Later loops then handle just one. */
static void
unify_shown(Values *values, const int *rows, int count)
{
	const uint8 *shown = values->shown;
	uint8 first = shown[rows[0]];
	uint8 differences = 0;

	if (rows[count - 1] == count - 1)
		for (int row = 0; row < count; row++)
			differences |= shown[row] ^ first;
	else
		for (int i = 0; i < count; i++)
			differences |= shown[rows[i]] ^ first;
	if (differences == 0)
		show_all_alike(values, first);
}

static bool
decode_column(const DecimalColumn *column, const Batch *batch, const int *rows,
			  int count, Values *values)
{
	values->scale =
		numerics_to_decimals(batch->columns[column->position].values, rows, count,
							 write_words(values), write_shown(values));
	if (values->scale >= 0 && count > 0)
		unify_shown(values, rows, count);
	return values->scale >= 0;
}

static int
compute_column(Scalar *scalar, const Batch *batch, int *rows, int count, Values *result)
{
	DecimalColumn *column = (DecimalColumn *) scalar;
	const Decimals *known = batch->columns[column->position].decimals;
	bool for_all = column->is_shared && count == batch->nrows;

	note_kernel(KERNEL_DECIMALS);
	count = select_not_null(&batch->columns[column->position], rows, count);
	if (known)
	{
		note_kernel(KERNEL_CACHED_DECIMALS);
		result->words = (const Datum *) known->words;
		result->mask = ~0;
		result->scale = known->scale;
		show_all_alike(result, known->scale);
		return count;
	}
	if (column->decoded_batch != scalar->evaluator->batch_number)
	{
		if (!decode_column(column, batch, rows, count,
						   for_all ? &column->decoded : result))
			return DECLINED;
		if (!for_all)
			return count;
		column->decoded_batch = scalar->evaluator->batch_number;
	}
	result->words = column->decoded.words;
	result->mask = column->decoded.mask;
	result->scale = column->decoded.scale;
	result->shown = column->decoded.shown;
	result->shown_mask = column->decoded.shown_mask;
	return count;
}

Scalar *
compile_decimal_column(Evaluator *evaluator, int position)
{
	DecimalColumn *column = (DecimalColumn *) evaluator->decimal_columns[position];

	if (column != NULL)
	{
		column->is_shared = true;
		return &column->scalar;
	}
	column = palloc(sizeof(DecimalColumn));
	*column = (DecimalColumn){{compute_column, evaluator, .is_leaf = true},
							  position,
							  .decoded = empty_values(evaluator)};
	return evaluator->decimal_columns[position] = &column->scalar;
}

/* -------------------------------------------------------------- arithmetic */

/* Returns false if one is too large. */
static bool
combine_shown(bool adds, Values *a, const Values *b, const int *rows, int count)
{
	const Values left = *a;
	const Values right = *b;
	bool are_alike = (left.shown_mask | right.shown_mask) == 0;
	uint8 *shown = write_shown(a);
	int all_shown = 0;

	for (int i = 0; i < (are_alike ? 1 : count); i++)
	{
		int x = shown_at(&left, rows[i]);
		int y = shown_at(&right, rows[i]);

		all_shown |= shown[rows[i]] = adds ? x + y : Max(x, y);
	}
	if (are_alike)
		show_all_alike(a, all_shown);
	return all_shown <= MAX_SHOWN;
}

static pg_attribute_always_inline int
apply_operator(bool (*overflows)(int64, int64, int64 *), bool adds_scales, Values *a,
			   const Values *b, const int *rows, int count)
{
	const Values left = *a;
	const Values right = *b;
	int64 *words = (int64 *) write_words(a);

	for (int i = 0; i < count; i++)
	{
		int row = rows[i];

		if (unlikely(overflows(word_at(&left, row), word_at(&right, row), &words[row])))
			return DECLINED;
	}
	return combine_shown(adds_scales, a, b, rows, count) ? count : DECLINED;
}

static int
add(const Operation *operation, Values *a, Values *b, int *rows, int count)
{
	if (!align_scales(a, b, rows, count))
		return DECLINED;
	return apply_operator(pg_add_s64_overflow, false, a, b, rows, count);
}

static int
subtract(const Operation *operation, Values *a, Values *b, int *rows, int count)
{
	if (!align_scales(a, b, rows, count))
		return DECLINED;
	return apply_operator(pg_sub_s64_overflow, false, a, b, rows, count);
}

static int
multiply(const Operation *operation, Values *a, Values *b, int *rows, int count)
{
	a->scale += b->scale;
	if (a->scale > DECIMAL_DIGITS)
		return DECLINED;
	return apply_operator(pg_mul_s64_overflow, true, a, b, rows, count);
}

static inline LeadingDigit
leading_digit(int64 word, int scale)
{
	int padding = -scale & (BASE_DIGITS - 1);
	uint64 magnitude = word < 0 ? -(uint64) word : (uint64) word;
	int weight = -(scale + padding) / BASE_DIGITS;

	if (word == 0)
		return (LeadingDigit){0, 0};
	for (; magnitude >= (uint64) powers_of_ten[BASE_DIGITS * 2]; weight++)
		magnitude /= powers_of_ten[BASE_DIGITS];
	for (magnitude *= powers_of_ten[padding];
		 magnitude >= (uint64) powers_of_ten[BASE_DIGITS]; weight++)
		magnitude /= powers_of_ten[BASE_DIGITS];
	return (LeadingDigit){(int64) magnitude, weight};
}

/* The display scale is select_div_scale()'s.  It declines where that would round. */
static int
divide(const Operation *operation, Values *a, Values *b, int *rows, int count)
{
	const Divisor *divisor = operation->data;
	LeadingDigit below = leading_digit(divisor->value.word, divisor->value.scale);
	const Values left = *a;
	int64 *words = (int64 *) write_words(a);
	uint8 *shown = write_shown(a);
	bool fails = (a->scale += divisor->scale) > DECIMAL_DIGITS;

	for (int i = 0; i < count; i++)
	{
		int row = rows[i];
		LeadingDigit above = leading_digit(word_at(&left, row), left.scale);
		int weight = above.weight - below.weight - (above.digit <= below.digit);
		int least = Max(shown_at(&left, row), divisor->value.shown);
		int scale = Max(NUMERIC_MIN_SIG_DIGITS - weight * BASE_DIGITS, least);

		fails |=
			pg_mul_s64_overflow(word_at(&left, row), divisor->reciprocal, &words[row]);
		fails |= (scale < a->scale) | (scale > MAX_SHOWN);
		shown[row] = scale;
	}
	return fails ? DECLINED : count;
}

/* Other quotients have 16 digits or more, and leave no room for arithmetic. */
static Scalar *
compile_division(Evaluator *evaluator, const Call *call)
{
	const Const *constant = known_constant(lsecond(call->args));
	Decimal value;

	if (!constant || !numeric_to_decimal(constant->constvalue, 0, &value) ||
		value.word == 0)
		return NULL;
	for (int digits = value.scale; digits <= DECIMAL_DIGITS; digits++)
	{
		if (powers_of_ten[digits] % value.word == 0)
		{
			Divisor *divisor = palloc(sizeof(Divisor));

			*divisor = (Divisor){value, powers_of_ten[digits] / value.word,
								 digits - value.scale};
			return make_operation(divide,
								  compile_decimal(evaluator, linitial(call->args)),
								  NULL, 0, divisor);
		}
	}
	return NULL;
}

/* ------------------------------------------------------------------- casts */

/* To the display scale in detail, with halves away from zero. */
static int
round_values(const Operation *operation, Values *a, Values *b, int *rows, int count)
{
	const Values old = *a;
	int64 *words = (int64 *) write_words(a);
	int64 unit;

	a->scale = Min(old.scale, operation->detail);
	unit = powers_of_ten[old.scale - a->scale];
	for (int i = 0; i < count; i++)
	{
		int64 word = word_at(&old, rows[i]);

		words[rows[i]] = unit == 1 ? word : word / unit + word % unit * 2 / unit;
	}
	show_all_alike(a, operation->detail);
	return count;
}

/* Declines values with more digits before the point than detail. */
static int
check_precision(const Operation *operation, Values *a, Values *b, int *rows, int count)
{
	int64 limit = powers_of_ten[Min(operation->detail + a->scale, DECIMAL_DIGITS)];
	bool fails = false;

	for (int i = 0; i < count; i++)
		fails |= word_at(a, rows[i]) >= limit || word_at(a, rows[i]) <= -limit;
	return fails ? DECLINED : count;
}

static Scalar *
compile_rounded(Evaluator *evaluator, const Call *call, int scale)
{
	return make_operation(round_values,
						  compile_decimal(evaluator, linitial(call->args)), NULL, scale,
						  NULL);
}

/* The second argument if it is a constant, and otherwise -1. */
static int32
second_integer(const Call *call)
{
	const Const *constant = known_constant(lsecond(call->args));

	return constant ? DatumGetInt32(constant->constvalue) : -1;
}

/* Its precision and scale are a typmod's halves.  A negative scale looks too large. */
static Scalar *
compile_typmod(Evaluator *evaluator, const Call *call)
{
	int32 typmod = second_integer(call);
	int precision = (typmod - VARHDRSZ) >> 16;
	int scale = (typmod - VARHDRSZ) & 0xFFFF;

	if (typmod < VARHDRSZ || scale > Min(precision, MAX_SHOWN))
		return NULL;
	return make_operation(check_precision, compile_rounded(evaluator, call, scale),
						  NULL, precision - scale, NULL);
}

static int
convert_integers(const Operation *operation, Values *a, Values *b, int *rows, int count)
{
	a->scale = 0;
	show_all_alike(a, 0);
	return count;
}

/* detail counts from the year to the day. */
static int
extract_field(const Operation *operation, Values *a, Values *b, int *rows, int count)
{
	const Values dates = *a;
	Datum *words = write_words(a);

	note_kernel(KERNEL_DECIMALS);
	for (int i = 0; i < count; i++)
	{
		int fields[3];

		j2date((int) word_at(&dates, rows[i]) + POSTGRES_EPOCH_JDATE, &fields[0],
			   &fields[1], &fields[2]);
		fields[0] -= fields[0] <= 0; /* there is no year 0 */
		words[rows[i]] = Int32GetDatum(fields[operation->detail]);
	}
	return convert_integers(operation, a, b, rows, count);
}

static int
truncate_to_dates(const Operation *operation, Values *a, Values *b, int *rows,
				  int count)
{
	const Values timestamps = *a;
	Datum *words = write_words(a);
	bool fails = false;

	for (int i = 0; i < count; i++)
	{
		Timestamp timestamp = word_at(&timestamps, rows[i]);

		fails |= TIMESTAMP_NOT_FINITE(timestamp);
		words[rows[i]] = timestamp / USECS_PER_DAY - (timestamp % USECS_PER_DAY < 0);
	}
	return fails ? DECLINED : count;
}

static Scalar *
compile_finite_date(Evaluator *evaluator, const Call *call)
{
	Scalar *operand = compile_scalar(evaluator, lsecond(call->args));

	if (call->function == F_EXTRACT_TEXT_DATE)
		return make_range_check(operand, DATEOID);
	return make_operation(truncate_to_dates, operand, NULL, 0, NULL);
}

static Scalar *
compile_extract(Evaluator *evaluator, const Call *call)
{
	static const char *const fields[] = {"year", "month", "day"};
	const Const *field = known_constant(linitial(call->args));

	for (int i = 0; field && i < lengthof(fields); i++)
	{
		if (pg_strcasecmp(TextDatumGetCString(field->constvalue), fields[i]) == 0)
			return make_operation(extract_field, compile_finite_date(evaluator, call),
								  NULL, i, NULL);
	}
	return NULL;
}

/* Both sides of the division are exact, so it rounds as reading the digits would. */
static int
convert_to_float8(const Operation *operation, Values *a, Values *b, int *rows,
				  int count)
{
	const int64 limit = INT64CONST(1) << DBL_MANT_DIG;
	const Values operand = *a;
	Datum *words = write_words(a);

	for (int i = 0; i < count; i++)
	{
		int64 word = word_at(&operand, rows[i]);

		if (word > limit || word < -limit)
			return DECLINED;
		words[rows[i]] =
			Float8GetDatum((float8) word / (float8) powers_of_ten[operand.scale]);
	}
	return count;
}

/* With a single argument, the first operand is 0. */
static Scalar *
compile_operator(Evaluator *evaluator, const Call *call, RowLoop loop)
{
	Scalar *left = list_length(call->args) == 1
					   ? make_constant(evaluator, 0, 0, 0)
					   : compile_decimal(evaluator, linitial(call->args));

	return make_operation(loop, left, compile_decimal(evaluator, llast(call->args)), 0,
						  NULL);
}

/* For a call that returns a numeric. */
Scalar *
compile_to_decimal(Evaluator *evaluator, const Call *call)
{
	switch (call->function)
	{
		case F_NUMERIC_ADD:
			return compile_operator(evaluator, call, add);
		case F_NUMERIC_SUB:
		case F_NUMERIC_UMINUS:
			return compile_operator(evaluator, call, subtract);
		case F_NUMERIC_MUL:
			return compile_operator(evaluator, call, multiply);
		case F_NUMERIC_DIV:
			return compile_division(evaluator, call);
		case F_NUMERIC_INT2:
		case F_NUMERIC_INT4:
		case F_NUMERIC_INT8:
			return make_operation(convert_integers,
								  compile_scalar(evaluator, linitial(call->args)), NULL,
								  0, NULL);
		case F_NUMERIC_NUMERIC_INT4:
			return compile_typmod(evaluator, call);
		case F_ROUND_NUMERIC_INT4:
			if (second_integer(call) < 0 || second_integer(call) > MAX_SHOWN)
				return NULL;
			return compile_rounded(evaluator, call, second_integer(call));
		case F_EXTRACT_TEXT_DATE:
		case F_EXTRACT_TEXT_TIMESTAMP:
			return compile_extract(evaluator, call);
		default:
			return NULL;
	}
}

/* For a call that returns another type. */
Scalar *
compile_from_decimal(Evaluator *evaluator, const Call *call)
{
	if (call->function == F_INT2_NUMERIC || call->function == F_INT4_NUMERIC ||
		call->function == F_INT8_NUMERIC)
		return make_range_check(compile_rounded(evaluator, call, 0), call->type);
	if (call->function == F_FLOAT8_NUMERIC)
		return make_operation(convert_to_float8,
							  compile_decimal(evaluator, linitial(call->args)), NULL, 0,
							  NULL);
	return NULL;
}
