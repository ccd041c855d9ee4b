/*
 * ties.c
 *	  Finds out whether chance has a say in a query's answer on a database.
 *
 * If it has, the query has several right answers, and no other query can be shown wrong
 * by one of them.  The search tries so many databases that it would find any gap here.
 */
#include "postgres.h"

#include "catalog/pg_aggregate.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_coerce.h"
#include "utils/fmgroids.h"

#include "machine/aggregate.h"
#include "optimize/planner.h"
#include "refute/stand_in.h"
#include "rel/native.h"
#include "rel/scalars.h"

/* -------------------------------------------------------------- aggregates */

/* As string_agg and array_agg do.  One that gives a number or an extreme does not. */
static bool
lists_its_input(Oid aggregate, Oid type)
{
	char category = TypeCategory(type);

	return !OidIsValid(aggregate_sortop(aggregate)) &&
		   (category == TYPCATEGORY_STRING || category == TYPCATEGORY_ARRAY ||
			category == TYPCATEGORY_USER);
}

static void
order_arguments(Aggref *call, bool descending)
{
	List *columns = NIL;
	List *order;
	ListCell *lc;

	if (call->aggkind != AGGKIND_NORMAL || call->aggdistinct != NIL ||
		!lists_its_input(call->aggfnoid, call->aggtype))
		return;
	foreach(lc, call->args)
		columns = lappend(columns,
						  column_of_expr("value", lfirst_node(TargetEntry, lc)->expr));
	order = completed_order(NIL, columns, descending);
	call->aggorder = list_concat(
		call->aggorder, order_as_clauses(order, call->args, order_columns(order)));
}

/* ------------------------------------------------ what is left to PostgreSQL */

static bool
tells_peers_apart(const WindowFunc *call, const WindowClause *window)
{
	int whole =
		FRAMEOPTION_START_UNBOUNDED_PRECEDING | FRAMEOPTION_END_UNBOUNDED_FOLLOWING;
	Oid function = call->winfnoid;

	if (call->winagg)
		return lists_its_input(function, call->wintype) ||
			   ((window->frameOptions & FRAMEOPTION_ROWS) &&
				(window->frameOptions & whole) != whole);
	return function != F_RANK_ && function != F_DENSE_RANK_ &&
		   function != F_PERCENT_RANK_ && function != F_CUME_DIST_;
}

/* count(*) over a row and its peers, in a window that is added to the query. */
static Expr *
count_peers(Query *query, const WindowClause *window)
{
	WindowClause *peers = makeNode(WindowClause);
	WindowFunc *count = makeNode(WindowFunc);

	peers->partitionClause = copyObject(window->partitionClause);
	peers->orderClause = copyObject(window->orderClause);
	peers->frameOptions = FRAMEOPTION_NONDEFAULT | FRAMEOPTION_RANGE |
						  FRAMEOPTION_BETWEEN | FRAMEOPTION_START_CURRENT_ROW |
						  FRAMEOPTION_END_CURRENT_ROW;
	query->windowClause = lappend(query->windowClause, peers);
	count->winref = peers->winref = list_length(query->windowClause);
	count->winfnoid = F_COUNT_;
	count->wintype = INT8OID;
	count->winstar = count->winagg = true;
	count->location = -1;
	return (Expr *) count;
}

static Expr *
call_on_bigints(Oid function, Oid type, Expr *left, Expr *right)
{
	return (Expr *) makeFuncExpr(function, type, list_make2(left, right), InvalidOid,
								 InvalidOid, COERCE_EXPLICIT_CALL);
}

/* 1 / (1 / peers) is a division by zero, unless the row has no peer but itself. */
static Node *
fail_on_peers(Node *node, Query *query)
{
	const WindowFunc *call = (const WindowFunc *) node;
	Expr *one;

	if (node == NULL || !IsA(node, WindowFunc))
		return expression_tree_mutator(node, fail_on_peers, query);
	if (!tells_peers_apart(call, window_of(query, call)))
		return node;
	one = count_peers(query, window_of(query, call));
	for (int i = 0; i < 2; i++)
		one = call_on_bigints(F_INT8DIV, INT8OID, make_bigint(1), one);
	return (Node *) make_case(call_on_bigints(F_INT8EQ, BOOLOID, one, make_bigint(1)),
							  (Expr *) node, NULL);
}

