/*
 * lower.c
 *	  Spells an operator with others, for a language that lacks it.
 *
 * Algebra has no counting quantifier.  SQL has none either, nor a division, nor
 * a full join without an equality.  No single round divides, or subtracts bags.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parser.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "rel/dag.h"
#include "rel/distinct.h"
#include "rel/equality.h"
#include "rel/keys.h"
#include "rel/lower.h"
#include "rel/recursion.h"
#include "rel/scalars.h"

static List *
operator_name(const char *name)
{
	return SystemFuncName(pstrdup(name));
}

/* ---------------------------------------------------------------- counting */

static Rel *
lower_count(Rel *rel)
{
	CountTest test = as_count(rel)->test;
	int ngroups = list_length(rel->columns);
	Rel *counted =
		count_groups(only_input(rel), as_count(rel)->groups, rel->columns, NULL);
	Expr *n = (Expr *) column_var(counted->columns, ngroups);
	Expr *condition = test.modulus == 0
						  ? apply_operator(operator_name(test.negated ? "<" : ">="), n,
										   make_integer(test.bound))
						  : apply_operator(operator_name(test.negated ? "<>" : "="),
										   apply_operator(operator_name("%"), n,
														  make_integer(test.modulus)),
										   make_integer(test.bound));

	return keep_columns(make_select(counted, condition), position_range(0, ngroups));
}

/* ---------------------------------------------------------------- division */

static bool
is_never_null(const Rel *rel, int position)
{
	for (; rel->kind != REL_TABLE; rel = only_input(rel))
	{
		const Expr *target = rel->kind == REL_PROJECT
								 ? list_nth(as_project(rel)->targets, position)
								 : NULL;

		if (target && IsA(target, Var))
			position = var_position((const Var *) target);
		else if (!keeps_rows_whole(rel))
			return false;
	}
	return bms_is_member(list_nth_int(as_table(rel)->attnums, position) - 1,
						 table_keys(as_table(rel)->relid).not_null);
}

/* Dividend = divisor, or NULL if that could miss a match of two NULLs. */
static Expr *
divisor_match(const Rel *rel)
{
	List *both = input_columns(rel);
	List *equalities = NIL;

	for (int i = 0; i < list_length(as_divide(rel)->divisor); i++)
	{
		int namesake = list_nth_int(as_divide(rel)->divisor, i);

		CHECK_FOR_INTERRUPTS();
		if (!is_never_null(left_input(rel), namesake) &&
			!is_never_null(right_input(rel), i))
			return NULL;
		equalities = lappend(
			equalities,
			make_equality(
				(Expr *) column_var(both, namesake),
				(Expr *) column_var(both, list_length(left_input(rel)->columns) + i)));
	}
	return equalities == NIL ? NULL : make_ands_explicit(equalities);
}

/* The candidates with as many matches as the divisor has rows. */
static Rel *
divide_by_counting(Rel *rel, const List *quotient, Expr *match)
{
	int n = list_length(quotient);
	Rel *divisor = make_distinct(right_input(rel));
	Rel *pairs = make_join(make_distinct(left_input(rel)), JOIN_LEFT, divisor, match);
	Rel *matches =
		count_groups(pairs, vars_at(pairs->columns, quotient), rel->columns,
					 column_var(pairs->columns, list_length(pairs->columns) - 1));
	Rel *both =
		make_join(matches, JOIN_INNER, count_groups(divisor, NIL, NIL, NULL), NULL);

	copy_location(pairs, rel);
	copy_location(matches, rel);
	copy_location(right_input(both), rel);
	as_join(both)->condition =
		apply_operator(operator_name("="), column_var(both->columns, n),
					   column_var(both->columns, n + 1));
	return keep_columns(copy_location(both, rel), position_range(0, n));
}

/* The candidates that lack no row of the divisor: set operators match NULLs. */
static Rel *
divide_by_difference(Rel *rel, Rel *candidates, Rel *divisor)
{
	List *quotient = quotient_positions(rel);
	Rel *needed = make_join(candidates, JOIN_INNER, divisor, NULL);
	Rel *present = keep_columns(left_input(rel),
								list_concat_copy(quotient, as_divide(rel)->divisor));
	Rel *lacking =
		make_rel(REL_DIFFERENCE, list_make2(needed, present), needed->columns);

	candidates->name = "candidates";
	return make_rel(
		REL_DIFFERENCE,
		list_make2(candidates,
				   keep_columns(lacking, position_range(0, list_length(quotient)))),
		rel->columns);
}

static Rel *
lower_division(Rel *rel)
{
	List *quotient = quotient_positions(rel);
	Expr *match = quotient == NIL ? NULL : divisor_match(rel);
	Rel *lowered;

	if (match == NULL)
		return divide_by_difference(rel,
									each_once(keep_columns(left_input(rel), quotient)),
									each_once(right_input(rel)));
	lowered = divide_by_counting(rel, quotient, match);
	lowered->guards = true;
	return lowered;
}

/* A round can match NULLs too, and then counts a mark that is never NULL. */
static Rel *
divide_in_rounds(Rel *rel)
{
	List *quotient = quotient_positions(rel);
	int nleft = list_length(left_input(rel)->columns);
	Expr *mark = (Expr *) makeBoolConst(true, false);
	List *both = input_columns(rel);
	List *columns = right_input(rel)->columns;
	Rel *marked = make_project(right_input(rel), all_vars(columns), list_copy(columns));
	List *tests = NIL;

	if (quotient == NIL)
		return divide_by_difference(rel, keep_columns(left_input(rel), NIL),
									right_input(rel));
	for (int i = 0; i < list_length(as_divide(rel)->divisor); i++)
		tests = lappend(
			tests,
			make_sameness(column_var(both, list_nth_int(as_divide(rel)->divisor, i)),
						  column_var(both, nleft + i)));
	add_target(marked, mark, column_of_expr("found", mark));
	set_input(rel, 1, marked);
	return divide_by_counting(rel, quotient, make_ands_explicit(tests));
}

