/*
 * joiner.c
 *	  Runs a joiner: holds one label, and streams the other past it.
 *
 * The held values are sorted by key, so that a key's partners lie together.
 * Partners are listed as two arrays of row numbers, and columns are gathered
 * only for a full list.  If a few keys' values do not fit in memory, they are
 * held a piece at a time, and the other label is read once for each piece.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "exec/eval.h"
#include "exec/reduce.h"

/* With no more keys than this, splitting a partition is not worth trying. */
#define FEW_KEYS 8

/* What depends on which label is held. */
typedef struct Arrangement
{
	int held;
	Store *store;
	List *stored; /* the columns of its pairs that the store has */
	Batch *view;

	/* By column of two partners: where it is in the store or, if ~x, the batch. */
	int *sources;
} Arrangement;

typedef struct Pairing
{
	Reduction base;
	const Joiner *joiner;
	Arrangement arrangements[2];
	const Arrangement *now;
	int first_width; /* of label 0's pairs */
	Predicate *conditions;
	List *tested; /* the columns that conditions use */

	/* Key k has the held rows from starts[k] to starts[k + 1], unless unique. */
	bool unique; /* row k is the only one of key k */
	Array row_keys;
	Array starts;
	Array held_matched;

	/* With pieces: a bit for each streamed row, which all but the last only set. */
	bool in_pieces;
	bool last_piece;
	Array streamed_matched;
	int64 nstreamed;

	Sink probe;
	const Batch *batch;
	bool matched[BATCH_ROWS];
	int streamed_rows[BATCH_ROWS];
	int held_rows[BATCH_ROWS];
	int selection[BATCH_ROWS];
	Batch *partners; /* with vectors for the tested columns only */
	Batch *gathered;
	Batch *output; /* a view */
	Vector nulls;
} Pairing;

static Keep
keep_held(const Pairing *join)
{
	return join->joiner->keep[join->now->held];
}

static Keep
keep_streamed(const Pairing *join)
{
	return join->joiner->keep[1 - join->now->held];
}

/* ------------------------------------------------------------------ output */

static void
gather_partners(const Pairing *join, int position, int count, Vector *to)
{
	int source = join->now->sources[position];

	if (source >= 0)
		vector_gather(to, &join->now->store->columns[source], join->held_rows, count);
	else
		vector_gather(to, &join->batch->columns[~source], join->streamed_rows, count);
}

static void
emit_partners(Pairing *join, int count)
{
	ListCell *lc;

	foreach(lc, join->joiner->output)
		gather_partners(join, lfirst_int(lc), count,
						&join->gathered->columns[foreach_current_index(lc)]);
	join->gathered->nrows = count;
	sink_put(join->base.outputs[0], join->gathered);
}

/* Emits the label's listed rows with NULLs for the other half. */
static void
emit_alone(Pairing *join, int label, int count)
{
	ListCell *lc;

	foreach(lc, join->joiner->output)
	{
		int i = foreach_current_index(lc);

		join->output->columns[i] = join->nulls;
		if ((lfirst_int(lc) >= join->first_width) == label)
		{
			gather_partners(join, lfirst_int(lc), count, &join->gathered->columns[i]);
			join->output->columns[i] = join->gathered->columns[i];
		}
	}
	join->output->nrows = count;
	sink_put(join->base.outputs[0], join->output);
}

/* Lists those of count rows from first on that are to be kept. */
static int
list_kept(Keep keep, const bool *matched, int first, int count, int *rows)
{
	int nkept = 0;

	for (int row = first; row < first + count; row++)
	{
		rows[nkept] = row;
		nkept += matched[row] == (keep == KEEP_MATCHED);
	}
	return nkept;
}

static void
emit_kept_held(Pairing *join)
{
	int nrows = join->now->store->nrows;

	for (int first = 0; keep_held(join) != KEEP_NONE && first < nrows;
		 first += BATCH_ROWS)
	{
		CHECK_FOR_INTERRUPTS();
		emit_alone(join, join->now->held,
				   list_kept(keep_held(join), join->held_matched.data, first,
							 Min(nrows - first, BATCH_ROWS), join->held_rows));
	}
}

