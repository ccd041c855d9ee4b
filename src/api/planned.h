/*
 * planned.h
 *	  A call of ds_rows, or plain SQL, compiled as a part of its statement.
 *
 * The result is a tree of nodes, which a plan can hold and the plan cache can copy.
 */
#ifndef DSQUERY_API_PLANNED_H
#define DSQUERY_API_PLANNED_H

#include "nodes/execnodes.h"
#include "nodes/pathnodes.h"

#include "plan/narrow.h"

/* For a call whose query is a constant. */
extern const BoundQuery *bind_call(PlannerInfo *root, FuncExpr *call);

/* query is the call's.  Without a narrowing, it runs as it was written. */
extern Program *plan_call(PlannerInfo *root, FuncExpr *call, const BoundQuery *query,
						  const Narrowing *narrowing, List **planned);

typedef struct PlainPlan
{
	Rel *tree; /* as it was compiled */
	Program *program;
	List *planned;
} PlainPlan;

/* For a rewritten Query.  Returns NULL, or why it must be left to PostgreSQL. */
extern const char *plan_plain_sql(PlannerInfo *root, Query *statement, PlainPlan *plan);

/* PostgreSQL's own plan, for a caller that asks for no more than so many rows. */
extern void add_understudy(PlainPlan *plan, PlannedStmt *native, double nrows);
extern PlannedStmt *understudy_for(const List *planned, uint64 nrows);

/* How many queries are being compiled around the statement that is being planned. */
extern int planning_depth(void);

/* Has the statement lock the tables, and be planned again when they change. */
extern void add_to_statement(PlannerInfo *root, const List *planned);

/* A Program for one execution. */
extern Program *start_planned(const List *planned);

/* scan.c.  The arguments are evaluated for $1, $2, ... */
#define SCAN_NAME "dsquery"

/* What it costs to start and end a run, however small. */
#define RUN_COST (1000 * cpu_tuple_cost)

extern CustomScan *make_rounds_scan(List *planned, List *arguments, int width,
									bool ordinality);
extern bool changes_during_run(Node *node, void *context);
extern Cost rounds_cost(const Program *program);

/* Tells the top node of a statement, which may be another's, that few are asked for. */
extern void expect_rows(CustomScanState *node, uint64 nrows);

#endif /* DSQUERY_API_PLANNED_H */
