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
	int64 npairs;

	/* If its count is not NULL, no more pairs are wanted once it is met. */
	Quota quota;
	bool is_cut; /* more are needed, though */
	SharedWord own_count;
	Array view;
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

	if (counter->is_cut)
		batch = batch_slice(
			&counter->view, batch, 0,
			(int) Min(batch->nrows, (int64) counter->quota.needed - counter->npairs));
	counter->npairs += batch->nrows;
	counter->reduction->counters->mapped += batch->nrows;
	if (process->options.tracer)
		trace_pairs(counter, process->options.tracer, batch);
	if (process->options.measure)
		sink_put(process->censuses[counter->reduction->reducer->id], batch);
	report_progress(process);
	sink_put(counter->next, batch);
	if (counter->quota.count)
		pg_atomic_fetch_add_u64(counter->quota.count, batch->nrows);
}

/* For the pairs that map_label() does not make. */
Sink *
count_label(Reduction *reduction, int label, Sink *next)
{
	PairCounter *counter = palloc(sizeof(PairCounter));

	*counter = (PairCounter){
		.sink = {count_pairs}, .reduction = reduction, .label = label, .next = next};
	return &counter->sink;
}

static int
select_whole_keys(Predicate *predicate, const Batch *batch, int *rows, int count)
{
	for (int i = 0; i < ((KeyCheck *) predicate)->ncolumns; i++)
		count = select_not_null(&batch->columns[i], rows, count);
	return count;
}

Sink *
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

static void
run_mappers(Reduction *reduction, int label, List *sieves, Sink *sink)
{
	Process *process = reduction->process;
	ListCell *lc;

	if (reads_index_end(process, reduction->reducer))
		reduction->counters->shortcuts |= SHORTCUT_INDEX_ORDER;
	foreach(lc, reduction->reducer->mappers)
	{
		const Mapper *mapper = lfirst(lc);
		MemoryContext old;

		if (mapper->label != label || mapper->input->varies)
			continue;
		process->progress.reducer = reduction->reducer;
		process->progress.phase = "mapping";
		old = begin_pipeline();
		produce(process, mapper->input, make_mapper(mapper, sink),
				sieves_before_mapper(mapper, sieves));
		end_pipeline(old);
	}
}

/* Does it take the first rows of a loop?  That may have no other end. */
bool
limits_loop(const Reducer *reducer)
{
	const Mapper *mapper = sole_mapper(reducer, 0);

	return mapper && stream_origin(mapper->input)->loop &&
		   label_takes_any_few(reducer, 0);
}

/* How many of the label's pairs will do; PG_INT64_MAX for all. */
static int64
pairs_needed(const Reduction *reduction, int label)
{
	const Reducer *reducer = reduction->reducer;

	if (!may_take(reduction->process, SHORTCUT_STOPPED_EARLY) && !limits_loop(reducer))
		return PG_INT64_MAX;
	return reducer->key == NIL && label_only_witnesses(reducer, label)
			   ? 1
			   : reduction->enough;
}

static void
set_quota(PairCounter *counter, SharedWord *count, int64 needed)
{
	Appetite *appetite = &counter->reduction->process->appetite;

	counter->quota =
		(Quota){.count = count, .needed = needed, .outer = appetite->quota};
	appetite->quota = &counter->quota;
}

/* Or will any do, as they come? */
static bool
takes_first_in_order(const Process *process, const Reducer *reducer, int label)
{
	if (label_takes_any_few(reducer, label))
		return reducer->kind == REDUCER_RANKER && process->appetite.cut > 0 &&
			   holds_index_end(process, reducer, label);
	return !arrives_in_order(process, reducer);
}

/*
 * The label needs so many pairs, and a trial may cut its inputs short in hope of them.
 */
