/*
 * scale.c
 *	  Estimates a grouping, and its margins, from the parts read so far.
 *
 * The state has partial aggregates for each group and replicate.  Of N units, n
 * have been drawn without replacement, and replicate b has n_b of them and the total
 * y_b.  The whole is estimated as N/n * sum(y_b), with the variance
 *
 *		N^2 * (1 - n/N) / n * (sum(y_b^2 / n_b) - sum(y_b)^2 / n) / (replicates - 1).
 *
 * An average is a ratio y/x, and has the variance of the total of y - ratio * x,
 * divided by the square of x's total.  Rows of one page count together throughout.
 */
#include "postgres.h"

#include <math.h>

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/fmgrprotos.h"
#include "utils/lsyscache.h"
#include "utils/numeric.h"

#include "plan/online.h"
#include "plan/planner.h"

/* A group that fewer replicates have seen gets no margin. */
#define MIN_REPLICATES 5

/* Student's t for 95%, from MIN_REPLICATES - 1 degrees of freedom on. */
static const double student[NREPLICATES - MIN_REPLICATES + 1] = {
	2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228, 2.201,
	2.179, 2.160, 2.145, 2.131, 2.120, 2.110, 2.101, 2.093};

static bool
is_called(const Aggref *call, const char *name)
{
	return call->aggfnoid < FirstGenbkiObjectId &&
		   strcmp(get_func_name(call->aggfnoid), name) == 0;
}

/* Does it grow with the number of rows? */
bool
aggregate_is_scaled(const Aggref *call)
{
	return is_called(call, "count") || is_called(call, "sum") ||
		   is_called(call, "regr_count");
}

bool
aggregate_has_partials(const Aggref *call)
{
	static const char *const idempotent[] = {"min",		"max",	  "bool_and", "bool_or",
											 "bit_and", "bit_or", "every"};

	for (size_t i = 0; i < lengthof(idempotent); i++)
		if (is_called(call, idempotent[i]))
			return true;
	return (aggregate_is_scaled(call) || is_called(call, "avg")) &&
		   call->aggdistinct == NIL && call->aggtype != INTERVALOID &&
		   call->aggtype != MONEYOID;
}

Rel *
make_kept(List **state, List *columns, bool is_set, double rows)
{
	Rel *rel = make_rel(REL_KEPT, NULL, NULL, columns);

	rel->kept = state;
	rel->kept_is_set = is_set;
	rel->estimate = rows;
	return rel;
}

/* ----------------------------------------------------------------- weights */

/* For each replicate: N/n; 1/n_b; 1 if it was drawn; 1/n; the margin's factor. */
Rel *
make_weights(void)
{
	StringInfoData text;

	initStringInfo(&text);
	appendStringInfoString(&text,
						   "{replicate, weight, per_unit, drawn, per_read, factor");
	for (int replicate = 0; replicate <= CERTAIN; replicate++)
		appendStringInfo(&text, "\n%d, 0.0, 0.0, 0.0, 0.0, 0.0", replicate);
	return bind_template(psprintf("%s}", text.data), NIL)->root->left;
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
	int nreplicates = Min(nread, NREPLICATES);
	double factor = 0;

	if (nreplicates >= MIN_REPLICATES)
		factor = student[nreplicates - MIN_REPLICATES] * nunits *
				 sqrt((1 - (double) nread / nunits) / nread / (nreplicates - 1));
	for (int replicate = 0; replicate <= CERTAIN; replicate++)
	{
		List *row = list_nth(weights->rows, replicate);
		int size = replicate == CERTAIN
					   ? 0
					   : (nread - replicate + NREPLICATES - 1) / NREPLICATES;

		set_cell(row, 1, size > 0 ? (double) nunits / nread : 1);
		set_cell(row, 2, size > 0 ? 1.0 / size : 0);
		set_cell(row, 3, size > 0);
		set_cell(row, 4, 1.0 / Max(nread, 1));
		set_cell(row, 5, factor);
	}
}

/* ---------------------------------------------------------------- partials */

