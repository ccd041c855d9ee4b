/*
 * from.c
 *	  FROM and WHERE: joins, and when each conjunct is tested.
 *
 * The order of the joins is the optimizer's affair.  But it cuts a long chain into
 * blocks, and moves nothing into rows that a subquery reads too.  So items are added
 * along their conditions, and conjuncts are tested before outer values are taken.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteManip.h"
#include "utils/float.h"

#include "fromsql/scope.h"
#include "rel/fallible.h"
#include "rel/scalars.h"

/* From optimizer/planmain.h, whose make_limit() is not ours. */
extern PGDLLIMPORT int join_collapse_limit;

static void add_item(Scope *scope, Node *item);

/* --------------------------------------------------------------- conjuncts */

/* What is a column of the scope, as a group may be, is not taken apart. */
static List *
add_conjuncts(List *conjuncts, Node *qual, const Scope *scope)
{
	ListCell *lc;

	check_stack_depth();
	if (qual == NULL || find_source(scope, qual) >= 0)
		return qual ? lappend(conjuncts, qual) : conjuncts;
	if (is_notclause(qual) && is_orclause(get_notclausearg(qual)) &&
		find_source(scope, get_notclausearg(qual)) < 0)
		foreach(lc, ((BoolExpr *) get_notclausearg(qual))->args)
			conjuncts =
				add_conjuncts(conjuncts, (Node *) make_notclause(lfirst(lc)), scope);
	else if (is_andclause(qual))
		foreach(lc, ((BoolExpr *) qual)->args)
			conjuncts = add_conjuncts(conjuncts, lfirst(lc), scope);
	else
		conjuncts = lappend(conjuncts, qual);
	return conjuncts;
}

typedef struct Ranked
{
	Node *conjunct;
	Cost cost;
	int written;
} Ranked;

static int
compare_ranks(const ListCell *x, const ListCell *y)
{
	const Ranked *a = lfirst(x);
	const Ranked *b = lfirst(y);

	if (a->cost != b->cost)
		return a->cost < b->cost ? -1 : 1;
	return a->written - b->written;
}

/* Has it a subquery that PostgreSQL does not just evaluate once, to a value? */
static bool
has_subplan(Node *node, const Level *level)
{
	const SubLink *link = (const SubLink *) node;

	if (node == NULL || !IsA(node, SubLink))
		return expression_tree_walker(node, has_subplan, (void *) level);
	return link->testexpr != NULL || child_level(level, link->subselect)->free != NIL;
}

static bool
has_risky_join(const List *conjuncts)
{
	ListCell *lc;

	foreach(lc, conjuncts)
		if (!checkExprHasSubLink(lfirst(lc)) && can_fail(lfirst(lc)) &&
			bms_membership(pull_varnos(NULL, lfirst(lc))) == BMS_MULTIPLE)
			return true;
	return false;
}

/* A subquery's join must not come between a product and what may be its key. */
static Cost
rank_of(const Level *level, Node *conjunct, bool awaits_joins)
{
	if (!checkExprHasSubLink(conjunct))
		return can_fail(conjunct) ? cost_per_row(conjunct) : 0;
	return awaits_joins || can_fail(conjunct) || has_subplan(conjunct, level)
			   ? get_float8_infinity()
			   : cpu_operator_cost / 2;
}

/*
 * PostgreSQL tests the cheapest first, and queries rely on that to keep from failing.
 */
static List *
cheapest_first(const Level *level, const List *conjuncts, bool may_join)
{
	bool awaits_joins = may_join && has_risky_join(conjuncts);
	List *ranks = NIL;
	List *sorted = NIL;
	ListCell *lc;

	foreach(lc, conjuncts)
	{
		Ranked *rank = palloc(sizeof(Ranked));

		*rank = (Ranked){lfirst(lc), rank_of(level, lfirst(lc), awaits_joins),
						 foreach_current_index(lc)};
		ranks = lappend(ranks, rank);
	}
	list_sort(ranks, compare_ranks);
	foreach(lc, ranks)
		sorted = lappend(sorted, ((Ranked *) lfirst(lc))->conjunct);
	return sorted;
}

