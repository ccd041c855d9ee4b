/*
 * scan.c
 *	  The CustomScan that runs a planned Program.
 *
 * A FunctionScan copies every row into a tuplestore, which can cost as much as
 * the rounds did.  This node hands them over from where the last round left
 * them, and shows the rounds in EXPLAIN.
 */
#include "postgres.h"

#include "funcapi.h"
#include "miscadmin.h"
#include "nodes/extensible.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/ruleutils.h"

#include "api/api.h"
#include "api/planned.h"
#include "machine/codec.h"
#include "machine/parameters.h"
#include "show/show.h"

/*
 * The scan tuple has the function's columns that are used, then its ordinality if that
 * was asked for, and then the whole row of those, if anything refers to it.
 */
enum
{
	PRIVATE_PLANNED,
	PRIVATE_WIDTHS /* up to the ordinality, and up to the whole row */
};

/*
 * For arguments that are not known when the statement starts.  A copy of the program
 * with NULLs for those has the privileges checked, and holds the tables.  Each set of
 * values then gets a copy of its own.
 */
typedef struct Rerun
{
	List *program; /* as nodes */
	Oid opener;
	MemoryContext context; /* of the run and its program */
	ParamListInfo values;
} Rerun;

typedef struct RoundsState
{
	CustomScanState scan;
	Program *program;
	List *opened; /* of Leaf */
	RowReader *reader;
	List *arguments;	   /* of ExprState */
	Rerun *rerun;		   /* or NULL */
	Run *run;			   /* NULL until the first row is wanted */
	bool is_current;	   /* is there a run, for the arguments as they are now? */
	QueryDesc *understudy; /* PostgreSQL's own plan, if that has stepped in */

	int nfunction_columns;
	bool ordinality;
	int64 ordinal;
	TupleTableSlot *whole_row; /* or NULL */
} RoundsState;

static TupleDesc
first_columns(const CustomScan *scan, int count)
{
	return ExecTypeFromTL(list_truncate(list_copy(scan->custom_scan_tlist), count));
}

static void
begin_run(RoundsState *state, Program *program)
{
	const RunCounters *counters;

	state->run = start_run(program);
	counters = run_counters(state->run);
	count_workers(state->scan.ss.ps.state, counters->workers_planned,
				  counters->workers_launched);
}

/* ------------------------------------------------------------------ arguments */

bool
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

/* Workers get copies, so no value may point into a table or be an expanded object. */
static Datum
copy_argument(Datum value, Oid type)
{
	int16 length;
	bool by_value;

	get_typlenbyval(type, &length, &by_value);
	return length == -1 ? PointerGetDatum(PG_DETOAST_DATUM_COPY(value))
						: datumCopy(value, by_value, length);
}

static ParamListInfo
first_values(const RoundsState *state)
{
	ParamListInfo values = makeParamList(list_length(state->arguments));
	ListCell *lc;

	foreach(lc, state->arguments)
	{
		Node *argument = (Node *) lfirst_node(ExprState, lc)->expr;
		ParamExternData *value = &values->params[foreach_current_index(lc)];

		*value = (ParamExternData){
			.isnull = true, .pflags = PARAM_FLAG_CONST, .ptype = exprType(argument)};
		if (!changes_during_run(argument, NULL))
			value->value = ExecEvalExpr(lfirst(lc), state->scan.ss.ps.ps_ExprContext,
										&value->isnull);
		if (!value->isnull)
			value->value = copy_argument(value->value, value->ptype);
	}
	return values;
}

/* ---------------------------------------------------------------------- reruns */

static Rerun *
make_rerun(Program *program)
{
	Rerun *rerun = palloc0(sizeof(Rerun));

	rerun->program = program_to_nodes(program);
	rerun->opener = GetUserId();
	rerun->context = AllocSetContextCreate(CurrentMemoryContext, "dsquery rerun",
										   ALLOCSET_DEFAULT_SIZES);
	return rerun;
}

