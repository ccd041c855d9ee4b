/*
 * verify.c
 *	  Checks that a Program is what machine.h says.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_coerce.h"
#include "utils/lsyscache.h"

#include "machine/identity.h"
#include "machine/aggregate.h"
#include "machine/verify.h"

void
verify_that(bool holds, const char *claim)
{
	if (!holds)
		elog(ERROR, "dsquery invariant does not hold: %s", claim);
}

static bool
is_position(int position, const List *list)
{
	return position >= 0 && position < list_length(list);
}

/* ------------------------------------------------------------- expressions */

/*
 * Values may stand for those of a type that stores them alike, as varchar's for text.
 */
static bool
has_type(const Column *column, Oid type)
{
	return column->type == type || IsBinaryCoercible(column->type, getBaseType(type)) ||
		   IsBinaryCoercible(type, getBaseType(column->type));
}

/* An aggregate's direct arguments are over other columns. */
static bool
verify_vars(Node *node, const List *columns)
{
	const Var *var = (Var *) node;

	if (node == NULL)
		return false;
	if (IsA(node, Aggref))
		return verify_vars(
			(Node *) list_make2(((Aggref *) node)->args, ((Aggref *) node)->aggfilter),
			columns);
	if (!IsA(node, Var))
		return expression_tree_walker(node, verify_vars, (void *) columns);
	verify_that(var->varno == COLUMN_VARNO && is_position(var_position(var), columns),
				"a Var refers to a column");
	verify_that(has_type(column_at(columns, var_position(var)), var->vartype),
				"a Var has its column's type");
	return false;
}

void
verify_expr(const void *expr, const List *columns)
{
	CHECK_FOR_INTERRUPTS();
	verify_vars((Node *) expr, columns);
}

void
verify_conditions(const List *conditions, const List *columns)
{
	ListCell *lc;

	verify_expr(conditions, columns);
	foreach(lc, conditions)
		verify_that(getBaseType(exprType(lfirst(lc))) == BOOLOID &&
						!expression_returns_set(lfirst(lc)),
					"a condition is one Boolean");
}

void
verify_values(const List *exprs, const List *columns)
{
	ListCell *expr, *column;

	verify_that(list_length(exprs) == list_length(columns), "each column has a value");
	forboth(expr, exprs, column, columns)
		verify_that(has_type(lfirst(column), exprType(lfirst(expr))),
					"a value has its column's type");
}

void
verify_positions(const List *positions, const List *from, const List *columns)
{
	ListCell *lc;

	foreach(lc, positions)
		verify_that(is_position(lfirst_int(lc), from), "a position is a column's");
	verify_values(vars_at(from, positions), columns);
}

/* A declared length or scale makes a column exact, so its values must all have it. */
static void
verify_picked(const List *positions, const List *from, const List *columns)
{
	ListCell *position, *lc;

	verify_positions(positions, from, columns);
	forboth(position, positions, lc, columns)
	{
		const Column *column = lfirst(lc);

		verify_that(!column_is_exact(column) ||
						column_is_exact(column_at(from, lfirst_int(position))),
					"an exact column gets exact values");
	}
}

/* ----------------------------------------------------------------- streams */

static bool
is_listed_before(const Program *program, const Stream *stream, int id)
{
	return stream != NULL && stream->id < id &&
		   list_nth(program->streams, stream->id) == stream;
}

/* A worker is sent no leaves. */
static void
verify_leaf(const Leaf *leaf, const List *columns)
{
	verify_that(leaf == NULL || list_length(leaf->attnums) + (leaf->sample != NULL) ==
									list_length(columns),
				"a leaf has an attribute for each column but a sample's last");
}

/* Returns its columns. */
static const List *
verify_input(const Program *program, const Stream *stream)
{
	verify_that(is_listed_before(program, stream->input, stream->id),
				"a stream comes after its input");
	return stream->input->columns;
}

