/*
 * plan.h
 *	  Plans for online aggregation, after Sheoran et al.'s DeepOLA (SIGMOD 2023).
 *
 * The largest table is read in parts.  A node that turns each part into more rows
 * appends.  The first on a path that does not, merges: it keeps a state, which each
 * part brings up to date.  All above is evaluated again for each step.  What does
 * not depend on the table is complete, and is evaluated once.
 *
 * How a grouping of the table's rows can be estimated depends on where a group's rows
 * lie, which only reading them shows.  So a query may have a plan for each Layout.
 */
#ifndef DSQUERY_ONLINE_PLAN_H
#define DSQUERY_ONLINE_PLAN_H

#include "online/scale.h"
#include "plan/plan.h"

typedef enum Layout
{
	LAYOUT_SCATTERED, /* a sample has some rows of each group: scale.c */
	LAYOUT_TOGETHER	  /* it has all rows of some groups: whole.c */
} Layout;

typedef struct Merge
{
	/* Its own, since its selections may prune other partitions; or its input's. */
	Sample *sample;
	bool is_derived; /* part reads earlier states, and makes this one anew */
	Program *part;	 /* what a part adds to the state */
	Program *merge;	 /* the state as one run, and as small as can be */
	List *state;	 /* of Run */

	/* Of a grouping that is scaled. */
	Weights *weights;
	Program *census; /* see CensusColumn; NULL without keys */
	bool is_pooled;	 /* are its groups only added up, so that a few may be missing? */

	/* Of whole groups: the merge of their pieces, and a GrowthColumn's program. */
	struct Merge *pieces;
	Program *growth;
} Merge;

/* Why a query cannot be estimated. */
typedef struct Refusal
{
	const Rel *rel; /* NULL if it can */
	const char *detail;
	const char *hint;
} Refusal;

typedef struct OnlinePlan
{
	Refusal refusal; /* if there is one, nothing else is valid */
	List *merges;	 /* each after those that it reads */

	/* An operator that goes wrong while any group is thin, or NULL. */
	const Rel *needs_all_groups;

	bool has_whole_groups;
	bool sorts_groups; /* does more become of those than their count and sums? */
	bool shows_groups; /* are they even taken for rows, and not weighed? */
	bool is_volatile;

	Program *answer; /* the query's columns, and then their spreads */
	List *spreads;
	Bitmapset *exact; /* the columns beside estimates that are none themselves */
	bool may_fail; /* might an estimate raise an error that the exact value does not? */
} OnlinePlan;

/* cut.c.  Each merge gets a copy of the sample. */
extern OnlinePlan *plan_online(const BoundQuery *query, const PlanSettings *settings,
							   Sample *sample, Layout layout);
extern void raise_refusal(const BoundQuery *query, Refusal refusal)
	__attribute__((noreturn));

#endif /* DSQUERY_ONLINE_PLAN_H */
