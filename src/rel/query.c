/*
 * query.c
 *	  What a query takes from the catalog.
 */
#include "postgres.h"

#include "access/transam.h"
#include "nodes/nodeFuncs.h"

#include "rel/dag.h"
#include "rel/query.h"

List *
tables_of(Rel *root)
{
	List *relids = NIL;
	ListCell *lc;

	foreach(lc, make_dag(root)->visits)
	{
		const Rel *rel = ((Visit *) lfirst(lc))->rel;

		if (rel->kind == REL_TABLE)
			relids = list_append_unique_oid(relids, as_table(rel)->relid);
	}
	return relids;
}

static bool
note_function(Oid function, void *functions)
{
	if (function >= FirstNormalObjectId)
		*(List **) functions = list_append_unique_oid(*(List **) functions, function);
	return false;
}

static bool
collect_functions(Node *node, List **functions)
{
	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, collect_functions, functions, 0);
	check_functions_in_node(node, note_function, functions);
	return expression_tree_walker(node, collect_functions, functions);
}

bool
calls_user_function(Node *expr)
{
	List *functions = NIL;

	collect_functions(expr, &functions);
	return functions != NIL;
}

List *
user_functions(const BoundQuery *query)
{
	List *functions = NIL;
	ListCell *lc;

	collect_functions((Node *) query->sql, &functions);
	if (query->written)
		collect_functions((Node *) program_expressions(query->written, true),
						  &functions);
	foreach(lc, query->root ? make_dag(query->root)->visits : NIL)
	{
		Rel *rel = ((Visit *) lfirst(lc))->rel;

		collect_functions((Node *) rel_expressions(rel, ~ROLE_CONDITION), &functions);
	}
	return functions;
}
