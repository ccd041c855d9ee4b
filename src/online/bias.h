/*
 * bias.h
 *	  What is uncertain about a node's rows, and whether the next can live with that.
 */
#ifndef DSQUERY_ONLINE_BIAS_H
#define DSQUERY_ONLINE_BIAS_H

#include "rel/rel.h"

/* All is zero if nothing is uncertain. */
typedef struct Doubt
{
	List *columns;	   /* the Quality of each */
	bool lacks_groups; /* the rows come from the groups that have been met so far */
	bool chosen;	   /* estimates have decided which rows there are */
} Doubt;

extern Bitmapset *uncertain_columns(const Doubt *doubt);

/* Does it count or aggregate its input's rows? */
extern bool uses_rows_together(const Rel *rel);

extern bool treats_rows_alike(const Rel *rel);
extern bool may_fail_on_any_row(const Rel *rel);

/* The others take the Doubt of all a node's inputs, which this gathers. */
extern void add_input_doubt(Doubt *inputs, const Rel *input, const Doubt *own);
extern Doubt derive_doubt(const Rel *rel, const Doubt *inputs);
extern const char *find_bias(const Rel *rel, const Doubt *inputs);
extern bool needs_all_groups(const Rel *rel, const Doubt *inputs);
extern bool only_adds_up(const Rel *rel, const Doubt *inputs);
extern bool may_fail_on_estimates(const Rel *rel, const Doubt *inputs);

#endif /* DSQUERY_ONLINE_BIAS_H */
