/*
 * bind.h
 *	  From a query's text and the catalog to a typed tree.
 *
 * Binding locks the relations that it names, and checks no privileges on them:
 * those are checked when a leaf is read.  It knows nothing of rounds.
 */
#ifndef DSQUERY_BIND_BIND_H
#define DSQUERY_BIND_BIND_H

#include "parser/parse_node.h"

#include "rel/query.h"

typedef enum TextForm
{
	TEXT_TYPED,	   /* by a user */
	TEXT_NUMBERED, /* $n is a table, and any other name is qualified */
	TEXT_BOUND	   /* see deparse/parts.h */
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

	/* For $1, $2, ...: the Param of that number or, if its value is known, a Const. */
	List *arguments;

	bool keeps_views; /* are SQL's views to be leaves, as the algebra's are? */
} QueryText;

extern BoundQuery *bind_query(const QueryText *text);

/* The same, but nothing in it rests on a key or on a function's body. */
extern BoundQuery *bind_for_storing(const QueryText *text);

/*
 * A text of our own making.  In algebra, $n is the nth Rel given.  A machine
 * is given Streams, and knows them by their names.
 */
extern BoundQuery *bind_template(const char *text, List *given);

/* argument.c.  For a p_paramref_hook: the expression for $n. */
extern Node *bind_argument(const QueryText *query, ParseState *pstate, ParamRef *ref);

/*
 * argument.c.  For a p_coerce_param_hook.  The first use that needs a type gives it to
 * a Param of type unknown, in query->arguments too.
 */
extern Node *settle_argument(const QueryText *query, ParseState *pstate, Param *use,
							 Oid type);

/*
 * parts.c.  From a stored query's two arrays, or whatever a user wrote in their place.
 */
extern void read_parts(Node *tables, Node *expressions, QueryText *query);

/* parts.c.  The expression that a call in its text stands for. */
extern Node *apply_expression_part(const QueryText *query, const char *name,
								   const List *arguments);

#endif /* DSQUERY_BIND_BIND_H */
