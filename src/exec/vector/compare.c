/*
 * compare.c
 *	  Loops for a binary operator between columns and constants.
 *
 * Integers, dates, times and numeric(p,s) are compared as words, and text for
 * equality as bytes.  Any other strict operator is at least called directly.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "access/transam.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/typcache.h"

#include "exec/vector/decimal.h"
#include "exec/vector/eval.h"
#include "exec/vector/key.h"

/* The outcomes of a comparison; an operator is the set that it accepts. */
#define LESS 1
#define EQUAL 2
#define GREATER 4

typedef struct Operand
{
	int column; /* -1 for a constant */
	Datum constant;
	Decimal *decimal;
} Operand;

typedef struct Comparison
{
	Predicate predicate;
	Operand left;
	Operand right;
	int accepts;
	Equality equality;
	FunctionCallInfo call;
	MemoryContext scratch;
	Predicate *fallback; /* for a batch whose decimals are declined */
} Comparison;

/* Row r's value is values[r & mask], which serves a constant too. */
typedef struct Access
{
	const Datum *values;
	int mask;
} Access;

static inline Access
access_operand(const Operand *operand, const Batch *batch, int *rows, int *count)
{
	if (operand->column < 0)
		return (Access){&operand->constant, 0};
	*count = select_not_null(&batch->columns[operand->column], rows, *count);
	return (Access){batch->columns[operand->column].values, ~0};
}

static inline int
accepts_order(int accepts, int64 a, int64 b)
{
	return (accepts >> ((a >= b) + (a > b))) & 1;
}

static int
select_words(Predicate *predicate, const Batch *batch, int *rows, int count)
{
	Comparison *comparison = (Comparison *) predicate;
	Access a = access_operand(&comparison->left, batch, rows, &count);
	Access b = access_operand(&comparison->right, batch, rows, &count);
	int accepts = comparison->accepts;
	int kept = 0;

	note_kernel(KERNEL_COMPARE_WORDS);
	for (int i = 0; i < count; i++)
	{
		int row = rows[i];

		rows[kept] = row;
		kept += accepts_order(accepts, (int64) a.values[row & a.mask],
							  (int64) b.values[row & b.mask]);
	}
	return kept;
}

static int
select_decimals(Predicate *predicate, const Batch *batch, int *rows, int count)
{
	Comparison *comparison = (Comparison *) predicate;
	int64 a[BATCH_ROWS];
	int64 b[BATCH_ROWS];
	int kept = 0;

	count = decimal_select_not_null(comparison->left.decimal, batch, rows, count);
	count = decimal_select_not_null(comparison->right.decimal, batch, rows, count);
	if (!decimal_compute(comparison->left.decimal, batch, rows, count, a) ||
		!decimal_compute(comparison->right.decimal, batch, rows, count, b))
		return comparison->fallback->select(comparison->fallback, batch, rows, count);
	note_kernel(KERNEL_COMPARE_DECIMALS);
	for (int i = 0; i < count; i++)
	{
		rows[kept] = rows[i];
		kept += accepts_order(comparison->accepts, a[i], b[i]);
	}
	return kept;
}

static inline bool
call_operator(Comparison *comparison, Datum a, Datum b)
{
	FunctionCallInfo call = comparison->call;
	MemoryContext old = MemoryContextSwitchTo(comparison->scratch);
	Datum result;

	CHECK_FOR_INTERRUPTS();
	call->args[0] = (NullableDatum){a, false};
	call->args[1] = (NullableDatum){b, false};
	call->isnull = false;
	result = FunctionCallInvoke(call);
	MemoryContextSwitchTo(old);
	if (!comparison->scratch->isReset)
		MemoryContextReset(comparison->scratch);
	return !call->isnull && DatumGetBool(result);
}

static pg_attribute_always_inline int
select_values(Comparison *comparison, const Batch *batch, int *rows, int count,
			  bool as_bytes)
{
	Access a = access_operand(&comparison->left, batch, rows, &count);
	Access b = access_operand(&comparison->right, batch, rows, &count);
	int kept = 0;

	for (int i = 0; i < count; i++)
	{
		int row = rows[i];
		Datum left = a.values[row & a.mask];
		Datum right = b.values[row & b.mask];

		rows[kept] = row;
		if (as_bytes && !value_is_toasted(left, -1) && !value_is_toasted(right, -1))
			kept += bytes_equal(comparison->equality, -1, left, right) ==
					(comparison->accepts == EQUAL);
		else
			kept += call_operator(comparison, left, right);
	}
	return kept;
}

static int
select_bytes(Predicate *predicate, const Batch *batch, int *rows, int count)
{
	note_kernel(KERNEL_COMPARE_BYTES);
	return select_values((Comparison *) predicate, batch, rows, count, true);
}

