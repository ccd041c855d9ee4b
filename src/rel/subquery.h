/*
 * subquery.h
 *	  What a subquery says about each row of a relation, as joins with that relation.
 *
 * The joins are the mark and single joins of Neumann, Leis and Kemper, "The Complete
 * Story of Joins (in HyPer)" (BTW 2017), spelled with semijoins and left joins.
 */
#ifndef DSQUERY_REL_SUBQUERY_H
#define DSQUERY_REL_SUBQUERY_H

#include "rel/rel.h"

/*
 * The rows of a subquery for all outer rows at once.  Conditions refer to the outer row
 * by ordinary Vars, and to the subquery's by those of inner_var().
 */
typedef struct Subquery
{
	Rel *rel;
	List
		*link; /* the conjuncts that pick an outer row's rows; NIL if all are its own */

	/* Only for scalar_value(). */
	int nkeys; /* link has a sameness for each of so many first columns, and no more */
	bool single; /* is it certain that no outer row has two? */
} Subquery;

extern Var *inner_var(const Subquery *subquery, int position);

/*
 * The values that some columns of the outer rows have, each once.  A correlated
 * subquery is evaluated for those, as in Neumann and Kemper, "Unnesting Arbitrary
 * Queries" (BTW 2015).  Further columns keep equal values apart that are not alike.
 */
typedef struct OuterValues
{
	Rel *rel;
	List *keys; /* its columns, as expressions over the outer row */
} OuterValues;

extern OuterValues outer_values(Rel *outer, const List *positions);

/* The subquery whose rows begin with the outer values that they are for. */
extern Subquery for_outer_values(Rel *rel, const OuterValues *values);

extern Rel *join_subquery(Rel *outer, JoinType type, const Subquery *subquery);

/*
 * The outer rows that have a row, which passes the test if there is one; or the rest.
 */
extern Rel *where_any(Rel *outer, const Subquery *subquery, Expr *test, bool negated);

/* The outer rows for which the test is false of all their rows, as NOT IN wants. */
extern Rel *where_all_fail(Rel *outer, const Subquery *subquery, Expr *test);

/*
 * These give *outer further columns, keep its rows, and return an expression over it.
 * The first is never NULL: it is EXISTS or, with a test, ANY (...) IS TRUE.
 */
extern Expr *exists_value(Rel **outer, const Subquery *subquery, Expr *test);
extern Expr *any_value(Rel **outer, const Subquery *subquery, Expr *test);

/* The column after the keys.  To evaluate it is an error if there are several rows. */
extern Expr *scalar_value(Rel **outer, const Subquery *subquery);

/*
 * The expression with each scalar_value() as its first row's, which cannot fail.  Adds
 * to *doubts, for each, the test that there are several rows.
 */
extern Expr *presume_one_row(const Expr *expr, List **doubts);

#endif /* DSQUERY_REL_SUBQUERY_H */
