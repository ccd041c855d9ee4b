/*
 * ranges.c
 *	  Cuts the order of a part's rows into ranges of about equal size.
 *
 * The splitters are a sample's quantiles.  Range i has the rows after splitter i - 1,
 * up to splitter i.  A row that is so common as to be two splitters has the range
 * between them to itself, which then needs no sorting.
 */
#include "postgres.h"

#include "exec/sort/ranges.h"

/* So many words of each splitter are at hand. */
#define NLEVELS 8

/* The nth word of each splitter, or 0 if it has none. */
typedef struct Level
{
	uint64 *words;
	int *ends; /* the next splitter that differs in this word or an earlier one */
} Level;

struct Ranges
{
	Bounds bounds;
	RowOrder *order;
	Store *splitters;
	Level levels[NLEVELS];
	bool *tied; /* by range */
};

/* How many words are less.  A branch here would be guessed wrong half the time. */
static inline int
count_less(const uint64 *words, int count, uint64 word)
{
	int low = 0;

	for (int half; (half = count / 2) > 0; count -= half)
		low += half & -(words[low + half - 1] < word);
	return low + (words[low] < word);
}

/* The row ties with the splitters from low to high - 1 before that step. */
static int
find_by_comparing(const Ranges *ranges, Step step, const Vector *columns, int row,
				  int low, int high)
{
	bool ties = false; /* with splitter high */

	while (low < high)
	{
		int middle = (low + high) / 2;
		int result = compare_rows(ranges->order, step, columns, row,
								  ranges->splitters->columns, middle);

		if (result > 0)
			low = middle + 1;
		else
		{
			high = middle;
			ties = result == 0;
		}
	}
	return ties && ranges->tied[low + 1] ? low + 1 : low;
}

/* word is the row's first. */
static inline int
find_range(const Ranges *ranges, const Vector *columns, int row, uint64 word)
{
	Step step = FIRST_STEP;
	int low = 0;
	int high = ranges->splitters->nrows;

	for (int n = 0; n < NLEVELS && step_has_word(step); n++)
	{
		const Level *level = &ranges->levels[n];

		if (n > 0)
			order_words(ranges->order, step, columns, &row, 1, &word);
		low += count_less(level->words + low, high - low, word);
		if (low == high || level->words[low] != word)
			return low;
		high = level->ends[low];
		step = next_step(ranges->order, step, word);
	}
	return find_by_comparing(ranges, step, columns, row, low, high);
}

static void
place_in_ranges(const Bounds *bounds, const Batch *batch, uint64 *partitions)
{
	const Ranges *ranges = (const Ranges *) bounds;
	int rows[BATCH_ROWS];

	select_all(rows, batch->nrows);
	order_words(ranges->order, FIRST_STEP, batch->columns, rows, batch->nrows,
				partitions);
	for (int row = 0; row < batch->nrows; row++)
		partitions[row] = find_range(ranges, batch->columns, row, partitions[row]);
}

/* The splitters after this one have been noted. */
static void
note_splitter(Ranges *ranges, int i)
{
	const Vector *columns = ranges->splitters->columns;
	bool like_next = i + 1 < ranges->splitters->nrows;
	Step step = FIRST_STEP;

	for (int n = 0; n < NLEVELS && step_has_word(step); n++)
	{
		Level *level = &ranges->levels[n];

		order_words(ranges->order, step, columns, &i, 1, &level->words[i]);
		like_next = like_next && level->words[i] == level->words[i + 1];
		level->ends[i] = like_next ? level->ends[i + 1] : i + 1;
		step = next_step(ranges->order, step, level->words[i]);
	}
	ranges->tied[i + 1] =
		like_next && compare_rows(ranges->order, step, columns, i, columns, i + 1) == 0;
}

static Store *
choose_splitters(SortBuffer *buffer, const Part *part, int nranges, Size memory)
{
	Store *splitters = make_store(linitial(part->shuffle->lanes));
	Store *sample = buffer->rows;
	const int *sorted;

	draw_sample(sample, part, nranges, memory);
	sorted = sort_buffer_sort(buffer);
	for (int i = 1; i < nranges; i++)
		store_append(splitters, sample->columns,
					 &sorted[(int64) i * sample->nrows / nranges], 1);
	store_reset(sample);
	return splitters;
}

Ranges *
choose_ranges(SortBuffer *buffer, const Part *part, int nranges, Size memory)
{
	Ranges *ranges = palloc(sizeof(Ranges));

	ranges->bounds.place = place_in_ranges;
	ranges->order = buffer->order;
	ranges->splitters = choose_splitters(buffer, part, nranges, memory);
	ranges->tied = palloc0(sizeof(bool) * nranges);
	for (int n = 0; n < NLEVELS; n++)
		ranges->levels[n] =
			(Level){palloc0(sizeof(uint64) * nranges), palloc(sizeof(int) * nranges)};
	for (int i = nranges - 2; i >= 0; i--)
		note_splitter(ranges, i);
	return ranges;
}

const Bounds *
ranges_as_bounds(const Ranges *ranges)
{
	return &ranges->bounds;
}

bool
range_is_tied(const Ranges *ranges, int range)
{
	return ranges->tied[range];
}
