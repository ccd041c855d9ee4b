/*
 * demand.c
 *	  Finds which of a node's columns are needed, and whether its duplicates matter.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"

#include "optimize/planner.h"
#include "rel/equality.h"
#include "rel/heed.h"
#include "rel/keys.h"

Demand *
demand_on(const Dag *dag, const Rel *rel)
{
	Visit *visit = dag_visit(dag, rel);

	if (visit->note == NULL)
		visit->note = palloc0(sizeof(Demand));
	return visit->note;
}

static Bitmapset *
all_of(const List *columns)
{
	return bms_add_range(NULL, 0, list_length(columns) - 1);
}

/* A call that returns a set decides how many rows there are, and so is never dropped.
 */
static Bitmapset *
used_by_targets(const List *targets, Demand *demand)
{
	Bitmapset *used = NULL;
	ListCell *lc;

	foreach(lc, targets)
	{
		if (expression_returns_set(lfirst(lc)))
			demand->columns =
				bms_add_member(demand->columns, foreach_current_index(lc));
		if (bms_is_member(foreach_current_index(lc), demand->columns))
			used = bms_join(used, expr_positions(lfirst(lc)));
	}
	return used;
}

static Bitmapset *
used_by_grouping(const Rel *rel, const Demand *demand)
{
	Bitmapset *used = expr_positions(rel->groups);
	ListCell *lc;

	foreach(lc, rel->aggregates)
	{
		const Aggref *call = lfirst(lc);

		if (bms_is_member(list_length(rel->groups) + foreach_current_index(lc),
						  demand->columns))
			used =
				bms_join(used, expr_positions(list_make2(call->args, call->aggfilter)));
	}
	return used;
}

static Bitmapset *
used_inputs(const Rel *rel, Demand *demand)
{
	switch (rel->kind)
	{
		case REL_SELECT:
		case REL_RENAME:
			return bms_add_members(expr_positions(rel->condition), demand->columns);
		case REL_PROJECT:
		case REL_JOIN:
			demand->carried = used_by_targets(rel->targets, demand);
			return bms_add_members(expr_positions(rel->condition), demand->carried);
		case REL_GROUP:
		case REL_COUNT:
			return used_by_grouping(rel, demand);
		default:
			return all_of(input_columns(rel));
	}
}

/* Registers hold a fact once, so rows that are counted must stay unlike each other. */
static void
pass_on(const Planner *planner, const Dag *dag, const Rel *rel, Demand *demand)
{
	int nleft = list_length(rel->left->columns);
	Bitmapset *used = used_inputs(rel, demand);

	if (planner->settings.model != MODEL_DSTJ &&
		(rel_needs_sets(rel) || !respects_equality((Node *) rel->condition)))
		used = all_of(input_columns(rel));
	for (int i = -1; (i = bms_next_member(used, i)) >= 0;)
	{
		Demand *input = demand_on(dag, i < nleft ? rel->left : rel->right);

		input->columns = bms_add_member(input->columns, i < nleft ? i : i - nleft);
	}
}

/* The notes of the walk are Demands. */
Dag *
find_demands(const Planner *planner, Rel *root)
{
	Dag *dag = make_dag(root);
	Dag *heeds = find_heeds(root, !planner->boolean);

	demand_on(dag, root)->columns = all_of(root->columns);
	for (int i = list_length(dag->visits) - 1; i >= 0; i--)
	{
		const Rel *rel = ((Visit *) list_nth(dag->visits, i))->rel;

		CHECK_FOR_INTERRUPTS();
		demand_on(dag, rel)->multiplicities = heeds_duplicates(heed_of(heeds, rel));
		if (rel->left)
			pass_on(planner, dag, rel, demand_on(dag, rel));
	}
	return dag;
}
