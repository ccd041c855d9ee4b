/*
 * bitmap.c
 *	  Runs the indexes of a leaf's bitmap scan, whose pages all processes then share.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "nodes/tidbitmap.h"
#include "optimizer/cost.h"

#include "exec/scan/access.h"
#include "machine/cost.h"

/* With more, it is as quick to take the whole page. */
#define MAX_TIDS_PER_PAGE 16

/* PostgreSQL chose it over a sequential scan that is several times as slow as ours. */
bool
bitmap_pays(const HeapScan *scan, const Plan *indexes)
{
	return !enable_seqscan || probe_cost(1, indexes->plan_rows, scan->nblocks) <
								  scan_cost(scan->nblocks, scan->tuples);
}

static TIDBitmap *
run_indexes(PlanState *indexes)
{
	ExecReScan(indexes);
	return (TIDBitmap *) MultiExecProcNode(indexes);
}

static void
append_tid(StringInfo tids, BlockNumber block, OffsetNumber offset)
{
	ItemPointerData tid;

	ItemPointerSet(&tid, block, offset);
	appendBinaryStringInfo(tids, (char *) &tid, sizeof(tid));
}

/* False if the list would outgrow work_mem. */
static bool
list_tids(TIDBitmap *bitmap, StringInfo tids)
{
	TBMPrivateIterator *iterator = tbm_begin_private_iterate(bitmap);
	Size limit = Min((Size) work_mem * 1024, MaxAllocSize / 4);
	OffsetNumber offsets[MAX_TIDS_PER_PAGE];
	BlockNumber block;
	int count;

	while ((Size) tids->len <= limit &&
		   next_bitmap_page(iterator, &block, offsets, MAX_TIDS_PER_PAGE, &count))
	{
		CHECK_FOR_INTERRUPTS();
		if (count < 0 || count > MAX_TIDS_PER_PAGE)
			append_tid(tids, block, InvalidOffsetNumber);
		else
			for (int i = 0; i < count; i++)
				append_tid(tids, block, offsets[i]);
	}
	tbm_end_private_iterate(iterator);
	return (Size) tids->len <= limit;
}

/*
 * Only in the leader.  The scan's quals repeat the indexes' conditions, so it may as
 * well read more than they found, or everything.
 */
void
collect_tids(HeapScan *scan)
{
	PlanState *indexes = scan->bitmap;
	MemoryContext old;
	TIDBitmap *bitmap;
	StringInfoData tids;

	if (indexes == NULL)
		return;
	note_kernel(KERNEL_BITMAP_SCAN);
	old = MemoryContextSwitchTo(indexes->state->es_query_cxt);
	bitmap = run_indexes(indexes);
	MemoryContextSwitchTo(GetMemoryChunkContext(scan));
	initStringInfo(&tids);
	if (list_tids(bitmap, &tids))
	{
		scan->tids = (ItemPointerData *) tids.data;
		scan->ntids = tids.len / (int) sizeof(ItemPointerData);
	}
	else
		pfree(tids.data);
	tbm_free(bitmap);
	scan->bitmap = NULL;
	MemoryContextSwitchTo(old);
}

/* The position of the first that is in this block or a later one. */
int
first_tid_from(const HeapScan *scan, BlockNumber block)
{
	int low = 0;
	int high = scan->ntids;

	while (low < high)
	{
		int middle = low + (high - low) / 2;

		if (ItemPointerGetBlockNumberNoCheck(&scan->tids[middle]) < block)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}
