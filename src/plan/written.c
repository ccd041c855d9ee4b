/*
 * written.c
 *	  Readies a written machine: its model is checked, and its leaves are planned.
 */
#include "postgres.h"

#include "plan/compile.h"

static void
check_model(const Reducer *reducer, Model allowed)
{
	ReducerTraits traits = reducer_traits(reducer->kind);

	if (!reducer->auxiliary && !model_admits(allowed, traits.model))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("reducer \"%s\" is %s, which model %s does not have",
					   reducer->name, traits.noun, model_name(allowed)),
				errhint("Set dsquery.model to %s.", model_name(traits.model)));
}

/* Nothing is known of what a written reducer does, so it emits as much as it reads. */
static void
estimate_stream(Stream *stream)
{
	ListCell *lc;

	if (stream->leaf)
		plan_leaf_stream(stream, stream->leaf->reading);
	else if (stream->input)
		stream->rows = stream->input->rows *
					   (stream->kind == STREAM_CELLS ? list_length(stream->exprs) : 1);
	else if (stream->reducer)
	{
		stream->rows = 0;
		foreach(lc, stream->reducer->mappers)
			stream->rows += ((Mapper *) lfirst(lc))->input->rows;
	}
}

Program *
plan_written(const Planner *planner)
{
	Program *program = palloc(sizeof(Program));
	ListCell *lc;

	*program = *planner->query->written;
	foreach(lc, program->reducers)
		check_model(lfirst(lc), planner->settings.model);
	foreach(lc, program->streams)
		estimate_stream(lfirst(lc));
	return program;
}
