/*
 * compare.c
 *	  ds_compare: runs both sides, once for their rows and then for their times.
 *
 * Either text may be a stranger's.  So all of it happens under the statement's
 * snapshot in a subtransaction that is read-only, cannot change its role, and
 * is always rolled back.  What one side does to the settings ends with its run.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/xact.h"
#include "executor/tstoreReceiver.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "parser/analyze.h"
#include "portability/instr_time.h"
#include "tcop/tcopprot.h"
#include "tcop/utility.h"
#include "utils/builtins.h"
#include "utils/float.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "api/api.h"
#include "api/difference.h"

SQL_FUNCTION(ds_compare);

typedef struct Comparison
{
	const QueryText *query;
	char *native; /* as it was given, or NULL; then its twin */
	int runs;

	int64 rows;
	Difference difference;
	double ds_ms;
	double native_ms;
} Comparison;

/* Runs one side from its text.  Returns its columns; keeps its rows unless NULL. */
typedef List *(*Side)(const Comparison *comparison, Tuplestorestate *rows);

/* ------------------------------------------------------------ the two sides */

static List *
run_ours(const Comparison *comparison, Tuplestorestate *rows)
{
	BoundQuery *query = bind_query(comparison->query);
	TupleDesc desc = columns_tupdesc(query->columns);
	TupleTableSlot *row = MakeSingleTupleTableSlot(desc, &TTSOpsVirtual);
	Run *run = start_run(compile_query(query));

	while (run_next_row(run, row->tts_values, row->tts_isnull))
	{
		CHECK_FOR_INTERRUPTS();
		if (rows)
			tuplestore_putvalues(rows, desc, row->tts_values, row->tts_isnull);
	}
	run_end(run);
	return query->columns;
}

static void
refuse_native(const char *detail)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("the native side must be one query that only reads"),
			errdetail_internal("%s", detail));
}

static PlannedStmt *
plan_native(const Comparison *comparison)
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
	return pg_plan_query(linitial(pg_rewrite_query(query)), source,
						 CURSOR_OPT_PARALLEL_OK, NULL);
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

