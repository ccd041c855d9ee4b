/*
 * truth.c
 *	  Spells tests of three-valued logic as ANDs and ORs of simpler ones.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"

#include "optimize/logic/logic.h"
#include "optimize/logic/merge.h"
#include "rel/scalars.h"

static bool
is_true_constant(const Node *node)
{
	return IsA(node, Const) && !((const Const *) node)->constisnull &&
		   DatumGetBool(((const Const *) node)->constvalue);
}

/* The x, if it is a spelling of x IS NOT FALSE. */
Expr *
never_false(Expr *test)
{
	const BooleanTest *truth = (const BooleanTest *) test;
	List *args;

	if (IsA(test, BooleanTest) && truth->booltesttype == IS_NOT_TRUE)
		return (Expr *) negate_clause((Node *) truth->arg);
	if (IsA(test, BooleanTest))
		return truth->booltesttype == IS_NOT_FALSE ? truth->arg : NULL;
	if (!IsA(test, CoalesceExpr))
		return NULL;
	args = ((CoalesceExpr *) test)->args;
	return list_length(args) == 2 && is_true_constant(lsecond(args)) ? linitial(args)
																	 : NULL;
}

/* The x, if it is a spelling of x IS NULL. */
Expr *
never_known(const Expr *test)
{
	if (IsA(test, NullTest) && ((const NullTest *) test)->nulltesttype == IS_NULL)
		return ((const NullTest *) test)->arg;
	if (IsA(test, BooleanTest) &&
		((const BooleanTest *) test)->booltesttype == IS_UNKNOWN)
		return ((const BooleanTest *) test)->arg;
	return NULL;
}

List *
null_operands(const Expr *comparison)
{
	const List *args = ((const OpExpr *) comparison)->args;

	return list_make2(make_null_test(linitial(args), IS_NULL),
					  make_null_test(lsecond(args), IS_NULL));
}

/* ------------------------------------------------------------- comparisons */

/* The same comparison with another operator of its B-tree family. */
static Expr *
with_strategy(const OpExpr *op, const MergeClause *member, StrategyNumber strategy)
{
	return make_opclause(comparison_operator(member, 0, 1, strategy), BOOLOID, false,
						 linitial(op->args), lsecond(op->args), InvalidOid,
						 op->inputcollid);
}

/* The place in its family of the operator that a binary one is, or negates; or NULL. */
static const MergeClause *
member_for(const OpExpr *op, bool negated)
{
	if (list_length(op->args) != 2 || !op_strict(op->opno))
		return NULL;
	return find_in_family(negated ? get_negator(op->opno) : op->opno,
						  getBaseType(exprType(linitial(op->args))));
}

/* Only a NULL operand makes it NULL. */
static bool
is_comparison(const Expr *test)
{
	return IsA(test, OpExpr) && (member_for((const OpExpr *) test, false) ||
								 member_for((const OpExpr *) test, true));
}

static List *
less_or_greater(const OpExpr *op, const MergeClause *equal)
{
	if (equal == NULL || equal->strategy != BTEqualStrategyNumber)
		return NIL;
	return list_make2(with_strategy(op, equal, BTLessStrategyNumber),
					  with_strategy(op, equal, BTGreaterStrategyNumber));
}

static List *
ways_to_be_distinct(const DistinctExpr *test)
{
	List *ways = less_or_greater(test, member_for(test, false));

	for (int null = 0; ways != NIL && null < 2; null++)
		ways = lappend(
			ways, make_andclause(list_make2(
					  make_null_test(list_nth(test->args, null), IS_NULL),
					  make_null_test(list_nth(test->args, 1 - null), IS_NOT_NULL))));
	return ways;
}

/* The first column in which the rows differ decides. */
static List *
ways_to_order_rows(const RowCompareExpr *test)
{
	int last = list_length(test->opnos) - 1;
	List *ties = NIL;
	List *ways = NIL;

	for (int i = 0; i <= last; i++)
	{
		OpExpr *op = (OpExpr *) make_opclause(
			list_nth_oid(test->opnos, i), BOOLOID, false, list_nth(test->largs, i),
			list_nth(test->rargs, i), InvalidOid, list_nth_oid(test->inputcollids, i));
		const MergeClause *member = member_for(op, false);
		Expr *decisive = (Expr *) op;

		if (member == NULL || i == MAX_MERGES)
			return NIL;
		if (i < last)
			decisive = with_strategy(op, member,
									 member->strategy < BTEqualStrategyNumber
										 ? BTLessStrategyNumber
										 : BTGreaterStrategyNumber);
		ways = lappend(ways, make_ands_explicit(lappend(list_copy(ties), decisive)));
		ties = lappend(ties, with_strategy(op, member, BTEqualStrategyNumber));
	}
	return ways;
}

/* ------------------------------------------------------------ alternatives */

static List *
ways_not_to_be_false(Expr *test)
{
	List *parts = NIL;
	ListCell *lc;

	if (is_comparison(test))
		return lcons(test, null_operands(test));
	if (IsA(test, DistinctExpr) ||
		(is_notclause(test) && IsA(get_notclausearg(test), DistinctExpr)))
		return list_make1(test);
	if (!is_andclause(test) && !is_orclause(test))
		return NIL;
	foreach(lc, ((BoolExpr *) test)->args)
		parts = lappend(parts, make_boolean_test(lfirst(lc), IS_NOT_FALSE));
	return is_orclause(test) ? parts : list_make1(make_andclause(parts));
}

List *
ways_to_be_true(Expr *test)
{
	Expr *inner;

	if (is_orclause(test))
		return ((BoolExpr *) test)->args;
	if ((inner = never_false(test)) != NULL)
		return ways_not_to_be_false(inner);
	if ((inner = never_known(test)) != NULL)
		return is_comparison(inner) ? null_operands(inner) : NIL;
	if (IsA(test, BooleanTest) && ((BooleanTest *) test)->booltesttype == IS_TRUE)
		return list_make1(((BooleanTest *) test)->arg);
	if (IsA(test, OpExpr))
		return less_or_greater((OpExpr *) test, member_for((OpExpr *) test, true));
	if (IsA(test, DistinctExpr))
		return ways_to_be_distinct((DistinctExpr *) test);
	return IsA(test, RowCompareExpr) ? ways_to_order_rows((RowCompareExpr *) test)
									 : NIL;
}
