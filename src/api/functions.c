/*
 * functions.c
 *	  ds_eval, ds_rows, ds_holds, ds_sql and ds_algebra as plain functions.
 *
 * A call in FROM with a constant query seldom gets here: see scan.c.
 */
#include "postgres.h"

#include "access/heaptoast.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "api/api.h"
#include "deparse/deparse.h"

SQL_FUNCTION(ds_eval);
SQL_FUNCTION(ds_rows);
SQL_FUNCTION(ds_holds);
SQL_FUNCTION(ds_sql);
SQL_FUNCTION(ds_algebra);

/* Its rows may point into toast, so the snapshot stays until they are read. */
static Run *
start_late_run(Program *program)
{
	push_snapshot_for(program_plans(program));
	return start_run(program);
}

static void
end_late_run(Run *run)
{
	run_end(run);
	PopActiveSnapshot();
}

static TupleTableSlot *
make_result_slot(const Program *program)
{
	return MakeSingleTupleTableSlot(columns_tupdesc(program_columns(program)),
									&TTSOpsVirtual);
}

static void
store_objects(Run *run, TupleTableSlot *row, RowEncoder *encoder, ReturnSetInfo *set)
{
	MemoryContext per_row = AllocSetContextCreate(CurrentMemoryContext, "ds_eval row",
												  ALLOCSET_SMALL_SIZES);
	bool isnull = false;

	while (run_next_row(run, row->tts_values, row->tts_isnull))
	{
		MemoryContext caller = MemoryContextSwitchTo(per_row);
		Datum object = encode_row(encoder, row->tts_values, row->tts_isnull);

		CHECK_FOR_INTERRUPTS();
		tuplestore_putvalues(set->setResult, set->setDesc, &object, &isnull);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(per_row);
	}
}

static void
store_as_objects(BoundQuery *query, ReturnSetInfo *set)
{
	Program *program = compile_query(query);
	Run *run = start_late_run(program);

	store_objects(run, make_result_slot(program), make_row_encoder(query->columns),
				  set);
	end_late_run(run);
}

Datum
ds_eval(PG_FUNCTION_ARGS)
{
	InitMaterializedSRF(fcinfo, MAT_SRF_USE_EXPECTED_DESC);
	if (!PG_ARGISNULL(0))
		store_as_objects(bind_first_argument(fcinfo),
						 (ReturnSetInfo *) fcinfo->resultinfo);
	return (Datum) 0;
}

static void
require_column_list(FunctionCallInfo fcinfo)
{
	if (get_call_result_type(fcinfo, NULL, NULL) != TYPEFUNC_COMPOSITE)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("ds_rows must be called in FROM, with a column list"),
				errhint("Elsewhere, ds_eval gives each row as a jsonb object."));
}

/* The rows outlive the run's hold on its tables, and so must not point into them. */
static void
store_rows(BoundQuery *query, ReturnSetInfo *set)
{
	RowReader *reader = make_row_reader(query->columns, set->setDesc);
	TupleTableSlot *row = MakeSingleTupleTableSlot(set->setDesc, &TTSOpsVirtual);
	Run *run = start_late_run(compile_query(query));

	while (read_row(reader, run, row))
	{
		HeapTuple tuple =
			toast_build_flattened_tuple(set->setDesc, row->tts_values, row->tts_isnull);

		CHECK_FOR_INTERRUPTS();
		tuplestore_puttuple(set->setResult, tuple);
		heap_freetuple(tuple);
	}
	end_late_run(run);
}

Datum
ds_rows(PG_FUNCTION_ARGS)
{
	require_column_list(fcinfo);
	InitMaterializedSRF(fcinfo, MAT_SRF_USE_EXPECTED_DESC);
	if (!PG_ARGISNULL(0))
		store_rows(bind_first_argument(fcinfo), (ReturnSetInfo *) fcinfo->resultinfo);
	return (Datum) 0;
}

static bool
has_row(BoundQuery *query)
{
	Program *program = compile_verdict(query);
	TupleTableSlot *row = make_result_slot(program);
	Run *run = start_late_run(program);
	bool found = run_next_row(run, row->tts_values, row->tts_isnull);

	end_late_run(run);
	return found;
}

Datum
ds_holds(PG_FUNCTION_ARGS)
{
	if (PG_ARGISNULL(0))
		PG_RETURN_NULL();
	PG_RETURN_BOOL(has_row(bind_first_argument(fcinfo)));
}

Datum
ds_sql(PG_FUNCTION_ARGS)
{
	BoundQuery *query = describe_query(text_of_arguments(fcinfo));

	PG_RETURN_TEXT_P(cstring_to_text(twin_of(query)));
}

Datum
ds_algebra(PG_FUNCTION_ARGS)
{
	PG_RETURN_TEXT_P(cstring_to_text(algebra_text(bind_keeping_views(fcinfo))));
}
