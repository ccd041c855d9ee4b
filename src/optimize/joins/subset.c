/*
 * subset.c
 *	  What holds of the join of some of a graph's factors, in whatever order.
 */
#include "postgres.h"

#include "utils/float.h"

#include "optimize/joins/search.h"

/*
 * What other factors select of a calendar lies where it is in use, just as what its own
 * conditions select.  So that takes nothing from this join, as far as there is room.
 */
static double
log_spared(const JoinGraph *graph, const Overlap *overlap, FactorSet factors)
{
	FactorSet others = factors & ~graph->homes[linitial_int(overlap->variables)];
	double log_left = 0;

	if (overlap->log_room == 0)
		return 0;
	for (int f = -1; (f = next_factor(others, f)) >= 0;)
		log_left += graph->vertices[overlap->wider].log_left[f];
	return Min(-log_left, overlap->log_room);
}

/*
 * Each of its variables counts once, for the best of the earlier factors that have it.
 */
static double
log_agreeing(const JoinGraph *graph, const Vertex *vertex, FactorSet factors)
{
	FactorSet counted = 0;
	double sum = 0;
	ListCell *lc, *variable;

	foreach(lc, vertex->overlaps)
	{
		const Overlap *overlap = lfirst(lc);

		if ((factors & only_factor(overlap->earlier)) == 0)
			continue;
		foreach(variable, overlap->variables)
			if ((graph->homes[lfirst_int(variable)] & counted) == 0)
				sum += (overlap->log_share + log_spared(graph, overlap, factors)) /
					   list_length(overlap->variables);
		counted |= only_factor(overlap->earlier);
	}
	return sum;
}

/* What a single factor could test it has tested, and dependents alone test nothing. */
static void
apply_filters(const JoinGraph *graph, Subset *subset)
{
	bool tests = pg_popcount64(subset->factors) > 1 &&
				 (subset->factors & ~graph->dependents) != 0;
	ListCell *lc;

	foreach(lc, graph->filters)
	{
		const Filter *filter = lfirst(lc);

		if (tests && (filter->awaited & ~subset->factors) == 0 &&
			bms_is_subset(filter->variables, subset->variables))
		{
			subset->log_same_keys += log_of(filter->pairing.same_key);
			subset->log_matching += log_of(filter->pairing.matching);
		}
		else
			subset->needed = bms_add_members(subset->needed, filter->variables);
	}
}

static double
count_combinations(const JoinGraph *graph, const Subset *subset)
{
	Bitmapset *left = bms_copy(subset->needed);
	double combinations = 1;

	for (int f = -1; (f = next_factor(subset->factors, f)) >= 0;)
	{
		const Factor *factor = graph->vertices[f].factor;
		Bitmapset *positions = NULL;
		ListCell *lc;

		foreach(lc, factor->variables)
		{
			if (!bms_is_member(lfirst_int(lc), left))
				continue;
			positions = bms_add_member(positions, foreach_current_index(lc));
			left = bms_del_member(left, lfirst_int(lc));
		}
		combinations *= estimate_groups(factor->rel, positions);
		bms_free(positions);
	}
	bms_free(left);
	return combinations;
}

static void
find_needed(const JoinGraph *graph, Subset *subset)
{
	Bitmapset *needed = bms_add_members(subset->needed, graph->block->output);

	for (int f = -1; (f = next_factor(graph->dependents & ~subset->factors, f)) >= 0;)
		needed =
			bms_add_members(needed, graph->vertices[f].factor->dependence->variables);
	for (int v = -1; (v = bms_next_member(subset->variables, v)) >= 0;)
	{
		if ((graph->homes[v] & ~subset->factors) != 0)
			needed = bms_add_member(needed, v);
		if (bms_is_member(v, needed))
			subset->width += graph->widths[v];
	}
	subset->needed = bms_int_members(needed, subset->variables);
}

Subset
describe_subset(const JoinGraph *graph, FactorSet factors)
{
	Subset subset = {factors, .values = get_float8_infinity()};

	for (int f = -1; (f = next_factor(factors, f)) >= 0;)
	{
		const Vertex *vertex = &graph->vertices[f];

		subset.variables = bms_add_members(subset.variables, vertex->variables);
		subset.log_same_keys += log_agreeing(graph, vertex, factors);
	}
	subset.log_matching = subset.log_same_keys;
	apply_filters(graph, &subset);
	find_needed(graph, &subset);
	if (!graph->block->multiplicities && (factors & ~graph->dependents) != 0)
		subset.values = count_combinations(graph, &subset);
	return subset;
}
