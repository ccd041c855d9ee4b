/*
 * program.c
 *	  Numbers the streams and reducers of a Program, and sorts them into rounds.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "machine/verify.h"

static void visit_stream(Program *program, Stream *stream);

/* Ids double as marks, and need no clearing before a second program_finish(). */
static bool
is_listed(const List *list, int id, const void *member)
{
	return id < list_length(list) && list_nth(list, id) == member;
}

static void
list_stream(Program *program, Stream *stream)
{
	stream->id = list_length(program->streams);
	stream->nreaders = 0;
	program->streams = lappend(program->streams, stream);
}

static void
visit_reducer(Program *program, Reducer *reducer)
{
	ListCell *lc;

	foreach(lc, reducer->mappers)
		visit_stream(program, ((Mapper *) lfirst(lc))->input);
	reducer->id = list_length(program->reducers);
	program->reducers = lappend(program->reducers, reducer);
	foreach(lc, reducer->outputs)
		list_stream(program, lfirst(lc));
}

/* Adds the stream, if it varies, and all that it varies by. */
static Bitmapset *
add_varying(Bitmapset *ids, const Stream *stream)
{
	ListCell *lc;

	check_stack_depth();
	if (stream == NULL || !stream->varies || bms_is_member(stream->id, ids))
		return ids;
	foreach(lc, stream->reducer ? stream->reducer->mappers : NIL)
		ids = add_varying(ids, ((Mapper *) lfirst(lc))->input);
	return bms_add_member(add_varying(ids, stream->input), stream->id);
}

static void
visit_loop(Program *program, Stream *stream)
{
	Loop *loop = stream->loop;
	Bitmapset *body = NULL;
	ListCell *lc;

	foreach(lc, loop->starts)
		visit_stream(program, lfirst(lc));
	foreach(lc, loop->steps)
	{
		visit_stream(program, lfirst(lc));
		body = add_varying(body, lfirst(lc));
	}
	loop->body = columns_at(program->streams, position_list(body));
	loop->id = list_length(program->loops);
	program->loops = lappend(program->loops, stream);
}

/* Counts one more reader of the stream, and lists it after all that it reads. */
static void
visit_stream(Program *program, Stream *stream)
{
	check_stack_depth();
	if (!is_listed(program->streams, stream->id, stream))
	{
		if (stream->input)
			visit_stream(program, stream->input);
		if (stream->loop)
			visit_loop(program, stream);
		if (stream->reducer)
			visit_reducer(program, stream->reducer);
		else
			list_stream(program, stream);
	}
	stream->nreaders++;
}

/* How many rounds must be over before the stream exists. */
static int
rounds_before(const Stream *stream)
{
	while (stream->input)
		stream = stream->input;
	if (stream->loop)
		return stream->loop->rounds_before + stream->loop->nrounds;
	if (stream->reducer == NULL)
		return 0;
	return stream->reducer->round - (stream->reducer->auxiliary ? 1 : 0);
}

/* After so many, and in no round of a loop that is complete. */
static int
earliest_round(const Program *program, const Reducer *reducer, int before)
{
	ListCell *lc;

	foreach(lc, reducer->mappers)
		before = Max(before, rounds_before(((Mapper *) lfirst(lc))->input));
	while (before < list_length(program->rounds) &&
		   ((Round *) list_nth(program->rounds, before))->in_loop)
		before++;
	return before + 1;
}

static void
add_to_round(Program *program, Reducer *reducer)
{
	Round *round;

	while (list_length(program->rounds) < reducer->round)
	{
		round = palloc(sizeof(Round));
		*round = (Round){list_length(program->rounds) + 1, NIL};
		program->rounds = lappend(program->rounds, round);
	}
	round = list_nth(program->rounds, reducer->round - 1);
	round->reducers = reducer->auxiliary ? lcons(reducer, round->reducers)
										 : lappend(round->reducers, reducer);
}

