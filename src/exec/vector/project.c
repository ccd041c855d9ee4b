/*
 * project.c
 *	  Computes a projection's columns.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/fmgroids.h"
#include "utils/memutils.h"

#include "exec/vector/eval.h"
#include "machine/parameters.h"

/* A projection that only chooses columns, and copies nothing. */
typedef struct Picker
{
	Sink sink;
	const List *positions;
	Batch *view;
	Sink *next;
} Picker;

typedef struct Projector
{
	Sink sink;
	RowContext *context;
	int ncolumns;
	Node **states; /* a Var, an ExprState or a SetExprState for each column */
	ExprDoneCond *done;
	bool returns_sets;
	MemoryContext set_arguments;
	Datum *values;
	bool *nulls;
	RowBuffer *output;
} Projector;

RowContext *
make_row_context(const List *columns, Node *exprs)
{
	RowContext *context = palloc0(sizeof(RowContext));
	Bitmapset *used = expr_positions(exprs);
	TupleTableSlot *slot =
		MakeSingleTupleTableSlot(columns_tupdesc(columns), &TTSOpsVirtual);

	for (int i = -1; (i = bms_next_member(used, i)) >= 0;)
		context->positions = lappend_int(context->positions, i);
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

static void
picker_put(Sink *sink, const Batch *batch)
{
	Picker *picker = (Picker *) sink;

	batch_pick(picker->view, batch, picker->positions);
	sink_put(picker->next, picker->view);
}

Sink *
make_picker(const List *positions, Sink *next)
{
	Picker *picker = palloc(sizeof(Picker));

	*picker =
		(Picker){{picker_put}, positions, make_view(list_length(positions)), next};
	return &picker->sink;
}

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
	bool found = !projector->returns_sets;

	for (int i = 0; projector->returns_sets && i < projector->ncolumns; i++)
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

	note_kernel(KERNEL_INTERPRET_VALUES);
	for (int row = 0; row < batch->nrows; row++)
	{
		row_context_load(projector->context, batch, row);
		if (projector->returns_sets)
			expand_row(projector);
		else
			project_row(projector);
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

static Sink *
make_computer(const List *columns, List *exprs, Sink *next)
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
		projector->returns_sets |= IsA(projector->states[i], SetExprState);
		output = lappend(output, column_of_expr("", expr));
	}
	projector->output = make_row_buffer(output, next);
	return &projector->sink;
}

/* Many projections may read the same wide rows, each for a few columns. */
static Sink *
make_narrow_computer(const List *columns, List *exprs, Sink *next)
{
	List *used = position_list(expr_positions(exprs));

	return make_picker(used, make_computer(columns_at(columns, used),
										   renumber_columns(exprs, used), next));
}

/* A sink for rows of these columns, which puts the expressions' values to next. */
Sink *
make_projector(const List *columns, List *exprs, Sink *next)
{
	List *positions = NIL;
	ListCell *lc;

	foreach(lc, exprs)
	{
		const Var *var = expr_as_column(lfirst(lc));

		if (var == NULL)
			return make_narrow_computer(columns, exprs, next);
		positions = lappend_int(positions, var_position(var));
	}
	return make_picker(positions, next);
}
