/*
 * workers.c
 *	  Starts the workers of a run, and gathers what they counted.
 *
 * The protocol:
 *
 * 1. The leader makes a segment of its own, with the Program, the pool and the
 *    team's barrier and words.  It outlives the ParallelContext, and so does
 *    the result.  If the server has no segment left, the leader works alone.
 * 2. It spools the leaves that only it can read, before parallel mode begins.
 * 3. It launches workers, attaches to the barrier for each that it got, and only
 *    then tells them how many they are.  So no worker can come too late, and
 *    budgets and partitions are those of the processes that really run.
 * 4. All call process_work().  The leader does so if it is to take part, if it has
 *    no workers, or if a plan of its own reads what the rounds make.  Nobody hands
 *    out a row or holds a lock while waiting.  shuffle/team.h names the phases.
 * 5. Workers leave a report and exit.  An error in any reaches the leader,
 *    wherever it waits, and the leader's error ends them all.
 */
#include "postgres.h"

#include "access/xact.h"
#include "executor/instrument.h"
#include "optimizer/optimizer.h"
#include "pgstat.h"
#include "tcop/tcopprot.h"
#include "utils/memutils.h"

#include "exec/cache/cache.h"
#include "exec/driver.h"
#include "exec/scan/leaf.h"
#include "exec/vector/eval.h"

/*
 * Keys in the table of contents of our segment.  The ParallelContext's has its handle.
 */
enum
{
	KEY_SEGMENT,
	KEY_SHARED,
	KEY_PROGRAM, /* and the sources of its streams */
	KEY_QUERY_TEXT,
	KEY_DIRECTORIES,
	KEY_REPORTS,
	NUMBER_OF_KEYS
};

#define SEGMENT_MAGIC UINT64CONST(0x64737175657279)

typedef struct Shared
{
	RunOptions options;
	Allowance allowance;
	bool leader_takes_part;
	dsm_handle cache; /* see lend_spare_room() */
	int program_size;
	PoolShared pools[NUMBER_OF_POOLS];

	/* 0 until the leader knows, which it then broadcasts. */
	pg_atomic_uint32 nlaunched;
	ConditionVariable launched;

	/* Once the run is over, for the workers of later ones. */
	ShuffleSpec result;
	PoolAddress result_directory;

	Meeting meeting;
	SharedWord words[FLEXIBLE_ARRAY_MEMBER];
} Shared;

/* The counters' three arrays follow. */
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
	return sizeof(StreamCounters) * list_length(program->streams);
}

static Size
loops_size(const Program *program)
{
	return sizeof(LoopCounters) * list_length(program->loops);
}

static Size
report_size(const Program *program)
{
	return sizeof(Report) + reducers_size(program) + streams_size(program) +
		   loops_size(program);
}

/* Its counters, with the arrays that follow it. */
static ProcessCounters
counters_in(Report *report, const Program *program)
{
	ProcessCounters counters = report->counters;

	counters.reducers = (ReducerCounters *) (report + 1);
	counters.loops =
		(LoopCounters *) (counters.reducers + list_length(program->reducers));
	counters.streams =
		(StreamCounters *) (counters.loops + list_length(program->loops));
	return counters;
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
	const Program *program = process->program;
	ProcessCounters copy = counters_in(report, program);

	InstrEndParallelQuery(&report->buffers, &report->wal);
	report->counters = process->counters;
	memcpy(copy.reducers, process->counters.reducers, reducers_size(program));
	memcpy(copy.loops, process->counters.loops, loops_size(program));
	memcpy(copy.streams, process->counters.streams, streams_size(program));
}

/* A copy, since the segment may go before the counters are read. */
static ProcessCounters
read_report(const Report *original, const Program *program)
{
	Report *report =
		memcpy(palloc(report_size(program)), original, report_size(program));

	InstrAccumParallelQuery(&report->buffers, &report->wal);
	return counters_in(report, program);
}

static shm_toc *
segment_contents(dsm_segment *segment)
{
	return shm_toc_attach(SEGMENT_MAGIC, dsm_segment_address(segment));
}

static void *
find_piece(dsm_segment *segment, int key)
{
	return shm_toc_lookup(segment_contents(segment), key, false);
}

static void
join_team(Process *process, Shared *shared, int number, int nlaunched)
{
	int first = nlaunched > 0 && !shared->leader_takes_part;

	process->team.size = nlaunched + 1;
	process->team.process = number;
	process->team.first = first;
	process->team.elected = number == first;
	process->team.meeting = nlaunched > 0 ? &shared->meeting : NULL;
	process->team.words = shared->words;
	process_set_budget(process, process->team.size - first);
}

