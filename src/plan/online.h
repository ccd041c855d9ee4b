/*
 * online.h
 *	  Plans for online aggregation, after Sheoran et al.'s DeepOLA (SIGMOD 2023).
 *
 * The largest table is read in parts.  A node that turns each part into more rows
 * appends.  The first on a path that does not, merges: it keeps a state, which each
 * part brings up to date.  All above is evaluated again for each step.  What does
 * not depend on the table is complete, and is evaluated once.
 */
#ifndef DSQUERY_PLAN_ONLINE_H
#define DSQUERY_PLAN_ONLINE_H

#include "plan/plan.h"

typedef struct Merge
{
	Sample *sample; /* its own, since its selections may prune other partitions */
	Program *part;	/* what a part adds to the state */
	Program *merge; /* the state, made small again; NULL if rows only pile up */
	List *state;	/* of Run */

	/* Of a grouping that is scaled. */
	Rel *weights;
	Program *census; /* one row: how many groups, and thin ones; NULL without groups */
} Merge;

#define NO_MARGIN (-1)

typedef struct OnlinePlan
{
	List *merges;

	/* An operator that goes wrong while any group is thin, or NULL. */
	const Rel *needs_all_groups;

	/* The query's columns, and then margins, whose position each column has here. */
	Program *answer;
	List *margins;
} OnlinePlan;

/* online.c */
extern OnlinePlan *plan_online(const BoundQuery *query, const PlanSettings *settings,
							   Sample *sample);
extern void refuse_thin_groups(const BoundQuery *query, const OnlinePlan *plan);

/* bias.c.  What is uncertain about a node's rows.  All is zero if nothing is. */
typedef struct Doubt
{
	List *columns;	   /* the Quality of each */
	bool lacks_groups; /* the rows come from the groups that have been met so far */
	bool chosen;	   /* estimates have decided which rows there are */
} Doubt;

/* Does it count or aggregate its input's rows? */
extern bool uses_rows_together(const Rel *rel);

/* The others take the Doubt of all a node's inputs, which this gathers. */
extern void add_input_doubt(Doubt *inputs, const Rel *input, const Doubt *own);
extern Doubt derive_doubt(const Rel *rel, const Doubt *inputs);
extern const char *find_bias(const Rel *rel, const Doubt *inputs);
extern bool needs_all_groups(const Rel *rel, const Doubt *inputs);

/* scale.c */
typedef struct Scaled
{
	Rel *partial;
	Rel *merged;
	Rel *estimate; /* the grouping's columns, and then margins */
	List *margins;
	Rel *census;
} Scaled;

extern bool aggregate_is_among(const Aggref *call, const char *names);
extern bool aggregate_only_collects(const Aggref *call);
extern bool aggregate_is_scaled(const Aggref *call);
extern bool aggregate_has_partials(const Aggref *call);
extern Scaled scale_grouping(const Rel *grouping, Rel *input, List **state,
							 Rel *weights);
extern Rel *make_weights(void);
extern void set_weights(Rel *weights, int nread, int nunits);
extern Rel *make_kept(List **state, List *columns, bool is_set, double rows);

#endif /* DSQUERY_PLAN_ONLINE_H */
