/*
 * keyset.h
 *	  The keys that one label of a reducer has, in forms that are quick to ask.
 *
 * Whole numbers that lie close together get a bit for each value of their range.  Other
 * keys get a Bloom filter.  If they are few, they can also be listed.
 */
#ifndef DSQUERY_EXEC_SHUFFLE_KEYSET_H
#define DSQUERY_EXEC_SHUFFLE_KEYSET_H

#include "exec/shuffle/process.h"
#include "exec/vector/table.h"

/* The values from least to least + span. */
typedef struct KeyRange
{
	int64 least;
	uint64 span;
} KeyRange;

/* A set that is worked out only if a scan finds it worth the price. */
typedef struct KeySet KeySet;
typedef struct Promise Promise;
struct Promise
{
	Cost price;		  /* for each process that asks */
	SharedWord *kept; /* not 0 once any has; or NULL */
	void (*keep)(Promise *promise, KeySet *keys);
};

struct KeySet
{
	Process *process;
	const List *key; /* of Column */
	ReducerCounters *counters;
	MemoryContext context;
	double share;	  /* of the rows that it meets, so many should pass */
	bool nulls_match; /* if not, keys with a NULL are left out */
	bool is_promised;
	Promise *promise; /* NULL once it has been kept */

	/* Its keys are the first columns of that lane. */
	Shuffle *shuffle;
	int lane;
	int64 npairs;

	KeyRange range; /* of the first column's values */
	bool has_range;
	bool has_null;

	uint64 *words;		 /* NULL if any key may be in the set */
	bool is_bitmap;		 /* over the range; else a Bloom filter */
	int bits;			 /* of the index of a Bloom filter's word */
	PoolAddress address; /* of the words, if they are shared */

	bool is_listable;
	KeyTable *table; /* NULL until it is listed */
};

/* A key sets four bits of one word of a Bloom filter. */
static inline uint64
bloom_bits(uint64 code)
{
	return UINT64CONST(1) << (code & 63) | UINT64CONST(1) << (code >> 6 & 63) |
		   UINT64CONST(1) << (code >> 12 & 63) | UINT64CONST(1) << (code >> 18 & 63);
}

static inline uint64
bloom_has(uint64 word, uint64 code)
{
	return word >> (code & 63) & word >> (code >> 6 & 63) & word >> (code >> 12 & 63) &
		   word >> (code >> 18 & 63) & 1;
}

/* An empty one, for sieving that label. */
extern KeySet *make_key_set(Process *process, const Reducer *reducer, int sieved);

/* nsieved is how many rows it may meet.  Collective, unless the shuffle is local. */
extern void fill_key_set(KeySet *keys, Shuffle *shuffle, int lane, double nsieved);
extern void keep_promise(KeySet *keys);

/* Its distinct keys, in the same order in every process.  It must be listable. */
extern KeyTable *list_keys(KeySet *keys);

/* A barrier must have followed its last use. */
extern void free_key_set(KeySet *keys);

#endif /* DSQUERY_EXEC_SHUFFLE_KEYSET_H */
