/*
 * cost.c
 *	  What the steps of a round cost, in the units of PostgreSQL's planner.
 *
 * With the default settings and all pages in memory, PostgreSQL's executor takes about
 * 5 microseconds for a unit: 50 nanoseconds for cpu_tuple_cost, and 12 for
 * cpu_operator_cost.  The factors here put our own times on that scale.
 */
#include "postgres.h"

#include <math.h>

#include "access/relation.h"
#include "catalog/pg_class.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/paths.h"
#include "optimizer/plancat.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "machine/cost.h"

/* A scan takes a page and its tuples at once, and makes no slots. */
#define SCANNED_PAGE (0.15 * seq_page_cost)
#define SCANNED_TUPLE (0.3 * cpu_tuple_cost)

#define INDEX_DESCENT (80 * cpu_operator_cost)
#define PROBED_PAGE (0.04 * random_page_cost)
#define PROBED_TUPLE (3 * cpu_tuple_cost)

/* An operator, or a test by a sieve, for one row of a batch. */
#define BATCHED_OPERATOR (0.3 * cpu_operator_cost)

/* PostgreSQL's own planner draws the line here, in make_sort_input_target(). */
#define DEAR_FUNCTION (10 * cpu_operator_cost)

/* Writing a pair to its partition, and reading it there. */
#define SHUFFLED_PAIR (0.3 * cpu_tuple_cost)
#define SHUFFLED_BYTE (0.04 * cpu_operator_cost)

#define EMITTED_ROW (0.1 * cpu_tuple_cost)
#define EMITTED_BYTE (0.015 * cpu_operator_cost)

/* In a hash table that is in the cache, as a partition's is. */
#define INSERTION (0.3 * cpu_tuple_cost)
#define LOOKUP (0.15 * cpu_tuple_cost)
#define CACHE_MISS (0.3 * cpu_tuple_cost)

/* So few pairs stay in the cache. */
#define CACHED_PAIRS (16 * 1024)

/* ------------------------------------------------------------------ leaves */

TableSize
estimate_table_size(Oid relid)
{
	Relation relation = relation_open(relid, AccessShareLock);
	BlockNumber pages = 0;
	double tuples = 0;
	double visible;

	if (RELKIND_HAS_TABLE_AM(relation->rd_rel->relkind))
		estimate_rel_size(relation, NULL, &pages, &tuples, &visible);
	relation_close(relation, NoLock);
	return (TableSize){pages, tuples};
}

int
column_width(const Column *column)
{
	return get_typavgwidth(column->type, column->typmod);
}

Cost
scan_cost(double pages, double tuples)
{
	return pages * SCANNED_PAGE + tuples * SCANNED_TUPLE;
}

Cost
descent_cost(double nkeys)
{
	return nkeys * INDEX_DESCENT;
}

/* Of a table that outgrows the cache, pages cost what they do in PostgreSQL's plans. */
Cost
fetch_cost(double nvisits, double nmatches, double pages)
{
	double missing = Max(1 - effective_cache_size / Max(pages, 1), 0);

	return nvisits * (PROBED_PAGE + missing * random_page_cost) +
		   nmatches * PROBED_TUPLE;
}

Cost
listing_cost(double npairs)
{
	return npairs * INSERTION;
}

Cost
workers_cost(void)
{
	return Min(parallel_setup_cost, min_parallel_table_scan_size * seq_page_cost);
}

static bool
is_dear_function(Oid function, void *context)
{
	QualCost cost = {0};

	add_function_cost(NULL, function, NULL, &cost);
	return cost.per_tuple > DEAR_FUNCTION;
}

static bool
calls_dear_function(Node *node, void *context)
{
	return node != NULL && (check_functions_in_node(node, is_dear_function, NULL) ||
							expression_tree_walker(node, calls_dear_function, NULL));
}

bool
is_repeatable_expr(Node *expr)
{
	return !contain_volatile_functions(expr) && !calls_dear_function(expr, NULL);
}

/* A key's matches may all lie on one page, or each on its own.  We take the mean. */
Cost
probe_cost(double nkeys, double nmatches, double pages)
{
	double visited = Min(Min(sqrt(nkeys * nmatches), nmatches), pages);

	return descent_cost(nkeys) + fetch_cost(visited, nmatches, pages);
}

Cost
leaf_cost(const Leaf *leaf)
{
	const Plan *plan = leaf->plan->planTree;
	TableSize size;

	if (IsA(plan, IndexScan) || IsA(plan, IndexOnlyScan))
		return probe_cost(1, plan->plan_rows, plan->plan_rows);
	if (!OidIsValid(leaf->relid) || !IsA(plan, SeqScan))
		return plan->total_cost;
	size = estimate_table_size(leaf->relid);
	if (size.pages == 0)
		return plan->total_cost;
	return scan_cost(size.pages, size.tuples) +
		   size.tuples * list_length(plan->qual) * BATCHED_OPERATOR;
}

/* ------------------------------------------------------------------ rounds */

Cost
sieve_cost(double rows)
{
	return rows * BATCHED_OPERATOR;
}

