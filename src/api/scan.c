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
#include "funcapi.h"
#include "miscadmin.h"
#include "nodes/extensible.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"
#include "parser/parse_relation.h"

#include "api/api.h"
#include "api/calls.h"
#include "api/planned.h"
#include "show/show.h"

#define SCAN_NAME "dsquery"

/*
 * The scan tuple has the function's columns, then its ordinality if that was asked
 * for, and then the whole row of those, if anything refers to it.
 */
enum
{
	PRIVATE_PLANNED,
	PRIVATE_WIDTHS /* up to the ordinality, and up to the whole row */
};

typedef struct RoundsState
{
	CustomScanState scan;
	Program *program;
	List *opened; /* of Leaf */
	RowReader *reader;
	Run *run; /* NULL until the first row is wanted */

	int nfunction_columns;
	bool ordinality;
	int64 ordinal;
	TupleTableSlot *whole_row; /* or NULL */
} RoundsState;

static set_rel_pathlist_hook_type next_pathlist_hook;

/* -------------------------------------------------------------- execution */

static TupleDesc
first_columns(const CustomScan *scan, int count)
{
	return ExecTypeFromTL(list_truncate(list_copy(scan->custom_scan_tlist), count));
}

static void
begin_scan(CustomScanState *node, EState *estate, int eflags)
{
	RoundsState *state = (RoundsState *) node;
	const CustomScan *scan = castNode(CustomScan, node->ss.ps.plan);
	const List *widths = list_nth(scan->custom_private, PRIVATE_WIDTHS);

	state->program = start_call(list_nth(scan->custom_private, PRIVATE_PLANNED));
	if (eflags & EXEC_FLAG_EXPLAIN_ONLY)
		check_program(state->program);
	else
		state->opened = open_program(state->program);
	state->nfunction_columns = linitial_int(widths);
	state->ordinality = lsecond_int(widths) > linitial_int(widths);
	state->reader = make_row_reader(state->program->result->columns,
									first_columns(scan, state->nfunction_columns));
	if (list_length(scan->custom_scan_tlist) > lsecond_int(widths))
		state->whole_row = ExecInitExtraTupleSlot(
			estate, BlessTupleDesc(first_columns(scan, lsecond_int(widths))),
			&TTSOpsVirtual);
}

static pg_noinline void
run_rounds(RoundsState *state)
{
	MemoryContext caller = MemoryContextSwitchTo(state->scan.ss.ps.state->es_query_cxt);

	state->run = start_run(state->program);
	MemoryContextSwitchTo(caller);
}

static void
add_whole_row(RoundsState *state, TupleTableSlot *slot)
{
	TupleDesc desc = state->whole_row->tts_tupleDescriptor;
	MemoryContext caller =
		MemoryContextSwitchTo(state->scan.ss.ps.ps_ExprContext->ecxt_per_tuple_memory);

	slot->tts_values[desc->natts] =
		HeapTupleGetDatum(heap_form_tuple(desc, slot->tts_values, slot->tts_isnull));
	slot->tts_isnull[desc->natts] = false;
	MemoryContextSwitchTo(caller);
}

static inline TupleTableSlot *
next_row(ScanState *node)
{
	RoundsState *state = (RoundsState *) node;
	TupleTableSlot *slot = node->ss_ScanTupleSlot;

	if (unlikely(state->run == NULL))
		run_rounds(state);
	if (!read_row(state->reader, state->run, slot))
		return slot;
	if (state->ordinality)
	{
		slot->tts_values[state->nfunction_columns] = Int64GetDatum(++state->ordinal);
		slot->tts_isnull[state->nfunction_columns] = false;
	}
	if (state->whole_row)
		add_whole_row(state, slot);
	return slot;
}

