/*
 * verify.h
 *	  Checks that a Program is what machine.h says.
 *
 * A failure is a mistake of ours.  Only a build with assertions looks for those.
 */
#ifndef DSQUERY_MACHINE_VERIFY_H
#define DSQUERY_MACHINE_VERIFY_H

#include "machine/machine.h"

/* It must be finished. */
extern void verify_program(const Program *program);

/* The rest also serves the checker of trees.  The claim is what should hold. */
extern void verify_that(bool holds, const char *claim);

/* Its Vars are of those columns.  Also takes a List. */
extern void verify_expr(const void *expr, const List *columns);

/* Each is a Boolean over those columns, and returns no set. */
extern void verify_conditions(const List *conditions, const List *columns);

/* There is an expression for each column, of its type. */
extern void verify_values(const List *exprs, const List *columns);

/* The same of the columns that from has at those positions. */
extern void verify_positions(const List *positions, const List *from,
							 const List *columns);

#endif /* DSQUERY_MACHINE_VERIFY_H */
