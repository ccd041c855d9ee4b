/*
 * forecast.c
 *	  What a run of a Program should cost, if its estimates are right.
 *
 * It follows the course of a run (mapreduce.c): of two labels the smaller comes first,
 * and its keys thin the other down to its leaves, where they may be looked up in an
 * index.  It counts on no other shortcut.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "optimizer/optimizer.h"

#include "exec/driver.h"
#include "exec/reduce/accumulate.h"
#include "exec/scan/leaf.h"
#include "exec/sort/order.h"
#include "machine/cost.h"
#include "machine/origin.h"
#include "machine/plan_cost.h"
#include "machine/plan_nodes.h"

/* A type may allow far longer values than there are. */
#define USUAL_WIDTH 32

/* A word for a value by its type's own means, as for text in a locale. */
#define ABBREVIATION (6 * cpu_tuple_cost)

/* The tuples that are read for a key, until one is found that passes. */
#define TUPLES_PER_WITNESS 4

/* A sieve that is expected. */
typedef struct Thinning
{
	List *positions;
	double nkeys;
	Selectivity share;
	bool wants_witness;
} Thinning;

typedef struct Forecaster
{
	const Process *hopeful; /* see hoped_cost(); or NULL */
	RunCost cost;
	RunCost once; /* the part of that which no iteration repeats */
	bool uses_cache;
	bool in_loop;
	bool *streams_done;
	bool *reducers_done;
} Forecaster;

static double forecast_stream(Forecaster *forecaster, const Stream *stream,
							  const List *sieves);

/* ------------------------------------------------------------------ sieves */

static Selectivity
share_passing(const List *sieves)
{
	Selectivity share = 1;
	ListCell *lc;

	foreach(lc, sieves)
		share *= ((Thinning *) lfirst(lc))->share;
	return share;
}

static List *
add_sieve(List *sieves, Thinning sieve, List *positions)
{
	if (positions == NIL)
		return sieves;
	sieve.positions = positions;
	sieves =
		lappend(sieves, memcpy(palloc(sizeof(Thinning)), &sieve, sizeof(Thinning)));
	return list_length(sieves) > MAX_SIEVES ? list_delete_first(sieves) : sieves;
}

static List *
sieves_on_label(const Reducer *reducer, int label, const List *sieves)
{
	List *moved = NIL;
	ListCell *lc;

	foreach(lc, sieves)
	{
		Thinning sieve = *(Thinning *) lfirst(lc);

		sieve.wants_witness = false;
		moved =
			add_sieve(moved, sieve, before_reducer(reducer, label, sieve.positions));
	}
	return moved;
}

/* ------------------------------------------------------------------ leaves */

/* The heaps that we can read ourselves in place of this plan; NIL if we cannot. */
static List *
heap_scans(const Plan *plan)
{
	List *scans = NIL;
	ListCell *lc;

	check_stack_depth();
	if (IsA(plan, SeqScan) || IsA(plan, BitmapHeapScan))
		return list_make1((Plan *) plan);
	foreach(lc, IsA(plan, Append) ? plan_children(plan) : NIL)
	{
		List *own = heap_scans(lfirst(lc));

		if (own == NIL)
			return NIL;
		scans = list_concat(scans, own);
	}
	return scans;
}

static bool
can_look_up(const Forecaster *forecaster, const Stream *stream, const Thinning *sieve)
{
	const Leaf *leaf = stream->leaf;
	ListCell *lc;

	if (forecaster->hopeful)
	{
		const List *scans = forecaster->hopeful->sources[stream->id].scans;

		return scans != NIL && scan_has_index(linitial(scans), sieve->positions);
	}
	foreach(lc, sieve->positions)
		if (lfirst_int(lc) < list_length(leaf->attnums) &&
			attribute_leads_index(leaf->relid,
								  list_nth_int(leaf->attnums, lfirst_int(lc))))
			return true;
	return false;
}

static Cost
planned_heap_cost(const Plan *scan, TableSize size, double cached, Cost tests)
{
	Cost whole = scan_cost(size.pages, size.tuples, cached) + size.tuples * tests;
	double nfound;

	if (!IsA(scan, BitmapHeapScan))
		return whole;
	nfound = outerPlan(scan)->plan_rows;
	return Min(whole, fetch_cost(Min(nfound, size.pages), nfound / 2, size.pages) +
						  nfound * tests);
}

