/*
 * equijoin.c
 *	  Finds a join's key in its condition, and the weakest reducer that can serve it.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"

#include "optimize/joinkey.h"
#include "optimize/logic/merge.h"
#include "optimize/planner.h"
#include "rel/equality.h"
#include "rel/fallible.h"
#include "rel/keys.h"

/* To shuffle fewer is no reason for a stronger reducer. */
#define MIN_STREAMED_ROWS 20000

/* The operator of a = b, or of a IS NOT DISTINCT FROM b, if it could be in the key. */
OpExpr *
key_comparison(const Rel *join, Expr *conjunct)
{
	OpExpr *op = (OpExpr *) conjunct;

	if (is_notclause(conjunct) && IsA(get_notclausearg(conjunct), DistinctExpr))
		op = (OpExpr *) get_notclausearg(conjunct);
	else if (!IsA(conjunct, OpExpr) || list_length(op->args) != 2)
		return NULL;
	if (!spans_sides(join, op) || contain_volatile_functions((Node *) op) ||
		!OidIsValid(key_type(op)))
		return NULL;
	return op;
}

static void
add_key_part(Equijoin *equijoin, const Rel *join, Column *key, Expr *left, Expr *right)
{
	if (IsA(left, Var))
		key->name =
			column_at(left_input(join)->columns, var_position((Var *) left))->name;
	if (exprType((Node *) left) == exprType((Node *) right))
		key->type = exprType((Node *) left);
	if (exprTypmod((Node *) left) == exprTypmod((Node *) right))
		key->typmod = exprTypmod((Node *) left);
	equijoin->key = lappend(equijoin->key, key);
	equijoin->sides[0] = lappend(equijoin->sides[0], left);
	equijoin->sides[1] = lappend(equijoin->sides[1], over_input(join, right, 1));
}

/* Where NULLs match, an operand that is NULL must be told from one that has no key. */
static void
add_key(Equijoin *equijoin, const Rel *join, const OpExpr *op)
{
	int first = side_of(join, linitial(op->args));
	Expr *left = list_nth(op->args, first);
	Expr *right = list_nth(op->args, 1 - first);
	Column *key = make_column("key", key_type(op), -1, op->inputcollid);

	add_key_part(equijoin, join, key, key_expr(left, key), key_expr(right, key));
	if (equijoin->nulls_match && key_may_be_missing(op))
		add_key_part(equijoin, join, make_column("unknown", BOOLOID, -1, InvalidOid),
					 make_null_test(left, IS_NULL), make_null_test(right, IS_NULL));
}

/* A key is computed for every row, so a risky one must have no guard. */
static Equijoin
split_with(const Rel *join, bool nulls_match, bool guarded)
{
	Equijoin equijoin = {.nulls_match = nulls_match};
	ListCell *lc;

	foreach(lc, rel_conjuncts(join))
	{
		Expr *conjunct = lfirst(lc);
		const OpExpr *op = is_notclause(conjunct) == nulls_match
							   ? key_comparison(join, conjunct)
							   : NULL;

		CHECK_FOR_INTERRUPTS();
		if (op && guarded && foreach_current_index(lc) > 0 && can_fail(op->args))
			op = NULL;
		if (op == NULL || !key_is_faithful(op))
			equijoin.residue = lappend(equijoin.residue, conjunct);
		if (op == NULL)
			continue;
		add_key(&equijoin, join, op);
		equijoin.tests = lappend(equijoin.tests, conjunct);
	}
	return equijoin;
}

static Equijoin
split(const Rel *join, bool guarded)
{
	Equijoin strict = split_with(join, false, guarded);

	return strict.key != NIL ? strict : split_with(join, true, guarded);
}

Equijoin
split_condition(const Rel *join)
{
	return split(join, true);
}

/* With all the keys that guard_joins() could make of the risky conjuncts. */
Equijoin
split_unguarded(const Rel *join)
{
	return split(join, false);
}

