/*
 * grouping.c
 *	  GROUP BY, aggregates and grouping sets.
 *
 * Each grouping set is a grouping of its own, and their rows are united.  All have the
 * same columns: the scope's keys, the groups, the aggregates, and the values of
 * GROUPING.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_agg.h"
#include "utils/lsyscache.h"

#include "compat.h"
#include "fromsql/scope.h"
#include "rel/heed.h"
#include "rel/native.h"
#include "rel/scalars.h"

typedef struct Grouping
{
	Scope *scope;
	Scope grouped; /* whose sources are the groups, and whose rel has their columns */
	List *groups;  /* over the scope's rows */
	List *refs;	   /* for each, its number in grouping sets; 0 if it is in all */

	/* These are absolute. */
	List *aggregates;
	List *tests; /* of GroupingFunc */
} Grouping;

bool
is_grouped(const Query *query)
{
	return query->hasAggs || query->groupClause || query->groupingSets ||
		   query->havingQual;
}

/* -------------------------------------------------------------- the groups */

static void
add_group(Grouping *grouping, void *source, Expr *value, const char *name, Index ref)
{
	Rel *heading = grouping->grouped.rel;

	if (IsA(value, Var))
		name =
			column_at(grouping->scope->rel->columns, var_position((Var *) value))->name;
	heading->columns =
		lappend(heading->columns, column_of_expr(name ? name : "key", value));
	grouping->grouped.sources = lappend(grouping->grouped.sources, source);
	grouping->groups = lappend(grouping->groups, value);
	grouping->refs = lappend_int(grouping->refs, (int) ref);
}

/* What a target of GROUP BY evaluates for each row. */
static Node *
group_expression(const Level *level, Expr *target)
{
	const Var *var = (const Var *) target;
	const RangeTblEntry *entry = IsA(var, Var) ? entry_of(level, var) : NULL;

	return entry && entry_groups(entry)
			   ? absolute(level, list_nth(entry_groups(entry), var->varattno - 1))
			   : (Node *) target;
}

static void
add_written_groups(Grouping *grouping)
{
	Scope *scope = grouping->scope;
	ListCell *lc;

	for (int i = 0; i < scope->nkeys; i++)
		add_group(grouping,
				  i < list_length(scope->sources) ? list_nth(scope->sources, i) : NULL,
				  (Expr *) column_var(scope->rel->columns, i), NULL, 0);
	foreach(lc, scope->level->query->groupClause)
	{
		TargetEntry *target = get_sortgroupclause_tle(lfirst(lc), scope->targets);

		/* Within another expression, PostgreSQL takes a constant for just that. */
		add_group(grouping, IsA(fold_expr(target->expr), Const) ? NULL : target->expr,
				  scope_value(scope, group_expression(scope->level, target->expr)),
				  target->resname, target->ressortgroupref);

		/* Two groups may have the same expression, and yet be in different sets. */
		target->expr = last_var(grouping->grouped.rel->columns);
	}
}

/* Finds what is needed of the groups.  A loose column depends on a primary key. */
static bool
collect_needs(Node *node, Grouping *grouping)
{
	if (node == NULL || find_source(&grouping->grouped, node) >= 0)
		return false;
	if (IsA(node, Aggref))
	{
		grouping->aggregates = list_append_unique(grouping->aggregates, node);
		return collect_needs((Node *) ((Aggref *) node)->aggdirectargs, grouping);
	}
	if (IsA(node, Query))
		return collect_needs((Node *) child_level(grouping->scope->level, node)->free,
							 grouping);
	if (IsA(node, GroupingFunc))
		grouping->tests = list_append_unique(grouping->tests, node);
	else if (!IsA(node, Var))
		return expression_tree_walker(node, collect_needs, grouping);
	else if (((Var *) node)->varno != COLUMN_VARNO)
		add_group(grouping, node, scope_value(grouping->scope, node), NULL, 0);
	return false;
}

/* -------------------------------------------------------------- aggregates */

/* Has the call see its rows in that order, if it could tell and has none of its own. */
Aggref *
in_scope_order(Aggref *call, const Rel *rows, const List *order)
{
	List *positions = NIL;
	ListCell *lc;

	if (call->aggorder || call->aggdistinct || call->args == NIL || !shows_order(call))
		return call;
	foreach(lc, order)
	{
		positions = lappend_int(positions, list_length(call->args));
		call->args = append_target(
			call->args, column_var(rows->columns, ((SortKey *) lfirst(lc))->column),
			NULL);
		llast_node(TargetEntry, call->args)->resjunk = true;
	}
	call->aggorder = order_as_clauses(order, call->args, positions);
	return call;
}

