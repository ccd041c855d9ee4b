/*
 * order.c
 *	  Chooses the order of a block's joins, and which of them are semijoins.
 *
 * The choice is greedy: of all pairs of factors, the best is joined, until one
 * factor is left.  Where only semijoins are allowed, that is the ear removal of
 * Graham, Yu and Ozsoyoglu, and so finds a plan for every acyclic Boolean query.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "utils/memutils.h"

#include "optimize/block.h"
#include "rel/equality.h"
#include "rel/keys.h"

/* A factor is de-duplicated if that should leave at most this share of its rows. */
#define WORTHWHILE_SHARE 0.5

/* ... or if the duplicates of so many inputs have been multiplied in it. */
#define MAX_BAGS 3

/* Compared in this order; less is better. */
typedef struct Merit
{
	bool forbidden; /* by the model */
	bool is_product;
	int depth;
	int neighbours; /* the ends of a chain have fewest, and must be paired first */
	double rows;
} Merit;

static Bitmapset *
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

/* The conditions that can be tested once a and b are joined, or else the others. */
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

		if ((bms_is_subset(condition->variables, variables) &&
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
		if (lfirst(lc) != a && lfirst(lc) != b)
			needed = bms_join(needed, variables_of(lfirst(lc)));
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

static Expr *
join_condition(const Block *block, const Factor *a, const Factor *b)
{
	List *both = list_concat_copy(a->rel->columns, b->rel->columns);
	Placement placement = make_placement(block, a, b);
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
	foreach(lc, conditions_on(block, a, b, true))
		conjuncts = lappend(conjuncts,
							place_test(&placement, ((Condition *) lfirst(lc))->test));
	return conjunction_of(conjuncts);
}

/* Does the join only filter one side, and would a semijoin do as well? */
static bool
only_filters(const Block *block, Rel *join, const Factor *kept, const Bitmapset *needed)
{
	Equijoin equijoin = split_unguarded(join);

	if (!bms_is_subset(needed, variables_of(kept)) ||
		(equijoin.residue != NIL && block->planner->settings.goal != PLAN_FAST) ||
		(equijoin.residue != NIL && block->planner->settings.model != MODEL_DSTJ))
		return false;
	return !block->multiplicities ||
		   rel_is_unique_on(right_input(join), key_positions(&equijoin, 1));
}

static Factor *
join_pair(const Block *block, const Factor *a, const Factor *b, Rel **join)
{
	Bitmapset *needed = needed_after(block, a, b);
	Factor joined = {0};

	for (int turn = 0; turn < 2 && joined.rel == NULL; turn++)
	{
		const Factor *left = turn == 0 ? a : b;
		const Factor *right = turn == 0 ? b : a;

		*join = make_join(left->rel, JOIN_SEMI, right->rel,
						  join_condition(block, left, right));
		if (only_filters(block, *join, left, needed))
			joined = (Factor){
				.rel = *join, .variables = left->variables, .nbags = left->nbags};
	}
	if (joined.rel == NULL)
	{
		*join = make_join(a->rel, JOIN_INNER, b->rel, join_condition(block, a, b));
		joined = (Factor){.rel = *join,
						  .variables = list_concat_copy(a->variables, b->variables),
						  .nbags = a->nbags + b->nbags};
	}
	joined.depth = Max(a->depth, b->depth) + 1;
	joined.inputs = bms_union(a->inputs, b->inputs);
	copy_location(*join, block->origin);
	return keep_variables(&joined, needed);
}

static bool
is_forbidden(const Block *block, Rel *join, const Equijoin *equijoin,
			 const Factor *result)
{
	const Planner *planner = block->planner;
	Demand demand = {.multiplicities = block->multiplicities};

	if (planner->settings.model == MODEL_DSTJ)
		return false;
	demand.carried =
		expr_positions(result->rel == join ? all_vars(join->columns)
										   : as_project(result->rel)->targets);
	return method_model(choose_join_method(planner, join, equijoin, &demand)) >
		   planner->settings.model;
}

static bool
are_linked(const Block *block, const Factor *a, const Factor *b)
{
	return bms_overlap(variables_of(a), variables_of(b)) ||
		   conditions_on(block, a, b, true) != NIL;
}

static int
count_neighbours(const Block *block, const Factor *factor)
{
	int count = 0;
	ListCell *lc;

	foreach(lc, block->factors)
	{
		const Factor *other = lfirst(lc);

		count += other != factor && other->depth <= factor->depth &&
				 are_linked(block, factor, other);
	}
	return count;
}

static Merit
judge(const Block *block, const Factor *a, const Factor *b)
{
	Rel *join;
	Factor *result = join_pair(block, a, b, &join);
	Equijoin equijoin = split_unguarded(join);
	Merit merit = {.forbidden = is_forbidden(block, join, &equijoin, result),
				   .is_product = equijoin.key == NIL && a->variables != NIL &&
								 b->variables != NIL};

	if (block->planner->settings.goal == PLAN_ROUNDS)
	{
		merit.depth = result->depth;
		merit.neighbours = Min(count_neighbours(block, a), count_neighbours(block, b));
	}
	merit.rows = estimate_rows(result->rel);
	return merit;
}

static bool
is_better(Merit a, Merit b)
{
	if (a.forbidden != b.forbidden)
		return b.forbidden;
	if (a.is_product != b.is_product)
		return b.is_product;
	if (a.depth != b.depth)
		return a.depth < b.depth;
	return a.neighbours != b.neighbours ? a.neighbours < b.neighbours : a.rows < b.rows;
}

static bool
any_linked(const Block *block)
{
	for (int i = 0; i < list_length(block->factors); i++)
		for (int j = 0; j < i; j++)
			if (are_linked(block, list_nth(block->factors, i),
						   list_nth(block->factors, j)))
				return true;
	return false;
}

/* What the trials leave in the factors' nodes must outlast their memory. */
static void
derive_facts(const Block *block)
{
	ListCell *lc;

	foreach(lc, block->factors)
	{
		estimate_rows(((Factor *) lfirst(lc))->rel);
		rel_is_set(((Factor *) lfirst(lc))->rel);
	}
}

static void
choose_pair(const Block *block, int *first, int *second)
{
	MemoryContext trials = AllocSetContextCreate(
		CurrentMemoryContext, "dsquery join order", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(trials);
	bool linked_only = any_linked(block);
	Merit best = {0};

	*first = -1;
	for (int j = 1; j < list_length(block->factors); j++)
		for (int i = 0; i < j; i++)
		{
			const Factor *a = list_nth(block->factors, i);
			const Factor *b = list_nth(block->factors, j);
			Merit merit;

			CHECK_FOR_INTERRUPTS();
			MemoryContextReset(trials);
			if (linked_only && !are_linked(block, a, b))
				continue;
			merit = judge(block, a, b);
			if (*first >= 0 && !is_better(merit, best))
				continue;
			best = merit;
			*first = i;
			*second = j;
		}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(trials);
}

bool
has_many_duplicates(Rel *rel)
{
	return !rel_is_set(rel) && columns_have_equality(rel->columns) &&
		   estimate_groups(rel, all_positions(rel->columns)) <=
			   WORTHWHILE_SHARE * estimate_rows(rel);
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
	factor->nbags = Max(factor->nbags, 1);
	if (!columns_have_equality(rel->columns) ||
		!respects_equality((Node *) tests_of(block->conditions)) ||
		(block->planner->settings.goal != PLAN_FAST && !rel_is_set_in_theory(rel)))
		return;
	if (factor->nbags < MAX_BAGS && !has_many_duplicates(rel))
		return;
	factor->rel = make_distinct(rel);
	factor->nbags = 0;
}

static bool
takes_a_round(Rel *rel)
{
	switch (rel->kind)
	{
		case REL_DISTINCT:
			return !rel_is_set_in_theory(only_input(rel));
		case REL_GROUP:
		case REL_COUNT:
		case REL_LIMIT:
		case REL_RANK:
		case REL_JOIN:
		case REL_DIVIDE:
		case REL_UNION:
		case REL_INTERSECT:
		case REL_DIFFERENCE:
			return true;
		case REL_TABLE:
		case REL_VALUES:
		case REL_KEPT:
		case REL_NATIVE:
		case REL_SELECT:
		case REL_PROJECT:
		case REL_RENAME:
			break;
	}
	return false;
}

static int
rounds_below(Rel *root)
{
	Dag *dag = make_dag(root);
	int *depths = dag_notes(dag, int);
	ListCell *lc;

	for (int n = 0; n < list_length(dag->visits); n++)
	{
		foreach(lc, dag_node(dag, n)->inputs)
			depths[n] = Max(depths[n], depths[dag_index(dag, lfirst(lc))]);
		depths[n] += takes_a_round(dag_node(dag, n));
	}
	return depths[dag_index(dag, root)];
}

/* Applies the conditions that it can alone, and drops what nothing else needs. */
static Factor *
prepare_factor(Block *block, Factor *factor)
{
	List *own = tests_of(conditions_on(block, factor, factor, true));

	factor->rel = select_all_of(factor->rel, renumber_columns(own, factor->variables));
	block->conditions = conditions_on(block, factor, factor, false);
	if (block->planner->settings.goal == PLAN_ROUNDS)
		factor->depth = rounds_below(factor->rel);
	return keep_variables(factor, needed_after(block, factor, factor));
}

/* Takes from a the rows without a partner in b.  False if no key links the two. */
static bool
reduce_by(const Block *block, Factor *a, const Factor *b)
{
	Rel *join = make_join(a->rel, JOIN_SEMI, b->rel, join_condition(block, a, b));

	if (split_unguarded(join).key == NIL)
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
end_waiting(const Block *block, const Factor *a, const Factor *b)
{
	bool waiting = false;
	ListCell *lc;

	foreach(lc, conditions_on(block, a, b, false))
		waiting |= ((Condition *) lfirst(lc))->awaited != NULL;
	if (!waiting || !may_add_rounds(block->planner) ||
		judge(block, a, b).rows <=
			Max(MAX_WAITING_PAIRS,
				PAIRS_PER_ROW * (estimate_rows(a->rel) + estimate_rows(b->rel))))
		return false;
	reduce_factors(block);
	foreach(lc, block->conditions)
		((Condition *) lfirst(lc))->awaited = NULL;
	return true;
}

static void
join_best_pair(Block *block)
{
	int first = 0;
	int second = 1;
	Factor *a;
	Factor *b;
	Factor *joined;
	Rel *join;

	if (list_length(block->factors) > 2)
	{
		derive_facts(block);
		choose_pair(block, &first, &second);
	}
	a = list_nth(block->factors, first);
	b = list_nth(block->factors, second);
	if (end_waiting(block, a, b))
		return; /* another pair may be best now */
	joined = join_pair(block, a, b, &join);
	if (emits_pairs(join))
	{
		thin_out(block, a);
		thin_out(block, b);
		joined = join_pair(block, a, b, &join);
	}
	block->conditions = conditions_on(block, a, b, false);
	lfirst(list_nth_cell(block->factors, first)) = joined;
	block->factors = list_delete_nth_cell(block->factors, second);
}

Factor *
join_factors(Block *block)
{
	ListCell *lc;

	foreach(lc, block->factors)
		lfirst(lc) = prepare_factor(block, lfirst(lc));
	while (list_length(block->factors) > 1)
		join_best_pair(block);
	return linitial(block->factors);
}
