/*
 * turns.c
 *	  Runs a loop's large iterations in all processes, and its small ones in one.
 *
 * Together, each process owns the rows whose keys hash to it, and an iteration ends
 * with an exchange.  Alone, the elected process owns all, and runs any number of
 * iterations while the others wait.  Either is a turn, after which all meet.
 *
 * To change over, all rows that the loop has had must move.  So that waits until going
 * on as before has cost as much.
 */
#include "postgres.h"

#include "port/pg_bitutils.h"

#include "exec/keep/ledger.h"
#include "exec/looping.h"

/* So many fresh rows are likely to make much work. */
#define MANY_ROWS (MUCH_WORK / 4)

/* An iteration's barriers cost as much as moving so many rows. */
#define ROWS_PER_MEETING 2048

/* The rows that a sender's ledger must take in for each that it sends on. */
#define MIN_GAIN 1.5

/* What the processes add up when they meet. */
typedef enum Figure
{
	FIGURE_FRESH,
	FIGURE_KEPT, /* the rows that would have to move */
	FIGURE_WORK,
	FIGURE_ITERATIONS,
	FIGURE_SATED,	  /* not 0 if a process has seen the quota met */
	FIGURE_RESTLESS,  /* not 0 if the one that was alone wants a change */
	FIGURE_IMPATIENT, /* its impatient_stages(); no other has looked anything up */
	NUMBER_OF_FIGURES
} Figure;

typedef struct Turns
{
	Looping *looping;
	Team *team;
	bool may_share;
	bool together;
	int64 regret; /* in rows: what a change would have saved of late */

	int first_word;
	int64 number;
	SharedWord *figures; /* of this turn */
	int64 totals[NUMBER_OF_FIGURES];

	Shuffle *exchange; /* NULL until it is needed */
	Sink *writer;

	/* For a set: what this process has sent lately, and need not send again. */
	Sink sender;
	Ledger *sent;
	int64 noffered;
	bool has_quit;
} Turns;

/* ---------------------------------------------------------------- meetings */

/*
 * The next turn's words were last read before the last meeting, and nobody will touch
 * them before the next.
 */
static void
begin_turn(Turns *turns)
{
	Team *team = turns->team;
	int count = words_per_turn(turns->looping->loop);
	SharedWord *banks = &team->words[turns->first_word];
	int bank = (int) (turns->number++ % LOOP_BANKS);

	for (int i = 0; team->elected && i < count; i++)
		pg_atomic_write_u64(&banks[(bank + 1) % LOOP_BANKS * count + i], 0);
	team->nwords_used = turns->first_word + bank * count;
	turns->figures = team_words(team, NUMBER_OF_FIGURES);
}

static int64
rows_kept(const Looping *looping)
{
	return looping->archive || circuit_history(looping->circuit)
			   ? looping->nadded
			   : looping->fresh->nrows;
}

static void
end_turn(Turns *turns, int64 work, bool is_restless)
{
	Looping *looping = turns->looping;
	int64 own[NUMBER_OF_FIGURES] = {
		[FIGURE_FRESH] = looping->fresh->nrows,
		[FIGURE_KEPT] = rows_kept(looping),
		[FIGURE_WORK] = work,
		[FIGURE_ITERATIONS] = turns->team->elected ? looping->iteration + 1 : 0,
		[FIGURE_SATED] = quota_is_met(looping->quota),
		[FIGURE_RESTLESS] = is_restless,
		[FIGURE_IMPATIENT] = impatient_stages(looping->circuit)};

	for (int i = 0; i < NUMBER_OF_FIGURES; i++)
		pg_atomic_fetch_add_u64(&turns->figures[i], own[i]);
	team_wait(turns->team, PHASE_TURN, looping->start->spec.id);
	for (int i = 0; i < NUMBER_OF_FIGURES; i++)
		turns->totals[i] = (int64) pg_atomic_read_u64(&turns->figures[i]);
	looping->iteration = turns->totals[FIGURE_ITERATIONS] - 1;
}

/* Counts an iteration for or against the present way.  Is it time for the other? */
static bool
regrets(Turns *turns, int64 work, int64 nfresh, int64 nkept)
{
	bool is_large = work >= MUCH_WORK || nfresh >= MANY_ROWS;

	if (is_large == turns->together)
		turns->regret = 0;
	else
		turns->regret += is_large ? work + nfresh : ROWS_PER_MEETING;
	return turns->regret > 0 && turns->regret >= nkept;
}

/* ------------------------------------------------------------ the exchange */

static int
count_working(const Team *team)
{
	return team->size - team->first;
}

static void
send_news(Sink *sink, const Batch *batch)
{
	Turns *turns = sink_owner(Turns, sender, sink);
	Ledger *sent = turns->sent;

	sink_put(turns->has_quit ? turns->writer : &sent->sink, batch);
	turns->noffered += batch->nrows;
	if (ledger_bytes(sent) <= turns->looping->process->allowance.table_limit)
		return;
	turns->has_quit = (double) turns->noffered < MIN_GAIN * table_size(sent->table);
	turns->noffered = 0;
	ledger_report(sent, turns->writer);
	ledger_reset(sent);
}

/* Partitions are dealt out in turn, and so must be several times the processes. */
static void
open_exchange(Turns *turns)
{
	Looping *looping = turns->looping;
	int nworking = count_working(turns->team);
	int bits = (int) pg_ceil_log2_32(nworking) + (pg_popcount32(nworking) > 1 ? 2 : 0);

	turns->exchange =
		open_loop_shuffle(looping, LOOP_EXCHANGE, looping->stream->columns,
						  Min(bits, looping->process->allowance.max_partition_bits));
	if (looping->archive)
		turns->sent = make_ledger(looping->stream);
	turns->writer =
		open_writer(turns->exchange, 0, turns->sent ? turns->sent->table->shape : NULL);
}

