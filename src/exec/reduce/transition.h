/*
 * transition.h
 *	  An aggregate's own functions, called as PostgreSQL's Agg node calls them.
 */
#ifndef DSQUERY_EXEC_REDUCE_TRANSITION_H
#define DSQUERY_EXEC_REDUCE_TRANSITION_H

#include "executor/nodeAgg.h"

#include "exec/vector/batch.h"

/* What a reducer may get from the mappers, besides pairs. */
typedef enum Merging
{
	MERGE_NOTHING,
	MERGE_PREFIX, /* one state of a key's first values, to go on from */
	MERGE_PARTIALS
} Merging;

/* What states point to.  Any number of aggregates may share it. */
typedef struct StateMemory
{
	ExprContext *states;
	ExprContext *temporary; /* for one call */
} StateMemory;

/* One key's state.  All zeros stand for the initial state. */
typedef struct Transition
{
	Datum value;
	bool is_null;
	bool is_begun;
	bool awaits_value; /* a strict function's first input will become the state */
	bool has_inputs;   /* it has been advanced, and not merged since */
} Transition;

typedef struct AggFunctions
{
	AggState *context; /* just enough of one for the functions to look at */
	Oid state_type;
	NullableDatum initial;
	int ninputs;

	/* Each but the first may be NULL. */
	FunctionCallInfo advance;
	FunctionCallInfo combine;
	FunctionCallInfo serialize;
	FunctionCallInfo deserialize;
	FunctionCallInfo final;
	Storage result;
} AggFunctions;

static inline MemoryContext
state_context(const StateMemory *memory)
{
	return memory->states->ecxt_per_tuple_memory;
}

extern StateMemory *make_state_memory(void);
extern void reset_state_memory(StateMemory *memory);

extern AggFunctions *find_agg_functions(const Aggref *call, bool combines,
										StateMemory *memory);

/* The inputs are in functions->advance, from the second argument on. */
extern void transition_advance(AggFunctions *functions, Transition *state);
extern void transition_merge(AggFunctions *functions, Transition *state,
							 NullableDatum sent);
extern void transition_resume(AggFunctions *functions, Transition *state,
							  NullableDatum sent, bool awaits_value);

/*
 * These allocate in the current memory context.  Direct arguments are in
 * functions->final, from the second on.
 */
extern NullableDatum transition_send(AggFunctions *functions, Transition *state);
extern NullableDatum transition_finish(AggFunctions *functions, Transition *state);

#endif /* DSQUERY_EXEC_REDUCE_TRANSITION_H */
