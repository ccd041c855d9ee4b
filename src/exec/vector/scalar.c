/*
 * scalar.c
 *	  Chooses the node for each part of an expression, and has the simplest ones.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "exec/vector/decimal.h"
#include "exec/vector/scalar.h"

/* Each level may hold arrays for a batch.  What lies deeper is interpreted. */
#define MAX_DEPTH 48

typedef struct ColumnScalar
{
	Scalar scalar;
	int position;
} ColumnScalar;

typedef struct Constant
{
	Scalar scalar;
	Datum word;
	int scale;
	uint8 shown;
} Constant;

/* ------------------------------------------------------------------ leaves */

static int
compute_column(Scalar *scalar, const Batch *batch, int *rows, int count, Values *result)
{
	const Vector *vector = &batch->columns[((ColumnScalar *) scalar)->position];

	result->words = vector->values;
	result->mask = ~0;
	return select_not_null(vector, rows, count);
}

static Scalar *
compile_column(Evaluator *evaluator, int position)
{
	ColumnScalar *column = palloc(sizeof(ColumnScalar));

	*column = (ColumnScalar){{compute_column, evaluator, .is_leaf = true}, position};
	return &column->scalar;
}

static int
compute_constant(Scalar *scalar, const Batch *batch, int *rows, int count,
				 Values *result)
{
	const Constant *constant = (Constant *) scalar;

	result->words = &constant->word;
	result->mask = 0;
	result->scale = constant->scale;
	show_all_alike(result, constant->shown);
	return count;
}

static int
compute_null(Scalar *scalar, const Batch *batch, int *rows, int count, Values *result)
{
	return 0;
}

Scalar *
make_constant(Evaluator *evaluator, Datum word, int scale, int shown)
{
	Constant *constant = palloc(sizeof(Constant));

	*constant =
		(Constant){{compute_constant, evaluator, .is_leaf = true}, word, scale, shown};
	return &constant->scalar;
}

static Scalar *
compile_constant(Evaluator *evaluator, const Const *constant, bool as_decimal)
{
	Datum value = constant->constvalue;
	Scalar *null;
	Decimal decimal;

	if (constant->constisnull)
	{
		null = make_constant(evaluator, 0, 0, 0);
		null->compute = compute_null;
		return null;
	}
	if (constant->constbyval)
		return make_constant(evaluator, canonical_word(value, constant->constlen), 0,
							 0);
	if (!as_decimal)
		return make_constant(evaluator, copy_flat(value, constant->constlen), 0, 0);
	if (!numeric_to_decimal(value, 0, &decimal))
		return NULL;
	return make_constant(evaluator, decimal.word, decimal.scale, decimal.shown);
}

/* NULL unless it is a constant, and not NULL. */
const Const *
known_constant(const Expr *expr)
{
	const Const *constant = (const Const *) strip_relabels(expr);

	return IsA(constant, Const) && !constant->constisnull ? constant : NULL;
}

/* -------------------------------------------------------------- operations */

/* As in SQL, the second operand may fail even where the first is NULL. */
static int
compute_apart(const Operation *operation, const Batch *batch, int *rows, int count,
			  Values *a, Values *b)
{
	int *others = copy_rows(operation->scalar.evaluator, rows, count);
	int nleft = scalar_compute(operation->left, batch, rows, count, a);
	int nright = scalar_compute(operation->right, batch, others,
								nleft == DECLINED ? DECLINED : count, b);

	if (nright != DECLINED && nright < count)
	{
		bool marks[BATCH_ROWS] = {0};

		mark_rows(marks, others, nright);
		nleft = select_marked(marks, true, rows, nleft);
	}
	pfree(others);
	return nright == DECLINED ? DECLINED : nleft;
}

static int
run_loop(const Operation *operation, RowLoop loop, const Batch *batch, int *rows,
		 int count, Values *result)
{
	Values second = empty_values(operation->scalar.evaluator);

	if (operation->right && !operation->right->is_leaf)
		count = compute_apart(operation, batch, rows, count, result, &second);
	else
	{
		count = scalar_compute(operation->left, batch, rows, count, result);
		if (operation->right)
			count = scalar_compute(operation->right, batch, rows, count, &second);
	}
	if (count > 0)
		count = loop(operation, result, &second, rows, count);
	free_values(&second);
	return count;
}

static int
compute_operation(Scalar *scalar, const Batch *batch, int *rows, int count,
				  Values *result)
{
	const Operation *operation = (Operation *) scalar;

	return run_loop(operation, operation->loop, batch, rows, count, result);
}

static int
select_by_operation(Scalar *scalar, const Batch *batch, int *rows, int count)
{
	const Operation *operation = (Operation *) scalar;
	Values first = empty_values(scalar->evaluator);

	count = run_loop(operation, operation->selector, batch, rows, count, &first);
	free_values(&first);
	return count;
}

