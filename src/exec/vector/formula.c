/*
 * formula.c
 *	  Runs an expression's loops, or PostgreSQL's evaluator where they decline.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "exec/vector/decimal.h"
#include "exec/vector/scalar.h"

/* Loops that keep declining are left out for ever more batches, up to this many. */
#define MAX_PAUSE 64

struct Formula
{
	Evaluator *evaluator;
	Scalar *loops; /* or NULL */
	Scalar *interpreted;
	const Var *column; /* in place of that, if it is just one */
	bool by_value;
	bool is_decimal;
	int pause; /* in batches */
	int next_pause;
};

Evaluator *
make_evaluator(const List *columns)
{
	Evaluator *evaluator = palloc(sizeof(Evaluator));

	*evaluator = (Evaluator){
		.memory = CurrentMemoryContext,
		.results = AllocSetContextCreate(CurrentMemoryContext, "dsquery values",
										 ALLOCSET_START_SMALL_SIZES),
		.econtext = make_row_context(columns, NULL)->econtext,
		.batch_number = 1,
		.decimal_columns = palloc0(sizeof(Scalar *) * list_length(columns))};
	return evaluator;
}

/* The last row may have been a hidden one, whose size must not show in our memory. */
void
evaluator_end_batch(Evaluator *evaluator)
{
	evaluator->batch_number++;
	MemoryContextReset(evaluator->results);
	ResetExprContext(evaluator->econtext);
}

Values
empty_values(const Evaluator *evaluator)
{
	return (Values){.memory = evaluator->memory};
}

/* Of thousands of nodes few are at work at a time, and those hand the arrays around. */
void
free_values(Values *values)
{
	if (values->own_words)
		pfree(values->own_words);
	if (values->own_shown)
		pfree(values->own_shown);
}

/* Gives each row a word of its own, which the caller must set. */
Datum *
write_words(Values *values)
{
	if (values->own_words == NULL)
		values->own_words =
			MemoryContextAlloc(values->memory, sizeof(Datum) * BATCH_ROWS);
	values->words = values->own_words;
	values->mask = ~0;
	return values->own_words;
}

uint8 *
write_shown(Values *values)
{
	if (values->own_shown == NULL)
		values->own_shown = MemoryContextAlloc(values->memory, BATCH_ROWS);
	values->shown = values->own_shown;
	values->shown_mask = ~0;
	return values->own_shown;
}

void
show_all_alike(Values *values, int shown)
{
	values->own_constant_shown = shown;
	values->shown = &values->own_constant_shown;
	values->shown_mask = 0;
}

int *
copy_rows(const Evaluator *evaluator, const int *rows, int count)
{
	return memcpy(MemoryContextAlloc(evaluator->memory, sizeof(int) * BATCH_ROWS), rows,
				  sizeof(int) * count);
}

/* Readying it also checks that the user may call what our loops stand in for. */
Formula *
compile_formula(Evaluator *evaluator, Expr *expr, bool as_decimal)
{
	Formula *formula = palloc0(sizeof(Formula));

	formula->evaluator = evaluator;
	formula->column = expr_as_column(expr);
	formula->by_value = get_typbyval(exprType((Node *) expr));
	formula->is_decimal = as_decimal;
	if (formula->column == NULL)
		formula->interpreted = make_interpreted(evaluator, expr, false);
	if ((formula->is_decimal || has_datums(expr)) &&
		!contain_volatile_functions((Node *) expr))
		formula->loops = compile_row_loop(evaluator, expr, formula->is_decimal);
	return formula;
}

/* Selects if there are no values to compute.  If it declines, rows are as they were. */
static int
try_loops(Formula *formula, const Batch *batch, int *rows, int count, Values *values)
{
	int *given;
	int kept;

	Assert(is_selection(rows, count, batch));
	if (formula->loops == NULL)
		return DECLINED;
	if (formula->pause > 0)
	{
		formula->pause--;
		return DECLINED;
	}
	given = copy_rows(formula->evaluator, rows, count);
	kept = values ? scalar_compute(formula->loops, batch, rows, count, values)
				  : scalar_select(formula->loops, batch, rows, count);
	if (kept == DECLINED)
	{
		memcpy(rows, given, sizeof(int) * count);
		formula->pause = formula->next_pause;
	}
	formula->next_pause = kept == DECLINED ? Min(formula->pause * 2 + 1, MAX_PAUSE) : 0;
	pfree(given);
	return kept;
}

int
formula_select(Formula *formula, const Batch *batch, int *rows, int count)
{
	int kept = try_loops(formula, batch, rows, count, NULL);

	if (kept != DECLINED)
		return kept;
	return scalar_select(formula->interpreted, batch, rows, count);
}

int
formula_compute(Formula *formula, const Batch *batch, int *rows, int count,
				Values *values)
{
	int kept = try_loops(formula, batch, rows, count, values);

	if (kept != DECLINED || !formula->by_value)
		return kept;
	return scalar_compute(formula->interpreted, batch, rows, count, values);
}

static void
set_values(const Formula *formula, const Values *values, const int *rows, int count,
		   Datum *datums)
{
	MemoryContext old = MemoryContextSwitchTo(formula->evaluator->results);

	for (int i = 0; !formula->is_decimal && i < count; i++)
		datums[rows[i]] = word_at(values, rows[i]);
	for (int i = 0; formula->is_decimal && i < count; i++)
		datums[rows[i]] = decimal_to_numeric(word_at(values, rows[i]), values->scale,
											 shown_at(values, rows[i]));
	MemoryContextSwitchTo(old);
}

bool
formula_fill(Formula *formula, const Batch *batch, Vector *vector)
{
	Values values = empty_values(formula->evaluator);
	int rows[BATCH_ROWS];
	int count;

	select_all(rows, batch->nrows);
	count = try_loops(formula, batch, rows, batch->nrows, &values);
	vector->has_nulls = count != DECLINED && count < batch->nrows;
	if (vector->has_nulls)
	{
		memset(vector->values, 0, sizeof(Datum) * batch->nrows);
		memset(vector->nulls, true, batch->nrows);
		for (int i = 0; i < count; i++)
			vector->nulls[rows[i]] = false;
	}
	set_values(formula, &values, rows, count, vector->values);
	free_values(&values);
	return count != DECLINED;
}

NullableDatum
formula_interpret(Formula *formula, const Batch *batch, int row)
{
	if (formula->column)
		return vector_get(&batch->columns[var_position(formula->column)], row);
	return interpret_row(formula->interpreted, batch, row);
}
