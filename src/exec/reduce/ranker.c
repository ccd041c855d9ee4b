/*
 * ranker.c
 *	  Runs rankers: numbers each key's values, and emits those that the window has.
 *
 * A part that fits in memory is sorted at once, whatever its keys.  A larger one is
 * split until it has a single key.  Without an order, counting each key's values is
 * enough.
 */
#include "postgres.h"

#include "exec/reduce/tally.h"
#include "exec/sort/sort.h"
#include "exec/vector/eval.h"

/* Lets a pair pass by how many of its key came before it. */
typedef struct Turnstile
{
	Array counts; /* by key */
	int nkeys;
	Batch *numbered; /* the pairs, and then their numbers */
} Turnstile;

typedef struct Ranking
{
	Reduction base;
	const Ranker *ranker;
	LazyWindow window;

	/* Without an order */
	Turnstile turnstile;

	/* With one */
	KeyedSort keyed;
	Tally *tally;

	/* For the pairs of a single key, whose sorting ends with the window. */
	SortBuffer *single;
	Sink from_single;
	Quota past_window;
	SharedWord last_number;
} Ranking;

typedef struct Truncator
{
	Combiner combiner;
	Turnstile turnstile;
} Truncator;

/* -------------------------------------------------------- without an order */

static Turnstile
make_turnstile(const Reduction *reduction)
{
	int width = list_length(linitial(reduction->lanes));
	Turnstile turnstile = {make_array(), 0, make_view(width + 1)};

	turnstile.numbered->columns[width] = make_vector();
	return turnstile;
}

/* The table has just looked up the batch. */
static void
pass_turnstile(Turnstile *turnstile, const KeyTable *table, const Batch *batch,
			   Window window, Numbering numbering, Sink *next)
{
	int nkeys = table_size(table);
	int64 *counts = array_reserve(&turnstile->counts, sizeof(int64) * nkeys);
	Batch *numbered = turnstile->numbered;
	Datum *numbers = numbered->columns[batch->ncolumns].values;
	int rows[BATCH_ROWS];
	int count = 0;

	memset(counts + turnstile->nkeys, 0, sizeof(int64) * (nkeys - turnstile->nkeys));
	turnstile->nkeys = nkeys;
	for (int i = 0; i < batch->nrows; i++)
	{
		int64 position = ++counts[table->ids[i]];

		numbers[i] = Int64GetDatum(numbering == NUMBERING_ROW_NUMBER ? position : 1);
		rows[count] = i;
		count += position > window.first && position <= window.end;
	}
	memcpy(numbered->columns, batch->columns, sizeof(Vector) * batch->ncolumns);
	numbered->nrows = batch->nrows;
	sink_put_rows(next, numbering == NUMBERING_NONE ? batch : numbered, rows, count,
				  GetMemoryChunkContext(numbered));
}

static bool
keys_fit(Reduction *reduction, const Part *part)
{
	Reader *reader = open_reader(part, 0);
	const Batch *batch;

	while ((batch = reader_next(reader)) != NULL)
	{
		table_insert(reduction->table, batch);
		if (reduction_overflows(reduction,
								sizeof(int64) * table_size(reduction->table)))
			return false;
	}
	return true;
}

static bool
rank_as_they_come(Reduction *reduction, const Part *part, bool may_refuse)
{
	Ranking *ranking = (Ranking *) reduction;
	Reader *reader;
	const Batch *batch;

	reduction_begin(reduction, part_total(part).rows);
	if (may_refuse && reduction->reducer->key != NIL && !keys_fit(reduction, part))
		return false;
	ranking->turnstile.nkeys = 0;
	reader = open_reader(part, 0);
	while (!quota_is_met(reduction->quota) && (batch = reader_next(reader)) != NULL)
	{
		table_insert(reduction->table, batch);
		pass_turnstile(&ranking->turnstile, reduction->table, batch,
					   get_window(&ranking->window), ranking->ranker->numbering,
					   reduction->outputs[0]);
	}
	return true;
}

static int
pass_first_values(Combiner *combiner, const Batch *batch, int first)
{
	Turnstile *turnstile = &((Truncator *) combiner)->turnstile;
	Window window = {0, get_window(&((Ranking *) combiner->reduction)->window).end};

	Assert(first == 0);
	table_insert(combiner->table, batch);
	pass_turnstile(turnstile, combiner->table, batch, window, NUMBERING_NONE,
				   combiner->pairs);
	combiner->bytes = table_bytes(combiner->table) + sizeof(int64) * turnstile->nkeys;
	return batch->nrows;
}

static void
forget_counts(Combiner *combiner)
{
	table_reset(combiner->table, table_size(combiner->table));
	((Truncator *) combiner)->turnstile.nkeys = 0;
}

