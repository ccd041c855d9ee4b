/*
 * wishes.c
 *	  Decides what a node does about the selections of its several parents.
 *
 * If they restrict the same tables, as when each wants another year, the node is
 * computed once, for the rows that any of them wants.  If they restrict different
 * tables, or bring the conditions that make a product a join, their OR would do little
 * good, and each gets a copy.  If one wants all rows, there is nothing to gain.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"

#include "optimize/logic/exprset.h"
#include "optimize/planner.h"
#include "rel/equality.h"
#include "rel/recursion.h"

/* With more parents, the node is computed whole. */
#define MAX_WISHES 32

/* Further conjuncts of one parent are not looked at. */
#define MAX_CONJUNCTS 32

/* The part of a parent's selection that could go far into the node. */
typedef struct Reach
{
	List *safe;
	Bitmapset *restricted; /* the nodes that a safe conjunct is about on its own */
	bool joins;			   /* is any conjunct about several? */
} Reach;

/* The node where a column comes into being, or NULL if no selection gets that far. */
static const Rel *
origin_of(const Rel *rel, int position)
{
	while (rel->kind != REL_TABLE)
	{
		const Expr *output;
		int input = 0;

		CHECK_FOR_INTERRUPTS();
		if (rel->kind == REL_LOOP)
			return bms_is_member(position, loop_pivots(rel)) ? rel : NULL;
		if (rel->inputs == NIL || rel->kind == REL_LIMIT || rel->kind == REL_RANK ||
			(rel->kind == REL_NATIVE &&
			 !bms_is_member(position, as_native(rel)->transparent)))
			return NULL;
		if (rel->kind != REL_NATIVE)
		{
			output = strip_relabels(list_nth(rel_outputs(rel), position));
			if (!IsA(output, Var))
				return IsA(output, Aggref) ? NULL : rel;
			position = var_position((const Var *) output);
		}
		while (position >= list_length(rel_input(rel, input)->columns))
			position -= list_length(rel_input(rel, input++)->columns);
		rel = rel_input(rel, input);
	}
	return rel;
}

/* Those of all its columns, by their dag_index(); NULL if any has none. */
static Bitmapset *
origins_of(const Dag *dag, const Rel *rel, const Expr *conjunct)
{
	Bitmapset *positions = expr_positions(conjunct);
	Bitmapset *origins = NULL;

	for (int i = -1; (i = bms_next_member(positions, i)) >= 0;)
	{
		const Rel *origin = origin_of(rel, i);

		if (origin == NULL)
			return NULL;
		origins = bms_add_member(origins, dag_index(dag, origin));
	}
	return origins;
}

static Reach
reach_of(const Dag *dag, const Rel *rel, Conjuncts wish)
{
	Reach reach = {NIL};
	ListCell *lc;

	foreach(lc, list_truncate(conjuncts_in_order(wish), MAX_CONJUNCTS))
	{
		Bitmapset *origins = origins_of(dag, rel, lfirst(lc));

		reach.joins |= bms_membership(origins) == BMS_MULTIPLE;
		if (origins == NULL || foreach_current_index(lc) >= list_length(wish.safe))
			continue;
		reach.safe = lappend(reach.safe, lfirst(lc));
		if (bms_membership(origins) == BMS_SINGLETON)
			reach.restricted = bms_join(reach.restricted, origins);
	}
	return reach;
}

/*
 * To read a product back costs as much as to make it, and a parent may have its keys.
 */
static bool
is_product(const Dag *dag, const Rel *rel)
{
	ListCell *lc;

	for (; is_row_by_row(rel); rel = only_input(rel))
		foreach(lc, rel_conjuncts(rel))
			if (bms_membership(origins_of(dag, rel, lfirst(lc))) != BMS_SINGLETON)
				return false;
	return rel->kind == REL_JOIN && as_join(rel)->type == JOIN_INNER &&
		   as_join(rel)->condition == NULL;
}

static bool
equates_columns(const Expr *conjunct)
{
	Expr *sides[2];

	return is_own_equality(conjunct, &sides[0], &sides[1]) && IsA(sides[0], Var) &&
		   IsA(sides[1], Var);
}

/* Does it join whole tables, as the same beginning of two FROM clauses may? */
static bool
joins_whole_tables(const Dag *dag, const Rel *rel)
{
	ListCell *lc;

	check_stack_depth();
	if (rel->kind == REL_TABLE)
		return true;
	if (rel->kind != REL_PROJECT && rel->kind != REL_RENAME &&
		(rel->kind != REL_JOIN || as_join(rel)->type != JOIN_INNER))
		return false;
	foreach(lc, rel_conjuncts(rel))
		if (!equates_columns(lfirst(lc)))
			return false;
	foreach(lc, rel->inputs)
		if (dag_shares(dag, lfirst(lc)) || !joins_whole_tables(dag, lfirst(lc)))
			return false;
	return true;
}

/*
 * Parents that join it further can each do better, with their own small tables first.
 * What has a name is meant to be computed once.
 */
static bool
is_best_taken_apart(const Dag *dag, const Rel *rel)
{
	int njoins = 0;
	ListCell *lc, *input;

	if (rel->kind != REL_JOIN || rel->name != NULL || !joins_whole_tables(dag, rel))
		return false;
	foreach(lc, dag->visits)
	{
		const Rel *parent = ((Visit *) lfirst(lc))->rel;

		if (parent->kind == REL_JOIN && as_join(parent)->type == JOIN_INNER)
			foreach(input, parent->inputs)
				njoins += lfirst(input) == rel;
	}
	return njoins == dag_visit(dag, rel)->nparents;
}

static List *
common_conjuncts(const List *wishes)
{
	List *all = NIL;
	ListCell *lc;

	foreach(lc, wishes)
		all = lappend(all, ((Conjuncts *) lfirst(lc))->safe);
	return shared_by_all(all);
}

/* wishes is a list of Conjuncts, one for each parent. */
Sharing
choose_sharing(const Dag *dag, const Rel *rel, const List *wishes)
{
	Sharing sharing = {.common = common_conjuncts(wishes)};
	ExprSet *common = make_exprset(sharing.common);
	List *alternatives = NIL;
	Bitmapset *restricted = NULL;
	bool differ = false;
	ListCell *lc;

	if (list_length(wishes) > MAX_WISHES)
		return sharing;
	if (sharing.common == NIL && is_best_taken_apart(dag, rel))
		sharing.copies = COPY_JOINS;
	else if (is_cheap_scan(rel) || is_product(dag, rel))
		sharing.copies = COPY_NODE;
	foreach(lc, wishes)
	{
		Conjuncts wish = *(Conjuncts *) lfirst(lc);
		Reach reach;

		wish.safe = exprset_filter(common, wish.safe, false);
		reach = reach_of(dag, rel, wish);
		if (reach.safe == NIL && !reach.joins)
			return sharing;
		differ |= reach.joins || (foreach_current_index(lc) > 0 &&
								  !bms_equal(restricted, reach.restricted));
		restricted = reach.restricted;
		if (reach.safe != NIL)
			alternatives = lappend(alternatives, make_ands_explicit(reach.safe));
	}
	if (list_length(alternatives) == list_length(wishes))
		sharing.either = make_orclause(alternatives);
	if (differ)
		sharing.copies = COPY_JOINS;
	return sharing;
}
