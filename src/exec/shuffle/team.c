/*
 * team.c
 *	  How the processes of a run keep in step.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "miscadmin.h"
#include "utils/wait_event.h"

#include "exec/shuffle/team.h"

static const char *const phase_names[] = {
	[PHASE_SPOOL] = "spool", [PHASE_NATIVE] = "native", [PHASE_MAP_FIRST] = "map first",
	[PHASE_BLOOM] = "bloom", [PHASE_MAP] = "map",		[PHASE_CENSUS] = "census",
	[PHASE_READ] = "read",	 [PHASE_TURN] = "turn",		[PHASE_RUN] = "run"};

void
meeting_init(Meeting *meeting)
{
	BarrierInit(&meeting->barrier, 0);
	pg_atomic_init_u64(&meeting->last_arrival, 0);
}

/*
 * Processes that had decided differently would read one another's memory amiss, or
 * wait for ever.  So each compares its place in the run with that of the one before it.
 * Nobody comes to a meeting until all have come to the last, so that compares them all.
 */
static void
check_in_step(const Team *team, Phase phase, int id)
{
	int place[] = {phase, id, team->nwords_used};
	uint64 ours = (uint64) team->nphases << 32 |
				  hash_bytes((unsigned char *) place, sizeof(place));
	uint64 theirs = pg_atomic_exchange_u64(&team->meeting->last_arrival, ours);

	if (theirs >> 32 == team->nphases && theirs != ours)
		elog(ERROR, "process %d is out of step after phase \"%s\" of shuffle %d",
			 team->process, phase_names[phase], id);
}

static void
end_phase(Team *team, Phase phase, int id)
{
	team->nphases++;
	if (team->meeting)
		check_in_step(team, phase, id);
}

/*
 * A launched worker may never start, and would be awaited for ever.  The leader
 * makes sure only now, since it has had work of its own to do meanwhile.
 */
void
team_wait(Team *team, Phase phase, int id)
{
	end_phase(team, phase, id);
	if (team->starting)
		WaitForParallelWorkersToAttach(team->starting);
	team->starting = NULL;
	if (team->meeting)
		BarrierArriveAndWait(&team->meeting->barrier, PG_WAIT_EXTENSION);
}

void
team_finish(Team *team)
{
	end_phase(team, PHASE_RUN, -1);
}

SharedWord *
team_words(Team *team, int count)
{
	if (team->nwords_used + count > team->nwords)
		elog(ERROR, "dsquery ran out of shared words");
	team->nwords_used += count;
	return &team->words[team->nwords_used - count];
}

SharedWord *
team_word(Team *team)
{
	return team_words(team, 1);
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

/* Sets tasks->current, unless all are taken or none is wanted. */
bool
tasks_claim(Tasks *tasks)
{
	CHECK_FOR_INTERRUPTS();
	if (quota_is_met(tasks->quota))
		return false;
	tasks->current = (int64) pg_atomic_fetch_add_u64(tasks->claimed, 1);
	return tasks->current < tasks->count;
}
