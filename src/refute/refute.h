/*
 * refute.h
 *	  Searches for a small database on which two queries differ.
 *
 * The aim is that of RATest (Miao, Roy and Yang, SIGMOD 2019).  Nothing is written: the
 * databases are in memory, and the queries run on the rounds, over stand-ins for their
 * tables.  The files, from the bottom up:
 *
 *	schema, constraints, value	the tables, and what they can hold
 *	database, json				rows that obey those
 *	clues, palette				values that the queries suggest
 *	present, invent, cell		databases, real and made up
 *	stand_in, ties, contest		running both queries on one
 *	search, shrink, plain		finding one, and making it easy to read
 */
#ifndef DSQUERY_REFUTE_REFUTE_H
#define DSQUERY_REFUTE_REFUTE_H

#include "judge/difference.h"
#include "rel/query.h"

typedef struct Counterexample
{
	Datum tables; /* jsonb */
	Difference difference;
} Counterexample;

/*
 * NULL if none was found in time.  It must be called in a subtransaction that will be
 * rolled back, and the caller must have the privileges to run both queries.
 */
extern Counterexample *find_counterexample(const BoundQuery *query,
										   const BoundQuery *model, double seconds,
										   uint64 seed);

#endif /* DSQUERY_REFUTE_REFUTE_H */