static void
verify_loop(const Program *program, const Stream *stream)
{
	const Loop *loop = stream->loop;
	ListCell *lc;

	foreach(lc, list_concat_copy(loop->starts, loop->steps))
	{
		const Stream *input = lfirst(lc);

		verify_that(is_listed_before(program, input, stream->id),
					"a loop comes after its starts and steps");
		verify_that(input->varies == list_member_ptr(loop->steps, input),
					"a loop's steps vary, and its starts do not");
		verify_that(list_length(input->columns) == list_length(stream->columns),
					"a loop's starts and steps have its columns");
		verify_picked(position_range(0, list_length(input->columns)), input->columns,
					  stream->columns);
	}
	foreach(lc, program->loops)
		verify_that(lfirst(lc) == stream ||
						list_difference_ptr(loop->body,
											((Stream *) lfirst(lc))->loop->body) != NIL,
					"a stream varies with one loop");
	verify_that(list_length(stream->exprs) == (loop->kind == LOOP_REPEAT),
				"only a loop that repeats has a count");
}

static void
verify_stream(const Program *program, const Stream *stream)
{
	ListCell *lc;

	switch (stream->kind)
	{
		case STREAM_LEAF:
			verify_leaf(stream->leaf, stream->columns);
			break;
		case STREAM_NATIVE:
			if (stream->input)
				verify_input(program, stream);
			verify_that(stream->leaf == NULL || stream->leaf->why != NULL,
						"a native stream says why");
			break;
		case STREAM_VALUES:
			verify_that(expr_positions(stream->exprs) == NULL,
						"a row of values refers to no column");
			foreach(lc, stream->exprs)
				verify_values(lfirst(lc), stream->columns);
			break;
		case STREAM_FILTER:
			verify_conditions(stream->exprs, verify_input(program, stream));
			verify_values(all_vars(stream->input->columns), stream->columns);
			break;
		case STREAM_PROJECT:
			verify_expr(stream->exprs, verify_input(program, stream));
			verify_values(stream->exprs, stream->columns);
			break;
		case STREAM_CELLS:
			verify_expr(stream->exprs, verify_input(program, stream));
			break;
		case STREAM_OUTPUT:
			verify_that(list_member_ptr(stream->reducer->outputs, stream),
						"an output is among its reducer's");
			break;
		case STREAM_LOOP:
			verify_loop(program, stream);
			break;
		case STREAM_KEPT:
		case STREAM_WORKING:
			break;
	}
}

/* ---------------------------------------------------------------- reducers */

static const List *
label_columns(const Reducer *reducer, int label)
{
	verify_that(is_position(label, reducer->labels), "a label is its reducer's");
	return label_at(reducer, label)->columns;
}

static const List *
family_columns(const Reducer *reducer, int family)
{
	const List *families = reducer_system(reducer)->families;

	verify_that(is_position(family, families), "a family is its machine's");
	return label_columns(reducer, ((Family *) list_nth(families, family))->label);
}

/* value has the columns of what is being read.  Returns NULL for #. */
static const Column *
term_column(const Reducer *reducer, const Term *term, const List *value)
{
	const List *columns = NIL;

	switch (term->kind)
	{
		case TERM_KEY:
			columns = reducer->key;
			break;
		case TERM_VALUE:
			columns = value;
			break;
		case TERM_REGISTER:
			columns = reducer_system(reducer)->registers;
			break;
		case TERM_FAMILY:
			columns = family_columns(reducer, term->family);
			break;
		case TERM_EMPTY:
			return NULL;
	}
	verify_that(is_position(term->index, columns), "a term refers to a column");
	return column_at(columns, term->index);
}

static void
verify_alike(const Column *a, const Column *b)
{
	verify_that(a == NULL || b == NULL || has_type(a, b->type),
				"a term has the type that its place needs");
}

static void
verify_tests(const Reducer *reducer, const List *tests, const List *value)
{
	ListCell *lc;

	foreach(lc, tests)
	{
		const Test *test = lfirst(lc);

		if (test->kind == TEST_HELD || test->kind == TEST_NOT_HELD)
			verify_that(family_columns(reducer, test->family) == value,
						"a family is of the label being read");
		else
			verify_alike(term_column(reducer, &test->left, value),
						 term_column(reducer, &test->right, value));
	}
}

