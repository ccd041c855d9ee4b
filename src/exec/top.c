/*
 * top.c
 *	  Tells the leaves below a reducer that only the first few rows of a group matter.
 *
 * That is for LATERAL (... ORDER BY day DESC LIMIT 1), or a subquery's max(day).  A
 * scan that looks its keys up in an index with that order can then leave each early.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"

#include "exec/driver.h"
#include "exec/scan/leaf.h"
#include "machine/origin.h"
#include "machine/aggregate.h"

#define MAX_TOP (64 * 1024)

static List *offer_to_label(Process *process, const Reducer *reducer, int label,
							Top top);

/* Is a pair's fate the same for all of its key, and each of them passed on alike? */
static bool
treats_values_alike(const Reducer *reducer, int label)
{
	if (reducer->kind == REDUCER_JOINER)
		return reducer->joiner.conditions == NIL &&
			   !reducer->joiner.drops_repeats[label] &&
			   reducer->joiner.keep[1 - label] == KEEP_NONE;
	return transducer_streamed_label(reducer) == label;
}

/* A part of the group that comes from a partner is the same for all pairs of a key. */
static bool
trace_through_reducer(const Reducer *reducer, int label, Top *top)
{
	List *sorted = before_reducer(reducer, label, top->sorted);
	List *group = NIL;
	ListCell *lc;

	if (!treats_values_alike(reducer, label) || (sorted == NIL && top->sorted != NIL))
		return false;
	foreach(lc, top->group)
	{
		List *position = list_make1_int(lfirst_int(lc));
		List *own = before_reducer(reducer, label, position);

		if (own == NIL && (reducer->kind != REDUCER_JOINER ||
						   before_reducer(reducer, 1 - label, position) == NIL))
			return false;
		group = list_concat(group, own);
	}
	top->group = group;
	top->sorted = sorted;
	return true;
}

/* A constant sets no rows apart.  A volatile function must see them all. */
static bool
trace_through_projection(const Stream *stream, Top *top)
{
	List *group = NIL;
	ListCell *lc;

	foreach(lc, top->group)
		if (!IsA(list_nth(stream->exprs, lfirst_int(lc)), Const))
			group = lappend_int(group, lfirst_int(lc));
	top->group = before_projection(stream, group);
	top->sorted = before_projection(stream, top->sorted);
	return list_length(top->group) == list_length(group) &&
		   list_length(top->sorted) == list_length(top->order) &&
		   !expression_returns_set((Node *) stream->exprs) &&
		   !contain_volatile_functions((Node *) stream->exprs);
}

/* A filter ends the way, since a leaf could not tell which of its rows count. */
static List *
offer_to_stream(Process *process, const Stream *stream, Top top)
{
	StreamSource *source = &process->sources[stream->id];
	List *told = NIL;

	check_stack_depth();
	if (!stream_has_one_reader(stream))
		return NIL;
	if (stream->kind == STREAM_PROJECT && trace_through_projection(stream, &top))
		return offer_to_stream(process, stream->input, top);
	if (stream->kind == STREAM_LEAF)
	{
		source->top = memcpy(palloc(sizeof(Top)), &top, sizeof(Top));
		return list_make1(source);
	}
	if (stream->kind != STREAM_OUTPUT)
		return NIL;
	for (int label = 0; label < list_length(stream->reducer->labels); label++)
	{
		Top own = top;

		if (trace_through_reducer(stream->reducer, label, &own))
			told =
				list_concat(told, offer_to_label(process, stream->reducer, label, own));
	}
	return told;
}

/* The reducer's key joins the group. */
static List *
offer_to_label(Process *process, const Reducer *reducer, int label, Top top)
{
	List *group = list_concat_copy(top.group, pair_key(reducer));
	List *told = NIL;
	ListCell *lc;

	foreach(lc, reducer->mappers)
	{
		const Mapper *mapper = lfirst(lc);
		Top own = top;

		if (mapper->label != label)
			continue;
		own.group = before_mapper(mapper, group);
		own.sorted = before_mapper(mapper, top.sorted);
		told = list_concat(told, offer_to_stream(process, mapper->input, own));
	}
	return told;
}

/* Any other bound may raise an error, which must wait for a row. */
static bool
add_constant(const Expr *bound, int *count)
{
	const Const *value = (const Const *) bound;

	if (!IsA(value, Const) || value->constisnull ||
		(uint64) DatumGetInt64(value->constvalue) > MAX_TOP)
		return false;
	*count += (int) DatumGetInt64(value->constvalue);
	return true;
}

/* A dense rank does not bound the rows before it. */
static List *
offer_for_ranker(Process *process, const Reducer *reducer)
{
	const Ranker *ranker = &reducer->ranker;
	Top top = {.order = ranker->order,
			   .sorted = order_columns(ranker->order),
			   .with_ties = ranker->with_ties || ranker->numbering == NUMBERING_RANK};
	ListCell *lc;

	if (ranker->count == NULL || ranker->numbering == NUMBERING_DENSE_RANK ||
		!add_constant(ranker->count, &top.count) ||
		(ranker->offset && !add_constant(ranker->offset, &top.count)))
		return NIL;
	foreach(lc, columns_at(pair_columns(reducer, 0), top.sorted))
		top.collations =
			lappend_oid(top.collations, ((Column *) lfirst(lc))->collation);
	return offer_to_label(process, reducer, 0, top);
}

/* The rows that its filter leaves out make a group of their own. */
static List *
offer_for_extreme(Process *process, const Reducer *fold, const Aggregate *aggregate)
{
	const Aggref *call = aggregate->call;
	const Expr *argument = extreme_argument(call);
	const Var *column = argument ? expr_as_column(argument) : NULL;
	Top top = {.count = 1, .skips_nulls = true};

	if (column == NULL || (call->aggfilter && !IsA(call->aggfilter, Var)))
		return NIL;
	top.group = position_list(expr_positions(call->aggfilter));
	top.order = list_make1(
		make_ordering(var_position(column), aggregate_sortop(call->aggfnoid), false));
	top.sorted = order_columns(top.order);
	top.collations = list_make1_oid(call->inputcollid);
	return offer_to_label(process, fold, aggregate->label, top);
}

List *
set_tops(Process *process, const Reducer *reducer)
{
	if (!may_take(process, SHORTCUT_STOPPED_EARLY))
		return NIL;
	if (reducer->kind == REDUCER_RANKER)
		return offer_for_ranker(process, reducer);
	if (reducer->kind == REDUCER_FOLD && list_length(reducer->fold.aggregates) == 1)
		return offer_for_extreme(process, reducer, linitial(reducer->fold.aggregates));
	return NIL;
}
