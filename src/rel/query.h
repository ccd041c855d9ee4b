/*
 * query.h
 *	  A query of any notation, with every name resolved.
 */
#ifndef DSQUERY_REL_QUERY_H
#define DSQUERY_REL_QUERY_H

#include "machine/machine.h"
#include "rel/step.h"

typedef struct BoundQuery
{
	const char *text;
	Rel *root;		  /* NULL for a written machine */
	Program *written; /* that machine, with nothing planned */
	List *columns;	  /* of Column: the result's */
	List *order;	  /* of SortKey; the root may have further columns for these */
	List *relids;	  /* every relation that it reads, once */
	bool in_bag; /* is it algebra in bag { }, where even rows without columns count? */
	Step *steps; /* if it is algebra, and they were asked for */

	/* Only for SQL. */
	Query *sql;	   /* as it was analysed, unless it came rewritten */
	Query *permit; /* reads nothing, but asks for all privileges that SQL would */
} BoundQuery;

/* query.c.  The OIDs of the relations that a tree reads, each once. */
extern List *tables_of(Rel *root);

/* query.c.  The OIDs of the functions that its values come from, built-ins aside. */
extern List *user_functions(const BoundQuery *query);

/* query.c.  Does it call any function that is not built in? */
extern bool calls_user_function(Node *expr);

/* lineage.c.  The result's columns that come from an aggregate. */
extern Bitmapset *aggregated_columns(const BoundQuery *query);

/* lineage.c.  Those that come from one that sums floats. */
extern Bitmapset *rounded_columns(const BoundQuery *query);

#endif /* DSQUERY_REL_QUERY_H */
