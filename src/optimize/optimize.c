/*
 * optimize.c
 *	  Takes a tree through the optimizer's passes.
 */
#include "postgres.h"

#include "optimize/planner.h"
#include "rel/distinct.h"
#include "rel/equality.h"
#include "rel/heed.h"
#include "rel/keys.h"
#include "rel/lower.h"
#include "rel/recursion.h"
#include "rel/rollup.h"
#include "rel/verify.h"

/*
 * In Theorem 20, even a selection or a projection has a round.  Its reducer emits
 * each row once, so there is none where duplicates must be passed on.
 */
static Rel *
give_rounds(Rel *root)
{
	Dag *dag = make_dag(root);
	Heeds *heeds = find_heeds(dag, true);
	ListCell *lc;

	foreach(lc, dag->visits)
	{
		Visit *visit = lfirst(lc);
		const Rel *rel = visit->rel;
		Rel *copy = copy_over_results(dag, rel);

		visit->result = copy;
		if (!rel->written || !columns_have_equality(rel->columns) ||
			(heeds_duplicates(heed_of(heeds, rel)) && !rel_is_set(copy)))
			continue;
		visit->result = copy_location(make_distinct(copy), copy);
		if (visit->result->kind == REL_DISTINCT)
			as_distinct(visit->result)->pinned = true;
	}
	return dag_result(dag, root);
}

static Rel *
drop_needless_distinct(Rel *rel, void *context)
{
	return rel->kind == REL_DISTINCT && rel_is_set(only_input(rel)) ? only_input(rel)
																	: rel;
}

/* A verdict is the set of a result's rows without their columns. */
static Rel *
verdict_of(Rel *root)
{
	return make_rel(REL_DISTINCT, list_make1(keep_columns(root, NIL)), NIL);
}

/* What literal plans, which follow Theorem 20, go without. */
static Rel *
simplify(const Planner *planner, Rel *root, Query **permit)
{
	const List *columns = root->columns;

	if (planner->settings.goal == PLAN_FAST)
		root = verified(roll_up_groups(root), columns, "rolling up");
	root = verified(drop_distinct(root), columns, "dropping removals");
	if (may_add_rounds(planner))
	{
		root = verified(anticipate_lone_values(root), columns, "anticipating values");
		root = verified(reduce_outer_joins(root), columns, "reducing outer joins");
		root =
			verified(drop_idle_joins(planner, root, permit), columns, "dropping joins");
		root = verified(merge_totals(root), columns, "merging totals");
	}
	root = verified(share_subexpressions(root), columns, "sharing");
	root = verified(unshare_scans(root), columns, "copying scans");
	root = verified(push_selections(planner, root), columns, "pushing selections");
	if (planner->settings.goal == PLAN_FAST)
		root = verified(limit_unions(root), columns, "limiting unions");
	return verified(tighten_ranks(root), columns, "tightening ranks");
}

Rel *
optimize_tree(const Planner *planner, Query **permit)
{
	bool literal = planner->settings.goal == PLAN_LITERAL;
	Rel *root = planner->query->root;
	const List *columns = planner->boolean ? NIL : root->columns;

	if (planner->boolean)
		root = verdict_of(root);
	root = verified(unfold_loops(root), columns, "unfolding loops");
	if (planner->settings.model != MODEL_DSTJ)
		root = verified(leave_ranks_to_postgres(root), columns, "leaving ranks");
	if (literal)
		root = verified(give_rounds(root), columns, "giving rounds");
	root = verified(lower_to_rounds(root), columns, "lowering");
	if (!literal)
		root = simplify(planner, root, permit);
	root = verified(place_distinct(root), columns, "placing removals");

	/* The acceptor will do that. */
	if (planner->boolean && is_movable_distinct(root))
		root = only_input(root);
	plan_leaves(planner, root);
	if (!literal)
		root = verified(
			rewrite_upwards(order_joins(planner, root), drop_needless_distinct, NULL),
			columns, "ordering joins");
	if (may_add_rounds(planner))
	{
		root = verified(group_before_joins(root), columns, "grouping early");
		root =
			verified(unshare_scans(split_into_cases(root)), columns, "splitting joins");
	}
	return verified(guard_joins(planner, root), columns, "guarding joins");
}
