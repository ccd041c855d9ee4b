/*
 * stage.c
 *	  Runs a reducer in each iteration of a loop.
 *
 * If the pairs that do not vary fit in memory, and the others can stream past them,
 * they are held for good.  The reducer is then a mere sink, and needs no barrier.
 *
 * Otherwise an iteration's pairs are shuffled.  If those fit, they are held, and the
 * stock streams past them.  Else it is shuffled too.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "exec/looping.h"

/* Without a key, a held pair is work for each streamed one, which cannot be shared. */
#define MAX_HELD_WITHOUT_KEY BATCH_ROWS

typedef enum Bench
{
	BENCH_SMALL,
	BENCH_LARGE,
	BENCH_SHARED,
	NUMBER_OF_BENCHES
} Bench;

typedef struct Inlet
{
	Sink sink;
	Stage *stage;
	int label;
	Chute chute; /* its entry is NULL until the iteration has a pair for it */
	bool combines;
} Inlet;

struct Stage
{
	Process *process;
	Reduction *reduction;
	MemoryContext context;
	Stock stock;
	Inlet *inlets;
	int nlabels;

	bool streams;
	Sink *probe; /* NULL until the stock is held */

	Shuffle *shuffles[NUMBER_OF_BENCHES]; /* each NULL until it is needed */
	Bench bench;						  /* of this iteration */
	MemoryContext chutes;
	int64 npairs; /* that the last iteration had here */
};

/* --------------------------------------------------------------- streaming */

/* A process that never gets a pair holds nothing. */
static pg_noinline void
hold_stock(Stage *stage, int streamed)
{
	MemoryContext old = MemoryContextSwitchTo(stage->context);
	Reduction *reduction = stage->reduction;
	Part whole;

	if (stage->stock.constants == NULL)
		stage->probe = reduction->hold(reduction, NULL, streamed);
	else
	{
		note_kernel(KERNEL_LOOP_HOLD);
		whole = shuffle_whole(stage->stock.constants);
		stage->probe = reduction->hold(reduction, &whole, streamed);
		reduction->counters->reduced += part_total(&whole).rows;
		reduction->counters->shortcuts |= SHORTCUT_REPLICATED;
		reduction->counters->first_label = 1 - streamed;
		note_memory(stage->process);
	}
	MemoryContextSwitchTo(old);
}

/* It is held in place of any shuffle, and so may take the whole budget. */
static bool
can_hold_stock(const Stage *stage)
{
	const Reducer *reducer = stage->reduction->reducer;
	int label = stage->stock.label;
	Part whole;

	if (label < 0 || stage->stock.constants == NULL ||
		!may_take(stage->process, SHORTCUT_REPLICATED) ||
		!label_can_stream(reducer, 1 - label))
		return false;
	whole = shuffle_whole(stage->stock.constants);
	return bytes_to_hold(stage->reduction, &whole, label) <=
			   stage->process->allowance.budget &&
		   part_total(&whole).rows <=
			   (reducer->key == NIL ? MAX_HELD_WITHOUT_KEY : PG_INT32_MAX / 8);
}

/* Decides anew, by what is in stock.  If it does, it is neither begun nor finished. */
bool
stage_streams(Stage *stage)
{
	const Reducer *reducer = stage->reduction->reducer;

	if (!stock_is_empty(&stage->stock))
		return stage->streams = can_hold_stock(stage);
	return stage->streams = takes_shortcuts(stage->process) &&
							reducer_only_forwards(reducer) &&
							label_can_stream(reducer, 0);
}

/* --------------------------------------------------------------- shuffling */

