/*
 * joiner.c
 *	  Runs a joiner: chooses what to hold of a part, and what to stream past it.
 *
 * If the smaller label does not fit in memory, the part is refused until it has just
 * one key.  Then its pairs are made a piece at a time, and the other label is read for
 * each piece, which costs less than the pairs do.  Where no pairs are wanted, that
 * would be quadratic, so most rows are decided by a sample of their partners first,
 * unless each piece of the partners can be searched.
 */
#include "postgres.h"

#include "exec/reduce/pairing.h"

/* With no more rows for any key, a pair costs a constant, whatever the data. */
#define MAX_HARMLESS_CHAIN 16

/* So many rows go ahead to find out which partners are worth holding. */
#define SCOUTS 64.0

/* Reads one label, to hold it a piece at a time. */
typedef struct Supply
{
	const Part *part;
	int label;
	Reader *reader;
	int64 nrows; /* of all shares */
	int64 position;
	bool is_spent;
	bool has_unjoinable;

	/* Which rows: this share of all at random, and those whose mark is as wanted. */
	double share;
	const uint8 *marks;
	bool wanted;
} Supply;

static Supply
open_supply(const Part *parts, int label)
{
	return (Supply){.part = &parts[label],
					.label = label,
					.reader = open_reader(&parts[label], label),
					.nrows = part_volume(&parts[label], label).rows,
					.share = 1};
}

static int
choose_rows(Pairing *join, const Supply *supply, int nrows, int *rows)
{
	int count = 0;

	if (supply->share >= 1)
	{
		select_all(rows, nrows);
		return nrows;
	}
	for (int row = 0; row < nrows; row++)
	{
		rows[count] = row;
		count += (supply->marks && bit_is_set(supply->marks, supply->position + row) ==
									   supply->wanted) ||
				 pg_prng_double(&join->random) < supply->share;
	}
	return count;
}

/* Holds what the supply has left or, if bounded, as much as fits. */
static void
hold_piece(Pairing *join, Supply *supply, bool bounded)
{
	int rows[BATCH_ROWS];
	const Batch *batch;

	begin_holding(join, supply->label, supply->nrows - supply->position);
	while ((batch = reader_next(supply->reader)) != NULL)
	{
		supply->has_unjoinable |= !hold_rows(
			join, batch, rows, choose_rows(join, supply, batch->nrows, rows));
		supply->position += batch->nrows;
		if (bounded && holds_too_much(join))
			break;
	}
	supply->is_spent = batch == NULL || supply->position == supply->nrows;
	end_holding(join);
}

static void
stream_past(Pairing *join, const Part *parts, Pass pass)
{
	int streamed = 1 - join->held;

	read_until(&parts[streamed], streamed, begin_pass(join, pass), join->base.quota);
}

