/*
 * report.c
 *	  Lists what the cache holds.
 */
#include "postgres.h"

#include "exec/cache/table.h"

/* Without their stripes.  The catalog must not be read under the lock. */
static List *
copy_entries(void)
{
	Directory *directory = cache_directory();
	List *copies = NIL;

	LWLockAcquire(&directory->lock, LW_SHARED);
	for (int i = 0; i < NUMBER_OF_BUCKETS; i++)
	{
		for (CachedTable *table = table_at(directory->buckets[i]); table;
			 table = table_at(table->next))
		{
			Size size = entry_size(table->key.natts, 0);

			if (table->key.database == MyDatabaseId)
				copies = lappend(copies, memcpy(palloc(size), table, size));
		}
	}
	LWLockRelease(&directory->lock);
	return copies;
}

static int
compare_relids(const ListCell *a, const ListCell *b)
{
	Oid left = ((CachedTable *) lfirst(a))->key.relid;
	Oid right = ((CachedTable *) lfirst(b))->key.relid;

	return (left > right) - (left < right);
}

static List *
report_table(const CachedTable *table)
{
	List *reports = NIL;
	TableKey key;

	if (!identify_table(table->key.relid, &key) ||
		memcmp(&key, &table->key, sizeof(TableKey)) != 0)
		return NIL;
	for (int attnum = 1; attnum <= table->key.natts; attnum++)
	{
		const CachedColumn *column = &table->columns[attnum];
		CacheReport report = {key.relid, attnum, column->blocks, column->bytes,
							  column->hits};

		if (column->blocks > 0)
			reports = lappend(reports,
							  memcpy(palloc(sizeof(report)), &report, sizeof(report)));
	}
	return reports;
}

List *
report_cache(void)
{
	Lease *lease = begin_lease();
	List *reports = NIL;
	List *tables;
	ListCell *lc;

	if (lease == NULL)
		return NIL;
	tables = copy_entries();
	end_lease(lease);
	list_sort(tables, compare_relids);
	foreach(lc, tables)
		reports = list_concat(reports, report_table(lfirst(lc)));
	return reports;
}
