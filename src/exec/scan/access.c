/*
 * access.c
 *	  Chooses how to read each heap of a leaf, and shares the work out.
 *
 * By now the sieves have their real keys.  If those are few, they may rule a partition
 * out, or be looked up in an index.  The first process to come to a heap chooses for
 * all.  Tasks are the heap's ranges of blocks; with an index, the first few stand for
 * shares of the keys.
 */
#include "postgres.h"

#include <math.h>

#include "access/table.h"
#include "optimizer/cost.h"
#include "pgstat.h"
#include "utils/rel.h"

#include "exec/scan/access.h"
#include "machine/cost.h"

/* A worker is slow at first, so its shares must be small. */
#define SHARES_PER_PROCESS 32

#define MAX_COMBINED_KEYS (16 * 1024)

/*
 * A promise is kept if all processes together pay no more than this part of the scan.
 */
#define PROMISE_SHARE 0.125

/* Each process searches for spans itself, and perhaps in vain. */
#define SPANS_SHARE 0.25

typedef enum AccessKind
{
	ACCESS_PLANNED = 1, /* a word that is 0 is undecided */
	ACCESS_PRUNED,
	ACCESS_LOOKUP
} AccessKind;

typedef union Access
{
	struct
	{
		uint8 kind;
		uint8 sieve;	/* whose keys prune, or are looked up */
		uint8 partner;	/* the same, or another whose keys are paired with those */
		uint8 promises; /* a bit for each sieve whose promise is to be kept */
		Oid index;
	};
	uint64 word;
} Access;

StaticAssertDecl(MAX_SIEVES <= 8, "an Access must have a bit for each sieve");

/* One process's reading of one heap. */
typedef struct Visit
{
	Process *process;
	const StreamSource *source;
	List *sieves;
	const Spans *spans; /* or NULL */
	const Top *top;		/* or NULL */
	Sink *sink;
	bool has_read; /* an earlier heap */

	HeapScan *scan; /* NULL between two heaps */
	Relation heap;
	MemoryContext outer;
	Access access;
	Cost cost; /* of that, if this process chose it */
	TidList found;
	Lookup *lookup;
	Outlet *outlet;
	Scanner *scanner;
	CachedScanner *cached; /* or NULL */
} Visit;

/* -------------------------------------------------------------- the choice */

static Cost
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

