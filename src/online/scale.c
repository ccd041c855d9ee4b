/*
 * scale.c
 *	  Estimates a grouping from a fair sample of each group's rows.
 *
 * The state has the keys, the mark and then the partials, for each group and mark.  An
 * aggregate is its formula over the weighted totals.
 *
 * Only groups that have been met get a row, and one that lies on few pages is met by
 * luck: its total, scaled, would be up to N/n times too high.  Such a group is thin.
 */
#include "postgres.h"

#include "catalog/pg_type.h"

#include "online/formula.h"
#include "online/partials.h"
#include "online/scale.h"
#include "optimize/planner.h"
#include "rel/equality.h"
#include "rel/scalars.h"

typedef struct Scaling
{
	const Rel *grouping;
	int nkeys;
	Partials partials;
	Rel *state;
	List *values; /* its Var for each partial */
	List *sums;	  /* ... and the aggregate that weighs that */
} Scaling;

static Rel *
own_columns(const Wide *wide)
{
	return keep_columns(wide->rel, position_range(0, list_length(wide->spreads)));
}

/* ------------------------------------------------------------ the estimate */

/* The state beside its weights.  A subsample witnesses each total other than 0. */
static Wide
weigh_state(const Scaling *scaling, const Weights *weights)
{
	Rel *own = own_columns(&weights->wide);
	int first = list_length(scaling->state->columns);
	Rel *join = make_join(scaling->state, JOIN_INNER, own, NULL);
	List *vars = all_vars(join->columns);
	Wide wide;

	as_join(join)->condition = make_equality(list_nth(vars, scaling->nkeys),
											 list_nth(vars, first + WEIGHT_MARK));
	wide = widen(join, (Wide[]){{scaling->state}, weights->wide});
	wide.rel = project_onto(wide.rel, all_vars(wide.rel->columns));
	for (int i = -1; (i = bms_next_member(scaling->partials.totals, i)) >= 0;)
	{
		Var *total = list_nth(scaling->values, i);
		Expr *witness =
			formula("case when [1] and [2] <> 0 then 1::float8 else 0 end",
					list_make2(list_nth(vars, first + WEIGHT_DRAWN), total));

		lfirst(list_nth_cell(wide.spreads, var_position(total))) =
			make_spread(NO_COLUMN, list_length(wide.rel->columns));
		add_target(wide.rel, witness, column_of_expr("witness", witness));
	}
	return wide;
}

static Var *
weight_var(const Scaling *scaling, const Rel *weighed, WeightColumn column)
{
	return column_var(weighed->columns, list_length(scaling->state->columns) + column);
}

/* Each partial over all marks.  Only the weights that are not plain have replicates. */
static List *
add_up(const Scaling *scaling, const Rel *weighed, bool is_plain)
{
	List *weighted = list_copy(scaling->values);

	for (int i = -1; (i = bms_next_member(scaling->partials.totals, i)) >= 0;)
	{
		Var *total = list_nth(weighted, i);
		WeightColumn weight =
			total->vartype == FLOAT8OID ? WEIGHT_FLOAT : WEIGHT_NUMERIC;

		lfirst(list_nth_cell(weighted, i)) =
			formula("[1] * [2]",
					list_make2(total, weight_var(scaling, weighed,
												 is_plain ? WEIGHT_PLAIN : weight)));
	}
	return merge_partials(&scaling->partials, weighted);
}

/* A thin group has no totals. */
static Expr *
unless_thin(const Scaling *scaling, const Rel *weighed, Var *total, Expr *value)
{
	Var *enough = weight_var(scaling, weighed, WEIGHT_ENOUGH);

	if (scaling->nkeys == 0)
		return value;
	return make_case(group_formula("count([1]) >= max([2])", list_make2(total, enough)),
					 value, NULL);
}

/*
 * For an aggregate without partials: how far a replicate's mean of the subsamples'
 * results lies from the plain mean.  That is the method of random groups.  It fails for
 * results that mostly tie, as a median of a few values does, which can only jump.
 */
static Expr *
estimate_shift(const Scaling *scaling, const Rel *weighed, const Recipe *recipe)
{
	List *result =
		list_make1(list_nth(scaling->values, linitial_int(recipe->partials)));
	Expr *stretch = group_formula(
		"max([1])", list_make1(weight_var(scaling, weighed, WEIGHT_STRETCH)));
	List *means =
		list_make2(follow_recipe(recipe, scaling->sums, false),
				   follow_recipe(recipe, add_up(scaling, weighed, true), false));

	return make_case(group_formula("2 * count(distinct [1]) > count([1])", result),
					 formula("([1] - [2]) * [3]", lappend(means, stretch)), NULL);
}

/* One that is shown has the digits of the exact value. */
static Expr *
estimate_aggregate(const Scaling *scaling, const Rel *weighed, const Recipe *recipe,
				   bool is_shown)
{
	Var *total = list_nth(scaling->values, linitial_int(recipe->partials));
	Expr *value;

	if (recipe->kind == PARTIAL_NONE)
		return estimate_shift(scaling, weighed, recipe);
	value = follow_recipe(recipe, scaling->sums, is_shown);
	if (!aggregate_is_scaled(recipe->call))
		return value;
	if (is_shown && recipe->call->aggtype == NUMERICOID)
		value =
			formula("round([1], coalesce(scale([2]), 0))",
					list_make2(value, group_formula("sum([1])", list_make1(total))));
	return unless_thin(scaling, weighed, total, value);
}

static List *
estimate_aggregates(const Scaling *scaling, const Rel *weighed, bool are_shown)
{
	List *exprs = NIL;
	ListCell *lc;

	foreach(lc, scaling->partials.recipes)
		if (((Recipe *) lfirst(lc))->partials != NIL)
			exprs = lappend(
				exprs, estimate_aggregate(scaling, weighed, lfirst(lc), are_shown));
	return exprs;
}

