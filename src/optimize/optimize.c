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

Rel *
optimize_tree(const Planner *planner)
{
	Rel *root = planner->query->root;
	bool literal = planner->settings.goal == PLAN_LITERAL;

	if (planner->boolean)
		root = verdict_of(root);
	if (literal)
		root = give_rounds(root);
	root = lower_to_rounds(root);
	if (!literal)
		root = push_selections(
			planner, unshare_scans(share_subexpressions(drop_distinct(root))));
	root = place_distinct(root);

	/* The acceptor will do that. */
	if (planner->boolean && is_movable_distinct(root))
		root = only_input(root);
	plan_leaves(planner, root);
	if (!literal)
		root =
			rewrite_upwards(order_joins(planner, root), drop_needless_distinct, NULL);
	return guard_joins(planner, root);
}
