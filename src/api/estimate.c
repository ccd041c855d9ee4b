/*
 * estimate.c
 *	  ds_estimate: runs the programs of an online plan, a step at a time.
 */
#include "postgres.h"

#include <math.h>

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "portability/instr_time.h"
#include "utils/builtins.h"
#include "utils/fmgrprotos.h"
#include "utils/fmgroids.h"
#include "utils/snapmgr.h"

#include "api/api.h"
#include "plan/online.h"

#define MAX_STEPS 10000

/* If most groups are still thin at this progress, we stop waiting for them. */
#define PATIENCE 0.1

SQL_FUNCTION(ds_estimate_steps);

typedef struct Estimation
{
	const BoundQuery *query;
	OnlinePlan *plan;
	int nsteps;
	double within;
	instr_time start;
	Snapshot snapshot; /* of all steps */
	List *opened;	   /* of Leaf */
	List *complete;	   /* of Run: what does not depend on the sample */

	List *aggregated; /* the result's columns that have a key in "margin" */
	RowEncoder *estimates;
	RowEncoder *margins;

	/* The step at hand. */
	int step;	 /* from 1 */
	Run *answer; /* NULL if the step has none */
	double progress;
	double elapsed_ms;
	bool any_row;
	bool all_within;
	Datum *values;
	bool *nulls;
} Estimation;

/* ------------------------------------------------------- complete subplans */

/* varies has the answer for all that it reads. */
static bool
stream_varies(const Stream *stream, const bool *varies)
{
	ListCell *lc;

	switch (stream->kind)
	{
		case STREAM_LEAF:
			return stream->leaf->sample != NULL;
		case STREAM_NATIVE:
			return stream->input && varies[stream->input->id];
		case STREAM_VALUES: /* as the weights do */
		case STREAM_KEPT:
		case STREAM_LOOP:
		case STREAM_WORKING:
			return true;
		case STREAM_FILTER:
		case STREAM_PROJECT:
		case STREAM_CELLS:
			return varies[stream->input->id];
		case STREAM_OUTPUT:
			foreach(lc, stream->reducer->mappers)
				if (varies[((Mapper *) lfirst(lc))->input->id])
					return true;
			break;
	}
	return false;
}

/* By Stream.id: may its rows differ from one step to the next? */
static bool *
find_varying(const Program *program)
{
	bool *varies = palloc0(sizeof(bool) * list_length(program->streams));
	ListCell *lc;

	foreach(lc, program->streams)
		varies[foreach_current_index(lc)] = stream_varies(lfirst(lc), varies);
	return varies;
}

static Stream *
run_once(Estimation *estimation, Stream *stream)
{
	Program *program = palloc0(sizeof(Program));
	Stream *kept = make_stream(STREAM_KEPT, stream->name, stream->columns, 0);

	program->result = stream;
	program_finish(program);
	kept->kept = palloc(sizeof(List *));
	*kept->kept = list_make1(start_run(program));
	kept->rows = (double) run_counters(linitial(*kept->kept))->rows;
	estimation->complete = list_concat(estimation->complete, *kept->kept);
	return kept;
}

/* Runs what a varying reducer reads that does not vary, and has it read the result. */
static void
run_complete_inputs(Estimation *estimation, Program *program)
{
	bool *varies = find_varying(program);
	List *mappers = NIL;
	ListCell *lc, *mapper;

	foreach(lc, program->reducers)
	{
		const Reducer *reducer = lfirst(lc);

		foreach(mapper, varies[((Stream *) linitial(reducer->outputs))->id]
							? reducer->mappers
							: NIL)
			if (!varies[((Mapper *) lfirst(mapper))->input->id])
				mappers = lappend(mappers, lfirst(mapper));
	}
	foreach(lc, mappers)
		((Mapper *) lfirst(lc))->input =
			run_once(estimation, ((Mapper *) lfirst(lc))->input);
	program_finish(program);
	estimation->opened = list_concat(estimation->opened, open_program(program));
}

