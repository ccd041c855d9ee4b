/*
 * merge.c
 *	  Takes a semijoin's condition apart for cursor machines.
 *
 * One machine serves any number of equalities with two inequalities.  An OR, a <>, and
 * the way in which NOT IN compares, take one for each alternative.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_am.h"
#include "catalog/pg_amop.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/catcache.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "optimize/logic/logic.h"
#include "optimize/logic/merge.h"
#include "rel/equality.h"
#include "rel/fallible.h"
#include "rel/scalars.h"

/* ------------------------------------------------------------- comparisons */

Oid
comparison_operator(const MergeClause *comparison, int first, int second,
					StrategyNumber strategy)
{
	return get_opfamily_member(comparison->family, comparison->types[first],
							   comparison->types[second], (int16) strategy);
}

/* A family need not have every operator for every two of its types. */
static bool
has_all_operators(const MergeClause *comparison)
{
	for (StrategyNumber strategy = 1; strategy <= BTMaxStrategyNumber; strategy++)
		for (int sides = 0; sides < 4; sides++)
			if (!OidIsValid(
					comparison_operator(comparison, sides / 2, sides % 2, strategy)))
				return false;
	return true;
}

MergeClause *
find_in_family(Oid opno, Oid type)
{
	Oid own = lookup_type_cache(type, TYPECACHE_BTREE_OPFAMILY)->btree_opf;
	CatCList *uses = SearchSysCacheList1(AMOPOPID, ObjectIdGetDatum(opno));
	MergeClause *found = NULL;

	for (int i = 0; i < uses->n_members; i++)
	{
		Form_pg_amop use = (Form_pg_amop) GETSTRUCT(&uses->members[i]->tuple);

		if (use->amopmethod != BTREE_AM_OID || (found && use->amopfamily != own))
			continue;
		found = palloc(sizeof(MergeClause));
		*found = (MergeClause){.family = use->amopfamily,
							   .types = {use->amoplefttype, use->amoprighttype},
							   .strategy = use->amopstrategy};
	}
	ReleaseSysCacheList(uses);
	return found && has_all_operators(found) ? found : NULL;
}

/* Arrays and records have the operators even where their contents have no order. */
static bool
can_be_sorted(const MergeClause *comparison, int side)
{
	Oid type = comparison->types[side];

	return (type != ANYARRAYOID && type != RECORDOID) ||
		   ascending(list_make1(column_of_expr("", comparison->sides[side])), 0);
}

/* A column that is sorted as the operator would have it needs no cast. */
static Expr *
as_sort_column(const MergeClause *comparison, int side, Expr *operand, Oid collation)
{
	Expr *bare = strip_relabels(operand);
	const SortKey *own = ascending(list_make1(column_of_expr("", bare)), 0);

	if (own && own->sortop ==
				   comparison_operator(comparison, side, side, BTLessStrategyNumber))
		operand = bare;
	if (!OidIsValid(collation) || exprCollation((Node *) operand) == collation)
		return operand;
	return (Expr *) makeRelabelType(operand, exprType((Node *) operand),
									exprTypmod((Node *) operand), collation,
									COERCE_IMPLICIT_CAST);
}

/* Where clocks go forward, a later timestamp may be an earlier timestamptz. */
static void
sort_by_instant(MergeClause *comparison, int side)
{
	if (comparison->types[side] != TIMESTAMPOID ||
		comparison->types[1 - side] != TIMESTAMPTZOID)
		return;
	comparison->types[side] = TIMESTAMPTZOID;
	comparison->sides[side] = (Expr *) makeFuncExpr(
		F_TIMESTAMPTZ_TIMESTAMP, TIMESTAMPTZOID, list_make1(comparison->sides[side]),
		InvalidOid, InvalidOid, COERCE_EXPLICIT_CAST);
}

/* The operator's first operand is the left's.  NULL if no order serves. */
static MergeClause *
make_comparison(Oid opno, Expr *left, Expr *right, Oid collation)
{
	MergeClause *comparison =
		find_in_family(opno, getBaseType(exprType((Node *) left)));

	for (int side = 0; comparison && side < 2; side++)
	{
		comparison->sides[side] =
			as_sort_column(comparison, side, side == 0 ? left : right, collation);
		sort_by_instant(comparison, side);
		if (!can_be_sorted(comparison, side))
			return NULL;
	}
	return comparison;
}

