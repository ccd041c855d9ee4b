/*
 * path.c
 *	  Puts our scan in the place of ds_rows in FROM.
 *
 * It serves a constant query whose arguments are known when the statement starts.
 * The query is narrowed to what the statement wants of it (outer.h).
 */
#include "postgres.h"

#include "nodes/extensible.h"
#include "nodes/makefuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"

#include "api/api.h"
#include "api/calls.h"
#include "api/outer.h"
#include "api/planned.h"
#include "rel/equality.h"
#include "rel/native.h"

/* Each takes another compilation. */
#define MAX_PARAMETERIZED_PATHS 4

/*
 * Each compilation plans the query's views again, and so the calls in those.  Only so
 * many levels of calls may try several, since their numbers multiply.
 */
#define LEVELS_WITH_CHOICES 2

/*
 * A nested loop's rows are often far more than was thought, so a run for each must be
 * this much cheaper than one for all.
 */
#define PROBE_ADVANTAGE 10

typedef struct RoundsPath
{
	CustomPath path; /* custom_private is what was planned */
	const Site *site;
	Takeover takeover;
	double tuples; /* of the run, before the clauses that stay */
} RoundsPath;

static set_rel_pathlist_hook_type next_pathlist_hook;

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

static List *
scan_target_list(const RoundsPath *path, RangeTblEntry *rte, bool with_whole_row)
{
	const Site *site = path->site;
	List *positions = list_copy(path->takeover.columns);
	List *targets = NIL;
	ListCell *lc;

	if (rte->funcordinality)
		positions = lappend_int(positions, list_length(site->vars) - 1);
	foreach(lc, positions)
		targets =
			append_target(targets, copyObject(list_nth(site->vars, lfirst_int(lc))),
						  strVal(list_nth(rte->eref->colnames, lfirst_int(lc))));
	if (with_whole_row)
		targets = append_target(targets,
								makeWholeRowVar(rte, (int) site->rel->relid, 0, false),
								rte->eref->aliasname);
	return targets;
}

static Plan *
create_plan(PlannerInfo *root, RelOptInfo *rel, CustomPath *chosen, List *targets,
			List *clauses, List *children)
{
	const RoundsPath *path = (const RoundsPath *) chosen;
	const Takeover *takeover = &path->takeover;
	RangeTblEntry *rte = root->simple_rte_array[rel->relid];
	List *quals =
		extract_actual_clauses(list_difference_ptr(clauses, takeover->clauses), false);
	CustomScan *scan =
		make_rounds_scan(chosen->custom_private, takeover->arguments,
						 list_length(takeover->columns), rte->funcordinality);

	scan->scan.plan.targetlist = targets;
	scan->scan.plan.qual = quals;
	scan->custom_scan_tlist = scan_target_list(
		path, rte, needs_whole_row(path->site, list_concat_copy(targets, quals)));
	add_to_statement(root, chosen->custom_private);
	return &scan->scan.plan;
}

static const CustomPathMethods path_methods = {.CustomName = SCAN_NAME,
											   .PlanCustomPath = create_plan};

static void
estimate_cost(RoundsPath *rounds, const Program *program, List *staying)
{
	const Site *site = rounds->site;
	Path *path = &rounds->path.path;
	QualCost tests;

	cost_qual_eval(&tests, staying, site->root);
	rounds->tuples = clamp_row_est(program->result->rows);
	path->rows =
		clamp_row_est(rounds->tuples * clauselist_selectivity(site->root, staying,
															  (int) site->rel->relid,
															  JOIN_INNER, NULL));
	path->startup_cost = tests.startup + rounds_cost(program);
	path->total_cost =
		path->startup_cost + rounds->tuples * (cpu_tuple_cost + tests.per_tuple);
}

/* clauses are all that its rows must satisfy. */
static RoundsPath *
make_path(const Site *site, const List *clauses, Takeover takeover)
{
	RoundsPath *rounds = (RoundsPath *) newNode(sizeof(RoundsPath), T_CustomPath);
	CustomPath *path = &rounds->path;
	Program *program = plan_call(site->root, site->call, site->query,
								 takeover.narrowing, &path->custom_private);

	rounds->site = site;
	rounds->takeover = takeover;
	path->path.pathtype = T_CustomScan;
	path->path.parent = site->rel;
	path->path.pathtarget = site->rel->reltarget;
	path->path.pathkeys = takeover.pathkeys;
	path->flags = CUSTOMPATH_SUPPORT_PROJECTION;
	path->methods = &path_methods;
	estimate_cost(rounds, program, list_difference_ptr(clauses, takeover.clauses));
	return rounds;
}

