/*
 * guard.c
 *	  Keeps a join fast where a risky conjunct must wait for its guards.
 *
 * In a join on a = b and t::int = c, the cast is only for rows that have a partner by
 * a = b.  So split_condition() leaves it to be tested on each such pair, and mostly
 * that is as well.  Where those pairs are too many, the cast is made beforehand
 * instead, as a column, for the rows that a semijoin has found to have a partner.
 * A risky conjunct of one side then filters that side in the same way.
 *
 * Without any guard, a row has a partner unless the other side is empty.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"

#include "optimize/planner.h"
#include "rel/equality.h"
#include "rel/fallible.h"
#include "rel/keys.h"

/* Testing so many pairs costs no more than another round. */
#define FEW_PAIRS 100000

/* Making a pair costs as much as so many operators. */
#define OPERATORS_PER_PAIR 10

/* Later risky conjuncts are tested on pairs in any case. */
#define MAX_STEPS 8

typedef struct Guarding
{
	const Planner *planner;
	Rel *join;	  /* its inputs and targets change; its condition is passed */
	List *passed; /* conjuncts that have been dealt with */
	List *rest;
	bool matched[2]; /* is the side known to be empty if the other is? */
} Guarding;

/* The conjuncts that have been passed, by what they refer to. */
typedef struct Guards
{
	Equijoin equijoin;
	List *own[2]; /* each over its own side */
	bool unkeyed; /* is there one that only pairs can be tested by? */
	double pairs; /* that have the same key, at the worst */
} Guards;

static double
count_pairs(Rel *join, const Equijoin *equijoin)
{
	double rows[2] = {estimate_unselected(left_input(join)),
					  estimate_unselected(right_input(join))};
	double pairs = rows[0] * rows[1] / estimate_join_keys(join);

	for (int side = 0; side < 2; side++)
		if (rel_is_unique_on(rel_input(join, side), key_positions(equijoin, side)))
			pairs = Min(pairs, rows[1 - side]);
	return pairs;
}

static Guards
find_guards(const Guarding *guarding)
{
	Rel *join = guarding->join;
	Rel *trial = make_join(left_input(join), JOIN_INNER, right_input(join),
						   conjunction_of(guarding->passed));
	Guards guards = {split_condition(trial)};
	ListCell *lc;

	foreach(lc, guards.equijoin.residue)
	{
		int side = side_of(join, lfirst(lc));

		if (side < 0 || contain_volatile_functions(lfirst(lc)))
			guards.unkeyed = true;
		else
			guards.own[side] =
				lappend(guards.own[side], over_input(join, lfirst(lc), side));
	}

	/* Neither side's could go first, since each may wait for the other's. */
	guards.unkeyed |= can_fail(guards.own[0]) && can_fail(guards.own[1]);
	as_join(trial)->condition = conjunction_of(guards.equijoin.tests);
	guards.pairs = count_pairs(trial, &guards.equijoin);
	return guards;
}

/*
 * Is it best to test the next conjunct on the pairs that pass the guards?  side is the
 * one that it could filter, or -1.
 */
static bool
pairs_will_do(const Guarding *guarding, const Guards *guards, int side)
{
	double rows[2] = {estimate_unselected(left_input(guarding->join)),
					  estimate_unselected(right_input(guarding->join))};
	double operators =
		cost_per_row(linitial(guarding->rest)) / DEFAULT_CPU_OPERATOR_COST;
	double work = guards->pairs * (1 + operators / OPERATORS_PER_PAIR);

	if (!heeds_guards(guarding->planner) ||
		(guards->equijoin.key == NIL && !guards->unkeyed))
		return false;
	if ((side >= 0 && guards->pairs <= rows[side]) ||
		(guards->unkeyed && guards->pairs <= MAX_WAITING_PAIRS))
		return true;
	return work <= Max(FEW_PAIRS, PAIRS_PER_ROW * (rows[0] + rows[1]));
}

static bool
other_may_be_empty(const Guarding *guarding, int side)
{
	return may_add_rounds(guarding->planner) && !guarding->matched[side] &&
		   !is_taken_to_have_rows(rel_input(guarding->join, 1 - side));
}

