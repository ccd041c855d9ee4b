/*
 * eager.c
 *	  Groups the rows of a join's input before they are joined, where that leaves few.
 *
 * If all of a grouping's aggregates are about one input, its rows that agree on all
 * else that is needed of them find the same partners and end in the same groups.  So
 * they can go as one row of partial results: Yan and Larson, "Eager Aggregation and
 * Lazy Aggregation" (VLDB 1995).  Only results that come out exactly are split so.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "optimize/planner.h"
#include "rel/equality.h"
#include "rel/fallible.h"
#include "rel/keys.h"
#include "rel/subtotals.h"

/* So few rows take less time than another round. */
#define FEW_ROWS 20000

/* In probes of a join: to add a row to an early group, and to pass such a group on. */
#define EARLY_ROW_COST 1.25
#define EARLY_GROUP_COST 6

typedef struct Split
{
	List *partials; /* of Aggref, no two alike */

	/* For each of parts_of_all() the aggregates. */
	List *sources; /* the number of its partial result */
	List *filters; /* which of those count, or NULL */
} Split;

/* The grouping that is looking for a place for its partial results. */
typedef struct Search
{
	const Dag *dag;
	double rows;	 /* that it would get otherwise */
	double row_cost; /* of each of those, in probes */
} Search;

/* What it needs of a node on the way. */
typedef struct Needs
{
	List *partials;	 /* of Aggref */
	Bitmapset *keys; /* all other columns */
	bool below_join;
} Needs;

/* -------------------------------------------------------------- aggregates */

/*
 * The calls whose results make up theirs.  NIL unless all can be split: their arguments
 * will also be computed for rows without a partner.
 */
static List *
parts_of_all(const List *calls)
{
	List *parts = NIL;
	ListCell *lc;

	foreach(lc, calls)
	{
		if (!has_subtotals(lfirst(lc)) || can_fail(fold_expr(lfirst(lc))))
			return NIL;
		parts = list_concat(parts, parts_of(lfirst(lc)));
	}
	return parts;
}

/*
 * Takes a call's filter from it.  These aggregates ignore NULLs, so an argument of the
 * form CASE WHEN test THEN value END has one too.
 */
static Expr *
take_filter(Aggref *call)
{
	List *tests = make_ands_implicit(call->aggfilter);
	TargetEntry *argument = call->args ? linitial(call->args) : NULL;
	const CaseExpr *choice = argument ? (const CaseExpr *) argument->expr : NULL;

	call->aggfilter = NULL;
	if (choice != NULL && IsA(choice, CaseExpr) && choice->arg == NULL &&
		list_length(choice->args) == 1 && IsA(choice->defresult, Const) &&
		((const Const *) choice->defresult)->constisnull)
	{
		tests = lappend(tests, linitial_node(CaseWhen, choice->args)->expr);
		argument->expr = linitial_node(CaseWhen, choice->args)->result;
	}
	return conjunction_of(tests);
}

static Split
split_parts(const List *parts, bool filter_late)
{
	Split split = {NIL};
	ListCell *lc;

	foreach(lc, parts)
	{
		Aggref *partial = copyObjectImpl(lfirst(lc));
		int index = 0;

		CHECK_FOR_INTERRUPTS();
		split.filters =
			lappend(split.filters, filter_late ? take_filter(partial) : NULL);
		while (index < list_length(split.partials) &&
			   !equal(list_nth(split.partials, index), partial))
			index++;
		if (index == list_length(split.partials))
			split.partials = lappend(split.partials, partial);
		split.sources = lappend_int(split.sources, index);
	}
	return split;
}

/* Returns the aggregate's column. */
static Expr *
add_aggregate(Rel *grouping, Aggref *call)
{
	as_group(grouping)->aggregates = lappend(as_group(grouping)->aggregates, call);
	grouping->columns =
		lappend(grouping->columns,
				column_of_expr(get_func_name(call->aggfnoid), (Expr *) call));
	return last_var(grouping->columns);
}

/* The call's result.  Takes its own from the values of the parts. */
static Expr *
final_value(Aggref *call, List **parts)
{
	return value_from_parts(call, take_first(parts, list_length(parts_of(call))));
}

/* --------------------------------------------------------------- the place */

/* Where the joins drop most rows, a sieve spares those for less. */
static bool
grouping_pays(const Search *search, Rel *rel, const Bitmapset *keys)
{
	double rows = estimate_rows(rel);
	double groups;

	for (int i = -1; (i = bms_next_member(keys, i)) >= 0;)
		if (!column_is_exact(column_at(rel->columns, i)))
			return false;
	if (bms_is_empty(keys) || search->rows < rows / 2)
		return false;
	groups = estimate_groups(rel, keys);
	return (1 - groups / rows) * (rows + search->rows * search->row_cost) >
		   rows * EARLY_ROW_COST + groups * EARLY_GROUP_COST;
}

