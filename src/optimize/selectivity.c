/*
 * selectivity.c
 *	  What share of the rows a condition leaves, and how a join's rows pair up.
 */
#include "postgres.h"

#include <math.h>

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/array.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"

#include "optimize/estimate.h"
#include "rel/equality.h"
#include "rel/keys.h"

/* -------------------------------------------------------------- conditions */

static bool
is_lookup(const Expr *column, const Expr *value)
{
	return IsA(column, Var) && IsA(value, Const);
}

static bool
has_statistics(const Rel *rel, const Expr *conjunct)
{
	Bitmapset *positions = expr_positions(conjunct);

	for (int i = -1; (i = bms_next_member(positions, i)) >= 0;)
		if (!OidIsValid(input_domain(rel, i).relid))
			return false;
	return true;
}

static Selectivity
asked_selectivity(const Rel *rel, const List *conjuncts)
{
	List *used = position_list(expr_positions(conjuncts));
	List *domains = NIL;
	ListCell *lc;

	foreach(lc, used)
	{
		Domain *domain = palloc(sizeof(Domain));

		*domain = input_domain(rel, lfirst_int(lc));
		domains = lappend(domains, domain);
	}
	return conjuncts_selectivity(renumber_columns(conjuncts, used), domains);
}

/* One looks up what one expects to find, and so among the values that are left. */
static double
equality_choices(const Rel *rel, const Expr *a, const Expr *b)
{
	Domain domains[2] = {expr_domain(rel, a), expr_domain(rel, b)};
	const Domain *column = &domains[IsA(a, Const)];

	if (IsA(a, Const) || IsA(b, Const))
		return Min(column->keys, values_left(column));
	return Max(domains[0].keys, domains[1].keys);
}

/* Is it about single values alone, such as totals, and so the same for all rows? */
static bool
is_switch(const Rel *rel, const Expr *test)
{
	return !contain_volatile_functions((Node *) test) &&
		   expr_domain(rel, test).rows <= 1;
}

static Selectivity joint_selectivity(const Rel *rel, const List *conjuncts,
									 int *budget);

/* An arm that would let all rows by is taken to be there for an exception. */
static Selectivity
either_selectivity(const Rel *rel, const List *arms, int *budget)
{
	Selectivity failing = 1;
	ListCell *lc;

	foreach(lc, arms)
		if (!is_switch(rel, lfirst(lc)))
			failing *=
				1 - joint_selectivity(rel, make_ands_implicit(lfirst(lc)), budget);
	return 1 - failing;
}

static Selectivity
list_selectivity(const Rel *rel, const ScalarArrayOpExpr *test)
{
	const Expr *value = linitial(test->args);
	const Const *list = lsecond(test->args);
	Oid estimator = get_oprrest(test->opno);
	ArrayType *array;
	Selectivity listed;

	if (!IsA(list, Const) || list->constisnull ||
		estimator != (test->useOr ? F_EQSEL : F_NEQSEL))
		return DEFAULT_INEQ_SEL;
	array = DatumGetArrayTypeP(list->constvalue);
	listed = ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array)) /
			 equality_choices(rel, value, (const Expr *) list);
	return test->useOr ? Min(listed, 1) : Max(1 - listed, DEFAULT_INEQ_SEL);
}

/* From the numbers of distinct values alone. */
static Selectivity
guessed_selectivity(const Rel *rel, Expr *test, int *budget)
{
	Expr *a;
	Expr *b;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (says_same(test, &a, &b))
		return 1 / equality_choices(rel, a, b);
	if (is_switch(rel, test))
		return 1;
	if (is_orclause(test))
		return either_selectivity(rel, ((BoolExpr *) test)->args, budget);
	if (IsA(test, ScalarArrayOpExpr))
		return list_selectivity(rel, (ScalarArrayOpExpr *) test);
	if (IsA(test, NullTest) && ((NullTest *) test)->nulltesttype == IS_NOT_NULL)
		return DEFAULT_NOT_UNK_SEL;
	if (is_opclause(test) && get_rightop(test) != NULL &&
		get_oprrest(((OpExpr *) test)->opno) == F_NEQSEL)
		return Max(1 - 1 / equality_choices(rel, (Expr *) get_leftop(test),
											(Expr *) get_rightop(test)),
				   DEFAULT_INEQ_SEL);
	return DEFAULT_INEQ_SEL;
}

/*
 * An equality that cannot be looked up among the common values is judged as a key is.
 */
static bool
is_worth_asking(const Rel *rel, const Expr *conjunct, int *budget)
{
	Expr *a;
	Expr *b;

	return (!says_same(conjunct, &a, &b) || is_lookup(a, b) || is_lookup(b, a)) &&
		   has_statistics(rel, conjunct) && may_ask(conjunct, budget);
}

static Selectivity
joint_selectivity(const Rel *rel, const List *conjuncts, int *budget)
{
	Selectivity share = 1;
	List *asked = NIL;
	ListCell *lc;

	foreach(lc, conjuncts)
	{
		if (is_worth_asking(rel, lfirst(lc), budget))
			asked = lappend(asked, lfirst(lc));
		else
			share *= guessed_selectivity(rel, lfirst(lc), budget);
	}
	return asked ? share * asked_selectivity(rel, asked) : share;
}

Selectivity
estimate_selectivity(const Rel *rel, const List *conjuncts)
{
	int budget = QUESTION_BUDGET;

	return joint_selectivity(rel, conjuncts, &budget);
}

/* ------------------------------------------------------------------- joins */

/*
 * A calendar of two centuries may be joined with five years of sales.  What is selected
 * of it is then taken to lie in those years, as far as they have room.
 */
