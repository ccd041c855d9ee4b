/*
 * calls.c
 *	  Finds the calls of the functions that take a query.
 */
#include "postgres.h"

#include "access/transam.h"
#include "nodes/nodeFuncs.h"
#include "tcop/utility.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "api/api.h"
#include "api/calls.h"

/* Where a walk is. */
typedef struct Search
{
	List **calls;
	Query *query;
	RangeTblEntry *entry; /* the last one entered */
	List *ctes;			  /* those in sight */
} Search;

static bool collect_calls(Node *node, Search *search);

/* Another of the extension's functions, or InvalidOid.  No overload can hide it. */
Oid
find_sibling(Oid function, const char *name, int nargs, const Oid *types)
{
	return GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum(name),
						   PointerGetDatum(buildoidvector(types, nargs)),
						   ObjectIdGetDatum(get_func_namespace(function)));
}

/* The query is each function's first parameter, but may be given by name. */
Node **
query_argument_of(const FuncExpr *call)
{
	ListCell *lc;

	foreach(lc, call->args)
		if (IsA(lfirst(lc), NamedArgExpr) &&
			lfirst_node(NamedArgExpr, lc)->argnumber == 0)
			return (Node **) &lfirst_node(NamedArgExpr, lc)->arg;
	return (Node **) &linitial(call->args);
}

/* NULL if the query is anything else. */
const Const *
call_literal(const FuncExpr *call)
{
	const Const *query = (const Const *) *query_argument_of(call);

	return IsA(query, Const) && !query->constisnull ? query : NULL;
}

bool
is_literal_eval(const Node *node)
{
	const FuncExpr *call = (const FuncExpr *) node;

	return IsA(node, FuncExpr) && function_is(call->funcid, "ds_eval", ds_eval) &&
		   call_literal(call);
}

/* Is it one that literal.h is about? */
bool
has_own_columns(const Call *call)
{
	return call->item != NULL && is_literal_eval((Node *) call->expr);
}

/* Can its literal query tell the type of a value that has none? */
bool
has_untyped_values(const Call *call)
{
	return call_literal(call->expr) && any_is_untyped(value_arguments(call->expr));
}

/* That of EXPLAIN, DECLARE or CREATE TABLE AS; NULL for another command. */
Node *
innermost_query(const Query *query)
{
	return (Node *) (query->utilityStmt && query->commandType == CMD_UTILITY
						 ? UtilityContainsQuery(query->utilityStmt)
						 : query);
}

bool
is_bound_call(const Node *node)
{
	return IsA(node, FuncExpr) &&
		   function_is(((const FuncExpr *) node)->funcid, "ds_bound", ds_bound);
}

/* Until the extension is updated, ds_eval lacks the support function. */
bool
takes_query(Oid function)
{
	return function >= FirstNormalObjectId &&
		   (function_is(get_func_support(function), "ds_rows_support",
						ds_rows_support) ||
			function_is(function, "ds_eval", ds_eval));
}

/*
 * What was read from the catalog has no location.  A view sees none of the WITH
 * queries of the statement that it has been put into.
 */
static void
add_call(const Search *search, FuncExpr *expr)
{
	Call *call = palloc(sizeof(Call));
	ListCell *lc;

	*call = (Call){expr, search->query};
	foreach(lc, search->entry ? search->entry->functions : NIL)
		if (lfirst_node(RangeTblFunction, lc)->funcexpr == (Node *) expr)
			call->item = search->entry;
	foreach(lc, search->ctes)
	{
		const CommonTableExpr *cte = lfirst(lc);

		if ((cte->location < 0) == (expr->location < 0))
			call->with_names = lappend(call->with_names, makeString(cte->ctename));
	}
	*search->calls = lappend(*search->calls, call);
}

/* A WITH query sees those before it or, with RECURSIVE, all. */
static void
collect_in_query(Query *query, const Search *outer)
{
	Search search = {
		outer->calls, query, NULL,
		list_concat_copy(outer->ctes, query->hasRecursive ? query->cteList : NIL)};
	ListCell *lc;

	foreach(lc, query->cteList)
	{
		collect_calls(lfirst_node(CommonTableExpr, lc)->ctequery, &search);
		if (!query->hasRecursive)
			search.ctes = lappend(search.ctes, lfirst(lc));
	}
	query_tree_walker(query, collect_calls, &search,
					  QTW_IGNORE_CTE_SUBQUERIES | QTW_EXAMINE_RTES_BEFORE);
}

static bool
collect_calls(Node *node, Search *search)
{
	if (node == NULL)
		return false;
	if (IsA(node, Query))
		collect_in_query((Query *) node, search);
	else if (IsA(node, RangeTblEntry))
		search->entry = (RangeTblEntry *) node;
	else
	{
		/* One without arguments only stands for a dependency: see reanalyze.c. */
		if (IsA(node, FuncExpr) && ((FuncExpr *) node)->args != NIL &&
			takes_query(((FuncExpr *) node)->funcid))
			add_call(search, (FuncExpr *) node);
		expression_tree_walker(node, collect_calls, search);
	}
	return false;
}

/* Of Call.  Those in a query's WITH come before its others. */
List *
find_calls(Node *tree)
{
	List *calls = NIL;

	collect_calls(tree, &(Search){&calls});
	return calls;
}
