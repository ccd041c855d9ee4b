/*
 * decimal.c
 *	  Values of numeric(p,s) as integers.
 *
 * This knows the short form in which numeric is stored.  That is private to
 * numeric.c, but it is also on disk, so pg_upgrade keeps it from changing: a
 * 16-bit header, then 16-bit digits of base 10000, the first of which has the
 * header's weight, with no zero digits at either end.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "common/int.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/fmgroids.h"
#include "utils/fmgrprotos.h"
#include "utils/numeric.h"

#include "exec/vector/decimal.h"

#define FORM_MASK 0xC000
#define FORM_SHORT 0x8000
#define NEGATIVE_BIT 0x2000
#define SCALE_SHIFT 7
#define SCALE_MASK (0x3F << SCALE_SHIFT)
#define WEIGHT_MASK 0x7F /* in two's complement */
#define BASE 10000
#define BASE_DIGITS 4

/* As many decimal digits as always fit an int64. */
#define MAX_DIGITS 18

typedef enum DecimalKind
{
	DECIMAL_CONSTANT,
	DECIMAL_NUMERIC_COLUMN,
	DECIMAL_INTEGER_COLUMN,
	DECIMAL_ADD,
	DECIMAL_SUBTRACT,
	DECIMAL_MULTIPLY
} DecimalKind;

struct Decimal
{
	DecimalKind kind;
	int scale;
	int64 constant;
	int column;
	Decimal *left;
	Decimal *right;
	int temporaries; /* the vectors that computing it holds at once */
};

static const int64 powers_of_ten[MAX_DIGITS + 1] = {1,
													10,
													100,
													1000,
													10000,
													100000,
													1000000,
													10000000,
													100000000,
													1000000000,
													10000000000,
													100000000000,
													1000000000000,
													10000000000000,
													100000000000000,
													1000000000000000,
													10000000000000000,
													100000000000000000,
													1000000000000000000};

static inline int
load_uint16(const char *data)
{
	uint16 value;

	memcpy(&value, data, sizeof(value));
	return value;
}

/* Drops 1 to 3 zeros.  Division by a constant is a multiplication. */
static inline int64
drop_zeros(int64 value, int count)
{
	return count == 2 ? value / 100 : count == 1 ? value / 10 : value / 1000;
}

static inline bool
decode(Datum numeric, int scale, int64 *scaled)
{
	const char *data = DatumGetPointer(numeric);
	int header;
	int ndigits;
	int weight;
	int zeros;
	int64 value = 0;

	if (value_is_toasted(numeric, -1))
		return false;
	ndigits = (int) (VARSIZE_ANY_EXHDR(data) / sizeof(int16)) - 1;
	data = VARDATA_ANY(data);
	header = load_uint16(data);
	weight = ((header & WEIGHT_MASK) ^ 0x40) - 0x40;
	zeros = (weight + 1 - ndigits) * BASE_DIGITS + scale;
	if ((header & (FORM_MASK | SCALE_MASK)) != (FORM_SHORT | scale << SCALE_SHIFT) ||
		ndigits * BASE_DIGITS + Max(zeros, 0) > MAX_DIGITS)
		return false;
	for (int i = 1; i <= ndigits; i++)
		value = value * BASE + load_uint16(data + i * sizeof(int16));
	value = zeros < 0 ? drop_zeros(value, -zeros) : value * powers_of_ten[zeros];
	*scaled = (header & NEGATIVE_BIT) ? -value : value;
	return true;
}

/* Declines unless the value is displayed with just this scale. */
bool
numeric_to_scaled(Datum numeric, int scale, int64 *scaled)
{
	return decode(numeric, scale, scaled);
}

/* Writes base-10000 digits, least significant first, and returns their number. */
static int
split_digits(uint128 magnitude, int scale, int16 *digits)
{
	int padding = (BASE_DIGITS - scale % BASE_DIGITS) % BASE_DIGITS;
	uint64 lowest = powers_of_ten[BASE_DIGITS - padding];
	int ndigits = 1;
	uint64 rest;

	digits[0] = (int16) (magnitude % lowest * powers_of_ten[padding]);
	for (magnitude /= lowest; magnitude > PG_UINT64_MAX; magnitude /= BASE)
		digits[ndigits++] = (int16) (magnitude % BASE);
	for (rest = (uint64) magnitude; rest > 0; rest /= BASE)
		digits[ndigits++] = (int16) (rest % BASE);
	return ndigits;
}

