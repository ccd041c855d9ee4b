/*
 * plan_cost.c
 *	  What a plan of PostgreSQL's costs, on the scale of our own costs (cost.h).
 *
 * The planner's own figure serves to rank its plans, but is a poor measure of time.  It
 * takes each page of an index scan for a seek, and a large hash table for no slower
 * than a small one: a unit lasts from 0.3 to 30 microseconds.  So we cost the plan
 * again, from the planner's rows.  Those we correct where they are known to be far off.
 */
#include "postgres.h"

#include <math.h>

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"

#include "compat.h"
#include "machine/cost.h"
#include "machine/parameters.h"
#include "machine/plan_cost.h"
#include "machine/plan_nodes.h"

#define SEQUENTIAL_PAGE (0.65 * seq_page_cost)
#define SEQUENTIAL_TUPLE (0.3 * cpu_tuple_cost)
#define INDEX_TUPLE (0.5 * cpu_tuple_cost)
#define HEAP_FETCH (1.0 * cpu_tuple_cost)

/* A plan does not tell how many tuples of an index fail its filter. */
#define TUPLES_PER_PASSING 3

/* Searches and pages cost so many times ours, which come in order and in batches. */
#define ONE_BY_ONE 2

/* A row that a node hands on, and one that it also stores. */
#define PASSED_ROW (0.3 * cpu_tuple_cost)
#define STORED_ROW (2.0 * cpu_tuple_cost)
#define GATHERED_ROW (0.2 * parallel_tuple_cost)

/* A search in a hash table: in the cache, and the more for one that is far from it. */
#define HASH_SEARCH (1.2 * cpu_tuple_cost)
#define HASH_MISSES (6.0 * cpu_tuple_cost)
#define HALF_CACHED_ENTRIES 200000

#define FEW_PASSING 0.01

/* Those of an incremental sort have no fewer rows. */
#define SORTED_GROUP 32

typedef struct Estimate
{
	PlanCost cost;
	double rows; /* the planner's, unless we doubt those */
} Estimate;

typedef struct Subplans
{
	Cost *costs;	   /* of one call of each; 0 until it is known */
	Bitmapset *spared; /* see subplans_called() */
} Subplans;

typedef struct Place
{
	const PlannedStmt *statement;
	Subplans *subplans;
	int nworkers;	 /* of the Gather above */
	bool is_bounded; /* does a sort here keep only the rows of a LIMIT? */
} Place;

static Estimate estimate_plan(Place place, const Plan *plan);

/* ---------------------------------------------------------------- subplans */

static Cost
hash_cost(double nsearches, double nentries)
{
	return nsearches *
		   (HASH_SEARCH + HASH_MISSES * nentries / (nentries + HALF_CACHED_ENTRIES));
}

static const Plan *
subplan_at(Place place, int id)
{
	return list_nth(place.statement->subplans, id - 1);
}

/* Of running it once, and no further than it takes. */
static Cost
estimate_subplan(Place place, const SubPlan *call)
{
	Estimate whole = estimate_plan((Place){place.statement, place.subplans},
								   subplan_at(place, call->plan_id));
	PlanCost cost = whole.cost;

	if (call->useHashTable)
		return total_cost(cost) + hash_cost(whole.rows, whole.rows);
	if (call->subLinkType == EXISTS_SUBLINK)
		return cost.startup + cost.run / Max(whole.rows, 1);
	if (call->subLinkType == ANY_SUBLINK || call->subLinkType == ALL_SUBLINK)
		return cost.startup + cost.run / 2;
	return total_cost(cost);
}

/* For so many rows.  The scan of each partition has a call of the same subplan. */
static void
add_call(PlanCost *sum, Place place, const SubPlan *call, double rows)
{
	Cost *cost = &place.subplans->costs[call->plan_id - 1];
	bool is_first = *cost == 0;

	if (is_first)
		*cost = estimate_subplan(place, call);
	if (!call->useHashTable && call->setParam == NIL && call->parParam != NIL)
		sum->run += rows * *cost;
	else if (is_first)
		sum->startup += *cost;
}

