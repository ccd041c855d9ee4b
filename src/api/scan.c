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
#include "utils/lsyscache.h"

#include "api/api.h"
#include "api/planned.h"
#include "machine/parameters.h"
#include "show/show.h"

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

static TupleDesc
first_columns(const CustomScan *scan, int count)
{
	return ExecTypeFromTL(list_truncate(list_copy(scan->custom_scan_tlist), count));
}

/* Workers get copies, so no value may point into a table or be an expanded object. */
static ParamListInfo
evaluate_arguments(PlanState *node, const List *arguments)
{
	ParamListInfo values = makeParamList(list_length(arguments));
	ListCell *lc;

	foreach(lc, arguments)
	{
		ParamExternData *value = &values->params[foreach_current_index(lc)];

		value->ptype = exprType(lfirst(lc));
		value->pflags = PARAM_FLAG_CONST;
		value->value = ExecEvalExpr(ExecInitExpr(lfirst(lc), node),
									node->ps_ExprContext, &value->isnull);
		if (!value->isnull && get_typlen(value->ptype) == -1)
			value->value = PointerGetDatum(PG_DETOAST_DATUM_COPY(value->value));
	}
	return values;
}

static void
begin_scan(CustomScanState *node, EState *estate, int eflags)
{
	RoundsState *state = (RoundsState *) node;
	const CustomScan *scan = castNode(CustomScan, node->ss.ps.plan);
	const List *widths = list_nth(scan->custom_private, PRIVATE_WIDTHS);

	state->program = start_planned(list_nth(scan->custom_private, PRIVATE_PLANNED));
	if (scan->custom_exprs != NIL && !(eflags & EXEC_FLAG_EXPLAIN_GENERIC))
		set_parameters(state->program,
					   evaluate_arguments(&node->ss.ps, scan->custom_exprs));
	if (eflags & EXEC_FLAG_EXPLAIN_ONLY)
		check_program(state->program, eflags & EXEC_FLAG_EXPLAIN_GENERIC);
	else
		state->opened = open_program(state->program);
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

/* All rounds are over before the first row. */
Cost
rounds_cost(const Program *program)
{
	Cost cost = 0;
	ListCell *lc;

	foreach(lc, program->streams)
		cost += cpu_tuple_cost * ((Stream *) lfirst(lc))->rows;
	return cost;
}

void
install_scan(void)
{
	RegisterCustomScanMethods(&scan_methods);
}
