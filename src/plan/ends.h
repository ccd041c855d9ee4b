/*
 * ends.h
 *	  Reading a leaf from one end of an index.
 */
#ifndef DSQUERY_PLAN_ENDS_H
#define DSQUERY_PLAN_ENDS_H

#include "machine/machine.h"

/* ends.c.  Sets Leaf.ends throughout a finished program. */
extern void find_ends(const Program *program);

/*
 * ordered.c.  Keys are over the leaf's columns.  A plan is NULL unless an index serves.
 */
extern bool is_worth_ordering(const Stream *leaf, int position);
extern PlannedStmt *plan_extreme(const Stream *leaf, const SortKey *key);
extern PlannedStmt *plan_first_rows(const Stream *leaf, const List *order, int64 count,
									bool with_ties);

#endif /* DSQUERY_PLAN_ENDS_H */
