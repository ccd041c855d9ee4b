/*
 * stripe.h
 *	  What the cache notes of its tables, as the files of this folder see one another.
 */
#ifndef DSQUERY_EXEC_CACHE_STRIPE_H
#define DSQUERY_EXEC_CACHE_STRIPE_H

#include "access/xlogdefs.h"
#include "port/pg_bitutils.h"

#include "exec/cache/cache.h"
#include "exec/cache/memory.h"

/* See vouch.c. */
typedef struct TableKey
{
	Oid database;
	TransactionId database_version;
	Oid relid;
	Oid file;
	TransactionId version;
	int natts;
} TableKey;

/* A stripe's bits may lie on two pages of the visibility map. */
typedef struct MapLsns
{
	XLogRecPtr lsns[2];
} MapLsns;

/* What the visibility map says of a stripe. */
typedef struct MapReading
{
	MapLsns lsns;
	PageSet visible;
} MapReading;

typedef struct Stripe
{
	pg_atomic_uint32 pins; /* nothing of it is freed while there is one */

	slock_t mutex;	 /* for the next three */
	PageSet held;	 /* pages that have not been found changed; it only shrinks */
	MapLsns checked; /* under which those that are all-visible have been compared */
	int64 missed;	 /* all-visible pages that scans had to read from the heap */

	/* These never change. */
	int npages; /* that were held at first */
	XLogRecPtr page_lsns[STRIPE_PAGES];
	uint32 first_rows[STRIPE_PAGES + 1];

	AreaPointer slabs[FLEXIBLE_ARRAY_MEMBER]; /* by attnum - 1; the directory's */
} Stripe;

/* One process's dealings with the directory over one scan. */
typedef struct Client
{
	Lease *lease;
	TableKey key;
	const List *attnums;
	bool is_first; /* of the heaps that this process reads for its leaf */
} Client;

static inline void
add_page(PageSet *set, int page)
{
	set->words[page / 64] |= UINT64CONST(1) << page % 64;
}

static inline PageSet
common_pages(PageSet a, PageSet b)
{
	for (int i = 0; i < lengthof(a.words); i++)
		a.words[i] &= b.words[i];
	return a;
}

static inline PageSet
pages_except(PageSet a, PageSet b)
{
	for (int i = 0; i < lengthof(a.words); i++)
		a.words[i] &= ~b.words[i];
	return a;
}

static inline int
count_pages(PageSet set)
{
	return (int) pg_popcount((char *) set.words, sizeof(set.words));
}

static inline Size
stripe_size(int natts)
{
	return offsetof(Stripe, slabs) + sizeof(AreaPointer) * natts;
}

/*
 * A rendezvous variable, by which the tests hold a process up where others may race it.
 */
#define RACE_HOOK "dsquery cache race"

/* vouch.c */
extern void race_point(const char *name);
extern bool identify_table(Oid relid, TableKey *key);
extern bool heap_is_cacheable(Relation heap, TableKey *key);
extern MapReading read_map(Relation heap, BlockNumber first, Buffer *map);
extern bool page_is_unchanged(const Stripe *stripe, int page, Buffer buffer);
extern PageSet held_pages(Stripe *stripe);
extern void forget_pages(Stripe *stripe, PageSet changed);
extern PageSet vouch_for_pages(Stripe *stripe, Pager *pager, BlockNumber first,
							   const MapReading *map);

/*
 * fill.c.  Both make a slab for each attribute, in the current memory context, as the
 * first does its stripe.
 */
extern Stripe *make_stripe(Pager *pager, BlockNumber first, const MapReading *map,
						   const List *attnums, Slab **slabs);
extern void make_slabs(Stripe *stripe, Pager *pager, BlockNumber first,
					   const MapReading *map, const List *attnums, Slab **slabs);

/* directory.c.  The first makes sure of an entry, and is false if there is no room. */
extern bool enter_table(const Client *client, int nstripes);
extern void count_use(const Client *client);
extern void count_hits(const Client *client, int64 hits);
extern int64 count_held_blocks(const Client *client);

/* NULL if there is none.  So is each slab that it lacks. */
extern Stripe *pin_stripe(const Client *client, int number, const Slab **slabs);

/* These may evict.  The last two copy what they are given, and are false if refused. */
extern bool may_find_room(const Client *client, const List *attnums);
extern bool add_stripe(const Client *client, int number, const Stripe *stripe,
					   bool *is_added);
extern bool add_slab(const Client *client, int number, int attnum, const Slab *slab);

/* A stripe stays if another process has it pinned. */
extern void drop_stripe(const Client *client, int number);
extern void drop_stripes_past(const Client *client, BlockNumber nblocks);

#endif /* DSQUERY_EXEC_CACHE_STRIPE_H */
