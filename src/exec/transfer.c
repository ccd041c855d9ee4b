/*
 * transfer.c
 *	  Sieves the label that is mapped first by the keys that the other will have.
 *
 * Sieves go from the first label to the second.  So if the estimates put a large table
 * first, or a small one lies deep under the second label, nothing would thin the first.
 * Here the second's keys are traced to their leaf, and foreseen by reading that ahead
 * of its turn, itself sieved by its own neighbours.  With the ordinary sieves, filters
 * thus pass both ways along each edge of an acyclic join: the predicate transfer of
 * Yang et al. (CIDR 2024) and Zhao et al. (SIGMOD 2025).
 *
 * It is only a promise, which a scan calls in if it has far more to read.  Each process
 * then keeps it for itself, so nothing here is collective.
 */
#include "postgres.h"

#include "exec/driver.h"
#include "exec/scan/leaf.h"
#include "machine/origin.h"

/* A neighbour may cost so many times what the leaf that it sieves does. */
#define NEIGHBOUR_SHARE 2

/*
 * A table of which nothing is selected seldom lacks keys, so it must be cheaper still.
 */
#define LONG_ODDS 32

/* A join so deep has been thinned by then, and the search must stay small. */
#define MAX_STEPS 32

/* How to read, from a leaf, at least all the keys that a label will have. */
typedef struct Forecast
{
	Promise promise;
	Process *process;
	const Stream *leaf;
	List *positions;
	List *sieves; /* over the leaf's rows */
	bool is_selective;
	int *steps_left;
} Forecast;

static KeySet *promise_keys(Process *process, const Reducer *reducer, int label,
							const List *sieves, SharedWord *kept, int *steps_left);
static bool trace_reducer(Forecast *forecast, const Reducer *reducer, int label,
						  const List *positions, const List *sieves);

/* ----------------------------------------------------------------- keeping */

static void
read_leaf(const Forecast *forecast, Sink *sink)
{
	Process *process = forecast->process;
	const StreamSource *source = &process->sources[forecast->leaf->id];
	Part whole;

	if (source->by_leader)
	{
		whole = shuffle_whole(open_spool(process, forecast->leaf));
		part_read(&whole, 0, apply_sieves(forecast->sieves, sink));
	}
	else if (source->scans != NIL)
		scan_heaps_alone(process, source, forecast->sieves, sink);
	else
		leaf_execute(process, forecast->leaf, apply_sieves(forecast->sieves, sink));
}

/*
 * All processes must find the same keys, so no quota but a trial's may cut this short.
 */
static void
keep_forecast(Promise *promise, KeySet *keys)
{
	const Forecast *forecast = (Forecast *) promise;
	Process *process = forecast->process;
	Appetite appetite = forget_appetite(process);
	Shuffle *shuffle =
		make_local_shuffle(list_make1((List *) keys->key), process->pool, 0, 0);
	MemoryContext old = begin_pipeline();
	Sink *writer = open_writer(shuffle, 0, NULL);
	ListCell *lc;

	shuffle->in_order = true;
	foreach(lc, forecast->sieves)
		keep_promise(((Sieve *) lfirst(lc))->keys);
	read_leaf(forecast, make_picker(forecast->positions, writer));
	close_writer(writer);
	end_pipeline(old);
	fill_key_set(keys, shuffle, 0, 0);
	if (keys->is_listable)
		list_keys(keys);
	shuffle_destroy(shuffle, true);
	keys->shuffle = NULL;
	keys->counters->shortcuts |= SHORTCUT_TRANSFERRED;
	process->appetite = appetite;
}

/* ----------------------------------------------------------------- tracing */

/* A neighbour's promise is kept with this one, so it must be worth its own price. */
static void
choose_sieves(Forecast *forecast, const List *sieves)
{
	Cost ceiling = NEIGHBOUR_SHARE * forecast->promise.price;
	ListCell *lc;

	foreach(lc, sieves)
	{
		const Forecast *neighbour = (Forecast *) ((Sieve *) lfirst(lc))->keys->promise;

		if (neighbour &&
			!(neighbour->is_selective && neighbour->promise.price <= ceiling))
			continue;
		forecast->sieves = lappend(forecast->sieves, lfirst(lc));
		forecast->promise.price += neighbour ? neighbour->promise.price : 0;
		forecast->is_selective = true;
	}
}

