/*
 * buffer.c
 *	  Rows that are sorted in memory.
 *
 * The rows stay where they are.  Their positions are sorted by the first word of each,
 * those that tie in that by the next, and so on.  Words are sorted by radix, from the
 * highest bit in which they differ.
 */
#include "postgres.h"

#include "port/pg_bitutils.h"

#include "exec/sort/buffer.h"

#define MAX_RADIX_BITS 11

/* So few are sorted by insertion. */
#define FEW_ITEMS 24

/* Positions of rows, each with a word of its row. */
typedef struct Items
{
	uint64 *words;
	int *rows;
	int count;
} Items;

typedef struct Comparison
{
	const SortBuffer *buffer;
	Step step;
} Comparison;

static inline Items
some_items(Items items, int first, int end)
{
	return (Items){items.words + first, items.rows + first, end - first};
}

/* ---------------------------------------------------------------- by a word */

static void
sort_by_insertion(Items items)
{
	for (int i = 1; i < items.count; i++)
	{
		uint64 word = items.words[i];
		int row = items.rows[i];
		int j = i;

		for (; j > 0 && items.words[j - 1] > word; j--)
		{
			items.words[j] = items.words[j - 1];
			items.rows[j] = items.rows[j - 1];
		}
		items.words[j] = word;
		items.rows[j] = row;
	}
}

/* By how much the greatest word exceeds the least; 0 if they are in order already. */
static uint64
measure_disorder(Items items, uint64 *least)
{
	uint64 low = items.words[0];
	uint64 high = low;
	bool descends = false;

	for (int i = 1; i < items.count; i++)
	{
		descends |= items.words[i] < high;
		low = Min(low, items.words[i]);
		high = Max(high, items.words[i]);
	}
	*least = low;
	return descends ? high - low : 0;
}

/* Groups the items by (word - least) >> shift, and tells where each bucket ends. */
static void
distribute(Items items, Items spare, uint64 least, int shift, int *ends, int nbuckets)
{
	int total = 0;

	memset(ends, 0, sizeof(int) * nbuckets);
	for (int i = 0; i < items.count; i++)
		ends[(items.words[i] - least) >> shift]++;
	for (int bucket = 0; bucket < nbuckets; bucket++)
	{
		total += ends[bucket];
		ends[bucket] = total - ends[bucket];
	}
	for (int i = 0; i < items.count; i++)
	{
		int place = ends[(items.words[i] - least) >> shift]++;

		spare.words[place] = items.words[i];
		spare.rows[place] = items.rows[i];
	}
	memcpy(items.words, spare.words, sizeof(uint64) * total);
	memcpy(items.rows, spare.rows, sizeof(int) * total);
}

/* Leaves each item fewer than FEW_ITEMS from its place. */
static void
sort_roughly(Items items, Items spare)
{
	int ends[1 << MAX_RADIX_BITS];
	int bits = Min(pg_leftmost_one_pos32(items.count) + 1, MAX_RADIX_BITS);
	uint64 least;
	uint64 span = measure_disorder(items, &least);
	int shift;
	int nbuckets;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (span == 0)
		return;
	shift = Max(pg_leftmost_one_pos64(span) + 1 - bits, 0);
	nbuckets = (int) (span >> shift) + 1;
	distribute(items, spare, least, shift, ends, nbuckets);
	for (int bucket = 0, first = 0; shift > 0 && bucket < nbuckets;
		 first = ends[bucket++])
	{
		if (ends[bucket] - first > FEW_ITEMS)
			sort_roughly(some_items(items, first, ends[bucket]), spare);
	}
}

/* ------------------------------------------------------------- by all words */

static int
compare_positions(const void *a, const void *b, void *arg)
{
	const Comparison *comparison = arg;
	const Vector *columns = comparison->buffer->rows->columns;
	int row_a = *(const int *) a;
	int row_b = *(const int *) b;
	int result = compare_rows(comparison->buffer->order, comparison->step, columns,
							  row_a, columns, row_b);

	return result != 0 ? result : row_a - row_b;
}

/* The rows tie before that step. */
static void
sort_items(const SortBuffer *buffer, Step step, Items items, Items spare)
{
	if (step.depth == DEPTH_COMPARE)
		qsort_arg(items.rows, items.count, sizeof(int), compare_positions,
				  &(Comparison){buffer, step});
	if (!step_has_word(step))
		return;
	check_stack_depth();
	order_words(buffer->order, step, buffer->rows->columns, items.rows, items.count,
				items.words);
	if (items.count > FEW_ITEMS)
		sort_roughly(items, spare);
	sort_by_insertion(items);
	for (int first = 0, end = 1; first < items.count; first = end++)
	{
		while (end < items.count && items.words[end] == items.words[first])
			end++;
		if (end - first > 1)
			sort_items(buffer, next_step(buffer->order, step, items.words[first]),
					   some_items(items, first, end), spare);
	}
}

/* --------------------------------------------------------------- the buffer */

static void
add_rows(Sink *sink, const Batch *batch)
{
	store_append_all(((SortBuffer *) sink)->rows, batch);
}

SortBuffer *
make_sort_buffer(const List *columns, RowOrder *order)
{
	SortBuffer *buffer = palloc(sizeof(SortBuffer));

	*buffer = (SortBuffer){{add_rows},
						   order,
						   make_store(columns),
						   make_array(),
						   make_batch(list_length(columns))};
	return buffer;
}

const int *
sort_buffer_sort(SortBuffer *buffer)
{
	int count = buffer->rows->nrows;
	uint64 *words = array_reserve(&buffer->space, SORT_BYTES_PER_ROW * count);
	int *rows = (int *) (words + (Size) 2 * count);

	select_all(rows, count);
	sort_items(buffer, FIRST_STEP, (Items){words, rows, count},
			   (Items){words + count, rows + count, count});
	return rows;
}

void
sort_buffer_drain(SortBuffer *buffer, Sink *sink)
{
	const int *sorted = quota_is_met(buffer->quota) ? NULL : sort_buffer_sort(buffer);
	Store *rows = buffer->rows;
	Batch *batch = buffer->batch;

	for (int first = 0; first < rows->nrows && !quota_is_met(buffer->quota);
		 first += BATCH_ROWS)
	{
		batch->nrows = Min(rows->nrows - first, BATCH_ROWS);
		for (int i = 0; i < batch->ncolumns; i++)
			vector_gather(&batch->columns[i], &rows->columns[i], sorted + first,
						  batch->nrows);
		sink_put(sink, batch);
	}
	store_reset(rows);
}
