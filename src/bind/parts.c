/*
 * parts.c
 *	  Reads the subqueries of a stored query, which deparse/parts.h describes.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"

#include "bind/binder.h"
#include "compat.h"

/* Anybody can write the parts, so nothing in them is taken on trust. */
void
require_well_formed(bool well_formed)
{
	if (!well_formed)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("malformed stored query"),
			errhint("Write the query as a plain literal, and dsquery will store it."));
}

/* The planner has turned an empty array into a constant. */
static List *
queries_in(Node *array)
{
	List *queries = NIL;
	ListCell *lc;

	if (IsA(array, Const))
		return NIL;
	require_well_formed(IsA(array, ArrayExpr));
	foreach(lc, ((ArrayExpr *) array)->elements)
	{
		require_well_formed(IsA(lfirst(lc), SubLink));
		queries = lappend(queries, ((SubLink *) lfirst(lc))->subselect);
	}
	return queries;
}

static bool
is_column_of_first_item(const Node *node)
{
	const Var *var = (const Var *) node;

	return IsA(node, Var) && var->varno == 1 && var->varlevelsup == 0 &&
		   var->varattno > 0;
}

static void
read_table(const Query *part, QueryText *query)
{
	const RangeTblEntry *entry;
	ListCell *lc;

	require_well_formed(part->rtable != NIL);
	entry = entry_before_rewriting(linitial_node(RangeTblEntry, part->rtable));
	require_well_formed(OidIsValid(entry->relid) &&
						!list_member_oid(query->relids, entry->relid));
	foreach(lc, part->targetList)
		require_well_formed(
			is_column_of_first_item((Node *) lfirst_node(TargetEntry, lc)->expr) &&
			lfirst_node(TargetEntry, lc)->resname != NULL);
	query->relids = lappend_oid(query->relids, entry->relid);
	query->columns = lappend(query->columns, part->targetList);
}

static bool
needs_its_query(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, Var))
		return !is_column_of_first_item(node);
	return IsA(node, SubLink) || IsA(node, Param) || IsA(node, WindowFunc) ||
		   IsA(node, GroupingFunc) || IsA(node, PlaceHolderVar) ||
		   (IsA(node, Aggref) && ((Aggref *) node)->agglevelsup > 0) ||
		   expression_tree_walker(node, needs_its_query, context);
}

static Node *
read_expression(Query *part)
{
	Node *expr;

	require_well_formed(part->targetList != NIL);
	expr = without_group_vars(
		part, (Node *) linitial_node(TargetEntry, part->targetList)->expr);
	require_well_formed(!needs_its_query(expr, NULL));
	return expr;
}

void
read_parts(Node *tables, Node *expressions, QueryText *query)
{
	ListCell *lc;

	query->form = TEXT_BOUND;
	query->relids = query->columns = query->expressions = NIL;
	query->sql = NULL;
	foreach(lc, queries_in(tables))
		read_table(lfirst(lc), query);
	foreach(lc, queries_in(expressions))
		query->expressions = lappend(query->expressions, read_expression(lfirst(lc)));
}

Node *
apply_expression_part(const QueryText *query, const char *name, const List *arguments)
{
	long number = name[0] == 'e' ? strtol(name + 1, NULL, 10) : 0;
	Node *expr;
	ListCell *lc;

	require_well_formed(number >= 1 && number <= list_length(query->expressions));
	expr = list_nth(query->expressions, (int) number - 1);
	foreach(lc, pull_var_clause(expr, PVC_RECURSE_AGGREGATES))
	{
		const Var *var = lfirst(lc);

		require_well_formed(var_position(var) < list_length(arguments) &&
							var->vartype ==
								exprType(list_nth(arguments, var_position(var))));
	}
	return substitute_columns(with_arguments(query, expr), arguments);
}