static double
keys_beside(const Domain *own, const Domain *other)
{
	if (other->span == 0 || own->span <= other->span)
		return own->keys;
	return Max(own->keys * other->span / own->span, Min(own->keys, own->source_rows));
}

double
room_beside(const Domain *own, const Domain *other)
{
	Domain least = *own;

	least.source_rows = 1;
	return Max(keys_beside(own, other), other->keys) /
		   Max(keys_beside(&least, other), other->keys);
}

/*
 * A column without statistics may be a foreign key to a small table, and have no other
 * values than that.  Or those are a few that are looked up in it.  We take the mean.
 */
static double
guess_beside(const Domain *own, const Domain *other)
{
	if (own->is_guess && !other->is_guess && other->keys >= other->rows)
		return sqrt(own->keys * other->keys);
	return keys_beside(own, other);
}

/*
 * To be safe, the values that are common on one side are taken to be so on the other.
 * So are those that conditions admit: mostly one was inferred from the other.
 */
static double
values_in_effect(const Domain *a, const Domain *b)
{
	double values = Max(guess_beside(a, b), guess_beside(b, a));

	if (a->admitted > 0 && b->admitted > 0)
		return Max(a->admitted, b->admitted);
	if (!OidIsValid(a->relid) || !OidIsValid(b->relid))
		return values;
	return Max(1 / (1 / values + sqrt(a->skew * b->skew)), 1);
}

/*
 * Columns of one table make no more combinations than it has rows.  Those of a foreign
 * key are among those of the key that it refers to, even if that has more.
 */
static double
most_combinations(const Rel *join, List **sides, const bool *unique)
{
	double rows[2];

	for (int side = 0; side < 2; side++)
		rows[side] = Min(expr_domain(join, sides[side]).rows,
						 estimate_population(rel_input(join, side)));
	return Max(Min(rows[0], rows[1]), Max(unique[0] * rows[0], unique[1] * rows[1]));
}

/* How many keys there are to choose from. */
static double
possible_keys(const Rel *join, const Equijoin *equijoin)
{
	List *sides[2] = {equijoin->sides[0],
					  shift_columns(equijoin->sides[1], 0, input_offset(join, 1))};
	bool unique[2];
	double most;
	double keys = 1;
	ListCell *a, *b;

	if (equijoin->key == NIL)
		return 1;
	for (int side = 0; side < 2; side++)
		unique[side] =
			rel_is_unique_on(rel_input(join, side), key_positions(equijoin, side));
	most = most_combinations(join, sides, unique);
	forboth(a, sides[0], b, sides[1])
	{
		Domain left = expr_domain(join, lfirst(a));
		Domain right = expr_domain(join, lfirst(b));
		double values = values_in_effect(&left, &right);

		most = Max(most, values);
		keys = Min(keys * values, most);
	}
	for (int side = 0; side < 2; side++)
		if (unique[side])
			keys = Max(keys, estimate_rows(rel_input(join, side)));
	return keys;
}

/* The share of a side's rows that no NULL keeps from matching. */
static Selectivity
share_with_key(const Rel *join, const Equijoin *equijoin, int side)
{
	Selectivity nulls = 0;
	ListCell *lc;

	foreach(lc, equijoin->nulls_match ? NIL : equijoin->sides[side])
	{
		const Domain *domain =
			IsA(lfirst(lc), Var)
				? domain_of(rel_input(join, side), var_position(lfirst(lc)))
				: NULL;

		if (domain && OidIsValid(domain->relid))
			nulls = Max(nulls, domain->nulls);
	}
	return Max(1 - nulls, DEFAULT_UNK_SEL);
}

/* The share of left that has a partner.  Right's rows may crowd on a few keys. */
static Selectivity
matched_share(const Rel *join, const Equijoin *equijoin, const Pairing *pairing)
{
	Rel *right = right_input(join);
	double keys = estimate_groups(right, expr_positions(equijoin->sides[1]));
	Selectivity found = keys * pairing->same_key / share_with_key(join, equijoin, 1);

	return Min(Min(estimate_rows(right) * pairing->matching, found),
			   share_with_key(join, equijoin, 0));
}

static double
join_growth(const Rel *join, const Equijoin *equijoin, const Pairing *pairing)
{
	double left = estimate_rows(left_input(join));
	double right = estimate_rows(right_input(join));
	double partners = right * pairing->matching;

	switch (as_join(join)->type)
	{
		case JOIN_SEMI:
			return matched_share(join, equijoin, pairing);
		case JOIN_ANTI:
			return Max(1 - matched_share(join, equijoin, pairing), DEFAULT_INEQ_SEL);
		case JOIN_LEFT:
			return Max(partners, 1);
		case JOIN_RIGHT:
			return Max(partners, right / left);
		case JOIN_FULL:
			return Max(partners, 1 + right / left);
		default:
			return partners;
	}
}

Pairing
pairing_by(const Rel *join, const Equijoin *equijoin)
{
	Selectivity keyed =
		share_with_key(join, equijoin, 0) * share_with_key(join, equijoin, 1);
	Pairing pairing = {keyed / possible_keys(join, equijoin),
					   as_join(join)->selectivity};

	if (pairing.matching == 0)
		pairing.matching =
			pairing.same_key * estimate_selectivity(join, equijoin->residue);
	pairing.same_key = Max(pairing.same_key, pairing.matching);
	pairing.growth = join_growth(join, equijoin, &pairing);
	return pairing;
}

Pairing
estimate_pairing(const Rel *join)
{
	Equijoin equijoin = split_unguarded(join);

	return pairing_by(join, &equijoin);
}

double
estimate_join_keys(Rel *join)
{
	Equijoin equijoin = split_unguarded(join);

	return possible_keys(join, &equijoin);
}
