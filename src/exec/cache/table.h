/*
 * table.h
 *	  A table's entry in the directory.
 *
 * All that is here needs the directory's lock.  An entry may move or go once that is
 * released, so a scan finds it again by its key for each stripe.
 */
#ifndef DSQUERY_EXEC_CACHE_TABLE_H
#define DSQUERY_EXEC_CACHE_TABLE_H

#include "exec/cache/stripe.h"

/*
 * The number of the column that stands for the stripes themselves, and for the entry.
 */
#define WHOLE_STRIPES 0

typedef struct CachedColumn
{
	double uses; /* scans, each of which counts for less as it is aged */
	int end;	 /* no stripe from this one on has it */
	int64 blocks;
	int64 bytes;
	int64 hits;
	Size refused; /* the size of its last slab, if that found no room */
} CachedColumn;

/* After the columns comes an AreaPointer for each stripe. */
typedef struct CachedTable
{
	AreaPointer next; /* in its bucket */
	TableKey key;
	int nstripes;
	int64 age; /* the directory's, as of its columns' uses */
	CachedColumn columns[FLEXIBLE_ARRAY_MEMBER]; /* by attnum */
} CachedTable;

static inline AreaPointer *
table_stripes(CachedTable *table)
{
	return (AreaPointer *) &table->columns[table->key.natts + 1];
}

static inline Size
entry_size(int natts, int nstripes)
{
	return offsetof(CachedTable, columns) + sizeof(CachedColumn) * (natts + 1) +
		   sizeof(AreaPointer) * nstripes;
}

static inline CachedTable *
table_at(AreaPointer pointer)
{
	return pointer == AREA_NOWHERE ? NULL : cache_address(pointer);
}

/* table.c.  The link that points to the entry, or else the empty one at its place. */
extern AreaPointer *bucket_of(const TableKey *key);
extern AreaPointer *link_to(const TableKey *key);
extern void note_addition(CachedTable *table, int number, int attnum, Size size);

/* These are false if there is nothing to remove, or a pin forbids it. */
extern bool remove_from_stripe(CachedTable *table, int number, int attnum);
extern bool remove_last(CachedTable *table, int attnum);
extern bool remove_table(CachedTable *table);

/* evict.c */
extern void age_uses(void);
extern void note_use(CachedTable *table, const List *attnums);
extern double earlier_uses(CachedTable *table, const List *attnums);

/* Removes some of the column that is least used, if that is well below so many uses. */
extern bool evict_below(double uses);

#endif /* DSQUERY_EXEC_CACHE_TABLE_H */
