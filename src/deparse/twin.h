/*
 * twin.h
 *	  A SQL statement in the making: twin.c builds it, twin_print.c writes it out.
 *
 * Every column of every FROM item has a position in Twin.columns, and all Vars
 * refer to those.  Aliases are unique in the statement, so that an expression
 * keeps its meaning wherever it is moved.
 */
#ifndef DSQUERY_DEPARSE_TWIN_H
#define DSQUERY_DEPARSE_TWIN_H

#include "rel/rel.h"

typedef struct Select Select;

typedef enum FromKind
{
	FROM_NAME, /* a table or a WITH query */
	FROM_VALUES,
	FROM_SUBQUERY,
	FROM_JOIN
} FromKind;

typedef struct FromItem
{
	FromKind kind;
	const char *alias;
	List *columns;

	const char *name; /* quoted */
	List *rows;
	Select *subquery;
	bool recurs; /* does it, as a WITH query, read itself? */
	bool fenced; /* must no condition be moved into it? */

	JoinType jointype;
	struct FromItem *left;
	struct FromItem *right;
	List *on;
} FromItem;

struct Select
{
	List *with; /* as a Twin's; only a recursive term has any */

	/* Nothing is merged into a SELECT that has a limit. */
	const RelLimit *limit;

	/* A set operation has these four and none of the rest. */
	const char *operation;
	bool all;
	Select *left;
	Select *right;

	bool distinct;
	List *targets;
	const RelRank *rank; /* its number is one more target; nothing is merged into it */
	FromItem *from;		 /* or NULL */
	List *where;
	List *exists; /* of Select: further conditions */
	bool negated; /* as a member of exists */
	bool grouped;
	List *groups;
	List *having;

	/* Must nothing be merged into it, lest an expression be evaluated again? */
	bool computes;
};

typedef struct Twin
{
	List *columns;
	List *qualifiers; /* for each column, its item's alias */
	List *with;		  /* of FromItem: subqueries, whose aliases are their names */
	Select *body;
} Twin;

/* twin_loop.c.  The same rows, by such loops as SQL has. */
extern Rel *with_sql_loops(Rel *root);

/* twin_loop.c.  May a recursive term that is this step name its own query? */
extern bool may_recur_directly(Rel *step);

/* twin_print.c */
extern char *print_twin(const Twin *twin, const List *columns, const List *order);

#endif /* DSQUERY_DEPARSE_TWIN_H */