/* The shown values, with the spreads of others that are of the same types. */
static Wide
project_with_spreads(Rel *input, const Wide *wide_input, List *shown, List *spread)
{
	Wide wide = widen(project_onto(input, spread), wide_input);
	RelProject *project = as_project(wide.rel);

	project->targets =
		list_concat_copy(shown, list_copy_tail(project->targets, list_length(shown)));
	return wide;
}

/* The keys, and a column for each recipe that has partials. */
static Wide
estimate_from_state(Scaling *scaling, const Weights *weights)
{
	Wide wide = weigh_state(scaling, weights);
	Rel *weighed = own_columns(&wide);
	Rel *grouping =
		make_grouping(weighed, first_vars(weighed->columns, scaling->nkeys));
	List *shown, *spread;

	scaling->sums = add_up(scaling, weighed, false);
	shown = aggregate_in(grouping, estimate_aggregates(scaling, weighed, true));
	spread = aggregate_in(grouping, estimate_aggregates(scaling, weighed, false));
	wide = widen(grouping, &wide);
	return project_with_spreads(grouping, &wide, shown, spread);
}

/* ------------------------------------------- aggregates without partials */

static List *
calls_without_partials(const Scaling *scaling)
{
	List *calls = NIL;
	ListCell *lc;

	foreach(lc, as_group(scaling->grouping)->aggregates)
		if (!aggregate_has_partials(lfirst(lc)))
			calls = lappend(calls, lfirst(lc));
	return calls;
}

/*
 * The grouping's columns, over the estimate and then the results for all rows so far.
 * A result that is shifted by its estimate has the replicates that it should.
 */
static List *
choose_results(const Scaling *scaling, const Rel *join, bool shifted)
{
	List *exprs = first_vars(join->columns, scaling->nkeys);
	int estimated = scaling->nkeys;
	int found = input_offset(join, 1) + scaling->nkeys;
	ListCell *lc;

	foreach(lc, scaling->partials.recipes)
	{
		const Recipe *recipe = lfirst(lc);
		Var *estimate =
			recipe->partials ? column_var(join->columns, estimated++) : NULL;
		Var *result =
			recipe->kind == PARTIAL_NONE ? column_var(join->columns, found++) : NULL;

		if (estimate && result && shifted)
			exprs = lappend(
				exprs, cast_to(result->vartype,
							   formula("[1] + [2]", list_make2(result, estimate))));
		else
			exprs = lappend(exprs, result ? result : estimate);
	}
	return exprs;
}

static Wide
add_results(const Scaling *scaling, Wide estimate, Rel *input)
{
	Rel *results =
		group_onto(without_pieces(input), as_group(scaling->grouping)->groups,
				   calls_without_partials(scaling));
	Rel *join = join_on_keys(own_columns(&estimate), results, scaling->nkeys);
	Wide wide = widen(join, (Wide[]){estimate, {results}});

	return project_with_spreads(join, &wide, choose_results(scaling, join, false),
								choose_results(scaling, join, true));
}

/* -------------------------------------------------------------- the census */

/* Each of the counts tells, for a group, how many subsamples have seen something. */
static Rel *
take_census(const Scaling *scaling)
{
	List *counts = list_make1(group_formula("count(*)", NIL));
	StringInfo thin = makeStringInfo();
	StringInfo lone = makeStringInfo();
	Rel *groups;

	for (int i = -1; (i = bms_next_member(scaling->partials.totals, i)) >= 0;)
		counts =
			lappend(counts, group_formula("count([1])",
										  list_make1(list_nth(scaling->values, i))));
	groups = group_onto(scaling->state,
						first_vars(scaling->state->columns, scaling->nkeys), counts);
	counts = list_copy_tail(all_vars(groups->columns), scaling->nkeys);
	for (int n = 1; n <= list_length(counts); n++)
	{
		appendStringInfo(thin, " or [%d] between 1 and %d", n, MIN_SUBSAMPLES - 1);
		appendStringInfo(lone, ", avg(([%1$d] = 1)::int) filter (where [%1$d] > 0)", n);
	}
	return group_onto(
		groups, NIL,
		list_make3(
			group_formula("count(*)::float8", NIL),
			group_formula(
				psprintf("(count(*) filter (where false%s))::float8", thin->data),
				counts),
			group_formula(psprintf("greatest(0%s)::float8", lone->data), counts)));
}

Scaled
scale_grouping(const Rel *grouping, Rel *input, List **state, const Weights *weights)
{
	const RelGroup *group = as_group(grouping);
	Scaling scaling = {.grouping = grouping,
					   .nkeys = list_length(group->groups),
					   .partials = take_apart(group->aggregates)};
	Scaled scaled = {
		group_onto(input, lappend(list_copy(group->groups), last_var(input->columns)),
				   scaling.partials.exprs)};

	copy_location(only_input(scaled.partial), grouping);
	scaling.state =
		make_kept(state, scaled.partial->columns, true, estimate_rows(scaled.partial));
	scaling.values =
		list_copy_tail(all_vars(scaling.state->columns), scaling.nkeys + 1);
	scaled.merged =
		group_onto(scaling.state, first_vars(scaling.state->columns, scaling.nkeys + 1),
				   merge_partials(&scaling.partials, scaling.values));
	scaled.estimate = estimate_from_state(&scaling, weights);
	if (calls_without_partials(&scaling) != NIL)
		scaled.estimate = add_results(&scaling, scaled.estimate, input);
	scaled.census = take_census(&scaling);
	return scaled;
}
