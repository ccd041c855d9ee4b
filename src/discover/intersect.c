/*
 * intersect.c
 *	  SINDY's last step: intersects, for each column, the sets that it is in.
 *
 * The paper sends a copy of each set to each of its members, which costs the square of
 * its size.  Here a set stays in one place, and each member strikes from its own list
 * of candidates those that are not in it.  The lists soon shrink to what will be
 * reported.  When they take too much memory all the same, the later half of the members
 * wait for another pass over the sets.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "utils/memutils.h"

#include "discover/sindy.h"

/* With less, dense columns would need thousands of passes. */
#define MIN_LIST_MEMORY ((Size) 16 * 1024 * 1024)

#define SMALL_SET 128

/* A column that may include a dependent. */
typedef struct Candidate
{
	int32 member;
	int32 nmissing;
} Candidate;

/* What the innermost loop needs of a Member. */
typedef struct Offer
{
	uint64 signature;
	int32 member;
} Offer;

typedef struct Dependent
{
	int64 nseen;		   /* of its values */
	Candidate *candidates; /* by ascending member */
	int ncandidates;
	int room;
} Dependent;

typedef struct Pass
{
	Comparison *comparison;
	int first; /* it is for the members from first to end */
	int end;
	Dependent *dependents; /* by member */
	Size nbytes;		   /* of their candidates */
	MemoryContext memory;

	/* Of the set at hand: who is in it, and those of them that may be referenced. */
	bool *in_set;
	Offer *offers;
	int noffers;

	Candidate *merged; /* room for all members */
} Pass;

static void
set_candidates(Pass *pass, Dependent *dependent, const Candidate *candidates, int count)
{
	Candidate *old = dependent->candidates;
	Size size = sizeof(Candidate) * count;

	dependent->candidates =
		count ? memcpy(MemoryContextAlloc(pass->memory, size), candidates, size) : NULL;
	pass->nbytes += size - sizeof(Candidate) * dependent->room;
	dependent->ncandidates = dependent->room = count;
	if (old)
		pfree(old);
}

/* Written without a branch, which dense sets would make a matter of chance. */
static void
strike_absent(Pass *pass, Dependent *dependent, int64 nvalues, int tolerance)
{
	Candidate *candidates = dependent->candidates;
	const bool *in_set = pass->in_set;
	int total = dependent->ncandidates;
	int count = 0;

	for (int i = 0; i < total; i++)
	{
		int32 member = candidates[i].member;
		int64 nmissing = candidates[i].nmissing + nvalues * !in_set[member];

		candidates[count] = (Candidate){member, (int32) nmissing};
		count += nmissing <= tolerance;
	}
	dependent->ncandidates = count;
	if (count < dependent->room / 8)
		set_candidates(pass, dependent, candidates, count);
}

/* Each bit that it lacks is at least one value. */
static inline bool
may_include(const Offer *offer, uint64 signature, int tolerance)
{
	uint64 lacking = signature & ~offer->signature;

	return lacking == 0 || (tolerance > 0 && pg_popcount64(lacking) <= tolerance);
}

/* A newcomer lacks all the values that were seen before. */
static void
admit_newcomers(Pass *pass, Dependent *dependent, uint64 signature, int tolerance)
{
	const Candidate *old = dependent->candidates;
	const Offer *end = pass->offers + pass->noffers;
	Candidate *merged = pass->merged;
	int nold = dependent->ncandidates;
	int next = 0;
	int count = 0;

	for (const Offer *offer = pass->offers; offer < end; offer++)
	{
		if (!may_include(offer, signature, tolerance))
			continue;
		while (next < nold && old[next].member < offer->member)
			merged[count++] = old[next++];
		if (next == nold || old[next].member != offer->member)
			merged[count++] = (Candidate){offer->member, (int32) dependent->nseen};
	}
	while (next < nold)
		merged[count++] = old[next++];
	if (count > nold)
		set_candidates(pass, dependent, merged, count);
}

