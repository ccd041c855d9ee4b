/*
 * estimator.c
 *	  Chooses the plan that answers a step, and reads the margins off its rows.
 *
 * Groups are taken to be scattered, until a sample shows most of them to be thin.  Then
 * the plan for groups that lie together catches up, and has the word for as long as its
 * own sample bears it out.  Its groups need not add up to the table's rows, so its last
 * step is the query itself.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/float.h"

#include "online/course.h"
#include "online/estimator.h"

struct Estimator
{
	const BoundQuery *query;
	RunOptions options;
	int nsteps;

	/* Each is NULL if it was refused, or has been given up. */
	Course *scattered;
	Course *together;
	Course *exact;	 /* only beside together */
	Refusal refusal; /* of scattered */
	bool is_together;

	/* The step at hand. */
	int step;			  /* from 1 */
	const Course *course; /* that was advanced for it */
	double progress;
	Run *answer; /* NULL if it has none */
	Datum *values;
	bool *nulls;
};

/* ---------------------------------------------------------------- planning */

static bool
groups_by_keys(const OnlinePlan *plan)
{
	ListCell *lc;

	foreach(lc, plan->merges)
		if (((Merge *) lfirst(lc))->census)
			return true;
	return false;
}

/* The two plans read many rows twice, which a volatile function would notice. */
static void
plan_together(Estimator *estimator, const PlanSettings *settings, Sample *sample)
{
	OnlinePlan *plan = plan_online(estimator->query, settings, sample, LAYOUT_TOGETHER);
	OnlinePlan *exact = palloc0(sizeof(OnlinePlan));

	if (plan->refusal.rel != NULL || plan->is_volatile || !plan->has_whole_groups)
		return;
	exact->answer = plan_query(estimator->query, settings);
	estimator->together = make_course(plan, &estimator->options);
	estimator->exact = make_course(exact, &estimator->options);
}

static List *
all_courses(const Estimator *estimator)
{
	List *courses = estimator->scattered ? list_make1(estimator->scattered) : NIL;

	if (estimator->together)
		courses =
			list_concat(courses, list_make2(estimator->together, estimator->exact));
	return courses;
}

static void
allocate_row(Estimator *estimator)
{
	int width = 0;
	ListCell *lc;

	foreach(lc, all_courses(estimator))
		width = Max(
			width, list_length(((Course *) lfirst(lc))->plan->answer->result->columns));
	estimator->values = palloc(sizeof(Datum) * width);
	estimator->nulls = palloc(sizeof(bool) * width);
}

Estimator *
plan_estimator(const BoundQuery *query, const PlanSettings *settings,
			   const RunOptions *options, int nsteps, int seed)
{
	Estimator *estimator = palloc(sizeof(Estimator));
	Sample sample = {.seed = seed, .nparts = nsteps};
	OnlinePlan *plan = plan_online(query, settings, &sample, LAYOUT_SCATTERED);

	*estimator = (Estimator){.query = query,
							 .options = *options,
							 .nsteps = nsteps,
							 .refusal = plan->refusal};
	if (plan->refusal.rel == NULL)
		estimator->scattered = make_course(plan, &estimator->options);
	if (plan->refusal.rel != NULL || groups_by_keys(plan))
		plan_together(estimator, settings, &sample);
	if (all_courses(estimator) == NIL)
		raise_refusal(query, plan->refusal);
	allocate_row(estimator);
	return estimator;
}

List *
estimator_programs(const Estimator *estimator)
{
	List *programs = NIL;
	ListCell *lc;

	foreach(lc, all_courses(estimator))
		programs = list_concat(programs, course_programs(lfirst(lc)));
	return programs;
}

void
open_estimator(Estimator *estimator)
{
	ListCell *lc;

	foreach(lc, all_courses(estimator))
		open_course(lfirst(lc));
}

static void
end_answer(Estimator *estimator)
{
	if (estimator->answer)
		run_end(estimator->answer);
	estimator->answer = NULL;
}

void
end_estimator(Estimator *estimator)
{
	ListCell *lc;

	end_answer(estimator);
	foreach(lc, all_courses(estimator))
		end_course(lfirst(lc));
}

/* ------------------------------------------------------------------- steps */

static void
give_up_together(Estimator *estimator)
{
	end_course(estimator->together);
	end_course(estimator->exact);
	estimator->together = estimator->exact = NULL;
	estimator->is_together = false;
}

static const Course *
advance(const Estimator *estimator, Course *course)
{
	if (course->nparts < estimator->step)
		advance_course(course, estimator->step);
	return course;
}

static const Course *
advance_scattered(Estimator *estimator)
{
	Course *scattered = estimator->scattered;

	scattered->watches_layout = estimator->together != NULL;
	return advance(estimator, scattered);
}

