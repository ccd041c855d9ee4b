/*
 * ties.c
 *	  Settles what a query leaves to chance, in one direction or in the other.
 *
 * Where the two give different answers, the query has several right ones, and no other
 * query can be shown wrong by them.
 */
#include "postgres.h"

#include "catalog/pg_aggregate.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_coerce.h"
#include "utils/lsyscache.h"

#include "machine/shape.h"
#include "refute/stand_in.h"
#include "rel/dag.h"
#include "rel/native.h"

/* As string_agg and array_agg do.  One that gives a number or an extreme does not. */
static bool
lists_its_input(const Aggref *call)
{
	char category = TypeCategory(call->aggtype);

	return call->aggkind == AGGKIND_NORMAL && call->aggdistinct == NIL &&
		   !OidIsValid(aggregate_sortop(call->aggfnoid)) &&
		   (category == TYPCATEGORY_STRING || category == TYPCATEGORY_ARRAY ||
			category == TYPCATEGORY_USER);
}

static void
order_arguments(Aggref *call, bool descending)
{
	List *columns = NIL;
	List *order;
	ListCell *lc;

	foreach(lc, call->args)
		columns = lappend(columns,
						  column_of_expr("value", lfirst_node(TargetEntry, lc)->expr));
	order = completed_order(NIL, columns, descending);
	call->aggorder = list_concat(
		call->aggorder, order_as_clauses(order, call->args, order_columns(order)));
}

static Rel *
break_ties(Rel *rel, void *argument)
{
	bool descending = *(bool *) argument;
	ListCell *lc;

	if (rel->kind == REL_LIMIT && !as_limit(rel)->with_ties &&
		!as_limit(rel)->is_checked)
		as_limit(rel)->order =
			completed_order(as_limit(rel)->order, rel->columns, descending);
	if (rel->kind == REL_RANK && as_rank(rel)->numbering == NUMBERING_ROW_NUMBER)
		as_rank(rel)->order =
			completed_order(as_rank(rel)->order, only_input(rel)->columns, descending);
	if (rel->kind == REL_GROUP)
	{
		as_group(rel)->aggregates = copyObject(as_group(rel)->aggregates);
		foreach(lc, as_group(rel)->aggregates)
			if (lists_its_input(lfirst(lc)))
				order_arguments(lfirst(lc), descending);
	}
	return rel;
}

BoundQuery *
with_ties_broken(const BoundQuery *query, bool descending)
{
	BoundQuery *copy = memcpy(palloc(sizeof(BoundQuery)), query, sizeof(BoundQuery));

	if (copy->root)
		copy->root = rewrite_upwards(copy->root, break_ties, &descending);
	return copy;
}
