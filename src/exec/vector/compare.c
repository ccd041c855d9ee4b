/*
 * compare.c
 *	  Loops for the six comparisons, and for IN lists of constants.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "access/transam.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "utils/array.h"
#include "utils/date.h"
#include "utils/float.h"
#include "utils/lsyscache.h"
#include "utils/pg_locale.h"
#include "utils/timestamp.h"
#include "utils/typcache.h"

#include "exec/vector/bound.h"
#include "exec/vector/decimal.h"
#include "exec/vector/scalar.h"
#include "exec/vector/simd.h"
#include "machine/identity.h"

/* A longer list without a loop is better off with the executor's hash table. */
#define MAX_UNROLLED_LIST 8

static int
compare_words(const Operation *operation, Values *a, Values *b, int *rows, int count)
{
	const Values left = *a;
	const Values right = *b;
	Datum *words = write_words(a);
	int accepts = operation->detail;

	note_kernel(KERNEL_COMPARE_WORDS);
	for (int i = 0; i < count; i++)
		words[rows[i]] = BoolGetDatum(
			accepts_order(accepts, word_at(&left, rows[i]), word_at(&right, rows[i])));
	return count;
}

static int
compare_decimals(const Operation *operation, Values *a, Values *b, int *rows, int count)
{
	if (!align_scales(a, b, rows, count))
		return DECLINED;
	return compare_words(operation, a, b, rows, count);
}

/* Against a constant, each operator accepts either a range or all but a range. */
static int
select_by_range(int accepts, const Datum *words, int64 constant, int *rows, int count)
{
	bool inside = (accepts & EQUAL) != 0;
	int range = inside ? accepts : ~accepts;
	uint64 low = (range & LESS) ? PG_INT64_MIN : constant;
	uint64 high = (range & GREATER) ? PG_INT64_MAX : constant;
	int kept = 0;

	for (int i = 0; i < count; i++)
	{
		int row = rows[i];

		rows[kept] = row;
		kept += (words[row] - low <= high - low) == inside;
	}
	return kept;
}

#define FLAG_ORDER(x, y) \
	for (int i = 0; i < count; i++) \
	flags[i] = (((x) < (y)) & if_less) | (((x) == (y)) & if_equal) | \
			   (((x) > (y)) & if_greater)

/* For consecutive rows from first on.  The left operand is no constant. */
VECTORISED static void
flag_by_order(int accepts, const Values *a, const Values *b, int first, int count,
			  uint8 *restrict flags)
{
	const int64 *left = (const int64 *) a->words + first;
	const int64 *right = (const int64 *) b->words + (first & b->mask);
	int64 constant = *right;
	int64 if_less = (accepts & LESS) != 0;
	int64 if_equal = (accepts & EQUAL) != 0;
	int64 if_greater = (accepts & GREATER) != 0;

	if (b->mask == 0)
		FLAG_ORDER(left[i], constant);
	else
		FLAG_ORDER(left[i], right[i]);
}

static int
select_words(const Operation *operation, Values *a, Values *b, int *rows, int count)
{
	const Values left = *a;
	const Values right = *b;
	int accepts = operation->detail;
	uint8 flags[BATCH_ROWS];
	int kept = 0;

	note_kernel(KERNEL_COMPARE_WORDS);
	if (left.mask != 0 && rows_are_dense(rows, count))
	{
		flag_by_order(accepts, a, b, rows[0], count, flags);
		return keep_flagged(flags, rows, count);
	}
	if (left.mask != 0 && right.mask == 0)
		return select_by_range(accepts, left.words, word_at(&right, 0), rows, count);
	for (int i = 0; i < count; i++)
	{
		int row = rows[i];

		rows[kept] = row;
		kept += accepts_order(accepts, word_at(&left, row), word_at(&right, row));
	}
	return kept;
}

static int
select_decimals(const Operation *operation, Values *a, Values *b, int *rows, int count)
{
	if (!align_scales(a, b, rows, count))
		return DECLINED;
	return select_words(operation, a, b, rows, count);
}

