/*
 * aggregate.h
 *	  What an aggregate picks, and how far merging its states keeps its result.
 */
#ifndef DSQUERY_MACHINE_AGGREGATE_H
#define DSQUERY_MACHINE_AGGREGATE_H

#include "catalog/pg_aggregate.h"

#include "machine/machine.h"

extern FormData_pg_aggregate aggregate_form(const Aggref *call);
extern Oid aggregate_state_type(const Aggref *call);

/* The order whose first value it picks, as min and max do; or InvalidOid. */
extern Oid aggregate_sortop(Oid aggregate);

/* Of such an aggregate, if it has just that: else NULL. */
extern const Expr *extreme_argument(const Aggref *call);

/* Is it one of src/sketch?  Neither order nor merging can change their results. */
extern bool aggregate_is_sketch(Oid aggregate);

/* Is it array_agg(DISTINCT) of an integer column?  A fold has no other DISTINCT. */
extern bool aggregate_makes_set(const Aggref *call);

extern bool aggregate_can_resume(const Aggref *call);
extern bool aggregate_merges_exactly(const Aggref *call);
extern bool fold_can_merge(const Fold *fold);

#endif /* DSQUERY_MACHINE_AGGREGATE_H */
