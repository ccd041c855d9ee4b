/*
 * heap.c
 *	  Reads heaps a page at a time.
 *
 * This does for a page what a sequential scan in page mode does: prune, decide under
 * the lock which tuples the snapshot sees, and then keep only the pin.  A batch is the
 * tuples of a few pages, and its values point into those.  Tuples that an index has
 * found are copied instead, since a batch of them may span a thousand pages.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/xact.h"
#include "catalog/pg_class.h"
#include "pgstat.h"
#include "storage/bufmgr.h"
#include "storage/predicate.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "exec/heap/deform.h"
#include "exec/heap/pager.h"
#include "exec/scan/access.h"
#include "machine/cost.h"

#define COPIES_SIZE (8 * BLCKSZ)

/* The quals, or a sieve.  Tuples are taken apart only as far as the next one needs. */
typedef struct Check
{
	Predicate *predicate;
	int ncolumns;
} Check;

struct Scanner
{
	Process *process;
	const Quota *quota;
	Relation relation;
	Snapshot snapshot;
	MemoryContext context;

	Pager *pager;
	char *copies; /* NULL until there is one */
	Size copied;
	int64 nblocks;
	int64 npassed;

	Deformer *deformer;
	List *checks;
	Sink *next;
};

static bool
has_row_security(Oid relid)
{
	HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(relid));
	bool enabled;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for relation %u", relid);
	enabled = ((Form_pg_class) GETSTRUCT(tuple))->relrowsecurity;
	ReleaseSysCache(tuple);
	return enabled;
}

/*
 * May any of the plan's quals come from a policy or a security barrier?  The quals
 * no longer tell, but the range table keeps the views and the partitions' parents.
 */
bool
plan_hides_rows(const PlannedStmt *plan)
{
	ListCell *lc;

	foreach(lc, plan->rtable)
	{
		const RangeTblEntry *entry = lfirst(lc);

		if (entry->security_barrier ||
			(entry->rtekind == RTE_RELATION && has_row_security(entry->relid)))
			return true;
	}
	return false;
}

/* It comes after those that need no more columns. */
static void
add_check(Scanner *scanner, Predicate *predicate, const Bitmapset *positions)
{
	Check *check = palloc(sizeof(Check));
	int place = 0;

	*check = (Check){predicate, Max(bms_prev_member(positions, -1) + 1, 0)};
	while (place < list_length(scanner->checks) &&
		   ((Check *) list_nth(scanner->checks, place))->ncolumns <= check->ncolumns)
		place++;
	scanner->checks = list_insert_nth(scanner->checks, place, check);
}

/*
 * What a sieve stops is counted, so it must not see a row that is hidden from the user.
 */
static void
add_checks(Scanner *scanner, const Outlet *outlet)
{
	const HeapScan *scan = outlet->scan;
	Bitmapset *of_quals = expr_positions(scan->quals);
	ListCell *lc;

	if (scan->quals != NIL)
		add_check(scanner, compile_conditions(outlet->columns, scan->quals), of_quals);
	foreach(lc, outlet->sieves)
	{
		const Sieve *sieve = lfirst(lc);

		add_check(scanner, sieve_predicate(sieve),
				  bms_union(position_set(sieve->positions),
							scan->hides_nothing ? NULL : of_quals));
	}
}

/* It lives in the current memory context. */
Scanner *
open_scanner(Process *process, const Outlet *outlet)
{
	const List *attnums = outlet->scan->attnums;
	Scanner *scanner = palloc0(sizeof(Scanner));
	int nread = list_length(attnums);

	scanner->process = process;
	scanner->quota = process->appetite.quota;
	scanner->context = CurrentMemoryContext;
	scanner->relation = outlet->heap;
	scanner->snapshot = GetActiveSnapshot();
	scanner->pager = make_pager(outlet->heap, outlet->scan->nblocks);
	scanner->deformer = make_deformer(RelationGetDescr(outlet->heap), attnums);
	scanner->next = outlet->next;
	PredicateLockRelation(outlet->heap, scanner->snapshot);
	add_checks(scanner, outlet);
	if (scanner->checks != NIL && ((Check *) linitial(scanner->checks))->ncolumns > 0)
		nread = ((Check *) linitial(scanner->checks))->ncolumns;
	pager_expect_attribute(scanner->pager,
						   nread > 0 ? list_nth_int(attnums, nread - 1) : 0);
	return scanner;
}

