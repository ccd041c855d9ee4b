/*
 * plan.h
 *	  From a typed tree to a Program.
 *
 * Each round gets the weakest reducer that serves.  The planner knows nothing
 * of workers or memory; it leaves the executor estimates of rows.
 */
#ifndef DSQUERY_PLAN_PLAN_H
#define DSQUERY_PLAN_PLAN_H

#include "optimize/optimize.h"

/* A finished Program whose result has the query's columns and order. */
extern Program *plan_query(const BoundQuery *query, const PlanSettings *settings);

/* The same, or NULL if the model does not admit it.  optimized may be NULL. */
extern Program *try_plan_query(const BoundQuery *query, const PlanSettings *settings,
							   Rel **optimized);

/* A finished Program whose result has a row if, and only if, the query has one. */
extern Program *plan_verdict(const BoundQuery *query, const PlanSettings *settings);

#endif /* DSQUERY_PLAN_PLAN_H */
