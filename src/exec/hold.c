/*
 * hold.c
 *	  Hashes one label of a reducer once, for many runs of its Program.
 *
 * The leader holds the pairs as it would to replicate them, and leaves an image of that
 * in a shared segment.  In each run, all processes stream the other label past it.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "optimizer/cost.h"

#include "exec/driver.h"
#include "exec/shuffle/area.h"
#include "exec/vector/toast.h"
#include "machine/origin.h"

/* Notes the least and the greatest word in the first column. */
typedef struct Gauge
{
	Sink sink;
	int64 least;
	int64 greatest;
	Sink *next;
} Gauge;

static void
gauge_put(Sink *sink, const Batch *batch)
{
	Gauge *gauge = (Gauge *) sink;
	const Vector *key = batch->columns;

	for (int row = 0; row < batch->nrows; row++)
	{
		if (vector_is_null(key, row))
			continue;
		gauge->least = Min(gauge->least, (int64) key->values[row]);
		gauge->greatest = Max(gauge->greatest, (int64) key->values[row]);
	}
	sink_put(gauge->next, batch);
}

/* It stays in the current memory context, and must be released. */
static Process *
make_holder(Program *program, const RunOptions *options)
{
	Process *process = make_process(program, options);

	process->allowance = choose_allowance(program, process->sources, false);
	prepare_alone(process);
	return process;
}

/* As in a parallel hash join, the one table may take the memory of all processes. */
static bool
is_worth_holding(const Reduction *reduction, int label, Volume volume)
{
	const Process *process = reduction->process;
	int nprocesses = Min(max_parallel_workers_per_gather, max_parallel_workers) + 1;

	return may_take(process, SHORTCUT_REPLICATED) &&
		   !reduction->table->shape->needs_order && volume.rows > BATCH_ROWS &&
		   volume.rows <= PG_INT32_MAX / 8 &&
		   bytes_for_volume(reduction, volume, label) <=
			   process->allowance.budget * nprocesses;
}

/* Workers could not follow a pointer into a temporary table. */
static void
hold_rows_of(Reduction *reduction, int label, const Part *rows)
{
	Shuffle *pairs =
		make_local_shuffle(reduction->lanes, reduction->process->pool, 0, 0);
	Sink *writer = open_writer(pairs, label, NULL);
	Sink *sink = fetch_local_toast(list_nth(reduction->lanes, label), writer);
	Gauge gauge = {{gauge_put}, PG_INT64_MAX, PG_INT64_MIN, sink};
	Part whole = shuffle_whole(pairs);

	if (table_has_word_keys(reduction->table))
		sink = &gauge.sink;
	part_read(rows, 0, make_mapper(sole_mapper(reduction->reducer, label), sink));
	table_foresee(reduction->table, close_writer(writer).rows, gauge.least,
				  gauge.greatest);
	reduction->hold(reduction, &whole, 1 - label);
	shuffle_destroy(pairs, true);
}

static dsm_segment *
publish_image(Reduction *reduction, int streamed)
{
	Image image = {IMAGE_MEASURE};
	dsm_segment *segment;

	reduction->image(reduction, &image, streamed);
	segment = try_create_segment(image.size);
	if (segment)
		reduction->image(reduction, &(Image){IMAGE_WRITE, dsm_segment_address(segment)},
						 streamed);
	return segment;
}

/* rows is the input of the label's mapper.  NULL if they are not to be held. */
dsm_segment *
make_image(Program *program, const RunOptions *options, const Reducer *reducer,
		   int label, const Part *rows)
{
	MemoryContext outer = begin_pipeline();
	Process *holder = make_holder(program, options);
	Reduction *reduction = make_reduction(
		holder, reducer, palloc0(sizeof(Sink *) * list_length(reducer->outputs)));
	dsm_segment *segment = NULL;

	if (is_worth_holding(reduction, label, part_total(rows)))
	{
		hold_rows_of(reduction, label, rows);
		segment = publish_image(reduction, 1 - label);
	}
	process_release(holder);
	end_pipeline(outer);
	return segment;
}

/* The image of the label's pairs, or DSM_HANDLE_INVALID. */
dsm_handle
label_image(const Process *process, const Reducer *reducer, int label)
{
	const Mapper *mapper = sole_mapper(reducer, label);

	return mapper ? process->sources[mapper->input->id].image : DSM_HANDLE_INVALID;
}

/* Takes the place of reduction->hold().  A worker keeps the segment until it exits. */
Sink *
hold_image(Reduction *reduction, int label)
{
	dsm_handle handle = label_image(reduction->process, reduction->reducer, label);
	dsm_segment *segment = dsm_find_mapping(handle);

	if (segment == NULL)
	{
		segment = attach_segment(handle);
		dsm_pin_mapping(segment);
	}
	return reduction->image(
		reduction, &(Image){IMAGE_READ, dsm_segment_address(segment)}, 1 - label);
}
