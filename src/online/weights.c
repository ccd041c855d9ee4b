/*
 * weights.c
 *	  The weights of an estimate and of its replicates, and the margin that those give.
 *
 * Of N units, n have been drawn without replacement, so a row counts for W = N/n.  In
 * replicate r, subsample b counts for about W * (1 + sqrt(1 - n/N) * Q[r][b]), where
 * Q[r][b] is the Legendre symbol of r - b: 1, -1, or once 0.  Q's rows and columns sum
 * to 0, and Q'Q = 19 I - J.  So for a total, the replicates' mean is the estimate, and
 * their variance is just what a jackknife over the subsamples gives.
 *
 * A jackknife's replicates lie close together, and so miss a kink such as that of a
 * maximum.  These are as far from the estimate as that is from the truth.  Where a
 * formula turns noise into bias, their mean shows it.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "utils/float.h"
#include "utils/memutils.h"
#include "utils/numeric.h"

#include "online/formula.h"
#include "online/weights.h"
#include "rel/scalars.h"

/* A weight's error is then below any margin, and its products mostly fit a word. */
#define WEIGHT_SCALE 5

/*
 * Replicates have twice the estimate's variance about the truth.  A bias in proportion
 * to the noise, as a maximum of equal sums has, is then 1 / (sqrt(2) - 1) times their
 * shift.  A minimum needs more, since a sum that is too low also seems too steady.
 */
#define BIAS_PER_SHIFT 4

/* The Consts of a row: those of the columns up to the plain weight, then replicates. */
#define FIRST_REPLICATE (WEIGHT_PLAIN + 1)

static List *
make_row(int mark)
{
	List *row =
		list_make3(make_integer(mark), makeBoolConst(false, false), make_integer(0));

	while (list_length(row) < FIRST_REPLICATE + NREPLICATES)
		row =
			lappend(row, makeConst(NUMERICOID, -1, InvalidOid, -1,
								   NumericGetDatum(int64_to_numeric(1)), false, false));
	return row;
}

/* A row's one weight becomes the three of a WeightColumn. */
static Wide
widen_weights(List *rows)
{
	Wide values = {make_values(columns_of_exprs("value", linitial(rows)), rows)};
	Rel *own = keep_columns(values.rel, position_range(0, FIRST_REPLICATE));
	List *exprs = all_vars(own->columns);
	Expr *weight = llast(exprs);
	Wide wide;

	for (int i = 0; i < WEIGHT_PLAIN; i++)
		values.spreads = lappend(values.spreads, NULL);
	values.spreads = lappend(values.spreads, make_spread(FIRST_REPLICATE, NO_COLUMN));
	exprs = list_concat(exprs, list_make2(weight, cast_to(FLOAT8OID, weight)));
	wide = widen(project_onto(own, exprs), &values);
	lfirst(list_nth_cell(wide.spreads, WEIGHT_PLAIN)) = NULL;
	return wide;
}

Weights *
make_weights(bool for_whole_groups)
{
	Weights *weights = palloc0(sizeof(Weights));

	for (int mark = 0; mark < (for_whole_groups ? PIECE + NSUBSAMPLES : JOINED); mark++)
		weights->rows = lappend(weights->rows, make_row(mark));
	weights->wide = widen_weights(weights->rows);
	weights->numerics = AllocSetContextCreate(CurrentMemoryContext, "dsquery weights",
											  ALLOCSET_DEFAULT_SIZES);
	return weights;
}

/* ------------------------------------------------------------- each step */

typedef double Factors[NREPLICATES][NSUBSAMPLES];

static int
subsample_size(Draw draw, int subsample)
{
	return (draw.nread - subsample + NSUBSAMPLES - 1) / NSUBSAMPLES;
}

/* Subsamples differ in size, and yet each replicate's must stand for all units. */
static void
find_factors(Factors factors, Draw draw, double reach)
{
	int legendre[NSUBSAMPLES] = {0};

	for (int i = 1; i <= NSUBSAMPLES / 2; i++)
	{
		legendre[i * i % NSUBSAMPLES] = 1;
		legendre[NSUBSAMPLES - i * i % NSUBSAMPLES] = -1;
	}
	for (int r = 0; r < NREPLICATES; r++)
	{
		double units = 0;

		for (int b = 0; b < NSUBSAMPLES; b++)
		{
			factors[r][b] = 1 + reach * legendre[(r - b + NSUBSAMPLES) % NSUBSAMPLES];
			units += factors[r][b] * subsample_size(draw, b);
		}
		for (int b = 0; reach > 0 && b < NSUBSAMPLES; b++)
			factors[r][b] *= draw.nread / units;
	}
}

