/*
 * planned.h
 *	  A call of ds_rows, compiled as a part of its statement.
 *
 * The result is a tree of nodes, which a plan can hold and the plan cache can copy.
 */
#ifndef DSQUERY_API_PLANNED_H
#define DSQUERY_API_PLANNED_H

#include "nodes/pathnodes.h"

#include "machine/machine.h"

/* call has only constant arguments. */
extern Program *plan_call(PlannerInfo *root, const FuncExpr *call, List **planned);

/* Has the statement lock the tables, and be planned again when they change. */
extern void add_to_statement(PlannerInfo *root, const List *planned);

/* A Program for one execution. */
extern Program *start_call(const List *planned);

#endif /* DSQUERY_API_PLANNED_H */