List *
conjuncts_of_qual(const Level *level, Node *qual)
{
	return cheapest_first(
		level, add_conjuncts(NIL, absolute(level, qual), &(Scope){level}), true);
}

/* Without groups, PostgreSQL also tests there what in HAVING needs no aggregate. */
List *
conjuncts_of_where(const Level *level)
{
	const Query *query = level->query;
	List *conjuncts = conjuncts_of_qual(level, query->jointree->quals);
	ListCell *lc;

	if (query->groupClause != NIL)
		return conjuncts;
	foreach(lc, conjuncts_of_qual(level, query->havingQual))
		if (!contain_aggs_of_level(lfirst(lc), 0) && !has_subplan(lfirst(lc), level))
			conjuncts = lappend(conjuncts, lfirst(lc));
	return conjuncts;
}

/* Does one of them fold to false, or to NULL? */
bool
never_hold(const List *conjuncts)
{
	ListCell *lc;

	foreach(lc, conjuncts)
	{
		const Const *value = fold_expr(lfirst(lc));

		if (IsA(value, Const) &&
			(value->constisnull || !DatumGetBool(value->constvalue)))
			return true;
	}
	return false;
}

static void
select_where(Scope *scope, List *tests)
{
	if (tests != NIL)
		scope->rel = make_select(scope_rows(scope), make_ands_explicit(tests));
}

/* Keeps the rows that pass the absolute conjuncts, which are tested in order. */
static void
add_conditions(Scope *scope, List *conjuncts)
{
	List *tests = NIL;
	ListCell *lc;

	foreach(lc, conjuncts)
	{
		if (checkExprHasSubLink(lfirst(lc)))
		{
			select_where(scope, tests);
			tests = NIL;
		}
		if (!filter_by_sublink(scope, lfirst(lc)))
			tests = lappend(tests, scope_condition(scope, lfirst(lc)));
	}
	select_where(scope, tests);
}

void
add_having(Scope *scope, Node *having)
{
	add_conditions(
		scope, cheapest_first(scope->level, add_conjuncts(NIL, having, scope), false));
}

static List *
vars_lacking(const Scope *scope, const List *vars)
{
	List *lacking = NIL;
	ListCell *lc;

	foreach(lc, vars)
		if (find_source(scope, lfirst(lc)) < 0)
			lacking = lappend(lacking, lfirst(lc));
	return lacking;
}

/* Takes the pending conjuncts that can be tested, or only those that cannot fail. */
static List *
take_ready(Scope *scope, bool only_safe)
{
	List *parts[2] = {NIL, NIL};
	ListCell *lc;

	foreach(lc, scope->pending)
	{
		Node *conjunct = lfirst(lc);
		bool ready =
			vars_lacking(scope, vars_needed(scope->level, conjunct)) == NIL &&
			!(only_safe && (checkExprHasSubLink(conjunct) || can_fail(conjunct)));

		parts[ready] = lappend(parts[ready], conjunct);
	}
	scope->pending = parts[false];
	return parts[true];
}

static void
test_ready(Scope *scope)
{
	add_conditions(scope, cheapest_first(scope->level, take_ready(scope, false), true));
}

/* ------------------------------------------------------------------- joins */

/* Joins the rows of a nested scope, by the outer values for which they were made. */
static void
join_nested(Scope *scope, JoinType type, const Scope *nested, const OuterValues *values)
{
	Subquery subquery = for_outer_values(nested->rel, values);
	int width = scope_width(scope);

	scope->rel = scope->rel ? join_subquery(scope->rel, type, &subquery) : nested->rel;
	add_sources(scope, width, nested->sources);
	if (!scope->has_items || nested->nkeys > 0)
		scope->order = list_concat(scope->order, shifted_order(nested->order, width));
	scope->has_items = true;
}

