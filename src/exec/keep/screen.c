/*
 * screen.c
 *	  Stops most of the rows that a LOOP_SET has had, at the cost of one bit each.
 *
 * A closure derives each pair of nodes dozens of times, and by doubling a thousand
 * times.  Nodes are mostly numbered densely.  Then a matrix of bits, with a dimension
 * for each column, has room for far more rows than a ledger, and is quicker to ask.
 *
 * A row outside the matrix makes it grow and forget all.  Once it cannot grow, it goes.
 */
#include "postgres.h"

#include "utils/lsyscache.h"

#include "exec/keep/screen.h"
#include "exec/shuffle/keyset.h"

#define MAX_DIMENSIONS 4

/* Smaller batches cost more to screen than to look up. */
#define MIN_ROWS 32

/* For each row that it has met, the matrix may have so many bits to be cleared. */
#define BITS_PER_ROW 1024

typedef struct Screen
{
	Sink sink;
	Sink *next;
	double max_bits;
	int64 nmet;
	bool is_outgrown;

	/* Of the values in each column: those that it has met, and those of the matrix. */
	int64 least[MAX_DIMENSIONS];
	int64 greatest[MAX_DIMENSIONS];
	KeyRange ranges[MAX_DIMENSIONS];
	uint64 *words; /* NULL if there is no matrix */
} Screen;

/* Returns false if a row is outside the matrix. */
static bool
find_bits(const Screen *screen, const Batch *batch, uint64 *restrict bits)
{
	bool is_outside = false;

	memset(bits, 0, sizeof(uint64) * batch->nrows);
	for (int c = 0; c < batch->ncolumns; c++)
	{
		const Datum *restrict values = batch->columns[c].values;
		KeyRange range = screen->ranges[c];

		for (int row = 0; row < batch->nrows; row++)
		{
			uint64 offset = values[row] - (uint64) range.least;

			is_outside |= offset > range.span;
			bits[row] = bits[row] * (range.span + 1) + offset;
		}
	}
	return !is_outside;
}

/* Returns how many bits a matrix needs for all that it has met. */
static double
note_values(Screen *screen, const Batch *batch)
{
	double nbits = 1;

	for (int c = 0; c < batch->ncolumns; c++)
	{
		for (int row = 0; row < batch->nrows; row++)
		{
			int64 value = DatumGetInt64(batch->columns[c].values[row]);

			screen->least[c] = Min(screen->least[c], value);
			screen->greatest[c] = Max(screen->greatest[c], value);
		}
		nbits *=
			(double) ((uint64) screen->greatest[c] - (uint64) screen->least[c]) + 1;
	}
	return nbits;
}

/* A margin on either side keeps it from growing for each new value. */
static double
choose_ranges(Screen *screen, int ncolumns)
{
	double nbits = 1;

	for (int c = 0; c < ncolumns; c++)
	{
		uint64 span = (uint64) screen->greatest[c] - (uint64) screen->least[c];
		uint64 margin = span / 16;

		screen->ranges[c] =
			(KeyRange){(int64) ((uint64) screen->least[c] - margin), span + 2 * margin};
		nbits *= (double) screen->ranges[c].span + 1;
	}
	return nbits;
}

/* Returns whether there is a matrix for the batch. */
static bool
grow(Screen *screen, const Batch *batch)
{
	double nbits = note_values(screen, batch);

	if (screen->words)
		pfree(screen->words);
	screen->words = NULL;
	if (nbits <= screen->max_bits)
		nbits = choose_ranges(screen, batch->ncolumns);
	screen->is_outgrown = nbits > screen->max_bits;
	if (screen->is_outgrown || nbits > (double) screen->nmet * BITS_PER_ROW)
		return false;
	screen->nmet = 0;
	screen->words = MemoryContextAllocExtended(GetMemoryChunkContext(screen),
											   ((Size) nbits / 64 + 1) * sizeof(uint64),
											   MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
	return true;
}

static bool
can_screen(Screen *screen, const Batch *batch, uint64 *bits)
{
	if (screen->is_outgrown || batch->nrows < MIN_ROWS)
		return false;
	for (int c = 0; c < batch->ncolumns; c++)
		if (batch->columns[c].has_nulls)
			return false;
	screen->nmet += batch->nrows;
	return (screen->words && find_bits(screen, batch, bits)) ||
		   (grow(screen, batch) && find_bits(screen, batch, bits));
}

static void
screen_put(Sink *sink, const Batch *batch)
{
	Screen *screen = (Screen *) sink;
	uint64 bits[BATCH_ROWS];
	int rows[BATCH_ROWS];
	int count = 0;

	if (!can_screen(screen, batch, bits))
	{
		screen->next->put(screen->next, batch);
		return;
	}
	note_kernel(KERNEL_LOOP_SCREEN);
	for (int row = 0; row < batch->nrows; row++)
	{
		uint64 *word = &screen->words[bits[row] / 64];
		uint64 bit = UINT64CONST(1) << bits[row] % 64;

		if (likely(*word & bit))
			continue;
		*word |= bit;
		rows[count++] = row;
	}
	sink_put_rows(screen->next, batch, rows, count, GetMemoryChunkContext(screen));
}

Sink *
make_screen(const Process *process, const Stream *loop, Sink *next)
{
	Screen *screen;
	ListCell *lc;

	if (!may_take(process, SHORTCUT_COMBINED) || loop->loop->extremes != NIL ||
		list_length(loop->columns) > MAX_DIMENSIONS)
		return next;
	foreach(lc, loop->columns)
		if (!get_typbyval(((Column *) lfirst(lc))->type))
			return next;
	screen = palloc(sizeof(Screen));
	*screen =
		(Screen){.sink = {screen_put},
				 .next = next,
				 .max_bits = (double) process->allowance.budget / 2 * BITS_PER_BYTE};
	for (int c = 0; c < MAX_DIMENSIONS; c++)
	{
		screen->least[c] = PG_INT64_MAX;
		screen->greatest[c] = PG_INT64_MIN;
	}
	return &screen->sink;
}
