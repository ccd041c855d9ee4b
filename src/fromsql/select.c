/*
 * select.c
 *	  Translates a SELECT, clause by clause.  The last ones are here: the select list,
 *	  DISTINCT, ORDER BY and LIMIT.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"

#include "fromsql/fromsql.h"
#include "fromsql/scope.h"
#include "rel/scalars.h"
#include "rel/verify.h"

/* ------------------------------------------------------------------- LIMIT */

/* NULL if it is NULL, or that constant. */
static Expr *
limit_bound(const Node *written, int64 harmless)
{
	Const *bound = fold_expr(written);

	if (bound && IsA(bound, Const) &&
		(bound->constisnull || DatumGetInt64(bound->constvalue) == harmless))
		return NULL;
	return (Expr *) bound;
}

RelLimit
written_limit(const Query *query)
{
	return (RelLimit){.offset = limit_bound(query->limitOffset, 0),
					  .count = limit_bound(query->limitCount, PG_INT64_MAX),
					  .with_ties = query->limitOption == LIMIT_OPTION_WITH_TIES};
}

bool
has_one_row_at_most(const Query *query)
{
	RelLimit limit = written_limit(query);

	if (keeps_one_row(&limit))
		return true;
	if (query->hasTargetSRFs || query->setOperations || query->groupingSets)
		return false;
	return is_grouped(query) ? query->groupClause == NIL
							 : query->jointree->fromlist == NIL;
}

/* With LIMIT 0 PostgreSQL evaluates nothing, which is how drivers ask for columns. */
static void
limit_rows(Scope *scope)
{
	RelLimit limit = written_limit(scope->level->query);

	limit.keys = position_range(0, scope->nkeys);
	limit.order = scope->order;
	limit.with_ties &= limit.count != NULL;
	if (limit.offset == NULL && equal(limit.count, make_bigint(0)))
		scope->rel = make_values(scope->rel->columns, NIL);
	else if (limit.offset || limit.count)
		scope->rel = make_limit(scope->rel, limit);
}

/* ------------------------------------------------------ ORDER BY, DISTINCT */

static int
clause_column(Scope *scope, SortGroupClause *clause)
{
	TargetEntry *target = get_sortgroupclause_tle(clause, scope->targets);
	int position = as_column(scope, scope_value(scope, target->expr),
							 target->resname ? target->resname : "key");

	target->expr = (Expr *) column_var(scope->rel->columns, position);
	return position;
}

/* Of SortKey, from SortGroupClauses.  What they sort by become columns. */
List *
clause_order(Scope *scope, const List *clauses)
{
	List *order = NIL;
	ListCell *lc;

	foreach(lc, clauses)
	{
		SortGroupClause *clause = lfirst(lc);

		order = lappend(order, make_ordering(clause_column(scope, clause),
											 clause->sortop, clause->nulls_first));
	}
	return order;
}

/* Without an ORDER BY, the rows keep the order that they came in. */
static void
sort_rows(Scope *scope)
{
	if (scope->level->query->sortClause != NIL)
		scope->order = clause_order(scope, scope->level->query->sortClause);
}

static void
keep_first_rows(Scope *scope)
{
	List *keys = position_range(0, scope->nkeys);
	ListCell *lc;

	foreach(lc, scope->level->query->distinctClause)
		keys = list_append_unique_int(keys, clause_column(scope, lfirst(lc)));
	scope->rel = make_first(scope->rel, keys, scope->order);
}

/* The position of a column of the input among the projection's, which may be new. */
static int
carry_column(Rel *project, int position)
{
	List *columns = only_input(project)->columns;
	Var *var = column_var(columns, position);
	ListCell *lc;

	foreach(lc, as_project(project)->targets)
		if (equal(lfirst(lc), var))
			return foreach_current_index(lc);
	add_target(project, (Expr *) var, column_at(columns, position));
	return list_length(project->columns) - 1;
}

