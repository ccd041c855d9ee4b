/*
 * bind.h
 *	  From a query's text and the catalog to a typed tree, and back to text.
 *
 * Binding locks the relations that it names, and checks no privileges on them:
 * those are checked when a leaf is read.  It knows nothing of rounds.
 */
#ifndef DSQUERY_BIND_H
#define DSQUERY_BIND_H

#include "bind/rel.h"
#include "machine/machine.h"

typedef struct BoundQuery
{
	const char *text;
	Rel *root;		  /* NULL for a written machine */
	Program *written; /* that machine, with nothing planned */
	List *columns;	  /* of Column: the result's */
	List *order;	  /* of SortKey, from an outermost sort */
	List *relids;	  /* every relation that it reads, once */
} BoundQuery;

/*
 * bind.c.  tables is NIL for what a user typed.  For a text from stored_text()
 * it is the OIDs that $1, $2, ... stand for.
 */
extern BoundQuery *bind_query(const char *text, List *tables);

/* bind.c.  The same for a stored text, whose meaning no search_path may change. */
extern BoundQuery *bind_stored_query(const char *text, List *tables);

/*
 * bind.c.  A text of our own making.  In algebra, $n is the nth Rel given.  A machine
 * is given Streams, and knows them by their names.
 */
extern BoundQuery *bind_template(const char *text, List *given);

/*
 * stored.c.  The tree in the algebra, with $n for its nth relid.  It must be called
 * under fix_stored_settings().
 */
extern char *stored_text(const BoundQuery *query);

/* stored.c.  The functions, types and so on that it names, as regprocedure etc. Consts.
 */
extern List *stored_objects(const BoundQuery *query);

/* twin.c.  The query in SQL. */
extern char *twin_sql(const BoundQuery *query);

/* lineage.c.  The result's columns that come from an aggregate; from one that sums
 * floats. */
extern Bitmapset *aggregated_columns(const BoundQuery *query);
extern Bitmapset *rounded_columns(const BoundQuery *query);

/*
 * distinct.c.  These return copies, in which shared nodes stay shared.  The first has
 * the removals of duplicates that make every relation of the tree count as a set.
 */
extern Rel *read_as_sets(Rel *root);

/* The same rows, without the removals that keys spare or that nothing would miss. */
extern Rel *drop_distinct(Rel *root);

/* The same, and those that are left are moved to where they cost least. */
extern Rel *place_distinct(Rel *root);

#endif /* DSQUERY_BIND_H */
