/*
 * spans.c
 *	  Finds the ranges that a joiner's first label leaves of a column of the other.
 *
 * That is for conditions such as x BETWEEN lo AND hi, or x > (SELECT ...).  If the
 * ranges are few, a scan looks them up in an index.
 */
#include "postgres.h"

#include "utils/lsyscache.h"

#include "exec/driver.h"
#include "exec/reduce/inequality.h"
#include "exec/scan/leaf.h"
#include "exec/vector/tentative.h"

#define MAX_SPANS (16 * 1024)

static bool
may_have_spans(const Reduction *reduction, int first)
{
	const Reducer *reducer = reduction->reducer;

	return reducer->kind == REDUCER_JOINER && reducer->joiner.conditions != NIL &&
		   may_take(reduction->process, SHORTCUT_INDEX_PROBED) &&
		   label_needs_company(reducer, 1 - first);
}

/*
 * Those with a mere column of the second label, and a bound that may be computed now.
 */
static List *
list_bounds(const Reduction *reduction, int first)
{
	const Reducer *reducer = reduction->reducer;
	List *columns[2] = {pair_columns(reducer, first), pair_columns(reducer, 1 - first)};
	int width = list_length(pair_columns(reducer, 0));
	int count = list_length(joiner_columns(reducer));
	int *sources = palloc(sizeof(int) * count);
	List *bounds = NIL;
	ListCell *lc;

	for (int i = 0; i < count; i++)
	{
		int position = i < width ? i : i - width;

		sources[i] = (i >= width) == first ? position : ~position;
	}
	foreach(lc, find_inequalities(reducer->joiner.conditions, sources, columns,
								  reduction->process->allowance.table_limit))
	{
		Inequality *bound = lfirst(lc);

		bound->held.tentative = true;
		if (expr_as_column(bound->streamed.expr) &&
			(expr_as_column(bound->held.expr) || can_be_tried(bound->held.expr)))
			bounds = lappend(bounds, bound);
	}
	return bounds;
}

static int
bounded_column(const Inequality *bound)
{
	return var_position(expr_as_column(bound->streamed.expr));
}

static List *
bounds_on(const List *bounds, int column)
{
	List *own = NIL;
	ListCell *lc;

	foreach(lc, bounds)
		if (bounded_column(lfirst(lc)) == column && list_length(own) < MAX_SPAN_BOUNDS)
			own = lappend(own, lfirst(lc));
	return own;
}

/* False if a bound has no value. */
static bool
add_values(Store *store, const List *bounds, const Batch *pairs, Batch *values)
{
	NullableDatum computed[BATCH_ROWS];
	int rows[BATCH_ROWS];
	ListCell *lc;

	select_all(rows, pairs->nrows);
	foreach(lc, bounds)
	{
		if (!evaluate_operand(&((Inequality *) lfirst(lc))->held, pairs, rows,
							  pairs->nrows, computed))
			return false;
		for (int i = 0; i < pairs->nrows; i++)
			vector_set(&values->columns[foreach_current_index(lc)], i,
					   computed[i].value, computed[i].isnull);
	}
	store_append(store, values->columns, rows, pairs->nrows);
	return true;
}

/* One for each pair of the lane; or NULL. */
static Spans *
make_spans(const Reduction *reduction, const List *bounds, const Part *part, int lane)
{
	Spans *spans = palloc0(sizeof(Spans));
	Reader *reader = open_reader(part, lane);
	Batch *values = make_batch(list_length(bounds));
	List *columns = NIL;
	const Batch *pairs;
	ListCell *lc;

	foreach(lc, bounds)
	{
		const Inequality *bound = lfirst(lc);

		spans->operators[foreach_current_index(lc)] =
			bound->held_first ? get_commutator(bound->op->opno) : bound->op->opno;
		spans->collations[foreach_current_index(lc)] = bound->op->inputcollid;
		columns = lappend(columns, column_of_expr("bound", bound->held.expr));
	}
	spans->values = make_store(columns);
	spans->counters = reduction->counters;
	while ((pairs = reader_next(reader)) != NULL)
		if (!add_values(spans->values, bounds, pairs, values) ||
			store_bytes(spans->values) > reduction->process->allowance.table_limit)
			return NULL;
	return spans;
}

/* The first leaf with an index that the column comes from, or NULL. */
static const Reach *
indexed_reach(const Process *process, const Reducer *reducer, int label, int column)
{
	ListCell *lc;

	foreach(lc, leaves_reached(reducer, label, list_make1_int(column)))
	{
		const Reach *reach = lfirst(lc);
		const StreamSource *source = &process->sources[reach->leaf->id];

		if (reach->is_monotone && source->scans != NIL && source->spans == NULL &&
			scan_has_index(linitial(source->scans), reach->positions))
			return reach;
	}
	return NULL;
}

bool
spans_are_indexed(const Reduction *reduction, int first)
{
	ListCell *lc;

	foreach(lc, may_have_spans(reduction, first) ? list_bounds(reduction, first) : NIL)
		if (indexed_reach(reduction->process, reduction->reducer, 1 - first,
						  bounded_column(lfirst(lc))))
			return true;
	return false;
}

/* The first label has been shuffled. */
StreamSource *
set_spans(Reduction *reduction, Shuffle *shuffle, int first)
{
	const Reducer *reducer = reduction->reducer;
	Part whole = shuffle_whole(shuffle);
	List *bounds;
	ListCell *lc;

	if (!may_have_spans(reduction, first) ||
		part_volume(&whole, first).rows > MAX_SPANS)
		return NULL;
	foreach(lc, bounds = list_bounds(reduction, first))
	{
		int column = bounded_column(lfirst(lc));
		const Reach *reach =
			indexed_reach(reduction->process, reducer, 1 - first, column);
		Spans *spans =
			reach ? make_spans(reduction, bounds_on(bounds, column), &whole, first)
				  : NULL;

		if (spans == NULL)
			continue;
		spans->position = linitial_int(reach->positions);
		reduction->process->sources[reach->leaf->id].spans = spans;
		return &reduction->process->sources[reach->leaf->id];
	}
	return NULL;
}
