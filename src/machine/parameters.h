/*
 * parameters.h
 *	  The Params in a Program's expressions and plans.
 */
#ifndef DSQUERY_MACHINE_PARAMETERS_H
#define DSQUERY_MACHINE_PARAMETERS_H

#include "nodes/params.h"

#include "machine/machine.h"

/*
 * A boolean whose evaluation raises the error of a scalar subquery with several rows.
 * It is a Param, since no built-in function does that, and plain SQL is also taken over
 * in a database that has none of ours.
 */
extern Expr *make_too_many_rows(void);
extern bool is_too_many_rows(const Node *node);
extern bool counts_on_one_row(const void *expr); /* is it anywhere in expr? */

/* What an ExprContext needs to evaluate that. */
extern ParamListInfo reserved_parameters(void);

/* Does it have a Param of any kind? */
extern bool contains_param(const void *expr);

/* The rest is about all other external Params. */
extern bool has_parameters(const void *expr);

/* A copy with Consts for those that have values, or expr itself if it has none. */
extern void *with_parameters(void *expr, ParamListInfo values);

/*
 * Does that for the whole program, before it is opened.  Its plans are started with
 * the values, which must last until it is closed.
 */
extern void set_parameters(Program *program, ParamListInfo values);

#endif /* DSQUERY_MACHINE_PARAMETERS_H */
