/*
 * course.h
 *	  An OnlinePlan at work.
 */
#ifndef DSQUERY_ONLINE_COURSE_H
#define DSQUERY_ONLINE_COURSE_H

#include "exec/exec.h"
#include "online/plan.h"

/* Can the plan answer, with what it has read?  Each is worse than the last. */
typedef enum Footing
{
	FOOTING_SOUND,
	FOOTING_NOT_YET,
	FOOTING_NEVER
} Footing;

/* What its last step found. */
typedef struct Finding
{
	Footing footing;
	double progress;
	Draw draw;	   /* the smallest that any estimate rests on */
	double slack;  /* the share of an estimate that missing or broken groups may make */
	double leeway; /* and a shift that they may cause, in standard errors */

	/* Of a plan for scattered groups, once it can tell: are most of them thin, or not?
	 */
	bool mostly_thin;
	bool mostly_thick;
} Finding;

typedef struct Course
{
	OnlinePlan *plan;
	const RunOptions *options;
	List *opened; /* of Leaf */

	bool watches_layout; /* must it count thin groups, though it does not need all? */

	List *complete; /* of Run: what does not depend on the sample */
	int64 nunheld;	/* of its rows, those that each step reads again */

	int nparts; /* read so far */
	Finding finding;
} Course;

static inline Draw
draw_of(const Merge *merge)
{
	return (Draw){sample_units_read(merge->sample), sample_units(merge->sample)};
}

/* course.c */
extern Course *make_course(OnlinePlan *plan, const RunOptions *options);
extern List *course_programs(const Course *course);
extern void open_course(Course *course);
extern void advance_course(Course *course, int nparts);
extern bool is_worth_advancing(const Course *course, int nparts);

/* NULL if the estimates so far make it fail. */
extern Run *run_answer(const Course *course);
extern void end_course(Course *course);

/* footing.c.  No fringe is widened for so small a share of the rows. */
#define FEW_CUT 0.001

extern void judge_scattered(Finding *finding, const OnlinePlan *plan,
							const Merge *merge, const double *census);
extern void judge_together(Finding *finding, const OnlinePlan *plan, const Merge *merge,
						   const double *growth);

/* rehearse.c.  False if it cannot tell. */
extern bool would_fail(const Course *course, Program *program);

/* complete.c */
extern void run_complete_inputs(Course *course, Program *program);

#endif /* DSQUERY_ONLINE_COURSE_H */
