/*
 * accelerate.c
 *	  The planner hook that runs plain SQL on the rounds.
 *
 * It needs nothing from the catalog, so it also works in a database that lacks the
 * extension.  Our plan is that of a stand-in with the query's columns and relations,
 * whose scan is then replaced.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/planner.h"
#include "utils/guc.h"

#include "api/api.h"
#include "api/planned.h"
#include "machine/settings.h"
#include "rel/native.h"

/* What becomes of a statement's parameters. */
typedef struct Arguments
{
	PlannerInfo *root;
	List *params; /* for each number, its Param if that is still needed, else a NULL */
} Arguments;

static planner_hook_type next_planner_hook;

/* ---------------------------------------------------------- what is taken */

/*
 * Transition tables are the statement's own, and out of a leaf's reach.  A call of
 * ds_rows would become a native part, and get no condition or limit from around it.
 */
static bool
needs_its_statement(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, RangeTblEntry))
		return ((RangeTblEntry *) node)->rtekind == RTE_NAMEDTUPLESTORE;
	if (IsA(node, Param))
		return ((Param *) node)->paramid > PG_UINT16_MAX;
	if (IsA(node, FuncExpr) &&
		function_is(((FuncExpr *) node)->funcid, "ds_rows", ds_rows))
		return true;
	if (!IsA(node, Query))
		return expression_tree_walker(node, needs_its_statement, context);
	return ((Query *) node)->commandType != CMD_SELECT ||
		   ((Query *) node)->rowMarks != NIL ||
		   query_tree_walker((Query *) node, needs_its_statement, context,
							 QTW_EXAMINE_RTES_BEFORE);
}

/*
 * Any caller may stop early, and must not have more of a volatile function's effects
 * than it would.  Whoever may not plan in parallel may also fetch backwards: cursors,
 * loops in PL/pgSQL, and our own leaves.  PL/pgSQL also insists on the plan of a bare
 * expression.
 */
static bool
may_take_over(Query *query, int options)
{
	return current_acceleration() == ACCELERATE_ALWAYS &&
		   (options & CURSOR_OPT_PARALLEL_OK) && !(options & CURSOR_OPT_SCROLL) &&
		   (query->rtable != NIL || query->hasSubLinks) &&
		   !needs_its_statement((Node *) query, NULL) &&
		   !contain_volatile_functions((Node *) query);
}

/* Those that a custom plan may take for constants become that. */
static Node *
sort_out_params(Node *node, Arguments *arguments)
{
	Param *param = (Param *) node;

	if (node != NULL && IsA(node, Query))
		return (Node *) query_tree_mutator((Query *) node, sort_out_params, arguments,
										   0);
	if (node == NULL || !IsA(node, Param) || param->paramkind != PARAM_EXTERN)
		return expression_tree_mutator(node, sort_out_params, arguments);
	node = eval_const_expressions(arguments->root, node);
	if (IsA(node, Const))
		return node;
	while (list_length(arguments->params) < param->paramid)
		arguments->params = lappend(arguments->params, makeBoolConst(false, true));
	lfirst(list_nth_cell(arguments->params, param->paramid - 1)) = node;
	return node;
}

/* ---------------------------------------------------------- the statement */

/* Drivers want to know where a column is from, and statistics which query it is. */
static Query *
make_stand_in(const Query *query, const List *columns)
{
	Query *stand_in = select_from_tuplestore(SCAN_NAME, declarable_columns(columns));
	ListCell *lc, *written;

	stand_in->targetList = list_truncate(stand_in->targetList, list_length(columns));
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
	return stand_in;
}

static Plan *
replace_scan(const Plan *old, const Program *program, List *planned, List *params)
{
	List *columns = declarable_columns(program_columns(program));
	CustomScan *scan = make_rounds_scan(planned, params, list_length(columns), false);
	Plan *plan = &scan->scan.plan;
	ListCell *lc;

	scan->custom_scan_tlist = column_targets(columns);
	plan->targetlist = old->targetlist;
	foreach(lc, plan->targetlist)
		castNode(Var, lfirst_node(TargetEntry, lc)->expr)->varno = INDEX_VAR;
	plan->plan_rows = clamp_row_est(program->result->rows);
	plan->plan_width = old->plan_width;
	plan->startup_cost = rounds_cost(program);
	plan->total_cost = plan->startup_cost + cpu_tuple_cost * plan->plan_rows;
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

/* NULL if the query stays native. */
static PlannedStmt *
take_over(Query *query, const char *text, int options, ParamListInfo params)
{
	PlannerInfo *root = makeNode(PlannerInfo);
	Arguments arguments = {root};
	PlannedStmt *statement;
	Program *program;
	List *planned;

	root->glob = makeNode(PlannerGlobal);
	root->glob->boundParams = params;
	program = plan_plain_sql(
		root, (Query *) sort_out_params((Node *) query, &arguments), &planned);
	if (program == NULL)
		return NULL;
	root->parse = make_stand_in(query, program_columns(program));
	add_to_statement(root, planned);
	statement =
		standard_planner(root->parse, text, options & ~CURSOR_OPT_PARALLEL_OK, params);
	statement->planTree =
		replace_scan(statement->planTree, program, planned, arguments.params);
	add_dependencies(statement, root->glob);
	return statement;
}

static PlannedStmt *
plan_natively(Query *query, const char *text, int options, ParamListInfo params)
{
	return (next_planner_hook ? next_planner_hook : standard_planner)(query, text,
																	  options, params);
}

/*
 * What PostgreSQL refuses stays refused.  Any plan shows that, so it need not search
 * long.
 */
static void
check_natively(Query *query, const char *text, int options, ParamListInfo params)
{
	int level = NewGUCNestLevel();

	fix_setting("enable_hashjoin", "off");
	fix_setting("enable_mergejoin", "off");
	fix_setting("enable_material", "off");
	fix_setting("enable_memoize", "off");
	fix_setting("geqo", "on");
	fix_setting("geqo_effort", "1");
	plan_natively(query, text, options & ~CURSOR_OPT_PARALLEL_OK, params);
	AtEOXact_GUC(true, level);
}

static PlannedStmt *
plan_statement(Query *query, const char *text, int options, ParamListInfo params)
{
	PlannedStmt *ours = may_take_over(query, options)
							? take_over(copyObject(query), text, options, params)
							: NULL;

	if (ours == NULL)
		return plan_natively(query, text, options, params);
	check_natively(query, text, options, params);
	return ours;
}

void
install_planner_hook(void)
{
	next_planner_hook = planner_hook;
	planner_hook = plan_statement;
}
