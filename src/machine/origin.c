/*
 * origin.c
 *	  Where a stream's columns come from, and how a reducer depends on its inputs.
 */
#include "postgres.h"

#include "utils/fmgroids.h"

#include "machine/identity.h"
#include "machine/origin.h"

#define UNTRACED (-1)

/* The executor holds any integer in all 64 bits, so widening one is free. */
static bool
is_widening(const Expr *expr)
{
	Oid function = IsA(expr, FuncExpr) ? ((const FuncExpr *) expr)->funcid : InvalidOid;

	return function == F_INT4_INT2 || function == F_INT8_INT2 ||
		   function == F_INT8_INT4;
}

const Var *
expr_as_column(const Expr *expr)
{
	for (;;)
	{
		if (IsA(expr, RelabelType))
			expr = ((const RelabelType *) expr)->arg;
		else if (is_widening(expr))
			expr = linitial(((const FuncExpr *) expr)->args);
		else
			return IsA(expr, Var) ? (const Var *) expr : NULL;
	}
}

static List *
if_all_traced(List *origins)
{
	return list_member_int(origins, UNTRACED) ? NIL : origins;
}

List *
before_projection(const Stream *projection, const List *positions)
{
	List *origins = NIL;
	ListCell *lc;

	foreach(lc, positions)
	{
		const Var *var = expr_as_column(list_nth(projection->exprs, lfirst_int(lc)));

		origins = lappend_int(origins, var ? var_position(var) : UNTRACED);
	}
	return if_all_traced(origins);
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
		case REDUCER_CURSORS:
			return key_origin(reducer, column);
	}
	pg_unreachable();
}

List *
before_reducer(const Reducer *reducer, int label, const List *positions)
{
	List *origins = NIL;
	ListCell *lc;

	foreach(lc, positions)
		origins = lappend_int(origins, column_origin(reducer, label, lfirst_int(lc)));
	return if_all_traced(origins);
}

List *
before_mapper(const Mapper *mapper, const List *positions)
{
	List *pair = list_concat_copy(mapper->key, mapper->value);
	List *origins = NIL;
	ListCell *lc;

	foreach(lc, positions)
		origins = lappend_int(origins, list_nth_int(pair, lfirst_int(lc)));
	return origins;
}

bool
stream_has_one_reader(const Stream *stream)
{
	return stream->nreaders == 1 &&
		   !(stream->reducer && list_length(stream->reducer->outputs) > 1);
}

bool
label_is_indispensable(const Reducer *reducer, int label)
{
	int nlabels = list_length(reducer->labels);

	return !reducer->total &&
		   (nlabels == 1 || (nlabels == 2 && label_needs_company(reducer, 1 - label)));
}

const Mapper *
sole_mapper(const Reducer *reducer, int label)
{
	const Mapper *found = NULL;
	ListCell *lc;

	foreach(lc, reducer->mappers)
	{
		if (((Mapper *) lfirst(lc))->label != label)
			continue;
		if (found)
			return NULL;
		found = lfirst(lc);
	}
	return found;
}

/*
 * Machines are commutative, so the pairs that are left out could be the last ones. With
 * one Emit, it is then enough that they lead from no state that emits to one that does
 * not.
 */
static bool
keeps_emitting(const Reducer *reducer, List *rules, int label, int emitting)
{
	ListCell *lc;

	if (!system_is_finite(reducer_system(reducer)))
		return false;
	foreach(lc, rules)
	{
		const Rule *rule = lfirst(lc);

		if (rule->label == label && rule->from == emitting && rule->to != emitting)
			return false;
	}
	return true;
}

static bool
transducer_is_monotone(const Reducer *reducer, int label)
{
	int streamed = transducer_streamed_label(reducer);
	List *rules = reducer_system(reducer)->rules;

	if (streamed < 0 || streamed == label)
		return streamed == label;
	return list_length(rules) == 1 &&
		   keeps_emitting(reducer, reducer_first_pass(reducer), label,
						  ((Rule *) linitial(rules))->from);
}

bool
label_is_monotone(const Reducer *reducer, int label)
{
	List *finals = reducer_finals(reducer);

	switch (reducer->kind)
	{
		case REDUCER_AUTOMATON:
			return list_length(finals) == 1 &&
				   keeps_emitting(reducer, reducer_system(reducer)->rules, label,
								  ((Final *) linitial(finals))->state);
		case REDUCER_TRANSDUCER:
			return transducer_is_monotone(reducer, label);
		case REDUCER_JOINER:
			return reducer->joiner.keep[1 - label] != KEEP_UNMATCHED;
		case REDUCER_FOLD:
		case REDUCER_RANKER:
		case REDUCER_CURSORS:
			break;
	}
	return false;
}

/* A finite machine does not look at a value that it does not emit. */
bool
label_only_witnesses(const Reducer *reducer, int label)
{
	return label_is_idempotent(reducer, label) &&
		   (reducer_system(reducer) != NULL ||
			label_at(reducer, label)->columns == NIL);
}

bool
label_takes_any_few(const Reducer *reducer, int label)
{
	if (reducer->key != NIL)
		return false;
	if (reducer->kind == REDUCER_RANKER)
		return reducer->ranker.order == NIL && reducer->ranker.count != NULL;
	return label_only_witnesses(reducer, label);
}
