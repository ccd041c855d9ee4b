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
#include "optimizer/optimizer.h"
#include "utils/memutils.h"

#include "exec/reduce/accumulate.h"
#include "exec/vector/eval.h"
#include "exec/vector/sorter.h"

#define MIN_SORT_MEMORY 64 /* kilobytes */

typedef struct OrderedCaller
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
} OrderedCaller;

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
	OrderedCaller *caller = sink_owner(OrderedCaller, from_arguments, sink);
	MemoryContext old = MemoryContextSwitchTo(caller->sorting);

	if (caller->sorter == NULL)
		caller->sorter =
			make_sorter(caller->columns, caller->order, caller->sort_memory, false);
	MemoryContextSwitchTo(old);
	*caller->waiting += sorted_size(batch, caller->storage);
	sink_put(&caller->sorter->sink, batch);
}

static void
reset_sorter(Accumulator *accumulator)
{
	OrderedCaller *caller = (OrderedCaller *) accumulator;

	if (caller->sorter)
	{
		sorter_end(caller->sorter);
		MemoryContextReset(caller->sorting);
	}
	caller->sorter = NULL;
	caller->has_row = false;
}

static void
need_no_states(Accumulator *accumulator, int nkeys)
{
}

static void
advance_in_order(OrderedCaller *caller, int id, Transition *state)
{
	NullableDatum *inputs = caller->functions->advance->args + 1;
	const Datum *row_id = &caller->values[list_length(caller->columns) - 1];

	if (id == 0 && caller->sorter)
	{
		sorter_sort(caller->sorter);
		caller->has_row = sorter_next(caller->sorter, caller->values, caller->nulls);
	}
	while (caller->has_row && DatumGetInt32(*row_id) == id)
	{
		for (int i = 0; i < caller->functions->ninputs; i++)
			inputs[i] = (NullableDatum){caller->values[i], caller->nulls[i]};
		transition_advance(caller->functions, state);
		caller->has_row = sorter_next(caller->sorter, caller->values, caller->nulls);
	}
}

/* As in SQL, they are evaluated even if there is no final function to take them. */
static void
evaluate_direct_arguments(OrderedCaller *caller, const Batch *keys, int row)
{
	FunctionCallInfo final = caller->functions->final;
	ListCell *lc;

	row_context_load(caller->key, keys, row);
	foreach(lc, caller->direct_arguments)
	{
		NullableDatum argument;

		argument.value = ExecEvalExprSwitchContext(lfirst(lc), caller->key->econtext,
												   &argument.isnull);
		if (final)
			final->args[1 + foreach_current_index(lc)] = argument;
	}
}

static void
finish_in_order(Accumulator *accumulator, int id, const Batch *keys, Vector *result,
				int row)
{
	OrderedCaller *caller = (OrderedCaller *) accumulator;
	Transition state = {0};
	NullableDatum value;

	advance_in_order(caller, id, &state);
	if (caller->direct_arguments != NIL)
		evaluate_direct_arguments(caller, keys, row);
	value = transition_finish(caller->functions, &state);
	vector_set(result, row, value.value, value.isnull);
	reset_state_memory(caller->memory);
}

static void
add_sort_key(OrderedCaller *caller, int column, Oid sortop, bool nulls_first)
{
	SortKey *key = palloc(sizeof(SortKey));

	*key = (SortKey){column, sortop, nulls_first};
	caller->order = lappend(caller->order, key);
}

static void
prepare_sorting(OrderedCaller *caller, const Aggref *call, Size memory)
{
	ListCell *lc;

	foreach(lc, call->args)
		caller->columns = lappend(
			caller->columns, column_of_expr("", lfirst_node(TargetEntry, lc)->expr));
	caller->columns =
		lappend(caller->columns, make_column("", INT4OID, -1, InvalidOid));
	caller->storage = columns_storage(caller->columns);
	add_sort_key(caller, list_length(call->args), Int4LessOperator, false);
	foreach(lc, AGGKIND_IS_ORDERED_SET(call->aggkind) ? NIL : call->aggorder)
	{
		SortGroupClause *clause = lfirst(lc);

		add_sort_key(caller, get_sortgroupclause_tle(clause, call->args)->resno - 1,
					 clause->sortop, clause->nulls_first);
	}
	caller->sort_memory = (int) Min(Max(memory / 1024, MIN_SORT_MEMORY), PG_INT32_MAX);
	caller->sorting = AllocSetContextCreate(
		CurrentMemoryContext, "dsquery ordered values", ALLOCSET_SMALL_SIZES);
	caller->values = palloc(sizeof(Datum) * list_length(caller->columns));
	caller->nulls = palloc(sizeof(bool) * list_length(caller->columns));
}

Accumulator *
make_ordered_caller(const Aggref *call, const List *columns, const List *key,
					StateMemory *memory, Size sort_memory, Size *waiting)
{
	OrderedCaller *caller = palloc0(sizeof(OrderedCaller));
	ListCell *lc;

	caller->functions = find_agg_functions(call, false, memory);
	caller->memory = memory;
	caller->waiting = waiting;
	foreach(lc, call->aggdirectargs)
		caller->direct_arguments =
			lappend(caller->direct_arguments, ready_expr(lfirst(lc)));
	if (caller->direct_arguments != NIL)
		caller->key = make_row_context(key, (Node *) call->aggdirectargs);
	prepare_sorting(caller, call, sort_memory);
	caller->from_arguments.put = put_aside;
	caller->base = (Accumulator){
		.input = project_arguments(call, columns, &caller->from_arguments),
		.reset = reset_sorter,
		.extend = need_no_states,
		.finish = finish_in_order};
	return &caller->base;
}
