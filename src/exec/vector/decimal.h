/*
 * decimal.h
 *	  Numerics as integers: 12.34 is 1234 at scale 2.
 *
 * NaN, the infinities and what has too many digits are declined, and left to
 * PostgreSQL's own functions.
 */
#ifndef DSQUERY_EXEC_VECTOR_DECIMAL_H
#define DSQUERY_EXEC_VECTOR_DECIMAL_H

#include "exec/vector/batch.h"

/* As many digits as always fit an int64, and so the largest scale. */
#define DECIMAL_DIGITS 18

/* The largest display scale of numeric's short form. */
#define MAX_SHOWN 63

/* numeric counts in digits of base 10000. */
#define BASE_DIGITS 4

typedef struct Decimal
{
	int64 word;
	int scale;
	int shown; /* the display scale */
} Decimal;

extern const int64 powers_of_ten[DECIMAL_DIGITS + 1];

/* At the given scale, or at a larger one if the value needs that. */
extern bool numeric_to_decimal(Datum numeric, int scale, Decimal *decimal);

/* The same for these rows, at a scale that serves all.  Returns that, or else -1. */
extern int numerics_to_decimals(const Datum *numerics, const int *rows, int count,
								Datum *words, uint8 *shown);

/* The value must have no digits beyond those that are shown. */
extern Datum decimal_to_numeric(int128 value, int scale, int shown);

/* Enough for any that decimals_to_numerics() writes. */
typedef union NumericRoom
{
	uint16 halves[8];
	uint64 words[2];
} NumericRoom;

/*
 * Writes numerics as a tuple has them, each somewhere in its room.  No word's magnitude
 * is above largest, which is at most 1 above the limit for the scale.
 */
extern void decimals_to_numerics(const int64 *words, int count, int scale,
								 uint64 largest, NumericRoom *rooms, Datum *numerics);
extern int64 max_rendered_decimal(int scale);

#endif /* DSQUERY_EXEC_VECTOR_DECIMAL_H */
