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

#endif /* DSQUERY_MACHINE_PLAN_COST_H */
