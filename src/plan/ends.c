/*
 * ends.c
 *	  Finds the leaves of which only the rows at one end of an index matter.
 *
 * That is so under min and max, and under a ranker that emits the first few rows in
 * some order.  Where rounds or filters come between, how many is not known, and trials
 * find out. The Program means the same without these plans.
 */
#include "postgres.h"

#include "common/int.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/typcache.h"

#include "machine/origin.h"
#include "machine/aggregate.h"
#include "plan/ends.h"

/* For planning, where the count is not known yet. */
#define GUESSED_COUNT 100

/* A leaf, and where some columns are in it. */
typedef struct Origin
{
	Stream *leaf; /* NULL if there is none */
	List *positions;
	bool is_direct; /* does each of its rows make one pair? */
} Origin;

static Origin trace_pairs(const Reducer *reducer, int label, const List *positions);

static Origin
trace_output(const Reducer *reducer, const List *positions)
{
	for (int label = 0; label < list_length(reducer->labels); label++)
	{
		Origin origin = {NULL};

		if (label_is_indispensable(reducer, label))
			origin =
				trace_pairs(reducer, label, before_reducer(reducer, label, positions));
		if (origin.leaf)
			return origin;
	}
	return (Origin){NULL};
}

static Origin
trace_stream(Stream *stream, List *positions)
{
	Origin origin = {NULL};

	check_stack_depth();
	if (positions == NIL || !stream_has_one_reader(stream))
		return origin;
	switch (stream->kind)
	{
		case STREAM_LEAF:
			if (stream->leaf->sample == NULL &&
				is_worth_ordering(stream, linitial_int(positions)))
				return (Origin){stream, positions, true};
			break;
		case STREAM_PROJECT:
			origin = trace_stream(stream->input, before_projection(stream, positions));
			origin.is_direct &= !expression_returns_set((Node *) stream->exprs);
			return origin;
		case STREAM_FILTER:
			origin = trace_stream(stream->input, positions);
			break;
		case STREAM_OUTPUT:
			origin = trace_output(stream->reducer, positions);
			break;
		case STREAM_NATIVE:
		case STREAM_VALUES:
		case STREAM_CELLS:
		case STREAM_KEPT:
		case STREAM_LOOP:
		case STREAM_WORKING:
			break;
	}
	origin.is_direct = false;
	return origin;
}

static Origin
trace_pairs(const Reducer *reducer, int label, const List *positions)
{
	const Mapper *mapper = sole_mapper(reducer, label);

	if (mapper == NULL)
		return (Origin){NULL};
	return trace_stream(mapper->input, before_mapper(mapper, positions));
}

/* The same order for a column that has been relabelled or widened since; or NULL. */
static SortKey *
order_at_leaf(const SortKey *key, const Column *sorted, const Stream *leaf,
			  int position)
{
	int flags = TYPECACHE_LT_OPR | TYPECACHE_GT_OPR | TYPECACHE_BTREE_OPFAMILY;
	const Column *column = column_at(leaf->columns, position);
	const TypeCacheEntry *theirs = lookup_type_cache(sorted->type, flags);
	const TypeCacheEntry *own = lookup_type_cache(column->type, flags);

	if (own->btree_opf != theirs->btree_opf || column->collation != sorted->collation ||
		(key->sortop != theirs->lt_opr && key->sortop != theirs->gt_opr))
		return NULL;
	return make_ordering(position,
						 key->sortop == theirs->lt_opr ? own->lt_opr : own->gt_opr,
						 key->nulls_first);
}

/* ------------------------------------------------------------- min and max */

/* A plan for the one row that decides the aggregate, or NULL.  It sets *leaf. */
static PlannedStmt *
plan_for_aggregate(const Reducer *fold, const Aggregate *aggregate, Stream **leaf)
{
	const Aggref *call = aggregate->call;
	SortKey key = {.sortop = aggregate_sortop(call->aggfnoid)};
	const Expr *argument = extreme_argument(call);
	const SortKey *own;
	Origin origin;

	if (argument == NULL || call->aggfilter || expr_as_column(argument) == NULL)
		return NULL;
	origin =
		trace_pairs(fold, 0, list_make1_int(var_position(expr_as_column(argument))));
	if (!origin.is_direct)
		return NULL;
	own = order_at_leaf(&key, column_of_expr("", argument), origin.leaf,
						linitial_int(origin.positions));
	*leaf = origin.leaf;
	return own ? plan_extreme(origin.leaf, own) : NULL;
}

