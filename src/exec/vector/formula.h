/*
 * formula.h
 *	  The compiler of scalar expressions to loops over batches.
 *
 * Filters, projections and aggregates each compile their expressions to Formulas.
 *
 * Our loops raise no errors and know no rare values.  One that meets an overflow, a
 * division by zero, a NaN or a toasted string declines the batch, and PostgreSQL's
 * evaluator then does the whole formula for its rows.  So the errors are PostgreSQL's
 * own.  Since that repeats work, a volatile formula has no loops at all.
 */
#ifndef DSQUERY_EXEC_VECTOR_FORMULA_H
#define DSQUERY_EXEC_VECTOR_FORMULA_H

#include "exec/vector/batch.h"

/* In place of a number of rows. */
#define DECLINED (-1)

/* What the formulas over the same batches share. */
typedef struct Evaluator Evaluator;

typedef struct Formula Formula;

/*
 * An expression's values.  Row r has words[r & mask], which serves a constant too.
 *
 * A word is a Datum as a Vector has it, or else a decimal: a numeric's value
 * times 10^scale.  Its display scale, shown[r & shown_mask], may be more or less.
 */
typedef struct Values
{
	const Datum *words;
	int mask;
	int scale;
	const uint8 *shown;
	int shown_mask;

	/* Where those may point.  The arrays are allocated when they are first written. */
	MemoryContext memory;
	Datum *own_words;
	uint8 *own_shown;
	Datum own_constant;
	uint8 own_constant_shown;
} Values;

static inline int64
word_at(const Values *values, int row)
{
	return (int64) values->words[row & values->mask];
}

static inline int
shown_at(const Values *values, int row)
{
	return values->shown[row & values->shown_mask];
}

extern Evaluator *make_evaluator(const List *columns);

/* Must follow each batch.  It frees what the batch's values point to. */
extern void evaluator_end_batch(Evaluator *evaluator);

extern Values empty_values(const Evaluator *evaluator);
extern void free_values(Values *values);

/* as_decimal is for a numeric, whose words are otherwise Datums. */
extern Formula *compile_formula(Evaluator *evaluator, Expr *expr, bool as_decimal);

/*
 * These narrow rows, which are in ascending order: to those where it is true, and to
 * those where it is not NULL.  Only a type that is passed by reference is DECLINED.
 */
extern int formula_select(Formula *formula, const Batch *batch, int *rows, int count);
extern int formula_compute(Formula *formula, const Batch *batch, int *rows, int count,
						   Values *values);

/* Fills in all the batch's rows, unless that is declined. */
extern bool formula_fill(Formula *formula, const Batch *batch, Vector *vector);

/* By PostgreSQL's evaluator.  The value is in any form, and lasts until the next. */
extern NullableDatum formula_interpret(Formula *formula, const Batch *batch, int row);

/* filter.c.  A list of Formulas, each for the rows that passed those before it. */
extern List *compile_conjuncts(Evaluator *evaluator, const List *conditions);
extern int select_by_conjuncts(const List *formulas, const Batch *batch, int *rows,
							   int count);

/* arithmetic.c.  From float4 to float8. */
extern void widen_floats(Values *values, const int *rows, int count);

/* numeric.c.  To a scale no smaller than they have.  After false they are garbage. */
extern bool rescale_values(Values *values, int scale, const int *rows, int count);

#endif /* DSQUERY_EXEC_VECTOR_FORMULA_H */
