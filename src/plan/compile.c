/*
 * compile.c
 *	  Compiles leaves, selections, projections and set operators.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "machine/location.h"
#include "plan/compile.h"
#include "plan/machines.h"
#include "rel/equality.h"
#include "rel/keys.h"

/* ------------------------------------------------------------------- flows */

/* Column i of the stream is column origins[i] of the node. */
Flow
make_flow(Stream *stream, const List *columns, const List *origins)
{
	Flow flow = {stream, NIL};

	for (int i = 0; i < list_length(columns); i++)
		flow.vars = lappend(flow.vars, NULL);
	for (int i = list_length(origins) - 1; i >= 0; i--)
	{
		int origin = list_nth_int(origins, i);

		lfirst(list_nth_cell(flow.vars, origin)) =
			var_at(column_at(columns, origin), i);
	}
	return flow;
}

Flow
whole_flow(Stream *stream)
{
	return (Flow){stream, all_vars(stream->columns)};
}

/* The needed ones of exprs over the input.  Plain columns take no new stream. */
Flow
flow_through(Flow input, const List *exprs, const List *columns,
			 const Bitmapset *needed)
{
	List *origins = position_list(needed);
	List *wanted = substitute_columns(columns_at(exprs, origins), input.vars);
	Flow flow = make_flow(input.stream, columns, NIL);
	ListCell *origin, *expr;

	forboth(origin, origins, expr, wanted)
	{
		if (!IsA(lfirst(expr), Var))
			return make_flow(
				make_computation(input.stream, wanted, columns_at(columns, origins)),
				columns, origins);
		lfirst(list_nth_cell(flow.vars, lfirst_int(origin))) = lfirst(expr);
	}
	return flow;
}

/* Where some of the node's columns are in the stream. */
List *
flow_positions(Flow flow, int first, int count)
{
	List *positions = NIL;

	for (int i = first; i < first + count; i++)
		positions = lappend_int(positions, var_position(list_nth(flow.vars, i)));
	return positions;
}

Stream *
filter_stream(Flow input, const List *conjuncts, double rows)
{
	if (conjuncts == NIL)
		return input.stream;
	return make_filter(input.stream,
					   prepare_expr(substitute_columns(conjuncts, input.vars)), rows);
}

/* ------------------------------------------------------------------- names */

const char *
stream_name(const Rel *rel, const char *otherwise)
{
	return rel->name ? rel->name : otherwise;
}

/* What the user would call the rows of an input. */
char *
label_name(const Rel *input, const char *otherwise)
{
	for (; input->name == NULL && alias_of(input) == NULL; input = only_input(input))
	{
		if (input->kind == REL_TABLE)
			return get_rel_name(as_table(input)->relid);
		if (list_length(input->inputs) != 1 || input->kind == REL_GROUP)
			return pstrdup(otherwise);
	}
	return pstrdup(input->name ? input->name : alias_of(input));
}

/* --------------------------------------------------------------- operators */

/* A sample always has its last column, the mark. */
static Flow
compile_table(Rel *rel, const Demand *demand)
{
	const Sample *sample = as_table(rel)->sample;
	List *origins = wanted_attributes(rel, demand);
	Stream *stream = table_leaf(rel, origins);

	stream->rows = estimate_rows(rel);
	if (sample)
	{
		stream->columns = lappend(stream->columns, llast(rel->columns));
		origins = lappend_int(origins, list_length(rel->columns) - 1);
	}
	return make_flow(stream, rel->columns, origins);
}

static Flow
compile_kept(Rel *rel)
{
	Stream *stream = make_stream(STREAM_KEPT, "kept", rel->columns, estimate_rows(rel));

	stream->kept = as_kept(rel)->runs;
	return whole_flow(stream);
}

static Flow
compile_values(const Rel *rel)
{
	Stream *stream = make_stream(STREAM_VALUES, stream_name(rel, "inline"),
								 rel->columns, list_length(as_values(rel)->rows));

	stream->exprs = as_values(rel)->rows;
	return whole_flow(stream);
}

static Stream *
compile_columns(Compiler *compiler, Rel *rel, const List *positions)
{
	Flow flow = compile(compiler, rel);

	return make_projection(flow.stream, columns_at(flow.vars, positions),
						   columns_at(rel->columns, positions));
}

