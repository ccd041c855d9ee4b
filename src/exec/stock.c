/*
 * stock.c
 *	  The pairs of a reducer in a loop that outlast an iteration.
 *
 * Those that do not vary are mapped once.  If they come from a table with an index, and
 * the loop starts small, they are rather looked up until that has cost as much as a
 * scan would.  Those of all the loop's rows so far are mapped as the rows are added.
 */
#include "postgres.h"

#include "exec/looping.h"
#include "exec/scan/leaf.h"
#include "machine/cost.h"

/* Opening a heap and its index, as so many descents. */
#define DESCENTS_PER_VISIT 32

/* The first lookup may cost this part of a scan. */
#define FIRST_LOOKUP_SHARE 0.125

/* The shared words that mapping a leaf takes, beyond one for each of its heaps. */
#define WORDS_PER_LEAF 2

/* Sorting costs about as much as so many readings. */
#define READINGS_PER_SORT 8

static bool
has_mapper(const Reducer *reducer, int label, bool varies)
{
	ListCell *lc;

	foreach(lc, reducer->mappers)
	{
		const Mapper *mapper = lfirst(lc);

		if ((label < 0 || mapper->label == label) && mapper->input->varies == varies)
			return true;
	}
	return false;
}

/* The stream that the label's pairs alone are made of, row by row; or NULL. */
static const Stream *
sole_origin(const Reducer *reducer, int label)
{
	const Mapper *mapper = sole_mapper(reducer, label);
	const Stream *stream = mapper ? mapper->input : NULL;

	for (; stream && stream_has_one_reader(stream); stream = stream->input)
		if (stream == stream_origin(stream))
			return stream;
	return NULL;
}

static bool
reads_history(const Reducer *reducer, int label)
{
	const Stream *origin = sole_origin(reducer, label);

	return origin && origin->kind == STREAM_WORKING && origin->age != AGE_NEW;
}

Stock
make_stock(Reduction *reduction)
{
	const Reducer *reducer = reduction->reducer;
	Stock stock = {.reduction = reduction, .label = -1};

	if (!takes_shortcuts(reduction->process) || list_length(reducer->labels) != 2 ||
		!reducer_traits(reducer->kind).smaller_first)
		return stock;
	for (int label = 0; label < 2; label++)
	{
		if (!has_mapper(reducer, 1 - label, false) &&
			(!has_mapper(reducer, label, true) || reads_history(reducer, label)))
			stock.label = label;
	}
	stock.accumulates = stock.label >= 0 && reads_history(reducer, stock.label);
	if (stock.accumulates)
		stock.shelf = make_shelf(reduction->process,
								 list_nth(reduction->lanes, stock.label), reducer->key);
	return stock;
}

bool
stock_is_empty(const Stock *stock)
{
	return !stock->accumulates && !has_mapper(stock->reduction->reducer, -1, false);
}

/* Do only those of its label's pairs matter whose key the other label has? */
static bool
is_wanted_by_key(const Stock *stock)
{
	const Reducer *reducer = stock->reduction->reducer;

	return stock->label >= 0 && reducer->key != NIL &&
		   label_needs_company(reducer, stock->label);
}

/* ----------------------------------------------------------------- loading */

/* Collective. */
void
load_stock(Stock *stock)
{
	Reduction *reduction = stock->reduction;
	Process *process = reduction->process;
	const Reducer *reducer = reduction->reducer;
	ShuffleSpec spec = {
		.id = reducer_shuffle_id(process->program, reducer, SHUFFLE_PAIRS_AGAIN),
		.nwriters = process->team.size,
		.nlanes = list_length(reduction->lanes)};

	stock->looks_up = false;
	if (stock->constants || !has_mapper(reducer, -1, false))
		return;
	stock->constants = open_shuffle(process, spec, reduction->lanes, process->pool);
	stock->constants->in_order = true;
	reduction->counters->partitions = Max(reduction->counters->partitions, 1);
	for (int label = 0; label < list_length(reducer->labels); label++)
	{
		MemoryContext old = begin_pipeline();
		Chute chute = open_chute(reduction, label, stock->constants, false);

		map_label(reduction, label, NIL, true, chute.entry);
		close_chute(reduction, &chute);
		end_pipeline(old);
	}
	await_shuffle(process, stock->constants, PHASE_MAP_FIRST);
}

static Cost
visit_cost(int64 nkeys)
{
	return descent_cost((double) nkeys + DESCENTS_PER_VISIT);
}

/* What it costs to scan the heaps whose index could supply the label; 0 if none can. */
static Cost
cost_of_indexed_scan(const Stock *stock)
{
	const Process *process = stock->reduction->process;
	const Reducer *reducer = stock->reduction->reducer;
	const Stream *leaf = sole_origin(reducer, stock->label);
	const StreamSource *source = leaf ? &process->sources[leaf->id] : NULL;

	if (source == NULL || source->by_leader || !source->is_repeatable ||
		!(reducer->key == NIL ? spans_are_indexed(stock->reduction, 1 - stock->label)
							  : key_is_indexed(process, reducer, stock->label)))
		return 0;
	for (const Stream *step = sole_mapper(reducer, stock->label)->input; step != leaf;
		 step = step->input)
		if (!is_repeatable_expr((Node *) step->exprs))
			return 0;
	return source->cost;
}

