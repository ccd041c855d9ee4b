/*
 * kernels.c
 *	  Tells which loops have run a query.
 */
#include "postgres.h"

#include "funcapi.h"
#include "utils/builtins.h"

#include "bind/bind.h"
#include "compat.h"
#include "exec/exec.h"
#include "exec/vector/kernels.h"
#include "plan/plan.h"

SQL_FUNCTION(kernels);

#define NAMED(kernel) [KERNEL_##kernel] = #kernel

static const char *const kernel_names[NUMBER_OF_KERNELS] = {
	NAMED(HEAP_SCAN),
	NAMED(EXECUTOR_SCAN),
	NAMED(BUFFER_GUESS),
	NAMED(FIXED_OFFSETS),
	NAMED(SCAN_SIEVE),
	NAMED(BITMAP_SCAN),
	NAMED(CACHED_SCAN),
	NAMED(CACHED_RANGE),
	NAMED(CACHED_VERDICTS),
	NAMED(CACHED_DECIMALS),
	NAMED(CACHED_KEYS),
	NAMED(COMPARE_WORDS),
	NAMED(COMPARE_FLOATS),
	NAMED(COMPARE_STRINGS),
	NAMED(WORD_LIST),
	NAMED(STRING_LIST),
	NAMED(LIKE),
	NAMED(SUBSTRING),
	NAMED(LOGIC),
	NAMED(CHOICE),
	NAMED(INTEGERS),
	NAMED(FLOATS),
	NAMED(DECIMALS),
	NAMED(DIRECT_CALL),
	NAMED(INTERPRET),
	NAMED(PACK_KEY),
	NAMED(KEY_RUNS),
	NAMED(HASH_WORDS),
	NAMED(HASH_BYTES),
	NAMED(HASH_BY_CALL),
	NAMED(KEY_TREE),
	NAMED(RESHUFFLE),
	NAMED(PRESORT),
	NAMED(KEY_BITMAP),
	NAMED(KEY_RANGE),
	NAMED(FINITE_AUTOMATON),
	NAMED(FINITE_TRANSDUCER),
	NAMED(REGISTERS),
	NAMED(FAMILY_TABLE),
	NAMED(JOIN_UNIQUE),
	NAMED(JOIN_CHAINS),
	NAMED(JOIN_FIRST_PARTNER),
	NAMED(JOIN_SCOUTS),
	NAMED(JOIN_RANGES),
	NAMED(REPEAT_FILTER),
	NAMED(AGG_WORDS),
	NAMED(AGG_DECIMALS),
	NAMED(AGG_SETS),
	NAMED(AGG_GENERIC),
	NAMED(AGG_ORDERED),
	NAMED(LOOP_HOLD),
	NAMED(LOOP_LOOKUP),
	NAMED(LOOP_SCREEN),
	NAMED(SHELF_SEARCH),
};

/* Every kernel, and whether this process has run it for the query. */
Datum
kernels(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	BoundQuery *query = bind_query(&(QueryText){text_to_cstring(PG_GETARG_TEXT_PP(0))});
	Program *program = plan_query(query, &(PlanSettings){.model = MODEL_DSTJ});

	memset(kernels_run, false, sizeof(kernels_run));
	run_end(run_program(program, &(RunOptions){0}));
	InitMaterializedSRF(fcinfo, 0);
	for (int kernel = 0; kernel < NUMBER_OF_KERNELS; kernel++)
	{
		Datum values[2];
		bool nulls[2] = {0};

		if (kernel_names[kernel] == NULL)
			elog(ERROR, "kernel %d has no name", kernel);
		values[0] = CStringGetTextDatum(kernel_names[kernel]);
		values[1] = BoolGetDatum(kernels_run[kernel]);
		tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
	}
	return (Datum) 0;
}
