/*
 * probe.c
 *	  Streams a joiner's pairs past the rows that it holds.
 *
 * Candidates are listed as two arrays of row numbers, and columns are gathered only
 * for a full list.  Where no pairs are emitted, a row's first partner decides it, and
 * it costs nothing more.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "exec/reduce/pairing.h"
#include "machine/cost.h"

/* So many of a chain's rows are tried for all of a batch at once. */
#define SHORT_CHAIN 16

/* ------------------------------------------------------------------ output */

static void
gather_partners(const Pairing *join, int position, int count, Vector *to)
{
	int source = join->arrangements[join->held].sources[position];

	if (source >= 0)
		vector_gather(to, &held_store(join)->columns[source], join->held_rows, count);
	else
		vector_gather(to, &join->batch->columns[~source], join->streamed_rows, count);
}

/* Along a foreign key each streamed row has its one partner, and so stays in place. */
static void
emit_partners(Pairing *join, int count)
{
	const int *sources = join->arrangements[join->held].sources;
	bool in_place = join->unique && count == join->batch->nrows;
	ListCell *lc;

	foreach(lc, join->joiner->output)
	{
		int source = sources[lfirst_int(lc)];
		int i = foreach_current_index(lc);
		bool stays = in_place && source < 0;

		if (!stays)
			gather_partners(join, lfirst_int(lc), count, &join->gathered->columns[i]);
		join->output->columns[i] =
			stays ? join->batch->columns[~source] : join->gathered->columns[i];
	}
	join->output->nrows = count;
	sink_put(join->base.outputs[0], join->output);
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

void
emit_kept_held(Pairing *join)
{
	Keep keep = join->pass.keep_held;
	int nrows = held_store(join)->nrows;

	for (int first = 0; keep != KEEP_NONE && first < nrows && !is_sated(join);
		 first += BATCH_ROWS)
	{
		CHECK_FOR_INTERRUPTS();
		emit_alone(join, join->held,
				   list_kept(keep, join->held_matched.data, first,
							 Min(nrows - first, BATCH_ROWS), join->held_rows));
	}
}

/*
 * A row is kept as matched in the first pass that finds so, or as unmatched in the
 * last.
 */
static void
merge_with_other_passes(Pairing *join)
{
	uint8 *bits = join->pass.matched;
	bool keeps_matched = join->pass.keep_streamed == KEEP_MATCHED;

	for (int i = 0; i < join->batch->nrows; i++, join->nstreamed++)
	{
		bool before = bit_is_set(bits, join->nstreamed);
		bool now = join->matched[i];

		bits[join->nstreamed / 8] |= now << (join->nstreamed % 8);
		join->matched[i] = keeps_matched ? now && !before : now || before;
	}
}

static void
emit_kept_streamed(Pairing *join)
{
	Keep keep = join->pass.keep_streamed;

	if (join->pass.matched)
		merge_with_other_passes(join);
	if (keep == KEEP_MATCHED || (keep == KEEP_UNMATCHED && !join->pass.more_to_come))
		emit_alone(
			join, 1 - join->held,
			list_kept(keep, join->matched, 0, join->batch->nrows, join->streamed_rows));
}

/*
 * Emits the label's rows that were not held for their NULL keys.  It ends the holding.
 */
void
emit_unjoinable(Pairing *join, const Part *part, int label)
{
	Reader *reader = open_reader(part, label);

	join->held = 1 - label;
	while (!is_sated(join) && (join->batch = reader_next(reader)) != NULL)
	{
		int nrows = join->batch->nrows;
		int count;

		select_all(join->selection, nrows);
		count = select_joinable(join, join->batch, join->selection, nrows);
		memset(join->matched, false, nrows);
		for (int i = 0; i < count; i++)
			join->matched[join->selection[i]] = true;
		emit_alone(
			join, label,
			list_kept(KEEP_UNMATCHED, join->matched, 0, nrows, join->streamed_rows));
	}
}

/* -------------------------------------------------------------- candidates */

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

static void
mark_first_partners(Pairing *join, int count)
{
	bool *held_matched = join->held_matched.data;

	for (int i = 0; i < count; i++)
	{
		join->matched[join->streamed_rows[i]] |= !held_matched[join->held_rows[i]];
		held_matched[join->held_rows[i]] = true;
	}
}

/* Deals with the candidates.  Leaves those that are partners, and returns how many. */
static int
flush_candidates(Pairing *join)
{
	bool *held_matched = join->held_matched.data;
	bool marks_streamed = join->pass.keep_streamed != KEEP_NONE;
	int count = join->ncandidates;

	CHECK_FOR_INTERRUPTS();
	report_progress(join->base.process);
	trial_spend(join->base.process->trial, sieve_cost(count));
	join->ncandidates = 0;
	if (is_sated(join))
		return 0;
	if (join->conditions)
		count = apply_conditions(join, count);
	if (join->pass.matched && !marks_streamed)
		mark_first_partners(join, count);
	for (int i = 0, n = marks_streamed ? count : 0; i < n; i++)
		join->matched[join->streamed_rows[i]] = true;
	for (int i = 0, n = join->pass.keep_held == KEEP_NONE ? 0 : count; i < n; i++)
		held_matched[join->held_rows[i]] = true;
	if (join->joiner->emit_pairs)
		emit_partners(join, count);
	return count;
}

static inline void
add_candidate(Pairing *join, int streamed_row, int held_row)
{
	join->streamed_rows[join->ncandidates] = streamed_row;
	join->held_rows[join->ncandidates] = held_row;
	if (++join->ncandidates == BATCH_ROWS)
		flush_candidates(join);
}

static Hits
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
	return (Hits){count, rows, keys};
}