static Aggref *
lower_aggregate(Grouping *grouping, const Aggref *written)
{
	Scope *scope = grouping->scope;
	Aggref *call = makeNode(Aggref);

	*call = *written;
	call->aggfilter =
		written->aggfilter ? scope_condition(scope, written->aggfilter) : NULL;
	call->args = (List *) guarded_value(scope, written->args,
										make_ands_implicit(call->aggfilter));
	call->aggdirectargs =
		(List *) scope_value(&grouping->grouped, written->aggdirectargs);
	return in_scope_order(call, scope->rel, scope->order);
}

/*
 * Without groups there is a row even for no input, and so there must be one for each of
 * the outer values.  Hence each gets a row that no aggregate sees.
 */
static Rel *
pad_input(const Scope *scope, List *calls)
{
	Rel *rows =
		append_columns(scope->rel, list_make1(makeBoolConst(true, false)), "real");
	List *padding =
		list_concat(all_vars(scope->outer->columns),
					list_copy_tail(null_values(rows->columns), scope->nkeys));
	ListCell *lc;

	llast(padding) = makeBoolConst(false, false);
	foreach(lc, calls)
	{
		Aggref *call = lfirst(lc);

		call->aggfilter = make_ands_explicit(
			lcons(last_var(rows->columns), make_ands_implicit(call->aggfilter)));
	}
	return unite_bags(
		list_make2(rows, make_project(scope->outer, padding, rows->columns)));
}

/* ----------------------------------------------------------- grouping sets */

static Expr *
grouping_value(const GroupingFunc *test, const List *set)
{
	int32 bits = 0;
	ListCell *lc;

	foreach(lc, test->refs)
		bits = (bits << 1) | !list_member_int(set, lfirst_int(lc));
	return make_integer(bits);
}

/* Gives rel the groups of the set.  Returns all groups as its columns, or as NULLs. */
static List *
choose_groups(const Grouping *grouping, const List *set, Rel *rel)
{
	List *columns = grouping->grouped.rel->columns;
	List *values = null_values(columns);

	for (int i = 0; i < list_length(columns); i++)
	{
		int ref = list_nth_int(grouping->refs, i);

		if (ref != 0 && !list_member_int(set, ref))
			continue;
		as_group(rel)->groups =
			lappend(as_group(rel)->groups, list_nth(grouping->groups, i));
		rel->columns = lappend(rel->columns, column_at(columns, i));
		lfirst(list_nth_cell(values, i)) = last_var(rel->columns);
	}
	return values;
}

static Rel *
group_by_set(const Grouping *grouping, const List *set, const List *written)
{
	const Scope *scope = grouping->scope;
	List *calls = copyObjectImpl(written);
	Rel *input = set == NIL && scope->nkeys > 0 ? pad_input(scope, calls) : scope->rel;
	Rel *rel = make_group(input, NIL, NIL, NIL);
	List *groups = choose_groups(grouping, set, rel);
	Rel *whole =
		make_project(rel, list_copy(groups), list_copy(grouping->grouped.rel->columns));
	ListCell *lc;

	CHECK_FOR_INTERRUPTS();
	as_group(rel)->aggregates = calls;
	foreach(lc, calls)
	{
		Aggref *call = lfirst(lc);

		call->aggdirectargs = substitute_columns(call->aggdirectargs, groups);
		rel->columns = lappend(
			rel->columns, column_of_expr(get_func_name(call->aggfnoid), (Expr *) call));
		add_target(whole, last_var(rel->columns), llast(rel->columns));
	}
	foreach(lc, grouping->tests)
		add_target(whole, grouping_value(lfirst(lc), set),
				   make_column("grouping", INT4OID, -1, InvalidOid));
	return equal(as_project(whole)->targets, all_vars(rel->columns)) ? rel : whole;
}

static List *
grouping_sets(const Query *query)
{
	List *refs = NIL;
	ListCell *lc;

	if (query->groupingSets != NIL)
		return expand_grouping_sets(query->groupingSets, query->groupDistinct, -1);
	foreach(lc, query->groupClause)
		refs =
			lappend_int(refs, (int) lfirst_node(SortGroupClause, lc)->tleSortGroupRef);
	return list_make1(refs);
}

/* having is absolute, and is only looked into. */
void
group_rows(Scope *scope, Node *having)
{
	Grouping grouping = {scope, {.level = scope->level, .rel = make_values(NIL, NIL)}};
	List *calls = NIL;
	List *sets = NIL;
	ListCell *lc;

	scope_rows(scope);
	add_written_groups(&grouping);
	collect_needs((Node *) list_make2(scope->targets, having), &grouping);
	foreach(lc, grouping.aggregates)
		calls = lappend(calls, lower_aggregate(&grouping, lfirst(lc)));
	foreach(lc, grouping_sets(scope->level->query))
		sets = lappend(sets, group_by_set(&grouping, lfirst(lc), calls));
	scope->rel = unite_bags(sets);
	scope->sources = list_concat(
		list_concat(grouping.grouped.sources, grouping.aggregates), grouping.tests);
	scope->order = NIL;
}