static Flow
compile_native(Compiler *compiler, Rel *rel, const Demand *demand)
{
	const NativePlan *native = plan_native(rel, demand->columns);
	List *origins = position_list(native->columns);
	Stream *input =
		rel->inputs
			? compile_columns(compiler, only_input(rel),
							  position_list(native_inputs(rel, native->columns)))
			: NULL;
	Stream *stream =
		make_native(input, native->plan, native->parallel_safe, as_native(rel)->why,
					columns_at(rel->columns, origins), estimate_rows(rel));

	stream->leaf->reading = native->query;
	return make_flow(stream, rel->columns, origins);
}

/* The alternatives of them all. */
static List *
compile_inputs(Compiler *compiler, const Rel *rel)
{
	List *flows = NIL;
	ListCell *lc;

	foreach(lc, rel->inputs)
		flows = list_concat(flows, compile_alternatives(compiler, lfirst(lc)));
	return flows;
}

/*
 * For a reader that ignores duplicates: Flows that together have the node's rows.
 * A union then needs no round of its own.
 */
List *
compile_alternatives(Compiler *compiler, Rel *rel)
{
	Flow *flow;

	check_stack_depth();
	if ((rel->kind == REL_RENAME || rel->kind == REL_UNION) &&
		compiler->planner->settings.goal != PLAN_LITERAL &&
		!dag_shares(compiler->demands->dag, rel))
		return compile_inputs(compiler, rel);
	flow = palloc(sizeof(Flow));
	*flow = compile(compiler, rel);
	return list_make1(flow);
}

static void
require_equalities(const Compiler *compiler, const Rel *rel)
{
	ListCell *lc;

	foreach(lc, rel->columns)
	{
		const Column *column = lfirst(lc);

		if (!OidIsValid(type_equality_operator(column->type)))
			ereport(
				ERROR, errcode(ERRCODE_UNDEFINED_FUNCTION),
				errmsg("could not identify an equality operator for type %s",
					   format_type_be(column->type)),
				errdetail("To remove duplicates, rows that no key tells apart are "
						  "compared in column \"%s\".",
						  column->name),
				errhint("Cast the column, project it away, or give its table a primary "
						"key and keep that."),
				query_errposition(compiler->planner->query->text,
								  rel_input(rel, 0)->location));
	}
}

/* Emits each row of the node's inputs once. */
static Stream *
compile_set(Compiler *compiler, Rel *rel, const char *name, char *purpose)
{
	List *flows = compile_inputs(compiler, rel);
	List *inputs = NIL;
	List *keys = NIL;
	Stream *output;
	ListCell *lc;

	require_equalities(compiler, rel);
	foreach(lc, flows)
	{
		const Flow *flow = lfirst(lc);

		inputs = lappend(inputs, flow->stream);
		keys = lappend(keys, flow_positions(*flow, 0, list_length(rel->columns)));
	}
	output = make_set(inputs, keys, stream_name(rel, name), rel->columns);
	output->rows = estimate_rows(rel);
	output->reducer->purpose = purpose;
	return output;
}

static Flow
compile_distinct(Compiler *compiler, Rel *rel)
{
	bool pinned = as_distinct(rel)->pinned;
	Rel *input = only_input(rel);
	Stream *output = compile_set(compiler, rel, "once",
								 !pinned					 ? "duplicate removal"
								 : input->kind == REL_SELECT ? "selection"
															 : "projection");

	output->reducer->auxiliary =
		!pinned && !output->varies && rel_is_set_in_theory(input);
	return whole_flow(output);
}

/*
 * An intersection or a difference: the same automaton, with another state to emit in.
 */
static Flow
compile_comparison(Compiler *compiler, Rel *rel)
{
	bool common = rel->kind == REL_INTERSECT;
	const char *name = stream_name(rel, common ? "common" : "remaining");
	Reducer *reducer = make_reducer(REDUCER_AUTOMATON, name, rel->columns);
	int width = list_length(rel->columns);
	ListCell *lc;

	for (int side = 0; side < 2; side++)
	{
		Rel *input = rel_input(rel, side);

		reducer_add_label(reducer, label_name(input, side == 0 ? "l" : "r"), NIL);
		foreach(lc, compile_alternatives(compiler, input))
			reducer_add_mapper(reducer, side, ((Flow *) lfirst(lc))->stream,
							   flow_positions(*(Flow *) lfirst(lc), 0, width), NIL);
	}
	track_two_labels(reducer, NULL);
	reducer->purpose = common ? "intersection" : "difference";
	reducer->automaton.finals = list_make1(
		make_final(common ? SEEN_BOTH : SEEN_LEFT, 0, make_terms(TERM_KEY, width)));
	return whole_flow(
		reducer_add_output(reducer, name, rel->columns, estimate_rows(rel)));
}