/* If any values will do, a mapper sends no more of a key than the window reaches. */
static Combiner *
make_truncator(Reduction *reduction, Sink *pairs)
{
	Truncator *truncator = palloc(sizeof(Truncator));

	init_combiner(&truncator->combiner, reduction,
				  make_key_table(reduction->reducer->key), pairs);
	truncator->combiner.absorb = pass_first_values;
	truncator->combiner.drain = forget_counts;
	truncator->turnstile = make_turnstile(reduction);
	return &truncator->combiner;
}

/* ----------------------------------------------------------- with an order */

static bool
has_one_key(Reduction *reduction, const Part *part)
{
	Reader *reader;
	const Batch *batch;

	reduction_begin(reduction, BATCH_ROWS);
	reader = open_reader(part, 0);
	while (table_size(reduction->table) <= 1 && (batch = reader_next(reader)) != NULL)
		table_insert(reduction->table, batch);
	return table_size(reduction->table) == 1;
}

static void
rank_all_keys(Ranking *ranking, const Part *part)
{
	Reduction *reduction = &ranking->base;
	Reader *reader = open_reader(part, 0);
	const Batch *batch;
	int rows[BATCH_ROWS];

	reduction_begin(reduction, part_total(part).rows);
	select_all(rows, BATCH_ROWS);
	while ((batch = reader_next(reader)) != NULL)
		keyed_sort_add(&ranking->keyed, batch, table_insert(reduction->table, batch),
					   rows, batch->nrows);
	note_memory(reduction->process);
	sort_buffer_drain(ranking->keyed.buffer, &ranking->tally->sink);
}

static void
tally_single_key(Sink *sink, const Batch *batch)
{
	Ranking *ranking = sink_owner(Ranking, from_single, sink);

	sink_put(&ranking->tally->sink, batch);
	pg_atomic_write_u64(&ranking->last_number, ranking->tally->number);
}

static void
rank_single_key(Ranking *ranking, const Part *part)
{
	pg_atomic_init_u64(&ranking->last_number, 0);
	ranking->past_window = (Quota){.count = &ranking->last_number,
								   .needed = (uint64) ranking->tally->window.end + 1,
								   .outer = ranking->base.quota};
	sort_part(ranking->base.process, ranking->single, part, &ranking->from_single);
}

static bool
rank_in_order(Reduction *reduction, const Part *part, bool may_refuse)
{
	Ranking *ranking = (Ranking *) reduction;
	bool fits = sorts_in_memory(reduction->process, part);

	tally_begin(ranking->tally, get_window(&ranking->window));
	if (reduction->reducer->key == NIL || (!fits && has_one_key(reduction, part)))
		rank_single_key(ranking, part);
	else if (fits || !may_refuse)
		rank_all_keys(ranking, part);
	else
		return false;
	return true;
}

/* Of the tally's two further columns, at most the second is emitted. */
static void
prepare_sorting(Ranking *ranking)
{
	const Reducer *reducer = ranking->base.reducer;
	const List *pair = linitial(ranking->base.lanes);
	List *emitted = position_range(0, list_length(pair));

	if (ranker_numbers_rows(ranking->ranker))
		emitted = lappend_int(emitted, list_length(pair) + 1);
	ranking->tally =
		make_tally(reducer, make_picker(emitted, ranking->base.outputs[0]));
	ranking->single = make_sort_buffer(pair, ranking->tally->order);
	ranking->single->quota = &ranking->past_window;
	ranking->from_single.put = tally_single_key;
	if (reducer->key == NIL)
		return;
	ranking->keyed = make_keyed_sort(reducer);
	ranking->keyed.buffer->quota = ranking->base.quota;
}

/* But for ties with the last.  A dense rank does not bound the rows before it. */
static int64
pairs_looked_at(Ranking *ranking)
{
	int64 end = get_window(&ranking->window).end;

	return ranking->ranker->numbering == NUMBERING_DENSE_RANK && end > 0 ? UNLIMITED
																		 : end;
}

Reduction *
make_ranker(const Reduction *base)
{
	Ranking *ranking = palloc0(sizeof(Ranking));
	const Ranker *ranker = &base->reducer->ranker;

	ranking->base = *base;
	ranking->ranker = ranking->window.ranker = ranker;
	if (base->reducer->key == NIL)
		ranking->base.enough = pairs_looked_at(ranking);
	if (ranker->order != NIL)
		prepare_sorting(ranking);
	else
		ranking->turnstile = make_turnstile(base);
	ranking->base.reduce = ranker->order != NIL ? rank_in_order : rank_as_they_come;
	if (ranker->count && may_take(base->process, SHORTCUT_COMBINED))
		ranking->base.make_combiner =
			ranker->order != NIL ? make_top_keeper : make_truncator;
	return &ranking->base;
}