Datum
scaled_to_numeric(int128 scaled, int scale)
{
	int16 digits[12];
	int ndigits =
		split_digits(scaled < 0 ? -(uint128) scaled : (uint128) scaled, scale, digits);
	int weight =
		scaled == 0 ? 0 : ndigits - 1 - (scale + BASE_DIGITS - 1) / BASE_DIGITS;
	int last = 0;
	Size size;
	struct varlena *numeric;
	uint16 *out;

	while (last < ndigits && digits[last] == 0)
		last++;
	size = VARHDRSZ + sizeof(int16) * (1 + ndigits - last);
	numeric = palloc(size);
	SET_VARSIZE(numeric, size);
	out = (uint16 *) VARDATA(numeric);
	*out++ = FORM_SHORT | (scaled < 0 ? NEGATIVE_BIT : 0) | scale << SCALE_SHIFT |
			 (weight & WEIGHT_MASK);
	while (ndigits > last)
		*out++ = digits[--ndigits];
	return PointerGetDatum(numeric);
}

static Decimal *
make_decimal(DecimalKind kind, int scale, Decimal *left, Decimal *right)
{
	Decimal *decimal;

	if (scale > MAX_DIGITS)
		return NULL;
	decimal = palloc0(sizeof(Decimal));
	decimal->kind = kind;
	decimal->scale = scale;
	decimal->left = left;
	decimal->right = right;
	if (left)
		decimal->temporaries = Max(left->temporaries, right->temporaries) +
							   (left->temporaries == right->temporaries);
	return decimal;
}

static Decimal *
make_constant(int64 value, int scale)
{
	Decimal *decimal = make_decimal(DECIMAL_CONSTANT, scale, NULL, NULL);

	decimal->constant = value;
	return decimal;
}

static Decimal *
compile_constant(const Const *constant)
{
	int64 value;

	for (int scale = 0; !constant->constisnull && scale <= MAX_DIGITS; scale++)
	{
		if (decode(constant->constvalue, scale, &value))
			return make_constant(value, scale);
	}
	return NULL;
}

static Decimal *
compile_column(DecimalKind kind, const Var *var, int scale)
{
	Decimal *decimal = make_decimal(kind, scale, NULL, NULL);

	if (decimal)
		decimal->column = var_position(var);
	return decimal;
}

/* The scale is in a typmod's low 11 bits, and may be negative. */
static int
typmod_scale(int32 typmod)
{
	int scale = (((typmod - VARHDRSZ) & 0x7FF) ^ 0x400) - 0x400;

	return Max(scale, 0);
}

int
decimal_scale(const Decimal *decimal)
{
	return decimal->scale;
}

/* The same value at a scale no smaller than its own. */
Decimal *
decimal_at_scale(Decimal *decimal, int scale)
{
	int64 factor = powers_of_ten[scale - decimal->scale];
	int64 value;

	if (factor == 1)
		return decimal;
	if (decimal->kind == DECIMAL_CONSTANT &&
		!pg_mul_s64_overflow(decimal->constant, factor, &value))
		return make_constant(value, scale);
	return make_decimal(DECIMAL_MULTIPLY, scale, decimal, make_constant(factor, 0));
}

static Decimal *
compile_arithmetic(DecimalKind kind, const List *args)
{
	Decimal *left = compile_decimal(linitial(args));
	Decimal *right = left ? compile_decimal(lsecond(args)) : NULL;
	int scale;

	if (right == NULL)
		return NULL;
	if (kind == DECIMAL_MULTIPLY)
		return make_decimal(kind, left->scale + right->scale, left, right);
	scale = Max(left->scale, right->scale);
	return make_decimal(kind, scale, decimal_at_scale(left, scale),
						decimal_at_scale(right, scale));
}

static Decimal *
compile_call(Oid function, const List *args)
{
	switch (function)
	{
		case F_NUMERIC_ADD:
			return compile_arithmetic(DECIMAL_ADD, args);
		case F_NUMERIC_SUB:
			return compile_arithmetic(DECIMAL_SUBTRACT, args);
		case F_NUMERIC_MUL:
			return compile_arithmetic(DECIMAL_MULTIPLY, args);
		case F_NUMERIC_INT2:
		case F_NUMERIC_INT4:
		case F_NUMERIC_INT8:
			if (IsA(linitial(args), Var))
				return compile_column(DECIMAL_INTEGER_COLUMN, linitial(args), 0);
			return NULL;
		default:
			return NULL;
	}
}

