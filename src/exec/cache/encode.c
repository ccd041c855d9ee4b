/*
 * encode.c
 *	  Makes a slab of a column's values.
 *
 * A builder begins with the most compact form that the type allows, and falls back to
 * plain bytes at the first batch that does not suit it.  A value that is compressed, or
 * lies in a toast table, is kept as the tuple has it.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "lib/stringinfo.h"
#include "port/pg_bitutils.h"
#include "utils/lsyscache.h"

#include "exec/cache/slab.h"
#include "exec/vector/decimal.h"
#include "exec/vector/simd.h"
#include "exec/vector/table.h"

#define NO_SCALE (-1)

/* With more entries than this, a dictionary must serve two rows with each. */
#define FEW_ENTRIES 256

#define USUAL_ROWS (16 * BATCH_ROWS)

struct SlabBuilder
{
	SlabForm form;
	int length;

	/* For each row: its Datum, decimal, entry or offset, by the form. */
	Array words;
	Array nulls;
	int nrows;
	bool has_nulls;

	int scale;
	KeyTable *dictionary;
	StringInfoData bytes;

	/* What all tuples share that are older than the column, and where that lies. */
	Datum missing;
	int64 missing_offset;
};

SlabBuilder *
begin_slab(TupleDesc descriptor, int attnum)
{
	Form_pg_attribute attribute = TupleDescAttr(descriptor, attnum - 1);
	SlabBuilder *builder = palloc(sizeof(SlabBuilder));
	bool is_null;

	*builder = (SlabBuilder){.form = SLAB_DICTIONARY,
							 .length = attribute->attlen,
							 .words = make_array(),
							 .nulls = make_array(),
							 .scale = NO_SCALE,
							 .missing = getmissingattr(descriptor, attnum, &is_null),
							 .missing_offset = -1};
	array_reserve(&builder->words, sizeof(int64) * USUAL_ROWS);
	initStringInfo(&builder->bytes);
	if (attribute->attbyval)
		builder->form = SLAB_WORDS;
	else if (getBaseType(attribute->atttypid) == NUMERICOID)
		builder->form = SLAB_DECIMALS;
	else
		builder->dictionary = make_image_table(
			list_make1(make_column("", attribute->atttypid, -1, InvalidOid)));
	return builder;
}

/* ------------------------------------------------------------------- bytes */

/* Returns its offset. */
static inline int64
append_value(SlabBuilder *builder, Datum value)
{
	StringInfo bytes = &builder->bytes;
	int size = (int) value_size(value, builder->length);
	int offset = value_is_packed(value, builder->length) ? bytes->len
														 : (int) MAXALIGN(bytes->len);

	if (unlikely(value == builder->missing))
	{
		if (builder->missing_offset >= 0)
			return builder->missing_offset;
		builder->missing_offset = offset;
	}
	if (unlikely(offset + size >= bytes->maxlen))
		enlargeStringInfo(bytes, size + MAXIMUM_ALIGNOF);
	memcpy(bytes->data + offset, DatumGetPointer(value), size);
	bytes->len = offset + size;
	return offset;
}

static const Vector *
entries_of(const SlabBuilder *builder)
{
	return &builder->dictionary->keys->columns[0];
}

static void
abandon_dictionary(SlabBuilder *builder)
{
	const Vector *entries = entries_of(builder);
	const bool *nulls = builder->nulls.data;
	int64 *words = builder->words.data;
	int64 *offsets = palloc0(sizeof(int64) * table_size(builder->dictionary));

	for (int id = 0; id < table_size(builder->dictionary); id++)
		if (!vector_is_null(entries, id))
			offsets[id] = append_value(builder, entries->values[id]);
	for (int row = 0; row < builder->nrows; row++)
		words[row] = nulls[row] ? 0 : offsets[words[row]];
	builder->form = SLAB_BYTES;
}

static void
abandon_decimals(SlabBuilder *builder)
{
	const bool *nulls = builder->nulls.data;
	int64 *words = builder->words.data;

	for (int row = 0; row < builder->nrows; row++)
	{
		NumericRoom room;
		Datum numeric;

		if (nulls[row])
			continue;
		decimals_to_numerics(&words[row], 1, builder->scale, PG_INT64_MAX, &room,
							 &numeric);
		words[row] = append_value(builder, numeric);
	}
	builder->form = SLAB_BYTES;
}

