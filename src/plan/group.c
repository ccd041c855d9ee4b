/*
 * group.c
 *	  Compiles a grouping to a fold.
 *
 * Aggregates over all rows share one label.  Each aggregate over distinct values
 * has a label of its own, whose values an earlier automaton has made a set.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"

#include "plan/compile.h"
#include "rel/equality.h"

typedef struct Folding
{
	Reducer *reducer;
	int nkeys;
	List *columns; /* the groups, then the input's */
	Flow input;	   /* of those */
} Folding;

/* A copy whose arguments and filter are renumbered, but not its direct arguments. */
static Aggref *
renumber_call(const Aggref *call, const List *origins)
{
	Aggref *copy = copyObjectImpl(call);

	copy->args = renumber_columns(call->args, origins);
	copy->aggfilter = renumber_columns(call->aggfilter, origins);
	return copy;
}

static Aggregate *
make_aggregate(Aggref *call, int label)
{
	Aggregate *aggregate = palloc(sizeof(Aggregate));

	*aggregate = (Aggregate){prepare_expr(call), label};
	return aggregate;
}

/*
 * Adds the label of all rows, and returns the input's position for each part of a pair.
 */
static List *
add_plain_label(Folding *folding, const Rel *rel, const List *calls)
{
	List *origins = NIL;
	List *values = NIL;
	Bitmapset *used = NULL;
	ListCell *lc;

	foreach(lc, as_group(rel)->groups)
		origins = lappend_int(
			origins,
			IsA(lfirst(lc), Var) &&
					column_is_exact(column_at(rel->columns, foreach_current_index(lc)))
				? var_position(lfirst(lc))
				: -1);
	foreach(lc, calls)
	{
		const Aggref *call = lfirst(lc);

		if (call->aggdistinct == NIL)
			used =
				bms_join(used, expr_positions(list_make2(call->args, call->aggfilter)));
	}
	foreach(lc, list_difference_int(position_list(used), origins))
	{
		origins = lappend_int(origins, lfirst_int(lc));
		values = list_concat(
			values, flow_positions(folding->input, folding->nkeys + lfirst_int(lc), 1));
	}
	reducer_add_label(folding->reducer, label_name(only_input(rel), "fact"),
					  columns_at(list_copy_tail(folding->columns, folding->nkeys),
								 list_copy_tail(origins, folding->nkeys)));
	reducer_add_mapper(folding->reducer, 0, folding->input.stream,
					   flow_positions(folding->input, 0, folding->nkeys), values);
	return origins;
}

/* Makes an expression a further column, and returns a Var for that. */
static Expr *
move_to_column(Expr *expr, const char *name, List **exprs, List **columns)
{
	*exprs = lappend(*exprs, expr);
	*columns = lappend(*columns, column_of_expr(name, expr));
	return (Expr *) column_var(*columns, list_length(*columns) - 1);
}

/* Makes the call's filter a further column, so that it is evaluated once for a row. */
static Flow
evaluate_filter(const Folding *folding, Aggref *call)
{
	List *columns =
		lappend(list_copy(folding->columns), column_of_expr("wanted", call->aggfilter));
	List *exprs = lappend(all_vars(folding->columns), call->aggfilter);
	Bitmapset *needed =
		bms_add_range(expr_positions(call->args), 0, folding->nkeys - 1);

	call->aggfilter = (Expr *) column_var(columns, list_length(columns) - 1);
	return flow_through(folding->input, exprs, columns,
						bms_add_member(needed, list_length(columns) - 1));
}

/* The filter's outcome travels too, so that a group whose rows all fail it remains. */
static Aggregate *
add_distinct_label(Folding *folding, const Aggref *written)
{
	int nkeys = folding->nkeys;
	Aggref *call =
		renumber_call(written, position_range(-nkeys, list_length(folding->columns)));
	List *columns = list_copy(folding->reducer->key);
	List *exprs = all_vars(columns);
	Flow rows = call->aggfilter ? evaluate_filter(folding, call) : folding->input;
	Stream *set;
	int label;
	ListCell *lc;

	foreach(lc, call->args)
	{
		TargetEntry *argument = lfirst(lc);

		argument->expr = move_to_column(
			only_if_all(make_ands_implicit(call->aggfilter), argument->expr), "value",
			&exprs, &columns);
	}
	if (call->aggfilter)
		call->aggfilter = move_to_column(call->aggfilter, "wanted", &exprs, &columns);

	/* In SQL, DISTINCT also sorts. */
	call->aggorder = shows_order(call) ? call->aggdistinct : NIL;
	call->aggdistinct = NIL;

	rows = flow_through(rows, exprs, columns, all_positions(exprs));
	set = make_set(list_make1(rows.stream),
				   list_make1(flow_positions(rows, 0, list_length(exprs))), "once",
				   columns);
	set->reducer->purpose = "distinct arguments";

	/* For a single argument SQL asks no privilege, and the fold checks the groups'. */
	if (list_length(call->args) == 1)
		set->reducer->key_operators = list_make1_oid(InvalidOid);
	label = reducer_add_label(folding->reducer, "distinct_value",
							  list_copy_tail(columns, nkeys));
	reducer_add_mapper(folding->reducer, label, set, position_range(0, nkeys),
					   position_range(nkeys, list_length(columns) - nkeys));
	return make_aggregate(call, label);
}

