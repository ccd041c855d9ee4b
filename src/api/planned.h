/*
 * planned.h
 *	  A call of ds_rows, or plain SQL, compiled as a part of its statement.
 *
 * The result is a tree of nodes, which a plan can hold and the plan cache can copy.
 */
#ifndef DSQUERY_API_PLANNED_H
#define DSQUERY_API_PLANNED_H

#include "nodes/pathnodes.h"

#include "machine/machine.h"

/*
 * The source is a call whose query is a constant, or a rewritten Query.  Only for the
 * latter may the result be NULL, which leaves it to PostgreSQL.
 */
extern Program *plan_source(PlannerInfo *root, Node *source, List **planned);

/* Has the statement lock the tables, and be planned again when they change. */
extern void add_to_statement(PlannerInfo *root, const List *planned);

/* A Program for one execution. */
extern Program *start_planned(const List *planned);

/* scan.c.  The arguments are evaluated for $1, $2, ... when the scan starts. */
#define SCAN_NAME "dsquery"

extern CustomScan *make_rounds_scan(List *planned, List *arguments, int width,
									bool ordinality);
extern Cost rounds_cost(const Program *program);

#endif /* DSQUERY_API_PLANNED_H */
