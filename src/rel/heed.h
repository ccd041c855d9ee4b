/*
 * heed.h
 *	  What the operators above a node can notice of its duplicates.
 */
#ifndef DSQUERY_REL_HEED_H
#define DSQUERY_REL_HEED_H

#include "rel/dag.h"

/* With neither, it matters only which rows there are, and any of equal ones will do. */
typedef struct Heed
{
	bool counts; /* does it matter how often a row occurs? */
	Bitmapset
		*told; /* the columns whose equal values, as 1.0 and 1.00, are told apart */
} Heed;

/* The notes of the walk are Heeds.  counts is about the root's rows. */
extern Dag *find_heeds(Rel *root, bool counts);
extern Heed heed_of(const Dag *heeds, const Rel *rel);

/* The heed that is paid to one input of rel, given that paid to rel. */
extern Heed input_heed(const Rel *rel, Heed heed, int side);

/* Would it show if duplicates were taken from these rows, or added to them? */
extern bool heeds_duplicates(Heed heed);

/* Would it show if this REL_DISTINCT were left out? */
extern bool heeds_removal(const Rel *distinct, Heed heed);

#endif /* DSQUERY_REL_HEED_H */
