/*
 * trial.c
 *	  Runs a Program in the leader alone, in the hope that it has little to do.
 *
 * How much a run must read is known only once its sieves have their keys, and starting
 * workers takes longer than a few lookups do.  So the leader begins alone, with a
 * budget in proportion to that time, and begins anew with workers if it meets more
 * work.
 *
 * Where a few rows are all that is wanted, a trial also cuts large inputs short, if
 * that can only cost rows.  Their keys are then few, and are looked up in the other
 * inputs, much as in a nested loop under a LIMIT.  If too few rows come of it, the next
 * trial cuts later.
 */
#include "postgres.h"

#include "exec/driver.h"
#include "exec/scan/leaf.h"
#include "machine/cost.h"
#include "machine/origin.h"

/*
 * In starts of workers.  A worker must map each page that it touches, and so pays only
 * for several times that much work.  Where more is expected, a trial only catches the
 * runs that turn out tiny.
 */
#define WORTH_WORKERS 8
#define LONG_TRIAL 12
#define SHORT_TRIAL 0.25

/* An input that is so many times its estimate shows that to be worthless. */
#define SURPRISE 16

#define FIRST_SCALE 4
#define SCALE_STEP 16

/* Trials that may end early can spend this part of what all the scans would cost. */
#define EARLY_END_SHARE (1.0 / 16)

/* Makes it a team of one, with no workers planned. */
void
prepare_alone(Process *leader)
{
	Team *team = &leader->team;

	leader->allowance.nworkers = 0;
	team->size = 1;
	team->elected = true;
	team->words = palloc(sizeof(SharedWord) * team->nwords);
	for (int i = 0; i < team->nwords; i++)
		pg_atomic_init_u64(&team->words[i], 0);
	for (int id = 0; id < list_length(leader->program->streams); id++)
		leader->sources[id].by_leader = false;
	leader->small_directories = palloc0(small_directories_size(leader));
	process_create_pools(leader, palloc(sizeof(PoolShared) * NUMBER_OF_POOLS), NULL);
}

/* Leaves the result in its spool. */
void
run_alone(Process *leader)
{
	prepare_alone(leader);
	process_work(leader);
}

static bool
may_end_early(const Process *leader)
{
	ListCell *lc;

	if (!may_take(leader, SHORTCUT_STOPPED_EARLY))
		return false;
	foreach(lc, leader->program->streams)
	{
		const Leaf *leaf = ((Stream *) lfirst(lc))->leaf;

		if (leaf && leaf->ends != NIL && !leaf->ends_suffice)
			return true;
	}
	foreach(lc, leader->program->reducers)
	{
		const Reducer *reducer = lfirst(lc);

		for (int label = 0; label < list_length(reducer->labels); label++)
			if (label_takes_any_few(reducer, label))
				return true;
	}
	return false;
}

/* Would nothing show, or cost much, if the start of the run were made twice? */
static bool
is_repeatable(const Process *leader)
{
	ListCell *lc;

	foreach(lc, leader->program->streams)
	{
		const Stream *stream = lfirst(lc);

		if (stream->kind == STREAM_KEPT ||
			(stream->leaf && !leader->sources[stream->id].is_repeatable))
			return false;
	}
	return is_repeatable_expr((Node *) program_expressions(leader->program, false));
}

/* Filters and projections are part of the work on the rows that they are given. */
Cost
passing_cost(const Stream *stream, double rows)
{
	return stream_origin(stream) == stream ? shuffle_cost((Traffic){rows}) : 0;
}

static Cost
budget_without_workers(const Process *leader)
{
	Cost start = workers_cost();

	if (leader->allowance.nworkers == 0)
		return 0;
	return start *
		   (hoped_cost(leader) < start * WORTH_WORKERS ? LONG_TRIAL : SHORT_TRIAL);
}

static Cost
choose_budget(const Process *leader)
{
	Cost budget = budget_without_workers(leader);
	Cost all = 0;

	if (!may_end_early(leader))
		return budget;
	for (int id = 0; id < list_length(leader->program->streams); id++)
		all += leader->sources[id].cost;
	return Max(Max(budget, workers_cost()), all * EARLY_END_SHARE);
}

/* A long trial for want of workers rests on the estimates, and falls with them. */
void
note_surprise(Process *process, double factor)
{
	if (process->trial && factor > SURPRISE && !may_end_early(process))
		give_up(process->trial);
}

/* A process like the leader that has done the whole run, or NULL. */
static Process *
attempt(const Process *leader, Trial *trial)
{
	MemoryContext outer = begin_pipeline();
	Process *process = make_process(leader->program, &leader->options);

	for (int id = 0; id < list_length(leader->program->streams); id++)
		set_source(process, id, &leader->sources[id]);
	process->allowance = leader->allowance;
	process->trial = trial;
	process->appetite.quota = &trial->end;
	trial->end = (Quota){.count = &trial->given_up, .needed = 1};
	trial->ncuts = 0;
	trial->starved = false;
	pg_atomic_init_u64(&trial->given_up, 0);
	run_alone(process);
	if (quota_is_met(&trial->end))
	{
		process_release(process);
		end_pipeline(outer);
		return NULL;
	}
	process->trial = NULL;
	process->appetite.quota = NULL;
	process->context = outer;
	MemoryContextSwitchTo(outer);
	return process;
}

/*
 * The process that has the result in its spool, or NULL if the run is yet to be made.
 */
Process *
run_trials(const Process *leader)
{
	Trial trial = {.budget = choose_budget(leader), .scale = FIRST_SCALE};
	Process *done = NULL;

	if (!takes_shortcuts(leader) || trial.budget <= 0 || !is_repeatable(leader))
		return NULL;
	while ((done = attempt(leader, &trial)) == NULL && trial.starved &&
		   trial.budget > 0)
		trial.scale *= SCALE_STEP;
	return done;
}
