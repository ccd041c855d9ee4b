/*
 * idle.c
 *	  Drops the joins that only hand on the rows of one side.
 *
 * One kind is a left join that finds one partner at most, none of whose columns is
 * needed.  The other is an antijoin that waits for a NULL where there is none, as two
 * of the three do that spell NOT IN.
 */
#include "postgres.h"

#include "access/relation.h"
#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_relation.h"
#include "utils/lsyscache.h"

#include "compat.h"
#include "optimize/planner.h"
#include "rel/equality.h"
#include "rel/fallible.h"
#include "rel/keys.h"
#include "rel/native.h"

/* -------------------------------------------------------------- outer joins */

/* The side's columns that a row of the other fixes in its partners. */
static Bitmapset *
fixed_columns(const Rel *join, int side, bool may_be_null)
{
	Bitmapset *own = input_positions(join, side);
	Bitmapset *fixed = NULL;
	ListCell *lc;

	foreach(lc, rel_conjuncts(join))
	{
		Expr *operands[2];

		if (!(may_be_null ? says_same : is_own_equality)(lfirst(lc), &operands[0],
														 &operands[1]))
			continue;
		for (int i = 0; i < 2; i++)
			if (IsA(operands[i], Var) &&
				!bms_overlap(expr_positions(operands[1 - i]), own))
				fixed = bms_add_member(fixed, var_position((Var *) operands[i]));
	}
	return positions_in_input(join, fixed, side);
}

/* Do no two rows agree on these columns, unless by a NULL? */
static bool
is_unique_but_for_nulls(const Rel *rel, Bitmapset *positions)
{
	for (; keeps_rows_whole(rel) || rel->kind == REL_PROJECT; rel = only_input(rel))
	{
		List *outputs = rel_outputs(rel);

		if (!are_all_vars(outputs))
			return false;
		positions = expr_positions(columns_at(outputs, position_list(positions)));
	}
	return rel->kind == REL_TABLE &&
		   table_has_unique_index(as_table(rel)->relid,
								  table_attnums(rel, position_list(positions)));
}

static bool
adds_nothing(const Rel *join, int side, const Demand *demand)
{
	Rel *input = rel_input(join, side);

	if (!is_padded(join, side) || is_padded(join, 1 - side) ||
		bms_overlap(demand->carried, input_positions(join, side)))
		return false;
	return !demand->multiplicities ||
		   rel_is_unique_on(input, fixed_columns(join, side, true)) ||
		   is_unique_but_for_nulls(input, fixed_columns(join, side, false));
}

/* ---------------------------------------------------------------- antijoins */

static Node *
decide_null_tests(Node *node, Bitmapset *not_null)
{
	const NullTest *test = (const NullTest *) node;

	if (node != NULL && IsA(node, NullTest) && !test->argisrow)
	{
		const Var *var = (const Var *) strip_relabels(test->arg);

		if (IsA(var, Var) && bms_is_member(var_position(var), not_null))
			return makeBoolConst(test->nulltesttype == IS_NOT_NULL, false);
	}
	return expression_tree_mutator(node, decide_null_tests, not_null);
}

/* Its input_columns(), as constants where a projection has just made them that. */
static List *
input_values(const Rel *rel)
{
	List *values = all_vars(input_columns(rel));
	ListCell *lc;

	for (int i = 0; i < list_length(rel->inputs); i++)
		foreach(lc, rel_expressions(rel_input(rel, i), ROLE_TARGET))
			if (IsA(lfirst(lc), Const))
				lfirst(list_nth_cell(values, input_offset(rel, i) +
												 foreach_current_index(lc))) =
					lfirst(lc);
	return values;
}

/* Is the condition over the node's input_columns() never true, for all to see? */
bool
is_impossible(const Rel *rel, const Expr *condition)
{
	Bitmapset *not_null = NULL;
	const Const *value;

	if (can_fail(condition))
		return false;
	for (int i = 0; i < list_length(rel->inputs); i++)
	{
		const Bitmapset *own = rel_not_null(rel_input(rel, i));

		for (int j = -1; (j = bms_next_member(own, j)) >= 0;)
			not_null = bms_add_member(not_null, input_offset(rel, i) + j);
	}
	value = fold_expr(substitute_columns(
		decide_null_tests((Node *) condition, not_null), input_values(rel)));
	return IsA(value, Const) &&
		   (value->constisnull || !DatumGetBool(value->constvalue));
}

static bool
has_impossible_conjunct(const Rel *rel)
{
	ListCell *lc;

	foreach(lc, rel_conjuncts(rel))
		if (is_impossible(rel, lfirst(lc)))
			return true;
	return false;
}

static bool
takes_nothing(const Rel *join)
{
	return as_join(join)->type == JOIN_ANTI &&
		   (has_impossible_conjunct(join) ||
			(right_input(join)->kind == REL_SELECT &&
			 has_impossible_conjunct(right_input(join))));
}

/* --------------------------------------------------------------- privileges */

