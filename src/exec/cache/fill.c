/*
 * fill.c
 *	  Reads a stripe's pages into slabs, in private memory.
 *
 * It takes every tuple of a page that is marked all-visible, whatever the snapshot.
 * Whether a scan may use those is for vouch.c to say, also of the scan that read them.
 */
#include "postgres.h"

#include "utils/rel.h"

#include "exec/cache/stripe.h"
#include "exec/heap/deform.h"

typedef struct Filler
{
	Pager *pager;
	Deformer *deformer;
	List *builders;
} Filler;

static Filler
begin_filling(Pager *pager, const List *attnums)
{
	TupleDesc descriptor = RelationGetDescr(pager->relation);
	Filler filler = {pager, make_deformer(descriptor, attnums), NIL};
	ListCell *lc;

	foreach(lc, attnums)
		filler.builders =
			lappend(filler.builders, begin_slab(descriptor, lfirst_int(lc)));
	return filler;
}

static void
append_batch(Filler *filler)
{
	Pager *pager = filler->pager;
	Batch *batch = deformer_begin(filler->deformer, pager->tuples, pager->ntuples);
	int rows[BATCH_ROWS];
	ListCell *lc;

	select_all(rows, batch->nrows);
	deform(filler->deformer, batch->ncolumns, rows, batch->nrows);
	foreach(lc, batch->nrows > 0 ? filler->builders : NIL)
		slab_append(lfirst(lc), &batch->columns[foreach_current_index(lc)],
					batch->nrows);
	pager_end_batch(pager);
}

static void
skip_rows(Filler *filler, int count)
{
	ListCell *lc;

	if (count == 0)
		return;
	append_batch(filler);
	foreach(lc, filler->builders)
		slab_skip(lfirst(lc), count);
}

static void
end_filling(Filler *filler, Slab **slabs)
{
	ListCell *lc;

	append_batch(filler);
	foreach(lc, filler->builders)
		slabs[foreach_current_index(lc)] = finish_slab(lfirst(lc));
	race_point("slabs made");
}

/* Each tuple will be read far into, so all of the page is wanted. */
static void
prefetch_page(const char *page)
{
	for (int offset = 0; offset < BLCKSZ; offset += 64)
		__builtin_prefetch(page + offset, 0, 2);
}

static Buffer
lock_block(Filler *filler, BlockNumber block)
{
	Buffer buffer;

	if (pager_is_full(filler->pager))
		append_batch(filler);
	buffer = hold_block(filler->pager, block, filler->pager->strategy);
	prefetch_page(BufferGetPage(buffer));
	LockBuffer(buffer, BUFFER_LOCK_SHARE);
	return buffer;
}

/* Returns how many rows it has taken. */
static int
take_new_page(Filler *filler, Stripe *stripe, BlockNumber first, int page)
{
	Buffer buffer = lock_block(filler, first + page);
	int before = filler->pager->ntuples;

	if (PageIsAllVisible(BufferGetPage(buffer)))
	{
		add_page(&stripe->held, page);
		stripe->page_lsns[page] = BufferGetLSNAtomic(buffer);
		collect_all_tuples(filler->pager, BufferGetPage(buffer));
	}
	LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
	return filler->pager->ntuples - before;
}

Stripe *
make_stripe(Pager *pager, BlockNumber first, const MapReading *map, const List *attnums,
			Slab **slabs)
{
	Stripe *stripe = palloc0(stripe_size(RelationGetDescr(pager->relation)->natts));
	Filler filler = begin_filling(pager, attnums);

	for (int page = 0; page < STRIPE_PAGES; page++)
		stripe->first_rows[page + 1] =
			stripe->first_rows[page] +
			(has_page(&map->visible, page) ? take_new_page(&filler, stripe, first, page)
										   : 0);
	end_filling(&filler, slabs);
	stripe->checked = map->lsns;
	stripe->npages = count_pages(stripe->held);
	return stripe;
}

static bool
take_page_again(Filler *filler, const Stripe *stripe, BlockNumber first, int page)
{
	Buffer buffer = lock_block(filler, first + page);
	bool is_unchanged = page_is_unchanged(stripe, page, buffer);

	if (is_unchanged)
		collect_all_tuples(filler->pager, BufferGetPage(buffer));
	LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
	return is_unchanged;
}

/* A page that cannot give the rows that it once gave is lost for all columns. */
void
make_slabs(Stripe *stripe, Pager *pager, BlockNumber first, const MapReading *map,
		   const List *attnums, Slab **slabs)
{
	PageSet wanted = common_pages(held_pages(stripe), map->visible);
	PageSet lost = {0};
	Filler filler = begin_filling(pager, attnums);

	for (int page = 0; page < STRIPE_PAGES; page++)
	{
		if (has_page(&wanted, page) && take_page_again(&filler, stripe, first, page))
			continue;
		add_page(&lost, page);
		skip_rows(&filler,
				  (int) (stripe->first_rows[page + 1] - stripe->first_rows[page]));
	}
	end_filling(&filler, slabs);
	forget_pages(stripe, lost);
}
