/*
 * figures.c
 *	  The counters of a run, summed over processes and reducers.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_class.h"
#include "miscadmin.h"

#include "show/figures.h"

/* An estimate can be far more than a count can hold. */
#define MAX_ROWS_SHOWN 1e18

static void
add_counters(ReducerCounters *sum, const ReducerCounters *part)
{
	sum->mapped += part->mapped;
	sum->shuffled += part->shuffled;
	sum->bytes += part->bytes;
	sum->sieved += part->sieved;
	sum->pruned += part->pruned;
	sum->reduced += part->reduced;
	sum->keys += part->keys;
	sum->load = Max(sum->load, part->load);
	sum->emitted += part->emitted;
	sum->moves += part->moves;
	sum->repartitioned += part->repartitioned;
	sum->partitions = Max(sum->partitions, part->partitions);
	sum->shortcuts |= part->shortcuts;
	sum->first_label = Max(sum->first_label, part->first_label);
	sum->ms += part->ms;
}

int64
stream_rows(const RunCounters *counters, const Stream *stream)
{
	int64 rows = 0;

	for (int i = 0; i <= counters->workers_launched; i++)
		rows += counters->processes[i].streams[stream->id].rows;
	return rows;
}

/* Filters and projections are part of the mapper, and what they read is its input. */
static const Stream *
mapped_stream(const Mapper *mapper)
{
	return stream_origin(mapper->input);
}

/* The table's leaf, if the stream is one or a set that was made of one. */
static const Leaf *
stream_leaf(const Stream *stream)
{
	const Reducer *reducer = stream->reducer;

	if (reducer && reducer->auxiliary && list_length(reducer->mappers) == 1)
		stream = mapped_stream(linitial(reducer->mappers));
	return stream->kind == STREAM_LEAF ? stream->leaf : NULL;
}

static bool
selects_all_of(const Leaf *wide, const Leaf *narrow)
{
	return wide->relid == narrow->relid &&
		   list_difference(wide->quals, narrow->quals) == NIL;
}

/* Facts that mappers read, once or several times. */
typedef struct Input
{
	const Stream *stream;
	const Leaf *leaf; /* or NULL */
	int64 rows;
} Input;

static int
compare_selections(const ListCell *a, const ListCell *b)
{
	const Leaf *left = ((Input *) lfirst(a))->leaf;
	const Leaf *right = ((Input *) lfirst(b))->leaf;

	return (left ? list_length(left->quals) : 0) -
		   (right ? list_length(right->quals) : 0);
}

/* One for each mapper, with those that have fewer selections first. */
static List *
list_inputs(const RunCounters *counters, const List *reducers)
{
	List *inputs = NIL;
	ListCell *reducer;
	ListCell *mapper;

	foreach(reducer, reducers)
	{
		foreach(mapper, ((Reducer *) lfirst(reducer))->mappers)
		{
			const Stream *stream = mapped_stream(lfirst(mapper));
			Input *input = palloc(sizeof(Input));

			*input =
				(Input){stream, stream_leaf(stream), stream_rows(counters, stream)};
			inputs = lappend(inputs, input);
		}
	}
	list_sort(inputs, compare_selections);
	return inputs;
}

static Input *
find_wider_input(const List *inputs, const Input *narrow)
{
	ListCell *lc;

	CHECK_FOR_INTERRUPTS();
	foreach(lc, inputs)
	{
		Input *wide = lfirst(lc);

		if (wide->stream == narrow->stream ||
			(wide->leaf && narrow->leaf && selects_all_of(wide->leaf, narrow->leaf)))
			return wide;
	}
	return NULL;
}

/*
 * A fact counts once, however many mappers read it.  Each has its own leaf for a
 * table, and a Bloom filter may have thinned some of those: the fullest counts.
 */
static int64
input_rows(const RunCounters *counters, const List *reducers)
{
	List *counted = NIL;
	int64 rows = 0;
	ListCell *lc;

	foreach(lc, list_inputs(counters, reducers))
	{
		Input *input = lfirst(lc);
		Input *wide = find_wider_input(counted, input);

		if (wide)
			wide->rows = Max(wide->rows, input->rows);
		else
			counted = lappend(counted, input);
	}
	foreach(lc, counted)
		rows += ((Input *) lfirst(lc))->rows;
	return rows;
}

static int64
estimated_rows(const List *reducers)
{
	double rows = 0;
	ListCell *reducer;
	ListCell *output;

	foreach(reducer, reducers)
		foreach(output, ((Reducer *) lfirst(reducer))->outputs)
			rows += ((Stream *) lfirst(output))->rows;
	return (int64) Min(rint(rows), MAX_ROWS_SHOWN);
}

