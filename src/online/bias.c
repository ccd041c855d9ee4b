/*
 * bias.c
 *	  Follows estimates up the tree, and finds the operators that would bias them.
 *
 * A scaled count or sum is right on average, and so is whatever is linear in it.  A
 * maximum of such sums picks up their noise, but no more than its margin allows for.  A
 * count of those above a bound may be off by any amount, as each jumps from 0 to 1.  A
 * maximum of the rows so far is too low, and nothing tells by how much.
 *
 * A grouping also lacks the groups that have not been met.  That is harmless until an
 * operator takes its rows together, or draws a conclusion from a row's absence.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/tlist.h"
#include "utils/lsyscache.h"

#include "online/bias.h"
#include "online/partials.h"
#include "rel/fallible.h"

/* How a value stands to its final one.  An expression is no better than its worst. */
typedef enum Quality
{
	EXACT,
	LINEAR,	 /* in scaled totals, and so right on average */
	SMOOTH,	 /* a continuous function of such totals */
	JUMPY,	 /* any other function of them */
	RISING,	 /* at most the final value; of a condition: stays true once it is */
	FALLING, /* at least the final value */
	SKEWED	 /* computed from the last two */
} Quality;

static Quality quality_of(const Expr *expr, const List *columns);

static Quality
worst_used(const void *exprs, const List *columns)
{
	Bitmapset *used = expr_positions(exprs);
	Quality worst = EXACT;

	for (int i = -1; (i = bms_next_member(used, i)) >= 0;)
		worst = Max(worst, (Quality) list_nth_int(columns, i));
	return worst;
}

static bool
is_fraction(Oid type)
{
	return type == NUMERICOID || type == FLOAT8OID || type == FLOAT4OID;
}

/* Of a built-in operator with two operands. */
static Quality
operator_quality(const OpExpr *expr, Quality left, Quality right)
{
	const char *sign = get_opname(expr->opno);
	bool greater = strcmp(sign, ">") == 0 || strcmp(sign, ">=") == 0;
	bool less = strcmp(sign, "<") == 0 || strcmp(sign, "<=") == 0;
	bool one_exact = left == EXACT || right == EXACT;
	Quality worst = Max(left, right);

	if (worst >= RISING)
		return one_exact && ((greater && (left == RISING || right == FALLING)) ||
							 (less && (left == FALLING || right == RISING)))
				   ? RISING
				   : SKEWED;
	if (strcmp(sign, "+") == 0 || strcmp(sign, "-") == 0)
		return worst;
	if (strcmp(sign, "*") == 0)
		return Max(worst, one_exact ? LINEAR : SMOOTH);
	if (strcmp(sign, "/") == 0 && is_fraction(expr->opresulttype))
		return Max(worst, right == EXACT ? LINEAR : SMOOTH);
	return Max(worst, strcmp(sign, "^") == 0 ? SMOOTH : JUMPY);
}

static bool
is_cast_to_fraction(const Expr *expr)
{
	const FuncExpr *call = (const FuncExpr *) expr;

	return IsA(expr, FuncExpr) && call->funcid < FirstGenbkiObjectId &&
		   call->funcformat != COERCE_EXPLICIT_CALL && list_length(call->args) == 1 &&
		   is_fraction(call->funcresulttype);
}

static bool
is_sign(const OpExpr *expr)
{
	return expr->opno < FirstGenbkiObjectId && list_length(expr->args) == 1 &&
		   strchr("+-@", get_opname(expr->opno)[0]) != NULL;
}

/* Its operands, if it is continuous in them wherever it is not NULL; else NIL. */
static List *
continuous_operands(const Expr *expr)
{
	const FuncExpr *call = (const FuncExpr *) expr;

	if (IsA(expr, MinMaxExpr))
		return ((const MinMaxExpr *) expr)->args;
	if (IsA(expr, CoalesceExpr))
		return ((const CoalesceExpr *) expr)->args;
	if (IsA(expr, NullIfExpr) || (IsA(expr, OpExpr) && is_sign((const OpExpr *) expr)))
		return ((const OpExpr *) expr)->args;
	if (IsA(expr, FuncExpr) &&
		function_is_among(call->funcid, " abs sqrt cbrt exp ln log log10 pow power "))
		return call->args;
	return NIL;
}