/* Does nothing unless the stream is a reducer's first output. */
static void
place_reducer(Program *program, const Stream *stream, int before)
{
	Reducer *reducer = stream->reducer;

	if (reducer == NULL || stream != linitial(reducer->outputs))
		return;
	reducer->round = earliest_round(
		program, reducer,
		program->literal ? Max(before, program_round_count(program)) : before);
	if (reducer != program->acceptor)
		add_to_round(program, reducer);
}

/* A loop's rounds follow one another, and have no other reducers. */
static void
place_loop(Program *program, Loop *loop)
{
	ListCell *lc;

	loop->rounds_before = list_length(program->rounds);
	foreach(lc, loop->body)
		place_reducer(program, lfirst(lc), loop->rounds_before);
	loop->nrounds = list_length(program->rounds) - loop->rounds_before;
	for_each_from(lc, program->rounds, loop->rounds_before)
		((Round *) lfirst(lc))->in_loop = true;
}

/*
 * Derives everything else from program->result.  The acceptor is among the
 * reducers, but in no round.
 */
void
program_finish(Program *program)
{
	ListCell *lc;

	program->streams = program->reducers = program->rounds = program->loops = NIL;
	visit_stream(program, program->result);
	foreach(lc, program->streams)
	{
		const Stream *stream = lfirst(lc);

		if (stream->loop)
			place_loop(program, stream->loop);
		else if (!stream->varies)
			place_reducer(program, stream, 0);
	}
#ifdef USE_ASSERT_CHECKING
	verify_program(program);
#endif
}

/* The paper's count, which leaves out a last round of auxiliary reducers alone. */
int
program_round_count(const Program *program)
{
	const Round *last;

	if (program->rounds == NIL)
		return 0;
	last = llast(program->rounds);
	return last->number - (((Reducer *) llast(last->reducers))->auxiliary ? 1 : 0);
}

/* Where its rows come from, but for the steps that take one row at a time. */
const Stream *
stream_origin(const Stream *stream)
{
	while (stream->input && stream->kind != STREAM_NATIVE)
		stream = stream->input;
	return stream;
}

/* Those of the result that are handed over. */
List *
program_columns(const Program *program)
{
	List *columns = list_copy(program->result->columns);

	return list_truncate(columns, list_length(columns) - program->nhidden);
}

/* Where a pair has its key. */
List *
pair_key(const Reducer *reducer)
{
	return position_range(0, list_length(reducer->key));
}

/* The key's columns, then the label's. */
List *
pair_columns(const Reducer *reducer, int label)
{
	return list_concat_copy(reducer->key, label_at(reducer, label)->columns);
}

/* The row that a joiner's conditions and output refer to. */
List *
joiner_columns(const Reducer *reducer)
{
	return list_concat(pair_columns(reducer, 0), pair_columns(reducer, 1));
}

/* Is it in a loop? */
bool
reducer_varies(const Reducer *reducer)
{
	ListCell *lc;

	foreach(lc, reducer->mappers)
		if (((Mapper *) lfirst(lc))->input->varies)
			return true;
	return false;
}

/* The columns by which a loop tells whether it has had a row. */
List *
loop_key(const Stream *stream)
{
	int nkeys = list_length(stream->columns) - list_length(stream->loop->extremes);

	return list_truncate(list_copy(stream->columns),
						 stream->loop->kind == LOOP_SET ? nkeys : 0);
}

List *
program_expressions(const Program *program, bool with_leaves)
{
	List *exprs = NIL;
	ListCell *lc;

	foreach(lc, program->streams)
	{
		const Stream *stream = lfirst(lc);

		exprs = list_concat(exprs, stream->leaf && with_leaves ? stream->leaf->quals
															   : stream->exprs);
	}
	foreach(lc, program->reducers)
		exprs = list_concat(exprs, reducer_expressions(lfirst(lc)));
	return exprs;
}