static void
intersect_with_set(Pass *pass, int position, int64 nvalues)
{
	const Member *member = &pass->comparison->members[position];
	Dependent *dependent = &pass->dependents[position];

	if (!member->is_dependent)
		return;
	strike_absent(pass, dependent, nvalues, member->tolerance);
	if (dependent->nseen <= member->tolerance)
		admit_newcomers(pass, dependent, member->signature, member->tolerance);
	dependent->nseen += nvalues;
}

static void
postpone_half(Pass *pass)
{
	int middle = (pass->first + pass->end + 1) / 2;

	for (; pass->end > middle; pass->end--)
	{
		set_candidates(pass, &pass->dependents[pass->end - 1], NULL, 0);
		pass->dependents[pass->end - 1].nseen = 0;
	}
}

static void
take_set(Pass *pass, const ColumnSet *set)
{
	pass->noffers = 0;
	for (int i = 0; i < set->size; i++)
	{
		const Member *member = &pass->comparison->members[set->members[i]];

		pass->in_set[set->members[i]] = true;
		if (member->is_referenced)
			pass->offers[pass->noffers++] = (Offer){member->signature, set->members[i]};
	}
	for (int i = 0; i < set->size && set->members[i] < pass->end; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (set->members[i] >= pass->first)
			intersect_with_set(pass, set->members[i], set->nvalues);
		if (pass->nbytes > Max((Size) work_mem * 1024, MIN_LIST_MEMORY))
			postpone_half(pass);
	}
	for (int i = 0; i < set->size; i++)
		pass->in_set[set->members[i]] = false;
}

/* Small sets go first, since they leave their members few candidates. */
static void
take_sets(Pass *pass)
{
	Comparison *comparison = pass->comparison;
	ColumnSet set;

	for (int done = 0, most = SMALL_SET; done < comparison->largest_set;
		 done = most, most *= 4)
	{
		run_rewind(comparison->sets);
		while (next_set(comparison, &set))
			if (set.size > done && set.size <= most)
				take_set(pass, &set);
	}
}

static void
report_pass(Pass *pass, InclusionCallback report, void *argument)
{
	const Member *members = pass->comparison->members;

	for (int position = pass->first; position < pass->end; position++)
	{
		Dependent *dependent = &pass->dependents[position];

		CHECK_FOR_INTERRUPTS();
		for (int i = 0; i < dependent->ncandidates; i++)
			if (dependent->candidates[i].member != position)
				report(&members[position], &members[dependent->candidates[i].member],
					   dependent->candidates[i].nmissing, argument);
		set_candidates(pass, dependent, NULL, 0);
	}
}

static Pass *
make_pass(Comparison *comparison)
{
	MemoryContext memory = AllocSetContextCreate(
		CurrentMemoryContext, "dsquery candidates", ALLOCSET_DEFAULT_SIZES);
	MemoryContext old = MemoryContextSwitchTo(memory);
	int count = comparison->nmembers;
	Pass *pass = palloc(sizeof(Pass));

	*pass = (Pass){.comparison = comparison,
				   .dependents = palloc0(sizeof(Dependent) * count),
				   .memory = memory,
				   .in_set = palloc0(sizeof(bool) * count),
				   .offers = palloc(sizeof(Offer) * count),
				   .merged = palloc(sizeof(Candidate) * count)};
	MemoryContextSwitchTo(old);
	return pass;
}

void
report_inclusions(Comparison *comparison, InclusionCallback report, void *argument)
{
	Pass *pass = make_pass(comparison);
	int width = comparison->nmembers;

	for (; pass->first < comparison->nmembers; pass->first = pass->end)
	{
		pass->end = Min(pass->first + width, comparison->nmembers);
		take_sets(pass);
		report_pass(pass, report, argument);
		width = (pass->end - pass->first) * 5 / 4 + 1;
	}
	MemoryContextDelete(pass->memory);
}
