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
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/buf_internals.h"
#include "storage/bufmgr.h"
#include "storage/predicate.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "exec/scan/access.h"
#include "machine/cost.h"

/* The buffer manager keeps track of this many pins without its hash table. */
#define MAX_PINS 8

#define COPIES_SIZE (8 * BLCKSZ)

#define FIRST_BYTE_READ ((int) offsetof(HeapTupleHeaderData, t_infomask2))

StaticAssertDecl(MaxHeapTuplesPerPage <= BATCH_ROWS, "a batch must hold a page's rows");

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
	BufferAccessStrategy strategy;
	MemoryContext context;

	Buffer pins[MAX_PINS];
	int npins;
	Buffer last_buffer;
	BlockNumber last_block;
	HeapTupleHeader tuples[BATCH_ROWS];
	int ntuples;
	char *copies; /* NULL until there is one */
	Size copied;
	int64 nblocks;
	int64 npassed;

	Deformer *deformer;
	int reach; /* how far into a tuple the deformer will probably read */
	List *checks;
	Sink *next;

	/* For a sample: a last step, which adds the mark. */
	int mark;
	Sink marker;
	Batch *marked;
	Sink *after_marker;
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

Column *
attribute_column(Relation heap, int attnum)
{
	Form_pg_attribute attribute = TupleDescAttr(RelationGetDescr(heap), attnum - 1);

	return make_column(NameStr(attribute->attname), attribute->atttypid,
					   attribute->atttypmod, attribute->attcollation);
}

