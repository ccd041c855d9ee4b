/*
 * batch.c
 *	  Making batches, and choosing rows from them.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "exec/batch.h"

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

void
select_all(int *rows, int count)
{
	for (int i = 0; i < count; i++)
		rows[i] = i;
}

/* Narrows a selection of rows in place, and returns how many are left. */
int
select_not_null(const Vector *vector, int *rows, int count)
{
	int kept = 0;

	if (!vector->has_nulls)
		return count;
	for (int i = 0; i < count; i++)
	{
		rows[kept] = rows[i];
		kept += !vector->nulls[rows[i]];
	}
	return kept;
}

void
vector_gather(Vector *to, const Vector *from, const int *rows, int count)
{
	Datum *restrict values = to->values;
	const Datum *restrict source = from->values;
	bool has_nulls = false;

	for (int i = 0; i < count; i++)
		values[i] = source[rows[i]];
	for (int i = 0; from->has_nulls && i < count; i++)
	{
		to->nulls[i] = from->nulls[rows[i]];
		has_nulls |= to->nulls[i];
	}
	to->has_nulls = has_nulls;
}

/* The chosen rows, which are in ascending order.  If that is all, from itself. */
const Batch *
batch_gather(Batch *to, const Batch *from, const int *rows, int count)
{
	if (count == from->nrows)
		return from;
	for (int i = 0; i < to->ncolumns; i++)
		vector_gather(&to->columns[i], &from->columns[i], rows, count);
	to->nrows = count;
	return to;
}

RowBuffer *
make_row_buffer(const List *columns, Sink *next)
{
	RowBuffer *buffer = palloc0(sizeof(RowBuffer));

	buffer->batch = make_batch(list_length(columns));
	buffer->storage = columns_storage(columns);
	buffer->next = next;
	buffer->copies = AllocSetContextCreate(CurrentMemoryContext, "dsquery rows",
										   ALLOCSET_DEFAULT_SIZES);
	return buffer;
}

/* A copy as a Vector must have it: in line and not compressed. */
Datum
copy_flat(Datum value, int length)
{
	struct varlena *varlena = (struct varlena *) DatumGetPointer(value);

	if (length == -1 && (VARATT_IS_EXTERNAL(varlena) || VARATT_IS_COMPRESSED(varlena)))
		return PointerGetDatum(detoast_attr(varlena));
	return datumCopy(value, false, length);
}

/* The values may be in any form, and need not outlast the call. */
void
row_buffer_add(RowBuffer *buffer, const Datum *values, const bool *nulls)
{
	Batch *batch = buffer->batch;
	MemoryContext old = MemoryContextSwitchTo(buffer->copies);

	for (int i = 0; i < batch->ncolumns; i++)
	{
		Datum value = values[i];

		if (!nulls[i] && !buffer->storage[i].by_value)
		{
			value = copy_flat(value, buffer->storage[i].length);
			buffer->bytes += value_size(value, buffer->storage[i].length);
		}
		vector_set(&batch->columns[i], batch->nrows, value, nulls[i]);
	}
	MemoryContextSwitchTo(old);
	if (++batch->nrows == BATCH_ROWS || buffer->bytes > BATCH_BYTES)
		row_buffer_flush(buffer);
}

void
row_buffer_flush(RowBuffer *buffer)
{
	Batch *batch = buffer->batch;

	sink_put(buffer->next, batch);
	batch->nrows = 0;
	for (int i = 0; i < batch->ncolumns; i++)
		batch->columns[i].has_nulls = false;
	buffer->bytes = 0;
	MemoryContextReset(buffer->copies);
}
