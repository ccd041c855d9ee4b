/*
 * plan.c
 *	  Takes a query through the planner's passes.
 */
#include "postgres.h"

#include "optimize/planner.h"
#include "plan/machines.h"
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
	Dag *dag = find_heeds(root, true);
	ListCell *lc;

	foreach(lc, dag->visits)
	{
		Visit *visit = lfirst(lc);
		const Rel *rel = visit->rel;
		Rel *copy =
			copy_rel(rel, dag_result(dag, rel->left), dag_result(dag, rel->right));

		visit->result = copy;
		if (!rel->written || !columns_have_equality(rel->columns) ||
			(heeds_duplicates(heed_of(dag, rel)) && !rel_is_set(copy)))
			continue;
		visit->result = blame(make_distinct(copy), copy);
		visit->result->pinned = true;
	}
	return dag_result(dag, root);
}

static Rel *
drop_needless_distinct(Rel *rel, void *context)
{
	return rel->kind == REL_DISTINCT && rel_is_set(rel->left) ? rel->left : rel;
}

/* A verdict is the set of a result's rows without their columns. */
static Rel *
verdict_of(Rel *root)
{
	return make_rel(REL_DISTINCT, keep_columns(root, NIL), NULL, NIL);
}

static Rel *
rewrite(const Planner *planner, Rel *root)
{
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

	/* The aggregator will do that. */
	if (planner->boolean && root->kind == REL_DISTINCT && !root->pinned)
		root = root->left;
	plan_leaves(planner, root);
	if (!literal)
		root =
			rewrite_upwards(order_joins(planner, root), drop_needless_distinct, NULL);
	return guard_joins(planner, root);
}

static Program *
make_program(const Planner *planner)
{
	const BoundQuery *query = planner->query;
	Program *program = query->written
						   ? plan_written(planner)
						   : compile_tree(planner, rewrite(planner, query->root));

	if (planner->boolean && program->aggregator == NULL)
		add_aggregator(program,
					   !query->written && planner->settings.goal != PLAN_LITERAL);
	program->order = planner->boolean ? NIL : query->order;
	program->literal = planner->settings.goal == PLAN_LITERAL;
	program_finish(program);
	return program;
}

Program *
plan_query(const BoundQuery *query, const PlanSettings *settings)
{
	return make_program(&(Planner){query, *settings, false});
}

Program *
plan_verdict(const BoundQuery *query, const PlanSettings *settings)
{
	return make_program(&(Planner){query, *settings, true});
}
