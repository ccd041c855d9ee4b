/*
 * toast.c
 *	  Finds values that only this session can expand.
 *
 * A plan does not tell which those are, since any function may return one.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "catalog/pg_class.h"
#include "utils/lsyscache.h"

#include "exec/vector/toast.h"

typedef struct Watcher
{
	Sink sink;
	Storage *storage;
	Oid shared_table; /* the last toast table that proved not to be temporary */
	bool *found;
	Sink *next;
} Watcher;

static bool
is_local_pointer(Watcher *watcher, Datum value)
{
	struct varatt_external pointer;

	if (!VARATT_IS_EXTERNAL_ONDISK(DatumGetPointer(value)))
		return false;
	VARATT_EXTERNAL_GET_POINTER(pointer, DatumGetPointer(value));
	if (pointer.va_toastrelid == watcher->shared_table)
		return false;
	if (get_rel_persistence(pointer.va_toastrelid) == RELPERSISTENCE_TEMP)
		return true;
	watcher->shared_table = pointer.va_toastrelid;
	return false;
}

static bool
has_local_pointer(Watcher *watcher, const Vector *vector, int count)
{
	for (int row = 0; row < count; row++)
	{
		if (!vector_is_null(vector, row) &&
			is_local_pointer(watcher, vector->values[row]))
			return true;
	}
	return false;
}

static void
watcher_put(Sink *sink, const Batch *batch)
{
	Watcher *watcher = (Watcher *) sink;

	for (int i = 0; i < batch->ncolumns && !*watcher->found; i++)
	{
		if (watcher->storage[i].length == -1)
			*watcher->found =
				has_local_pointer(watcher, &batch->columns[i], batch->nrows);
	}
	sink_put(watcher->next, batch);
}

Sink *
watch_for_local_toast(const List *columns, bool *found, Sink *next)
{
	Watcher *watcher = palloc(sizeof(Watcher));

	*watcher =
		(Watcher){{watcher_put}, columns_storage(columns), InvalidOid, found, next};
	return &watcher->sink;
}
