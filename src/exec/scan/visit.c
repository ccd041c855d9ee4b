/*
 * visit.c
 *	  Reads each heap of a leaf in the way that was chosen, and shares the work out.
 *
 * Tasks are the heap's ranges of blocks.  With an index, the first few stand for shares
 * of the keys.
 */
#include "postgres.h"

#include "access/table.h"
#include "optimizer/cost.h"
#include "pgstat.h"
#include "utils/rel.h"

#include "exec/scan/visit.h"
#include "machine/cost.h"

/* A worker is slow at first, so its shares must be small. */
#define SHARES_PER_PROCESS 32

/* Each process searches for spans itself, and perhaps in vain. */
#define SPANS_SHARE 0.25

static void
begin_planned(Visit *visit)
{
	Cost cost = planned_cost(visit->scan);
	const Trial *trial = visit->process->trial;
	Cost ceiling = SPANS_SHARE * cost + (enable_seqscan ? 0 : disable_cost);

	if (visit->spans && visit->source->sample.nparts == 0)
		visit->found = search_spans(visit->scan, visit->heap, visit->spans,
									trial ? Min(ceiling, trial->budget) : ceiling);
	if (visit->spans && visit->found.tids)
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

static int
compare_sizes(const ListCell *a, const ListCell *b)
{
	const KeySet *left = ((Sieve *) lfirst(a))->keys;
	const KeySet *right = ((Sieve *) lfirst(b))->keys;

	return (left->npairs > right->npairs) - (left->npairs < right->npairs);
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
