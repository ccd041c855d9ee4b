/*
 * widen.h
 *	  Nodes with further columns, which tell how far their own may be trusted.
 *
 * An estimate comes with replicates: what it would be under other, equally good weights
 * for the subsamples.  Whatever is computed from it is computed from each of those too,
 * while conditions and orders go by the estimate alone.
 */
#ifndef DSQUERY_ONLINE_WIDEN_H
#define DSQUERY_ONLINE_WIDEN_H

#include "rel/rel.h"

#define NREPLICATES NSUBSAMPLES
#define NO_COLUMN (-1)

/* Where to find what a column's margin is made of. */
typedef struct Spread
{
	int replicates; /* the first of them, or NO_COLUMN if they would all be alike */
	int witnesses;	/* a float8: how many subsamples bear on it; NO_COLUMN for all */
} Spread;

typedef struct Wide
{
	Rel *rel;		/* its own columns come first */
	List *spreads;	/* for each of those a Spread, or NULL; NIL if all are NULL */
	bool is_marked; /* has it, in place of spreads, a last column with the mark? */

	/* Own columns that are uncertain, and have no spread. */
	Bitmapset *unbounded;
} Wide;

static inline Spread *
spread_of(const Wide *wide, int position)
{
	return wide->spreads ? list_nth(wide->spreads, position) : NULL;
}

extern Spread *make_spread(int replicates, int witnesses);

/* A copy of rel over the inputs, with the further columns that it can pass on. */
extern Wide widen(const Rel *rel, const Wide *inputs);

#endif /* DSQUERY_ONLINE_WIDEN_H */
