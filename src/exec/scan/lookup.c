/*
 * lookup.c
 *	  Looks a sieve's keys up in a B-tree.
 *
 * The index only says which tuples are worth reading.  They then meet the same quals
 *and sieves as in a scan of the whole heap, so it may well find too many.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/nbtree.h"
#include "catalog/pg_am.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/typcache.h"

#include "exec/scan/access.h"
#include "machine/cost.h"

/* So many keys are tried, to see how many tuples and pages a key has. */
#define SAMPLED_KEYS 16

#define CONSTANT (-1)

struct Lookup
{
	const HeapScan *scan;
	const HeapKeys *keys;
	Relation index;
	IndexScanDesc descriptor;

	/* For each of the index's first columns: the key's column, or CONSTANT. */
	int nconditions;
	int sources[INDEX_MAX_KEYS];
	ScanKeyData conditions[INDEX_MAX_KEYS];

	int *rows; /* of the keys that differ in those columns */
	int count;
	bool wants_witness;
};

/* As in get_relation_info(): older snapshots may not use an index over broken HOT
 * chains. */
static bool
is_usable(Relation index)
{
	return index->rd_rel->relam == BTREE_AM_OID && index->rd_index->indisvalid &&
		   !(index->rd_index->indcheckxmin &&
			 !TransactionIdPrecedes(
				 HeapTupleHeaderGetXmin(index->rd_indextuple->t_data),
				 TransactionXmin)) &&
		   index->rd_index->indkey.values[0] > 0 &&
		   RelationGetIndexPredicate(index) == NIL;
}

/* Their OIDs, and in *attnums all that they have.  They stay locked, as the planner's
 * do. */
List *
usable_indexes(Relation heap, List **attnums)
{
	List *usable = NIL;
	ListCell *lc;

	foreach(lc, RelationGetIndexList(heap))
	{
		Relation index = index_open(lfirst_oid(lc), AccessShareLock);

		if (is_usable(index))
		{
			usable = lappend_oid(usable, lfirst_oid(lc));
			for (int i = 0; i < IndexRelationGetNumberOfKeyAttributes(index); i++)
				*attnums =
					list_append_unique_int(*attnums, index->rd_index->indkey.values[i]);
		}
		index_close(index, NoLock);
	}
	return usable;
}

/* -------------------------------------------------------------- conditions */

/* Are values that are equal by this operator and collation equal in the next column? */
static bool
index_agrees(const Lookup *lookup, Oid opno, Oid collation)
{
	int column = lookup->nconditions;
	Oid own = lookup->index->rd_indcollation[column];

	return get_op_opfamily_strategy(opno, lookup->index->rd_opfamily[column]) ==
			   BTEqualStrategyNumber &&
		   (own == collation ||
			(collation_is_deterministic(own) && collation_is_deterministic(collation)));
}

/* The index holds the rows that a policy hides too, so its function must not leak. */
static bool
add_condition(Lookup *lookup, Oid type, int source, Datum value)
{
	int column = lookup->nconditions;
	Relation index = lookup->index;
	Oid opno =
		get_opfamily_member(index->rd_opfamily[column], index->rd_opcintype[column],
							type, BTEqualStrategyNumber);

	if (!OidIsValid(opno) ||
		!(lookup->scan->hides_nothing || get_func_leakproof(get_opcode(opno))))
		return false;
	ScanKeyEntryInitialize(&lookup->conditions[column], 0, (AttrNumber) (column + 1),
						   BTEqualStrategyNumber, type, index->rd_indcollation[column],
						   get_opcode(opno), value);
	lookup->sources[lookup->nconditions++] = source;
	return true;
}

static bool
add_key_condition(Lookup *lookup, int attnum)
{
	const HeapKeys *keys = lookup->keys;
	const Column *column;
	int source;

	if (!list_member_int(keys->attnums, attnum))
		return false;
	source = position_in(keys->attnums, attnum);
	column = column_at(keys->sieve->keys->key, source);
	return index_agrees(
			   lookup,
			   lookup_type_cache(getBaseType(column->type), TYPECACHE_EQ_OPR)->eq_opr,
			   column->collation) &&
		   add_condition(lookup, lookup->index->rd_opcintype[lookup->nconditions],
						 source, 0);
}

/* As for an index on (tenant, customer), and a selection of one tenant. */
static bool
add_constant_condition(Lookup *lookup, int attnum)
{
	ListCell *lc;

	foreach(lc, lookup->scan->quals)
	{
		const OpExpr *op = lfirst(lc);
		const Const *value;
		const Node *left;
		Oid types[2];

		if (!IsA(op, OpExpr) || list_length(op->args) != 2)
			continue;
		left = linitial(op->args);
		value = lsecond(op->args);
		if (IsA(left, RelabelType))
			left = (const Node *) ((const RelabelType *) left)->arg;
		if (!IsA(left, Var) || !IsA(value, Const) || value->constisnull ||
			list_nth_int(lookup->scan->attnums, var_position((const Var *) left)) !=
				attnum ||
			!index_agrees(lookup, op->opno, op->inputcollid))
			continue;
		op_input_types(op->opno, &types[0], &types[1]);
		return add_condition(lookup, types[1], CONSTANT, value->constvalue);
	}
	return false;
}

/* Returns the key's columns that they use. */
static List *
match_conditions(Lookup *lookup)
{
	Relation index = lookup->index;
	List *used = NIL;

	while (lookup->nconditions < IndexRelationGetNumberOfKeyAttributes(index))
	{
		int attnum = index->rd_index->indkey.values[lookup->nconditions];

		if (attnum == 0)
			break;
		if (add_key_condition(lookup, attnum))
			used =
				list_append_unique_int(used, lookup->sources[lookup->nconditions - 1]);
		else if (!add_constant_condition(lookup, attnum))
			break;
	}
	return used;
}

