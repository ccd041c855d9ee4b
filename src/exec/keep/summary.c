/*
 * summary.c
 *	  Rules out, in a fixed space, that a key is among any number of others.
 *
 * A Bloom filter fills up in the end.  But a long recursion mostly has a column that
 * counts up or down, and so leaves the range of its earlier values in each iteration.
 */
#include "postgres.h"

#include "port/pg_bitutils.h"

#include "exec/keep/summary.h"
#include "exec/shuffle/keyset.h"

typedef struct Extent
{
	uint64 least;
	uint64 greatest;
} Extent;

struct Summary
{
	const KeyShape *shape;
	uint64 *words;
	Size nwords;
	Extent extents[FLEXIBLE_ARRAY_MEMBER]; /* of each column's ranks */
};

static uint64 *
word_of(const Summary *summary, uint64 code)
{
	return &summary->words[code >> 24 & (summary->nwords - 1)];
}

/* The same for equal values, and in the order of signed integers. */
static uint64
rank_of(const KeyColumn *column, const Vector *values, int row)
{
	if (column->equality != EQUALITY_WORD || vector_is_null(values, row))
		return 0;
	return (values->values[row] + column->mask / 2 + 1) & column->mask;
}

Summary *
make_summary(const KeyShape *shape, Size most_bytes)
{
	Summary *summary =
		palloc(offsetof(Summary, extents) + sizeof(Extent) * shape->ncolumns);

	summary->shape = shape;
	summary->nwords = pg_prevpower2_size_t(most_bytes) / sizeof(uint64);
	summary->words = palloc_extended(sizeof(uint64) * summary->nwords, MCXT_ALLOC_HUGE);
	summary_clear(summary);
	return summary;
}

void
summary_add(Summary *summary, const Batch *batch)
{
	uint64 codes[BATCH_ROWS];

	key_codes(summary->shape, batch->columns, batch->nrows, codes);
	for (int row = 0; row < batch->nrows; row++)
		*word_of(summary, codes[row]) |= bloom_bits(codes[row]);
	for (int c = 0; c < summary->shape->ncolumns; c++)
	{
		Extent *extent = &summary->extents[c];

		for (int row = 0; row < batch->nrows; row++)
		{
			uint64 rank = rank_of(&summary->shape->columns[c], &batch->columns[c], row);

			extent->least = Min(extent->least, rank);
			extent->greatest = Max(extent->greatest, rank);
		}
	}
}

void
summary_test(const Summary *summary, const Batch *batch, bool *may_have)
{
	uint64 codes[BATCH_ROWS];

	key_codes(summary->shape, batch->columns, batch->nrows, codes);
	for (int row = 0; row < batch->nrows; row++)
		may_have[row] = (~*word_of(summary, codes[row]) & bloom_bits(codes[row])) == 0;
	for (int c = 0; c < summary->shape->ncolumns; c++)
	{
		Extent extent = summary->extents[c];

		for (int row = 0; row < batch->nrows; row++)
		{
			uint64 rank = rank_of(&summary->shape->columns[c], &batch->columns[c], row);

			may_have[row] &= extent.least <= rank && rank <= extent.greatest;
		}
	}
}

void
summary_clear(Summary *summary)
{
	memset(summary->words, 0, sizeof(uint64) * summary->nwords);
	for (int c = 0; c < summary->shape->ncolumns; c++)
		summary->extents[c] = (Extent){PG_UINT64_MAX, 0};
}
