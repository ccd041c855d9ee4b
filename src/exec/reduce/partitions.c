/*
 * partitions.c
 *	  The reduce phase: processes claim partitions, and reduce them without locks.
 *
 * A partition that proves too large for memory is split again, by the process
 * that claimed it.  One with a hot key is shared among several processes.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "port/pg_bitutils.h"

#include "exec/reduce/reduce.h"
#include "exec/shuffle/bounds.h"

/* What a reducer holds of a partition should fit the processor's own cache. */
#define PARTITION_BYTES (768.0 * 1024)

#define PARTITIONS_PER_PROCESS 8
#define MIN_SPLIT 4
#define GUESSED_VALUE_SIZE 32

/* The rest of a code is left to choose the slot. */
#define MAX_USED_BITS 36

/* Its key's share of the table, and its own columns in a store. */
static Size
pair_overhead(const Reduction *reduction, int lane)
{
	int ncolumns = list_length(list_nth(reduction->lanes, lane));

	return TABLE_BYTES_PER_KEY + (sizeof(Datum) + sizeof(bool)) * ncolumns;
}

Size
bytes_for_volume(const Reduction *reduction, Volume volume, int lane)
{
	return volume.rows * pair_overhead(reduction, lane) + volume.bytes;
}

Size
bytes_to_hold(const Reduction *reduction, const Part *part, int lane)
{
	return bytes_for_volume(reduction, part_volume(part, lane), lane);
}

/* With hundreds of labels, even the lists of chunks could outgrow the budget. */
static int
max_bits(const Reduction *reduction)
{
	const Allowance *allowance = &reduction->process->allowance;
	Size lists = sizeof(ChunkList) * list_length(reduction->lanes);

	return Min(allowance->max_partition_bits,
			   pg_leftmost_one_pos64(Max(allowance->budget / 16 / lists, MIN_SPLIT)));
}

static int
bits_for_bytes(const Reduction *reduction, double bytes, int min_partitions)
{
	double table_limit = (double) reduction->process->allowance.table_limit;
	double count = bytes / Min(PARTITION_BYTES, table_limit / 2);
	int bits = (int) pg_ceil_log2_32((uint32) Min(Max(count, min_partitions), 1 << 30));

	return Min(bits, max_bits(reduction));
}

int
choose_partition_bits(const Reduction *reduction, double nkeys)
{
	const Process *process = reduction->process;
	const Store *keys = reduction->table->keys;
	Size size = pair_overhead(reduction, 0);

	if (keys->ncolumns == 0)
		return 0;
	for (int i = 0; i < keys->ncolumns; i++)
		size += keys->storage[i].by_value ? 0 : GUESSED_VALUE_SIZE;
	return bits_for_bytes(reduction, nkeys * (double) size,
						  (process->team.size - 1) * PARTITIONS_PER_PROCESS);
}

static Shuffle *
split_part(Reduction *reduction, const Part *part)
{
	const ShuffleSpec *parent = &part->shuffle->spec;
	double bytes = 0;
	Shuffle *shuffle;
	Bounds *bounds;

	for (int lane = 0; lane < parent->nlanes; lane++)
		bytes += (double) bytes_to_hold(reduction, part, lane);
	shuffle = make_local_shuffle(reduction->lanes, part->shuffle->pool,
								 bits_for_bytes(reduction, bytes, MIN_SPLIT),
								 parent->used_bits + parent->partition_bits);
	shuffle->in_order = part->shuffle->in_order;
	shuffle->bounds = bounds =
		choose_bounds(reduction->table, part, shuffle->npartitions,
					  reduction->process->allowance.table_limit);
	for (int lane = 0; lane < parent->nlanes; lane++)
	{
		MemoryContext old = begin_pipeline();
		Sink *writer = open_writer(shuffle, lane, reduction->table->shape);

		part_read(part, lane, writer);
		close_writer(writer);
		end_pipeline(old);
	}
	if (bounds)
		free_bounds(bounds);
	shuffle->bounds = NULL;
	return shuffle;
}

static void
release_unless_shared(const Part *part)
{
	if (part->nshares == 1)
		part_release(part);
}

