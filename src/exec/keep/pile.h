/*
 * pile.h
 *	  Any number of rows that one process reads again in the order in which they came.
 *
 * A few rows cost no more than an array.  What passes the limit goes to a shuffle, and
 * so to a file once the pool is full.
 */
#ifndef DSQUERY_EXEC_KEEP_PILE_H
#define DSQUERY_EXEC_KEEP_PILE_H

#include "exec/shuffle/process.h"
#include "exec/vector/store.h"

typedef struct Pile
{
	Sink sink;
	int64 nrows;

	Process *process;
	List *lanes; /* just one */
	Store *latest;
	Batch *view;
	Shuffle *earlier; /* NULL until the store has been full */
	Sink *writer;
} Pile;

extern Pile *make_pile(Process *process, List *columns);
extern void pile_read(const Pile *pile, Sink *sink);

/* It must be cleared at its end, as it may have a file. */
extern void pile_clear(Pile *pile);

#endif /* DSQUERY_EXEC_KEEP_PILE_H */
