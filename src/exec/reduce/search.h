/*
 * search.h
 *	  Finds those of a joiner's held rows that pass its inequalities, by sorting them.
 */
#ifndef DSQUERY_EXEC_REDUCE_SEARCH_H
#define DSQUERY_EXEC_REDUCE_SEARCH_H

#include "exec/vector/store.h"

typedef struct RangeSearch RangeSearch;

/* The rows of a batch whose key is held, and those keys. */
typedef struct Hits
{
	int count;
	int *rows;
	int *keys;
} Hits;

/* NULL if there are no inequalities. */
extern RangeSearch *make_range_search(const List *inequalities, const Store *store);

/* What it may come to need for each row of the store. */
extern Size search_bytes_per_row(const RangeSearch *search);

/* For a store that was filled anew.  starts is as in a Pairing. */
extern void reset_search(RangeSearch *search, const int *starts, int nkeys);

/*
 * Begins a search for those hits whose chains are worth it.  They move from *hits to
 * the result, which lasts until the next call and has no keys.
 */
extern Hits begin_searches(RangeSearch *search, const Batch *batch, Hits *hits);

/* Lists the next held rows for a row of the batch.  Fewer than wanted are the last. */
extern int continue_search(RangeSearch *search, int row, int *found, int wanted);

#endif /* DSQUERY_EXEC_REDUCE_SEARCH_H */