/*
 * A few keys often fall together by chance, so only a lack of bits ends the splitting.
 */
static void
reduce_in_smaller_parts(Reduction *reduction, const Part *part)
{
	Shuffle *shuffle = split_part(reduction, part);
	bool has_bits =
		shuffle->spec.used_bits + shuffle->spec.partition_bits < MAX_USED_BITS;

	release_unless_shared(part);
	reduction->counters->repartitioned++;
	for (int i = 0; i < shuffle->npartitions; i++)
	{
		Part smaller = shuffle_part(shuffle, i);

		reduce_part(reduction, &smaller, has_bits);
	}
	shuffle_destroy(shuffle, true);
}

/* Reduces the part, in smaller ones if need be, and releases it. */
void
reduce_part(Reduction *reduction, const Part *part, bool may_refuse)
{
	bool done;

	check_stack_depth();
	if (quota_is_met(reduction->quota) ||
		(part_total(part).rows == 0 && !reduction->reducer->total))
		return;
	done = reduction->reduce(reduction, part, may_refuse);
	note_memory(reduction->process);
	if (!done)
	{
		reduce_in_smaller_parts(reduction, part);
		return;
	}
	release_unless_shared(part);
	report_progress(reduction->process);
}

/*
 * Each share holds the other labels anew, so a partition is shared only by a
 * label that has much of it.  Without a key, the work is the labels' product.
 */
static void
share_if_hot(const Reduction *reduction, Part *part, int64 all_pairs)
{
	const Reducer *reducer = reduction->reducer;
	int nprocesses = reduction->process->team.size;
	int64 most = reducer->key == NIL ? 0 : part_total(part).rows / 3;

	if (nprocesses == 1 || !may_take(reduction->process, SHORTCUT_HOT_KEYS_SPLIT))
		return;
	for (int label = 0; label < list_length(reducer->labels); label++)
	{
		int64 npairs = part_volume(part, label).rows;
		int64 nshares = reducer->key == NIL
							? 2 * nprocesses
							: npairs * 4 * nprocesses / Max(all_pairs, 1);

		if (npairs > Max(most, BATCH_ROWS) && nshares > 1 &&
			label_can_stream(reducer, label))
		{
			most = npairs;
			part->shared_lane = label;
			part->nshares = (int) nshares;
		}
	}
}

/* Large partitions come first, so that nobody is left with one at the end. */
static List *
list_parts(const Reduction *reduction, Shuffle *shuffle)
{
	Part whole = shuffle_whole(shuffle);
	int64 all_pairs = part_total(&whole).rows;
	List *large = NIL;
	List *small = NIL;

	for (int i = 0; i < shuffle->npartitions; i++)
	{
		Part part = shuffle_part(shuffle, i);
		bool is_large = part_total(&part).rows > 2 * all_pairs / shuffle->npartitions;
		List **list = is_large ? &large : &small;

		if (is_large || shuffle->npartitions == 1)
			share_if_hot(reduction, &part, all_pairs);
		for (; part.share < part.nshares; part.share++)
			*list = lappend(*list, memcpy(palloc(sizeof(Part)), &part, sizeof(Part)));
	}
	large = list_concat(large, small);
	list_free(small);
	return large;
}

/* Shares are about equal, and what is counted for them adds up exactly. */
static void
count_part(ReducerCounters *counters, const Part *part)
{
	counters->reduced += (part_total(part).rows + part->share) / part->nshares;
	if (part->nshares > 1)
		counters->shortcuts |= SHORTCUT_HOT_KEYS_SPLIT;
}

void
reduce_partitions(Reduction *reduction, Shuffle *shuffle)
{
	Process *process = reduction->process;
	List *parts = list_parts(reduction, shuffle);
	Tasks *tasks = begin_tasks(process, list_length(parts));

	process->progress.reducer = reduction->reducer;
	process->progress.phase = "reducing";
	while (tasks_claim(tasks))
	{
		const Part *part = list_nth(parts, (int) tasks->current);

		count_part(reduction->counters, part);
		reduce_part(reduction, part, true);
	}
	list_free_deep(parts);
}