/* Also of IS NOT DISTINCT FROM.  NULL if the conjunct is no comparison of the sides. */
static MergeClause *
find_comparison(const Rel *join, Expr *conjunct)
{
	bool nulls_match =
		is_notclause(conjunct) && IsA(get_notclausearg(conjunct), DistinctExpr);
	OpExpr *op = (OpExpr *) (nulls_match ? get_notclausearg(conjunct) : conjunct);
	MergeClause *comparison;
	int left;

	if ((!nulls_match && !IsA(op, OpExpr)) || list_length(op->args) != 2 ||
		!spans_sides(join, op) || !op_strict(op->opno))
		return NULL;
	left = side_of(join, linitial(op->args));
	comparison = make_comparison(
		left == 0 ? op->opno : get_commutator(op->opno), list_nth(op->args, left),
		over_input(join, list_nth(op->args, 1 - left), 1), op->inputcollid);
	if (comparison)
		comparison->nulls_match = nulls_match;
	return comparison;
}

MergeCondition *
merge_on_all(const List *columns)
{
	MergeCondition *merge = palloc0(sizeof(MergeCondition));
	ListCell *lc;

	foreach(lc, all_vars(columns))
	{
		const Var *var = lfirst(lc);
		MergeClause *same = make_comparison(type_equality_operator(var->vartype),
											lfirst(lc), lfirst(lc), var->varcollid);

		if (same == NULL)
			return NULL;
		same->nulls_match = true;
		merge->equalities = lappend(merge->equalities, same);
	}
	return merge;
}

/* ------------------------------------------------------------ alternatives */

/* False if the conjunct is neither a comparison nor about one side. */
static bool
add_conjunct(MergeCondition *merge, const Rel *join, Expr *conjunct)
{
	MergeClause *comparison = find_comparison(join, conjunct);
	List **list;

	if (side_of(join, conjunct) == 1)
		merge->tests[1] = lappend(merge->tests[1], over_input(join, conjunct, 1));
	else if (refers_within(conjunct, input_positions(join, 0)))
		merge->tests[0] = lappend(merge->tests[0], conjunct);
	else if (comparison == NULL)
		return false;
	else
	{
		/* It is computed before the sort, and so for rows that fail the tests. */
		if (merge->tests[0] != NIL && can_fail(comparison->sides[0]))
			comparison->sides[0] = only_if_all(merge->tests[0], comparison->sides[0]);
		list = comparison->strategy == BTEqualStrategyNumber ? &merge->equalities
															 : &merge->inequalities;
		*list = lappend(*list, comparison);
	}
	return true;
}

static MergeCondition *
copy_merge(const MergeCondition *merge)
{
	MergeCondition *copy = palloc(sizeof(MergeCondition));

	*copy = (MergeCondition){list_copy(merge->equalities),
							 list_copy(merge->inequalities),
							 {list_copy(merge->tests[0]), list_copy(merge->tests[1])}};
	return copy;
}

static bool add_merges(List **merges, const Rel *join, MergeCondition *merge,
					   List *conjuncts);

/* One that can fail is spared the rows that an earlier, one-sided one takes. */
static bool
add_alternatives(List **merges, const Rel *join, const MergeCondition *merge,
				 const List *alternatives, const List *rest)
{
	List *guards = NIL;
	ListCell *lc;

	foreach(lc, alternatives)
	{
		List *conjuncts = list_concat_copy(can_fail(lfirst(lc)) ? guards : NIL,
										   make_ands_implicit(lfirst(lc)));

		if (!add_merges(merges, join, copy_merge(merge), list_concat(conjuncts, rest)))
			return false;
		if (side_of(join, lfirst(lc)) >= 0)
			guards = lappend(guards, make_boolean_test(lfirst(lc), IS_NOT_TRUE));
	}
	return alternatives != NIL;
}

/* Adds each way to meet both the merge and the conjuncts.  False if any is no merge. */
static bool
add_merges(List **merges, const Rel *join, MergeCondition *merge, List *conjuncts)
{
	ListCell *lc;

	check_stack_depth();
	foreach(lc, conjuncts)
	{
		CHECK_FOR_INTERRUPTS();
		if (!add_conjunct(merge, join, lfirst(lc)))
			return add_alternatives(
				merges, join, merge, ways_to_be_true(lfirst(lc)),
				list_copy_tail(conjuncts, foreach_current_index(lc) + 1));
	}
	*merges = lappend(*merges, merge);
	return list_length(merge->inequalities) <= MAX_INEQUALITIES &&
		   list_length(*merges) <= MAX_MERGES;
}

List *
find_merges(const Rel *join)
{
	List *conjuncts =
		make_ands_implicit(fold_expr(make_ands_explicit(rel_conjuncts(join))));
	List *merges = NIL;

	if (contain_volatile_functions((Node *) conjuncts) ||
		!add_merges(&merges, join, palloc0(sizeof(MergeCondition)), conjuncts))
		return NIL;
	return merges;
}
