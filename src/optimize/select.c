/*
 * select.c
 *	  Moves selections toward the leaves.
 *
 * A conjunct that cannot fail moves as far as it can.  A risky one stays behind all
 * that may be its guard: the conjuncts before it, and the operators that drop rows.
 *
 * Nothing moves into a node that has other parents, and nothing volatile moves
 * or is passed, so that each call is made as often as it was written.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"

#include "optimize/exprset.h"
#include "optimize/planner.h"
#include "rel/equality.h"
#include "rel/keys.h"

/* PostgreSQL's planner takes quadratic time over more, and no interrupts. */
#define MAX_LEAF_QUALS 500

/* Each operand of a set operator gets its own copies. */
#define MAX_COPIED 50

#define NO_CONJUNCTS ((Conjuncts){NIL, NIL})

typedef struct Pushing
{
	const Planner *planner;
	Dag *dag;
} Pushing;

/* Which conjuncts can go below a node. */
typedef struct Passage
{
	Bitmapset *positions; /* that they may refer to */
	bool merges_equals;	  /* must they give equal results for equal rows? */
	bool drops_rows;	  /* would they meet more rows there? */
	int limit;			  /* on the number of each kind, unless 0 */
} Passage;

static Rel *push_into(const Pushing *pushing, Rel *rel, Conjuncts conjuncts);

static Conjuncts
concat_conjuncts(Conjuncts first, Conjuncts second)
{
	return (Conjuncts){list_concat_copy(first.safe, second.safe),
					   list_concat_copy(first.risky, second.risky)};
}

static Conjuncts
substitute_in(Conjuncts conjuncts, const List *exprs)
{
	return (Conjuncts){substitute_columns(conjuncts.safe, exprs),
					   substitute_columns(conjuncts.risky, exprs)};
}

static bool
can_pass(const Passage *passage, Node *conjunct, int npassed)
{
	return (passage->limit == 0 || npassed < passage->limit) &&
		   refers_within(conjunct, passage->positions) &&
		   (!passage->merges_equals || respects_equality(conjunct));
}

/* Moves those conjuncts that can pass from *staying to the result. */
static List *
take_any(List **staying, const Passage *passage)
{
	List *parts[2] = {NIL, NIL};
	ListCell *lc;

	foreach(lc, *staying)
	{
		bool passes = can_pass(passage, lfirst(lc), list_length(parts[true]));

		parts[passes] = lappend(parts[passes], lfirst(lc));
	}
	*staying = parts[false];
	return parts[true];
}

/* The same, but that no risky conjunct overtakes any other. */
static Conjuncts
take(Conjuncts *staying, Passage passage)
{
	List *safe = take_any(&staying->safe, &passage);
	int count = 0;

	while (!passage.drops_rows && staying->safe == NIL &&
		   count < list_length(staying->risky) &&
		   can_pass(&passage, list_nth(staying->risky, count), count))
		count++;
	return (Conjuncts){safe, take_first(&staying->risky, count)};
}

/*
 * Takes conjuncts that use only targets which are columns of the input.  A computed
 * one would be evaluated a second time.  A call that returns a set may return no row.
 */
static Conjuncts
take_through(Conjuncts *staying, const List *targets, Passage passage)
{
	bool in_place = true;
	Conjuncts taken;
	ListCell *lc;

	foreach(lc, targets)
	{
		int position = foreach_current_index(lc);

		if (!IsA(strip_relabels(lfirst(lc)), Var))
			continue;
		passage.positions = bms_add_member(passage.positions, position);
		in_place &= IsA(lfirst(lc), Var) && var_position(lfirst(lc)) == position;
	}
	passage.drops_rows |= expression_returns_set((Node *) targets);
	taken = take(staying, passage);
	return in_place ? taken : substitute_in(taken, targets);
}

/* ------------------------------------------------------------------- joins */

/* What is on its way into a join, all over its input_columns(). */
typedef struct Descent
{
	const Rel *join;
	const Planner *planner;
	Conjuncts condition;
	Conjuncts above; /* to be tested on its result */
	List *inferred;
	Conjuncts below[2];
} Descent;

