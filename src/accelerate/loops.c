/*
 * loops.c
 *	  Finds the recursions that are better left to PostgreSQL, whatever the costs say.
 *
 * Both sides' costs assume ten iterations.  There may be millions, or no last one.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"

#include "accelerate/accelerate.h"
#include "machine/plan_nodes.h"

/* Reading so many rows in each iteration costs more than a lookup in an index. */
#define MANY_ROWS 1000

/* Can it give a row before some recursion below it is over? */
static bool
streams_from_recursion(const PlannedStmt *native, const Plan *plan)
{
	ListCell *lc;

	check_stack_depth();
	if (IsA(plan, CteScan))
		return streams_from_recursion(
			native,
			list_nth(native->subplans, ((const CteScan *) plan)->ctePlanId - 1));
	foreach(lc, plan_blocks(plan) ? NIL : plan_children(plan))
		if (streams_from_recursion(native, lfirst(lc)))
			return true;
	return IsA(plan, RecursiveUnion);
}

static bool
has_lazy_subplan(Node *node, PlannedStmt *native)
{
	const SubPlan *call = (const SubPlan *) node;

	if (node != NULL && IsA(node, SubPlan) && !call->useHashTable &&
		(call->subLinkType == ANY_SUBLINK || call->subLinkType == ALL_SUBLINK) &&
		streams_from_recursion(native, list_nth(native->subplans, call->plan_id - 1)))
		return true;
	return expression_tree_walker(node, has_lazy_subplan, native);
}

/* The input that the node may stop reading, or NULL. */
static const Plan *
lazy_input(const Plan *plan)
{
	const Join *join = (const Join *) plan;

	if (IsA(plan, Limit) && ((const Limit *) plan)->limitCount != NULL)
		return outerPlan(plan);
	if (IsA(plan, NestLoop) && (join->inner_unique || join->jointype == JOIN_SEMI ||
								join->jointype == JOIN_ANTI))
		return innerPlan(plan);
	return NULL;
}

static bool
may_cut_recursion_short(const PlannedStmt *native)
{
	ListCell *lc;

	foreach(lc, plan_nodes(native))
	{
		const Plan *input = lazy_input(lfirst(lc));

		if ((input && streams_from_recursion(native, input)) ||
			has_lazy_subplan((Node *) plan_expressions(lfirst(lc)),
							 (PlannedStmt *) native))
			return true;
	}
	return false;
}

/* Without a key, each iteration may meet all rows of an input that does not vary. */
static bool
rereads_much(const Reducer *reducer)
{
	bool varies = false;
	double nconstant = 0;
	ListCell *lc;

	foreach(lc, reducer->mappers)
	{
		const Stream *input = ((Mapper *) lfirst(lc))->input;

		varies |= input->varies;
		nconstant += input->varies ? 0 : input->rows;
	}
	return varies && reducer->key == NIL && nconstant > MANY_ROWS;
}

const char *
why_loop_is_risky(const PlannedStmt *native, const Program *program)
{
	ListCell *lc;

	if (program->loops == NIL)
		return NULL;
	foreach(lc, program->reducers)
		if (rereads_much(lfirst(lc)))
			return "a recursion joins a large table by no equality";
	return may_cut_recursion_short(native) ? "its plan may end a recursion early"
										   : NULL;
}