/* As planned, or by looking up the keys of one of the sieves. */
static Cost
heap_cost(const Forecaster *forecaster, const Stream *stream, const Plan *scan,
		  const List *sieves)
{
	TableSize size = estimate_table_size(scanned_relation(stream->leaf->plan, scan));
	Cost tests = expr_cost(scan->qual).batched;
	double cached = forecaster->uses_cache ? share_in_cache(stream->leaf, scan) : 0;
	Cost best = planned_heap_cost(scan, size, cached, tests) +
				(sieves ? sieve_cost(scan->plan_rows) : 0);
	ListCell *lc;

	foreach(lc, sieves)
	{
		const Thinning *sieve = lfirst(lc);
		double nmatches =
			size.tuples * (forecaster->hopeful ? share_passing(sieves) : sieve->share);
		Cost cost;

		if (sieve->wants_witness)
			nmatches = Min(nmatches, TUPLES_PER_WITNESS * sieve->nkeys);
		cost = probe_cost(sieve->nkeys, nmatches, size.pages) + nmatches * tests;
		if (cost < best && can_look_up(forecaster, stream, sieve))
			best = cost;
	}
	return best;
}

static Cost
leader_cost(const PlannedStmt *plan)
{
	return total_cost(plan_cost(plan)) + plan->planTree->plan_rows * HANDED_ROW;
}

/* Returns how many of its rows are made. */
static double
forecast_leaf(Forecaster *forecaster, const Stream *stream, const List *sieves)
{
	const Leaf *leaf = stream->leaf;
	List *scans = leaf->plan->subplans ? NIL : heap_scans(leaf->plan->planTree);
	double rows = 0;
	ListCell *lc;

	foreach(lc, leaf->ends_suffice ? leaf->ends : NIL)
	{
		forecaster->cost.serial += leader_cost(lfirst(lc));
		rows += lfirst_node(PlannedStmt, lc)->planTree->plan_rows;
	}
	if (leaf->ends_suffice)
		return rows;
	if (scans == NIL)
		forecaster->cost.serial += leader_cost(leaf->plan);
	foreach(lc, scans)
		forecaster->cost.shared += heap_cost(forecaster, stream, lfirst(lc), sieves);
	return stream->rows;
}

/* ---------------------------------------------------------------- reducers */

static Traffic
traffic_of(const List *columns, double rows)
{
	Traffic traffic = {rows, 0};
	ListCell *lc;

	foreach(lc, columns)
		traffic.width += Min(column_width(lfirst(lc)), USUAL_WIDTH);
	return traffic;
}

static double
rows_emitted(const Reducer *reducer)
{
	return reducer->outputs ? ((Stream *) linitial(reducer->outputs))->rows : 0;
}

/* sieves are over its pairs. */
static Traffic
forecast_label(Forecaster *forecaster, const Reducer *reducer, int label,
			   const List *sieves)
{
	double npairs = 0;
	ListCell *lc, *each;

	foreach(lc, reducer->mappers)
	{
		const Mapper *mapper = lfirst(lc);
		List *moved = NIL;

		if (mapper->label != label)
			continue;
		foreach(each, sieves)
		{
			const Thinning *sieve = lfirst(each);

			moved = add_sieve(moved, *sieve, before_mapper(mapper, sieve->positions));
		}
		npairs += forecast_stream(forecaster, mapper->input, moved);
	}
	return traffic_of(pair_columns(reducer, label), npairs);
}

/* The share of the label's pairs whose key the other label has, before any sieve. */
static Selectivity
coverage(const Reducer *reducer, int label)
{
	double npairs = Max(estimate_pairs(reducer, label, NIL), 1);

	if (reducer->kind == REDUCER_JOINER && reducer->joiner.emit_pairs)
		return Min(rows_emitted(reducer) / npairs, 1);
	return Min(estimate_pairs(reducer, 1 - label, NIL) /
				   (reducer->nkeys > 0 ? reducer->nkeys : npairs),
			   1);
}

static Cost
forecast_two_labels(Forecaster *forecaster, const Reducer *reducer, const List *sieves)
{
	List *moved[2] = {sieves_on_label(reducer, 0, sieves),
					  sieves_on_label(reducer, 1, sieves)};
	double nplanned[2] = {estimate_pairs(reducer, 0, NIL),
						  estimate_pairs(reducer, 1, NIL)};
	int first =
		nplanned[1] * share_passing(moved[1]) <= nplanned[0] * share_passing(moved[0]);
	int second = 1 - first;
	Traffic held = forecast_label(forecaster, reducer, first, moved[first]);
	Thinning own = {.nkeys = Max(held.rows, 1),
					.share = coverage(reducer, second) * share_passing(sieves) /
							 share_passing(moved[second]),
					.wants_witness = label_only_witnesses(reducer, second)};
	double nmatches = rows_emitted(reducer) * share_passing(sieves);
	Traffic streamed;

	if (label_needs_company(reducer, second))
		moved[second] = add_sieve(moved[second], own, pair_key(reducer));
	streamed = forecast_label(forecaster, reducer, second, moved[second]);
	if (reducer->key == NIL && reducer_traits(reducer->kind).pairs_labels)
		nmatches = held.rows * streamed.rows;
	return match_cost(held, streamed,
					  reducer->key == NIL ||
						  is_worth_replicating(held.rows, streamed.rows, 1),
					  nmatches) +
		   nmatches * expr_cost(reducer_expressions(reducer)).batched;
}

