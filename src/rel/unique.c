/*
 * unique.c
 *	  The keys that a table's indexes prove.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/stratnum.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/pg_am.h"
#include "catalog/pg_constraint.h"
#include "catalog/pg_inherits.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "compat.h"
#include "rel/equality.h"
#include "rel/keys.h"
#include "rel/settled.h"

/*
 * A constraint was checked against the rows of its own time.  A snapshot from before a
 * catalog row was written may see others, which were deleted to make way for it.
 */
static bool
is_newer_than_snapshot(HeapTuple row)
{
	TransactionId xmin = HeapTupleHeaderGetXmin(row->t_data);

	if (!ActiveSnapshotSet())
		return false;
	if (!TransactionIdIsCurrentTransactionId(xmin))
		return XidInMVCCSnapshot(xmin, GetActiveSnapshot());
	return IsolationUsesXactSnapshot() ||
		   HeapTupleHeaderGetCmin(row->t_data) >= GetActiveSnapshot()->curcid;
}

/* Releases the row.  One that is gone, as a partition's may be, counts as new. */
static bool
is_new_cached_row(HeapTuple row)
{
	bool is_new = row == NULL || is_newer_than_snapshot(row);

	if (row)
		ReleaseSysCache(row);
	return is_new;
}

/* The relation and, if it is partitioned, all below it.  They need not be locked. */
static List *
with_partitions(Relation relation)
{
	if (!RELKIND_HAS_PARTITIONS(relation->rd_rel->relkind))
		return list_make1_oid(RelationGetRelid(relation));
	return find_all_inheritors(RelationGetRelid(relation), NoLock, NULL);
}

static bool
index_is_new(Relation index)
{
	ListCell *lc;

	foreach(lc, with_partitions(index))
		if (is_new_cached_row(
				SearchSysCache1(INDEXRELID, ObjectIdGetDatum(lfirst_oid(lc)))))
			return true;
	return false;
}

static bool
column_is_new(const List *tables, const char *name)
{
	ListCell *lc;

	foreach(lc, tables)
		if (is_new_cached_row(SearchSysCacheAttName(lfirst_oid(lc), name)))
			return true;
	return false;
}

/* From 18 on, NOT NULL can be validated with no change to the column's row. */
static bool
has_new_not_null(Oid relid)
{
	Relation catalog = table_open(ConstraintRelationId, AccessShareLock);
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple row;
	bool found = false;

	ScanKeyInit(&key, Anum_pg_constraint_conrelid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(relid));
	scan = systable_beginscan(catalog, ConstraintRelidTypidNameIndexId, true, NULL, 1,
							  &key);
	while (!found && (row = systable_getnext(scan)) != NULL)
		found = ((Form_pg_constraint) GETSTRUCT(row))->contype == CONSTRAINT_NOTNULL &&
				is_newer_than_snapshot(row);
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return found;
}

/* Keys hold across partitions only by their bounds, which are in their rows. */
static bool
tables_are_new(const List *tables)
{
	ListCell *lc;

	foreach(lc, tables)
	{
		CHECK_FOR_INTERRUPTS();
		if ((foreach_current_index(lc) > 0 &&
			 is_new_cached_row(
				 SearchSysCache1(RELOID, ObjectIdGetDatum(lfirst_oid(lc))))) ||
			(NOT_NULL_IS_CONSTRAINT && has_new_not_null(lfirst_oid(lc))))
			return true;
	}
	return false;
}

static bool
is_always_unique(Relation index)
{
	Form_pg_index form = index->rd_index;

	return form->indisunique && form->indisvalid && form->indimmediate &&
		   index->rd_rel->relam == BTREE_AM_OID &&
		   heap_attisnull(index->rd_indextuple, Anum_pg_index_indpred, NULL);
}

/* Does column i of the index tell values apart just as the table's column does? */
static bool
has_own_equality(Relation index, int i, Form_pg_attribute attribute)
{
	Oid type = index->rd_opcintype[i];
	Oid collation = attribute->attcollation;

	if (collation != index->rd_indcollation[i] &&
		!collation_is_deterministic(collation))
		return false;
	return get_opfamily_member(index->rd_opfamily[i], type, type,
							   BTEqualStrategyNumber) ==
		   type_equality_operator(attribute->atttypid);
}

/* NULL if the index proves none. */
static Bitmapset *
index_key(Relation table, Relation index, const Bitmapset *not_null)
{
	Bitmapset *key = NULL;

	if (!is_always_unique(index))
		return NULL;
	for (int i = 0; i < index->rd_index->indnkeyatts; i++)
	{
		int position = index->rd_index->indkey.values[i] - 1;

		if (position < 0 || !bms_is_member(position, not_null) ||
			!has_own_equality(index, i, TupleDescAttr(table->rd_att, position)))
			return NULL;
		key = bms_add_member(key, position);
	}
	return key;
}