static void
verify_emit(const Reducer *reducer, const Emit *emit, const List *value)
{
	const List *columns;
	ListCell *term, *column;

	verify_that(is_position(emit->output, reducer->outputs), "a row has an output");
	columns = ((Stream *) list_nth(reducer->outputs, emit->output))->columns;
	verify_that(list_length(emit->terms) == list_length(columns),
				"a row has a term for each column");
	forboth(term, emit->terms, column, columns)
		verify_alike(term_column(reducer, lfirst(term), value), lfirst(column));
}

static void
verify_state(const Reducer *reducer, int state)
{
	verify_that(is_position(state, reducer_system(reducer)->states),
				"a state is its machine's");
}

static void
verify_rule(const Reducer *reducer, const Rule *rule)
{
	const List *value = label_columns(reducer, rule->label);
	ListCell *lc;

	verify_state(reducer, rule->from);
	verify_state(reducer, rule->to);
	verify_tests(reducer, rule->tests, value);
	foreach(lc, rule->assignments)
	{
		const Assignment *assignment = lfirst(lc);
		Term target = {TERM_REGISTER, assignment->target};

		verify_alike(term_column(reducer, &target, value),
					 term_column(reducer, &assignment->source, value));
	}
	verify_that(rule->hold == NO_FAMILY || family_columns(reducer, rule->hold) == value,
				"a family is of the label being read");
	verify_that(rule->emits == NIL || has_two_passes(reducer),
				"only a second pass emits as it reads");
	foreach(lc, rule->emits)
		verify_emit(reducer, lfirst(lc), value);
}

static void
verify_system(const Reducer *reducer)
{
	ListCell *lc;

	foreach(lc, reducer_first_pass(reducer))
	{
		const Rule *rule = lfirst(lc);

		verify_that(!rule->tests && !rule->assignments && !rule->emits &&
						rule->hold == NO_FAMILY,
					"a first pass sees labels only");
		verify_rule(reducer, rule);
	}
	foreach(lc, reducer_system(reducer)->rules)
		verify_rule(reducer, lfirst(lc));
	foreach(lc, reducer_finals(reducer))
	{
		const Final *final = lfirst(lc);

		verify_state(reducer, final->state);
		verify_tests(reducer, final->tests, NIL);
		verify_emit(reducer, &final->emit, NIL);
	}
}

static const List *
only_output_columns(const Reducer *reducer)
{
	verify_that(list_length(reducer->outputs) == 1,
				"only a transition system has several outputs");
	return ((Stream *) linitial(reducer->outputs))->columns;
}

static void
verify_joiner(const Reducer *reducer)
{
	List *row;

	verify_that(list_length(reducer->labels) == 2, "a joiner has two labels");
	row = joiner_columns(reducer);
	verify_conditions(reducer->joiner.conditions, row);
	verify_positions(reducer->joiner.output, row, only_output_columns(reducer));
}

static void
verify_fold(const Reducer *reducer)
{
	ListCell *lc;

	foreach(lc, reducer->fold.aggregates)
	{
		const Aggregate *aggregate = lfirst(lc);

		verify_expr(
			aggregate->call,
			list_concat_copy(reducer->key, label_columns(reducer, aggregate->label)));
		verify_expr(aggregate->call->aggdirectargs, reducer->key);
		verify_that(aggregate->call->aggdistinct == NIL ||
						aggregate_makes_set(aggregate->call),
					"a fold removes no duplicates");
	}
	verify_values(list_concat(all_vars(reducer->key), reducer_expressions(reducer)),
				  only_output_columns(reducer));
}

static void
verify_order(const List *order, const List *columns)
{
	ListCell *lc;

	foreach(lc, order)
		verify_that(is_position(((SortKey *) lfirst(lc))->column, columns),
					"a position is a column's");
}