static Cost
aggregates_cost(const Fold *fold)
{
	Cost cost = 0;
	ListCell *lc;

	foreach(lc, fold->aggregates)
	{
		const Aggref *call = ((Aggregate *) lfirst(lc))->call;

		cost += expr_cost(list_make2(call->args, call->aggfilter)).batched +
				(has_fast_accumulator(call)
					 ? 0
					 : expr_cost(call).native_aggregates + 2 * cpu_tuple_cost);
	}
	return cost;
}

/* Of so many rows, of which so many are kept. */
static Cost
ordering_cost(const List *columns, const List *order, double rows, double kept)
{
	bool by_radix;

	if (order == NIL)
		return 0;
	by_radix = sorts_by_radix(columns, linitial(order));
	return sort_cost(traffic_of(columns, Min(rows, kept)), by_radix) +
		   (by_radix ? 0 : rows * ABBREVIATION);
}

/* As if all its inputs were one to sort, and each row met all its expressions. */
static Cost
cursors_cost(const Reducer *reducer, Traffic all)
{
	return sort_cost(all, false) +
		   all.rows * expr_cost(reducer_expressions(reducer)).native;
}

static Cost
forecast_bags(Forecaster *forecaster, const Reducer *reducer, const List *sieves)
{
	double nemitted = rows_emitted(reducer) * share_passing(sieves);
	Traffic all = {0, 0};

	for (int label = 0; label < list_length(reducer->labels); label++)
	{
		Traffic own = forecast_label(forecaster, reducer, label,
									 sieves_on_label(reducer, label, sieves));

		all = (Traffic){all.rows + own.rows, Max(all.width, own.width)};
	}
	switch (reducer->kind)
	{
		case REDUCER_FOLD:
			return fold_cost(all, nemitted, list_length(reducer->fold.aggregates)) +
				   all.rows * aggregates_cost(&reducer->fold);
		case REDUCER_RANKER:
			return fold_cost(all, nemitted, 1) + ordering_cost(pair_columns(reducer, 0),
															   reducer->ranker.order,
															   all.rows, nemitted);
		case REDUCER_CURSORS:
			return cursors_cost(reducer, all);
		case REDUCER_AUTOMATON:
		case REDUCER_TRANSDUCER:
		case REDUCER_JOINER:
			break;
	}
	return reducer_only_forwards(reducer) ? 0 : fold_cost(all, nemitted, 0);
}

static void
forecast_reducer(Forecaster *forecaster, const Reducer *reducer, const List *sieves)
{
	bool has_two_phases = reducer_traits(reducer->kind).smaller_first &&
						  list_length(reducer->labels) == 2;
	Cost cost;

	if (forecaster->reducers_done[reducer->id])
		return;
	forecaster->reducers_done[reducer->id] = true;
	cost = (has_two_phases ? forecast_two_labels : forecast_bags)(forecaster, reducer,
																  sieves);
	forecaster->cost.shared += cost;
}

/* ----------------------------------------------------------------- streams */

static void
forecast_step(Forecaster *forecaster, const Stream *stream, const List *sieves)
{
	List *moved = NIL;
	double rows;
	ListCell *lc;

	foreach(lc, stream->kind == STREAM_CELLS ? NIL : sieves)
	{
		const Thinning *sieve = lfirst(lc);

		moved = add_sieve(moved, *sieve,
						  stream->kind == STREAM_FILTER
							  ? sieve->positions
							  : before_projection(stream, sieve->positions));
	}
	rows = forecast_stream(forecaster, stream->input, moved);
	forecaster->cost.shared += rows * expr_cost(stream->exprs).batched;
}

static double
iterations_of(const Stream *stream)
{
	const Const *count = stream->exprs ? linitial(stream->exprs) : NULL;

	return count && IsA(count, Const) && !count->constisnull
			   ? (double) Max(DatumGetInt64(count->constvalue), 1)
			   : ASSUMED_ITERATIONS;
}