/* With NULLs for the columns that are not needed, and then the partial results. */
static Rel *
group_here(Rel *rel, Needs needs)
{
	List *keys = position_list(needs.keys);
	Rel *grouping = make_group(rel, vars_at(rel->columns, keys), NIL,
							   columns_at(rel->columns, keys));
	Rel *result =
		make_project(grouping, null_values(rel->columns), list_copy(rel->columns));
	ListCell *lc;

	foreach(lc, keys)
		lfirst(list_nth_cell(as_project(result)->targets, lfirst_int(lc))) =
			column_var(grouping->columns, foreach_current_index(lc));
	foreach(lc, needs.partials)
	{
		Expr *partial = add_aggregate(grouping, lfirst(lc));

		add_target(result, partial, llast(grouping->columns));
	}
	return result;
}

/* Does it hand on the columns of those calls as they are, for each row on its own? */
static bool
can_be_passed(const Search *search, const Rel *rel, const List *partials)
{
	ListCell *lc;

	if ((rel->kind != REL_SELECT && rel->kind != REL_PROJECT &&
		 rel->kind != REL_RENAME && rel->kind != REL_JOIN) ||
		dag_shares(search->dag, rel) || rel_is_volatile(rel) ||
		expression_returns_set((Node *) rel_outputs(rel)))
		return false;
	foreach(lc, columns_at(rel_outputs(rel), position_list(expr_positions(partials))))
		if (!IsA(lfirst(lc), Var) && !IsA(lfirst(lc), Const))
			return false;
	return true;
}

/* Would a row of NULLs add nothing to any of them? */
static bool
ignore_padding(const List *calls)
{
	ListCell *lc;

	foreach(lc, calls)
	{
		const List *args = lfirst_node(Aggref, lc)->args;

		if (args == NIL ||
			!IsA(strip_relabels(linitial_node(TargetEntry, args)->expr), Var))
			return false;
	}
	return true;
}

static bool
may_provide(const Rel *rel, int input, const List *calls)
{
	if (rel->kind != REL_JOIN)
		return true;
	return (input == 0 || emits_pairs(rel)) &&
		   refers_within(calls, input_positions(rel, input)) &&
		   (!is_padded(rel, input) || ignore_padding(calls));
}

/* The input that has all that the calls are about, the larger of two, or -1. */
static int
providing_input(const Rel *rel, const List *calls)
{
	int best = -1;

	for (int i = 0; i < list_length(rel->inputs); i++)
		if (may_provide(rel, i, calls) &&
			(best < 0 ||
			 estimate_rows(rel_input(rel, i)) > estimate_rows(rel_input(rel, best))))
			best = i;
	return best;
}

/* A copy of rel over an input with further columns, which it hands on last. */
static Rel *
with_wider_input(const Dag *dag, const Rel *rel, int input, Rel *wider)
{
	int width = list_length(rel_input(rel, input)->columns);
	int first = input_offset(rel, input) + width;
	int count = list_length(wider->columns) - width;
	Rel *copy = copy_over_results(dag, rel);
	List *outputs;

	set_input(copy, input, wider);
	copy->columns =
		list_concat_copy(rel->columns, list_copy_tail(wider->columns, width));
	outputs =
		list_concat_copy(shift_columns(rel_outputs(rel), first, count),
						 vars_at(input_columns(copy), position_range(first, count)));
	if (rel->kind == REL_PROJECT)
		as_project(copy)->targets = outputs;
	else if (rel->kind == REL_JOIN)
	{
		as_join(copy)->targets = outputs;
		as_join(copy)->condition = shift_columns(as_join(rel)->condition, first, count);
	}
	return copy;
}

static Rel *group_early(const Search *search, Rel *rel, Needs needs);

static Rel *
group_in_input(const Search *search, const Rel *rel, Needs needs)
{
	List *outputs = rel_outputs(rel);
	List *calls = substitute_columns(needs.partials, outputs);
	Bitmapset *keys = expr_positions(list_concat(
		columns_at(outputs, position_list(needs.keys)), rel_conjuncts(rel)));
	int input = providing_input(rel, calls);
	Rel *wider;

	if (input < 0)
		return NULL;
	wider = group_early(search, rel_input(rel, input),
						(Needs){over_input(rel, calls, input),
								positions_in_input(rel, keys, input),
								needs.below_join || rel->kind == REL_JOIN});
	return wider ? with_wider_input(search->dag, rel, input, wider) : NULL;
}

