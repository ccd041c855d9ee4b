/*
 * machine_cursors.c
 *	  Binds a written cursor machine.
 *
 * Its moves are bound over all columns of its inputs.  The labels then keep only those
 * that are used, so that no other is read, or needs a privilege.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_coerce.h"
#include "parser/parse_target.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "bind/machine.h"

#define MAX_CURSORS 100

/* Under all cursors together.  Each has a position, which must fit an AttrNumber. */
#define MAX_CURSOR_COLUMNS 16000

typedef struct Table
{
	Assembly *assembly;
	Binder *binder;
	const ReducerText *text;
	Reducer *reducer;
	List *readings; /* by label */
	Operand row;	/* what a move can see */
	List *owners;	/* for each of its columns, the cursor's number or -1 */
	List *emitters; /* the Moves that emit ... */
	List *items;	/* ... and for each, its list of ScalarText */
} Table;

static void
refuse(const Table *table, int code, int location, const char *message,
	   const char *hint)
{
	ereport(ERROR, errcode(code), errmsg("%s", message), hint ? errhint("%s", hint) : 0,
			binder_errposition(table->binder, location));
}

/* ------------------------------------------------------------ declarations */

static int
cursor_called(const Table *table, const Identifier *name)
{
	ListCell *lc;

	foreach(lc, table->reducer->fcm.cursors)
		if (strcmp(((Cursor *) lfirst(lc))->name, name->text) == 0)
			return foreach_current_index(lc);
	return -1;
}

static void
add_to_row(Table *table, const List *columns, const char *qualifier, int owner)
{
	for (int i = 0; i < list_length(columns); i++)
	{
		table->row.rel->columns =
			lappend(table->row.rel->columns, column_at(columns, i));
		table->row.fields = lappend(table->row.fields,
									make_field(list_make1(pstrdup(qualifier)), false));
		table->owners = lappend_int(table->owners, owner);
	}
}

static void
declare_cursor(Table *table, const CursorText *text, int label)
{
	const Identifier *name = text->name;
	int number;

	if (cursor_called(table, name) >= 0 || strcmp(name->text, REGISTER_QUALIFIER) == 0)
		refuse(table, ERRCODE_DUPLICATE_ALIAS, name->location,
			   psprintf("name \"%s\" is already in use", name->text), NULL);
	number = add_cursor(table->reducer, name->text, label, text->backward);
	add_to_row(table, cursor_label_columns(table->reducer, number), name->text, number);
	if (number == MAX_CURSORS || list_length(table->owners) > MAX_CURSOR_COLUMNS)
		refuse(table, ERRCODE_PROGRAM_LIMIT_EXCEEDED, name->location,
			   psprintf("a machine can have at most %d cursors, with %d columns in all",
						MAX_CURSORS, MAX_CURSOR_COLUMNS),
			   NULL);
}

static void
declare_input(Table *table, const InputText *text)
{
	Reducer *reducer = table->reducer;
	Reading *reading = bind_source(table->assembly, text->source);
	List *columns = reading->names.rel->columns;
	int label = reducer_add_label(
		reducer,
		reading->stream ? reading->stream->name
						: get_rel_name(as_table(reading->names.rel)->relid),
		columns);
	ListCell *lc;

	table->readings = lappend(table->readings, reading);
	reducer->fcm.orders = lappend(
		reducer->fcm.orders, bind_written_order(table->binder, text->order, columns));
	foreach(lc, text->cursors)
		declare_cursor(table, lfirst(lc), label);
}

static void
declare_register(Table *table, const ScalarText *text)
{
	CursorMachine *fcm = &table->reducer->fcm;
	Expr *value = bind_constant(table->binder, text->raw, TEXTOID);
	Column *column = column_of_expr(text->alias->text, value);

	if (find_column(fcm->registers, column->name) >= 0)
		refuse(table, ERRCODE_DUPLICATE_ALIAS, text->alias->location,
			   psprintf("name \"%s\" is already in use", column->name), NULL);
	if (list_length(fcm->registers) == MAX_WRITTEN_COLUMNS)
		refuse(table, ERRCODE_PROGRAM_LIMIT_EXCEEDED, text->alias->location,
			   psprintf("a machine can have at most %d registers", MAX_WRITTEN_COLUMNS),
			   NULL);
	column->typmod = -1;
	fcm->registers = lappend(fcm->registers, column);
	fcm->initial = lappend(fcm->initial, value);
	add_to_row(table, list_make1(column), REGISTER_QUALIFIER, -1);
}

