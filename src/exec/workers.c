/*
 * workers.c
 *	  Starts the workers of a run, and gathers what they counted.
 *
 * The protocol:
 *
 * 1. The leader makes a segment of its own, with the Program, the pool and the
 *    team's barrier and slots.  It outlives the ParallelContext, and so does
 *    the result.
 * 2. It spools the leaves that only it can read, before parallel mode begins.
 * 3. It attaches to the barrier for every worker planned, launches them, and
 *    detaches for those that it did not get.  So no worker can come too late.
 * 4. All call process_work().  The leader does so if it is to take part, or if
 *    it has no workers.  Nobody hands out a row or holds a lock while waiting.
 * 5. Workers leave a report and exit.  An error in any reaches the leader,
 *    wherever it waits, and the leader's error ends them all.
 */
#include "postgres.h"

#include "access/xact.h"
#include "executor/instrument.h"
#include "optimizer/optimizer.h"
#include "pgstat.h"
#include "tcop/tcopprot.h"

#include "exec/leaf.h"

/* Keys in the table of contents of our segment.  The ParallelContext's has its handle.
 */
enum
{
	KEY_SEGMENT,
	KEY_SHARED,
	KEY_PROGRAM,
	KEY_SOURCES,
	KEY_QUERY_TEXT,
	KEY_REPORTS,
	NUMBER_OF_KEYS
};

#define SEGMENT_MAGIC UINT64CONST(0x64737175657279)

typedef struct Shared
{
	RunOptions options;
	Allowance allowance;
	int elected;
	int program_size;
	PoolShared pool;
	ShuffleSpec result; /* once the run is over, for the workers of later ones */
	Barrier barrier;
	Slot slots[FLEXIBLE_ARRAY_MEMBER];
} Shared;

/* The counters' two arrays follow. */
typedef struct Report
{
	BufferUsage buffers;
	WalUsage wal;
	ProcessCounters counters;
} Report;

extern PGDLLEXPORT void dsquery_worker_main(dsm_segment *segment, shm_toc *toc);

static Size
reducers_size(const Program *program)
{
	return sizeof(ReducerCounters) * list_length(program->reducers);
}

static Size
streams_size(const Program *program)
{
	return sizeof(int64) * list_length(program->streams);
}

static Size
report_size(const Program *program)
{
	return sizeof(Report) + reducers_size(program) + streams_size(program);
}

static Report *
find_report(shm_toc *toc, const Program *program, int worker)
{
	char *reports = shm_toc_lookup(toc, KEY_REPORTS, false);

	return (Report *) (reports + report_size(program) * worker);
}

static void
write_report(Report *report, const Process *process)
{
	char *arrays = (char *) (report + 1);

	InstrEndParallelQuery(&report->buffers, &report->wal);
	report->counters = process->counters;
	memcpy(arrays, process->counters.reducers, reducers_size(process->program));
	memcpy(arrays + reducers_size(process->program), process->counters.stream_rows,
		   streams_size(process->program));
}

static ProcessCounters
read_report(Report *report, const Program *program)
{
	ProcessCounters counters = report->counters;

	InstrAccumParallelQuery(&report->buffers, &report->wal);
	counters.reducers = (ReducerCounters *) (report + 1);
	counters.stream_rows =
		(int64 *) (counters.reducers + list_length(program->reducers));
	return counters;
}

static shm_toc *
segment_contents(dsm_segment *segment)
{
	return shm_toc_attach(SEGMENT_MAGIC, dsm_segment_address(segment));
}

static void
join_team(Process *process, Shared *shared, int number)
{
	process->team.size = shared->allowance.nworkers + 1;
	process->team.process = number;
	process->team.elected = number == shared->elected;
	process->team.barrier = &shared->barrier;
	process->team.slots = shared->slots;
}

static dsm_segment *
attach_segment(dsm_handle handle)
{
	dsm_segment *segment = dsm_attach(handle);

	if (segment == NULL)
		ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
						errmsg("could not map dynamic shared memory segment")));
	return segment;
}

