/*
 * prune.c
 *	  Finds which of a sieve's keys a heap can hold.
 *
 * A key may be too wide for the heap's column, be stopped by another sieve, or belong
 * to another partition.  Testing
 * each key against the partition's constraint serves every kind and level of
 * partitioning.
 */
#include "postgres.h"

#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"
#include "utils/partcache.h"
#include "utils/rel.h"

#include "exec/scan/access.h"

/* For each of these columns of the leaf, the attribute that it is, or 0. */
List *
sieve_attributes(const HeapScan *scan, const List *positions)
{
	List *attnums = NIL;
	ListCell *lc;

	foreach(lc, positions)
	{
		const Var *var = lfirst_int(lc) < list_length(scan->targets)
							 ? expr_as_column(list_nth(scan->targets, lfirst_int(lc)))
							 : NULL;

		attnums = lappend_int(attnums,
							  var ? list_nth_int(scan->attnums, var_position(var)) : 0);
	}
	return attnums;
}

static bool
is_known_operand(const Node *node, const List *known)
{
	if (IsA(node, RelabelType))
		node = (const Node *) ((const RelabelType *) node)->arg;
	if (IsA(node, Var))
		return list_member_int(known, ((const Var *) node)->varattno);
	return IsA(node, Const) || IsA(node, ArrayExpr);
}

static const List *
bound_operands(const Node *node)
{
	if (IsA(node, OpExpr))
		return ((const OpExpr *) node)->args;
	if (IsA(node, ScalarArrayOpExpr))
		return ((const ScalarArrayOpExpr *) node)->args;
	if (IsA(node, NullTest))
		return list_make1(((const NullTest *) node)->arg);
	if (IsA(node, FuncExpr) &&
		((const FuncExpr *) node)->funcid == F_SATISFIES_HASH_PARTITION)
		return ((const FuncExpr *) node)->args;
	return NIL;
}

/*
 * Does it only compare known attributes with bounds?  An expression could fail on a
 * key.
 */
static bool
tests_only(const Node *node, const List *known)
{
	bool is_logic = IsA(node, BoolExpr);
	const List *operands =
		is_logic ? ((const BoolExpr *) node)->args : bound_operands(node);
	ListCell *lc;

	check_stack_depth();
	foreach(lc, operands)
	{
		if (!(is_logic ? tests_only(lfirst(lc), known)
					   : is_known_operand(lfirst(lc), known)))
			return false;
	}
	return operands != NIL;
}

/*
 * A test of the keys, or NULL.  Equal values that differ could lie in other partitions.
 */
static Predicate *
compile_constraint(Relation heap, const HeapKeys *keys)
{
	List *columns = list_copy(keys->columns);
	List *known = NIL;
	List *origins = NIL;
	List *tests = NIL;
	ListCell *lc;
	ListCell *attribute;

	forboth(lc, columns, attribute, keys->attnums)
	{
		int attnum = lfirst_int(attribute);

		if (attnum != 0 && column_is_exact(lfirst(lc)))
		{
			known = lappend_int(known, attnum);
			lfirst(lc) = column_of_attribute(RelationGetDescr(heap), attnum - 1);
		}
		origins =
			lappend_int(origins, list_member_int(known, attnum) ? attnum - 1 : -1);
	}
	foreach(lc, RelationGetPartitionQual(heap))
	{
		if (tests_only(lfirst(lc), known))
			tests = lappend(tests, expression_planner(lfirst(lc)));
	}
	return tests ? compile_conditions(columns, renumber_columns(tests, origins)) : NULL;
}

