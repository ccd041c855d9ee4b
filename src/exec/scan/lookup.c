/*
 * lookup.c
 *	  Looks a sieve's keys up in a B-tree.
 *
 * The index only says which tuples are worth reading.  They then meet the same quals
 * and sieves as in a scan of the whole heap, so it may well find too many.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/itup.h"
#include "access/nbtree.h"
#include "access/relscan.h"
#include "access/visibilitymap.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "exec/scan/access.h"
#include "machine/cost.h"

/* So many keys are tried, to see how many tuples and pages a key has. */
#define SAMPLED_KEYS 16

/* A flush takes about as long as reading so many. */
#define UNCOUNTED_MATCHES 4

struct Lookup
{
	const Process *process;
	IndexMatch *match;
	IndexScanDesc descriptor;

	int *rows; /* of the keys that differ in those columns */
	int count;
	bool wants_witness;
	bool left_early; /* did the last key have more matches than its top needed? */

	/* Matches whose pages are yet to be read. */
	ItemPointerData tids[BATCH_ROWS];
	int ntids;

	/* For a tuple that is made of the index's. */
	Datum *values;
	bool *nulls;
	Buffer map;
};

/* -------------------------------------------------------------------- keys */

/* Keys that agree in all that the index looks at would find the same tuples twice. */
static void
drop_repeats(Lookup *lookup, const List *used)
{
	const HeapKeys *keys = lookup->match->keys;
	MemoryContext old = begin_pipeline();
	KeyTable *table = make_key_table(columns_at(keys->columns, used));
	Batch *batch = make_batch(list_length(used));
	ListCell *lc;

	table_reset(table, Min(keys->count, BATCH_ROWS));
	lookup->count = 0;
	for (int first = 0; first < keys->count; first += BATCH_ROWS)
	{
		batch->nrows = Min(keys->count - first, BATCH_ROWS);
		foreach(lc, used)
			vector_gather(&batch->columns[foreach_current_index(lc)],
						  &keys->values->columns[lfirst_int(lc)], keys->rows + first,
						  batch->nrows);
		table_insert(table, batch);
		for (int i = 0; i < table->nadded; i++)
			lookup->rows[lookup->count++] = keys->rows[first + table->added[i]];
	}
	end_pipeline(old);
}

static inline int
compare_words(const int *a, const int *b, const Datum *words)
{
	int64 left = DatumGetInt64(words[*a]);
	int64 right = DatumGetInt64(words[*b]);

	return left != right ? (left > right) - (left < right) : *a - *b;
}

#define ST_SORT sort_by_word
#define ST_ELEMENT_TYPE int
#define ST_COMPARE_ARG_TYPE const Datum
#define ST_COMPARE(a, b, words) compare_words(a, b, words)
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

/* Neighbouring keys share the pages of the index, and often those of the heap. */
static void
sort_keys(const Lookup *lookup, int *rows, int count)
{
	const Store *values = lookup->match->keys->values;
	const int *source = lookup->match->sources;

	while (*source == CONSTANT_CONDITION)
		source++;
	if (values->storage[*source].by_value)
		sort_by_word(rows, count, values->columns[*source].values);
}

Lookup *
begin_lookup(const Process *process, IndexMatch *match, Relation heap)
{
	const HeapKeys *keys = match->keys;
	int natts = RelationGetNumberOfAttributes(heap);
	Lookup *lookup = palloc0(sizeof(Lookup));

	lookup->process = process;
	lookup->match = match;
	lookup->count = keys->count;
	lookup->rows = memcpy(palloc(sizeof(int) * keys->count), keys->rows,
						  sizeof(int) * keys->count);
	if (list_length(match->used) < list_length(keys->attnums))
		drop_repeats(lookup, match->used);
	else
		lookup->wants_witness = keys->wants_witness;
	lookup->values = palloc0(sizeof(Datum) * natts);
	lookup->nulls = memset(palloc(sizeof(bool) * natts), true, sizeof(bool) * natts);
	lookup->descriptor =
		begin_index_scan(heap, match->index, GetActiveSnapshot(), match->nconditions);
	lookup->descriptor->xs_want_itup = match->covering != NIL || match->nordered > 0;
	return lookup;
}

void
end_lookup(Lookup *lookup)
{
	if (BufferIsValid(lookup->map))
		ReleaseBuffer(lookup->map);
	index_endscan(lookup->descriptor);
	index_close(lookup->match->index, NoLock);
}

/* ---------------------------------------------------------------- searches */

