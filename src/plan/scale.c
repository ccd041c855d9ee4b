/*
 * scale.c
 *	  Estimates a grouping, and its margins, from the parts read so far.
 *
 * The state has partial aggregates for each group and subsample.  Of N units, n
 * have been drawn without replacement, and subsample b has n_b of them and the total
 * y_b.  The whole is estimated as N/n * sum(y_b), with the variance
 *
 *		N^2 * (1 - n/N) / n * (sum(y_b^2 / n_b) - sum(y_b)^2 / n) / (subsamples - 1).
 *
 * An average is a ratio y/x, and has the variance of the total of y - ratio * x,
 * divided by the square of x's total.  Rows of one page count together throughout.
 *
 * That variance knows only the units that were drawn, and is 0 if they are all alike.
 * With a chance of 5%, as many as m = ln 0.05 / ln (1 - n/N) units of another sort,
 * such as empty pages, are all missed.  So m/N of the estimate is added to the margin,
 * in quadrature.  That also keeps it near 95% where just a few of them were drawn.
 *
 * Only groups that have been met get a row, and one that lies on few pages is met by
 * luck: its total, scaled, would be up to N/n times too high.  Such a group is thin.
 */
#include "postgres.h"

#include <math.h>

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/fmgrprotos.h"
#include "utils/lsyscache.h"
#include "utils/numeric.h"

#include "bind/bind.h"
#include "optimize/planner.h"
#include "machine/shape.h"
#include "plan/online.h"

/* A group that fewer subsamples have seen is thin. */
#define MIN_SUBSAMPLES 5

#define IDEMPOTENT " min max bool_and bool_or every bit_and bit_or "

/* Is it built in, and one of the names, each of which has a blank on both sides? */
bool
aggregate_is_among(const Aggref *call, const char *names)
{
	return call->aggfnoid < FirstGenbkiObjectId &&
		   strstr(names, psprintf(" %s ", get_func_name(call->aggfnoid))) != NULL;
}

/* Does it pick or gather values, so that its result so far is a part of the truth? */
bool
aggregate_only_collects(const Aggref *call)
{
	if (call->aggfnoid >= FirstGenbkiObjectId)
		return OidIsValid(aggregate_sortop(call->aggfnoid));
	return aggregate_is_among(call, IDEMPOTENT "any_value ") ||
		   strstr(get_func_name(call->aggfnoid), "agg") != NULL;
}

/* Does it grow with the number of rows?  A user's own may. */
bool
aggregate_is_scaled(const Aggref *call)
{
	if (call->aggfnoid >= FirstGenbkiObjectId)
		return !aggregate_only_collects(call);
	return aggregate_is_among(
		call, " count sum regr_count regr_sxx regr_sxy regr_syy rank dense_rank ");
}

bool
aggregate_has_partials(const Aggref *call)
{
	return aggregate_is_among(call, IDEMPOTENT) ||
		   (aggregate_is_among(call, " count sum regr_count avg ") &&
			call->aggdistinct == NIL && call->aggtype != INTERVALOID &&
			call->aggtype != MONEYOID);
}

Rel *
make_kept(List **state, List *columns, bool is_set, double rows)
{
	Rel *rel = make_rel(REL_KEPT, NIL, columns);

	*as_kept(rel) = (RelKept){state, is_set, rows};
	return rel;
}

/* ----------------------------------------------------------------- weights */

/*
 * For each subsample: N/n; 1/n_b; 1 if it was drawn; 1/n; the margin's factor; m/N; how
 * many subsamples must have seen a group for its totals to be shown.
 */
Rel *
make_weights(void)
{
	StringInfoData text;

	initStringInfo(&text);
	appendStringInfoString(
		&text, "{subsample, weight, per_unit, drawn, per_read, factor, missed, enough");
	for (int subsample = 0; subsample <= CERTAIN; subsample++)
		appendStringInfo(&text, "\n%d, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0", subsample);
	return only_input(bind_template(psprintf("%s}", text.data), NIL)->root);
}

static void
set_cell(List *row, int position, double value)
{
	list_nth_node(Const, row, position)->constvalue =
		DirectFunctionCall1(float8_numeric, Float8GetDatum(value));
}

