/*
 * sorts.c
 *	  The inputs of a cursor machine, and which of them must be sorted.
 *
 * Each machine notes the order in which it emits.  If that begins with the order that
 * the next one needs, there is no sort between them.  NULLs always come last.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/lsyscache.h"

#include "plan/cursors.h"

/* ------------------------------------------------------------------ orders */

/* The start of an order, over the columns that have these origins. */
static List *
order_through(const List *order, const List *origins)
{
	List *keys = NIL;
	ListCell *lc;

	foreach(lc, order)
	{
		const SortKey *key = lfirst(lc);

		if (!list_member_int(origins, key->column))
			break;
		keys = lappend(keys, moved_key(key, position_in(origins, key->column)));
	}
	return keys;
}

/* For each, the position of the column that it is, or -1. */
static List *
origins_of(const List *exprs)
{
	List *origins = NIL;
	ListCell *lc;

	foreach(lc, exprs)
		origins = lappend_int(origins, lfirst(lc) && IsA(lfirst(lc), Var)
										   ? var_position(lfirst(lc))
										   : -1);
	return origins;
}

/* Of SortKey: what the machine that made its rows knows of their order. */
static List *
known_order(const Stream *stream)
{
	if (!is_cursor_output(stream))
		return NIL;
	if (stream->reducer)
		return stream->reducer->fcm.emits_in;
	if (stream->kind == STREAM_FILTER)
		return known_order(stream->input);
	return order_through(known_order(stream->input), origins_of(stream->exprs));
}

/* The same over a feed's columns. */
static List *
order_of(const Feed *feed)
{
	return order_through(known_order(feed->flow.stream), origins_of(feed->flow.vars));
}

/* Equalities may come in any order, and the one that the left is in spares a sort. */
List *
arrange_equalities(const List *equalities, const Feed *left)
{
	List *rest = list_copy(equalities);
	List *first = NIL;
	ListCell *key, *lc;

	foreach(key, order_of(left))
		foreach(lc, rest)
		{
			const Var *var = (Var *) ((MergeClause *) lfirst(lc))->sides[0];

			if (!IsA(var, Var) ||
				var_position(var) != ((SortKey *) lfirst(key))->column)
				continue;
			first = lappend(first, lfirst(lc));
			rest = foreach_delete_current(rest, lc);
		}
	return list_concat(first, rest);
}

/* ------------------------------------------------------------------ inputs */

/* Where the label has the value.  If it has not, it gets a column for it. */
int
place_value(SortedInput *input, Expr *value)
{
	ListCell *lc;

	foreach(lc, input->exprs)
	{
		const Var *var = lfirst(lc);

		if (IsA(var, Var) && IsA(value, Var)
				? var->varattno == ((Var *) value)->varattno
				: equal(var, value))
			return foreach_current_index(lc);
	}
	input->exprs = lappend(input->exprs, value);
	return list_length(input->exprs) - 1;
}

/* Under left < right, the greatest values of the right are the likeliest partners. */
StrategyNumber
best_first(const MergeClause *comparison)
{
	return comparison->strategy < BTEqualStrategyNumber ? BTGreaterStrategyNumber
														: BTLessStrategyNumber;
}

/* It is sorted by the first so many of the comparisons. */
SortedInput *
make_sorted_input(const Feed *feed, int side, const List *comparisons, int nsorted)
{
	SortedInput *input = palloc(sizeof(SortedInput));
	ListCell *lc;

	*input = (SortedInput){side, feed, vars_at(feed->columns, feed->kept)};
	foreach(lc, comparisons)
	{
		const MergeClause *comparison = lfirst(lc);
		int column = place_value(input, comparison->sides[side]);
		Oid sortop =
			comparison_operator(comparison, side, side, best_first(comparison));

		if (foreach_current_index(lc) < nsorted)
			input->order = lappend(input->order, make_ordering(column, sortop, false));
	}
	return input;
}

static List *
label_columns(const SortedInput *input)
{
	List *columns = NIL;
	ListCell *lc;

	foreach(lc, input->exprs)
		columns =
			lappend(columns, IsA(lfirst(lc), Var) ? column_at(input->feed->columns,
															  var_position(lfirst(lc)))
												  : column_of_expr("key", lfirst(lc)));
	return columns;
}

/* Each comparison of its values must be sure to succeed. */
static bool
can_break_ties(const Column *column)
{
	return column->type != RECORDOID && column->type != RECORDARRAYOID &&
		   (OidIsValid(column->collation) || !type_is_collatable(column->type));
}

static List *
with_ties_broken(const SortedInput *input, const List *columns)
{
	List *kept = list_truncate(list_copy(columns), list_length(input->feed->kept));
	ListCell *lc;

	foreach(lc, kept)
		if (!can_break_ties(lfirst(lc)))
			return input->order;
	return completed_order(input->order, kept, false);
}

/* Gives the machine the label, with a sort unless its rows come in order. */
void
map_sorted_input(Reducer *reducer, SortedInput *input, const List *tests)
{
	const Feed *feed = input->feed;
	List *columns = label_columns(input);
	Flow selected = {filter_stream(feed->flow, tests, feed->flow.stream->rows),
					 feed->flow.vars};
	Flow rows = flow_through(selected, input->exprs, columns, all_positions(columns));
	List *known = order_through(order_of(feed), origins_of(input->exprs));
	bool is_in_order = same_order(
		input->order, list_truncate(list_copy(known), list_length(input->order)));

	if (is_in_order)
		input->order = known;
	else if (feed->breaks_ties)
		input->order = with_ties_broken(input, columns);
	input->label = reducer_add_label(reducer, feed->name, columns);
	reducer_add_mapper(reducer, input->label, rows.stream, NIL,
					   flow_positions(rows, 0, list_length(columns)));
	reducer->fcm.orders =
		lappend(reducer->fcm.orders, is_in_order ? NIL : input->order);
}

/* Tests over the feed's columns, as tests over the label's, which gets those. */
List *
place_tests(SortedInput *input, const List *tests)
{
	ListCell *lc;

	foreach(lc, vars_at(input->feed->columns, position_list(expr_positions(tests))))
		place_value(input, lfirst(lc));
	return renumber_columns(tests, origins_of(input->exprs));
}

/* Of SortKey: the order that its kept columns are in. */
List *
kept_order(const SortedInput *input)
{
	return order_through(input->order,
						 position_range(0, list_length(input->feed->kept)));
}
