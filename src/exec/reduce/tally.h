/*
 * tally.h
 *	  Numbers a ranker's sorted pairs, and picks those that its window has.
 */
#ifndef DSQUERY_EXEC_REDUCE_TALLY_H
#define DSQUERY_EXEC_REDUCE_TALLY_H

#include "exec/reduce/reduce.h"
#include "exec/sort/buffer.h"

#define UNLIMITED PG_INT64_MAX

/* The numbers to emit: those above first, up to end. */
typedef struct Window
{
	int64 first;
	int64 end;
} Window;

/* A correlated subquery's bad LIMIT is no error until there is a row to apply it to. */
typedef struct LazyWindow
{
	const Ranker *ranker;
	bool is_known;
	Window window;
} LazyWindow;

typedef struct Tally
{
	/* Takes sorted pairs.  If there are several keys, they are those of a KeyedSort. */
	Sink sink;

	/* Gets each pair that is picked, with its key's number and then its own. */
	Sink *next;
	bool passes_cutoffs; /* also the first pair of each key beyond the window? */

	const Ranker *ranker;
	Window window;
	RowOrder *order;
	Batch *numbered;

	/* The pair before */
	int key;
	int64 position;
	int64 number;
	Store *last; /* if it was in another batch, and ties matter */
} Tally;

/*
 * Sorts pairs by a further column, their key's number, and then by the ranker's order.
 */
typedef struct KeyedSort
{
	List *columns;
	SortBuffer *buffer;
	Batch *view;
} KeyedSort;

/* An empty one ends at 0. */
extern Window get_window(LazyWindow *lazy);

extern Tally *make_tally(const Reducer *reducer, Sink *next);
extern void tally_begin(Tally *tally, Window window);

extern KeyedSort make_keyed_sort(const Reducer *reducer);
extern void keyed_sort_add(KeyedSort *sort, const Batch *pairs, const int *keys,
						   const int *rows, int count);

/* top.c */
extern Combiner *make_top_keeper(Reduction *reduction, Sink *pairs);

#endif /* DSQUERY_EXEC_REDUCE_TALLY_H */
