/*
 * contest.h
 *	  Two queries, ready to be run against each other on any database in memory.
 */
#ifndef DSQUERY_REFUTE_CONTEST_H
#define DSQUERY_REFUTE_CONTEST_H

#include "exec/shuffle/process.h"
#include "judge/difference.h"
#include "refute/database.h"
#include "rel/query.h"

/* Each says more than the one before. */
typedef enum Outcome
{
	OUTCOME_FAILED, /* an error, or no time left */
	OUTCOME_BLANK,	/* both answer as they do on the empty database */
	OUTCOME_LIVELY, /* not so, and yet no difference that is certain */
	OUTCOME_DIFFERENT
} Outcome;

typedef struct Contestant
{
	Program *programs[2]; /* with ties broken upwards, and downwards */
	List *probes;		  /* of Program: see tie_probes() */
	int64 most_rows;
	uint64 blank; /* the digest of its answer on the empty database */
} Contestant;

typedef struct Contest
{
	Schema *schema;
	Contestant contestants[2]; /* the query, and the model */
	Bitmapset *rounded;
	bool has_loops;
	double loop_ms;		 /* what a try may then take, besides some time for each row */
	Difference on_empty; /* says whether the columns can be compared at all */

	/* Of the last trial, in the memory context that was current then. */
	int64 nrows; /* of both answers */
	Difference difference;
	ErrorData *error;
} Contest;

/* contest.c.  Adds their tables to the schema. */
extern Contest *make_contest(Schema *schema, const BoundQuery *query,
							 const BoundQuery *model);

/* contest.c.  A deadline is a time by clock_ms(). */
extern Outcome try_database(Contest *contest, const List *rows, double deadline);

/*
 * contest.c.  For one that is not made up: however long its loops take, others may too.
 */
extern Outcome try_patiently(Contest *contest, const List *rows, double deadline);

/*
 * shrink.c.  Drops rows for as long as the outcome stays as good, or gets better.  It
 * becomes OUTCOME_FAILED if the deadline comes first.
 */
extern List *shrink_database(Contest *contest, List *rows, Outcome *outcome,
							 double deadline);

/* Was the last try cut short, in what may be a recursion? */
extern bool seemed_endless(const Contest *contest);

#endif /* DSQUERY_REFUTE_CONTEST_H */