static void
merge_with_other_pieces(Pairing *join)
{
	uint8 *bits = join->streamed_matched.data;

	for (int i = 0; i < join->batch->nrows; i++, join->nstreamed++)
	{
		bits[join->nstreamed / 8] |= join->matched[i] << (join->nstreamed % 8);
		join->matched[i] = (bits[join->nstreamed / 8] >> (join->nstreamed % 8)) & 1;
	}
}

static void
emit_kept_streamed(Pairing *join)
{
	if (keep_streamed(join) == KEEP_NONE)
		return;
	if (join->in_pieces)
		merge_with_other_pieces(join);
	if (join->last_piece)
		emit_alone(join, 1 - join->now->held,
				   list_kept(keep_streamed(join), join->matched, 0, join->batch->nrows,
							 join->streamed_rows));
}

/* ----------------------------------------------------------------- probing */

static int
apply_conditions(Pairing *join, int count)
{
	ListCell *lc;

	foreach(lc, join->tested)
		gather_partners(join, lfirst_int(lc), count,
						&join->partners->columns[lfirst_int(lc)]);
	join->partners->nrows = count;
	select_all(join->selection, count);
	count = join->conditions->select(join->conditions, join->partners, join->selection,
									 count);
	for (int i = 0; i < count; i++)
	{
		join->streamed_rows[i] = join->streamed_rows[join->selection[i]];
		join->held_rows[i] = join->held_rows[join->selection[i]];
	}
	return count;
}

/* Deals with the listed rows, which have equal keys. */
static void
flush_candidates(Pairing *join, int count)
{
	bool *held_matched = join->held_matched.data;

	CHECK_FOR_INTERRUPTS();
	report_progress(join->base.process);
	if (join->conditions)
		count = apply_conditions(join, count);
	for (int i = 0, n = keep_streamed(join) == KEEP_NONE ? 0 : count; i < n; i++)
		join->matched[join->streamed_rows[i]] = true;
	for (int i = 0, n = keep_held(join) == KEEP_NONE ? 0 : count; i < n; i++)
		held_matched[join->held_rows[i]] = true;
	if (join->joiner->emit_pairs)
		emit_partners(join, count);
}

/* Lists the batch's rows whose key is held, and their keys.  keys may be ids. */
static int
list_hits(const int *ids, int nrows, int *rows, int *keys)
{
	int count = 0;

	for (int row = 0; row < nrows; row++)
	{
		int id = ids[row];

		rows[count] = row;
		keys[count] = id;
		count += id != NO_KEY;
	}
	return count;
}

/* If no pairs are emitted, a row is done with once it is known to have a partner. */
static int
skip_decided(const Pairing *join, int row, int next, int end)
{
	const bool *held_matched = join->held_matched.data;

	if (keep_held(join) == KEEP_NONE)
		return join->matched[row] ? end : next;
	while (keep_streamed(join) == KEEP_NONE && next < end && held_matched[next])
		next++;
	return next;
}

static void
pair_with_many(Pairing *join, const int *rows, const int *keys, int nhits)
{
	const int *starts = join->starts.data;
	bool emits_pairs = join->joiner->emit_pairs;
	int count = 0;

	for (int hit = 0; hit < nhits; hit++)
	{
		int row = rows[hit];
		int end = starts[keys[hit] + 1];

		for (int next = starts[keys[hit]]; next < end;)
		{
			int length;

			if (!emits_pairs)
				next = skip_decided(join, row, next, end);
			length = Min(end - next, BATCH_ROWS - count);
			for (int i = 0; i < length; i++)
			{
				join->streamed_rows[count + i] = row;
				join->held_rows[count + i] = next + i;
			}
			next += length;
			if ((count += length) == BATCH_ROWS)
			{
				flush_candidates(join, count);
				count = 0;
			}
		}
	}
	flush_candidates(join, count);
}

