/*
 * weights.h
 *	  What a subsample's rows count for, in an estimate and in each of its replicates.
 */
#ifndef DSQUERY_ONLINE_WEIGHTS_H
#define DSQUERY_ONLINE_WEIGHTS_H

#include "online/widen.h"

/* A group that fewer have seen is thin.  A margin needs as many witnesses. */
#define MIN_SUBSAMPLES 5

/*
 * Whole groups have further marks, each plus a subsample: for one that was found in
 * several pieces, and for those pieces.  The latter are no rows of the grouping.
 */
#define JOINED (CERTAIN + 1)
#define PIECE (JOINED + NSUBSAMPLES)

typedef enum WeightColumn
{
	WEIGHT_MARK,
	WEIGHT_DRAWN,	/* may the subsample be a witness? */
	WEIGHT_ENOUGH,	/* so many must have seen a group, for its totals to be shown */
	WEIGHT_STRETCH, /* by which the subsamples' own results understate the spread */
	WEIGHT_PLAIN,	/* the weight, without replicates */
	WEIGHT_NUMERIC,
	WEIGHT_FLOAT
} WeightColumn;

typedef struct Weights
{
	Wide wide;	/* a row for each mark */
	List *rows; /* of the Consts that it is made from */
	MemoryContext numerics;
} Weights;

/* How much of a sample has been drawn, in units. */
typedef struct Draw
{
	int nread;
	int nunits;
} Draw;

static inline double
share_drawn(Draw draw)
{
	return draw.nread == draw.nunits ? 1 : (double) draw.nread / draw.nunits;
}

extern Weights *make_weights(bool for_whole_groups);

/*
 * Changes the constants in place, for the programs that were planned with them.  Unless
 * it spreads them, all replicates are the estimate, and have no witnesses.
 */
extern void set_weights(Weights *weights, Draw draw, bool shows_thin, bool spreads);

/* deviations are the replicates, less the estimate.  NaN if there is no margin. */
extern double margin_of(double estimate, const double *deviations, double witnesses,
						Draw draw, double leeway);

/* With a chance of 5%, a sample of this share misses all of so many things. */
extern double might_be_missed(double share);

#endif /* DSQUERY_ONLINE_WEIGHTS_H */
