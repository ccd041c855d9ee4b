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
#include "exec/shuffle/quota.h"

/* A word of shared memory that starts as 0 and serves one purpose. */
typedef pg_atomic_uint64 SharedWord;

/* What has just ended when the processes meet, in the order that a reducer has them. */
typedef enum Phase
{
	PHASE_SPOOL,	 /* a stream with several readers has been written */
	PHASE_NATIVE,	 /* the leader has written the rows of a plan that reads a stream */
	PHASE_MAP_FIRST, /* the first of two labels is mapped, and its size can be seen */
	PHASE_BLOOM,	 /* a filter has all of that label's keys */
	PHASE_MAP,		 /* all pairs have been written */
	PHASE_CENSUS,	 /* all keys that are to be counted have */
	PHASE_READ,		 /* a shuffle has been read, and one process may free it */
	PHASE_TURN,		 /* one or more iterations of a loop */
	PHASE_RUN		 /* everything; here nobody waits */
} Phase;

/* In shared memory. */
typedef struct Meeting
{
	Barrier barrier;
	pg_atomic_uint64 last_arrival; /* see check_in_step() */
} Meeting;

typedef struct Team
{
	int size;		  /* the leader and the workers launched */
	int process;	  /* 0 for the leader */
	int first;		  /* of those that work: 1 if the leader does not */
	bool elected;	  /* true in that one */
	Meeting *meeting; /* NULL for a process on its own */
	uint32 nphases;	  /* that have ended */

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
	const Quota *quota; /* once it is met, the rest are left undone */
} Tasks;

extern void meeting_init(Meeting *meeting);

/* id is that of the shuffle that the phase was about. */
extern void team_wait(Team *team, Phase phase, int id);
extern void team_finish(Team *team);

extern SharedWord *team_words(Team *team, int count);
extern SharedWord *team_word(Team *team);
extern PoolAddress allocate_once(Pool *pool, SharedWord *word, Size size);
extern bool tasks_claim(Tasks *tasks);

#endif /* DSQUERY_EXEC_SHUFFLE_TEAM_H */
