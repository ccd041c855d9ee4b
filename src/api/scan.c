/*
 * scan.c
 *	  The CustomScan that stands in for ds_rows in FROM.
 *
 * A FunctionScan copies every row into a tuplestore, which can cost as much as
 * the rounds did.  This node hands them over from where the last round left
 * them, and shows the rounds in EXPLAIN.  It serves constant arguments only.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "miscadmin.h"
#include "nodes/extensible.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"

#include "api/api.h"
#include "show/show.h"

#define SCAN_NAME "dsquery"

SQL_FUNCTION(ds_rows_support);

/*
 * The Program that the planner made for its estimates.  A plan that runs at
 * once runs this Program.  One that is kept for later is always a copy, and a
 * copy is left empty, so that each execution compiles for itself.
 */
typedef struct FreshProgram
{
	ExtensibleNode node;
	List *columns;
	Program *program;
} FreshProgram;

typedef struct RoundsState
{
	CustomScanState scan;
	Program *program;
	List *opened; /* of Leaf */
	RowReader *reader;
	Run *run; /* NULL until the first row is wanted */
} RoundsState;

static set_rel_pathlist_hook_type next_pathlist_hook;

static void
compile_call(const FuncExpr *call, FreshProgram *fresh)
{
	NullableDatum args[FUNC_MAX_ARGS];
	Oid types[FUNC_MAX_ARGS];
	BoundQuery *query;
	ListCell *lc;

	foreach(lc, call->args)
	{
		Const *arg = lfirst_node(Const, lc);

		args[foreach_current_index(lc)] =
			(NullableDatum){arg->constvalue, arg->constisnull};
		types[foreach_current_index(lc)] = arg->consttype;
	}
	query = bind_arguments(list_length(call->args), args, types);
	fresh->columns = query->columns;
	fresh->program = compile_query(query);
}

/* -------------------------------------------------------------- execution */

static void
begin_scan(CustomScanState *node, EState *estate, int eflags)
{
	RoundsState *state = (RoundsState *) node;
	List *private = castNode(CustomScan, node->ss.ps.plan)->custom_private;
	FuncExpr *call = linitial(private);
	FreshProgram fresh = *(FreshProgram *) lsecond(private);

	check_execute_privilege(call->funcid);
	if (fresh.program == NULL)
		compile_call(call, &fresh);
	state->program = fresh.program;
	state->opened = open_program(fresh.program);
	state->reader =
		make_row_reader(fresh.columns, node->ss.ss_ScanTupleSlot->tts_tupleDescriptor);
}

static pg_noinline void
run_rounds(RoundsState *state)
{
	MemoryContext caller = MemoryContextSwitchTo(state->scan.ss.ps.state->es_query_cxt);

	state->run = start_run(state->program);
	MemoryContextSwitchTo(caller);
}

static TupleTableSlot *
next_row(ScanState *node)
{
	RoundsState *state = (RoundsState *) node;

	if (unlikely(state->run == NULL))
		run_rounds(state);
	read_row(state->reader, state->run, node->ss_ScanTupleSlot);
	return node->ss_ScanTupleSlot;
}

/* Never asked: a row mark needs the whole row, which leaves us the FunctionScan. */
static bool
recheck_row(ScanState *node, TupleTableSlot *slot)
{
	return true;
}

static TupleTableSlot *
exec_scan(CustomScanState *node)
{
	if (node->ss.ps.qual == NULL && node->ss.ps.ps_ProjInfo == NULL)
		return next_row(&node->ss);
	return ExecScan(&node->ss, next_row, recheck_row);
}

static void
rescan(CustomScanState *node)
{
	RoundsState *state = (RoundsState *) node;

	if (state->run)
		run_rewind(state->run);
}

static void
end_scan(CustomScanState *node)
{
	RoundsState *state = (RoundsState *) node;

	if (state->run)
		run_end(state->run);
	close_leaves(state->opened);
}

static void
explain_scan(CustomScanState *node, List *ancestors, ExplainState *es)
{
	RoundsState *state = (RoundsState *) node;
	char *shown =
		show_text(state->program, state->run ? run_counters(state->run) : NULL);

	if (es->format != EXPLAIN_FORMAT_TEXT)
	{
		ExplainPropertyText("Rounds", shown, es);
		return;
	}
	for (char *end; (end = strchr(shown, '\n')) != NULL; shown = end + 1)
	{
		appendStringInfoSpaces(es->str, es->indent * 2);
		appendBinaryStringInfo(es->str, shown, (int) (end + 1 - shown));
	}
}

static const CustomExecMethods exec_methods = {.CustomName = SCAN_NAME,
											   .BeginCustomScan = begin_scan,
											   .ExecCustomScan = exec_scan,
											   .EndCustomScan = end_scan,
											   .ReScanCustomScan = rescan,
											   .ExplainCustomScan = explain_scan};

static Node *
create_state(CustomScan *scan)
{
	RoundsState *state =
		(RoundsState *) newNode(sizeof(RoundsState), T_CustomScanState);

	state->scan.methods = &exec_methods;
	return (Node *) state;
}

static const CustomScanMethods scan_methods = {SCAN_NAME, create_state};

/* --------------------------------------------------------------- planning */

