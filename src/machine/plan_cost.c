/*
 * plan_cost.c
 *	  What a plan of PostgreSQL's costs, on the scale of our own costs (cost.h).
 *
 * The planner's own figure serves to rank its plans, but is a poor measure of time.  It
 * takes each page of an index scan for a seek, and a large hash table for no slower
 * than a small one: a unit lasts from 0.3 to 30 microseconds.  So we cost the plan
 * again, from the planner's rows.  In doubt we take the lower figure.
 */
#include "postgres.h"

#include <math.h>

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "machine/cost.h"
#include "machine/plan_cost.h"

#define SEQUENTIAL_PAGE (0.5 * seq_page_cost)
#define SEQUENTIAL_TUPLE (0.4 * cpu_tuple_cost)
#define INDEX_TUPLE (0.6 * cpu_tuple_cost)
#define HEAP_FETCH (1.0 * cpu_tuple_cost)

/* A row that a node hands on, and one that it also stores. */
#define PASSED_ROW (0.2 * cpu_tuple_cost)
#define STORED_ROW (1.5 * cpu_tuple_cost)
#define GATHERED_ROW (0.2 * parallel_tuple_cost)

/* A search in a hash table: in the cache, and the more for one that is far from it. */
#define HASH_SEARCH (0.8 * cpu_tuple_cost)
#define HASH_MISSES (5.0 * cpu_tuple_cost)
#define CACHED_ENTRIES 20000

#define COMPARISON (1.5 * cpu_operator_cost)

typedef struct Estimate
{
	PlanCost cost;

	/* The share of the planner's rows that we believe in; see has_guessed_range(). */
	double credit;
} Estimate;

typedef struct Place
{
	const PlannedStmt *statement;
	int nworkers; /* of the Gather above */
} Place;

static Estimate estimate_plan(Place place, const Plan *plan);

/* ------------------------------------------------------------------- nodes */

List *
plan_children(const Plan *plan)
{
	switch (nodeTag(plan))
	{
		case T_Append:
			return ((const Append *) plan)->appendplans;
		case T_MergeAppend:
			return ((const MergeAppend *) plan)->mergeplans;
		case T_BitmapAnd:
			return ((const BitmapAnd *) plan)->bitmapplans;
		case T_BitmapOr:
			return ((const BitmapOr *) plan)->bitmapplans;
		case T_SubqueryScan:
			return list_make1(((const SubqueryScan *) plan)->subplan);
		case T_CustomScan:
			return ((const CustomScan *) plan)->custom_plans;
		default:
			if (plan->righttree)
				return list_make2(plan->lefttree, plan->righttree);
			return plan->lefttree ? list_make1(plan->lefttree) : NIL;
	}
}

List *
plan_nodes(const PlannedStmt *statement)
{
	List *nodes = list_make1(statement->planTree);
	ListCell *lc;

	foreach(lc, statement->subplans)
		if (lfirst(lc) != NULL)
			nodes = lappend(nodes, lfirst(lc));
	for (int i = 0; i < list_length(nodes); i++)
		nodes = list_concat(nodes, plan_children(list_nth(nodes, i)));
	return nodes;
}

int
planned_workers(const Plan *plan)
{
	if (IsA(plan, Gather))
		return ((const Gather *) plan)->num_workers;
	return IsA(plan, GatherMerge) ? ((const GatherMerge *) plan)->num_workers : 0;
}

/* ---------------------------------------------------------------- subplans */

static Cost
hash_cost(double nsearches, double nentries)
{
	return nsearches *
		   (HASH_SEARCH + HASH_MISSES * nentries / (nentries + 10 * CACHED_ENTRIES));
}

/* Of running it once, and no further than it takes. */
static Cost
subplan_cost(Place place, const SubPlan *call)
{
	const Plan *plan = list_nth(place.statement->subplans, call->plan_id - 1);
	PlanCost cost = estimate_plan(place, plan).cost;

	if (call->useHashTable)
		return total_cost(cost) + hash_cost(plan->plan_rows, plan->plan_rows);
	if (call->subLinkType == EXISTS_SUBLINK)
		return cost.startup + cost.run / Max(plan->plan_rows, 1);
	if (call->subLinkType == ANY_SUBLINK || call->subLinkType == ALL_SUBLINK)
		return cost.startup + cost.run / 2;
	return total_cost(cost);
}

static bool
collect_subplans(Node *node, List **calls)
{
	if (node != NULL && IsA(node, SubPlan))
		*calls = lappend(*calls, node);
	return expression_tree_walker(node, collect_subplans, calls);
}

/* Those of a condition come last, and so may see no more rows than pass. */
static void
add_subplans(PlanCost *cost, Place place, const Plan *plan, List *exprs, double rows)
{
	List *calls = list_copy(plan->initPlan);
	ListCell *lc;

	collect_subplans((Node *) exprs, &calls);
	foreach(lc, calls)
	{
		const SubPlan *call = lfirst(lc);

		if (call->useHashTable || call->setParam != NIL || call->parParam == NIL)
			cost->startup += subplan_cost(place, call);
		else
			cost->run += rows * subplan_cost(place, call);
	}
}

