/*
 * plan.c
 *	  Has a query optimized and compiled, and finishes its Program.
 */
#include "postgres.h"

#include "plan/compile.h"
#include "plan/ends.h"
#include "plan/machines.h"
#include "plan/plan.h"

static Program *
make_program(const Planner *planner, Rel **optimized)
{
	const BoundQuery *query = planner->query;
	Query *permit = query->permit;
	Rel *tree = query->written ? NULL : optimize_tree(planner, &permit);
	Program *program = tree ? compile_tree(planner, tree) : plan_written(planner);

	if (optimized)
		*optimized = tree;
	if (planner->boolean && program->acceptor == NULL)
		add_acceptor(program,
					 !query->written && planner->settings.goal != PLAN_LITERAL);
	program->order = planner->boolean ? NIL : query->order;
	program->permit = plan_permit(permit);
	program->literal = planner->settings.goal == PLAN_LITERAL;
	program_finish(program);
	find_ends(program);
	return program;
}

Program *
plan_query(const BoundQuery *query, const PlanSettings *settings)
{
	return make_program(&(Planner){query, *settings, false}, NULL);
}

Program *
try_plan_query(const BoundQuery *query, const PlanSettings *settings, Rel **optimized)
{
	bool refused = false;
	Program *program =
		make_program(&(Planner){query, *settings, false, &refused}, optimized);

	return refused ? NULL : program;
}

Program *
plan_verdict(const BoundQuery *query, const PlanSettings *settings)
{
	return make_program(&(Planner){query, *settings, true}, NULL);
}