Scalar *
make_operation(RowLoop loop, Scalar *left, Scalar *right, int detail, void *data)
{
	Operation *operation = palloc(sizeof(Operation));

	*operation = (Operation){
		{compute_operation, left->evaluator}, loop, left, right, detail, data};
	return &operation->scalar;
}

Scalar *
with_selector(Scalar *operation, RowLoop selector)
{
	operation->select = select_by_operation;
	((Operation *) operation)->selector = selector;
	return operation;
}

/* Narrows rows to those where a boolean is true.  count may be 0 or DECLINED. */
int
scalar_select(Scalar *scalar, const Batch *batch, int *rows, int count)
{
	Values values = empty_values(scalar->evaluator);
	Values truth;
	int kept = 0;

	if (scalar->select && count > 0)
		return scalar->select(scalar, batch, rows, count);
	count = scalar_compute(scalar, batch, rows, count, &values);
	truth = values;
	for (int i = 0; i < count; i++)
	{
		int row = rows[i];

		rows[kept] = row;
		kept += word_at(&truth, row) != 0;
	}
	free_values(&values);
	return count == DECLINED ? DECLINED : kept;
}

/* --------------------------------------------------------------- compiling */

static bool
has_datums_within(const Expr *expr, int depth)
{
	List *results;
	ListCell *lc;

	expr = strip_relabels(expr);
	if (IsA(expr, Var) || IsA(expr, Const) ||
		get_typbyval(exprType((const Node *) expr)) || is_short_substring(expr))
		return true;
	results = depth > 0 ? choice_results(expr) : NIL;
	foreach(lc, results)
	{
		if (!has_datums_within(lfirst(lc), depth - 1))
			return false;
	}
	return results != NIL;
}

/*
 * Can its Datums be had for a whole batch?  Not if it makes values of any size, as a
 * thousand of those must not be held at once.
 */
bool
has_datums(const Expr *expr)
{
	return has_datums_within(expr, MAX_DEPTH);
}

static Call
describe_call(Expr *expr)
{
	const OpExpr *op = (OpExpr *) expr;
	const FuncExpr *function = (FuncExpr *) expr;

	if (IsA(expr, OpExpr))
		return (Call){expr,		op->opfuncid,	  op->opno,
					  op->args, op->opresulttype, op->inputcollid};
	return (Call){expr,			  function->funcid,			InvalidOid,
				  function->args, function->funcresulttype, function->inputcollid};
}

static Scalar *
compile_call(Evaluator *evaluator, Expr *expr, bool as_decimal)
{
	static Scalar *(*const compilers[])(Evaluator *, const Call *) = {
		compile_arithmetic, compile_from_decimal, compile_like, compile_substring,
		compile_direct_call};
	Call call = describe_call(expr);
	Scalar *scalar = compile_comparison(evaluator, &call);

	evaluator->nrisks += scalar == NULL;
	if (as_decimal)
		return compile_to_decimal(evaluator, &call);
	for (int i = 0; scalar == NULL && i < lengthof(compilers); i++)
		scalar = compilers[i](evaluator, &call);
	return scalar;
}

static Scalar *
compile_node(Evaluator *evaluator, Expr *expr, bool as_decimal)
{
	switch (nodeTag(expr))
	{
		case T_Const:
			return compile_constant(evaluator, (Const *) expr, as_decimal);
		case T_FuncExpr:
		case T_OpExpr:
			return compile_call(evaluator, expr, as_decimal);
		case T_ScalarArrayOpExpr:
			return compile_list_test(evaluator, (ScalarArrayOpExpr *) expr);
		case T_BoolExpr:
			return compile_junction(evaluator, (BoolExpr *) expr);
		case T_NullTest:
			return compile_null_test(evaluator, (NullTest *) expr);
		case T_BooleanTest:
			return compile_boolean_test(evaluator, (BooleanTest *) expr);
		default:
			return compile_choice(evaluator, expr, as_decimal);
	}
}

Scalar *
compile_row_loop(Evaluator *evaluator, Expr *expr, bool as_decimal)
{
	const Var *var = expr_as_column(expr);
	Scalar *scalar;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (var)
		return as_decimal ? compile_decimal_column(evaluator, var_position(var))
						  : compile_column(evaluator, var_position(var));
	if (evaluator->depth >= MAX_DEPTH && !IsA(expr, Const) &&
		(as_decimal || get_typbyval(exprType((Node *) expr))))
		return NULL;
	evaluator->depth++;
	scalar = compile_node(evaluator, strip_relabels(expr), as_decimal);
	evaluator->depth--;
	return scalar;
}

Scalar *
compile_scalar(Evaluator *evaluator, Expr *expr)
{
	Scalar *scalar = compile_row_loop(evaluator, expr, false);

	Assert(scalar != NULL || get_typbyval(exprType((Node *) expr)));
	return scalar ? scalar : make_interpreted(evaluator, expr, false);
}

Scalar *
compile_decimal(Evaluator *evaluator, Expr *expr)
{
	Scalar *scalar = compile_row_loop(evaluator, expr, true);

	return scalar ? scalar : make_interpreted(evaluator, expr, true);
}
