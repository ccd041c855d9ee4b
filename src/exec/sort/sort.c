/*
 * sort.c
 *	  Sorts any number of rows, in one process or in all.
 */
#include "postgres.h"

#include "port/pg_bitutils.h"

#include "exec/sort/ranges.h"
#include "exec/sort/sort.h"

/* A range should fit the processor's own cache. */
#define RANGE_BYTES ((Size) 1024 * 1024)

/* Beyond this, missing the cache costs more than another shuffle. */
#define MAX_BUFFER_BYTES (16 * RANGE_BYTES)

/* Even a small result's shuffle has a list for each of so many ranges. */
#define MAX_RESULT_BITS 8

/* Sends all rows to one partition. */
typedef struct Destination
{
	Bounds bounds;
	int partition;
} Destination;

static Size
bytes_to_sort(const Part *part)
{
	Volume volume = part_total(part);
	int ncolumns = list_length(linitial(part->shuffle->lanes));

	return volume.bytes + volume.rows * (SORT_BYTES_PER_ROW +
										 (sizeof(Datum) + sizeof(bool)) * ncolumns);
}

bool
sorts_in_memory(const Process *process, const Part *part)
{
	return part_total(part).rows <= MIN_RANGES ||
		   bytes_to_sort(part) <= Min(process->allowance.table_limit, MAX_BUFFER_BYTES);
}

/* The splitters are rows too, so large rows get few ranges. */
static int
choose_range_bits(const Process *process, const Part *part)
{
	Size limit = process->allowance.table_limit;
	Size bytes = bytes_to_sort(part);
	Size count = Min(bytes / Min(RANGE_BYTES, limit / 2),
					 limit / 4 / (bytes / part_total(part).rows));

	return Min((int) pg_ceil_log2_64(Max(count, MIN_RANGES)),
			   process->allowance.max_partition_bits);
}

/* Each partition gets the range of its number. */
static Sink *
open_range_writer(Shuffle *shuffle, const Ranges *ranges)
{
	shuffle->bounds = ranges_as_bounds(ranges);
	return open_writer(shuffle, 0, NULL);
}

static void
sort_range(Process *process, SortBuffer *buffer, const Ranges *ranges, Part range,
		   Sink *sink)
{
	if (!range_is_tied(ranges, range.first))
	{
		sort_part(process, buffer, &range, sink);
		return;
	}
	read_until(&range, 0, sink, buffer->quota);
	part_release(&range);
}

/* ------------------------------------------------------------ in one process */

static void
sort_by_ranges(Process *process, SortBuffer *buffer, const Part *part, Sink *sink)
{
	MemoryContext old = begin_pipeline();
	Shuffle *shuffle = make_local_shuffle(part->shuffle->lanes, process->pool,
										  choose_range_bits(process, part), 0);
	Ranges *ranges = choose_ranges(buffer, part, shuffle->npartitions,
								   process->allowance.table_limit);
	Sink *writer = open_range_writer(shuffle, ranges);

	shuffle->in_order = part->shuffle->in_order;
	read_until(part, 0, writer, buffer->quota);
	close_writer(writer);
	part_release(part);
	for (int i = 0; i < shuffle->npartitions; i++)
		sort_range(process, buffer, ranges, shuffle_part(shuffle, i), sink);
	shuffle_destroy(shuffle, true);
	end_pipeline(old);
}

void
sort_part(Process *process, SortBuffer *buffer, const Part *part, Sink *sink)
{
	check_stack_depth();
	if (quota_is_met(buffer->quota))
	{
		part_release(part);
		return;
	}
	if (!sorts_in_memory(process, part))
	{
		sort_by_ranges(process, buffer, part, sink);
		return;
	}
	part_read(part, 0, &buffer->sink);
	part_release(part);
	note_memory(process);
	sort_buffer_drain(buffer, sink);
}

/* -------------------------------------------------------------------- in all */

static void
place_at_destination(const Bounds *bounds, const Batch *batch, uint64 *partitions)
{
	for (int row = 0; row < batch->nrows; row++)
		partitions[row] = ((const Destination *) bounds)->partition;
}

static Shuffle *
open_result_shuffle(Process *process, ResultRole role, int partition_bits)
{
	ShuffleSpec spec = {.id = result_shuffle_id(process->program, role),
						.nwriters = process->allowance.nworkers + 1,
						.nlanes = 1,
						.partition_bits = partition_bits};

	return open_shuffle(process, spec, list_make1(process->program->result->columns),
						process->pool);
}

/* A leader that took no part opens it afterwards, so its layout is always the same. */
Shuffle *
open_sorted_result(Process *process)
{
	const Allowance *allowance = &process->allowance;
	MemoryContext old;

	if (process->sorted == NULL)
	{
		old = MemoryContextSwitchTo(process->pool->context);
		process->sorted = open_result_shuffle(
			process, RESULT_SORTED,
			allowance->nworkers > 0
				? Min(allowance->max_partition_bits, MAX_RESULT_BITS)
				: 0);
		process->sorted->in_order = true;
		MemoryContextSwitchTo(old);
	}
	return process->sorted;
}

/* Whoever claims a range writes it to the result's partition of the same number. */
static void
sort_together(Process *process, SortBuffer *buffer, Shuffle *spool, Sink *result,
			  Destination *destination)
{
	Part whole = shuffle_whole(spool);
	Shuffle *shuffle = open_result_shuffle(
		process, RESULT_RANGES,
		Min(choose_range_bits(process, &whole), process->sorted->spec.partition_bits));
	Ranges *ranges = choose_ranges(buffer, &whole, shuffle->npartitions,
								   process->allowance.table_limit);
	Sink *writer = open_range_writer(shuffle, ranges);
	Tasks *tasks;

	read_together(process, spool, 0, writer);
	close_writer(writer);
	end_shuffle(process, spool);
	tasks = begin_tasks(process, shuffle->npartitions);
	while (tasks_claim(tasks))
	{
		destination->partition = (int) tasks->current;
		sort_range(process, buffer, ranges,
				   shuffle_part(shuffle, destination->partition), result);
	}
	end_shuffle(process, shuffle);
}

void
sort_result(Process *process, Shuffle *spool)
{
	const List *columns = process->program->result->columns;
	Shuffle *sorted = open_sorted_result(process);
	MemoryContext old = begin_pipeline();
	SortBuffer *buffer =
		make_sort_buffer(columns, make_row_order(columns, process->program->order));
	Destination destination = {{place_at_destination}, 0};
	Part whole = shuffle_whole(spool);
	Sink *writer;

	buffer->quota = process->appetite.quota;
	sorted->bounds = &destination.bounds;
	writer = open_writer(sorted, 0, NULL);
	await_shuffle(process, spool, PHASE_SPOOL);
	if (process->team.size > 1 && bytes_to_sort(&whole) > RANGE_BYTES)
		sort_together(process, buffer, spool, writer, &destination);
	else
	{
		if (process->team.elected)
			sort_part(process, buffer, &whole, writer);
		end_shuffle(process, spool);
	}
	close_writer(writer);
	sorted->bounds = NULL;
	end_pipeline(old);
}
