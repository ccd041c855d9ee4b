/*
 * reduce.c
 *	  What all reductions have in common.
 */
#include "postgres.h"

#include "exec/reduce/reduce.h"

/* Many pairs may be few keys, so a table starts no larger than this. */
#define MAX_EXPECTED_KEYS (32 * 1024)

typedef struct Emitter
{
	Sink sink;
	Process *process;
	const Reducer *reducer;
	int output;
	Sink *next;
} Emitter;

static void
trace_emits(const Emitter *emitter, Tracer *tracer, const Batch *batch)
{
	Datum *values = palloc(sizeof(Datum) * batch->ncolumns);
	bool *nulls = palloc(sizeof(bool) * batch->ncolumns);

	for (int row = 0; row < batch->nrows; row++)
	{
		batch_get_row(batch, row, values, nulls);
		tracer->emit(tracer, emitter->reducer, emitter->output, values, nulls);
	}
}

static void
emitter_put(Sink *sink, const Batch *batch)
{
	Emitter *emitter = (Emitter *) sink;
	Process *process = emitter->process;

	process->counters.reducers[emitter->reducer->id].emitted += batch->nrows;
	if (process->options.tracer)
		trace_emits(emitter, process->options.tracer, batch);
	sink_put(emitter->next, batch);
}

static Sink **
make_emitters(Process *process, const Reducer *reducer, Sink **outputs)
{
	Sink **emitters = palloc(sizeof(Sink *) * list_length(reducer->outputs));

	for (int i = 0; i < list_length(reducer->outputs); i++)
	{
		Emitter *emitter = palloc(sizeof(Emitter));

		*emitter = (Emitter){{emitter_put}, process, reducer, i, outputs[i]};
		emitters[i] = &emitter->sink;
	}
	return emitters;
}

Reduction *
make_reduction(Process *process, const Reducer *reducer, Sink **outputs)
{
	Reduction base = {.process = process,
					  .reducer = reducer,
					  .counters = &process->counters.reducers[reducer->id],
					  .outputs = make_emitters(process, reducer, outputs),
					  .table = make_key_table(reducer->key),
					  .enough = PG_INT64_MAX,
					  .quota = process->appetite.quota};

	for (int label = 0; label < list_length(reducer->labels); label++)
		base.lanes = lappend(base.lanes, pair_columns(reducer, label));
	switch (reducer->kind)
	{
		case REDUCER_AUTOMATON:
		case REDUCER_TRANSDUCER:
			if (machine_is_finite(reducer) && process->options.tracer == NULL)
				return make_finite(&base);
			return make_interpreter(&base);
		case REDUCER_JOINER:
			return make_joiner(&base);
		case REDUCER_FOLD:
			return make_fold(&base);
		case REDUCER_RANKER:
			return make_ranker(&base);
		case REDUCER_CURSORS:
			return make_cursor_run(&base);
	}
	pg_unreachable();
}

/*
 * Given all pairs of the other labels, can each pair of this one be dealt with
 * on its own, in any process?
 */
bool
label_can_stream(const Reducer *reducer, int label)
{
	switch (reducer->kind)
	{
		case REDUCER_TRANSDUCER:
			return transducer_streamed_label(reducer) == label &&
				   machine_is_finite(reducer);
		case REDUCER_JOINER:
			return reducer->joiner.keep[1 - label] == KEEP_NONE;
		case REDUCER_AUTOMATON:
		case REDUCER_FOLD:
		case REDUCER_RANKER:
		case REDUCER_CURSORS:
			break;
	}
	return false;
}

/* Some consecutive rows, without a copy.  If that is all, the batch itself. */
const Batch *
batch_slice(Array *view, const Batch *batch, int first, int count)
{
	Size size = offsetof(Batch, columns) + sizeof(Vector) * batch->ncolumns;
	Batch *slice;

	Assert(first + count <= batch->nrows);
	if (count == batch->nrows)
		return batch;
	slice = memcpy(array_reserve(view, size), batch, size);
	slice->nrows = count;
	for (int i = 0; i < slice->ncolumns; i++)
	{
		slice->columns[i].values += first;
		slice->columns[i].decimals = first == 0 ? slice->columns[i].decimals : NULL;
		if (slice->columns[i].has_nulls)
			slice->columns[i].nulls += first;
	}
	return slice;
}

/* Empties the table for a part.  A total reducer has its key even with no pairs. */
void
reduction_begin(Reduction *reduction, int64 npairs)
{
	int64 room =
		(int64) reduction->process->allowance.table_limit / TABLE_BYTES_PER_KEY;

	table_reset(reduction->table, Min(npairs, Min(room / 2, MAX_EXPECTED_KEYS)));
	if (reduction->reducer->total && npairs == 0)
		table_insert(reduction->table, &(Batch){.nrows = 1});
}

/* Is there too much in memory, and would smaller partitions help? */
bool
reduction_overflows(const Reduction *reduction, Size other_bytes)
{
	return table_size(reduction->table) > 1 &&
		   table_bytes(reduction->table) + other_bytes >
			   reduction->process->allowance.table_limit;
}
