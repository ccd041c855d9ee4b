/*
 * sets.c
 *	  Computes a projection with set-returning functions, a row at a time.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "utils/memutils.h"

#include "exec/vector/eval.h"

typedef struct Projector
{
	Sink sink;
	RowContext *context;
	int ncolumns;
	Node **states; /* a Var, an ExprState or a SetExprState for each column */
	ExprDoneCond *done;
	MemoryContext set_arguments;
	Datum *values;
	bool *nulls;
	RowBuffer *output;
} Projector;

/* Returns whether the set had another element. */
static bool
advance_set(Projector *projector, int column)
{
	if (projector->done[column] == ExprEndResult)
	{
		projector->nulls[column] = true;
		return false;
	}
	projector->values[column] = ExecMakeFunctionResultSet(
		(SetExprState *) projector->states[column], projector->context->econtext,
		projector->set_arguments, &projector->nulls[column], &projector->done[column]);
	if (projector->done[column] == ExprEndResult)
		return false;
	if (projector->done[column] == ExprSingleResult)
		projector->done[column] = ExprEndResult;
	return true;
}

static inline void
compute_column(Projector *projector, int column)
{
	ExprContext *econtext = projector->context->econtext;
	Node *state = projector->states[column];

	if (IsA(state, ExprState))
		projector->values[column] =
			ExecEvalExpr((ExprState *) state, econtext, &projector->nulls[column]);
	else if (IsA(state, Var))
		projector->values[column] =
			slot_getattr(econtext->ecxt_scantuple, ((Var *) state)->varattno,
						 &projector->nulls[column]);
}

/* Computes the next output row for the input row in hand, if there is one. */
static bool
project_row(Projector *projector)
{
	ExprContext *econtext = projector->context->econtext;
	MemoryContext old = MemoryContextSwitchTo(econtext->ecxt_per_tuple_memory);
	bool found = false;

	for (int i = 0; i < projector->ncolumns; i++)
	{
		if (IsA(projector->states[i], SetExprState))
			found |= advance_set(projector, i);
	}
	for (int i = 0; found && i < projector->ncolumns; i++)
		compute_column(projector, i);
	MemoryContextSwitchTo(old);
	if (found)
		row_buffer_add(projector->output, projector->values, projector->nulls);
	return found;
}

static void
expand_row(Projector *projector)
{
	for (int i = 0; i < projector->ncolumns; i++)
		projector->done[i] = ExprMultipleResult;
	while (project_row(projector))
	{
		CHECK_FOR_INTERRUPTS();
		ResetExprContext(projector->context->econtext);
	}
	MemoryContextReset(projector->set_arguments);
}

static void
projector_put(Sink *sink, const Batch *batch)
{
	Projector *projector = (Projector *) sink;

	note_kernel(KERNEL_INTERPRET);
	for (int row = 0; row < batch->nrows; row++)
	{
		row_context_load(projector->context, batch, row);
		expand_row(projector);
	}
	ResetExprContext(projector->context->econtext);
	row_buffer_flush(projector->output);
}

static Node *
prepare_column(Expr *expr, ExprContext *econtext)
{
	CHECK_FOR_INTERRUPTS();
	if (IsA(expr, Var))
		return (Node *) expr;
	if (expression_returns_set((Node *) expr))
		return (Node *) ready_set_call(expr, econtext);
	return (Node *) ready_expr(expr);
}

Sink *
make_set_projector(const List *columns, List *exprs, Sink *next)
{
	Projector *projector = palloc0(sizeof(Projector));
	int ncolumns = list_length(exprs);
	List *output = NIL;

	projector->sink.put = projector_put;
	projector->context = make_row_context(columns, (Node *) exprs);
	projector->ncolumns = ncolumns;
	projector->states = palloc(sizeof(Node *) * ncolumns);
	projector->done = palloc(sizeof(ExprDoneCond) * ncolumns);
	projector->values = palloc0(sizeof(Datum) * ncolumns);
	projector->nulls = palloc(sizeof(bool) * ncolumns);
	projector->set_arguments = AllocSetContextCreate(
		CurrentMemoryContext, "dsquery set arguments", ALLOCSET_START_SMALL_SIZES);
	for (int i = 0; i < ncolumns; i++)
	{
		Expr *expr = list_nth(exprs, i);

		projector->states[i] = prepare_column(expr, projector->context->econtext);
		output = lappend(output, column_of_expr("", expr));
	}
	projector->output = make_row_buffer(output, next);
	return &projector->sink;
}
