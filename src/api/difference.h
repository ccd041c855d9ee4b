/*
 * difference.h
 *	  How two answers differ, as bags, by PostgreSQL's own operators.
 */
#ifndef DSQUERY_API_DIFFERENCE_H
#define DSQUERY_API_DIFFERENCE_H

#include "utils/tuplestore.h"

#include "bind/bind.h"

typedef struct Answer
{
	List *columns; /* of Column */
	Tuplestorestate *rows;
} Answer;

typedef struct Difference
{
	bool comparable; /* if not, no row of one answer is a row of the other */
	int64 missing;	 /* only in the native answer */
	int64 extra;	 /* only in ours */
	List *samples;	 /* some of those, each as JSON in a C string */
} Difference;

/* ours is the answer to query.  The result is in the current memory context. */
extern Difference compare_answers(const BoundQuery *query, const Answer *ours,
								  const Answer *native);

#endif /* DSQUERY_API_DIFFERENCE_H */
