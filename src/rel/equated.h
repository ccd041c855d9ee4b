/*
 * equated.h
 *	  Columns of a relation that have the same value in each of its rows.
 */
#ifndef DSQUERY_REL_EQUATED_H
#define DSQUERY_REL_EQUATED_H

#include "rel/rel.h"

/*
 * Do conditions below make these columns interchangeable?  *memo starts as NULL, and
 * keeps what was found out about each node, which must then stay as it is.
 */
extern bool columns_are_equated(struct HTAB **memo, const Rel *rel,
								const List *positions);

#endif /* DSQUERY_REL_EQUATED_H */
