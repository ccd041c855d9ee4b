/*
 * batch.c
 *	  Making batches, and choosing rows from them.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "exec/vector/batch.h"
#include "exec/vector/simd.h"

/* A RowBuffer's batches start small. */
#define MIN_BUFFER_ROWS 16

bool kernels_run[NUMBER_OF_KERNELS];

Storage *
columns_storage(const List *columns)
{
	Storage *storage = palloc(sizeof(Storage) * list_length(columns));

	for (int i = 0; i < list_length(columns); i++)
		get_typlenbyval(column_at(columns, i)->type, &storage[i].length,
						&storage[i].by_value);
	return storage;
}

Vector
make_vector(void)
{
	return (Vector){palloc(sizeof(Datum) * BATCH_ROWS), palloc(BATCH_ROWS), false};
}

Vector
make_null_vector(void)
{
	Vector vector = {palloc0(sizeof(Datum) * BATCH_ROWS), palloc(BATCH_ROWS), true};

	memset(vector.nulls, true, BATCH_ROWS);
	return vector;
}

/* A batch whose vectors will be borrowed from others. */
Batch *
make_view(int ncolumns)
{
	Batch *batch = palloc0(offsetof(Batch, columns) + sizeof(Vector) * ncolumns);

	batch->ncolumns = ncolumns;
	return batch;
}

Batch *
make_batch(int ncolumns)
{
	Batch *batch = make_view(ncolumns);

	for (int i = 0; i < ncolumns; i++)
		batch->columns[i] = make_vector();
	return batch;
}

VECTORISED static void
count_up(int *rows, int count)
{
	for (int i = 0; i < count; i++)
		rows[i] = i;
}

void
select_all(int *rows, int count)
{
	count_up(rows, count);
}

bool
is_selection(const int *rows, int count, const Batch *batch)
{
	for (int i = 1; i < count; i++)
		if (rows[i - 1] >= rows[i])
			return false;
	return count == 0 || (rows[0] >= 0 && rows[count - 1] < batch->nrows);
}

static bool
value_is_canonical(Datum value, Storage storage)
{
	if (storage.by_value)
		return value == canonical_word(value, storage.length);
	return storage.length != -1 || !VARATT_IS_EXTERNAL(DatumGetPointer(value)) ||
		   VARATT_IS_EXTERNAL_ONDISK(DatumGetPointer(value));
}

bool
batch_is_canonical(const Batch *batch, const Storage *storage)
{
	for (int i = 0; i < batch->ncolumns; i++)
		for (int row = 0; row < batch->nrows; row++)
			if (!vector_is_null(&batch->columns[i], row) &&
				!value_is_canonical(batch->columns[i].values[row], storage[i]))
				return false;
	return true;
}

void
mark_rows(bool *marks, const int *rows, int count)
{
	for (int i = 0; i < count; i++)
		marks[rows[i]] = true;
}

VECTORISED static int
select_marked_from(const uint8 *marks, uint8 wanted, int *rows, int count)
{
	uint8 flags[BATCH_ROWS];

	for (int i = 0; i < count; i++)
		flags[i] = marks[i] == wanted;
	return select_flagged(flags, rows[0], count, rows);
}

/* Narrows a selection of rows in place, and returns how many are left. */
int
select_marked(const bool *marks, bool wanted, int *rows, int count)
{
	int kept = 0;

	if (count > 0 && count <= BATCH_ROWS && rows_are_dense(rows, count))
		return select_marked_from((const uint8 *) marks + rows[0], wanted, rows, count);
	for (int i = 0; i < count; i++)
	{
		int row = rows[i];

		rows[kept] = row;
		kept += marks[row] == wanted;
	}
	return kept;
}

int
select_not_null(const Vector *vector, int *rows, int count)
{
	return vector->has_nulls ? select_marked(vector->nulls, false, rows, count) : count;
}

/* One loop for both arrays lets their misses of the cache overlap. */
void
vector_gather(Vector *to, const Vector *from, const int *rows, int count)
{
	const Vector source = *from;
	Vector target = {to->values, to->nulls, false};

	for (int i = 0; !source.has_nulls && i < count; i++)
		target.values[i] = source.values[rows[i]];
	for (int i = 0; source.has_nulls && i < count; i++)
		vector_set(&target, i, source.values[rows[i]], source.nulls[rows[i]]);
	to->has_nulls = target.has_nulls;
}

/* The chosen rows, of which none comes twice.  If that is all, from itself. */
const Batch *
batch_gather(Batch *to, const Batch *from, const int *rows, int count)
{
	Assert(count <= from->nrows);
	if (count == from->nrows)
		return from;
	for (int i = 0; i < to->ncolumns; i++)
		vector_gather(&to->columns[i], &from->columns[i], rows, count);
	to->nrows = count;
	return to;
}

