/*
 * lone.c
 *	  Lets the value of an uncorrelated subquery select rows before they are joined.
 *
 * To use the value is an error if the subquery has several rows, so a conjunct with it
 * is risky, and waits for all joins.  But a row will neither pass nor raise that error
 * unless it passes with the first value or there are several.  That cannot fail, and so
 * a semijoin may test it as soon as the row is read.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"

#include "optimize/logic/logic.h"
#include "rel/equality.h"
#include "rel/fallible.h"
#include "rel/subquery.h"

/* Each takes a round, and on its way passes the joins of all earlier values. */
#define MAX_FORETESTS 32

/* A test on its way down. */
typedef struct Foretest
{
	Rel *value; /* one row, with the subquery's first and then its count */
	Expr *test; /* over the columns of the node that it has reached, and the value's */
} Foretest;

static bool
appends_to_all(const Rel *rel)
{
	return rel->kind == REL_JOIN && as_join(rel)->type == JOIN_LEFT &&
		   as_join(rel)->condition == NULL &&
		   equal(as_join(rel)->targets, all_vars(input_columns(rel)));
}

/* Is it (rows ⟕ first) ⟕ count, as scalar_value() makes it? */
static bool
appends_lone_value(const Rel *rel)
{
	return appends_to_all(rel) && appends_to_all(left_input(rel)) &&
		   right_input(rel)->kind == REL_GROUP &&
		   as_group(right_input(rel))->groups == NIL;
}

static Rel *
lone_value(const Rel *join)
{
	Rel *count = right_input(join);
	Rel *first = right_input(left_input(join));
	int width = list_length(count->columns);

	return keep_columns(make_join(count, JOIN_LEFT, first, NULL),
						list_concat(position_range(width, list_length(first->columns)),
									position_range(0, width)));
}

static bool
is_shared(const Dag *dag, const Rel *rel)
{
	return dag_visit(dag, rel) != NULL && dag_shares(dag, rel);
}

/* A group has the rows with equal values, and none if there are none. */
static bool
lets_by(const Rel *rel, const Expr *test)
{
	if (rel->kind == REL_GROUP || rel->kind == REL_DISTINCT)
		return (rel->kind == REL_DISTINCT || as_group(rel)->groups != NIL) &&
			   respects_equality((Node *) test);
	return is_row_by_row(rel) || rel->kind == REL_JOIN;
}

/* The input to whose own rows the test can go on, or -1. */
static int
next_input(const Dag *dag, const Rel *rel, const Expr *test)
{
	List *used;

	if (!lets_by(rel, test) || is_shared(dag, rel) || rel_is_volatile(rel))
		return -1;
	used = columns_at(rel_outputs(rel),
					  position_list(bms_int_members(expr_positions(test),
													all_positions(rel->columns))));
	for (int i = 0; are_all_vars(used) && i < list_length(rel->inputs); i++)
		if (refers_within(used, input_positions(rel, i)))
			return rel->kind == REL_JOIN && is_padded(rel, i) ? -1 : i;
	return -1;
}

static Expr *
test_for_input(const Rel *rel, int input, Foretest foretest)
{
	List *outputs = rel_outputs(rel);
	ListCell *lc;

	foreach(lc, outputs)
		if (refers_within(lfirst(lc), input_positions(rel, input)))
			lfirst(lc) = over_input(rel, lfirst(lc), input);
	return substitute_columns(
		foretest.test,
		list_concat(outputs,
					shift_columns(all_vars(foretest.value->columns), 0,
								  list_length(rel_input(rel, input)->columns))));
}

/* Puts the semijoin as far below the left input of parent as it can go. */
static void
place_foretest(const Dag *dag, Rel *parent, Foretest foretest)
{
	Rel *rel = left_input(parent);
	int side = 0;

	for (int input; (input = next_input(dag, rel, foretest.test)) >= 0;
		 rel = rel_input(rel, input))
	{
		CHECK_FOR_INTERRUPTS();
		foretest.test = test_for_input(rel, input, foretest);
		parent = rel;
		side = input;
	}
	set_input(parent, side, make_join(rel, JOIN_SEMI, foretest.value, foretest.test));
}

static void
anticipate_in(const Dag *dag, const Rel *selection, int *room)
{
	const Rel *join = only_input(selection);
	ListCell *lc;

	if (!appends_lone_value(join) || is_shared(dag, join) ||
		is_shared(dag, left_input(join)) || rel_is_volatile(selection))
		return;
	foreach(lc, rel_conjuncts(selection))
	{
		List *doubts = NIL;
		Expr *presumed = presume_one_row(lfirst(lc), &doubts);

		if (doubts != NIL && !can_fail(presumed) && (*room)-- > 0)
			place_foretest(
				dag, left_input(join),
				(Foretest){lone_value(join), make_orclause(lappend(doubts, presumed))});
	}
}

Rel *
anticipate_lone_values(Rel *root)
{
	Dag *dag = make_dag(root = copy_tree(root));
	int room = MAX_FORETESTS;
	ListCell *lc;

	foreach(lc, dag->visits)
		if (((Visit *) lfirst(lc))->rel->kind == REL_SELECT)
			anticipate_in(dag, ((Visit *) lfirst(lc))->rel, &room);
	return root;
}
