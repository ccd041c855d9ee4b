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
#include "catalog/pg_inherits.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "bind/equality.h"
#include "bind/keys.h"
#include "compat.h"

/* A snapshot from before the index may see duplicates that were deleted for it. */
static bool
is_newer_than_snapshot(Relation index)
{
	TransactionId xmin = HeapTupleHeaderGetXmin(index->rd_indextuple->t_data);

	return ActiveSnapshotSet() && !TransactionIdIsCurrentTransactionId(xmin) &&
		   XidInMVCCSnapshot(xmin, GetActiveSnapshot());
}

static bool
is_always_unique(Relation index)
{
	Form_pg_index form = index->rd_index;

	return form->indisunique && form->indisvalid && form->indimmediate &&
		   index->rd_rel->relam == BTREE_AM_OID &&
		   heap_attisnull(index->rd_indextuple, Anum_pg_index_indpred, NULL) &&
		   !is_newer_than_snapshot(index);
}

/* Does column i of the index tell values apart just as the table's column does? */
static bool
has_own_equality(Relation index, int i, Form_pg_attribute attribute)
{
	Oid type = index->rd_opcintype[i];
	Oid collation = attribute->attcollation;

	if (collation != index->rd_indcollation[i] && OidIsValid(collation) &&
		!get_collation_isdeterministic(collation))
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
index_keys(Relation table, const Bitmapset *not_null)
{
	List *keys = NIL;
	ListCell *lc;

	foreach(lc, RelationGetIndexList(table))
	{
		Relation index = index_open(lfirst_oid(lc), AccessShareLock);
		Bitmapset *key = index_key(table, index, not_null);

		if (key != NULL)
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

TableKeys
table_keys(Oid relid)
{
	Relation table = table_open(relid, AccessShareLock);
	TableKeys found = {.width = table->rd_att->natts};
	bool enforced = enforces_constraints(table);

	for (int i = 0; i < found.width; i++)
	{
		if (TupleDescAttr(table->rd_att, i)->attisdropped)
			continue;
		found.columns = bms_add_member(found.columns, i);
		if (enforced && attribute_is_not_null(table->rd_att, i))
			found.not_null = bms_add_member(found.not_null, i);
	}
	if (enforced)
		found.keys = index_keys(table, found.not_null);
	table_close(table, NoLock);
	return found;
}
