/*
 * team.c
 *	  How the processes of a run keep in step.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/wait_event.h"

#include "exec/shuffle/team.h"

/*
 * A launched worker may never start, and would be awaited for ever.  The leader
 * makes sure only now, since it has had work of its own to do meanwhile.
 */
void
team_wait(Team *team)
{
	if (team->starting)
		WaitForParallelWorkersToAttach(team->starting);
	team->starting = NULL;
	if (team->barrier)
		BarrierArriveAndWait(team->barrier, PG_WAIT_EXTENSION);
}

SharedWord *
team_word(Team *team)
{
	if (team->nwords_used == team->nwords)
		elog(ERROR, "dsquery ran out of shared words");
	return &team->words[team->nwords_used++];
}

/* What a word holds once allocate_once() has failed. */
#define REFUSED PG_UINT64_MAX

/*
 * Zeroed memory, or POOL_NOWHERE if none can be shared.  All who ask with this
 * word get the same answer, and nobody waits for it.
 */
PoolAddress
allocate_once(Pool *pool, SharedWord *word, Size size)
{
	uint64 agreed = pg_atomic_fetch_add_u64(word, 0);
	PoolAddress ours;

	if (agreed == 0)
	{
		ours = pool_allocate_for_all(pool, size);
		if (ours != POOL_NOWHERE)
			memset(pool_pointer(pool, ours), 0, size);
		if (pg_atomic_compare_exchange_u64(word, &agreed,
										   ours != POOL_NOWHERE ? ours : REFUSED))
			return ours;
		if (ours != POOL_NOWHERE)
			pool_free(pool, ours, size);
	}
	return agreed == REFUSED ? POOL_NOWHERE : agreed;
}

/* Sets tasks->current, unless all are taken. */
bool
tasks_claim(Tasks *tasks)
{
	CHECK_FOR_INTERRUPTS();
	tasks->current = (int64) pg_atomic_fetch_add_u64(tasks->claimed, 1);
	return tasks->current < tasks->count;
}
