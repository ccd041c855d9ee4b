/*
 * top.c
 *	  The combiner of a ranker with an order and a limit: a mapper's own top k.
 *
 * It holds the pairs that may yet be in the window.  Whenever they have doubled, it
 * sorts them and drops the rest, but for each key's cutoff: the first pair beyond the
 * window.  Whatever does not precede that is beyond it too, and for most pairs one word
 * shows as much.
 */
#include "postgres.h"

#include "exec/reduce/tally.h"

/* Fewer bytes of pairs are not worth a sort, and more would not stay in the cache. */
#define MIN_PRUNED_BYTES ((Size) 4 * 1024)
#define MAX_HELD_BYTES ((Size) 16 * 1024 * 1024)

#define NO_CUTOFF (-1)

typedef struct Cutoff
{
	uint64 word; /* its first, or the greatest there is */
	int row;	 /* among the pairs held, or NO_CUTOFF */
} Cutoff;

typedef struct TopKeeper
{
	Combiner combiner;
	LazyWindow window;
	KeyedSort held;
	Array cutoffs; /* by key */
	int nkeys;

	/* For pruning, which moves pairs from held through the tally to kept. */
	Tally *tally;
	Sink collector;
	Store *kept;
	Size kept_bytes;
} TopKeeper;

static Size
held_bytes(const TopKeeper *keeper)
{
	const Store *rows = keeper->held.buffer->rows;

	return store_bytes(rows) + SORT_BYTES_PER_ROW * rows->nrows;
}

/* ------------------------------------------------------------------ pruning */

static void
collect(Sink *sink, const Batch *batch)
{
	TopKeeper *keeper = sink_owner(TopKeeper, collector, sink);
	const Datum *keys = batch->columns[batch->ncolumns - 2].values;
	const Datum *numbers = batch->columns[batch->ncolumns - 1].values;
	int rows[BATCH_ROWS];

	for (int row = 0; row < batch->nrows; row++)
	{
		Cutoff *cutoff = (Cutoff *) keeper->cutoffs.data + DatumGetInt32(keys[row]);

		if (DatumGetInt64(numbers[row]) <= keeper->tally->window.end)
			continue;
		cutoff->row = keeper->kept->nrows + row;
		order_words(keeper->tally->order, FIRST_STEP, batch->columns, &row, 1,
					&cutoff->word);
	}
	select_all(rows, batch->nrows);
	store_append(keeper->kept, batch->columns, rows, batch->nrows);
}

/* A key that had a cutoff gets one again. */
static void
prune(TopKeeper *keeper)
{
	SortBuffer *buffer = keeper->held.buffer;
	Store *emptied = buffer->rows;

	if (held_bytes(keeper) > BATCH_BYTES)
		note_memory(keeper->combiner.reduction->process);
	tally_begin(keeper->tally, (Window){0, get_window(&keeper->window).end});
	sort_buffer_drain(buffer, &keeper->tally->sink);
	buffer->rows = keeper->kept;
	keeper->kept = emptied;
	keeper->kept_bytes = held_bytes(keeper);
}

/* ---------------------------------------------------------------- absorbing */

static const Cutoff *
cutoffs_of_all_keys(TopKeeper *keeper)
{
	int nkeys = table_size(keeper->combiner.table);
	Cutoff *cutoffs = array_reserve(&keeper->cutoffs, sizeof(Cutoff) * nkeys);

	for (; keeper->nkeys < nkeys; keeper->nkeys++)
		cutoffs[keeper->nkeys] = (Cutoff){PG_UINT64_MAX, NO_CUTOFF};
	return cutoffs;
}

/* The rows that precede their keys' cutoffs. */
static int
select_candidates(TopKeeper *keeper, const Batch *batch, const int *keys, int *rows)
{
	const Cutoff *cutoffs = cutoffs_of_all_keys(keeper);
	const Vector *held = keeper->held.buffer->rows->columns;
	RowOrder *order = keeper->tally->order;
	uint64 words[BATCH_ROWS];
	int count = 0;

	select_all(rows, batch->nrows);
	order_words(order, FIRST_STEP, batch->columns, rows, batch->nrows, words);
	for (int row = 0; row < batch->nrows; row++)
	{
		const Cutoff *cutoff = &cutoffs[keys[row]];

		if (words[row] > cutoff->word)
			continue;
		if (words[row] < cutoff->word || cutoff->row == NO_CUTOFF ||
			compare_rows(order, next_step(order, FIRST_STEP, words[row]),
						 batch->columns, row, held, cutoff->row) < 0)
			rows[count++] = row;
	}
	return count;
}

