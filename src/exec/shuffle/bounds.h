/*
 * bounds.h
 *	  Splits a partition by ranges of keys, where their codes may not tell them apart.
 */
#ifndef DSQUERY_EXEC_SHUFFLE_BOUNDS_H
#define DSQUERY_EXEC_SHUFFLE_BOUNDS_H

#include "exec/shuffle/shuffle.h"
#include "exec/vector/table.h"

/* Chooses the partitions of a batch's rows, in place of their codes. */
typedef struct Bounds Bounds;
struct Bounds
{
	void (*place)(const Bounds *bounds, const Batch *batch, uint64 *partitions);
};

/*
 * Adds the first columns of some rows, and at least one, from which to choose so many
 * partitions.  They take about as many bytes as memory at most.
 */
extern void draw_sample(Store *sample, const Part *part, int npartitions, Size memory);

/*
 * NULL if the codes will do for the table's keys.  Otherwise it reads the part,
 * which must have a row, and keeps a sample.  The key is the rows' first columns.
 */
extern Bounds *choose_bounds(const KeyTable *table, const Part *part, int npartitions,
							 Size memory);
extern void free_bounds(Bounds *bounds);

#endif /* DSQUERY_EXEC_SHUFFLE_BOUNDS_H */
