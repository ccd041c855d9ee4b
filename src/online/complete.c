/*
 * complete.c
 *	  Runs, just once, the parts of a step's Program that are the same in every step.
 */
#include "postgres.h"

#include "online/course.h"

static bool
holds_weights(const OnlinePlan *plan, const Stream *values)
{
	ListCell *lc;

	foreach(lc, plan->merges)
	{
		const Weights *weights = ((Merge *) lfirst(lc))->weights;

		if (weights && weights->rows == values->exprs)
			return true;
	}
	return false;
}

/* varies has the answer for all that it reads. */
static bool
stream_varies(const OnlinePlan *plan, const Stream *stream, const bool *varies)
{
	ListCell *lc;

	switch (stream->kind)
	{
		case STREAM_LEAF:
			return stream->leaf->sample != NULL;
		case STREAM_NATIVE:
			return stream->input && varies[stream->input->id];
		case STREAM_VALUES:
			return holds_weights(plan, stream);
		case STREAM_KEPT:
		case STREAM_LOOP:
		case STREAM_WORKING:
			return true;
		case STREAM_FILTER:
		case STREAM_PROJECT:
		case STREAM_CELLS:
			return varies[stream->input->id];
		case STREAM_OUTPUT:
			foreach(lc, stream->reducer->mappers)
				if (varies[((Mapper *) lfirst(lc))->input->id])
					return true;
			break;
	}
	return false;
}

/* By Stream.id: may its rows differ from one step to the next? */
static bool *
find_varying(const OnlinePlan *plan, const Program *program)
{
	bool *varies = palloc0(sizeof(bool) * list_length(program->streams));
	ListCell *lc;

	foreach(lc, program->streams)
		varies[foreach_current_index(lc)] = stream_varies(plan, lfirst(lc), varies);
	return varies;
}

/* Has the mapper read the result of a run of its input. */
static void
keep_input(Course *course, const Program *reader, Mapper *mapper)
{
	Stream *input = mapper->input;
	Program *program = palloc(sizeof(Program));
	Run *run;

	*program = (Program){.result = input, .opener = reader->opener};
	program_finish(program);
	run = run_program(program, course->options);
	course->complete = lappend(course->complete, run);
	mapper->input = make_stream(STREAM_KEPT, input->name, input->columns,
								(double) run_counters(run)->rows);
	mapper->input->kept = palloc(sizeof(List *));
	*mapper->input->kept = list_make1(run);
}

/* Rows that are held make no work, and so must not call for workers. */
static void
hold_input(Course *course, Program *program, const Reducer *reducer, Mapper *mapper)
{
	Stream *kept = mapper->input;

	if (hold_result(linitial(*kept->kept), program, reducer, mapper->label))
		kept->rows = 0;
	course->nunheld += (int64) kept->rows;
}

void
run_complete_inputs(Course *course, Program *program)
{
	bool *varies = find_varying(course->plan, program);
	List *reducers = NIL;
	List *mappers = NIL;
	ListCell *lc, *mapper;

	foreach(lc, program->reducers)
	{
		Reducer *reducer = lfirst(lc);

		foreach(mapper, varies[((Stream *) linitial(reducer->outputs))->id]
							? reducer->mappers
							: NIL)
		{
			if (varies[((Mapper *) lfirst(mapper))->input->id])
				continue;
			reducers = lappend(reducers, reducer);
			mappers = lappend(mappers, lfirst(mapper));
		}
	}
	foreach(mapper, mappers)
		keep_input(course, program, lfirst(mapper));
	program_finish(program);
	forboth(lc, reducers, mapper, mappers)
		hold_input(course, program, lfirst(lc), lfirst(mapper));
}
