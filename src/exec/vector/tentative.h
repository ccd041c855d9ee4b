/*
 * tentative.h
 *	  Evaluates expressions for rows that their guards might have turned away.
 *
 * No error may come of that.  So we only try built-in functions on built-in types.
 * When those object to a value they hold no resources, and the error can be dropped
 * without a subtransaction, which parallel mode would not allow before PostgreSQL 17.
 */
#ifndef DSQUERY_EXEC_VECTOR_TENTATIVE_H
#define DSQUERY_EXEC_VECTOR_TENTATIVE_H

#include "nodes/primnodes.h"

extern bool can_be_tried(const Expr *expr);

/*
 * The step may only evaluate such expressions.  False if it says so, or if they fail.
 */
extern bool try_step(bool (*step)(void *argument), void *argument);

#endif /* DSQUERY_EXEC_VECTOR_TENTATIVE_H */
