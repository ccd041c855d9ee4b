/*
 * upstream.c
 *	  Moves sieves toward the leaves.
 *
 * A sieve can move above a step if the rows that it would stop afterwards are
 * all that depend on the rows that it stops before.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"

#include "exec/driver.h"
#include "machine/origin.h"

/* Adds the sieve at those positions, if it could be traced to any. */
static List *
add_moved(List *moved, const Sieve *sieve, List *positions, bool stays_direct)
{
	Sieve *copy;

	if (positions == NIL)
		return moved;
	copy = make_sieve(sieve->keys, positions);
	copy->wants_witness = sieve->wants_witness && stays_direct;
	return lappend(moved, copy);
}

static bool
enters_reducer(const Sieve *sieve, const Reducer *reducer)
{
	for (int label = 0; label < list_length(reducer->labels); label++)
	{
		if (before_reducer(reducer, label, sieve->positions) != NIL)
			return true;
	}
	return false;
}

static bool
is_monotone(const Reducer *reducer)
{
	for (int label = 0; label < list_length(reducer->labels); label++)
	{
		if (!label_is_monotone(reducer, label))
			return false;
	}
	return true;
}

/*
 * Sieves upstream come and go, so a reducer may see part of a stopped key's bag
 * and emit a false row.  The row could never reach the result, but it could
 * make an expression fail on its way.  Hence the strict sieve.
 */
static Sieve *
sieve_after_reducer(Sieve *sieve, const Reducer *reducer)
{
	if (!enters_reducer(sieve, reducer))
		return sieve;
	if (is_monotone(reducer))
		return NULL;
	sieve = make_sieve(sieve->keys, sieve->positions);
	sieve->strict = true;
	return sieve;
}

/* Those that must be applied to the stream's own rows. */
List *
sieves_that_stay(const Stream *stream, const List *sieves)
{
	List *staying = NIL;
	ListCell *lc;

	foreach(lc, sieves)
	{
		Sieve *sieve = lfirst(lc);

		if (stream->kind == STREAM_OUTPUT)
			sieve = sieve_after_reducer(sieve, stream->reducer);
		else if (stream->kind == STREAM_FILTER ||
				 (stream->kind == STREAM_PROJECT &&
				  before_projection(stream, sieve->positions) != NIL))
			sieve = NULL;
		if (sieve)
			staying = lappend(staying, sieve);
	}
	return staying;
}

/* The stream is a filter or a projection. */
List *
sieves_before_step(const Stream *stream, const List *sieves)
{
	bool is_filter = stream->kind == STREAM_FILTER;
	List *moved = NIL;
	ListCell *lc;

	foreach(lc, sieves)
	{
		const Sieve *sieve = lfirst(lc);

		moved = add_moved(
			moved, sieve,
			is_filter ? sieve->positions : before_projection(stream, sieve->positions),
			!is_filter && !expression_returns_set((Node *) stream->exprs));
	}
	return moved;
}

/* From the reducer's output to the label's pairs.  It leaves room for one more. */
List *
sieves_before_reducer(const Reducer *reducer, int label, const List *sieves)
{
	List *moved = NIL;
	ListCell *lc;

	foreach(lc, sieves)
	{
		const Sieve *sieve = lfirst(lc);

		moved = add_moved(moved, sieve,
						  before_reducer(reducer, label, sieve->positions), false);
	}
	return list_copy_tail(moved, list_length(moved) - (MAX_SIEVES - 1));
}

/* From the mapper's pairs to its input. */
List *
sieves_before_mapper(const Mapper *mapper, const List *sieves)
{
	List *moved = NIL;
	ListCell *lc;

	foreach(lc, sieves)
	{
		const Sieve *sieve = lfirst(lc);

		moved = add_moved(moved, sieve, before_mapper(mapper, sieve->positions), true);
	}
	return moved;
}

static List *
reaches_in_reducer(const Reducer *reducer, const List *positions)
{
	List *reaches = NIL;
	ListCell *lc;

	for (int label = 0; label < list_length(reducer->labels); label++)
		reaches = list_concat(
			reaches,
			leaves_reached(reducer, label, before_reducer(reducer, label, positions)));
	foreach(lc, is_monotone(reducer) ? NIL : reaches)
		((Reach *) lfirst(lc))->is_monotone = false;
	return reaches;
}

List *
reaches_in_stream(const Stream *stream, List *positions)
{
	Reach *reach;

	check_stack_depth();
	if (positions == NIL || !stream_has_one_reader(stream))
		return NIL;
	switch (stream->kind)
	{
		case STREAM_LEAF:
			reach = palloc(sizeof(Reach));
			*reach = (Reach){stream, positions, true};
			return list_make1(reach);
		case STREAM_FILTER:
			return reaches_in_stream(stream->input, positions);
		case STREAM_PROJECT:
			return reaches_in_stream(stream->input,
									 before_projection(stream, positions));
		case STREAM_OUTPUT:
			return reaches_in_reducer(stream->reducer, positions);
		case STREAM_NATIVE:
		case STREAM_VALUES:
		case STREAM_CELLS:
		case STREAM_KEPT:
		case STREAM_LOOP:
		case STREAM_WORKING:
			break;
	}
	return NIL;
}

/*
 * A Reach for each leaf that a sieve at these positions of the label's pairs would
 * meet.
 */
List *
leaves_reached(const Reducer *reducer, int label, const List *positions)
{
	List *reaches = NIL;
	ListCell *lc;

	foreach(lc, reducer->mappers)
	{
		const Mapper *mapper = lfirst(lc);

		if (mapper->label == label)
			reaches = list_concat(
				reaches,
				reaches_in_stream(mapper->input, before_mapper(mapper, positions)));
	}
	return reaches;
}