static List *
columns_of(TupleDesc desc)
{
	List *columns = NIL;

	for (int i = 0; i < desc->natts; i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(desc, i);

		columns = lappend(columns,
						  make_column(NameStr(attribute->attname), attribute->atttypid,
									  attribute->atttypmod, attribute->attcollation));
	}
	return columns;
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

static List *
run_native(const Comparison *comparison, Tuplestorestate *rows)
{
	const char *source = comparison->native;
	ErrorContextCallback callback = {error_context_stack, locate_native_error,
									 (void *) source};
	QueryDesc *query;
	List *columns;

	error_context_stack = &callback;
	query = CreateQueryDesc(plan_native(comparison), source, GetActiveSnapshot(),
							InvalidSnapshot, make_receiver(rows), NULL, NULL, 0);
	ExecutorStart(query, 0);
	columns = columns_of(query->tupDesc);
	run_to_end(ExecutorRun, query);
	ExecutorFinish(query);
	ExecutorEnd(query);
	FreeQueryDesc(query);
	error_context_stack = callback.previous;
	return columns;
}

static Answer
collect(Side side, const Comparison *comparison)
{
	Answer answer = {NIL, tuplestore_begin_heap(false, false, work_mem)};
	int level = NewGUCNestLevel();

	answer.columns = side(comparison, answer.rows);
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

static char *
native_twin(const Comparison *comparison)
{
	QueryText text = {comparison->native, .with_names = comparison->query->with_names};
	ErrorContextCallback callback = {error_context_stack, locate_native_error,
									 comparison->native};
	int level = NewGUCNestLevel();
	char *twin;

	error_context_stack = &callback;
	twin = text_as_sql(&text);
	if (twin == NULL)
		twin = twin_of(bind_query(&text));
	error_context_stack = callback.previous;
	AtEOXact_GUC(false, level);
	return twin;
}

/* Both sides' tables are locked by planning them. */
static void
push_common_snapshot(const Comparison *comparison, const BoundQuery *query)
{
	ErrorContextCallback callback = {error_context_stack, locate_native_error,
									 comparison->native};
	int level = NewGUCNestLevel();
	PlannedStmt *native;

	error_context_stack = &callback;
	native = plan_native(comparison);
	error_context_stack = callback.previous;
	AtEOXact_GUC(false, level);
	level = NewGUCNestLevel();
	push_snapshot_for(lappend(program_plans(compile_query(query)), native));
	AtEOXact_GUC(false, level);
}

static void
compare_rows(Comparison *comparison, const BoundQuery *query)
{
	Answer native = collect(run_native, comparison);
	Answer ours = collect(run_ours, comparison);

	comparison->rows = tuplestore_tuple_count(ours.rows);
	comparison->difference = compare_answers(query, &ours, &native);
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
set_locally(const char *name, const char *value)
{
	set_config_option(name, value, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_LOCAL, true,
					  0, false);
}

static void
compare(Comparison *comparison)
{
	BoundQuery *query;

	/* The rounds must be neither the native side nor the judge. */
	set_locally("dsquery.accelerate", "off");
	if (comparison->query->search_path)
		set_locally("search_path", comparison->query->search_path);
	query = bind_query(comparison->query);
	comparison->native = comparison->native ? native_twin(comparison) : twin_of(query);
	push_common_snapshot(comparison, query);
	compare_rows(comparison, query);
	compare_times(comparison);
	PopActiveSnapshot();
}

/* The subtransaction's end lifts both restrictions. */
static void
restrict_subtransaction(void)
{
	Oid user;
	int context;

	XactReadOnly = true;
	GetUserIdAndSecContext(&user, &context);
	SetUserIdAndSecContext(user, context | SECURITY_RESTRICTED_OPERATION);
}

static void
compare_and_roll_back(Comparison *comparison)
{
	MemoryContext context = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	const char *statement = debug_query_string;
	ErrorData *volatile error = NULL;
	bool read_only;

	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(context);

	/* current_query() must not show the one side to the other. */
	debug_query_string = comparison->query->text;
	read_only = swap_read_only_reset(true);
	PG_TRY();
	{
		restrict_subtransaction();
		compare(comparison);
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(context);
		error = CopyErrorData();
		FlushErrorState();
	}
	PG_END_TRY();
	swap_read_only_reset(read_only);
	debug_query_string = statement;
	RollbackAndReleaseCurrentSubTransaction();
	MemoryContextSwitchTo(context);
	CurrentResourceOwner = owner;
	if (error)
		ReThrowError(error);
}

static Datum
samples_as_jsonb(const List *samples)
{
	StringInfo array = makeStringInfo();
	ListCell *lc;

	foreach(lc, samples)
		appendStringInfo(array, "%s%s", array->len > 0 ? ", " : "",
						 (char *) lfirst(lc));
	return DirectFunctionCall1(jsonb_in,
							   CStringGetDatum(psprintf("[%s]", array->data)));
}

static Datum
verdict_row(const Comparison *comparison, TupleDesc desc)
{
	const Difference *difference = &comparison->difference;
	Datum values[] = {
		BoolGetDatum(difference->comparable && difference->samples == NIL),
		Int64GetDatum(comparison->rows),
		Int64GetDatum(difference->missing),
		Int64GetDatum(difference->extra),
		Float8GetDatum(comparison->ds_ms),
		Float8GetDatum(comparison->native_ms),
		Float8GetDatum(comparison->native_ms / comparison->ds_ms),
		samples_as_jsonb(difference->samples)};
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
	get_call_result_type(fcinfo, NULL, &desc);
	compare_and_roll_back(&comparison);
	return verdict_row(&comparison, desc);
}