static Shuffle *
open_bench(const Stage *stage, double npairs)
{
	Process *process = stage->process;
	Reduction *reduction = stage->reduction;
	ShuffleSpec spec = {
		.id = reducer_shuffle_id(process->program, reduction->reducer, SHUFFLE_PAIRS),
		.nwriters = process->team.size,
		.nlanes = list_length(reduction->lanes),
		.partition_bits =
			stage->bench == BENCH_SMALL ? 0 : choose_partition_bits(reduction, npairs)};
	Shuffle *shuffle =
		stage->bench == BENCH_SHARED
			? open_shuffle(process, spec, reduction->lanes, process->pool)
			: make_local_shuffle(reduction->lanes, process->pool, spec.partition_bits,
								 0);

	shuffle->in_order = reducer_traits(reduction->reducer->kind).minds_order &&
						stage->bench != BENCH_SHARED;
	reduction->counters->partitions =
		Max(reduction->counters->partitions, shuffle->npartitions);
	return shuffle;
}

/* Together, nfresh must be the same in all processes. */
void
begin_stage(Stage *stage, bool together, int64 nfresh)
{
	double npairs = (double) nfresh;

	if (together)
		stage->bench = BENCH_SHARED;
	else
		stage->bench =
			Max(nfresh, stage->npairs) < MUCH_WORK ? BENCH_SMALL : BENCH_LARGE;
	stage->npairs = 0;
	if (stage->shuffles[stage->bench] != NULL)
		return;
	for (int label = 0; label < stage->nlabels; label++)
		npairs = Max(npairs, estimate_pairs(stage->reduction->reducer, label, NIL));
	stage->shuffles[stage->bench] = open_bench(stage, npairs);
}

static void
close_inlet(Inlet *inlet)
{
	if (inlet->chute.entry != NULL)
		close_chute(inlet->stage->reduction, &inlet->chute);
	inlet->chute.entry = NULL;
}

/*
 * A small iteration is spared the making of a combiner, until it turns out large.  What
 * a hold has left in the reduction is not about these pairs.
 */
static Sink *
open_inlet(Inlet *inlet)
{
	Stage *stage = inlet->stage;
	bool combines = stage->bench != BENCH_SMALL || stage->npairs >= MUCH_WORK;
	MemoryContext old;

	if (inlet->chute.entry != NULL && inlet->combines == combines)
		return inlet->chute.entry;
	close_inlet(inlet);
	old = MemoryContextSwitchTo(stage->chutes);
	stage->reduction->multiplies = false;
	inlet->combines = combines;
	inlet->chute = open_chute(stage->reduction, inlet->label,
							  stage->shuffles[stage->bench], combines);
	MemoryContextSwitchTo(old);
	return inlet->chute.entry;
}

static void
inlet_put(Sink *sink, const Batch *batch)
{
	Inlet *inlet = (Inlet *) sink;
	Stage *stage = inlet->stage;

	if (!stage->streams)
	{
		stage->npairs += batch->nrows;
		sink_put(open_inlet(inlet), batch);
		return;
	}
	if (unlikely(stage->probe == NULL))
		hold_stock(stage, inlet->label);
	stage->reduction->counters->reduced += batch->nrows;
	stage->probe->put(stage->probe, batch);
}

static void
meet_at_bench(const Stage *stage, Phase phase)
{
	if (stage->bench == BENCH_SHARED)
		await_shuffle(stage->process, stage->shuffles[BENCH_SHARED], phase);
}

static void
close_inlets(Stage *stage)
{
	for (int label = 0; label < stage->nlabels; label++)
		close_inlet(&stage->inlets[label]);
	MemoryContextReset(stage->chutes);
}

static void
end_mapping(Stage *stage, Phase phase)
{
	close_inlets(stage);
	meet_at_bench(stage, phase);
}

/* ---------------------------------------------------------------- reducing */

static void
reduce_bench(Stage *stage, Shuffle *shuffle)
{
	if (stage->bench == BENCH_SHARED)
	{
		reduce_partitions(stage->reduction, shuffle);
		return;
	}
	for (int i = 0; i < shuffle->npartitions; i++)
	{
		Part part = shuffle_part(shuffle, i);

		stage->reduction->counters->reduced += part_total(&part).rows;
		reduce_part(stage->reduction, &part, true);
	}
}