/*
 * Two pieces of a group are both found with the square of one's chance.  When they are,
 * the group takes their place, also for all the times that only one was found.
 */
static double
weight_of_mark(int mark, Draw draw)
{
	double weight = 1 / share_drawn(draw);

	if (mark < JOINED)
		return mark == CERTAIN ? 1 : weight;
	return mark < PIECE ? weight * weight : weight - weight * weight;
}

static void
set_cell(List *row, int position, Datum value)
{
	list_nth_node(Const, row, position)->constvalue = value;
}

/* A weight of 1 must leave the scale of an exact sum as it is. */
static Datum
weight_datum(double weight)
{
	if (weight == 1)
		return NumericGetDatum(int64_to_numeric(1));
	return NumericGetDatum(int64_div_fast_to_numeric(
		llround(weight * pow(10, WEIGHT_SCALE)), WEIGHT_SCALE));
}

/* A median of m values varies as 1 / (m + 2), and a subsample may have few units. */
static double
stretch_for(Draw draw)
{
	return sqrt(1 + 2 / Max((double) draw.nread / NSUBSAMPLES, 1));
}

void
set_weights(Weights *weights, Draw draw, bool shows_thin, bool spreads)
{
	double left = 1 - share_drawn(draw);
	int enough = left == 0 || shows_thin ? 0 : Min(draw.nread + 1, MIN_SUBSAMPLES);
	MemoryContext old = MemoryContextSwitchTo(weights->numerics);
	Factors factors;

	MemoryContextReset(weights->numerics);
	find_factors(factors, draw, spreads ? sqrt(left) : 0);
	for (int mark = 0; mark < list_length(weights->rows); mark++)
	{
		List *row = list_nth(weights->rows, mark);
		int subsample = mark < JOINED ? mark : (mark - JOINED) % NSUBSAMPLES;
		double weight = weight_of_mark(mark, draw);

		set_cell(row, WEIGHT_DRAWN, BoolGetDatum(spreads && mark < CERTAIN));
		set_cell(row, WEIGHT_ENOUGH, Int32GetDatum(enough));
		set_cell(row, WEIGHT_STRETCH, weight_datum(stretch_for(draw)));
		set_cell(row, WEIGHT_PLAIN, weight_datum(weight));
		for (int r = 0; r < NREPLICATES; r++)
			set_cell(
				row, FIRST_REPLICATE + r,
				weight_datum(mark == CERTAIN ? 1 : weight * factors[r][subsample]));
	}
	MemoryContextSwitchTo(old);
}

/* ---------------------------------------------------------------- margins */

double
might_be_missed(double share)
{
	return share < 1 ? log(0.05) / log1p(-share) : 0;
}

/*
 * Only the k witnesses tell of the spread, so they give the degrees of freedom.  From
 * k = 5 on, the fraction is within 1% of t^2 * k / (k - 1), for Student's t at 95%.
 *
 * Replicates know only the units that were drawn, and are alike if those are.  Units of
 * another sort, such as empty pages, might all have been missed.  So their share of the
 * estimate is added, which also keeps the margin near 95% where just a few were drawn.
 */
double
margin_of(double estimate, const double *deviations, double witnesses, Draw draw,
		  double leeway)
{
	double k = Min(witnesses, Min(draw.nread, NSUBSAMPLES));
	double missed = estimate * might_be_missed(share_drawn(draw)) / draw.nunits;
	double shift = 0;
	double spread = 0;

	if (!(witnesses >= MIN_SUBSAMPLES) || k < MIN_SUBSAMPLES)
		return get_float8_nan();
	for (int r = 0; r < NREPLICATES; r++)
		shift += deviations[r] / NREPLICATES;
	for (int r = 0; r < NREPLICATES; r++)
		spread = hypot(spread, deviations[r] - shift);
	spread *= sqrt((3.84 * (k + 0.8) / (k - 2.7) + leeway * leeway) / NREPLICATES);
	return hypot(spread + BIAS_PER_SHIFT * fabs(shift), missed);
}
