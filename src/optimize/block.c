/*
 * block.c
 *	  Finds the blocks of inner joins in a tree, and has each put in order.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"

#include "optimize/block.h"
#include "rel/equality.h"
#include "rel/keys.h"

/* Ordering takes cubic time, so longer chains are cut into blocks of this size. */
#define MAX_JOINS 32

/* A wide join counts for several, which also keeps the variables' numbers small. */
#define COLUMNS_PER_JOIN 250

static Rel *reorder(const Planner *planner, const Demands *demands, Rel *rel);

/* A semijoin is an inner join where it does not matter how often a row occurs. */
static bool
is_inner_join(const Demands *demands, const Rel *rel)
{
	return rel->kind == REL_JOIN && !rel_is_volatile(rel) &&
		   (as_join(rel)->type == JOIN_INNER ||
			(as_join(rel)->type == JOIN_SEMI &&
			 !demand_on(demands, rel)->multiplicities &&
			 split_unguarded(rel).residue == NIL));
}

/* Does the block above go on through this node? */
static bool
is_within(const Demands *demands, const Rel *rel)
{
	for (; !dag_shares(demands->dag, rel) &&
		   are_all_vars(rel_expressions(rel, ROLE_TARGET));
		 rel = only_input(rel))
	{
		if (rel->kind != REL_PROJECT && rel->kind != REL_RENAME)
			return is_inner_join(demands, rel);
	}
	return false;
}

static List *
add_factor(Block *block, const Demands *demands, Rel *rel)
{
	Factor *factor = palloc0(sizeof(Factor));

	factor->rel = reorder(block->planner, demands, rel);
	factor->variables =
		position_range(list_length(block->columns), list_length(rel->columns));
	factor->inputs = bms_make_singleton(list_length(block->factors));
	block->columns = list_concat(block->columns, rel->columns);
	block->factors = lappend(block->factors, factor);
	return vars_at(block->columns, factor->variables);
}

/* The tests stand above the inputs from the first on. */
static void
add_conditions(Block *block, const List *tests, int first)
{
	Bitmapset *scope = bms_add_range(NULL, first, list_length(block->factors) - 1);
	ListCell *lc;

	foreach(lc, tests)
	{
		Condition *condition = palloc(sizeof(Condition));

		*condition = (Condition){lfirst(lc), expr_positions(lfirst(lc)), scope};
		block->conditions = lappend(block->conditions, condition);
	}
}

/* Adds all that lies within rel, and returns its columns over the block's variables. */
static List *
flatten(Block *block, const Demands *demands, Rel *rel, int *njoins)
{
	int first = list_length(block->factors);
	List *inputs = NIL;

	check_stack_depth();
	if (rel->kind == REL_JOIN)
		*njoins += 1 + list_length(input_columns(rel)) / COLUMNS_PER_JOIN;
	for (int side = 0; side < list_length(rel->inputs); side++)
	{
		Rel *input = rel_input(rel, side);

		inputs = list_concat(inputs, is_within(demands, input) && *njoins < MAX_JOINS
										 ? flatten(block, demands, input, njoins)
										 : add_factor(block, demands, input));
	}
	add_conditions(block, substitute_columns(rel_conjuncts(rel), inputs), first);
	return substitute_columns(rel_outputs(rel), inputs);
}

static bool
are_alike(const Column *a, const Column *b)
{
	return a->type == b->type && a->typmod == b->typmod &&
		   a->collation == b->collation && column_is_exact(a);
}

/* A factor never has one variable twice, so that there is always a condition for it. */
static bool
meet_in_a_factor(const Block *block, int a, int b)
{
	ListCell *lc;

	foreach(lc, block->factors)
	{
		const List *variables = ((Factor *) lfirst(lc))->variables;

		if (list_member_int(variables, a) && list_member_int(variables, b))
			return true;
	}
	return false;
}

