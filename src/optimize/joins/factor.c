/*
 * factor.c
 *	  Joins two factors of a block, by a semijoin where that does as well.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "optimize/joins/block.h"
#include "rel/dag.h"
#include "rel/equality.h"
#include "rel/keys.h"

/*
 * A factor is de-duplicated if the duplicates of so many inputs are multiplied in it.
 */
#define MAX_BAGS 3

/* With fewer, a removal in a loop must meet so many rows to pay for its rounds. */
#define MIN_VARYING_ROWS 10000

Bitmapset *
variables_of(const Factor *factor)
{
	return position_set(factor->variables);
}

/* Each of those variables that the factor has, once. */
static Factor *
keep_variables(const Factor *factor, const Bitmapset *variables)
{
	Factor *kept = palloc(sizeof(Factor));
	Bitmapset *missing = bms_copy(variables);
	List *positions = NIL;
	ListCell *lc;

	*kept = *factor;
	kept->variables = NIL;
	foreach(lc, factor->variables)
	{
		if (!bms_is_member(lfirst_int(lc), missing))
			continue;
		missing = bms_del_member(missing, lfirst_int(lc));
		kept->variables = lappend_int(kept->variables, lfirst_int(lc));
		positions = lappend_int(positions, foreach_current_index(lc));
	}
	kept->rel = keep_columns(factor->rel, positions);
	return kept;
}

/*
 * The conditions that can be tested once a and b are joined, or else the others.  None
 * can on a dependent, since it is also meant for the NULLs that may take its place.
 */
static List *
conditions_on(const Block *block, const Factor *a, const Factor *b, bool testable)
{
	Bitmapset *variables = bms_join(variables_of(a), variables_of(b));
	Bitmapset *inputs = bms_union(a->inputs, b->inputs);
	List *found = NIL;
	ListCell *lc;

	CHECK_FOR_INTERRUPTS();
	foreach(lc, block->conditions)
	{
		Condition *condition = lfirst(lc);

		if ((a->dependence == NULL && bms_is_subset(condition->variables, variables) &&
			 bms_is_subset(condition->awaited, inputs) &&
			 (a != b || !condition->awaits_join)) == testable)
			found = lappend(found, condition);
	}
	return found;
}

static List *
tests_of(const List *conditions)
{
	List *tests = NIL;
	ListCell *lc;

	foreach(lc, conditions)
		tests = lappend(tests, ((Condition *) lfirst(lc))->test);
	return tests;
}

/* The variables that are still needed once a and b have been joined. */
static Bitmapset *
needed_after(const Block *block, const Factor *a, const Factor *b)
{
	Bitmapset *own = bms_join(variables_of(a), variables_of(b));
	Bitmapset *needed = bms_copy(block->output);
	ListCell *lc;

	foreach(lc, conditions_on(block, a, b, false))
		needed = bms_add_members(needed, ((Condition *) lfirst(lc))->variables);
	foreach(lc, block->factors)
	{
		const Factor *factor = lfirst(lc);

		if (factor != a && factor != b)
			needed = bms_join(needed, variables_of(factor));
		if (factor->dependence && (factor == a || factor != b))
			needed = bms_add_members(needed, factor->dependence->variables);
	}
	return bms_int_members(needed, own);
}

/* For writing a test on the block's variables as one on the columns of two factors. */
typedef struct Placement
{
	Bitmapset *variables[2];
	int smaller;

	/* For each variable, a column that has it, if possible of that side. */
	List *vars[2];
} Placement;

static Placement
make_placement(const Block *block, const Factor *a, const Factor *b)
{
	List *variables = list_concat_copy(a->variables, b->variables);
	List *columns = all_vars(list_concat_copy(a->rel->columns, b->rel->columns));
	Placement placement = {.variables = {variables_of(a), variables_of(b)},
						   .smaller = estimate_rows(b->rel) < estimate_rows(a->rel)};

	for (int i = 0; i < list_length(block->columns); i++)
		placement.vars[0] = lappend(placement.vars[0], NULL);
	placement.vars[1] = list_copy(placement.vars[0]);
	for (int i = 0, j = list_length(variables) - 1; j >= 0; i++, j--)
	{
		lfirst(list_nth_cell(placement.vars[0], list_nth_int(variables, j))) =
			list_nth(columns, j);
		lfirst(list_nth_cell(placement.vars[1], list_nth_int(variables, i))) =
			list_nth(columns, i);
	}
	return placement;
}

