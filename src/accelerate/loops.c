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

/* What is known of a statement's subplans, as sets of their numbers. */
typedef struct Survey
{
	Bitmapset *streaming; /* see streams_from_recursion() */
	Bitmapset *endless;	  /* see reaches_endless_recursion() */
	Bitmapset *scanned;	  /* the WITH queries that some node reads */
} Survey;

static bool
scans_one_of(const Plan *plan, const Bitmapset *subplans)
{
	return IsA(plan, CteScan) &&
		   bms_is_member(((const CteScan *) plan)->ctePlanId, subplans);
}

/* Can it give a row before some recursion below it is over? */
static bool
streams_from_recursion(const Survey *survey, const Plan *plan)
{
	ListCell *lc;

	check_stack_depth();
	foreach(lc, plan_blocks(plan) ? NIL : plan_children(plan))
		if (streams_from_recursion(survey, lfirst(lc)))
			return true;
	return IsA(plan, RecursiveUnion) || scans_one_of(plan, survey->streaming);
}

/* Are all its values constants, or those of a table, an input or the last iteration? */
static bool
only_copies_values(const Plan *plan)
{
	ListCell *lc;

	foreach(lc, plan->targetlist)
	{
		const Expr *value = lfirst_node(TargetEntry, lc)->expr;

		if (!IsA(value, Var) && !IsA(value, Const))
			return false;
	}
	return plan_children(plan) != NIL || IsA(plan, WorkTableScan) ||
		   IsA(plan, SeqScan) || IsA(plan, IndexScan) || IsA(plan, IndexOnlyScan) ||
		   IsA(plan, BitmapIndexScan);
}

/* A set that makes no new values runs out of rows. */
static bool
is_sure_to_end(const RecursiveUnion *recursion)
{
	ListCell *lc;

	foreach(lc, plan_descendants(innerPlan(recursion)))
		if (!only_copies_values(lfirst(lc)))
			return false;
	return recursion->numCols > 0;
}

/* Does it read one that might not end? */
static bool
reaches_endless_recursion(const Survey *survey, const Plan *plan)
{
	ListCell *lc;

	foreach(lc, plan_descendants(plan))
		if (scans_one_of(lfirst(lc), survey->endless) ||
			(IsA(lfirst(lc), RecursiveUnion) && !is_sure_to_end(lfirst(lc))))
			return true;
	return false;
}

/* A WITH query has a lower number than the subplans that read it. */
static Survey
survey_subplans(const PlannedStmt *native)
{
	Survey survey = {NULL};
	ListCell *lc;

	foreach(lc, native->subplans)
	{
		int id = foreach_current_index(lc) + 1;

		if (lfirst(lc) != NULL && streams_from_recursion(&survey, lfirst(lc)))
			survey.streaming = bms_add_member(survey.streaming, id);
		if (lfirst(lc) != NULL && reaches_endless_recursion(&survey, lfirst(lc)))
			survey.endless = bms_add_member(survey.endless, id);
	}
	foreach(lc, plan_nodes(native))
		if (IsA(lfirst(lc), CteScan))
			survey.scanned =
				bms_add_member(survey.scanned, ((CteScan *) lfirst(lc))->ctePlanId);
	return survey;
}

/* Does it call a subplan that leaves a recursion once it has its answer? */
static bool
has_hasty_subplan(Node *node, Survey *survey)
{
	const SubPlan *call = (const SubPlan *) node;

	if (node != NULL && IsA(node, SubPlan) && !call->useHashTable &&
		(call->subLinkType == ANY_SUBLINK || call->subLinkType == ALL_SUBLINK ||
		 call->subLinkType == EXISTS_SUBLINK) &&
		bms_is_member(call->plan_id, survey->streaming))
		return true;
	return expression_tree_walker(node, has_hasty_subplan, survey);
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
may_cut_recursion_short(Survey *survey, const Plan *plan)
{
	const Plan *input = lazy_input(plan);

	if (IsA(plan, Result) && ((const Result *) plan)->resconstantqual != NULL &&
		reaches_endless_recursion(survey, plan))
		return true;
	return (input && streams_from_recursion(survey, input)) ||
		   has_hasty_subplan((Node *) lappend(plan_expressions(plan), plan->initPlan),
							 survey);
}

/* No subquery of an expression is run before its value is needed, if it ever is. */
static bool
may_spare_recursion(const PlannedStmt *native)
{
	Survey survey = survey_subplans(native);
	ListCell *lc;

	foreach(lc, plan_nodes(native))
		if (may_cut_recursion_short(&survey, lfirst(lc)))
			return true;
	return !bms_is_subset(survey.endless, survey.scanned);
}

/* Those that narrow its search for partners.  0 if a key is all that it searches by. */
static double
count_keys(const Reducer *reducer)
{
	if (reducer->key == NIL)
		return 1;
	return reducer->kind == REDUCER_JOINER && reducer->joiner.conditions != NIL
			   ? reducer->nkeys
			   : 0;
}

/*
 * Each iteration may meet all rows under a key of an input that does not vary, where an
 * index could go straight to those that pass the other conditions.
 */
static bool
rereads_much(const Reducer *reducer)
{
	double nkeys = count_keys(reducer);
	bool varies = false;
	double nconstant = 0;
	ListCell *lc;

	foreach(lc, reducer->mappers)
	{
		const Stream *input = ((Mapper *) lfirst(lc))->input;

		varies |= input->varies;
		nconstant += input->varies ? 0 : input->rows;
	}
	return varies && nkeys > 0 && nconstant > MANY_ROWS * nkeys;
}

const char *
why_loop_is_risky(const PlannedStmt *native, const Program *program)
{
	ListCell *lc;

	if (program->loops == NIL)
		return NULL;
	foreach(lc, program->reducers)
		if (rereads_much(lfirst(lc)))
			return "a recursion joins a large table by no selective equality";
	return may_spare_recursion(native) ? "its plan may end a recursion early" : NULL;
}
