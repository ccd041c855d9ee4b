/*
 * formula.h
 *	  Expressions written in our own notation, and the groupings that compute them.
 */
#ifndef DSQUERY_ONLINE_FORMULA_H
#define DSQUERY_ONLINE_FORMULA_H

#include "rel/rel.h"

/* In the text, [n] is the nth of the arguments, which may have aggregates. */
extern Expr *formula(const char *text, List *arguments);

/* Here the text has the aggregates, and all arguments are within those. */
extern Expr *group_formula(const char *text, List *arguments);

extern Expr *cast_to(Oid type, Expr *value);

extern Rel *project_onto(Rel *input, List *exprs);

/*
 * The keys, and then the expressions, whose columns are all within aggregates.  The
 * second gives those over the grouping's columns, and adds the aggregates that it
 * lacks.
 */
extern Rel *make_grouping(Rel *input, List *keys);
extern List *aggregate_in(Rel *grouping, List *exprs);
extern Rel *group_onto(Rel *input, List *keys, List *exprs);

extern Rel *make_kept(List **state, List *columns, bool is_set, double rows);

/* Both sides' columns, for the rows whose first nkeys are the same. */
extern Rel *join_on_keys(Rel *left, Rel *right, int nkeys);

#endif /* DSQUERY_ONLINE_FORMULA_H */
