/*
 * choice.c
 *	  Should the rounds be clearly sooner than PostgreSQL's plan?
 */
#include "postgres.h"

#include "miscadmin.h"
#include "optimizer/optimizer.h"

#include "accelerate/accelerate.h"
#include "api/api.h"
#include "machine/cost.h"

/* Both costs are often off by as much. */
#define MARGIN 1.5

/*
 * Compiling takes about a fifth of this for each table and once more, and may be in
 * vain.
 */
#define WORTH_COMPILING (25000 * cpu_tuple_cost)

static int
count_tables(const PlannedStmt *native)
{
	List *relids = NIL;
	ListCell *lc;

	foreach(lc, native->rtable)
	{
		const RangeTblEntry *entry = lfirst(lc);

		if (entry->rtekind == RTE_RELATION && entry->inFromCl)
			relids = lappend_oid(relids, entry->relid);
	}
	return list_length(relids);
}

const char *
why_cheap(const PlannedStmt *native, Choice *choice)
{
	if (native->planTree->total_cost < WORTH_COMPILING)
		return "its plan is cheap";
	if (!aims_at_speed())
		return "dsquery.model or dsquery.plan does not aim at speed";
	choice->native = plan_cost(native);
	if (total_cost(choice->native) < WORTH_COMPILING * (1 + count_tables(native)))
		return psprintf("its plan is cheap %.0f", total_cost(choice->native));
	return NULL;
}

/* We count on no more workers than PostgreSQL does, as they may have other work. */
static Cost
rounds_time(const PlannedStmt *native, const Program *program)
{
	RunCost cost = forecast_run(program);
	int nworkers = 0;
	ListCell *lc;

	foreach(lc, plan_nodes(native))
		nworkers = Max(nworkers, planned_workers(lfirst(lc)));
	if (nworkers > 0 && program_is_parallel_safe(program))
		cost.shared =
			Min(cost.shared, workers_cost() + cost.shared / parallel_speedup(nworkers));
	return RUN_COST + cost.serial + cost.shared;
}

/* The rounds would read on, and could meet a row that makes a condition fail. */
static bool
stops_early(const PlannedStmt *native)
{
	ListCell *lc;

	foreach(lc, plan_nodes(native))
	{
		const Plan *plan = lfirst(lc);

		if (IsA(plan, Limit) && plan->total_cost < outerPlan(plan)->total_cost / 2 &&
			bms_is_empty(plan->extParam))
			return true;
	}
	return false;
}

/* We would have to write it to disk, where PostgreSQL hands it on as it is read. */
static bool
only_copies_much(const PlannedStmt *native, const Program *program)
{
	const Plan *top = native->planTree;

	if (IsA(top, ModifyTable))
		top = outerPlan(top);
	return program->reducers == NIL && program->order == NIL &&
		   top->plan_rows * top->plan_width > (double) get_hash_memory_limit() / 2;
}

const char *
why_no_sooner(const PlannedStmt *native, const Program *program, Choice *choice)
{
	choice->ours = rounds_time(native, program) + program->result->rows * HANDED_ROW;
	if (choice->ours * MARGIN > total_cost(choice->native))
		return psprintf("the rounds would cost %.0f, and its plan %.0f", choice->ours,
						total_cost(choice->native));
	if (stops_early(native))
		return "its LIMIT ends the reading early";
	return only_copies_much(native, program) ? "it only copies a large table" : NULL;
}

double
rows_as_soon(const PlannedStmt *native, const Choice *choice)
{
	return native->planTree->plan_rows *
		   (choice->ours * MARGIN - choice->native.startup) /
		   Max(choice->native.run, cpu_tuple_cost);
}