/* We cannot steer PostgreSQL's sorts, so a tie is made to show, or to be an error. */
static bool
expose_ties(Node *node, void *context)
{
	Query *query = (Query *) node;

	if (node && IsA(node, Aggref))
		order_arguments((Aggref *) node, true);
	if (node == NULL || !IsA(node, Query))
		return expression_tree_walker(node, expose_ties, context);
	if (query->hasWindowFuncs && !only_numbers_rows(query))
		query->targetList = (List *) fail_on_peers((Node *) query->targetList, query);
	if (query->limitCount && query->sortClause)
		query->limitOption = LIMIT_OPTION_WITH_TIES;
	return query_tree_walker(query, expose_ties, context, 0);
}

/* ------------------------------------------------------- limits and rankings */

/* Where it keeps its order, if it picks among tied rows; or NULL. */
static List **
order_to_complete(Rel *rel)
{
	if (rel->kind == REL_LIMIT && !as_limit(rel)->is_checked &&
		(!as_limit(rel)->with_ties || as_limit(rel)->offset))
		return &as_limit(rel)->order;
	if (rel->kind == REL_RANK && as_rank(rel)->numbering == NUMBERING_ROW_NUMBER)
		return &as_rank(rel)->order;
	return NULL;
}

static Rel *
break_ties(Rel *rel, void *argument)
{
	bool descending = *(bool *) argument;
	List **order = order_to_complete(rel);
	ListCell *lc;

	if (order && !(rel->kind == REL_LIMIT && as_limit(rel)->with_ties))
		*order = completed_order(*order, only_input(rel)->columns, descending);
	if (rel->kind == REL_GROUP)
	{
		as_group(rel)->aggregates = copyObject(as_group(rel)->aggregates);
		foreach(lc, as_group(rel)->aggregates)
			order_arguments(lfirst(lc), descending);
	}
	if (rel->kind == REL_NATIVE && descending)
	{
		as_native(rel)->query = copyObject(as_native(rel)->query);
		expose_ties((Node *) as_native(rel)->query, NULL);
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

/* The operator alone, with only the wanted columns, and its ties broken by those. */
static BoundQuery *
make_probe(const Rel *original, const Bitmapset *wanted, bool descending)
{
	Rel *rel = copy_rel(original, list_copy(original->inputs));
	List **order = order_to_complete(rel);
	BoundQuery *probe = palloc0(sizeof(BoundQuery));
	ListCell *lc;

	foreach(lc, completed_order(NIL, only_input(rel)->columns, descending))
		if (bms_is_member(((SortKey *) lfirst(lc))->column, wanted))
			*order = lappend(list_copy(*order), lfirst(lc));
	probe->text = "";
	probe->root = keep_columns(rel, position_list(wanted));
	probe->columns = probe->root->columns;
	return probe;
}

static List *
add_probes(List *probes, const Rel *rel, const Bitmapset *wanted)
{
	Rel *skipped;

	probes = lappend(lappend(probes, make_probe(rel, wanted, false)),
					 make_probe(rel, wanted, true));
	if (rel->kind != REL_LIMIT || as_limit(rel)->offset == NULL)
		return probes;

	/* The middle one of three tied rows is the same from either side. */
	skipped = make_limit(only_input(rel),
						 (RelLimit){as_limit(rel)->keys, as_limit(rel)->order,
									.count = as_limit(rel)->offset});
	return add_probes(probes, skipped, wanted);
}

static Rel *
unchanged(Rel *rel, void *context)
{
	return rel;
}

List *
tie_probes(const BoundQuery *query)
{
	List *probes = NIL;
	Demands *demands;
	ListCell *lc;

	if (query->written)
		return NIL;
	demands = find_demands(&(Planner){query, UNRESTRICTED_PLAN},
						   rewrite_upwards(query->root, unchanged, NULL));
	foreach(lc, demands->dag->visits)
	{
		Rel *rel = ((Visit *) lfirst(lc))->rel;

		if (order_to_complete(rel) && !rel_varies(rel))
			probes = add_probes(probes, rel, demand_on(demands, rel)->columns);
	}
	return probes;
}

int64
most_rows(const BoundQuery *query)
{
	const Rel *rel = query->root;
	const Node *count;

	while (rel && (keeps_rows_whole(rel) || maps_rows(rel)))
		rel = only_input(rel);
	if (rel == NULL || rel->kind != REL_LIMIT || as_limit(rel)->keys != NIL ||
		as_limit(rel)->with_ties || as_limit(rel)->count == NULL)
		return PG_INT64_MAX;
	count = (Node *) prepare_expr(as_limit(rel)->count);
	return IsA(count, Const) && !((const Const *) count)->constisnull
			   ? DatumGetInt64(((const Const *) count)->constvalue)
			   : PG_INT64_MAX;
}