/* --------------------------------------------------------------- appending */

/* Only short values, so that padding them all to one size costs little. */
static bool
suit_dictionary(const SlabBuilder *builder, const Vector *vector, const int *rows,
				int count)
{
	int nentries = table_size(builder->dictionary);
	bool suit = builder->length == -1 ||
				(builder->length > 0 && builder->length <= VARATT_SHORT_MAX);

	for (int i = 0; builder->length == -1 && i < count; i++)
	{
		const char *value = DatumGetPointer(vector->values[rows[i]]);

		suit &= VARATT_IS_SHORT(value) && !VARATT_IS_EXTERNAL(value);
	}
	return suit && nentries + count < MAX_ENTRIES &&
		   (nentries <= FEW_ENTRIES || nentries * 2 <= builder->nrows ||
			builder->nrows < 2 * BATCH_ROWS);
}

static void
append_entries(SlabBuilder *builder, const Vector *vector, int count, int64 *words)
{
	Batch *view = make_view(1);
	const int *ids;

	view->columns[0] = *vector;
	view->nrows = count;
	ids = table_insert(builder->dictionary, view);
	for (int row = 0; row < count; row++)
		words[row] = ids[row];
	pfree(view);
}

/* False unless decimals_to_numerics() would give these bytes back. */
static bool
append_decimals(SlabBuilder *builder, const Vector *vector, const int *rows, int count,
				int64 *words)
{
	uint8 shown[BATCH_ROWS];
	int scale =
		numerics_to_decimals(vector->values, rows, count, (Datum *) words, shown);
	int64 limit = max_rendered_decimal(Max(scale, 0));
	bool suit = true;

	if (count == 0)
		return true;
	if (scale < 0 || (builder->scale != NO_SCALE && scale != builder->scale))
		return false;
	for (int i = 0; i < count; i++)
	{
		int row = rows[i];

		suit &= VARATT_IS_SHORT(DatumGetPointer(vector->values[row])) &
				(shown[row] == scale) & (words[row] <= limit) & (words[row] >= -limit);
	}
	builder->scale = suit ? scale : builder->scale;
	return suit;
}

/* Returns the words of that many more rows, which the caller has yet to count. */
static int64 *
reserve_rows(SlabBuilder *builder, int count)
{
	int total = builder->nrows + count;

	array_reserve(&builder->nulls, total);
	return (int64 *) array_reserve(&builder->words, sizeof(int64) * total) +
		   builder->nrows;
}

static void
append_references(SlabBuilder *builder, const Vector *vector, int count, int64 *words)
{
	int rows[BATCH_ROWS];
	int nknown;

	select_all(rows, count);
	nknown = select_not_null(vector, rows, count);
	if (builder->form == SLAB_DECIMALS &&
		!append_decimals(builder, vector, rows, nknown, words))
		abandon_decimals(builder);
	if (builder->form == SLAB_DICTIONARY &&
		!suit_dictionary(builder, vector, rows, nknown))
		abandon_dictionary(builder);
	if (builder->form == SLAB_DICTIONARY)
		append_entries(builder, vector, count, words);
	for (int i = 0; builder->form == SLAB_BYTES && i < nknown; i++)
		words[rows[i]] = append_value(builder, vector->values[rows[i]]);
}

void
slab_append(SlabBuilder *builder, const Vector *vector, int count)
{
	int64 *words = reserve_rows(builder, count);
	bool *nulls = (bool *) builder->nulls.data + builder->nrows;

	if (builder->form == SLAB_WORDS)
		memcpy(words, vector->values, sizeof(int64) * count);
	else
		append_references(builder, vector, count, words);
	if (vector->has_nulls)
		memcpy(nulls, vector->nulls, count);
	else
		memset(nulls, false, count);
	builder->has_nulls |= vector->has_nulls && memchr(nulls, true, count) != NULL;
	builder->nrows += count;
}

/* They repeat the row before, which adds nothing to the slab's range. */
void
slab_skip(SlabBuilder *builder, int count)
{
	int64 *words = reserve_rows(builder, count);
	bool *nulls = (bool *) builder->nulls.data + builder->nrows;
	bool is_null = builder->nrows == 0 || nulls[-1];

	for (int row = 0; row < count; row++)
		words[row] = is_null ? 0 : words[-1];
	memset(nulls, is_null, count);
	builder->has_nulls |= is_null && count > 0;
	builder->nrows += count;
}

