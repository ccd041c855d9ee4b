/*
 * run.c
 *	  A run as the leader sees it: its start, its result and its end.
 *
 * A statement may have hundreds of runs that are over but still being read, and
 * the whole server has a few hundred shared segments.  So a result stays where
 * the workers left it only if it is large, and only a few at a time.
 */
#include "postgres.h"

#include "utils/memutils.h"
#include "utils/resowner.h"

#include "exec/driver.h"
#include "exec/scan/leaf.h"
#include "exec/sort/sort.h"
#include "exec/vector/eval.h"
#include "machine/origin.h"

/* Copying so much costs less than starting the workers did. */
#define SMALL_RESULT ((int64) 256 * 1024)

#define MAX_SHARED_RESULTS 4

static int nshared_results = 0;

struct Run
{
	MemoryContext context;
	ResourceOwner owner;
	Process *leader;
	dsm_segment *segment; /* NULL unless the result is in shared memory */
	Holding holding;	  /* with an image, the result and the leader's pool are gone */
	RunCounters counters;

	Part result;
	Reader *reader;
	Batch *batch; /* a view of the columns that are handed over */
	int row;
	int nrows;
};

static void
choose_kept_source(const List *runs, StreamSource *source)
{
	const Run *run = list_length(runs) == 1 ? linitial(runs) : NULL;

	if (run && run->holding.image)
	{
		source->slots = dsm_segment_handle(run->holding.slots);
		source->image = dsm_segment_handle(run->holding.image);
		return;
	}
	source->by_leader =
		run == NULL || run->segment == NULL || run->leader->has_local_toast;
	if (source->by_leader)
		return;
	source->segment = dsm_segment_handle(run->segment);
	source->result = run->result.shuffle;
}

static void
choose_source(const Process *leader, const Stream *stream, StreamSource *source)
{
	switch (stream->kind)
	{
		case STREAM_LEAF:
		case STREAM_NATIVE:
			leaf_choose_source(leader, stream, source);
			break;
		case STREAM_KEPT:
			choose_kept_source(*stream->kept, source);
			break;
		case STREAM_VALUES:
		case STREAM_FILTER:
		case STREAM_PROJECT:
		case STREAM_OUTPUT:
		case STREAM_CELLS:
		case STREAM_LOOP:
		case STREAM_WORKING:
			break;
	}
}

static Process *
make_leader(Program *program, const RunOptions *options)
{
	Process *leader = make_process(program, options);
	ListCell *lc;

	foreach(lc, program->streams)
	{
		StreamSource source = {0};

		choose_source(leader, lfirst(lc), &source);
		set_source(leader, foreach_current_index(lc), &source);
	}
	find_sorted_plans(leader);
	find_pretests(leader);
	leader->allowance =
		choose_allowance(program, leader->sources, options->tracer == NULL);
	return leader;
}

/* The processes take their censuses side by side. */
static double
ms_measuring(const RunCounters *counters)
{
	double ms = 0;

	for (int i = 0; i <= counters->workers_launched; i++)
		ms = Max(ms, counters->processes[i].ms_measuring);
	return ms;
}

/* Where the rounds have left it. */
Shuffle *
open_result(Process *leader)
{
	const Program *program = leader->program;

	return program->order != NIL ? open_sorted_result(leader)
								 : open_spool(leader, program->result);
}

static void
run_rounds(Run *run)
{
	RunCounters *counters = &run->counters;
	double start = clock_ms();
	Process *tried = run_trials(run->leader);
	Process *leader = run->leader = tried ? tried : run->leader;

	counters->measured = leader->options.measure;
	counters->workers_planned = leader->allowance.nworkers;
	counters->processes =
		palloc(sizeof(ProcessCounters) * (counters->workers_planned + 1));
	if (counters->workers_planned > 0)
		run->segment = run_with_workers(leader, counters);
	if (run->segment == NULL && !tried)
		run_alone(leader);
	counters->processes[0] = leader->counters;
	counters->ms = clock_ms() - start - ms_measuring(counters);
	counters->peak_shuffle_memory =
		(int64) (pg_atomic_read_u64(&leader->pool->shared->peak) +
				 (run->segment ? dsm_segment_map_length(run->segment) : 0));
	run->result = shuffle_whole(open_result(leader));
	counters->rows = part_total(&run->result).rows;
}

/* A function that the rounds call may run a program of its own. */
static void
run_rounds_for_opener(Run *run)
{
	Oid previous = set_opener(run->leader->program->opener);

	PG_TRY();
	{
		run_rounds(run);
	}
	PG_FINALLY();
	{
		set_opener(previous);
	}
	PG_END_TRY();
}

/* Gives up the memory, files and segments of the leader's pool. */
static void
release_pool(Run *run)
{
	process_release(run->leader);
	if (run->segment)
		dsm_detach(run->segment);
	run->segment = NULL;
}