/* ------------------------------------------------------------------- moves */

static List *
find_cursors(const Table *table, const List *names)
{
	Bitmapset *cursors = NULL;
	ListCell *lc;

	foreach(lc, names)
	{
		const Identifier *name = lfirst(lc);
		int cursor = cursor_called(table, name);

		if (cursor < 0)
			refuse_unknown(table->assembly, table->text, "cursor", name);
		if (bms_is_member(cursor, cursors))
			refuse(table, ERRCODE_SYNTAX_ERROR, name->location,
				   psprintf("cursor \"%s\" is listed twice", name->text), NULL);
		cursors = bms_add_member(cursors, cursor);
	}
	return position_list(cursors);
}

/* A cast that could round or cut a value must be written. */
static void
bind_update(const Table *table, const ScalarText *text, Move *move)
{
	const List *registers = table->reducer->fcm.registers;
	const Identifier *name = text->alias;
	int target = find_column(registers, name->text);
	Oid type;
	Expr *value;
	Oid given;

	if (target < 0)
		refuse_unknown(table->assembly, table->text, "register", name);
	if (list_member_int(move->targets, target))
		refuse(table, ERRCODE_SYNTAX_ERROR, name->location,
			   psprintf("register \"%s\" is set twice", name->text), NULL);
	type = column_at(registers, target)->type;
	value = bind_typed(table->binder, &table->row, text->raw, type);
	given = exprType((Node *) value);
	if (!can_coerce_type(1, &given, &type, COERCION_IMPLICIT))
		refuse(table, ERRCODE_DATATYPE_MISMATCH, text->start,
			   psprintf("register \"%s\" has type %s, but the value has type %s",
						name->text, format_type_be(type), format_type_be(given)),
			   "Cast the value, or the register's first value.");
	move->targets = lappend_int(move->targets, target);
	move->values =
		lappend(move->values, convert_to(value, column_at(registers, target)));
}

static bool
may_be_untyped(const Node *raw)
{
	const A_Const *constant = (const A_Const *) raw;

	return IsA(raw, ParamRef) ||
		   (IsA(raw, A_Const) && (constant->isnull || IsA(&constant->val, String)));
}

/* What may be untyped is left to output_column(). */
static void
bind_emit(Table *table, const MoveText *text, Move *move)
{
	const ReducerText *machine = table->text;
	ListCell *lc;

	if (machine->aggregator ||
		strcmp(text->output->text, machine->output->name->text) != 0 ||
		(table->items && list_length(text->row) != list_length(linitial(table->items))))
		refuse(
			table, ERRCODE_INVALID_OBJECT_DEFINITION, text->output->location,
			"a cursor machine has only one output",
			"Its rules either accept and reject, or all emit under the same name and "
			"with as many columns.");
	foreach(lc, text->row)
	{
		Node *raw = ((ScalarText *) lfirst(lc))->raw;

		move->row = lappend(move->row,
							may_be_untyped(raw)
								? NULL
								: bind_typed(table->binder, &table->row, raw, TEXTOID));
	}
	table->emitters = lappend(table->emitters, move);
	table->items = lappend(table->items, text->row);
}