/* Has all processes read their own rows.  A barrier must follow, then a clearing. */
static void
receive(const Turns *turns, Sink *sink)
{
	const Team *team = turns->team;
	int nowners = turns->together ? count_working(team) : 1;

	flush_writer(turns->writer);
	await_shuffle(turns->looping->process, turns->exchange, PHASE_MAP);
	for (int i = 0; i < turns->exchange->npartitions; i++)
	{
		Part part = shuffle_part(turns->exchange, i);

		if (i % nowners != team->process - team->first)
			continue;
		part_read(&part, 0, sink);
		part_release(&part);
	}
}

static void
move_to_owners(const Turns *turns, Pile *pile)
{
	pile_read(pile, turns->writer);
	pile_clear(pile);
	receive(turns, &pile->sink);
	await_shuffle(turns->looping->process, turns->exchange, PHASE_READ);
	shuffle_clear(turns->exchange);
}

/* A history has all that the archive has, but for the fresh rows. */
static void
move_archive(const Turns *turns, const Pile *history)
{
	Looping *looping = turns->looping;
	Archive *archive = looping->archive;

	if (history == NULL)
		archive_read(archive, &looping->next->sink);
	archive_clear(archive);
	if (history == NULL)
		move_to_owners(turns, looping->next);
	pile_read(history ? history : looping->next, archive_sink(archive));
	pile_read(looping->fresh, archive_sink(archive));
	archive_settle(archive, NULL);
	pile_clear(looping->next);
}

static void
change_over(Turns *turns)
{
	Looping *looping = turns->looping;
	Pile *history = circuit_history(looping->circuit);

	turns->together = !turns->together;
	turns->regret = 0;
	if (turns->exchange == NULL)
		open_exchange(turns);
	if (looping->iteration < 0)
		return;
	move_to_owners(turns, looping->fresh);
	if (history)
	{
		move_to_owners(turns, history);
		replay_history(looping->circuit);
	}
	if (looping->archive)
		move_archive(turns, history);
}

/* ------------------------------------------------------------------- turns */

/* These return whether to change over. */
static bool
take_turn_together(Turns *turns)
{
	Looping *looping = turns->looping;
	const int64 *totals = turns->totals;
	int64 work = 0;

	turns->has_quit = false;
	looping->detour = turns->sent ? &turns->sender : turns->writer;
	if (looping->iteration < 0)
		read_together(looping->process, looping->start, 0, looping->made);
	else
		work = run_circuit(looping->circuit, looping->fresh, true);
	looping->detour = NULL;
	if (turns->sent)
		ledger_report(turns->sent, turns->writer);
	receive(turns, loop_intake(looping));
	end_iteration(looping);
	looping->counters->shared += looping->iteration > 0;
	end_turn(turns, work, false);
	shuffle_clear(turns->exchange);
	return regrets(turns, totals[FIGURE_WORK], totals[FIGURE_FRESH],
				   totals[FIGURE_KEPT]);
}

/* Until the loop is over, or lookups have cost too much, or the others should help. */
static bool
iterate_while_content(Turns *turns)
{
	Looping *looping = turns->looping;
	Part start = shuffle_whole(looping->start);
	bool looks_up = circuit_looks_up(looping->circuit);

	if (looping->iteration < 0)
	{
		part_read(&start, 0, looping->made);
		end_iteration(looping);
	}
	while (loop_goes_on(looping, looping->fresh->nrows) &&
		   !quota_is_met(looping->quota))
	{
		int64 work = iterate_alone(looping);

		if (looks_up ? impatient_stages(looping->circuit) != 0
					 : turns->may_share && regrets(turns, work, looping->fresh->nrows,
												   rows_kept(looping)))
			return true;
	}
	return false;
}

static bool
take_turn_alone(Turns *turns)
{
	bool is_restless = false;

	if (turns->team->elected)
		is_restless = iterate_while_content(turns);
	end_turn(turns, 0, is_restless);
	return turns->totals[FIGURE_RESTLESS] > 0;
}

/* The team's words come from a bank meanwhile. */
static bool
take_turn(Turns *turns)
{
	int nwords_used = turns->team->nwords_used;
	bool changes;

	begin_turn(turns);
	changes = turns->together ? take_turn_together(turns) : take_turn_alone(turns);
	turns->team->nwords_used = nwords_used;
	return changes;
}

/* Rows of different owners reach the result in any order. */
static bool
may_share(const Looping *looping)
{
	const Process *process = looping->process;

	return count_working(&process->team) > 1 &&
		   !is_ordered_origin(process->program, looping->stream);
}

void
run_in_turns(Looping *looping)
{
	Team *team = &looping->process->team;
	Part start = shuffle_whole(looping->start);
	Turns turns = {.looping = looping,
				   .team = team,
				   .may_share = may_share(looping),
				   .first_word = team->nwords_used,
				   .sender = {send_news}};
	bool changes = turns.may_share && part_total(&start).rows >= MANY_ROWS &&
				   !circuit_looks_up(looping->circuit);

	team_words(team, LOOP_BANKS * words_per_turn(looping->loop));
	do
	{
		if (turns.totals[FIGURE_IMPATIENT] != 0)
			load_stages(looping->circuit, turns.totals[FIGURE_IMPATIENT]);
		else if (changes)
			change_over(&turns);
		changes = take_turn(&turns);
	} while (turns.totals[FIGURE_SATED] == 0 &&
			 loop_goes_on(looping, turns.totals[FIGURE_FRESH]));
	if (turns.exchange)
		end_shuffle(looping->process, turns.exchange);
}
