/*
 * criterion.h
 *	  How a column of one answer is compared with that of the other.
 */
#ifndef DSQUERY_JUDGE_CRITERION_H
#define DSQUERY_JUDGE_CRITERION_H

#include "machine/column.h"

typedef struct Criterion
{
	char *our_cast; /* these two bring the sides to one type */
	char *native_cast;
	double tolerance; /* 0 for exactly */
} Criterion;

/* NULL if their types do not match.  If rounded, floats need only be near. */
extern Criterion *make_criterion(const Column *ours, const Column *native,
								 bool rounded);

#endif /* DSQUERY_JUDGE_CRITERION_H */