static void
search_for(Lookup *lookup, int row)
{
	CHECK_FOR_INTERRUPTS();
	for (int i = 0; i < lookup->match->nconditions; i++)
	{
		ScanKey condition = &lookup->match->conditions[i];
		NullableDatum key;

		if (lookup->match->sources[i] == CONSTANT_CONDITION)
			continue;
		key = vector_get(
			&lookup->match->keys->values->columns[lookup->match->sources[i]], row);
		condition->sk_argument = key.value;
		condition->sk_flags = key.isnull ? SK_ISNULL | SK_SEARCHNULL : 0;
	}
	index_rescan(lookup->descriptor, lookup->match->conditions,
				 lookup->match->nconditions, NULL, 0);
}

/* Once no more rows are wanted, there is none. */
static ItemPointer
next_match(Lookup *lookup)
{
	CHECK_FOR_INTERRUPTS();
	if (must_stop(lookup->process))
		return NULL;
	return index_getnext_tid(lookup->descriptor, lookup->match->direction);
}

/* May the index's own tuple stand for the heap's?  See IndexOnlyNext() for why. */
static bool
index_suffices(Lookup *lookup, ItemPointer tid)
{
	return lookup->match->covering != NIL &&
		   VM_ALL_VISIBLE(lookup->descriptor->heapRelation,
						  ItemPointerGetBlockNumber(tid), &lookup->map);
}

/* Is any visible match one, so that it need not be tested before the next key? */
static bool
is_sure_witness(const Lookup *lookup)
{
	return lookup->match->scan->quals == NIL && lookup->match->covering != NIL;
}

/* Does the current match tie with that one, in the columns that give the order? */
static bool
ties_with(const Lookup *lookup, IndexTuple last)
{
	const IndexMatch *match = lookup->match;
	TupleDesc desc = lookup->descriptor->xs_itupdesc;

	for (int i = match->nconditions; i < match->nconditions + match->nordered; i++)
	{
		bool nulls[2];
		Datum a = index_getattr(last, i + 1, desc, &nulls[0]);
		Datum b = index_getattr(lookup->descriptor->xs_itup, i + 1, desc, &nulls[1]);
		FmgrInfo *compare =
			index_getprocinfo(match->index, (AttrNumber) (i + 1), BTORDER_PROC);

		if (nulls[0] != nulls[1] ||
			(!nulls[0] && DatumGetInt32(FunctionCall2Coll(
							  compare, match->index->rd_indcollation[i], a, b)) != 0))
			return false;
	}
	return true;
}

/* Is the current match a NULL that does not count toward the top? */
static bool
is_skipped_null(const Lookup *lookup)
{
	const IndexMatch *match = lookup->match;
	bool isnull = false;

	if (match->nordered > 0 && match->top->skips_nulls)
		index_getattr(lookup->descriptor->xs_itup, match->nconditions + 1,
					  lookup->descriptor->xs_itupdesc, &isnull);
	return isnull;
}

/* How many of a key's tuples are read, if it has enough, besides ties and NULLs. */
static double
tuples_wanted(const Lookup *lookup)
{
	const HeapScan *scan = lookup->match->scan;
	const Top *top = lookup->match->top;

	if (top == NULL && !lookup->wants_witness)
		return PG_INT64_MAX;
	return (top ? UNCOUNTED_MATCHES + top->count : 2) * scan->tuples /
		   Max(scan->rows, 1);
}

/* Of reading what is wanted of the current key.  It gives up at the ceiling. */
static Cost
matches_cost(Lookup *lookup, Cost ceiling)
{
	double left = tuples_wanted(lookup);
	BlockNumber block = InvalidBlockNumber;
	IndexTuple last = NULL;
	Cost cost = 0;
	ItemPointer tid;

	while ((left > 0 || last) && cost < ceiling && (tid = next_match(lookup)) != NULL &&
		   (last == NULL || ties_with(lookup, last)))
	{
		bool visits =
			ItemPointerGetBlockNumber(tid) != block && !index_suffices(lookup, tid);

		cost += fetch_cost(visits, 1, lookup->match->scan->nblocks);
		block = ItemPointerGetBlockNumber(tid);
		if (last || is_skipped_null(lookup))
			continue;
		if (--left <= 0 && lookup->match->top && lookup->match->reads_ties)
			last = CopyIndexTuple(lookup->descriptor->xs_itup);
	}
	return cost;
}

/* Statistics would know little of these very keys, and there may be none. */
Cost
lookup_cost(Lookup *lookup, Cost ceiling)
{
	int nsampled = Min(lookup->count, SAMPLED_KEYS);
	double weight = (double) lookup->count / Max(nsampled, 1);
	Cost cost = descent_cost(lookup->count);

	/* Passing a key's tuples on by themselves takes as long as finding them. */
	if (lookup->wants_witness && !is_sure_witness(lookup))
		cost *= 2;
	for (int i = 0; i < nsampled && cost < ceiling; i++)
	{
		search_for(lookup, lookup->rows[(int) (i * weight)]);
		cost += weight * matches_cost(lookup, (ceiling - cost) / weight);
	}
	return cost;
}

