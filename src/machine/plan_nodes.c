/*
 * plan_nodes.c
 *	  Finds the way through a finished plan of PostgreSQL's.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"

#include "machine/plan_nodes.h"

/* Of so many rows, some are likely to take each arm of a choice. */
#define MANY_ROWS 100

typedef struct Calls
{
	double nrows;
	Node *guard; /* unless NULL, what may well spare the node at hand */
	List *called;
	Bitmapset *spared;
} Calls;

List *
plan_children(const Plan *plan)
{
	switch (nodeTag(plan))
	{
		case T_Append:
			return ((const Append *) plan)->appendplans;
		case T_MergeAppend:
			return ((const MergeAppend *) plan)->mergeplans;
		case T_BitmapAnd:
			return ((const BitmapAnd *) plan)->bitmapplans;
		case T_BitmapOr:
			return ((const BitmapOr *) plan)->bitmapplans;
		case T_SubqueryScan:
			return list_make1(((const SubqueryScan *) plan)->subplan);
		case T_CustomScan:
			return ((const CustomScan *) plan)->custom_plans;
		default:
			if (plan->righttree)
				return list_make2(plan->lefttree, plan->righttree);
			return plan->lefttree ? list_make1(plan->lefttree) : NIL;
	}
}

List *
plan_descendants(const Plan *plan)
{
	List *nodes = list_make1((Plan *) plan);

	for (int i = 0; i < list_length(nodes); i++)
		nodes = list_concat(nodes, plan_children(list_nth(nodes, i)));
	return nodes;
}

List *
plan_nodes(const PlannedStmt *statement)
{
	List *nodes = plan_descendants(statement->planTree);
	ListCell *lc;

	foreach(lc, statement->subplans)
		if (lfirst(lc) != NULL)
			nodes = list_concat(nodes, plan_descendants(lfirst(lc)));
	return nodes;
}

bool
plan_is_join(const Plan *plan)
{
	return IsA(plan, NestLoop) || IsA(plan, MergeJoin) || IsA(plan, HashJoin);
}

List *
plan_expressions(const Plan *plan)
{
	List *exprs = list_make2(plan->targetlist, plan->qual);

	if (plan_is_join(plan))
		return lappend(exprs, ((const Join *) plan)->joinqual);
	return IsA(plan, Result) ? lappend(exprs, ((const Result *) plan)->resconstantqual)
							 : exprs;
}

bool
plan_blocks(const Plan *plan)
{
	if (IsA(plan, Agg))
		return ((const Agg *) plan)->aggstrategy != AGG_SORTED;
	return IsA(plan, Sort) || IsA(plan, Hash) ||
		   (IsA(plan, SetOp) && ((const SetOp *) plan)->strategy == SETOP_HASHED);
}

Oid
scanned_relation(const PlannedStmt *statement, const Plan *scan)
{
	return rt_fetch(((const Scan *) scan)->scanrelid, statement->rtable)->relid;
}

int
planned_workers(const Plan *plan)
{
	if (IsA(plan, Gather))
		return ((const Gather *) plan)->num_workers;
	return IsA(plan, GatherMerge) ? ((const GatherMerge *) plan)->num_workers : 0;
}

/* ---------------------------------------------------------------- subplans */

/* The part of an OR, a CASE or a COALESCE that decides whether the rest is needed. */
static Node *
first_arm(Node *node)
{
	if (is_orclause(node))
		return linitial(((BoolExpr *) node)->args);
	if (IsA(node, CoalesceExpr))
		return linitial(((CoalesceExpr *) node)->args);
	if (!IsA(node, CaseExpr))
		return NULL;
	if (((CaseExpr *) node)->arg)
		return (Node *) ((CaseExpr *) node)->arg;
	return (Node *) linitial_node(CaseWhen, ((CaseExpr *) node)->args)->expr;
}

static bool find_calls(Node *node, Calls *calls);

/* As in "is_admin OR id IN (...)", or a COALESCE of a stored total and its sum. */
static void
find_guarded_calls(Node *node, Node *guard, Calls *calls)
{
	find_calls(guard, calls);
	calls->guard = guard;
	expression_tree_walker(node, find_calls, calls);
	calls->guard = NULL;
}

static bool
find_calls(Node *node, Calls *calls)
{
	const Param *param = (const Param *) node;
	Node *guard;

	if (node == NULL || node == calls->guard)
		return false;
	if (IsA(node, SubPlan) && calls->guard == NULL)
		calls->called = lappend(calls->called, node);
	if (IsA(node, Param) && param->paramkind == PARAM_EXEC && calls->guard != NULL)
		calls->spared = bms_add_member(calls->spared, param->paramid);
	guard = calls->guard ? NULL : first_arm(node);
	if (guard == NULL || (calls->nrows >= MANY_ROWS && contain_var_clause(guard)))
		return expression_tree_walker(node, find_calls, calls);
	find_guarded_calls(node, guard, calls);
	return false;
}

List *
subplans_called(List *exprs, double nrows, Bitmapset **spared)
{
	Calls calls = {nrows, .spared = *spared};

	find_calls((Node *) exprs, &calls);
	*spared = calls.spared;
	return calls.called;
}
