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

/* Counts one more reader of the stream, and lists it after all that it reads. */
static void
visit_stream(Program *program, Stream *stream)
{
	check_stack_depth();
	if (!is_listed(program->streams, stream->id, stream))
	{
		if (stream->input)
			visit_stream(program, stream->input);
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
	if (stream->reducer == NULL)
		return 0;
	return stream->reducer->round - (stream->reducer->auxiliary ? 1 : 0);
}

static int
earliest_round(const Reducer *reducer)
{
	int before = 0;
	ListCell *lc;

	foreach(lc, reducer->mappers)
		before = Max(before, rounds_before(((Mapper *) lfirst(lc))->input));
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

/*
 * Derives everything else from program->result.  The acceptor is among the
 * reducers, but in no round.
 */
void
program_finish(Program *program)
{
	ListCell *lc;

	program->streams = program->reducers = program->rounds = NIL;
	visit_stream(program, program->result);
	foreach(lc, program->reducers)
	{
		Reducer *reducer = lfirst(lc);

		reducer->round = program->literal ? program_round_count(program) + 1
										  : earliest_round(reducer);
		if (reducer != program->acceptor)
			add_to_round(program, reducer);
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
	return list_concat_copy(reducer->key,
							((Label *) list_nth(reducer->labels, label))->columns);
}

/* The row that a joiner's conditions and output refer to. */
List *
joiner_columns(const Reducer *reducer)
{
	return list_concat(pair_columns(reducer, 0), pair_columns(reducer, 1));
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
