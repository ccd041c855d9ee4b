/*
 * sample.h
 *	  Reading a table in parts, for online aggregation.
 */
#ifndef DSQUERY_MACHINE_SAMPLE_H
#define DSQUERY_MACHINE_SAMPLE_H

#include "nodes/pg_list.h"

/*
 * A table's pages in a random order, cut into parts.  Pages are drawn in small runs,
 * the units, and each unit falls in one of a few groups, the subsamples.  How much
 * those differ tells how far a part may be trusted.  A heap's last unit is unlike
 * the others, so it is always in the first part, as subsample CERTAIN.
 */
typedef struct Sample
{
	int seed;
	int nparts;
	int first_part; /* a run reads these, counted from 0 */
	int end_part;
	List *nblocks; /* of each heap, as OIDs; set by the first run */
	bool uniform;  /* draw the last units like the others? */
	int fringe;	   /* so many pages on either side are read with each unit */
} Sample;

/* A prime of the form 4k + 3: see online/weights.c. */
#define NSUBSAMPLES 19
#define CERTAIN NSUBSAMPLES

/*
 * Stands for a column that marks each row with its subsample.  It must come last.
 *
 * With a fringe, the mark has the row's Zone instead, and above that its unit's place
 * in the random order.  The subsample is that place modulo NSUBSAMPLES.
 */
#define MARK_ATTNUM 0

typedef enum Zone
{
	ZONE_BEFORE = 1 << 0,
	ZONE_UNIT = 1 << 1,
	ZONE_EDGE = 1 << 2, /* also: on the fringe's first or last page */

	/* A heap's tail is read with the first part too, even where it is not drawn. */
	ZONE_TAIL = 1 << 3,
	ZONE_UNDRAWN = 1 << 4
} Zone;

#define ZONE_BITS 5

#endif /* DSQUERY_MACHINE_SAMPLE_H */