static void
map_few(PairCounter *counter, List *sieves, int64 needed)
{
	Reduction *reduction = counter->reduction;
	Process *process = reduction->process;
	Trial *trial = process->trial;
	int ncuts = trial ? trial->ncuts : 0;

	process->appetite.cut =
		trial && needed < PG_INT64_MAX / trial->scale ? needed * trial->scale : 0;
	process->appetite.in_order =
		takes_first_in_order(process, reduction->reducer, counter->label);
	if (!process->appetite.in_order)
		set_quota(counter, team_word(&process->team), needed);
	run_mappers(reduction, counter->label, sieves, &counter->sink);
	if (counter->quota.count && pg_atomic_read_u64(counter->quota.count) >= needed)
		reduction->counters->shortcuts |= SHORTCUT_STOPPED_EARLY;
	if (trial && trial->ncuts > ncuts && counter->npairs < needed &&
		!quota_is_met(&trial->end))
	{
		trial->starved = true;
		give_up(trial);
	}
	if (trial)
		trial->ncuts = ncuts;
}

/*
 * No order is traced through a reducer of one bag, so an index's end under it is its
 * own.
 */
static bool
may_cut(const Appetite *appetite, const Reducer *reducer, int label)
{
	if (appetite->in_order)
		return reducer->key != NIL || list_length(reducer->labels) > 1;
	return label_is_monotone(reducer, label);
}

/* Leaves out all but the first pairs, if that can only cost rows of the result. */
static void
map_many(PairCounter *counter, List *sieves, bool is_held)
{
	Reduction *reduction = counter->reduction;
	Process *process = reduction->process;
	Appetite *appetite = &process->appetite;

	if (!may_cut(appetite, reduction->reducer, counter->label))
		appetite->cut = 0;
	counter->is_cut = is_held && appetite->cut > 0 && !appetite->in_order;
	if (counter->is_cut)
	{
		pg_atomic_init_u64(&counter->own_count, 0);
		set_quota(counter, &counter->own_count, appetite->cut);
	}
	run_mappers(reduction, counter->label, sieves, &counter->sink);
	if (counter->is_cut && counter->npairs == appetite->cut)
		process->trial->ncuts++;
}

/*
 * Runs the label's mappers that do not vary, and with them whatever they read.  is_held
 * says that the reducer emits nothing before it has all the pairs.
 */
void
map_label(Reduction *reduction, int label, List *sieves, bool is_held, Sink *sink)
{
	Process *process = reduction->process;
	Appetite outer = process->appetite;
	int64 needed = pairs_needed(reduction, label);
	PairCounter counter = {.sink = {count_pairs},
						   .reduction = reduction,
						   .label = label,
						   .next = sink,
						   .view = make_array()};

	if (needed < PG_INT64_MAX)
		map_few(&counter, sieves, needed);
	else
		map_many(&counter, sieves, is_held);
	process->appetite = outer;
}

static void
close_lane(Reduction *reduction, Sink *writer)
{
	Volume written = close_writer(writer);

	reduction->counters->shuffled += written.rows;
	reduction->counters->bytes += written.bytes;
}

Chute
open_chute(Reduction *reduction, int label, Shuffle *shuffle, bool combines)
{
	const KeyShape *key = reduction->table->shape;
	int nlabels = list_length(reduction->reducer->labels);
	Chute chute = {.pairs = open_writer(shuffle, label, key)};

	if (!combines)
		chute.combiner = NULL;
	else if (list_length(reduction->lanes) > nlabels)
	{
		chute.states = open_writer(shuffle, nlabels + label, key);
		chute.combiner =
			make_fold_combiner(reduction, label, chute.pairs, chute.states);
	}
	else if (reduction->make_combiner)
		chute.combiner = reduction->make_combiner(reduction, chute.pairs);
	else
		chute.combiner = make_repeat_dropper(reduction, label, chute.pairs);
	chute.entry = chute.combiner ? &chute.combiner->sink : chute.pairs;
	return chute;
}

/* A barrier must follow before the shuffle is read. */
void
close_chute(Reduction *reduction, const Chute *chute)
{
	if (chute->combiner)
		chute->combiner->drain(chute->combiner);
	if (chute->states)
		close_lane(reduction, chute->states);
	close_lane(reduction, chute->pairs);
}

/* The same. */
void
shuffle_label(Reduction *reduction, int label, List *sieves, Shuffle *shuffle)
{
	MemoryContext old = begin_pipeline();
	Chute chute = open_chute(reduction, label, shuffle, true);

	map_label(reduction, label, sieves, true, chute.entry);
	close_chute(reduction, &chute);
	end_pipeline(old);
}