static void
pass_tuples_on(Scanner *scanner)
{
	Batch *batch = deformer_begin(scanner->deformer, scanner->pager->tuples,
								  scanner->pager->ntuples);
	int rows[BATCH_ROWS];
	int count = batch->nrows;
	ListCell *lc;

	note_kernel(KERNEL_HEAP_SCAN);
	select_all(rows, count);
	foreach(lc, scanner->checks)
	{
		const Check *check = lfirst(lc);

		deform(scanner->deformer, check->ncolumns, rows, count);
		count = check->predicate->select(check->predicate, batch, rows, count);
	}
	deform(scanner->deformer, batch->ncolumns, rows, count);
	sink_put_rows(scanner->next, batch, rows, count, scanner->context);
	scanner->npassed += count;
}

int64
flush_scanner(Scanner *scanner)
{
	if (scanner->pager->ntuples > 0 && !quota_is_met(scanner->quota))
		pass_tuples_on(scanner);
	pager_end_batch(scanner->pager);
	scanner->copied = 0;
	report_progress(scanner->process);
	return scanner->npassed;
}

/* Returns how many blocks it has read. */
int64
close_scanner(Scanner *scanner)
{
	flush_scanner(scanner);
	note_memory(scanner->process);
	return scanner->nblocks;
}

/* Leaves room for any page's tuples. */
static void
flush_if_full(Scanner *scanner)
{
	if (pager_is_full(scanner->pager) || scanner->copied + BLCKSZ > COPIES_SIZE)
		flush_scanner(scanner);
}

static bool
is_visible(Scanner *scanner, Buffer buffer, OffsetNumber offset, bool all_visible)
{
	Page page = BufferGetPage(buffer);
	ItemId item = PageGetItemId(page, offset);
	HeapTupleData tuple;
	bool visible;

	tuple.t_tableOid = RelationGetRelid(scanner->relation);
	tuple.t_data = (HeapTupleHeader) PageGetItem(page, item);
	tuple.t_len = ItemIdGetLength(item);
	ItemPointerSet(&tuple.t_self, BufferGetBlockNumber(buffer), offset);
	visible =
		all_visible || HeapTupleSatisfiesVisibility(&tuple, scanner->snapshot, buffer);
	if (IsolationIsSerializable())
		HeapCheckForSerializableConflictOut(visible, scanner->relation, &tuple, buffer,
											scanner->snapshot);
	return visible;
}

/* On a standby, a page's flag may be ahead of the snapshot. */
static void
collect_tuples(Scanner *scanner, Buffer buffer)
{
	Pager *pager = scanner->pager;
	Page page = BufferGetPage(buffer);
	OffsetNumber last = PageGetMaxOffsetNumber(page);
	bool all_visible =
		PageIsAllVisible(page) && !scanner->snapshot->takenDuringRecovery;
	int count = pager->ntuples;

	collect_all_tuples(pager, page);
	if (all_visible && !IsolationIsSerializable())
		return;

	/* They are all on their way now, so that the tests do not wait for each in turn. */
	for (OffsetNumber offset = FirstOffsetNumber; offset <= last; offset++)
	{
		ItemId item = PageGetItemId(page, offset);

		if (ItemIdIsNormal(item) && is_visible(scanner, buffer, offset, all_visible))
			pager->tuples[count++] = (HeapTupleHeader) PageGetItem(page, item);
	}
	pager->ntuples = count;
}

