/*
 * recursion.h
 *	  Loops in the typed tree: what may recur, and how it is evaluated.
 */
#ifndef DSQUERY_REL_RECURSION_H
#define DSQUERY_REL_RECURSION_H

#include "rel/dag.h"

/* What becomes of a node's rows if one of its inputs gets more. */
typedef enum Response
{
	RESPONSE_ANY,	   /* some may go */
	RESPONSE_MONOTONE, /* all stay, but maybe not as often */
	RESPONSE_ADDITIVE  /* each new row adds what it would add on its own */
} Response;

extern Response rel_response(const Rel *rel, int input);

/* The step's first node that responds less well than that to what varies; or NULL. */
extern const Rel *find_obstacle(Rel *step, Response needed);

extern Rel *make_working(List *columns, RelWorking working, const char *name);
extern Rel *make_loop(List *inputs, List *columns, RelLoop loop, const char *name);

/* Any in the tree, or NULL. */
extern const Rel *find_loop(Rel *root);

/* The REL_WORKINGs that a step reads, each once. */
extern List *workings_of(Rel *step);

/* The step's rows while the loop has none, or NULL for none.  It must be monotone. */
extern Rel *rows_regardless(Rel *step);

/*
 * Makes a recursion what the algebra writes after "recursive t =": one input, in which
 * any extremes are a grouping.  A step that means something else there is left alone.
 */
extern Rel *as_definition(Rel *rel);

/* Gives each loop that is a mere equation its start and its step. */
extern Rel *unfold_loops(Rel *root);

/* Of a loop with a step: see Loop.pivots. */
extern Bitmapset *loop_pivots(const Rel *loop);

#endif /* DSQUERY_REL_RECURSION_H */
