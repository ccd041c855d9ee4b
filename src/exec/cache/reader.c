/*
 * reader.c
 *	  Takes a scan through a heap's stripes, and fills those that the cache lacks.
 *
 * To fill all at once would make a selective query three times as slow, and it may
 * never come again.  So a reader has a credit, which grows by a share of what each
 * stripe would cost from the heap, and by most of what the cache has saved.  It fills
 * while that lasts, and a large table is whole after a few scans.
 */
#include "postgres.h"

#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "exec/cache/stripe.h"
#include "machine/cost.h"

#define FILLING_SHARE 0.3
#define SHARE_OF_SAVINGS 0.7

/* Most stripes are made in the one block, whose pages are thus touched just once. */
#define SCRATCH_SIZE ((Size) 4 * 1024 * 1024)

/* A column takes up to 1MB while it is made, even if it takes none in its tuples. */
#define COLUMNS_PER_PASS 16

/* Each pass walks the tuples from their start. */
#define MAX_FILLED_COLUMNS 256

struct CacheReader
{
	Client client;
	Pager *pager;
	Buffer map;
	BlockNumber nblocks;
	double density; /* tuples on a page */
	Cost credit;
	bool is_refused;	   /* room, so that it fills no more */
	MemoryContext scratch; /* NULL until it fills */

	int number; /* of the stripe in view, or -1 */
	Stripe *stripe;
	StripeView view;
};

static int
count_stripes(BlockNumber nblocks)
{
	return (int) ((nblocks - 1) / STRIPE_PAGES + 1);
}

static bool
begin_client(Relation heap, BlockNumber nblocks, const List *attnums, Client *client)
{
	*client = (Client){.lease = nblocks > 0 ? begin_lease() : NULL, .attnums = attnums};
	if (client->lease == NULL)
		return false;
	if (heap_is_cacheable(heap, &client->key))
		return true;
	end_lease(client->lease);
	return false;
}

bool
probe_cache(Relation heap, BlockNumber nblocks, const List *attnums, double *share)
{
	Client client;

	if (!begin_client(heap, nblocks, attnums, &client))
		return false;
	*share = Min((double) count_held_blocks(&client) / nblocks, 1);
	end_lease(client.lease);
	return true;
}

CacheReader *
open_cache(Relation heap, BlockNumber nblocks, double ntuples, const List *attnums,
		   bool is_first)
{
	CacheReader *reader;
	Client client;

	if (GetActiveSnapshot()->snapshot_type != SNAPSHOT_MVCC ||
		!begin_client(heap, nblocks, attnums, &client))
		return NULL;
	if (!enter_table(&client, count_stripes(nblocks)))
	{
		end_lease(client.lease);
		return NULL;
	}

	/* A vacuum may have cut the heap short, or our figure may be old. */
	if (count_held_blocks(&client) > nblocks)
		drop_stripes_past(&client, RelationGetNumberOfBlocks(heap));
	client.is_first = is_first;
	reader = palloc(sizeof(CacheReader));
	*reader =
		(CacheReader){.client = client,
					  .pager = make_pager(heap, nblocks),
					  .nblocks = nblocks,
					  .density = ntuples / nblocks,
					  .is_refused = list_length(attnums) > MAX_FILLED_COLUMNS,
					  .number = -1,
					  .view.slabs = palloc(sizeof(Slab *) * list_length(attnums))};
	return reader;
}

void
close_cache(CacheReader *reader, int64 hits)
{
	if (hits > 0)
		count_hits(&reader->client, hits);
	if (BufferIsValid(reader->map))
		ReleaseBuffer(reader->map);
	end_lease(reader->client.lease);
}

static List *
lacking_attributes(const CacheReader *reader)
{
	List *attnums = NIL;
	ListCell *lc;

	foreach(lc, reader->client.attnums)
		if (reader->view.slabs[foreach_current_index(lc)] == NULL)
			attnums = lappend_int(attnums, lfirst_int(lc));
	return attnums;
}

static bool
has_all_slabs(const CacheReader *reader)
{
	for (int i = 0; i < list_length(reader->client.attnums); i++)
		if (reader->view.slabs[i] == NULL)
			return false;
	return reader->stripe != NULL;
}

/* Returns what the map says afterwards. */
static MapReading
look_at_stripe(CacheReader *reader)
{
	StripeView *view = &reader->view;
	MapReading map;

	view->visit++;
	reader->stripe = pin_stripe(&reader->client, reader->number, view->slabs);
	map = read_map(reader->pager->relation, view->first, &reader->map);
	view->served = (PageSet){0};
	if (has_all_slabs(reader))
	{
		view->served =
			vouch_for_pages(reader->stripe, reader->pager, view->first, &map);
		view->first_rows = reader->stripe->first_rows;
	}
	return map;
}

/*
 * Pages that have become all-visible since the stripe was made are read from the heap,
 * until that has cost as much as to make it anew.
 */
