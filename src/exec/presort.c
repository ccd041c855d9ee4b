/*
 * presort.c
 *	  Makes use of the Sorts in a native stream's plan, as for a window.
 *
 * We sort the input sooner than the plan would, and its Sort then finds nothing to
 * move.  And if the plan's rows come in a ranker's order, the first few of them will
 * do.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"

#include "exec/driver.h"
#include "exec/sort/sort.h"
#include "machine/origin.h"

/* The child whose rows the node hands on in their order, or NULL. */
static const Plan *
ordering_child(const Plan *plan)
{
	if (IsA(plan, SubqueryScan))
		return ((const SubqueryScan *) plan)->subplan;
	return IsA(plan, WindowAgg) || IsA(plan, Result) ? plan->lefttree : NULL;
}

/* The position in the node's input of one of its columns, or -1 if it is computed. */
static int
origin_of(const Plan *plan, int column)
{
	const Expr *expr = list_nth_node(TargetEntry, plan->targetlist, column)->expr;

	return IsA(expr, Var) ? ((const Var *) expr)->varattno - 1 : -1;
}

/* Does the Sort compare that column as its type and collation say? */
static bool
has_own_collation(const Sort *sort, int key)
{
	const TargetEntry *entry =
		list_nth(sort->plan.targetlist, sort->sortColIdx[key] - 1);

	return exprCollation((Node *) entry->expr) == sort->collations[key];
}

/* ------------------------------------------------------------------ the input */

/* The order in which the plan first sorts its input, or NIL. */
static List *
input_order(const Plan *plan)
{
	const Sort *sort = NULL;
	List *order = NIL;

	while (plan && !IsA(plan, NamedTuplestoreScan))
	{
		sort = IsA(plan, Sort) ? (const Sort *) plan : NULL;
		plan = IsA(plan, SubqueryScan) ? ordering_child(plan) : plan->lefttree;
	}
	for (int i = 0; plan && sort && i < sort->numCols; i++)
	{
		int column = origin_of(plan, sort->sortColIdx[i] - 1);

		if (column < 0 || !has_own_collation(sort, i))
			return NIL;
		order = lappend(
			order, make_ordering(column, sort->sortOperators[i], sort->nullsFirst[i]));
	}
	return order;
}

/* Only in the leader.  The result is NULL if the plan wants no order. */
Presort *
begin_presort(Process *process, const Stream *stream)
{
	List *columns = stream->input->columns;
	List *order = input_order(stream->leaf->plan->planTree);
	Presort *presort;

	if (order == NIL)
		return NULL;
	note_kernel(KERNEL_PRESORT);
	presort = palloc(sizeof(Presort));
	presort->buffer = make_sort_buffer(columns, make_row_order(columns, order));
	presort->buffer->quota = process->appetite.quota;
	presort->rows = make_local_shuffle(list_make1(columns), process->pool, 0, 0);
	presort->rows->in_order = true;
	presort->writer = open_writer(presort->rows, 0, NULL);
	return presort;
}

/*
 * A few rows gain nothing, and left to the plan, their ties fall as they do in SQL.
 */
void
end_presort(Process *process, Presort *presort, Sink *sink)
{
	Part whole = shuffle_whole(presort->rows);

	close_writer(presort->writer);
	if (part_total(&whole).rows <= BATCH_ROWS)
		part_read(&whole, 0, sink);
	else if (!must_stop(process))
		sort_part(process, presort->buffer, &whole, sink);
	shuffle_destroy(presort->rows, true);
}

/* ----------------------------------------------------------------- the output */

/* positions has those of the order's keys in the plan's rows. */
static bool
plan_has_order(const Plan *plan, const List *order, List *positions)
{
	const Sort *sort;
	ListCell *lc;

	for (; ordering_child(plan); plan = ordering_child(plan))
		foreach(lc, positions)
			if ((lfirst_int(lc) = origin_of(plan, lfirst_int(lc))) < 0)
				return false;
	sort = (const Sort *) plan;
	if (!IsA(plan, Sort) || sort->numCols < list_length(order))
		return false;
	for (int i = 0; i < list_length(order); i++)
	{
		const SortKey *key = list_nth(order, i);

		if (sort->sortColIdx[i] - 1 != list_nth_int(positions, i) ||
			!has_own_collation(sort, i) || sort->sortOperators[i] != key->sortop ||
			sort->nullsFirst[i] != key->nulls_first)
			return false;
	}
	return true;
}

/*
 * Do the pairs of a reducer with one bag come in the order by which it takes the first?
 */
static bool
reads_sorted_plan(const Reducer *reducer)
{
	const Mapper *mapper = sole_mapper(reducer, 0);
	const Stream *stream;
	List *positions;
	ListCell *lc;

	if (reducer->kind != REDUCER_RANKER || reducer->key != NIL ||
		reducer->ranker.with_ties || reducer->ranker.numbering == NUMBERING_RANK ||
		mapper == NULL)
		return false;
	positions = before_mapper(mapper, order_columns(reducer->ranker.order));
	for (stream = mapper->input;
		 stream != stream_origin(stream) && stream_has_one_reader(stream);
		 stream = stream->input)
		if (stream->kind != STREAM_FILTER)
			positions = stream->kind == STREAM_PROJECT
							? before_projection(stream, positions)
							: NIL;
	if (positions == NIL || !stream_is_fed(stream) || !stream_has_one_reader(stream))
		return false;
	foreach(lc, positions)
	{
		const SortKey *key = list_nth(reducer->ranker.order, foreach_current_index(lc));

		if (column_at(pair_columns(reducer, 0), key->column)->collation !=
			column_at(stream->columns, lfirst_int(lc))->collation)
			return false;
		lfirst_int(lc) = list_nth_int(stream->leaf->outputs, lfirst_int(lc));
	}
	return plan_has_order(stream->leaf->plan->planTree, reducer->ranker.order,
						  positions);
}

/* Workers have no plans, so the leader tells them. */
void
find_sorted_plans(Process *leader)
{
	ListCell *lc;

	foreach(lc, leader->program->reducers)
		if (reads_sorted_plan(lfirst(lc)))
			leader->sources[stream_origin(sole_mapper(lfirst(lc), 0)->input)->id]
				.is_in_order = true;
}

bool
arrives_in_order(const Process *process, const Reducer *reducer)
{
	const Mapper *mapper = sole_mapper(reducer, 0);

	return mapper && process->sources[stream_origin(mapper->input)->id].is_in_order;
}