/* ------------------------------------------------------------------- scans */

static TableSize
scanned_size(Place place, const Plan *scan)
{
	return estimate_table_size(
		rt_fetch(((const Scan *) scan)->scanrelid, place.statement->rtable)->relid);
}

static List *
index_conditions(const Plan *plan)
{
	if (IsA(plan, IndexScan))
		return ((const IndexScan *) plan)->indexqual;
	if (IsA(plan, IndexOnlyScan))
		return ((const IndexOnlyScan *) plan)->indexqual;
	return IsA(plan, BitmapHeapScan) ? ((const BitmapHeapScan *) plan)->bitmapqualorig
									 : NIL;
}

static bool
uses_run_time_value(Node *node, void *context)
{
	if (node != NULL && IsA(node, Param))
		return ((Param *) node)->paramkind == PARAM_EXEC;
	return expression_tree_walker(node, uses_run_time_value, context);
}

/*
 * Is an index searched for a range that an outer row or a subquery gives?  The planner
 * then expects up to a third of the table, where there are often just a few rows.
 */
static bool
has_guessed_range(const Plan *scan)
{
	ListCell *lc;

	foreach(lc, index_conditions(scan))
	{
		const OpExpr *op = lfirst(lc);

		if (IsA(op, OpExpr) && uses_run_time_value((Node *) op, NULL) &&
			!op_mergejoinable(op->opno, exprType(linitial(op->args))))
			return true;
	}
	return false;
}

/* The planner does not tell how many pages it expects, but their cost does. */
static Cost
index_scan_cost(Place place, const Plan *scan)
{
	Cost planned = scan->total_cost - scan->startup_cost;
	double pages = scanned_size(place, scan).pages;
	double nvisits = Min(planned / Max(random_page_cost, 1), pages);

	return fetch_cost(nvisits, 0, pages) +
		   scan->plan_rows * (INDEX_TUPLE + !IsA(scan, IndexOnlyScan) * HEAP_FETCH +
							  expr_cost(scan->qual).native);
}

static Cost
sequential_scan_cost(Place place, const Plan *scan)
{
	TableSize size = scanned_size(place, scan);

	return (size.pages * SEQUENTIAL_PAGE +
			size.tuples * (SEQUENTIAL_TUPLE + expr_cost(scan->qual).native)) /
		   (scan->parallel_aware ? parallel_speedup(place.nworkers) : 1);
}

/* Of a node that has no input, or only that of its bitmap. */
static Estimate
estimate_scan(Place place, const Plan *scan)
{
	double credit = has_guessed_range(scan) ? 1 / Max(scan->plan_rows, 1) : 1;

	if (IsA(scan, SeqScan))
		return (Estimate){{0, sequential_scan_cost(place, scan)}, 1};
	if (IsA(scan, IndexScan) || IsA(scan, IndexOnlyScan) || IsA(scan, BitmapHeapScan))
		return (Estimate){{descent_cost(1), credit * index_scan_cost(place, scan)},
						  credit};
	return (Estimate){{scan->startup_cost, scan->total_cost - scan->startup_cost}, 1};
}

/* --------------------------------------------------------- all other nodes */

/* A LIMIT or a merge join may leave off early, as the planner's figures show. */
static double
share_read(const Plan *plan)
{
	Cost startup = 0;
	Cost total = 0;
	ListCell *lc;

	foreach(lc, IsA(plan, Limit) || IsA(plan, MergeJoin) ? plan_children(plan) : NIL)
	{
		startup += ((Plan *) lfirst(lc))->startup_cost;
		total += ((Plan *) lfirst(lc))->total_cost;
	}
	return plan->total_cost < total
			   ? Max(plan->total_cost - startup, 0) / Max(total - startup, 1)
			   : 1;
}

/* Takes all its input before it gives a row? */
static bool
blocks(const Plan *plan)
{
	if (IsA(plan, Agg))
		return ((const Agg *) plan)->aggstrategy != AGG_SORTED;
	return IsA(plan, Sort) || IsA(plan, Hash) ||
		   (IsA(plan, SetOp) && ((const SetOp *) plan)->strategy == SETOP_HASHED);
}

static Cost
aggregation_cost(const Agg *agg, double rows)
{
	Cost cost = rows * expr_cost(list_make2(agg->plan.targetlist, agg->plan.qual))
						   .native_aggregates;

	if (agg->aggstrategy == AGG_HASHED || agg->aggstrategy == AGG_MIXED)
		cost += hash_cost(rows, agg->plan.plan_rows) + agg->plan.plan_rows * STORED_ROW;
	else
		cost += rows * agg->numCols * COMPARISON;
	return cost * (1 + list_length(agg->chain));
}

