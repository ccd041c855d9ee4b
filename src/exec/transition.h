/*
 * transition.h
 *	  An aggregate's own functions, called as PostgreSQL's Agg node calls them.
 */
#ifndef DSQUERY_TRANSITION_H
#define DSQUERY_TRANSITION_H

#include "executor/nodeAgg.h"

#include "exec/batch.h"

typedef struct AggStatePerGroupData Transition;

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

extern AggFunctions *find_agg_functions(const Aggref *call);
extern MemoryContext transition_memory(const AggFunctions *functions);
extern void transitions_reset(AggFunctions *functions);

extern void transition_begin(AggFunctions *functions, Transition *state);

/* The inputs are in functions->advance, from the second argument on. */
extern void transition_advance(AggFunctions *functions, Transition *state);
extern void transition_merge(AggFunctions *functions, Transition *state,
							 NullableDatum sent);

/*
 * These allocate in the current memory context.  Direct arguments are in
 * functions->final, from the second on.
 */
extern NullableDatum transition_send(AggFunctions *functions, Transition *state);
extern NullableDatum transition_finish(AggFunctions *functions, Transition *state);

#endif /* DSQUERY_TRANSITION_H */