static bool
is_same_value(const ParamExternData *old, Datum value, bool isnull)
{
	int16 length;
	bool by_value;

	if (old->isnull || isnull)
		return old->isnull == isnull;
	get_typlenbyval(old->ptype, &length, &by_value);
	return datum_image_eq(old->value, value, by_value, length);
}

/* Brings the late ones up to date, and says whether any has changed. */
static bool
update_values(RoundsState *state)
{
	ParamListInfo values = state->rerun->values;
	bool changed = false;
	ListCell *lc;

	foreach(lc, state->arguments)
	{
		ParamExternData *old = &values->params[foreach_current_index(lc)];
		bool isnull;
		Datum value;

		if (!changes_during_run((Node *) lfirst_node(ExprState, lc)->expr, NULL))
			continue;
		value = ExecEvalExprSwitchContext(lfirst(lc), state->scan.ss.ps.ps_ExprContext,
										  &isnull);
		if (is_same_value(old, value, isnull))
			continue;
		if (!old->isnull && !get_typbyval(old->ptype))
			pfree(DatumGetPointer(old->value));
		old->value = isnull ? 0 : copy_argument(value, old->ptype);
		old->isnull = isnull;
		changed = true;
	}
	return changed;
}

/* Whoever fetches from a cursor reads with the privileges of whoever opened it. */
static List *
open_as(Program *program, Oid opener)
{
	Oid user;
	int restrictions;
	List *opened;

	GetUserIdAndSecContext(&user, &restrictions);
	SetUserIdAndSecContext(opener, restrictions | SECURITY_LOCAL_USERID_CHANGE);
	opened = open_program(program);
	SetUserIdAndSecContext(user, restrictions);
	return opened;
}

static void
run_again(RoundsState *state)
{
	Rerun *rerun = state->rerun;
	MemoryContext caller = MemoryContextSwitchTo(rerun->context);
	Program *program;
	List *opened;

	if (state->run)
		run_end(state->run);
	state->run = NULL;
	MemoryContextReset(rerun->context);
	program = program_from_nodes(rerun->program);
	set_parameters(program, rerun->values);
	opened = open_as(program, rerun->opener);
	begin_run(state, program);
	close_leaves(opened);
	MemoryContextSwitchTo(caller);
}

/* -------------------------------------------------------------- the understudy */

static TupleTableSlot *
next_native_row(PlanState *node)
{
	const QueryDesc *query = ((RoundsState *) node)->understudy;
	EState *estate = query->estate;
	MemoryContext caller = MemoryContextSwitchTo(estate->es_query_cxt);
	TupleTableSlot *slot;

	ResetPerTupleExprContext(estate);
	slot = ExecProcNode(query->planstate);
	if (estate->es_junkFilter && !TupIsNull(slot))
		slot = ExecFilterJunk(estate->es_junkFilter, slot);
	MemoryContextSwitchTo(caller);
	return slot;
}

static void
start_understudy(RoundsState *state, PlannedStmt *native)
{
	EState *estate = state->scan.ss.ps.state;
	MemoryContext caller = MemoryContextSwitchTo(estate->es_query_cxt);

	state->understudy = CreateQueryDesc(
		native, estate->es_sourceText, estate->es_snapshot, InvalidSnapshot,
		None_Receiver, estate->es_param_list_info, estate->es_queryEnv, 0);
	standard_ExecutorStart(state->understudy, EXEC_FLAG_SKIP_TRIGGERS);
	ExecSetExecProcNode(&state->scan.ss.ps, next_native_row);
	MemoryContextSwitchTo(caller);
}

static void
end_understudy(QueryDesc *query)
{
	ExecShutdownNode(query->planstate);
	standard_ExecutorFinish(query);
	standard_ExecutorEnd(query);
	FreeQueryDesc(query);
}

/* -------------------------------------------------------------------- the node */

static void
open_at_start(RoundsState *state, int eflags)
{
	Rerun *rerun = state->rerun;
	Program *program = rerun ? program_from_nodes(rerun->program) : state->program;

	if (state->arguments != NIL && !(eflags & EXEC_FLAG_EXPLAIN_GENERIC))
		set_parameters(program, first_values(state));
	if (rerun)
		rerun->values = copyParamList(program->parameters);
	if (eflags & (EXEC_FLAG_EXPLAIN_ONLY | EXEC_FLAG_WITH_NO_DATA))
		check_program(program,
					  eflags & (EXEC_FLAG_EXPLAIN_GENERIC | EXEC_FLAG_WITH_NO_DATA));
	else
		state->opened = open_program(program);
}