/* The side's columns that are parts of the key as they are. */
Bitmapset *
key_positions(const Equijoin *equijoin, int side)
{
	return plain_positions(equijoin->sides[side]);
}

Model
method_model(JoinMethod method)
{
	if (method == JOIN_BY_JOINER)
		return MODEL_DSTJ;
	if (method == JOIN_BY_CURSORS)
		return MODEL_FCM;
	return method == JOIN_BY_TRANSDUCER ? MODEL_DST : MODEL_DSA;
}

/*
 * Can the key stand for the side's rows?  An automaton emits it once, and as it
 * first came.  To tell 1.0 from 1.00 is a nicety that only a DSA goes without.
 */
static bool
key_is_enough(const Planner *planner, Rel *join, const Equijoin *equijoin,
			  const Demand *demand, int side)
{
	Rel *input = rel_input(join, side);
	int first = input_offset(join, side);
	Bitmapset *key = key_positions(equijoin, side);

	for (int i = 0; i < list_length(input->columns); i++)
		if (bms_is_member(first + i, demand->carried) && !bms_is_member(i, key))
			return false;
	for (int i = 0; i < list_length(equijoin->key) && !bms_is_empty(demand->carried);
		 i++)
		if (!column_is_exact(column_at(equijoin->key, i)) &&
			planner->settings.model != MODEL_DSA)
			return false;
	return !demand->multiplicities || rel_is_unique_on(input, key);
}

/*
 * An automaton has both sides shuffled.  No sieve thins out an antijoin's left, nor a
 * combiner one with unique keys, but it can stream past a transducer's small right.
 */
static bool
should_stream(const Planner *planner, Rel *join, const Equijoin *equijoin)
{
	Rel *left = left_input(join);

	return may_add_rounds(planner) && as_join(join)->type == JOIN_ANTI &&
		   estimate_rows(left) >=
			   Max(MIN_STREAMED_ROWS, 2 * estimate_rows(right_input(join))) &&
		   rel_is_unique_on(left, key_positions(equijoin, 0));
}

static JoinMethod
natural_method(const Planner *planner, Rel *join, const Equijoin *equijoin,
			   const Demand *demand)
{
	bool as_in_theorem =
		planner->settings.goal == PLAN_LITERAL && planner->settings.model != MODEL_DSA;

	if (equijoin->residue != NIL ||
		(emits_pairs(join) && as_join(join)->type != JOIN_INNER))
		return JOIN_BY_JOINER;

	/* In a loop, one side should be held for good, which an automaton cannot do. */
	if (!as_in_theorem && !rel_varies(join) &&
		!should_stream(planner, join, equijoin) &&
		key_is_enough(planner, join, equijoin, demand, 0) &&
		(!emits_pairs(join) || key_is_enough(planner, join, equijoin, demand, 1)))
		return JOIN_BY_LABELS;
	return emits_pairs(join) ? JOIN_BY_JOINER : JOIN_BY_TRANSDUCER;
}

/*
 * Registers stand in for what the model forbids, if there is a degree bound and a
 * key for it to bound.  The method may still be one that the model forbids.
 */
JoinMethod
choose_join_method(const Planner *planner, Rel *join, const Equijoin *equijoin,
				   const Demand *demand)
{
	JoinMethod method = natural_method(planner, join, equijoin, demand);

	if (planner->settings.model == MODEL_FCM)
		return (!emits_pairs(join) || method == JOIN_BY_LABELS) && find_merges(join)
				   ? JOIN_BY_CURSORS
				   : JOIN_BY_JOINER;
	if (!model_admits(planner->settings.model, method_model(method)) &&
		planner->settings.max_degree > 0 && equijoin->key != NIL &&
		(equijoin->residue == NIL || as_join(join)->type == JOIN_INNER))
		return JOIN_BY_REGISTERS;
	return method;
}