/* EvalPlanQual tests a marked row against newer ones, by the clauses that stayed. */
static Timing
latest_timing(const Site *site)
{
	if (site->root->rowMarks != NIL)
		return KNOWN_AT_START;
	return planning_depth() < LEVELS_WITH_CHOICES ? KNOWN_AT_RESCAN
												  : KNOWN_AT_FIRST_ROW;
}

/*
 * In a correlated subquery, the choice is between a run for each outer row, and one run
 * whose rows are tested for each.  Nobody knows how many those are.
 */
static RoundsPath *
make_plain_path(const Site *site)
{
	const List *clauses = site->rel->baserestrictinfo;
	Takeover takeover = take_from_outer(site, clauses, latest_timing(site));
	RoundsPath *each = make_path(site, clauses, takeover);
	RoundsPath *once;
	const Path *rereading;

	if (takeover.timing != KNOWN_AT_RESCAN)
		return each;
	once = make_path(site, clauses, take_from_outer(site, clauses, KNOWN_AT_FIRST_ROW));
	rereading = &once->path.path;
	return each->path.path.total_cost < rereading->total_cost - rereading->startup_cost
			   ? each
			   : once;
}

/* ------------------------------------------------- a run for each row of a join */

static bool
is_this_var(PlannerInfo *root, RelOptInfo *rel, EquivalenceClass *class,
			EquivalenceMember *member, void *var)
{
	return equal(strip_relabels(member->em_expr), var);
}

/* Of RestrictInfo: those that could be tested at the site, given other rows. */
static List *
join_clauses(const Site *site)
{
	RelOptInfo *rel = site->rel;
	List *clauses = NIL;
	ListCell *lc;

	foreach(lc, rel->has_eclass_joins ? site->vars : NIL)
		clauses = list_concat(clauses, generate_implied_equalities_for_column(
										   site->root, rel, is_this_var, lfirst(lc),
										   rel->lateral_referencers));
	foreach(lc, rel->joininfo)
		if (join_clause_is_movable_to(lfirst(lc), rel))
			clauses = lappend(clauses, lfirst(lc));
	return clauses;
}

/* Of ParamPathInfo. */
static List *
parameterizations(const Site *site)
{
	List *found = NIL;
	ListCell *lc;

	foreach(lc, join_clauses(site))
	{
		Relids others = bms_difference(lfirst_node(RestrictInfo, lc)->clause_relids,
									   site->rel->relids);

		if (!bms_is_empty(others) && list_length(found) < MAX_PARAMETERIZED_PATHS)
			found = list_append_unique_ptr(
				found, get_baserel_parampathinfo(site->root, site->rel, others));
	}
	return found;
}

static void
add_parameterized_path(const Site *site, ParamPathInfo *outer, Cost bound)
{
	List *clauses = list_concat_copy(site->rel->baserestrictinfo, outer->ppi_clauses);
	Takeover takeover = take_from_outer(site, clauses, KNOWN_AT_RESCAN);
	Path *path;

	if (takeover.timing != KNOWN_AT_RESCAN)
		return;
	path = &make_path(site, clauses, takeover)->path.path;
	if (path->total_cost > bound)
		return;
	path->param_info = outer;
	path->rows = outer->ppi_rows = Min(path->rows, site->rel->rows);
	add_path(site->rel, path);
}

/* ---------------------------------------------------------------- the hook */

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

static void
set_paths(PlannerInfo *root, RelOptInfo *rel, RangeTblEntry *rte, FuncExpr *call)
{
	Site *site = palloc(sizeof(Site));
	RoundsPath *plain;
	Cost bound;
	ListCell *lc;

	*site = (Site){root, rel, call, bind_call(root, call)};
	expand_entry(rte, (int) rel->relid, NULL, &site->vars);
	check_old_view(rte, call, site->query->columns);
	plain = make_plain_path(site);
	rel->tuples = plain->tuples;
	rel->rows = plain->path.path.rows;
	rel->pathlist = list_make1(plain);
	bound = plain->path.path.total_cost / PROBE_ADVANTAGE;
	if (bound > RUN_COST && latest_timing(site) == KNOWN_AT_RESCAN &&
		rel->reloptkind == RELOPT_BASEREL)
		foreach(lc, parameterizations(site))
			add_parameterized_path(site, lfirst(lc), bound);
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
		set_paths(root, rel, rte, call);
	if (next_pathlist_hook)
		next_pathlist_hook(root, rel, rti, rte);
}

void
install_path_hook(void)
{
	next_pathlist_hook = set_rel_pathlist_hook;
	set_rel_pathlist_hook = replace_function_scan;
}
