/*
 * lists.h
 *	  Where a List has an element.  position_in() does the same for integers.
 */
#ifndef DSQUERY_REL_LISTS_H
#define DSQUERY_REL_LISTS_H

#include "nodes/pg_list.h"

/* The first position, or -1.  They compare as list_member() and its like do. */
extern int list_position(const List *list, const void *node);
extern int list_position_ptr(const List *list, const void *pointer);

#endif /* DSQUERY_REL_LISTS_H */
