/*
 * bitmap.c
 *	  Lists the tuples that indexes find, so that processes can share their pages.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "nodes/tidbitmap.h"
#include "optimizer/cost.h"
#include "utils/snapmgr.h"

#include "exec/scan/access.h"
#include "machine/cost.h"

/* With more, it is as quick to take the whole page. */
#define MAX_TIDS_PER_PAGE 16

/* PostgreSQL chose it over a sequential scan that is several times as slow as ours. */
bool
bitmap_pays(const HeapScan *scan, const Plan *indexes)
{
	return !enable_seqscan || probe_cost(1, indexes->plan_rows, scan->nblocks) <
								  scan_cost(scan->nblocks, scan->tuples, scan->cached);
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

/* Frees the bitmap.  The result is all of the heap if it would outgrow work_mem. */
static TidList
list_tids(TIDBitmap *bitmap)
{
	TBMPrivateIterator *iterator = tbm_begin_private_iterate(bitmap);
	Size limit = Min((Size) work_mem * 1024, MaxAllocSize / 4);
	OffsetNumber offsets[MAX_TIDS_PER_PAGE];
	StringInfoData tids;
	BlockNumber block;
	int count;

	initStringInfo(&tids);
	while ((Size) tids.len <= limit &&
		   next_bitmap_page(iterator, &block, offsets, MAX_TIDS_PER_PAGE, &count))
	{
		CHECK_FOR_INTERRUPTS();
		if (count < 0 || count > MAX_TIDS_PER_PAGE)
			append_tid(&tids, block, InvalidOffsetNumber);
		else
			for (int i = 0; i < count; i++)
				append_tid(&tids, block, offsets[i]);
	}
	tbm_end_private_iterate(iterator);
	tbm_free(bitmap);
	if ((Size) tids.len <= limit)
		return (TidList){(ItemPointerData *) tids.data,
						 tids.len / (int) sizeof(ItemPointerData)};
	pfree(tids.data);
	return (TidList){NULL};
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

	if (indexes == NULL)
		return;
	note_kernel(KERNEL_BITMAP_SCAN);
	old = MemoryContextSwitchTo(indexes->state->es_query_cxt);
	bitmap = run_indexes(indexes);
	MemoryContextSwitchTo(GetMemoryChunkContext(scan));
	scan->found = list_tids(bitmap);
	scan->bitmap = NULL;
	MemoryContextSwitchTo(old);
}

/* False if a bound is NULL, so that the range is empty. */
static bool
set_bounds(ScanKey conditions, const Store *values, int row)
{
	for (int i = 0; i < values->ncolumns; i++)
	{
		if (vector_is_null(&values->columns[i], row))
			return false;
		conditions[i].sk_argument = values->columns[i].values[row];
	}
	return true;
}

/* Gives up once it has found more than so many tuples. */
static TidList
search_index(Relation heap, Relation index, ScanKey conditions, const Store *values,
			 double most)
{
	IndexScanDesc descriptor =
		begin_index_scan(heap, index, GetActiveSnapshot(), values->ncolumns);
	TIDBitmap *bitmap = tbm_create((long) work_mem * 1024, NULL);
	ItemPointer tid;

	for (int row = 0; row < values->nrows && most >= 0; row++)
	{
		CHECK_FOR_INTERRUPTS();
		if (!set_bounds(conditions, values, row))
			continue;
		index_rescan(descriptor, conditions, values->ncolumns, NULL, 0);
		while ((tid = index_getnext_tid(descriptor, ForwardScanDirection)) != NULL &&
			   --most >= 0)
			tbm_add_tuples(bitmap, tid, 1, false);
	}
	index_endscan(descriptor);
	if (most >= 0)
		return list_tids(bitmap);
	tbm_free(bitmap);
	return (TidList){NULL};
}

/*
 * All of the heap, unless an index finds the ranges for less than the ceiling.
 * Processes need not agree, since each reads only its own blocks of what it found.
 */
TidList
search_spans(const HeapScan *scan, Relation heap, const Spans *spans, Cost ceiling)
{
	double most = (ceiling - descent_cost(spans->values->nrows)) / fetch_cost(0, 1, 0);
	ScanKeyData conditions[MAX_SPAN_BOUNDS];
	TidList found = {NULL};
	ListCell *lc;

	foreach(lc, scan->indexes)
	{
		Relation index = index_open(lfirst_oid(lc), AccessShareLock);

		if (most >= 0 && match_spans(scan, index, spans, conditions))
		{
			found = search_index(heap, index, conditions, spans->values, most);
			most = -1;
		}
		index_close(index, NoLock);
	}
	return found;
}

/* The position of the first that is in this block or a later one. */
int
first_tid_from(TidList list, BlockNumber block)
{
	int low = 0;
	int high = list.count;

	while (low < high)
	{
		int middle = low + (high - low) / 2;

		if (ItemPointerGetBlockNumberNoCheck(&list.tids[middle]) < block)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}