/* The calls of aggregates that the node computes, among some Vars. */
static List *
aggregates_of(const Plan *plan)
{
	if (!IsA(plan, Agg))
		return NIL;
	return pull_var_clause((Node *) plan_expressions(plan), PVC_INCLUDE_AGGREGATES);
}

/* Those in an aggregate's arguments or filter are called for each row of the input. */
static void
add_aggregated_subplans(PlanCost *sum, Place place, const Plan *plan, double rows)
{
	ListCell *lc;

	foreach(lc, subplans_called(aggregates_of(plan), rows, &place.subplans->spared))
		add_call(sum, place, lfirst(lc), rows);
}

/*
 * All others.  Those of a condition come last, and so may see no more rows than pass.
 * An initial plan runs only once its value is needed, which the nodes below have told
 * by now.
 */
static void
add_subplans(Estimate *estimate, Place place, const Plan *plan)
{
	Bitmapset **spared = &place.subplans->spared;
	List *calls = subplans_called(plan_expressions(plan), estimate->rows, spared);
	List *aggregated = subplans_called(aggregates_of(plan), estimate->rows, spared);
	ListCell *lc;

	foreach(lc, list_difference_ptr(calls, aggregated))
		add_call(&estimate->cost, place, lfirst(lc), estimate->rows);
	foreach(lc, plan->initPlan)
		if (!bms_overlap_list(*spared, lfirst_node(SubPlan, lc)->setParam))
			add_call(&estimate->cost, place, lfirst(lc), estimate->rows);
}

/* ------------------------------------------------------------------- scans */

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

/* The equalities, or else the others, with a value that the planner has not seen. */
static int
count_searches(const Plan *scan, bool equalities)
{
	int count = 0;
	ListCell *lc;

	foreach(lc, index_conditions(scan))
	{
		const OpExpr *op = lfirst(lc);

		count += IsA(op, OpExpr) && contains_param(op) &&
				 op_mergejoinable(op->opno, exprType(linitial(op->args))) == equalities;
	}
	return count;
}

/*
 * The planner does not tell how many pages it expects, but their cost does.  For a
 * range that it cannot know it expects up to a third of the table, where there are
 * often just a few rows.
 */
static Estimate
estimate_index_scan(Place place, const Plan *scan)
{
	Cost planned = scan->total_cost - scan->startup_cost;
	double pages = estimate_table_size(scanned_relation(place.statement, scan)).pages;
	double nvisits = Min(planned / Max(random_page_cost, 1), pages);
	double rows = scan->plan_rows;
	double ntuples = scan->qual != NIL ? TUPLES_PER_PASSING * rows : rows;
	bool fetches = !IsA(scan, IndexOnlyScan);

	if (count_searches(scan, false) > 0)
		rows = ntuples = nvisits = 1;
	else if (fetches && count_searches(scan, true) > 0)
		nvisits = Max(nvisits, sqrt(ntuples));
	return (Estimate){{ONE_BY_ONE * descent_cost(1),
					   ONE_BY_ONE * fetch_cost(nvisits, 0, pages) +
						   ntuples * (INDEX_TUPLE + fetches * HEAP_FETCH +
									  expr_cost(scan->qual).native)},
					  rows};
}

static Estimate
estimate_sequential_scan(Place place, const Plan *scan)
{
	Oid relid = scanned_relation(place.statement, scan);
	TableSize size = estimate_table_size(relid);
	Selectivity real = share_of_assumed_size(relid);
	Cost cost = size.pages * SEQUENTIAL_PAGE +
				size.tuples * (SEQUENTIAL_TUPLE + expr_cost(scan->qual).native);

	if (scan->parallel_aware)
		cost /= parallel_speedup(place.nworkers);
	return (Estimate){{0, real * cost}, Max(real * scan->plan_rows, 1)};
}

/*
 * Where the planner expects next to none of a step's rows to pass, it is mostly too
 * low, and all above then seems free.  We meet the input half way.  Should it be right,
 * the rounds too will find little to do.
 */
static double
doubt_few_rows(double rows, double input_rows)
{
	return rows > Max(FEW_PASSING * input_rows, 1) ? rows : sqrt(rows * input_rows);
}