static void
lock_page(const Scanner *scanner, Buffer buffer)
{
	heap_page_prune_opt(scanner->relation, buffer);
	LockBuffer(buffer, BUFFER_LOCK_SHARE);
	TestForOldSnapshot(scanner->snapshot, scanner->relation, BufferGetPage(buffer));
}

/* Returns how many tuples it has. */
static int
take_page(Scanner *scanner, BlockNumber block, BufferAccessStrategy strategy)
{
	Buffer buffer = hold_block(scanner->pager, block, strategy);
	int before = scanner->pager->ntuples;

	scanner->nblocks++;
	lock_page(scanner, buffer);
	collect_tuples(scanner, buffer);
	LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
	return scanner->pager->ntuples - before;
}

void
scan_page(Scanner *scanner, BlockNumber block)
{
	int count = take_page(scanner, block, scanner->pager->strategy);

	if (pgstat_should_count_relation(scanner->relation))
		tuples_returned(scanner->relation) += count;
	if (scanner->process->trial)
		trial_spend(scanner->process->trial, scan_cost(1, count, 0));
	flush_if_full(scanner);
}

static void
keep_copy(Scanner *scanner, HeapTuple tuple)
{
	if (scanner->copies == NULL)
		scanner->copies = MemoryContextAlloc(scanner->context, COPIES_SIZE);
	Assert(scanner->copied + tuple->t_len <= COPIES_SIZE);
	scanner->pager->tuples[scanner->pager->ntuples++] =
		memcpy(scanner->copies + scanner->copied, tuple->t_data, tuple->t_len);
	scanner->copied += MAXALIGN(tuple->t_len);
}

void
scan_values(Scanner *scanner, Datum *values, bool *nulls)
{
	HeapTuple tuple =
		heap_form_tuple(RelationGetDescr(scanner->relation), values, nulls);

	keep_copy(scanner, tuple);
	heap_freetuple(tuple);
	if (scanner->process->trial)
		trial_spend(scanner->process->trial, fetch_cost(0, 1, 0));
	flush_if_full(scanner);
}

/* An index points to the first version of a row that has stayed in its page. */
static void
copy_visible_version(Scanner *scanner, Buffer buffer, ItemPointerData tid)
{
	HeapTupleData tuple;

	if (heap_hot_search_buffer(&tid, scanner->relation, buffer, scanner->snapshot,
							   &tuple, NULL, true))
		keep_copy(scanner, &tuple);
}

/* Takes those at the start of the list that are in one page, and returns how many. */
static int
take_tuples(Scanner *scanner, const ItemPointerData *tids, int count)
{
	BlockNumber block = ItemPointerGetBlockNumberNoCheck(tids);
	Buffer buffer = pin_block(scanner->pager, block, NULL);
	int ntaken = 0;

	scanner->nblocks++;
	lock_page(scanner, buffer);
	while (ntaken < Min(count, MaxHeapTuplesPerPage) &&
		   ItemPointerGetBlockNumberNoCheck(&tids[ntaken]) == block)
		copy_visible_version(scanner, buffer, tids[ntaken++]);
	UnlockReleaseBuffer(buffer);
	return ntaken;
}

void
scan_tids(Scanner *scanner, const ItemPointerData *tids, int count)
{
	for (int i = 0; i < count && !quota_is_met(scanner->quota);)
	{
		int before = scanner->pager->ntuples;

		if (ItemPointerIsValid(&tids[i]))
			i += take_tuples(scanner, &tids[i], count - i);
		else
		{
			take_page(scanner, ItemPointerGetBlockNumberNoCheck(&tids[i]), NULL);
			i++;
		}
		if (pgstat_should_count_relation(scanner->relation))
			tuples_fetched(scanner->relation) += scanner->pager->ntuples - before;
		if (scanner->process->trial)
			trial_spend(scanner->process->trial,
						fetch_cost(1, scanner->pager->ntuples - before, 0));
		flush_if_full(scanner);
	}
}
