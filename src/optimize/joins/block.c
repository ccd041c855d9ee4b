/*
 * block.c
 *	  Finds the blocks of joins in a tree, and has each put in order.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "optimize/joins/block.h"
#include "rel/equality.h"
#include "rel/fallible.h"
#include "rel/keys.h"

/* From optimizer/planmain.h, whose make_limit() is not ours. */
extern PGDLLIMPORT int join_collapse_limit;

/*
 * The search has a bit for each factor, so longer chains are cut into blocks of this
 * size.
 */
#define MAX_JOINS (MAX_FACTORS - 2)

/* A wide join counts for several, which also keeps the variables' numbers small. */
#define COLUMNS_PER_JOIN 250

typedef struct Flattening
{
	Block *block;
	const Demands *demands;
	int room; /* for more joins */
} Flattening;

static Rel *reorder(const Planner *planner, const Demands *demands, Rel *rel);
static List *flatten(Flattening *flattening, Rel *rel, bool takes_dependents);

/* ------------------------------------------------------ what is in a block */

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

/* Can one of its sides be a dependent? */
static bool
is_one_sided_join(const Rel *rel)
{
	return rel->kind == REL_JOIN && as_join(rel)->type != JOIN_INNER &&
		   as_join(rel)->type != JOIN_FULL && are_all_vars(as_join(rel)->targets) &&
		   !can_fail(as_join(rel)->condition);
}

static int
dependent_side(const Rel *join)
{
	return as_join(join)->type != JOIN_RIGHT;
}

/* One that stands above an outer join, since it is about the padded side. */
static bool
is_safe_selection(const Rel *rel)
{
	return rel->kind == REL_SELECT && !can_fail(as_select(rel)->condition);
}

/* Does the block above go on through this node? */
static bool
is_within(const Demands *demands, const Rel *rel, bool takes_dependents)
{
	for (; !dag_shares(demands->dag, rel) &&
		   are_all_vars(rel_expressions(rel, ROLE_TARGET));
		 rel = only_input(rel))
	{
		if (rel->kind != REL_PROJECT && rel->kind != REL_RENAME &&
			!(takes_dependents && is_safe_selection(rel)))
			return is_inner_join(demands, rel) ||
				   (takes_dependents && is_one_sided_join(rel));
	}
	return false;
}

static bool
begins_block(const Planner *planner, const Demands *demands, const Rel *rel)
{
	if (is_inner_join(demands, rel))
		return true;
	if (!may_add_rounds(planner))
		return false;
	if (is_one_sided_join(rel))
		return is_within(demands, rel_input(rel, 1 - dependent_side(rel)), true);
	return is_safe_selection(rel) && is_within(demands, only_input(rel), true);
}

/* -------------------------------------------------------------- flattening */