static void
pair_with_chains(Pairing *join, Hits hits)
{
	const int *starts = join->starts.data;
	int count = 0;

	note_kernel(KERNEL_JOIN_CHAINS);
	for (int hit = 0; hit < hits.count && !is_sated(join); hit++)
	{
		int row = hits.rows[hit];
		int end = starts[hits.keys[hit] + 1];

		for (int next = starts[hits.keys[hit]]; next < end;)
		{
			int length = Min(end - next, BATCH_ROWS - count);

			for (int i = 0; i < length; i++)
			{
				join->streamed_rows[count + i] = row;
				join->held_rows[count + i] = next + i;
			}
			next += length;
			if ((count += length) == BATCH_ROWS)
			{
				join->ncandidates = count;
				flush_candidates(join);
				count = 0;
			}
		}
	}
	join->ncandidates = count;
	flush_candidates(join);
}

/* ------------------------------------------------------------------ ranges */

/* Makes candidates of the next rows that its search finds.  False if that is over. */
static bool
add_found(Pairing *join, int row, int64 most)
{
	while (most > 0 && !is_sated(join))
	{
		int first = join->ncandidates;
		int wanted = (int) Min(most, BATCH_ROWS - first);
		int count =
			continue_search(held_search(join), row, join->held_rows + first, wanted);

		for (int i = 0; i < count; i++)
			join->streamed_rows[first + i] = row;
		if ((join->ncandidates += count) == BATCH_ROWS)
			flush_candidates(join);
		if (count < wanted)
			return false;
		most -= count;
	}
	return most == 0;
}

/*
 * Deals with the hits whose chains can be searched, and returns the rest.  Where the
 * first partner decides, the candidates double each time.
 */
static Hits
search_ranges(Pairing *join, Hits hits)
{
	int64 most = join->joiner->emit_pairs ? PG_INT32_MAX : 1;
	Hits open;

	if (held_search(join) == NULL)
		return hits;
	for (open = begin_searches(held_search(join), join->batch, &hits); open.count > 0;
		 most *= 2)
	{
		int count = 0;

		for (int i = 0; i < open.count; i++)
		{
			int row = open.rows[count] = open.rows[i];

			count += !join->matched[row] && add_found(join, row, most);
		}
		flush_candidates(join);
		open.count = count;
	}
	return hits;
}

/* ---------------------------------------------------------- first partners */

/* A held row leaves its chain once it is seen to have a partner. */
static void
decide_held(Pairing *join, Hits hits)
{
	const bool *held_matched = join->held_matched.data;
	int *undecided = join->undecided.data;

	for (int hit = 0; hit < hits.count && !is_sated(join); hit++)
	{
		int *end = (int *) join->undecided_ends.data + hits.keys[hit];
		int next = ((int *) join->starts.data)[hits.keys[hit]];

		while (next < *end)
		{
			if (held_matched[undecided[next]])
				undecided[next] = undecided[--*end];
			else
				add_candidate(join, hits.rows[hit], undecided[next++]);
		}
	}
	flush_candidates(join);
}

/* Tries each chain's places from first to end, and returns the hits that need more. */
static Hits
search_places(Pairing *join, Hits hits, int first, int end)
{
	const int *starts = join->starts.data;
	const int *order = join->search_order.data;
	int nleft = 0;

	for (int hit = 0; hit < hits.count; hit++)
	{
		const int *chain = &starts[hits.keys[hit]];

		for (int i = chain[0] + first; i < Min(chain[0] + end, chain[1]); i++)
			add_candidate(join, hits.rows[hit], order[i]);
	}
	flush_candidates(join);
	for (int hit = 0; hit < hits.count; hit++)
	{
		int row = hits.rows[nleft] = hits.rows[hit];
		int key = hits.keys[nleft] = hits.keys[hit];

		nleft += !join->matched[row] && starts[key] + end < starts[key + 1];
	}
	hits.count = nleft;
	return hits;
}