/* --------------------------------------------------------------- full join */

static bool
has_hashable_equality(const Rel *join, const Expr *condition)
{
	const OpExpr *op = (const OpExpr *) condition;
	ListCell *lc;

	check_stack_depth();
	if (is_andclause(condition))
		foreach(lc, ((const BoolExpr *) condition)->args)
			if (has_hashable_equality(join, lfirst(lc)))
				return true;
	return IsA(op, OpExpr) && list_length(op->args) == 2 &&
		   op_hashjoinable(op->opno, exprType(linitial(op->args))) &&
		   spans_sides(join, op) && !contain_volatile_functions((Node *) op);
}

/*
 * The left join, and the rows of right that have no partner.  Those are padded by a
 * join, since a NULL that is cast to a domain may fail its constraints.
 */
static Rel *
lower_full_join(Rel *rel)
{
	int nleft = list_length(left_input(rel)->columns);
	int nright = list_length(right_input(rel)->columns);
	List *swapped =
		list_concat_copy(right_input(rel)->columns, left_input(rel)->columns);
	List *unswapped = vars_at(
		swapped, list_concat(position_range(nright, nleft), position_range(0, nright)));
	Rel *matched = make_join(left_input(rel), JOIN_LEFT, right_input(rel),
							 as_join(rel)->condition);
	Rel *alone = make_join(right_input(rel), JOIN_ANTI, left_input(rel),
						   substitute_columns(as_join(rel)->condition, unswapped));
	Rel *padded = make_join(left_input(rel), JOIN_RIGHT, alone,
							(Expr *) makeBoolConst(false, false));

	return make_set_op(
		REL_UNION, true, make_project(matched, as_join(rel)->targets, rel->columns),
		make_project(padded, as_join(rel)->targets, rel->columns), rel->columns);
}

/* -------------------------------------------------------------------- bags */

static Rel *
count_copies(const Rel *rel, int side)
{
	Rel *input = rel_input(rel, side);

	return copy_location(
		count_groups(input, all_vars(input->columns), input->columns, NULL), rel);
}

/* How often a row is in the result, if its sides have it so often; NULL is never. */
static Expr *
copies_left(RelKind kind, Var *left, Var *right)
{
	MinMaxExpr *least = makeNode(MinMaxExpr);

	*least = (MinMaxExpr){.xpr = least->xpr,
						  .minmaxtype = INT8OID,
						  .op = IS_LEAST,
						  .args = list_make2(left, right),
						  .location = -1};
	if (kind == REL_DIFFERENCE)
		lsecond(least->args) = apply_operator(operator_name("-"), left, right);
	return (Expr *) least;
}

/* INTERSECT ALL and EXCEPT ALL count each row on both sides, and then repeat it. */
static Rel *
compare_by_counting(const Rel *rel)
{
	int width = list_length(rel->columns);
	Rel *pairs = make_join(count_copies(rel, 0),
						   rel->kind == REL_INTERSECT ? JOIN_INNER : JOIN_LEFT,
						   count_copies(rel, 1), NULL);
	List *vars = all_vars(pairs->columns);
	List *tests = NIL;
	FuncExpr *series = makeFuncExpr(
		F_GENERATE_SERIES_INT8_INT8, INT8OID,
		list_make2(make_bigint(1),
				   copies_left(rel->kind, list_nth(vars, width), llast(vars))),
		InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL);

	for (int i = 0; i < width; i++)
		tests = lappend(
			tests, make_sameness(list_nth(vars, i), list_nth(vars, width + 1 + i)));
	as_join(pairs)->condition = conjunction_of(tests);
	series->funcretset = true;
	return make_project(
		append_columns(copy_location(pairs, rel), list_make1(series), "copy"),
		list_truncate(vars, width), rel->columns);
}

/* ------------------------------------------------------------- whole trees */

static Rel *
lower_for_algebra(Rel *rel, void *context)
{
	if (rel->kind == REL_LOOP)
		return as_definition(rel);
	return rel->kind == REL_COUNT ? lower_count(rel) : rel;
}

static Rel *
lower_for_sql(Rel *rel, void *context)
{
	if (rel->kind == REL_DIVIDE)
		return lower_division(rel);
	if (rel->kind == REL_JOIN && as_join(rel)->type == JOIN_FULL &&
		as_join(rel)->condition && !has_hashable_equality(rel, as_join(rel)->condition))
		return lower_full_join(rel);
	return rel->kind == REL_COUNT ? lower_count(rel) : rel;
}

static Rel *
lower_for_rounds(Rel *rel, void *context)
{
	if (is_set_operator(rel) && as_set_op(rel)->all && rel->kind != REL_UNION)
		return compare_by_counting(rel);
	return rel->kind == REL_DIVIDE ? divide_in_rounds(rel) : rel;
}

Rel *
lower_to_rounds(Rel *root)
{
	return rewrite_upwards(root, lower_for_rounds, NULL);
}

Rel *
lower_to_algebra(Rel *root)
{
	return rewrite_upwards(root, lower_for_algebra, NULL);
}

Rel *
lower_to_sql(Rel *root)
{
	return rewrite_upwards(root, lower_for_sql, NULL);
}
