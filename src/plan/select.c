/*
 * select.c
 *	  Moves selections toward the leaves.
 *
 * Nothing moves into a node that has other parents, and nothing volatile moves
 * or is passed, so that each call is made as often as it was written.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"

#include "bind/equality.h"
#include "bind/keys.h"
#include "plan/planner.h"

static Rel *push_into(Dag *dag, Rel *rel, List *conjuncts);

/* Simplified, and with what all alternatives share taken out of an OR. */
List *
conjuncts_of(const Expr *condition)
{
	Node *simple = fold_expr(condition);

	return make_ands_implicit(canonicalize_qual((Expr *) simple, false));
}

static Rel *
select_all_of(Rel *rel, List *conjuncts)
{
	return conjuncts ? make_select(rel, make_ands_explicit(conjuncts)) : rel;
}

static bool
refers_within(const void *expr, int first, int count)
{
	Bitmapset *positions = expr_positions(expr);
	int lowest = bms_next_member(positions, -1);

	return lowest < 0 ||
		   (lowest >= first && bms_prev_member(positions, -1) < first + count);
}

/*
 * Moves those conjuncts from *staying to the result that use only targets which
 * are columns of the input.  A computed one would be evaluated a second time.
 */
static List *
take_through(List **staying, const List *targets)
{
	Bitmapset *plain = NULL;
	List *moving = NIL;
	ListCell *lc;

	foreach(lc, targets)
		if (IsA(strip_relabels(lfirst(lc)), Var))
			plain = bms_add_member(plain, foreach_current_index(lc));
	foreach(lc, *staying)
	{
		if (!bms_is_subset(expr_positions(lfirst(lc)), plain))
			continue;
		moving = lappend(moving, substitute_columns(lfirst(lc), targets));
		*staying = foreach_delete_current(*staying, lc);
	}
	return moving;
}

/* Moves those conjuncts from *all to the result that use these columns alone. */
static List *
take_within(List **all, int first, int count)
{
	List *taken = NIL;
	ListCell *lc;

	foreach(lc, *all)
	{
		if (!refers_within(lfirst(lc), first, count))
			continue;
		taken = lappend(taken, lfirst(lc));
		*all = foreach_delete_current(*all, lc);
	}
	return taken;
}

/* (a and x) or (b and y) implies a or b.  Returns NULL if nothing follows. */
static Expr *
implied_within(const Expr *conjunct, int first, int count)
{
	List *alternatives = NIL;
	ListCell *lc;

	if (!is_orclause(conjunct))
		return NULL;
	foreach(lc, ((const BoolExpr *) conjunct)->args)
	{
		List *parts = list_copy(make_ands_implicit(lfirst(lc)));
		List *within = take_within(&parts, first, count);

		if (within == NIL || contain_leaked_vars((Node *) within))
			return NULL;
		alternatives = lappend(alternatives, make_ands_explicit(within));
	}
	return make_orclause(alternatives);
}

/* What the conjuncts say of one side of a join, in that side's own positions. */
static List *
take_for_side(List **conjuncts, const Rel *join, int side)
{
	int first = side == 0 ? 0 : list_length(join->left->columns);
	int count = list_length((side == 0 ? join->left : join->right)->columns);
	List *taken = take_within(conjuncts, first, count);
	ListCell *lc;

	foreach(lc, *conjuncts)
	{
		Expr *implied = implied_within(lfirst(lc), first, count);

		if (implied)
			taken = list_append_unique(taken, implied);
	}
	return renumber_columns(taken, position_range(first, count));
}

static bool
is_constant_comparison(const Expr *conjunct, const Expr *column)
{
	return is_own_comparison(conjunct) && IsA(column, Var) &&
		   bms_equal(expr_positions(conjunct), expr_positions(column));
}

/* From a = b and a < 5 it follows that b < 5, which an index may serve. */
static List *
infer_across(const List *condition, const List *known, const List *columns)
{
	List *inferred = NIL;
	ListCell *lc, *fact;

	foreach(lc, condition)
	{
		Expr *sides[2];

		if (!is_own_equality(lfirst(lc), &sides[0], &sides[1]) || !IsA(sides[0], Var) ||
			!IsA(sides[1], Var) ||
			exprType((Node *) sides[0]) != exprType((Node *) sides[1]) ||
			exprCollation((Node *) sides[0]) != exprCollation((Node *) sides[1]))
			continue;
		for (int from = 0; from < 2; from++)
			foreach(fact, known)
			{
				List *vars;

				if (!is_constant_comparison(lfirst(fact), sides[from]) ||
					!respects_equality(lfirst(fact)) ||
					contain_leaked_vars(lfirst(fact)))
					continue;
				vars = all_vars(columns);
				lfirst(list_nth_cell(vars, var_position((Var *) sides[from]))) =
					sides[1 - from];
				inferred = lappend(inferred, substitute_columns(lfirst(fact), vars));
			}
	}
	return inferred;
}

/* Conjuncts that a node's rows are known to satisfy, as far as is plain to see. */
static List *
known_of(const Rel *rel, int first)
{
	List *known = NIL;
	List *shifted = position_range(-first, first + list_length(rel->columns));

	for (; rel->kind == REL_SELECT || rel->kind == REL_RENAME; rel = rel->left)
		if (!rel_is_volatile(rel))
			known = list_concat(known, conjuncts_of(rel->condition));
	return renumber_columns(known, shifted);
}

