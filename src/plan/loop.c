/*
 * loop.c
 *	  Compiles a loop, and the working rows that its step reads.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"

#include "machine/aggregate.h"
#include "plan/compile.h"
#include "plan/machines.h"
#include "rel/recursion.h"

static Stream *
make_working_stream(const Rel *rel, Age age, double rows)
{
	Stream *stream = make_stream(STREAM_WORKING, NULL, rel->columns, rows);

	stream->age = age;
	stream->varies = true;
	return stream;
}

Flow
compile_working(Rel *rel)
{
	return whole_flow(
		make_working_stream(rel, as_working(rel)->age, estimate_rows(rel)));
}

/* A step that does not read the loop's rows must still be taken in each iteration. */
static Stream *
in_each_iteration(const Rel *loop, Stream *step)
{
	List *positions = position_range(0, list_length(loop->columns));
	Reducer *reducer = make_reducer(REDUCER_TRANSDUCER, "again", NIL);
	Stream *none = make_filter(make_working_stream(loop, AGE_NEW, 1),
							   list_make1(makeBoolConst(false, false)), 1);
	Stream *output;

	reducer->purpose = "union of bags";
	reducer_add_label(reducer, "fact", loop->columns);
	reducer_add_mapper(reducer, 0, none, NIL, positions);
	reducer_add_mapper(reducer, 0, step, NIL, positions);
	output = reducer_add_output(reducer, reducer->name, loop->columns, step->rows);
	pass_all_values(reducer);
	return output;
}

/* A set removes repeats itself, so a union at its top needs no round. */
static List *
compile_part(Compiler *compiler, const Rel *loop, Rel *input, bool is_step)
{
	Flow whole;
	List *streams = NIL;
	ListCell *lc;

	if (as_loop(loop)->kind != LOOP_SET)
		whole = compile(compiler, input);
	foreach(lc, as_loop(loop)->kind == LOOP_SET ? compile_alternatives(compiler, input)
												: list_make1(&whole))
	{
		const Flow *flow = lfirst(lc);
		Stream *stream = flow->stream;

		if (!equal(flow->vars, all_vars(stream->columns)))
			stream = make_projection(stream, flow->vars, loop->columns);
		if (is_step && !stream->varies)
			stream = in_each_iteration(loop, stream);
		streams = lappend(streams, stream);
	}
	return streams;
}

Flow
compile_loop(Compiler *compiler, Rel *rel)
{
	const RelLoop *written = as_loop(rel);
	Stream *stream = make_stream(STREAM_LOOP, stream_name(rel, "looped"), rel->columns,
								 estimate_rows(rel));
	Loop *loop = stream->loop = palloc(sizeof(Loop));
	int nkeys = list_length(rel->columns) - list_length(written->extremes);
	ListCell *lc;

	require_model(compiler, rel, MODEL_DSTJ, "loop");
	*loop = (Loop){.kind = written->kind, .in_order = written->in_order};
	loop->starts = compile_part(compiler, rel, left_input(rel), false);
	loop->steps = compile_part(compiler, rel, right_input(rel), true);
	if (written->kind == LOOP_SET)
		loop->pivots = position_list(loop_pivots(rel));
	foreach(lc, written->extremes)
		loop->extremes = lappend(
			loop->extremes,
			make_ordering(nkeys + foreach_current_index(lc),
						  aggregate_sortop(lfirst_node(Aggref, lc)->aggfnoid), false));
	if (written->count)
		stream->exprs = list_make1(prepare_expr(written->count));
	return whole_flow(stream);
}
