/*
 * calls.h
 *	  The calls, in an analysed statement, of the functions that take a query.
 */
#ifndef DSQUERY_API_CALLS_H
#define DSQUERY_API_CALLS_H

#include "nodes/pathnodes.h"
#include "parser/parse_node.h"

#include "bind/bind.h"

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
extern bool is_literal_eval(const Node *node);
extern bool has_own_columns(const Call *call);
extern Node *innermost_query(const Query *query);
extern bool is_bound_call(const Node *node);
extern bool has_untyped_values(const Call *call);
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

/* scope.c */
extern char *lasting_search_path(void);
extern FuncExpr *make_bound_call(const FuncExpr *call, List *args);
extern void give_scope(FuncExpr *call, const char *search_path, const List *hidden);
extern bool is_scope(const FuncExpr *bound);
extern bool read_scope(const FuncExpr *bound, QueryText *query);
extern void call_steps_directly(FuncExpr *call);
extern void prepare_for_bound_argument(const Call *call);
extern void give_scopes(const List *calls, QueryEnvironment *environment);
extern bool settle_with_queries(Node *node, void *context);
extern void find_scope(const PlannerInfo *root, const FuncExpr *call, bool located,
					   QueryText *query);

/* store.c */
extern List *bind_stored_calls(Node *tree, bool fixes_search_path);
extern void refuse_literal_evals(const List *calls);

#endif /* DSQUERY_API_CALLS_H */
