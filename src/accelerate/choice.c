/*
 * choice.c
 *	  Should the rounds be clearly sooner than PostgreSQL's plan?
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "access/table.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/relcache.h"

#include "accelerate/accelerate.h"
#include "api/api.h"
#include "machine/cost.h"
#include "machine/plan_nodes.h"
#include "rel/fallible.h"

/* Both costs are often off by as much. */
#define MARGIN 1.5

/*
 * Compiling may be in vain.  It takes about a fifth of this, and as much again for each
 * table.
 */
#define WORTH_COMPILING (25000 * cpu_tuple_cost)

/* A partition adds so much of a table. */
#define PARTITION_SHARE 0.4

static double
count_tables(const PlannedStmt *native)
{
	double count = 0;
	ListCell *lc;

	foreach(lc, native->rtable)
		count += lfirst_node(RangeTblEntry, lc)->rtekind == RTE_RELATION &&
				 lfirst_node(RangeTblEntry, lc)->inFromCl;
	foreach(lc, native->appendRelations)
		if (OidIsValid(lfirst_node(AppendRelInfo, lc)->parent_reloid))
			count -= 1 - PARTITION_SHARE;
	return Max(count, 0);
}

/* The attributes that WHERE equates with a value, offset as in a relcache's bitmaps. */
static Bitmapset *
equated_attributes(const Query *query)
{
	Bitmapset *attributes = NULL;
	ListCell *lc;

	foreach(lc, make_ands_implicit((Expr *) query->jointree->quals))
	{
		const OpExpr *op = lfirst(lc);

		if (IsA(op, OpExpr) && list_length(op->args) == 2 &&
			IsA(linitial(op->args), Var) &&
			(IsA(lsecond(op->args), Const) || IsA(lsecond(op->args), Param)) &&
			get_oprrest(op->opno) == F_EQSEL)
			attributes =
				bms_add_member(attributes, linitial_node(Var, op->args)->varattno -
											   FirstLowInvalidHeapAttributeNumber);
	}
	return attributes;
}

/* That is the commonest statement, and so quick that even a copy of it would show. */
bool
reads_one_row_by_key(const Query *query)
{
	const RangeTblEntry *entry = query->rtable ? linitial(query->rtable) : NULL;
	Relation table;
	Bitmapset *key;

	if (list_length(query->rtable) != 1 || entry->rtekind != RTE_RELATION ||
		query->hasSubLinks)
		return false;
	table = table_open(entry->relid, NoLock);
	key = RelationGetIndexAttrBitmap(table, INDEX_ATTR_BITMAP_PRIMARY_KEY);
	table_close(table, NoLock);
	return key != NULL && bms_is_subset(key, equated_attributes(query));
}

bool
is_plainly_cheap(const PlannedStmt *native)
{
	return native->planTree->total_cost < WORTH_COMPILING;
}

const char *
why_cheap(const PlannedStmt *native, Choice *choice)
{
	if (!is_plainly_cheap(native))
	{
		choice->native = plan_cost(native);
		if (total_cost(choice->native) >= WORTH_COMPILING * (1 + count_tables(native)))
			return NULL;
	}
	return "its plan is cheap";
}

/* Workers may have other work, so we count on one, or on as many as PostgreSQL does. */
static Cost
rounds_time(const PlannedStmt *native, const Program *program)
{
	RunCost cost = forecast_run(program, current_run_options());
	int nworkers = Min(max_parallel_workers_per_gather, 1);
	ListCell *lc;

	foreach(lc, plan_nodes(native))
		nworkers = Max(nworkers, planned_workers(lfirst(lc)));
	if (nworkers > 0 && program_is_parallel_safe(program))
		cost.shared =
			Min(cost.shared, workers_cost() + cost.shared / parallel_speedup(nworkers));
	return RUN_COST + cost.serial + cost.shared;
}

static bool
streams_from_table(const Plan *plan)
{
	while (!plan_blocks(plan) && plan_children(plan) != NIL)
		plan = linitial(plan_children(plan));
	return !plan_blocks(plan);
}

static bool
may_fail(const Plan *plan)
{
	ListCell *lc;

	foreach(lc, plan_descendants(plan))
		if (can_fail(plan_expressions(lfirst(lc))))
			return true;
	return false;
}

/* The rounds would read on, and could meet a row that raises an error. */
static bool
stops_early(const PlannedStmt *native)
{
	ListCell *lc;

	foreach(lc, plan_nodes(native))
	{
		const Plan *plan = lfirst(lc);

		if (IsA(plan, Limit) && ((const Limit *) plan)->limitCount != NULL &&
			bms_is_empty(plan->extParam) && streams_from_table(plan) &&
			may_fail(outerPlan(plan)))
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
	if (choice->ours * MARGIN >= total_cost(choice->native))
		return psprintf(
			"the rounds would cost %.0f, and PostgreSQL's plan %.0f, which is "
			"not %g times as much",
			choice->ours, total_cost(choice->native), MARGIN);
	if (stops_early(native))
		return "a LIMIT ends the reading early, perhaps before an error";
	return only_copies_much(native, program) ? "it only copies a large table"
											 : why_loop_is_risky(native, program);
}

double
rows_as_soon(const PlannedStmt *native, const Choice *choice)
{
	return native->planTree->plan_rows *
		   (choice->ours * MARGIN - choice->native.startup) /
		   Max(choice->native.run, cpu_tuple_cost);
}
