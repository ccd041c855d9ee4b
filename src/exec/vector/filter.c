/*
 * filter.c
 *	  Chooses the rows that satisfy a list of conditions.
 *
 * Conditions are tried in the order given, each on the rows that passed those
 * before it.  Row security depends on that.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "utils/memutils.h"

#include "exec/vector/eval.h"
#include "exec/vector/formula.h"

typedef struct Conditions
{
	Predicate predicate;
	List *positions; /* they are shown only the columns that they use */
	Batch *view;
	Evaluator *evaluator;
	List *formulas;
} Conditions;

typedef struct Selector
{
	Sink sink;
	Predicate *predicate;
	Sink *next;
} Selector;

/* Unlike AND, a list of conditions stops at a NULL. */
List *
compile_conjuncts(Evaluator *evaluator, const List *conditions)
{
	List *formulas = NIL;
	ListCell *lc;

	check_stack_depth();
	foreach(lc, conditions)
	{
		if (is_andclause(lfirst(lc)))
			formulas = list_concat(
				formulas,
				compile_conjuncts(evaluator, ((BoolExpr *) lfirst(lc))->args));
		else
			formulas = lappend(formulas, compile_formula(evaluator, lfirst(lc), false));
	}
	return formulas;
}

int
select_by_conjuncts(const List *formulas, const Batch *batch, int *rows, int count)
{
	for (int i = 0; count > 0 && i < list_length(formulas); i++)
		count = formula_select(list_nth(formulas, i), batch, rows, count);
	return count;
}

static int
select_by_conditions(Predicate *predicate, const Batch *batch, int *rows, int count)
{
	Conditions *conditions = (Conditions *) predicate;

	batch_pick(conditions->view, batch, conditions->positions);
	count = select_by_conjuncts(conditions->formulas, conditions->view, rows, count);
	evaluator_end_batch(conditions->evaluator);
	return count;
}

Predicate *
compile_conditions(const List *columns, List *conditions)
{
	List *used = position_list(expr_positions(conditions));
	Evaluator *evaluator = make_evaluator(columns_at(columns, used));
	Conditions *result = palloc(sizeof(Conditions));

	*result =
		(Conditions){{select_by_conditions},
					 used,
					 make_view(list_length(used)),
					 evaluator,
					 compile_conjuncts(evaluator, renumber_columns(conditions, used))};
	return &result->predicate;
}

static void
selector_put(Sink *sink, const Batch *batch)
{
	Selector *selector = (Selector *) sink;
	MemoryContext memory = GetMemoryChunkContext(selector);
	int *rows = MemoryContextAlloc(memory, sizeof(int) * batch->nrows);
	int count;

	select_all(rows, batch->nrows);
	count = selector->predicate->select(selector->predicate, batch, rows, batch->nrows);
	sink_put_rows(selector->next, batch, rows, count, memory);
	pfree(rows);
}

/* A sink that passes on the rows for which the predicate is true. */
Sink *
make_selector(Predicate *predicate, Sink *next)
{
	Selector *selector = palloc(sizeof(Selector));

	*selector = (Selector){{selector_put}, predicate, next};
	return &selector->sink;
}

Sink *
make_filter_sink(const List *columns, List *conditions, Sink *next)
{
	if (conditions == NIL)
		return next;
	return make_selector(compile_conditions(columns, conditions), next);
}
