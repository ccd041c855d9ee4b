/*
 * caller.c
 *	  Accumulates any aggregate, by calling its own functions.
 *
 * If its values must come in order, or it sorts them itself with memory of its
 * own, they wait in a sorter, and the keys are folded one after another.
 */
#include "postgres.h"

#include "catalog/pg_aggregate.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "exec/accumulate.h"
#include "exec/eval.h"
#include "exec/sorter.h"
#include "exec/store.h"
#include "exec/transition.h"
#include "machine/machine.h"

#define MIN_SORT_MEMORY 64 /* kilobytes */

typedef struct Caller
{
	Accumulator base;
	Sink from_arguments;
	AggFunctions *functions;
	RowContext *key;
	List *direct_arguments; /* of ExprState, over key */
	Array states;
	int nkeys;

	/* For values that wait.  A row is the arguments, and then the key's number. */
	List *columns;
	List *order;
	int sort_memory;
	MemoryContext sorting;
	Sorter *sorter;
	bool has_row;
	Datum *values;
	bool *nulls;
} Caller;

static Transition *
state_of(const Caller *caller, int id)
{
	return (Transition *) caller->states.data + id;
}

static void
advance_at_once(Sink *sink, const Batch *batch)
{
	Caller *caller = sink_owner(Caller, from_arguments, sink);
	NullableDatum *inputs = caller->functions->advance->args + 1;
	const Datum *ids = batch->columns[batch->ncolumns - 1].values;

	for (int row = 0; row < batch->nrows; row++)
	{
		for (int i = 0; i < caller->functions->ninputs; i++)
			inputs[i] = vector_get(&batch->columns[i], row);
		transition_advance(caller->functions,
						   state_of(caller, DatumGetInt32(ids[row])));
	}
}

static void
put_aside(Sink *sink, const Batch *batch)
{
	Caller *caller = sink_owner(Caller, from_arguments, sink);
	MemoryContext old = MemoryContextSwitchTo(caller->sorting);

	if (caller->sorter == NULL)
		caller->sorter =
			make_sorter(caller->columns, caller->order, caller->sort_memory, false);
	MemoryContextSwitchTo(old);
	sink_put(&caller->sorter->sink, batch);
}

static void
reset_caller(Accumulator *accumulator)
{
	Caller *caller = (Caller *) accumulator;

	transitions_reset(caller->functions);
	caller->nkeys = 0;
	if (caller->sorter)
	{
		sorter_end(caller->sorter);
		MemoryContextReset(caller->sorting);
	}
	caller->sorter = NULL;
	caller->has_row = false;
}

static Size
extend_caller(Accumulator *accumulator, int nkeys)
{
	Caller *caller = (Caller *) accumulator;

	if (caller->order != NIL)
		return 0;
	array_reserve(&caller->states, sizeof(Transition) * nkeys);
	while (caller->nkeys < nkeys)
		transition_begin(caller->functions, state_of(caller, caller->nkeys++));
	return sizeof(Transition) * nkeys +
		   MemoryContextMemAllocated(transition_memory(caller->functions), true);
}

static void
merge_states(Accumulator *accumulator, const Vector *state, const int *ids, int count)
{
	Caller *caller = (Caller *) accumulator;

	for (int row = 0; row < count; row++)
		transition_merge(caller->functions, state_of(caller, ids[row]),
						 vector_get(state, row));
}

static void
send_state(Accumulator *accumulator, int id, Vector *state, int row)
{
	Caller *caller = (Caller *) accumulator;
	NullableDatum sent = transition_send(caller->functions, state_of(caller, id));

	vector_set(state, row, sent.value, sent.isnull);
}

static void
finish_state(Caller *caller, Transition *state, const Batch *keys, Vector *result,
			 int row)
{
	NullableDatum value;
	ListCell *lc;

	row_context_load(caller->key, keys, row);
	foreach(lc, caller->direct_arguments)
	{
		NullableDatum *argument =
			&caller->functions->final->args[1 + foreach_current_index(lc)];

		argument->value = ExecEvalExprSwitchContext(lfirst(lc), caller->key->econtext,
													&argument->isnull);
	}
	value = transition_finish(caller->functions, state);
	vector_set(result, row, value.value, value.isnull);
}

static void
finish_at_once(Accumulator *accumulator, int id, const Batch *keys, Vector *result,
			   int row)
{
	Caller *caller = (Caller *) accumulator;

	finish_state(caller, state_of(caller, id), keys, result, row);
}

static void
advance_in_order(Caller *caller, int id, Transition *state)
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

static void
finish_in_order(Accumulator *accumulator, int id, const Batch *keys, Vector *result,
				int row)
{
	Caller *caller = (Caller *) accumulator;
	Transition state;

	transition_begin(caller->functions, &state);
	advance_in_order(caller, id, &state);
	finish_state(caller, &state, keys, result, row);
	transitions_reset(caller->functions);
}

static void
add_sort_key(Caller *caller, int column, Oid sortop, bool nulls_first)
{
	SortKey *key = palloc(sizeof(SortKey));

	*key = (SortKey){column, sortop, nulls_first};
	caller->order = lappend(caller->order, key);
}

static void
prepare_sorting(Caller *caller, const Aggref *call, Size memory)
{
	ListCell *lc;

	foreach(lc, call->args)
		caller->columns = lappend(
			caller->columns, column_of_expr("", lfirst_node(TargetEntry, lc)->expr));
	caller->columns =
		lappend(caller->columns, make_column("", INT4OID, -1, InvalidOid));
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
	caller->from_arguments.put = put_aside;
	caller->base.finish = finish_in_order;
}

static List *
caller_state_columns(const AggFunctions *functions)
{
	Oid type = functions->serialize ? BYTEAOID : functions->state_type;

	return functions->combine ? list_make1(make_column("state", type, -1, InvalidOid))
							  : NIL;
}

Accumulator *
make_caller(const Aggref *call, const List *columns, const List *key, Size sort_memory)
{
	Caller *caller = palloc0(sizeof(Caller));

	caller->functions = find_agg_functions(call);
	caller->key = make_row_context(key, (Node *) call->aggdirectargs);
	if (caller->functions->final)
		caller->direct_arguments = ExecInitExprList(call->aggdirectargs, NULL);
	caller->states = make_array();
	caller->from_arguments.put = advance_at_once;
	caller->base =
		(Accumulator){project_arguments(call, columns, &caller->from_arguments),
					  caller_state_columns(caller->functions),
					  reset_caller,
					  extend_caller,
					  merge_states,
					  send_state,
					  finish_at_once};
	if (call->aggorder != NIL)
		prepare_sorting(caller, call, sort_memory);
	return &caller->base;
}
