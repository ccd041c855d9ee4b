/*
 * optimize.h
 *	  From a typed tree to one with the same rows that is cheaper to compile and run.
 */
#ifndef DSQUERY_OPTIMIZE_OPTIMIZE_H
#define DSQUERY_OPTIMIZE_OPTIMIZE_H

#include "rel/query.h"

typedef enum PlanGoal
{
	PLAN_FAST,	 /* least time */
	PLAN_ROUNDS, /* fewest rounds */
	PLAN_LITERAL /* a round for each operator, as in Theorem 20 */
} PlanGoal;

typedef struct PlanSettings
{
	Model model;	/* the strongest reducers allowed */
	int max_degree; /* 0 for no bound */
	PlanGoal goal;
} PlanSettings;

/* For a query whose rounds nobody gets to see. */
#define UNRESTRICTED_PLAN ((PlanSettings){MODEL_DSTJ, 0, PLAN_FAST})

typedef struct Planner
{
	const BoundQuery *query;
	PlanSettings settings;
	bool boolean;  /* does it matter only whether there is a row? */
	bool *refused; /* unless NULL, is set where the model's limits would be an error */

	bool is_for_atom; /* is the query a part of a sentence that is being counted? */
} Planner;

/*
 * The tree of planner->query, with only such operators as rounds have.  *permit is the
 * query's, and becomes one that also asks for the tables that the tree no longer reads.
 */
extern Rel *optimize_tree(const Planner *planner, Query **permit);

/* leaf.c.  A stream of these attributes of the rows that satisfy quals. */
extern Stream *plan_leaf(Oid relid, List *attnums);

/* leaf.c.  Takes NULL too. */
extern PlannedStmt *plan_permit(const Query *permit);

#endif /* DSQUERY_OPTIMIZE_OPTIMIZE_H */