/* Of the streams before this one, the first that reads the segment; or NULL. */
static const StreamSource *
earlier_reader(const Process *process, int id, dsm_handle handle)
{
	for (int other = 0; other < id; other++)
		if (process->sources[other].segment == handle)
			return &process->sources[other];
	return NULL;
}

/* The result of an earlier run, which this worker will only read. */
static Shuffle *
attach_result(Process *process, const Stream *stream, dsm_handle handle)
{
	const StreamSource *earlier = earlier_reader(process, stream->id, handle);
	dsm_segment *segment;
	Shared *shared;

	if (earlier)
		return earlier->result;
	segment = attach_segment(handle);
	shared = find_piece(segment, KEY_SHARED);
	return make_shuffle(&shared->result, list_make1(stream->columns),
						pool_attach(&shared->pools[0], segment, &process->counters), -1,
						shared->result_directory);
}

static void
detach_result(const StreamSource *source)
{
	shuffle_close_files(source->result);
	pool_detach(source->result->pool);
	dsm_detach(dsm_find_mapping(source->segment));
}

static int
await_launch(Shared *shared)
{
	uint32 nlaunched;

	while ((nlaunched = pg_atomic_fetch_add_u32(&shared->nlaunched, 0)) == 0)
		ConditionVariableSleep(&shared->launched, PG_WAIT_EXTENSION);
	ConditionVariableCancelSleep();
	return (int) nlaunched;
}

static Process *
make_worker(dsm_segment *segment)
{
	shm_toc *toc = segment_contents(segment);
	Shared *shared = shm_toc_lookup(toc, KEY_SHARED, false);
	StringInfoData bytes = {shm_toc_lookup(toc, KEY_PROGRAM, false),
							shared->program_size};
	Codec codec = {.bytes = &bytes, .reading = true};
	Process *process = make_process(read_program(&codec), &shared->options);

	share_leaders_cache(shared->cache);
	for (int id = 0; id < list_length(process->program->streams); id++)
	{
		StreamSource source;

		code_source(&codec, &source);
		if (source.segment != DSM_HANDLE_INVALID)
			source.result = attach_result(
				process, list_nth(process->program->streams, id), source.segment);
		set_source(process, id, &source);
	}
	process->allowance = shared->allowance;
	process->small_directories = find_piece(segment, KEY_DIRECTORIES);
	process_attach_pools(process, shared->pools, segment);
	join_team(process, shared, ParallelWorkerNumber + 1, await_launch(shared));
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
	MemoryContextSwitchTo(AllocSetContextCreate(CurrentMemoryContext, "dsquery run",
												ALLOCSET_DEFAULT_SIZES));
	process = make_worker(ours);
	set_opener(process->program->opener);
	InstrStartParallelQuery();
	process_work(process);
	write_report(find_report(toc, process->program, ParallelWorkerNumber), process);
	process_release(process);
	for (int id = 0; id < list_length(process->program->streams); id++)
		if (process->sources[id].result &&
			!earlier_reader(process, id, process->sources[id].segment))
			detach_result(&process->sources[id]);
	dsm_detach(ours);
}

/* Each piece with contents is copied in; the others are zeroed.  May be NULL. */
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
	segment = try_create_segment(shm_toc_estimate(&estimator));
	if (segment == NULL)
		return NULL;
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
	const char *text = debug_query_string ? debug_query_string : "";
	const char *contents[NUMBER_OF_KEYS] = {
		[KEY_PROGRAM] = bytes->data, [KEY_QUERY_TEXT] = text};
	Size sizes[NUMBER_OF_KEYS] = {
		[KEY_SHARED] = sizeof(Shared) + sizeof(SharedWord) * leader->team.nwords,
		[KEY_PROGRAM] = bytes->len + 1,

		[KEY_QUERY_TEXT] = strlen(text) + 1,
		[KEY_DIRECTORIES] = small_directories_size(leader),
		[KEY_REPORTS] = report_size(program) * leader->allowance.nworkers};

	return create_segment(contents, sizes);
}

/* Only the leader has the plans, and one that reads a stream runs among the rounds. */
static bool
needs_leader(const Program *program)
{
	ListCell *lc;

	foreach(lc, program->streams)
	{
		if (stream_is_fed(lfirst(lc)))
			return true;
	}
	return false;
}

