/*
 * cursors.c
 *	  The parts of a cursor machine, and the sorts around it.
 */
#include "postgres.h"

#include "machine/machine.h"

Reducer *
make_cursor_machine(const char *name)
{
	Reducer *reducer = make_reducer(REDUCER_CURSORS, name, NIL);

	reducer->total = true;
	return reducer;
}

/* Returns the cursor's number. */
int
add_cursor(Reducer *reducer, const char *name, int label, bool backward)
{
	Cursor *cursor = palloc(sizeof(Cursor));

	*cursor = (Cursor){pstrdup(name), label, backward};
	reducer->fcm.cursors = lappend(reducer->fcm.cursors, cursor);
	return list_length(reducer->fcm.cursors) - 1;
}

Move *
add_move(Reducer *reducer, int from, List *on, List *conditions, int to)
{
	Move *move = palloc(sizeof(Move));

	*move = (Move){.from = from, .on = on, .conditions = conditions, .to = to};
	reducer->fcm.moves = lappend(reducer->fcm.moves, move);
	return move;
}

const List *
cursor_label_columns(const Reducer *reducer, int cursor)
{
	int label = ((Cursor *) list_nth(reducer->fcm.cursors, cursor))->label;

	return label_at(reducer, label)->columns;
}

/* Where its columns start in cursor_columns().  After the last come the registers. */
int
cursor_offset(const Reducer *reducer, int cursor)
{
	int offset = 0;

	for (int i = 0; i < cursor; i++)
		offset += list_length(cursor_label_columns(reducer, i));
	return offset;
}

/* What a move can see: the row under each cursor, and then the registers. */
List *
cursor_columns(const Reducer *reducer)
{
	List *columns = NIL;

	for (int i = 0; i < list_length(reducer->fcm.cursors); i++)
		columns = list_concat(columns, cursor_label_columns(reducer, i));
	return list_concat(columns, reducer->fcm.registers);
}

List *
cursor_expressions(const CursorMachine *fcm)
{
	List *exprs = list_copy(fcm->initial);
	ListCell *lc;

	foreach(lc, fcm->moves)
	{
		const Move *move = lfirst(lc);

		exprs = list_concat(exprs, move->conditions);
		exprs = list_concat(exprs, move->values);
		exprs = list_concat(exprs, move->row);
	}
	return exprs;
}

/* Replaces each of its lists of expressions by what the function makes of it. */
void
change_cursor_expressions(CursorMachine *fcm,
						  void *(*change)(void *exprs, void *argument), void *argument)
{
	ListCell *lc;

	fcm->initial = change(fcm->initial, argument);
	foreach(lc, fcm->moves)
	{
		Move *move = lfirst(lc);

		move->conditions = change(move->conditions, argument);
		move->values = change(move->values, argument);
		move->row = change(move->row, argument);
	}
}

/* Do its rows come from a cursor machine, and so in the order in which that emits? */
bool
is_cursor_output(const Stream *stream)
{
	const Reducer *reducer = stream_origin(stream)->reducer;

	return reducer != NULL && reducer->kind == REDUCER_CURSORS;
}

int
count_cursor_machines(const Program *program)
{
	int count = 0;
	ListCell *lc;

	foreach(lc, program->reducers)
		count += ((Reducer *) lfirst(lc))->kind == REDUCER_CURSORS;
	return count;
}

/* Those of its cursor machines' inputs, and that of its result. */
Sorts
count_sorts(const Program *program)
{
	Sorts sorts = {.count = program->order != NIL};
	ListCell *lc, *input;

	foreach(lc, program->reducers)
	{
		const Reducer *reducer = lfirst(lc);

		foreach(input, reducer->kind == REDUCER_CURSORS ? reducer->mappers : NIL)
		{
			const Mapper *mapper = lfirst(input);

			if (list_nth(reducer->fcm.orders, mapper->label) == NIL)
				continue;
			sorts.count++;
			sorts.intermediate += is_cursor_output(mapper->input);
		}
	}
	return sorts;
}
