/*
 * winnow.c
 *	  A scan's quals and sieves, over the slabs of a stripe.
 *
 * For each stripe, each check finds the quickest way that its slab allows:
 *
 * - A comparison with a constant is a range of codes.  The slab's least and greatest
 *   may settle it for all rows.  Otherwise it is tested first, in vector instructions.
 *   It calls nothing and cannot fail, so it may pass the quals before it.
 * - A qual on one column with few codes is evaluated once for each code, and only when
 *   a row that has passed the earlier quals has that code.
 * - Any other check is given its columns, decoded for the rows that are left.
 *
 * Quals keep their order, which row security depends on.  Sieves move to where they are
 * seen to save most.
 */
#include "postgres.h"

#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "utils/memutils.h"

#include "exec/scan/winnow.h"
#include "exec/vector/bound.h"
#include "exec/vector/simd.h"
#include "machine/cost.h"

/* For a row, in the time that it takes to test a bit of a sieve. */
#define VERDICT_PRICE 0.5
#define BLOOM_PRICE 2.5
#define DECODING_PRICE 1.0

/* A check's record is halved at so many rows, as a table's parts may differ. */
#define RECORD_ROWS (4 * WINDOW_ROWS)

typedef struct Check
{
	Predicate *predicate;
	List *positions;
	const Sieve *sieve; /* NULL for a qual */
	Bound *bound;		/* or NULL */
	bool is_pure;		/* does one column's value decide it? */
	double price;
	double tried;
	double passed;

	/* For the stripe in hand. */
	bool has_range; /* outside which no row passes */
	WordRange range;
	bool is_settled; /* by that */
	bool has_verdicts;
	uint8 *verdicts; /* by code */
} Check;

struct Winnower
{
	const HeapScan *scan;
	List *checks;
	Decoder **decoders; /* by position */
	Batch *batch;

	const Slab **slabs;
	int64 visit;
	bool is_ruled_out; /* by a qual, for all its rows */

	uint8 flags[WINDOW_ROWS];
	int rows[WINDOW_ROWS];
};

/* ---------------------------------------------------------------- preparing */

static Check *
make_qual_check(const Outlet *outlet, Expr *qual, bool may_be_early)
{
	Check *check = palloc0(sizeof(Check));

	check->predicate = compile_conditions(outlet->columns, list_make1(qual));
	check->positions = position_list(expr_positions(list_make1(qual)));
	check->bound = may_be_early ? qual_as_bound(qual) : NULL;
	check->is_pure = list_length(check->positions) == 1 &&
					 !contain_volatile_functions((Node *) qual);
	check->price =
		DECODING_PRICE + expr_cost(qual).batched / Max(BATCHED_OPERATOR, 1e-9);
	return check;
}

/*
 * Whether a policy is evaluated at all may show.  So where rows are hidden, a bound
 * passes other quals only if PostgreSQL would let it.
 */
static List *
make_qual_checks(const Outlet *outlet)
{
	const HeapScan *scan = outlet->scan;
	bool is_volatile = contain_volatile_functions((Node *) scan->quals);
	bool is_harmless = true; /* to pass those before it */
	List *checks = NIL;
	ListCell *lc;

	foreach(lc, scan->quals)
	{
		Check *check = make_qual_check(
			outlet, lfirst(lc),
			!is_volatile && (is_harmless || !contain_leaked_vars(lfirst(lc))));

		is_harmless &= scan->hides_nothing || check->bound != NULL;
		checks = lappend(checks, check);
	}
	return checks;
}

static Check *
make_sieve_check(const Sieve *sieve)
{
	Check *check = palloc0(sizeof(Check));

	check->predicate = sieve_predicate(sieve);
	check->positions = sieve->positions;
	check->sieve = sieve;
	check->price = sieve->keys->is_bitmap ? 1 : BLOOM_PRICE;
	return check;
}

/*
 * What a sieve stops is counted, so it must not see a row that is hidden from the user.
 */
