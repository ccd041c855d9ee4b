/*
 * sublink.c
 *	  Subqueries in expressions.
 *
 * One whose outer columns occur only in plain conjuncts of its WHERE is joined on
 * those. Any other is evaluated for the outer values, and joined on them.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"
#include "rewrite/rewriteManip.h"
#include "utils/array.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "fromsql/scope.h"
#include "rel/equality.h"
#include "rel/fallible.h"
#include "rel/scalars.h"

/* A subquery, ready to be joined. */
typedef struct Unnested
{
	Subquery subquery;
	List *targets; /* of inner_var() */
	List *order;
} Unnested;

typedef struct Sides
{
	const Scope *outer;
	const Scope *inner;
	const Subquery *subquery;
} Sides;

static List *
visible_targets(const Level *level)
{
	return absolute(level, get_tlist_exprs(level->query->targetList, false));
}

/* ------------------------------------------------- joined on its conjuncts */

static bool
uses_outer_columns(const Level *level, const List *vars)
{
	return list_difference(vars, level->own) != NIL;
}

static bool
can_join_directly(const Level *level, const List *targets)
{
	ListCell *lc;

	if (level->why || !is_plain(level->query) ||
		checkExprHasSubLink((Node *) targets) ||
		uses_outer_columns(level, vars_needed(level, targets)) ||
		(level->free != NIL && can_fail(targets)))
		return false;
	foreach(lc, level->query->jointree->fromlist)
		if (uses_outer_columns(level, item_needs(level, lfirst(lc))))
			return false;
	foreach(lc, conjuncts_of_qual(level, level->query->jointree->quals))
		if (checkExprHasSubLink(lfirst(lc)) &&
			uses_outer_columns(level, vars_needed(level, lfirst(lc))))
			return false;
	return true;
}

/* So is what could fail for a row that no outer row asks for, unless it is a join. */
static bool
is_part_of_link(const Level *level, Expr *conjunct)
{
	List *vars = vars_needed(level, conjunct);

	return uses_outer_columns(level, vars) ||
		   (level->free != NIL && !checkExprHasSubLink((Node *) conjunct) &&
			can_fail(conjunct) &&
			bms_membership(pull_varnos(NULL, (Node *) vars)) == BMS_SINGLETON);
}

static Node *
over_sides(Node *node, Sides *sides)
{
	int position;

	if (node == NULL || !IsA(node, Var))
		return expression_tree_mutator(node, over_sides, sides);
	position = find_source(sides->inner, node);
	return (Node *) (position >= 0 ? inner_var(sides->subquery, position)
								   : column_var(sides->outer->rel->columns,
												find_source(sides->outer, node)));
}

static Unnested
unnest_directly(const Scope *scope, const Level *level, const List *targets)
{
	Scope inner = begin_scope(level, NULL);
	Unnested unnested = {{NULL}};
	List *parts[2] = {NIL, NIL};
	List *positions = NIL;
	ListCell *lc;

	foreach(lc, conjuncts_of_qual(level, level->query->jointree->quals))
	{
		bool links = is_part_of_link(level, lfirst(lc));

		parts[links] = lappend(parts[links], lfirst(lc));
	}
	add_from_clause(&inner, parts[false]);
	foreach(lc, targets)
		positions = lappend_int(
			positions, as_column(&inner, scope_value(&inner, lfirst(lc)), "key"));
	unnested.subquery.rel = inner.rel;
	unnested.subquery.link = (List *) over_sides(
		(Node *) parts[true], &(Sides){scope, &inner, &unnested.subquery});
	foreach(lc, positions)
		unnested.targets =
			lappend(unnested.targets, inner_var(&unnested.subquery, lfirst_int(lc)));
	return unnested;
}

/* --------------------------------------------- evaluated for outer values */

/*
 * With on_demand, even an uncorrelated subquery gets a key, of which there is no value
 * if no row asks for it.
 */
static Unnested
unnest_by_values(Scope *scope, Level *level, List *guards, bool on_demand)
{
	List *vars = level->free;
	OuterValues values;
	Scope outer;
	Translation done;
	Unnested unnested;

	if (vars == NIL && on_demand)
	{
		Expr *asked = (Expr *) makeBoolConst(true, false);

		vars = list_make1(asked);
		if (find_source(scope, asked) < 0)
			add_sources(scope, as_column(scope, asked, "asked"), vars);
	}
	outer = nested_scope(scope, select_all_of(scope->rel, guards), vars, &values);
	done = translate_select(level, &outer);
	unnested = (Unnested){for_outer_values(done.rel, &values), NIL, done.order};
	unnested.subquery.single = has_one_row_at_most(level->query);
	for (int i = 0; i < ExecCleanTargetListLength(level->query->targetList); i++)
		unnested.targets =
			lappend(unnested.targets, inner_var(&unnested.subquery, outer.nkeys + i));
	return unnested;
}

