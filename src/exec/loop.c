/*
 * loop.c
 *	  Runs a loop: its start, what ends an iteration, and the rows that it yields.
 */
#include "postgres.h"

#include "exec/keep/screen.h"
#include "exec/looping.h"
#include "exec/vector/eval.h"
#include "machine/cost.h"

/* Workers would be no help with so few rows, so a trial is not charged for them. */
#define LITTLE_WORK 16

/* Of a loop that is tried without workers. */
#define EXPECTED_ROWS (8 * 1024)

#define ITERATIONS_PER_SAMPLE 4096

/* Not collective, but all must open it. */
Shuffle *
open_loop_shuffle(const Looping *looping, LoopRole role, List *columns,
				  int partition_bits)
{
	Process *process = looping->process;
	ShuffleSpec spec = {.id = loop_shuffle_id(process->program, looping->loop, role),
						.nwriters = process->team.size,
						.nlanes = 1,
						.partition_bits = partition_bits};

	return open_shuffle(process, spec, list_make1(columns), process->pool);
}

/* -------------------------------------------------------------- iterations */

/* Takes the rows of this iteration that belong to this process. */
Sink *
loop_intake(const Looping *looping)
{
	return looping->archive ? archive_sink(looping->archive) : &looping->next->sink;
}

static void
route(Sink *sink, const Batch *batch)
{
	Looping *looping = sink_owner(Looping, router, sink);
	Sink *next = looping->detour ? looping->detour : loop_intake(looping);

	next->put(next, batch);
}

static void
empty_outbox(Looping *looping)
{
	pile_read(looping->outbox, looping->output);
	pile_clear(looping->outbox);
}

/* Under a quota rows must not wait, since the next iteration may fail or never end. */
static void
yield_fresh(Looping *looping)
{
	bool waits = looping->fresh->nrows < BATCH_ROWS / 4 && !looping->is_rationed;

	if (waits)
		pile_read(looping->fresh, &looping->outbox->sink);
	if (!waits || looping->outbox->nrows > BATCH_ROWS - BATCH_ROWS / 4)
		empty_outbox(looping);
	if (!waits)
		pile_read(looping->fresh, looping->output);
}

/* A row with extremes may yet be improved, and so stays in the archive. */
static bool
yields_iteration(const Looping *looping)
{
	if (looping->loop->kind == LOOP_REPEAT)
		return looping->iteration == looping->count;
	return looping->loop->extremes == NIL;
}

/* The loop is over, or one of its groups. */
void
retire_archive(Looping *looping)
{
	if (looping->loop->extremes != NIL)
		archive_read(looping->archive, looping->output);
	if (looping->archive)
		archive_clear(looping->archive);
}

/* The intake has all its rows.  Those that are added become the fresh ones. */
void
end_iteration(Looping *looping)
{
	Pile *added = looping->next;
	int64 iteration = ++looping->iteration;

	if (looping->archive)
		archive_settle(looping->archive, &added->sink);
	pile_clear(looping->fresh);
	looping->next = looping->fresh;
	looping->fresh = added;
	looping->nadded += added->nrows;
	looping->counters->iterations = Max(looping->counters->iterations, iteration);
	if (iteration < MAX_LISTED_ITERATIONS)
		looping->counters->added[iteration] += added->nrows;
	if (yields_iteration(looping))
		yield_fresh(looping);
	if (added->nrows > MUCH_WORK || iteration % ITERATIONS_PER_SAMPLE == 0)
		note_memory(looping->process);
	looping->process->progress.iteration = iteration + 1;
	report_progress(looping->process);
}

/* Its quota aside. */
bool
loop_goes_on(const Looping *looping, int64 nfresh)
{
	if (looping->loop->kind == LOOP_REPEAT)
		return looping->iteration < looping->count;
	return nfresh > 0 || looping->iteration < 1;
}

