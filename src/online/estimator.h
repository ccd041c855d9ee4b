/*
 * estimator.h
 *	  A query's rows, as they stand after each part of its largest table.
 */
#ifndef DSQUERY_ONLINE_ESTIMATOR_H
#define DSQUERY_ONLINE_ESTIMATOR_H

#include "exec/exec.h"
#include "plan/plan.h"

typedef struct Estimator Estimator;

/* Raises an error if no layout of the rows would let the query be estimated. */
extern Estimator *plan_estimator(const BoundQuery *query, const PlanSettings *settings,
								 const RunOptions *options, int nsteps, int seed);

/* Those that may read tables.  All that follows needs one snapshot for them. */
extern List *estimator_programs(const Estimator *estimator);
extern void open_estimator(Estimator *estimator);

/* Returns the share of the table that has been read.  A step may have no rows. */
extern double take_step(Estimator *estimator);

/* The row has the query's columns first, and lasts until the next call. */
extern bool next_estimate(Estimator *estimator, Datum **values, bool **nulls);

/* Of a column of that row.  NaN if it has none. */
extern double column_margin(const Estimator *estimator, int column);

/* Only of one with a margin. */
extern double column_number(const Estimator *estimator, int column);

extern void end_estimator(Estimator *estimator);

#endif /* DSQUERY_ONLINE_ESTIMATOR_H */
