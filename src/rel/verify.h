/*
 * verify.h
 *	  Checks that a tree is what rel.h says.
 */
#ifndef DSQUERY_REL_VERIFY_H
#define DSQUERY_REL_VERIFY_H

#include "rel/rel.h"

/* The root must have the types of those columns.  pass is what made the tree. */
extern void verify_tree(Rel *root, const List *columns, const char *pass);

/* The root, which a build with assertions verifies first. */
static inline Rel *
verified(Rel *root, const List *columns, const char *pass)
{
#ifdef USE_ASSERT_CHECKING
	verify_tree(root, columns, pass);
#endif
	return root;
}

#endif /* DSQUERY_REL_VERIFY_H */
