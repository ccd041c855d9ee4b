/*
 * scale.h
 *	  A grouping, as the nodes that estimate it from a sample of its input.
 *
 * An input here has the columns of the grouping's own, and then the mark.
 */
#ifndef DSQUERY_ONLINE_SCALE_H
#define DSQUERY_ONLINE_SCALE_H

#include "online/weights.h"

/* A census is one row of float8s. */
typedef enum CensusColumn
{
	CENSUS_GROUPS,
	CENSUS_THIN,
	CENSUS_LONE, /* the share of the groups that only one subsample has seen */
	CENSUS_COLUMNS
} CensusColumn;

typedef struct Scaled
{
	Rel *partial; /* the state that the input adds */
	Rel *merged;  /* the state, with one row for each group and mark again */
	Wide estimate;
	Rel *census;
} Scaled;

/* scale.c.  For an aggregate without partials, the input must be all rows so far. */
extern Scaled scale_grouping(const Rel *grouping, Rel *input, List **state,
							 const Weights *weights);

/* So is the growth of whole groups. */
typedef enum GrowthColumn
{
	GROWTH_PIECES,
	GROWTH_PAIRS,  /* of pieces that belong to one group */
	GROWTH_MOST,   /* pieces of any one */
	GROWTH_CUT,	   /* the share of the rows whose groups may go on beyond the fringe */
	GROWTH_STRAYS, /* the pieces in the tail whose groups have been found before it */
	GROWTH_COLUMNS
} GrowthColumn;

typedef struct Whole
{
	Rel *pieces; /* those in a part */
	Rel *kept;	 /* all so far */
	Rel *groups; /* those, put together */
	Rel *rows;	 /* the grouping's columns, and a mark */
	Rel *growth;
} Whole;

/* whole.c.  The input has a fringe.  The lists are where pieces and groups are kept. */
extern Whole find_whole_groups(Rel *grouping, Rel *input, List **pieces, List **groups);
extern Rel *without_pieces(Rel *marked);

#endif /* DSQUERY_ONLINE_SCALE_H */