/*
 * A selection above a join may move to a side that is never padded with NULLs.
 * A part of the condition may move to a side whose unmatched rows are dropped.
 */
static Rel *
push_into_join(Dag *dag, Rel *rel, List **staying)
{
	JoinType type = rel->jointype;
	bool drops[2] = {type == JOIN_INNER || type == JOIN_SEMI || type == JOIN_RIGHT,
					 type != JOIN_RIGHT && type != JOIN_FULL};
	bool whole[2] = {type != JOIN_RIGHT && type != JOIN_FULL,
					 type == JOIN_INNER || type == JOIN_RIGHT};
	List *above = take_through(staying, rel->targets);
	List *condition = conjuncts_of(rel->condition);
	List *known = list_concat(known_of(rel->left, 0),
							  known_of(rel->right, list_length(rel->left->columns)));
	List *below[2] = {NIL, NIL};
	List *inferred;
	Rel *join;

	if (type == JOIN_INNER || type == JOIN_SEMI)
	{
		condition = list_concat(condition, above);
		above = NIL;
	}
	inferred =
		infer_across(condition, list_concat_copy(known, condition), input_columns(rel));
	inferred = list_difference(inferred, known);
	for (int side = 0; side < 2; side++)
	{
		if (whole[side])
			below[side] = take_for_side(&above, rel, side);
		if (!drops[side])
			continue;
		below[side] = list_concat(below[side], take_for_side(&condition, rel, side));
		below[side] =
			list_concat_unique(below[side], take_for_side(&inferred, rel, side));
	}
	join = copy_rel(rel, push_into(dag, rel->left, below[0]),
					push_into(dag, rel->right, below[1]));
	join->condition = condition ? make_ands_explicit(condition) : NULL;
	if (above == NIL)
		return join;
	rel = select_all_of(
		blame(make_join(join->left, type, join->right, join->condition), rel), above);
	return make_project(rel, join->targets, join->columns);
}

static Rel *
push_into_table(const Rel *rel, List **staying)
{
	Rel *table = copy_rel(rel, NULL, NULL);

	table->quals = table_quals(rel, *staying);
	table->leaf = NULL;
	*staying = NIL;
	return table;
}

/* The sides of a set operator may differ in their typmods. */
static List *
for_operand(const List *conjuncts, const Rel *operand)
{
	return substitute_columns(conjuncts, all_vars(operand->columns));
}

static bool
reads_one_table(const Rel *rel)
{
	while (rel->kind == REL_SELECT || rel->kind == REL_PROJECT ||
		   rel->kind == REL_RENAME)
		rel = rel->left;
	return rel->kind == REL_TABLE;
}

/*
 * What may fail stays above a difference, an intersection, and a selection that
 * PostgreSQL might put after it: any of those may be what guards it.
 */
static List *
take_unguarded(List **staying, const Rel *rel)
{
	bool guards = rel->kind == REL_DIFFERENCE || rel->kind == REL_INTERSECT ||
				  (rel->kind == REL_SELECT && reads_one_table(rel));
	List *moving = NIL;
	ListCell *lc;

	foreach(lc, *staying)
	{
		if (guards && !only_compares(lfirst(lc)))
			continue;
		moving = lappend(moving, lfirst(lc));
		*staying = foreach_delete_current(*staying, lc);
	}
	return moving;
}

/* Takes from *staying what can go below the node, and returns a copy of that. */
static Rel *
push_below(Dag *dag, Rel *rel, List **staying)
{
	List *left = NIL;
	List *right = NIL;

	if (rel->kind == REL_TABLE)
		return push_into_table(rel, staying);
	if (rel->kind == REL_JOIN)
		return push_into_join(dag, rel, staying);
	if (rel->kind == REL_PROJECT)
		left = take_through(staying, rel->targets);
	else if (rel->groups != NIL && respects_equality((Node *) *staying))
		left = take_through(staying, rel->groups);
	else if (rel->kind == REL_SELECT || rel->kind == REL_RENAME)
		left = list_concat(conjuncts_of(rel->condition), take_unguarded(staying, rel));
	else if (rel->right && respects_equality((Node *) *staying))
	{
		left = take_unguarded(staying, rel);
		right = for_operand(left, rel->right);
		left = for_operand(left, rel->left);
	}
	if (rel->kind == REL_SELECT)
		return push_into(dag, rel->left, left);
	return copy_rel(rel, push_into(dag, rel->left, left),
					push_into(dag, rel->right, right));
}

/* A copy of rel that has only the rows which satisfy the conjuncts. */
static Rel *
push_into(Dag *dag, Rel *rel, List *conjuncts)
{
	Visit *visit = rel ? dag_visit(dag, rel) : NULL;
	List *none = NIL;
	Rel *result;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (rel == NULL)
		return NULL;
	if (visit->result == NULL && rel_is_volatile(rel))
		visit->result = copy_rel(rel, push_into(dag, rel->left, NIL),
								 push_into(dag, rel->right, NIL));
	else if (visit->result == NULL && visit->nparents > 1)
		visit->result = push_below(dag, rel, &none);
	conjuncts = list_copy(conjuncts);
	result = visit->result ? visit->result : push_below(dag, rel, &conjuncts);
	return select_all_of(result, conjuncts);
}

Rel *
push_selections(Rel *root)
{
	return push_into(make_dag(root), root, NIL);
}
