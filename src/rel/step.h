/*
 * step.h
 *	  The operators of a query as its author wrote them, before any rewriting.
 */
#ifndef DSQUERY_REL_STEP_H
#define DSQUERY_REL_STEP_H

#include "rel/rel.h"

/* An assignment that is used twice is one Step with two parents. */
typedef struct Step
{
	char *label;	  /* the operator with its subscript, or a relation's name */
	const char *name; /* what an assignment calls it, or NULL */
	List *headings;	  /* of C strings, one for each column */
	List *inputs;	  /* of Step */
	int noperands;	  /* the other inputs are subqueries of its subscript */
	Rel *rel;		  /* what it yields */
	List *order;	  /* of SortKey */

	/* After a run.  Without a count, there is a remark that says why. */
	char *count;
	List *rows; /* the first few, each a list of C strings */
	char *remark;
} Step;

#endif /* DSQUERY_REL_STEP_H */