/* A move is on the cursors that it names so, and on all that it reads or advances. */
static void
bind_demands(const Table *table, const MoveText *text, Move *move)
{
	Bitmapset *on =
		position_set(list_concat(find_cursors(table, text->on), move->advances));
	ListCell *lc;

	foreach(lc, position_list(expr_positions(
					list_make3(move->conditions, move->values, move->row))))
		if (list_nth_int(table->owners, lfirst_int(lc)) >= 0)
			on = bms_add_member(on, list_nth_int(table->owners, lfirst_int(lc)));
	move->on = position_list(on);
	move->past = find_cursors(table, text->past);
	foreach(lc, text->past)
		if (bms_is_member(cursor_called(table, lfirst(lc)), on))
			refuse(table, ERRCODE_INVALID_OBJECT_DEFINITION,
				   ((Identifier *) lfirst(lc))->location,
				   psprintf("rule uses cursor \"%s\" past its last row",
							((Identifier *) lfirst(lc))->text),
				   "Keep what you need of that row in a register.");
}

static int
state_of(const Table *table, const Identifier *name, bool declaring)
{
	return number_state(table->assembly, table->text, &table->reducer->fcm.states, name,
						declaring);
}

/* The analyser changes what it is given, so a rule is bound once for all its states. */
static void
bind_move(Table *table, const MoveText *text)
{
	Move *move = add_move(table->reducer, state_of(table, linitial(text->from), false),
						  NIL, NIL, HALT);
	ListCell *lc;

	if (text->to)
		move->to = state_of(table, text->to, false);
	if (text->condition)
		move->conditions = list_make1(bind_scalar(
			table->binder, &table->row, text->condition->raw, PLACE_CONDITION));
	foreach(lc, text->updates)
		bind_update(table, lfirst(lc), move);
	if (text->output)
		bind_emit(table, text, move);
	move->emits = text->output || text->accepts;
	move->advances = find_cursors(table, text->advances);
	bind_demands(table, text, move);
}

/* Replaces each move by one for each state of its rule. */
static void
spread_moves(const Table *table)
{
	CursorMachine *fcm = &table->reducer->fcm;
	List *bound = fcm->moves;
	ListCell *move, *text, *from;

	fcm->moves = NIL;
	forboth(move, bound, text, table->text->moves)
		foreach(from, ((MoveText *) lfirst(text))->from)
		{
			Move *copy = add_move(table->reducer, 0, NIL, NIL, HALT);

			*copy = *(Move *) lfirst(move);
			copy->from = state_of(table, lfirst(from), false);
			charge_parts(table->assembly, ((MoveText *) lfirst(text))->ntokens,
						 ((Identifier *) lfirst(from))->location);
		}
}

/* ------------------------------------------------------------------ output */

/* For the values in that place that have been bound, or NULL if there is none. */
static Column *
unify_values(const Table *table, int position)
{
	const ScalarText *first = list_nth(linitial(table->items), position);
	const char *name = first->alias ? first->alias->text : FigureColname(first->raw);
	List *columns = NIL;
	Column *common;
	ListCell *lc;

	foreach(lc, table->emitters)
		if (list_nth(((Move *) lfirst(lc))->row, position))
			columns = lappend(
				columns,
				column_of_expr(name, list_nth(((Move *) lfirst(lc))->row, position)));
	if (columns == NIL)
		return NULL;
	common = common_column(table->binder, columns, first->start);
	if (common == NULL)
		refuse(table, ERRCODE_DATATYPE_MISMATCH, first->start,
			   psprintf("rules emit types that cannot be matched in column %d",
						position + 1),
			   NULL);
	return common;
}

/* As in a UNION: the first name, and a type for all values, which literals take. */
static Column *
output_column(const Table *table, int position)
{
	Column *common = unify_values(table, position);
	ListCell *move, *items;

	forboth(move, table->emitters, items, table->items)
	{
		ListCell *value = list_nth_cell(((Move *) lfirst(move))->row, position);
		const ScalarText *item = list_nth(lfirst(items), position);

		if (lfirst(value) == NULL)
			lfirst(value) = bind_constant(table->binder, item->raw,
										  common ? common->type : TEXTOID);
	}
	common = unify_values(table, position);
	foreach(move, table->emitters)
	{
		ListCell *value = list_nth_cell(((Move *) lfirst(move))->row, position);

		lfirst(value) = convert_to(lfirst(value), common);
	}
	return common;
}

