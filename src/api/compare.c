/*
 * compare.c
 *	  ds_compare: runs both sides, once for their rows and then for their times.
 *
 * Either text may be a stranger's.  So all of it happens under the statement's
 * snapshot, and confined.  What one side does to the settings ends with its run.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "executor/tstoreReceiver.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "parser/analyze.h"
#include "portability/instr_time.h"
#include "tcop/tcopprot.h"
#include "tcop/utility.h"
#include "utils/builtins.h"
#include "utils/float.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "api/api.h"
#include "deparse/deparse.h"
#include "judge/attempt.h"
#include "judge/difference.h"

SQL_FUNCTION(ds_compare);

typedef struct Comparison Comparison;

/* Runs one side from its text.  Keeps its rows in the answer, unless that is NULL. */
typedef void (*Side)(const Comparison *comparison, Answer *answer);

struct Comparison
{
	const QueryText *query;
	char *native;	 /* as it was given, or NULL; then its twin, if it has one */
	Side run_native; /* by PostgreSQL, or for want of a twin by the rounds */
	int runs;
	bool ordered;

	int64 rows;
	Difference difference;
	double ds_ms;
	double native_ms;
};

/* ------------------------------------------------------------ the two sides */

static void
run_on_rounds(const QueryText *text, bool ordered, Answer *answer)
{
	BoundQuery *query = bind_query(text);
	Program *program = compile_query(query);
	Tuplestorestate *rows = answer ? answer->rows : NULL;

	if (ordered && answer)
		program->nhidden = 0;
	store_rows_of(start_run(program), program, rows);
	if (answer)
		*answer = (Answer){.columns = program_columns(program),
						   .rows = rows,
						   .width = list_length(query->columns),
						   .order = program->order,
						   .is_list = query->written && program->order == NIL &&
									  is_cursor_output(program->result)};
}

static void
run_ours(const Comparison *comparison, Answer *answer)
{
	run_on_rounds(comparison->query, comparison->ordered, answer);
}

static void
refuse_native(const char *detail)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("the native side must be one query that only reads"),
			errdetail_internal("%s", detail));
}

static Query *
analyse_native(const Comparison *comparison)
{
	const char *source = comparison->native;
	List *statements = pg_parse_query(source);
	RawStmt *raw = list_length(statements) == 1 ? linitial(statements) : NULL;
	Query *query;

	if (raw == NULL)
		refuse_native(psprintf("It has %d statements.", list_length(statements)));
	if (!IsA(raw->stmt, SelectStmt))
		refuse_native(psprintf("It is %s.", CreateCommandName(raw->stmt)));
	refuse_outer_names(raw, source, comparison->query->with_names);
	query = parse_analyze_fixedparams(raw, source, NULL, 0, NULL);
	if (query->commandType != CMD_SELECT || query->hasModifyingCTE)
		refuse_native("It writes.");
	return query;
}

static PlannedStmt *
plan_native(const Comparison *comparison, Query *query)
{
	return pg_plan_query(linitial(pg_rewrite_query(query)), comparison->native,
						 CURSOR_OPT_PARALLEL_OK, NULL);
}

/* Makes the query return what it is sorted by, too. */
static List *
reveal_order(Query *query)
{
	List *order = NIL;
	ListCell *lc;

	foreach(lc, query->targetList)
		lfirst_node(TargetEntry, lc)->resjunk = false;
	foreach(lc, query->sortClause)
	{
		SortGroupClause *clause = lfirst(lc);
		int position = get_sortgroupclause_tle(clause, query->targetList)->resno - 1;

		order = lappend(order,
						make_ordering(position, clause->sortop, clause->nulls_first));
	}
	return order;
}

static DestReceiver *
make_receiver(Tuplestorestate *rows)
{
	DestReceiver *receiver = CreateDestReceiver(rows ? DestTuplestore : DestNone);

	if (rows)
		SetTuplestoreDestReceiverParams(receiver, rows, CurrentMemoryContext, false,
										NULL, NULL);
	return receiver;
}

/* A position in the native text must not be taken for one in the caller's. */
static void
locate_native_error(void *source)
{
	int position = geterrposition();

	if (position > 0)
	{
		errposition(0);
		internalerrposition(position);
		internalerrquery(source);
	}
	errcontext("native side of ds_compare");
}

static void
run_twin(const Comparison *comparison, Answer *answer)
{
	Query *analysed = analyse_native(comparison);
	int width = ExecCleanTargetListLength(analysed->targetList);
	List *order = comparison->ordered && answer ? reveal_order(analysed) : NIL;
	Tuplestorestate *rows = answer ? answer->rows : NULL;
	QueryDesc *query = CreateQueryDesc(
		plan_native(comparison, analysed), comparison->native, GetActiveSnapshot(),
		InvalidSnapshot, make_receiver(rows), NULL, NULL, 0);

	ExecutorStart(query, 0);
	if (answer)
		*answer = (Answer){tupdesc_columns(query->tupDesc), rows, width, order};
	run_to_end(ExecutorRun, query);
	ExecutorFinish(query);
	ExecutorEnd(query);
	FreeQueryDesc(query);
}

static QueryText
native_text(const Comparison *comparison)
{
	return (QueryText){comparison->native, .with_names = comparison->query->with_names};
}

static void
run_twinless(const Comparison *comparison, Answer *answer)
{
	QueryText text = native_text(comparison);

	run_on_rounds(&text, comparison->ordered, answer);
}

