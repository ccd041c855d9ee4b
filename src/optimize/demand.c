/*
 * demand.c
 *	  Finds which of a node's columns are needed, and whether its duplicates matter.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"

#include "optimize/planner.h"
#include "rel/equality.h"

Demand *
demand_on(const Demands *demands, const Rel *rel)
{
	return &demands->notes[dag_index(demands->dag, rel)];
}

/*
 * A call that returns a set decides how many rows there are, and so is never dropped.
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
used_by_grouping(const RelGroup *group, const Demand *demand)
{
	Bitmapset *used = expr_positions(group->groups);
	ListCell *lc;

	foreach(lc, group->aggregates)
	{
		const Aggref *call = lfirst(lc);

		if (bms_is_member(list_length(group->groups) + foreach_current_index(lc),
						  demand->columns))
			used =
				bms_join(used, expr_positions(list_make2(call->args, call->aggfilter)));
	}
	return used;
}

static Bitmapset *
used_by_limit(const RelLimit *limit, const Demand *demand)
{
	Bitmapset *used = bms_add_members(position_set(limit->keys), demand->columns);
	ListCell *lc;

	foreach(lc, limit->order)
		used = bms_add_member(used, ((SortKey *) lfirst(lc))->column);
	return used;
}

/* A bound drops rows by their numbers, and so needs them. */
static Bitmapset *
used_by_rank(const Rel *rel, Demand *demand)
{
	int number = list_length(rel->columns) - 1;

	if (as_rank(rel)->count)
		demand->columns = bms_add_member(demand->columns, number);
	if (!bms_is_member(number, demand->columns))
		return demand->columns;
	return bms_join(ranked_positions(as_rank(rel)),
					positions_in_input(rel, demand->columns, 0));
}

static Bitmapset *
used_by_bag_union(const Rel *rel, const Demand *demand)
{
	Bitmapset *used = bms_copy(demand->columns);

	for (int i = -1; (i = bms_next_member(demand->columns, i)) >= 0;)
		used = bms_add_member(used, list_length(rel->columns) + i);
	return used;
}

/* Among its input_columns(). */
static Bitmapset *
used_inputs(const Rel *rel, Demand *demand)
{
	Bitmapset *tested = expr_positions(rel_expressions(rel, ROLE_CONDITION));

	switch (rel->kind)
	{
		case REL_SELECT:
		case REL_RENAME:
			return bms_add_members(tested, demand->columns);
		case REL_PROJECT:
		case REL_JOIN:
			demand->carried =
				used_by_targets(rel_expressions(rel, ROLE_TARGET), demand);
			return bms_add_members(tested, demand->carried);
		case REL_GROUP:
			return used_by_grouping(as_group(rel), demand);
		case REL_COUNT:
			return expr_positions(as_count(rel)->groups);
		case REL_LIMIT:
			return used_by_limit(as_limit(rel), demand);
		case REL_RANK:
			return used_by_rank(rel, demand);
		case REL_UNION:
			if (!as_set_op(rel)->all)
				break;
			return used_by_bag_union(rel, demand);
		case REL_NATIVE:
			return native_inputs(rel, demand->columns);
		case REL_TABLE:
		case REL_VALUES:
		case REL_KEPT:
		case REL_WORKING:
		case REL_LOOP:
		case REL_DISTINCT:
		case REL_DIVIDE:
		case REL_INTERSECT:
		case REL_DIFFERENCE:
			break;
	}
	return all_positions(input_columns(rel));
}

/* Registers hold a fact once, so rows that are counted must stay unlike each other. */
static void
pass_on(const Planner *planner, const Demands *demands, const Rel *rel)
{
	Bitmapset *used = used_inputs(rel, demand_on(demands, rel));

	if (planner->settings.model != MODEL_DSTJ &&
		(rel_needs_sets(rel) ||
		 !respects_equality((Node *) rel_expressions(rel, ROLE_CONDITION))))
		used = all_positions(input_columns(rel));
	for (int i = 0; i < list_length(rel->inputs); i++)
	{
		Demand *input = demand_on(demands, rel_input(rel, i));

		input->columns = bms_join(input->columns, positions_in_input(rel, used, i));
	}
}

Demands *
find_demands(const Planner *planner, Rel *root)
{
	Demands *demands = palloc(sizeof(Demands));
	Dag *dag = make_dag(root);

	*demands =
		(Demands){dag, find_heeds(dag, !planner->boolean), dag_notes(dag, Demand)};
	demand_on(demands, root)->columns = all_positions(root->columns);
	for (int n = list_length(dag->visits) - 1; n >= 0; n--)
	{
		const Rel *rel = dag_node(dag, n);

		CHECK_FOR_INTERRUPTS();
		demands->notes[n].multiplicities =
			heeds_duplicates(heed_of(demands->heeds, rel));
		pass_on(planner, demands, rel);
	}
	return demands;
}
