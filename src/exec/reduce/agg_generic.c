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

typedef struct Caller
{
	Accumulator base;
	AggFunctions *functions;
	ExprState *filter; /* or NULL */
	List *arguments;   /* of ExprState */
	bool resumes;	   /* a sent state is taken as it is, and not combined */
	Array states;
	int nkeys;
} Caller;

static Transition *
state_of(const Caller *caller, int id)
{
	return (Transition *) caller->states.data + id;
}

static void
advance_state(Accumulator *accumulator, ExprContext *pair, int id)
{
	Caller *caller = (Caller *) accumulator;
	NullableDatum *input = caller->functions->advance->args + 1;
	ListCell *lc;

	if (!ExecQual(caller->filter, pair))
		return;
	foreach(lc, caller->arguments)
	{
		input->value = ExecEvalExprSwitchContext(lfirst(lc), pair, &input->isnull);
		input++;
	}
	transition_advance(caller->functions, state_of(caller, id));
}

static void
reset_caller(Accumulator *accumulator)
{
	((Caller *) accumulator)->nkeys = 0;
}

static void
extend_caller(Accumulator *accumulator, int nkeys)
{
	Caller *caller = (Caller *) accumulator;

	array_reserve(&caller->states, sizeof(Transition) * nkeys);
	memset(state_of(caller, caller->nkeys), 0,
		   sizeof(Transition) * (nkeys - caller->nkeys));
	caller->nkeys = nkeys;
}

static void
merge_states(Accumulator *accumulator, const Vector *state, const int *ids, int first,
			 int end)
{
	Caller *caller = (Caller *) accumulator;

	for (int row = first; row < end; row++)
	{
		Transition *own = state_of(caller, ids[row]);

		if (caller->resumes)
			transition_resume(caller->functions, own, vector_get(state, row),
							  DatumGetBool(state[1].values[row]));
		else
			transition_merge(caller->functions, own, vector_get(state, row));
	}
}

static void
send_state(Accumulator *accumulator, int id, Vector *state, int row)
{
	Caller *caller = (Caller *) accumulator;
	Transition *own = state_of(caller, id);
	NullableDatum sent = transition_send(caller->functions, own);

	vector_set(state, row, sent.value, sent.isnull);
	if (caller->resumes)
		vector_set(&state[1], row,
				   BoolGetDatum(own->is_begun ? own->awaits_value : sent.isnull),
				   false);
}

static void
finish_state(Accumulator *accumulator, int id, const Batch *keys, Vector *result,
			 int row)
{
	Caller *caller = (Caller *) accumulator;
	NullableDatum value = transition_finish(caller->functions, state_of(caller, id));

	vector_set(result, row, value.value, value.isnull);
}

static List *
caller_state_columns(const Caller *caller)
{
	const AggFunctions *functions = caller->functions;
	Oid type = functions->serialize ? BYTEAOID : functions->state_type;
	Column *state = make_column("state", type, -1, InvalidOid);

	if (caller->resumes)
		return list_make2(state, make_column("awaits_value", BOOLOID, -1, InvalidOid));
	return functions->combine ? list_make1(state) : NIL;
}

Accumulator *
make_caller(const Aggref *call, Merging merging, StateMemory *memory)
{
	Caller *caller = palloc0(sizeof(Caller));
	ListCell *lc;

	/* Only its combine function can make an internal state usable again. */
	caller->resumes =
		merging == MERGE_PREFIX && aggregate_state_type(call) != INTERNALOID;
	caller->functions =
		find_agg_functions(call, merging != MERGE_NOTHING && !caller->resumes, memory);
	caller->filter = ready_qual(make_ands_implicit(call->aggfilter));
	foreach(lc, call->args)
		caller->arguments =
			lappend(caller->arguments, ready_expr(lfirst_node(TargetEntry, lc)->expr));
	caller->states = make_array();
	caller->base = (Accumulator){.advance = advance_state,
								 .state_columns = caller_state_columns(caller),
								 .state_size = sizeof(Transition),
								 .reset = reset_caller,
								 .extend = extend_caller,
								 .merge = merge_states,
								 .send = send_state,
								 .finish = finish_state};
	return &caller->base;
}
