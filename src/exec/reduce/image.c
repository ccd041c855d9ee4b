/*
 * image.c
 *	  What a reduction holds, as flat bytes that other reductions can use in place.
 *
 * Datums that are pointers are right for the address at which the image was written.
 * So the writer's process reads it for nothing, and another only corrects those.
 */
#include "postgres.h"

#include "exec/reduce/image.h"

static char *
reserve(Image *image, Size size)
{
	Size start = image->size;

	image->size += MAXALIGN(size);
	return image->mode == IMAGE_MEASURE ? NULL : image->bytes + start;
}

/* Returns where the data is to be found from now on. */
static void *
lend(Image *image, void *data, Size size)
{
	char *place = reserve(image, size);

	if (image->mode == IMAGE_WRITE)
		memcpy(place, data, size);
	return image->mode == IMAGE_READ ? place : data;
}

void
image_copy(Image *image, void *data, Size size)
{
	memmove(data, lend(image, data, size), size);
}

void
image_array(Image *image, Array *array, Size size)
{
	array->data = lend(image, array->data, size);
	array->bytes = Max(array->bytes, size);
}

/* Puts what the column points to after its Datums, and changes those to match. */
static void
write_referents(Image *image, const Vector *column, int nrows, int length)
{
	Datum *values = (Datum *) reserve(image, sizeof(Datum) * nrows);

	for (int row = 0; row < nrows; row++)
	{
		Datum value = column->values[row];
		Size size = vector_is_null(column, row) ? 0 : value_size(value, length);
		char *copy = reserve(image, size);

		CHECK_FOR_INTERRUPTS();
		if (copy && size > 0)
			memcpy(copy, DatumGetPointer(value), size);
		if (values)
			values[row] = PointerGetDatum(copy);
	}
}

static Datum *
relocate(const Datum *values, int nrows, Datum distance)
{
	Datum *moved = palloc_extended(sizeof(Datum) * nrows, MCXT_ALLOC_HUGE);

	for (int row = 0; row < nrows; row++)
		moved[row] = values[row] + distance;
	return moved;
}

static void
image_pointers(Image *image, Vector *column, int nrows, int length)
{
	Datum here = PointerGetDatum(image->bytes);
	Datum origin = here;
	Size *end;

	image_field(image, origin);
	end = (Size *) reserve(image, sizeof(Size));
	if (image->mode != IMAGE_READ)
	{
		write_referents(image, column, nrows, length);
		if (end)
			*end = image->size;
		return;
	}
	column->values = (Datum *) reserve(image, 0);
	if (origin != here)
		column->values = relocate(column->values, nrows, here - origin);
	image->size = *end;
}

void
image_store(Image *image, Store *store)
{
	image_field(image, store->nrows);
	for (int i = 0; i < store->ncolumns; i++)
	{
		Vector *column = &store->columns[i];

		image_field(image, column->has_nulls);
		if (column->has_nulls)
			column->nulls = lend(image, column->nulls, store->nrows);
		if (store->storage[i].by_value)
			column->values = lend(image, column->values, sizeof(Datum) * store->nrows);
		else
			image_pointers(image, column, store->nrows, store->storage[i].length);
	}
}

void
image_table(Image *image, KeyTable *table)
{
	Assert(table->tree == NULL);
	image_field(image, table->least);
	image_field(image, table->span);
	image_field(image, table->mask);

	/* A search in a span looks at no key. */
	if (table->span > 0)
	{
		image_field(image, table->keys->nrows);
		return;
	}
	image_store(image, table->keys);
	image_array(image, &table->codes, sizeof(uint64) * (table_size(table) + 1));
}