/* Changes the constants in place, for the programs that were planned with them. */
void
set_weights(Rel *weights, int nread, int nunits)
{
	int nsubsamples = Min(nread, NSUBSAMPLES);
	bool whole = nread == nunits;
	double missed = whole ? 0 : log(0.05) / log1p(-(double) nread / nunits) / nunits;
	double factor = 0;

	if (!whole)
		factor = nunits * sqrt((1 - (double) nread / nunits) / nread / nsubsamples);
	for (int subsample = 0; subsample <= CERTAIN; subsample++)
	{
		List *row = list_nth(as_values(weights)->rows, subsample);
		int size = subsample == CERTAIN
					   ? 0
					   : (nread - subsample + NSUBSAMPLES - 1) / NSUBSAMPLES;

		set_cell(row, 1, size > 0 ? (double) nunits / nread : 1);
		set_cell(row, 2, size > 0 ? 1.0 / size : 0);
		set_cell(row, 3, size > 0);
		set_cell(row, 4, 1.0 / Max(nread, 1));
		set_cell(row, 5, factor);
		set_cell(row, 6, missed);
		set_cell(row, 7, whole ? 0 : Min(nsubsamples + 1, MIN_SUBSAMPLES));
	}
}

/* ---------------------------------------------------------------- partials */

/* Another aggregate of the same rows.  In the text, [1] is the call's argument. */
static Aggref *
call_instead(const Aggref *call, const char *text)
{
	Expr *argument = linitial_node(TargetEntry, call->args)->expr;
	Rel *input = make_values(list_make1(column_of_expr("value", argument)), NIL);
	Rel *grouping =
		bind_template(psprintf("\\gamma_{%s}($1)", text), list_make1(input))->root;
	Aggref *other = substitute_columns(linitial(as_group(grouping)->aggregates),
									   list_make1(argument));

	other->aggfilter = call->aggfilter;
	return other;
}

/* Returns the partial's name. */
static char *
add_partial(Rel *partial, Aggref *call)
{
	char *name = psprintf("p%d", list_length(as_group(partial)->aggregates));

	as_group(partial)->aggregates = lappend(as_group(partial)->aggregates, call);
	partial->columns = lappend(partial->columns, column_of_expr(name, (Expr *) call));
	return name;
}

/* The texts of the templates, as they grow. */
typedef struct Texts
{
	StringInfo merged;
	StringInfo estimates;
	StringInfo margins;
	StringInfo thin;
} Texts;

static char *
add_total(Rel *partial, Aggref *call, Texts *texts)
{
	char *name = add_partial(partial, call);

	appendStringInfo(texts->merged, ", sum(%s)::%s", name,
					 format_type_be(call->aggtype));
	appendStringInfo(texts->thin, " or count(%s) between 1 and %d", name,
					 MIN_SUBSAMPLES - 1);
	return name;
}

static char *
weighted(const char *total, Oid type)
{
	bool is_float = type == FLOAT4OID || type == FLOAT8OID;

	return psprintf("sum(%s * %s)", total, is_float ? "weight::float8" : "weight");
}

/* The sum of products about their means.  The square of a float8 may not fit one. */
static char *
covariation(const char *a, const char *b)
{
	return psprintf(
		"(sum(%1$s::numeric * %2$s::numeric * per_unit) - "
		"sum(%1$s::numeric * drawn) * sum(%2$s::numeric * drawn) * max(per_read))",
		a, b);
}

/* The operator ^ would round a small number's square to 0. */
static char *
squared(const char *number)
{
	return psprintf("(%1$s::numeric * %1$s::numeric)", number);
}

/*
 * Only the k subsamples that have a witness other than 0 tell of the spread, so they
 * give the degrees of freedom.  From k = 5 on, the fraction is within 1% of t^2 * k /
 * (k - 1), for Student's t at 95%.  The margin is NULL below that, and is never 0.
 */
static void
add_margin(Texts *texts, const char *estimate, const char *witness,
		   const char *variation, const char *divisor)
{
	char *k = psprintf("count(*) filter (where drawn > 0 and %s <> 0)", witness);
	char *sampled =
		psprintf("3.84 * (%s + 0.8) / (%s - 2.7) * %s * greatest(%s, 0) / %s", k, k,
				 squared("max(factor)"), variation, squared(divisor));
	char *missed = psprintf("%s * %s", squared("max(missed)"), squared(estimate));

	appendStringInfo(texts->margins,
					 ", case when %s >= %d then "
					 "nullif(nullif(sqrt(%s + %s), 0), 'NaN')::float8 end",
					 k, MIN_SUBSAMPLES, sampled, missed);
}

