/*
 * quota.h
 *	  Ways to end work early.
 *
 * A reducer that needs only so many pairs sets a quota while they are produced.  Once
 * that is met, no process upstream claims a task or passes a row on.  But each still
 * walks the same Program and comes to every barrier.  Whatever is made of unfinished
 * work is made after the quota was met, and so goes nowhere.
 */
#ifndef DSQUERY_EXEC_SHUFFLE_QUOTA_H
#define DSQUERY_EXEC_SHUFFLE_QUOTA_H

#include "nodes/nodes.h"
#include "port/atomics.h"

typedef struct Quota
{
	pg_atomic_uint64 *count;
	uint64 needed;
	const struct Quota *outer; /* that of a later round, which ends this one too */
} Quota;

/* Takes NULL too. */
static inline bool
quota_is_met(const Quota *quota)
{
	for (; quota != NULL; quota = quota->outer)
	{
		if (pg_atomic_read_u64(quota->count) >= quota->needed)
			return true;
	}
	return false;
}

/* What the rounds downstream want of the stream that is being produced. */
typedef struct Appetite
{
	const Quota *quota; /* or NULL */

	/*
	 * If not 0, a trial hopes that so many rows of a large input will do: any of them,
	 * or the first by an index.
	 */
	int64 cut;
	bool in_order;
} Appetite;

/* A run in the leader alone, which may be given up.  See exec/trial.c. */
typedef struct Trial
{
	Cost budget;  /* what is left */
	int64 scale;  /* a cut leaves so many rows for each that is needed */
	int ncuts;	  /* inputs that were cut short, and may be missed yet */
	bool starved; /* they were */

	Quota end; /* met once it has been given up */
	pg_atomic_uint64 given_up;
} Trial;

static inline void
give_up(Trial *trial)
{
	pg_atomic_write_u64(&trial->given_up, 1);
}

/* Takes NULL too. */
static inline void
trial_spend(Trial *trial, Cost cost)
{
	if (trial && (trial->budget -= cost) < 0)
		give_up(trial);
}

#endif /* DSQUERY_EXEC_SHUFFLE_QUOTA_H */
