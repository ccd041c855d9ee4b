/*
 * algebra.c
 *	  A bound query as algebra for people to read.
 */
#include "postgres.h"

#include "deparse/deparse.h"

char *
algebra_text(const BoundQuery *query)
{
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("cannot write this query in the algebra"));
}
