/*
 * cache.c
 *	  ds_cache: what the column cache holds, as far as the caller may know.
 */
#include "postgres.h"

#include "funcapi.h"
#include "utils/rls.h"
#include "utils/syscache.h"

#include "exec/cache/cache.h"

SQL_FUNCTION(ds_cache);

/* Sizes tell of all rows, so these are the rules of pg_stats. */
static bool
may_know_of(const CacheReport *report)
{
	bool is_gone = false;

	return (pg_class_aclcheck_ext(report->relid, GetUserId(), ACL_SELECT, &is_gone) ==
				ACLCHECK_OK ||
			pg_attribute_aclcheck_ext(report->relid, (AttrNumber) report->attnum,
									  GetUserId(), ACL_SELECT,
									  &is_gone) == ACLCHECK_OK) &&
		   check_enable_rls(report->relid, InvalidOid, true) != RLS_ENABLED;
}

static void
return_report(ReturnSetInfo *set, const CacheReport *report)
{
	HeapTuple attribute = SearchSysCacheAttNum(report->relid, (int16) report->attnum);

	if (!HeapTupleIsValid(attribute))
		return;
	tuplestore_putvalues(
		set->setResult, set->setDesc,
		(Datum[]){ObjectIdGetDatum(report->relid),
				  NameGetDatum(&((Form_pg_attribute) GETSTRUCT(attribute))->attname),
				  Int64GetDatum(report->blocks), Int64GetDatum(report->bytes),
				  Int64GetDatum(report->hits)},
		(bool[5]){0});
	ReleaseSysCache(attribute);
}

Datum
ds_cache(PG_FUNCTION_ARGS)
{
	ListCell *lc;

	InitMaterializedSRF(fcinfo, 0);
	foreach(lc, report_cache())
	{
		CHECK_FOR_INTERRUPTS();
		if (may_know_of(lfirst(lc)))
			return_report((ReturnSetInfo *) fcinfo->resultinfo, lfirst(lc));
	}
	return (Datum) 0;
}
