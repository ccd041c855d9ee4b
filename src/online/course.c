/*
 * course.c
 *	  Brings a plan's states up to date, and runs its answer over them.
 */
#include "postgres.h"

#include "online/course.h"

/* The fringe grows while it cuts rows off. */
#define FRINGE_GROWTH 4
#define MAX_FRINGE 128
#define MIN_PAGES_PER_FRINGE 32

/*
 * A step goes over all states, and all complete rows that are not held.  It is put off
 * while those are many, both as such and for each page that it would read, unless that
 * is as much of the table as one of so many steps would.
 */
#define FEW_ROWS (64 * 1024)
#define ROWS_PER_NEW_PAGE 512
#define MIN_STEPS 32

/* Rows that only pile up are copied now and then, as each run has its own memory. */
#define MAX_PILED_RUNS 8

#define MAX_FIGURES Max((int) CENSUS_COLUMNS, (int) GROWTH_COLUMNS)

Course *
make_course(OnlinePlan *plan, const RunOptions *options)
{
	Course *course = palloc(sizeof(Course));

	*course = (Course){.plan = plan, .options = options};
	return course;
}

/* Those that may read tables. */
List *
course_programs(const Course *course)
{
	List *programs = NIL;
	ListCell *lc;

	foreach(lc, course->plan->merges)
		programs = lappend(programs, ((Merge *) lfirst(lc))->part);
	return lappend(programs, course->plan->answer);
}

void
open_course(Course *course)
{
	ListCell *lc;

	foreach(lc, course_programs(course))
		course->opened = list_concat(course->opened, open_program(lfirst(lc)));
}

static void
end_runs(List **runs)
{
	ListCell *lc;

	foreach(lc, *runs)
		run_end(lfirst(lc));
	list_free(*runs);
	*runs = NIL;
}

void
end_course(Course *course)
{
	ListCell *lc;

	foreach(lc, course->plan->merges)
		end_runs(&((Merge *) lfirst(lc))->state);
	end_runs(&course->complete);
	close_leaves(course->opened);
}

/* ----------------------------------------------------------------- merging */

static void
replace_state(const Course *course, Merge *merge, Program *program)
{
	Run *run = run_program(program, course->options);

	end_runs(&merge->state);
	merge->state = list_make1(run);
}

static void
read_parts(const Course *course, Merge *merge, int first)
{
	merge->sample->first_part = first;
	merge->sample->end_part = course->nparts;
	merge->state = lappend(merge->state, run_program(merge->part, course->options));
	if (list_length(merge->state) > (merge->weights ? 1 : MAX_PILED_RUNS))
		replace_state(course, merge, merge->merge);
}

/* Of a program whose result is one row of float8s. */
static void
get_figures(const Course *course, Program *program, double *figures, int count)
{
	Datum values[MAX_FIGURES];
	bool nulls[MAX_FIGURES];
	Run *run = run_program(program, course->options);

	run_next_row(run, values, nulls);
	for (int i = 0; i < count; i++)
		figures[i] = DatumGetFloat8(values[i]);
	run_end(run);
}

/* Reads the sample again, until the groups end within the fringe or it is too wide. */
static void
fit_fringe(Course *course, Merge *merge, double *growth)
{
	Sample *sample = merge->sample;
	int widest = (int) Min(sample_pages(sample) / MIN_PAGES_PER_FRINGE, MAX_FRINGE);

	for (;;)
	{
		get_figures(course, merge->growth, growth, GROWTH_COLUMNS);
		if (growth[GROWTH_CUT] <= FEW_CUT || sample->fringe >= widest)
			return;
		sample->fringe = Min(sample->fringe * FRINGE_GROWTH, widest);
		end_runs(&merge->pieces->state);
		read_parts(course, merge->pieces, 0);
		replace_state(course, merge, merge->part);
	}
}

static void
advance_merge(Course *course, Merge *merge, int first)
{
	Finding *finding = &course->finding;
	double figures[MAX_FIGURES];

	if (merge->weights && merge->sample->fringe > 0 &&
		finding->footing == FOOTING_SOUND && would_fail(course, merge->part))
		finding->footing = FOOTING_NOT_YET;
	if (!merge->is_derived)
		read_parts(course, merge, first);
	else if (finding->footing == FOOTING_SOUND)
		replace_state(course, merge, merge->part);
	else
		return;
	if (merge->growth)
	{
		fit_fringe(course, merge, figures);
		judge_together(finding, course->plan, merge, figures);
	}
	if (merge->census && share_drawn(draw_of(merge)) < 1 &&
		(course->plan->needs_all_groups || course->watches_layout))
	{
		get_figures(course, merge->census, figures, CENSUS_COLUMNS);
		judge_scattered(finding, course->plan, merge, figures);
	}
}

static void
note_progress(Course *course)
{
	Finding *finding = &course->finding;
	double nread = 0;
	double nunits = 0;
	ListCell *lc;

	foreach(lc, course->plan->merges)
	{
		Draw draw = draw_of(lfirst(lc));

		nread += draw.nread;
		nunits += draw.nunits;
		if (share_drawn(draw) < 1 &&
			(finding->draw.nunits == 0 || draw.nread < finding->draw.nread))
			finding->draw = draw;
	}
	finding->progress = nunits > 0 ? nread / nunits : 1;
}

/* Reads on, up to so many parts. */
void
advance_course(Course *course, int nparts)
{
	int first = course->nparts;
	ListCell *lc;

	foreach(lc, first == 0 && course->plan->merges ? course_programs(course) : NIL)
		run_complete_inputs(course, lfirst(lc));
	course->nparts = nparts;
	course->finding = (Finding){FOOTING_SOUND};
	foreach(lc, course->plan->merges)
		advance_merge(course, lfirst(lc), first);
	note_progress(course);
}

bool
is_worth_advancing(const Course *course, int nparts)
{
	double nrows = (double) course->nunheld;
	double npages = 0;
	ListCell *lc, *run;

	foreach(lc, course->plan->merges)
	{
		const Merge *merge = lfirst(lc);
		double share = (double) (nparts - course->nparts) / merge->sample->nparts;

		if (share * MIN_STEPS >= 1)
			return true;
		npages = Max(npages, share * sample_pages(merge->sample));
		foreach(run, merge->state)
			nrows += (double) run_counters(lfirst(run))->rows;
	}
	return nrows <= Max(npages * ROWS_PER_NEW_PAGE, FEW_ROWS);
}

/* --------------------------------------------------------------- answering */

static void
set_all_weights(const Course *course, bool spreads)
{
	ListCell *lc;

	foreach(lc, course->plan->merges)
	{
		Merge *merge = lfirst(lc);

		if (merge->weights)
			set_weights(merge->weights, draw_of(merge), merge->is_pooled, spreads);
	}
}

/* If only a replicate fails, the estimates go without margins. */
Run *
run_answer(const Course *course)
{
	set_all_weights(course, true);
	if (course->finding.progress < 1 && would_fail(course, course->plan->answer))
	{
		set_all_weights(course, false);
		if (would_fail(course, course->plan->answer))
			return NULL;
	}
	return run_program(course->plan->answer, course->options);
}