/* One aggregate's row does no harm to another. */
static void
find_extremes(const Reducer *fold)
{
	List *plans = NIL;
	Stream *leaf = NULL;
	ListCell *lc;

	foreach(lc, fold->fold.aggregates)
		if (extreme_argument(((Aggregate *) lfirst(lc))->call) == NULL)
			return;
	foreach(lc, fold->fold.aggregates)
	{
		plans = lappend(plans, plan_for_aggregate(fold, lfirst(lc), &leaf));
		if (llast(plans) == NULL)
			return;
	}
	if (leaf == NULL)
		return;
	leaf->leaf->ends = plans;
	leaf->leaf->ends_suffice = true;
}

/* ------------------------------------------------------------------- top k */

/* -1 unless it is a constant. */
static int64
constant_bound(const Expr *bound, int64 if_null)
{
	const Const *value = (const Const *) bound;

	if (bound && !IsA(bound, Const))
		return -1;
	return !bound || value->constisnull ? if_null : DatumGetInt64(value->constvalue);
}

/* How many rows the ranker looks at, or -1 if that is not known yet. */
static int64
rows_ranked(const Ranker *ranker)
{
	int64 offset = constant_bound(ranker->offset, 0);
	int64 count = constant_bound(ranker->count, PG_INT64_MAX);
	int64 sum;

	if (offset < 0 || count < 0)
		return -1;
	return pg_add_s64_overflow(offset, count, &sum) ? PG_INT64_MAX : sum;
}

/* As many of the first keys as come from one leaf, as keys over that leaf. */
static List *
trace_order(const Reducer *reducer, const List *wanted, Origin *origin)
{
	const List *columns = pair_columns(reducer, 0);
	List *positions = NIL;
	List *order = NIL;
	ListCell *lc;

	foreach(lc, wanted)
	{
		const SortKey *key = lfirst(lc);
		Origin longer;
		SortKey *own;

		positions = lappend_int(positions, key->column);
		longer = trace_pairs(reducer, 0, positions);
		if (longer.leaf == NULL || (order != NIL && longer.leaf != origin->leaf) ||
			(own = order_at_leaf(key, column_at(columns, key->column), longer.leaf,
								 llast_int(longer.positions))) == NULL)
			break;
		*origin = longer;
		order = lappend(order, own);
	}
	return order;
}

/* A fold emits no group before it has all its input, unless that is cut in order. */
static List *
trace_any_order(const Reducer *reducer, Origin *origin)
{
	const Mapper *mapper = sole_mapper(reducer, 0);
	const Reducer *fold = mapper ? stream_origin(mapper->input)->reducer : NULL;
	List *order = NIL;
	ListCell *lc;

	if (fold == NULL || fold->kind != REDUCER_FOLD || reducer->ranker.with_ties ||
		ranker_numbers_rows(&reducer->ranker))
		return NIL;
	foreach(lc, pair_columns(reducer, 0))
	{
		Oid less =
			lookup_type_cache(((Column *) lfirst(lc))->type, TYPECACHE_LT_OPR)->lt_opr;
		SortKey *key = make_ordering(foreach_current_index(lc), less, false);

		if (order == NIL && OidIsValid(less))
			order = trace_order(reducer, list_make1(key), origin);
	}
	return order;
}

static void
find_first_rows(const Reducer *reducer)
{
	const Ranker *ranker = &reducer->ranker;
	int64 count = rows_ranked(ranker);
	Origin origin = {NULL};
	List *order = ranker->order ? trace_order(reducer, ranker->order, &origin)
								: trace_any_order(reducer, &origin);
	bool suffices = origin.is_direct && count >= 0;
	PlannedStmt *plan;

	if (order == NIL || ranker->numbering == NUMBERING_DENSE_RANK || count == 0 ||
		count == PG_INT64_MAX)
		return;
	plan = plan_first_rows(origin.leaf, order, count < 0 ? GUESSED_COUNT : count,
						   !suffices || ranker->with_ties ||
							   ranker->numbering == NUMBERING_RANK ||
							   list_length(order) < list_length(ranker->order));
	if (plan == NULL)
		return;
	origin.leaf->leaf->ends = list_make1(plan);
	origin.leaf->leaf->ends_suffice = suffices;
}

void
find_ends(const Program *program)
{
	ListCell *lc;

	foreach(lc, program->literal ? NIL : program->reducers)
	{
		const Reducer *reducer = lfirst(lc);

		if (reducer->key != NIL || list_length(reducer->labels) != 1)
			continue;
		if (reducer->kind == REDUCER_FOLD)
			find_extremes(reducer);
		else if (reducer->kind == REDUCER_RANKER && reducer->ranker.count)
			find_first_rows(reducer);
	}
}
