/*
 * footing.c
 *	  Judges, by how a merge's groups grow, whether its sample bears an answer.
 */
#include "postgres.h"

#include <math.h>

#include "online/course.h"

/* At this progress we stop waiting for groups that are mostly thin, or grow so fast. */
#define PATIENCE 0.1
#define MAX_POWER 0.5

/* The most slack: over scattered groups, whole ones, and whole ones as rows. */
#define MAX_MISSING 0.05
#define MAX_BROKEN 0.5
#define MAX_BROKEN_SHOWN 0.05

/* With more pairs than this for each piece, the groups do not lie together. */
#define MAX_PAIRS 0.25

/* Nor with a larger share of the rows beyond the widest fringe. */
#define MAX_CUT 0.01

static void
note_footing(Finding *finding, Footing footing)
{
	finding->footing = Max(finding->footing, footing);
}

static void
note_slack(Finding *finding, double slack, double most)
{
	finding->slack += slack;
	if (slack > most)
		note_footing(finding, FOOTING_NOT_YET);
}

/*
 * The share of the groups that one subsample alone has seen is the power of the
 * progress by which their number grows: 0 once all have been met, and 1 if each lies in
 * one unit.  At that rate, at most, it goes on to the end.
 */
static void
judge_growth(Finding *finding, double power, double share, bool is_late)
{
	note_slack(finding, power * (1 - share) / share, MAX_MISSING);
	if (is_late && power > MAX_POWER)
		note_footing(finding, FOOTING_NEVER);
}

/* If no group is thin, all have most likely been met. */
void
judge_scattered(Finding *finding, const OnlinePlan *plan, const Merge *merge,
				const double *census)
{
	Draw draw = draw_of(merge);
	bool is_late = draw.nread >= NSUBSAMPLES && share_drawn(draw) >= PATIENCE;
	bool mostly_thin = census[CENSUS_THIN] > census[CENSUS_GROUPS] / 2;

	if (draw.nread >= NSUBSAMPLES && census[CENSUS_GROUPS] > 0)
	{
		finding->mostly_thin |= mostly_thin;
		finding->mostly_thick |= !mostly_thin;
	}
	if (plan->needs_all_groups == NULL)
		return;
	if (census[CENSUS_GROUPS] == 0)
		note_footing(finding, FOOTING_NOT_YET);
	else if (merge->is_pooled)
		judge_growth(finding, census[CENSUS_LONE], share_drawn(draw), is_late);
	else if (census[CENSUS_THIN] > 0)
		note_footing(finding, mostly_thin && is_late ? FOOTING_NEVER : FOOTING_NOT_YET);
}

/*
 * Pairs do not make up for what is cut off, for a group in many pieces, or for a tail
 * that has more strays than they stand for.  That shows where groups are told apart.
 */
static bool
has_odd_pieces(const double *growth, double share)
{
	double explained =
		growth[GROWTH_PAIRS] / (share * share) + might_be_missed(share * share);

	return growth[GROWTH_CUT] > FEW_CUT || growth[GROWTH_MOST] >= MIN_SUBSAMPLES ||
		   growth[GROWTH_STRAYS] / share > explained;
}

/* If each piece had one other, a sample would have half as many pairs as chances. */
static bool
lie_together(const OnlinePlan *plan, const double *growth, double share)
{
	double pairs = growth[GROWTH_PAIRS];

	if (plan->shows_groups && pairs + growth[GROWTH_STRAYS] > 0)
		return false;
	if ((plan->shows_groups || plan->sorts_groups) && has_odd_pieces(growth, share))
		return false;
	return growth[GROWTH_CUT] <= MAX_CUT &&
		   pairs - 2 * sqrt(pairs) <= MAX_PAIRS * share * growth[GROWTH_PIECES];
}

/*
 * The weights mend groups of two pieces, and not quite those of more.  So the slack has
 * the pairs that were found, as well as those that might all have been missed: by
 * chance, or together with the few pages of the tail that have them.
 *
 * Where groups are sorted into kinds, missed pieces may all be of one.  By the
 * Cauchy-Schwarz inequality, k of them shift an estimate by at most sqrt(k) times the
 * standard error that it would have in an endless table.
 */
void
judge_together(Finding *finding, const OnlinePlan *plan, const Merge *merge,
			   const double *growth)
{
	double share = share_drawn(draw_of(merge));
	double chances = share * growth[GROWTH_PIECES];
	double unmended = growth[GROWTH_PAIRS] * (1 - share);
	double missed = Max(might_be_missed(share * share), growth[GROWTH_STRAYS] / share);

	if (!lie_together(plan, growth, share))
		note_footing(finding, FOOTING_NEVER);
	else if (chances == 0)
		note_footing(finding, FOOTING_NOT_YET);
	else
		note_slack(finding,
				   growth[GROWTH_CUT] + (unmended + missed * share * share) / chances,
				   plan->shows_groups ? MAX_BROKEN_SHOWN : MAX_BROKEN);
	if (plan->sorts_groups && share < 1)
		finding->leeway = Max(finding->leeway, sqrt(2 * missed * share / (1 - share)));
}