/* -------------------------------------------------------------------- steps */

static void
end_runs(List **runs)
{
	ListCell *lc;

	foreach(lc, *runs)
		run_end(lfirst(lc));
	*runs = NIL;
}

static void
merge_part(Merge *merge)
{
	Run *merged;

	merge->sample->part++;
	merge->state = lappend(merge->state, start_run(merge->part));
	if (merge->weights != NULL)
		set_weights(merge->weights, sample_units_read(merge->sample),
					sample_units(merge->sample));
	if (merge->merge == NULL || list_length(merge->state) == 1)
		return;
	merged = start_run(merge->merge);
	end_runs(&merge->state);
	merge->state = list_make1(merged);
}

/* Is none of the merge's groups thin?  Then it has most likely met them all. */
static bool
has_all_groups(const Estimation *estimation, const Merge *merge)
{
	int nread = sample_units_read(merge->sample);
	Datum counts[2];
	bool nulls[2];
	Run *run;

	if (merge->census == NULL || nread == sample_units(merge->sample))
		return true;
	run = start_run(merge->census);
	run_next_row(run, counts, nulls);
	run_end(run);
	if (estimation->progress >= PATIENCE && nread >= NSUBSAMPLES &&
		DatumGetInt64(counts[1]) > DatumGetInt64(counts[0]) / 2)
		refuse_thin_groups(estimation->query, estimation->plan);
	return DatumGetInt64(counts[0]) > 0 && DatumGetInt64(counts[1]) == 0;
}

static bool
can_answer(const Estimation *estimation)
{
	ListCell *lc;

	foreach(lc, estimation->plan->needs_all_groups ? estimation->plan->merges : NIL)
		if (!has_all_groups(estimation, lfirst(lc)))
			return false;
	return true;
}

static void
take_step(Estimation *estimation)
{
	instr_time now;
	double nunits = 0;
	double nread = 0;
	ListCell *lc;

	if (estimation->answer)
		run_end(estimation->answer);
	estimation->answer = NULL;
	estimation->step++;
	foreach(lc, estimation->plan->merges)
	{
		Merge *merge = lfirst(lc);

		merge_part(merge);
		nunits += sample_units(merge->sample);
		nread += sample_units_read(merge->sample);
	}
	estimation->progress = nunits > 0 ? nread / nunits : 1;
	if (can_answer(estimation))
		estimation->answer = start_run(estimation->plan->answer);
	estimation->any_row = false;
	estimation->all_within = estimation->within > 0 && estimation->aggregated != NIL;
	INSTR_TIME_SET_CURRENT(now);
	INSTR_TIME_SUBTRACT(now, estimation->start);
	estimation->elapsed_ms = INSTR_TIME_GET_MILLISEC(now);
}

static bool
is_finished(const Estimation *estimation)
{
	return estimation->step == estimation->nsteps ||
		   (estimation->any_row && estimation->all_within);
}

static void
end_estimation(Datum argument)
{
	Estimation *estimation = (Estimation *) DatumGetPointer(argument);
	ListCell *lc;

	if (estimation->answer)
		run_end(estimation->answer);
	foreach(lc, estimation->plan->merges)
		end_runs(&((Merge *) lfirst(lc))->state);
	end_runs(&estimation->complete);
	close_leaves(estimation->opened);
	UnregisterSnapshot(estimation->snapshot);
}

/* --------------------------------------------------------------------- rows */

/* Only numbers have margins. */
static double
estimate_as_float(const Estimation *estimation, int column)
{
	Datum value = estimation->values[column];

	switch (column_at(estimation->query->columns, column)->type)
	{
		case INT8OID:
			return (double) DatumGetInt64(value);
		case FLOAT4OID:
			return DatumGetFloat4(value);
		case FLOAT8OID:
			return DatumGetFloat8(value);
		default:
			return DatumGetFloat8(
				DirectFunctionCall1(numeric_float8_no_overflow, value));
	}
}

