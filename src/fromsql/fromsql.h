/*
 * fromsql.h
 *	  From a query that PostgreSQL has analysed to a typed tree.
 */
#ifndef DSQUERY_FROMSQL_FROMSQL_H
#define DSQUERY_FROMSQL_FROMSQL_H

#include "rel/query.h"

/*
 * The query is a SELECT that neither writes nor locks rows, and is not changed.  Its
 * locations are in text.  If it has not been rewritten, its views become leaves.
 *
 * What the rounds cannot do becomes a REL_NATIVE, which may be the whole tree.  The
 * root has the result's columns, and then any that only its order needs.
 */
extern BoundQuery *from_sql(Query *query, const char *text, bool rewritten);

/* Writes them into the calls, where contain_volatile_functions() finds them. */
extern void insert_volatile_defaults(Query *query);

#endif /* DSQUERY_FROMSQL_FROMSQL_H */
