/*
 * rename.c
 *	  The ways in which the dialects and the textbooks write a renaming.
 */
#include "postgres.h"

#include "syntax/parser.h"

/* In a text that has names such as _a, the underscore of \rho_a is part of the name. */
static Identifier *
parse_given_name(Lexer *lexer, const char *what)
{
	bool lowered = lex_peek(lexer, 0)->lowered;
	Identifier *name = lex_name(lexer, what);

	return lowered && lexer->has_underscored_name ? with_underscore(name) : name;
}

/* new_name = name */
static Element *
parse_new_name(Parser *parser)
{
	Element *item = palloc0(sizeof(Element));

	item->name = parse_given_name(parser->lexer, "a column name");
	return item;
}

/* old = reference | digits */
static Node *
parse_old(Parser *parser)
{
	Node *reference;

	parser->positional = lex_peek(parser->lexer, 0)->kind == TOKEN_NUMBER;
	reference = parse_reference(parser);
	parser->positional = false;
	return reference;
}

/* change = name ("<-" | "/") old | old ("->" | "as") name */
static Element *
parse_change(Parser *parser)
{
	Lexer *lexer = parser->lexer;
	Element *item = palloc0(sizeof(Element));

	if (token_in(lex_peek(lexer, 1), "<- /"))
	{
		item->name = parse_given_name(lexer, "a column name");
		lex_next(lexer);
		item->value = parse_old(parser);
		return item;
	}
	item->value = parse_old(parser);
	if (!lex_accept(lexer, "->") && !lex_accept(lexer, "as"))
		lex_unexpected(lexer, "an arrow and the column's new name");
	item->name = lex_name(lexer, "a column name");
	return item;
}

static bool
starts_change(const Parser *parser)
{
	const Lexer *lexer = parser->lexer;

	return lex_at(lexer, 0, "[") || token_in(lex_peek(lexer, 1), "<- -> . /") ||
		   starts_alias(parser, 1);
}

/* columns = "(" (list(change) | list(new_name)) ")" */
List *
parse_columns(Parser *parser)
{
	List *items;

	lex_expect(parser->lexer, "(");
	items =
		parse_elements(parser, starts_change(parser) ? parse_change : parse_new_name);
	lex_expect(parser->lexer, ")");
	return items;
}

/*
 * renaming = list(change) | list(new_name) | [name] columns | name
 *			| name ":" ("*" | list(new_name))
 *
 * A single name is that of a column to radb, and of the relation otherwise.
 */
void
parse_renaming(Parser *parser, Algebra *term)
{
	Lexer *lexer = parser->lexer;
	bool is_radb = strcmp(term->spelling, "\\rename") == 0;

	if (lex_at(lexer, 0, "("))
		term->items = parse_columns(parser);
	else if (starts_change(parser))
		term->items = parse_elements(parser, parse_change);
	else if (lex_at(lexer, 1, ",") || (is_radb && lex_at(lexer, 1, "}")))
		term->items = parse_elements(parser, parse_new_name);
	else
	{
		term->name = parse_given_name(lexer, "a new name");
		if (opens_arguments(parser, 0))
			term->items = parse_columns(parser);
		else if (lex_accept(lexer, ":") && !lex_accept(lexer, "*"))
			term->items = parse_elements(parser, parse_new_name);
	}
}

/* ----------------------------------------- Ramakrishnan's rho(name, relation) */

/*
 * Does that form start here?  rho(a, b) names two columns if its operand follows, which
 * after a relation's name must be on the same line.
 */
bool
starts_naming(const Parser *parser)
{
	const Lexer *lexer = parser->lexer;
	const int comma = 3;
	int after = lex_peek(lexer, 1)->span + 2;

	if (!token_in(lex_peek(lexer, 0), "\\rho rho") || lexer->stored ||
		!lex_at(lexer, 1, "(") || lex_peek(lexer, 1)->lowered ||
		!token_is_name(lex_peek(lexer, 2)))
		return false;
	if (lex_at(lexer, comma, "("))
		return lex_at(lexer, comma + lex_peek(lexer, comma)->span + 1, ",");
	if (!lex_at(lexer, comma, ",") || lex_at(lexer, comma + 2, ","))
		return false;
	if (after != comma + 3 || !starts_operand(parser, after) || infix_at(lexer, after))
		return true;
	return names_relation(parser, lex_peek(lexer, comma + 1)) &&
		   (lex_peek(lexer, after)->starts_line || lex_peek(lexer, after)->after_gap ||
			token_in(lex_peek(lexer, after), "\\rho rho"));
}

/* After rho: is it "(a, r) s", with r a relation? */
void
refuse_doubtful_naming(const Parser *parser)
{
	const Lexer *lexer = parser->lexer;

	if (lex_at(lexer, 0, "(") && !lex_peek(lexer, 0)->lowered &&
		lex_at(lexer, 2, ",") && lex_at(lexer, 4, ")") &&
		names_relation(parser, lex_peek(lexer, 3)))
		ereport(
			ERROR, errcode(ERRCODE_SYNTAX_ERROR), errmsg("renaming is ambiguous"),
			errdetail("It could call the relation \"%s\" \"%s\", or name two columns "
					  "of what follows.",
					  lex_peek(lexer, 3)->text, lex_peek(lexer, 1)->text),
			errhint("Put \";\" after it for the first, or the names in _{ } for the "
					"second."),
			query_errposition(lexer->source, lex_peek(lexer, 0)->location));
}

/* naming = "(" name [columns] "," expression ")" */
void
parse_naming(Parser *parser, Algebra *term)
{
	Lexer *lexer = parser->lexer;

	lex_expect(lexer, "(");
	term->name = lex_name(lexer, "a new name");
	if (lex_at(lexer, 0, "("))
		term->items = parse_columns(parser);
	term->end_token = lexer->next;
	term->left = parse_between_tokens(parser, ",", ")");
}
