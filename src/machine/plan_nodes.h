/*
 * plan_nodes.h
 *	  Finds the way through a finished plan of PostgreSQL's.
 */
#ifndef DSQUERY_MACHINE_PLAN_NODES_H
#define DSQUERY_MACHINE_PLAN_NODES_H

#include "nodes/plannodes.h"

/* The nodes directly below one, without the subplans of its expressions. */
extern List *plan_children(const Plan *plan);

/* The node itself, and all below it. */
extern List *plan_descendants(const Plan *plan);

/* Those of a statement and of all its subplans. */
extern List *plan_nodes(const PlannedStmt *statement);

/* Its targets and conditions, but for those of an index. */
extern List *plan_expressions(const Plan *plan);

extern bool plan_is_join(const Plan *plan);

/* Does it take all its input before it gives a row? */
extern bool plan_blocks(const Plan *plan);

extern Oid scanned_relation(const PlannedStmt *statement, const Plan *scan);

/* 0 unless it gathers the rows of workers. */
extern int planned_workers(const Plan *plan);

/*
 * The SubPlans that evaluating the expressions for so many rows is likely to call.  The
 * executor's Params that it may well not need are added to *spared.
 */
extern List *subplans_called(List *exprs, double nrows, Bitmapset **spared);

#endif /* DSQUERY_MACHINE_PLAN_NODES_H */
