/*
 * lower.h
 *	  Copies of a typed tree, with only such operators as the target has.
 */
#ifndef DSQUERY_REL_LOWER_H
#define DSQUERY_REL_LOWER_H

#include "rel/rel.h"

extern Rel *lower_to_algebra(Rel *root);
extern Rel *lower_to_sql(Rel *root);
extern Rel *lower_to_rounds(Rel *root);

#endif /* DSQUERY_REL_LOWER_H */