static void
add_aggregates(Folding *folding, const Rel *rel, const List *calls)
{
	List **aggregates = &folding->reducer->fold.aggregates;
	bool has_plain = calls == NIL;
	List *origins = NIL;
	ListCell *lc;

	foreach(lc, calls)
		has_plain |= lfirst_node(Aggref, lc)->aggdistinct == NIL;
	if (has_plain)
		origins = add_plain_label(folding, rel, calls);
	foreach(lc, calls)
	{
		const Aggref *call = lfirst(lc);

		*aggregates =
			lappend(*aggregates, call->aggdistinct
									 ? add_distinct_label(folding, call)
									 : make_aggregate(renumber_call(call, origins), 0));
	}
}

/* Moves expressions, given by their addresses, into further columns of the input. */
static void
evaluate_first(Folding *folding, const List *places)
{
	List *exprs = all_vars(folding->columns);
	Bitmapset *needed = NULL;
	ListCell *lc;

	if (places == NIL)
		return;
	foreach(lc, folding->input.vars)
		if (lfirst(lc) != NULL)
			needed = bms_add_member(needed, foreach_current_index(lc));
	foreach(lc, places)
	{
		Expr **place = lfirst(lc);

		needed = bms_add_member(needed, list_length(exprs));
		*place = shift_columns(move_to_column(shift_columns(*place, 0, folding->nkeys),
											  "value", &exprs, &folding->columns),
							   0, -folding->nkeys);
	}
	folding->input = flow_through(folding->input, exprs, folding->columns, needed);
}

/* A fold that runs out of memory reads its pairs again, so it gets no volatile call. */
static List *
evaluate_volatile(Folding *folding, const List *calls)
{
	List *copies = copyObjectImpl(calls);
	List *filters = NIL;
	List *arguments = NIL;
	ListCell *lc, *arg;

	foreach(lc, copies)
		if (contain_volatile_functions((Node *) lfirst_node(Aggref, lc)->aggfilter))
			filters = lappend(filters, &lfirst_node(Aggref, lc)->aggfilter);
	evaluate_first(folding, filters);
	foreach(lc, copies)
	{
		Aggref *call = lfirst(lc);

		foreach(arg, call->args)
		{
			Expr **place = &lfirst_node(TargetEntry, arg)->expr;

			if (!contain_volatile_functions((Node *) *place))
				continue;
			*place = only_if_all(make_ands_implicit(call->aggfilter), *place);
			arguments = lappend(arguments, place);
		}
	}
	evaluate_first(folding, arguments);
	return copies;
}

/* The groups are evaluated once for each row, whatever the number of labels. */
static Flow
evaluate_groups(Compiler *compiler, Rel *rel, const List *calls, const List *columns)
{
	int nkeys = list_length(as_group(rel)->groups);
	Bitmapset *needed = bms_add_range(NULL, 0, nkeys - 1);
	ListCell *lc, *position;

	foreach(lc, calls)
	{
		const Aggref *call = lfirst(lc);

		foreach(position,
				position_list(expr_positions(list_make2(call->args, call->aggfilter))))
			needed = bms_add_member(needed, nkeys + lfirst_int(position));
	}
	return flow_through(
		compile(compiler, only_input(rel)),
		list_concat_copy(as_group(rel)->groups, all_vars(only_input(rel)->columns)),
		columns, needed);
}

Flow
compile_group(Compiler *compiler, Rel *rel)
{
	const Demand *demand = demand_on(compiler->demands, rel);
	int nkeys = list_length(as_group(rel)->groups);
	List *key = columns_at(rel->columns, position_range(0, nkeys));
	List *origins =
		position_list(bms_add_range(bms_copy(demand->columns), 0, nkeys - 1));
	List *calls = list_copy_tail(
		columns_at(rel_expressions(rel, ROLE_GROUP | ROLE_AGGREGATE), origins), nkeys);
	Folding folding = {make_reducer(REDUCER_FOLD, stream_name(rel, "grouped"), key),
					   nkeys, list_concat_copy(key, only_input(rel)->columns)};

	require_model(compiler, rel, MODEL_DSTJ, "fold");
	folding.input = evaluate_groups(compiler, rel, calls, folding.columns);
	folding.reducer->total = nkeys == 0;
	folding.reducer->purpose = "grouping";
	add_aggregates(&folding, rel, evaluate_volatile(&folding, calls));
	return make_flow(reducer_add_output(folding.reducer, folding.reducer->name,
										columns_at(rel->columns, origins),
										estimate_rows(rel)),
					 rel->columns, origins);
}