Decimal *
compile_decimal(const Expr *expr)
{
	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (exprType((const Node *) expr) != NUMERICOID)
		return NULL;
	switch (nodeTag(expr))
	{
		case T_Const:
			return compile_constant((const Const *) expr);
		case T_Var:
			if (((const Var *) expr)->vartypmod < VARHDRSZ)
				return NULL;
			return compile_column(DECIMAL_NUMERIC_COLUMN, (const Var *) expr,
								  typmod_scale(((const Var *) expr)->vartypmod));
		case T_OpExpr:
			return compile_call(((const OpExpr *) expr)->opfuncid,
								((const OpExpr *) expr)->args);
		case T_FuncExpr:
			return compile_call(((const FuncExpr *) expr)->funcid,
								((const FuncExpr *) expr)->args);
		default:
			return NULL;
	}
}

int
decimal_select_not_null(const Decimal *decimal, const Batch *batch, int *rows,
						int count)
{
	check_stack_depth();
	if (decimal->kind == DECIMAL_CONSTANT)
		return count;
	if (decimal->left == NULL)
		return select_not_null(&batch->columns[decimal->column], rows, count);
	count = decimal_select_not_null(decimal->left, batch, rows, count);
	return decimal_select_not_null(decimal->right, batch, rows, count);
}

static bool
decode_column(const Datum *numerics, int scale, const int *rows, int count,
			  int64 *values)
{
	for (int i = 0; i < count; i++)
	{
		if (!decode(numerics[rows[i]], scale, &values[i]))
			return false;
	}
	return true;
}

/* result may be a or b.  Returns false if any overflows. */
static bool
apply_operator(DecimalKind kind, const int64 *a, const int64 *b, int count,
			   int64 *result)
{
	bool overflow = false;

	for (int i = 0; kind == DECIMAL_MULTIPLY && i < count; i++)
		overflow |= pg_mul_s64_overflow(a[i], b[i], &result[i]);
	for (int i = 0; kind == DECIMAL_ADD && i < count; i++)
		overflow |= pg_add_s64_overflow(a[i], b[i], &result[i]);
	for (int i = 0; kind == DECIMAL_SUBTRACT && i < count; i++)
		overflow |= pg_sub_s64_overflow(a[i], b[i], &result[i]);
	return !overflow;
}

/* values holds the other operand.  This is apart for the size of its frame. */
static pg_noinline bool
apply_to_second(const Decimal *decimal, const Decimal *second, const Batch *batch,
				const int *rows, int count, int64 *values)
{
	int64 own[BATCH_ROWS];

	if (!decimal_compute(second, batch, rows, count, own))
		return false;
	if (second == decimal->right)
		return apply_operator(decimal->kind, values, own, count, values);
	return apply_operator(decimal->kind, own, values, count, values);
}

/* The operand that needs more temporaries goes first, so n nodes need log n. */
static bool
compute_arithmetic(const Decimal *decimal, const Batch *batch, const int *rows,
				   int count, int64 *values)
{
	bool left_first = decimal->left->temporaries >= decimal->right->temporaries;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	return decimal_compute(left_first ? decimal->left : decimal->right, batch, rows,
						   count, values) &&
		   apply_to_second(decimal, left_first ? decimal->right : decimal->left, batch,
						   rows, count, values);
}

bool
decimal_compute(const Decimal *decimal, const Batch *batch, const int *rows, int count,
				int64 *restrict values)
{
	switch (decimal->kind)
	{
		case DECIMAL_CONSTANT:
			for (int i = 0; i < count; i++)
				values[i] = decimal->constant;
			return true;
		case DECIMAL_INTEGER_COLUMN:
			for (int i = 0; i < count; i++)
				values[i] = (int64) batch->columns[decimal->column].values[rows[i]];
			return true;
		case DECIMAL_NUMERIC_COLUMN:
			return decode_column(batch->columns[decimal->column].values, decimal->scale,
								 rows, count, values);
		default:
			return compute_arithmetic(decimal, batch, rows, count, values);
	}
}