static List *
attribute_columns(Relation relation, const List *attnums)
{
	List *columns = NIL;
	ListCell *lc;

	foreach(lc, attnums)
		columns = lappend(columns, attribute_column(relation, lfirst_int(lc)));
	return columns;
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
 * A sieve of words calls no function, so it may come before the quals.  But what it
 * stops is counted, so it must not see a row that is hidden from the user.
 */
static Sink *
add_sieve(Scanner *scanner, const HeapScan *scan, Sieve *sieve, Sink *sink)
{
	List *keys = columns_at(scan->targets, sieve->positions);
	List *positions = NIL;
	ListCell *lc;

	foreach(lc, keys)
	{
		const Var *var = expr_as_column(lfirst(lc));
		const Column *key = column_at(sieve->keys->key, foreach_current_index(lc));

		if (var == NULL || type_equality(key->type, key->collation) != EQUALITY_WORD)
			return apply_sieves(list_make1(sieve), sink);
		positions = lappend_int(positions, var_position(var));
	}
	note_kernel(KERNEL_SCAN_SIEVE);
	add_check(
		scanner, sieve_predicate(make_sieve(sieve->keys, positions)),
		expr_positions(scan->hides_nothing ? keys : list_concat(keys, scan->quals)));
	return sink;
}

static void
build_pipeline(Scanner *scanner, const HeapScan *scan, List *sieves, Sink *sink)
{
	List *columns = attribute_columns(scanner->relation, scan->attnums);
	int last = scan->attnums ? llast_int(scan->attnums) : 0;
	ListCell *lc;

	scanner->deformer =
		make_deformer(RelationGetDescr(scanner->relation), scan->attnums);
	if (scan->quals != NIL)
		add_check(scanner, compile_conditions(columns, scan->quals),
				  expr_positions(scan->quals));
	foreach(lc, sieves)
	{
		Sieve *sieve = lfirst(lc);

		if (sieve->keys->words &&
			!list_member_int(sieve->positions, list_length(scan->targets)))
			sink = add_sieve(scanner, scan, sieve, sink);
	}
	if (scanner->checks != NIL && ((Check *) linitial(scanner->checks))->ncolumns > 0)
		last = list_nth_int(scan->attnums,
							((Check *) linitial(scanner->checks))->ncolumns - 1);
	scanner->reach = Min((int) SizeofHeapTupleHeader + 6 * last, FIRST_BYTE_READ + 64);
	scanner->next = make_projector(columns, scan->targets, sink);
}

static void
add_mark(Sink *sink, const Batch *batch)
{
	Scanner *scanner = sink_owner(Scanner, marker, sink);
	Batch *marked = scanner->marked;

	memcpy(marked->columns, batch->columns, sizeof(Vector) * batch->ncolumns);
	for (int i = 0; i < batch->nrows; i++)
		marked->columns[batch->ncolumns].values[i] = Int32GetDatum(scanner->mark);
	marked->nrows = batch->nrows;
	sink_put(scanner->after_marker, marked);
}

static Sink *
make_marker(Scanner *scanner, int ncolumns, Sink *next)
{
	scanner->marker.put = add_mark;
	scanner->marked = make_view(ncolumns + 1);
	scanner->marked->columns[ncolumns] = make_vector();
	scanner->after_marker = next;
	return &scanner->marker;
}

/* It lives in the current memory context. */
Scanner *
open_scanner(Process *process, const HeapScan *scan, Relation heap, List *sieves,
			 bool is_sample, Sink *sink)
{
	Scanner *scanner = palloc0(sizeof(Scanner));

	scanner->process = process;
	scanner->quota = process->appetite.quota;
	scanner->context = CurrentMemoryContext;
	scanner->relation = heap;
	scanner->snapshot = GetActiveSnapshot();
	if (!RelationUsesLocalBuffers(heap) && scan->nblocks > NBuffers / 4)
		scanner->strategy = GetAccessStrategy(BAS_BULKREAD);
	PredicateLockRelation(heap, scanner->snapshot);
	if (is_sample)
		sink = make_marker(scanner, list_length(scan->targets), sink);
	build_pipeline(scanner, scan, sieves, sink);
	return scanner;
}

static void
pass_tuples_on(Scanner *scanner)
{
	Batch *batch = deformer_begin(scanner->deformer, scanner->tuples, scanner->ntuples);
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
	if (scanner->ntuples > 0 && !quota_is_met(scanner->quota))
		pass_tuples_on(scanner);
	while (scanner->npins > 0)
		ReleaseBuffer(scanner->pins[--scanner->npins]);
	scanner->ntuples = 0;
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
	if (scanner->npins == MAX_PINS ||
		scanner->ntuples + MaxHeapTuplesPerPage > BATCH_ROWS ||
		scanner->copied + BLCKSZ > COPIES_SIZE)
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
	Page page = BufferGetPage(buffer);
	OffsetNumber last = PageGetMaxOffsetNumber(page);
	bool all_visible =
		PageIsAllVisible(page) && !scanner->snapshot->takenDuringRecovery;
	bool unchecked = all_visible && !IsolationIsSerializable();
	int count = scanner->ntuples;

	for (OffsetNumber offset = FirstOffsetNumber; offset <= last; offset++)
	{
		ItemId item = PageGetItemId(page, offset);

		if (ItemIdIsNormal(item) &&
			(likely(unchecked) || is_visible(scanner, buffer, offset, all_visible)))
		{
			char *tuple = PageGetItem(page, item);

			/* It will be taken apart a few pages on, and has arrived by then. */
			__builtin_prefetch(tuple + FIRST_BYTE_READ, 0, 2);
			__builtin_prefetch(tuple + scanner->reach, 0, 2);
			scanner->tuples[count++] = (HeapTupleHeader) tuple;
		}
	}
	scanner->ntuples = count;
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
static Buffer
pin_block(Scanner *scanner, BlockNumber block, BufferAccessStrategy strategy)
{
	Relation relation = scanner->relation;
	int64 guess = (int64) scanner->last_buffer + block - scanner->last_block;
	bool is_next = block == scanner->last_block + 1;

	CHECK_FOR_INTERRUPTS();
	scanner->nblocks++;
	scanner->last_block = block;
	if (scanner->last_buffer > 0 && guess > 0 && guess < NBuffers &&
		is_fully_used((Buffer) guess, strategy) &&
		read_recent_buffer(relation, block, (Buffer) guess))
	{
		note_kernel(KERNEL_BUFFER_GUESS);
		pgstat_count_buffer_read(relation);
		pgstat_count_buffer_hit(relation);
		count_io_hit(strategy);
		for (int offset = 0; is_next && offset < 4 * PG_CACHE_LINE_SIZE; offset += 64)
			__builtin_prefetch((char *) BufferGetBlock((Buffer) guess + 1) + offset);
		return scanner->last_buffer = (Buffer) guess;
	}
	return scanner->last_buffer =
			   ReadBufferExtended(relation, MAIN_FORKNUM, block, RBM_NORMAL, strategy);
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
	Buffer buffer = pin_block(scanner, block, strategy);
	int before = scanner->ntuples;

	scanner->pins[scanner->npins++] = buffer;
	lock_page(scanner, buffer);
	collect_tuples(scanner, buffer);
	LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
	return scanner->ntuples - before;
}

/* A batch has rows of one mark. */
void
scan_page(Scanner *scanner, BlockNumber block, int mark)
{
	int count;

	if (mark != scanner->mark)
		flush_scanner(scanner);
	scanner->mark = mark;
	count = take_page(scanner, block, scanner->strategy);
	if (pgstat_should_count_relation(scanner->relation))
		tuples_returned(scanner->relation) += count;
	if (scanner->process->trial)
		trial_spend(scanner->process->trial, scan_cost(1, count));
	flush_if_full(scanner);
}

static void
keep_copy(Scanner *scanner, HeapTuple tuple)
{
	if (scanner->copies == NULL)
		scanner->copies = MemoryContextAlloc(scanner->context, COPIES_SIZE);
	Assert(scanner->copied + tuple->t_len <= COPIES_SIZE);
	scanner->tuples[scanner->ntuples++] =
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
	Buffer buffer = pin_block(scanner, block, NULL);
	int ntaken = 0;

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
		int before = scanner->ntuples;

		if (ItemPointerIsValid(&tids[i]))
			i += take_tuples(scanner, &tids[i], count - i);
		else
		{
			take_page(scanner, ItemPointerGetBlockNumberNoCheck(&tids[i]), NULL);
			i++;
		}
		if (pgstat_should_count_relation(scanner->relation))
			tuples_fetched(scanner->relation) += scanner->ntuples - before;
		if (scanner->process->trial)
			trial_spend(scanner->process->trial,
						fetch_cost(1, scanner->ntuples - before, 0));
		flush_if_full(scanner);
	}
}
