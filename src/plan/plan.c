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
make_program(const Planner *planner)
{
	const BoundQuery *query = planner->query;
	Query *permit = query->permit;
	Program *program = query->written
						   ? plan_written(planner)
						   : compile_tree(planner, optimize_tree(planner, &permit));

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
	return make_program(&(Planner){query, *settings, false});
}

Program *
try_plan_query(const BoundQuery *query, const PlanSettings *settings)
{
	bool refused = false;
	Program *program = make_program(&(Planner){query, *settings, false, &refused});

	return refused ? NULL : program;
}

Program *
plan_verdict(const BoundQuery *query, const PlanSettings *settings)
{
	return make_program(&(Planner){query, *settings, true});
}
