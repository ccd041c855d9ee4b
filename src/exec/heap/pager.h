/*
 * pager.h
 *	  Pins the pages of a heap, and keeps them for a batch that points into them.
 */
#ifndef DSQUERY_EXEC_HEAP_PAGER_H
#define DSQUERY_EXEC_HEAP_PAGER_H

#include "access/htup_details.h"
#include "storage/bufmgr.h"

#include "exec/vector/batch.h"

/* The buffer manager keeps track of this many pins without its hash table. */
#define MAX_PINS 8

StaticAssertDecl(MaxHeapTuplesPerPage <= BATCH_ROWS, "a batch must hold a page's rows");

typedef struct Pager
{
	Relation relation;
	BufferAccessStrategy strategy; /* for reading it in order */
	Buffer last_buffer;
	BlockNumber last_block;
	int reach; /* how far into a tuple it will probably be read */

	/* For the next batch. */
	Buffer pins[MAX_PINS];
	int npins;
	HeapTupleHeader tuples[BATCH_ROWS];
	int ntuples;
} Pager;

/* Might another page not fit into the batch? */
static inline bool
pager_is_full(const Pager *pager)
{
	return pager->npins == MAX_PINS ||
		   pager->ntuples + MaxHeapTuplesPerPage > BATCH_ROWS;
}

extern Pager *make_pager(Relation heap, BlockNumber nblocks);
extern void pager_expect_attribute(Pager *pager, int attnum);

/* The caller must release the first's pin.  The second's goes with the batch. */
extern Buffer pin_block(Pager *pager, BlockNumber block, BufferAccessStrategy strategy);
extern Buffer hold_block(Pager *pager, BlockNumber block,
						 BufferAccessStrategy strategy);

/* Adds all its tuples to the batch.  The page must be held and locked. */
extern void collect_all_tuples(Pager *pager, Page page);
extern void pager_end_batch(Pager *pager);

#endif /* DSQUERY_EXEC_HEAP_PAGER_H */