/* Has the result the side's columns, and never NULLs in their place? */
static bool
yields_own_rows(const Rel *join, int side)
{
	return (side == 0 || emits_pairs(join)) && !is_padded(join, side);
}

/*
 * A selection above a join may move to a side that is never padded with NULLs.
 * A part of the condition may move to a side whose unmatched rows are dropped.
 */
static void
take_safe_for_side(Descent *descent, int side, ExprSet *known)
{
	Passage passage = {input_positions(descent->join, side)};
	List **below = &descent->below[side].safe;
	List *sources = NIL;
	List *further = NIL;
	ListCell *lc;

	if (yields_own_rows(descent->join, side))
	{
		*below = take_any(&descent->above.safe, &passage);
		sources = conjuncts_in_order(descent->above);
	}
	if (!keeps_unmatched(descent->join, side))
	{
		*below = list_concat(*below, take_any(&descent->condition.safe, &passage));
		sources = list_concat(sources, conjuncts_in_order(descent->condition));
		further = take_any(&descent->inferred, &passage);
	}
	further = list_concat(implied_within(sources, passage.positions), further);
	if (further == NIL)
		return;
	foreach(lc, *below)
		exprset_add(known, lfirst(lc));
	foreach(lc, further)
		if (exprset_add(known, lfirst(lc)))
			*below = lappend(*below, lfirst(lc));
}

/* Takes the risky conjuncts of one side, up to the first that may have a guard left. */
static List *
take_unguarded(Conjuncts *staying, const Bitmapset *side, const Bitmapset *guarded)
{
	bool open = !bms_overlap(expr_positions(staying->safe), guarded);
	List *parts[2] = {NIL, NIL};
	ListCell *lc;

	foreach(lc, staying->risky)
	{
		bool moves = open && refers_within(lfirst(lc), side);

		parts[moves] = lappend(parts[moves], lfirst(lc));
		open = moves || (open && !bms_overlap(expr_positions(lfirst(lc)), guarded));
	}
	staying->risky = parts[false];
	return parts[true];
}

static bool
is_join(const Rel *rel)
{
	while (rel->kind == REL_SELECT || rel->kind == REL_PROJECT ||
		   rel->kind == REL_RENAME)
		rel = only_input(rel);
	return rel->kind == REL_JOIN;
}

/*
 * Even with no guard, the other side may be empty, which is for later passes to see
 * to.  If it is not, a join below gets what may be its key.
 */
static bool
may_go_ahead(const Descent *descent, int side)
{
	return is_join(rel_input(descent->join, side)) &&
		   is_taken_to_have_rows(rel_input(descent->join, 1 - side)) &&
		   descent->below[1 - side].safe == NIL;
}

/* Above an outer join, a conjunct on either side may be a guard. */
static void
take_risky_for_side(Descent *descent, int side)
{
	const Rel *join = descent->join;
	bool heeds = heeds_guards(descent->planner);
	Bitmapset *own = input_positions(join, side);
	Bitmapset *all = all_positions(input_columns(join));
	List **below = &descent->below[side].risky;

	if (!keeps_unmatched(join, side))
	{
		if (!may_add_rounds(descent->planner))
			*below = take_unguarded(&descent->condition, own, heeds ? own : NULL);
		else if (may_go_ahead(descent, side))
			*below = take_unguarded(&descent->condition, own, all);
	}
	if (yields_own_rows(join, side))
		*below = list_concat(*below,
							 take_unguarded(&descent->above, own, heeds ? all : NULL));
}

static Descent
begin_descent(const Planner *planner, const Rel *join, Conjuncts *staying)
{
	Descent descent = {join, planner, sort_conjuncts(as_join(join)->condition)};

	descent.above = take_through(
		staying, as_join(join)->targets,
		(Passage){.drops_rows = heeds_guards(planner) && !emits_pairs(join)});
	if (as_join(join)->type == JOIN_INNER || as_join(join)->type == JOIN_SEMI)
	{
		descent.condition = concat_conjuncts(descent.condition, descent.above);
		descent.above = NO_CONJUNCTS;
	}
	return descent;
}

