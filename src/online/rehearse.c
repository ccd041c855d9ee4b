/*
 * rehearse.c
 *	  Finds out whether estimates, or pieces of groups, would make a program fail.
 *
 * A count may still be 0, and a piece may have one row where each group has two.  The
 * error that this causes is not the query's.  One that is comes with the last step.
 */
#include "postgres.h"

#include "exec/vector/batch.h"
#include "judge/attempt.h"
#include "online/course.h"

typedef struct Rehearsal
{
	Program *program;
	const RunOptions *options;
} Rehearsal;

static void
run_and_forget(void *argument)
{
	const Rehearsal *rehearsal = argument;

	run_end(run_program(rehearsal->program, rehearsal->options));
}

/* An open plan would not survive the rollback, and a volatile call would show. */
static bool
can_rehearse(const Course *course, const Program *program)
{
	ListCell *lc;

	foreach(lc, program->streams)
		if (((Stream *) lfirst(lc))->leaf)
			return false;
	return !course->plan->is_volatile;
}

bool
would_fail(const Course *course, Program *program)
{
	MemoryContext outer;
	ErrorData *error;

	if (!course->plan->may_fail || !can_rehearse(course, program))
		return false;
	outer = begin_pipeline();
	error = attempt(run_and_forget, &(Rehearsal){program, course->options});
	if (error && ERRCODE_TO_CATEGORY(error->sqlerrcode) == ERRCODE_INTERNAL_ERROR)
		ReThrowError(error);
	end_pipeline(outer);
	return error != NULL;
}
