/*
 * offer.c
 *	  Compiles a statement for the rounds, and makes a plan of that.
 *
 * The plan is that of a stand-in with the query's columns and relations, whose scan is
 * then replaced by ours.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/planner.h"
#include "rewrite/rewriteManip.h"

#include "accelerate/accelerate.h"
#include "api/api.h"
#include "rel/native.h"

/*
 * Those that a custom plan may take for constants become that.  The offer gets an
 * argument for each number: its Param if that is still needed, or else a NULL.
 */
static Node *
sort_out_params(Node *node, Offer *offer)
{
	Param *param = (Param *) node;

	if (node != NULL && IsA(node, Query))
		return (Node *) query_tree_mutator((Query *) node, sort_out_params, offer, 0);
	if (node == NULL || !IsA(node, Param) || param->paramkind != PARAM_EXTERN)
		return expression_tree_mutator(node, sort_out_params, offer);
	node = eval_const_expressions(offer->root, node);
	if (IsA(node, Const))
		return node;
	while (list_length(offer->arguments) < param->paramid)
		offer->arguments = lappend(offer->arguments, makeBoolConst(false, true));
	lfirst(list_nth_cell(offer->arguments, param->paramid - 1)) = node;
	return node;
}

const char *
make_offer(const Request *request, Offer *offer)
{
	Query *select = copyObject(reading_part(request->query));

	*offer = (Offer){makeNode(PlannerInfo)};
	offer->root->glob = makeNode(PlannerGlobal);
	offer->root->glob->boundParams = request->params;
	return plan_plain_sql(
		offer->root, (Query *) sort_out_params((Node *) select, offer), &offer->plan);
}

/* ---------------------------------------------------------- the statement */

/* Drivers want to know where a column is from, and statistics which query it is. */
static void
copy_labels(Query *stand_in, const Query *query)
{
	ListCell *lc, *written;

	forboth(lc, stand_in->targetList, written, query->targetList)
	{
		TargetEntry *target = lfirst(lc);

		target->resname = lfirst_node(TargetEntry, written)->resname;
		target->resorigtbl = lfirst_node(TargetEntry, written)->resorigtbl;
		target->resorigcol = lfirst_node(TargetEntry, written)->resorigcol;
	}
	stand_in->queryId = query->queryId;
	stand_in->canSetTag = query->canSetTag;
	stand_in->stmt_location = query->stmt_location;
	stand_in->stmt_len = query->stmt_len;
}

static Query *
make_stand_in(Query *query, const Program *program)
{
	List *columns = program_columns(program);
	Query *select = select_from_tuplestore(SCAN_NAME, declarable_columns(columns));

	select->targetList = list_truncate(select->targetList, list_length(columns));
	linitial_node(RangeTblEntry, select->rtable)->enrtuples = program->result->rows;
	if (query->commandType == CMD_SELECT)
	{
		copy_labels(select, query);
		return select;
	}
	inserted_entry(query)->subquery = select;
	query->cteList = NIL;
	query->hasRecursive = false;
	return query;
}

/* It keeps what the old scan computes, such as the defaults of an INSERT. */
static Plan *
make_scan(const NamedTuplestoreScan *old, const Offer *offer, Cost cost)
{
	List *columns = declarable_columns(program_columns(offer->plan.program));
	CustomScan *scan = make_rounds_scan(offer->plan.planned, offer->arguments,
										list_length(columns), false);
	Plan *plan = &scan->scan.plan;

	*plan = old->scan.plan;
	NodeSetTag(plan, T_CustomScan);
	ChangeVarNodes((Node *) plan->targetlist, (int) old->scan.scanrelid, INDEX_VAR, 0);
	scan->custom_scan_tlist = column_targets(columns);
	ChangeVarNodes((Node *) scan->custom_scan_tlist, 1, (int) old->scan.scanrelid, 0);
	plan->startup_cost = cost;
	plan->total_cost = cost + cpu_tuple_cost * plan->plan_rows;
	return plan;
}

static Plan *
replace_scan(Plan *plan, const Offer *offer, Cost cost)
{
	if (outerPlan(plan) == NULL)
		return make_scan(castNode(NamedTuplestoreScan, plan), offer, cost);
	outerPlan(plan) = replace_scan(outerPlan(plan), offer, cost);
	plan->startup_cost = outerPlan(plan)->startup_cost;
	plan->total_cost = outerPlan(plan)->total_cost;
	return plan;
}

static void
add_dependencies(PlannedStmt *statement, const PlannerGlobal *found)
{
	statement->relationOids = list_concat(statement->relationOids, found->relationOids);
	statement->invalItems = list_concat(statement->invalItems, found->invalItems);
	statement->dependsOnRole |= found->dependsOnRole;
	statement->transientPlan |= found->transientPlan;
}

/* It passes the other hooks by, so that they count one planning. */
PlannedStmt *
accept_offer(const Request *request, const Offer *offer, Cost cost)
{
	PlannerInfo *root = offer->root;
	PlannedStmt *statement;

	root->parse = make_stand_in(request->query, offer->plan.program);
	add_to_statement(root, offer->plan.planned);
	statement =
		standard_planner(root->parse, request->text,
						 request->options & ~CURSOR_OPT_PARALLEL_OK, request->params);
	statement->planTree = replace_scan(statement->planTree, offer, cost);
	statement->jitFlags = 0;
	add_dependencies(statement, root->glob);
	return statement;
}
