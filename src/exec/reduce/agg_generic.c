/*
 * agg_generic.c
 *	  Accumulates any aggregate whose values may come in any order, by calling its
 *	  own functions.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"

#include "exec/reduce/accumulate.h"
#include "exec/vector/eval.h"
#include "exec/vector/store.h"
#include "machine/machine.h"
#include "machine/aggregate.h"

typedef struct GenericAgg
{
	Accumulator base;
	AggFunctions *functions;
	ExprState *filter; /* or NULL */
	List *arguments;   /* of ExprState */
	bool resumes;	   /* a sent state is taken as it is, and not combined */
	Array states;
	int nkeys;
} GenericAgg;

static Transition *
state_of(const GenericAgg *agg, int id)
{
	return (Transition *) agg->states.data + id;
}

static void
advance_state(Accumulator *accumulator, ExprContext *pair, int id)
{
	GenericAgg *agg = (GenericAgg *) accumulator;
	NullableDatum *input = agg->functions->advance->args + 1;
	ListCell *lc;

	if (!ExecQual(agg->filter, pair))
		return;
	foreach(lc, agg->arguments)
	{
		input->value = ExecEvalExprSwitchContext(lfirst(lc), pair, &input->isnull);
		input++;
	}
	transition_advance(agg->functions, state_of(agg, id));
}

static void
reset_states(Accumulator *accumulator)
{
	((GenericAgg *) accumulator)->nkeys = 0;
}

static void
extend_states(Accumulator *accumulator, int nkeys)
{
	GenericAgg *agg = (GenericAgg *) accumulator;

	note_kernel(KERNEL_AGG_GENERIC);
	array_reserve(&agg->states, sizeof(Transition) * nkeys);
	memset(state_of(agg, agg->nkeys), 0, sizeof(Transition) * (nkeys - agg->nkeys));
	agg->nkeys = nkeys;
}

static void
merge_states(Accumulator *accumulator, const Vector *state, const int *ids, int first,
			 int end)
{
	GenericAgg *agg = (GenericAgg *) accumulator;

	for (int row = first; row < end; row++)
	{
		Transition *own = state_of(agg, ids[row]);

		if (agg->resumes)
			transition_resume(agg->functions, own, vector_get(state, row),
							  DatumGetBool(state[1].values[row]));
		else
			transition_merge(agg->functions, own, vector_get(state, row));
	}
}

static void
send_state(Accumulator *accumulator, int id, Vector *state, int row)
{
	GenericAgg *agg = (GenericAgg *) accumulator;
	Transition *own = state_of(agg, id);
	NullableDatum sent = transition_send(agg->functions, own);

	vector_set(state, row, sent.value, sent.isnull);
	if (agg->resumes)
		vector_set(&state[1], row,
				   BoolGetDatum(own->is_begun ? own->awaits_value : sent.isnull),
				   false);
}

static void
finish_state(Accumulator *accumulator, int id, const Batch *keys, Vector *result,
			 int row)
{
	GenericAgg *agg = (GenericAgg *) accumulator;
	NullableDatum value = transition_finish(agg->functions, state_of(agg, id));

	vector_set(result, row, value.value, value.isnull);
}

static List *
state_columns(const GenericAgg *agg)
{
	const AggFunctions *functions = agg->functions;
	Oid type = functions->serialize ? BYTEAOID : functions->state_type;
	Column *state = make_column("state", type, -1, InvalidOid);

	if (agg->resumes)
		return list_make2(state, make_column("awaits_value", BOOLOID, -1, InvalidOid));
	return functions->combine ? list_make1(state) : NIL;
}

Accumulator *
make_generic_accumulator(const Aggref *call, Merging merging, StateMemory *memory)
{
	GenericAgg *agg = palloc0(sizeof(GenericAgg));
	ListCell *lc;

	/* Only its combine function can make an internal state usable again. */
	agg->resumes = merging == MERGE_PREFIX && aggregate_state_type(call) != INTERNALOID;
	agg->functions =
		find_agg_functions(call, merging != MERGE_NOTHING && !agg->resumes, memory);
	agg->filter = ready_qual(make_ands_implicit(call->aggfilter));
	foreach(lc, call->args)
		agg->arguments =
			lappend(agg->arguments, ready_expr(lfirst_node(TargetEntry, lc)->expr));
	agg->states = make_array();
	agg->base = (Accumulator){.advance = advance_state,
							  .state_columns = state_columns(agg),
							  .state_size = sizeof(Transition),
							  .reset = reset_states,
							  .extend = extend_states,
							  .merge = merge_states,
							  .send = send_state,
							  .finish = finish_state};
	return &agg->base;
}