/* rel with a further column for each partial result, made as early as pays; or NULL. */
static Rel *
group_early(const Search *search, Rel *rel, Needs needs)
{
	Rel *result = NULL;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (can_be_passed(search, rel, needs.partials))
		result = group_in_input(search, rel, needs);
	if (result == NULL && needs.below_join && grouping_pays(search, rel, needs.keys))
		result = group_here(dag_result(search->dag, rel), needs);
	return result;
}

/* -------------------------------------------------------------------- tree */

/* Groups are hashed and compared for each row, and strings cost the most. */
static double
cost_of_grouping(const List *groups)
{
	double cost = groups != NIL ? 0.5 : 0.25;
	ListCell *lc;

	foreach(lc, groups)
		cost += get_typbyval(exprType(lfirst(lc))) ? 0.5 : 1.5;
	return cost;
}

/* Of an input that ends in the partial results. */
static Var *
partial_var(const Rel *input, Split split, int part)
{
	return column_var(input->columns, list_length(input->columns) -
										  list_length(split.partials) +
										  list_nth_int(split.sources, part));
}

/* The groups, and then the parts. */
static Rel *
combine_partials(const Rel *rel, Rel *input, Split split)
{
	Rel *grouping = copy_rel(rel, list_make1(input));

	as_group(grouping)->aggregates = NIL;
	grouping->columns =
		list_truncate(list_copy(rel->columns), list_length(as_group(rel)->groups));
	for (int i = 0; i < list_length(split.sources); i++)
	{
		Aggref *call =
			merging_call(list_nth(split.partials, list_nth_int(split.sources, i)),
						 partial_var(input, split, i));

		call->aggfilter = list_nth(split.filters, i);
		add_aggregate(grouping, call);
	}
	return grouping;
}

/* The same over the input's own columns, where each group has one row. */
static List *
single_partials(const Rel *rel, const Rel *input, Split split)
{
	List *values = list_copy(as_group(rel)->groups);

	for (int i = 0; i < list_length(split.sources); i++)
	{
		Expr *value = (Expr *) partial_var(input, split, i);
		Expr *filter = list_nth(split.filters, i);

		values = lappend(values, filter ? make_case(filter, value, NULL) : value);
	}
	return values;
}

static Rel *
finish_grouping(const Rel *rel, Rel *input, Split split)
{
	const List *groups = as_group(rel)->groups;
	List *values;
	List *targets;
	ListCell *lc;

	if (groups != NIL && are_all_vars(groups) &&
		rel_is_unique_on(input, expr_positions(groups)))
		values = single_partials(rel, input, split);
	else
	{
		input = combine_partials(rel, input, split);
		values = all_vars(input->columns);
	}
	targets = take_first(&values, list_length(groups));
	foreach(lc, as_group(rel)->aggregates)
		targets = lappend(targets, final_value(lfirst(lc), &values));
	return make_project(input, targets, rel->columns);
}

/* NULL if that does not pay. */
static Rel *
try_split(const Dag *dag, const Rel *rel, Split split)
{
	const List *groups = as_group(rel)->groups;
	int nspared = list_length(split.sources) - list_length(split.partials);
	Search search = {dag, estimate_rows(only_input(rel)),
					 cost_of_grouping(groups) + 0.5 * nspared};
	Needs needs = {split.partials,
				   expr_positions(list_concat_copy(groups, split.filters))};
	Rel *input = group_early(&search, only_input(rel), needs);

	return input ? finish_grouping(rel, input, split) : NULL;
}

/* Filters that are about another input, as in a pivot table, are left for the end. */
static Rel *
split_grouping(const Dag *dag, const Rel *rel)
{
	List *parts = parts_of_all(as_group(rel)->aggregates);
	Rel *result;

	if (parts == NIL || rel_is_volatile(rel) ||
		estimate_rows(only_input(rel)) < FEW_ROWS)
		return NULL;
	result = try_split(dag, rel, split_parts(parts, false));
	return result ? result : try_split(dag, rel, split_parts(parts, true));
}

Rel *
group_before_joins(Rel *root)
{
	Dag *dag = make_dag(root);
	ListCell *lc;

	foreach(lc, dag->visits)
	{
		Visit *visit = lfirst(lc);

		if (visit->rel->kind == REL_GROUP)
			visit->result = split_grouping(dag, visit->rel);
		if (visit->result == NULL)
			visit->result = copy_over_results(dag, visit->rel);
	}
	return dag_result(dag, root);
}
