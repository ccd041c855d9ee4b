/*
 * distinct.h
 *	  Drops and moves the removals of duplicates.
 */
#ifndef DSQUERY_REL_DISTINCT_H
#define DSQUERY_REL_DISTINCT_H

#include "rel/rel.h"

/*
 * These return copies, in which shared nodes stay shared.  The first has
 * the removals of duplicates that make every relation of the tree count as a set.
 */
extern Rel *read_as_sets(Rel *root);

/* The same rows, without the removals that keys spare or that nothing would miss. */
extern Rel *drop_distinct(Rel *root);

/* The same, and those that are left are moved to where they cost least. */
extern Rel *place_distinct(Rel *root);

/* Is it a REL_DISTINCT that is not pinned? */
extern bool is_movable_distinct(const Rel *rel);

/* A pinned removal: even duplicates that never show would multiply a join's rows. */
extern Rel *each_once(Rel *input);

#endif /* DSQUERY_REL_DISTINCT_H */