/* The result of an earlier run, which this worker will only read. */
static Shuffle *
attach_result(Process *process, const Stream *stream, dsm_handle handle)
{
	dsm_segment *segment = attach_segment(handle);
	Shared *shared = shm_toc_lookup(segment_contents(segment), KEY_SHARED, false);
	Pool *pool = pool_attach(&shared->pool, segment, 0, shared->result.nwriters,
							 &process->counters);

	return make_shuffle(&shared->result, list_make1(stream->columns), pool, -1,
						pg_atomic_read_u64(&shared->slots[shared->result.id]));
}

static void
detach_result(const Source *source)
{
	shuffle_close_files(source->result);
	pool_detach(source->result->pool);
	dsm_detach(dsm_find_mapping(source->segment));
}

static Process *
make_worker(dsm_segment *segment)
{
	shm_toc *toc = segment_contents(segment);
	Shared *shared = shm_toc_lookup(toc, KEY_SHARED, false);
	StringInfoData bytes = {shm_toc_lookup(toc, KEY_PROGRAM, false),
							shared->program_size};
	Process *process = make_process(program_decode(&bytes), &shared->options);

	sources_from_string(shm_toc_lookup(toc, KEY_SOURCES, false), process->sources);
	for (int id = 0; id < list_length(process->program->streams); id++)
	{
		Source *source = &process->sources[id];

		if (source->segment != DSM_HANDLE_INVALID)
			source->result = attach_result(
				process, list_nth(process->program->streams, id), source->segment);
	}
	process->allowance = shared->allowance;
	join_team(process, shared, ParallelWorkerNumber + 1);
	process->pool = pool_attach(&shared->pool, segment, process->team.process,
								process->team.size, &process->counters);
	return process;
}

void
dsquery_worker_main(dsm_segment *segment, shm_toc *toc)
{
	dsm_segment *ours =
		attach_segment(*(dsm_handle *) shm_toc_lookup(toc, KEY_SEGMENT, false));
	Process *process;

	toc = segment_contents(ours);
	debug_query_string = pstrdup(shm_toc_lookup(toc, KEY_QUERY_TEXT, false));
	pgstat_report_activity(STATE_RUNNING, debug_query_string);
	InstrStartParallelQuery();

	process = make_worker(ours);
	process_work(process);
	write_report(find_report(toc, process->program, ParallelWorkerNumber), process);
	process_close_files(process);
	for (int id = 0; id < list_length(process->program->streams); id++)
		if (process->sources[id].result)
			detach_result(&process->sources[id]);
	pool_detach(process->pool);
	dsm_detach(ours);
}

/* Each piece with contents is copied in; the others are zeroed. */
static dsm_segment *
create_segment(const char *const *contents, const Size *sizes)
{
	shm_toc_estimator estimator;
	dsm_segment *segment;
	shm_toc *toc;

	shm_toc_initialize_estimator(&estimator);
	shm_toc_estimate_keys(&estimator, NUMBER_OF_KEYS);
	for (int key = KEY_SHARED; key < NUMBER_OF_KEYS; key++)
		shm_toc_estimate_chunk(&estimator, sizes[key]);
	segment = dsm_create(shm_toc_estimate(&estimator), 0);
	toc = shm_toc_create(SEGMENT_MAGIC, dsm_segment_address(segment),
						 shm_toc_estimate(&estimator));
	for (int key = KEY_SHARED; key < NUMBER_OF_KEYS; key++)
	{
		void *piece = shm_toc_allocate(toc, sizes[key]);

		shm_toc_insert(toc, key,
					   contents[key] ? memcpy(piece, contents[key], sizes[key])
									 : memset(piece, 0, sizes[key]));
	}
	return segment;
}