/* The one row that the statement had taken from us, once. */
static void
fetch_marked_row(RoundsState *state, EPQState *recheck, int relid)
{
	TupleTableSlot *slot = ExecClearTuple(state->scan.ss.ss_ScanTupleSlot);
	TupleTableSlot *marked = state->whole_row;
	int width = marked->tts_tupleDescriptor->natts;

	if (recheck->relsubs_done[relid - 1])
		return;
	recheck->relsubs_done[relid - 1] = true;
	if (!EvalPlanQualFetchRowMark(recheck, relid, marked))
		return;
	memcpy(slot->tts_values, marked->tts_values, sizeof(Datum) * width);
	memcpy(slot->tts_isnull, marked->tts_isnull, sizeof(bool) * width);
	add_whole_row(state, ExecStoreVirtualTuple(slot));
}

/*
 * Under EvalPlanQual, ExecScan takes a node without a scanrelid for a join that was
 * pushed down, and leaves it to this to fill the slot.  We do as a FunctionScan would:
 * without a row mark, as in an arm of UNION ALL, that is to give all rows again.
 */
static bool
recheck_row(ScanState *node, TupleTableSlot *slot)
{
	EPQState *recheck = node->ps.state->es_epq_active;
	int relid =
		bms_singleton_member(castNode(CustomScan, node->ps.plan)->custom_relids);

	if (recheck->relsubs_rowmark[relid - 1])
		fetch_marked_row((RoundsState *) node, recheck, relid);
	else
		next_row(node);
	return !TupIsNull(slot);
}

static TupleTableSlot *
exec_scan(CustomScanState *node)
{
	if (node->ss.ps.qual == NULL && node->ss.ps.ps_ProjInfo == NULL &&
		((RoundsState *) node)->whole_row == NULL)
		return next_row(&node->ss);
	return ExecScan(&node->ss, next_row, recheck_row);
}

static void
rescan(CustomScanState *node)
{
	RoundsState *state = (RoundsState *) node;

	if (state->run)
		run_rewind(state->run);
	state->ordinal = 0;
	ExecScanReScan(&node->ss);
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
	CustomScan *scan = makeNode(CustomScan);

	scan->scan.plan.targetlist = targets;
	scan->scan.plan.qual = extract_actual_clauses(clauses, false);
	scan->custom_scan_tlist = scan_target_list(
		rte, (int) rel->relid, needs_whole_row(rel, targets, scan->scan.plan.qual));
	scan->custom_private = list_make2(
		path->custom_private, list_make2_int(width, width + rte->funcordinality));
	scan->flags = path->flags;
	scan->methods = &scan_methods;
	add_to_statement(root, path->custom_private);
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

	if (list_length(rte->functions) != 1)
		return NULL;
	call = (FuncExpr *) linitial_node(RangeTblFunction, rte->functions)->funcexpr;
	if (!IsA(call, FuncExpr) || !function_is(call->funcid, "ds_rows", ds_rows))
		return NULL;
	foreach(lc, call->args)
		if (!IsA(lfirst(lc), Const))
			return NULL;
	return linitial_node(Const, call->args)->constisnull ? NULL : call;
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

/*
 * A view that version 0.1.0 made of ds_eval does not keep its tables' columns from
 * changing their types, and the column list would cast them back, perhaps by rounding.
 */
static void
check_old_view(const RangeTblEntry *rte, const FuncExpr *call, const List *columns)
{
	const RangeTblFunction *function = linitial(rte->functions);

	if (call->location >= 0 || !is_variadic_call(call) || rte->alias == NULL ||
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
	Program *program = plan_call(root, call, &path->custom_private);

	check_old_view(rte, call, program->result->columns);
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
	call = constant_call(rte);
	if (call && !IS_DUMMY_REL(rel) && bms_is_empty(rel->lateral_relids))
		rel->pathlist = list_make1(make_path(root, rel, rte, call));
	if (next_pathlist_hook)
		next_pathlist_hook(root, rel, rti, rte);
}

void
install_scan(void)
{
	RegisterCustomScanMethods(&scan_methods);
	next_pathlist_hook = set_rel_pathlist_hook;
	set_rel_pathlist_hook = replace_function_scan;
}