/* Must the side's rows that have a partner be found first? */
static bool
needs_matching(const Guarding *guarding, const Guards *guards, int side)
{
	return guards->equijoin.key != NIL || guards->own[1 - side] != NIL
			   ? may_add_rounds(guarding->planner)
			   : other_may_be_empty(guarding, side);
}

/* ---------------------------------------------------------------- partners */

/* The keys of those of a side's rows that pass the tests. */
static Rel *
keys_of_rows(Rel *rows, const Guards *guards, int side, List *tests)
{
	List *exprs = guards->equijoin.sides[side];

	return make_project(select_all_of(rows, tests), exprs,
						columns_of_exprs("key", exprs));
}

/* A side joined with the other's keys, which are the first columns of keys. */
static Rel *
join_with_keys(Rel *join, const Guards *guards, int side, JoinType type, Rel *keys)
{
	Rel *input = rel_input(join, side);
	List *both = list_concat_copy(input->columns, keys->columns);
	List *tests = NIL;
	ListCell *lc;

	foreach(lc, guards->equijoin.sides[side])
	{
		List *operands =
			list_make2(lfirst(lc), column_var(both, list_length(input->columns) +
														foreach_current_index(lc)));
		List *vars = all_vars(columns_of_exprs("key", operands));
		Expr *test =
			substitute_columns(make_equality(linitial(vars), lsecond(vars)), operands);

		if (guards->equijoin.nulls_match)
		{
			NodeSetTag(test, T_DistinctExpr);
			test = make_notclause(test);
		}
		tests = lappend(tests, test);
	}
	return copy_location(make_join(input, type, keys, conjunction_of(tests)), join);
}

static Rel *matched_rows(Rel *join, const Guards *guards, int side);

/* The keys of those rows of a side that may be partners. */
static Rel *
keys_of_side(Rel *join, const Guards *guards, int side)
{
	List *own = guards->own[side];

	/* A risky guard is itself only for rows that have a partner. */
	if (can_fail(own) && !can_fail(guards->own[1 - side]))
		return keys_of_rows(matched_rows(join, guards, side), guards, side, own);
	return keys_of_rows(rel_input(join, side), guards, side,
						sort_conjuncts(conjunction_of(own)).safe);
}

/* The rows of a side that have a partner by the key. */
static Rel *
matched_rows(Rel *join, const Guards *guards, int side)
{
	return join_with_keys(join, guards, side, JOIN_SEMI,
						  keys_of_side(join, guards, 1 - side));
}

static Rel *
add_column(Rel *input, int width, const char *name, Expr *value)
{
	List *columns = list_truncate(list_copy(input->columns), width);
	List *targets = lappend(all_vars(columns), value);

	return make_project(input, targets, lappend(columns, column_of_expr(name, value)));
}

/* All rows of a side, with a last column that is true if there is such a partner. */
static Rel *
marked_rows(Rel *join, const Guards *guards, int side)
{
	Rel *keys = keys_of_side(join, guards, 1 - side);

	keys = add_column(make_distinct(keys), list_length(keys->columns), "found",
					  (Expr *) makeBoolConst(true, false));
	return join_with_keys(join, guards, side, JOIN_LEFT, keys);
}

/* ------------------------------------------------------------------- steps */

/* A side with one more column: the operand's value, for rows that pass its guards. */
static Rel *
with_operand(const Guarding *guarding, const Guards *guards, int side, Expr *operand)
{
	Rel *join = guarding->join;
	Rel *rows = rel_input(join, side);
	int width = list_length(rows->columns);
	List *tests = list_copy(guards->own[side]);

	if (needs_matching(guarding, guards, side))
	{
		bool keep_all = keeps_unmatched(join, side);

		rows = (keep_all ? marked_rows : matched_rows)(join, guards, side);
		if (keep_all)
			tests = lcons(llast(all_vars(rows->columns)), tests);
	}
	return add_column(rows, width, "key", only_if_all(tests, operand));
}

