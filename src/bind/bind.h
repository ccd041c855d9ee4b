/*
 * bind.h
 *	  From a query's text and the catalog to a typed tree, and back to text.
 *
 * Binding locks the relations that it names, and checks no privileges on them:
 * those are checked when a leaf is read.  It knows nothing of rounds.
 */
#ifndef DSQUERY_BIND_H
#define DSQUERY_BIND_H

#include "machine/machine.h"
#include "rel/rel.h"

typedef struct BoundQuery
{
	const char *text;
	Rel *root;		  /* NULL for a written machine */
	Program *written; /* that machine, with nothing planned */
	List *columns;	  /* of Column: the result's */
	List *order;	  /* of SortKey, from an outermost sort */
	List *relids;	  /* every relation that it reads, once */
} BoundQuery;

typedef enum TextForm
{
	TEXT_TYPED,	   /* by a user */
	TEXT_NUMBERED, /* $n is a table, and any other name is qualified */
	TEXT_BOUND	   /* see parts.h */
} TextForm;

/* A text, and what it takes to understand it. */
typedef struct QueryText
{
	const char *text;
	TextForm form;
	List *relids;	   /* of $1, $2, ... */
	List *columns;	   /* if bound: for each of those, a target list of its columns */
	List *expressions; /* if bound */
	char *search_path; /* if typed: NULL for the session's */
	List *with_names;  /* if typed, of String: the WITH queries around it */
} QueryText;

/* bind.c */
extern BoundQuery *bind_query(const QueryText *text);

/* bind.c.  The same, but nothing in it rests on a key or on a function's body. */
extern BoundQuery *bind_for_storing(const QueryText *text);

/* bind.c.  The OIDs of the functions that it calls, but for the built-in ones. */
extern List *user_functions(const BoundQuery *query);

/* bind.c.  Does it call any function that is not built in? */
extern bool calls_user_function(Node *expr);

/*
 * bind.c.  A text of our own making.  In algebra, $n is the nth Rel given.  A machine
 * is given Streams, and knows them by their names.
 */
extern BoundQuery *bind_template(const char *text, List *given);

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
