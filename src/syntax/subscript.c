/*
 * subscript.c
 *	  What stands between an operator and its operand, with or without braces.
 */
#include "postgres.h"

#include "syntax/parser.h"

typedef Element *(*ItemRule)(Parser *parser);

/* list = rule ("," rule)* */
static List *
parse_list(Parser *parser, ItemRule rule)
{
	List *items = NIL;

	do
		items = lappend(items, rule(parser));
	while (lex_accept(parser->lexer, ","));
	return items;
}

/* Only within braces can a list be empty. */
static List *
parse_optional_list(Parser *parser, ItemRule rule)
{
	if (parser->enclosed && lex_at(parser->lexer, 0, "}"))
		return NIL;
	return parse_list(parser, rule);
}

/* named = name "<-" value | value ["->" name] */
static Element *
parse_named(Parser *parser, Node *(*value_rule)(Parser *) )
{
	Lexer *lexer = parser->lexer;
	Element *item = palloc0(sizeof(Element));

	if (token_is_name(lex_peek(lexer, 0)) && lex_at(lexer, 1, "<-"))
	{
		item->name = lex_name(lexer, "a column name");
		lex_next(lexer);
	}
	parser->in_item = item->name == NULL;
	item->value = value_rule(parser);
	parser->in_item = false;
	if (item->name == NULL && lex_accept(lexer, "->"))
		item->name = lex_name(lexer, "a column name");
	return item;
}

/* computed = named(scalar) */
static Element *
parse_computed(Parser *parser)
{
	return parse_named(parser, parse_scalar);
}

/* projected = star | computed */
static Element *
parse_projected(Parser *parser)
{
	Element *item;

	if (!starts_star(parser->lexer))
		return parse_computed(parser);
	item = palloc0(sizeof(Element));
	item->value = parse_star(parser);
	return item;
}

/* sort_key = reference direction */
static Element *
parse_sort_key(Parser *parser)
{
	Element *item = palloc0(sizeof(Element));

	item->value = parse_reference(parser);
	if (continues_scalar(parser, 0) || opens_arguments(parser, 0))
		ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
				errmsg("a sort key must be a column"),
				errhint("Compute the value in a projection, and sort by its name."),
				query_errposition(parser->lexer->source,
								  lex_peek(parser->lexer, 0)->location));
	parse_direction(parser, &item->direction, &item->nulls);
	return item;
}

/* new_name = name */
static Element *
parse_new_name(Parser *parser)
{
	Element *item = palloc0(sizeof(Element));

	item->name = lex_name(parser->lexer, "a column name");
	return item;
}

/* change = name "<-" reference | reference "->" name */
static Element *
parse_change(Parser *parser)
{
	Element *item = parse_named(parser, parse_reference);

	if (item->name == NULL)
		lex_unexpected(parser->lexer, "an arrow and the column's new name");
	return item;
}

/*
 * renaming = list(change) | list(new_name) | name ["(" list(new_name) ")"]
 *			| name ":" ("*" | list(new_name))
 *
 * A single name is that of a column to radb, and of the relation otherwise.
 */
static void
parse_renaming(Parser *parser, Algebra *term)
{
	Lexer *lexer = parser->lexer;
	bool is_radb = strcmp(term->spelling, "\\rename") == 0;

	if (lex_at(lexer, 0, "[") || token_in(lex_peek(lexer, 1), "<- -> ."))
		term->items = parse_list(parser, parse_change);
	else if (lex_at(lexer, 1, ",") || (is_radb && lex_at(lexer, 1, "}")))
		term->items = parse_list(parser, parse_new_name);
	else
	{
		term->name = lex_name(lexer, "a new name");
		if (opens_arguments(parser, 0))
		{
			lex_next(lexer);
			term->items = parse_list(parser, parse_new_name);
			lex_expect(lexer, ")");
		}
		else if (lex_accept(lexer, ":") && !lex_accept(lexer, "*"))
			term->items = parse_list(parser, parse_new_name);
	}
}

static bool
accept_group_separator(Lexer *lexer)
{
	if (lex_at(lexer, 0, ":-"))
		return lex_split(lexer) != NULL;
	return lex_accept(lexer, ";") || lex_accept(lexer, ":");
}

/* grouping = [[list(computed)] (";" | ":")] list(computed) */
static void
parse_grouping(Parser *parser, Algebra *term)
{
	if (!lex_at(parser->lexer, 0, ";"))
		term->items = parse_list(parser, parse_computed);
	if (accept_group_separator(parser->lexer))
	{
		term->groups = term->items;
		term->items = parse_optional_list(parser, parse_computed);
	}
}

static bool
is_bare_integer(const Token *token)
{
	return token->kind == TOKEN_NUMBER &&
		   token->text[strspn(token->text, "0123456789")] == '\0';
}

/*
 * The paper writes \sigma_{1=2} and \pi_{1,3}, and means columns.  If such a subscript
 * follows one of its operators, the number of its integers, and otherwise 0.  To radb
 * and RelaX they are constants.
 */
static int
count_positions(const Lexer *lexer)
{
	const Token *operator_token = lex_peek(lexer, -1);
	int ahead = 0;

	if (lexer->stored || !lex_at(lexer, 0, "_{") ||
		operator_token->kind != TOKEN_SYMBOL ||
		token_in(operator_token, "\\select \\project \\rename \\aggr \\join"))
		return 0;
	do
	{
		if (!is_bare_integer(lex_peek(lexer, ahead + 1)))
			return 0;
		ahead += 2;
	} while (token_in(lex_peek(lexer, ahead), "= ,"));
	return lex_at(lexer, ahead, "}") ? ahead / 2 : 0;
}

/* subscript = "_{" content "}" | content */
void
parse_subscript(Parser *parser, Algebra *term)
{
	int npositions = count_positions(parser->lexer);

	parser->positional = npositions > 0;
	term->across = term->kind == ALGEBRA_JOIN && npositions == 2;
	parser->enclosed = lex_accept(parser->lexer, "_{");
	if (term->kind == ALGEBRA_PROJECT)
		term->items = parse_optional_list(parser, parse_projected);
	else if (term->kind == ALGEBRA_SORT)
		term->items = parse_list(parser, parse_sort_key);
	else if (term->kind == ALGEBRA_RENAME)
		parse_renaming(parser, term);
	else if (term->kind == ALGEBRA_GROUP)
		parse_grouping(parser, term);
	else
		term->condition = parse_scalar(parser);
	if (parser->enclosed)
		lex_expect(parser->lexer, "}");
	parser->enclosed = parser->positional = false;
}
