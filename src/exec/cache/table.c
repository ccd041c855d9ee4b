/*
 * table.c
 *	  Finds a table's entry, keeps its accounts, and frees what it holds.
 */
#include "postgres.h"

#include "common/hashfn.h"

#include "exec/cache/table.h"

/* All versions of a table share one. */
AreaPointer *
bucket_of(const TableKey *key)
{
	uint32 hash = hash_combine(murmurhash32(key->database), murmurhash32(key->relid));

	return &cache_directory()->buckets[hash % NUMBER_OF_BUCKETS];
}

AreaPointer *
link_to(const TableKey *key)
{
	AreaPointer *link = bucket_of(key);

	while (*link != AREA_NOWHERE &&
		   memcmp(&table_at(*link)->key, key, sizeof(TableKey)) != 0)
		link = &table_at(*link)->next;
	return link;
}

void
note_addition(CachedTable *table, int number, int attnum, Size size)
{
	const Stripe *stripe = cache_address(table_stripes(table)[number]);
	CachedColumn *column = &table->columns[attnum];

	column->end = Max(column->end, number + 1);
	column->blocks += stripe->npages;
	column->bytes += (int64) room_for(size);
}

static void
free_part(CachedColumn *column, const Stripe *stripe, AreaPointer *pointer, Size size)
{
	column->blocks -= stripe->npages;
	column->bytes -= (int64) room_for(size);
	cache_free(*pointer, size);
	*pointer = AREA_NOWHERE;
}

static bool
free_slab(CachedTable *table, Stripe *stripe, int attnum)
{
	AreaPointer *slab = &stripe->slabs[attnum - 1];

	if (*slab == AREA_NOWHERE)
		return false;
	free_part(&table->columns[attnum], stripe, slab,
			  ((Slab *) cache_address(*slab))->size);
	return true;
}

static bool
holds(CachedTable *table, int number, int attnum)
{
	AreaPointer stripe = table_stripes(table)[number];

	return stripe != AREA_NOWHERE &&
		   (attnum == WHOLE_STRIPES ||
			((Stripe *) cache_address(stripe))->slabs[attnum - 1] != AREA_NOWHERE);
}

/* Pins are taken under the lock, so there can be no new one. */
bool
remove_from_stripe(CachedTable *table, int number, int attnum)
{
	AreaPointer *pointer = &table_stripes(table)[number];
	Stripe *stripe = holds(table, number, attnum) ? cache_address(*pointer) : NULL;

	if (stripe == NULL || pg_atomic_fetch_add_u32(&stripe->pins, 0) > 0)
		return false;
	if (attnum != WHOLE_STRIPES)
		return free_slab(table, stripe, attnum);
	for (int other = 1; other <= table->key.natts; other++)
		free_slab(table, stripe, other);
	free_part(&table->columns[WHOLE_STRIPES], stripe, pointer,
			  stripe_size(table->key.natts));
	return true;
}

/* Columns shrink from the same end, as a stripe serves only with all that are read. */
bool
remove_last(CachedTable *table, int attnum)
{
	CachedColumn *column = &table->columns[attnum];

	while (column->end > 0 && !holds(table, column->end - 1, attnum))
		column->end--;
	for (int number = column->end - 1; number >= 0; number--)
		if (remove_from_stripe(table, number, attnum))
			return true;
	return false;
}

bool
remove_table(CachedTable *table)
{
	AreaPointer *link = link_to(&table->key);
	AreaPointer self = *link;

	for (int number = 0; number < table->nstripes; number++)
		remove_from_stripe(table, number, WHOLE_STRIPES);
	if (table->columns[WHOLE_STRIPES].bytes > 0)
		return false;
	*link = table->next;
	cache_free(self, entry_size(table->key.natts, table->nstripes));
	return true;
}
