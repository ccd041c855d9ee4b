/*
 * partials.c
 *	  Aggregates, taken apart into what can be merged.
 *
 * Over the totals of all rows, each formula gives the very digits that PostgreSQL's own
 * final function does, but for the rounding of floats.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"

#include "machine/aggregate.h"
#include "online/formula.h"
#include "online/partials.h"

#define PICKS " min max bool_and bool_or every bit_and bit_or "
#define OF_SAMPLES " variance var_samp stddev stddev_samp "
#define MOMENTS OF_SAMPLES "var_pop stddev_pop "

#define RATIO "[1] / nullif([2], 0)"

/* Of the count, the sum and the sum of squares; %d is 1 for a sample. */
#define VARIANCE \
	"greatest([1] * [3] - [2] * [2], 0) / nullif(greatest([1] * ([1] - %d), 0), 0)"

/* PostgreSQL's variance of equal values has no decimals.  A root has the same scale. */
#define EXACT_VARIANCE "case when [1] = 0 then 0 else [1] end"
#define EXACT_ROOT \
	"round(sqrt(round([1], coalesce(scale([1]), 0) + 20)), coalesce(scale([1]), 0))"

bool
function_is_among(Oid function, const char *names)
{
	return function < FirstGenbkiObjectId &&
		   strstr(names, psprintf(" %s ", get_func_name(function))) != NULL;
}

bool
aggregate_is_among(const Aggref *call, const char *names)
{
	return function_is_among(call->aggfnoid, names);
}

/* Does it pick or gather values, so that its result so far is a part of the truth? */
bool
aggregate_only_collects(const Aggref *call)
{
	if (call->aggfnoid >= FirstGenbkiObjectId)
		return OidIsValid(aggregate_sortop(call->aggfnoid));
	return aggregate_is_among(call, PICKS "any_value ") ||
		   strstr(get_func_name(call->aggfnoid), "agg") != NULL;
}

/* Does it grow with the number of rows?  A user's own may. */
bool
aggregate_is_scaled(const Aggref *call)
{
	if (call->aggfnoid >= FirstGenbkiObjectId)
		return !aggregate_only_collects(call);
	return aggregate_is_among(
		call, " count sum regr_count regr_sxx regr_sxy regr_syy rank dense_rank ");
}

static bool
is_float(Oid type)
{
	return type == FLOAT4OID || type == FLOAT8OID;
}

static bool
is_number(Oid type)
{
	return is_float(type) || type == NUMERICOID || type_is_integer(type);
}

/* Is it a number that changes little when its values do? */
bool
aggregate_is_statistic(const Aggref *call)
{
	return is_number(call->aggtype) && call->aggdistinct == NIL &&
		   aggregate_is_among(
			   call, MOMENTS "count sum avg min max percentile_cont percentile_disc "
							 "corr covar_pop covar_samp regr_count regr_avgx regr_avgy "
							 "regr_slope regr_intercept regr_r2 ");
}

/* Several totals would each evaluate a volatile argument anew. */
static PartialKind
partial_kind(const Aggref *call)
{
	if (aggregate_is_among(call, PICKS))
		return PARTIAL_PICK;
	if (aggregate_is_statistic(call) &&
		(aggregate_is_scaled(call) || (aggregate_is_among(call, MOMENTS "avg ") &&
									   !contain_volatile_functions((Node *) call))))
		return PARTIAL_TOTALS;
	return PARTIAL_NONE;
}

bool
aggregate_has_partials(const Aggref *call)
{
	return partial_kind(call) != PARTIAL_NONE;
}

bool
all_aggregates(const Rel *rel, bool (*test)(const Aggref *))
{
	ListCell *lc;

	foreach(lc, rel_expressions(rel, ROLE_AGGREGATE))
		if (!test(lfirst(lc)))
			return false;
	return true;
}

/* ------------------------------------------------------------ taking apart */

static void
add_partial(Partials *partials, Recipe *recipe, Expr *expr)
{
	int position = 0;

	while (position < list_length(partials->exprs) &&
		   !equal(list_nth(partials->exprs, position), expr))
		position++;
	if (position == list_length(partials->exprs))
		partials->exprs = lappend(partials->exprs, expr);
	recipe->partials = lappend_int(recipe->partials, position);
}

static void
add_total(Partials *partials, Recipe *recipe, Expr *expr)
{
	Oid type = is_float(exprType((Node *) expr)) ? FLOAT8OID : NUMERICOID;

	add_partial(partials, recipe, cast_to(type, expr));
	partials->totals = bms_add_member(partials->totals, llast_int(recipe->partials));
}

/* Another aggregate of the same rows.  In the text, [1] is the call's argument. */
static Expr *
call_instead(const Aggref *call, const char *text)
{
	Expr *other =
		group_formula(text, list_make1(linitial_node(TargetEntry, call->args)->expr));

	castNode(Aggref, other)->aggfilter = call->aggfilter;
	return other;
}

