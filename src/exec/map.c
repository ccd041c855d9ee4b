/*
 * map.c
 *	  The map phase: from rows to pairs, and on to the shuffle.
 */
#include "postgres.h"

#include "exec/driver.h"
#include "exec/vector/eval.h"

typedef struct PairCounter
{
	Sink sink;
	Reduction *reduction;
	int label;
	Sink *next;
} PairCounter;

typedef struct KeyCheck
{
	Predicate predicate;
	int ncolumns;
} KeyCheck;

static void
trace_pairs(const PairCounter *counter, Tracer *tracer, const Batch *batch)
{
	Datum *values = palloc(sizeof(Datum) * batch->ncolumns);
	bool *nulls = palloc(sizeof(bool) * batch->ncolumns);

	for (int row = 0; row < batch->nrows; row++)
	{
		batch_get_row(batch, row, values, nulls);
		tracer->pair(tracer, counter->reduction->reducer, counter->label, values,
					 nulls);
	}
}

static void
count_pairs(Sink *sink, const Batch *batch)
{
	PairCounter *counter = (PairCounter *) sink;
	Process *process = counter->reduction->process;

	counter->reduction->counters->mapped += batch->nrows;
	if (process->options.tracer)
		trace_pairs(counter, process->options.tracer, batch);
	if (process->options.measure)
		sink_put(process->censuses[counter->reduction->reducer->id], batch);
	report_progress(process);
	sink_put(counter->next, batch);
}

static int
select_whole_keys(Predicate *predicate, const Batch *batch, int *rows, int count)
{
	for (int i = 0; i < ((KeyCheck *) predicate)->ncolumns; i++)
		count = select_not_null(&batch->columns[i], rows, count);
	return count;
}

static Sink *
make_mapper(const Mapper *mapper, Sink *next)
{
	List *positions = list_concat_copy(mapper->key, mapper->value);

	if (mapper->skip_null_keys)
	{
		KeyCheck *check = palloc(sizeof(KeyCheck));

		*check = (KeyCheck){{select_whole_keys}, list_length(mapper->key)};
		next = make_selector(&check->predicate, next);
	}
	return make_picker(positions, next);
}

/* Runs all the label's mappers, and with them whatever they read. */
void
map_label(Reduction *reduction, int label, List *sieves, Sink *sink)
{
	Process *process = reduction->process;
	PairCounter counter = {{count_pairs}, reduction, label, sink};
	ListCell *lc;

	foreach(lc, reduction->reducer->mappers)
	{
		const Mapper *mapper = lfirst(lc);
		MemoryContext old;

		if (mapper->label != label)
			continue;
		process->progress.reducer = reduction->reducer;
		process->progress.phase = "mapping";
		old = begin_pipeline();
		produce(process, mapper->input, make_mapper(mapper, &counter.sink),
				sieves_before_mapper(mapper, sieves));
		end_pipeline(old);
	}
}

static void
close_lane(Reduction *reduction, Sink *writer)
{
	Volume written = close_writer(writer);

	reduction->counters->shuffled += written.rows;
	reduction->counters->bytes += written.bytes;
}

/* A barrier must follow before the shuffle is read. */
void
shuffle_label(Reduction *reduction, int label, List *sieves, Shuffle *shuffle)
{
	const Reducer *reducer = reduction->reducer;
	const KeyShape *key = reduction->table->shape;
	int nlabels = list_length(reducer->labels);
	MemoryContext old = begin_pipeline();
	Sink *pairs = open_writer(shuffle, label, key);
	Sink *states = NULL;
	Combiner *combiner;

	if (list_length(reduction->lanes) > nlabels)
	{
		states = open_writer(shuffle, nlabels + label, key);
		combiner = make_fold_combiner(reduction, label, pairs, states);
	}
	else if (reduction->make_combiner)
		combiner = reduction->make_combiner(reduction, pairs);
	else
		combiner = make_repeat_dropper(reduction, label, pairs);

	map_label(reduction, label, sieves, combiner ? &combiner->sink : pairs);
	if (combiner)
		combiner->drain(combiner);
	if (states)
		close_lane(reduction, states);
	close_lane(reduction, pairs);
	end_pipeline(old);
}
