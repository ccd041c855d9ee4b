/*
 * chunk.c
 *	  Rows packed for another process or a file.
 */
#include "postgres.h"

#include "exec/shuffle/chunk.h"

/* What stands in a row for a value that is passed by reference. */
typedef uint32 Distance;

Layout *
make_layout(const List *columns)
{
	Layout *layout = palloc0(sizeof(Layout));

	layout->ncolumns = list_length(columns);
	layout->storage = columns_storage(columns);
	layout->offsets = palloc(sizeof(int) * layout->ncolumns);
	for (int i = 0; i < layout->ncolumns; i++)
	{
		Storage storage = layout->storage[i];

		layout->offsets[i] = layout->width;
		layout->width += storage.by_value ? storage.length : (int) sizeof(Distance);
		layout->has_references |= !storage.by_value;
	}

	/* Rows are counted by the space that they take. */
	layout->width = Max(layout->width, 1);
	return layout;
}

/* The space that each row needs at the back of a chunk, at worst. */
void
measure_references(const Layout *layout, const Batch *batch, Size *sizes)
{
	memset(sizes, 0, sizeof(Size) * batch->nrows);
	for (int c = 0; c < layout->ncolumns; c++)
	{
		const Vector *vector = &batch->columns[c];
		int length = layout->storage[c].length;

		for (int i = 0; !layout->storage[c].by_value && i < batch->nrows; i++)
		{
			if (vector_is_null(vector, i))
				continue;
			sizes[i] += value_size(vector->values[i], length);
			if (!value_is_packed(vector->values[i], length))
				sizes[i] += MAXIMUM_ALIGNOF - 1;
		}
	}
}

static pg_attribute_always_inline void
pack_words(int length, const Datum *values, int first, int end, char *const *rows,
		   int offset)
{
	for (int i = first; i < end; i++)
	{
		Datum word;

		store_att_byval(&word, values[i], length);
		memcpy(rows[i] + offset, &word, length);
	}
}

static pg_attribute_always_inline void
unpack_words(int length, const char *field, int stride, int count, Datum *values)
{
	for (int i = 0; i < count; i++, field += stride)
	{
		Datum word;

		memcpy(&word, field, length);
		values[i] = fetch_att(&word, true, length);
	}
}

static void
pack_references(int length, const Vector *vector, int first, int end, char *const *rows,
				int offset, char **spaces)
{
	for (int i = first; i < end; i++)
	{
		Datum value = vector->values[i];
		Distance distance = 0;

		if (!vector_is_null(vector, i))
		{
			Size size = value_size(value, length);
			char *copy = spaces[i];

			if (!value_is_packed(value, length))
				copy += MAXALIGN(copy) - (uintptr_t) copy;
			memcpy(copy, DatumGetPointer(value), size);
			spaces[i] = copy + size;
			distance = (Distance) (copy - (rows[i] + offset));
		}
		memcpy(rows[i] + offset, &distance, sizeof(distance));
	}
}

static void
unpack_references(const char *field, int stride, int count, Datum *values)
{
	for (int i = 0; i < count; i++, field += stride)
	{
		Distance distance;

		memcpy(&distance, field, sizeof(distance));
		values[i] = PointerGetDatum(field + distance);
	}
}

static void
pack_nulls(const Layout *layout, const Batch *batch, int first, int end,
		   char *const *rows)
{
	for (int c = 0; c < layout->ncolumns; c++)
	{
		for (int i = first; i < end; i++)
		{
			uint8 *bits = (uint8 *) rows[i] + layout->width + c / 8;

			*bits = (c % 8 == 0 ? 0 : *bits) | vector_is_null(&batch->columns[c], i)
												   << (c % 8);
		}
	}
}

static bool
unpack_nulls(const char *bits, int bit, int stride, int count, bool *nulls)
{
	bool any = false;

	for (int i = 0; i < count; i++, bits += stride)
	{
		nulls[i] = (*bits >> bit) & 1;
		any |= nulls[i];
	}
	return any;
}

/*
 * Writes each row i of the range to rows[i], and what it refers to from spaces[i] on.
 */
void
pack_rows(const Layout *layout, bool has_nulls, const Batch *batch, int first, int end,
		  char *const *rows, char **spaces)
{
	for (int c = 0; c < layout->ncolumns; c++)
	{
		const Vector *vector = &batch->columns[c];
		int length = layout->storage[c].length;
		int offset = layout->offsets[c];

		if (!layout->storage[c].by_value)
			pack_references(length, vector, first, end, rows, offset, spaces);
		else if (length == 8)
			pack_words(8, vector->values, first, end, rows, offset);
		else if (length == 4)
			pack_words(4, vector->values, first, end, rows, offset);
		else if (length == 2)
			pack_words(2, vector->values, first, end, rows, offset);
		else
			pack_words(1, vector->values, first, end, rows, offset);
	}
	if (has_nulls)
		pack_nulls(layout, batch, first, end, rows);
}

/* The batch refers to the chunk, and copies nothing from its back. */
void
unpack_rows(const Layout *layout, const Chunk *chunk, int first, int count,
			Batch *batch)
{
	int stride = layout_stride(layout, chunk->has_nulls);
	const char *row = chunk->rows + (Size) first * stride;

	batch->nrows = count;
	for (int c = 0; c < layout->ncolumns; c++)
	{
		Vector *vector = &batch->columns[c];
		const char *field = row + layout->offsets[c];
		int length = layout->storage[c].length;

		if (!layout->storage[c].by_value)
			unpack_references(field, stride, count, vector->values);
		else if (length == 8)
			unpack_words(8, field, stride, count, vector->values);
		else if (length == 4)
			unpack_words(4, field, stride, count, vector->values);
		else if (length == 2)
			unpack_words(2, field, stride, count, vector->values);
		else
			unpack_words(1, field, stride, count, vector->values);
		vector->has_nulls =
			chunk->has_nulls && unpack_nulls(row + layout->width + c / 8, c % 8, stride,
											 count, vector->nulls);
	}
}
