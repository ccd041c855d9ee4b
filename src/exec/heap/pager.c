/*
 * pager.c
 *	  Pins the pages of a heap, and keeps them for a batch that points into them.
 */
#include "postgres.h"

#include "pgstat.h"
#include "storage/buf_internals.h"
#include "utils/rel.h"

#include "exec/heap/pager.h"

#define FIRST_BYTE_READ ((int) offsetof(HeapTupleHeaderData, t_infomask2))

/* As initscan(), it keeps a large heap from flushing the buffers. */
Pager *
make_pager(Relation heap, BlockNumber nblocks)
{
	Pager *pager = palloc0(sizeof(Pager));

	pager->relation = heap;
	if (!RelationUsesLocalBuffers(heap) && nblocks > NBuffers / 4)
		pager->strategy = GetAccessStrategy(BAS_BULKREAD);
	return pager;
}

/* Most tuples will be read up to that one. */
void
pager_expect_attribute(Pager *pager, int attnum)
{
	pager->reach = Min((int) SizeofHeapTupleHeader + 6 * attnum, FIRST_BYTE_READ + 64);
}

/* Would ReadBuffer() leave its usage count alone, as ReadRecentBuffer() does? */
static bool
is_fully_used(Buffer buffer, BufferAccessStrategy strategy)
{
	uint32 state = pg_atomic_read_u32(&GetBufferDescriptor(buffer - 1)->state);

	return BUF_STATE_GET_USAGECOUNT(state) >= (strategy ? 1 : BM_MAX_USAGE_COUNT);
}

/*
 * Blocks that were read in order mostly lie in buffers in that order.  A right guess
 * spares the lookup, whose misses of the cache cost as much as a narrow page's rows.
 */
Buffer
pin_block(Pager *pager, BlockNumber block, BufferAccessStrategy strategy)
{
	Relation relation = pager->relation;
	int64 guess = (int64) pager->last_buffer + block - pager->last_block;
	bool is_next = block == pager->last_block + 1;

	CHECK_FOR_INTERRUPTS();
	pager->last_block = block;
	if (pager->last_buffer > 0 && guess > 0 && guess < NBuffers &&
		is_fully_used((Buffer) guess, strategy) &&
		read_recent_buffer(relation, block, (Buffer) guess))
	{
		note_kernel(KERNEL_BUFFER_GUESS);
		pgstat_count_buffer_read(relation);
		pgstat_count_buffer_hit(relation);
		count_io_hit(strategy);
		for (int offset = 0; is_next && offset < 4 * PG_CACHE_LINE_SIZE; offset += 64)
			__builtin_prefetch((char *) BufferGetBlock((Buffer) guess + 1) + offset);
		return pager->last_buffer = (Buffer) guess;
	}
	return pager->last_buffer =
			   ReadBufferExtended(relation, MAIN_FORKNUM, block, RBM_NORMAL, strategy);
}

Buffer
hold_block(Pager *pager, BlockNumber block, BufferAccessStrategy strategy)
{
	Buffer buffer = pin_block(pager, block, strategy);

	Assert(!pager_is_full(pager));
	return pager->pins[pager->npins++] = buffer;
}

void
collect_all_tuples(Pager *pager, Page page)
{
	OffsetNumber last = PageGetMaxOffsetNumber(page);
	int count = pager->ntuples;

	for (OffsetNumber offset = FirstOffsetNumber; offset <= last; offset++)
	{
		ItemId item = PageGetItemId(page, offset);

		if (ItemIdIsNormal(item))
		{
			char *tuple = PageGetItem(page, item);

			/* It will be taken apart a few pages on, and has arrived by then. */
			__builtin_prefetch(tuple + FIRST_BYTE_READ, 0, 2);
			__builtin_prefetch(tuple + pager->reach, 0, 2);
			pager->tuples[count++] = (HeapTupleHeader) tuple;
		}
	}
	pager->ntuples = count;
}

void
pager_end_batch(Pager *pager)
{
	while (pager->npins > 0)
		ReleaseBuffer(pager->pins[--pager->npins]);
	pager->ntuples = 0;
}