/*
 * Squares of floats would cancel out.  So PostgreSQL finds their mean and variance, and
 * only those become sums, as numerics.
 */
static List *
moments_of(const Aggref *call)
{
	Expr *count = call_instead(call, "count([1])");
	List *found;

	if (!is_float(call->aggtype))
		return list_make3(count, call_instead(call, "sum([1])"),
						  call_instead(call, "sum([1]::numeric * [1]::numeric)"));
	found = list_make3(count, cast_to(NUMERICOID, call_instead(call, "avg([1])")),
					   cast_to(NUMERICOID, call_instead(call, "var_pop([1])")));
	return list_make3(count, formula("[1] * [2]", found),
					  formula("[1] * ([3] + [2] * [2])", found));
}

static List *
totals_of(Recipe *recipe)
{
	Aggref *call = recipe->call;

	if (aggregate_is_scaled(call))
	{
		recipe->formula =
			aggregate_is_among(call, " sum ") ? "[1]" : "greatest([1], 0)";
		return list_make1(call);
	}
	if (aggregate_is_among(call, MOMENTS))
	{
		recipe->formula = psprintf(VARIANCE, aggregate_is_among(call, OF_SAMPLES));
		return moments_of(call);
	}
	recipe->formula = RATIO;
	return list_make2(
		call_instead(call, is_float(call->aggtype) ? "sum([1]::float8)" : "sum([1])"),
		call_instead(call, "count([1])"));
}

/* A subsample with too few rows beyond a quantile would give just its extreme. */
static Expr *
result_of_subsample(Aggref *call)
{
	if (!aggregate_is_among(call, " percentile_cont percentile_disc "))
		return (Expr *) call;
	return formula("case when [2] * least([3], 1 - [3]) >= 2 then [1] end",
				   list_make3(call, call_instead(call, "count([1])"),
							  linitial(call->aggdirectargs)));
}

/* All that its partials give is the mean of its results, which shows how those vary. */
static List *
totals_of_results(Recipe *recipe)
{
	Expr *result;

	if (!aggregate_is_statistic(recipe->call))
		return NIL;
	result = result_of_subsample(recipe->call);
	recipe->formula = RATIO;
	return list_make2(result, formula("([1] is not null)::int", list_make1(result)));
}

static Recipe *
make_recipe(Partials *partials, Aggref *call)
{
	Recipe *recipe = palloc(sizeof(Recipe));
	List *totals = NIL;
	ListCell *lc;

	*recipe = (Recipe){.call = call, .kind = partial_kind(call)};
	if (recipe->kind == PARTIAL_PICK)
		add_partial(partials, recipe, (Expr *) call);
	else
		totals = recipe->kind == PARTIAL_TOTALS ? totals_of(recipe)
												: totals_of_results(recipe);
	foreach(lc, totals)
		add_total(partials, recipe, lfirst(lc));
	return recipe;
}

Partials
take_apart(const List *aggregates)
{
	Partials partials = {0};
	ListCell *lc;

	foreach(lc, aggregates)
	{
		Recipe *recipe = make_recipe(&partials, lfirst(lc));

		partials.recipes = lappend(partials.recipes, recipe);
	}
	return partials;
}

/* -------------------------------------------------------- putting together */

/* For each, the aggregate that makes one partial of several. */
List *
merge_partials(const Partials *partials, const List *values)
{
	List *merged = NIL;
	ListCell *partial, *value;

	forboth(partial, partials->exprs, value, values)
	{
		const char *name =
			bms_is_member(foreach_current_index(partial), partials->totals)
				? "sum"
				: get_func_name(lfirst_node(Aggref, partial)->aggfnoid);

		merged = lappend(merged, group_formula(psprintf("%s([1])", name),
											   list_make1(lfirst(value))));
	}
	return merged;
}

/* The further digits of an exact root keep it from being rounded twice. */
static Expr *
finish_moment(const Aggref *call, Expr *variance, bool is_exact)
{
	is_exact &= !is_float(call->aggtype);
	if (is_exact)
		variance = formula(EXACT_VARIANCE, list_make1(variance));
	if (!aggregate_is_among(call, " stddev stddev_samp stddev_pop "))
		return variance;
	return formula(is_exact ? EXACT_ROOT : "sqrt([1])", list_make1(variance));
}

/* Of totals, it has the aggregate's type, and if it is exact, its digits too. */
Expr *
follow_recipe(const Recipe *recipe, const List *values, bool is_exact)
{
	List *own = columns_at(values, recipe->partials);
	Expr *result = recipe->formula ? formula(recipe->formula, own) : linitial(own);

	if (recipe->kind != PARTIAL_TOTALS)
		return result;
	if (aggregate_is_among(recipe->call, MOMENTS))
		result = finish_moment(recipe->call, result, is_exact);
	return cast_to(recipe->call->aggtype, result);
}
