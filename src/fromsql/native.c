/*
 * native.c
 *	  The parts of a query that PostgreSQL runs, below our rounds or between them.
 *
 * Queries rely on the order in which such a part gives its rows: array_agg over unnest,
 * or a LIMIT over a window.  So each numbers its rows, in a last column that costs
 * nothing unless it is needed.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"
#include "parser/parse_relation.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteHandler.h"
#include "utils/lsyscache.h"

#include "fromsql/scope.h"
#include "rel/native.h"

/* ---------------------------------------------------------------- any part */

static Query *
select_all_from(Query *query)
{
	return select_from_entry(subquery_entry(query),
							 column_targets(visible_columns(query)));
}

/* SELECT *, row_number() OVER () FROM (query) */
static Query *
number_rows(Query *query)
{
	Query *numbered = select_all_from(query);

	add_numbering(numbered, NUMBERING_ROW_NUMBER, NATIVE_ORDINAL);
	return numbered;
}

static Translation
run_natively(const Level *level, Query *query, Rel *input, const char *why)
{
	Query *numbered = number_rows(copyObject(query));
	Rel *rel = make_rel(REL_NATIVE, input ? list_make1(input) : NIL,
						visible_columns(numbered));

	as_native(rel)->query =
		level->rewritten ? numbered : linitial(QueryRewrite(numbered));
	as_native(rel)->why = why;
	return (Translation){
		rel, list_make1(ascending(rel->columns, list_length(rel->columns) - 1))};
}

/* WITH RECURSIVE cte SELECT * FROM cte */
static Query *
select_from_cte(const CommonTableExpr *written, bool rewritten)
{
	CommonTableExpr *cte = copyObjectImpl(written);
	CommonTableExpr heading = *cte;
	RangeTblEntry *entry;
	Query *query;

	/* The rewriter has made columns of these, which an entry would get once more. */
	if (rewritten)
	{
		heading.search_clause = NULL;
		heading.cycle_clause = NULL;
	}
	entry = addRangeTableEntryForCTE(make_parsestate(NULL), &heading, 0,
									 makeRangeVar(NULL, cte->ctename, -1), true)
				->p_rte;
	query = select_from_entry(entry, column_targets(entry_columns(entry)));
	cte->cterefcount = 1;
	query->cteList = list_make1(cte);
	query->hasRecursive = true;
	return query;
}

/* All of a SELECT that can stand alone. */
Translation
native_select(const Level *level)
{
	return run_natively(level,
						level_recurs(level)
							? select_from_cte(level->cte, level->rewritten)
							: level->query,
						NULL, level->why);
}

/* ------------------------------------------------- over the rows of a scope */

/* SELECT * FROM its rows, in their order. */
static Query *
select_from_scope(Scope *scope)
{
	Query *query = select_from_tuplestore(NATIVE_INPUT, scope_rows(scope)->columns);

	if (scope->order == NIL)
		return query;
	query->sortClause =
		order_as_clauses(scope->order, query->targetList, order_columns(scope->order));
	return select_all_from(query);
}

/* The input's columns that every window partitions by; none under a limit. */
static Bitmapset *
transparent_columns(const Query *query, const Rel *input)
{
	Bitmapset *columns = input && !query->limitCount && !query->limitOffset
							 ? all_positions(input->columns)
							 : NULL;
	ListCell *lc;

	foreach(lc, query->windowClause)
	{
		List *keys = get_sortgrouplist_exprs(
			lfirst_node(WindowClause, lc)->partitionClause, query->targetList);

		columns = bms_int_members(columns, plain_positions(keys));
	}
	return columns;
}

/*
 * The query is select_from_scope(), with further targets that hold the sources.  It
 * needs the columns of exprs, whichever targets are wanted.
 */
static void
extend_scope(Scope *scope, Query *query, const void *exprs, const List *sources,
			 const char *why)
{
	Translation done = run_natively(scope->level, query, scope->rel, why);

	as_native(done.rel)->needs =
		bms_join(expr_positions(exprs), position_set(order_columns(scope->order)));
	as_native(done.rel)->transparent = transparent_columns(query, scope->rel);
	add_sources(scope, scope_width(scope), sources);
	scope->rel = done.rel;
	scope->order = done.order;
}

/* ------------------------------------------------------------ items of FROM */

static void
add_entry_targets(Query *query, const List *used)
{
	RangeTblEntry *entry = llast(query->rtable);
	ListCell *lc;

	foreach(lc, used)
	{
		Var *var = copyObject(lfirst_node(Var, lc));

		var->varnosyn = var->varno = list_length(query->rtable);
		query->targetList = append_target(
			query->targetList, var,
			var->varattno == 0 ? entry->eref->aliasname
							   : get_rte_attribute_name(entry, var->varattno));
	}
}

/* The entry with its arguments over the scope's rows, to which subqueries add. */
static RangeTblEntry *
lower_entry(Scope *scope, const RangeTblEntry *written)
{
	RangeTblEntry *entry = copyObjectImpl(written);

	entry->functions =
		(List *) scope_value(scope, absolute(scope->level, written->functions));
	entry->tablefunc =
		(TableFunc *) scope_value(scope, absolute(scope->level, written->tablefunc));
	entry->values_lists =
		(List *) scope_value(scope, absolute(scope->level, written->values_lists));
	entry->lateral = scope->rel != NULL;
	return entry;
}