/* No estimate foresees a loop's size, and one that has grown large is apt to go on. */
static void
charge_trial(const Looping *looping, int64 work)
{
	trial_spend(looping->process->trial, shuffle_cost((Traffic){(double) work}));
	note_surprise(looping->process, (double) looping->nadded / EXPECTED_ROWS);
}

/* Returns a measure of the work. */
int64
iterate_alone(Looping *looping)
{
	int64 work;

	CHECK_FOR_INTERRUPTS();
	work = run_circuit(looping->circuit, looping->fresh, false);
	end_iteration(looping);
	if (work > LITTLE_WORK)
		charge_trial(looping, work);
	return work;
}

/* ----------------------------------------------------------- start and end */

static int64
evaluate_count(const Stream *stream)
{
	NullableDatum count = evaluate_once(linitial(stream->exprs));

	if (count.isnull || DatumGetInt64(count.value) < 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("the number of iterations must not be %s",
					   count.isnull ? "null" : "negative"));
	return DatumGetInt64(count.value);
}

/* Returns how many rows it has. */
static int64
fill_start(Looping *looping)
{
	Shuffle *start =
		open_loop_shuffle(looping, LOOP_START, looping->stream->columns, 0);
	Part whole = shuffle_whole(start);
	Sink *writer = open_writer(start, 0, NULL);
	ListCell *lc;

	looping->start = start;
	start->in_order = true;
	foreach(lc, looping->loop->starts)
	{
		MemoryContext old = begin_pipeline();

		produce(looping->process, lfirst(lc), writer, NIL);
		end_pipeline(old);
	}
	close_writer(writer);
	await_shuffle(looping->process, start, PHASE_SPOOL);
	return part_total(&whole).rows;
}

static void
prepare_looping(Looping *looping)
{
	Process *process = looping->process;
	const Stream *stream = looping->stream;

	looping->router.put = route;
	looping->made = &looping->router;
	if (stream->loop->kind == LOOP_SET)
	{
		looping->archive = make_archive(process, stream);
		looping->made = make_screen(process, stream, looping->made);
	}
	if (stream->loop->kind == LOOP_REPEAT)
		looping->count = evaluate_count(stream);
	looping->fresh = make_pile(process, stream->columns);
	looping->next = make_pile(process, stream->columns);
	looping->outbox = make_pile(process, stream->columns);
	looping->circuit = make_circuit(process, stream->loop, looping->made);
}

static void
close_looping(Looping *looping)
{
	empty_outbox(looping);
	note_memory(looping->process);
	looping->process->progress.iteration = 0;
	pile_clear(looping->fresh);
	retire_archive(looping);
	close_circuit(looping->circuit);
	end_shuffle(looping->process, looping->start);
}

/* A step that is never taken must not even read what does not vary, which may fail. */
static void
begin_looping(Looping *looping)
{
	int64 nstart = fill_start(looping);

	if (looping->loop->kind != LOOP_REPEAT || looping->count > 0)
		open_circuit(looping->circuit, nstart);
}

/* What is wanted of its rows may end the loop, but says nothing of its body's. */
void
run_loop(Process *process, const Stream *stream, Sink *sink)
{
	Appetite appetite = forget_appetite(process);
	MemoryContext old = begin_pipeline();
	double start = clock_ms() - process->ms_in_rounds;
	Looping looping = {.process = process,
					   .stream = stream,
					   .loop = stream->loop,
					   .counters = &process->counters.loops[stream->loop->id],
					   .iteration = -1,
					   .output = sink,
					   .quota = appetite.quota,
					   .is_rationed = appetite.quota != process->appetite.quota};

	prepare_looping(&looping);
	begin_looping(&looping);
	if (!run_in_groups(&looping))
		run_in_turns(&looping);
	close_looping(&looping);
	looping.counters->ms = clock_ms() - process->ms_in_rounds - start;
	process->ms_in_rounds += looping.counters->ms;
	end_pipeline(old);
	process->appetite = appetite;
}
