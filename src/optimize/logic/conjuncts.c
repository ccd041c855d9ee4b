/*
 * conjuncts.c
 *	  Takes a condition apart, and settles the order in which its parts are tested.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"

#include "optimize/logic/exprset.h"
#include "optimize/logic/logic.h"
#include "rel/fallible.h"

static List *add_conjuncts(List *conjuncts, Expr *condition);

/* Each alternative is a list of conjuncts. */
List *
shared_by_all(const List *alternatives)
{
	List *shared = linitial(alternatives);
	ListCell *lc;

	for_each_from(lc, alternatives, 1)
		if (shared != NIL)
			shared = exprset_filter(make_exprset(lfirst(lc)), shared, true);
	return shared;
}

/* Their OR without those conjuncts, as a list that is empty if that always holds. */
static List *
remainder_of(const List *alternatives, const List *removed)
{
	ExprSet *set = make_exprset(removed);
	List *rests = NIL;
	ListCell *lc;

	foreach(lc, alternatives)
	{
		List *rest = removed ? exprset_filter(set, lfirst(lc), false) : lfirst(lc);

		if (rest == NIL)
			return NIL;
		rests = lappend(rests, make_ands_explicit(rest));
	}
	return list_make1(make_orclause(rests));
}

/*
 * (a and x) or (a and y) is a and (x or y), where a may be a join's key.  Unlike
 * canonicalize_qual(), this takes nothing out from behind its guard.
 */
static List *
factor_or(const BoolExpr *clause)
{
	List *alternatives = NIL;
	List *safe = NIL;
	List *shared;
	List *remainder;
	ListCell *lc;

	foreach(lc, clause->args)
		alternatives = lappend(alternatives, add_conjuncts(NIL, lfirst(lc)));
	shared = shared_by_all(alternatives);
	remainder = remainder_of(alternatives, shared);
	if (!can_fail(shared))
		return list_concat(shared, remainder);
	if (!can_fail(remainder) && !contain_volatile_functions((Node *) shared))
		return list_concat(remainder, shared);
	foreach(lc, shared)
		if (!can_fail(lfirst(lc)))
			safe = lappend(safe, lfirst(lc));
	return list_concat(safe, remainder_of(alternatives, safe));
}

static List *
add_conjuncts(List *conjuncts, Expr *condition)
{
	ListCell *lc;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (is_orclause(condition))
		return list_concat(conjuncts, factor_or((BoolExpr *) condition));
	if (!is_andclause(condition))
		return lappend(conjuncts, condition);
	foreach(lc, ((BoolExpr *) condition)->args)
		conjuncts = add_conjuncts(conjuncts, lfirst(lc));
	return conjuncts;
}

/* Nothing passes a volatile conjunct, so that it is called as often as was written. */
Conjuncts
sort_conjuncts(const Expr *condition)
{
	Conjuncts sorted = {NIL, NIL};
	List *all = NIL;
	bool fixed = false;
	ListCell *lc;

	foreach(lc, make_ands_implicit(fold_expr(condition)))
		all = add_conjuncts(all, lfirst(lc));
	foreach(lc, all)
	{
		if (!fixed && !can_fail(lfirst(lc)))
		{
			sorted.safe = lappend(sorted.safe, lfirst(lc));
			continue;
		}
		sorted.risky = lappend(sorted.risky, lfirst(lc));
		fixed = fixed || contain_volatile_functions(lfirst(lc));
	}
	return sorted;
}

List *
conjuncts_in_order(Conjuncts conjuncts)
{
	return list_concat_copy(conjuncts.safe, conjuncts.risky);
}

List *
conjuncts_of(const Expr *condition)
{
	return conjuncts_in_order(sort_conjuncts(condition));
}

/* Moves the first volatile conjunct to the result, with all that come after it. */
List *
take_from_volatile(Conjuncts *conjuncts)
{
	List *rest = conjuncts->risky;
	int count = 0;

	while (count < list_length(rest) &&
		   !contain_volatile_functions(list_nth(rest, count)))
		count++;
	conjuncts->risky = take_first(&rest, count);
	return rest;
}

/* Moves the first count elements from *list to the result. */
List *
take_first(List **list, int count)
{
	List *taken = list_truncate(list_copy(*list), count);

	*list = list_copy_tail(*list, count);
	return taken;
}