/* Makes a view show the chosen columns. */
void
batch_pick(Batch *view, const Batch *from, const List *positions)
{
	ListCell *lc;

	view->nrows = from->nrows;
	foreach(lc, positions)
		view->columns[foreach_current_index(lc)] = from->columns[lfirst_int(lc)];
}

/*
 * A query may have thousands of steps, of which few are at work at a time.  So they
 * take their vectors for one batch, and the allocator hands the same ones around.
 */
void
allocate_vectors(Batch *batch, int nrows, MemoryContext memory)
{
	for (int i = 0; i < batch->ncolumns; i++)
		batch->columns[i] = (Vector){MemoryContextAlloc(memory, sizeof(Datum) * nrows),
									 MemoryContextAlloc(memory, nrows), false};
}

void
free_vectors(Batch *batch)
{
	for (int i = 0; i < batch->ncolumns; i++)
	{
		pfree(batch->columns[i].values);
		pfree(batch->columns[i].nulls);
	}
}

/* Puts the chosen rows, which are in ascending order.  It borrows from memory. */
void
sink_put_rows(Sink *sink, const Batch *batch, const int *rows, int count,
			  MemoryContext memory)
{
	Batch *chosen;

	Assert(is_selection(rows, count, batch));
	if (count == batch->nrows)
		sink_put(sink, batch);
	if (count == batch->nrows || count == 0)
		return;
	chosen = MemoryContextAlloc(memory, offsetof(Batch, columns) +
											sizeof(Vector) * batch->ncolumns);
	chosen->ncolumns = batch->ncolumns;
	allocate_vectors(chosen, count, memory);
	sink_put(sink, batch_gather(chosen, batch, rows, count));
	free_vectors(chosen);
	pfree(chosen);
}

RowBuffer *
make_row_buffer(const List *columns, Sink *next)
{
	RowBuffer *buffer = palloc0(sizeof(RowBuffer));

	buffer->batch = make_view(list_length(columns));
	buffer->storage = columns_storage(columns);
	buffer->next = next;
	buffer->capacity = MIN_BUFFER_ROWS;
	buffer->copies = AllocSetContextCreate(CurrentMemoryContext, "dsquery rows",
										   ALLOCSET_START_SMALL_SIZES);
	return buffer;
}

/* A copy as a Vector must have it, which points to no other memory. */
Datum
copy_flat(Datum value, int length)
{
	struct varlena *varlena = (struct varlena *) DatumGetPointer(value);

	if (length == -1 && VARATT_IS_EXTERNAL(varlena) &&
		!VARATT_IS_EXTERNAL_ONDISK(varlena))
		return PointerGetDatum(detoast_external_attr(varlena));
	return datumCopy(value, false, length);
}

static inline Datum
keep_value(RowBuffer *buffer, Datum value, Storage storage)
{
	if (storage.by_value)
		return canonical_word(value, storage.length);
	value = copy_flat(value, storage.length);
	buffer->bytes += value_size(value, storage.length);
	return value;
}

/* The values may be in any form, and need not outlast the call. */
void
row_buffer_add(RowBuffer *buffer, const Datum *values, const bool *nulls)
{
	Batch *batch = buffer->batch;
	MemoryContext old = MemoryContextSwitchTo(buffer->copies);

	if (batch->nrows == 0)
		allocate_vectors(batch, buffer->capacity, GetMemoryChunkContext(buffer));
	for (int i = 0; i < batch->ncolumns; i++)
		vector_set(&batch->columns[i], batch->nrows,
				   nulls[i] ? 0 : keep_value(buffer, values[i], buffer->storage[i]),
				   nulls[i]);
	MemoryContextSwitchTo(old);
	if (++batch->nrows == buffer->capacity || buffer->bytes > BATCH_BYTES)
		row_buffer_flush(buffer);
}

void
row_buffer_flush(RowBuffer *buffer)
{
	Batch *batch = buffer->batch;

	if (batch->nrows == 0)
		return;
	sink_put(buffer->next, batch);
	free_vectors(batch);
	if (batch->nrows == buffer->capacity && buffer->capacity < BATCH_ROWS &&
		buffer->capacity * 2 * batch->ncolumns <= BATCH_CELLS)
		buffer->capacity *= 2;
	batch->nrows = 0;
	buffer->bytes = 0;
	MemoryContextReset(buffer->copies);
}

/*
 * What is allocated between these two goes at the second.  A round may have
 * hundreds of inputs, and needs the batches and buffers of one at a time.
 */
MemoryContext
begin_pipeline(void)
{
	return MemoryContextSwitchTo(AllocSetContextCreate(
		CurrentMemoryContext, "dsquery pipeline", ALLOCSET_DEFAULT_SIZES));
}

void
end_pipeline(MemoryContext outer)
{
	MemoryContextDelete(MemoryContextSwitchTo(outer));
}
