/*
 * store.c
 *	  Rows that a reducer holds in private memory, column by column.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "exec/vector/store.h"

#define ARENA_BLOCK_SIZE ((Size) 8 * 1024)

/* It stays in the current memory context, wherever it is grown from. */
Array
make_array(void)
{
	return (Array){palloc(0), 0};
}

/* Makes room, keeping the contents, and returns the data. */
void *
array_reserve(Array *array, Size bytes)
{
	if (bytes > array->bytes)
	{
		array->bytes = Max(bytes, array->bytes * 2);
		array->data = repalloc_huge(array->data, array->bytes);
	}
	return array->data;
}

Store *
make_store(const List *columns)
{
	Store *store = palloc0(sizeof(Store));

	store->ncolumns = list_length(columns);
	store->columns = palloc(sizeof(Vector) * store->ncolumns);
	for (int i = 0; i < store->ncolumns; i++)
		store->columns[i] = (Vector){palloc(0), palloc(0), false};
	store->storage = columns_storage(columns);
	store->arena = AllocSetContextCreate(CurrentMemoryContext, "dsquery store",
										 PARTITION_CONTEXT_SIZES);
	return store;
}

void
store_reset(Store *store)
{
	store->nrows = 0;
	for (int i = 0; i < store->ncolumns; i++)
		store->columns[i].has_nulls = false;
	MemoryContextReset(store->arena);
	store->available = store->used = 0;
}

static void
grow(Store *store, int nrows)
{
	store->capacity = Max(nrows, store->capacity * 2);
	for (int i = 0; i < store->ncolumns; i++)
	{
		Vector *column = &store->columns[i];

		column->values = repalloc_huge(column->values, sizeof(Datum) * store->capacity);
		column->nulls = repalloc_huge(column->nulls, store->capacity);
	}
}

static inline Datum
copy_to_arena(Store *store, Datum value, int length)
{
	Size size = value_size(value, length);
	Size space = MAXALIGN(size);
	char *copy;

	store->used += space;
	if (space > ARENA_BLOCK_SIZE / 8)
		copy = MemoryContextAlloc(store->arena, size);
	else
	{
		if (space > store->available)
		{
			store->free = MemoryContextAlloc(store->arena, ARENA_BLOCK_SIZE);
			store->available = ARENA_BLOCK_SIZE;
		}
		copy = store->free;
		store->free += space;
		store->available -= space;
	}
	return PointerGetDatum(memcpy(copy, DatumGetPointer(value), size));
}

/* A column from the given row on, without a copy. */
static Vector
store_slice(const Store *store, int column, int first)
{
	const Vector *whole = &store->columns[column];

	return (Vector){whole->values + first, whole->nulls + first, whole->has_nulls};
}

static void
append_column(Store *store, int column, const Vector *from, const int *rows, int count)
{
	Vector *whole = &store->columns[column];
	Vector tail = store_slice(store, column, store->nrows);
	Storage storage = store->storage[column];

	vector_gather(&tail, from, rows, count);
	if (tail.has_nulls && !whole->has_nulls)
		memset(whole->nulls, false, store->nrows);
	else if (whole->has_nulls && !from->has_nulls)
		memset(tail.nulls, false, count);
	whole->has_nulls |= tail.has_nulls;

	for (int i = 0; !storage.by_value && i < count; i++)
	{
		if (!vector_is_null(&tail, i))
			tail.values[i] = copy_to_arena(store, tail.values[i], storage.length);
	}
}

/* Copies the chosen rows of as many vectors as the store has columns. */
void
store_append(Store *store, const Vector *columns, const int *rows, int count)
{
	if (store->nrows + count > store->capacity)
		grow(store, store->nrows + count);
	for (int i = 0; i < store->ncolumns; i++)
		append_column(store, i, &columns[i], rows, count);
	store->nrows += count;
}

/* Copies all its rows. */
void
store_append_all(Store *store, const Batch *batch)
{
	int rows[BATCH_ROWS];

	select_all(rows, batch->nrows);
	store_append(store, batch->columns, rows, batch->nrows);
}

/* The value is not NULL.  The space of the old one is not used again. */
void
store_replace(Store *store, int column, int row, Datum value)
{
	Storage storage = store->storage[column];

	vector_set(&store->columns[column], row,
			   storage.by_value ? value : copy_to_arena(store, value, storage.length),
			   false);
}

/* Moves each row i to destinations[i], which must be a permutation. */
void
store_scatter(Store *store, const int *destinations)
{
	Datum *values = MemoryContextAllocHuge(store->arena, sizeof(Datum) * store->nrows);
	bool *nulls = (bool *) values;

	for (int c = 0; c < store->ncolumns; c++)
	{
		Vector *column = &store->columns[c];

		CHECK_FOR_INTERRUPTS();
		for (int i = 0; i < store->nrows; i++)
			values[destinations[i]] = column->values[i];
		memcpy(column->values, values, sizeof(Datum) * store->nrows);
		if (!column->has_nulls)
			continue;
		for (int i = 0; i < store->nrows; i++)
			nulls[destinations[i]] = column->nulls[i];
		memcpy(column->nulls, nulls, store->nrows);
	}
	pfree(values);
}

/* What the rows take.  Spare capacity, at most as much again, is left out. */
Size
store_bytes(const Store *store)
{
	return (sizeof(Datum) + sizeof(bool)) * store->ncolumns * store->nrows +
		   store->used;
}

/* Makes a view show count rows from the given one on. */
void
store_view(const Store *store, int first, int count, Batch *view)
{
	for (int i = 0; i < store->ncolumns; i++)
		view->columns[i] = store_slice(store, i, first);
	view->nrows = count;
}