static void
forget_null_keys(const Pairing *join, const Batch *batch, int *ids)
{
	for (int c = 0; c < join->base.table->shape->ncolumns; c++)
	{
		for (int i = 0; batch->columns[c].has_nulls && i < batch->nrows; i++)
		{
			if (batch->columns[c].nulls[i])
				ids[i] = NO_KEY;
		}
	}
}

static void
probe_put(Sink *sink, const Batch *batch)
{
	Pairing *join = sink_owner(Pairing, probe, sink);
	KeyTable *table = join->base.table;
	int *ids = table_find(table, batch);

	join->batch = batch;
	memset(join->matched, false, batch->nrows);
	if (!join->joiner->nulls_match)
		forget_null_keys(join, batch, ids);
	if (join->unique)
		flush_candidates(
			join, list_hits(ids, batch->nrows, join->streamed_rows, join->held_rows));
	else
		pair_with_many(join, table->added, ids,
					   list_hits(ids, batch->nrows, table->added, ids));
	emit_kept_streamed(join);
}

/* ----------------------------------------------------------------- holding */

static void
hold_batch(Pairing *join, const Batch *batch)
{
	const Arrangement *now = join->now;
	const int *ids = table_insert(join->base.table, batch);
	int first = now->store->nrows;
	int *row_keys =
		array_reserve(&join->row_keys, sizeof(int) * (first + batch->nrows));
	int moved = 0;
	ListCell *lc;

	for (int i = 0; i < batch->nrows; i++)
	{
		row_keys[first + i] = ids[i];
		moved |= ids[i] ^ (first + i);
	}
	join->unique &= moved == 0;
	foreach(lc, now->stored)
		now->view->columns[foreach_current_index(lc)] = batch->columns[lfirst_int(lc)];
	select_all(join->selection, batch->nrows);
	store_append(now->store, now->view->columns, join->selection, batch->nrows);
}

/* A counting sort. */
static void
sort_by_key(Pairing *join)
{
	Store *store = join->now->store;
	int nkeys = table_size(join->base.table);
	int *row_keys = join->row_keys.data;
	int *starts = array_reserve(&join->starts, sizeof(int) * (nkeys + 2));

	memset(starts, 0, sizeof(int) * (nkeys + 2));
	for (int row = 0; row < store->nrows; row++)
		starts[row_keys[row] + 2]++;
	for (int key = 0; key < nkeys; key++)
		starts[key + 2] += starts[key + 1];
	for (int row = 0; row < store->nrows; row++)
		row_keys[row] = starts[row_keys[row] + 1]++;
	store_scatter(store, row_keys);
}

static bool
is_full(const Pairing *join)
{
	const Store *store = join->now->store;

	return table_bytes(join->base.table) + store_bytes(store) +
				   (sizeof(int) + sizeof(Datum)) * store->nrows >
			   join->base.process->allowance.table_limit ||
		   store->nrows > PG_INT32_MAX / 2;
}

/* Holds what the reader has left, or as much as fits.  Returns how many pairs. */
static int
hold_piece(Pairing *join, Reader *reader, int64 npairs, bool bounded)
{
	Store *store = join->now->store;
	const Batch *batch;

	reduction_begin(&join->base, npairs);
	store_reset(store);
	join->unique = true;
	while (!(bounded && is_full(join) && store->nrows > 0) &&
		   (batch = reader_next(reader)) != NULL)
		hold_batch(join, batch);
	return store->nrows;
}

static void
prepare_to_probe(Pairing *join, bool in_pieces, bool last_piece)
{
	int nrows = join->now->store->nrows;

	if (!join->unique)
		sort_by_key(join);
	if (keep_held(join) != KEEP_NONE)
		memset(array_reserve(&join->held_matched, nrows), false, nrows);
	join->in_pieces = in_pieces;
	join->last_piece = last_piece;
	join->nstreamed = 0;
}

static Sink *
hold_whole(Reduction *reduction, const Part *part, int streamed)
{
	Pairing *join = (Pairing *) reduction;
	int held = 1 - streamed;

	join->now = &join->arrangements[held];
	hold_piece(join, open_reader(part, held), part_volume(part, held).rows, false);
	prepare_to_probe(join, false, true);
	return &join->probe;
}