/* A whole number may have been widened on its way to the key. */
static int
select_fitting(Relation heap, const HeapKeys *keys, const Batch *batch, int *rows,
			   int count)
{
	ListCell *lc;

	foreach(lc, keys->attnums)
	{
		const Vector *column = &batch->columns[foreach_current_index(lc)];
		int length = keys->values->storage[foreach_current_index(lc)].length;
		int own = lfirst_int(lc)
					  ? TupleDescAttr(heap->rd_att, lfirst_int(lc) - 1)->attlen
					  : length;
		int kept = 0;

		if (own == length)
			continue;
		for (int i = 0; i < count; i++)
		{
			Datum value = column->values[rows[i]];

			rows[kept] = rows[i];
			kept +=
				vector_is_null(column, rows[i]) || canonical_word(value, own) == value;
		}
		count = kept;
	}
	return count;
}

/* A sieve on some of the key's columns would stop all the tuples of a key, or none. */
static int
select_unsieved(const Sieve *own, const List *others, const Batch *batch, int *rows,
				int count)
{
	ListCell *lc;
	ListCell *position;

	foreach(lc, others)
	{
		const Sieve *other = lfirst(lc);
		List *positions = NIL;

		foreach(position, other->positions)
			positions = lappend_int(positions,
									position_in(own->positions, lfirst_int(position)));
		if (other != own && other->keys->words && !list_member_int(positions, -1))
			count = select_keys_in(other->keys, positions, batch, rows, count);
	}
	return count;
}

HeapKeys *
keys_in_heap(const HeapScan *scan, Relation heap, const Sieve *sieve,
			 const List *others, bool prunes)
{
	const Store *values = list_keys(sieve->keys)->keys;
	HeapKeys *keys = palloc(sizeof(HeapKeys));
	Batch *batch = make_view(values->ncolumns);
	Predicate *constraint;

	*keys = (HeapKeys){.columns = sieve->keys->key,
					   .wants_witness = sieve->wants_witness,
					   .attnums = sieve_attributes(scan, sieve->positions),
					   .values = values,
					   .rows = palloc(sizeof(int) * values->nrows)};
	constraint = prunes ? compile_constraint(heap, keys) : NULL;
	for (int first = 0; first < values->nrows; first += BATCH_ROWS)
	{
		int *rows = keys->rows + keys->count;
		int count = Min(values->nrows - first, BATCH_ROWS);

		CHECK_FOR_INTERRUPTS();
		store_view(values, first, count, batch);
		select_all(rows, count);
		count = select_fitting(heap, keys, batch, rows, count);
		count = select_unsieved(sieve, others, batch, rows, count);
		if (constraint)
			count = constraint->select(constraint, batch, rows, count);
		for (int i = 0; i < count; i++)
			rows[i] += first;
		keys->count += count;
	}
	return keys;
}

HeapKeys *
combine_keys(const HeapKeys *first, const HeapKeys *second)
{
	HeapKeys *keys = palloc(sizeof(HeapKeys));
	List *columns = list_concat_copy(first->columns, second->columns);
	Store *values = make_store(columns);
	Batch *batch = make_batch(values->ncolumns);
	int count = first->count * second->count;
	int width = first->values->ncolumns;
	int rows[2][BATCH_ROWS];

	for (int done = 0; done < count; done += batch->nrows)
	{
		CHECK_FOR_INTERRUPTS();
		batch->nrows = Min(count - done, BATCH_ROWS);
		for (int i = 0; i < batch->nrows; i++)
		{
			rows[0][i] = first->rows[(done + i) / second->count];
			rows[1][i] = second->rows[(done + i) % second->count];
		}
		for (int i = 0; i < batch->ncolumns; i++)
			vector_gather(&batch->columns[i],
						  i < width ? &first->values->columns[i]
									: &second->values->columns[i - width],
						  rows[i >= width], batch->nrows);
		select_all(rows[0], batch->nrows);
		store_append(values, batch->columns, rows[0], batch->nrows);
	}
	*keys = (HeapKeys){.columns = columns,
					   .attnums = list_concat_copy(first->attnums, second->attnums),
					   .values = values,
					   .rows = palloc(sizeof(int) * count),
					   .count = count};
	for (int i = 0; i < count; i++)
		keys->rows[i] = i;
	return keys;
}
