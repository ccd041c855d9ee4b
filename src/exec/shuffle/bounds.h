/*
 * bounds.h
 *	  Splits a partition by ranges of keys, where their codes may not tell them apart.
 */
#ifndef DSQUERY_EXEC_SHUFFLE_BOUNDS_H
#define DSQUERY_EXEC_SHUFFLE_BOUNDS_H

#include "exec/shuffle/shuffle.h"
#include "exec/vector/table.h"

typedef struct Bounds Bounds;

/*
 * NULL if the codes will do for the table's keys.  Otherwise it reads the part,
 * which must have a row, and keeps a sample of about as many bytes as memory at most.
 */
extern Bounds *choose_bounds(const KeyTable *table, const Part *part, int npartitions,
							 Size memory);

/* The key is the batch's first columns. */
extern void bounds_partitions(const Bounds *bounds, const Batch *batch,
							  uint64 *partitions);
extern void free_bounds(Bounds *bounds);

#endif /* DSQUERY_EXEC_SHUFFLE_BOUNDS_H */
