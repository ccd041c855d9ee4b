/*
 * sieve.h
 *	  Bloom filters from one label of a reducer into the mappers of another.
 *
 * If a label's pairs yield nothing on their own, those whose key the other
 * label lacks may be dropped.  A sieve does so as far upstream as the key's
 * columns can be traced, which reduces earlier rounds as a semijoin would.
 */
#ifndef DSQUERY_EXEC_SHUFFLE_SIEVE_H
#define DSQUERY_EXEC_SHUFFLE_SIEVE_H

#include "exec/shuffle/process.h"
#include "exec/vector/eval.h"

typedef struct Bloom
{
	const List *key; /* of Column */
	PoolAddress address;
	uint64 *words;
	int bits;		 /* of a word's index */
	int64 *nstopped; /* counts the rows */
} Bloom;

typedef struct Sieve
{
	const Bloom *bloom;
	List *positions; /* of the key's columns in the rows that it meets */
	bool strict;	 /* it must stay on even if it does not pay */
} Sieve;

extern Sieve *make_sieve(const Bloom *bloom, List *positions);
extern Bloom *build_bloom(Process *process, const Reducer *reducer, Shuffle *shuffle,
						  int lane);
extern void free_bloom(Process *process, Bloom *bloom);
extern Predicate *sieve_predicate(const Sieve *sieve);
extern Sink *apply_sieves(const List *sieves, Sink *next);

#endif /* DSQUERY_EXEC_SHUFFLE_SIEVE_H */