static void
swap_places(int *chain, int a, int b)
{
	int row = chain[a];

	chain[a] = chain[b];
	chain[b] = row;
}

/* The partner moves halfway to the front, since it may serve the next row too. */
static void
search_chain(Pairing *join, int row, int key)
{
	const int *starts = join->starts.data;
	int *chain = (int *) join->search_order.data + starts[key];
	int length = starts[key + 1] - starts[key];

	for (int first = 0, count; first < length; first += count)
	{
		count = Min(Min(first + 2 * SHORT_CHAIN, BATCH_ROWS), length - first);
		for (int i = 0; i < count; i++)
			join->streamed_rows[i] = row;
		memcpy(join->held_rows, chain + first, sizeof(int) * count);
		join->ncandidates = count;
		if (flush_candidates(join) == 0)
			continue;
		while (chain[first] != join->held_rows[0])
			first++;
		swap_places(chain, first, first / 2);
		return;
	}
}

/* The candidates double each time, so a row tries at most twice what it must. */
static void
decide_streamed(Pairing *join, Hits hits)
{
	for (int end = 1; end <= SHORT_CHAIN && hits.count > 0; end *= 2)
		hits = search_places(join, hits, end / 2, end);
	hits = search_ranges(join, hits);
	for (int hit = 0; hit < hits.count && !is_sated(join); hit++)
		search_chain(join, hits.rows[hit], hits.keys[hit]);
}

/*
 * In sorted data, the partners of x < y would all come last.  So the order is random.
 */
static void
prepare_search_order(Pairing *join)
{
	const int *starts = join->starts.data;
	int nrows = held_store(join)->nrows;
	int *order = array_reserve(&join->search_order, sizeof(int) * nrows);

	select_all(order, nrows);
	for (int key = 0; key < table_size(join->base.table); key++)
	{
		int length = starts[key + 1] - starts[key];

		for (int i = 1; length > SHORT_CHAIN && i < length; i++)
			swap_places(order + starts[key], i,
						(int) pg_prng_uint64_range(&join->random, 0, i));
	}
}

static void
prepare_undecided(Pairing *join)
{
	int nrows = held_store(join)->nrows;
	Size size = sizeof(int) * table_size(join->base.table);

	select_all(array_reserve(&join->undecided, sizeof(int) * nrows), nrows);
	memcpy(array_reserve(&join->undecided_ends, size), (int *) join->starts.data + 1,
		   size);
}

/* ------------------------------------------------------------------ passes */

static void
probe_chains(Pairing *join, const int *ids)
{
	Hits hits = list_hits(ids, join->batch->nrows, join->hit_rows, join->hit_keys);

	if (join->joiner->emit_pairs)
	{
		pair_with_chains(join, search_ranges(join, hits));
		return;
	}
	note_kernel(KERNEL_JOIN_FIRST_PARTNER);
	if (join->pass.keep_held != KEEP_NONE)
		decide_held(join, hits);
	if (join->pass.keep_streamed != KEEP_NONE)
		decide_streamed(join, hits);
}

static void
probe_put(Sink *sink, const Batch *batch)
{
	Pairing *join = sink_owner(Pairing, probe, sink);
	const int *ids = table_find(join->base.table, batch);

	join->batch = batch;
	memset(join->matched, false, batch->nrows);
	if (join->unique)
	{
		note_kernel(KERNEL_JOIN_UNIQUE);
		join->ncandidates =
			list_hits(ids, batch->nrows, join->streamed_rows, join->held_rows).count;
		flush_candidates(join);
	}
	else
		probe_chains(join, ids);
	emit_kept_streamed(join);
}

Sink *
begin_pass(Pairing *join, Pass pass)
{
	int nrows = held_store(join)->nrows;
	bool stops_at_first = !join->joiner->emit_pairs && !join->unique;

	if (pass.keep_held != KEEP_NONE)
		memset(array_reserve(&join->held_matched, nrows), false, nrows);
	if (stops_at_first && pass.keep_held != KEEP_NONE)
		prepare_undecided(join);
	if (stops_at_first && pass.keep_streamed != KEEP_NONE)
		prepare_search_order(join);
	join->pass = pass;
	join->nstreamed = 0;
	join->probe.put = probe_put;
	return &join->probe;
}
