/*
 * online.h
 *	  Plans for online aggregation, after Sheoran et al.'s DeepOLA (SIGMOD 2023).
 *
 * The largest table is read in parts.  A node that turns each part into more rows
 * appends.  The first on a path that does not, merges: it keeps a state, which each
 * part brings up to date.  All above is evaluated again for each step.  What does
 * not depend on the table is complete, and is evaluated once.
 */
#ifndef DSQUERY_ONLINE_H
#define DSQUERY_ONLINE_H

#include "plan/plan.h"

typedef struct Merge
{
	Program *part;	/* what a part adds to the state */
	Program *merge; /* the state, made small again; NULL if rows only pile up */
	List *state;	/* of Run */
} Merge;

#define NO_MARGIN (-1)

typedef struct OnlinePlan
{
	Sample *sample;
	List *merges;
	Rel *weights;

	/* The query's columns, and then margins, whose position each column has here. */
	Program *answer;
	List *margins;
} OnlinePlan;

/* online.c */
extern OnlinePlan *plan_online(const BoundQuery *query, const PlanSettings *settings,
							   Sample *sample);

/* scale.c */
typedef struct Scaled
{
	Rel *partial;
	Rel *merged;
	Rel *estimate; /* the grouping's columns, and then margins */
	List *margins;
} Scaled;

extern bool aggregate_is_scaled(const Aggref *call);
extern bool aggregate_has_partials(const Aggref *call);
extern Scaled scale_grouping(const Rel *grouping, Rel *input, List **state,
							 Rel *weights);
extern Rel *make_weights(void);
extern void set_weights(Rel *weights, int nread, int nunits);
extern Rel *make_kept(List **state, List *columns, bool is_set, double rows);

#endif /* DSQUERY_ONLINE_H */
