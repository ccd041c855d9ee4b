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
	double rows;	 /* of the table that it comes from */
	double keys;	 /* distinct ones there; few if there are no statistics */
	double values;	 /* those that selections leave; many if there are no statistics */
	double admitted; /* by a selective condition on the column itself; else 0 */
	double span;	 /* of integers or dates: from the least to the greatest; else 0 */
	bool is_guess;	 /* are its keys a mere default? */
	bool is_ordered; /* does it ascend or descend through its table's pages? */

	/* Columns of one source have no more combinations than it has rows left. */
	uint32 source;
	double source_rows;

	/* The attribute whose statistics describe it, unless relid is InvalidOid. */
	Oid relid;
	AttrNumber attnum;
	Selectivity nulls;
	Selectivity skew; /* what common values add to the chance that two rows are equal */
} Domain;

static inline double
values_left(const Domain *domain)
{
	return Min(domain->values, domain->source_rows);
}

/*
 * The sources of a table's columns and of computed ones, until a join sets them apart.
 */
#define TABLE_SOURCE 1
#define COMPUTED_SOURCE 0

extern double table_rows(Oid relid);
extern bool leads_an_index(const Rel *table, int position);
extern bool selection_is_guessed(Rel *table);
extern Domain table_domain(Rel *table, int position, double rows);

/*
 * Infinite unless its form tells.  span is that of the column that it is computed from.
 */
extern double most_results(const Expr *expr, double span);

/* How much may be asked at once.  PostgreSQL's time grows with the square of it. */
#define QUESTION_BUDGET 500

/* Is it harmless and cheap to ask about?  That is charged to the budget. */
extern bool may_ask(const Expr *conjunct, int *budget);

/* Their Vars refer by position to a list of Domain, which all have statistics. */
extern Selectivity conjuncts_selectivity(const List *conjuncts, const List *domains);

#endif /* DSQUERY_OPTIMIZE_STATISTICS_H */