Winnower *
make_winnower(const Outlet *outlet)
{
	const HeapScan *scan = outlet->scan;
	Winnower *winnower = palloc(sizeof(Winnower));
	List *sieves = NIL;
	ListCell *lc;

	foreach(lc, outlet->sieves)
		sieves = lappend(sieves, make_sieve_check(lfirst(lc)));
	winnower->scan = scan;
	winnower->checks = list_concat(make_qual_checks(outlet), sieves);
	winnower->decoders = palloc0(sizeof(Decoder *) * list_length(scan->attnums));
	winnower->batch = make_view(list_length(scan->attnums));
	winnower->visit = 0;
	return winnower;
}

static const Slab *
first_slab(const Winnower *winnower, const Check *check)
{
	return winnower->slabs[linitial_int(check->positions)];
}

static void
prepare_sieve(const Winnower *winnower, Check *check)
{
	const KeySet *keys = check->sieve->keys;
	const Slab *slab = first_slab(winnower, check);

	check->range =
		(WordRange){keys->range.least, (int64) (keys->range.least + keys->range.span)};
	check->has_range = keys->has_range && winnower->scan->hides_nothing &&
					   !(keys->has_null && slab->has_nulls) &&
					   slab_overlap(slab, check->range) != OVERLAP_ALL;
}

static void
prepare_verdicts(const Winnower *winnower, Check *check)
{
	int ncodes = check->is_pure ? slab_count_codes(first_slab(winnower, check)) : 0;

	check->has_verdicts = ncodes > 0;
	if (ncodes == 0)
		return;
	if (check->verdicts == NULL)
		check->verdicts =
			MemoryContextAlloc(GetMemoryChunkContext(check), MAX_ENTRIES + 1);
	memset(check->verdicts, VERDICT_UNKNOWN, ncodes);
}

static void
prepare_qual(Winnower *winnower, Check *check)
{
	const Slab *slab = check->bound ? first_slab(winnower, check) : NULL;
	Overlap overlap;

	check->has_range = false;
	check->is_settled =
		slab && (slab->form == SLAB_WORDS || slab->form == SLAB_DECIMALS);
	if (!check->is_settled)
	{
		prepare_verdicts(winnower, check);
		return;
	}
	check->range = bound_range(check->bound, slab->scale);
	overlap = slab_overlap(slab, check->range);
	check->has_range = overlap == OVERLAP_SOME;
	winnower->is_ruled_out |= overlap == OVERLAP_NONE;
}

void
winnow_stripe(Winnower *winnower, const StripeView *stripe)
{
	ListCell *lc;

	if (stripe->visit == winnower->visit)
		return;
	winnower->visit = stripe->visit;
	winnower->slabs = stripe->slabs;
	winnower->is_ruled_out = false;
	foreach(lc, winnower->checks)
	{
		Check *check = lfirst(lc);

		if (check->sieve)
			prepare_sieve(winnower, check);
		else
			prepare_qual(winnower, check);
	}
}

/* ------------------------------------------------------------------ ranges */

VECTORISED static int
count_flags(const uint8 *flags, int nrows)
{
	uint16 count = 0;

	StaticAssertStmt(WINDOW_ROWS <= PG_UINT16_MAX, "a window's rows must be countable");
	for (int i = 0; i < nrows; i++)
		count += flags[i];
	return count;
}

/* Returns how many flags are left. */
static int
flag_range(Winnower *winnower, const Check *check, int first, int nrows, int count)
{
	const Slab *slab = first_slab(winnower, check);
	int left = 0;

	if (slab_overlap(slab, check->range) != OVERLAP_NONE)
	{
		slab_flag_range(slab, check->range, first, nrows, winnower->flags);
		left = count_flags(winnower->flags, nrows);
	}
	if (check->sieve)
		check->sieve->keys->counters->sieved += count - left;
	return left;
}

static int
select_in_ranges(Winnower *winnower, int first, int nrows)
{
	int count = nrows;
	ListCell *lc;

	memset(winnower->flags, true, nrows);
	foreach(lc, winnower->checks)
		if (((Check *) lfirst(lc))->has_range && count > 0)
			count = flag_range(winnower, lfirst(lc), first, nrows, count);
	return count > 0 ? select_flagged(winnower->flags, first, nrows, winnower->rows)
					 : 0;
}

/* ------------------------------------------------------------------- checks */

