/*
 * repeats.c
 *	  Drops all the repeats among a label's pairs, however far apart they come.
 *
 * Pairs go on as they first come, until the table of those is full.  Later ones that
 * are not in it are put aside in partitions, each of which is then treated alike.
 */
#include "postgres.h"

#include "exec/reduce/reduce.h"

#define ASIDE_BITS 4

/* The rest of a code is left to choose the slot. */
#define MAX_USED_BITS 32

typedef struct RepeatFilter
{
	Combiner base;
	List *lanes; /* just one, of the label's pairs */
	Batch *chosen;
	int used_bits;
	Shuffle *aside; /* NULL until the table is full */
	Sink *writer;
} RepeatFilter;

static void
begin_putting_aside(RepeatFilter *filter)
{
	MemoryContext old;

	filter->aside =
		make_local_shuffle(filter->lanes, filter->base.reduction->process->pool,
						   ASIDE_BITS, filter->used_bits);
	old = MemoryContextSwitchTo(filter->aside->context);
	filter->writer = open_writer(filter->aside, 0, filter->base.table->shape);
	MemoryContextSwitchTo(old);
}

static void
pass_firsts(RepeatFilter *filter, const Batch *batch)
{
	KeyTable *table = filter->base.table;

	table_insert(table, batch);
	filter->base.dropped += batch->nrows - table->nadded;
	sink_put(filter->base.pairs,
			 batch_gather(filter->chosen, batch, table->added, table->nadded));
	if (table_bytes(table) > filter->base.limit)
		begin_putting_aside(filter);
}

static void
put_unknown_aside(RepeatFilter *filter, const Batch *batch)
{
	const int *ids = table_find(filter->base.table, batch);
	int rows[BATCH_ROWS];
	int count = 0;

	for (int row = 0; row < batch->nrows; row++)
	{
		rows[count] = row;
		count += ids[row] == NO_KEY;
	}
	filter->base.dropped += batch->nrows - count;
	sink_put(filter->writer, batch_gather(filter->chosen, batch, rows, count));
}

static void
filter_put(Sink *sink, const Batch *batch)
{
	RepeatFilter *filter = (RepeatFilter *) sink;

	note_kernel(KERNEL_REPEAT_FILTER);
	if (filter->aside)
		put_unknown_aside(filter, batch);
	else
		pass_firsts(filter, batch);
}

static void
filter_what_is_aside(Combiner *combiner)
{
	RepeatFilter *filter = (RepeatFilter *) combiner;
	Shuffle *aside = filter->aside;

	if (aside == NULL)
		return;
	check_stack_depth();
	close_writer(filter->writer);
	filter->aside = NULL;
	for (int i = 0; i < aside->npartitions; i++)
	{
		Part part = shuffle_part(aside, i);

		table_reset(combiner->table, 0);
		filter->used_bits = (aside->spec.used_bits + ASIDE_BITS) % MAX_USED_BITS;
		part_read(&part, 0, &combiner->sink);
		part_release(&part);
		filter_what_is_aside(combiner);
	}
	shuffle_destroy(aside, true);
}

Combiner *
make_repeat_filter(Reduction *reduction, int label, Sink *pairs)
{
	List *columns = list_nth(reduction->lanes, label);
	RepeatFilter *filter = palloc0(sizeof(RepeatFilter));

	init_combiner(&filter->base, reduction, make_image_table(columns), pairs);
	filter->lanes = list_make1(columns);
	filter->chosen = make_batch(list_length(columns));
	filter->base.sink.put = filter_put;
	filter->base.drain = filter_what_is_aside;
	return &filter->base;
}

/*
 * A shuffle of this process's own with just that label, or NULL if its repeats matter.
 */
Shuffle *
copy_without_repeats(Reduction *reduction, const Part *part, int label)
{
	Shuffle *copy;
	MemoryContext old;
	Sink *writer;
	Combiner *filter;

	if (!may_drop_repeats(reduction, label))
		return NULL;
	copy = make_local_shuffle(reduction->lanes, reduction->process->pool, 0, 0);
	old = begin_pipeline();
	writer = open_writer(copy, label, reduction->table->shape);
	filter = make_repeat_filter(reduction, label, writer);
	part_read(part, label, &filter->sink);
	filter->drain(filter);
	close_writer(writer);
	end_pipeline(old);
	return copy;
}