/* Returns NULL if that plan has been given up, or need not be tried yet. */
static const Course *
try_together(Estimator *estimator)
{
	const Finding *finding;

	if (estimator->scattered && !estimator->is_together)
	{
		finding = &advance_scattered(estimator)->finding;
		if (finding->mostly_thick && !finding->mostly_thin)
			give_up_together(estimator);
		if (!finding->mostly_thin)
			return NULL;
	}
	if (estimator->step == estimator->nsteps)
		return advance(estimator, estimator->exact);
	finding = &advance(estimator, estimator->together)->finding;
	if (finding->footing == FOOTING_NEVER)
	{
		give_up_together(estimator);
		return NULL;
	}
	if (finding->progress == 1)
		return advance(estimator, estimator->exact);
	estimator->is_together |= finding->footing == FOOTING_SOUND;
	if (!estimator->is_together && estimator->scattered &&
		estimator->scattered->finding.footing == FOOTING_SOUND)
		return estimator->scattered;
	return estimator->together;
}

static const Course *
choose_course(Estimator *estimator)
{
	const Course *course = estimator->together ? try_together(estimator) : NULL;

	if (course != NULL)
		return course;
	if (estimator->scattered == NULL)
		raise_refusal(estimator->query, estimator->refusal);
	course = advance_scattered(estimator);
	if (course->finding.footing == FOOTING_NEVER)
		raise_refusal(
			estimator->query,
			(Refusal){
				course->plan->needs_all_groups,
				"It needs all the groups below it, but a sample has too few rows of most of them.",
				"Aggregate the rows directly, or use ds_eval."});
	return course;
}

/* Then it has the rows of the one before. */
static bool
puts_step_off(const Estimator *estimator)
{
	if (estimator->course == NULL)
		return false;
	return estimator->progress == 1 ||
		   (estimator->step < estimator->nsteps &&
			!is_worth_advancing(estimator->course, estimator->step));
}

double
take_step(Estimator *estimator)
{
	const Course *course;

	estimator->step++;
	if (puts_step_off(estimator))
	{
		if (estimator->answer)
			run_rewind(estimator->answer);
		return estimator->progress;
	}
	end_answer(estimator);
	course = estimator->course = choose_course(estimator);
	estimator->progress = Max(estimator->progress, course->finding.progress);
	if (course->finding.footing == FOOTING_SOUND)
		estimator->answer = run_answer(course);
	return estimator->progress;
}

/* -------------------------------------------------------------------- rows */

bool
next_estimate(Estimator *estimator, Datum **values, bool **nulls)
{
	*values = estimator->values;
	*nulls = estimator->nulls;
	return estimator->answer &&
		   run_next_row(estimator->answer, estimator->values, estimator->nulls);
}

/* NaN for a NULL, and for what is no number. */
double
column_number(const Estimator *estimator, int column)
{
	const List *columns = estimator->course->plan->answer->result->columns;
	Datum value = estimator->values[column];

	switch (estimator->nulls[column] ? InvalidOid : column_at(columns, column)->type)
	{
		case INT2OID:
		case INT4OID:
		case INT8OID:
			return (double) DatumGetInt64(value);
		case FLOAT4OID:
			return DatumGetFloat4(value);
		case FLOAT8OID:
			return DatumGetFloat8(value);
		case NUMERICOID:
			return DatumGetFloat8(
				DirectFunctionCall1(numeric_float8_no_overflow, value));
		default:
			return get_float8_nan();
	}
}

/* Only an exact value has a margin of 0. */
double
column_margin(const Estimator *estimator, int column)
{
	const Finding *finding = &estimator->course->finding;
	const List *spreads = estimator->course->plan->spreads;
	const Spread *spread = spreads ? list_nth(spreads, column) : NULL;
	double deviations[NREPLICATES] = {0};
	double witnesses = NSUBSAMPLES;
	double estimate, margin;

	if (estimator->progress == 1 ||
		bms_is_member(column, estimator->course->plan->exact))
		return 0;
	if (spread == NULL || isnan(estimate = column_number(estimator, column)))
		return get_float8_nan();
	if (spread->witnesses != NO_COLUMN)
		witnesses = column_number(estimator, spread->witnesses);
	for (int r = 0; spread->replicates != NO_COLUMN && r < NREPLICATES; r++)
		deviations[r] = column_number(estimator, spread->replicates + r) - estimate;
	margin =
		margin_of(estimate, deviations, witnesses, finding->draw, finding->leeway) +
		finding->slack * fabs(estimate);
	return margin > 0 && isfinite(margin) ? margin : get_float8_nan();
}
