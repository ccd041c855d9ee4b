/*
 * identity.h
 *	  The types whose equal values have the same bytes.
 */
#ifndef DSQUERY_MACHINE_IDENTITY_H
#define DSQUERY_MACHINE_IDENTITY_H

#include "machine/column.h"

typedef enum Equality
{
	EQUALITY_WORD,	   /* the same bits, passed by value */
	EQUALITY_BYTES,	   /* the same bytes, passed by reference */
	EQUALITY_PADDED,   /* the same bytes, but for trailing blanks */
	EQUALITY_FUNCTION, /* what the type's own functions say */
	EQUALITY_NONE
} Equality;

extern Equality type_equality(Oid type, Oid collation);

/* Are equal values alike in every way, unlike 1.0 and 1.00? */
extern bool type_is_exact(Oid type, int32 typmod, Oid collation);
extern bool column_is_exact(const Column *column);

/* True of InvalidOid too. */
extern bool collation_is_deterministic(Oid collation);

#endif /* DSQUERY_MACHINE_IDENTITY_H */