/* -------------------------------------------------------------------- keys */

/* Keys that agree in all that the index looks at would find the same tuples twice. */
static void
drop_repeats(Lookup *lookup, const List *used)
{
	const HeapKeys *keys = lookup->keys;
	MemoryContext old = begin_pipeline();
	KeyTable *table = make_key_table(columns_at(keys->sieve->keys->key, used));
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
	const Store *values = lookup->keys->values;
	const int *source = lookup->sources;

	while (*source == CONSTANT)
		source++;
	if (values->storage[*source].by_value)
		sort_by_word(rows, count, values->columns[*source].values);
}

Lookup *
begin_lookup(const HeapScan *scan, Relation heap, Oid index, const HeapKeys *keys)
{
	Lookup *lookup = palloc0(sizeof(Lookup));
	List *used;

	lookup->scan = scan;
	lookup->keys = keys;
	lookup->index = index_open(index, AccessShareLock);
	if ((used = match_conditions(lookup)) == NIL)
	{
		index_close(lookup->index, NoLock);
		return NULL;
	}
	lookup->count = keys->count;
	lookup->rows = memcpy(palloc(sizeof(int) * keys->count), keys->rows,
						  sizeof(int) * keys->count);
	if (list_length(used) < list_length(keys->attnums))
		drop_repeats(lookup, used);
	else
		lookup->wants_witness = keys->sieve->wants_witness;
	lookup->descriptor =
		begin_index_scan(heap, lookup->index, GetActiveSnapshot(), lookup->nconditions);
	return lookup;
}

void
end_lookup(Lookup *lookup)
{
	index_endscan(lookup->descriptor);
	index_close(lookup->index, NoLock);
}

/* ---------------------------------------------------------------- searches */

static void
search_for(Lookup *lookup, int row)
{
	CHECK_FOR_INTERRUPTS();
	for (int i = 0; i < lookup->nconditions; i++)
	{
		ScanKey condition = &lookup->conditions[i];
		NullableDatum key;

		if (lookup->sources[i] == CONSTANT)
			continue;
		key = vector_get(&lookup->keys->values->columns[lookup->sources[i]], row);
		condition->sk_argument = key.value;
		condition->sk_flags = key.isnull ? SK_ISNULL | SK_SEARCHNULL : 0;
	}
	index_rescan(lookup->descriptor, lookup->conditions, lookup->nconditions, NULL, 0);
}

/* Fewer than wanted only at the key's end. */
static int
next_tids(Lookup *lookup, ItemPointerData *tids, int wanted)
{
	ItemPointer tid;
	int count = 0;

	while (count < wanted &&
		   (tid = index_getnext_tid(lookup->descriptor, ForwardScanDirection)) != NULL)
		tids[count++] = *tid;
	return count;
}

/* How many of a key's tuples are read, if it has enough. */
static double
tuples_wanted(const Lookup *lookup)
{
	const HeapScan *scan = lookup->scan;

	return lookup->wants_witness ? 2 * scan->tuples / Max(scan->rows, 1) : PG_INT64_MAX;
}

/* Statistics would know little of these very keys, and there may be none. */
Cost
lookup_cost(Lookup *lookup, Cost ceiling)
{
	int nsampled = Min(lookup->count, SAMPLED_KEYS);
	double weight = (double) lookup->count / Max(nsampled, 1);
	Cost cost = descent_cost(lookup->count);

	for (int i = 0; i < nsampled && cost < ceiling; i++)
	{
		BlockNumber last = InvalidBlockNumber;
		ItemPointerData tid;

		search_for(lookup, lookup->rows[(int) (i * weight)]);
		for (double left = tuples_wanted(lookup);
			 left > 0 && cost < ceiling && next_tids(lookup, &tid, 1) > 0; left--)
		{
			CHECK_FOR_INTERRUPTS();
			cost += weight * fetch_cost(ItemPointerGetBlockNumber(&tid) != last, 1,
										lookup->scan->nblocks);
			last = ItemPointerGetBlockNumber(&tid);
		}
	}
	return cost;
}

/* The tuples double each time, so it reads at most twice what it must. */
static void
find_witness(Lookup *lookup, Scanner *scanner)
{
	int64 before = flush_scanner(scanner);
	ItemPointerData tids[BATCH_ROWS];

	for (int wanted = 1;; wanted = Min(2 * wanted, BATCH_ROWS))
	{
		int count = next_tids(lookup, tids, wanted);

		scan_tids(scanner, tids, count);
		if (count < wanted || flush_scanner(scanner) > before)
			return;
	}
}

void
look_up_share(Lookup *lookup, int share, int nshares, Scanner *scanner)
{
	Process *process = lookup->keys->sieve->keys->process;
	int first = (int) ((int64) lookup->count * share / nshares);
	int end = (int) ((int64) lookup->count * (share + 1) / nshares);
	ItemPointerData tids[BATCH_ROWS];
	int count = 0;

	sort_keys(lookup, lookup->rows + first, end - first);
	for (int i = first; i < end && !must_stop(process); i++)
	{
		trial_spend(process->trial, descent_cost(1));
		search_for(lookup, lookup->rows[i]);
		if (lookup->wants_witness)
			find_witness(lookup, scanner);
		else
			while ((count += next_tids(lookup, tids + count, BATCH_ROWS - count)) ==
					   BATCH_ROWS &&
				   !must_stop(process))
			{
				scan_tids(scanner, tids, count);
				count = 0;
			}
	}
	scan_tids(scanner, tids, count);
}
