/*
 * eligible.c
 *	  Which statements the rounds may run, whatever that would cost.
 */
#include "postgres.h"

#include "catalog/catalog.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/extensible.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"

#include "accelerate/accelerate.h"
#include "api/api.h"
#include "compat.h"
#include "fromsql/fromsql.h"
#include "machine/plan_nodes.h"
#include "rel/native.h"

/* A rule may have added to the SELECT, or have put its view in that place. */
RangeTblEntry *
inserted_entry(const Query *query)
{
	const FromExpr *from = query->jointree;
	RangeTblEntry *entry;

	if (query->commandType != CMD_INSERT || list_length(from->fromlist) != 1 ||
		from->quals != NULL || !IsA(linitial(from->fromlist), RangeTblRef))
		return NULL;
	entry =
		rt_fetch(linitial_node(RangeTblRef, from->fromlist)->rtindex, query->rtable);
	return entry->rtekind == RTE_SUBQUERY && !entry->lateral &&
				   !OidIsValid(entry_before_rewriting(entry)->relid)
			   ? entry
			   : NULL;
}

/*
 * Whoever may not plan in parallel may also fetch backwards: cursors, loops in PL/pgSQL
 * and checks of foreign keys.  PL/pgSQL also insists on the plan of a bare expression.
 */
const char *
why_other_kind(const Request *request)
{
	const Query *query = request->query;

	if (query->commandType != CMD_SELECT && inserted_entry(query) == NULL)
		return "it writes";
	if (!(request->options & CURSOR_OPT_PARALLEL_OK) ||
		(request->options & CURSOR_OPT_SCROLL))
		return "it is a cursor";
	return query->rtable != NIL || query->hasSubLinks ? NULL : "it reads no table";
}

/*
 * Of an INSERT it is SELECT * FROM (its SELECT), under its WITH.  The parser has copied
 * each literal without a type to the INSERT, which so needs no such column.
 */
Query *
reading_part(Query *query)
{
	RangeTblEntry *entry = inserted_entry(query);
	Query *select;
	ListCell *lc;

	if (entry == NULL)
		return query;
	select = select_from_entry(entry, column_targets(visible_columns(entry->subquery)));
	foreach(lc, select->targetList)
	{
		TargetEntry *target = lfirst(lc);

		if (exprType((Node *) target->expr) == UNKNOWNOID)
			target->expr = (Expr *) makeBoolConst(false, true);
	}
	select->cteList = query->cteList;
	select->hasRecursive = query->hasRecursive;
	select->hasRowSecurity = query->hasRowSecurity;
	return select;
}

/* A call of ds_rows would become a native part, and get no condition from around it. */
static const char *
judge_node(const Node *node)
{
	const RangeTblEntry *entry = (const RangeTblEntry *) node;
	const Query *query = (const Query *) node;

	if (IsA(node, Query) && query->commandType != CMD_SELECT)
		return "it writes";
	if (IsA(node, Query) && query->rowMarks != NIL)
		return "it locks rows";
	if (IsA(node, RangeTblEntry) && entry->rtekind == RTE_NAMEDTUPLESTORE)
		return "it reads a transition table";
	if (IsA(node, RangeTblEntry) && entry->rtekind == RTE_RELATION &&
		current_acceleration() == ACCELERATE_AUTO && IsCatalogRelationOid(entry->relid))
		return "it reads a system catalog";
	if (IsA(node, Param) && ((const Param *) node)->paramid > PG_UINT16_MAX)
		return "it has too many parameters";
	if (IsA(node, FuncExpr) &&
		function_is(((const FuncExpr *) node)->funcid, "ds_rows", ds_rows))
		return "it calls ds_eval";
	return NULL;
}

static bool
find_obstacle(Node *node, const char **why)
{
	if (node == NULL)
		return false;
	if ((*why = judge_node(node)) != NULL)
		return true;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, find_obstacle, why,
								 QTW_EXAMINE_RTES_BEFORE);
	return !IsA(node, RangeTblEntry) &&
		   expression_tree_walker(node, find_obstacle, why);
}

/* Any caller may stop early, and must then not have more of a function's effects. */
const char *
why_ineligible(Query *query)
{
	Node *select = (Node *) reading_part(query);
	const char *why = NULL;

	if (find_obstacle(select, &why))
		return why;
	insert_volatile_defaults((Query *) select);
	if (contain_volatile_functions(select))
		return "it calls a volatile function, as yours are unless declared otherwise";
	if (current_acceleration() == ACCELERATE_AUTO && !aims_at_speed())
		return "dsquery.model or dsquery.plan does not aim at speed";
	if (query->commandType == CMD_SELECT)
		return NULL;
	if (query->cteList != NIL && query->hasSubLinks)
		return "its WITH queries may serve more than its SELECT";
	if (query->onConflict && query->onConflict->action == ONCONFLICT_NOTHING &&
		current_acceleration() == ACCELERATE_AUTO)
		return "ON CONFLICT DO NOTHING keeps the row that is read first";
	return NULL;
}

/* Such a node may do more than read, as a join on another server does. */
const char *
why_foreign(const PlannedStmt *native, bool with_foreign_tables)
{
	ListCell *lc;

	foreach(lc, plan_nodes(native))
	{
		const CustomScan *scan = lfirst(lc);

		if (IsA(scan, CustomScan) ? strcmp(scan->methods->CustomName, SCAN_NAME) != 0
								  : IsA(scan, ForeignScan) && with_foreign_tables)
			return "its plan has a node of another extension";
	}
	return NULL;
}

static bool
is_asked_by(const PlannedStmt *native, const RTEPermissionInfo *ours)
{
	ListCell *lc;

	foreach(lc, planned_permissions(native))
	{
		const RTEPermissionInfo *theirs = lfirst(lc);

		if (theirs->relid == ours->relid && theirs->requiredPerms != 0 &&
			theirs->checkAsUser == ours->checkAsUser &&
			bms_is_subset(ours->selectedCols, theirs->selectedCols))
			return true;
	}
	return false;
}

/* The planner drops a subquery under WHERE false, and so its privileges. */
const char *
why_forbidden(const PlannedStmt *native, Offer *offer)
{
	const PlannedStmt *permit = offer->plan.program->permit;
	ListCell *lc;

	foreach(lc, permit ? planned_permissions(permit) : NIL)
	{
		const RTEPermissionInfo *ours = lfirst(lc);
		Oid user = OidIsValid(ours->checkAsUser) ? ours->checkAsUser : GetUserId();

		if (ours->requiredPerms == 0 || is_asked_by(native, ours))
			continue;
		if (pg_class_aclcheck(ours->relid, user, ACL_SELECT) != ACLCHECK_OK)
			return "the rounds would need a privilege that its plan does not";
		offer->root->glob->dependsOnRole = true;
	}
	return NULL;
}
