/*
 * cutter.h
 *	  The files that cut a query into programs, as they see one another.
 */
#ifndef DSQUERY_ONLINE_CUTTER_H
#define DSQUERY_ONLINE_CUTTER_H

#include "online/bias.h"
#include "online/plan.h"
#include "rel/heed.h"

typedef enum NodeKind
{
	NODE_COMPLETE,
	NODE_APPEND,  /* the marked rows that come of one part */
	NODE_SAMPLE,  /* those that come of all parts so far */
	NODE_PARTIAL, /* evaluated again over the rows so far, which nothing can scale */
	NODE_SCALED	  /* evaluated again over estimates */
} NodeKind;

/* What becomes of a node. */
typedef struct Stage
{
	NodeKind kind;
	Wide wide;
	Doubt doubt;
	const Rel *culprit; /* what made it NODE_PARTIAL */

	/* That of a NODE_SAMPLE, or that whose groups are a NODE_SCALED's very rows. */
	Merge *merge;

	Rel *piled; /* its marked rows so far, without their marks, once they are needed */
} Stage;

typedef struct Cutter
{
	const BoundQuery *query;
	const PlanSettings *settings;
	Layout layout;
	OnlinePlan *plan;
	Dag *dag;
	Heeds *heeds;
	Stage *stages; /* by dag_index() */
	const Rel *table;
	Sample *sample; /* what each merge gets a copy of */
} Cutter;

static inline Stage *
stage_of(const Cutter *cutter, const Rel *rel)
{
	return &cutter->stages[dag_index(cutter->dag, rel)];
}

/* merge.c */
extern Program *plan_rel(const Cutter *cutter, Rel *rel, List *order);
extern Stage sample_table(const Cutter *cutter, const Rel *table);
extern Stage unmarked_stage(const Cutter *cutter, Rel *rel, const Rel *reader);
extern Stage merge_grouping(const Cutter *cutter, const Rel *rel, Stage input);
extern Rel *as_grouping_by_keys(Rel *rel);
extern Stage merge_whole_groups(const Cutter *cutter, Rel *grouping,
								const Stage *input);

#endif /* DSQUERY_ONLINE_CUTTER_H */
