/*
 * reread.h
 *	  Finds out what a text that we wrote for a user would mean, if it were typed in.
 *
 * That it means nothing is no error here.  These start subtransactions.
 */
#ifndef DSQUERY_BIND_REREAD_H
#define DSQUERY_BIND_REREAD_H

#include "rel/query.h"

/* Is the text this expression, if $1, $2, ... stand for those Params? */
extern bool reads_back_as(const char *text, List *arguments, const Expr *expr);

/* Why the text is no value of the expression's type over those columns, or NULL. */
extern const char *scalar_complaint(const char *text, const List *columns,
									const Expr *expr);

/* NULL if it cannot be bound, and then *complaint says why. */
extern BoundQuery *read_back(const char *text, const char **complaint);

#endif /* DSQUERY_BIND_REREAD_H */