static Quality
worst_quality(const List *exprs, const List *columns)
{
	Quality worst = EXACT;
	ListCell *lc;

	foreach(lc, exprs)
	{
		Quality quality = quality_of(lfirst(lc), columns);

		worst = Max(worst, quality);
	}
	return worst;
}

static Quality
function_quality(const Expr *expr, const List *columns)
{
	List *operands = continuous_operands(expr);
	Quality worst = worst_quality(operands, columns);

	return operands ? Max(worst, SMOOTH) : JUMPY;
}

static Quality
quality_of(const Expr *expr, const List *columns)
{
	Quality worst = worst_used(expr, columns);
	const OpExpr *op = (const OpExpr *) expr;

	check_stack_depth();
	if (IsA(expr, WindowFunc))
		return JUMPY;
	if (worst == EXACT || IsA(expr, Var))
		return worst;
	if (IsA(expr, RelabelType))
		return quality_of(((RelabelType *) expr)->arg, columns);
	if (is_cast_to_fraction(expr))
		return quality_of(linitial(((FuncExpr *) expr)->args), columns);
	if (IsA(expr, OpExpr) && op->opno < FirstGenbkiObjectId &&
		list_length(op->args) == 2)
		return operator_quality(op, quality_of(linitial(op->args), columns),
								quality_of(lsecond(op->args), columns));
	return worst >= RISING ? SKEWED : function_quality(expr, columns);
}

static Quality
arguments_quality(const Aggref *call, const List *input)
{
	return worst_quality(get_tlist_exprs(call->args, true), input);
}

static Quality
aggregate_quality(const Aggref *call, const List *input)
{
	Quality arguments = arguments_quality(call, input);

	if (aggregate_is_among(call, " count sum regr_count ") && arguments <= LINEAR)
		return LINEAR;
	if (arguments != EXACT)
		return SMOOTH;
	if (aggregate_is_among(call, " max bool_or "))
		return RISING;
	if (aggregate_is_among(call, " min bool_and every "))
		return FALLING;
	if (aggregate_only_collects(call))
		return SKEWED;
	return aggregate_is_statistic(call) ? SMOOTH : JUMPY;
}

/* Does the test hold of any of the terms that AND and OR connect in the expressions? */
static bool
any_term(const List *exprs, bool (*test)(const Expr *, const List *),
		 const List *columns)
{
	ListCell *lc;

	check_stack_depth();
	foreach(lc, exprs)
	{
		const Expr *expr = lfirst(lc);

		if (is_andclause(expr) || is_orclause(expr)
				? any_term(((const BoolExpr *) expr)->args, test, columns)
				: test(expr, columns))
			return true;
	}
	return false;
}

static bool
may_turn_false(const Expr *term, const List *columns)
{
	return quality_of(term, columns) > RISING;
}

static Node *
without_nullif(Node *node, void *context)
{
	if (node && IsA(node, NullIfExpr))
		return without_nullif(linitial(((NullIfExpr *) node)->args), context);
	return expression_tree_mutator(node, without_nullif, context);
}

/* The total of a thin group is NULL for "not known yet", which coalesce would hide. */
static bool
hides_unknown(const Expr *term, const List *columns)
{
	return worst_used(term, columns) != EXACT &&
		   contain_nonstrict_functions(without_nullif((Node *) term, NULL));
}

/* ---------------------------------------------------------------- the tree */

/* How an operator makes its rows of those that it is given. */
typedef enum RowUse
{
	USES_ROWS_SINGLY, /* or in pairs, by its expressions alone */
	USES_WHOLE_ROWS,  /* it compares them in all their columns */
	USES_ROWS_TOGETHER
} RowUse;

