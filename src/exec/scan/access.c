/*
 * access.c
 *	  Chooses how to read each heap of a leaf.
 *
 * By now the sieves have their real keys.  If those are few, they may rule a partition
 * out, or be looked up in an index.  The first process to come to a heap chooses for
 * all.
 */
#include "postgres.h"

#include <math.h>

#include "optimizer/cost.h"
#include "utils/rel.h"

#include "exec/scan/visit.h"
#include "machine/cost.h"

#define MAX_COMBINED_KEYS (16 * 1024)

/* A promise is kept if all processes together pay at most this part of the scan. */
#define PROMISE_SHARE 0.125

Cost
planned_cost(const HeapScan *scan)
{
	if (scan->found.tids)
		return probe_cost(1, scan->found.count, scan->nblocks);
	if (scan->bitmap)
		return probe_cost(1, scan->bitmap->plan->plan_rows, scan->nblocks);
	return scan_cost(scan->nblocks, scan->tuples, scan->cached);
}

Cost
scans_cost(const List *scans)
{
	Cost cost = 0;
	ListCell *lc;

	foreach(lc, scans)
		cost += planned_cost(lfirst(lc));
	return cost;
}

/* May keys in these columns of the leaf be looked up? */
bool
scan_has_index(const HeapScan *scan, const List *positions)
{
	List *attnums = sieve_attributes(scan, positions);

	return list_length(list_difference_int(attnums, scan->indexed)) <
		   list_length(attnums);
}

static bool
may_prune(const Visit *visit)
{
	return visit->heap->rd_rel->relispartition &&
		   may_take(visit->process, SHORTCUT_PARTITIONS_PRUNED);
}

/* Those that every process has. */
static List *
common_sieves(const Visit *visit)
{
	List *common = NIL;
	ListCell *lc;

	foreach(lc, visit->sieves)
		if (!((Sieve *) lfirst(lc))->keys->is_promised ||
			visit->access.promises & 1 << foreach_current_index(lc))
			common = lappend(common, lfirst(lc));
	return common;
}

HeapKeys *
sieve_keys(const Visit *visit, int number, int partner)
{
	HeapKeys *keys = keys_in_heap(visit->scan, visit->heap, sieve_at(visit, number),
								  common_sieves(visit), may_prune(visit));

	return partner == number ? keys
							 : combine_keys(keys, sieve_keys(visit, partner, partner));
}

static Cost
index_cost(const Visit *visit, Oid index, const HeapKeys *keys)
{
	IndexMatch *match = match_index(visit->scan, visit->heap, index, keys, visit->top);
	Lookup *lookup;
	Cost cost;

	if (match == NULL)
		return INFINITY;
	lookup = begin_lookup(visit->process, match, visit->heap);
	cost = lookup_cost(lookup, visit->cost);
	end_lookup(lookup);
	return cost;
}

/* Takes those keys if they make for less than the best way so far. */
static void
consider_keys(Visit *visit, int number, int partner)
{
	HeapKeys *keys = sieve_keys(visit, number, partner);
	Access access = {{ACCESS_PRUNED, number, partner, visit->access.promises}};
	ListCell *lc;

	if (keys->count == 0)
	{
		visit->access = access;
		visit->cost = 0;
	}
	access.kind = ACCESS_LOOKUP;
	foreach(lc, descent_cost(keys->count) < visit->cost ? visit->scan->indexes : NIL)
	{
		Cost own = index_cost(visit, access.index = lfirst_oid(lc), keys);

		if (own >= visit->cost)
			continue;
		visit->access = access;
		visit->cost = own;
	}
}

static bool
can_be_listed(const Visit *visit, const Sieve *sieve)
{
	return sieve->keys->is_listable &&
		   listing_cost((double) sieve->keys->npairs) < visit->cost;
}

static bool
can_be_looked_up(const Visit *visit, const Sieve *sieve)
{
	return can_be_listed(visit, sieve) && scan_has_index(visit->scan, sieve->positions);
}

/* As for an index on (day, item), and a few of each. */
static bool
can_be_combined(const Visit *visit, const Sieve *first, const Sieve *second)
{
	double count;

	if (!can_be_looked_up(visit, first) || !can_be_looked_up(visit, second) ||
		list_difference_int(first->positions, second->positions) == NIL)
		return false;
	count = (double) list_keys(first->keys)->keys->nrows *
			list_keys(second->keys)->keys->nrows;
	return count <= MAX_COMBINED_KEYS && descent_cost(count) < visit->cost;
}

static void
consider_sieve(Visit *visit, int number)
{
	const Sieve *sieve = sieve_at(visit, number);

	if (can_be_looked_up(visit, sieve) ||
		(can_be_listed(visit, sieve) && (sieve->keys->npairs == 0 || may_prune(visit))))
		consider_keys(visit, number, number);
	for (int partner = 0; partner < number; partner++)
		if (can_be_combined(visit, sieve, sieve_at(visit, partner)))
			consider_keys(visit, number, partner);
}

static void
consider_sieves(Visit *visit)
{
	for (int number = 0; number < list_length(visit->sieves); number++)
		consider_sieve(visit, number);
}

/* Returns whether any has been kept, now or before. */
static bool
call_in_promises(Visit *visit)
{
	double share =
		PROMISE_SHARE * list_length(visit->source->scans) / visit->process->team.size;
	ListCell *lc;

	foreach(lc, visit->sieves)
	{
		KeySet *keys = ((Sieve *) lfirst(lc))->keys;

		if (keys->promise && keys->promise->price < share * visit->cost)
			keep_promise(keys);
		if (keys->is_promised && keys->promise == NULL)
			visit->access.promises |= 1 << foreach_current_index(lc);
	}
	return visit->access.promises != 0;
}

/* Promises come last, as an index may leave nothing for them to save. */
void
choose_access(Visit *visit)
{
	visit->access = (Access){{.kind = ACCESS_PLANNED}};
	visit->cost = planned_cost(visit->scan) + (enable_seqscan ? 0 : disable_cost);
	if (visit->source->sample.nparts > 0)
		return;
	consider_sieves(visit);
	if (call_in_promises(visit))
		consider_sieves(visit);
}

static void
count_pruning(const Sieve *sieve)
{
	sieve->keys->counters->shortcuts |= SHORTCUT_PARTITIONS_PRUNED;
	sieve->keys->counters->pruned++;
}

void
agree_on_access(Visit *visit, SharedWord *word)
{
	uint64 agreed = pg_atomic_read_u64(word);
	ListCell *lc;

	if (agreed == 0)
		choose_access(visit);
	if (agreed != 0 ||
		!pg_atomic_compare_exchange_u64(word, &agreed, visit->access.word))
		visit->access.word = agreed;
	else if (visit->access.kind == ACCESS_PRUNED && may_prune(visit))
		count_pruning(sieve_at(visit, visit->access.sieve));
	foreach(lc, visit->sieves)
	{
		if (visit->access.promises & 1 << foreach_current_index(lc))
			keep_promise(((Sieve *) lfirst(lc))->keys);
	}
}