/* PostgreSQL tests such a conjunct once, before it reads anything. */
static bool
has_gate(const Level *level)
{
	ListCell *lc;

	foreach(lc, make_ands_implicit((Expr *) level->query->jointree->quals))
		if (!contain_vars_of_level(lfirst(lc), 0) && !checkExprHasSubLink(lfirst(lc)) &&
			!IsA(lfirst(lc), Const))
			return true;
	return false;
}

/* Must it be kept from running unless a row asks for it? */
static bool
is_on_demand(const Level *level, bool is_guarded, bool is_test)
{
	if (level->why)
		return false;
	if (is_guarded || has_gate(level->parent))
		return level->traits.can_raise;
	return level->traits.can_fail && !is_test;
}

static Unnested
unnest(Scope *scope, const SubLink *link, List *guards)
{
	Level *level = child_level(scope->level, link->subselect);
	bool is_test =
		link->subLinkType != EXPR_SUBLINK && link->subLinkType != ARRAY_SUBLINK;
	bool on_demand = is_on_demand(level, guards != NIL, is_test);
	List *targets = link->subLinkType == EXISTS_SUBLINK ? NIL : visible_targets(level);

	scope_rows(scope);
	if (is_test && !on_demand && can_join_directly(level, targets))
		return unnest_directly(scope, level, targets);
	return unnest_by_values(scope, level, guards, on_demand);
}

/* ------------------------------------------------------------------- tests */

static Node *
fill_in_targets(Node *node, List *targets)
{
	if (node != NULL && IsA(node, Param) &&
		((Param *) node)->paramkind == PARAM_SUBLINK)
		return list_nth(targets, ((Param *) node)->paramid - 1);
	return expression_tree_mutator(node, fill_in_targets, targets);
}

/* ALL holds unless its opposite holds for ANY. */
static Expr *
any_test(const SubLink *link, Expr *test, const Unnested *unnested)
{
	Node *filled;

	/* Only an EXISTS can do without columns, and it has no test. */
	if (unnested->targets == NIL)
		return NULL;
	filled = fill_in_targets((Node *) test, unnested->targets);
	return (Expr *) (link->subLinkType == ALL_SUBLINK ? negate_clause(filled) : filled);
}

/*
 * Makes columns of the test's left operands, as several joins may need each.
 * PostgreSQL evaluates none if the subquery has no row.
 */
static void
compute_operands(Scope *scope, Expr *test, const Subquery *subquery, List *guards)
{
	Expr *has_row = NULL;
	ListCell *lc;

	foreach(lc, outer_operands((Node *) test))
	{
		Expr **operand = lfirst(lc);
		Node *column = (Node *) strip_relabels(*operand);
		int position;

		if (IsA(column, Var) && OidIsValid(type_equality_operator(exprType(column))))
			continue;
		if (can_fail(*operand))
		{
			has_row = has_row ? has_row : exists_value(&scope->rel, subquery, NULL);
			*operand = only_if_all(lappend(list_copy(guards), has_row), *operand);
		}
		position = as_column(scope, *operand, "operand");
		*operand = (Expr *) column_var(scope->rel->columns, position);
	}
}

static Expr *
test_value(Scope *scope, const SubLink *link, List *guards, bool truth_only)
{
	Expr *test = copyObjectImpl(guarded_value(scope, link->testexpr, guards));
	Unnested unnested = unnest(scope, link, guards);

	compute_operands(scope, test, &unnested.subquery, guards);
	test = any_test(link, test, &unnested);
	if (link->subLinkType == ALL_SUBLINK)
		return make_notclause(any_value(&scope->rel, &unnested.subquery, test));
	if (link->subLinkType == ANY_SUBLINK && !truth_only)
		return any_value(&scope->rel, &unnested.subquery, test);
	return exists_value(&scope->rel, &unnested.subquery, test);
}

/* Stands for the subquery's first column in a test. */
static Expr *
first_target(const SubLink *link)
{
	const Query *query = (const Query *) link->subselect;
	Node *target = (Node *) linitial_node(TargetEntry, query->targetList)->expr;
	Param *param = makeNode(Param);

	param->paramkind = PARAM_SUBLINK;
	param->paramid = 1;
	param->paramtype = exprType(target);
	param->paramtypmod = exprTypmod(target);
	param->paramcollid = exprCollation(target);
	param->location = -1;
	return (Expr *) param;
}

/* Is it an ARRAY(SELECT ...) of scalars, which nothing would miss if it were not made?
 */