static Cost
sorting_cost(double rows, double kept)
{
	return rows * (STORED_ROW + log2(Max(kept, 2)) * COMPARISON);
}

/* What the node itself does with so many rows of its inputs. */
static Cost
input_cost(const Plan *plan, double rows)
{
	switch (nodeTag(plan))
	{
		case T_Sort:
			return sorting_cost(rows, rows);
		case T_IncrementalSort:
			return sorting_cost(rows, 32);
		case T_Agg:
			return aggregation_cost((const Agg *) plan, rows);
		case T_Hash:
			return hash_cost(rows, rows) / 2 + rows * STORED_ROW;
		case T_HashJoin:
			return hash_cost(outerPlan(plan)->plan_rows, innerPlan(plan)->plan_rows);
		case T_SetOp:
		case T_RecursiveUnion:
			return hash_cost(rows, plan->plan_rows) + rows * PASSED_ROW;
		case T_Gather:
		case T_GatherMerge:
			return plan->plan_rows * GATHERED_ROW;
		case T_Material:
		case T_WindowAgg:
			return rows * STORED_ROW;
		case T_MergeJoin:
		case T_MergeAppend:
		case T_Unique:
		case T_Group:
			return rows * COMPARISON;
		default:
			return 0;
	}
}

/* A sort under a LIMIT keeps only the best rows so far. */
static Cost
saved_by_bound(const Plan *limit)
{
	const Plan *sort = outerPlan(limit);

	if (IsA(sort, GatherMerge))
		sort = outerPlan(sort);
	if (!IsA(sort, Sort) || ((const Limit *) limit)->limitCount == NULL)
		return 0;
	return sorting_cost(sort->plan_rows, sort->plan_rows) -
		   sorting_cost(sort->plan_rows, 2);
}

static Estimate
estimate_operator(Place place, const Plan *plan)
{
	Estimate sum = {{0, 0}, 1};
	double rows = 0;
	ListCell *lc;

	if (planned_workers(plan) > 0)
	{
		place.nworkers = planned_workers(plan);
		sum.cost.startup = workers_cost();
	}
	foreach(lc, plan_children(plan))
	{
		Estimate input = estimate_plan(place, lfirst(lc));

		sum.cost.startup += input.cost.startup;
		sum.cost.run += input.cost.run;
		sum.credit = Min(sum.credit, input.credit);
		rows += ((Plan *) lfirst(lc))->plan_rows;
	}
	if (IsA(plan, Limit))
		sum.cost.startup = Max(sum.cost.startup - sum.credit * saved_by_bound(plan), 0);
	sum.cost.run = share_read(plan) * (sum.cost.run + sum.credit * input_cost(plan, rows));
	if (blocks(plan))
		sum.cost = (PlanCost){total_cost(sum.cost), 0};
	return sum;
}

/*
 * The planner's figure has in it what a cache saves on the inner side, and how soon a
 * semijoin finds its match.
 */
static Estimate
estimate_nested_loop(Place place, const NestLoop *loop)
{
	const Plan *plan = &loop->join.plan;
	const Plan *inner = innerPlan(plan);
	Estimate first = estimate_plan(place, outerPlan(plan));
	Estimate second = estimate_plan(place, inner);
	Cost planned = Max(plan->total_cost - outerPlan(plan)->total_cost, 0);
	double nloops = outerPlan(plan)->plan_rows;
	double nwhole = Min(nloops, planned / Max(inner->total_cost, cpu_operator_cost));
	Cost repeated = nwhole * total_cost(second.cost);

	if (IsA(inner, Material))
		repeated = total_cost(second.cost) + planned - Min(inner->total_cost, planned);
	return (Estimate){{first.cost.startup + second.cost.startup,
					   first.cost.run + first.credit * repeated},
					  first.credit * second.credit};
}

static Estimate
estimate_plan(Place place, const Plan *plan)
{
	bool is_join = IsA(plan, NestLoop) || IsA(plan, MergeJoin) || IsA(plan, HashJoin);
	List *tests = is_join ? ((const Join *) plan)->joinqual : NIL;
	List *exprs = list_make3(plan->targetlist, plan->qual, tests);
	Estimate estimate;
	double rows;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (IsA(plan, NestLoop))
		estimate = estimate_nested_loop(place, (const NestLoop *) plan);
	else if (IsA(plan, BitmapHeapScan) || plan_children(plan) == NIL)
		estimate = estimate_scan(place, plan);
	else
		estimate = estimate_operator(place, plan);
	rows = estimate.credit * plan->plan_rows;
	estimate.cost.run += rows * (PASSED_ROW + expr_cost(plan->targetlist).native +
								 expr_cost(tests).native);
	add_subplans(&estimate.cost, place, plan, exprs, rows);
	return estimate;
}

PlanCost
plan_cost(const PlannedStmt *statement)
{
	return estimate_plan((Place){statement}, statement->planTree).cost;
}
