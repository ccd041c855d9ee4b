/*
 * bound.h
 *	  A condition that keeps a column's words or decimals within a range.
 */
#ifndef DSQUERY_EXEC_VECTOR_BOUND_H
#define DSQUERY_EXEC_VECTOR_BOUND_H

#include "nodes/primnodes.h"

/* From low to high.  It is empty if those are the wrong way round. */
typedef struct WordRange
{
	int64 low;
	int64 high;
} WordRange;

typedef struct Bound Bound;

/* compare.c.  NULL unless it compares a column with a constant, and not by <>. */
extern Bound *qual_as_bound(Expr *qual);

/* Of decimals at that scale, which is 0 for words. */
extern WordRange bound_range(const Bound *bound, int scale);

#endif /* DSQUERY_EXEC_VECTOR_BOUND_H */
