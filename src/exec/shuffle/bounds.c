/*
 * bounds.c
 *	  Splits a partition by ranges of keys, where their codes may not tell them apart.
 *
 * This is a step of sample sort.  Keys are ordered by code and then by keys_compare().
 * Partition i has those above bound i - 1, up to bound i.  A key that is so common
 * as to be two bounds has the partition between them to itself.  So a split makes
 * progress unless all keys tie.
 */
#include "postgres.h"

#include "common/pg_prng.h"
#include "utils/memutils.h"

#include "exec/shuffle/bounds.h"

#define SAMPLES_PER_PARTITION 16

typedef struct KeyBounds
{
	Bounds base;
	MemoryContext context;
	const KeyShape *shape;
	Store *sample;
	uint64 *codes; /* of the sample */
	int count;
	int *rows; /* where each bound is in the sample */
} KeyBounds;

static int64
choose_stride(const Part *part, int npartitions, Size memory)
{
	Volume total = part_total(part);
	int64 stride = Max(total.rows / ((int64) npartitions * SAMPLES_PER_PARTITION),
					   total.bytes / (int64) memory);

	return Max(Min(stride, total.rows / SAMPLES_PER_PARTITION), 1);
}

/* Takes the first row, and then about one in each stride. */
void
draw_sample(Store *sample, const Part *part, int npartitions, Size memory)
{
	int64 stride = choose_stride(part, npartitions, memory);
	pg_prng_state random;
	int64 next = 0;

	pg_prng_seed(&random, stride);
	for (int lane = 0; lane < list_length(part->shuffle->lanes); lane++)
	{
		Reader *reader = open_reader(part, lane);

		for (const Batch *batch; (batch = reader_next(reader)) != NULL;
			 next -= batch->nrows)
		{
			for (; next < batch->nrows;
				 next += (int64) pg_prng_uint64_range(&random, 1, 2 * stride - 1))
				store_append(sample, batch->columns, &(int){(int) next}, 1);
		}
	}
}

static uint64 *
codes_of_sample(const KeyShape *shape, const Store *sample)
{
	uint64 *codes = palloc(sizeof(uint64) * sample->nrows);
	Batch *view = make_view(sample->ncolumns);

	for (int first = 0; first < sample->nrows; first += BATCH_ROWS)
	{
		store_view(sample, first, Min(sample->nrows - first, BATCH_ROWS), view);
		key_codes(shape, view->columns, view->nrows, &codes[first]);
	}
	return codes;
}

static int
compare_with_sample(const KeyBounds *bounds, const Vector *key, int row, uint64 code,
					int sampled)
{
	uint64 other = bounds->codes[sampled];

	if (code != other)
		return code < other ? -1 : 1;
	return keys_compare(bounds->shape, key, row, bounds->sample->columns, sampled);
}

static int
compare_samples(const void *a, const void *b, void *arg)
{
	const KeyBounds *bounds = arg;
	int row = *(const int *) a;

	return compare_with_sample(bounds, bounds->sample->columns, row, bounds->codes[row],
							   *(const int *) b);
}

static void
take_quantiles(KeyBounds *bounds)
{
	int size = bounds->sample->nrows;
	int *sorted = palloc(sizeof(int) * size);

	select_all(sorted, size);
	qsort_arg(sorted, size, sizeof(int), compare_samples, bounds);
	bounds->rows = palloc(sizeof(int) * bounds->count);
	for (int i = 0; i < bounds->count; i++)
		bounds->rows[i] = sorted[(int64) (i + 1) * size / (bounds->count + 1)];
}

static int
find_partition(const KeyBounds *bounds, const Vector *key, int row, uint64 code)
{
	int low = 0;
	int high = bounds->count;

	while (low < high)
	{
		int middle = (low + high) / 2;

		if (compare_with_sample(bounds, key, row, code, bounds->rows[middle]) > 0)
			low = middle + 1;
		else
			high = middle;
	}
	if (low + 1 < bounds->count &&
		compare_with_sample(bounds, key, row, code, bounds->rows[low + 1]) == 0)
		return low + 1;
	return low;
}

static void
place_by_keys(const Bounds *base, const Batch *batch, uint64 *partitions)
{
	const KeyBounds *bounds = (const KeyBounds *) base;
	uint64 codes[BATCH_ROWS];

	key_codes(bounds->shape, batch->columns, batch->nrows, codes);
	for (int row = 0; row < batch->nrows; row++)
		partitions[row] = find_partition(bounds, batch->columns, row, codes[row]);
}

Bounds *
choose_bounds(const KeyTable *table, const Part *part, int npartitions, Size memory)
{
	const KeyShape *shape = table->shape;
	MemoryContext context;
	MemoryContext old;
	KeyBounds *bounds;
	Store *sample;

	Assert(part_total(part).rows > 0);
	if (!shape->needs_order)
		return NULL;
	context = AllocSetContextCreate(CurrentMemoryContext, "dsquery bounds",
									ALLOCSET_DEFAULT_SIZES);
	old = MemoryContextSwitchTo(context);
	sample = make_store(
		columns_at(linitial(part->shuffle->lanes), position_range(0, shape->ncolumns)));
	draw_sample(sample, part, npartitions, memory);
	bounds = palloc(sizeof(KeyBounds));
	*bounds = (KeyBounds){.base = {place_by_keys},
						  .context = context,
						  .shape = shape,
						  .sample = sample,
						  .codes = codes_of_sample(shape, sample),
						  .count = npartitions - 1};
	take_quantiles(bounds);
	MemoryContextSwitchTo(old);
	return &bounds->base;
}

void
free_bounds(Bounds *bounds)
{
	MemoryContextDelete(((KeyBounds *) bounds)->context);
}
