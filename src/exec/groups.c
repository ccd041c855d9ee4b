/*
 * groups.c
 *	  Runs a loop for one group of its start's rows at a time.
 *
 * In a closure, all paths from one node have that node in their first column, a pivot.
 * Rows that differ in their pivots never meet.  So a process can claim some values, and
 * follow them to the end on its own, with no barrier and with a ledger that stays in
 * the cache.  A bag whose rows all go their own ways needs no pivots for that.
 */
#include "postgres.h"

#include "port/pg_bitutils.h"

#include "exec/looping.h"
#include "exec/vector/eval.h"

/* With fewer rows at the start, there would be too few groups to share out. */
#define MIN_START 32

/* A group should add about so many rows. */
#define GROUP_ROWS (16 * 1024)

#define SPLIT_BITS 3
#define MAX_USED_BITS 24

typedef struct Grouping
{
	Looping *looping;
	List *lanes;		 /* just one: the pivots, and then the whole row */
	const KeyShape *key; /* NULL without pivots */
	Sink *entry;		 /* takes those rows */
	int64 nseeds;		 /* the start's rows that have been run here */
} Grouping;

static void
run_group(Grouping *grouping, const Part *seeds)
{
	Looping *looping = grouping->looping;

	looping->iteration = -1;
	part_read(seeds, 0, grouping->entry);
	end_iteration(looping);
	while (looping->fresh->nrows > 0 && !quota_is_met(looping->quota))
		iterate_alone(looping);
	retire_archive(looping);
	looping->counters->groups++;
	grouping->nseeds += part_total(seeds).rows;
}

/* By what the rows so far have led to.  The first may lead to anything. */
static bool
is_too_large(const Grouping *grouping, int64 nseeds)
{
	double growth = (double) (grouping->looping->nadded + GROUP_ROWS) /
					(double) (grouping->nseeds + 1);

	return grouping->key && growth * (double) nseeds > 2 * GROUP_ROWS;
}

static Shuffle *
split_group(const Grouping *grouping, const Part *seeds, int used_bits)
{
	Shuffle *shuffle = make_local_shuffle(
		grouping->lanes, grouping->looping->process->pool, SPLIT_BITS, used_bits);
	MemoryContext old = MemoryContextSwitchTo(shuffle->context);
	Sink *writer = open_writer(shuffle, 0, grouping->key);

	part_read(seeds, 0, writer);
	close_writer(writer);
	MemoryContextSwitchTo(old);
	return shuffle;
}

/* If a split leaves all rows together, they most likely have the same pivots. */
static void
run_part(Grouping *grouping, const Part *seeds, bool may_split)
{
	const ShuffleSpec *spec = &seeds->shuffle->spec;
	int used_bits = spec->used_bits + spec->partition_bits;
	int64 nseeds = part_total(seeds).rows;
	Shuffle *smaller;

	if (nseeds == 0)
		return;
	if (!may_split || used_bits > MAX_USED_BITS || !is_too_large(grouping, nseeds))
	{
		run_group(grouping, seeds);
		return;
	}
	smaller = split_group(grouping, seeds, used_bits);
	for (int i = 0; i < smaller->npartitions; i++)
	{
		Part part = shuffle_part(smaller, i);

		run_part(grouping, &part, part_total(&part).rows < nseeds);
	}
	shuffle_destroy(smaller, true);
}

/* Groups do not yield their rows in the order of the iterations. */
static bool
may_group(const Looping *looping, int64 nstart)
{
	const Loop *loop = looping->loop;

	if (!takes_shortcuts(looping->process) || looping->is_rationed ||
		nstart < (loop->in_order ? BATCH_ROWS : MIN_START) ||
		!circuit_holds_all(looping->circuit))
		return false;
	return loop->pivots != NIL ||
		   (loop->kind == LOOP_BAG && circuit_streams(looping->circuit));
}

static Shuffle *
deal_start(const Grouping *grouping, List *positions, int64 nstart)
{
	Looping *looping = grouping->looping;
	Process *process = looping->process;
	Shuffle *seeds = open_loop_shuffle(
		looping, LOOP_GROUPS, linitial(grouping->lanes),
		Min(pg_leftmost_one_pos64(nstart), process->allowance.max_partition_bits));
	Sink *writer = open_writer(seeds, 0, grouping->key);

	read_together(process, looping->start, 0, make_picker(positions, writer));
	close_writer(writer);
	await_shuffle(process, seeds, PHASE_MAP);
	return seeds;
}

/* Could each process get its share?  Not if one node starts all paths, say. */
static bool
is_well_spread(const Process *process, Shuffle *seeds, int64 nstart)
{
	for (int i = 0; i < seeds->npartitions; i++)
	{
		Part part = shuffle_part(seeds, i);

		if (part_total(&part).rows > nstart / process->team.size)
			return false;
	}
	return true;
}

bool
run_in_groups(Looping *looping)
{
	Process *process = looping->process;
	List *columns = looping->stream->columns;
	List *pivots = looping->loop->pivots;
	List *positions = list_concat_copy(pivots, position_range(0, list_length(columns)));
	Part start = shuffle_whole(looping->start);
	int64 nstart = part_total(&start).rows;
	Grouping grouping = {
		.looping = looping,
		.lanes = list_make1(columns_at(columns, positions)),
		.key = pivots ? make_key_shape(columns_at(columns, pivots)) : NULL,
		.entry = make_picker(position_range(list_length(pivots), list_length(columns)),
							 looping->made)};
	Shuffle *seeds;
	bool runs;

	if (!may_group(looping, nstart))
		return false;
	seeds = deal_start(&grouping, positions, nstart);
	runs = is_well_spread(process, seeds, nstart);
	for (Tasks *tasks = begin_tasks(process, runs ? seeds->npartitions : 0);
		 tasks_claim(tasks);)
	{
		Part part = shuffle_part(seeds, (int) tasks->current);

		run_part(&grouping, &part, true);
		part_release(&part);
	}
	end_shuffle(process, seeds);
	return runs;
}
