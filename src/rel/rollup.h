/*
 * rollup.h
 *	  Computes coarser groupings from finer ones.
 */
#ifndef DSQUERY_REL_ROLLUP_H
#define DSQUERY_REL_ROLLUP_H

#include "rel/rel.h"

extern Rel *roll_up_groups(Rel *root);

#endif /* DSQUERY_REL_ROLLUP_H */