/* Collective. */
void
open_stock(Stock *stock, int64 nkeys)
{
	if (stock->label >= 0 && !stock->accumulates &&
		label_needs_company(stock->reduction->reducer, stock->label))
		stock->patience = cost_of_indexed_scan(stock);
	stock->looks_up = visit_cost(nkeys) < stock->patience * FIRST_LOOKUP_SHARE;
	if (!stock->looks_up)
		load_stock(stock);
}

/* Collective. */
void
close_stock(Stock *stock)
{
	if (stock->constants)
		end_shuffle(stock->reduction->process, stock->constants);
	if (stock->shelf)
		shelf_clear(stock->shelf);
}

/* --------------------------------------------------------------- supplying */

/*
 * Has this process map the label as a team of one would.  The scan decides for itself,
 * and may find that no index serves: that ends the lookups.
 */
static void
map_alone(Stock *stock, List *sieves, Sink *sink)
{
	Reduction *reduction = stock->reduction;
	Process *process = reduction->process;
	const Stream *leaf = sole_origin(reduction->reducer, stock->label);
	int nwords = WORDS_PER_LEAF + list_length(process->sources[leaf->id].scans);
	int shortcuts = reduction->counters->shortcuts;
	Team team = process->team;
	Progress progress = process->progress;

	process->team = (Team){.size = 1,
						   .elected = true,
						   .nphases = team.nphases,
						   .words = palloc(sizeof(SharedWord) * nwords),
						   .nwords = nwords};
	for (int i = 0; i < nwords; i++)
		pg_atomic_init_u64(&process->team.words[i], 0);
	reduction->counters->shortcuts = 0;
	map_label(reduction, stock->label, sieves, false, sink);
	if (!(reduction->counters->shortcuts & SHORTCUT_INDEX_PROBED))
		stock->patience = 0;
	reduction->counters->shortcuts |= shortcuts;
	process->team = team;
	progress.due = process->progress.due;
	process->progress = progress;
}

static void
look_up_keys(Stock *stock, const Part *others, Sink *sink)
{
	Reduction *reduction = stock->reduction;
	int64 nkeys = part_volume(others, 1 - stock->label).rows;
	int64 mapped = reduction->counters->mapped;
	MemoryContext old = begin_pipeline();
	KeySet *keys = make_key_set(reduction->process, reduction->reducer, stock->label);
	Sieve *sieve = make_sieve(keys, pair_key(reduction->reducer));

	note_kernel(KERNEL_LOOP_LOOKUP);
	fill_key_set(keys, others->shuffle, 1 - stock->label, 0);
	sieve->wants_witness = label_only_witnesses(reduction->reducer, stock->label);
	map_alone(stock, keys->words ? list_make1(sieve) : NIL, sink);
	end_pipeline(old);
	mapped = reduction->counters->mapped - mapped;
	stock->patience -=
		visit_cost(nkeys) + fetch_cost((double) mapped, (double) mapped, 0);
}

/* It costs no patience: once loaded, all pairs would be read in each iteration. */
static void
look_up_ranges(Stock *stock, const Part *others, Sink *sink)
{
	MemoryContext old = begin_pipeline();
	StreamSource *source =
		set_spans(stock->reduction, others->shuffle, 1 - stock->label);

	map_alone(stock, NIL, sink);
	if (source)
		source->spans = NULL;
	end_pipeline(old);
}

/* Once it has been seen that the loop asks for few keys at a time. */
static void
shelve_constants(Stock *stock, const Part *others)
{
	Part whole = shuffle_whole(stock->constants);
	Reduction *reduction = stock->reduction;

	if (!is_worth_searching(part_volume(&whole, stock->label).rows,
							part_volume(others, 1 - stock->label).rows) ||
		++stock->nwasted < READINGS_PER_SORT)
		return;
	stock->shelf =
		make_shelf(reduction->process, list_nth(reduction->lanes, stock->label),
				   reduction->reducer->key);
	part_read(&whole, stock->label, shelf_sink(stock->shelf));
}

static void
read_constants(const Stock *stock, int label, bool together, Sink *sink)
{
	Process *process = stock->reduction->process;
	Part whole = shuffle_whole(stock->constants);

	if (together)
		read_together(process, stock->constants, label, sink);
	else
		read_until(&whole, label, sink, process->appetite.quota);
}

/*
 * Puts this process's share of the label's lasting pairs, or of those that can matter.
 * For that, others has the pairs of the reducer's other label.
 */
void
supply_label(Stock *stock, int label, const Part *others, bool together, Sink *sink)
{
	bool by_key = label == stock->label && is_wanted_by_key(stock);
	bool is_shelved = label == stock->label && (stock->accumulates || !together);

	if (by_key && stock->constants && stock->shelf == NULL && !together)
		shelve_constants(stock, others);
	if (by_key && stock->looks_up)
		look_up_keys(stock, others, sink);
	else if (label == stock->label && stock->looks_up)
		look_up_ranges(stock, others, sink);
	else if (by_key && is_shelved && stock->shelf)
		shelf_fetch(stock->shelf, others, 1 - label, sink);
	else if (is_shelved && stock->shelf)
		shelf_read(stock->shelf, sink);
	else if (stock->constants)
		read_constants(stock, label, together, sink);
}