/* Only SQL's permit asks for what lies behind a view. */
static bool
may_go_unread(const Rel *rel)
{
	if (rel->kind == REL_TABLE)
		return as_table(rel)->sample == NULL &&
			   (as_table(rel)->reading != NULL ||
				get_rel_relkind(as_table(rel)->relid) != RELKIND_VIEW);
	return rel->kind == REL_VALUES ||
		   (rel->inputs != NIL && rel->kind != REL_NATIVE && !rel_is_volatile(rel));
}

static bool
may_be_dropped(const Rel *join, int side)
{
	ListCell *lc;

	foreach(lc, make_dag(rel_input(join, side))->visits)
		if (!may_go_unread(((Visit *) lfirst(lc))->rel))
			return false;
	return !rel_is_volatile(join);
}

static void
require_table(ParseState *pstate, const Rel *table, const Demand *demand)
{
	Relation relation = relation_open(as_table(table)->relid, AccessShareLock);
	int index;
	ListCell *lc;

	addRangeTableEntryForRelation(pstate, relation, AccessShareLock, NULL, false,
								  false);
	index = list_length(pstate->p_rtable);
	foreach(lc, table_quals(table,
							vars_at(table->columns, wanted_attributes(table, demand))))
	{
		lfirst_node(Var, lc)->varno = index;
		markVarForSelectPriv(pstate, lfirst(lc));
	}
	relation_close(relation, NoLock);
}

/* Reads nothing, but asks for the privileges that the tree's leaves would. */
Query *
permit_for(const Demands *demands)
{
	ParseState *pstate = make_parsestate(NULL);
	Query *permit = select_from_nothing(NIL);
	ListCell *lc;

	foreach(lc, demands->dag->visits)
	{
		const Rel *rel = ((Visit *) lfirst(lc))->rel;

		if (rel->kind == REL_TABLE)
			require_table(pstate, rel, demand_on(demands, rel));
	}
	permit->rtable = pstate->p_rtable;
	query_take_permissions(permit, pstate);
	return permit;
}

/* --------------------------------------------------------------------- tree */

/* The side that the node can do without, or -1. */
static int
idle_side(const Rel *rel, const Demand *demand)
{
	int side;

	if (rel->kind != REL_JOIN)
		return -1;
	side = !is_padded(rel, 0);
	return (adds_nothing(rel, side, demand) || takes_nothing(rel)) &&
				   may_be_dropped(rel, side)
			   ? side
			   : -1;
}

/*
 * Takes the columns that only a dropped join tests from the demand on a join right
 * below it, so that a chain of them goes at once.
 */
static void
release_columns(const Demands *demands, const Rel *join, int kept)
{
	const Rel *input = rel_input(join, kept);
	Bitmapset *needed =
		positions_in_input(join, demand_on(demands, join)->carried, kept);

	if (input->kind == REL_JOIN && !dag_shares(demands->dag, input))
		demand_on(demands, input)->carried =
			expr_positions(columns_at(as_join(input)->targets, position_list(needed)));
}

/* The idle_side() of each node, or NULL if none has one. */
static int *
find_idle_sides(const Demands *demands)
{
	int *sides = dag_notes(demands->dag, int);
	bool found = false;

	for (int n = list_length(demands->dag->visits) - 1; n >= 0; n--)
	{
		const Rel *rel = dag_node(demands->dag, n);

		CHECK_FOR_INTERRUPTS();
		if ((sides[n] = idle_side(rel, demand_on(demands, rel))) < 0)
			continue;
		release_columns(demands, rel, 1 - sides[n]);
		found = true;
	}
	return found ? sides : NULL;
}

static Rel *
without_sides(const Dag *dag, const int *sides, Rel *root)
{
	ListCell *lc;

	foreach(lc, dag->visits)
	{
		Visit *visit = lfirst(lc);
		const Rel *rel = visit->rel;
		int side = sides[visit->index];

		CHECK_FOR_INTERRUPTS();
		visit->result =
			side < 0 ? copy_over_results(dag, rel)
					 : pad_side(rel, side, dag_result(dag, rel_input(rel, 1 - side)));
	}
	return dag_result(dag, root);
}

static bool
keeps_any_unmatched(Rel *root)
{
	ListCell *lc;

	foreach(lc, make_dag(root)->visits)
	{
		const Rel *rel = ((Visit *) lfirst(lc))->rel;

		if (rel->kind == REL_JOIN && keeps_unmatched(rel, 0) != keeps_unmatched(rel, 1))
			return true;
	}
	return false;
}

/* With one join may go the last use of another's columns. */
Rel *
drop_idle_joins(const Planner *planner, Rel *root, Query **permit)
{
	while (keeps_any_unmatched(root))
	{
		Demands *demands = find_demands(planner, root);
		int *sides = find_idle_sides(demands);

		if (sides == NULL)
			break;
		if (*permit == NULL)
			*permit = permit_for(demands);
		root = without_sides(demands->dag, sides, root);
	}
	return root;
}
