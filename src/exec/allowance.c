/*
 * allowance.c
 *	  The workers and the memory that a run may use, by PostgreSQL's settings.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "optimizer/cost.h"
#include "optimizer/paths.h"
#include "port/pg_bitutils.h"

#include "exec/driver.h"
#include "exec/scan/leaf.h"

#define MIN_BUDGET ((Size) 256 * 1024)
#define MIN_CHUNK_SIZE ((Size) 4 * 1024)
#define MAX_CHUNK_SIZE ((Size) 16 * 1024)

/* Writing to more places at once than this defeats the cache. */
#define MAX_PARTITION_BITS 10

/* A row that a reducer handles costs about as much as this share of a page. */
#define ROWS_PER_PAGE 200.0

static double
product_of_inputs(const Reducer *reducer)
{
	double rows = 1;
	ListCell *lc;

	foreach(lc, reducer->mappers)
		rows *= ((Mapper *) lfirst(lc))->input->rows;
	return rows;
}

/* Small tables can still make much work, so what rounds emit counts too. */
static double
stream_pages(const Stream *stream, const StreamSource *source)
{
	const Reducer *reducer = stream->reducer;
	const Sample *sample = &source->sample;

	if (source->reads_ends)
		return 0;
	if (sample->nparts > 0)
		return sample_pages(sample) * (sample->end_part - sample->first_part) /
			   sample->nparts;
	if (source->scans != NIL)
		return scans_pages(source->scans);
	if (reducer && reducer_traits(reducer->kind).pairs_labels && reducer->key == NIL)
		return product_of_inputs(reducer) / ROWS_PER_PAGE;
	return stream_origin(stream) != stream ? 0 : stream->rows / ROWS_PER_PAGE;
}

/*
 * Only the leader has the plan that a loop would run in each iteration.  And only in
 * one process do a loop's rows reach a limit in the order of their iterations.
 */
static bool
has_serial_loop(const Program *program)
{
	ListCell *lc;

	foreach(lc, program->streams)
	{
		const Stream *stream = lfirst(lc);

		if ((stream->varies && stream_is_fed(stream)) ||
			(stream->reducer && stream->reducer->kind == REDUCER_RANKER &&
			 limits_loop(stream->reducer)))
			return true;
	}
	return false;
}

static int
choose_workers(const Program *program, const StreamSource *sources)
{
	const Stream *origin = stream_origin(program->result);
	double pages = 0;
	int nworkers;
	ListCell *lc;

	if (!IsUnderPostmaster || IsParallelWorker() || has_serial_loop(program))
		return 0;

	/* One process hands rows from one cursor machine to the next in their order. */
	if (count_cursor_machines(program) > 0)
		return 0;

	/* All that workers could do with the rows of one plan is to shuffle their order. */
	if (origin->kind == STREAM_NATIVE && origin->input == NULL)
		return 0;
	foreach(lc, program->streams)
		pages += stream_pages(lfirst(lc), &sources[foreach_current_index(lc)]);
	nworkers = Min(max_parallel_workers_per_gather, max_parallel_workers);
	if (pages < (double) nworkers * min_parallel_table_scan_size)
		nworkers = (int) (pages / min_parallel_table_scan_size);
	return nworkers > 0 && program_is_parallel_safe(program) ? nworkers : 0;
}

/* A writer's open chunks, one for each partition, take at most a quarter. */
Allowance
choose_allowance(const Program *program, const StreamSource *sources,
				 bool may_use_workers)
{
	Allowance allowance = {0};
	Size budget = Max(get_hash_memory_limit(), MIN_BUDGET);
	Size chunk_size = pg_prevpower2_size_t(budget / 4 / 256);

	allowance.nworkers = may_use_workers ? choose_workers(program, sources) : 0;
	allowance.budget = budget;
	allowance.chunk_size = Min(Max(chunk_size, MIN_CHUNK_SIZE), MAX_CHUNK_SIZE);
	allowance.table_limit = budget / 4;
	allowance.max_partition_bits = Min(
		pg_leftmost_one_pos64(budget / 4 / allowance.chunk_size), MAX_PARTITION_BITS);
	return allowance;
}