static bool
is_mere_list(const Scope *scope, const SubLink *link)
{
	const Traits *traits;

	if (!IsA(link, SubLink) || link->subLinkType != ARRAY_SUBLINK ||
		find_source(scope, link) >= 0)
		return false;
	traits = &child_level(scope->level, link->subselect)->traits;
	return !traits->can_fail && !traits->is_volatile &&
		   exprType((Node *) first_target(link)) != exprType((Node *) link);
}

/* column = ANY (ARRAY(SELECT ...)) is an IN that was spelled for an index's sake. */
static Expr *
without_array(const Scope *scope, Expr *conjunct)
{
	const ScalarArrayOpExpr *test = (const ScalarArrayOpExpr *) conjunct;
	SubLink *link;

	if (!IsA(test, ScalarArrayOpExpr) || !IsA(linitial(test->args), Var) ||
		find_source(scope, test) >= 0 || !is_mere_list(scope, lsecond(test->args)))
		return conjunct;
	link = memcpy(makeNode(SubLink), lsecond(test->args), sizeof(SubLink));
	link->subLinkType = test->useOr ? ANY_SUBLINK : ALL_SUBLINK;
	link->testexpr =
		(Node *) make_opclause(test->opno, BOOLOID, false, linitial(test->args),
							   first_target(link), InvalidOid, test->inputcollid);
	set_opfuncid((OpExpr *) link->testexpr);
	return (Expr *) link;
}

/* False, having done nothing, unless the conjunct is such a test or its negation. */
bool
filter_by_sublink(Scope *scope, Expr *conjunct)
{
	bool negated = false;
	const SubLink *link;
	Unnested unnested;
	Expr *test;

	for (; is_notclause(conjunct) && find_source(scope, conjunct) < 0;
		 conjunct = get_notclausearg(conjunct))
		negated = !negated;
	link = (const SubLink *) without_array(scope, conjunct);
	if (!IsA(link, SubLink) || link->subLinkType == EXPR_SUBLINK ||
		find_source(scope, link) >= 0)
		return false;
	test = scope_value(scope, link->testexpr);
	unnested = unnest(scope, link, NIL);
	test = any_test(link, test, &unnested);
	if (link->subLinkType == EXISTS_SUBLINK)
		scope->rel = where_any(scope->rel, &unnested.subquery, NULL, negated);
	else if (negated == (link->subLinkType == ALL_SUBLINK))
		scope->rel = where_any(scope->rel, &unnested.subquery, test, false);
	else
		scope->rel = where_all_fail(scope->rel, &unnested.subquery, test);
	return true;
}

/* ------------------------------------------------------------------ values */

/* Makes the subquery's rows for each key one, with an array. */
static void
gather_rows(Unnested *unnested, Oid type)
{
	Subquery *subquery = &unnested->subquery;
	Rel *rows = subquery->rel;
	List *keys = position_range(0, subquery->nkeys);
	Var *element = column_var(rows->columns, subquery->nkeys);
	Aggref *call = make_aggregate_call(
		element->vartype == type ? F_ARRAY_AGG_ANYARRAY : F_ARRAY_AGG_ANYNONARRAY, type,
		(Expr *) element);

	call->aggcollid = call->inputcollid = element->varcollid;
	subquery->rel = make_group(rows, vars_at(rows->columns, keys),
							   list_make1(in_scope_order(call, rows, unnested->order)),
							   lappend(columns_at(rows->columns, keys),
									   column_of_expr("array", (Expr *) call)));
	subquery->single = true;
}

static Expr *
array_value(Scope *scope, const SubLink *link, List *guards)
{
	Unnested unnested = unnest(scope, link, guards);
	Oid type = exprType((Node *) link);
	Datum empty = PointerGetDatum(construct_empty_array(get_element_type(type)));

	gather_rows(&unnested, type);
	return make_coalesce(
		scalar_value(&scope->rel, &unnested.subquery),
		makeConst(type, -1, exprCollation((Node *) link), -1, empty, false, false));
}

/* With truth_only, it may be false where it should be NULL. */
Expr *
sublink_value(Scope *scope, const SubLink *link, List *guards, bool truth_only)
{
	Column *column = column_of_expr("value", (const Expr *) link);
	Unnested unnested;

	/* PostgreSQL's planner drops it before it folds any constant in it. */
	if (never_hold(guards))
		return linitial(null_values(list_make1(column)));
	if (link->subLinkType == ARRAY_SUBLINK)
		return conform(array_value(scope, link, guards), column);
	if (link->subLinkType != EXPR_SUBLINK)
		return test_value(scope, link, guards, truth_only);
	unnested = unnest(scope, link, guards);
	return conform(scalar_value(&scope->rel, &unnested.subquery), column);
}
