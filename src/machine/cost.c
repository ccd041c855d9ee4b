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

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "catalog/pg_am.h"
#include "catalog/pg_class.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/paths.h"
#include "optimizer/plancat.h"
#include "storage/bufmgr.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "machine/cost.h"

/* A scan takes a page and its tuples at once, and makes no slots. */
#define SCANNED_PAGE (0.15 * seq_page_cost)
#define SCANNED_TUPLE (0.3 * cpu_tuple_cost)

/* From the column cache, with a first check. */
#define CACHED_TUPLE (0.03 * cpu_tuple_cost)

/* Beyond the reading of its page.  A byte is one of fresh shared memory. */
#define FILLED_WORD (0.05 * cpu_tuple_cost)
#define FILLED_REFERENCE (0.16 * cpu_tuple_cost)
#define STEPPED_ATTRIBUTE (0.04 * cpu_tuple_cost)
#define FILLED_BYTE (0.02 * cpu_tuple_cost)

#define INDEX_DESCENT (80 * cpu_operator_cost)
#define PROBED_PAGE (0.16 * seq_page_cost) /* in memory */
#define PROBED_TUPLE (3 * cpu_tuple_cost)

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

#define RADIX_SORTED (1.0 * cpu_tuple_cost)

#define ASSUMED_PAGES 10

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

/*
 * PostgreSQL takes a table that was never vacuumed to have at least ten pages.  Each
 * row of a small lookup table would then seem to select far too little of what refers
 * to it.
 */
Selectivity
share_of_assumed_size(Oid relid)
{
	Relation relation = relation_open(relid, AccessShareLock);
	Form_pg_class form = relation->rd_rel;
	BlockNumber pages = 0;

	if (form->relkind == RELKIND_RELATION && form->reltuples < 0 &&
		!form->relhassubclass)
		pages = RelationGetNumberOfBlocks(relation);
	relation_close(relation, NoLock);
	return pages > 0 && pages < ASSUMED_PAGES ? (double) pages / ASSUMED_PAGES : 1;
}

bool
attribute_leads_index(Oid relid, int attnum)
{
	Relation heap = relation_open(relid, AccessShareLock);
	bool leads = false;
	ListCell *lc;

	foreach(lc, RelationGetIndexList(heap))
	{
		Relation index = index_open(lfirst_oid(lc), AccessShareLock);

		leads |= index->rd_rel->relam == BTREE_AM_OID && index->rd_index->indisvalid &&
				 index->rd_index->indkey.values[0] == attnum &&
				 heap_attisnull(index->rd_indextuple, Anum_pg_index_indpred, NULL);
		index_close(index, NoLock);
	}
	relation_close(heap, NoLock);
	return leads;
}

int
column_width(const Column *column)
{
	return get_typavgwidth(column->type, column->typmod);
}

Cost
scan_cost(double pages, double tuples, double cached)
{
	return (pages * SCANNED_PAGE + tuples * SCANNED_TUPLE) * (1 - cached) +
		   tuples * CACHED_TUPLE * cached;
}

Cost
fill_cost(double nvalues, bool by_value, double bytes)
{
	return nvalues * (by_value ? FILLED_WORD : FILLED_REFERENCE) + bytes * FILLED_BYTE;
}

Cost
stepping_cost(double nattributes)
{
	return nattributes * STEPPED_ATTRIBUTE;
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

/* As get_parallel_divisor(). */
double
parallel_speedup(int nworkers)
{
	return Max(nworkers + parallel_leader_participation * Max(1 - 0.3 * nworkers, 0),
			   1);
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
	return scan_cost(size.pages, size.tuples, 0) +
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
sort_cost(Traffic rows, bool by_radix)
{
	return shuffle_cost(rows) +
		   rows.rows * (by_radix ? RADIX_SORTED : log2(Max(rows.rows, 2)) * COMPARISON);
}
