/*
 * shrink.c
 *	  Drops the rows of a database that an outcome does not need.
 *
 * This is delta debugging (Zeller and Hildebrandt, 2002): ever shorter runs of rows are
 * left out, each with all that refers to it.  A query need not be monotone, so a row
 * that was needed may become needless, and single rows are tried until none can go.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "refute/contest.h"

typedef struct Shrinking
{
	Contest *contest;
	List *rows;
	Outcome outcome;
	double deadline;
	MemoryContext scratch;
} Shrinking;

/* Rows before the run may go too, and so it says how many of those stay. */
static bool
try_without(Shrinking *shrinking, int *first, int count)
{
	MemoryContext caller = MemoryContextSwitchTo(shrinking->scratch);
	List *rows = shrinking->rows;
	List *fewer;
	Outcome outcome;
	int before = 0;

	MemoryContextReset(shrinking->scratch);
	for (int i = *first; i < Min(*first + count, list_length(rows)); i++)
		((Row *) list_nth(rows, i))->is_gone = true;
	fewer = remaining_rows(rows);
	outcome = try_database(shrinking->contest, fewer, shrinking->deadline);
	MemoryContextSwitchTo(caller);
	if (outcome < shrinking->outcome)
		return false;
	for (int i = 0; i < *first && before < list_length(fewer); i++)
		before += list_nth(rows, i) == list_nth(fewer, before);
	*first = before;
	shrinking->outcome = outcome;
	shrinking->rows = list_copy(fewer);
	list_free(rows);
	return true;
}

static bool
drop_runs(Shrinking *shrinking, int length)
{
	int before = list_length(shrinking->rows);
	int first = 0;

	while (first < list_length(shrinking->rows) && clock_ms() < shrinking->deadline)
		if (!try_without(shrinking, &first, length))
			first += length;
	return list_length(shrinking->rows) < before;
}

List *
shrink_database(Contest *contest, List *rows, Outcome *outcome, double deadline)
{
	Shrinking shrinking = {contest, list_copy(rows), *outcome, deadline,
						   AllocSetContextCreate(CurrentMemoryContext, "shrinking",
												 ALLOCSET_DEFAULT_SIZES)};

	for (int length = list_length(rows); length > 1;
		 length = Min(length, list_length(shrinking.rows)) / 2)
		drop_runs(&shrinking, length);
	while (drop_runs(&shrinking, 1))
		;
	MemoryContextDelete(shrinking.scratch);
	*outcome = clock_ms() < deadline ? shrinking.outcome : OUTCOME_FAILED;
	return shrinking.rows;
}
