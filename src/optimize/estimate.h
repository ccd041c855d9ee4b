/*
 * estimate.h
 *	  What estimates are made of, beyond the answers in planner.h.
 */
#ifndef DSQUERY_OPTIMIZE_ESTIMATE_H
#define DSQUERY_OPTIMIZE_ESTIMATE_H

#include "optimize/planner.h"
#include "optimize/statistics.h"

/* estimate.c */
extern const Domain *domain_of(Rel *rel, int position);

/* These are over the input_columns() of rel. */
extern Domain input_domain(const Rel *rel, int position);
extern Domain expr_domain(const Rel *rel, const void *expr);

/* The rows of which selections and joins have left the node's. */
extern double estimate_population(Rel *rel);

/* How the rows of a join's sides pair up. */
typedef struct Pairing
{
	Selectivity same_key; /* the share of all pairs that have the same key */
	Selectivity matching; /* ... and that satisfy the whole condition */
	double growth;		  /* rows of the result for each of left */
} Pairing;

/* selectivity.c */
extern Selectivity estimate_selectivity(const Rel *rel, const List *conjuncts);
extern Pairing pairing_by(const Rel *join, const Equijoin *equijoin);
extern Pairing estimate_pairing(const Rel *join);

/* By what factor could selections thin own's rows, and leave their join as large? */
extern double room_beside(const Domain *own, const Domain *other);

#endif /* DSQUERY_OPTIMIZE_ESTIMATE_H */
