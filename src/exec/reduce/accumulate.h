/*
 * accumulate.h
 *	  One aggregate's states, for all the keys in a table.
 *
 * In the mud model's terms, input is Phi followed by a merge, and finish is eta.
 */
#ifndef DSQUERY_EXEC_REDUCE_ACCUMULATE_H
#define DSQUERY_EXEC_REDUCE_ACCUMULATE_H

#include "exec/reduce/transition.h"
#include "exec/vector/formula.h"

typedef struct Accumulator Accumulator;
struct Accumulator
{
	/*
	 * Pairs come in one of two ways, and either applies the filter.  input takes
	 * batches of them, each with its key's number last.  Where a single pair may add
	 * any amount to a state, advance takes them one by one.
	 */
	Sink *input;
	void (*advance)(Accumulator *accumulator, ExprContext *pair, int id);

	/* What a state is sent as; NIL if it is not. */
	List *state_columns;

	/* The bytes for each key, besides what goes to the StateMemory. */
	Size state_size;

	/* Forgets all keys.  Their StateMemory is for the caller to reset. */
	void (*reset)(Accumulator *accumulator);

	/* Gives initial states to new keys. */
	void (*extend)(Accumulator *accumulator, int nkeys);

	/* Merges the sent states from row first to end into those numbered ids[row]. */
	void (*merge)(Accumulator *accumulator, const Vector *state, const int *ids,
				  int first, int end);

	/*
	 * Each sets a row of vectors, allocating in the current memory context.  They
	 * are called once for each key, in the order of their numbers.
	 */
	void (*send)(Accumulator *accumulator, int id, Vector *state, int row);
	void (*finish)(Accumulator *accumulator, int id, const Batch *keys, Vector *result,
				   int row);
};

extern bool has_fast_accumulator(const Aggref *call);

/* NULL if it has no loop for the call.  The evaluator is for the input. */
extern Accumulator *make_fast_accumulator(const Aggref *call, Evaluator *evaluator,
										  StateMemory *memory);
extern Accumulator *make_set_accumulator(const Aggref *call, Evaluator *evaluator,
										 StateMemory *memory);
extern Accumulator *make_generic_accumulator(const Aggref *call, Merging merging,
											 StateMemory *memory);

/* What a row takes in a sorter, besides the values that it points to. */
#define SORTED_ROW_SIZE 64

/*
 * It resets its memory after each key, and adds the bytes of what it sorts to *waiting.
 */
extern Accumulator *make_ordered_accumulator(const Aggref *call, const List *columns,
											 const List *key, StateMemory *memory,
											 Size sort_memory, Size *waiting);

#endif /* DSQUERY_EXEC_REDUCE_ACCUMULATE_H */