/* The planner's figure, less that of the node's initial plans. */
static Cost
own_startup_cost(const Plan *plan)
{
	Cost cost = plan->startup_cost;
	ListCell *lc;

	foreach(lc, plan->initPlan)
		cost -= lfirst_node(SubPlan, lc)->startup_cost +
				lfirst_node(SubPlan, lc)->per_call_cost;
	return Max(cost, 0);
}

/* Of a node that has no input, or only that of its bitmap. */
static Estimate
estimate_scan(Place place, const Plan *scan)
{
	Estimate planned = {{own_startup_cost(scan), scan->total_cost - scan->startup_cost},
						scan->plan_rows};

	if (IsA(scan, IndexScan) || IsA(scan, IndexOnlyScan) || IsA(scan, BitmapHeapScan))
		return estimate_index_scan(place, scan);
	if (IsA(scan, SeqScan))
		return estimate_sequential_scan(place, scan);
	if (IsA(scan, CteScan))
		planned.rows = doubt_few_rows(
			scan->plan_rows,
			subplan_at(place, ((const CteScan *) scan)->ctePlanId)->plan_rows);
	return planned;
}

/* ------------------------------------------------------------------- joins */

/* A LIMIT or a merge join may leave off early, as the planner's figures show. */
static double
share_read(const Plan *plan)
{
	Cost startup = 0;
	Cost total = 0;
	ListCell *lc;

	foreach(lc, plan_children(plan))
	{
		startup += ((Plan *) lfirst(lc))->startup_cost;
		total += ((Plan *) lfirst(lc))->total_cost;
	}
	return plan->total_cost < total
			   ? Max(plan->total_cost - startup, 0) / Max(total - startup, 1)
			   : 1;
}

/*
 * The planner's figure has in it what a cache saves on the inner side, and how soon a
 * semijoin finds its match.  Without a key that is a mere guess, and it is often at
 * once.
 */
static Cost
looping_cost(const Plan *loop, Estimate outer, Estimate inner)
{
	const Plan *repeated = innerPlan(loop);
	Cost planned = Max(loop->total_cost - outerPlan(loop)->total_cost, 0);
	double nplanned = Max(outerPlan(loop)->plan_rows, 1);

	if (IsA(repeated, Material) && ((const Join *) loop)->jointype == JOIN_SEMI)
		return outer.rows * sqrt(inner.rows) * (PASSED_ROW + cpu_operator_cost);
	if (IsA(repeated, Material))
		return inner.cost.run +
			   Max(planned - repeated->total_cost, 0) * outer.rows / nplanned;
	return outer.rows * total_cost(inner.cost) *
		   Min(planned / nplanned / Max(repeated->total_cost, cpu_operator_cost), 1);
}

/*
 * The planner takes the columns of a key for independent, where a search by several
 * mostly follows a foreign key, and finds its row.
 */
static double
joined_rows(const Plan *join, Estimate outer, Estimate inner)
{
	double rows = join->plan_rows * outer.rows / Max(outerPlan(join)->plan_rows, 1) *
				  inner.rows / Max(innerPlan(join)->plan_rows, 1);

	if (((const Join *) join)->jointype == JOIN_INNER &&
		count_searches(innerPlan(join), true) > 1)
		return Max(rows, outer.rows);
	return Max(rows, doubt_few_rows(join->plan_rows, outerPlan(join)->plan_rows));
}

static Estimate
estimate_join(Place place, const Plan *join)
{
	Estimate outer = estimate_plan(place, outerPlan(join));
	Estimate inner = estimate_plan(place, innerPlan(join));
	PlanCost cost = {outer.cost.startup + inner.cost.startup, outer.cost.run};

	if (IsA(join, NestLoop))
		cost.run += looping_cost(join, outer, inner);
	else if (IsA(join, HashJoin))
		cost.run += inner.cost.run + hash_cost(outer.rows, inner.rows);
	else
		cost.run = share_read(join) *
				   (cost.run + inner.cost.run + (outer.rows + inner.rows) * COMPARISON);
	return (Estimate){cost, joined_rows(join, outer, inner)};
}

/* --------------------------------------------------------- all other nodes */