/* Returns false if the stock must be shuffled. */
static bool
stream_stock(Stage *stage, const Part *pairs)
{
	Reduction *reduction = stage->reduction;
	int label = stage->stock.label;
	int64 npairs = part_volume(pairs, 1 - label).rows;

	if (npairs == 0 && label_needs_company(reduction->reducer, label))
		return true;
	if (!may_take(stage->process, SHORTCUT_REPLICATED) ||
		!label_can_stream(reduction->reducer, label) ||
		bytes_to_hold(reduction, pairs, 1 - label) >
			2 * stage->process->allowance.table_limit)
		return false;
	reduction->counters->reduced += npairs;
	supply_label(&stage->stock, label, pairs, stage->bench == BENCH_SHARED,
				 reduction->hold(reduction, pairs, label));
	return true;
}

/* Pairs that are kept from one iteration to the next do not count as shuffled again. */
static void
shuffle_stock(Stage *stage, const Part *pairs)
{
	ReducerCounters *counters = stage->reduction->counters;
	int64 shuffled, bytes;

	close_inlets(stage);
	shuffled = counters->shuffled;
	bytes = counters->bytes;
	for (int label = 0; label < stage->nlabels; label++)
		supply_label(&stage->stock, label, pairs, stage->bench == BENCH_SHARED,
					 &stage->inlets[label].sink);
	end_mapping(stage, PHASE_MAP);
	if (stage->stock.looks_up)
		return;
	counters->shuffled = shuffled;
	counters->bytes = bytes;
}

/* All that the iteration has for its inlets has been put. */
void
finish_stage(Stage *stage)
{
	Shuffle *shuffle = stage->shuffles[stage->bench];
	Part pairs = shuffle_whole(shuffle);

	if (stage->stock.label >= 0)
		end_mapping(stage, PHASE_MAP_FIRST);
	if (stage->stock.label < 0 || !stream_stock(stage, &pairs))
	{
		shuffle_stock(stage, &pairs);
		reduce_bench(stage, shuffle);
	}
	meet_at_bench(stage, PHASE_READ);
	shuffle_clear(shuffle);
}

/* ------------------------------------------------------------- the outside */

Stage *
make_stage(Process *process, const Reducer *reducer, Sink *output)
{
	Stage *stage = palloc0(sizeof(Stage));

	Assert(list_length(reducer->outputs) == 1);
	stage->process = process;
	stage->reduction = make_reduction(process, reducer, &output);
	stage->context = CurrentMemoryContext;
	stage->stock = make_stock(stage->reduction);
	stage->nlabels = list_length(reducer->labels);
	stage->inlets = palloc(sizeof(Inlet) * stage->nlabels);
	for (int label = 0; label < stage->nlabels; label++)
		stage->inlets[label] = (Inlet){{inlet_put}, stage, label};
	stage->chutes = AllocSetContextCreate(CurrentMemoryContext, "dsquery pipeline",
										  ALLOCSET_DEFAULT_SIZES);
	if (process->options.measure)
		begin_census(process, reducer, estimate_pairs(reducer, 0, NIL));
	return stage;
}

/* For the pairs of the label's mappers that vary. */
Sink *
stage_inlet(Stage *stage, int label)
{
	return count_label(stage->reduction, label,
					   stage->stock.accumulates && label == stage->stock.label
						   ? shelf_sink(stage->stock.shelf)
						   : &stage->inlets[label].sink);
}

Stock *
stage_stock(Stage *stage)
{
	return &stage->stock;
}

/* Collective. */
void
close_stage(Stage *stage)
{
	close_stock(&stage->stock);
	for (Bench bench = BENCH_SMALL; bench < BENCH_SHARED; bench++)
		if (stage->shuffles[bench])
			shuffle_destroy(stage->shuffles[bench], true);
	if (stage->shuffles[BENCH_SHARED])
		end_shuffle(stage->process, stage->shuffles[BENCH_SHARED]);
	if (stage->process->options.measure)
		finish_census(stage->process, stage->reduction->reducer);
	stage->process->progress.steps++;
}