/* The side that has all its variables, the smaller if both do, or -1. */
static int
home_of(const Placement *placement, const void *expr)
{
	if (refers_within(expr, placement->variables[placement->smaller]))
		return placement->smaller;
	return refers_within(expr, placement->variables[1 - placement->smaller])
			   ? 1 - placement->smaller
			   : -1;
}

/* On one side if it can be, so that it may filter; or each operand, to make a key. */
static Expr *
place_test(const Placement *placement, const Expr *test)
{
	int home = home_of(placement, test);
	OpExpr *op;
	ListCell *lc;

	if (home >= 0 || !IsA(test, OpExpr))
		return substitute_columns(test, placement->vars[Max(home, 0)]);
	op = copyObjectImpl(test);
	foreach(lc, op->args)
		lfirst(lc) = substitute_columns(
			lfirst(lc), placement->vars[Max(home_of(placement, lfirst(lc)), 0)]);
	return (Expr *) op;
}

/* For each variable that both have, over their columns side by side. */
List *
shared_equalities(const Factor *a, const Factor *b)
{
	List *both = list_concat_copy(a->rel->columns, b->rel->columns);
	List *conjuncts = NIL;
	ListCell *lc;

	foreach(lc, a->variables)
	{
		int position = position_in(b->variables, lfirst_int(lc));
		Var *left;

		if (position < 0)
			continue;
		left = column_var(both, foreach_current_index(lc));
		conjuncts = lappend(
			conjuncts, make_equality((Expr *) left,
									 (Expr *) column_var(
										 both, list_length(a->variables) + position)));
	}
	return conjuncts;
}

static Expr *
join_condition(const Block *block, const Factor *a, const Factor *b)
{
	Placement placement = make_placement(block, a, b);
	List *conjuncts = shared_equalities(a, b);
	ListCell *lc;

	foreach(lc, conditions_on(block, a, b, true))
		conjuncts = lappend(conjuncts,
							place_test(&placement, ((Condition *) lfirst(lc))->test));
	return conjunction_of(conjuncts);
}

static bool
has_one_partner_at_most(Rel *join)
{
	Equijoin equijoin = split_unguarded(join);

	return rel_is_unique_on(right_input(join), key_positions(&equijoin, 1));
}

/* Does it do as well as the inner join, where no column of its right is needed? */
static bool
may_be_semijoin(const Block *block, Rel *join)
{
	if (!may_add_rounds(block->planner) && split_unguarded(join).residue != NIL)
		return false;
	return !block->multiplicities || has_one_partner_at_most(join);
}

/* A loop streams past what does not vary, unless that is a semijoin's left. */
static bool
keeps_constant_rows(const Factor *left, const Factor *right)
{
	return rel_varies(right->rel) && !rel_varies(left->rel);
}

/* Its factor has all columns of the join. */
static Factor
factor_of_join(Rel *join, const Factor *left, const Factor *right)
{
	if (!emits_pairs(join))
		return (Factor){
			.rel = join, .variables = left->variables, .nbags = left->nbags};
	return (Factor){.rel = join,
					.variables = list_concat_copy(left->variables, right->variables),
					.nbags = left->nbags + right->nbags};
}

static Factor
join_inner(const Block *block, const Factor *a, const Factor *b,
		   const Bitmapset *needed)
{
	for (int turn = 0; turn < 2; turn++)
	{
		const Factor *left = turn == 0 ? a : b;
		const Factor *right = turn == 0 ? b : a;
		Rel *join;

		if (!bms_is_subset(needed, variables_of(left)) ||
			keeps_constant_rows(left, right))
			continue;
		join = make_join(left->rel, JOIN_SEMI, right->rel,
						 join_condition(block, left, right));
		if (may_be_semijoin(block, join))
			return factor_of_join(join, left, right);
	}
	return factor_of_join(
		make_join(a->rel, JOIN_INNER, b->rel, join_condition(block, a, b)), a, b);
}