static bool
end_at_leaf(Forecast *forecast, const Stream *leaf, List *positions, const List *sieves)
{
	const StreamSource *source = &forecast->process->sources[leaf->id];

	if (!source->is_repeatable)
		return false;
	forecast->leaf = leaf;
	forecast->positions = positions;
	forecast->promise.price = source->cost;
	forecast->is_selective = source->selects;
	choose_sieves(forecast, sieves);
	return true;
}

static bool
trace_stream(Forecast *forecast, const Stream *stream, List *positions, List *sieves)
{
	const Reducer *reducer = stream->reducer;

	if (positions == NIL || !stream_has_one_reader(stream) ||
		--*forecast->steps_left < 0)
		return false;
	switch (stream->kind)
	{
		case STREAM_LEAF:
			return end_at_leaf(forecast, stream, positions, sieves);
		case STREAM_FILTER:
			return trace_stream(forecast, stream->input, positions, sieves);
		case STREAM_PROJECT:
			return trace_stream(forecast, stream->input,
								before_projection(stream, positions),
								sieves_before_step(stream, sieves));
		case STREAM_OUTPUT:
			break;
		case STREAM_NATIVE:
		case STREAM_VALUES:
		case STREAM_CELLS:
		case STREAM_KEPT:
		case STREAM_LOOP:
		case STREAM_WORKING:
			return false;
	}
	for (int label = 0; label < list_length(reducer->labels); label++)
	{
		Forecast candidate = {.process = forecast->process,
							  .steps_left = forecast->steps_left};

		if (trace_reducer(&candidate, reducer, label, positions, sieves) &&
			(forecast->leaf == NULL ||
			 candidate.promise.price < forecast->promise.price))
			*forecast = candidate;
	}
	return forecast->leaf != NULL;
}

/* positions and sieves are over the label's pairs. */
static bool
trace_label(Forecast *forecast, const Reducer *reducer, int label,
			const List *positions, List *sieves)
{
	const Mapper *mapper = sole_mapper(reducer, label);

	return mapper &&
		   trace_stream(forecast, mapper->input, before_mapper(mapper, positions),
						sieves_before_mapper(mapper, sieves));
}

/* Here they are over the reducer's output. */
static bool
trace_reducer(Forecast *forecast, const Reducer *reducer, int label,
			  const List *positions, const List *sieves)
{
	List *origins = before_reducer(reducer, label, positions);
	List *moved = sieves_before_reducer(reducer, label, sieves);
	KeySet *neighbour = NULL;

	if (origins == NIL || !label_is_indispensable(reducer, label))
		return false;
	if (list_length(reducer->labels) == 2)
		neighbour = promise_keys(forecast->process, reducer, 1 - label, sieves, NULL,
								 forecast->steps_left);
	if (neighbour)
		moved = lappend(moved, make_sieve(neighbour, pair_key(reducer)));
	return trace_label(forecast, reducer, label, origins, moved);
}

/* The keys that the label will have, for sieving the other; or NULL. */
static KeySet *
promise_keys(Process *process, const Reducer *reducer, int label, const List *sieves,
			 SharedWord *kept, int *steps_left)
{
	Forecast *forecast = palloc(sizeof(Forecast));
	KeySet *keys;

	*forecast = (Forecast){.process = process, .steps_left = steps_left};
	if (reducer->key == NIL || !label_needs_company(reducer, 1 - label) ||
		!trace_label(forecast, reducer, label, pair_key(reducer),
					 sieves_before_reducer(reducer, label, sieves)))
		return NULL;
	forecast->promise.kept = kept;
	forecast->promise.keep = keep_forecast;
	keys = make_key_set(process, reducer, 1 - label);
	keys->promise = &forecast->promise;
	keys->is_promised = true;
	return keys;
}

/*
 * Collective.  sieves are over the reducer's output.  Those that are promises
 * themselves may have been kept in one process and not in another, and so play no part.
 */
KeySet *
foresee_keys(Process *process, const Reducer *reducer, int label, const List *sieves)
{
	int steps_left = MAX_STEPS;
	List *real = NIL;
	KeySet *keys;
	ListCell *lc;

	if (!may_take(process, SHORTCUT_TRANSFERRED))
		return NULL;
	foreach(lc, sieves)
		if (!((Sieve *) lfirst(lc))->keys->is_promised)
			real = lappend(real, lfirst(lc));
	keys = promise_keys(process, reducer, label, real, team_word(&process->team),
						&steps_left);
	if (keys && !((Forecast *) keys->promise)->is_selective)
		keys->promise->price *= LONG_ODDS;
	return keys;
}