static List *
scan_target_list(Index relid, const RangeTblFunction *function)
{
	List *targets = NIL;

	for (int i = 0; i < function->funccolcount; i++)
	{
		AttrNumber attnum = (AttrNumber) (i + 1);
		Var *var = makeVar((int) relid, attnum, list_nth_oid(function->funccoltypes, i),
						   list_nth_int(function->funccoltypmods, i),
						   list_nth_oid(function->funccolcollations, i), 0);

		targets = lappend(targets, makeTargetEntry((Expr *) var, attnum, NULL, false));
	}
	return targets;
}

static Plan *
create_plan(PlannerInfo *root, RelOptInfo *rel, CustomPath *path, List *targets,
			List *clauses, List *children)
{
	RangeTblEntry *rte = root->simple_rte_array[rel->relid];
	CustomScan *scan = makeNode(CustomScan);

	scan->scan.plan.targetlist = targets;
	scan->scan.plan.qual = extract_actual_clauses(clauses, false);
	scan->custom_scan_tlist = scan_target_list(rel->relid, linitial(rte->functions));
	scan->custom_private = path->custom_private;
	scan->flags = path->flags;
	scan->methods = &scan_methods;
	return &scan->scan.plan;
}

static const CustomPathMethods path_methods = {.CustomName = SCAN_NAME,
											   .PlanCustomPath = create_plan};

/* The call of ds_rows that is all of this FROM item, if its arguments are constant. */
static FuncExpr *
constant_call(const RangeTblEntry *rte)
{
	FuncExpr *call;
	ListCell *lc;

	if (rte->rtekind != RTE_FUNCTION || rte->funcordinality ||
		list_length(rte->functions) != 1)
		return NULL;
	call = (FuncExpr *) linitial_node(RangeTblFunction, rte->functions)->funcexpr;
	if (!IsA(call, FuncExpr) || !function_is(call->funcid, "ds_rows", ds_rows))
		return NULL;
	foreach(lc, call->args)
		if (!IsA(lfirst(lc), Const))
			return NULL;
	return linitial_node(Const, call->args)->constisnull ? NULL : call;
}

static bool
needs_whole_row(const RelOptInfo *rel)
{
	Bitmapset *used = NULL;

	pull_varattnos((Node *) rel->reltarget->exprs, rel->relid, &used);
	pull_varattnos((Node *) extract_actual_clauses(rel->baserestrictinfo, false),
				   rel->relid, &used);
	return bms_is_member(InvalidAttrNumber - FirstLowInvalidHeapAttributeNumber, used);
}

/* All rounds are over before the first row. */
static void
estimate_cost(Path *path, const Program *program)
{
	RelOptInfo *rel = path->parent;
	ListCell *lc;

	path->rows = rel->rows;
	path->startup_cost = rel->baserestrictcost.startup;
	foreach(lc, program->streams)
		path->startup_cost += cpu_tuple_cost * ((Stream *) lfirst(lc))->rows;
	path->total_cost = path->startup_cost +
					   rel->tuples * (cpu_tuple_cost + rel->baserestrictcost.per_tuple);
}

static Path *
make_path(PlannerInfo *root, RelOptInfo *rel, FuncExpr *call)
{
	CustomPath *path = makeNode(CustomPath);
	FreshProgram *fresh =
		(FreshProgram *) newNode(sizeof(FreshProgram), T_ExtensibleNode);

	fresh->node.extnodename = SCAN_NAME;
	compile_call(call, fresh);
	rel->tuples = clamp_row_est(fresh->program->result->rows);
	set_baserel_size_estimates(root, rel);

	path->path.pathtype = T_CustomScan;
	path->path.parent = rel;
	path->path.pathtarget = rel->reltarget;
	path->flags = CUSTOMPATH_SUPPORT_PROJECTION;
	path->custom_private = list_make2(call, fresh);
	path->methods = &path_methods;
	estimate_cost(&path->path, fresh->program);
	return &path->path;
}

static void
replace_function_scan(PlannerInfo *root, RelOptInfo *rel, Index rti, RangeTblEntry *rte)
{
	FuncExpr *call = constant_call(rte);

	if (call && !IS_DUMMY_REL(rel) && bms_is_empty(rel->lateral_relids) &&
		!needs_whole_row(rel))
		rel->pathlist = list_make1(make_path(root, rel, call));
	if (next_pathlist_hook)
		next_pathlist_hook(root, rel, rti, rte);
}

/* Has no advice.  To ask for it, the planner must load us, in time for the hook. */
Datum
ds_rows_support(PG_FUNCTION_ARGS)
{
	PG_RETURN_POINTER(NULL);
}

/* ------------------------------------------- a FreshProgram does not travel */

static void
copy_nothing(ExtensibleNode *copy, const ExtensibleNode *original)
{
}

static bool
compare_nothing(const ExtensibleNode *a, const ExtensibleNode *b)
{
	return true;
}

static void
write_nothing(StringInfo text, const ExtensibleNode *node)
{
}

static void
read_nothing(ExtensibleNode *node)
{
}

static const ExtensibleNodeMethods fresh_program_methods = {
	SCAN_NAME,		 sizeof(FreshProgram), copy_nothing,
	compare_nothing, write_nothing,		   read_nothing};

void
install_scan(void)
{
	RegisterExtensibleNodeMethods(&fresh_program_methods);
	RegisterCustomScanMethods(&scan_methods);
	next_pathlist_hook = set_rel_pathlist_hook;
	set_rel_pathlist_hook = replace_function_scan;
}