/* --------------------------------------------------------------- finishing */

/* Of the rows that are not NULL. */
VECTORISED static WordRange
range_of(const int64 *words, const uint8 *nulls, int count)
{
	int64 low = PG_INT64_MAX;
	int64 high = PG_INT64_MIN;

	for (int row = 0; row < count; row++)
	{
		int64 null = -(int64) nulls[row];
		int64 known = words[row] & ~null;

		low = Min(low, known | (PG_INT64_MAX & null));
		high = Max(high, known | (PG_INT64_MIN & null));
	}
	return low <= high ? (WordRange){low, high} : (WordRange){0, 0};
}

/* Past the greatest, unless the values reach from one end of an int64 to the other. */
static uint64
choose_null_code(const SlabBuilder *builder, const Slab *slab)
{
	const int64 *words = builder->words.data;
	const bool *nulls = builder->nulls.data;
	bool *taken;

	if (slab->span < PG_UINT64_MAX)
		return slab->span + 1;
	taken = palloc0(builder->nrows + 1);
	for (int row = 0; row < builder->nrows; row++)
		if (!nulls[row])
			taken[Min((uint64) words[row] - slab->least, builder->nrows)] = true;
	return (bool *) memchr(taken, false, builder->nrows) - taken;
}

static int
width_for(uint64 code)
{
	return (int) pg_nextpower2_32(pg_leftmost_one_pos64(code | 1) / BITS_PER_BYTE + 1);
}

#define NARROW_TO(type) \
	for (int row = 0; row < count; row++) \
	{ \
		type code = (type) (words[row] - least); \
\
		((type *) codes)[row] = nulls[row] ? (type) null_code : code; \
	}

VECTORISED static void
write_codes(const uint64 *restrict words, const uint8 *restrict nulls, int count,
			const Slab *header, void *restrict codes)
{
	uint64 least = header->least;
	uint64 null_code = header->null_code;

	if (header->width == 1)
		NARROW_TO(uint8)
	else if (header->width == 2)
		NARROW_TO(uint16)
	else if (header->width == 4)
		NARROW_TO(uint32)
	else
		NARROW_TO(uint64)
}

/* Lays the entries out, each as far from the next as the longest needs. */
static int
spread_entries(SlabBuilder *builder)
{
	const Vector *entries = entries_of(builder);
	int nentries = table_size(builder->dictionary);
	Size longest = 1;
	int shift;

	for (int id = 0; id < nentries; id++)
		if (!vector_is_null(entries, id))
			longest = Max(longest, value_size(entries->values[id], builder->length));
	shift = (int) pg_ceil_log2_64(longest);
	appendStringInfoSpaces(&builder->bytes, nentries << shift);
	for (int id = 0; id < nentries; id++)
		if (!vector_is_null(entries, id))
			memcpy(builder->bytes.data + (id << shift),
				   DatumGetPointer(entries->values[id]),
				   value_size(entries->values[id], builder->length));
	return shift;
}

Slab *
finish_slab(SlabBuilder *builder)
{
	WordRange range =
		range_of(builder->words.data, builder->nulls.data, builder->nrows);
	Slab header = {.form = builder->form,
				   .nrows = builder->nrows,
				   .scale = Max(builder->scale, 0),
				   .least = range.low,
				   .span = (uint64) range.high - (uint64) range.low,
				   .has_nulls = builder->has_nulls};
	Slab *slab;

	if (builder->form == SLAB_DICTIONARY)
		header.shift = spread_entries(builder);
	header.null_code = header.has_nulls ? choose_null_code(builder, &header) : 0;
	header.width = width_for(Max(header.span, header.null_code));
	header.values =
		MAXALIGN(offsetof(Slab, codes) + (Size) header.width * builder->nrows);
	header.size = header.values + builder->bytes.len;
	slab = memcpy(palloc(header.size), &header, offsetof(Slab, codes));
	write_codes(builder->words.data, builder->nulls.data, builder->nrows, &header,
				slab->codes);
	memcpy((char *) slab + header.values, builder->bytes.data, builder->bytes.len);
	return slab;
}
