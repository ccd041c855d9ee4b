/*
 * races.c
 *	  Holds a scan up at a point in the column cache, so that others can get in between.
 */
#include "postgres.h"

#include "fmgr.h"
#include "utils/builtins.h"
#include "utils/fmgrprotos.h"

#include "compat.h"
#include "exec/cache/stripe.h"

SQL_FUNCTION(pause_at);

static NameData awaited;

static void
pause_if_awaited(const char *point)
{
	if (namestrcmp(&awaited, point) != 0)
		return;
	namestrcpy(&awaited, "");
	DirectFunctionCall1(pg_advisory_lock_shared_int8, Int64GetDatum(1));
	DirectFunctionCall1(pg_advisory_unlock_shared_int8, Int64GetDatum(1));
}

/* pause_at(point name): when this session next comes there, it waits for lock 1. */
Datum
pause_at(PG_FUNCTION_ARGS)
{
	awaited = *PG_GETARG_NAME(0);
	*find_rendezvous_variable(RACE_HOOK) = (void *) pause_if_awaited;
	PG_RETURN_VOID();
}
