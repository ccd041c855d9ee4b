/*
 * decimal.h
 *	  Values of numeric(p,s) as integers: 12.34 is 1234 at scale 2.
 *
 * All of this may decline.  NaN, a value of another scale and an overflow are
 * left to PostgreSQL's own functions, so the results are always theirs.
 */
#ifndef DSQUERY_EXEC_VECTOR_DECIMAL_H
#define DSQUERY_EXEC_VECTOR_DECIMAL_H

#include "exec/vector/batch.h"

/* Sums, differences and products of columns and constants. */
typedef struct Decimal Decimal;

extern bool numeric_to_scaled(Datum numeric, int scale, int64 *scaled);
extern Datum scaled_to_numeric(int128 scaled, int scale);

/* NULL unless the expression's scale follows from its form. */
extern Decimal *compile_decimal(const Expr *expr);
extern int decimal_scale(const Decimal *decimal);
extern Decimal *decimal_at_scale(Decimal *decimal, int scale);

/* Narrows rows to those where the expression is not NULL. */
extern int decimal_select_not_null(const Decimal *decimal, const Batch *batch,
								   int *rows, int count);

/* Fills in the values for such rows, in their order; false if any is declined. */
extern bool decimal_compute(const Decimal *decimal, const Batch *batch, const int *rows,
							int count, int64 *values);

#endif /* DSQUERY_EXEC_VECTOR_DECIMAL_H */
