/*
 * figures.c
 *	  The counters of a run, summed over processes and reducers.
 */
#include "postgres.h"

#include "show/figures.h"
#include "show/phrase.h"

static void
add_counters(ReducerCounters *sum, const ReducerCounters *part)
{
	sum->mapped += part->mapped;
	sum->shuffled += part->shuffled;
	sum->bytes += part->bytes;
	sum->sieved += part->sieved;
	sum->reduced += part->reduced;
	sum->keys += part->keys;
	sum->load = Max(sum->load, part->load);
	sum->emitted += part->emitted;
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
		rows += counters->processes[i].stream_rows[stream->id];
	return rows;
}

/* A projection has its input's rows, unless it returns sets. */
static const Stream *
mapped_stream(const Mapper *mapper)
{
	const Stream *stream = mapper->input;

	while (stream_is_reordering(stream))
		stream = stream->input;
	return stream;
}

static int64
input_rows(const RunCounters *counters, const List *reducers)
{
	Bitmapset *counted = NULL;
	int64 rows = 0;
	ListCell *reducer;
	ListCell *mapper;

	foreach(reducer, reducers)
	{
		foreach(mapper, ((Reducer *) lfirst(reducer))->mappers)
		{
			const Stream *input = mapped_stream(lfirst(mapper));

			if (!bms_is_member(input->id, counted))
				rows += stream_rows(counters, input);
			counted = bms_add_member(counted, input->id);
		}
	}
	return rows;
}

Figures
sum_figures(const RunCounters *counters, const List *reducers)
{
	Figures figures = {.input_rows = input_rows(counters, reducers),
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
