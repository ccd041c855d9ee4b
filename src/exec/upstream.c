/*
 * upstream.c
 *	  Moves sieves toward the leaves.
 *
 * A sieve can move above a step if the rows that it would stop afterwards are
 * all that depend on the rows that it stops before.
 */
#include "postgres.h"

#include "exec/driver.h"
#include "exec/vector/eval.h"

#define UNTRACED (-1)

/* More would cost more than they stop. */
#define MAX_SIEVES 4

/* origins has each column's earlier position, or UNTRACED.  NULL if one is. */
static Sieve *
move_sieve(const Sieve *sieve, const List *origins)
{
	List *positions = NIL;
	ListCell *lc;

	foreach(lc, sieve->positions)
		positions = lappend_int(positions, list_nth_int(origins, lfirst_int(lc)));
	return list_member_int(positions, UNTRACED) ? NULL
												: make_sieve(sieve->bloom, positions);
}

static List *
move_sieves(const List *sieves, const List *origins)
{
	List *moved = NIL;
	ListCell *lc;

	foreach(lc, sieves)
	{
		Sieve *sieve = move_sieve(lfirst(lc), origins);

		if (sieve)
			moved = lappend(moved, sieve);
	}
	return list_copy_tail(moved, list_length(moved) - MAX_SIEVES);
}

static List *
projection_origins(const Stream *stream)
{
	List *origins = NIL;
	ListCell *lc;

	foreach(lc, stream->exprs)
	{
		const Var *var = expr_as_column(lfirst(lc));

		origins = lappend_int(origins, var ? var_position(var) : UNTRACED);
	}
	return origins;
}

/* A column of the key stands for all the key's pairs, if they agree to the bit. */
static int
key_origin(const Reducer *reducer, int column)
{
	return column >= 0 && column < list_length(reducer->key) &&
				   column_is_exact(column_at(reducer->key, column))
			   ? column
			   : UNTRACED;
}

static int
joiner_origin(const Reducer *reducer, int label, int column)
{
	int position = list_nth_int(reducer->joiner.output, column);
	int width = list_length(pair_columns(reducer, 0));
	int side = position >= width;

	position -= side * width;
	if (reducer->joiner.keep[1 - side] != KEEP_NONE)
		return UNTRACED;
	return side == label ? position : key_origin(reducer, position);
}

static List *
machine_emits(const Reducer *reducer)
{
	List *emits = NIL;
	ListCell *lc;

	foreach(lc, reducer_finals(reducer))
		emits = lappend(emits, &((Final *) lfirst(lc))->emit);
	foreach(lc, reducer_system(reducer)->rules)
		emits = list_concat(emits, ((Rule *) lfirst(lc))->emits);
	return emits;
}

static int
term_origin(const Reducer *reducer, int label, const Term *term)
{
	if (term->kind == TERM_KEY)
		return key_origin(reducer, term->index);
	if (term->kind == TERM_VALUE && label == transducer_streamed_label(reducer))
		return list_length(reducer->key) + term->index;
	return UNTRACED;
}

static int
machine_origin(const Reducer *reducer, int label, int column)
{
	List *emits = machine_emits(reducer);
	int origin = UNTRACED;
	ListCell *lc;

	foreach(lc, emits)
	{
		int own =
			term_origin(reducer, label, list_nth(((Emit *) lfirst(lc))->terms, column));

		if (foreach_current_index(lc) > 0 && own != origin)
			return UNTRACED;
		origin = own;
	}
	return origin;
}

static int
column_origin(const Reducer *reducer, int label, int column)
{
	switch (reducer->kind)
	{
		case REDUCER_AUTOMATON:
		case REDUCER_TRANSDUCER:
			return machine_origin(reducer, label, column);
		case REDUCER_JOINER:
			return joiner_origin(reducer, label, column);
		case REDUCER_FOLD:
		case REDUCER_RANKER:
			return key_origin(reducer, column);
	}
	pg_unreachable();
}

/* For the reducer's only output, positions in the label's pairs. */
static List *
reducer_origins(const Reducer *reducer, int label)
{
	const Stream *output = linitial(reducer->outputs);
	List *origins = NIL;

	for (int i = 0; i < list_length(output->columns); i++)
		origins = lappend_int(origins, column_origin(reducer, label, i));
	return origins;
}

static bool
enters_reducer(const Sieve *sieve, const Reducer *reducer)
{
	for (int label = 0; label < list_length(reducer->labels); label++)
	{
		if (move_sieve(sieve, reducer_origins(reducer, label)))
			return true;
	}
	return false;
}

/* Does less input only ever mean less output? */
static bool
is_monotone(const Reducer *reducer)
{
	if (reducer_only_forwards(reducer))
		return true;
	return reducer->kind == REDUCER_JOINER &&
		   reducer->joiner.keep[0] != KEEP_UNMATCHED &&
		   reducer->joiner.keep[1] != KEEP_UNMATCHED;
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
	sieve = make_sieve(sieve->bloom, sieve->positions);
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
				  move_sieve(sieve, projection_origins(stream))))
			sieve = NULL;
		if (sieve)
			staying = lappend(staying, sieve);
	}
	return staying;
}

List *
sieves_before_projection(const Stream *stream, const List *sieves)
{
	return move_sieves(sieves, projection_origins(stream));
}

/* From the reducer's output to the label's pairs. */
List *
sieves_before_reducer(const Reducer *reducer, int label, const List *sieves)
{
	return sieves == NIL ? NIL : move_sieves(sieves, reducer_origins(reducer, label));
}

/* From the mapper's pairs to its input. */
List *
sieves_before_mapper(const Mapper *mapper, const List *sieves)
{
	return move_sieves(sieves, list_concat_copy(mapper->key, mapper->value));
}
