/*
 * scope.h
 *	  What the binders of the operators share, besides the resolution of names.
 */
#ifndef DSQUERY_BIND_SCOPE_H
#define DSQUERY_BIND_SCOPE_H

#include "access/htup_details.h"

#include "bind/binder.h"

/*
 * Of the hidden columns of a relation: enough for both sides of the widest full join.
 */
#define MAX_HIDDEN (2 * MaxHeapAttributeNumber)

/* Those of the qualifiers that are not among the others. */
extern List *qualifiers_except(const List *qualifiers, const List *others);

/* Could some qualified reference in the query mean a column of this name? */
extern bool may_be_qualified(Binder *binder, const char *name);

/*
 * These refuse a relation, or the query's result, with more columns than a table may
 * have.
 */
extern void check_width(Binder *binder, int ncolumns, int location);
extern void check_result_width(Binder *binder, int ncolumns, int location);

/* The same for aggregates, of which several may stand in one column. */
extern void check_aggregates(Binder *binder, int naggregates, int location);

#endif /* DSQUERY_BIND_SCOPE_H */
