/*
 * stored.c
 *	  Keeps the parts of a stored query from being taken for subqueries.
 *
 * They are among the arguments of a call (deparse/parts.h), until the planner has the
 * function's support take them away.  They must be neither run nor checked.
 */
#include "postgres.h"

#include "access/transam.h"
#include "nodes/nodeFuncs.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"

#include "fromsql/level.h"
#include "machine/prepare.h"

static bool
may_have_parts(Node *node)
{
	const FuncExpr *call = (const FuncExpr *) node;

	return IsA(node, FuncExpr) && call->funcid >= FirstNormalObjectId &&
		   OidIsValid(get_func_support(call->funcid)) && checkExprHasSubLink(node);
}

static Node *
simplify_calls(Node *node, void *context)
{
	if (node == NULL)
		return NULL;
	if (IsA(node, Query))
		return (Node *) query_tree_mutator((Query *) node, simplify_calls, context, 0);
	if (may_have_parts(node))
		node = fold_expr(node);
	return expression_tree_mutator(node, simplify_calls, context);
}

/* A copy. */
Query *
without_stored_parts(Query *query)
{
	return (Query *) copyObject(simplify_calls((Node *) query, NULL));
}
