/*
 * buffer.h
 *	  Rows that are sorted in memory.
 */
#ifndef DSQUERY_EXEC_SORT_BUFFER_H
#define DSQUERY_EXEC_SORT_BUFFER_H

#include "exec/shuffle/quota.h"
#include "exec/sort/order.h"
#include "exec/vector/store.h"

/* What sorting takes for a row besides the store: a word and a position, twice. */
#define SORT_BYTES_PER_ROW (2 * (sizeof(uint64) + sizeof(int)))

typedef struct SortBuffer
{
	Sink sink; /* adds to rows */
	RowOrder *order;
	Store *rows;
	Array space;
	Batch *batch; /* for sort_buffer_drain() */

	/* NULL unless its owner sets it.  Once it is met, no more rows are put. */
	const Quota *quota;
} SortBuffer;

extern SortBuffer *make_sort_buffer(const List *columns, RowOrder *order);

/* The positions of its rows in order, where ties stay as they came. */
extern const int *sort_buffer_sort(SortBuffer *buffer);

/* Puts its rows in that order, and forgets them. */
extern void sort_buffer_drain(SortBuffer *buffer, Sink *sink);

#endif /* DSQUERY_EXEC_SORT_BUFFER_H */