static void
replace_variable(Block *block, List *vars, int old, int new)
{
	ListCell *lc, *variable;

	foreach(lc, block->factors)
		foreach(variable, ((Factor *) lfirst(lc))->variables)
			if (lfirst_int(variable) == old)
				lfirst_int(variable) = new;
	foreach(lc, vars)
		if (var_position(lfirst(lc)) == old)
			lfirst(lc) = column_var(block->columns, new);
}

/* Makes one variable of two, if that says all that the test does. */
static bool
unify_by(Block *block, List *vars, const Expr *test)
{
	Expr *sides[2];
	int a;
	int b;

	if (!is_own_equality(test, &sides[0], &sides[1]) || !IsA(sides[0], Var) ||
		!IsA(sides[1], Var))
		return false;
	a = var_position(list_nth(vars, var_position((Var *) sides[0])));
	b = var_position(list_nth(vars, var_position((Var *) sides[1])));
	if (!are_alike(column_at(block->columns, a), column_at(block->columns, b)) ||
		meet_in_a_factor(block, a, b))
		return false;
	replace_variable(block, vars, Max(a, b), Min(a, b));
	return true;
}

/* Turns equalities into shared variables.  Returns what became of each variable. */
static List *
unify(Block *block)
{
	List *vars = all_vars(block->columns);
	List *others = NIL;
	ListCell *lc;

	foreach(lc, block->conditions)
	{
		CHECK_FOR_INTERRUPTS();
		if (!unify_by(block, vars, ((Condition *) lfirst(lc))->test))
			others = lappend(others, lfirst(lc));
	}
	foreach(lc, others)
	{
		Condition *condition = lfirst(lc);

		condition->test = substitute_columns(condition->test, vars);
		condition->variables = expr_positions(condition->test);
	}
	block->conditions = others;
	return vars;
}

/* What is not needed of the block's result becomes NULL. */
static Rel *
order_block(const Planner *planner, const Demands *demands, Rel *top)
{
	const Demand *demand = demand_on(demands, top);
	Block block = {planner, top, .multiplicities = demand->multiplicities};
	int njoins = 0;
	List *all = flatten(&block, demands, top, &njoins);
	List *targets = null_values(top->columns);
	List *vars;
	Factor *joined;
	Rel *result;

	if (heeds_guards(planner))
		find_awaited(&block);
	vars = unify(&block);
	for (int i = -1; (i = bms_next_member(demand->columns, i)) >= 0;)
		lfirst(list_nth_cell(targets, i)) = substitute_columns(list_nth(all, i), vars);
	block.output = expr_positions(targets);
	joined = join_factors(&block);
	result = make_project(joined->rel, renumber_columns(targets, joined->variables),
						  top->columns);
	joined->rel->name = top->name;
	return result;
}

/* An outer join is in no block, but multiplies duplicates as a block's joins do. */
static Rel *
outer_join_input(const Planner *planner, const Demands *demands, Rel *input)
{
	const Demand *demand = demand_on(demands, input);
	Rel *result = reorder(planner, demands, input);

	if (planner->settings.goal != PLAN_FAST || demand->multiplicities ||
		bms_num_members(demand->columns) < list_length(input->columns) ||
		!has_many_duplicates(result))
		return result;
	return make_distinct(result);
}

static Rel *
reorder_inputs(const Planner *planner, const Demands *demands, const Rel *rel)
{
	List *inputs = NIL;
	ListCell *lc;

	foreach(lc, rel->inputs)
		inputs = lappend(inputs, emits_pairs(rel)
									 ? outer_join_input(planner, demands, lfirst(lc))
									 : reorder(planner, demands, lfirst(lc)));
	return copy_rel(rel, inputs);
}

static Rel *
reorder(const Planner *planner, const Demands *demands, Rel *rel)
{
	Visit *visit = dag_visit(demands->dag, rel);

	check_stack_depth();
	if (visit->result == NULL)
		visit->result = is_inner_join(demands, rel)
							? order_block(planner, demands, rel)
							: reorder_inputs(planner, demands, rel);
	return visit->result;
}

Rel *
order_joins(const Planner *planner, Rel *root)
{
	return reorder(planner, find_demands(planner, root), root);
}