static void
run_native(const Comparison *comparison, Answer *answer)
{
	ErrorContextCallback callback = {error_context_stack, locate_native_error,
									 comparison->native};

	error_context_stack = &callback;
	comparison->run_native(comparison, answer);
	error_context_stack = callback.previous;
}

static Answer
collect(Side side, const Comparison *comparison)
{
	Answer answer = {.rows = tuplestore_begin_heap(false, false, work_mem)};
	int level = NewGUCNestLevel();

	side(comparison, &answer);
	AtEOXact_GUC(false, level);
	return answer;
}

/* From the text to the last row, which is made but goes nowhere. */
static double
milliseconds(Side side, const Comparison *comparison)
{
	MemoryContext scratch = AllocSetContextCreate(CurrentMemoryContext, "timed run",
												  ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	int level = NewGUCNestLevel();
	instr_time start;
	instr_time elapsed;

	INSTR_TIME_SET_CURRENT(start);
	side(comparison, NULL);
	INSTR_TIME_SET_CURRENT(elapsed);
	INSTR_TIME_SUBTRACT(elapsed, start);
	AtEOXact_GUC(false, level);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	return INSTR_TIME_GET_MILLISEC(elapsed);
}

/* ---------------------------------------------------------- the comparison */

/* Settles how the native side is run, and returns the plans that read its tables. */
static List *
prepare_native(Comparison *comparison)
{
	QueryText text = native_text(comparison);
	char *sql = text_as_sql(&text);
	BoundQuery *query = sql ? NULL : bind_query(&text);

	if (query && !has_twin(query))
	{
		comparison->run_native = run_twinless;
		return program_plans(compile_query(query));
	}
	comparison->native = sql ? sql : twin_of(query);
	comparison->run_native = run_twin;
	return list_make1(plan_native(comparison, analyse_native(comparison)));
}

/* Both sides' tables are locked by planning them. */
static void
push_common_snapshot(Comparison *comparison, const BoundQuery *query)
{
	ErrorContextCallback callback = {error_context_stack, locate_native_error,
									 comparison->native};
	int level = NewGUCNestLevel();
	List *plans;

	error_context_stack = &callback;
	plans = prepare_native(comparison);
	error_context_stack = callback.previous;
	AtEOXact_GUC(false, level);
	level = NewGUCNestLevel();
	push_snapshot_for(list_concat(program_plans(compile_query(query)), plans));
	AtEOXact_GUC(false, level);
}

static void
compare_rows(Comparison *comparison, const BoundQuery *query)
{
	Answer native = collect(run_native, comparison);
	Answer ours = collect(run_ours, comparison);
	const Difference *difference = &comparison->difference;
	Bitmapset *rounded = rounded_columns(query);

	comparison->rows = tuplestore_tuple_count(ours.rows);
	comparison->difference = compare_answers(rounded, &ours, &native);
	if (difference->mismatch)
		ereport(NOTICE, errmsg("the answers differ in %s", difference->mismatch),
				errdetail("The query has %s, and the native query has %s.",
						  difference->ours, difference->native));
	else if (comparison->ordered && difference->samples == NIL)
		comparison->difference = compare_orders(rounded, &ours, &native);
	tuplestore_end(ours.rows);
	tuplestore_end(native.rows);
}

static void
compare_times(Comparison *comparison)
{
	comparison->ds_ms = comparison->native_ms = get_float8_infinity();
	for (int i = 0; i < comparison->runs; i++)
	{
		comparison->ds_ms = fmin(comparison->ds_ms, milliseconds(run_ours, comparison));
		comparison->native_ms =
			fmin(comparison->native_ms, milliseconds(run_native, comparison));
	}
}

static void
compare(void *argument)
{
	Comparison *comparison = argument;
	BoundQuery *query;

	prepare_to_judge(comparison->query->search_path);
	query = bind_query(comparison->query);
	if (comparison->native == NULL)
		comparison->native = twin_of(query);
	push_common_snapshot(comparison, query);
	compare_rows(comparison, query);
	compare_times(comparison);
	PopActiveSnapshot();
}

static Datum
verdict_row(const Comparison *comparison, TupleDesc desc)
{
	const Difference *difference = &comparison->difference;
	Datum values[] = {
		BoolGetDatum(difference->mismatch == NULL && difference->samples == NIL),
		Int64GetDatum(comparison->rows),
		Int64GetDatum(difference->missing),
		Int64GetDatum(difference->extra),
		Float8GetDatum(comparison->ds_ms),
		Float8GetDatum(comparison->native_ms),
		Float8GetDatum(comparison->native_ms / comparison->ds_ms),
		difference_as_jsonb(difference)};
	bool nulls[lengthof(values)] = {false};

	return HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(desc), values, nulls));
}

Datum
ds_compare(PG_FUNCTION_ARGS)
{
	Comparison comparison = {.runs = PG_ARGISNULL(2) ? 0 : PG_GETARG_INT32(2)};
	TupleDesc desc;

	if (PG_ARGISNULL(0))
		PG_RETURN_NULL();
	if (comparison.runs < 1)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("runs must be at least 1"));
	comparison.query = text_of_arguments(fcinfo);
	if (!PG_ARGISNULL(1))
		comparison.native = text_to_cstring(PG_GETARG_TEXT_PP(1));
	comparison.ordered = get_func_nargs(fcinfo->flinfo->fn_oid) > 3 &&
						 !PG_ARGISNULL(3) && PG_GETARG_BOOL(3);
	get_call_result_type(fcinfo, NULL, &desc);
	run_confined(comparison.query->text, compare, &comparison);
	return verdict_row(&comparison, desc);
}