static int
compare_floats(const Operation *operation, Values *a, Values *b, int *rows, int count)
{
	const Values left = *a;
	Datum *words = write_words(a);

	note_kernel(KERNEL_COMPARE_FLOATS);
	for (int i = 0; i < count; i++)
	{
		float8 x = DatumGetFloat8(word_at(&left, rows[i]));
		float8 y = DatumGetFloat8(word_at(b, rows[i]));

		words[rows[i]] = BoolGetDatum(
			accepts_order(operation->detail, float8_gt(x, y), float8_lt(x, y)));
	}
	return count;
}

/* A date past the last timestamp comes after all of those, but before infinity. */
static int
rank_as_timestamps(const Operation *operation, Values *a, Values *b, int *rows,
				   int count)
{
	const Values dates = *a;
	Datum *words = write_words(a);

	for (int i = 0; i < count; i++)
	{
		int64 date = word_at(&dates, rows[i]);

		if (likely(!DATE_IS_NOBEGIN(date) &&
				   date < TIMESTAMP_END_JULIAN - POSTGRES_EPOCH_JDATE))
			words[rows[i]] = date * USECS_PER_DAY;
		else
			words[rows[i]] =
				DATE_IS_NOBEGIN(date) ? DT_NOBEGIN : DT_NOEND - !DATE_IS_NOEND(date);
	}
	return count;
}

/*
 * 0 unless the operator is one of the six of a built-in type's default ordering.
 * Anybody may name = as the negator of an operator of their own.
 */
static int
accepted_outcomes(Oid opno, Oid *left, Oid *right)
{
	static const int by_strategy[] = {
		0, LESS, LESS | EQUAL, EQUAL, EQUAL | GREATER, GREATER};
	Oid family;
	int strategy;

	if (!OidIsValid(opno) || opno >= FirstGenbkiObjectId)
		return 0;
	op_input_types(opno, left, right);
	if (!OidIsValid(*left))
		return 0;
	family = lookup_type_cache(*left, TYPECACHE_BTREE_OPFAMILY)->btree_opf;
	strategy = get_op_opfamily_strategy(opno, family);
	if (strategy == InvalidStrategy &&
		get_op_opfamily_strategy(get_negator(opno), family) == BTEqualStrategyNumber)
		return LESS | GREATER;
	return by_strategy[strategy];
}

/* Is the order of the two types' values that of their Datums, as signed words? */
static bool
orders_as_words(Oid left, Oid right)
{
	if (type_is_integer(left))
		return type_is_integer(right);
	return left == right && (left == BOOLOID || left == DATEOID || left == TIMEOID ||
							 left == TIMESTAMPOID || left == TIMESTAMPTZOID);
}

/* Do the bytes of two strings decide the comparison? */
static bool
compares_as_bytes(Oid left, Oid right, Oid collation, int accepts)
{
	if (left != right || (left != TEXTOID && left != BPCHAROID) ||
		type_equality(left, collation) == EQUALITY_FUNCTION)
		return false;
	return accepts == EQUAL || accepts == (LESS | GREATER) ||
		   collation_orders_as_c(collation);
}

static Scalar *
compile_as_timestamp(Evaluator *evaluator, Expr *expr, Oid type)
{
	Scalar *scalar = compile_scalar(evaluator, expr);

	return type == DATEOID ? make_operation(rank_as_timestamps, scalar, NULL, 0, NULL)
						   : scalar;
}

static Scalar *
make_word_comparison(Scalar *left, Scalar *right, int accepts)
{
	return with_selector(make_operation(compare_words, left, right, accepts, NULL),
						 select_words);
}

/* A date plus an interval is a timestamp, but mostly a constant one at midnight. */
static Scalar *
compile_date_and_timestamp(Evaluator *evaluator, const Call *call, Oid left, Oid right,
						   int accepts)
{
	const Const *constant =
		left == DATEOID ? known_constant(lsecond(call->args)) : NULL;
	Timestamp limit = constant ? DatumGetTimestamp(constant->constvalue) : DT_NOEND;

	if (!TIMESTAMP_NOT_FINITE(limit) && limit % USECS_PER_DAY == 0)
		return make_word_comparison(
			compile_scalar(evaluator, linitial(call->args)),
			make_constant(evaluator, Int64GetDatum(limit / USECS_PER_DAY), 0, 0),
			accepts);
	return make_word_comparison(
		compile_as_timestamp(evaluator, linitial(call->args), left),
		compile_as_timestamp(evaluator, lsecond(call->args), right), accepts);
}