Cost
shuffle_cost(Traffic pairs)
{
	return pairs.rows * (SHUFFLED_PAIR + pairs.width * SHUFFLED_BYTE);
}

Cost
emit_cost(Traffic rows)
{
	return rows.rows * (EMITTED_ROW + rows.width * EMITTED_BYTE);
}

/* Every process builds the whole table, so it must be the smaller by that much. */
bool
is_worth_replicating(double nfirst, double nsecond, int nprocesses)
{
	return nfirst <= CACHED_PAIRS || nfirst * nprocesses * 4 <= nsecond;
}

bool
is_worth_sieving(double nfirst, double nsecond)
{
	return nfirst * 2 <= nsecond;
}

Cost
match_cost(Traffic first, Traffic second, bool replicated, double nmatches)
{
	Cost cost = shuffle_cost(first) + first.rows * INSERTION + second.rows * LOOKUP +
				nmatches * cpu_operator_cost;

	if (!replicated)
		return cost + shuffle_cost(second);
	if (first.rows > CACHED_PAIRS)
		cost +=
			(first.rows + second.rows) * CACHE_MISS * (1 - CACHED_PAIRS / first.rows);
	return cost;
}

/* With few keys, the combiners leave next to nothing to shuffle. */
Cost
fold_cost(Traffic pairs, double nkeys, int naggregates)
{
	Traffic shuffled = {nkeys <= CACHED_PAIRS ? nkeys : pairs.rows, pairs.width};

	return shuffle_cost(shuffled) + nkeys * INSERTION +
		   pairs.rows * (LOOKUP + naggregates * BATCHED_OPERATOR);
}

Cost
sort_cost(Traffic rows)
{
	return shuffle_cost(rows) + rows.rows * log2(Max(rows.rows, 2)) * cpu_operator_cost;
}

/* ---------------------------------------------------------------- programs */

static int
row_width(const List *columns)
{
	int width = 0;
	ListCell *lc;

	foreach(lc, columns)
		width += column_width(lfirst(lc));
	return width;
}

static Traffic
label_traffic(const Reducer *reducer, int label)
{
	Traffic pairs = {0, row_width(pair_columns(reducer, label))};
	ListCell *lc;

	foreach(lc, reducer->mappers)
		if (((Mapper *) lfirst(lc))->label == label)
			pairs.rows += ((Mapper *) lfirst(lc))->input->rows;
	return pairs;
}

static Traffic
all_traffic(const Reducer *reducer)
{
	Traffic all = {0, 0};

	for (int label = 0; label < list_length(reducer->labels); label++)
	{
		Traffic own = label_traffic(reducer, label);

		all = (Traffic){all.rows + own.rows, Max(all.width, own.width)};
	}
	return all;
}

static Cost
two_labels_cost(const Reducer *reducer, double nemitted)
{
	Traffic pairs[2] = {label_traffic(reducer, 0), label_traffic(reducer, 1)};
	Traffic first = pairs[pairs[1].rows <= pairs[0].rows];
	Traffic second = pairs[pairs[1].rows > pairs[0].rows];

	if (reducer->key == NIL && reducer_traits(reducer->kind).pairs_labels)
		return match_cost(first, second, true, first.rows * second.rows);
	return match_cost(first, second, is_worth_replicating(first.rows, second.rows, 1),
					  nemitted);
}

static Cost
reducer_cost(const Reducer *reducer)
{
	double nemitted =
		reducer->outputs ? ((Stream *) linitial(reducer->outputs))->rows : 0;

	switch (reducer->kind)
	{
		case REDUCER_FOLD:
			return fold_cost(all_traffic(reducer), nemitted,
							 list_length(reducer->fold.aggregates));
		case REDUCER_RANKER:
			return sort_cost(all_traffic(reducer));
		case REDUCER_AUTOMATON:
		case REDUCER_TRANSDUCER:
		case REDUCER_JOINER:
			break;
	}
	if (list_length(reducer->labels) == 2)
		return two_labels_cost(reducer, nemitted);
	return fold_cost(all_traffic(reducer), nemitted, 0);
}

static Cost
stream_cost(const Stream *stream)
{
	switch (stream->kind)
	{
		case STREAM_LEAF:
		case STREAM_NATIVE:
			return leaf_cost(stream->leaf);
		case STREAM_FILTER:
		case STREAM_PROJECT:
		case STREAM_CELLS:
			return stream->input->rows * list_length(stream->exprs) * BATCHED_OPERATOR;
		case STREAM_VALUES:
		case STREAM_OUTPUT:
		case STREAM_KEPT:
			break;
	}
	return emit_cost((Traffic){stream->rows, row_width(stream->columns)});
}

Cost
program_cost(const Program *program)
{
	const Stream *result = program->result;
	Cost cost = 0;
	ListCell *lc;

	foreach(lc, program->streams)
		cost += stream_cost(lfirst(lc));
	foreach(lc, program->reducers)
		cost += reducer_cost(lfirst(lc));
	if (program->order != NIL)
		cost += sort_cost((Traffic){result->rows, row_width(result->columns)});
	return cost;
}