static Cost
aggregation_cost(const Agg *agg, double rows)
{
	Cost cost =
		rows *
		expr_cost(list_make2(agg->plan.targetlist, agg->plan.qual)).native_aggregates;
	double ngroups = Min(agg->plan.plan_rows, rows);

	if (agg->aggstrategy == AGG_HASHED || agg->aggstrategy == AGG_MIXED)
		cost += hash_cost(rows, ngroups) + ngroups * STORED_ROW;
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
input_cost(Place place, const Plan *plan, double rows)
{
	switch (nodeTag(plan))
	{
		case T_Sort:
			return place.is_bounded ? rows * 2 * COMPARISON : sorting_cost(rows, rows);
		case T_IncrementalSort:
			return sorting_cost(rows, SORTED_GROUP);
		case T_Agg:
			return aggregation_cost((const Agg *) plan, rows);
		case T_Hash:
			return hash_cost(rows, rows) / 2 + rows * STORED_ROW;
		case T_SetOp:
		case T_RecursiveUnion:
			return hash_cost(rows, plan->plan_rows) + rows * PASSED_ROW;
		case T_Gather:
		case T_GatherMerge:
			return rows * planned_workers(plan) * GATHERED_ROW;
		case T_Material:
		case T_WindowAgg:
			return rows * STORED_ROW;
		case T_MergeAppend:
		case T_Unique:
		case T_Group:
			return rows * COMPARISON;
		default:
			return 0;
	}
}

/* By a value of an outer row or a subquery, as the planner's figures leave out. */
static bool
picks_partition(const Plan *plan)
{
	if (bms_is_empty(plan->extParam))
		return false;
	return IsA(plan, Append) ? prunes_partitions((const Append *) plan)
							 : IsA(plan, MergeAppend) &&
								   prunes_partitions((const MergeAppend *) plan);
}

static Place
place_below(Place place, const Plan *plan)
{
	place.nworkers = Max(place.nworkers, planned_workers(plan));
	if (IsA(plan, Limit))
		place.is_bounded = plan->plan_rows < outerPlan(plan)->plan_rows / 2;
	else if (!IsA(plan, GatherMerge) && !IsA(plan, Result))
		place.is_bounded = false;
	return place;
}

static Estimate
estimate_operator(Place place, const Plan *plan)
{
	PlanCost cost = {planned_workers(plan) > 0 ? workers_cost() : 0, 0};
	double nplanned = 0;
	double rows = 0;
	double credit;
	ListCell *lc;

	foreach(lc, plan_children(plan))
	{
		Estimate input = estimate_plan(place_below(place, plan), lfirst(lc));

		cost.startup += input.cost.startup;
		cost.run += input.cost.run;
		rows += input.rows;
		nplanned += ((Plan *) lfirst(lc))->plan_rows;
	}
	cost.run += input_cost(place, plan, rows);
	add_aggregated_subplans(&cost, place, plan, rows);
	if (IsA(plan, Limit))
		cost.run *= share_read(plan);
	if (picks_partition(plan))
		cost = (PlanCost){cost.startup / list_length(plan_children(plan)),
						  cost.run / list_length(plan_children(plan))};
	if (plan_blocks(plan))
		cost = (PlanCost){total_cost(cost), 0};
	credit = rows / Max(nplanned, 1);
	if (IsA(plan, Limit) || IsA(plan, Agg))
		credit = Min(credit, 1);
	return (Estimate){cost, Max(credit * plan->plan_rows, 1)};
}

static Estimate
estimate_plan(Place place, const Plan *plan)
{
	List *tests = plan_is_join(plan) ? ((const Join *) plan)->joinqual : NIL;
	Estimate estimate;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (plan_is_join(plan))
		estimate = estimate_join(place_below(place, plan), plan);
	else if (IsA(plan, BitmapHeapScan) || plan_children(plan) == NIL)
		estimate = estimate_scan(place, plan);
	else
		estimate = estimate_operator(place, plan);
	estimate.cost.run +=
		estimate.rows *
		(PASSED_ROW + expr_cost(list_make2(plan->targetlist, tests)).native);
	add_subplans(&estimate, place, plan);
	return estimate;
}

PlanCost
plan_cost(const PlannedStmt *statement)
{
	Subplans subplans = {palloc0(sizeof(Cost) * list_length(statement->subplans))};

	return estimate_plan((Place){statement, &subplans}, statement->planTree).cost;
}
