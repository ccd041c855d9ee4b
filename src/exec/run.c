/*
 * run.c
 *	  A run as the leader sees it: its start, its result and its end.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/resowner.h"

#include "exec/leaf.h"
#include "exec/sorter.h"

struct Run
{
	MemoryContext context;
	ResourceOwner owner;
	Process *leader;
	dsm_segment *segment; /* NULL if no workers were planned */
	RunCounters counters;

	Part result;
	Sorter *sorter; /* has the result instead, if it is to be in order */
	Reader *reader;
	const Batch *batch;
	int row;
	int nrows;
};

static void
choose_kept_source(const List *runs, Source *source)
{
	const Run *run = list_length(runs) == 1 ? linitial(runs) : NULL;

	source->by_leader = run == NULL || run->segment == NULL;
	if (source->by_leader)
		return;
	source->segment = dsm_segment_handle(run->segment);
	source->result = run->result.shuffle;
}

static Process *
make_leader(Program *program, const RunOptions *options)
{
	Process *leader = make_process(program, options);
	ListCell *lc;

	foreach(lc, program->streams)
	{
		const Stream *stream = lfirst(lc);

		if (stream->kind == STREAM_LEAF)
			leaf_choose_source(stream, &leader->sources[stream->id]);
		else if (stream->kind == STREAM_KEPT)
			choose_kept_source(*stream->kept, &leader->sources[stream->id]);
	}
	leader->allowance =
		choose_allowance(program, leader->sources, options->tracer == NULL);
	return leader;
}

static void
run_alone(Process *leader)
{
	PoolShared *shared = palloc(sizeof(PoolShared));
	Team *team = &leader->team;

	team->size = 1;
	team->elected = true;
	team->slots = palloc(sizeof(Slot) * team->nslots);
	for (int i = 0; i < team->nslots; i++)
		pg_atomic_init_u64(&team->slots[i], 0);
	for (int id = 0; id < list_length(leader->program->streams); id++)
		leader->sources[id].by_leader = false;
	pool_initialize(shared, leader->allowance.pool_limit, leader->allowance.chunk_size);
	leader->pool = pool_create(shared, NULL, 1, &leader->counters);
	process_work(leader);
}

static void
run_rounds(Run *run)
{
	Process *leader = run->leader;
	RunCounters *counters = &run->counters;
	double start = clock_ms();

	counters->workers_planned = leader->allowance.nworkers;
	counters->processes =
		palloc(sizeof(ProcessCounters) * (counters->workers_planned + 1));
	if (counters->workers_planned > 0)
		run->segment = run_with_workers(leader, counters);
	else
		run_alone(leader);
	counters->ms = clock_ms() - start;
	counters->peak_shuffle_memory =
		(int64) pg_atomic_read_u64(&leader->pool->shared->peak);
	run->result = shuffle_whole(open_spool(leader, leader->program->result));
	counters->rows = part_total(&run->result).rows;
}

static void
sort_result(Run *run)
{
	const Program *program = run->leader->program;

	run->sorter = make_sorter(program->result->columns, program->order, work_mem, true);
	part_read(&run->result, 0, &run->sorter->sink);
	part_release(&run->result);
	sorter_sort(run->sorter);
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
	run->leader = make_leader(program, options);
	run_rounds(run);
	close_leaves(opened);
	if (program->order != NIL)
		sort_result(run);
	run->counters.processes[0] = run->leader->counters;
	run->reader = open_reader(&run->result, 0);
	MemoryContextSwitchTo(old);
	return run;
}

/* Reading may map a segment or open a file, which must last as long as the run. */
static pg_noinline bool
next_batch(Run *run)
{
	ResourceOwner old = CurrentResourceOwner;

	CurrentResourceOwner = run->owner;
	run->batch = reader_next(run->reader);
	CurrentResourceOwner = old;
	run->row = 0;
	run->nrows = run->batch ? run->batch->nrows : 0;
	return run->batch != NULL;
}

bool
run_next_row(Run *run, Datum *values, bool *nulls)
{
	if (unlikely(run->row == run->nrows))
	{
		if (run->sorter)
			return sorter_next(run->sorter, values, nulls);
		if (!next_batch(run))
			return false;
	}
	batch_get_row(run->batch, run->row++, values, nulls);
	return true;
}

void
run_rewind(Run *run)
{
	if (run->sorter)
		sorter_rewind(run->sorter);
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

const RunCounters *
run_counters(const Run *run)
{
	return &run->counters;
}

void
run_end(Run *run)
{
	if (run->sorter)
		sorter_end(run->sorter);
	process_close_files(run->leader);
	pool_detach(run->leader->pool);
	if (run->segment)
		dsm_detach(run->segment);
	MemoryContextDelete(run->context);
}
