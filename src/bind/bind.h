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
	Query *sql;		   /* if bound, and in SQL: all of it */
	char *search_path; /* if typed: NULL for the session's */
	List *with_names;  /* if typed, of String: the WITH queries around it */

	/*
	 * For $1, $2, ...: the Param of that number or, if its value is known, a Const.  A
	 * Const of type unknown is like a quoted literal.
	 */
	List *arguments;

	bool keeps_views; /* are SQL's views to be leaves, as the algebra's are? */
	bool notes_steps; /* see BoundQuery.steps */
} QueryText;

extern BoundQuery *bind_query(const QueryText *text);

/* The same, but not to be planned: SQL is only analysed, and has no root. */
extern BoundQuery *describe_query(const QueryText *text);

/* As describe_query(), but nothing in it rests on a key or on a function's body. */
extern BoundQuery *bind_for_storing(const QueryText *text);

/*
 * A text of our own making.  In algebra, $n is the nth Rel given.  A machine
 * is given Streams, and knows them by their names.
 */
extern BoundQuery *bind_template(const char *text, List *given);

/* The text for PostgreSQL's parser, or NULL if it is in another notation. */
extern char *text_as_sql(const QueryText *text);

/* Could it be a stored text, in that each $n stands for a table? */
extern bool has_no_parameters(const char *text);

/* sql.c.  Refuses a table's bare name that is one of with_names. */
extern void refuse_outer_names(const RawStmt *select, const char *sql,
							   List *with_names);

/* argument.c.  Of expressions: is the type unknown? */
extern bool is_untyped(const Node *argument);
extern bool any_is_untyped(const List *arguments);

/* argument.c.  They are all Params.  Gives each untyped one its type, or else text. */
extern void settle_arguments(const QueryText *query);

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

/* stored_sql.c.  The same from the one part of a query in SQL. */
extern void read_sql_part(Node *part, QueryText *query);

/* parts.c.  The expression that a call in its text stands for. */
extern Node *apply_expression_part(const QueryText *query, const char *name,
								   const List *arguments);

#endif /* DSQUERY_BIND_BIND_H */