static void
forecast_loop(Forecaster *forecaster, const Stream *stream)
{
	double nrepeats = iterations_of(stream) - 1;
	double nmade = 0;
	ListCell *lc;

	foreach(lc, stream->loop->starts)
		forecast_stream(forecaster, lfirst(lc), NIL);
	forecaster->once = forecaster->cost;
	forecaster->in_loop = true;
	foreach(lc, stream->loop->steps)
		nmade += forecast_stream(forecaster, lfirst(lc), NIL);
	forecaster->in_loop = false;
	forecaster->cost.shared += fold_cost(traffic_of(stream->columns, nmade), 1, 0);
	forecaster->cost.serial +=
		nrepeats * (forecaster->cost.serial - forecaster->once.serial);
	forecaster->cost.shared +=
		nrepeats * (forecaster->cost.shared - forecaster->once.shared);
}

/* What a loop's body reads, and is the same in each iteration. */
static double
forecast_constant(Forecaster *forecaster, const Stream *stream, const List *sieves)
{
	Forecaster own = {.hopeful = forecaster->hopeful,
					  .uses_cache = forecaster->uses_cache,
					  .streams_done = forecaster->streams_done,
					  .reducers_done = forecaster->reducers_done};
	double rows = forecast_stream(&own, stream, sieves);

	forecaster->cost.serial += own.cost.serial;
	forecaster->cost.shared += own.cost.shared;
	forecaster->once.serial += own.cost.serial;
	forecaster->once.shared += own.cost.shared;
	return rows;
}

/* Returns how many rows it has, sieves aside. */
static double
forecast_making(Forecaster *forecaster, const Stream *stream, const List *sieves)
{
	double nread;

	switch (stream->kind)
	{
		case STREAM_LEAF:
			return forecast_leaf(forecaster, stream, sieves);
		case STREAM_NATIVE:
			nread = stream->input ? forecast_stream(forecaster, stream->input, NIL) : 0;
			forecaster->cost.serial +=
				2 * nread * HANDED_ROW + leader_cost(stream->leaf->plan);
			break;
		case STREAM_FILTER:
		case STREAM_PROJECT:
		case STREAM_CELLS:
			forecast_step(forecaster, stream, sieves);
			break;
		case STREAM_OUTPUT:
			forecast_reducer(forecaster, stream->reducer, sieves);
			break;
		case STREAM_LOOP:
			forecast_loop(forecaster, stream);
			break;
		case STREAM_VALUES:
		case STREAM_KEPT:
		case STREAM_WORKING:
			break;
	}
	return stream->rows;
}

/* Returns how many of its rows pass the sieves. */
static double
forecast_stream(Forecaster *forecaster, const Stream *stream, const List *sieves)
{
	double rows = stream->rows;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (forecaster->in_loop && !stream->varies)
		return forecast_constant(forecaster, stream, sieves);
	if (stream_has_one_reader(stream))
		rows = forecast_making(forecaster, stream, sieves);
	else
	{
		if (!forecaster->streams_done[stream->id])
			forecast_making(forecaster, stream, NIL);
		forecaster->streams_done[stream->id] = true;
		forecaster->cost.shared += shuffle_cost(traffic_of(stream->columns, rows));
	}
	rows *= share_passing(sieves);
	if (stream_origin(stream) == stream)
		forecaster->cost.shared += emit_cost(traffic_of(stream->columns, rows));
	return rows;
}

static RunCost
forecast_program(const Program *program, const RunOptions *options,
				 const Process *hopeful)
{
	Forecaster forecaster = {
		.hopeful = hopeful,
		.uses_cache = !program->literal && !(options->disabled & SHORTCUT_CACHED),
		.streams_done = palloc0(sizeof(bool) * list_length(program->streams)),
		.reducers_done = palloc0(sizeof(bool) * list_length(program->reducers))};
	Traffic result = traffic_of(program->result->columns,
								forecast_stream(&forecaster, program->result, NIL));

	forecaster.cost.shared +=
		shuffle_cost(result) + ordering_cost(program->result->columns, program->order,
											 result.rows, result.rows);
	return forecaster.cost;
}

RunCost
forecast_run(const Program *program, RunOptions options)
{
	return forecast_program(program, &options, NULL);
}

/*
 * Of the work that workers could share, if any column of an index serves for a lookup,
 * and that finds only what passes all sieves.  A trial loses little by a false hope.
 */
Cost
hoped_cost(const Process *leader)
{
	return forecast_program(leader->program, &leader->options, leader).shared;
}
