/*
 * sorter.h
 *	  A sink that gives its rows back in order.
 *
 * It serves aggregates that must see their values in order, and so ask for them one at
 * a time.  Rankers and results are sorted in exec/sort.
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
} Sorter;

/* order is a list of SortKey.  memory is in kilobytes. */
extern Sorter *make_sorter(const List *columns, const List *order, int memory);
extern int sort_kilobytes(Size bytes);
extern void sorter_sort(Sorter *sorter);

/* The values last until the next call. */
extern bool sorter_next(Sorter *sorter, Datum *values, bool *nulls);
extern void sorter_end(Sorter *sorter);

#endif /* DSQUERY_EXEC_VECTOR_SORTER_H */
