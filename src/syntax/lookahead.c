/*
 * lookahead.c
 *	  Tests that tell a relation from a scalar before either is parsed.
 *
 * RelaX puts no braces round a subscript, and nothing between statements.  So
 * "name (" may be a call or the end of a subscript, a join may go on with its
 * condition or its operand, and a word such as "pi" may be an operator or a
 * name.  A few tokens and the names of the relations decide.
 */
#include "postgres.h"

#include "syntax/parser.h"

static Identifier
token_identifier(const Token *token)
{
	return (Identifier){token->text, token->kind == TOKEN_QUOTED, token->location};
}

bool
names_relation(const Parser *parser, const Token *token)
{
	Identifier name = token_identifier(token);
	ListCell *lc;

	if (!token_is_name(token))
		return false;
	foreach(lc, parser->views)
		if ((name.quoted ? strcmp : pg_strcasecmp)(name.text, lfirst(lc)) == 0)
			return true;
	return parser->is_table(parser->catalog, NULL, &name);
}

/* A stored text also has expressions there: see deparse/parts.h. */
bool
starts_count(const Lexer *lexer, int ahead)
{
	TokenKind kind = lex_peek(lexer, ahead)->kind;

	return kind == TOKEN_NUMBER || kind == TOKEN_PARAMETER ||
		   (kind == TOKEN_QUOTED && lexer->stored);
}

/* After an operand, "limit" alone may be the next query. */
bool
starts_limit(const Lexer *lexer, int ahead)
{
	return lex_at(lexer, ahead, "limit") &&
		   starts_count(lexer, ahead + 1 + lex_match(lexer, ahead + 1, "all offset"));
}

static bool
is_assigned_name(const Lexer *lexer, int ahead)
{
	return token_is_name(lex_peek(lexer, ahead)) &&
		   token_in(lex_peek(lexer, ahead + 1), "= := :- <-");
}

/* At the end of a line, the word may be a relation that ends a statement. */
bool
starts_loop(const Parser *parser, int ahead)
{
	const Lexer *lexer = parser->lexer;

	return token_in(lex_peek(lexer, ahead), "recursive iterate") &&
		   is_assigned_name(lexer, ahead + 1) &&
		   !(lex_peek(lexer, ahead + 1)->starts_line &&
			 names_relation(parser, lex_peek(lexer, ahead)));
}

/*
 * As in Elmasri's "r(a, b) <- s".  A call can only be compared with a negative value.
 */
static bool
assigns_columns(const Lexer *lexer, int ahead)
{
	const Token *opening = lex_peek(lexer, ahead + 1);
	const Token *arrow = lex_peek(lexer, ahead + opening->span + 2);

	return token_is_name(lex_peek(lexer, ahead)) && token_is(opening, "(") &&
		   lex_touches(lexer, ahead + 1) && token_in(arrow, "<- :=") &&
		   (lexer->source[arrow->location] != '<' || lexer->source[arrow->end] == ' ');
}

bool
starts_assignment(const Parser *parser, int ahead)
{
	return is_assigned_name(parser->lexer, ahead) || starts_loop(parser, ahead) ||
		   assigns_columns(parser->lexer, ahead);
}

/*
 * Do groups stand here, before their operator?  Before a gamma, the name of a relation
 * is the end of an assignment.
 */
bool
starts_groups(const Parser *parser, int ahead)
{
	const Lexer *lexer = parser->lexer;
	int first = ahead + lex_match(lexer, ahead, "{ }");
	int end = ahead;

	if (lex_at(lexer, first, "_{"))
		return token_in(lex_peek(lexer, first + lex_peek(lexer, first)->span + 1),
						"\\gamma " SCRIPT_G);
	if (lexer->stored || prefix_at(lexer, ahead))
		return false;
	do
	{
		if (dotted_length(lexer, end) == 0)
			return false;
		end += dotted_length(lexer, end);
	} while (lex_at(lexer, end, ",") && ++end);
	if (end == ahead + 1 && lex_at(lexer, end, SCRIPT_G) &&
		!lex_peek(lexer, end)->starts_line && !lex_peek(lexer, end)->after_gap)
		return true;
	return token_in(lex_peek(lexer, end), "\\gamma " SCRIPT_G) &&
		   !at_relation_name(parser, ahead);
}