static void
verify_ranker(const Reducer *reducer)
{
	List *bounds = reducer_expressions(reducer);
	List *pair;
	ListCell *lc;

	verify_that(list_length(reducer->labels) == 1, "a ranker has one label");
	pair = pair_columns(reducer, 0);
	verify_order(reducer->ranker.order, pair);
	verify_that(expr_positions(bounds) == NULL, "a ranker's bound refers to no column");
	foreach(lc, bounds)
		verify_that(getBaseType(exprType(lfirst(lc))) == INT8OID,
					"a ranker's bound is a bigint");
	if (ranker_numbers_rows(&reducer->ranker))
	{
		verify_that(!reducer->ranker.with_ties, "a ranker's numbers settle its ties");
		pair = lappend(pair, number_column("number"));
	}
	verify_values(all_vars(pair), only_output_columns(reducer));
}

static void
verify_move(const Reducer *reducer, const Move *move, const List *columns)
{
	const CursorMachine *fcm = &reducer->fcm;
	List *exprs = list_make3(move->conditions, move->values, move->row);
	Bitmapset *unread = expr_positions(exprs);
	ListCell *lc;

	verify_that(is_position(move->from, fcm->states) &&
					(move->to == HALT || is_position(move->to, fcm->states)),
				"a state is its machine's");
	verify_expr(exprs, columns);
	verify_conditions(move->conditions, columns);
	verify_values(move->values, columns_at(fcm->registers, move->targets));
	verify_values(move->row, move->emits ? only_output_columns(reducer) : NIL);
	foreach(lc, move->on)
		unread = bms_del_members(
			unread, position_set(position_range(
						cursor_offset(reducer, lfirst_int(lc)),
						list_length(cursor_label_columns(reducer, lfirst_int(lc))))));
	verify_that(list_difference_int(move->advances, move->on) == NIL &&
					(bms_is_empty(unread) ||
					 bms_next_member(unread, -1) >=
						 cursor_offset(reducer, list_length(fcm->cursors))),
				"a move uses only the cursors that it is on");
}

static void
verify_cursor_machine(const Reducer *reducer)
{
	const CursorMachine *fcm = &reducer->fcm;
	const List *columns = cursor_columns(reducer);
	ListCell *lc;

	verify_that(reducer->total &&
					list_length(reducer->mappers) == list_length(reducer->labels) &&
					list_length(fcm->orders) == list_length(reducer->labels),
				"a cursor machine has a mapper and an order for each label");
	foreach(lc, fcm->orders)
		verify_order(lfirst(lc), label_columns(reducer, foreach_current_index(lc)));
	verify_values(fcm->initial, fcm->registers);
	foreach(lc, fcm->moves)
		verify_move(reducer, lfirst(lc), columns);
}

static void
verify_reducer(const Program *program, const Reducer *reducer)
{
	ListCell *lc;

	verify_that(!reducer->total || reducer->key == NIL, "a total reducer has no key");
	foreach(lc, reducer->mappers)
	{
		const Mapper *mapper = lfirst(lc);

		verify_that(is_listed_before(program, mapper->input,
									 ((Stream *) linitial(reducer->outputs))->id),
					"a reducer comes after its inputs");
		verify_picked(mapper->key, mapper->input->columns, reducer->key);
		verify_picked(mapper->value, mapper->input->columns,
					  label_columns(reducer, mapper->label));
	}
	switch (reducer->kind)
	{
		case REDUCER_AUTOMATON:
		case REDUCER_TRANSDUCER:
			verify_system(reducer);
			break;
		case REDUCER_JOINER:
			verify_joiner(reducer);
			break;
		case REDUCER_FOLD:
			verify_fold(reducer);
			break;
		case REDUCER_RANKER:
			verify_ranker(reducer);
			break;
		case REDUCER_CURSORS:
			verify_cursor_machine(reducer);
			break;
	}
}

void
verify_program(const Program *program)
{
	const Acceptor *acceptor = program->acceptor;
	ListCell *lc;

	foreach(lc, program->streams)
		verify_stream(program, lfirst(lc));
	foreach(lc, program->reducers)
		verify_reducer(program, lfirst(lc));
	verify_that(!program->result->varies, "the result is outside all loops");
	verify_order(program->order, program->result->columns);
	verify_that(program->nhidden <= list_length(program->result->columns),
				"hidden columns are the result's");
	verify_that(acceptor == NULL ||
					(acceptor->total && program->result->reducer == acceptor &&
					 program->result->columns == NIL),
				"the result is the acceptor's verdict");
}