static int
select_by_call(Predicate *predicate, const Batch *batch, int *rows, int count)
{
	note_kernel(KERNEL_COMPARE_BY_CALL);
	return select_values((Comparison *) predicate, batch, rows, count, false);
}

/*
 * 0 unless the operator is one of the six of a built-in type's default ordering.
 * Anybody may name = as the negator of an operator of their own.
 */
static int
accepted_outcomes(Oid operator, Oid type)
{
	static const int by_strategy[] = {
		0, LESS, LESS | EQUAL, EQUAL, EQUAL | GREATER, GREATER};
	Oid family = lookup_type_cache(type, TYPECACHE_BTREE_OPFAMILY)->btree_opf;
	int strategy = get_op_opfamily_strategy(operator, family);

	if (operator>= FirstGenbkiObjectId)
		return 0;
	if (strategy == InvalidStrategy &&
		get_op_opfamily_strategy(get_negator(operator), family) ==
			BTEqualStrategyNumber)
		return LESS | GREATER;
	return by_strategy[strategy];
}

static bool
is_integer(Oid type)
{
	return type == INT2OID || type == INT4OID || type == INT8OID;
}

/* Is the order of the two types' values that of their Datums, as signed words? */
static bool
orders_as_words(Oid left, Oid right)
{
	if (is_integer(left))
		return is_integer(right);
	return left == right && (left == DATEOID || left == TIMEOID ||
							 left == TIMESTAMPOID || left == TIMESTAMPTZOID);
}

static bool
compile_operand(const Expr *expr, Operand *operand)
{
	const Var *var = expr_as_column(expr);
	const Const *constant = (const Const *) expr;

	operand->column = var ? var_position(var) : -1;
	if (var || !IsA(expr, Const))
		return var != NULL;
	operand->constant = constant->constbyval
							? canonical_word(constant->constvalue, constant->constlen)
							: constant->constvalue;
	return !constant->constisnull;
}

static bool
compile_decimals(Comparison *comparison, ExprContext *econtext, OpExpr *op)
{
	Decimal *left = compile_decimal(linitial(op->args));
	Decimal *right = left ? compile_decimal(lsecond(op->args)) : NULL;
	int scale;

	if (right == NULL)
		return false;
	scale = Max(decimal_scale(left), decimal_scale(right));
	comparison->left.decimal = decimal_at_scale(left, scale);
	comparison->right.decimal = decimal_at_scale(right, scale);
	comparison->fallback = make_interpreted(econtext, (Expr *) op);
	comparison->predicate.select = select_decimals;
	return true;
}

/* Calls that track_functions counts are left to the executor, which does that. */
static bool
prepare_call(Comparison *comparison, ExprContext *econtext, OpExpr *op)
{
	FmgrInfo *function = palloc(sizeof(FmgrInfo));

	fmgr_info(op->opfuncid, function);
	fmgr_info_set_expr((Node *) op, function);
	comparison->call = palloc(SizeForFunctionCallInfo(2));
	InitFunctionCallInfoData(*comparison->call, function, 2, op->inputcollid, NULL,
							 NULL);
	comparison->scratch = econtext->ecxt_per_tuple_memory;
	return pgstat_track_functions <= function->fn_stats;
}

/* The caller checks the privilege to execute. */
Predicate *
compile_comparison(ExprContext *econtext, OpExpr *op)
{
	Comparison *comparison;
	Oid left;
	Oid right;

	if (list_length(op->args) != 2 || !func_strict(op->opfuncid))
		return NULL;
	op_input_types(op->opno, &left, &right);
	comparison = palloc0(sizeof(Comparison));
	comparison->accepts = accepted_outcomes(op->opno, left);
	if (comparison->accepts && left == NUMERICOID &&
		compile_decimals(comparison, econtext, op))
		return &comparison->predicate;
	if (!compile_operand(linitial(op->args), &comparison->left) ||
		!compile_operand(lsecond(op->args), &comparison->right) ||
		!prepare_call(comparison, econtext, op))
		return NULL;

	comparison->equality = type_equality(left, op->inputcollid);
	if (comparison->accepts && orders_as_words(left, right))
		comparison->predicate.select = select_words;
	else if ((comparison->accepts == EQUAL ||
			  comparison->accepts == (LESS | GREATER)) &&
			 left == right && (left == TEXTOID || left == BPCHAROID) &&
			 comparison->equality != EQUALITY_FUNCTION)
		comparison->predicate.select = select_bytes;
	else
		comparison->predicate.select = select_by_call;
	return &comparison->predicate;
}
