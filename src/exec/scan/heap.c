/*
 * heap.c
 *	  Reads heaps a page at a time.
 *
 * This does for a page what a sequential scan in page mode does: prune, decide
 * under the lock which tuples the snapshot sees, and then keep only the pin.
 * A batch is the tuples of a few pages, and its values point into those.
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

#include "exec/scan/leaf.h"
#include "exec/shuffle/sieve.h"
#include "exec/vector/eval.h"

/* The buffer manager keeps track of this many pins without its hash table. */
#define MAX_PINS 8

#define FIRST_BYTE_READ ((int) offsetof(HeapTupleHeaderData, t_infomask2))

StaticAssertDecl(MaxHeapTuplesPerPage <= BATCH_ROWS, "a batch must hold a page's rows");

/* The quals, or a sieve.  Tuples are taken apart only as far as the next one needs. */
typedef struct Check
{
	Predicate *predicate;
	int ncolumns;
} Check;

typedef struct Scanner
{
	Process *process;
	Relation relation;
	Snapshot snapshot;
	BufferAccessStrategy strategy;
	MemoryContext context;

	Buffer pins[MAX_PINS];
	int npins;
	Buffer last_buffer;
	HeapTupleHeader tuples[BATCH_ROWS];
	int ntuples;

	Deformer *deformer;
	int reach; /* how far into a tuple the deformer will probably read */
	List *checks;
	Sink *next;

	/* For a sample: a last step, which adds the subsample. */
	int subsample;
	Sink marker;
	Batch *marked;
	Sink *after_marker;
} Scanner;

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

static List *
attribute_columns(Relation relation, const List *attnums)
{
	List *columns = NIL;
	ListCell *lc;

	foreach(lc, attnums)
	{
		Form_pg_attribute attribute =
			TupleDescAttr(RelationGetDescr(relation), lfirst_int(lc) - 1);

		columns = lappend(columns,
						  make_column(NameStr(attribute->attname), attribute->atttypid,
									  attribute->atttypmod, attribute->attcollation));
	}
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
		const Column *key = column_at(sieve->bloom->key, foreach_current_index(lc));

		if (var == NULL || type_equality(key->type, key->collation) != EQUALITY_WORD)
			return apply_sieves(list_make1(sieve), sink);
		positions = lappend_int(positions, var_position(var));
	}
	note_kernel(KERNEL_SCAN_SIEVE);
	add_check(
		scanner, sieve_predicate(make_sieve(sieve->bloom, positions)),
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
		if (!list_member_int(((Sieve *) lfirst(lc))->positions,
							 list_length(scan->targets)))
			sink = add_sieve(scanner, scan, lfirst(lc), sink);
	if (scanner->checks != NIL && ((Check *) linitial(scanner->checks))->ncolumns > 0)
		last = list_nth_int(scan->attnums,
							((Check *) linitial(scanner->checks))->ncolumns - 1);
	scanner->reach = Min((int) SizeofHeapTupleHeader + 6 * last, FIRST_BYTE_READ + 64);
	scanner->next = make_projector(columns, scan->targets, sink);
}

static void
mark_subsample(Sink *sink, const Batch *batch)
{
	Scanner *scanner = sink_owner(Scanner, marker, sink);
	Batch *marked = scanner->marked;

	memcpy(marked->columns, batch->columns, sizeof(Vector) * batch->ncolumns);
	for (int i = 0; i < batch->nrows; i++)
		marked->columns[batch->ncolumns].values[i] = Int32GetDatum(scanner->subsample);
	marked->nrows = batch->nrows;
	sink_put(scanner->after_marker, marked);
}

static Sink *
make_marker(Scanner *scanner, int ncolumns, Sink *next)
{
	scanner->marker.put = mark_subsample;
	scanner->marked = make_view(ncolumns + 1);
	scanner->marked->columns[ncolumns] = make_vector();
	scanner->after_marker = next;
	return &scanner->marker;
}

