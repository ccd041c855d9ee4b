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

/* Gives all other Params their values, before the program is opened. */
extern void set_parameters(Program *program, ParamListInfo values);

#endif /* DSQUERY_MACHINE_PARAMETERS_H */