/* Leaves the leader as a team of one.  NULL if the server has no segment left. */
static dsm_segment *
set_up(Process *leader)
{
	StringInfo bytes = makeStringInfo();
	Codec codec = {.bytes = bytes};
	dsm_segment *segment;
	Shared *shared;

	write_program(&codec, leader->program);
	for (int id = 0; id < list_length(leader->program->streams); id++)
		code_source(&codec, &leader->sources[id]);
	segment = publish(leader, bytes);
	pfree(bytes->data);
	if (segment == NULL)
		return NULL;
	shared = find_piece(segment, KEY_SHARED);
	shared->options = leader->options;
	shared->allowance = leader->allowance;
	shared->leader_takes_part =
		parallel_leader_participation || needs_leader(leader->program);
	shared->program_size = bytes->len;
	pg_atomic_init_u32(&shared->nlaunched, 0);
	ConditionVariableInit(&shared->launched);
	meeting_init(&shared->meeting);
	for (int i = 0; i < leader->team.nwords; i++)
		pg_atomic_init_u64(&shared->words[i], 0);
	leader->small_directories = find_piece(segment, KEY_DIRECTORIES);
	process_create_pools(leader, shared->pools, segment);
	if (may_take(leader, SHORTCUT_CACHED))
		shared->cache = lend_spare_room(leader->pool->area, segment);
	join_team(leader, shared, 0, 0);
	return segment;
}

/* On words that are made new each time, since workers will not count them. */
static void
spool_own_leaves(Process *leader)
{
	Team *team = &leader->team;
	int first = team->nwords_used;
	ListCell *lc;

	foreach(lc, leader->program->streams)
	{
		if (!leader->sources[foreach_current_index(lc)].by_leader)
			continue;
		fill_spool(leader, lfirst(lc));
		open_spool(leader, lfirst(lc))->nphases = NULL; /* it needs no barrier */
		while (team->nwords_used > first)
			pg_atomic_write_u64(&team->words[--team->nwords_used], 0);
	}
}

/*
 * A statement that writes has marked its command as used.  The first query of a
 * volatile function would then begin a new command, which parallel mode forbids.
 * So begin it now.  The statement's snapshot is a copy, and sees no more for it.
 */
static void
enter_parallel_mode(void)
{
	if (!IsInParallelMode())
		CommandCounterIncrement();
	EnterParallelMode();
}

/* A context that finds no segment for itself launches nobody. */
static ParallelContext *
launch(int nworkers, dsm_segment *segment)
{
	ParallelContext *context =
		CreateParallelContext("dsquery", "dsquery_worker_main", nworkers);
	dsm_handle *handle;

	shm_toc_estimate_keys(&context->estimator, 1);
	shm_toc_estimate_chunk(&context->estimator, sizeof(dsm_handle));
	InitializeParallelDSM(context);
	handle = shm_toc_allocate(context->toc, sizeof(dsm_handle));
	*handle = dsm_segment_handle(segment);
	shm_toc_insert(context->toc, KEY_SEGMENT, handle);
	LaunchParallelWorkers(context);
	return context;
}

static void
lead(Process *leader, Shared *shared, ParallelContext *context)
{
	int nlaunched = context->nworkers_launched;

	join_team(leader, shared, 0, nlaunched);
	leader->team.starting = context;
	for (int i = 0; i < nlaunched + shared->leader_takes_part; i++)
		BarrierAttach(&shared->meeting.barrier);
	pg_atomic_exchange_u32(&shared->nlaunched, nlaunched);
	ConditionVariableBroadcast(&shared->launched);
	if (shared->leader_takes_part)
		process_work(leader);
	WaitForParallelWorkersToAttach(context);
	WaitForParallelWorkersToFinish(context);
}

/* Does the work if any worker can be had, and returns how many there were. */
static int
work_in_parallel(Process *leader, dsm_segment *segment, ProcessCounters *counters)
{
	ParallelContext *context;
	int nlaunched;

	enter_parallel_mode();
	context = launch(leader->allowance.nworkers, segment);
	nlaunched = context->nworkers_launched;
	if (nlaunched > 0)
		lead(leader, find_piece(segment, KEY_SHARED), context);
	for (int i = 0; i < nlaunched; i++)
		counters[i + 1] =
			read_report(find_report(segment_contents(segment), leader->program, i),
						leader->program);
	DestroyParallelContext(context);
	ExitParallelMode();
	return nlaunched;
}

/* Returns the segment, on which the result depends; or NULL, having done nothing. */
dsm_segment *
run_with_workers(Process *leader, RunCounters *counters)
{
	dsm_segment *segment = set_up(leader);
	Shuffle *result;
	Shared *shared;

	if (segment == NULL)
		return NULL;
	spool_own_leaves(leader);

	/* Workers cannot read a temporary table. */
	if (!leader->has_local_toast)
		counters->workers_launched =
			work_in_parallel(leader, segment, counters->processes);
	if (counters->workers_launched == 0)
		process_work(leader);
	result = open_result(leader);
	shared = find_piece(segment, KEY_SHARED);
	shared->result = result->spec;
	shared->result_directory = result->directory;
	return segment;
}
