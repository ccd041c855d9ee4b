/*
 * checks.c
 *	  May this user call a Program's functions, and may workers?
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "utils/lsyscache.h"

#include "exec/leaf.h"

bool
is_parallel_safe_expr(Node *expr)
{
	Query *query = makeNode(Query);

	query->havingQual = expr;
	return max_parallel_hazard(query) == PROPARALLEL_SAFE;
}

bool
program_is_parallel_safe(const Program *program)
{
	return is_parallel_safe_expr((Node *) program_expressions(program, false));
}

static bool
check_execute(Oid function, void *call)
{
	AclResult result = function_aclcheck(function, GetUserId(), ACL_EXECUTE);

	if (result != ACLCHECK_OK)
		aclcheck_error(result, IsA(call, Aggref) ? OBJECT_AGGREGATE : OBJECT_FUNCTION,
					   get_func_name(function));
	return false;
}

/* Our own loops stand in for some functions, so we cannot wait for the call. */
static bool
check_calls(Node *node, void *context)
{
	if (node == NULL)
		return false;
	check_functions_in_node(node, check_execute, node);
	return expression_tree_walker(node, check_calls, context);
}

void
program_check_functions(const Program *program)
{
	check_calls((Node *) program_expressions(program, false), NULL);
}
