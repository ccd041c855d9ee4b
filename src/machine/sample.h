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
	int part;	   /* the one to read, from 0 */
	List *nblocks; /* of each heap, as OIDs; set by the first run */
	bool uniform;  /* draw the last units like the others, as rows get no weights? */
} Sample;

#define NSUBSAMPLES 20
#define CERTAIN NSUBSAMPLES

/* Stands for a column that holds each row's subsample.  It must come last. */
#define SUBSAMPLE_ATTNUM 0

#endif /* DSQUERY_MACHINE_SAMPLE_H */
