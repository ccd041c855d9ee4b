/*
 * shape.h
 *	  How far merging an aggregate's states leaves its result as it is.
 */
#ifndef DSQUERY_MACHINE_SHAPE_H
#define DSQUERY_MACHINE_SHAPE_H

#include "nodes/primnodes.h"

extern bool aggregate_can_resume(const Aggref *call);
extern bool aggregate_merges_exactly(const Aggref *call);

#endif /* DSQUERY_MACHINE_SHAPE_H */
