/*
 * snapshot.c
 *	  The snapshot of a query that is not known until its statement runs.
 *
 * Such a query locks its tables after the statement's snapshot was taken.  TRUNCATE and
 * the forms of ALTER TABLE that rewrite leave no row that an older snapshot can see, so
 * a table could look empty that never was.  Then the query takes a new snapshot, as a
 * command in a volatile function does.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/pg_class.h"
#include "utils/fmgroids.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "api/api.h"

/* InvalidOid if the snapshot does not see the relation. */
static Oid
file_number_under(Snapshot snapshot, Oid relid)
{
	Relation catalog = table_open(RelationRelationId, AccessShareLock);
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple row;
	Oid number;

	ScanKeyInit(&key, Anum_pg_class_oid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(relid));
	scan = systable_beginscan(catalog, ClassOidIndexId, true, snapshot, 1, &key);
	row = systable_getnext(scan);
	number = row ? ((Form_pg_class) GETSTRUCT(row))->relfilenode : InvalidOid;
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return number;
}

static bool
was_rewritten(Oid relid)
{
	HeapTuple row = SearchSysCache1(RELOID, ObjectIdGetDatum(relid));
	TransactionId xmin;
	Oid number;

	if (!HeapTupleIsValid(row))
		elog(ERROR, "cache lookup failed for relation %u", relid);
	xmin = HeapTupleHeaderGetXmin(row->t_data);
	number = ((Form_pg_class) GETSTRUCT(row))->relfilenode;
	ReleaseSysCache(row);
	return !TransactionIdIsCurrentTransactionId(xmin) &&
		   XidInMVCCSnapshot(xmin, GetActiveSnapshot()) &&
		   number != file_number_under(GetActiveSnapshot(), relid);
}

static bool
any_was_rewritten(const List *plans)
{
	ListCell *plan, *lc;

	foreach(plan, plans)
		foreach(lc, lfirst_node(PlannedStmt, plan)->rtable)
			if (lfirst_node(RangeTblEntry, lc)->rtekind == RTE_RELATION &&
				was_rewritten(lfirst_node(RangeTblEntry, lc)->relid))
				return true;
	return false;
}

/* The caller pops it.  Of the transaction's own writes it sees the same either way. */
void
push_snapshot_for(const List *plans)
{
	CommandId command = GetActiveSnapshot()->curcid;

	if (IsolationUsesXactSnapshot() || IsInParallelMode() || !any_was_rewritten(plans))
		PushActiveSnapshot(GetActiveSnapshot());
	else
	{
		PushCopiedSnapshot(GetTransactionSnapshot());
		GetActiveSnapshot()->curcid = command;
	}
}
