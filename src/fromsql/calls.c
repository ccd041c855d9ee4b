/*
 * calls.c
 *	  Writes into a query what its calls of functions stand for: the default arguments,
 *	  and in FROM the bodies that PostgreSQL's planner would inline.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_proc.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/syscache.h"

#include "compat.h"
#include "fromsql/fromsql.h"
#include "fromsql/scope.h"
#include "machine/prepare.h"

static void
complete_arguments(Oid function, Oid type, List **arguments)
{
	HeapTuple tuple;

	if (function < FirstNormalObjectId)
		return;
	tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for function %u", function);
	if (list_length(*arguments) < ((Form_pg_proc) GETSTRUCT(tuple))->pronargs)
	{
		List *all = expand_function_arguments(*arguments, false, type, tuple);

		if (contain_volatile_functions((Node *) all))
			*arguments = all;
	}
	ReleaseSysCache(tuple);
}

static bool
complete_calls(Node *node, void *context)
{
	FuncExpr *call = (FuncExpr *) node;
	WindowFunc *window = (WindowFunc *) node;

	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, complete_calls, context, 0);
	if (IsA(node, FuncExpr))
		complete_arguments(call->funcid, call->funcresulttype, &call->args);
	else if (IsA(node, WindowFunc))
		complete_arguments(window->winfnoid, window->wintype, &window->args);
	return expression_tree_walker(node, complete_calls, context);
}

void
insert_volatile_defaults(Query *query)
{
	complete_calls((Node *) query, NULL);
}

static bool
writes_or_locks(Node *node, void *context)
{
	if (node == NULL || !IsA(node, Query))
		return expression_tree_walker(node, writes_or_locks, context);
	return ((Query *) node)->commandType != CMD_SELECT ||
		   ((Query *) node)->rowMarks != NIL ||
		   query_tree_walker((Query *) node, writes_or_locks, context, 0);
}

/* In a view, the entry lacks the names of columns that its type has gained since. */
static void
inline_function(RangeTblEntry *entry)
{
	Query *body = table_function_body(entry);

	if (body == NULL || ExecCleanTargetListLength(body->targetList) !=
							list_length(entry->eref->colnames))
		return;
	body = without_stored_parts(body);
	insert_volatile_defaults(body);
	if (writes_or_locks((Node *) body, NULL) ||
		contain_volatile_functions((Node *) body))
		return;
	entry->rtekind = RTE_SUBQUERY;
	entry->subquery = body;
	entry->functions = NIL;
}

/*
 * Only where the planner is sure to, since a body may fail to parse.  And not within
 * another function, which may be the same one.
 */
void
inline_functions(Query *query)
{
	ListCell *lc;

	check_stack_depth();
	foreach(lc, query->rtable)
	{
		RangeTblEntry *entry = lfirst(lc);

		if (entry->rtekind == RTE_FUNCTION)
			inline_function(entry);
		else if (entry->rtekind == RTE_SUBQUERY && !entry->security_barrier)
			inline_functions(entry->subquery);
	}
	foreach(lc, query->cteList)
		if (lfirst_node(CommonTableExpr, lc)->cterefcount > 0)
			inline_functions(
				castNode(Query, lfirst_node(CommonTableExpr, lc)->ctequery));
	foreach(lc, make_ands_implicit((Expr *) query->jointree->quals))
		if (IsA(lfirst(lc), SubLink))
			inline_functions(castNode(Query, lfirst_node(SubLink, lc)->subselect));
}
