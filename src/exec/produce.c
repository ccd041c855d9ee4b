/*
 * produce.c
 *	  Produces streams.
 *
 * A stream with one reader flows straight into it.  One with several, and each
 * output of a reducer that has several, is first written to a spool.
 *
 * Only the leader can run a native stream's plan.  If that has an input, all spool the
 * input, the leader reads it and spools the plan's rows, and all go on with those.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "port/pg_bitutils.h"

#include "exec/driver.h"
#include "exec/scan/leaf.h"
#include "exec/sort/sort.h"
#include "exec/vector/eval.h"
#include "exec/vector/toast.h"

/* So many tasks for each process even out their ends. */
#define TASKS_PER_PROCESS 8

/* Unless a run is measured, its memory is looked at once in so many batches. */
#define BATCHES_PER_SAMPLE 64

typedef struct Counter
{
	Sink sink;
	Process *process;
	const Quota *quota;
	const Stream *stream;
	const Storage *storage; /* of its columns, for assertions */
	int64 *rows;
	uint32 nbatches;
	Sink *next;
} Counter;

static Shuffle *await_spool(Process *process, Stream *stream);
static void leave_spool(Process *process, const Stream *stream);

/* While a batch is on its way, all that made it is in memory too. */
static void
counter_put(Sink *sink, const Batch *batch)
{
	Counter *counter = (Counter *) sink;

	Assert(batch->ncolumns == list_length(counter->stream->columns));
	Assert(batch_is_canonical(batch, counter->storage));
	if (quota_is_met(counter->quota))
		return;
	*counter->rows += batch->nrows;
	if (counter->process->trial)
		trial_spend(counter->process->trial,
					passing_cost(counter->stream, batch->nrows));
	sink_put(counter->next, batch);
	if (counter->nbatches++ % BATCHES_PER_SAMPLE == 0 ||
		counter->process->options.measure)
		note_memory(counter->process);
}

static Sink *
count_rows(Process *process, const Stream *stream, Sink *next)
{
	Counter *counter = palloc(sizeof(Counter));

	*counter = (Counter){.sink = {counter_put},
						 .process = process,
						 .quota = process->appetite.quota,
						 .stream = stream,
						 .rows = &process->counters.streams[stream->id].rows,
						 .next = next};
#ifdef USE_ASSERT_CHECKING
	counter->storage = columns_storage(stream->columns);
#endif
	return &counter->sink;
}

static void
put_values(const Stream *stream, Sink *sink)
{
	RowBuffer *buffer = make_row_buffer(stream->columns, sink);
	Datum *values = palloc(sizeof(Datum) * list_length(stream->columns));
	bool *nulls = palloc(sizeof(bool) * list_length(stream->columns));
	ListCell *lc;

	foreach(lc, stream->exprs)
	{
		CHECK_FOR_INTERRUPTS();
		for (int i = 0; i < list_length(stream->columns); i++)
		{
			NullableDatum value = evaluate_once(list_nth(lfirst(lc), i));

			values[i] = value.value;
			nulls[i] = value.isnull;
		}
		row_buffer_add(buffer, values, nulls);
	}
	row_buffer_flush(buffer);
}

/* The leader alone has a sink, which gets all of the stream. */
static void
gather(Process *process, Stream *stream, Sink *sink)
{
	Part whole;

	if (process->team.size == 1)
	{
		produce(process, stream, sink, NIL);
		return;
	}
	whole = shuffle_whole(await_spool(process, stream));
	if (sink)
		part_read(&whole, 0, sink);
	leave_spool(process, stream);
}

static void
feed_plan(Process *process, const Stream *stream)
{
	Appetite appetite = forget_appetite(process);
	MemoryContext old = begin_pipeline();
	Sink *input = process->team.process == 0 ? open_native_input(stream) : NULL;
	Presort *presort = input ? begin_presort(process, stream) : NULL;

	check_stack_depth();
	gather(process, stream->input, presort ? presort->writer : input);
	if (presort)
		end_presort(process, presort, input);
	end_pipeline(old);
	process->appetite = appetite;
}

static void
run_fed_plan(Process *process, const Stream *stream, Sink *sink)
{
	feed_plan(process, stream);
	if (process->team.process != 0)
		return;
	if (process->allowance.nworkers > 0)
		sink = fetch_local_toast(stream->columns, sink);
	leaf_execute(process, stream, sink);
	clear_native_input(stream);
}

/* Computes a stream from its definition. */
static void
compute(Process *process, Stream *stream, Sink *sink, List *sieves)
{
	const StreamSource *source = &process->sources[stream->id];
	bool scans = source->scans != NIL && !reads_prefix(process, stream);

	if (!scans)
		sink = apply_sieves(sieves_that_stay(stream, sieves), sink);
	sink = apply_pretests(process, stream, count_rows(process, stream, sink));
	switch (stream->kind)
	{
		case STREAM_LEAF:
			if (scans)
				scan_heaps(process, source, sieves, sink);
			else
				leaf_execute(process, stream, sink);
			break;
		case STREAM_NATIVE:
			if (stream->input)
				run_fed_plan(process, stream, sink);
			else
				leaf_execute(process, stream, sink);
			break;
		case STREAM_VALUES:
			if (process->team.elected)
				put_values(stream, sink);
			break;
		case STREAM_FILTER:
			produce(process, stream->input,
					make_filter_sink(stream->columns, stream->exprs, sink),
					sieves_before_step(stream, sieves));
			break;
		case STREAM_PROJECT:
			produce(process, stream->input,
					make_projector(stream->input->columns, stream->exprs, sink),
					sieves_before_step(stream, sieves));
			break;
		case STREAM_CELLS:
			produce(process, stream->input,
					make_cell_splitter(stream, process->allowance.table_limit, sink),
					NIL);
			break;
		case STREAM_KEPT:
			if (source->result)
				read_together(process, source->result, 0, sink);
			else
				put_results(*stream->kept, sink);
			break;
		case STREAM_OUTPUT:
			run_reducer(process, stream->reducer, &sink, sieves);
			break;
		case STREAM_LOOP:
			run_loop(process, stream, sink);
			break;
		case STREAM_WORKING:
			elog(ERROR, "a working stream is read outside its loop");
	}
}

