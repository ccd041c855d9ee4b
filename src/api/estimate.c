/*
 * estimate.c
 *	  ds_estimate: returns the rows of an Estimator, a step at a time.
 */
#include "postgres.h"

#include <math.h>

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "portability/instr_time.h"
#include "utils/fmgroids.h"
#include "utils/snapmgr.h"

#include "api/api.h"
#include "online/estimator.h"

#define MAX_STEPS 10000

SQL_FUNCTION(ds_estimate_steps);

typedef struct Estimation
{
	const BoundQuery *query;
	Estimator *estimator;
	int nsteps;
	double within;
	instr_time start;
	Snapshot snapshot; /* of all steps */

	List *aggregated; /* the result's columns that have a key in "margin" */
	RowEncoder *estimates;
	RowEncoder *margins;

	/* The step at hand. */
	int step; /* from 1 */
	double progress;
	double elapsed_ms;
	bool any_estimate;
	bool all_within;
	Datum *values;
	bool *nulls;
} Estimation;

/* -------------------------------------------------------------------- steps */

static void
begin_step(Estimation *estimation)
{
	instr_time now;

	estimation->step++;
	estimation->progress = take_step(estimation->estimator);
	estimation->any_estimate = false;
	estimation->all_within = estimation->within > 0 && estimation->aggregated != NIL;
	INSTR_TIME_SET_CURRENT(now);
	INSTR_TIME_SUBTRACT(now, estimation->start);
	estimation->elapsed_ms = INSTR_TIME_GET_MILLISEC(now);
}

static bool
is_finished(const Estimation *estimation)
{
	return estimation->step == estimation->nsteps ||
		   (estimation->any_estimate && estimation->all_within);
}

static void
end_estimation(Datum argument)
{
	Estimation *estimation = (Estimation *) DatumGetPointer(argument);

	end_estimator(estimation->estimator);
	UnregisterSnapshot(estimation->snapshot);
}

/* --------------------------------------------------------------------- rows */

static Datum
encode_margins(Estimation *estimation)
{
	int count = list_length(estimation->aggregated);
	Datum *values = palloc(sizeof(Datum) * count);
	bool *nulls = palloc(sizeof(bool) * count);

	for (int i = 0; i < count; i++)
	{
		int column = list_nth_int(estimation->aggregated, i);
		double margin = column_margin(estimation->estimator, column);

		values[i] = Float8GetDatum(margin);
		nulls[i] = isnan(margin);
		estimation->any_estimate |= margin > 0 || estimation->progress == 1;
		estimation->all_within =
			estimation->all_within &&
			(margin == 0 ||
			 margin <= estimation->within *
						   fabs(column_number(estimation->estimator, column)));
	}
	return encode_row(estimation->margins, values, nulls);
}

static Datum
make_row(Estimation *estimation, TupleDesc descriptor)
{
	Datum values[] = {
		Int32GetDatum(estimation->step), Float8GetDatum(estimation->progress),
		Float8GetDatum(estimation->elapsed_ms),
		encode_row(estimation->estimates, estimation->values, estimation->nulls),
		encode_margins(estimation)};
	bool nulls[lengthof(values)] = {0};

	return HeapTupleGetDatum(heap_form_tuple(descriptor, values, nulls));
}

/* -------------------------------------------------------------------- start */

static void
check_arguments(const BoundQuery *query, int steps, double within)
{
	if (steps < 1 || steps > MAX_STEPS)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("steps must be between 1 and %d", MAX_STEPS));
	if (!(within >= 0))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("within must not be negative"),
				errhint("It is a share of the estimate, such as 0.01."));
	if (query->written)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot estimate a written machine"),
				errhint("Write the query in the algebra."));
}

static void
prepare_encoders(Estimation *estimation)
{
	const BoundQuery *query = estimation->query;
	List *named = columns_named_apart(query->columns);
	List *margins = NIL;
	ListCell *lc;

	estimation->aggregated = position_list(aggregated_columns(query));
	foreach(lc, estimation->aggregated)
		margins = lappend(margins, make_column(column_at(named, lfirst_int(lc))->name,
											   FLOAT8OID, -1, InvalidOid));
	estimation->estimates = make_row_encoder(query->columns);
	estimation->margins = make_row_encoder(margins);
}

static void
open_inputs(Estimation *estimation)
{
	List *plans = NIL;
	ListCell *lc;

	foreach(lc, estimator_programs(estimation->estimator))
		plans = list_concat(plans, program_plans(lfirst(lc)));
	push_snapshot_for(plans);
	estimation->snapshot = RegisterSnapshot(GetActiveSnapshot());
	open_estimator(estimation->estimator);
	PopActiveSnapshot();
}

/* The seed comes from random(), so that setseed() repeats the order of the pages. */
static Estimation *
begin_estimation(FunctionCallInfo fcinfo)
{
	Estimation *estimation = palloc0(sizeof(Estimation));
	PlanSettings settings = current_plan_settings();
	RunOptions options = current_run_options();
	double random = DatumGetFloat8(OidFunctionCall0(F_RANDOM_));

	INSTR_TIME_SET_CURRENT(estimation->start);
	estimation->query = bind_keeping_views(fcinfo);
	estimation->nsteps = PG_GETARG_INT32(1);
	estimation->within = PG_GETARG_FLOAT8(2);
	check_arguments(estimation->query, estimation->nsteps, estimation->within);
	estimation->estimator =
		plan_estimator(estimation->query, &settings, &options, estimation->nsteps,
					   (int) (random * PG_INT32_MAX));
	prepare_encoders(estimation);
	open_inputs(estimation);
	return estimation;
}

static bool
next_in_step(Estimation *estimation)
{
	return next_estimate(estimation->estimator, &estimation->values,
						 &estimation->nulls);
}

static bool
next_answer(Estimation *estimation)
{
	bool found;

	PushActiveSnapshot(estimation->snapshot);
	while (!(found = next_in_step(estimation)) && !is_finished(estimation))
		begin_step(estimation);
	PopActiveSnapshot();
	return found;
}

Datum
ds_estimate_steps(PG_FUNCTION_ARGS)
{
	bool first = SRF_IS_FIRSTCALL();
	FuncCallContext *call = first ? SRF_FIRSTCALL_INIT() : SRF_PERCALL_SETUP();
	ExprContext *econtext = ((ReturnSetInfo *) fcinfo->resultinfo)->econtext;
	MemoryContext caller = MemoryContextSwitchTo(call->multi_call_memory_ctx);
	bool found;

	if (first)
	{
		get_call_result_type(fcinfo, NULL, &call->tuple_desc);
		BlessTupleDesc(call->tuple_desc);
		call->user_fctx = begin_estimation(fcinfo);
		RegisterExprContextCallback(econtext, end_estimation,
									PointerGetDatum(call->user_fctx));
	}
	found = next_answer(call->user_fctx);
	MemoryContextSwitchTo(caller);
	if (found)
		SRF_RETURN_NEXT(call, make_row(call->user_fctx, call->tuple_desc));
	UnregisterExprContextCallback(econtext, end_estimation,
								  PointerGetDatum(call->user_fctx));
	end_estimation(PointerGetDatum(call->user_fctx));
	SRF_RETURN_DONE(call);
}