static Scanner *
open_scanner(Process *process, const StreamSource *source, int number, List *sieves,
			 Sink *sink)
{
	const HeapScan *scan = list_nth(source->scans, number);
	MemoryContext context = AllocSetContextCreate(CurrentMemoryContext, "dsquery scan",
												  ALLOCSET_DEFAULT_SIZES);
	MemoryContext old = MemoryContextSwitchTo(context);
	Scanner *scanner = palloc0(sizeof(Scanner));

	scanner->process = process;
	scanner->context = context;
	scanner->relation = table_open(scan->relid, AccessShareLock);
	scanner->snapshot = GetActiveSnapshot();
	if (!RelationUsesLocalBuffers(scanner->relation) && scan->nblocks > NBuffers / 4)
		scanner->strategy = GetAccessStrategy(BAS_BULKREAD);
	PredicateLockRelation(scanner->relation, scanner->snapshot);
	pgstat_count_heap_scan(scanner->relation);
	if (source->sample.nparts > 0)
		sink = make_marker(scanner, list_length(scan->targets), sink);
	build_pipeline(scanner, scan, sieves, sink);
	MemoryContextSwitchTo(old);
	return scanner;
}

static void
flush_tuples(Scanner *scanner)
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

	while (scanner->npins > 0)
		ReleaseBuffer(scanner->pins[--scanner->npins]);
	if (pgstat_should_count_relation(scanner->relation))
		tuples_returned(scanner->relation) += scanner->ntuples;
	scanner->ntuples = 0;
	report_progress(scanner->process);
}

static void
close_scanner(Scanner *scanner)
{
	if (scanner == NULL)
		return;
	flush_tuples(scanner);
	note_memory(scanner->process);
	table_close(scanner->relation, NoLock);
	MemoryContextDelete(scanner->context);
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
			__builtin_prefetch(tuple + FIRST_BYTE_READ);
			__builtin_prefetch(tuple + scanner->reach);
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
pin_block(Scanner *scanner, BlockNumber block)
{
	Relation relation = scanner->relation;
	Buffer guess = scanner->last_buffer + 1;

	if (guess > 1 && guess < NBuffers && is_fully_used(guess, scanner->strategy) &&
		read_recent_buffer(relation, block, guess))
	{
		note_kernel(KERNEL_BUFFER_GUESS);
		pgstat_count_buffer_read(relation);
		pgstat_count_buffer_hit(relation);
		count_io_hit(scanner->strategy);
		for (int offset = 0; offset < 4 * PG_CACHE_LINE_SIZE; offset += 64)
			__builtin_prefetch((char *) BufferGetBlock(guess + 1) + offset);
		return scanner->last_buffer = guess;
	}
	return scanner->last_buffer = ReadBufferExtended(relation, MAIN_FORKNUM, block,
													 RBM_NORMAL, scanner->strategy);
}

static void
scan_page(Scanner *scanner, BlockNumber block)
{
	Buffer buffer;

	CHECK_FOR_INTERRUPTS();
	buffer = pin_block(scanner, block);
	scanner->pins[scanner->npins++] = buffer;
	heap_page_prune_opt(scanner->relation, buffer);
	LockBuffer(buffer, BUFFER_LOCK_SHARE);
	TestForOldSnapshot(scanner->snapshot, scanner->relation, BufferGetPage(buffer));
	collect_tuples(scanner, buffer);
	LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
	if (scanner->npins == MAX_PINS ||
		scanner->ntuples + MaxHeapTuplesPerPage > BATCH_ROWS)
		flush_tuples(scanner);
}

/* A batch has rows of one subsample. */
static void
scan_range(Scanner *scanner, const Range *range)
{
	if (range->subsample != scanner->subsample && scanner->ntuples > 0)
		flush_tuples(scanner);
	scanner->subsample = range->subsample;
	for (BlockNumber block = range->first; block < range->end; block++)
		scan_page(scanner, block);
}

void
scan_heaps(Process *process, const StreamSource *source, List *sieves, Sink *sink)
{
	int count;
	Range *ranges = list_ranges(source, process->team.size, &count);
	Tasks *tasks = begin_tasks(process, count);
	Scanner *scanner = NULL;
	int open = -1;

	while (tasks_claim(tasks))
	{
		const Range *range = &ranges[tasks->current];

		if (scanner == NULL || range->scan != open)
		{
			close_scanner(scanner);
			scanner = open_scanner(process, source, open = range->scan, sieves, sink);
		}
		scan_range(scanner, range);
	}
	close_scanner(scanner);
	pfree(ranges);
	process->progress.steps++;
	tasks->current = 0;
}
