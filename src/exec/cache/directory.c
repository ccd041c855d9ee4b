/*
 * directory.c
 *	  What a scan asks of the directory, each under its lock.
 *
 * A stripe or a slab is whole before it gets here.  It is given room, copied and linked
 * with no check for interrupts in between, and nothing is claimed while it is made.  So
 * a process that dies leaves nothing behind.  Of two that make the same, the later
 * gives its own up.
 */
#include "postgres.h"

#include <math.h>

#include "exec/cache/table.h"

/* With less, it is not worth reading a stripe to see whether that fits. */
#define LITTLE_ROOM ((Size) 32 * 1024)

/* NULL if it has no entry. */
static CachedTable *
lock_table(const Client *client, LWLockMode mode)
{
	LWLockAcquire(&cache_directory()->lock, mode);
	return table_at(*link_to(&client->key));
}

static void
unlock_directory(void)
{
	LWLockRelease(&cache_directory()->lock);
}

/* An entry always gets its little room, or its table's uses could not be counted. */
static bool
evict_for(const Client *client, bool for_entry)
{
	CachedTable *table = lock_table(client, LW_EXCLUSIVE);
	bool done = for_entry ? evict_below(INFINITY)
						  : table && evict_below(earlier_uses(table, client->attnums));

	unlock_directory();
	return done;
}

/* Nothing is evicted for room that a run will give back. */
static AreaPointer
find_room(const Client *client, Size size, bool for_entry)
{
	AreaPointer pointer;

	do
		CHECK_FOR_INTERRUPTS();
	while ((pointer = cache_allocate(size)) == AREA_NOWHERE && room_on_loan() < size &&
		   evict_for(client, for_entry));
	return pointer;
}

/* Otherwise each scan would make a slab anew that has never fitted. */
static Size
room_needed(const Client *client, const List *attnums)
{
	const CachedTable *table = lock_table(client, LW_SHARED);
	Size size = LITTLE_ROOM;
	ListCell *lc;

	foreach(lc, table ? attnums : NIL)
		size = Max(size, table->columns[lfirst_int(lc)].refused);
	unlock_directory();
	return size;
}

bool
may_find_room(const Client *client, const List *attnums)
{
	Size size = room_needed(client, attnums);
	AreaPointer pointer = find_room(client, size, false);

	if (pointer != AREA_NOWHERE)
		cache_free(pointer, size);
	return pointer != AREA_NOWHERE;
}

/* ------------------------------------------------------------------- tables */

/* What a pin keeps of them is the first to be evicted. */
static void
remove_other_versions(const TableKey *key)
{
	CachedTable *next;

	for (CachedTable *table = table_at(*bucket_of(key)); table; table = next)
	{
		next = table_at(table->next);
		if (table->key.database != key->database || table->key.relid != key->relid ||
			remove_table(table))
			continue;
		for (int attnum = 0; attnum <= table->key.natts; attnum++)
			table->columns[attnum].uses = 0;
	}
}

/* It takes the place of a smaller one, if there is one. */
static void
install_entry(const Client *client, AreaPointer pointer, int nstripes)
{
	CachedTable *table =
		memset(cache_address(pointer), 0, entry_size(client->key.natts, nstripes));
	CachedTable *old = lock_table(client, LW_EXCLUSIVE);
	AreaPointer *link;

	if (old == NULL)
		remove_other_versions(&client->key);
	link = link_to(&client->key);
	if (old && old->nstripes >= nstripes)
		cache_free(pointer, entry_size(client->key.natts, nstripes));
	else
	{
		if (old)
		{
			memcpy(table, old, entry_size(old->key.natts, old->nstripes));
			cache_free(*link, entry_size(old->key.natts, old->nstripes));
		}
		table->key = client->key;
		table->nstripes = nstripes;
		*link = pointer;
	}
	unlock_directory();
}

bool
enter_table(const Client *client, int nstripes)
{
	const CachedTable *table = lock_table(client, LW_SHARED);
	bool is_there = table && table->nstripes >= nstripes;
	int capacity = nstripes + nstripes / 4;
	AreaPointer pointer;

	unlock_directory();
	if (is_there)
		return true;
	pointer = find_room(client, entry_size(client->key.natts, capacity), true);
	if (pointer != AREA_NOWHERE)
		install_entry(client, pointer, capacity);
	return pointer != AREA_NOWHERE;
}

void
count_use(const Client *client)
{
	CachedTable *table = lock_table(client, LW_EXCLUSIVE);

	if (client->is_first)
		age_uses();
	if (table)
		note_use(table, client->attnums);
	unlock_directory();
}