static Factor
join_dependent(const Factor *a, const Factor *b)
{
	List *tests = renumber_columns(b->dependence->tests,
								   list_concat_copy(a->variables, b->variables));
	Rel *join = make_join(a->rel, b->dependence->type, b->rel, conjunction_of(tests));

	if (b->dependence->type == JOIN_SEMI && keeps_constant_rows(a, b) &&
		has_one_partner_at_most(join))
		join = make_join(a->rel, JOIN_INNER, b->rel, conjunction_of(tests));
	return factor_of_join(join, a, b);
}

/* Changes nothing in the block.  *join is the node that joins them. */
Factor *
join_pair(const Block *block, Pair pair, Rel **join)
{
	const Factor *a = pair.a;
	const Factor *b = pair.b;
	Bitmapset *needed = needed_after(block, a, b);
	Factor joined =
		b->dependence ? join_dependent(a, b) : join_inner(block, a, b, needed);

	*join = copy_location(joined.rel,
						  b->dependence ? b->dependence->origin : block->origin);
	as_join(*join)->selectivity = pair.selectivity;
	if (b->dependence)
		joined.rel = select_all_of(
			joined.rel, renumber_columns(tests_of(conditions_on(block, a, b, true)),
										 joined.variables));
	joined.depth = Max(a->depth, b->depth) + 1;
	joined.inputs = bms_union(a->inputs, b->inputs);
	joined.dependence = a->dependence;
	return keep_variables(&joined, needed);
}

bool
are_linked(const Block *block, const Factor *a, const Factor *b)
{
	return bms_overlap(variables_of(a), variables_of(b)) ||
		   conditions_on(block, a, b, true) != NIL;
}

bool
has_many_duplicates(Rel *rel)
{
	return !rel_is_set(rel) && columns_have_equality(rel->columns) &&
		   estimate_groups(rel, all_positions(rel->columns)) <=
			   WORTHWHILE_SHARE * estimate_rows(rel);
}

static List *
pending_tests(const Block *block)
{
	List *tests = tests_of(block->conditions);
	ListCell *lc;

	foreach(lc, block->factors)
		if (((Factor *) lfirst(lc))->dependence)
			tests = list_concat(tests, ((Factor *) lfirst(lc))->dependence->tests);
	return tests;
}

/* Up to MAX_BAGS.  notes has those of its inputs. */
static int
bags_in_node(const Dag *dag, const int *notes, Rel *rel)
{
	int nbags = 0;
	ListCell *lc;

	if (rel_is_set(rel))
		return 0;
	foreach(lc, rel_varies(rel) ? rel->inputs : NIL)
	{
		int own = notes[dag_index(dag, lfirst(lc))];

		if (emits_pairs(rel))
			nbags += own;
		else if (rel->kind != REL_JOIN || foreach_current_index(lc) == 0)
			nbags = Max(nbags, own);
	}
	return Min(Max(nbags, 1), MAX_BAGS);
}

/* A loop's estimates are too poor to notice what the blocks below have multiplied. */
static int
count_bags(Rel *rel)
{
	Dag *dag;
	int *notes;

	if (!rel_varies(rel))
		return 1;
	dag = make_varying_dag(rel);
	notes = dag_notes(dag, int);
	for (int n = 0; n < list_length(dag->visits); n++)
		notes[n] = bags_in_node(dag, notes, dag_node(dag, n));
	return notes[dag_index(dag, rel)];
}

static bool
is_worth_thinning(const Factor *factor)
{
	if (factor->nbags >= MAX_BAGS)
		return true;
	return has_many_duplicates(factor->rel) &&
		   (!rel_varies(factor->rel) || estimate_rows(factor->rel) >= MIN_VARYING_ROWS);
}

/*
 * Joins multiply duplicates, so where those do not matter it may pay to remove
 * them first.  Under "rounds", only if that counts as no round.
 */
