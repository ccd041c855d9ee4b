/*
 * written_cursors.c
 *	  Parses a cursor machine, on its own as cursors { } or as a reducer of machine { }.
 */
#include "postgres.h"

#include "syntax/written.h"

#define RULE_HINT "A rule is written: in q0 if c.x > 100 -> q1, emit t(c.x), advance c;"

static void *
parse_cursor_name(Lexer *lexer)
{
	return parse_folded_name(lexer, "a cursor");
}

/* cursor: name [ "forward" | "backward" ] */
static void *
parse_cursor(Lexer *lexer)
{
	CursorText *cursor = palloc(sizeof(CursorText));

	cursor->name = parse_cursor_name(lexer);
	cursor->backward = !lex_accept(lexer, "forward") && lex_accept(lexer, "backward");
	return cursor;
}

/* input: cursor { "," cursor } "on" source where order */
static InputText *
parse_input(Lexer *lexer)
{
	InputText *input = palloc(sizeof(InputText));

	input->cursors = parse_items(lexer, parse_cursor);
	if (!lex_accept(lexer, "on"))
		machine_expected(lexer, "\"on\"",
						 "Cursors are written: cursor a, b backward on r order by x;");
	input->source = parse_source(lexer);
	input->source->condition = parse_where(lexer);
	input->order = parse_order(lexer);
	return input;
}

/* update: name ":=" scalar */
static void *
parse_update(Lexer *lexer)
{
	Identifier *name = parse_folded_name(lexer, "a register");
	ScalarText *value;

	if (!lex_accept(lexer, ":="))
		machine_expected(
			lexer, "\":=\"",
			"A register has the type of its first value, as in: registers n := 0, "
			"seen := null::text;");
	value = parse_scalar_text(lexer);
	value->alias = name;
	return value;
}

/* An arrow before a name ends it, as it does an item of a projection. */
static ScalarText *
parse_condition(Lexer *lexer)
{
	Parser parser = {.lexer = lexer, .enclosed = true, .in_item = true};
	ScalarText *condition = palloc0(sizeof(ScalarText));

	condition->start = lex_peek(lexer, 0)->location;
	condition->raw = parse_scalar(&parser);
	return condition;
}

/* After "advance c", a name on its own is one more cursor. */
static bool
at_further_cursor(const Lexer *lexer, const MoveText *move)
{
	return move->advances != NIL && token_in(lex_peek(lexer, 1), ", ; }");
}

/* action: update | "advance" name { "," name } | "emit" name [ "(" [ items ] ")" ] */
static void
parse_action(Lexer *lexer, MoveText *move)
{
	if (lex_at(lexer, 1, ":="))
		move->updates = lappend(move->updates, parse_update(lexer));
	else if (at_further_cursor(lexer, move) || lex_accept(lexer, "advance"))
		move->advances = lappend(move->advances, parse_cursor_name(lexer));
	else if (move->output == NULL && !move->decides && lex_accept(lexer, "emit"))
	{
		move->output = parse_folded_name(lexer, "a name for the output");
		move->row =
			lex_at(lexer, 0, "(") ? parse_list(lexer, "(", parse_item, ")") : NIL;
	}
	else
		machine_expected(
			lexer, "an action",
			"A rule may advance cursors (advance c), set registers (n := n "
			"+ 1) and, unless it accepts or rejects, emit one row.");
}

/* target: "halt" | "accept" | "reject" | name */
static void
parse_target(Lexer *lexer, MoveText *move)
{
	if (token_in(lex_peek(lexer, 0), "emit advance") &&
		token_is_name(lex_peek(lexer, 1)))
		machine_expected(lexer, "the next state", RULE_HINT);
	move->accepts = lex_accept(lexer, "accept");
	move->decides = move->accepts || lex_accept(lexer, "reject");
	if (!move->decides && !lex_accept(lexer, "halt"))
		move->to = parse_state(lexer);
}

/*
 * move: names [ "on" names ] [ "past" names ] [ "if" scalar ] "->" target
 *		 { "," action }
 */
static MoveText *
parse_move(Lexer *lexer)
{
	MoveText *move = palloc0(sizeof(MoveText));

	move->ntokens = -lexer->next;
	move->from = parse_items(lexer, parse_state);
	if (lex_accept(lexer, "on"))
		move->on = parse_items(lexer, parse_cursor_name);
	if (lex_accept(lexer, "past"))
		move->past = parse_items(lexer, parse_cursor_name);
	if (lex_accept(lexer, "if"))
		move->condition = parse_condition(lexer);
	if (!accept_sign(lexer, "->"))
		machine_expected(lexer, "\"->\"", RULE_HINT);
	parse_target(lexer, move);
	while (lex_accept(lexer, ","))
		parse_action(lexer, move);
	move->ntokens += lexer->next;
	return move;
}

static bool
accept_word(Lexer *lexer, const char *words)
{
	return token_in(lex_peek(lexer, 0), words) && lex_next(lexer);
}

/* statement: "cursor" input | "states" names | "registers" updates | "in" move */
void
parse_cursor_statement(Lexer *lexer, ReducerText *reducer)
{
	if (accept_word(lexer, "cursor cursors"))
		reducer->inputs = lappend(reducer->inputs, parse_input(lexer));
	else if (accept_word(lexer, "state states"))
		reducer->states = list_concat(reducer->states, parse_items(lexer, parse_state));
	else if (accept_word(lexer, "register registers"))
		reducer->initial =
			list_concat(reducer->initial, parse_items(lexer, parse_update));
	else if (lex_accept(lexer, "in"))
	{
		MoveText *move = parse_move(lexer);

		reducer->moves = lappend(reducer->moves, move);
		reducer->aggregator |= move->decides;
		if (reducer->output == NULL && move->output)
		{
			reducer->output = palloc0(sizeof(FactText));
			reducer->output->name = move->output;
		}
	}
	else
		machine_expected(lexer, "a statement of a cursor machine",
						 "These begin with cursor, states, registers or in.");
}
