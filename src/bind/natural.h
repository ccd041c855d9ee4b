/*
 * natural.h
 *	  The columns that the sides of a natural join share.
 *
 * A shared column has the value of the side that is present.  As in SQL, a qualified
 * name means that side's own value, which may be NULL, or be spelled otherwise.  Where
 * a query may ask for that, it follows the shared column as a hidden one.  Only a
 * qualifier reaches it, and no result has it.
 */
#ifndef DSQUERY_BIND_NATURAL_H
#define DSQUERY_BIND_NATURAL_H

#include "bind/scope.h"

/*
 * Two namesakes, by their positions among the join's input_columns(), and the column
 * that can hold both.
 */
typedef struct Match
{
	int positions[2];
	Column *common;
} Match;

/* Gives a join that has all columns of both sides those of a natural one. */
extern void share_columns(Binder *binder, Operand *join, const List *matches);

/* The column that a hidden one follows; for any other, itself. */
extern int host_of(const Operand *operand, int position);
extern List *visible_positions(const Operand *operand);

/* The same, but a hidden column stays itself unless it always equals its host. */
extern int equal_column(const Operand *operand, int position);

/* The column's Field, for an operator that makes it a column of its result. */
extern Field *shown_field(const Operand *operand, int position);

/* The operand without its hidden columns, or with loose_only without those. */
extern Operand drop_hidden(Binder *binder, Operand operand, bool loose_only);
extern void refuse_hidden(Binder *binder, const Operand *operand, int position,
						  int location) __attribute__((noreturn));

#endif /* DSQUERY_BIND_NATURAL_H */