static RowUse
row_use(const Rel *rel)
{
	switch (rel->kind)
	{
		case REL_GROUP:
			return as_group(rel)->aggregates ? USES_ROWS_TOGETHER : USES_ROWS_SINGLY;
		case REL_COUNT:
		case REL_LIMIT:
		case REL_RANK:
		case REL_NATIVE:
		case REL_LOOP:
			return USES_ROWS_TOGETHER;
		case REL_UNION:
			return as_set_op(rel)->all ? USES_ROWS_SINGLY : USES_WHOLE_ROWS;
		case REL_DISTINCT:
		case REL_DIVIDE:
		case REL_INTERSECT:
		case REL_DIFFERENCE:
			return USES_WHOLE_ROWS;
		case REL_TABLE:
		case REL_VALUES:
		case REL_KEPT:
		case REL_WORKING:
		case REL_SELECT:
		case REL_PROJECT:
		case REL_RENAME:
		case REL_JOIN:
			break;
	}
	return USES_ROWS_SINGLY;
}

bool
uses_rows_together(const Rel *rel)
{
	return row_use(rel) == USES_ROWS_TOGETHER;
}

/* The qualities of a complete input are not recorded. */
void
add_input_doubt(Doubt *inputs, const Rel *input, const Doubt *own)
{
	for (int i = 0; i < list_length(input->columns); i++)
		inputs->columns = lappend_int(
			inputs->columns, own->columns ? list_nth_int(own->columns, i) : EXACT);
	inputs->lacks_groups |= own->lacks_groups;
	inputs->chosen |= own->chosen;
}

static Quality
either_quality(Quality left, Quality right)
{
	return left != right && Max(left, right) >= RISING ? SKEWED : Max(left, right);
}

static List *
output_qualities(const Rel *rel, const List *input)
{
	bool has_rows_of_right = is_set_operator(rel) && rel->kind != REL_INTERSECT &&
							 rel->kind != REL_DIFFERENCE;
	List *output = NIL;
	ListCell *lc;

	/* What PostgreSQL runs is not followed column by column. */
	foreach(lc, rel->kind == REL_NATIVE ? rel->columns : NIL)
		output = lappend_int(output, JUMPY);
	foreach(lc, rel_outputs(rel))
	{
		Quality quality = IsA(lfirst(lc), Aggref) ? aggregate_quality(lfirst(lc), input)
												  : quality_of(lfirst(lc), input);

		if (has_rows_of_right)
			quality = either_quality(
				quality,
				list_nth_int(input, input_offset(rel, 1) + foreach_current_index(lc)));
		output = lappend_int(output, quality);
	}
	return output;
}

/* Do estimates decide which rows it has? */
static bool
chooses_by_estimates(const Rel *rel, const List *input)
{
	ListCell *lc;

	foreach(lc, row_use(rel) == USES_WHOLE_ROWS ? input : NIL)
		if (lfirst_int(lc) != EXACT)
			return true;
	foreach(lc, rel_expressions(rel, ROLE_TARGET))
		if (expression_returns_set(lfirst(lc)) &&
			worst_used(lfirst(lc), input) != EXACT)
			return true;
	return worst_used(rel_expressions(rel, ROLE_CONDITION | ROLE_GROUP), input) !=
		   EXACT;
}

/* Of a node that depends on the sample. */
Doubt
derive_doubt(const Rel *rel, const Doubt *inputs)
{
	bool aggregates = rel_expressions(rel, ROLE_AGGREGATE) != NIL;
	bool picks =
		rel->kind == REL_LIMIT || rel->kind == REL_RANK || rel->kind == REL_NATIVE;

	return (Doubt){.columns = output_qualities(rel, inputs->columns),
				   .lacks_groups = aggregates ? rel_expressions(rel, ROLE_GROUP) != NIL
											  : inputs->lacks_groups,
				   .chosen = inputs->chosen || picks ||
							 chooses_by_estimates(rel, inputs->columns)};
}

