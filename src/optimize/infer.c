/*
 * infer.c
 *	  Finds what else a join's conditions say about one of its sides.
 *
 * Only what cannot fail is inferred, since it is tested on rows that the conditions
 * themselves might never meet.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"

#include "optimize/planner.h"
#include "rel/equality.h"
#include "rel/fallible.h"
#include "rel/keys.h"

/* Each fact about a column is repeated for each column that equals it. */
#define MAX_FACTS 16

/* (a and x) or (b and y) implies a or b.  Returns NULL if nothing follows. */
static Expr *
implied_by_or(const BoolExpr *clause, const Bitmapset *positions)
{
	List *alternatives = NIL;
	ListCell *lc, *part;

	foreach(lc, clause->args)
	{
		List *within = NIL;

		foreach(part, make_ands_implicit(lfirst(lc)))
			if (refers_within(lfirst(part), positions) && !can_fail(lfirst(part)))
				within = lappend(within, lfirst(part));
		if (within == NIL)
			return NULL;
		alternatives = lappend(alternatives, make_ands_explicit(within));
	}
	return make_orclause(alternatives);
}

List *
implied_within(const List *conjuncts, const Bitmapset *positions)
{
	List *implied = NIL;
	ListCell *lc;

	foreach(lc, conjuncts)
	{
		Expr *clause =
			is_orclause(lfirst(lc)) ? implied_by_or(lfirst(lc), positions) : NULL;

		if (clause)
			implied = lappend(implied, clause);
	}
	return implied;
}

static List *
selections_atop(const Rel *rel)
{
	List *known = NIL;

	for (; keeps_rows_whole(rel); rel = only_input(rel))
		if (rel->kind == REL_SELECT && !rel_is_volatile(rel))
			known = list_concat(known, sort_conjuncts(as_select(rel)->condition).safe);
	return known;
}

/* Conjuncts that the rows of a join's inputs satisfy, as far as is plain to see. */
List *
known_of_inputs(const Rel *join)
{
	return list_concat(selections_atop(left_input(join)),
					   shift_columns(selections_atop(right_input(join)), 0,
									 list_length(left_input(join)->columns)));
}

/* For each column, its comparisons with constants. */
static List **
index_facts(const List *known, int width)
{
	List **facts = palloc0(sizeof(List *) * width);
	ListCell *lc;

	foreach(lc, known)
	{
		Bitmapset *positions = expr_positions(lfirst(lc));
		int position;

		CHECK_FOR_INTERRUPTS();
		if (bms_get_singleton_member(positions, &position) &&
			list_length(facts[position]) < MAX_FACTS && is_own_comparison(lfirst(lc)) &&
			respects_equality(lfirst(lc)))
			facts[position] = lappend(facts[position], lfirst(lc));
		bms_free(positions);
	}
	return facts;
}

static bool
equates_like_columns(const Expr *conjunct, Expr **sides)
{
	return is_own_equality(conjunct, &sides[0], &sides[1]) && IsA(sides[0], Var) &&
		   IsA(sides[1], Var) &&
		   exprType((Node *) sides[0]) == exprType((Node *) sides[1]) &&
		   exprCollation((Node *) sides[0]) == exprCollation((Node *) sides[1]);
}

/* From a = b and a < 5 it follows that b < 5, which an index may serve. */
List *
infer_across(const List *condition, const List *known, const List *columns)
{
	List **facts =
		index_facts(list_concat_copy(known, condition), list_length(columns));
	List *vars = all_vars(columns);
	List *inferred = NIL;
	ListCell *lc;

	foreach(lc, condition)
	{
		Expr *sides[2];

		CHECK_FOR_INTERRUPTS();
		if (!equates_like_columns(lfirst(lc), sides))
			continue;
		for (int from = 0; from < 2; from++)
		{
			int position = var_position((Var *) sides[from]);

			/* No other element of vars matters to these facts. */
			lfirst(list_nth_cell(vars, position)) = sides[1 - from];
			inferred = list_concat(inferred, substitute_columns(facts[position], vars));
		}
	}
	return inferred;
}
