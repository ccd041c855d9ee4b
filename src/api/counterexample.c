/*
 * counterexample.c
 *	  ds_counterexample: has a database found that tells two queries apart.
 */
#include "postgres.h"

#include <math.h>

#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/guc.h"
#include "utils/snapmgr.h"

#include "api/api.h"
#include "judge/attempt.h"
#include "machine/settings.h"
#include "refute/refute.h"

SQL_FUNCTION(ds_counterexample);

typedef struct Request
{
	const QueryText *query;
	QueryText model;
	double seconds;
	uint64 seed;
	Counterexample *found;
} Request;

/* Checks the privileges, and adds to plans.  Planning changes a machine: hence two. */
static BoundQuery *
admit_query(const QueryText *text, List **plans)
{
	Program *program = plan_query(bind_query(text), &UNRESTRICTED_PLAN);

	check_program(program, 0);
	*plans = list_concat(*plans, program_plans(program));
	return bind_query(text);
}

static void
blame_model(void *argument)
{
	errcontext("model of ds_counterexample");
}

static BoundQuery *
admit_model(const QueryText *text, List **plans)
{
	ErrorContextCallback callback = {error_context_stack, blame_model};
	BoundQuery *model;

	error_context_stack = &callback;
	model = admit_query(text, plans);
	error_context_stack = callback.previous;
	return model;
}

/*
 * Until the subtransaction ends.  Workers could not see the databases in memory, and a
 * scan that joins another would not read the same rows first each time.
 */
static void
fix_settings(void)
{
	NewGUCNestLevel();
	fix_setting("max_parallel_workers_per_gather", "0");
	fix_setting("synchronize_seqscans", "off");
	fix_setting("extra_float_digits", "1");
}

static void
search(void *argument)
{
	Request *request = argument;
	List *plans = NIL;
	BoundQuery *query;
	BoundQuery *model;

	prepare_to_judge(request->query->search_path);
	fix_settings();
	model = admit_model(&request->model, &plans);
	query = admit_query(request->query, &plans);
	push_snapshot_for(plans);
	request->found = find_counterexample(query, model, request->seconds, request->seed);
	PopActiveSnapshot();
}

Datum
ds_counterexample(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *set = (ReturnSetInfo *) fcinfo->resultinfo;
	Request request = {.query = text_of_arguments(fcinfo),
					   .seconds = PG_GETARG_FLOAT8(2)};

	if (!isfinite(request.seconds) || request.seconds <= 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("seconds must be a finite number above 0"));
	request.model = (QueryText){text_to_cstring(PG_GETARG_TEXT_PP(1)),
								.with_names = request.query->with_names};
	request.seed = (uint64) ldexp(DatumGetFloat8(OidFunctionCall0(F_RANDOM_)), 52);
	InitMaterializedSRF(fcinfo, 0);
	run_confined(request.query->text, search, &request);
	if (request.found)
		tuplestore_putvalues(set->setResult, set->setDesc,
							 (Datum[]){request.found->tables,
									   difference_as_jsonb(&request.found->difference)},
							 (bool[]){false, false});
	return (Datum) 0;
}
