/*
 * plan_cost.h
 *	  What a plan of PostgreSQL's costs, on the scale of our own costs (cost.h).
 */
#ifndef DSQUERY_MACHINE_PLAN_COST_H
#define DSQUERY_MACHINE_PLAN_COST_H

#include "nodes/plannodes.h"

/* These are times: the work of a parallel plan is divided among its processes. */
typedef struct PlanCost
{
	Cost startup; /* before the first row */
	Cost run;	  /* for all rows after that */
} PlanCost;

extern PlanCost plan_cost(const PlannedStmt *statement);

static inline Cost
total_cost(PlanCost cost)
{
	return cost.startup + cost.run;
}

/* The nodes directly below one, without the subplans of its expressions. */
extern List *plan_children(const Plan *plan);

/* Does it take all its input before it gives a row? */
extern bool plan_blocks(const Plan *plan);

extern Oid scanned_relation(const PlannedStmt *statement, const Plan *scan);

/* 0 unless it gathers the rows of workers. */
extern int planned_workers(const Plan *plan);

/* All nodes of a statement. */
extern List *plan_nodes(const PlannedStmt *statement);

#endif /* DSQUERY_MACHINE_PLAN_COST_H */
