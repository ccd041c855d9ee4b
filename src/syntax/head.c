/*
 * head.c
 *	  What surrounds the formula in a query of the calculus: the braces and the head.
 */
#include "postgres.h"

#include "syntax/parser.h"

/* With the signs that may touch it. */
#define BARS "| >| >|< *|"

/* Is one of the tokens within the braces that open here, outside all inner brackets? */
static bool
braces_hold(const Lexer *lexer, int ahead, const char *texts)
{
	int depth = 0;

	do
	{
		const Token *token = lex_peek(lexer, ahead);

		if (token->kind == TOKEN_END)
			break;
		if (depth == 1 && token_in(token, texts))
			return true;
		depth += token_in(token, "{ _{ [") - token_in(token, "} ]");
		ahead += token_is(token, "(") ? token->span + 1 : 1;
	} while (depth > 0);
	return false;
}

/*
 * An inline relation has neither a bar nor parentheses, except as { ( ) }.  Its names
 * and values may be any words, so those alone decide nothing.
 */
static bool
at_bare_calculus(const Lexer *lexer)
{
	int first = 1;

	if (!lex_at(lexer, 0, "{"))
		return false;
	while (token_in(lex_peek(lexer, first), "( not !"))
		first++;
	return braces_hold(lexer, 0, BARS) ||
		   (token_in(lex_peek(lexer, first), "exists forall") &&
			(lex_peek(lexer, first)->kind != TOKEN_WORD ||
			 braces_hold(lexer, 0, "( = <> != < <= > >=")));
}

bool
at_calculus(const Lexer *lexer)
{
	return lex_match(lexer, 0, "calculus {") > 0 || at_bare_calculus(lexer);
}

/* star = name "." "*" */
static Argument *
parse_starred(Lexer *lexer)
{
	Argument *item = palloc0(sizeof(Argument));

	item->variable = lex_name(lexer, "a variable");
	item->location = item->variable->location;
	item->has_star = true;
	lex_expect(lexer, ".");
	accept_first_sign(lexer, '*');
	return item;
}

/* item = star | name "<-" scalar | scalar ["->" name] */
static Argument *
parse_item(Parser *parser)
{
	Lexer *lexer = parser->lexer;
	Identifier *column = NULL;
	Argument *item;
	int location;

	lex_count_operator(lexer);
	if (lex_at(lexer, 1, ".") && token_in(lex_peek(lexer, 2), "* *|"))
		return parse_starred(lexer);
	if (token_is_name(lex_peek(lexer, 0)) && lex_at(lexer, 1, "<-"))
	{
		column = lex_name(lexer, "a column name");
		lex_next(lexer);
	}
	location = lex_peek(lexer, 0)->location;
	parser->in_item = true;
	item = make_argument(parse_scalar(parser), location);
	parser->in_item = false;
	item->column = column == NULL && lex_accept(lexer, "->")
					   ? lex_name(lexer, "a column name")
					   : column;
	return item;
}

/* items = item ("," item)* */
static List *
parse_items(Parser *parser)
{
	List *items = NIL;

	do
		items = lappend(items, parse_item(parser));
	while (lex_accept(parser->lexer, ","));
	return items;
}

/* Is the whole head a list in parentheses, as in (x, y) | ...? */
static bool
at_enclosed_items(const Lexer *lexer)
{
	int closing = lex_peek(lexer, 0)->span;

	if (!lex_at(lexer, 0, "(") || !lex_at(lexer, closing + 1, "|"))
		return false;
	for (int i = 1; i < closing; i += lex_peek(lexer, i)->span + 1)
		if (lex_at(lexer, i, ","))
			return true;
	return false;
}

/* head = [items | components | "(" items ")"] "|" */
static List *
parse_head(Parser *parser)
{
	Lexer *lexer = parser->lexer;
	List *items = NIL;

	if (lex_at(lexer, 0, "<"))
		items = parse_components(parser);
	else if (at_enclosed_items(lexer) && lex_accept(lexer, "("))
	{
		items = parse_items(parser);
		lex_expect(lexer, ")");
	}
	else if (!lex_at(lexer, 0, "|"))
		items = parse_items(parser);
	if (!accept_first_sign(lexer, '|'))
		lex_unexpected(lexer, "\",\" or \"|\"");
	return items;
}

/* calculus = ["calculus"] "{" [head] formula "}" [";"] */
Formula *
parse_calculus(Parser *parser, List **head)
{
	Lexer *lexer = parser->lexer;
	Formula *formula;

	parser->enclosed = parser->in_formula = true;
	lex_accept(lexer, "calculus");
	lex_expect(lexer, "{");
	if (braces_hold(lexer, -1, BARS))
		*head = parse_head(parser);
	formula = parse_formula(parser);
	if (!lex_accept(lexer, "}"))
		lex_unexpected(lexer, "\"and\", \"or\", \"->\" or \"}\"");
	lex_accept(lexer, ";");
	if (lex_peek(lexer, 0)->kind != TOKEN_END)
		lex_unexpected(lexer, "the end of the query");
	return formula;
}