static Rel *
push_into_join(const Pushing *pushing, Rel *rel, Conjuncts *staying)
{
	Descent descent = begin_descent(pushing->planner, rel, staying);
	List *known = known_of_inputs(rel);
	Conjuncts *right = &descent.below[1];
	int nleft = list_length(left_input(rel)->columns);
	List *above;
	Rel *join;

	descent.inferred = infer_across(descent.condition.safe, known, input_columns(rel));
	for (int side = 0; side < 2; side++)
		take_safe_for_side(&descent, side, make_exprset(known));
	for (int side = 0; side < 2; side++)
		take_risky_for_side(&descent, side);
	right->safe = shift_columns(right->safe, 0, -nleft);
	right->risky = shift_columns(right->risky, 0, -nleft);
	join =
		copy_rel(rel, list_make2(push_into(pushing, left_input(rel), descent.below[0]),
								 push_into(pushing, right_input(rel), *right)));
	as_join(join)->condition = conjunction_of(conjuncts_in_order(descent.condition));
	above = conjuncts_in_order(descent.above);
	if (above == NIL)
		return join;
	rel = copy_location(make_join(left_input(join), as_join(rel)->type,
								  right_input(join), as_join(join)->condition),
						rel);
	return make_project(select_all_of(rel, above), as_join(join)->targets,
						join->columns);
}

/* ------------------------------------------------------------------ tables */

/* PostgreSQL compares the conjuncts of an OR's alternatives with each other. */
static bool
is_too_long(Node *node, void *context)
{
	if (is_andclause(node) && list_length(((BoolExpr *) node)->args) > MAX_LEAF_QUALS)
		return true;
	return expression_tree_walker(node, is_too_long, context);
}

static List *
take_safe_quals(List **staying)
{
	List *parts[2] = {NIL, NIL};
	ListCell *lc;

	foreach(lc, *staying)
	{
		bool fits =
			list_length(parts[true]) < MAX_LEAF_QUALS && !is_too_long(lfirst(lc), NULL);

		parts[fits] = lappend(parts[fits], lfirst(lc));
	}
	*staying = parts[false];
	return parts[true];
}

/* PostgreSQL factors an OR without regard to order, and makes x = x a cheaper test. */
static bool
is_left_as_written(Expr *conjunct)
{
	return !is_too_long((Node *) conjunct, NULL) &&
		   !(is_opclause(conjunct) &&
			 equal(get_leftop(conjunct), get_rightop(conjunct))) &&
		   equal(canonicalize_qual(copyObjectImpl(conjunct), false), conjunct);
}

/*
 * How many risky conjuncts a scan, which sorts by cost, would test after their guards.
 */
static int
count_kept_in_order(Conjuncts conjuncts)
{
	Cost dearest = 0;
	int count = 0;
	ListCell *lc;

	foreach(lc, conjuncts.safe)
		dearest = Max(dearest, cost_per_row(lfirst(lc)));
	foreach(lc, conjuncts.risky)
	{
		Cost cost = cost_per_row(lfirst(lc));

		if (cost <= dearest || !is_left_as_written(lfirst(lc)))
			break;
		dearest = cost;
		count++;
	}
	return count;
}

/* In a view, PostgreSQL would move a risky conjunct below the view's own guards. */
static Rel *
push_into_table(const Rel *rel, Conjuncts *staying)
{
	Rel *table = copy_rel(rel, NIL);
	List *quals = take_safe_quals(&staying->safe);

	if (staying->safe == NIL && staying->risky != NIL &&
		get_rel_relkind(as_table(rel)->relid) != RELKIND_VIEW)
	{
		int count = count_kept_in_order((Conjuncts){quals, staying->risky});

		quals = list_concat(quals, take_first(&staying->risky, count));
	}
	as_table(table)->quals = table_quals(rel, quals);
	as_table(table)->leaf = NULL;
	return table;
}

/* -------------------------------------------------------------- other nodes */