static bool
is_worn_out(Stripe *stripe, const MapReading *map)
{
	int nvisible = count_pages(map->visible);
	int nheld = count_pages(common_pages(held_pages(stripe), map->visible));
	int64 missed;

	SpinLockAcquire(&stripe->mutex);
	missed = stripe->missed += nvisible - nheld;
	SpinLockRelease(&stripe->mutex);
	return nheld < nvisible && missed >= nheld;
}

/* Of reading so many pages from the heap. */
static Cost
reading_cost(const CacheReader *reader, double npages)
{
	return scan_cost(npages, npages * reader->density, 0);
}

static void
pay_for_slabs(CacheReader *reader, const List *attnums, Slab *const *slabs)
{
	if (attnums != NIL)
		reader->credit -= stepping_cost((double) slabs[0]->nrows * llast_int(attnums));
	for (int i = 0; i < list_length(attnums); i++)
		reader->credit -= fill_cost(slabs[i]->nrows, slabs[i]->form == SLAB_WORDS,
									(double) slabs[i]->size);
}

/* False if room was refused. */
static bool
fill_columns(CacheReader *reader, const MapReading *map, const List *attnums)
{
	const Client *client = &reader->client;
	Slab **slabs = palloc(sizeof(Slab *) * list_length(attnums));
	BlockNumber first = reader->view.first;
	bool fits = true;
	bool is_ours = true;

	if (reader->stripe)
		make_slabs(reader->stripe, reader->pager, first, map, attnums, slabs);
	else
		fits = add_stripe(client, reader->number,
						  make_stripe(reader->pager, first, map, attnums, slabs),
						  &is_ours);
	for (int i = 0; fits && is_ours && i < list_length(attnums); i++)
		fits = add_slab(client, reader->number, list_nth_int(attnums, i), slabs[i]);
	pay_for_slabs(reader, attnums, slabs);
	return fits;
}

/* Adds some of the columns that the stripe lacks.  Returns how many it has left. */
static int
fill_in_one_pass(CacheReader *reader, const MapReading *map)
{
	MemoryContext old = MemoryContextSwitchTo(reader->scratch);
	List *attnums = lacking_attributes(reader);
	int nleft = Max(list_length(attnums) - COLUMNS_PER_PASS, 0);

	reader->is_refused =
		!may_find_room(&reader->client, attnums) ||
		!fill_columns(reader, map, list_truncate(attnums, COLUMNS_PER_PASS));
	MemoryContextSwitchTo(old);
	MemoryContextReset(reader->scratch);
	return nleft;
}

static void
fill_if_due(CacheReader *reader, MapReading map)
{
	int nleft;

	if (reader->stripe && is_worn_out(reader->stripe, &map))
	{
		drop_stripe(&reader->client, reader->number);
		map = look_at_stripe(reader);
	}
	if (has_all_slabs(reader) || count_pages(map.visible) == 0)
		return;
	if (reader->scratch == NULL)
		reader->scratch =
			GenerationContextCreate(GetMemoryChunkContext(reader), "dsquery stripe",
									SCRATCH_SIZE, SCRATCH_SIZE, SCRATCH_SIZE);
	do
	{
		nleft = fill_in_one_pass(reader, &map);
		map = look_at_stripe(reader);
	} while (nleft > 0 && reader->stripe && !reader->is_refused);
	reader->view.is_new = true;
}

static void
go_to_stripe(CacheReader *reader, int number, bool may_fill)
{
	MapReading map;

	reader->number = number;
	reader->view.first = (BlockNumber) number * STRIPE_PAGES;
	reader->view.is_new = false;
	map = look_at_stripe(reader);
	if (may_fill && reader->credit >= 0 && !reader->is_refused)
		fill_if_due(reader, map);
}

const StripeView *
read_stripe(CacheReader *reader, BlockNumber block, bool may_fill)
{
	const StripeView *view = &reader->view;
	int nsaved;

	if (block == 0)
		count_use(&reader->client);
	if (block / STRIPE_PAGES == reader->number)
		return view;
	may_fill &= block % STRIPE_PAGES == 0;
	go_to_stripe(reader, (int) (block / STRIPE_PAGES), may_fill);
	nsaved = view->is_new ? 0 : count_pages(view->served);
	if (may_fill)
		reader->credit += FILLING_SHARE * reading_cost(reader, STRIPE_PAGES) +
						  SHARE_OF_SAVINGS * reading_cost(reader, nsaved);
	return view;
}

/* Here the pages are read for the cache alone.  To look at a stripe costs about one. */
void
warm_cache(CacheReader *reader, BlockNumber block, Cost cost)
{
	int nstripes = count_stripes(reader->nblocks);
	Cost of_stripe = reading_cost(reader, STRIPE_PAGES);

	count_use(&reader->client);
	reader->credit = FILLING_SHARE * cost - of_stripe;
	for (int i = 0; i < nstripes && reader->credit >= 0 && !reader->is_refused; i++)
	{
		CHECK_FOR_INTERRUPTS();
		go_to_stripe(reader, (int) ((block / STRIPE_PAGES + i) % nstripes), true);
		reader->credit -= reader->view.is_new ? of_stripe : of_stripe / STRIPE_PAGES;
	}
}
