/*
 * contest.c
 *	  Runs two queries on a database in memory, and says whether they differ.
 *
 * Nearly always they agree, and digests of their answers show that cheaply.  Otherwise
 * the judge of ds_compare decides.  A difference counts only if chance has no say in
 * either answer: see ties.c.  For that check the rows are also put in reverse.
 */
#include "postgres.h"

#include <time.h>

#include "common/hashfn.h"
#include "miscadmin.h"

#include "judge/attempt.h"
#include "refute/contest.h"
#include "refute/stand_in.h"

/* A recursion that takes longer has probably met a cycle, and would never end. */
#define LOOP_MS 40
#define LOOP_MS_PER_ROW 0.1

typedef struct Match
{
	Contest *contest;
	const List *rows;
	Outcome outcome; /* OUTCOME_FAILED until both have answered */
} Match;

/* ----------------------------------------------------------------- answers */

/* A tuplestore never forgets a reader, so each match has new ones. */
static void
fill_stand_ins(const Schema *schema, const List *rows, bool in_reverse)
{
	int count = list_length(rows);
	ListCell *lc;

	foreach(lc, schema->stand_ins)
		((EphemeralNamedRelation) lfirst(lc))->reldata =
			tuplestore_begin_heap(false, false, maintenance_work_mem);
	for (int i = 0; i < count; i++)
	{
		const Row *row = list_nth(rows, in_reverse ? count - 1 - i : i);

		if (row->table->stand_in)
			tuplestore_putvalues(row->table->stand_in->reldata, row->table->desc,
								 row->values, row->nulls);
	}
}

static void
end_stand_ins(const Schema *schema)
{
	ListCell *lc;

	foreach(lc, schema->stand_ins)
		tuplestore_end(((EphemeralNamedRelation) lfirst(lc))->reldata);
}

static Answer
empty_answer(const Program *program)
{
	List *columns = program_columns(program);

	return (Answer){columns, tuplestore_begin_heap(false, false, work_mem),
					list_length(columns)};
}

static Answer
answer_of(const Contest *contest, Program *program)
{
	Answer answer = empty_answer(program);
	ListCell *lc;

	program->stand_ins = contest->schema->stand_ins;

	/* A run that ended in an error has left its leaves open. */
	foreach(lc, program->streams)
		if (((Stream *) lfirst(lc))->leaf)
			((Stream *) lfirst(lc))->leaf->started = NULL;
	store_rows_of(run_program(program, &(RunOptions){0}), program, answer.rows);
	return answer;
}

static uint64
digest_of_row(TupleTableSlot *slot, const List *columns)
{
	uint64 digest = 1;

	slot_getallattrs(slot);
	for (int i = 0; i < list_length(columns); i++)
	{
		char *text = slot->tts_isnull[i]
						 ? pstrdup("")
						 : datum_text(column_at(columns, i)->type, slot->tts_values[i]);

		digest = hash_bytes_extended((unsigned char *) text, (int) strlen(text),
									 digest + slot->tts_isnull[i]);
		pfree(text);
	}
	return digest;
}

/* The same for answers that print the same rows, in any order. */
static uint64
digest_of(const Answer *answer)
{
	TupleTableSlot *slot =
		MakeSingleTupleTableSlot(columns_tupdesc(answer->columns), &TTSOpsMinimalTuple);
	uint64 digest = 0;

	while (tuplestore_gettupleslot(answer->rows, true, false, slot))
	{
		CHECK_FOR_INTERRUPTS();
		digest += digest_of_row(slot, answer->columns);
	}
	ExecDropSingleTupleTableSlot(slot);
	tuplestore_rescan(answer->rows);
	return digest;
}

/* ----------------------------------------------------------------- matches */

static bool
is_also_given_by(const Contest *contest, const Answer *answer, uint64 digest,
				 Program *program, const Bitmapset *rounded)
{
	Answer other = answer_of(contest, program);
	bool is_same = digest_of(&other) == digest ||
				   compare_answers(rounded, answer, &other).samples == NIL;

	tuplestore_end(other.rows);
	return is_same;
}

static bool
is_only_answer(const Contest *contest, const Contestant *contestant,
			   const Answer *answer, uint64 digest)
{
	bool is_same = is_also_given_by(contest, answer, digest, contestant->programs[1],
									contest->rounded);

	for (int i = 0; is_same && i < list_length(contestant->probes); i += 2)
	{
		Answer picked = answer_of(contest, list_nth(contestant->probes, i));

		is_same = is_also_given_by(contest, &picked, digest_of(&picked),
								   list_nth(contestant->probes, i + 1), NULL);
		tuplestore_end(picked.rows);
	}
	return is_same;
}

static bool
differ_for_certain(Contest *contest, const List *rows, const Answer *answers,
				   const uint64 *digests)
{
	const Contestant *contestants = contest->contestants;
	int ncertain = 0;

	if (digests[0] == digests[1] && contest->on_empty.mismatch == NULL)
		return false;
	contest->difference = compare_answers(contest->rounded, &answers[0], &answers[1]);
	if (contest->difference.samples == NIL)
		return false;
	end_stand_ins(contest->schema);
	fill_stand_ins(contest->schema, rows, true);
	for (int i = 0; i < 2; i++)
	{
		if (!is_only_answer(contest, &contestants[i], &answers[i], digests[i]))
			continue;

		/* Too few rows are wrong, whichever they are. */
		if (tuplestore_tuple_count(answers[i].rows) > contestants[1 - i].most_rows)
			return true;
		ncertain++;
	}
	return ncertain == 2;
}