/* Direct arguments refer to the groups, which are exact. */
static bool
has_bounded_bias(const Aggref *call, const List *input)
{
	Quality arguments = arguments_quality(call, input);

	return worst_used(call->aggfilter, input) == EXACT &&
		   (arguments == EXACT ||
			(arguments <= SMOOTH && aggregate_is_statistic(call)));
}

/* Why the node's rows would be biased, as a sentence; NULL if they would not. */
const char *
find_bias(const Rel *rel, const Doubt *inputs)
{
	const List *input = inputs->columns;
	ListCell *lc;

	if (any_term(rel_conjuncts(rel), may_turn_false, input))
		return "Its condition may hold of a minimum or maximum so far, and not of the "
			   "final one.";
	if (uses_rows_together(rel) && (inputs->chosen || chooses_by_estimates(rel, input)))
		return "It aggregates rows that are chosen or grouped by estimates, which is "
			   "biased.";
	foreach(lc, rel_expressions(rel, ROLE_AGGREGATE))
		if (!has_bounded_bias(lfirst(lc), input))
			return psprintf("Its %s of estimates would be biased.",
							get_func_name(lfirst_node(Aggref, lc)->aggfnoid));
	return NULL;
}

/* Would it go wrong over a group that is thin or has not been met? */
bool
needs_all_groups(const Rel *rel, const Doubt *inputs)
{
	const List *input = inputs->columns;

	return inputs->lacks_groups &&
		   (uses_rows_together(rel) ||
			any_term(rel_expressions(rel, ROLE_TARGET | ROLE_CONDITION), hides_unknown,
					 input));
}

/*
 * Does it only count or add up all its input's groups?  Then the noise of thin ones
 * cancels out, and those that are missing matter only by their number.
 */
bool
only_adds_up(const Rel *rel, const Doubt *inputs)
{
	ListCell *lc;

	if (rel->kind != REL_GROUP || as_group(rel)->groups != NIL)
		return false;
	foreach(lc, as_group(rel)->aggregates)
	{
		const Aggref *call = lfirst(lc);

		if (!aggregate_is_among(call, " count sum avg ") || call->aggfilter ||
			call->aggdistinct || arguments_quality(call, inputs->columns) > LINEAR)
			return false;
	}
	return true;
}

/* Of a node over exact rows: does it only pass them on, or add them up as they are? */
bool
treats_rows_alike(const Rel *rel)
{
	Doubt exact = {0};
	ListCell *lc;

	if (rel->kind == REL_RENAME || rel->kind == REL_PROJECT)
		return are_all_vars(rel_outputs(rel));
	foreach(lc, rel_expressions(rel, ROLE_AGGREGATE))
		if (!are_all_vars(get_tlist_exprs(lfirst_node(Aggref, lc)->args, true)))
			return false;
	add_input_doubt(&exact, rel_input(rel, 0), &(Doubt){0});
	return only_adds_up(rel, &exact);
}

static bool
term_can_fail(const Expr *term, const List *columns)
{
	const Aggref *call = (const Aggref *) term;

	if (!IsA(term, Aggref))
		return can_fail(term);
	return can_fail(get_tlist_exprs(call->args, true)) || can_fail(call->aggfilter);
}

static bool
may_fail(const Expr *term, const List *columns)
{
	return worst_used(term, columns) != EXACT && term_can_fail(term, columns);
}

bool
may_fail_on_any_row(const Rel *rel)
{
	return any_term(rel_expressions(rel, ROLE_ANY), term_can_fail, NIL);
}

/* As a division by a count does, while that is still 0. */
bool
may_fail_on_estimates(const Rel *rel, const Doubt *inputs)
{
	return any_term(rel_expressions(rel, ROLE_ANY), may_fail, inputs->columns);
}

Bitmapset *
uncertain_columns(const Doubt *doubt)
{
	Bitmapset *positions = NULL;
	ListCell *lc;

	foreach(lc, doubt->columns)
		if (lfirst_int(lc) != EXACT)
			positions = bms_add_member(positions, foreach_current_index(lc));
	return positions;
}
