/*
 * sorter.h
 *	  A sink that gives its rows back in order.
 *
 * It serves a result that is handed over in order, rankers, and aggregates that must
 * see their values in order.  No round sorts to find equal keys.
 */
#ifndef DSQUERY_EXEC_VECTOR_SORTER_H
#define DSQUERY_EXEC_VECTOR_SORTER_H

#include "utils/tuplesort.h"

#include "exec/vector/batch.h"

typedef struct Sorter
{
	Sink sink;
	Tuplesortstate *sort;
	TupleTableSlot *input;
	TupleTableSlot *output;
	int nreturned; /* the first columns, which sorter_next() gives; at first all */
} Sorter;

/* order is a list of SortKey.  memory and options are as tuplesort has them. */
extern Sorter *make_sorter(const List *columns, const List *order, int memory,
						   int options);
extern int sort_kilobytes(Size bytes);
extern void sorter_sort(Sorter *sorter);

/* The values last until the next call. */
extern bool sorter_next(Sorter *sorter, Datum *values, bool *nulls);
extern void sorter_rewind(Sorter *sorter);
extern void sorter_end(Sorter *sorter);

#endif /* DSQUERY_EXEC_VECTOR_SORTER_H */