/*
 * Is the result made of this stream's rows, in an order that a plan may have chosen?
 * Those that one process makes then keep their order, however many workers there are.
 */
bool
is_ordered_origin(const Program *program, const Stream *stream)
{
	return stream == stream_origin(program->result) &&
		   (stream->kind == STREAM_NATIVE || stream->kind == STREAM_VALUES ||
			(stream->loop && stream->loop->in_order && program->order == NIL));
}

/*
 * Not collective: the leader opens some before its workers exist, or after.  So
 * spools are laid out for the workers planned.
 */
Shuffle *
open_spool(Process *process, const Stream *stream)
{
	StreamSource *source = &process->sources[stream->id];
	int nworkers = process->allowance.nworkers;
	bool in_order =
		nworkers == 0 || is_ordered_origin(process->program, stream_origin(stream));
	ShuffleSpec spec = {
		.id = stream->id,
		.nwriters = nworkers + 1,
		.nlanes = 1,
		.partition_bits = in_order ? 0 : pg_ceil_log2_32(nworkers * TASKS_PER_PROCESS)};
	MemoryContext old;

	if (source->spool == NULL)
	{
		old = MemoryContextSwitchTo(process->pool->context);
		source->spool =
			open_shuffle(process, spec, list_make1(stream->columns), process->pool);
		source->spool->in_order = in_order;
		MemoryContextSwitchTo(old);
	}
	return source->spool;
}

static bool
has_siblings(const Stream *stream)
{
	return stream->reducer && list_length(stream->reducer->outputs) > 1;
}

static void
fill_spools(Process *process, const Reducer *reducer)
{
	int count = list_length(reducer->outputs);
	Sink **writers = palloc(sizeof(Sink *) * count);
	Sink **outputs = palloc(sizeof(Sink *) * count);

	for (int i = 0; i < count; i++)
	{
		const Stream *output = list_nth(reducer->outputs, i);

		writers[i] = open_writer(open_spool(process, output), 0, NULL);
		outputs[i] = count_rows(process, output, writers[i]);
	}
	run_reducer(process, reducer, outputs, NIL);
	for (int i = 0; i < count; i++)
		close_writer(writers[i]);
}

/* A barrier must follow before the spool is read.  Other readers may want all of it. */
void
fill_spool(Process *process, Stream *stream)
{
	Appetite appetite = forget_appetite(process);
	MemoryContext old = begin_pipeline();

	if (has_siblings(stream))
		fill_spools(process, stream->reducer);
	else
	{
		Sink *writer = open_writer(open_spool(process, stream), 0, NULL);
		Sink *sink = writer;

		if (process->sources[stream->id].by_leader)
			sink =
				watch_for_local_toast(stream->columns, &process->has_local_toast, sink);
		compute(process, stream, sink, NIL);
		close_writer(writer);
	}
	end_pipeline(old);
	process->appetite = appetite;
}

/* The stream's spool, which its first reader has all processes fill. */
static Shuffle *
await_spool(Process *process, Stream *stream)
{
	StreamSource *source = &process->sources[stream->id];

	if (source->spool == NULL && !source->by_leader)
	{
		fill_spool(process, stream);
		await_shuffle(process, source->spool,
					  stream_is_fed(stream) ? PHASE_NATIVE : PHASE_SPOOL);
	}
	return open_spool(process, stream);
}

static void
leave_spool(Process *process, const Stream *stream)
{
	StreamSource *source = &process->sources[stream->id];

	Assert(source->nreads < stream->nreaders);
	if (++source->nreads == stream->nreaders)
	{
		end_shuffle(process, source->spool);
		source->spool = NULL;
	}
}

/* Under a quota, the leader keeps its plan's rows to itself, and so can stop. */
static bool
needs_spool(const Process *process, const Stream *stream)
{
	if (stream_is_fed(stream) && process->team.size > 1 &&
		process->appetite.quota == NULL && !is_ordered_origin(process->program, stream))
		return true;
	return !stream_has_one_reader(stream) || process->sources[stream->id].by_leader;
}

void
produce(Process *process, Stream *stream, Sink *sink, List *sieves)
{
	check_stack_depth();
	if (!needs_spool(process, stream))
	{
		compute(process, stream, sink, sieves);
		return;
	}
	sink = apply_sieves(sieves, sink);
	read_together(process, await_spool(process, stream), 0, sink);
	leave_spool(process, stream);
}

/* Takes part in all rounds, and leaves its share of the result for open_result(). */
void
process_work(Process *process)
{
	Stream *result = process->program->result;

	if (!process->sources[result->id].by_leader)
		fill_spool(process, result);
	if (process->program->order != NIL)
	{
		sort_result(process, open_spool(process, result));
		process->sources[result->id].spool = NULL;
	}
	team_finish(&process->team);
	note_memory(process);
	pool_free_spares(process->pool);
}