Scalar *
compile_comparison(Evaluator *evaluator, const Call *call)
{
	Oid left;
	Oid right;
	int accepts = accepted_outcomes(call->opno, &left, &right);
	Expr *a;
	Expr *b;

	if (accepts == 0)
		return NULL;
	a = linitial(call->args);
	b = lsecond(call->args);
	if (orders_as_words(left, right))
		return make_word_comparison(compile_scalar(evaluator, a),
									compile_scalar(evaluator, b), accepts);
	if (left == NUMERICOID)
		return with_selector(
			make_operation(compare_decimals, compile_decimal(evaluator, a),
						   compile_decimal(evaluator, b), accepts, NULL),
			select_decimals);
	if (left == FLOAT4OID || left == FLOAT8OID)
		return make_operation(compare_floats, compile_as_float8(evaluator, a),
							  compile_as_float8(evaluator, b), accepts, NULL);
	if ((left == DATEOID && right == TIMESTAMPOID) ||
		(left == TIMESTAMPOID && right == DATEOID))
		return compile_date_and_timestamp(evaluator, call, left, right, accepts);
	if (compares_as_bytes(left, right, call->collation, accepts))
		return compile_text_comparison(evaluator, call, accepts, left == BPCHAROID);
	return NULL;
}

/* ------------------------------------------------------------------ bounds */

struct Bound
{
	int accepts; /* of the column's order against the limit */
	int64 limit;
	int64 unit; /* so much of the limit is 1 of the column */
};

static Bound *
make_bound(int accepts, int64 limit, int64 unit)
{
	Bound *bound = palloc(sizeof(Bound));

	*bound = (Bound){accepts, limit, unit};
	return bound;
}

static Bound *
bound_by_constant(int accepts, Oid type, const Const *constant, Oid constant_type)
{
	Datum value = constant->constvalue;
	Decimal decimal;

	if (orders_as_words(type, constant_type))
		return make_bound(accepts, (int64) canonical_word(value, constant->constlen),
						  1);
	if (type == NUMERICOID && numeric_to_decimal(value, 0, &decimal))
		return make_bound(accepts, decimal.word, powers_of_ten[decimal.scale]);
	if (type == DATEOID && constant_type == TIMESTAMPOID &&
		!TIMESTAMP_NOT_FINITE(DatumGetTimestamp(value)))
		return make_bound(accepts, DatumGetTimestamp(value), USECS_PER_DAY);
	return NULL;
}

Bound *
qual_as_bound(Expr *qual)
{
	const OpExpr *op = (OpExpr *) qual;
	Oid left;
	Oid right;
	int accepts = IsA(qual, OpExpr) ? accepted_outcomes(op->opno, &left, &right) : 0;
	int mirrored = (accepts & EQUAL) | (accepts & LESS ? GREATER : 0) |
				   (accepts & GREATER ? LESS : 0);

	if (accepts == 0 || accepts == (LESS | GREATER))
		return NULL;
	if (expr_as_column(linitial(op->args)) && known_constant(lsecond(op->args)))
		return bound_by_constant(accepts, left, known_constant(lsecond(op->args)),
								 right);
	if (expr_as_column(lsecond(op->args)) && known_constant(linitial(op->args)))
		return bound_by_constant(mirrored, right, known_constant(linitial(op->args)),
								 left);
	return NULL;
}

WordRange
bound_range(const Bound *bound, int scale)
{
	int128 limit = (int128) bound->limit * powers_of_ten[scale];
	int128 below = limit / bound->unit - (limit % bound->unit < 0);
	int128 above = limit / bound->unit + (limit % bound->unit > 0);
	bool is_closed = (bound->accepts & EQUAL) != 0;
	int128 low = is_closed ? above : below + 1;
	int128 high = is_closed ? below : above - 1;

	low = bound->accepts & LESS ? PG_INT64_MIN : Max(low, PG_INT64_MIN);
	high = bound->accepts & GREATER ? PG_INT64_MAX : Min(high, PG_INT64_MAX);
	return low <= high ? (WordRange){(int64) low, (int64) high} : (WordRange){1, 0};
}