/* Does "as" name a column here?  It may be a relation that ends a subscript. */
bool
starts_alias(const Parser *parser, int ahead)
{
	const Lexer *lexer = parser->lexer;

	return lex_at(lexer, ahead, "as") && token_is_name(lex_peek(lexer, ahead + 1)) &&
		   (parser->enclosed || !names_relation(parser, lex_peek(lexer, ahead)));
}

/* Could an operand start with this token? */
bool
starts_operand(const Parser *parser, int ahead)
{
	const Token *token = lex_peek(parser->lexer, ahead);

	return token_is_name(token) || token->kind == TOKEN_PARAMETER ||
		   token_in(token, "( {") || prefix_at(parser->lexer, ahead) ||
		   (token_is(token, "[") && !starts_count(parser->lexer, ahead + 1)) ||
		   (token_is(token, "_{") && starts_groups(parser, ahead));
}

/* After a word such as "pi": is this a subscript rather than more of a scalar? */
bool
starts_subscript(const Parser *parser, int ahead)
{
	const Lexer *lexer = parser->lexer;

	if (lex_at(lexer, ahead, "-"))
		return !lex_touches(lexer, ahead) && lex_touches(lexer, ahead + 1) &&
			   token_in(lex_peek(lexer, ahead - 1), "sigma pi");
	if (lex_at(lexer, ahead, "*"))
		return lex_at(lexer, ahead + 1, ",") || prefix_at(lexer, ahead + 1) ||
			   names_relation(parser, lex_peek(lexer, ahead + 1));
	if (lex_match(lexer, ahead, "( )") || continues_scalar(parser, ahead) ||
		starts_limit(lexer, ahead))
		return false;
	return starts_value(lexer, ahead) || starts_operand(parser, ahead) ||
		   lex_at(lexer, ahead, "_{") || lex_match(lexer, ahead - 1, "gamma ;");
}

/* Where an operand is due: is this a prefix operator, and not a relation's name? */
bool
starts_prefix(const Parser *parser, int ahead)
{
	const Token *token = lex_peek(parser->lexer, ahead);

	if (!prefix_at(parser->lexer, ahead))
		return false;
	if (token->kind != TOKEN_WORD)
		return true;
	if (!names_relation(parser, token))
		return !lex_at(parser->lexer, ahead + 1, ".");
	return starts_subscript(parser, ahead + 1) &&
		   !token_in(lex_peek(parser->lexer, ahead + 1), ";") &&
		   !infix_at(parser->lexer, ahead + 1) && !starts_assignment(parser, ahead + 1);
}

/* An operator of the algebra that no scalar expression could have there. */
static bool
is_plainly_infix(const Parser *parser, int ahead)
{
	return infix_at(parser->lexer, ahead) &&
		   !token_in(lex_peek(parser->lexer, ahead), "- / x");
}

/* An operator of scalars, or their arrow, that no relation could have after it. */
static bool
is_plainly_scalar(const Parser *parser, int ahead)
{
	const Token *token = lex_peek(parser->lexer, ahead);

	if (token_in(token, "- /"))
		return lex_peek(parser->lexer, ahead + 1)->kind == TOKEN_NUMBER;
	if (starts_assignment(parser, ahead))
		return false;
	return continues_scalar(parser, ahead) || token_in(token, ", . [ :: ->") ||
		   starts_alias(parser, ahead);
}

static bool
names_qualified_table(const Parser *parser, int ahead)
{
	Identifier schema = token_identifier(lex_peek(parser->lexer, ahead));
	Identifier name = token_identifier(lex_peek(parser->lexer, ahead + 2));

	return parser->is_table(parser->catalog, &schema, &name);
}

bool
at_relation_name(const Parser *parser, int ahead)
{
	int length = dotted_length(parser->lexer, ahead);

	return length == 3
			   ? names_qualified_table(parser, ahead)
			   : length == 1 && names_relation(parser, lex_peek(parser->lexer, ahead));
}