/* Adds conjuncts without subqueries to the condition of the join that was just made. */
static void
join_on(Scope *scope, const List *conjuncts)
{
	RelJoin *join = as_join(scope->rel);
	List *tests = list_concat(make_ands_implicit(join->condition),
							  (List *) scope_value(scope, conjuncts));

	join->condition = conjunction_of(tests);
}

/* A side of an outer join, on which no pending conjunct may be tested. */
static void
fill_side(Scope *side, Node *item, List *conjuncts)
{
	side->pending = conjuncts;
	add_item(side, item);
	test_ready(side);
	Assert(side->pending == NIL);
}

/* A subquery cannot be in a join's condition, so then that filters the padded side. */
static void
add_left_join(Scope *scope, Node *kept, Node *padded, Node *qual)
{
	const Level *level = scope->level;
	List *conjuncts = conjuncts_of_qual(level, qual);
	List *filters = checkExprHasSubLink(qual) ? conjuncts : NIL;
	List *needs =
		list_concat_unique(item_needs(level, padded),
						   without_vars_of(level, vars_needed(level, filters), padded));
	OuterValues values;
	Scope side;

	add_item(scope, kept);
	test_ready(scope);
	side = nested_scope(scope, scope->rel, needs, &values);
	fill_side(&side, padded, filters);
	join_nested(scope, JOIN_LEFT, &side, &values);
	join_on(scope, filters ? NIL : conjuncts);
}

/* Both sides have the keys, and a row that is padded has them on the other. */
static void
merge_keys(Scope *scope, int left_width)
{
	List *targets = all_vars(scope->rel->columns);

	for (int i = 0; i < scope->nkeys; i++)
		lfirst(list_nth_cell(targets, i)) =
			make_coalesce(list_nth(targets, i), list_nth(targets, left_width + i));
	if (scope->nkeys > 0)
		scope->rel = make_project(scope->rel, targets, scope->rel->columns);
}

static void
add_full_join(Scope *scope, const JoinExpr *join)
{
	Scope left = begin_scope(scope->level, scope);
	Scope right = begin_scope(scope->level, scope);
	OuterValues keys = {NULL, left.rel ? all_vars(left.rel->columns) : NIL};
	int width;

	fill_side(&left, join->larg, NIL);
	fill_side(&right, join->rarg, NIL);
	width = scope_width(&left);
	join_nested(&left, JOIN_FULL, &right, &keys);
	join_on(&left, conjuncts_of_qual(scope->level, join->quals));
	merge_keys(&left, width);
	scope->rel = left.rel;
	scope->sources = left.sources;
	scope->has_items = true;
}

static bool
is_free_join(const Node *item)
{
	return IsA(item, JoinExpr) && ((const JoinExpr *) item)->jointype == JOIN_INNER &&
		   join_collapse_limit > 1;
}

static void
add_join_as_written(Scope *scope, const JoinExpr *join)
{
	scope->pending =
		add_conjuncts(scope->pending, absolute(scope->level, join->quals), scope);
	add_item(scope, join->larg);
	add_item(scope, join->rarg);
}

/* The items that inner joins connect.  Their conditions become pending. */
static List *
flatten(Scope *scope, List *items, Node *item)
{
	const JoinExpr *join = (const JoinExpr *) item;

	check_stack_depth();
	if (!is_free_join(item))
		return lappend(items, item);
	items = flatten(scope, flatten(scope, items, join->larg), join->rarg);
	scope->pending =
		add_conjuncts(scope->pending, absolute(scope->level, join->quals), scope);
	return items;
}

/* For each pending conjunct that needs some columns of the scope, the others. */
static List *
open_links(const Scope *scope)
{
	List *links = NIL;
	ListCell *lc;

	foreach(lc, scope->pending)
	{
		List *vars = vars_needed(scope->level, lfirst(lc));
		List *lacking = vars_lacking(scope, vars);

		if (lacking != NIL && list_length(lacking) < list_length(vars))
			links = lappend(links, lacking);
	}
	return links;
}