static void
thin_out(const Block *block, Factor *factor)
{
	Rel *rel = factor->rel;

	if (block->multiplicities || rel_is_set(rel))
	{
		factor->nbags = 0;
		return;
	}
	factor->nbags = Max(factor->nbags, count_bags(rel));
	if (!columns_have_equality(rel->columns) ||
		!respects_equality((Node *) pending_tests(block)) ||
		(block->planner->settings.goal != PLAN_FAST && !rel_is_set_in_theory(rel)))
		return;
	if (!is_worth_thinning(factor))
		return;
	factor->rel = make_distinct(rel);
	factor->nbags = 0;
}

/* Applies the conditions that it can alone, and drops what nothing else needs. */
Factor *
prepare_factor(Block *block, Factor *factor)
{
	List *own = tests_of(conditions_on(block, factor, factor, true));

	factor->rel = select_all_of(factor->rel, renumber_columns(own, factor->variables));
	block->conditions = conditions_on(block, factor, factor, false);
	return keep_variables(factor, needed_after(block, factor, factor));
}

/* Takes from a the rows without a partner in b.  False if no key links the two. */
static bool
reduce_by(const Block *block, Factor *a, const Factor *b)
{
	Rel *join = make_join(a->rel, JOIN_SEMI, b->rel, join_condition(block, a, b));

	if (a->dependence || b->dependence || split_unguarded(join).key == NIL)
		return false;
	a->rel = copy_location(join, block->origin);
	return true;
}

/* Yannakakis's full reducer, along a spanning tree of the factors' keys. */
static void
reduce_factors(const Block *block)
{
	List *tree = NIL;	 /* each factor after its parent */
	List *parents = NIL; /* NULL for a root */

	for (int next = 0; next < list_length(block->factors); next++)
	{
		ListCell *lc;

		foreach(lc, block->factors)
		{
			/* Past the tree's end, the first factor left becomes a new root. */
			Factor *parent = next < list_length(tree) ? list_nth(tree, next) : NULL;
			Factor trial = *(Factor *) lfirst(lc);

			if (list_member_ptr(tree, lfirst(lc)) ||
				(parent && !reduce_by(block, &trial, parent)))
				continue;
			tree = lappend(tree, lfirst(lc));
			parents = lappend(parents, parent);
		}
	}
	for (int i = list_length(tree) - 1; i >= 0; i--)
		if (list_nth(parents, i))
			reduce_by(block, list_nth(parents, i), list_nth(tree, i));
	for (int i = 0; i < list_length(tree); i++)
		if (list_nth(parents, i))
			reduce_by(block, list_nth(tree, i), list_nth(parents, i));
}

/*
 * Risky conditions cannot wait for a join that makes far more rows than it takes.
 * Then semijoins find the rows that have partners, and the conditions go ahead.
 */
static bool
end_waiting(const Block *block, Pair pair, const Factor *joined)
{
	const Factor *a = pair.a;
	const Factor *b = pair.b;
	bool waiting = false;
	ListCell *lc;

	foreach(lc, conditions_on(block, a, b, false))
		waiting |= ((Condition *) lfirst(lc))->awaited != NULL;
	if (!waiting || !may_add_rounds(block->planner) ||
		estimate_rows(joined->rel) <=
			Max(MAX_WAITING_PAIRS,
				PAIRS_PER_ROW * (estimate_rows(a->rel) + estimate_rows(b->rel))))
		return false;
	reduce_factors(block);
	foreach(lc, block->conditions)
		((Condition *) lfirst(lc))->awaited = NULL;
	return true;
}

/* Puts their join in their place.  False if the factors had to be reduced instead. */
bool
merge_pair(Block *block, Pair pair)
{
	Rel *join;
	Factor *joined = join_pair(block, pair, &join);
	ListCell *lc;

	if (end_waiting(block, pair, joined))
		return false;
	if (emits_pairs(join))
	{
		thin_out(block, pair.a);
		thin_out(block, pair.b);
		joined = join_pair(block, pair, &join);
	}
	block->conditions = conditions_on(block, pair.a, pair.b, false);
	foreach(lc, block->factors)
		if (lfirst(lc) == pair.a)
			lfirst(lc) = joined;
	block->factors = list_delete_ptr(block->factors, pair.b);
	return true;
}
