/*
 * index.c
 *	  Finds what a heap's B-trees can do for a sieve's keys, or for ranges.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/stratnum.h"
#include "catalog/pg_am.h"
#include "optimizer/cost.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/typcache.h"

#include "exec/scan/access.h"
#include "machine/identity.h"

/*
 * As in get_relation_info(): older snapshots may not use an index over broken HOT
 * chains.
 */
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

/*
 * Their OIDs, and in *attnums all that they have.  They stay locked, as the planner's
 * do.
 */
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
index_agrees(const IndexMatch *match, Oid opno, Oid collation)
{
	int column = match->nconditions;
	Oid own = match->index->rd_indcollation[column];

	return get_op_opfamily_strategy(opno, match->index->rd_opfamily[column]) ==
			   BTEqualStrategyNumber &&
		   (own == collation ||
			(collation_is_deterministic(own) && collation_is_deterministic(collation)));
}

/* The index holds the rows that a policy hides too, so its function must not leak. */
static bool
may_search_by(const HeapScan *scan, Oid opno)
{
	return OidIsValid(opno) &&
		   (scan->hides_nothing || get_func_leakproof(get_opcode(opno)));
}

static bool
add_condition(IndexMatch *match, Oid type, int source, Datum value)
{
	int column = match->nconditions;
	Relation index = match->index;
	Oid opno =
		get_opfamily_member(index->rd_opfamily[column], index->rd_opcintype[column],
							type, BTEqualStrategyNumber);

	if (!may_search_by(match->scan, opno))
		return false;
	ScanKeyEntryInitialize(&match->conditions[column], 0, (AttrNumber) (column + 1),
						   BTEqualStrategyNumber, type, index->rd_indcollation[column],
						   get_opcode(opno), value);
	match->sources[match->nconditions++] = source;
	return true;
}

static bool
add_key_condition(IndexMatch *match, int attnum)
{
	const HeapKeys *keys = match->keys;
	const Column *column;
	int source;

	if (!list_member_int(keys->attnums, attnum))
		return false;
	source = position_in(keys->attnums, attnum);
	column = column_at(keys->columns, source);
	return index_agrees(
			   match,
			   lookup_type_cache(getBaseType(column->type), TYPECACHE_EQ_OPR)->eq_opr,
			   column->collation) &&
		   add_condition(match, match->index->rd_opcintype[match->nconditions], source,
						 0);
}

/* As for an index on (tenant, customer), and a selection of one tenant. */
static bool
add_constant_condition(IndexMatch *match, int attnum)
{
	ListCell *lc;

	foreach(lc, match->scan->quals)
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
			list_nth_int(match->scan->attnums, var_position((const Var *) left)) !=
				attnum ||
			!index_agrees(match, op->opno, op->inputcollid))
			continue;
		op_input_types(op->opno, &types[0], &types[1]);
		return add_condition(match, types[1], CONSTANT_CONDITION, value->constvalue);
	}
	return false;
}

static void
match_conditions(IndexMatch *match)
{
	Relation index = match->index;

	while (match->nconditions < IndexRelationGetNumberOfKeyAttributes(index))
	{
		int attnum = index->rd_index->indkey.values[match->nconditions];

		if (attnum == 0)
			break;
		if (add_key_condition(match, attnum))
			match->used = list_append_unique_int(
				match->used, match->sources[match->nconditions - 1]);
		else if (!add_constant_condition(match, attnum))
			break;
	}
}

/* An operator class may store another type than the attribute's. */
static void
match_attributes(IndexMatch *match, TupleDesc heap)
{
	Relation index = match->index;
	List *missing = list_copy(match->scan->attnums);

	for (int i = 0; i < IndexRelationGetNumberOfAttributes(index); i++)
	{
		int attnum = index->rd_index->indkey.values[i];

		if (!list_member_int(missing, attnum) ||
			TupleDescAttr(index->rd_att, i)->atttypid !=
				TupleDescAttr(heap, attnum - 1)->atttypid)
			continue;
		missing = list_delete_int(missing, attnum);
		match->covering = lappend_int(match->covering, i);
	}
	if (missing != NIL || !enable_indexonlyscan)
		match->covering = NIL;
}

/* ------------------------------------------------------------------- order */