void
count_hits(const Client *client, int64 hits)
{
	CachedTable *table = lock_table(client, LW_EXCLUSIVE);
	ListCell *lc;

	foreach(lc, table ? client->attnums : NIL)
		table->columns[lfirst_int(lc)].hits += hits;
	unlock_directory();
}

/* Of the column that has the fewest. */
int64
count_held_blocks(const Client *client)
{
	const CachedTable *table = lock_table(client, LW_SHARED);
	int64 blocks = table ? table->columns[WHOLE_STRIPES].blocks : 0;
	ListCell *lc;

	foreach(lc, table ? client->attnums : NIL)
		blocks = Min(blocks, table->columns[lfirst_int(lc)].blocks);
	unlock_directory();
	return blocks;
}

/* ------------------------------------------------------------------ stripes */

/* NULL if the entry has gone, or has been made anew by a shorter scan. */
static AreaPointer *
place_of(CachedTable *table, int number)
{
	return table && number < table->nstripes ? &table_stripes(table)[number] : NULL;
}

Stripe *
pin_stripe(const Client *client, int number, const Slab **slabs)
{
	const AreaPointer *place = place_of(lock_table(client, LW_SHARED), number);
	Stripe *stripe = place && *place != AREA_NOWHERE ? cache_address(*place) : NULL;
	ListCell *lc;

	set_pin(client->lease, stripe ? &stripe->pins : NULL);
	foreach(lc, client->attnums)
	{
		AreaPointer slab = stripe ? stripe->slabs[lfirst_int(lc) - 1] : AREA_NOWHERE;

		slabs[foreach_current_index(lc)] =
			slab == AREA_NOWHERE ? NULL : cache_address(slab);
	}
	unlock_directory();
	return stripe;
}

static AreaPointer
copy_in(const Client *client, const void *data, Size size)
{
	AreaPointer pointer = find_room(client, size, false);

	if (pointer != AREA_NOWHERE)
		memcpy(cache_address(pointer), data, size);
	return pointer;
}

/* Pins it.  *is_added is false if another process was sooner. */
bool
add_stripe(const Client *client, int number, const Stripe *stripe, bool *is_added)
{
	Size size = stripe_size(client->key.natts);
	AreaPointer pointer = copy_in(client, stripe, size);
	CachedTable *table;
	AreaPointer *place;
	Stripe *copy;

	if (pointer == AREA_NOWHERE)
		return *is_added = false;
	copy = cache_address(pointer);
	pg_atomic_init_u32(&copy->pins, 0);
	SpinLockInit(&copy->mutex);
	table = lock_table(client, LW_EXCLUSIVE);
	place = place_of(table, number);
	*is_added = place && *place == AREA_NOWHERE;
	if (*is_added)
	{
		*place = pointer;
		note_addition(table, number, WHOLE_STRIPES, size);
		set_pin(client->lease, &copy->pins);
	}
	else
		cache_free(pointer, size);
	unlock_directory();
	race_point("stripe added");
	return place != NULL;
}

/* The stripe must be pinned, which also keeps its table. */
bool
add_slab(const Client *client, int number, int attnum, const Slab *slab)
{
	AreaPointer pointer = copy_in(client, slab, slab->size);
	CachedTable *table = lock_table(client, LW_EXCLUSIVE);
	Stripe *stripe = cache_address(table_stripes(table)[number]);

	table->columns[attnum].refused = pointer == AREA_NOWHERE ? slab->size : 0;
	if (pointer != AREA_NOWHERE && stripe->slabs[attnum - 1] == AREA_NOWHERE)
	{
		stripe->slabs[attnum - 1] = pointer;
		note_addition(table, number, attnum, slab->size);
	}
	else if (pointer != AREA_NOWHERE)
		cache_free(pointer, slab->size);
	unlock_directory();
	return pointer != AREA_NOWHERE;
}

void
drop_stripe(const Client *client, int number)
{
	CachedTable *table = lock_table(client, LW_EXCLUSIVE);

	set_pin(client->lease, NULL);
	if (place_of(table, number))
		remove_from_stripe(table, number, WHOLE_STRIPES);
	unlock_directory();
}

void
drop_stripes_past(const Client *client, BlockNumber nblocks)
{
	CachedTable *table = lock_table(client, LW_EXCLUSIVE);

	for (int number = (int) (nblocks / STRIPE_PAGES); place_of(table, number); number++)
	{
		AreaPointer stripe = *place_of(table, number);

		if (stripe != AREA_NOWHERE &&
			(int64) number * STRIPE_PAGES + ((Stripe *) cache_address(stripe))->npages >
				nblocks)
			remove_from_stripe(table, number, WHOLE_STRIPES);
	}
	unlock_directory();
}
