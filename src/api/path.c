/*
 * path.c
 *	  Puts our scan in the place of ds_rows in FROM.
 *
 * It serves a constant query whose arguments are known when the statement starts.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "nodes/extensible.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"

#include "api/api.h"
#include "api/calls.h"
#include "api/planned.h"

static set_rel_pathlist_hook_type next_pathlist_hook;

static bool
changes_during_run(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, Param))
		return ((Param *) node)->paramkind != PARAM_EXTERN;
	return IsA(node, Var) || IsA(node, PlaceHolderVar) || IsA(node, SubPlan) ||
		   IsA(node, AlternativeSubPlan) || IsA(node, SubLink) ||
		   expression_tree_walker(node, changes_during_run, context);
}

/* The call of ds_rows that is all of this FROM item, if the scan can serve it. */
static FuncExpr *
plannable_call(const RangeTblEntry *rte)
{
	FuncExpr *call;
	List *values;
	ListCell *lc;

	if (list_length(rte->functions) != 1)
		return NULL;
	call = (FuncExpr *) linitial_node(RangeTblFunction, rte->functions)->funcexpr;
	if (!IsA(call, FuncExpr) || !function_is(call->funcid, "ds_rows", ds_rows))
		return NULL;
	values = value_arguments(call);
	foreach(lc, list_difference_ptr(call->args, values))
		if (!IsA(lfirst(lc), Const))
			return NULL;
	if (changes_during_run((Node *) values, NULL) ||
		contain_volatile_functions((Node *) values))
		return NULL;
	return linitial_node(Const, call->args)->constisnull ? NULL : call;
}

static bool
needs_whole_row(const RelOptInfo *rel, List *targets, List *clauses)
{
	Bitmapset *used = NULL;

	pull_varattnos((Node *) list_make3(rel->reltarget->exprs, targets, clauses),
				   rel->relid, &used);
	return bms_is_member(InvalidAttrNumber - FirstLowInvalidHeapAttributeNumber, used);
}

static List *
scan_target_list(RangeTblEntry *rte, int relid, bool with_whole_row)
{
	List *targets = NIL;
	List *names;
	List *vars;
	ListCell *lc;

	expand_entry(rte, relid, &names, &vars);
	if (with_whole_row)
	{
		vars = lappend(vars, makeWholeRowVar(rte, relid, 0, false));
		names = lappend(names, makeString(rte->eref->aliasname));
	}
	foreach(lc, vars)
	{
		int i = foreach_current_index(lc);

		targets = lappend(targets, makeTargetEntry(lfirst(lc), (AttrNumber) (i + 1),
												   strVal(list_nth(names, i)), false));
	}
	return targets;
}

static Plan *
create_plan(PlannerInfo *root, RelOptInfo *rel, CustomPath *path, List *targets,
			List *clauses, List *children)
{
	RangeTblEntry *rte = root->simple_rte_array[rel->relid];
	int width = linitial_node(RangeTblFunction, rte->functions)->funccolcount;
	CustomScan *scan =
		make_rounds_scan(path->custom_private, value_arguments(plannable_call(rte)),
						 width, rte->funcordinality);

	scan->scan.plan.targetlist = targets;
	scan->scan.plan.qual = extract_actual_clauses(clauses, false);
	scan->custom_scan_tlist = scan_target_list(
		rte, (int) rel->relid, needs_whole_row(rel, targets, scan->scan.plan.qual));
	add_to_statement(root, path->custom_private);
	return &scan->scan.plan;
}

static const CustomPathMethods path_methods = {.CustomName = SCAN_NAME,
											   .PlanCustomPath = create_plan};

static void
estimate_cost(Path *path, const Program *program)
{
	RelOptInfo *rel = path->parent;

	path->rows = rel->rows;
	path->startup_cost = rel->baserestrictcost.startup + rounds_cost(program);
	path->total_cost = path->startup_cost +
					   rel->tuples * (cpu_tuple_cost + rel->baserestrictcost.per_tuple);
}

/*
 * A view that version 0.1.0 made of ds_eval does not keep its tables' columns from
 * changing their types, and the column list would cast them back, perhaps by rounding.
 */
static void
check_old_view(const RangeTblEntry *rte, const FuncExpr *call, const List *columns)
{
	const RangeTblFunction *function = linitial(rte->functions);

	if (call->location >= 0 || !has_numbered_tables(call) || rte->alias == NULL ||
		rte->alias->colnames == NIL)
		return;
	for (int i = 0; i < Min(list_length(columns), function->funccolcount); i++)
		if (column_at(columns, i)->type != list_nth_oid(function->funccoltypes, i) ||
			column_at(columns, i)->typmod != list_nth_int(function->funccoltypmods, i))
			ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
					errmsg("column \"%s\" has changed its type since the view was made",
						   column_at(columns, i)->name),
					errhint("Create the view again."));
}

static Path *
make_path(PlannerInfo *root, RelOptInfo *rel, const RangeTblEntry *rte, FuncExpr *call)
{
	CustomPath *path = makeNode(CustomPath);
	Program *program = plan_source(root, (Node *) call, &path->custom_private);

	check_old_view(rte, call, program_columns(program));
	rel->tuples = clamp_row_est(program->result->rows);
	set_baserel_size_estimates(root, rel);
	path->path.pathtype = T_CustomScan;
	path->path.parent = rel;
	path->path.pathtarget = rel->reltarget;
	path->flags = CUSTOMPATH_SUPPORT_PROJECTION;
	path->methods = &path_methods;
	estimate_cost(&path->path, program);
	return &path->path;
}

/*
 * A subquery's functions are simplified before it is pulled up under the WITH around
 * it.
 */
static void
pack_functions(PlannerInfo *root, RangeTblEntry *rte)
{
	ListCell *lc;

	foreach(lc, rte->functions)
	{
		RangeTblFunction *function = lfirst(lc);
		FuncExpr *call = (FuncExpr *) function->funcexpr;

		if (IsA(call, FuncExpr) && takes_query(call->funcid) &&
			(call = pack_call(root, call, true)) != NULL)
			function->funcexpr = (Node *) call;
	}
}

static void
replace_function_scan(PlannerInfo *root, RelOptInfo *rel, Index rti, RangeTblEntry *rte)
{
	FuncExpr *call;

	pack_functions(root, rte);
	call = plannable_call(rte);
	if (call && !IS_DUMMY_REL(rel) && bms_is_empty(rel->lateral_relids))
		rel->pathlist = list_make1(make_path(root, rel, rte, call));
	if (next_pathlist_hook)
		next_pathlist_hook(root, rel, rti, rte);
}

void
install_path_hook(void)
{
	next_pathlist_hook = set_rel_pathlist_hook;
	set_rel_pathlist_hook = replace_function_scan;
}
