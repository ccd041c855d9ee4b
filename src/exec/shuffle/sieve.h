/*
 * sieve.h
 *	  The keys of one label of a reducer, at work in the mappers of another.
 *
 * If a label's pairs yield nothing on their own, those whose key the other
 * label lacks may be dropped.  A sieve does so as far upstream as the key's
 * columns can be traced, which reduces earlier rounds as a semijoin would.
 */
#ifndef DSQUERY_EXEC_SHUFFLE_SIEVE_H
#define DSQUERY_EXEC_SHUFFLE_SIEVE_H

#include "exec/shuffle/keyset.h"
#include "exec/vector/eval.h"

/* More on one stream would cost more than they stop. */
#define MAX_SIEVES 8

typedef struct Sieve
{
	KeySet *keys;
	List *positions;	/* of the key's columns in the rows that it meets */
	bool strict;		/* it must stop whatever it may have stopped upstream */
	bool wants_witness; /* one row for each key is as good as all */
} Sieve;

extern Sieve *make_sieve(KeySet *keys, List *positions);
extern Predicate *sieve_predicate(const Sieve *sieve);

/*
 * As a strict sieve at these positions would, but uncounted.  The set must have words.
 */
extern int select_keys_in(KeySet *keys, List *positions, const Batch *batch, int *rows,
						  int count);
extern Sink *apply_sieves(const List *sieves, Sink *next);

#endif /* DSQUERY_EXEC_SHUFFLE_SIEVE_H */