static void
begin_scan(CustomScanState *node, EState *estate, int eflags)
{
	RoundsState *state = (RoundsState *) node;
	const CustomScan *scan = castNode(CustomScan, node->ss.ps.plan);
	const List *widths = list_nth(scan->custom_private, PRIVATE_WIDTHS);

	state->program = start_planned(list_nth(scan->custom_private, PRIVATE_PLANNED));
	state->arguments = ExecInitExprList(scan->custom_exprs, &node->ss.ps);
	if (changes_during_run((Node *) scan->custom_exprs, NULL))
		state->rerun = make_rerun(state->program);
	open_at_start(state, eflags);
	state->nfunction_columns = linitial_int(widths);
	state->ordinality = lsecond_int(widths) > linitial_int(widths);
	state->reader = make_row_reader(program_columns(state->program),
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

	if (state->rerun == NULL)
		begin_run(state, state->program);
	else if (update_values(state) || state->run == NULL)
		run_again(state);
	state->is_current = true;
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

	if (unlikely(!state->is_current))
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
	if (state->rerun)
		state->is_current = false;
	state->ordinal = 0;
	ExecScanReScan(&node->ss);
}

static void
end_scan(CustomScanState *node)
{
	RoundsState *state = (RoundsState *) node;

	if (state->run)
		run_end(state->run);
	if (state->understudy)
		end_understudy(state->understudy);
	close_leaves(state->opened);
}

/* The rounds show these as $1, $2, ... */
static void
explain_arguments(const CustomScan *scan, List *ancestors, ExplainState *es)
{
	List *context = set_deparse_context_plan(es->deparse_cxt, (Plan *) scan, ancestors);
	List *texts = NIL;
	ListCell *lc;

	foreach(lc, scan->custom_exprs)
		texts = lappend(texts,
						psprintf("$%d = %s", foreach_current_index(lc) + 1,
								 deparse_expression(lfirst(lc), context, true, false)));
	ExplainPropertyList("Arguments", texts, es);
}

static void
explain_scan(CustomScanState *node, List *ancestors, ExplainState *es)
{
	RoundsState *state = (RoundsState *) node;
	char *shown =
		show_text(state->program, state->run ? run_counters(state->run) : NULL);

	if (state->understudy)
	{
		ExplainPropertyText("Left to PostgreSQL", "only the first rows were asked for",
							es);
		return;
	}
	if (state->rerun)
		explain_arguments(castNode(CustomScan, node->ss.ps.plan), ancestors, es);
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

/*
 * It lacks its target lists.  width and ordinality are those of the call's FROM item.
 */
CustomScan *
make_rounds_scan(List *planned, List *arguments, int width, bool ordinality)
{
	CustomScan *scan = makeNode(CustomScan);

	scan->custom_exprs = arguments;
	scan->custom_private =
		list_make2(planned, list_make2_int(width, width + ordinality));
	scan->flags = CUSTOMPATH_SUPPORT_PROJECTION;
	scan->methods = &scan_methods;
	return scan;
}

void
expect_rows(CustomScanState *node, uint64 nrows)
{
	RoundsState *state = (RoundsState *) node;
	const CustomScan *scan = castNode(CustomScan, node->ss.ps.plan);
	PlannedStmt *native;

	if (node->methods != &exec_methods || state->run || state->understudy)
		return;
	native = understudy_for(list_nth(scan->custom_private, PRIVATE_PLANNED), nrows);
	if (native)
		start_understudy(state, native);
}

/* All rounds are over before the first row. */
Cost
rounds_cost(const Program *program)
{
	RunCost cost = forecast_run(program, current_run_options());

	return RUN_COST + cost.serial + cost.shared;
}

void
install_scan(void)
{
	RegisterCustomScanMethods(&scan_methods);
}