/* Leaves the keys, the visible targets, and what the order needs. */
static void
project_targets(Scope *scope)
{
	List *values = (List *) scope_value(scope, get_tlist_exprs(scope->targets, false));
	List *keys = position_range(0, scope->nkeys);
	Rel *project = make_project(scope->rel, vars_at(scope->rel->columns, keys),
								columns_at(scope->rel->columns, keys));
	ListCell *lc, *value;

	forboth(lc, scope->targets, value, values)
	{
		TargetEntry *target = lfirst(lc);

		add_target(project, lfirst(value),
				   column_of_expr(target->resname ? target->resname : "?column?",
								  lfirst(value)));
		target->expr = last_var(project->columns);
	}
	scope->order = shifted_order(scope->order, 0);
	foreach(lc, scope->order)
		((SortKey *) lfirst(lc))->column =
			carry_column(project, ((SortKey *) lfirst(lc))->column);
	scope->rel = project;
	scope->sources = NIL;
}

/* ---------------------------------------------------------- the whole of it */

/* Are its rows those of its FROM that pass its WHERE, repeats aside? */
bool
is_plain(const Query *query)
{
	return !is_grouped(query) && !query->setOperations && !query->hasWindowFuncs &&
		   !query->hasTargetSRFs && !query->hasDistinctOn && !query->limitOffset &&
		   !query->limitCount;
}

/* With neither groups nor aggregates, no row could change a grouping's result. */
static bool
reads_its_from_clause(const Query *query)
{
	return !is_grouped(query) || query->hasAggs || query->groupClause != NIL;
}

static void
remove_duplicates(Scope *scope)
{
	scope->order = NIL;
	project_targets(scope);
	scope->rel = make_distinct(scope->rel);
	sort_rows(scope);
	limit_rows(scope);
}

/* Targets come last, so that no row which the limit drops can make one fail. */
static void
finish_select(Scope *scope)
{
	const Query *query = scope->level->query;
	bool native =
		query->hasTargetSRFs || contain_volatile_functions((Node *) scope->targets);
	bool sorted = native && query->distinctClause == NIL;
	bool limited = sorted && scope->nkeys == 0;

	if (query->limitOption == LIMIT_OPTION_WITH_TIES && !limited)
		sorted = false;
	if (native)
		compute_targets_natively(scope, sorted, limited);
	if (query->distinctClause != NIL && !query->hasDistinctOn)
	{
		remove_duplicates(scope);
		return;
	}
	if (!sorted)
		sort_rows(scope);
	if (query->hasDistinctOn)
		keep_first_rows(scope);
	if (!limited)
		limit_rows(scope);
	project_targets(scope);
}

Translation
translate_select(Level *level, const Scope *outer)
{
	const Query *query = level->query;
	Scope scope = begin_scope(level, outer);

	check_stack_depth();
	if (level->why)
		return native_select(level);
	scope.targets = absolute(level, query->targetList);
	if (query->setOperations)
		add_set_operation(&scope);
	else if (reads_its_from_clause(query))
		add_from_clause(&scope, conjuncts_of_where(level));
	if (is_grouped(query))
	{
		Node *having = absolute(level, query->havingQual);

		group_rows(&scope, having);
		add_having(&scope, having);
	}
	if (query->hasWindowFuncs)
		add_window_values(&scope);
	finish_select(&scope);
	return (Translation){scope.rel, scope.order};
}

BoundQuery *
from_sql(Query *query, const char *text, bool rewritten)
{
	BoundQuery *bound = palloc0(sizeof(BoundQuery));
	Query *copy = without_stored_parts(query);
	Translation done;
	ListCell *lc;

	simplify_query(copy, rewritten);
	done = translate_select(survey_statement(copy, rewritten), NULL);
	bound->text = text;
	bound->root = verified(done.rel, done.rel->columns, "translating SQL");
	bound->columns = list_truncate(list_copy(done.rel->columns),
								   ExecCleanTargetListLength(query->targetList));
	bound->order = done.order;
	bound->permit = make_permit(copy);
	foreach(lc, bound->permit->rtable)
		bound->relids = list_append_unique_oid(bound->relids,
											   lfirst_node(RangeTblEntry, lc)->relid);
	return bound;
}