static void
scan_index_tuple(Lookup *lookup, Scanner *scanner)
{
	IndexScanDesc descriptor = lookup->descriptor;
	ListCell *lc;

	foreach(lc, lookup->match->covering)
	{
		int attribute =
			lookup->match->index->rd_index->indkey.values[lfirst_int(lc)] - 1;

		lookup->values[attribute] =
			index_getattr(descriptor->xs_itup, lfirst_int(lc) + 1,
						  descriptor->xs_itupdesc, &lookup->nulls[attribute]);
	}
	scan_values(scanner, lookup->values, lookup->nulls);
}

static void
flush_tids(Lookup *lookup, Scanner *scanner)
{
	scan_tids(scanner, lookup->tids, lookup->ntids);
	lookup->ntids = 0;
}

static void
read_match(Lookup *lookup, Scanner *scanner, ItemPointer tid)
{
	if (index_suffices(lookup, tid))
		scan_index_tuple(lookup, scanner);
	else
		lookup->tids[lookup->ntids++] = *tid;
	if (lookup->ntids == BATCH_ROWS)
		flush_tids(lookup, scanner);
}

/* Reads so many more of the key's matches.  False if it had fewer. */
static bool
read_matches(Lookup *lookup, Scanner *scanner, int wanted)
{
	ItemPointer tid;

	for (; wanted > 0 && (tid = next_match(lookup)) != NULL; wanted--)
		read_match(lookup, scanner, tid);
	return wanted == 0;
}

/* How many rows have been passed on so far. */
static int64
flush_matches(Lookup *lookup, Scanner *scanner)
{
	flush_tids(lookup, scanner);
	return flush_scanner(scanner);
}

/*
 * Reads from that match on, until count rows have come of them.  False if the matches
 * run out.  The tuples double each time, so it reads at most twice what it must.
 */
static bool
read_until_passed(Lookup *lookup, Scanner *scanner, ItemPointer first, int count)
{
	int64 goal = flush_matches(lookup, scanner) + count;

	read_match(lookup, scanner, first);
	for (int wanted = count - 1; read_matches(lookup, scanner, wanted);
		 wanted = Min(2 * wanted + 2, BATCH_ROWS))
		if (flush_matches(lookup, scanner) >= goal)
			return true;
	return false;
}

static void
find_witness(Lookup *lookup, Scanner *scanner)
{
	ItemPointer first = next_match(lookup);

	if (first == NULL)
		return;
	if (is_sure_witness(lookup) && index_suffices(lookup, first))
		scan_index_tuple(lookup, scanner);
	else
		read_until_passed(lookup, scanner, first, 1);
}

static void
read_ties(Lookup *lookup, Scanner *scanner)
{
	IndexTuple last = CopyIndexTuple(lookup->descriptor->xs_itup);
	ItemPointer tid;

	while ((tid = next_match(lookup)) != NULL && ties_with(lookup, last))
		read_match(lookup, scanner, tid);
	pfree(last);
}

/* Reads up to the first value, which it leaves unread.  NULL if there is none. */
static ItemPointer
read_nulls(Lookup *lookup, Scanner *scanner)
{
	ItemPointer tid;

	while ((tid = next_match(lookup)) != NULL && is_skipped_null(lookup))
		read_match(lookup, scanner, tid);
	return tid;
}

/*
 * Returns whether it left the key early.  While keys have few matches, those are read
 * without being counted, which spares their flush.
 */
static bool
find_top(Lookup *lookup, Scanner *scanner)
{
	ItemPointer first;

	if (!lookup->left_early && !read_matches(lookup, scanner, UNCOUNTED_MATCHES))
		return false;
	first = read_nulls(lookup, scanner);
	if (first == NULL ||
		!read_until_passed(lookup, scanner, first, lookup->match->top->count))
		return false;
	if (lookup->match->reads_ties)
		read_ties(lookup, scanner);
	return true;
}

void
look_up_share(Lookup *lookup, int share, int nshares, Scanner *scanner)
{
	const Process *process = lookup->process;
	int first = (int) ((int64) lookup->count * share / nshares);
	int end = (int) ((int64) lookup->count * (share + 1) / nshares);

	sort_keys(lookup, lookup->rows + first, end - first);
	for (int i = first; i < end && !must_stop(process); i++)
	{
		trial_spend(process->trial, descent_cost(1));
		search_for(lookup, lookup->rows[i]);
		if (lookup->wants_witness)
			find_witness(lookup, scanner);
		else if (lookup->match->top)
			lookup->left_early = find_top(lookup, scanner);
		else
			while (read_matches(lookup, scanner, BATCH_ROWS))
				continue;
	}
	flush_tids(lookup, scanner);
}
