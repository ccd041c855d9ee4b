/*
 * steps.h
 *	  Shows a query's own operators, and what each of them yields.
 */
#ifndef DSQUERY_STEPS_STEPS_H
#define DSQUERY_STEPS_STEPS_H

#include "exec/exec.h"
#include "rel/query.h"

/* yield.c.  Each once, and before its inputs; the root is the first. */
extern List *list_steps(Step *root);

/* yield.c.  Gives each step its count and its first rows, under the active snapshot. */
extern void run_steps(const BoundQuery *query, const RunOptions *options);

/* print.c.  Lines that each end in a newline; a graph for Graphviz. */
extern char *show_steps(Step *root);
extern char *show_steps_dot(Step *root);

#endif /* DSQUERY_STEPS_STEPS_H */
