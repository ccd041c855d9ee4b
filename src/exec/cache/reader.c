/*
 * reader.c
 *	  Takes a scan through a heap's stripes, and fills those that the cache lacks.
 */
#include "postgres.h"

#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "exec/cache/stripe.h"

struct CacheReader
{
	Client client;
	Pager *pager;
	Buffer map;
	bool is_refused; /* room, so that it fills no more */
	MemoryContext scratch;

	int number; /* of the stripe in view, or -1 */
	Stripe *stripe;
	StripeView view;
};

static bool
begin_client(Relation heap, const List *attnums, Client *client)
{
	*client = (Client){.lease = begin_lease(),
					   .natts = RelationGetDescr(heap)->natts,
					   .attnums = attnums};
	if (client->lease == NULL)
		return false;
	if (heap_is_cacheable(heap) && identify_table(RelationGetRelid(heap), &client->key))
		return true;
	end_lease(client->lease);
	return false;
}

bool
probe_cache(Relation heap, BlockNumber nblocks, const List *attnums, double *share)
{
	Client client;

	if (nblocks == 0 || !begin_client(heap, attnums, &client))
		return false;
	*share = Min((double) count_held_blocks(&client) / nblocks, 1);
	end_lease(client.lease);
	return true;
}

CacheReader *
open_cache(Relation heap, BlockNumber nblocks, const List *attnums)
{
	CacheReader *reader;
	Client client;

	if (GetActiveSnapshot()->snapshot_type != SNAPSHOT_MVCC ||
		!begin_client(heap, attnums, &client))
		return NULL;
	if (!enter_table(&client, (int) ((nblocks - 1) / STRIPE_PAGES + 1)))
	{
		end_lease(client.lease);
		return NULL;
	}
	reader = palloc(sizeof(CacheReader));
	*reader = (CacheReader){
		.client = client,
		.pager = make_pager(heap, nblocks),
		.scratch = AllocSetContextCreate(CurrentMemoryContext, "dsquery stripe",
										 ALLOCSET_DEFAULT_SIZES),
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

/* False if room was refused. */
static bool
fill_stripe(CacheReader *reader, const MapReading *map)
{
	const Client *client = &reader->client;
	List *attnums = lacking_attributes(reader);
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
	return fits;
}

static void
fill_if_due(CacheReader *reader, MapReading map)
{
	MemoryContext old;

	if (reader->stripe && is_worn_out(reader->stripe, &map))
	{
		drop_stripe(&reader->client, reader->number);
		map = look_at_stripe(reader);
	}
	if (has_all_slabs(reader) || count_pages(map.visible) == 0 || reader->is_refused)
		return;
	old = MemoryContextSwitchTo(reader->scratch);
	reader->is_refused = !may_find_room(&reader->client) || !fill_stripe(reader, &map);
	MemoryContextSwitchTo(old);
	MemoryContextReset(reader->scratch);
	look_at_stripe(reader);
	reader->view.is_new = true;
}

const StripeView *
read_stripe(CacheReader *reader, BlockNumber block, bool may_fill)
{
	MapReading map;

	if (block == 0)
		count_use(&reader->client);
	if (block / STRIPE_PAGES == reader->number)
		return &reader->view;
	reader->number = (int) (block / STRIPE_PAGES);
	reader->view.first = block - block % STRIPE_PAGES;
	reader->view.is_new = false;
	map = look_at_stripe(reader);
	if (may_fill && block == reader->view.first)
		fill_if_due(reader, map);
	return &reader->view;
}
