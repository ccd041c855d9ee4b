/*
 * interpret.c
 *	  The parts of an expression that PostgreSQL evaluates, a row at a time.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "pgstat.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "exec/vector/decimal.h"
#include "exec/vector/scalar.h"
#include "machine/parameters.h"

typedef struct Interpreted
{
	Scalar scalar;
	RowContext context;
	ExprState *state;
	int length; /* of its type */
} Interpreted;

RowContext *
make_row_context(const List *columns, Node *exprs)
{
	RowContext *context = palloc0(sizeof(RowContext));
	TupleTableSlot *slot =
		MakeSingleTupleTableSlot(columns_tupdesc(columns), &TTSOpsVirtual);

	context->positions = position_list(expr_positions(exprs));
	context->econtext = CreateStandaloneExprContext();
	context->econtext->ecxt_param_list_info = reserved_parameters();
	context->econtext->ecxt_scantuple = ExecStoreAllNullTuple(slot);
	return context;
}

/* Also frees whatever was computed from the row before. */
void
row_context_load(RowContext *context, const Batch *batch, int row)
{
	TupleTableSlot *slot = context->econtext->ecxt_scantuple;
	ListCell *lc;

	CHECK_FOR_INTERRUPTS();
	ResetExprContext(context->econtext);
	foreach(lc, context->positions)
	{
		int position = lfirst_int(lc);

		slot->tts_values[position] = batch->columns[position].values[row];
		slot->tts_isnull[position] = vector_is_null(&batch->columns[position], row);
	}
}

/* For an expression without columns.  The value is in the current memory context. */
NullableDatum
evaluate_once(Expr *expr)
{
	NullableDatum result;

	if (IsA(expr, Const))
		return (NullableDatum){((Const *) expr)->constvalue,
							   ((Const *) expr)->constisnull};
	result.value = ExecEvalExpr(ready_expr(expr), make_row_context(NIL, NULL)->econtext,
								&result.isnull);
	return result;
}

NullableDatum
interpret_row(Scalar *scalar, const Batch *batch, int row)
{
	Interpreted *interpreted = (Interpreted *) scalar;
	NullableDatum result;

	note_kernel(KERNEL_INTERPRET);
	row_context_load(&interpreted->context, batch, row);
	result.value = ExecEvalExprSwitchContext(
		interpreted->state, interpreted->context.econtext, &result.isnull);
	return result;
}

static int
interpret_words(Scalar *scalar, const Batch *batch, int *rows, int count,
				Values *result)
{
	Datum *words = write_words(result);
	int kept = 0;

	for (int i = 0; i < count; i++)
	{
		NullableDatum value = interpret_row(scalar, batch, rows[i]);

		words[rows[i]] = canonical_word(value.value, ((Interpreted *) scalar)->length);
		rows[kept] = rows[i];
		kept += !value.isnull;
	}
	return kept;
}

static int
interpret_decimals(Scalar *scalar, const Batch *batch, int *rows, int count,
				   Values *result)
{
	Datum *words = write_words(result);
	uint8 *shown = write_shown(result);
	int kept = 0;

	result->scale = 0;
	for (int i = 0; i < count; i++)
	{
		int row = rows[i];
		NullableDatum value = interpret_row(scalar, batch, row);
		Decimal decimal;

		if (value.isnull)
			continue;
		if (!numeric_to_decimal(value.value, result->scale, &decimal) ||
			!rescale_values(result, decimal.scale, rows, kept))
			return DECLINED;
		words[row] = decimal.word;
		shown[row] = decimal.shown;
		rows[kept++] = row;
	}
	return kept;
}

/* Unless it is a decimal or passed by value, it serves only interpret_row(). */
Scalar *
make_interpreted(Evaluator *evaluator, Expr *expr, bool as_decimal)
{
	Interpreted *interpreted = palloc(sizeof(Interpreted));

	evaluator->nrisks++;
	*interpreted =
		(Interpreted){{as_decimal ? interpret_decimals : interpret_words, evaluator},
					  {evaluator->econtext, position_list(expr_positions(expr))},
					  ready_expr(expr),
					  get_typlen(exprType((Node *) expr))};
	return &interpreted->scalar;
}

static int
call_function(const Operation *operation, Values *a, Values *b, int *rows, int count)
{
	FunctionCallInfo call = operation->data;
	MemoryContext scratch =
		operation->scalar.evaluator->econtext->ecxt_per_tuple_memory;
	const Values first = *a;
	Datum *words = write_words(a);
	MemoryContext old = MemoryContextSwitchTo(scratch);
	int kept = 0;

	note_kernel(KERNEL_DIRECT_CALL);
	for (int i = 0; i < count; i++)
	{
		int row = rows[i];

		CHECK_FOR_INTERRUPTS();
		call->args[0] = (NullableDatum){word_at(&first, row), false};
		if (operation->right)
			call->args[1] = (NullableDatum){word_at(b, row), false};
		call->isnull = false;
		words[row] = canonical_word(FunctionCallInvoke(call), operation->detail);
		rows[kept] = row;
		kept += !call->isnull;
		if (!scratch->isReset)
			MemoryContextReset(scratch);
	}
	MemoryContextSwitchTo(old);
	return kept;
}

/* Calls that track_functions counts are left to the executor, which does that. */
Scalar *
compile_direct_call(Evaluator *evaluator, const Call *call)
{
	int nargs = list_length(call->args);
	FmgrInfo *function;
	FunctionCallInfo info;

	if (nargs < 1 || nargs > 2 || !get_typbyval(call->type) ||
		!has_datums(linitial(call->args)) || !has_datums(llast(call->args)))
		return NULL;
	function = palloc(sizeof(FmgrInfo));
	fmgr_info(call->function, function);
	fmgr_info_set_expr((Node *) call->expr, function);
	if (!function->fn_strict || pgstat_track_functions > function->fn_stats)
		return NULL;
	info = palloc(SizeForFunctionCallInfo(2));
	InitFunctionCallInfoData(*info, function, nargs, call->collation, NULL, NULL);
	return make_operation(
		call_function, compile_scalar(evaluator, linitial(call->args)),
		nargs == 2 ? compile_scalar(evaluator, lsecond(call->args)) : NULL,
		get_typlen(call->type), info);
}