/* Which item to add next; less is better. */
typedef enum Urgency
{
	IS_LINKED, /* by a conjunct */
	IS_LATERAL,
	IS_UNLINKED,
	MUST_WAIT /* for an item that it refers to */
} Urgency;

static Urgency
urgency_of(const Scope *scope, const Node *item, const List *links)
{
	const Level *level = scope->level;
	List *needs = list_difference(item_needs(level, item), level->free);
	ListCell *lc;

	if (needs != NIL)
		return vars_lacking(scope, needs) ? MUST_WAIT : IS_LATERAL;
	foreach(lc, links)
		if (without_vars_of(level, lfirst(lc), item) == NIL)
			return IS_LINKED;
	return IS_UNLINKED;
}

static Node *
next_item(const Scope *scope, const List *items)
{
	List *links = open_links(scope);
	Urgency best = MUST_WAIT;
	Node *next = NULL;
	ListCell *lc;

	foreach(lc, items)
	{
		Urgency urgency = urgency_of(scope, lfirst(lc), links);

		if (urgency < best)
		{
			best = urgency;
			next = lfirst(lc);
		}
	}
	Assert(next != NULL);
	return next;
}

static void
add_items(Scope *scope, const List *written)
{
	List *items = NIL;
	ListCell *lc;

	foreach(lc, written)
		items = flatten(scope, items, lfirst(lc));
	while (items != NIL)
	{
		Node *item = next_item(scope, items);

		add_item(scope, item);
		items = list_delete_ptr(items, item);
	}
}

/* In a scope of its own, to which the pending conjuncts are lent. */
static void
add_apart(Scope *scope, Node *item, const List *needs)
{
	bool joins = scope->rel != NULL;
	OuterValues values;
	Scope nested;

	if (needs != NIL)
		test_ready(scope);
	nested = nested_scope(scope, scope->rel, needs, &values);
	nested.pending = scope->pending;
	add_item(&nested, item);
	scope->pending = nested.pending;
	join_nested(scope, JOIN_INNER, &nested, &values);
	if (joins)
		join_on(scope, take_ready(scope, true));
}

/* Can the item begin the scope's rows, in place of being joined to them? */
static bool
can_begin(const Scope *scope, const Node *item, const List *needs)
{
	return !scope->has_items &&
		   (scope->rel == NULL || needs != NIL ||
			(IsA(item, JoinExpr) && ((const JoinExpr *) item)->jointype != JOIN_FULL));
}

static void
add_item(Scope *scope, Node *item)
{
	const JoinExpr *join = (const JoinExpr *) item;
	List *needs = item_needs(scope->level, item);
	bool per_row = needs != NIL && runs_for_each_row(scope->level, item);

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (per_row)
		test_ready(scope);
	if (is_free_join(item))
		add_items(scope, list_make1(item));
	else if (!per_row && !can_begin(scope, item, needs))
		add_apart(scope, item, needs);
	else if (IsA(item, RangeTblRef))
		add_entry(scope, ((RangeTblRef *) item)->rtindex);
	else if (join->jointype == JOIN_INNER)
		add_join_as_written(scope, join);
	else if (join->jointype == JOIN_FULL)
		add_full_join(scope, join);
	else if (join->jointype == JOIN_LEFT)
		add_left_join(scope, join->larg, join->rarg, join->quals);
	else
		add_left_join(scope, join->rarg, join->larg, join->quals);
}

/* With these absolute conjuncts for its WHERE. */
void
add_from_clause(Scope *scope, List *conjuncts)
{
	bool is_empty = never_hold(conjuncts);

	scope->pending = is_empty ? NIL : conjuncts;

	/* What depends on outer values alone, PostgreSQL tests before it reads a row. */
	if (scope->nkeys > 0)
		test_ready(scope);
	add_items(scope, scope->level->query->jointree->fromlist);
	scope_rows(scope);
	test_ready(scope);
	if (is_empty)
		scope->rel = make_values(scope->rel->columns, NIL);
	Assert(scope->pending == NIL);
}
