/*
 * cached.c
 *	  Reads a heap from the column cache, and from its pages where that cannot serve.
 *
 * Rows come in the heap's order either way.  Those of the cache go a window at a time
 * through the checks (winnow.c), and only what passes is decoded, into full batches.
 */
#include "postgres.h"

#include "optimizer/cost.h"
#include "pgstat.h"
#include "utils/rel.h"

#include "exec/scan/access.h"
#include "exec/scan/winnow.h"
#include "machine/cost.h"

#define CLEAR_GAIN 1.5

struct CachedScanner
{
	Process *process;
	Outlet *outlet;
	Scanner *scanner;
	CacheReader *reader;
	Winnower *winnower;
	List *outputs; /* the positions that the targets use */
	int64 nblocks; /* that came from the cache */
	int64 nhits;   /* ... and were there before */
};

/* NULL if the cache cannot serve the heap. */
CachedScanner *
open_cached_scanner(Process *process, Outlet *outlet, Scanner *scanner, bool is_first)
{
	const HeapScan *scan = outlet->scan;
	CacheReader *reader =
		open_cache(outlet->heap, scan->nblocks, scan->tuples, scan->attnums, is_first);
	CachedScanner *cached;

	if (reader == NULL)
		return NULL;
	cached = palloc(sizeof(CachedScanner));
	*cached = (CachedScanner){.process = process,
							  .outlet = outlet,
							  .scanner = scanner,
							  .reader = reader,
							  .winnower = make_winnower(outlet),
							  .outputs = position_list(expr_positions(scan->targets))};
	return cached;
}

void
close_cached_scanner(CachedScanner *cached, int64 *nblocks, int64 *nhits)
{
	close_cache(cached->reader, cached->nhits);
	*nblocks = cached->nblocks;
	*nhits = cached->nhits;
}

static void
serve_window(CachedScanner *cached, int first, int nrows)
{
	const int *rows;
	int count = winnow(cached->winnower, first, nrows, &rows);

	for (int done = 0; done < count && !must_stop(cached->process); done += BATCH_ROWS)
		sink_put(cached->outlet->next,
				 decode_rows(cached->winnower, cached->outputs, rows + done,
							 Min(count - done, BATCH_ROWS)));
	if (pgstat_should_count_relation(cached->outlet->heap))
		tuples_returned(cached->outlet->heap) += nrows;
	if (cached->process->trial)
		trial_spend(cached->process->trial, scan_cost(0, nrows, 1));
}

/* Where the run may end early, a window is no more than a batch. */
static void
serve_pages(CachedScanner *cached, const StripeView *stripe, int page, int end)
{
	Process *process = cached->process;
	int window =
		process->appetite.cut > 0 || (process->appetite.quota && !process->trial)
			? BATCH_ROWS
			: WINDOW_ROWS;
	int last = (int) stripe->first_rows[end];

	note_kernel(KERNEL_CACHED_SCAN);
	flush_scanner(cached->scanner);
	winnow_stripe(cached->winnower, stripe);
	for (int row = (int) stripe->first_rows[page]; row < last && !must_stop(process);
		 row += window)
		serve_window(cached, row, Min(last - row, window));
	cached->nblocks += end - page;
	cached->nhits += stripe->is_new ? 0 : end - page;
}

/* Returns the block at which it stopped, which is no later than the stripe's end. */
static BlockNumber
scan_stripe(CachedScanner *cached, const StripeView *stripe, BlockNumber block,
			BlockNumber end)
{
	int page = (int) (block - stripe->first);
	int limit = (int) Min(end - stripe->first, STRIPE_PAGES);

	while (page < limit && !must_stop(cached->process))
	{
		int after = page;

		while (after < limit && has_page(&stripe->served, after))
			after++;
		if (after > page)
			serve_pages(cached, stripe, page, after);
		else
			scan_page(cached->scanner, stripe->first + after++);
		page = after;
	}
	return stripe->first + page;
}

void
scan_through_cache(CachedScanner *cached, BlockNumber block, BlockNumber end,
				   bool may_fill)
{
	while (block < end && !must_stop(cached->process))
		block = scan_stripe(cached, read_stripe(cached->reader, block, may_fill), block,
							end);
}

/*
 * This process has chosen an index, at that cost to all.  If a scan would be clearly
 * sooner from the cache, that must be filled, or the choice would never change.
 */
void
warm_for_scan(const Process *process, const HeapScan *scan, Relation heap, Cost cost,
			  bool is_first)
{
	const Team *team = &process->team;
	CacheReader *reader;

	if (!scan->uses_cache || !enable_seqscan || scan->cached >= scan->all_visible ||
		cost < CLEAR_GAIN * scan_cost(scan->nblocks, scan->tuples, scan->all_visible))
		return;
	reader = open_cache(heap, scan->nblocks, scan->tuples, scan->attnums, is_first);
	if (reader == NULL)
		return;
	warm_cache(reader, scan->nblocks / team->size * team->process, cost / team->size);
	close_cache(reader, 0);
}
