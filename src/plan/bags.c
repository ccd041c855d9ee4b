/*
 * bags.c
 *	  Compiles the operators that hand rows on as they are: UNION ALL, LIMIT and
 *	  rankings.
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
		const SortKey *key = lfirst(lc);

		*origins = list_append_unique_int(*origins, key->column);
		keys = lappend(keys, moved_key(key, position_in(*origins, key->column)));
	}
	return keys;
}

/* The ranker's order is still over the node's columns. */
static Flow
compile_ranker(Compiler *compiler, Rel *rel, const List *keys, Ranker ranker)
{
	bool numbers = ranker_numbers_rows(&ranker);
	Flow input = compile(compiler, only_input(rel));
	Reducer *reducer =
		make_reducer(REDUCER_RANKER, stream_name(rel, numbers ? "numbered" : "first"),
					 columns_at(rel->columns, keys));
	Bitmapset *needed =
		positions_in_input(rel, demand_on(compiler->demands, rel)->columns, 0);
	List *origins = list_concat_unique_int(list_copy(keys), position_list(needed));
	List *values;

	require_model(compiler, rel, MODEL_DSTJ, "ranker");
	reducer->purpose = numbers ? "numbering" : "limit";
	reducer->ranker = ranker;
	reducer->ranker.order = order_within(ranker.order, &origins);
	values = list_copy_tail(origins, list_length(keys));
	reducer_add_label(reducer, label_name(only_input(rel), "fact"),
					  columns_at(rel->columns, values));
	reducer_add_mapper(reducer, 0, input.stream, positions_in_stream(input, keys),
					   positions_in_stream(input, values));
	if (numbers)
		origins = lappend_int(origins, list_length(rel->columns) - 1);
	return make_flow(reducer_add_output(reducer, reducer->name,
										columns_at(rel->columns, origins),
										estimate_rows(rel)),
					 rel->columns, origins);
}

Flow
compile_limit(Compiler *compiler, Rel *rel)
{
	const RelLimit *limit = as_limit(rel);

	return compile_ranker(compiler, rel, limit->keys,
						  (Ranker){.order = limit->order,
								   .offset = prepare_expr(limit->offset),
								   .count = prepare_expr(limit->count),
								   .with_ties = limit->with_ties});
}

/* Numbers that nobody needs take no round. */
Flow
compile_rank(Compiler *compiler, Rel *rel)
{
	const RelRank *rank = as_rank(rel);
	Flow flow;

	if (bms_is_member(list_length(rel->columns) - 1,
					  demand_on(compiler->demands, rel)->columns))
		return compile_ranker(compiler, rel, rank->keys,
							  (Ranker){.order = rank->order,
									   .count = prepare_expr(rank->count),
									   .numbering = rank->numbering});
	flow = compile(compiler, only_input(rel));
	flow.vars = lappend(list_copy(flow.vars), NULL);
	return flow;
}