/* ---------------------------------------------------------------- IN lists */

/* Turns whether each row's value is among the elements into the test's result. */
int
conclude_list_test(const InList *list, Datum *found, int *rows, int count)
{
	int kept = 0;

	if (!list->has_null && !list->is_negated)
		return count;
	for (int i = 0; i < count; i++)
	{
		int row = rows[i];

		rows[kept] = row;
		kept += found[row] | !list->has_null;
		found[row] ^= list->is_negated;
	}
	return kept;
}

/* A binary search, whose branches do not depend on the value. */
static int
find_words(const Operation *operation, Values *a, Values *b, int *rows, int count)
{
	const InList list = *(InList *) operation->data;
	const Values operand = *a;
	Datum *found = write_words(a);

	note_kernel(KERNEL_WORD_LIST);
	for (int i = 0; i < count; i++)
	{
		Datum word = word_at(&operand, rows[i]);
		const Datum *first = list.elements;

		for (int length = list.count; length > 1; length -= length / 2)
			first += -(first[length / 2] <= word) & (length / 2);
		found[rows[i]] = BoolGetDatum(*first == word);
	}
	return conclude_list_test(&list, found, rows, count);
}

static int
order_datums(const void *a, const void *b)
{
	return (*(const Datum *) a > *(const Datum *) b) -
		   (*(const Datum *) a < *(const Datum *) b);
}

/* Its elements are as a Vector has them. */
static InList *
read_list(ArrayType *array, bool is_negated)
{
	const TypeCacheEntry *type = lookup_type_cache(ARR_ELEMTYPE(array), 0);
	InList *list = palloc0(sizeof(InList));
	bool *nulls;
	int count;

	deconstruct_array(array, type->type_id, type->typlen, type->typbyval,
					  type->typalign, &list->elements, &nulls, &count);
	for (int i = 0; i < count; i++)
	{
		list->elements[list->count] = list->elements[i];
		list->count += !nulls[i];
	}
	list->has_null = list->count < count;
	list->is_negated = is_negated;
	return list;
}

/* column = ANY ('{a, b}') as column = a OR column = b. */
static Expr *
unroll_list(const ScalarArrayOpExpr *op, const InList *list, Oid type, Oid collation)
{
	List *comparisons = NIL;

	for (int i = 0; i < list->count; i++)
	{
		Const *element = makeConst(type, -1, collation, get_typlen(type),
								   list->elements[i], false, get_typbyval(type));
		Expr *comparison = make_opclause(op->opno, BOOLOID, false, linitial(op->args),
										 (Expr *) element, InvalidOid, op->inputcollid);

		((OpExpr *) comparison)->opfuncid = op->opfuncid;
		comparisons = lappend(comparisons, comparison);
	}
	return makeBoolExpr(op->useOr ? OR_EXPR : AND_EXPR, comparisons, -1);
}

Scalar *
compile_list_test(Evaluator *evaluator, const ScalarArrayOpExpr *op)
{
	Expr *operand = linitial(op->args);
	const Const *constant = known_constant(lsecond(op->args));
	ArrayType *array = constant ? DatumGetArrayTypeP(constant->constvalue) : NULL;
	InList *list = array ? read_list(array, !op->useOr) : NULL;
	Oid left;
	Oid right;
	bool is_in = accepted_outcomes(op->opno, &left, &right) ==
				 (op->useOr ? EQUAL : LESS | GREATER);

	if (list == NULL || list->count == 0)
		return NULL;
	if (is_in && orders_as_words(left, right))
	{
		qsort(list->elements, list->count, sizeof(Datum), order_datums);
		return make_operation(find_words, compile_scalar(evaluator, operand), NULL, 0,
							  list);
	}
	if (is_in && compares_as_bytes(left, right, op->inputcollid, EQUAL))
		return compile_text_list(evaluator, operand, list, left == BPCHAROID);
	if (list->count > MAX_UNROLLED_LIST || list->has_null || !expr_as_column(operand))
		return NULL;
	return compile_scalar(
		evaluator, unroll_list(op, list, ARR_ELEMTYPE(array), constant->constcollid));
}
