/*
 * copies.c
 *	  How often Spark computes each stream.
 *
 * It puts the text of a view in each place that names it, so a stream's copies multiply
 * along the paths to the result.
 */
#include "postgres.h"

#include "rel/lists.h"
#include "spark/spark.h"

/* Spark takes minutes and gigabytes to plan so many. */
#define MAX_COPIES 3000

/* Of the queries that reducer.c writes for a joiner. */
static int
count_joins(const Joiner *joiner)
{
	int count = joiner->emit_pairs;

	for (int label = 0; label < 2; label++)
		count += joiner->keep[label] == KEEP_MATCHED ||
				 (joiner->keep[label] == KEEP_UNMATCHED && !joiner->emit_pairs);
	return count;
}

/* Each is a query over the machine's run. */
static int
count_emits(const Reducer *reducer, int output)
{
	int count = 0;
	ListCell *lc, *emit;

	foreach(lc, reducer_finals(reducer))
		count += ((Final *) lfirst(lc))->emit.output == output;
	foreach(lc, reducer_system(reducer)->rules)
		foreach(emit, ((Rule *) lfirst(lc))->emits)
			count += ((Emit *) lfirst(emit))->output == output;
	return count;
}

/* How many copies of a mapper's input are in one of that output. */
static int
times_named(const Stream *output, const Mapper *mapper)
{
	const Reducer *reducer = output->reducer;

	if (reducer->kind == REDUCER_JOINER)
		return count_joins(&reducer->joiner);
	if (reducer_system(reducer) == NULL)
		return 1;
	return count_emits(reducer, list_position_ptr(reducer->outputs, output)) *
		   spark_passes_over(reducer, mapper->label);
}

/* The streams that have more than one. */
Bitmapset *
spark_reread_streams(const Program *program)
{
	int64 *copies = palloc0(sizeof(int64) * list_length(program->streams));
	int64 total = 0;
	Bitmapset *reread = NULL;
	ListCell *lc;

	copies[program->result->id] = 1;
	for (int id = list_length(program->streams) - 1; id >= 0; id--)
	{
		const Stream *stream = list_nth(program->streams, id);

		if ((total += copies[id]) > MAX_COPIES + list_length(program->streams))
			spark_refuse("a query with over 3000 copies of its parts",
						 "Spark computes a part anew for each round that reads it.",
						 "Store a part that is read several times in a table first.");
		if (copies[id] > 1)
			reread = bms_add_member(reread, id);
		if (stream->input != NULL)
			copies[stream->input->id] += copies[id];
		foreach(lc, stream->kind == STREAM_OUTPUT ? stream->reducer->mappers : NIL)
			copies[((Mapper *) lfirst(lc))->input->id] +=
				copies[id] * times_named(stream, lfirst(lc));
	}
	return reread;
}
