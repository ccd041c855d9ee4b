/*
 * process.c
 *	  What the leader and the workers have in common.
 */
#include "postgres.h"

#include "portability/instr_time.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "exec/process.h"

/* Two directories, a sieve, and the tasks of three phases. */
#define SLOTS_PER_REDUCER 6

/* A stream may need one for its spool, one to be produced, and one for each read. */
static int
count_slots(const Program *program)
{
	int count = SLOTS_PER_REDUCER * list_length(program->reducers);
	ListCell *lc;

	foreach(lc, program->streams)
		count += 2 + ((Stream *) lfirst(lc))->nreaders;
	return count;
}

/* The caller supplies the allowance, the team and the pool. */
Process *
make_process(Program *program, const RunOptions *options)
{
	Process *process = palloc0(sizeof(Process));
	int nstreams = list_length(program->streams);

	process->program = program;
	process->options = *options;
	process->sources = palloc0(sizeof(Source) * nstreams);
	process->counters.stream_rows = palloc0(sizeof(int64) * nstreams);
	process->counters.reducers =
		palloc0(sizeof(ReducerCounters) * list_length(program->reducers));
	process->progress.due =
		TimestampTzPlusMilliseconds(GetCurrentTimestamp(), options->progress_interval);
	process->pipelines = AllocSetContextCreate(
		CurrentMemoryContext, "dsquery pipelines", ALLOCSET_DEFAULT_SIZES);

	/* Slot i is for the spool of stream i, which not everyone opens in turn. */
	process->team.nslots_used = nstreams;
	process->team.nslots = count_slots(program);
	return process;
}

/* Takes part in all rounds, and leaves its share of the result in a spool. */
void
process_work(Process *process)
{
	Stream *result = process->program->result;
	MemoryContext old = MemoryContextSwitchTo(process->pipelines);

	if (!process->sources[result->id].by_leader)
		fill_spool(process, result);
	note_memory(process);
	MemoryContextSwitchTo(old);
	MemoryContextReset(process->pipelines);
}

void
process_close_files(Process *process)
{
	for (int id = 0; id < list_length(process->program->streams); id++)
	{
		if (process->sources[id].spool)
			shuffle_close_files(process->sources[id].spool);
	}
}

/* A process has one source of rows at a time, and so one set of tasks. */
Tasks *
begin_tasks(Process *process, int64 count)
{
	process->progress.tasks = (Tasks){team_slot(&process->team), count, 0};
	return &process->progress.tasks;
}

/* Each scan and each reducer counts alike, and the share never falls. */
static int
percent_done(Process *process)
{
	Progress *progress = &process->progress;
	const Tasks *tasks = &progress->tasks;
	int nsteps = list_length(process->program->reducers);
	double done = progress->steps + (double) Min(tasks->current, tasks->count) /
										(double) Max(tasks->count, 1);

	for (int id = 0; id < list_length(process->program->streams); id++)
		nsteps += process->sources[id].scans != NIL;
	progress->percent =
		Max(progress->percent, Min((int) (100 * done / Max(nsteps, 1)), 99));
	return progress->percent;
}

static void
send_notice(const Progress *progress, int nrounds, int percent)
{
	if (progress->reducer == NULL)
		ereport(NOTICE, errmsg("reading: %d%% of the query done", percent));
	else
		ereport(NOTICE,
				errmsg("round %d of %d, %s: %d%% of the query done",
					   progress->reducer->round, Max(nrounds, progress->reducer->round),
					   progress->phase, percent));
}

/* Cheap enough to call for each batch.  It is not collective. */
void
report_progress(Process *process)
{
	int interval = process->options.progress_interval;
	TimestampTz now;

	if (interval == 0 || !process->team.elected)
		return;
	now = GetCurrentTimestamp();
	if (now < process->progress.due)
		return;
	process->progress.due = TimestampTzPlusMilliseconds(now, interval);
	send_notice(&process->progress, program_round_count(process->program),
				percent_done(process));
}

/* Tables keep their size between partitions, so a few samples find the peak. */
void
note_memory(Process *process)
{
	int64 allocated = (int64) MemoryContextMemAllocated(process->pipelines, true);

	process->counters.peak_memory = Max(process->counters.peak_memory, allocated);
}

double
clock_ms(void)
{
	instr_time now;

	INSTR_TIME_SET_CURRENT(now);
	return INSTR_TIME_GET_MILLISEC(now);
}
