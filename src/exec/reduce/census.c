/*
 * census.c
 *	  Counts a reducer's keys, and the pairs that each of them gets.
 *
 * The reducer itself cannot tell.  It never holds a key that only a streamed
 * label has, a combiner hides pairs from it, and processes may share a key.  So
 * a measured run sends the keys of all pairs through a small round of their own.
 * That has its own pool, and its time and memory are not counted as the query's.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/memutils.h"

#include "exec/reduce/reduce.h"

typedef struct Census
{
	Reduction base;			  /* its one lane has a key and a number of pairs */
	ReducerCounters counters; /* its own */
	Sink sink;
	Array loads; /* of the table's keys */
	Shuffle *shuffle;
	Sink *writer;
	Batch *view;
	MemoryContext context;
} Census;

/* Each row stands for its weight in pairs, or without weights for one. */
static void
add_loads(Census *census, const Batch *batch, const Datum *weights)
{
	KeyTable *table = census->base.table;
	int known = table_size(table);
	const int *ids = table_insert(table, batch);
	Datum *loads = array_reserve(&census->loads, sizeof(Datum) * table_size(table));

	memset(loads + known, 0, sizeof(Datum) * (table_size(table) - known));
	for (int i = 0; i < batch->nrows; i++)
		loads[ids[i]] += weights ? weights[i] : 1;
}

static bool
is_full(const Census *census)
{
	return reduction_overflows(&census->base,
							   sizeof(Datum) * table_size(census->base.table));
}

static void
send_loads(Census *census)
{
	const Store *keys = census->base.table->keys;

	for (int first = 0; first < keys->nrows; first += BATCH_ROWS)
	{
		store_view(keys, first, Min(keys->nrows - first, BATCH_ROWS), census->view);
		census->view->columns[keys->ncolumns] =
			(Vector){.values = (Datum *) census->loads.data + first};
		sink_put(census->writer, census->view);
	}
	table_reset(census->base.table, keys->nrows);
}

/* The time since start is taken out of the reducer's, as an earlier round's is. */
static void
discount_time(Process *process, double start)
{
	double ms = clock_ms() - start;

	process->counters.ms_measuring += ms;
	process->ms_in_rounds += ms;
}

static void
census_put(Sink *sink, const Batch *batch)
{
	Census *census = sink_owner(Census, sink, sink);
	double start = clock_ms();

	add_loads(census, batch, NULL);
	if (is_full(census))
		send_loads(census);
	discount_time(census->base.process, start);
}

static bool
count_part(Reduction *reduction, const Part *part, bool may_refuse)
{
	Census *census = (Census *) reduction;
	Reader *reader = open_reader(part, 0);
	const Batch *batch;

	table_reset(reduction->table, 0);
	while ((batch = reader_next(reader)) != NULL)
	{
		add_loads(census, batch, batch->columns[batch->ncolumns - 1].values);
		if (may_refuse && is_full(census))
			return false;
	}

	/* Only a total reducer is given an empty part, and it has its key even so. */
	census->counters.keys += Max(table_size(reduction->table), 1);
	for (int id = 0; id < table_size(reduction->table); id++)
		census->counters.load = Max(census->counters.load,
									DatumGetInt64(((Datum *) census->loads.data)[id]));
	return true;
}

static Census *
make_census(Process *process, const Reducer *reducer)
{
	Census *census = palloc0(sizeof(Census));
	List *columns =
		lappend(list_copy(reducer->key), make_column("load", INT8OID, -1, InvalidOid));

	census->base = (Reduction){.process = process,
							   .reducer = reducer,
							   .counters = &census->counters,
							   .table = make_key_table(reducer->key),
							   .lanes = list_make1(columns),
							   .reduce = count_part};
	census->sink.put = census_put;
	census->loads = make_array();
	census->view = make_view(list_length(columns));
	census->context = CurrentMemoryContext;
	return census;
}

/* Sets up the reducer's sink in Process.censuses.  npairs is an estimate. */
void
begin_census(Process *process, const Reducer *reducer, double npairs)
{
	double start = clock_ms();
	Pool *pool = process->census_pool;
	MemoryContext old = MemoryContextSwitchTo(
		AllocSetContextCreate(pool->context, "dsquery census", ALLOCSET_DEFAULT_SIZES));
	Census *census = make_census(process, reducer);
	ShuffleSpec spec = {
		.id = reducer_shuffle_id(process->program, reducer, SHUFFLE_CENSUS),
		.nwriters = process->team.size,
		.nlanes = 1,
		.partition_bits = choose_partition_bits(&census->base, npairs)};

	Assert(process->options.measure);
	census->shuffle = open_shuffle(process, spec, census->base.lanes, pool);
	census->writer = open_writer(census->shuffle, 0, census->base.table->shape);
	process->censuses[reducer->id] = &census->sink;
	MemoryContextSwitchTo(old);
	discount_time(process, start);
}

/* Leaves this process's share of the keys in the reducer's counters. */
void
finish_census(Process *process, const Reducer *reducer)
{
	Census *census = sink_owner(Census, sink, process->censuses[reducer->id]);
	ReducerCounters *counters = &process->counters.reducers[reducer->id];
	double start = clock_ms();
	MemoryContext old = MemoryContextSwitchTo(census->context);
	Tasks *tasks = begin_tasks(process, census->shuffle->npartitions);

	send_loads(census);
	close_writer(census->writer);
	await_shuffle(process, census->shuffle, PHASE_CENSUS);
	while (tasks_claim(tasks))
	{
		Part part = shuffle_part(census->shuffle, (int) tasks->current);

		reduce_part(&census->base, &part, true);
	}
	counters->keys = census->counters.keys;
	counters->load = census->counters.load;
	end_shuffle(process, census->shuffle);
	MemoryContextSwitchTo(old);
	MemoryContextDelete(census->context);
	discount_time(process, start);
}