/* Once all has been read, there is no doubt about any aggregate. */
static NullableDatum
margin_of(Estimation *estimation, int column)
{
	const List *margins = estimation->plan->margins;
	int position = margins ? list_nth_int(margins, column) : NO_MARGIN;

	if (estimation->progress == 1)
		return (NullableDatum){Float8GetDatum(0), false};
	if (position == NO_MARGIN || estimation->nulls[position] ||
		estimation->nulls[column])
	{
		estimation->all_within = false;
		return (NullableDatum){0, true};
	}
	estimation->all_within &=
		DatumGetFloat8(estimation->values[position]) <=
		estimation->within * fabs(estimate_as_float(estimation, column));
	return (NullableDatum){estimation->values[position], false};
}

static Datum
encode_margins(Estimation *estimation)
{
	int count = list_length(estimation->aggregated);
	Datum *values = palloc(sizeof(Datum) * count);
	bool *nulls = palloc(sizeof(bool) * count);

	for (int i = 0; i < count; i++)
	{
		NullableDatum margin =
			margin_of(estimation, list_nth_int(estimation->aggregated, i));

		values[i] = margin.value;
		nulls[i] = margin.isnull;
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

	estimation->any_row = true;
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
	int width = list_length(estimation->plan->answer->result->columns);
	List *margins = NIL;
	ListCell *lc;

	estimation->aggregated = position_list(aggregated_columns(query));
	foreach(lc, estimation->aggregated)
		margins = lappend(margins, make_column(column_at(named, lfirst_int(lc))->name,
											   FLOAT8OID, -1, InvalidOid));
	estimation->estimates = make_row_encoder(query->columns);
	estimation->margins = make_row_encoder(margins);
	estimation->values = palloc(sizeof(Datum) * width);
	estimation->nulls = palloc(sizeof(bool) * width);
}

static void
open_inputs(Estimation *estimation)
{
	List *programs = NIL;
	List *plans = NIL;
	ListCell *lc;

	foreach(lc, estimation->plan->merges)
		programs = lappend(programs, ((Merge *) lfirst(lc))->part);
	programs = lappend(programs, estimation->plan->answer);
	foreach(lc, programs)
		plans = list_concat(plans, program_plans(lfirst(lc)));
	push_snapshot_for(plans);
	estimation->snapshot = RegisterSnapshot(GetActiveSnapshot());
	foreach(lc, programs)
		run_complete_inputs(estimation, lfirst(lc));
	PopActiveSnapshot();
}

/* The seed comes from random(), so that setseed() repeats the order of the pages. */
static Estimation *
begin_estimation(FunctionCallInfo fcinfo)
{
	Estimation *estimation = palloc0(sizeof(Estimation));
	PlanSettings settings = current_plan_settings();
	Sample *sample = palloc(sizeof(Sample));
	double random = DatumGetFloat8(OidFunctionCall0(F_RANDOM_));

	INSTR_TIME_SET_CURRENT(estimation->start);
	estimation->query = bind_keeping_views(fcinfo);
	estimation->nsteps = PG_GETARG_INT32(1);
	estimation->within = PG_GETARG_FLOAT8(2);
	check_arguments(estimation->query, estimation->nsteps, estimation->within);
	*sample = (Sample){(int) (random * PG_INT32_MAX), estimation->nsteps, -1};
	estimation->plan = plan_online(estimation->query, &settings, sample);
	prepare_encoders(estimation);
	open_inputs(estimation);
	return estimation;
}

static bool
next_in_step(Estimation *estimation)
{
	return estimation->answer &&
		   run_next_row(estimation->answer, estimation->values, estimation->nulls);
}

static bool
next_answer(Estimation *estimation)
{
	bool found;

	PushActiveSnapshot(estimation->snapshot);
	while (!(found = next_in_step(estimation)) && !is_finished(estimation))
		take_step(estimation);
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