/* Do all the tuples that one search finds agree in that attribute, to the bit? */
static bool
is_fixed(const IndexMatch *match, int attnum)
{
	ListCell *lc;

	foreach(lc, match->used)
		if (list_nth_int(match->keys->attnums, lfirst_int(lc)) == attnum &&
			column_is_exact(column_at(match->keys->columns, lfirst_int(lc))))
			return true;
	return false;
}

/* Does the index's next column have that key's order?  The first sets the direction. */
static bool
add_ordering(IndexMatch *match, const Top *top, int number, int attnum)
{
	const SortKey *key = list_nth(top->order, number);
	Relation index = match->index;
	int column = match->nconditions + match->nordered;
	int strategy;
	bool backward;
	bool nulls_first;

	if (column == IndexRelationGetNumberOfKeyAttributes(index) || attnum == 0 ||
		index->rd_index->indkey.values[column] != attnum ||
		index->rd_indcollation[column] != list_nth_oid(top->collations, number))
		return false;
	strategy = get_op_opfamily_strategy(key->sortop, index->rd_opfamily[column]);
	backward = (strategy == BTGreaterStrategyNumber) !=
			   ((index->rd_indoption[column] & INDOPTION_DESC) != 0);
	nulls_first =
		backward != ((index->rd_indoption[column] & INDOPTION_NULLS_FIRST) != 0);
	if ((strategy != BTLessStrategyNumber && strategy != BTGreaterStrategyNumber) ||
		(nulls_first != key->nulls_first && !top->skips_nulls) ||
		(match->nordered > 0 && backward != ScanDirectionIsBackward(match->direction)))
		return false;
	match->direction = backward ? BackwardScanDirection : ForwardScanDirection;
	match->nordered++;
	return true;
}

/* Each search must stay within one group. */
static void
match_top(IndexMatch *match, const Top *top)
{
	List *sorted = sieve_attributes(match->scan, top->sorted);
	bool is_whole = true;
	ListCell *lc;

	foreach(lc, sieve_attributes(match->scan, top->group))
		if (!is_fixed(match, lfirst_int(lc)))
			return;
	for (int i = 0; i < list_length(sorted) && is_whole; i++)
		is_whole = is_fixed(match, list_nth_int(sorted, i)) ||
				   add_ordering(match, top, i, list_nth_int(sorted, i));
	match->reads_ties = top->with_ties || !is_whole;
	if (match->nordered > 0 || !match->reads_ties)
		match->top = top;
}

/* ----------------------------------------------------------------- matches */

IndexMatch *
match_index(const HeapScan *scan, Relation heap, Oid index, const HeapKeys *keys,
			const Top *top)
{
	IndexMatch *match = palloc0(sizeof(IndexMatch));

	match->scan = scan;
	match->keys = keys;
	match->index = index_open(index, AccessShareLock);
	match->direction = ForwardScanDirection;
	match_conditions(match);
	if (match->used == NIL)
	{
		index_close(match->index, NoLock);
		return NULL;
	}
	match_attributes(match, RelationGetDescr(heap));
	if (top)
		match_top(match, top);
	return match;
}

/* Sets a condition on the index's first column for each bound, but for its value. */
bool
match_spans(const HeapScan *scan, Relation index, const Spans *spans,
			ScanKey conditions)
{
	Oid family = index->rd_opfamily[0];

	if (linitial_int(sieve_attributes(scan, list_make1_int(spans->position))) !=
		index->rd_index->indkey.values[0])
		return false;
	for (int i = 0; i < spans->values->ncolumns; i++)
	{
		int strategy;
		Oid types[2];
		Oid opno;

		if (!op_in_opfamily(spans->operators[i], family) ||
			spans->collations[i] != index->rd_indcollation[0])
			return false;
		get_op_opfamily_properties(spans->operators[i], family, false, &strategy,
								   &types[0], &types[1]);
		opno = get_opfamily_member(family, index->rd_opcintype[0], types[1],
								   (int16) strategy);
		if (!may_search_by(scan, opno))
			return false;
		ScanKeyEntryInitialize(&conditions[i], 0, 1, strategy, types[1],
							   spans->collations[i], get_opcode(opno), 0);
	}
	return true;
}
