/*
 * statistics.h
 *	  Asks PostgreSQL's selectivity functions about columns of the tree.
 */
#ifndef DSQUERY_OPTIMIZE_STATISTICS_H
#define DSQUERY_OPTIMIZE_STATISTICS_H

#include "rel/rel.h"

/* What is known of a column's values. */
typedef struct Domain
{
	double values; /* distinct ones in the column */
	double rows;   /* of the table that it comes from */
	double keys;   /* as values, but few where that is many for want of statistics */

	/* The attribute whose statistics describe it, unless relid is InvalidOid. */
	Oid relid;
	AttrNumber attnum;
} Domain;

extern double table_rows(Oid relid);
extern Domain table_domain(Rel *table, int position, double rows);

/* How much may be asked at once.  PostgreSQL's time grows with the square of it. */
#define QUESTION_BUDGET 500

/* Is it harmless and cheap to ask about?  That is charged to the budget. */
extern bool may_ask(const Expr *conjunct, int *budget);

/* The Vars of these two refer by position to a list of Domain. */
extern Selectivity conjuncts_selectivity(const List *conjuncts, const List *domains);
extern double groups_among(const List *vars, const List *domains, double rows);

#endif /* DSQUERY_OPTIMIZE_STATISTICS_H */