static void
play(void *argument)
{
	Match *match = argument;
	Contest *contest = match->contest;
	Contestant *contestants = contest->contestants;
	Answer answers[2];
	uint64 digests[2];

	contest->nrows = 0;
	fill_stand_ins(contest->schema, match->rows, false);
	for (int i = 0; i < 2; i++)
	{
		answers[i] = answer_of(contest, contestants[i].programs[0]);
		digests[i] = digest_of(&answers[i]);
		contest->nrows += tuplestore_tuple_count(answers[i].rows);
		if (match->rows == NIL)
			contestants[i].blank = digests[i];
	}
	match->outcome =
		digests[0] == contestants[0].blank && digests[1] == contestants[1].blank
			? OUTCOME_BLANK
			: OUTCOME_LIVELY;
	if (differ_for_certain(contest, match->rows, answers, digests))
		match->outcome = OUTCOME_DIFFERENT;
	tuplestore_end(answers[0].rows);
	tuplestore_end(answers[1].rows);
	end_stand_ins(contest->schema);
}

/* Was it cut short only because a busy machine kept us waiting? */
static bool
was_starved(const ErrorData *error, clock_t start, double ms)
{
	return error && error->sqlerrcode == ERRCODE_QUERY_CANCELED &&
		   (double) (clock() - start) * 1000 / CLOCKS_PER_SEC < ms / 2;
}

/* One that was starved gets twice the time, or a cycle would take all of the search. */
Outcome
try_database(Contest *contest, const List *rows, double deadline)
{
	Match match = {contest, rows};
	double ms = contest->has_loops
					? contest->loop_ms + LOOP_MS_PER_ROW * list_length(rows)
					: deadline - clock_ms();
	double allowed = ms;
	clock_t start;

	do
	{
		start = clock();
		contest->error =
			attempt_within(Min(allowed, deadline - clock_ms()), play, &match);
		allowed *= 2;
	} while (was_starved(contest->error, start, ms) && clock_ms() < deadline);

	/* What fails after that only leaves a difference uncertain. */
	if (match.outcome != OUTCOME_FAILED)
		contest->error = NULL;
	return match.outcome;
}

bool
seemed_endless(const Contest *contest)
{
	return contest->has_loops && contest->error &&
		   contest->error->sqlerrcode == ERRCODE_QUERY_CANCELED;
}

Outcome
try_patiently(Contest *contest, const List *rows, double deadline)
{
	double usual = contest->loop_ms;
	double start = clock_ms();
	Outcome outcome;

	contest->loop_ms = deadline - start;
	outcome = try_database(contest, rows, deadline);
	contest->loop_ms = usual;
	if (outcome != OUTCOME_FAILED)
		contest->loop_ms =
			Max(usual, 4 * (clock_ms() - start) - LOOP_MS_PER_ROW * list_length(rows));
	return outcome;
}

/* ------------------------------------------------------------- preparation */

static Contestant
make_contestant(Schema *schema, const BoundQuery *query)
{
	Program *first = plan_over_stand_ins(schema, with_ties_broken(query, false));
	Contestant contestant = {{first, first}, .most_rows = most_rows(query)};
	ListCell *lc;

	if (query->root)
		contestant.programs[1] =
			plan_over_stand_ins(schema, with_ties_broken(query, true));
	foreach(lc, tie_probes(query))
		contestant.probes =
			lappend(contestant.probes, plan_over_stand_ins(schema, lfirst(lc)));
	return contestant;
}

/* One that is left to PostgreSQL, or is in a view, shows only in a plan. */
static bool
has_loops(const Program *program)
{
	ListCell *lc, *subplan;

	foreach(lc, program->streams)
	{
		const Leaf *leaf = ((Stream *) lfirst(lc))->leaf;

		foreach(subplan, leaf ? leaf->plan->subplans : NIL)
			if (lfirst(subplan) && IsA(lfirst(subplan), RecursiveUnion))
				return true;
	}
	return program->loops != NIL;
}

Contest *
make_contest(Schema *schema, const BoundQuery *query, const BoundQuery *model)
{
	Contest *contest = palloc0(sizeof(Contest));
	const BoundQuery *queries[] = {query, model};
	Answer answers[2];

	contest->schema = schema;
	contest->loop_ms = LOOP_MS;
	for (int i = 0; i < 2; i++)
	{
		Contestant contestant = make_contestant(schema, queries[i]);

		contest->contestants[i] = contestant;
		contest->rounded = bms_union(contest->rounded, rounded_columns(queries[i]));
		contest->has_loops |= has_loops(contestant.programs[0]);
		answers[i] = empty_answer(contestant.programs[0]);
	}
	contest->on_empty = compare_answers(contest->rounded, &answers[0], &answers[1]);
	return contest;
}
