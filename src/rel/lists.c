/*
 * lists.c
 *	  Where a List has an element.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "rel/lists.h"

int
list_position(const List *list, const void *node)
{
	ListCell *lc;

	CHECK_FOR_INTERRUPTS();
	foreach(lc, list)
		if (equal(lfirst(lc), node))
			return foreach_current_index(lc);
	return -1;
}

int
list_position_ptr(const List *list, const void *pointer)
{
	ListCell *lc;

	foreach(lc, list)
		if (lfirst(lc) == pointer)
			return foreach_current_index(lc);
	return -1;
}