static void
scale_total(Rel *partial, Aggref *call, Texts *texts)
{
	char *y = add_total(partial, call, texts);
	char *whole = weighted(y, call->aggtype);

	if (call->aggtype == NUMERICOID)
		whole = psprintf("round(%s, coalesce(scale(sum(%s)), 0))", whole, y);
	else if (!aggregate_is_among(call, " sum "))
		whole = psprintf("coalesce(%s, 0)", whole);
	add_margin(texts, whole, y, covariation(y, y), "1");
	if (list_length(as_group(partial)->groups) > 1)
		whole = psprintf("case when count(%s) >= max(enough) then %s end", y, whole);
	appendStringInfo(texts->estimates, ", (%s)::%s", whole,
					 format_type_be(call->aggtype));
}

static void
scale_average(Rel *partial, const Aggref *call, Texts *texts)
{
	Aggref *sum = call_instead(call, call->aggtype == FLOAT8OID ? "sum([1]::float8)"
																: "sum([1])");
	char *y = add_total(partial, sum, texts);
	char *x = add_total(partial, call_instead(call, "count([1])"), texts);
	char *count = psprintf("nullif(%s, 0)", weighted(x, sum->aggtype));
	char *ratio = psprintf("(%s / %s)", weighted(y, sum->aggtype), count);

	appendStringInfo(texts->estimates, ", %s", ratio);
	add_margin(texts, ratio, x,
			   psprintf("%s - 2 * %s::numeric * %s + %s * %s", covariation(y, y), ratio,
						covariation(x, y), squared(ratio), covariation(x, x)),
			   count);
}

/* Returns whether the aggregate has a margin. */
static bool
scale_aggregate(Rel *partial, Aggref *call, Texts *texts)
{
	char *again;

	if (aggregate_is_among(call, " avg "))
		scale_average(partial, call, texts);
	else if (aggregate_is_scaled(call))
		scale_total(partial, call, texts);
	else
	{
		again = psprintf(", %s(%s)", get_func_name(call->aggfnoid),
						 add_partial(partial, call));
		appendStringInfoString(texts->merged, again);
		appendStringInfoString(texts->estimates, again);
		return false;
	}
	return true;
}

static char *
first_positions(int count)
{
	StringInfo text = makeStringInfo();

	for (int i = 1; i <= count; i++)
		appendStringInfo(text, "%s[%d]", i > 1 ? ", " : "", i);
	return text->data;
}

/* Groups by the subsample too, which is the input's last column. */
static Rel *
group_by_subsample(const Rel *grouping, Rel *input)
{
	Rel *partial = make_rel(REL_GROUP, list_make1(input), NIL);
	ListCell *lc;

	as_group(partial)->groups =
		lappend(list_copy(as_group(grouping)->groups), llast(all_vars(input->columns)));
	foreach(lc, as_group(partial)->groups)
		partial->columns = lappend(partial->columns, column_of_expr("g", lfirst(lc)));
	((Column *) llast(partial->columns))->name = "subsample";
	return copy_location(partial, grouping);
}

Scaled
scale_grouping(const Rel *grouping, Rel *input, List **state, Rel *weights)
{
	int ngroups = list_length(as_group(grouping)->groups);
	int next = list_length(grouping->columns);
	Scaled scaled = {group_by_subsample(grouping, input)};
	Texts texts = {makeStringInfo(), makeStringInfo(), makeStringInfo(),
				   makeStringInfo()};
	Rel *kept;
	ListCell *lc;

	for (int i = 0; i < ngroups; i++)
		scaled.margins = lappend_int(scaled.margins, NO_MARGIN);
	foreach(lc, as_group(grouping)->aggregates)
		scaled.margins = lappend_int(
			scaled.margins,
			scale_aggregate(scaled.partial, lfirst(lc), &texts) ? next++ : NO_MARGIN);
	kept =
		make_kept(state, scaled.partial->columns, true, estimate_rows(scaled.partial));

	/* Each list of the texts starts with a comma. */
	scaled.merged =
		bind_template(psprintf("\\gamma_{%s; %s}($1)", first_positions(ngroups + 1),
							   texts.merged->data + 1),
					  list_make1(kept))
			->root;
	scaled.estimate =
		bind_template(psprintf("\\gamma_{%s; %s%s}($1 \\bowtie $2)",
							   first_positions(ngroups), texts.estimates->data + 1,
							   texts.margins->data),
					  list_make2(kept, weights))
			->root;
	scaled.census =
		bind_template(psprintf("\\gamma_{count(*), count(*) filter (where thin)}"
							   "(\\gamma_{%s; (count(*) < %d%s) -> thin}($1))",
							   first_positions(ngroups), MIN_SUBSAMPLES,
							   texts.thin->data),
					  list_make1(kept))
			->root;
	return scaled;
}
