/*
 * literal.h
 *	  How ds_eval('literal') in FROM comes to have the result's own columns.
 *
 * PostgreSQL fixes a function's columns before it looks at the argument, so the
 * statement is analysed twice.
 *
 * 1. In the first analysis the call has one jsonb column.  Its literal goes
 *    through ds_expr's input function, which loads this library and lets the
 *    analysis get past the names of the columns to come (literal.c).
 * 2. post_parse_analyze_hook parses the statement again, turns the call into
 *    ds_rows with a column list, and analyses that instead (reanalyze.c).
 *
 * A driver's untyped $1 among the call's values gets its type in the same way: the
 * second analysis sees a cast to the type that the query has a use for.
 *
 * A rule, a policy and a BEGIN ATOMIC body never reach the hook.  They are
 * refused when they reach the catalog with such a call (guard.c).
 */
#ifndef DSQUERY_API_LITERAL_H
#define DSQUERY_API_LITERAL_H

#include "parser/parse_node.h"

#include "bind/bind.h"

/* What a literal query is, given the types of the call's values. */
typedef struct Binding
{
	QueryText text; /* each of its arguments has a type */
	List *given;	/* those, before the untyped had theirs */
	BoundQuery *query;
} Binding;

/* literal.c.  with_names are those of the WITH queries around the call. */
extern const Binding *bind_literal(ParseState *pstate, const FuncExpr *call,
								   List *with_names);
extern BoundQuery *bind_seen_literal(ParseState *pstate, const FuncExpr *call);
extern PreParseColumnRefHook callers_columnref_hook(ParseState *pstate);

/* placeholder.c */
extern Node *placeholder_for(ParseState *pstate, const ColumnRef *ref);

#endif /* DSQUERY_API_LITERAL_H */