/* Another aggregate of the same rows.  In the text, [1] is the call's argument. */
static Aggref *
call_instead(const Aggref *call, const char *text)
{
	Expr *argument = linitial_node(TargetEntry, call->args)->expr;
	Rel *input =
		make_rel(REL_VALUES, NULL, NULL, list_make1(column_of_expr("value", argument)));
	Rel *grouping =
		bind_template(psprintf("\\gamma_{%s}($1)", text), list_make1(input))->root;
	Aggref *other =
		substitute_columns(linitial(grouping->aggregates), list_make1(argument));

	other->aggfilter = call->aggfilter;
	return other;
}

/* Returns the partial's name. */
static char *
add_partial(Rel *partial, Aggref *call)
{
	char *name = psprintf("p%d", list_length(partial->aggregates));

	partial->aggregates = lappend(partial->aggregates, call);
	partial->columns = lappend(partial->columns, column_of_expr(name, (Expr *) call));
	return name;
}

/* The texts of the three templates, as they grow. */
typedef struct Texts
{
	StringInfo merged;
	StringInfo estimates;
	StringInfo margins;
} Texts;

static char *
add_total(Rel *partial, Aggref *call, Texts *texts)
{
	char *name = add_partial(partial, call);

	appendStringInfo(texts->merged, ", sum(%s)::%s", name,
					 format_type_be(call->aggtype));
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

static void
add_margin(Texts *texts, const char *witness, const char *variation,
		   const char *divisor)
{
	appendStringInfo(
		texts->margins,
		", case when count(*) filter (where drawn > 0 and %s <> 0) >= %d then "
		"(max(factor) * sqrt(greatest(%s, 0)) / %s)::float8 end",
		witness, MIN_REPLICATES, variation, divisor);
}

static void
scale_total(Rel *partial, Aggref *call, Texts *texts)
{
	char *y = add_total(partial, call, texts);
	char *whole = weighted(y, call->aggtype);

	if (call->aggtype == NUMERICOID)
		whole = psprintf("round(%s, coalesce(scale(sum(%s)), 0))", whole, y);
	else if (!is_called(call, "sum"))
		whole = psprintf("coalesce(%s, 0)", whole);
	appendStringInfo(texts->estimates, ", (%s)::%s", whole,
					 format_type_be(call->aggtype));
	add_margin(texts, y, covariation(y, y), "1");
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
	add_margin(texts, x,
			   psprintf("%s - 2 * %s::numeric * %s + %s::numeric ^ 2 * %s",
						covariation(y, y), ratio, covariation(x, y), ratio,
						covariation(x, x)),
			   psprintf("%s::numeric", count));
}

/* Returns whether the aggregate has a margin. */
static bool
scale_aggregate(Rel *partial, Aggref *call, Texts *texts)
{
	char *again;

	if (is_called(call, "avg"))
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

/* Groups by the replicate too, which is the input's last column. */
static Rel *
group_by_replicate(const Rel *grouping, Rel *input)
{
	Rel *partial = make_rel(REL_GROUP, input, NULL, NIL);
	ListCell *lc;

	partial->groups =
		lappend(list_copy(grouping->groups), llast(all_vars(input->columns)));
	foreach(lc, partial->groups)
		partial->columns = lappend(partial->columns, column_of_expr("g", lfirst(lc)));
	((Column *) llast(partial->columns))->name = "replicate";
	return blame(partial, grouping);
}

Scaled
scale_grouping(const Rel *grouping, Rel *input, List **state, Rel *weights)
{
	int ngroups = list_length(grouping->groups);
	int next = list_length(grouping->columns);
	Scaled scaled = {group_by_replicate(grouping, input)};
	Texts texts = {makeStringInfo(), makeStringInfo(), makeStringInfo()};
	Rel *kept;
	ListCell *lc;

	for (int i = 0; i < ngroups; i++)
		scaled.margins = lappend_int(scaled.margins, NO_MARGIN);
	foreach(lc, grouping->aggregates)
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
	return scaled;
}
