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
#include "utils/memutils.h"

#include "exec/vector/toast.h"

typedef struct Watcher
{
	Sink sink;
	Storage *storage;
	Oid shared_table; /* the last toast table that proved not to be temporary */
	bool *found;
	Sink *next;
} Watcher;

typedef struct Fetcher
{
	Watcher watcher;
	RowBuffer *rows;
	Datum *values;
	bool *nulls;
	MemoryContext fetched;
} Fetcher;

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

static bool
batch_has_local_pointer(Watcher *watcher, const Batch *batch)
{
	for (int i = 0; i < batch->ncolumns; i++)
	{
		if (watcher->storage[i].length == -1 &&
			has_local_pointer(watcher, &batch->columns[i], batch->nrows))
			return true;
	}
	return false;
}

static void
watcher_put(Sink *sink, const Batch *batch)
{
	Watcher *watcher = (Watcher *) sink;

	if (!*watcher->found)
		*watcher->found = batch_has_local_pointer(watcher, batch);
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

static void
fetch_row(Fetcher *fetcher, const Batch *batch, int row)
{
	MemoryContext old = MemoryContextSwitchTo(fetcher->fetched);
	Datum *values = fetcher->values;

	batch_get_row(batch, row, values, fetcher->nulls);
	for (int i = 0; i < batch->ncolumns; i++)
	{
		if (fetcher->watcher.storage[i].length == -1 && !fetcher->nulls[i] &&
			is_local_pointer(&fetcher->watcher, values[i]))
			values[i] = PointerGetDatum(
				detoast_external_attr((struct varlena *) DatumGetPointer(values[i])));
	}
	MemoryContextSwitchTo(old);
	row_buffer_add(fetcher->rows, values, fetcher->nulls);
	MemoryContextReset(fetcher->fetched);
}

static void
fetcher_put(Sink *sink, const Batch *batch)
{
	Fetcher *fetcher = (Fetcher *) sink;

	if (!batch_has_local_pointer(&fetcher->watcher, batch))
	{
		sink_put(fetcher->watcher.next, batch);
		return;
	}
	for (int row = 0; row < batch->nrows; row++)
		fetch_row(fetcher, batch, row);
	row_buffer_flush(fetcher->rows);
}

/* For when it is too late to do without workers: passes on the values themselves. */
Sink *
fetch_local_toast(const List *columns, Sink *next)
{
	Fetcher *fetcher = palloc(sizeof(Fetcher));

	*fetcher = (Fetcher){
		.watcher = {{fetcher_put}, columns_storage(columns), InvalidOid, NULL, next},
		.rows = make_row_buffer(columns, next),
		.values = palloc(sizeof(Datum) * list_length(columns)),
		.nulls = palloc(sizeof(bool) * list_length(columns)),
		.fetched = AllocSetContextCreate(CurrentMemoryContext, "dsquery fetched values",
										 ALLOCSET_SMALL_SIZES)};
	return &fetcher->watcher.sink;
}