static dsm_segment *
publish(const Process *leader, const StringInfoData *bytes)
{
	const Program *program = leader->program;
	const char *sources =
		sources_to_string(leader->sources, list_length(program->streams));
	const char *text = debug_query_string ? debug_query_string : "";
	const char *contents[NUMBER_OF_KEYS] = {
		[KEY_PROGRAM] = bytes->data, [KEY_SOURCES] = sources, [KEY_QUERY_TEXT] = text};
	Size sizes[NUMBER_OF_KEYS] = {
		[KEY_SHARED] = sizeof(Shared) + sizeof(Slot) * leader->team.nslots,
		[KEY_PROGRAM] = bytes->len + 1,
		[KEY_SOURCES] = strlen(sources) + 1,
		[KEY_QUERY_TEXT] = strlen(text) + 1,
		[KEY_REPORTS] = report_size(program) * leader->allowance.nworkers};

	return create_segment(contents, sizes);
}

static dsm_segment *
set_up(Process *leader)
{
	const Allowance *allowance = &leader->allowance;
	StringInfo bytes = makeStringInfo();
	dsm_segment *segment;
	Shared *shared;

	program_encode(leader->program, bytes);
	segment = publish(leader, bytes);
	shared = shm_toc_lookup(segment_contents(segment), KEY_SHARED, false);
	shared->options = leader->options;
	shared->allowance = *allowance;
	shared->elected = parallel_leader_participation ? 0 : 1;
	shared->program_size = bytes->len;
	BarrierInit(&shared->barrier, 0);
	for (int i = 0; i < leader->team.nslots; i++)
		pg_atomic_init_u64(&shared->slots[i], 0);
	join_team(leader, shared, 0);
	pool_initialize(&shared->pool, allowance->pool_limit, allowance->chunk_size);
	leader->pool =
		pool_create(&shared->pool, segment, leader->team.size, &leader->counters);
	return segment;
}

/* As a team of one, on a slot that is made new each time. */
static void
spool_own_leaves(Process *leader)
{
	Team team = leader->team;
	MemoryContext old = MemoryContextSwitchTo(leader->pipelines);
	ListCell *lc;

	leader->team.barrier = NULL;
	leader->team.elected = true;
	foreach(lc, leader->program->streams)
	{
		if (!leader->sources[foreach_current_index(lc)].by_leader)
			continue;
		fill_spool(leader, lfirst(lc));
		pg_atomic_write_u64(&team.slots[team.nslots_used], 0);
		leader->team.nslots_used = team.nslots_used;
	}
	leader->team = team;
	MemoryContextSwitchTo(old);
}

static ParallelContext *
launch(Team *team, dsm_segment *segment)
{
	ParallelContext *context =
		CreateParallelContext("dsquery", "dsquery_worker_main", team->size - 1);
	dsm_handle *handle;

	shm_toc_estimate_keys(&context->estimator, 1);
	shm_toc_estimate_chunk(&context->estimator, sizeof(dsm_handle));
	InitializeParallelDSM(context);
	handle = shm_toc_allocate(context->toc, sizeof(dsm_handle));
	*handle = dsm_segment_handle(segment);
	shm_toc_insert(context->toc, KEY_SEGMENT, handle);

	for (int i = 0; i < team->size; i++)
		BarrierAttach(team->barrier);
	LaunchParallelWorkers(context);
	for (int i = context->nworkers_launched + 1; i < team->size; i++)
		BarrierDetach(team->barrier);
	team->starting = context;
	team->elected |= context->nworkers_launched == 0;
	return context;
}

/* Returns the segment, which holds the result and the workers' counters. */
dsm_segment *
run_with_workers(Process *leader, RunCounters *counters)
{
	dsm_segment *segment = set_up(leader);
	ParallelContext *context;

	spool_own_leaves(leader);
	EnterParallelMode();
	context = launch(&leader->team, segment);
	if (leader->team.elected)
		process_work(leader);
	else
		BarrierDetach(leader->team.barrier);
	WaitForParallelWorkersToAttach(context);
	WaitForParallelWorkersToFinish(context);

	counters->workers_launched = context->nworkers_launched;
	for (int i = 0; i < context->nworkers_launched; i++)
		counters->processes[i + 1] =
			read_report(find_report(segment_contents(segment), leader->program, i),
						leader->program);
	DestroyParallelContext(context);
	ExitParallelMode();
	((Shared *) shm_toc_lookup(segment_contents(segment), KEY_SHARED, false))->result =
		open_spool(leader, leader->program->result)->spec;
	return segment;
}
