/*
 * outer.h
 *	  What a call of ds_rows in FROM can take over from the SQL around it.
 */
#ifndef DSQUERY_API_OUTER_H
#define DSQUERY_API_OUTER_H

#include "nodes/pathnodes.h"

#include "plan/narrow.h"

/* A call, as the planner of its statement sees it. */
typedef struct Site
{
	PlannerInfo *root;
	RelOptInfo *rel;
	FuncExpr *call;
	const BoundQuery *query;
	List *vars; /* of the declared columns, and then of the ordinality, if any */
} Site;

/* When the values that a condition compares with are known. */
typedef enum Timing
{
	KNOWN_AT_START,
	KNOWN_AT_FIRST_ROW, /* an uncorrelated subquery's */
	KNOWN_AT_RESCAN		/* an outer query's, or those of a nested loop's other side */
} Timing;

typedef struct Takeover
{
	Narrowing *narrowing; /* NULL if the query runs as it was written */
	List *arguments;	  /* for $1, $2, ...: the call's own, and then further ones */
	Timing timing;		  /* the latest of those */
	List *columns;		  /* the positions of the declared ones that the scan gives */
	List *clauses;		  /* of RestrictInfo: those that its rows satisfy */
	List *pathkeys;
} Takeover;

/* All that is safe, of these RestrictInfos and of the rest of the query level. */
extern Takeover take_from_outer(const Site *site, const List *clauses, Timing latest);

/* Does the site's result, or one of these expressions, refer to the whole row? */
extern bool needs_whole_row(const Site *site, const List *exprs);

#endif /* DSQUERY_API_OUTER_H */
