/*
 * bags.c
 *	  Compiles the operators that hand rows on as they are: UNION ALL and LIMIT.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "plan/compile.h"
#include "plan/machines.h"

/* Where the stream has those of the node's columns. */
static List *
positions_in_stream(Flow flow, const List *positions)
{
	List *found = NIL;
	ListCell *lc;

	foreach(lc, positions)
		found = list_concat(found, flow_positions(flow, lfirst_int(lc), 1));
	return found;
}

/* A mapper for each operand.  A union within the union needs no round of its own. */
static void
add_operands(Compiler *compiler, Reducer *reducer, const Rel *rel, const List *origins)
{
	ListCell *lc;

	check_stack_depth();
	foreach(lc, rel->inputs)
	{
		Rel *input = lfirst(lc);
		Flow flow;

		if (is_bag_union(input) && !dag_shares(compiler->demands->dag, input) &&
			compiler->planner->settings.goal != PLAN_LITERAL)
		{
			add_operands(compiler, reducer, input, origins);
			continue;
		}
		flow = compile(compiler, input);
		reducer_add_mapper(reducer, 0, flow.stream, NIL,
						   positions_in_stream(flow, origins));
	}
}

Flow
compile_bag_union(Compiler *compiler, Rel *rel)
{
	List *origins = position_list(demand_on(compiler->demands, rel)->columns);
	List *columns = columns_at(rel->columns, origins);
	Reducer *reducer =
		make_reducer(REDUCER_TRANSDUCER, stream_name(rel, "either"), NIL);
	Stream *output;

	require_model(compiler, rel, MODEL_DST, "transducer");
	reducer->purpose = "union of bags";
	reducer_add_label(reducer, "fact", columns);
	add_operands(compiler, reducer, rel, origins);
	output = reducer_add_output(reducer, reducer->name, columns, estimate_rows(rel));
	pass_all_values(reducer);
	return make_flow(output, rel->columns, origins);
}

/* Appends the columns that the order needs to *origins, and refers to them there. */
static List *
order_within(const List *order, List **origins)
{
	List *keys = NIL;
	ListCell *lc;

	foreach(lc, order)
	{
		SortKey *key = palloc(sizeof(SortKey));

		*key = *(SortKey *) lfirst(lc);
		*origins = list_append_unique_int(*origins, key->column);
		key->column = position_in(*origins, key->column);
		keys = lappend(keys, key);
	}
	return keys;
}

Flow
compile_limit(Compiler *compiler, Rel *rel)
{
	const RelLimit *limit = as_limit(rel);
	Flow input = compile(compiler, only_input(rel));
	Reducer *reducer = make_reducer(REDUCER_RANKER, stream_name(rel, "first"),
									columns_at(rel->columns, limit->keys));
	List *origins = list_concat_unique_int(
		list_copy(limit->keys),
		position_list(demand_on(compiler->demands, rel)->columns));
	List *values;

	require_model(compiler, rel, MODEL_DSTJ, "ranker");
	reducer->purpose = "limit";
	reducer->ranker =
		(Ranker){order_within(limit->order, &origins), prepare_expr(limit->offset),
				 prepare_expr(limit->count), limit->with_ties};
	values = list_copy_tail(origins, list_length(limit->keys));
	reducer_add_label(reducer, label_name(only_input(rel), "fact"),
					  columns_at(rel->columns, values));
	reducer_add_mapper(reducer, 0, input.stream,
					   positions_in_stream(input, limit->keys),
					   positions_in_stream(input, values));
	return make_flow(reducer_add_output(reducer, reducer->name,
										columns_at(rel->columns, origins),
										estimate_rows(rel)),
					 rel->columns, origins);
}
