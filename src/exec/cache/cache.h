/*
 * cache.h
 *	  The column cache: decoded columns of all-visible pages, in shared memory.
 *
 * A heap is cut into stripes of pages, and the cache holds a slab for each column of a
 * stripe that a scan has read.  Writers know nothing of it.  A reader finds out for
 * each page whether what was noted of it still holds (vouch.c), and reads the others
 * from the heap.  It gives every row of a page, so privileges and row security are for
 * the scan to apply, as they are to the heap's.
 */
#ifndef DSQUERY_EXEC_CACHE_CACHE_H
#define DSQUERY_EXEC_CACHE_CACHE_H

#include "exec/cache/slab.h"
#include "exec/heap/pager.h"
#include "exec/shuffle/area.h"

#define STRIPE_PAGES 256

/* Of a stripe. */
typedef struct PageSet
{
	uint64 words[STRIPE_PAGES / 64];
} PageSet;

static inline bool
has_page(const PageSet *set, int page)
{
	return set->words[page / 64] >> page % 64 & 1;
}

/* A stripe as one scan may use it. */
typedef struct StripeView
{
	int64 visit; /* from 1; a stripe that is visited again may have other slabs */
	BlockNumber first;
	PageSet served; /* the pages whose rows the snapshot sees, and no others */
	const uint32 *first_rows; /* in the slabs: of each page, and past the last */
	const Slab **slabs;		  /* by position in attnums */
	bool is_new;			  /* this scan has read its pages to fill it */
} StripeView;

/* What the cache holds of a column. */
typedef struct CacheReport
{
	Oid relid;
	int attnum;
	int64 blocks;
	int64 bytes;
	int64 hits; /* blocks that it has served */
} CacheReport;

/* memory.c.  dsquery.column_cache, in kB. */
extern int column_cache_size;
extern void define_cache_size(void);

/* reader.c.  One process's scan of these attributes, under the active snapshot. */
typedef struct CacheReader CacheReader;

/* NULL if the cache cannot serve the heap.  is_first is false for further partitions.
 */
extern CacheReader *open_cache(Relation heap, BlockNumber nblocks, double ntuples,
							   const List *attnums, bool is_first);

/*
 * The stripe that has the block, which lasts until the next call.  A scan counts as one
 * use of its columns when block 0 is asked for.  If may_fill, it fills a stripe at its
 * first block, as far as it has earned that by what the stripes before were worth.
 */
extern const StripeView *read_stripe(CacheReader *reader, BlockNumber block,
									 bool may_fill);

/*
 * For one who reads the heap otherwise, at that cost: fills some stripes from block on.
 */
extern void warm_cache(CacheReader *reader, BlockNumber block, Cost cost);
extern void close_cache(CacheReader *reader, int64 hits);

/*
 * Can it serve the heap?  If so, it holds *share of the blocks in all those attributes.
 */
extern bool probe_cache(Relation heap, BlockNumber nblocks, const List *attnums,
						double *share);

/*
 * memory.c.  Fresh shared memory costs a run more than its use of it, so a run's area
 * borrows room that the cache does not need.  The first returns what the run's workers
 * must give to the second, before they touch that area.
 */
extern dsm_handle lend_spare_room(Area *borrower, dsm_segment *its_home);
extern void share_leaders_cache(dsm_handle handle);

/* report.c.  Of CacheReport, for this database's tables as they are now. */
extern List *report_cache(void);

#endif /* DSQUERY_EXEC_CACHE_CACHE_H */
