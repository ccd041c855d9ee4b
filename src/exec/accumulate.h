/*
 * accumulate.h
 *	  One aggregate's states, for all the keys in a table.
 *
 * In the mud model's terms, input is Phi followed by a merge, and finish is eta.
 */
#ifndef DSQUERY_ACCUMULATE_H
#define DSQUERY_ACCUMULATE_H

#include "exec/batch.h"

typedef struct Accumulator Accumulator;
struct Accumulator
{
	/* Takes pairs that passed the aggregate's filter, each with its key's number last.
	 */
	Sink *input;

	/* What a state is sent as; NIL if it cannot be. */
	List *state_columns;

	/* Forgets all keys. */
	void (*reset)(Accumulator *accumulator);

	/* Gives initial states to new keys, and returns the bytes held. */
	Size (*extend)(Accumulator *accumulator, int nkeys);

	/* Merges sent states into those of the keys numbered ids. */
	void (*merge)(Accumulator *accumulator, const Vector *state, const int *ids,
				  int count);

	/*
	 * Each sets a row of vectors, allocating in the current memory context.  They
	 * are called once for each key, in the order of their numbers.
	 */
	void (*send)(Accumulator *accumulator, int id, Vector *state, int row);
	void (*finish)(Accumulator *accumulator, int id, const Batch *keys, Vector *result,
				   int row);
};

/* columns are those of the input.  make_tally() returns NULL if it has no loop. */
extern Accumulator *make_tally(const Aggref *call, const List *columns);
extern Accumulator *make_caller(const Aggref *call, const List *columns,
								const List *key, Size sort_memory);

/* fold.c.  Makes a sink that passes on the call's arguments and the key's number. */
extern Sink *project_arguments(const Aggref *call, const List *columns, Sink *next);

#endif /* DSQUERY_ACCUMULATE_H */