/* A batch's rows may share a large value, of which each would get a copy. */
static int
count_fitting(const TopKeeper *keeper, const Batch *batch, const int *rows, int count)
{
	const Storage *storage = keeper->kept->storage;
	Size bytes = 0;
	int i = 0;

	for (; i < count && bytes <= BATCH_BYTES; i++)
	{
		for (int c = 0; c < batch->ncolumns; c++)
		{
			if (!storage[c].by_value && !vector_is_null(&batch->columns[c], rows[i]))
				bytes +=
					value_size(batch->columns[c].values[rows[i]], storage[c].length);
		}
	}
	return i;
}

static int
hold_candidates(Combiner *combiner, const Batch *whole, int first)
{
	TopKeeper *keeper = (TopKeeper *) combiner;
	const Batch *batch =
		batch_slice(&combiner->rest, whole, first, whole->nrows - first);
	const int *keys = table_insert(combiner->table, batch);
	int rows[BATCH_ROWS];
	int count = select_candidates(keeper, batch, keys, rows);
	int nfitting = count_fitting(keeper, batch, rows, count);

	keyed_sort_add(&keeper->held, batch, keys, rows, nfitting);
	if (held_bytes(keeper) > 2 * keeper->kept_bytes + MIN_PRUNED_BYTES)
		prune(keeper);

	/* What it will have at the next pruning. */
	combiner->bytes = table_bytes(combiner->table) + sizeof(Cutoff) * keeper->nkeys +
					  3 * keeper->kept_bytes;
	return nfitting < count ? rows[nfitting] : batch->nrows;
}

/* ----------------------------------------------------------------- draining */

/* Returns how many it has sent of the pairs held from first on. */
static int
send_but_cutoffs(TopKeeper *keeper, int first, Batch *view)
{
	const Store *held = keeper->held.buffer->rows;
	const Datum *keys = held->columns[held->ncolumns - 1].values + first;
	const Cutoff *cutoffs = keeper->cutoffs.data;
	int rows[BATCH_ROWS];
	int count = 0;

	view->ncolumns = held->ncolumns;
	store_view(held, first, Min(held->nrows - first, BATCH_ROWS), view);
	view->ncolumns--;
	for (int row = 0; row < view->nrows; row++)
	{
		rows[count] = row;
		count += cutoffs[DatumGetInt32(keys[row])].row != first + row;
	}
	sink_put_rows(keeper->combiner.pairs, view, rows, count,
				  GetMemoryChunkContext(keeper));
	return count;
}

static void
send_top(Combiner *combiner)
{
	TopKeeper *keeper = (TopKeeper *) combiner;
	SortBuffer *buffer = keeper->held.buffer;
	Batch *view = make_view(buffer->rows->ncolumns);
	int64 sent = 0;

	if (held_bytes(keeper) > keeper->kept_bytes)
		prune(keeper);
	for (int first = 0; first < buffer->rows->nrows; first += BATCH_ROWS)
		sent += send_but_cutoffs(keeper, first, view);
	pfree(view);

	/* Sorting twice pays only if most pairs are dropped. */
	combiner->quit |= sent > combiner->absorbed / 4;
	store_reset(buffer->rows);
	table_reset(combiner->table, keeper->nkeys);
	keeper->nkeys = 0;
	keeper->kept_bytes = 0;
}

Combiner *
make_top_keeper(Reduction *reduction, Sink *pairs)
{
	TopKeeper *keeper = palloc0(sizeof(TopKeeper));
	Combiner *combiner = &keeper->combiner;

	init_combiner(combiner, reduction, make_key_table(reduction->reducer->key), pairs);
	combiner->absorb = hold_candidates;
	combiner->drain = send_top;
	combiner->limit = Min(combiner->limit, MAX_HELD_BYTES);
	keeper->window.ranker = &reduction->reducer->ranker;
	keeper->held = make_keyed_sort(reduction->reducer);
	keeper->cutoffs = make_array();
	keeper->collector.put = collect;
	keeper->tally = make_tally(reduction->reducer, &keeper->collector);
	keeper->tally->passes_cutoffs = true;
	keeper->kept = make_store(keeper->held.columns);
	return combiner;
}