void
add_native_entry(Scope *scope, int index, const char *why)
{
	const Level *level = scope->level;
	RangeTblEntry *entry = rt_fetch(index, level->query->rtable);
	List *used = used_columns(level, index);
	Query *query;

	if (entry->rtekind == RTE_RELATION || entry->rtekind == RTE_SUBQUERY)
		query = entry_alone(level, index);
	else if ((entry = lower_entry(scope, entry))->lateral)
		query = add_from_entry(select_from_scope(scope), entry);
	else
		query = select_from_entry(entry, NIL);
	add_entry_targets(query, used);
	extend_scope(scope, query, entry_arguments(entry), used, why);
	scope->has_items = true;
}

/* ----------------------------------------------------------------- windows */

static bool
collect_window_calls(Node *node, List **calls)
{
	if (node == NULL || !IsA(node, WindowFunc))
		return expression_tree_walker(node, collect_window_calls, calls);
	*calls = list_append_unique(*calls, node);
	return false;
}

/* Copies of the targets that the windows partition and sort by, over the scope. */
static List *
window_keys(Scope *scope)
{
	List *keys = NIL;
	ListCell *lc, *clause;

	foreach(lc, scope->level->query->windowClause)
		foreach(clause, list_concat_copy(lfirst_node(WindowClause, lc)->partitionClause,
										 lfirst_node(WindowClause, lc)->orderClause))
		{
			TargetEntry *target =
				get_sortgroupclause_tle(lfirst(clause), scope->targets);

			target->expr = scope_value(scope, target->expr);
			keys = list_append_unique(keys, flatCopyTargetEntry(target));
		}
	return keys;
}

static void
add_targets(Query *query, const List *targets, bool junk)
{
	ListCell *lc;

	foreach(lc, targets)
	{
		TargetEntry *target = lfirst(lc);

		target->resno = (AttrNumber) (list_length(query->targetList) + 1);
		target->resname = target->resname ? target->resname : "key";
		target->resjunk = junk;
		query->targetList = lappend(query->targetList, target);
	}
}

static void
partition_by_keys(Query *query, const Scope *scope)
{
	List *keys = NIL;
	ListCell *lc;

	for (int i = 0; i < scope->nkeys; i++)
		keys = lappend(keys, ascending(scope->rel->columns, i));
	keys = order_as_clauses(keys, query->targetList, order_columns(keys));
	foreach(lc, query->windowClause)
		lfirst_node(WindowClause, lc)->partitionClause =
			list_concat_copy(keys, lfirst_node(WindowClause, lc)->partitionClause);
}

static void
compute_windows_natively(Scope *scope, List *calls)
{
	List *keys = window_keys(scope);
	List *values = (List *) scope_value(scope, calls);
	Query *query = select_from_scope(scope);
	ListCell *lc;

	foreach(lc, values)
		query->targetList =
			append_target(query->targetList, lfirst(lc),
						  get_func_name(lfirst_node(WindowFunc, lc)->winfnoid));
	add_targets(query, keys, true);
	query->windowClause = copyObject(scope->level->query->windowClause);
	query->hasWindowFuncs = true;
	partition_by_keys(query, scope);
	extend_scope(
		scope, query,
		list_make3(values, keys, first_vars(scope->rel->columns, scope->nkeys)), calls,
		"window functions");
}

void
add_window_values(Scope *scope)
{
	List *calls = NIL;

	collect_window_calls((Node *) scope->targets, &calls);
	if (are_rankings(scope, calls))
		add_rankings(scope, calls);
	else
		compute_windows_natively(scope, calls);
}

/* ----------------------------------------------------------------- targets */

/*
 * For volatile and set-returning targets, which become columns.  PostgreSQL calls those
 * after its sort, and no more often than its limit needs.
 */
void
compute_targets_natively(Scope *scope, bool sorts, bool limits)
{
	const Query *written = scope->level->query;
	List *values = (List *) scope_value(scope, scope->targets);
	Query *query = select_from_scope(scope);
	int width = scope_width(scope);
	ListCell *lc, *value;

	add_targets(query, values, false);
	query->hasTargetSRFs = written->hasTargetSRFs;
	query->sortClause = sorts ? written->sortClause : NIL;
	if (limits)
	{
		query->limitOffset = written->limitOffset;
		query->limitCount = written->limitCount;
		query->limitOption = written->limitOption;
	}
	extend_scope(scope, query, values, NIL,
				 written->hasTargetSRFs ? "a set-returning function"
										: "a volatile function");
	forboth(lc, scope->targets, value, get_tlist_exprs(values, true))
		lfirst_node(TargetEntry, lc)->expr =
			IsA(lfirst(value), Var)
				? lfirst(value)
				: (Expr *) column_var(scope->rel->columns,
									  width + lfirst_node(TargetEntry, lc)->resno - 1);
}
