/*
 * location.c
 *	  Points an error at a place in a query's text.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"

#include "machine/location.h"

int
query_errposition(const char *source, int location)
{
	if (location < 0)
		return 0;
	internalerrquery(source);
	return internalerrposition(pg_mbstrlen_with_len(source, location) + 1);
}
