/*
 * ordered.c
 *	  Has PostgreSQL plan the reading of a leaf's first rows, in the order of an index.
 *
 * A plan that would sort is refused, since a ranker does that sooner.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/relation.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "optimize/planner.h"
#include "plan/ends.h"
#include "rel/native.h"

static bool
index_has(Oid relid, int attnum)
{
	Relation index = index_open(relid, AccessShareLock);
	bool found = false;

	for (int i = 0; i < IndexRelationGetNumberOfKeyAttributes(index); i++)
		found |= index->rd_index->indkey.values[i] == attnum;
	index_close(index, NoLock);
	return found;
}

/* Has any index that column?  Most have not, and this is quicker than planning. */
bool
is_worth_ordering(const Stream *leaf, int position)
{
	Relation relation = relation_open(leaf->leaf->relid, AccessShareLock);
	bool found = relation->rd_rel->relhassubclass;
	ListCell *lc;

	foreach(lc, RelationGetIndexList(relation))
		found = found ||
				index_has(lfirst_oid(lc), list_nth_int(leaf->leaf->attnums, position));
	relation_close(relation, NoLock);
	return found;
}

static Query *
ordered_query(const Stream *leaf, const List *order, int64 count)
{
	Relation relation = relation_open(leaf->leaf->relid, AccessShareLock);
	Query *query = leaf_query(leaf, relation);

	relation_close(relation, NoLock);
	query->sortClause =
		order_as_clauses(order, query->targetList, order_columns(order));
	query->limitCount = (Node *) make_bigint(count);
	query->limitOption = LIMIT_OPTION_COUNT;
	return query;
}

/* A small partition may be sorted, if an index serves another. */
static bool
reads_index(const Plan *plan)
{
	const List *parts = IsA(plan, Append) ? ((const Append *) plan)->appendplans
						: IsA(plan, MergeAppend)
							? ((const MergeAppend *) plan)->mergeplans
							: NIL;
	ListCell *lc;

	check_stack_depth();
	foreach(lc, parts)
		if (reads_index(lfirst(lc)))
			return true;
	if (IsA(plan, Result) && plan->lefttree)
		return reads_index(plan->lefttree);
	return IsA(plan, IndexScan) || IsA(plan, IndexOnlyScan);
}

static PlannedStmt *
if_by_index(PlannedStmt *plan)
{
	return IsA(plan->planTree, Limit) && reads_index(plan->planTree->lefttree) ? plan
																			   : NULL;
}

/*
 * For its least or greatest value.  An index has its NULLs at the upper end, as a rule.
 */
PlannedStmt *
plan_extreme(const Stream *leaf, const SortKey *key)
{
	SortKey natural = *key;
	Query *query;
	Expr *value;

	get_equality_op_for_ordering_op(key->sortop, &natural.nulls_first);
	query = ordered_query(leaf, list_make1(&natural), 1);
	value = list_nth_node(TargetEntry, query->targetList, key->column)->expr;
	if (type_is_rowtype(exprType((Node *) value)))
		return NULL;
	query->jointree->quals =
		make_and_qual((Node *) make_null_test(copyObject(value), IS_NOT_NULL),
					  query->jointree->quals);
	return if_by_index(plan_with_dependencies(query));
}

/*
 * If an index has only the first keys of the order, all rows that tie on those are
 * read.
 */
PlannedStmt *
plan_first_rows(const Stream *leaf, const List *order, int64 count, bool with_ties)
{
	Query *query = ordered_query(leaf, order, count);
	PlannedStmt *plan;
	const Plan *sort;

	if (with_ties)
		query->limitOption = LIMIT_OPTION_WITH_TIES;
	plan = plan_with_dependencies(query);
	if (!IsA(plan->planTree, Limit))
		return NULL;
	sort = plan->planTree->lefttree;
	if (!IsA(sort, IncrementalSort))
		return if_by_index(plan);
	return plan_first_rows(
		leaf,
		list_truncate(list_copy(order),
					  ((const IncrementalSort *) sort)->nPresortedCols),
		count, true);
}