/* Makes the next conjunct, an equality, safe: its risky operands become columns. */
static void
compute_key(Guarding *guarding, const Guards *guards)
{
	Rel *join = guarding->join;
	int nleft = list_length(left_input(join)->columns);
	List *inputs = list_copy(join->inputs);
	int sides[2] = {-1, -1};
	int added;
	OpExpr *op = key_comparison(join, linitial(guarding->rest));

	for (int i = 0; i < 2; i++)
	{
		Expr *operand = list_nth(op->args, i);

		if (!can_fail(operand))
			continue;
		sides[i] = side_of(join, operand);
		lfirst(list_nth_cell(inputs, sides[i])) = with_operand(
			guarding, guards, sides[i], over_input(join, operand, sides[i]));
	}
	join->inputs = inputs;
	added = list_length(left_input(join)->columns) - nleft;
	as_join(join)->targets = shift_columns(as_join(join)->targets, nleft, added);
	guarding->passed = shift_columns(guarding->passed, nleft, added);
	guarding->rest = shift_columns(guarding->rest, nleft, added);
	op = key_comparison(join, linitial(guarding->rest));
	for (int i = 0; i < 2; i++)
		if (sides[i] >= 0)
			lfirst(list_nth_cell(op->args, i)) =
				column_var(input_columns(join),
						   bms_prev_member(input_positions(join, sides[i]), -1));
}

/* The side that the conjunct could filter before the join, or -1. */
static int
filtered_side(const Guarding *guarding, Node *conjunct)
{
	int side = side_of(guarding->join, conjunct);

	return side >= 0 && may_add_rounds(guarding->planner) &&
				   !keeps_unmatched(guarding->join, side) &&
				   !contain_volatile_functions(conjunct)
			   ? side
			   : -1;
}

/* Takes the next conjuncts, as long as they are of that side. */
static void
filter_side(Guarding *guarding, const Guards *guards, int side)
{
	Rel *join = guarding->join;
	List *tests = list_copy(guards->own[side]);
	int count = 0;

	while (count < list_length(guarding->rest) &&
		   filtered_side(guarding, list_nth(guarding->rest, count)) == side)
		tests =
			lappend(tests, over_input(join, list_nth(guarding->rest, count++), side));
	guarding->rest = list_copy_tail(guarding->rest, count);
	set_input(join, side,
			  select_all_of(needs_matching(guarding, guards, side)
								? matched_rows(join, guards, side)
								: rel_input(join, side),
							tests));
	guarding->matched[side] = true;
	guarding->matched[1 - side] = false;
}

/* Can the conjunct be tested earlier than on pairs, and is it not already? */
static bool
needs_step(const Guarding *guarding, Expr *conjunct)
{
	const OpExpr *op = key_comparison(guarding->join, conjunct);
	ListCell *lc;

	if (op == NULL)
		return can_fail(conjunct) && filtered_side(guarding, (Node *) conjunct) >= 0;
	foreach(lc, op->args)
		if (can_fail(lfirst(lc)) &&
			(guarding->passed != NIL ||
			 other_may_be_empty(guarding, side_of(guarding->join, lfirst(lc)))))
			return true;
	return false;
}

/* Passes conjuncts until one needs a step.  False if none does. */
static bool
advance(Guarding *guarding)
{
	int count = 0;

	while (count < list_length(guarding->rest) &&
		   !needs_step(guarding, list_nth(guarding->rest, count)))
		guarding->passed = lappend(guarding->passed, list_nth(guarding->rest, count++));
	guarding->rest = list_copy_tail(guarding->rest, count);
	return guarding->rest != NIL;
}

static Rel *
guard_join(Rel *join, void *planner)
{
	Guarding guarding = {planner, join};

	if (join->kind != REL_JOIN || !can_fail(as_join(join)->condition))
		return join;
	guarding.rest = conjuncts_of(as_join(join)->condition);
	for (int step = 0; step < MAX_STEPS && advance(&guarding); step++)
	{
		Guards guards = find_guards(&guarding);
		int side = filtered_side(&guarding, linitial(guarding.rest));

		if (pairs_will_do(&guarding, &guards, side))
			break;
		if (side < 0)
			compute_key(&guarding, &guards);
		else if (!guards.unkeyed)
			filter_side(&guarding, &guards, side);
		else
			guarding.passed =
				list_concat(guarding.passed, take_first(&guarding.rest, 1));
	}
	as_join(join)->condition =
		conjunction_of(list_concat(guarding.passed, guarding.rest));
	return join;
}

Rel *
guard_joins(const Planner *planner, Rel *root)
{
	return rewrite_upwards(root, guard_join, (void *) planner);
}
