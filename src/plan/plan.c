/*
 * plan.c
 *	  Takes a query through the planner's passes.
 */
#include "postgres.h"

#include "bind/equality.h"
#include "bind/keys.h"
#include "bind/lower.h"
#include "plan/machines.h"
#include "plan/planner.h"

/* In Theorem 20, even a selection or a projection has a round. */
static Rel *
give_round(Rel *rel, void *context)
{
	if ((rel->kind != REL_SELECT && rel->kind != REL_PROJECT) ||
		rel->spelling == NULL || !columns_have_equality(rel->columns))
		return rel;
	return blame(make_rel(REL_DISTINCT, rel, NULL, rel->columns), rel);
}

static Rel *
drop_needless_distinct(Rel *rel, void *context)
{
	return rel->kind == REL_DISTINCT && rel_is_set(rel->left) ? rel->left : rel;
}

static Rel *
rewrite(const Planner *planner, Rel *root)
{
	bool literal = planner->settings.goal == PLAN_LITERAL;

	if (literal)
		root = rewrite_upwards(root, give_round, NULL);
	if (planner->boolean)
		root = keep_columns(root, NIL);
	root = lower_to_rounds(root);
	if (!literal)
		root = push_selections(unshare_scans(share_subexpressions(root)));
	root = place_distinct(root);
	if (planner->boolean && root->kind == REL_DISTINCT && root->spelling == NULL)
		root = root->left;
	plan_leaves(planner, root);
	if (literal)
		return root;
	return rewrite_upwards(order_joins(planner, root), drop_needless_distinct, NULL);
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