static int
choose_held_label(const Reduction *reduction, const Part *part)
{
	if (part->nshares > 1)
		return 1 - part->shared_lane;
	return bytes_to_hold(reduction, part, 1) <= bytes_to_hold(reduction, part, 0);
}

static bool
join_part(Reduction *reduction, const Part *part, bool may_refuse)
{
	Pairing *join = (Pairing *) reduction;
	int held = choose_held_label(reduction, part);
	Reader *reader = open_reader(part, held);
	int64 left = part_volume(part, held).rows;
	Size nbits = part_volume(part, 1 - held).rows / 8 + 1;
	bool in_pieces;

	join->now = &join->arrangements[held];
	left -= hold_piece(join, reader, left, true);
	in_pieces = left > 0;
	if (in_pieces && may_refuse && table_size(reduction->table) > FEW_KEYS)
		return false;
	if (in_pieces && keep_streamed(join) != KEEP_NONE)
		memset(array_reserve(&join->streamed_matched, nbits), 0, nbits);
	for (;;)
	{
		prepare_to_probe(join, in_pieces, left == 0);
		part_read(part, 1 - held, &join->probe);
		emit_kept_held(join);
		if (left == 0)
			return true;
		left -= hold_piece(join, reader, left, true);
	}
}

/* --------------------------------------------------------------- preparing */

/* A held key need not be stored if each partner brings its very image. */
static bool
comes_with_partner(const Pairing *join, int held, int column)
{
	const List *key = join->base.reducer->key;

	return column < list_length(key) && join->joiner->keep[held] == KEEP_NONE &&
		   equal_means_identical(column_at(key, column));
}

static Arrangement
arrange(const Pairing *join, int held)
{
	Arrangement arrangement = {held};
	int width = join->partners->ncolumns;

	arrangement.sources = palloc(sizeof(int) * width);
	for (int position = 0; position < width; position++)
	{
		int label = position >= join->first_width;
		int column = position - label * join->first_width;

		arrangement.sources[position] = ~column;
		if (label == held && !comes_with_partner(join, held, column) &&
			(list_member_int(join->joiner->output, position) ||
			 list_member_int(join->tested, position)))
		{
			arrangement.sources[position] = list_length(arrangement.stored);
			arrangement.stored = lappend_int(arrangement.stored, column);
		}
	}
	arrangement.store =
		make_store(columns_at(list_nth(join->base.lanes, held), arrangement.stored));
	arrangement.view = make_view(list_length(arrangement.stored));
	return arrangement;
}

static void
prepare_conditions(Pairing *join, const List *columns)
{
	Bitmapset *tested = expr_positions((Node *) join->joiner->conditions);

	join->partners = make_view(list_length(columns));
	for (int i = -1; (i = bms_next_member(tested, i)) >= 0;)
	{
		join->tested = lappend_int(join->tested, i);
		join->partners->columns[i] = make_vector();
	}
	if (join->joiner->conditions != NIL)
		join->conditions = compile_conditions(columns, join->joiner->conditions);
}

Reduction *
make_joiner(const Reduction *base)
{
	Pairing *join = palloc0(sizeof(Pairing));

	join->base = *base;
	join->base.reduce = join_part;
	join->base.hold = hold_whole;
	join->probe.put = probe_put;
	join->joiner = &base->reducer->joiner;
	join->first_width = list_length(linitial(base->lanes));
	prepare_conditions(join, joiner_columns(base->reducer));
	join->arrangements[0] = arrange(join, 0);
	join->arrangements[1] = arrange(join, 1);
	join->row_keys = make_array();
	join->starts = make_array();
	join->held_matched = make_array();
	join->streamed_matched = make_array();
	join->gathered = make_batch(list_length(join->joiner->output));
	join->output = make_view(list_length(join->joiner->output));
	join->nulls = make_null_vector();
	return &join->base;
}
