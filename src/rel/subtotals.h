/*
 * subtotals.h
 *	  Aggregates whose results for some sets of rows give that for all of them.
 */
#ifndef DSQUERY_REL_SUBTOTALS_H
#define DSQUERY_REL_SUBTOTALS_H

#include "nodes/primnodes.h"

extern bool has_subtotals(const Aggref *call);

/* The aggregates whose subtotals it takes: itself, or an average's sum and count. */
extern List *parts_of(Aggref *call);

/* Makes the total of a part from its subtotals, which are in that column. */
extern Aggref *merging_call(const Aggref *part, Var *subtotal);

/* The call's result, given the total of each of its parts_of(). */
extern Expr *value_from_parts(const Aggref *call, const List *totals);

#endif /* DSQUERY_REL_SUBTOTALS_H */