static void
define_output(const Table *table)
{
	const ReducerText *text = table->text;
	List *columns = NIL;
	Stream *output;

	for (int i = 0; table->items && i < list_length(linitial(table->items)); i++)
		columns = lappend(columns, output_column(table, i));
	output = reducer_add_output(table->reducer, table->reducer->name, columns, 0);
	if (!text->aggregator)
		define_stream(table->assembly, output, text->output->name, false);
}

/* ------------------------------------------------------------------ inputs */

/* The positions of the label's columns that its order or any of its cursors uses. */
static List *
used_columns(const Table *table, int label, const Bitmapset *seen)
{
	const Reducer *reducer = table->reducer;
	Bitmapset *used = position_set(order_columns(list_nth(reducer->fcm.orders, label)));

	for (int i = -1; (i = bms_next_member(seen, i)) >= 0;)
	{
		int cursor = list_nth_int(table->owners, i);

		if (cursor >= 0 &&
			((Cursor *) list_nth(reducer->fcm.cursors, cursor))->label == label)
			used = bms_add_member(used, i - cursor_offset(reducer, cursor));
	}
	return position_list(used);
}

static void
map_input(const Table *table, int number, const List *used)
{
	Label *label = list_nth(table->reducer->labels, number);
	List *exprs = vars_at(label->columns, used);
	ListCell *lc;

	label->columns = columns_at(label->columns, used);
	reducer_add_mapper(
		table->reducer, number,
		read_source(list_nth(table->readings, number), exprs, label->columns, true),
		NIL, position_range(0, list_length(used)));
	foreach(lc, (List *) list_nth(table->reducer->fcm.orders, number))
		((SortKey *) lfirst(lc))->column =
			position_in(used, ((SortKey *) lfirst(lc))->column);
}

static void *
prepare_over(void *exprs, void *origins)
{
	return prepare_expr(renumber_columns(exprs, origins));
}

/* A condition is folded whole, so that a false conjunct spares those after it. */
static void
prepare_moves(CursorMachine *fcm, List *origins)
{
	ListCell *lc;

	change_cursor_expressions(fcm, prepare_over, origins);
	foreach(lc, fcm->moves)
	{
		Move *move = lfirst(lc);

		if (move->conditions != NIL)
			move->conditions = make_ands_implicit(linitial(move->conditions));
	}
}

static void
map_inputs(const Table *table)
{
	Reducer *reducer = table->reducer;
	const Bitmapset *seen = expr_positions(cursor_expressions(&reducer->fcm));
	int ncursors = list_length(reducer->fcm.cursors);
	List *used = NIL;
	List *origins = NIL;
	ListCell *lc, *column;

	for (int label = 0; label < list_length(reducer->labels); label++)
		used = lappend(used, used_columns(table, label, seen));
	foreach(lc, reducer->fcm.cursors)
		foreach(column, (List *) list_nth(used, ((Cursor *) lfirst(lc))->label))
			origins =
				lappend_int(origins, cursor_offset(reducer, foreach_current_index(lc)) +
										 lfirst_int(column));
	origins = list_concat(origins, position_range(cursor_offset(reducer, ncursors),
												  list_length(reducer->fcm.registers)));
	foreach(lc, used)
		map_input(table, foreach_current_index(lc), lfirst(lc));
	prepare_moves(&reducer->fcm, origins);
}

Reducer *
bind_cursor_machine(Assembly *assembly, const ReducerText *text)
{
	Table table = {assembly, assembly->binder,
				   text,	 make_cursor_machine(text->heading->name->text),
				   NIL,		 named_columns(NIL)};
	ListCell *lc;

	foreach(lc, text->inputs)
		declare_input(&table, lfirst(lc));
	foreach(lc, text->initial)
		declare_register(&table, lfirst(lc));
	foreach(lc, text->states)
		state_of(&table, lfirst(lc), true);
	foreach(lc, text->moves)
		bind_move(&table, lfirst(lc));
	define_output(&table);
	spread_moves(&table);
	map_inputs(&table);
	return table.reducer;
}