Figures
sum_figures(const RunCounters *counters, const List *reducers)
{
	Figures figures = {.input_rows = input_rows(counters, reducers),
					   .estimated = estimated_rows(reducers),
					   .nprocesses = counters->workers_launched + 1};
	double slowest = 0;
	ListCell *lc;

	figures.shares = palloc0(sizeof(ReducerCounters) * figures.nprocesses);
	for (int i = 0; i < figures.nprocesses; i++)
	{
		foreach(lc, reducers)
			add_counters(
				&figures.shares[i],
				&counters->processes[i].reducers[((Reducer *) lfirst(lc))->id]);
		add_counters(&figures.total, &figures.shares[i]);
		slowest = Max(slowest, figures.shares[i].ms);
	}
	figures.total.ms = slowest;
	return figures;
}

static TableFigures *
figures_of_table(List **tables, Oid relid)
{
	TableFigures *table;
	ListCell *lc;

	foreach(lc, *tables)
		if (((TableFigures *) lfirst(lc))->relid == relid)
			return lfirst(lc);
	table = palloc0(sizeof(TableFigures));
	table->relid = relid;
	*tables = lappend(*tables, table);
	return table;
}

/* Those that a leaf is for, or that a native stream's plan reads by itself. */
static List *
relations_of(const Stream *stream)
{
	List *relids = NIL;
	ListCell *lc;

	if (stream->kind == STREAM_LEAF)
		return list_make1_oid(stream->leaf->relid);
	foreach(lc, stream->leaf ? stream->leaf->plan->rtable : NIL)
	{
		const RangeTblEntry *entry = lfirst(lc);

		if (entry->rtekind == RTE_RELATION && entry->inFromCl &&
			entry->relkind != RELKIND_VIEW)
			relids = list_append_unique_oid(relids, entry->relid);
	}
	return relids;
}

static void
add_reading(StreamCounters *sum, const RunCounters *counters, const Stream *stream)
{
	for (int i = 0; i <= counters->workers_launched; i++)
	{
		const StreamCounters *part = &counters->processes[i].streams[stream->id];

		sum->passes += part->passes;
		sum->scanned += part->scanned;
		sum->cached += part->cached;
		sum->fetched += part->fetched;
		sum->plans += part->plans;
	}
}

/* Of TableFigures, in the order of their first streams. */
List *
sum_tables(const RunCounters *counters, const Program *program)
{
	List *tables = NIL;
	ListCell *lc, *relid;

	foreach(lc, program->streams)
		foreach(relid, relations_of(lfirst(lc)))
			add_reading(&figures_of_table(&tables, lfirst_oid(relid))->total, counters,
						lfirst(lc));
	return tables;
}

/* The leader runs a cursor machine alone, if the run needs it at all. */
ListCounters
sum_list(const RunCounters *counters, const Reducer *reducer, int label)
{
	const ListCounters *lists = counters->processes[0].reducers[reducer->id].lists;

	return lists ? lists[label] : (ListCounters){0};
}

/* All processes count the iterations that they share.  ms is the slowest one's. */
LoopCounters *
sum_loop(const RunCounters *counters, const Stream *loop)
{
	LoopCounters *sum = palloc0(sizeof(LoopCounters));

	for (int i = 0; i <= counters->workers_launched; i++)
	{
		const LoopCounters *part = &counters->processes[i].loops[loop->loop->id];

		sum->iterations = Max(sum->iterations, part->iterations);
		sum->shared = Max(sum->shared, part->shared);
		sum->groups += part->groups;
		sum->shelved += part->shelved;
		sum->ms = Max(sum->ms, part->ms);
		for (int n = 0; n < MAX_LISTED_ITERATIONS; n++)
			sum->added[n] += part->added[n];
	}
	return sum;
}

/* The iterations whose rows have been counted, the start among them. */
int
count_listed(const LoopCounters *total)
{
	return (int) Min(total->iterations + 1, MAX_LISTED_ITERATIONS);
}

/* Pairs for each row of input. */
double
replication_rate(const Figures *figures)
{
	if (figures->input_rows == 0)
		return 0;
	return (double) figures->total.mapped / (double) figures->input_rows;
}

/* Peaks need not coincide, so their sum is an upper bound. */
Resources
sum_resources(const RunCounters *counters)
{
	Resources sum = {.peak_memory = counters->peak_shuffle_memory};

	for (int i = 0; i <= counters->workers_launched; i++)
	{
		sum.peak_memory += counters->processes[i].peak_memory;
		sum.blocks_written += counters->processes[i].blocks_written;
		sum.blocks_read += counters->processes[i].blocks_read;
	}
	return sum;
}