static uint8 *
make_marks(const Part *parts, int label)
{
	return palloc_extended(part_volume(&parts[label], label).rows / 8 + 1,
						   MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
}

/* Goes on from the piece that is held to the end of the supply. */
static void
join_pieces(Pairing *join, const Part *parts, Supply *supply, Keep keep_streamed)
{
	Pass pass = {.keep_held = join->joiner->keep[supply->label],
				 .keep_streamed = keep_streamed};

	if (!supply->is_spent && keep_streamed != KEEP_NONE)
		pass.matched = make_marks(parts, 1 - supply->label);
	for (;;)
	{
		pass.more_to_come = !supply->is_spent;
		stream_past(join, parts, pass);
		emit_kept_held(join);
		if (supply->is_spent || is_sated(join))
			break;
		hold_piece(join, supply, true);
	}
	if (pass.matched)
		pfree(pass.matched);
	if (supply->has_unjoinable && pass.keep_held == KEEP_UNMATCHED)
		emit_unjoinable(join, supply->part, supply->label);
}

/* Marks the rows of the other label that are the first partners of a few of this. */
static uint8 *
scout_for_partners(Pairing *join, const Part *parts, int label)
{
	uint8 *partners = make_marks(parts, 1 - label);
	Supply scouts = open_supply(parts, label);

	note_kernel(KERNEL_JOIN_SCOUTS);
	scouts.share = SCOUTS / (double) Max(scouts.nrows, 1);
	hold_piece(join, &scouts, true);
	stream_past(join, parts, (Pass){.keep_held = KEEP_MATCHED, .matched = partners});
	return partners;
}

/* Holds what the scouts found, and others at random to fill half the room. */
static void
hold_likely_partners(Pairing *join, const Part *parts, int label)
{
	uint8 *found = scout_for_partners(join, parts, label);
	Supply partners = open_supply(parts, 1 - label);

	partners.share =
		(double) join->base.process->allowance.table_limit / 2 /
		(double) Max(bytes_to_hold(&join->base, partners.part, partners.label), 1);
	partners.marks = found;
	partners.wanted = true;
	hold_piece(join, &partners, true);
	pfree(found);
}

/*
 * Emits what is kept of a label, where no pairs are.  A row that finds no partner among
 * the likely ones has few or none, so SQL too must try a good part of them all.
 */
static void
keep_by_first_partner(Pairing *join, const Part *parts, int label)
{
	uint8 *decided = make_marks(parts, label);
	Supply rest;

	hold_likely_partners(join, parts, label);
	stream_past(join, parts,
				(Pass){.keep_streamed = join->joiner->keep[label],
					   .matched = decided,
					   .more_to_come = true});
	rest = open_supply(parts, label);
	rest.share = 0;
	rest.marks = decided;
	rest.wanted = false;
	hold_piece(join, &rest, true);
	join_pieces(join, parts, &rest, KEEP_NONE);
	pfree(decided);
}

static int
choose_held_label(const Reduction *reduction, const Part *parts)
{
	for (int label = 0; label < 2; label++)
	{
		if (parts[label].nshares > 1 && parts[label].shared_lane == label)
			return 1 - label;
	}
	return bytes_to_hold(reduction, &parts[1], 1) <=
		   bytes_to_hold(reduction, &parts[0], 0);
}

/*
 * Long chains of rows that wait for a partner get them in an order that we cannot
 * choose.
 */
static bool
should_hold_partners(const Pairing *join)
{
	return !join->joiner->emit_pairs && join->conditions != NULL &&
		   join->joiner->keep[1 - join->held] == KEEP_NONE &&
		   join->longest_chain > MAX_HARMLESS_CHAIN;
}

/* Where no pairs are emitted: would holding the label let searches decide all rows? */
static bool
decides_by_search(const Pairing *join, int label)
{
	return join->arrangements[label].search != NULL &&
		   join->joiner->keep[label] == KEEP_NONE;
}

static Supply
hold_first_piece(Pairing *join, const Part *parts)
{
	Supply supply = open_supply(parts, choose_held_label(&join->base, parts));

	hold_piece(join, &supply, true);
	if ((supply.is_spent || decides_by_search(join, 1 - supply.label)) &&
		should_hold_partners(join))
	{
		supply = open_supply(parts, 1 - supply.label);
		hold_piece(join, &supply, true);
	}
	return supply;
}

/* Goes on from hold_first_piece(). */
static void
join_all(Pairing *join, const Part *parts, Supply *supply)
{
	const Keep *keep = join->joiner->keep;

	if (supply->is_spent || join->joiner->emit_pairs ||
		decides_by_search(join, supply->label))
	{
		join_pieces(join, parts, supply, keep[1 - supply->label]);
		return;
	}
	for (int label = 0; label < 2; label++)
	{
		if (keep[label] != KEEP_NONE)
			keep_by_first_partner(join, parts, label);
	}
}

/* Is the one key that is held that of all the part's pairs?  It ends their reading. */
static bool
has_one_key(Pairing *join, const Part *part)
{
	if (table_size(join->base.table) > 1)
		return false;
	for (int label = 0; label < 2; label++)
	{
		Reader *reader = open_reader(part, label);
		const Batch *batch;

		while ((batch = reader_next(reader)) != NULL)
		{
			const int *ids = table_find(join->base.table, batch);

			for (int row = 0; row < batch->nrows; row++)
			{
				if (ids[row] == NO_KEY)
					return false;
			}
		}
	}
	return true;
}

/* Would the held rows multiply the work that a repeated pair makes? */
static bool
multiplies(const Pairing *join)
{
	return (join->joiner->emit_pairs || join->conditions != NULL) &&
		   join->longest_chain > MAX_HARMLESS_CHAIN;
}

/* A mapper drops only the repeats that come close together.  This drops all. */
static void
join_without_repeats(Pairing *join, const Part *part)
{
	Shuffle *copies[2];
	Part parts[2];
	Supply supply;

	for (int label = 0; label < 2; label++)
	{
		copies[label] = copy_without_repeats(&join->base, part, label);
		parts[label] = copies[label] ? shuffle_whole(copies[label]) : *part;
	}
	supply = hold_first_piece(join, parts);
	join_all(join, parts, &supply);
	for (int label = 0; label < 2; label++)
	{
		if (copies[label])
			shuffle_destroy(copies[label], true);
	}
}

static bool
join_part(Reduction *reduction, const Part *part, bool may_refuse)
{
	Pairing *join = (Pairing *) reduction;
	Part parts[2] = {*part, *part};
	Supply supply = hold_first_piece(join, parts);

	if (!supply.is_spent && may_refuse)
	{
		if (!has_one_key(join, part))
			return false;
		supply = hold_first_piece(join, parts);
	}
	if ((multiplies(join) || !supply.is_spent) &&
		(may_drop_repeats(reduction, 0) || may_drop_repeats(reduction, 1)))
		join_without_repeats(join, part);
	else
		join_all(join, parts, &supply);
	return true;
}

static void
hold_label(Pairing *join, Part part, int label)
{
	Part parts[2] = {part, part};
	Supply supply = open_supply(parts, label);

	hold_piece(join, &supply, false);
}

static Sink *
begin_streaming(Pairing *join, int streamed)
{
	join->base.multiplies = multiplies(join);
	return begin_pass(join, (Pass){.keep_streamed = join->joiner->keep[streamed]});
}

static Sink *
hold_whole(Reduction *reduction, const Part *part, int streamed)
{
	Pairing *join = (Pairing *) reduction;
	Shuffle *copy;

	Assert(label_can_stream(reduction->reducer, streamed));
	hold_label(join, *part, 1 - streamed);
	if (multiplies(join) &&
		(copy = copy_without_repeats(reduction, part, 1 - streamed)) != NULL)
	{
		hold_label(join, shuffle_whole(copy), 1 - streamed);
		shuffle_destroy(copy, true);
	}
	return begin_streaming(join, streamed);
}

static Sink *
image_whole(Reduction *reduction, Image *image, int streamed)
{
	Pairing *join = (Pairing *) reduction;

	image_holding(join, image, 1 - streamed);
	return image->mode == IMAGE_READ ? begin_streaming(join, streamed) : NULL;
}

Reduction *
make_joiner(const Reduction *base)
{
	Reduction *reduction = &make_pairing(base)->base;

	reduction->reduce = join_part;
	reduction->hold = hold_whole;
	reduction->image = image_whole;
	return reduction;
}
