/*
 * subscript.c
 *	  What stands between an operator and its operand, with or without braces.
 */
#include "postgres.h"

#include "syntax/parser.h"

/* list = rule ("," rule)* */
List *
parse_elements(Parser *parser, ItemRule rule)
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
	return parse_elements(parser, rule);
}

/* alias = ("->" | "as") name; NULL if there is none */
static Identifier *
parse_alias(Parser *parser)
{
	if (!lex_at(parser->lexer, 0, "->") && !starts_alias(parser, 0))
		return NULL;
	lex_next(parser->lexer);
	return lex_name(parser->lexer, "a column name");
}

/* computed = name "<-" scalar | scalar [alias] */
static Element *
parse_computed(Parser *parser)
{
	Lexer *lexer = parser->lexer;
	Element *item = palloc0(sizeof(Element));

	if (token_is_name(lex_peek(lexer, 0)) && lex_at(lexer, 1, "<-"))
	{
		item->name = lex_name(lexer, "a column name");
		lex_next(lexer);
	}
	parser->in_item = item->name == NULL;
	item->value = parse_scalar(parser);
	parser->in_item = false;
	if (item->name == NULL)
		item->name = parse_alias(parser);
	return item;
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

static bool
accept_group_separator(Lexer *lexer)
{
	if (lex_at(lexer, 0, ":-"))
		return lex_split(lexer) != NULL;
	return lex_accept(lexer, ";") || lex_accept(lexer, ":");
}

/* leading_groups = "_{" [list(computed)] "}" | list(computed) */
List *
parse_leading_groups(Parser *parser)
{
	List *groups;

	parser->enclosed = lex_accept(parser->lexer, "_{");
	groups = parse_optional_list(parser, parse_computed);
	if (parser->enclosed)
		lex_expect(parser->lexer, "}");
	parser->enclosed = false;
	return groups;
}

/* Our name for the aggregate of Elmasri's "AVERAGE age", or NULL. */
static const char *
spelled_aggregate_at(const Parser *parser)
{
	static const char *const names[][2] = {
		{"count", "count"},		{"sum", "sum"},			{"avg", "avg average"},
		{"max", "max maximum"}, {"min", "min minimum"},
	};

	if (!token_is_name(lex_peek(parser->lexer, 1)) || starts_alias(parser, 1))
		return NULL;
	for (int i = 0; i < lengthof(names); i++)
		if (token_in(lex_peek(parser->lexer, 0), names[i][1]))
			return names[i][0];
	return NULL;
}

/* aggregate = aggregate_word reference [alias] | computed */
static Element *
parse_aggregate(Parser *parser)
{
	const char *name = spelled_aggregate_at(parser);
	Element *item;
	int location;

	if (name == NULL)
		return parse_computed(parser);
	location = lex_next(parser->lexer)->location;
	item = palloc0(sizeof(Element));
	item->value = builtin_call(name, list_make1(parse_reference(parser)),
							   COERCE_EXPLICIT_CALL, location);
	item->name = parse_alias(parser);
	return item;
}

/* grouping = [[list(computed)] (";" | ":")] list(computed) */
static void
parse_grouping(Parser *parser, Algebra *term)
{
	bool is_script = token_is(lex_peek(parser->lexer, -1 - parser->enclosed), SCRIPT_G);

	if (!lex_at(parser->lexer, 0, ";"))
		term->items =
			parse_elements(parser, is_script ? parse_aggregate : parse_computed);
	if (term->groups != NIL)
		return;
	if (accept_group_separator(parser->lexer))
	{
		term->groups = term->items;
		term->items = parse_optional_list(parser, parse_computed);
	}
	else
		term->mingled = !parser->lexer->stored;
}

static bool
is_bare_integer(const Token *token)
{
	return token->kind == TOKEN_NUMBER &&
		   token->text[strspn(token->text, "0123456789")] == '\0';
}

/* The tokens in a list of integers, which commas or "=" separate; or 0. */
static int
integers_length(const Lexer *lexer, int first)
{
	int ahead = first;

	do
	{
		if (!is_bare_integer(lex_peek(lexer, ahead)))
			return 0;
		ahead += 2;
	} while (token_in(lex_peek(lexer, ahead - 1), "= ,"));
	return ahead - 1 - first;
}

/*
 * The paper writes \sigma_{1=2} and \pi_{1,3}, and means columns.  If such a subscript
 * follows one of its operators, the number of its integers, and otherwise 0.  To radb
 * and RelaX they are constants.
 */
static int
count_positions(const Parser *parser, const char *closing)
{
	const Lexer *lexer = parser->lexer;
	const Token *operator_token = lex_peek(lexer, -1);
	int length = integers_length(lexer, closing != NULL);

	if (lexer->stored || length == 0)
		return 0;
	if (closing == NULL)
		return lex_peek(lexer, 0)->lowered && !continues_scalar(parser, length)
				   ? (length + 1) / 2
				   : 0;
	if (!lex_at(lexer, length + 1, closing))
		return 0;
	if (*closing == ')' && lex_at(lexer, 2, ","))
		ereport(
			ERROR, errcode(ERRCODE_SYNTAX_ERROR),
			errmsg("a list of integers in parentheses is ambiguous"),
			errdetail("They could be the positions of columns, or constants."),
			errhint("Write _{1, 2} for positions, and no parentheses for constants."),
			query_errposition(lexer->source, lex_peek(lexer, 0)->location));
	if (*closing == ')' ||
		(*closing == '}' &&
		 (operator_token->kind != TOKEN_SYMBOL ||
		  token_in(operator_token, "\\select \\project \\rename \\aggr \\join"))))
		return 0;
	return (length + 1) / 2;
}

/* Do the parentheses here hold a whole list, rather than start its first item? */
static bool
parentheses_enclose(const Parser *parser, const Algebra *term)
{
	const Lexer *lexer = parser->lexer;
	int after = lex_peek(lexer, 0)->span + 1;

	if (term->kind == ALGEBRA_SELECT || term->kind == ALGEBRA_JOIN)
		return false;
	if (term->kind == ALGEBRA_RENAME)
		return true;
	if (parentheses_hold(parser, 0, false) != CONTENT_SCALAR)
		return false;
	return starts_operand(parser, after) && !continues_scalar(parser, after) &&
		   !starts_alias(parser, after) && !opens_index(parser, after);
}

/* What closes the subscript that starts here, or NULL.  [1] is a column. */
static const char *
subscript_closing(const Parser *parser, const Algebra *term)
{
	const Lexer *lexer = parser->lexer;

	if (lex_at(lexer, 0, "_{"))
		return "}";
	if (lexer->stored)
		return NULL;
	if (lex_at(lexer, 0, "["))
		return is_bare_integer(lex_peek(lexer, 1)) && lex_at(lexer, 2, "]") ? NULL
																			: "]";
	return lex_at(lexer, 0, "(") && parentheses_enclose(parser, term) ? ")" : NULL;
}

/* projection = [list(projected)] | "(" projected "," list(projected) ")" */
static List *
parse_projection(Parser *parser)
{
	Lexer *lexer = parser->lexer;
	bool wrapped = parser->enclosed && !lexer->stored && lex_at(lexer, 0, "(") &&
				   lex_at(lexer, lex_peek(lexer, 0)->span + 1, "}") &&
				   lex_at(lexer, dotted_length(lexer, 1) + 1, ",") && lex_next(lexer);
	List *items = parse_optional_list(parser, parse_projected);

	if (wrapped)
		lex_expect(lexer, ")");
	return items;
}

/* subscript = "_{" content "}" | "[" content "]" | "(" content ")" | content */
void
parse_subscript(Parser *parser, Algebra *term)
{
	const char *closing = subscript_closing(parser, term);
	int npositions = count_positions(parser, closing);

	if (term->kind == ALGEBRA_RENAME)
		refuse_doubtful_naming(parser);
	parser->positional = npositions > 0;
	term->across = term->kind == ALGEBRA_JOIN && npositions == 2;
	parser->enclosed = closing != NULL && lex_next(parser->lexer);
	if (term->kind == ALGEBRA_PROJECT)
		term->items = parse_projection(parser);
	else if (term->kind == ALGEBRA_SORT)
		term->items = parse_elements(parser, parse_sort_key);
	else if (term->kind == ALGEBRA_RENAME)
		parse_renaming(parser, term);
	else if (term->kind == ALGEBRA_GROUP)
		parse_grouping(parser, term);
	else
		term->condition = parse_scalar(parser);
	if (closing)
		lex_expect(parser->lexer, closing);
	parser->enclosed = parser->positional = false;
}