/* Past any "(" or "[", does a relation start here rather than a scalar? */
bool
opens_relation(const Parser *parser, int ahead)
{
	const Lexer *lexer = parser->lexer;
	const Token *token;
	int start = ahead;
	int length;

	while (token_in(lex_peek(lexer, ahead), "( ["))
		ahead++;
	token = lex_peek(lexer, ahead);
	if (starts_groups(parser, ahead) &&
		(ahead > start ||
		 !lex_at(lexer, ahead + dotted_length(lexer, ahead), "\\gamma")))
		return true;
	if (token->kind == TOKEN_PARAMETER)
		return lexer->stored;
	if (!token_is_name(token))
		return starts_operand(parser, ahead);
	if (prefix_at(lexer, ahead) && starts_subscript(parser, ahead + 1))
		return true;

	length = dotted_length(lexer, ahead);
	if (is_plainly_infix(parser, ahead + length))
		return true;
	if (length > 3 || is_plainly_scalar(parser, ahead + length) ||
		(lex_at(lexer, ahead + length, "(") && lex_touches(lexer, ahead + length)))
		return false;
	return at_relation_name(parser, ahead);
}

/* Are these parentheses the start of a scalar, even if they hold a relation? */
bool
opens_condition(const Parser *parser)
{
	const Lexer *lexer = parser->lexer;
	int after = lex_peek(lexer, 0)->span + 1;

	return lex_at(lexer, 0, "(") && continues_scalar(parser, after) &&
		   is_plainly_scalar(parser, after) &&
		   !names_relation(parser, lex_peek(lexer, after));
}

/* Is the parenthesis here, which follows a name, that of a call? */
bool
opens_arguments(const Parser *parser, int ahead)
{
	const Lexer *lexer = parser->lexer;
	int after = ahead + lex_peek(lexer, ahead)->span + 1;
	bool operand_follows;

	if (!lex_at(lexer, ahead, "("))
		return false;
	if (parser->in_bare_subquery && !parser->enclosed && opens_relation(parser, ahead))
		return false;
	if (parser->enclosed || is_plainly_scalar(parser, after))
		return true;
	operand_follows = starts_operand(parser, after) && !infix_at(lexer, after) &&
					  !starts_assignment(parser, after) && !starts_limit(lexer, after);
	if (opens_relation(parser, ahead))
		return operand_follows && !parser->in_definition;

	/* If the subscript's operand can be nowhere else, a name here is mistyped. */
	return operand_follows || token_in(lex_peek(lexer, after), "- / ; x") ||
		   lex_peek(lexer, ahead)->span != dotted_length(lexer, ahead + 1) + 1;
}

/* Is the bracket here, which follows a value, an array's rather than the operand's? */
bool
opens_index(const Parser *parser, int ahead)
{
	const Lexer *lexer = parser->lexer;
	int after = ahead + lex_peek(lexer, ahead)->span + 1;

	if (!lex_at(lexer, ahead, "["))
		return false;
	if (parser->enclosed || lexer->stored || !opens_relation(parser, ahead) ||
		is_plainly_scalar(parser, after))
		return true;
	return starts_operand(parser, after) && !infix_at(lexer, after) &&
		   !starts_assignment(parser, after) && !starts_limit(lexer, after) &&
		   !(parser->in_definition && lex_peek(lexer, after)->starts_line);
}

/* Could the statement before end with this token? */
static bool
ends_statement(const Parser *parser, int ahead)
{
	const Token *token = lex_peek(parser->lexer, ahead);

	return token_in(token, ") ] } ;") ||
		   (ahead > 0 && starts_count(parser->lexer, ahead) &&
			token_in(lex_peek(parser->lexer, ahead - 1), "limit offset times")) ||
		   (token_is_name(token) && !prefix_at(parser->lexer, ahead) &&
			!token_in(token, "and or xor not case when then else join where by"));
}

/* As in a grouping's "; n <- count(*)", which defines no view. */
static bool
looks_like_call(const Lexer *lexer, int ahead)
{
	return token_is_name(lex_peek(lexer, ahead)) && !prefix_at(lexer, ahead) &&
		   lex_at(lexer, ahead + 1, "(");
}

/*
 * A view may be used before it is defined, so the names are collected first.
 * Outside subscripts, only an assignment has a name straight after a complete operand.
 */
List *
find_view_names(const Parser *parser)
{
	const Lexer *lexer = parser->lexer;
	List *names = NIL;
	int depth = lex_at(lexer, 0, "{");

	for (int i = 1; i < list_length(lexer->tokens); i++)
	{
		depth += token_in(lex_peek(lexer, i), "{ _{") - lex_at(lexer, i, "}");
		if (depth <= 0 && is_assigned_name(lexer, i) && ends_statement(parser, i - 1) &&
			!looks_like_call(lexer, i + 2) && list_length(names) < MAX_OPERATORS)
			names = lappend(names, lex_peek(lexer, i)->text);
	}
	return names;
}
