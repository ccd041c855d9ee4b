/*
 * deparse.h
 *	  From a typed tree back to text.
 */
#ifndef DSQUERY_DEPARSE_DEPARSE_H
#define DSQUERY_DEPARSE_DEPARSE_H

#include "deparse/parts.h"

/* twin.c.  The query in SQL. */
extern char *twin_sql(const BoundQuery *query);

/* twin_loop.c.  If not, asking for it is an error. */
extern bool has_twin(const BoundQuery *query);

/* stored.c.  The text of a query in the algebra or the calculus. */
extern char *stored_text(const BoundQuery *query, Parts *parts);

/*
 * algebra.c.  Algebra for people to read, with the same columns and rows.  Views must
 * be leaves of the tree.  What the algebra cannot say is an error.
 */
extern char *algebra_text(const BoundQuery *query);

#endif /* DSQUERY_DEPARSE_DEPARSE_H */
