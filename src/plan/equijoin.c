/*
 * equijoin.c
 *	  Finds a join's key in its condition, and the weakest reducer that can serve it.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "bind/equality.h"
#include "bind/keys.h"
#include "plan/planner.h"

/* 0 or 1 if it refers to that side alone, else -1. */
static int
side_of(const Node *expr, int nleft)
{
	Bitmapset *positions = expr_positions(expr);

	if (bms_is_empty(positions))
		return -1;
	if (bms_prev_member(positions, -1) < nleft)
		return 0;
	return bms_next_member(positions, -1) >= nleft ? 1 : -1;
}

/* The type whose own equality says what the operator says, or InvalidOid. */
static Oid
key_type(const OpExpr *op)
{
	Oid type = select_common_type(NULL, op->args, NULL, NULL);
	TypeCacheEntry *entry;

	/* Text converts to a name implicitly, but may be cut short by that. */
	if (type == NAMEOID && exprType(linitial(op->args)) != exprType(lsecond(op->args)))
		type = TEXTOID;
	if (!OidIsValid(type) || !verify_common_type(type, op->args))
		return InvalidOid;
	entry = lookup_type_cache(getBaseType(type),
							  TYPECACHE_EQ_OPR | TYPECACHE_BTREE_OPFAMILY);
	if (op->opno == entry->eq_opr ||
		(OidIsValid(entry->btree_opf) &&
		 get_op_opfamily_strategy(op->opno, entry->btree_opf) == BTEqualStrategyNumber))
		return type;
	return InvalidOid;
}

/* A column that is merely relabelled can be the key as it is. */
static Expr *
key_expr(Node *operand, const Column *key)
{
	Expr *converted = (Expr *) coerce_to_common_type(NULL, operand, key->type, "join");
	Expr *bare = strip_relabels(converted);

	if (IsA(bare, Var) && exprCollation((Node *) bare) == key->collation &&
		type_equality_operator(exprType((Node *) bare)) ==
			type_equality_operator(key->type))
		return bare;
	return (Expr *) applyRelabelType((Node *) converted, key->type, -1, key->collation,
									 COERCE_IMPLICIT_CAST, -1, false);
}

static bool
add_key(Equijoin *equijoin, const Rel *join, const OpExpr *op)
{
	int nleft = list_length(join->left->columns);
	int first = list_length(op->args) == 2 ? side_of(linitial(op->args), nleft) : -1;
	Column *key;
	Expr *sides[2];

	if (first < 0 || side_of(lsecond(op->args), nleft) != 1 - first ||
		contain_volatile_functions((Node *) op) || !OidIsValid(key_type(op)))
		return false;
	key = make_column("key", key_type(op), -1, op->inputcollid);
	sides[0] = key_expr(list_nth(op->args, first), key);
	sides[1] = key_expr(list_nth(op->args, 1 - first), key);
	if (IsA(sides[0], Var))
		key->name =
			column_at(join->left->columns, var_position((Var *) sides[0]))->name;
	if (exprType((Node *) sides[0]) == exprType((Node *) sides[1]))
		key->type = exprType((Node *) sides[0]);
	if (exprTypmod((Node *) sides[0]) == exprTypmod((Node *) sides[1]))
		key->typmod = exprTypmod((Node *) sides[0]);
	equijoin->key = lappend(equijoin->key, key);
	equijoin->sides[0] = lappend(equijoin->sides[0], sides[0]);
	equijoin->sides[1] = lappend(
		equijoin->sides[1],
		renumber_columns(sides[1],
						 position_range(nleft, list_length(join->right->columns))));
	return true;
}

/* The operator of a = b or, where NULLs match, of a IS NOT DISTINCT FROM b. */
static const OpExpr *
comparison_in(const Expr *conjunct, bool nulls_match)
{
	if (!nulls_match)
		return IsA(conjunct, OpExpr) ? (const OpExpr *) conjunct : NULL;
	if (is_notclause(conjunct) && IsA(get_notclausearg(conjunct), DistinctExpr))
		return (const OpExpr *) get_notclausearg(conjunct);
	return NULL;
}

static Equijoin
split_with(const Rel *join, bool nulls_match)
{
	Equijoin equijoin = {.nulls_match = nulls_match};
	ListCell *lc;

	foreach(lc, make_ands_implicit(join->condition))
	{
		const OpExpr *op = comparison_in(lfirst(lc), nulls_match);

		if (op == NULL || !add_key(&equijoin, join, op))
			equijoin.residue = lappend(equijoin.residue, lfirst(lc));
	}
	return equijoin;
}

Equijoin
split_condition(const Rel *join)
{
	Equijoin strict = split_with(join, false);

	return strict.key != NIL ? strict : split_with(join, true);
}

/* Is that part of the key the side's column at position, under its own equality? */
bool
key_is_column(const Equijoin *equijoin, int side, int index, int position)
{
	const Var *var = list_nth(equijoin->sides[side], index);

	return IsA(var, Var) && var_position(var) == position;
}

/* The side's columns that are parts of the key as they are. */
Bitmapset *
key_positions(const Equijoin *equijoin, int side)
{
	Bitmapset *positions = NULL;
	ListCell *lc;

	foreach(lc, equijoin->sides[side])
		if (IsA(lfirst(lc), Var))
			positions = bms_add_member(positions, var_position(lfirst(lc)));
	return positions;
}

Model
method_model(JoinMethod method)
{
	if (method == JOIN_BY_JOINER)
		return MODEL_DSTJ;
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
	Rel *input = side == 0 ? join->left : join->right;
	int first = side == 0 ? 0 : list_length(join->left->columns);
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

static JoinMethod
natural_method(const Planner *planner, Rel *join, const Equijoin *equijoin,
			   const Demand *demand)
{
	bool as_in_theorem =
		planner->settings.goal == PLAN_LITERAL && planner->settings.model != MODEL_DSA;

	if (equijoin->residue != NIL || (emits_pairs(join) && join->jointype != JOIN_INNER))
		return JOIN_BY_JOINER;
	if (!as_in_theorem && key_is_enough(planner, join, equijoin, demand, 0) &&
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

	if (method_model(method) > planner->settings.model &&
		planner->settings.max_degree > 0 && equijoin->key != NIL &&
		(equijoin->residue == NIL || join->jointype == JOIN_INNER))
		return JOIN_BY_REGISTERS;
	return method;
}
