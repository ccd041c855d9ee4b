/*
 * agg_ordered.c
 *	  Accumulates an aggregate whose values must come in order, or that sorts them
 *	  itself with memory of its own.
 *
 * The values wait in a sorter, and the keys are folded one after another.  They
 * count against the budget, so only the values of a single key need be sorted on disk.
 */
#include "postgres.h"

#include "catalog/pg_aggregate.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "utils/memutils.h"

#include "exec/reduce/accumulate.h"
#include "exec/vector/eval.h"
#include "exec/vector/sorter.h"

typedef struct OrderedAgg
{
	Accumulator base;
	Sink from_arguments;
	AggFunctions *functions;
	StateMemory *memory;
	RowContext *key;
	List *direct_arguments; /* of ExprState, over key */

	/* A row of the sorter is the arguments, and then the key's number. */
	List *columns;
	Storage *storage;
	List *order;
	Size *waiting;
	int sort_memory;
	MemoryContext sorting;
	Sorter *sorter;
	bool has_row;
	Datum *values;
	bool *nulls;
} OrderedAgg;

static Size
sorted_size(const Batch *batch, const Storage *storage)
{
	Size size = (Size) SORTED_ROW_SIZE * batch->nrows;

	for (int i = 0; i < batch->ncolumns; i++)
	{
		for (int row = 0; !storage[i].by_value && row < batch->nrows; row++)
		{
			if (!vector_is_null(&batch->columns[i], row))
				size += value_size(batch->columns[i].values[row], storage[i].length);
		}
	}
	return size;
}

static void
put_aside(Sink *sink, const Batch *batch)
{
	OrderedAgg *agg = sink_owner(OrderedAgg, from_arguments, sink);
	MemoryContext old = MemoryContextSwitchTo(agg->sorting);

	note_kernel(KERNEL_AGG_ORDERED);
	if (agg->sorter == NULL)
		agg->sorter = make_sorter(agg->columns, agg->order, agg->sort_memory);
	MemoryContextSwitchTo(old);
	*agg->waiting += sorted_size(batch, agg->storage);
	sink_put(&agg->sorter->sink, batch);
}

static void
reset_sorter(Accumulator *accumulator)
{
	OrderedAgg *agg = (OrderedAgg *) accumulator;

	if (agg->sorter)
	{
		sorter_end(agg->sorter);
		MemoryContextReset(agg->sorting);
	}
	agg->sorter = NULL;
	agg->has_row = false;
}

static void
need_no_states(Accumulator *accumulator, int nkeys)
{
}

static void
advance_in_order(OrderedAgg *agg, int id, Transition *state)
{
	NullableDatum *inputs = agg->functions->advance->args + 1;
	const Datum *row_id = &agg->values[list_length(agg->columns) - 1];

	if (id == 0 && agg->sorter)
	{
		sorter_sort(agg->sorter);
		agg->has_row = sorter_next(agg->sorter, agg->values, agg->nulls);
	}
	while (agg->has_row && DatumGetInt32(*row_id) == id)
	{
		for (int i = 0; i < agg->functions->ninputs; i++)
			inputs[i] = (NullableDatum){agg->values[i], agg->nulls[i]};
		transition_advance(agg->functions, state);
		agg->has_row = sorter_next(agg->sorter, agg->values, agg->nulls);
	}
}

/* As in SQL, they are evaluated even if there is no final function to take them. */
static void
evaluate_direct_arguments(OrderedAgg *agg, const Batch *keys, int row)
{
	FunctionCallInfo final = agg->functions->final;
	ListCell *lc;

	row_context_load(agg->key, keys, row);
	foreach(lc, agg->direct_arguments)
	{
		NullableDatum argument;

		argument.value =
			ExecEvalExprSwitchContext(lfirst(lc), agg->key->econtext, &argument.isnull);
		if (final)
			final->args[1 + foreach_current_index(lc)] = argument;
	}
}

static void
finish_in_order(Accumulator *accumulator, int id, const Batch *keys, Vector *result,
				int row)
{
	OrderedAgg *agg = (OrderedAgg *) accumulator;
	Transition state = {0};
	NullableDatum value;

	advance_in_order(agg, id, &state);
	if (agg->direct_arguments != NIL)
		evaluate_direct_arguments(agg, keys, row);
	value = transition_finish(agg->functions, &state);
	vector_set(result, row, value.value, value.isnull);
	reset_state_memory(agg->memory);
}

static void
add_sort_key(OrderedAgg *agg, int column, Oid sortop, bool nulls_first)
{
	agg->order = lappend(agg->order, make_ordering(column, sortop, nulls_first));
}

static void
prepare_sorting(OrderedAgg *agg, const Aggref *call, Size memory)
{
	ListCell *lc;

	foreach(lc, call->args)
		agg->columns = lappend(agg->columns,
							   column_of_expr("", lfirst_node(TargetEntry, lc)->expr));
	agg->columns = lappend(agg->columns, make_column("", INT4OID, -1, InvalidOid));
	agg->storage = columns_storage(agg->columns);
	add_sort_key(agg, list_length(call->args), Int4LessOperator, false);
	foreach(lc, AGGKIND_IS_ORDERED_SET(call->aggkind) ? NIL : call->aggorder)
	{
		SortGroupClause *clause = lfirst(lc);

		add_sort_key(agg, get_sortgroupclause_tle(clause, call->args)->resno - 1,
					 clause->sortop, clause->nulls_first);
	}
	agg->sort_memory = sort_kilobytes(memory);
	agg->sorting = AllocSetContextCreate(CurrentMemoryContext, "dsquery ordered values",
										 ALLOCSET_SMALL_SIZES);
	agg->values = palloc(sizeof(Datum) * list_length(agg->columns));
	agg->nulls = palloc(sizeof(bool) * list_length(agg->columns));
}

/*
 * Passes on the arguments and the key's number, for the pairs that pass the filter.
 * That sees only the columns that the call uses, or each would pay for those of all.
 */
static Sink *
project_arguments(const Aggref *call, const List *columns, Sink *next)
{
	List *filter = make_ands_implicit(call->aggfilter);
	List *exprs = NIL;
	List *used;
	ListCell *lc;

	foreach(lc, call->args)
		exprs = lappend(exprs, lfirst_node(TargetEntry, lc)->expr);
	exprs = lappend(exprs, column_var(columns, list_length(columns) - 1));
	used = position_list(expr_positions(list_make2(exprs, filter)));
	columns = columns_at(columns, used);
	next = make_projector(columns, renumber_columns(exprs, used), next);
	return make_picker(used,
					   make_filter_sink(columns, renumber_columns(filter, used), next));
}

Accumulator *
make_ordered_accumulator(const Aggref *call, const List *columns, const List *key,
						 StateMemory *memory, Size sort_memory, Size *waiting)
{
	OrderedAgg *agg = palloc0(sizeof(OrderedAgg));

	agg->functions = find_agg_functions(call, false, memory);
	agg->memory = memory;
	agg->waiting = waiting;
	agg->direct_arguments = ready_exprs(call->aggdirectargs);
	if (agg->direct_arguments != NIL)
		agg->key = make_row_context(key, (Node *) call->aggdirectargs);
	prepare_sorting(agg, call, sort_memory);
	agg->from_arguments.put = put_aside;
	agg->base =
		(Accumulator){.input = project_arguments(call, columns, &agg->from_arguments),
					  .reset = reset_sorter,
					  .extend = need_no_states,
					  .finish = finish_in_order};
	return &agg->base;
}
