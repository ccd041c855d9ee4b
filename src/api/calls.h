/*
 * calls.h
 *	  The calls, in an analysed statement, of the functions that take a query.
 */
#ifndef DSQUERY_CALLS_H
#define DSQUERY_CALLS_H

#include "parser/parse_node.h"

typedef struct Call
{
	FuncExpr *expr;
	Query *query;		 /* the innermost around it, or NULL */
	RangeTblEntry *item; /* the FROM item that it is, or is one function of; or NULL */
	List *with_names;	 /* of String: the WITH queries that it can see */
} Call;

/* calls.c */
extern bool takes_query(Oid function);
extern List *find_calls(Node *tree);
extern Node **query_argument_of(const FuncExpr *call);
extern const Const *call_literal(const FuncExpr *call);
extern bool is_literal_eval(const Node *call);
extern bool has_own_columns(const Call *call);
extern Node *innermost_query(const Query *query);
extern bool is_bound_call(const Node *node);
extern Oid find_sibling(Oid function, const char *name, int nargs, const Oid *types);

/* statement.c: the raw statement that has a call at location */
typedef struct RawStatement
{
	Node *analysed; /* the part that is analysed in one go; NULL if we do not know it */
	Node *query;	/* the query within that */
	bool is_view;	/* does the query define a view or a materialized view? */
} RawStatement;

extern RawStatement parse_statement_again(ParseState *pstate, const Query *first,
										  int location);

/* store.c */
extern List *bind_stored_calls(Node *tree);
extern void fix_search_path(FuncExpr *call);
extern void refuse_literal_evals(const List *calls);

#endif /* DSQUERY_CALLS_H */
