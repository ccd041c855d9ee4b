/*
 * hold.c
 *	  Hashes one label of a reducer once, for many runs of its Program.
 *
 * The leader holds the pairs as it would to replicate them, and leaves an image of that
 * in shared memory.  In each run, all processes stream the other label past it.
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
static Shuffle *
map_rows(Reduction *reduction, int label, const Part *rows, Gauge *gauge)
{
	Shuffle *pairs =
		make_local_shuffle(reduction->lanes, reduction->process->pool, 0, 0);
	Sink *writer = open_writer(pairs, label, NULL);
	Sink *sink = fetch_local_toast(list_nth(reduction->lanes, label), writer);

	*gauge = (Gauge){{gauge_put}, PG_INT64_MAX, PG_INT64_MIN, sink};
	if (table_has_word_keys(reduction->table))
		sink = &gauge->sink;
	part_read(rows, 0, make_mapper(sole_mapper(reduction->reducer, label), sink));
	close_writer(writer);
	return pairs;
}

/* The slots' size is known beforehand, so they are made where they will be used. */
static dsm_segment *
hold_rows_of(Reduction *reduction, int label, const Part *rows)
{
	Gauge gauge;
	Shuffle *pairs = map_rows(reduction, label, rows, &gauge);
	Part whole = shuffle_whole(pairs);
	Size size = table_foresee(reduction->table, part_total(&whole).rows, gauge.least,
							  gauge.greatest);
	dsm_segment *slots = try_create_segment(size);

	if (slots)
	{
		reduction->table->slots = (Array){dsm_segment_address(slots), size};
		reduction->hold(reduction, &whole, 1 - label);
	}
	shuffle_destroy(pairs, true);
	return slots;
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

/* rows is the input of the label's mapper.  Without an image, they are not held. */
Holding
make_holding(Program *program, const RunOptions *options, const Reducer *reducer,
			 int label, const Part *rows)
{
	MemoryContext outer = begin_pipeline();
	Process *holder = make_holder(program, options);
	Reduction *reduction = make_reduction(
		holder, reducer, palloc0(sizeof(Sink *) * list_length(reducer->outputs)));
	Holding holding = {NULL};

	if (is_worth_holding(reduction, label, part_total(rows)))
		holding.slots = hold_rows_of(reduction, label, rows);
	if (holding.slots && (holding.image = publish_image(reduction, 1 - label)) == NULL)
		dsm_detach(holding.slots);
	process_release(holder);
	end_pipeline(outer);
	return holding;
}

bool
label_is_held(const Process *process, const Reducer *reducer, int label)
{
	const Mapper *mapper = sole_mapper(reducer, label);

	return mapper && process->sources[mapper->input->id].image != DSM_HANDLE_INVALID;
}

/* A worker keeps the segment until it exits. */
static void *
map_segment(dsm_handle handle)
{
	dsm_segment *segment = dsm_find_mapping(handle);

	if (segment == NULL)
	{
		segment = attach_segment(handle);
		dsm_pin_mapping(segment);
	}
	return dsm_segment_address(segment);
}

/* Takes the place of reduction->hold(). */
Sink *
use_holding(Reduction *reduction, int label)
{
	const Stream *kept = sole_mapper(reduction->reducer, label)->input;
	const StreamSource *source = &reduction->process->sources[kept->id];

	reduction->table->slots.data = map_segment(source->slots);
	return reduction->image(reduction, &(Image){IMAGE_READ, map_segment(source->image)},
							1 - label);
}