/* Moves the result to a pool like that of a run without workers. */
static void
withdraw_result(Run *run)
{
	Process *leader = run->leader;
	Pool *pool = pool_create(palloc(sizeof(PoolShared)), NULL,
							 leader->allowance.chunk_size, &leader->counters);
	Shuffle *copy = make_local_shuffle(run->result.shuffle->lanes, pool, 0, 0);
	Sink *writer = open_writer(copy, 0, NULL);

	copy->in_order = true;
	pool_set_limit(pool, leader->allowance.budget / 2, 1);
	part_read(&run->result, 0, writer);
	close_writer(writer);
	release_pool(run);
	MemoryContextDelete(run->result.shuffle->context);
	leader->pool = pool;
	leader->sorted = NULL;
	leader->sources[leader->program->result->id].spool = copy;
	run->result = shuffle_whole(copy);
}

static void
forget_shared_result(dsm_segment *segment, Datum argument)
{
	nshared_results--;
}

static void
settle_shared_result(Run *run)
{
	if (part_total(&run->result).bytes <= SMALL_RESULT ||
		nshared_results == MAX_SHARED_RESULTS)
	{
		withdraw_result(run);
		return;
	}
	area_trim(run->leader->pool->area);
	on_dsm_detach(run->segment, forget_shared_result, 0);
	nshared_results++;
}

Run *
run_program(Program *program, const RunOptions *options)
{
	MemoryContext context = AllocSetContextCreate(CurrentMemoryContext, "dsquery run",
												  ALLOCSET_DEFAULT_SIZES);
	MemoryContext old = MemoryContextSwitchTo(context);
	Run *run = palloc0(sizeof(Run));
	List *opened = open_program(program);

	run->context = context;
	run->owner = CurrentResourceOwner;
	run->batch = make_view(list_length(program_columns(program)));
	run->leader = make_leader(program, options);
	run_rounds_for_opener(run);
	close_leaves(opened);
	if (run->segment)
		settle_shared_result(run);
	run->counters.processes[0] = run->leader->counters;
	run_rewind(run);
	MemoryContextSwitchTo(old);
	return run;
}

/* Reading may open a file, which must last as long as the run. */
static pg_noinline bool
next_batch(Run *run)
{
	ResourceOwner old = CurrentResourceOwner;
	const Batch *batch;

	CurrentResourceOwner = run->owner;
	batch = reader_next(run->reader);
	CurrentResourceOwner = old;
	run->row = 0;
	run->nrows = batch ? batch->nrows : 0;
	if (batch)
		memcpy(run->batch->columns, batch->columns,
			   sizeof(Vector) * run->batch->ncolumns);
	return batch != NULL;
}

bool
run_next_row(Run *run, Datum *values, bool *nulls)
{
	if (unlikely(run->row == run->nrows) && !next_batch(run))
		return false;
	batch_get_row(run->batch, run->row++, values, nulls);
	return true;
}

static pg_noinline bool
refill_slot(Run *run, TupleTableSlot *slot)
{
	ExecClearTuple(slot);
	if (!run_next_row(run, slot->tts_values, slot->tts_isnull))
		return false;
	ExecStoreVirtualTuple(slot);
	return true;
}

/* A slot that has a row, and owns no copy of it, can just take the next. */
bool
run_fill_slot(Run *run, TupleTableSlot *slot)
{
	Assert(TTS_IS_VIRTUAL(slot));
	if (likely(run->row < run->nrows && !TTS_EMPTY(slot) && !TTS_SHOULDFREE(slot)))
	{
		batch_get_row(run->batch, run->row++, slot->tts_values, slot->tts_isnull);
		return true;
	}
	return refill_slot(run, slot);
}

void
run_rewind(Run *run)
{
	run->reader = open_reader(&run->result, 0);
	run->row = run->nrows = 0;
}

void
put_results(const List *runs, Sink *sink)
{
	ListCell *lc;

	foreach(lc, runs)
		part_read(&((Run *) lfirst(lc))->result, 0, sink);
}

bool
hold_result(Run *run, Program *program, const Reducer *reducer, int label)
{
	Oid previous;

	if (list_length(reducer->labels) != 2 || sole_mapper(reducer, label) == NULL ||
		!label_can_stream(reducer, 1 - label))
		return false;
	previous = set_opener(program->opener);
	PG_TRY();
	{
		run->holding =
			make_holding(program, &run->leader->options, reducer, label, &run->result);
	}
	PG_FINALLY();
	{
		set_opener(previous);
	}
	PG_END_TRY();
	if (run->holding.image)
		release_pool(run);
	return run->holding.image != NULL;
}

const RunCounters *
run_counters(const Run *run)
{
	return &run->counters;
}

void
run_end(Run *run)
{
	if (run->holding.image)
	{
		dsm_detach(run->holding.slots);
		dsm_detach(run->holding.image);
	}
	else
		release_pool(run);
	MemoryContextDelete(run->context);
}