static Flow
compile_count(Compiler *compiler, Rel *rel)
{
	int width = list_length(rel->columns);
	Flow input = flow_through(compile(compiler, only_input(rel)), as_count(rel)->groups,
							  rel->columns, all_positions(rel->columns));
	Reducer *reducer = make_reducer(REDUCER_AUTOMATON, "counted", rel->columns);

	reducer->purpose = "counting quantifier";
	reducer->total = width == 0;
	reducer_add_label(reducer, "witness", NIL);
	reducer_add_mapper(reducer, 0, input.stream, flow_positions(input, 0, width), NIL);
	count_values(reducer, as_count(rel)->test);
	return whole_flow(
		reducer_add_output(reducer, "counted", rel->columns, estimate_rows(rel)));
}

static Flow
compile_selection(Compiler *compiler, Rel *rel)
{
	Flow flow = compile(compiler, only_input(rel));

	flow.stream = filter_stream(flow, conjuncts_of(as_select(rel)->condition),
								estimate_rows(rel));
	return flow;
}

static Flow
compile_operator(Compiler *compiler, Rel *rel)
{
	const Demand *demand = demand_on(compiler->demands, rel);

	switch (rel->kind)
	{
		case REL_TABLE:
			return compile_table(rel, demand);
		case REL_VALUES:
			return compile_values(rel);
		case REL_KEPT:
			return compile_kept(rel);
		case REL_WORKING:
			return compile_working(rel);
		case REL_LOOP:
			return compile_loop(compiler, rel);
		case REL_NATIVE:
			return compile_native(compiler, rel, demand);
		case REL_SELECT:
			return compile_selection(compiler, rel);
		case REL_PROJECT:
			return flow_through(compile(compiler, only_input(rel)),
								as_project(rel)->targets, rel->columns,
								demand->columns);
		case REL_RENAME:
			return compile(compiler, only_input(rel));
		case REL_JOIN:
			require_bags(compiler, rel);
			return compile_join(compiler, rel);
		case REL_DISTINCT:
			return compile_distinct(compiler, rel);
		case REL_UNION:
			if (as_set_op(rel)->all)
				return compile_bag_union(compiler, rel);
			return whole_flow(compile_set(compiler, rel, "either", "union"));
		case REL_INTERSECT:
		case REL_DIFFERENCE:
			return compile_comparison(compiler, rel);
		case REL_GROUP:
			return compile_group(compiler, rel);
		case REL_COUNT:
			return compile_count(compiler, rel);
		case REL_LIMIT:
			return compile_limit(compiler, rel);
		case REL_RANK:
			return compile_rank(compiler, rel);
		case REL_DIVIDE:
			break;
	}
	elog(ERROR, "a division was not lowered");
}

Flow
compile(Compiler *compiler, Rel *rel)
{
	Flow *flow = &compiler->flows[dag_index(compiler->demands->dag, rel)];

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (flow->stream == NULL && compiler->planner->settings.model == MODEL_FCM)
		*flow = compile_to_cursors(compiler, rel);
	if (flow->stream == NULL)
		*flow = compile_operator(compiler, rel);
	return *flow;
}

Program *
compile_tree(const Planner *planner, Rel *root)
{
	Demands *demands = find_demands(planner, root);
	Compiler compiler = {planner, demands, dag_notes(demands->dag, Flow)};
	Program *program = palloc0(sizeof(Program));
	Flow flow = compile(&compiler, root);
	List *visible = planner->boolean ? NIL : planner->query->columns;
	List *hidden = list_copy_tail(root->columns, list_length(visible));

	program->result =
		make_projection(flow.stream, flow.vars, list_concat_copy(visible, hidden));
	program->nhidden = list_length(hidden);
	return program;
}
