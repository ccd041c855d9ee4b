/*
 * team.h
 *	  How the processes of a run keep in step.
 *
 * Every process walks the same Program in the same order, and decides only on
 * what all of them can see.  So none directs the others: they meet at the same
 * barriers, and the nth word that one asks for is the nth that each does.  Work
 * is claimed from counters, never assigned, so any number of processes will do.
 */
#ifndef DSQUERY_EXEC_SHUFFLE_TEAM_H
#define DSQUERY_EXEC_SHUFFLE_TEAM_H

#include "access/parallel.h"
#include "storage/barrier.h"

#include "exec/shuffle/pool.h"

/* A word of shared memory that starts as 0 and serves one purpose. */
typedef pg_atomic_uint64 SharedWord;

typedef struct Team
{
	int size;		  /* the leader and the workers launched */
	int process;	  /* 0 for the leader */
	bool elected;	  /* true in one process of those that work */
	Barrier *barrier; /* NULL for a process on its own */

	/* In the leader, until its workers are known to have started. */
	ParallelContext *starting;

	SharedWord *words;
	int nwords;
	int nwords_used;
} Team;

/* Pieces of work, numbered from 0, each done by whoever claims it. */
typedef struct Tasks
{
	SharedWord *claimed;
	int64 count;
	int64 current;
} Tasks;

extern void team_wait(Team *team);
extern SharedWord *team_word(Team *team);
extern PoolAddress allocate_once(Pool *pool, SharedWord *word, Size size);
extern bool tasks_claim(Tasks *tasks);

#endif /* DSQUERY_EXEC_SHUFFLE_TEAM_H */