static List *
index_keys(Relation table, const Bitmapset *not_null, bool ageless)
{
	List *keys = NIL;
	ListCell *lc;

	foreach(lc, RelationGetIndexList(table))
	{
		Relation index = index_open(lfirst_oid(lc), AccessShareLock);
		Bitmapset *key = index_key(table, index, not_null);

		if (key != NULL && (ageless || !index_is_new(index)))
			keys = lappend(keys, key);
		index_close(index, NoLock);
	}
	return keys;
}

/* Constraints hold across partitions, but not in heirs or on a foreign server. */
static bool
enforces_constraints(Relation table)
{
	if (table->rd_rel->relkind == RELKIND_PARTITIONED_TABLE)
		return table->rd_rel->relhasindex;
	return table->rd_rel->relkind == RELKIND_RELATION &&
		   find_inheritance_children(RelationGetRelid(table), NoLock) == NIL;
}

/* Only this transaction has written to the table, and the snapshot sees all of that. */
static bool
ages_are_irrelevant(Relation table)
{
	return table->rd_createSubid != InvalidSubTransactionId &&
		   table->rd_rel->relkind == RELKIND_RELATION && ActiveSnapshotSet() &&
		   GetActiveSnapshot()->curcid == GetCurrentCommandId(false);
}

/*
 * A transaction's snapshot goes on seeing a row that another has deleted, beside the
 * one with the same key that this transaction has put in its place.
 */
static bool
may_see_replaced_rows(Relation table)
{
	return IsolationUsesXactSnapshot() &&
		   TransactionIdIsValid(GetTopTransactionIdIfAny()) &&
		   (table->rd_rel->relkind == RELKIND_PARTITIONED_TABLE ||
			CheckRelationLockedByMe(table, RowExclusiveLock, true));
}

/* Rows with a column without equality cannot be compared, so the key must do. */
static List *
keys_for_lack_of_equality(Relation table, const TableKeys *found)
{
	List *keys = NIL;
	ListCell *lc;

	for (int i = -1; (i = bms_next_member(found->columns, i)) >= 0;)
		if (!OidIsValid(
				type_equality_operator(TupleDescAttr(table->rd_att, i)->atttypid)))
			foreach(lc, found->keys)
				keys = lappend(keys, bms_add_member(bms_copy(lfirst(lc)), i));
	return keys;
}

static TableKeys
declared_keys(Relation table, bool ageless)
{
	TableKeys found = {.width = table->rd_att->natts};
	List *tables = ageless ? NIL : with_partitions(table);
	bool enforced = enforces_constraints(table) && (ageless || !tables_are_new(tables));

	for (int i = 0; i < found.width; i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(table->rd_att, i);

		if (attribute->attisdropped)
			continue;
		found.columns = bms_add_member(found.columns, i);
		if (enforced && attribute_is_not_null(table->rd_att, i) &&
			(ageless || !column_is_new(tables, NameStr(attribute->attname))))
			found.not_null = bms_add_member(found.not_null, i);
	}
	if (enforced)
		found.keys = index_keys(table, found.not_null, ageless);
	return found;
}

static bool
lacks_none(TableKeys found, TableKeys all)
{
	return bms_equal(found.not_null, all.not_null) &&
		   list_length(found.keys) == list_length(all.keys);
}

TableKeys
table_keys(Oid relid)
{
	Relation table = table_open(relid, AccessShareLock);
	bool ageless = ages_are_irrelevant(table);
	bool settled = ageless || table_is_settled(relid);
	TableKeys found = declared_keys(table, settled);

	/* The look at its indexes may have brought news of another. */
	if (settled && !ageless && !table_is_settled(relid))
		found = declared_keys(table, false);
	if (!settled && lacks_none(found, declared_keys(table, true)))
		note_settled_table(relid);
	if (!ageless && may_see_replaced_rows(table))
		found.keys = keys_for_lack_of_equality(table, &found);
	table_close(table, NoLock);
	return found;
}

bool
table_has_unique_index(Oid relid, const List *attnums)
{
	Relation table = table_open(relid, AccessShareLock);
	bool ageless = ages_are_irrelevant(table);
	Bitmapset *columns = NULL;
	bool found;
	ListCell *lc;

	foreach(lc, attnums)
		columns = bms_add_member(columns, lfirst_int(lc) - 1);
	found = enforces_constraints(table) &&
			(ageless || (!tables_are_new(with_partitions(table)) &&
						 !may_see_replaced_rows(table))) &&
			index_keys(table, columns, ageless) != NIL;
	table_close(table, NoLock);
	return found;
}