const Batch *
decode_rows(Winnower *winnower, const List *positions, const int *rows, int count)
{
	ListCell *lc;

	foreach(lc, positions)
	{
		int position = lfirst_int(lc);

		if (winnower->decoders[position] == NULL)
			winnower->decoders[position] =
				make_decoder(GetMemoryChunkContext(winnower));
		winnower->batch->columns[position] = slab_decode(
			winnower->decoders[position], winnower->slabs[position], rows, count);
	}
	winnower->batch->nrows = count;
	return winnower->batch;
}

/* Lists the places in rows of those that pass. */
static int
evaluate(Winnower *winnower, const Check *check, const int *rows, int count,
		 int *places)
{
	select_all(places, count);
	return check->predicate->select(
		check->predicate, decode_rows(winnower, check->positions, rows, count), places,
		count);
}

/* Evaluates the check for the first row of each code that has no verdict. */
static void
learn_verdicts(Winnower *winnower, Check *check, const int *rows, int count)
{
	uint64 codes[BATCH_ROWS];
	int firsts[BATCH_ROWS];
	int places[BATCH_ROWS];
	int nfirsts = 0;

	slab_codes(first_slab(winnower, check), rows, count, codes);
	for (int i = 0; i < count; i++)
	{
		if (check->verdicts[codes[i]] != VERDICT_UNKNOWN)
			continue;
		check->verdicts[codes[i]] = VERDICT_FALSE;
		codes[nfirsts] = codes[i];
		firsts[nfirsts++] = rows[i];
	}
	count = evaluate(winnower, check, firsts, nfirsts, places);
	for (int i = 0; i < count; i++)
		check->verdicts[codes[places[i]]] = VERDICT_TRUE;
}

/* Of at most a batch of rows.  passed may be rows, or lie before those. */
static int
check_rows(Winnower *winnower, Check *check, const int *rows, int count, int *passed)
{
	int own[BATCH_ROWS];
	int kept;

	CHECK_FOR_INTERRUPTS();
	if (!check->has_verdicts)
	{
		kept = evaluate(winnower, check, rows, count, own);
		for (int i = 0; i < kept; i++)
			passed[i] = rows[own[i]];
		return kept;
	}
	while ((kept = slab_select_codes(first_slab(winnower, check), check->verdicts, rows,
									 count, own)) < 0)
		learn_verdicts(winnower, check, rows, count);
	memcpy(passed, own, sizeof(int) * kept);
	return kept;
}

static int
run_check(Winnower *winnower, Check *check, int count)
{
	int *rows = winnower->rows;
	double fading = check->tried > RECORD_ROWS ? 0.5 : 1;
	int kept = 0;

	for (int done = 0; done < count; done += BATCH_ROWS)
		kept += check_rows(winnower, check, rows + done, Min(count - done, BATCH_ROWS),
						   rows + kept);
	check->tried = check->tried * fading + count;
	check->passed = check->passed * fading + kept;
	return kept;
}

/* The rows that it stops, for what it costs. */
static double
merit(const Check *check)
{
	return (check->tried - check->passed) / (check->tried + 1) /
		   (check->has_verdicts ? VERDICT_PRICE : check->price);
}

/* A sieve changes places with a neighbour that has more merit, or no work. */
static void
reorder_checks(const Winnower *winnower)
{
	for (int i = 1; i < list_length(winnower->checks); i++)
	{
		ListCell *cell = list_nth_cell(winnower->checks, i - 1);
		Check *first = lfirst(cell);
		Check *second = lfirst(cell + 1);
		bool may_swap =
			first->sieve || (second->sieve && winnower->scan->hides_nothing);

		if (may_swap &&
			(first->is_settled || second->is_settled || merit(second) > merit(first)))
		{
			lfirst(cell) = second;
			lfirst(cell + 1) = first;
		}
	}
}

int
winnow(Winnower *winnower, int first, int nrows, const int **rows)
{
	int count = winnower->is_ruled_out ? 0 : select_in_ranges(winnower, first, nrows);
	ListCell *lc;

	foreach(lc, winnower->checks)
		if (!((Check *) lfirst(lc))->is_settled && count > 0)
			count = run_check(winnower, lfirst(lc), count);
	reorder_checks(winnower);
	*rows = winnower->rows;
	return count;
}
