/*
 * head.c
 *	  What surrounds the formula in a query of the calculus: the braces and the head.
 */
#include "postgres.h"

#include "syntax/parser.h"

/* With the signs that may touch it. */
#define BARS "| >| >|< *|"

/*
 * The first of the tokens within the braces that open here, outside all inner brackets;
 * or NULL.
 */
static const Token *
find_in_braces(const Lexer *lexer, int ahead, const char *texts)
{
	int depth = 0;

	do
	{
		const Token *token = lex_peek(lexer, ahead);

		if (token->kind == TOKEN_END)
			break;
		if (depth == 1 && token_in(token, texts))
			return token;
		depth += token_in(token, "{ _{ [") - token_in(token, "} ]");
		ahead += token_is(token, "(") ? token->span + 1 : 1;
	} while (depth > 0);
	return NULL;
}

/* A colon may stand for the bar, unless it is a quantifier's. */
static bool
has_colon_for_bar(const Lexer *lexer, int ahead)
{
	const Token *first = find_in_braces(lexer, ahead, ": " QUANTIFIERS);

	return first != NULL && token_is(first, ":");
}

/* Do the braces here hold a sign that no inline relation has? */
static bool
has_sign_of_formula(const Lexer *lexer)
{
	const Token *sign = find_in_braces(lexer, 0, "in " QUANTIFIERS);

	return (sign != NULL && sign->kind != TOKEN_WORD) ||
		   find_in_braces(lexer, 0, "( = <> != < <= > >=");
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
	if (find_in_braces(lexer, 0, BARS))
		return true;
	while (token_in(lex_peek(lexer, first), "( not !"))
		first++;
	if (token_in(lex_peek(lexer, first), QUANTIFIERS))
		return lex_peek(lexer, first)->kind != TOKEN_WORD || has_sign_of_formula(lexer);
	return has_colon_for_bar(lexer, 0) && has_sign_of_formula(lexer);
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

	if (!lex_at(lexer, 0, "(") || !token_in(lex_peek(lexer, closing + 1), "| :"))
		return false;
	for (int i = 1; i < closing; i += lex_peek(lexer, i)->span + 1)
		if (lex_at(lexer, i, ","))
			return true;
	return false;
}

/* Is it t or <x, y>, which "in r" may follow? */
static bool
may_have_range(const List *items, bool has_angles)
{
	const Argument *first = items ? linitial(items) : NULL;

	return has_angles || (list_length(items) == 1 && first->variable && !first->column);
}

/* head = [items | components | "(" items ")"] ["in" relation_name] ("|" | ":") */
static List *
parse_head(Parser *parser, Formula **range)
{
	Lexer *lexer = parser->lexer;
	bool has_angles = lex_at(lexer, 0, "<");
	List *items = NIL;

	if (has_angles)
		items = parse_components(parser);
	else if (at_enclosed_items(lexer) && lex_accept(lexer, "("))
	{
		items = parse_items(parser);
		lex_expect(lexer, ")");
	}
	else if (!lex_at(lexer, 0, "|"))
		items = parse_items(parser);
	if (may_have_range(items, has_angles) && lex_accept(lexer, "in"))
		*range = parse_range(parser, has_angles ? FORMULA_ATOM : FORMULA_MEMBER, items);
	if (!accept_first_sign(lexer, '|') && !lex_accept(lexer, ":"))
		lex_unexpected(lexer, "\",\" or \"|\"");
	return items;
}

/* calculus = ["calculus"] "{" [head] formula "}" [";"] */
Formula *
parse_calculus(Parser *parser, List **head)
{
	Lexer *lexer = parser->lexer;
	Formula *range = NULL;
	const Token *bar;
	Formula *formula;

	parser->enclosed = parser->in_formula = true;
	lex_accept(lexer, "calculus");
	lex_expect(lexer, "{");
	if (find_in_braces(lexer, -1, BARS) || has_colon_for_bar(lexer, -1))
		*head = parse_head(parser, &range);
	bar = lex_peek(lexer, -1);
	formula = parse_formula(parser);
	if (range)
		formula = combine_formulas(lexer, FORMULA_AND, bar, list_make2(range, formula));
	if (!lex_accept(lexer, "}"))
		lex_unexpected(lexer, "\"and\", \"or\", \"->\" or \"}\"");
	lex_accept(lexer, ";");
	if (lex_peek(lexer, 0)->kind != TOKEN_END)
		lex_unexpected(lexer, "the end of the query");
	return formula;
}
