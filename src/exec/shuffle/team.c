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

Slot *
team_slot(Team *team)
{
	if (team->nslots_used == team->nslots)
		elog(ERROR, "dsquery ran out of shared slots");
	return &team->slots[team->nslots_used++];
}

/* What a slot holds once allocate_once() has failed. */
#define REFUSED PG_UINT64_MAX

/*
 * Zeroed memory, or POOL_NOWHERE if none can be shared.  All who ask with this
 * slot get the same answer, and nobody waits for it.
 */
PoolAddress
allocate_once(Pool *pool, Slot *slot, Size size)
{
	uint64 agreed = pg_atomic_fetch_add_u64(slot, 0);
	PoolAddress ours;

	if (agreed == 0)
	{
		ours = pool_allocate_for_all(pool, size);
		if (ours != POOL_NOWHERE)
			memset(pool_pointer(pool, ours), 0, size);
		if (pg_atomic_compare_exchange_u64(slot, &agreed,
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