static Sieve *
sieve_at(const Visit *visit, int number)
{
	return list_nth(visit->sieves, number);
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

static HeapKeys *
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

static int
compare_sizes(const ListCell *a, const ListCell *b)
{
	const KeySet *left = ((Sieve *) lfirst(a))->keys;
	const KeySet *right = ((Sieve *) lfirst(b))->keys;

	return (left->npairs > right->npairs) - (left->npairs < right->npairs);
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
static void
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

static void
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

/* ------------------------------------------------------------- the reading */

static void
begin_planned(Visit *visit)
{
	Cost cost = planned_cost(visit->scan);
	const Trial *trial = visit->process->trial;
	Cost ceiling = SPANS_SHARE * cost + (enable_seqscan ? 0 : disable_cost);

	if (visit->spans && visit->source->sample.nparts == 0)
		visit->found = search_spans(visit->scan, visit->heap, visit->spans,
									trial ? Min(ceiling, trial->budget) : ceiling);
	if (visit->found.tids)
	{
		visit->cost = probe_cost(1, visit->found.count, visit->scan->nblocks);
		visit->spans->counters->shortcuts |= SHORTCUT_INDEX_PROBED;
		return;
	}
	expect_to_spend(visit->process, cost);
	if (must_stop(visit->process))
		return;
	collect_tids(visit->scan);
	visit->found = visit->scan->found;
	if (visit->found.tids == NULL)
		pgstat_count_heap_scan(visit->heap);
}

static void
begin_reading(Visit *visit)
{
	Access access = visit->access;
	HeapKeys *keys;

	switch ((AccessKind) access.kind)
	{
		case ACCESS_PLANNED:
			begin_planned(visit);
			break;
		case ACCESS_PRUNED:
			return;
		case ACCESS_LOOKUP:
			expect_to_spend(visit->process, visit->cost);
			keys = sieve_keys(visit, access.sieve, access.partner);
			sieve_at(visit, access.sieve)->keys->counters->shortcuts |=
				SHORTCUT_INDEX_PROBED;
			visit->lookup = begin_lookup(
				visit->process,
				match_index(visit->scan, visit->heap, access.index, keys, visit->top),
				visit->heap);
			break;
	}
	visit->outlet = make_outlet(visit->scan, visit->heap, visit->sieves,
								visit->source->sample.nparts > 0, visit->sink);
	visit->scanner = open_scanner(visit->process, visit->outlet);
	if (visit->scan->uses_cache && !visit->lookup && !visit->found.tids &&
		!must_stop(visit->process))
		visit->cached = open_cached_scanner(visit->process, visit->outlet,
											visit->scanner, !visit->has_read);
}

static void
open_heap(Visit *visit, HeapScan *scan)
{
	visit->outer = begin_pipeline();
	visit->scan = scan;
	visit->heap = table_open(scan->relid, AccessShareLock);
}

static void
close_scanners(const Visit *visit)
{
	Process *process = visit->process;
	StreamCounters *counters =
		&process->counters.streams[visit->source - process->sources];
	int64 nblocks = close_scanner(visit->scanner);
	int64 nserved = 0;
	int64 nhits = 0;

	if (visit->cached)
		close_cached_scanner(visit->cached, &nserved, &nhits);
	nblocks += nserved;
	counters->cached += nhits;
	if (visit->lookup || visit->found.tids)
		counters->fetched += nblocks;
	else if (nblocks > 0)
	{
		counters->scanned += nblocks;
		counters->passes += (double) nblocks / scans_pages(visit->source->scans);
	}
}

static void
close_heap(Visit *visit)
{
	if (visit->scan == NULL)
		return;
	if (visit->scanner)
		close_scanners(visit);
	if (visit->lookup)
		end_lookup(visit->lookup);
	if ((visit->lookup || visit->found.tids) && !must_stop(visit->process))
		warm_for_scan(visit->process, visit->scan, visit->heap, visit->cost,
					  !visit->has_read);
	table_close(visit->heap, NoLock);
	end_pipeline(visit->outer);
	visit->has_read |= visit->scanner != NULL;
	visit->scan = NULL;
	visit->scanner = NULL;
	visit->cached = NULL;
	visit->cost = 0;
	visit->lookup = NULL;
	visit->found = (TidList){NULL};
}

/* A batch has rows of one mark.  A sample must not read more than its pages to fill. */
static void
read_blocks(Visit *visit, BlockNumber first, BlockNumber end, int mark)
{
	Assert(visit->outlet != NULL);
	if (mark != visit->outlet->mark)
		flush_scanner(visit->scanner);
	visit->outlet->mark = mark;
	if (visit->cached)
		scan_through_cache(visit->cached, first, end,
						   visit->source->sample.nparts == 0);
	else
		for (; first < end && !must_stop(visit->process); first++)
			scan_page(visit->scanner, first);
}

static void
read_planned(Visit *visit, const Range *range)
{
	int fringe = visit->source->sample.fringe;
	int64 end = Min((int64) range->end + fringe, visit->scan->nblocks);

	if (visit->found.tids)
	{
		int first = first_tid_from(visit->found, range->first);

		scan_tids(visit->scanner, visit->found.tids + first,
				  first_tid_from(visit->found, range->end) - first);
		return;
	}
	for (int64 block = Max((int64) range->first - fringe, 0), after; block < end;
		 block = after)
	{
		after = block == range->first ? range->end : block + 1;
		read_blocks(visit, (BlockNumber) block, (BlockNumber) after,
					page_mark(range, fringe, block));
	}
}

static void
read_range(Visit *visit, const Range *range, int nprocesses)
{
	int nshares =
		nprocesses == 1 ? 1 : Min(range->count, SHARES_PER_PROCESS * nprocesses);

	if (visit->access.kind == ACCESS_PLANNED)
		read_planned(visit, range);
	else if (visit->lookup && range->number < nshares)
		look_up_share(visit->lookup, range->number, nshares, visit->scanner);
}

/* The fewest keys come first, so that they set the price for the others to beat. */
static Visit
make_visit(Process *process, const StreamSource *source, const List *sieves, Sink *sink)
{
	Visit visit = {.process = process, .source = source, .sink = sink};
	List *promised = NIL;
	ListCell *lc;

	foreach(lc, sieves)
	{
		List **list =
			((Sieve *) lfirst(lc))->keys->is_promised ? &promised : &visit.sieves;

		*list = lappend(*list, lfirst(lc));
	}
	list_sort(visit.sieves, compare_sizes);
	visit.sieves = list_concat(visit.sieves, promised);
	return visit;
}

void
scan_heaps(Process *process, const StreamSource *source, List *sieves, Sink *sink)
{
	int count;
	Range *ranges = list_ranges(source, process->team.size, &count);
	SharedWord *choices = team_words(&process->team, list_length(source->scans));
	Tasks *tasks = begin_tasks(process, count);
	Visit visit = make_visit(process, source, sieves, sink);

	visit.spans = source->spans;
	visit.top = source->top;
	while (tasks_claim(tasks))
	{
		const Range *range = &ranges[tasks->current];

		if (visit.scan != list_nth(source->scans, range->scan))
		{
			close_heap(&visit);
			open_heap(&visit, list_nth(source->scans, range->scan));
			agree_on_access(&visit, &choices[range->scan]);
			begin_reading(&visit);
		}
		read_range(&visit, range, process->team.size);
	}
	close_heap(&visit);
	pfree(ranges);
	process->progress.steps++;
	tasks->current = 0;
}

/* Not collective.  Every process that does it gets the same rows in the same order. */
void
scan_heaps_alone(Process *process, const StreamSource *source, List *sieves, Sink *sink)
{
	Visit visit = make_visit(process, source, sieves, sink);
	ListCell *lc;

	foreach(lc, source->scans)
	{
		open_heap(&visit, lfirst(lc));
		if (process->team.size == 1)
			choose_access(&visit);
		else
			visit.access = (Access){{.kind = ACCESS_PLANNED}};
		begin_reading(&visit);
		read_range(&visit, &(Range){.end = visit.scan->nblocks, .count = 1}, 1);
		close_heap(&visit);
	}
}