/* Returns its columns as the block's variables. */
static List *
add_factor(Block *block, Rel *rel)
{
	Factor *factor = palloc0(sizeof(Factor));

	factor->rel = rel;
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

static List *
add_input(Flattening *flattening, Rel *input, bool takes_dependents)
{
	Block *block = flattening->block;

	if (flattening->room > 0 && is_within(flattening->demands, input, takes_dependents))
		return flatten(flattening, input, takes_dependents);
	return add_factor(block, reorder(block->planner, flattening->demands, input));
}

static bool
lie_in_one_factor(const Block *block, const Bitmapset *variables)
{
	ListCell *lc;

	foreach(lc, block->factors)
		if (bms_is_subset(variables, variables_of(lfirst(lc))))
			return true;
	return false;
}

/*
 * A semijoin is an inner join if no row has two partners, and its right side can then
 * also go first.  Where its key is from several factors, which it may be the best or
 * the only way to join, that is worth a round.  Returns such a right side, or NULL.
 */
static Rel *
single_partners(const Block *block, const Rel *join, const List *left, Rel *right)
{
	Equijoin equijoin = split_unguarded(join);
	Bitmapset *key = key_positions(&equijoin, 1);
	List *positions = position_list(key);
	List *targets = null_values(right->columns);
	Rel *keys;
	ListCell *lc;

	if (rel_is_unique_on(right, key))
		return right;
	if (equijoin.residue != NIL || !are_all_vars(equijoin.sides[1]) ||
		lie_in_one_factor(block,
						  expr_positions(substitute_columns(equijoin.sides[0], left))))
		return NULL;
	keys = make_distinct(keep_columns(right, positions));
	foreach(lc, positions)
		lfirst(list_nth_cell(targets, lfirst_int(lc))) =
			column_var(keys->columns, foreach_current_index(lc));
	return make_project(keys, targets, right->columns);
}

static void
make_dependent(Factor *factor, const Rel *join, List *tests)
{
	factor->dependence = palloc(sizeof(Dependence));
	*factor->dependence =
		(Dependence){join, emits_pairs(join) ? JOIN_LEFT : as_join(join)->type, tests,
					 expr_positions(tests)};
}

/* Returns its input_columns() over the block's variables. */
static List *
flatten_one_sided(Flattening *flattening, const Rel *join)
{
	Block *block = flattening->block;
	int first = list_length(block->factors);
	int side = dependent_side(join);
	List *kept = add_input(flattening, rel_input(join, 1 - side), true);
	Rel *other = reorder(block->planner, flattening->demands, rel_input(join, side));
	Rel *single = as_join(join)->type == JOIN_SEMI
					  ? single_partners(block, join, kept, other)
					  : NULL;
	List *own = add_factor(block, single ? single : other);
	List *inputs = side == 1 ? list_concat(kept, own) : list_concat(own, kept);
	List *tests = substitute_columns(rel_conjuncts(join), inputs);

	if (single)
		add_conditions(block, tests, first);
	else
		make_dependent(llast(block->factors), join, tests);
	return inputs;
}

/*
 * The same.  A dependent could be the guard of a risky condition, and so stays below
 * it.
 */
static List *
flatten_inputs(Flattening *flattening, const Rel *rel, bool takes_dependents)
{
	int first = list_length(flattening->block->factors);
	List *tests = rel_conjuncts(rel);
	List *inputs = NIL;
	ListCell *lc;

	takes_dependents = takes_dependents && !can_fail(tests);
	foreach(lc, rel->inputs)
		inputs =
			list_concat(inputs, add_input(flattening, lfirst(lc), takes_dependents));
	add_conditions(flattening->block, substitute_columns(tests, inputs), first);
	return inputs;
}

/* Adds all that lies within rel, and returns its columns over the block's variables. */
static List *
flatten(Flattening *flattening, Rel *rel, bool takes_dependents)
{
	List *inputs;

	check_stack_depth();
	if (rel->kind == REL_JOIN)
		flattening->room -= 1 + list_length(input_columns(rel)) / COLUMNS_PER_JOIN;
	if (rel->kind == REL_JOIN && !is_inner_join(flattening->demands, rel))
		inputs = flatten_one_sided(flattening, rel);
	else
		inputs = flatten_inputs(flattening, rel, takes_dependents);
	return substitute_columns(rel_outputs(rel), inputs);
}

/* --------------------------------------------------------------- variables */

/*
 * A factor never has one variable twice, so that there is always a condition for it.
 * A dependent's are its own.
 */
static bool
must_stay_apart(const Block *block, int a, int b)
{
	ListCell *lc;

	foreach(lc, block->factors)
	{
		const Factor *factor = lfirst(lc);
		int count = list_member_int(factor->variables, a) +
					list_member_int(factor->variables, b);

		if (count > (factor->dependence ? 0 : 1))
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
	if (!columns_are_alike(column_at(block->columns, a),
						   column_at(block->columns, b)) ||
		must_stay_apart(block, a, b))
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
	foreach(lc, block->factors)
	{
		Dependence *dependence = ((Factor *) lfirst(lc))->dependence;

		if (dependence == NULL)
			continue;
		dependence->tests = substitute_columns(dependence->tests, vars);
		dependence->variables = expr_positions(dependence->tests);
	}
	return vars;
}

/* ---------------------------------------------------------------- the tree */

/* What is not needed of the block's result becomes NULL. */
static Rel *
order_block(const Planner *planner, const Demands *demands, Rel *top)
{
	const Demand *demand = demand_on(demands, top);
	Block block = {planner, top, .multiplicities = demand->multiplicities};
	Flattening flattening = {&block, demands, join_collapse_limit > 1 ? MAX_JOINS : 1};
	List *all = flatten(&flattening, top, may_add_rounds(planner));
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

/* An outer join that is in no block multiplies duplicates as a block's joins do. */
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
		visit->result = begins_block(planner, demands, rel)
							? order_block(planner, demands, rel)
							: reorder_inputs(planner, demands, rel);
	return visit->result;
}

Rel *
order_joins(const Planner *planner, Rel *root)
{
	return reorder(planner, find_demands(planner, root), root);
}