/* The sides of a set operator may differ in their typmods. */
static Rel *
push_into_operands(const Pushing *pushing, Rel *rel, Conjuncts *staying)
{
	Conjuncts moving = take(staying, (Passage){.positions = all_positions(rel->columns),
											   .merges_equals = !is_bag_union(rel),
											   .drops_rows = rel->kind != REL_UNION,
											   .limit = MAX_COPIED});
	List *inputs = NIL;
	ListCell *lc;

	foreach(lc, rel->inputs)
	{
		Rel *input = lfirst(lc);

		inputs =
			lappend(inputs, push_into(pushing, input,
									  substitute_in(moving, all_vars(input->columns))));
	}
	return copy_rel(rel, inputs);
}

static Conjuncts
take_all(Conjuncts *staying)
{
	Conjuncts all = *staying;

	*staying = NO_CONJUNCTS;
	return all;
}

/* A copy of rel over inputs that have each been given the conjuncts. */
static Rel *
push_into_inputs(const Pushing *pushing, const Rel *rel, Conjuncts conjuncts)
{
	List *inputs = NIL;
	ListCell *lc;

	foreach(lc, rel->inputs)
		inputs = lappend(inputs, push_into(pushing, lfirst(lc), conjuncts));
	return copy_rel(rel, inputs);
}

/* The one group that there is without groups is there even if no row is left. */
static Conjuncts
take_through_groups(const Rel *rel, Conjuncts *staying)
{
	List *groups = rel_expressions(rel, ROLE_GROUP);
	Passage passage = {.merges_equals = true, .drops_rows = rel->kind == REL_COUNT};

	return groups != NIL ? take_through(staying, groups, passage) : NO_CONJUNCTS;
}

/* Takes from *staying what can go below the node, and returns a copy of that. */
static Rel *
push_below(const Pushing *pushing, Rel *rel, Conjuncts *staying)
{
	Conjuncts moving = NO_CONJUNCTS;

	switch (rel->kind)
	{
		case REL_TABLE:
			return push_into_table(rel, staying);
		case REL_JOIN:
			return push_into_join(pushing, rel, staying);
		case REL_UNION:
		case REL_INTERSECT:
		case REL_DIFFERENCE:
			return push_into_operands(pushing, rel, staying);
		case REL_SELECT:
			return push_into(pushing, only_input(rel),
							 concat_conjuncts(sort_conjuncts(as_select(rel)->condition),
											  take_all(staying)));
		case REL_RENAME:
		case REL_DISTINCT: /* which of equal rows it keeps is open */
			moving = take_all(staying);
			break;
		case REL_PROJECT:
			moving = take_through(staying, as_project(rel)->targets, (Passage){0});
			break;
		case REL_GROUP:
		case REL_COUNT:
			moving = take_through_groups(rel, staying);
			break;
		case REL_NATIVE:
			if (as_native(rel)->transparent != NULL)
				moving =
					take(staying, (Passage){.positions = as_native(rel)->transparent,
											.merges_equals = true,
											.drops_rows = true});
			break;
		case REL_RANK:
			if (as_rank(rel)->keys != NIL)
				moving = take(staying,
							  (Passage){.positions = position_set(as_rank(rel)->keys),
										.merges_equals = true,
										.drops_rows = true});
			break;
		case REL_VALUES:
		case REL_KEPT:
		case REL_LIMIT:
		case REL_DIVIDE:
			break;
	}
	return push_into_inputs(pushing, rel, moving);
}

/* A copy of rel that has only the rows which satisfy the conjuncts. */
static Rel *
push_into(const Pushing *pushing, Rel *rel, Conjuncts conjuncts)
{
	Visit *visit = dag_visit(pushing->dag, rel);
	Rel *result;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (visit->result == NULL && rel_is_volatile(rel))
		visit->result = push_into_inputs(pushing, rel, NO_CONJUNCTS);
	else if (visit->result == NULL && visit->nparents > 1)
		visit->result = push_below(pushing, rel, &NO_CONJUNCTS);
	result = visit->result ? visit->result : push_below(pushing, rel, &conjuncts);
	return select_all_of(result, conjuncts_in_order(conjuncts));
}

Rel *
push_selections(const Planner *planner, Rel *root)
{
	return push_into(&(Pushing){planner, make_dag(root)}, root, NO_CONJUNCTS);
}
