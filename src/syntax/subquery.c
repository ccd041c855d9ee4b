/*
 * subquery.c
 *	  Expressions of the algebra within a condition or a value.
 *
 * Parentheses hold a subquery if no scalar could be spelled so.  Names alone, as in (v)
 * or (v - w), may be relations or columns, and only the binder knows which.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "syntax/parser.h"

/* After a word such as "pi": is this its subscript, and no part of a scalar? */
static bool
has_plain_subscript(const Parser *parser, int ahead)
{
	const Lexer *lexer = parser->lexer;
	const Token *next = lex_peek(lexer, ahead + 1);
	int after = ahead + next->span + 2;

	if (!token_is(next, "("))
		return next->kind != TOKEN_STRING && !token_in(next, "- * [") &&
			   starts_subscript(parser, ahead + 1);
	return starts_operand(parser, after) && !continues_scalar(parser, after) &&
		   !token_in(lex_peek(lexer, after), "within filter over");
}

static bool
is_plainly_relation(const Parser *parser, int ahead)
{
	const Lexer *lexer = parser->lexer;

	if (starts_groups(parser, ahead))
		return true;
	if (!prefix_at(lexer, ahead))
		return lex_at(lexer, ahead, "{");
	if (lex_match(lexer, ahead, "delta (") &&
		parentheses_hold(parser, ahead + 1, false) == CONTENT_RELATION)
		return true;
	return lex_peek(lexer, ahead)->kind != TOKEN_WORD ||
		   has_plain_subscript(parser, ahead);
}

/* The tokens in a name or in parentheses, or 0 if neither stands there. */
static int
term_length(const Lexer *lexer, int ahead)
{
	if (lex_at(lexer, ahead, "("))
		return lex_peek(lexer, ahead)->span + 1;
	if (token_in(lex_peek(lexer, ahead), "not case null true false"))
		return 0;
	return dotted_length(lexer, ahead);
}

/* The tokens from first to end - 1 are terms, with "-" or "/" between them. */
static Content
chain_content(const Parser *parser, int first, int end, bool rows_wanted)
{
	const Lexer *lexer = parser->lexer;

	if (rows_wanted && lex_at(lexer, first, "(") &&
		first + term_length(lexer, first) < end &&
		parentheses_hold(parser, first, true) == CONTENT_RELATION)
		return CONTENT_RELATION;
	for (int i = first; i < end; i += term_length(lexer, i) + 1)
		if (!at_relation_name(parser, i) || starts_prefix(parser, i))
			return CONTENT_SCALAR;
	return CONTENT_EITHER;
}

/*
 * What the parentheses here hold, if any stand there.  "-" and "/" between subqueries
 * are arithmetic, unless rows are wanted.
 */
Content
parentheses_hold(const Parser *parser, int ahead, bool rows_wanted)
{
	const Lexer *lexer = parser->lexer;
	int i = ahead;

	check_stack_depth();
	if (!parser->has_subqueries || !lex_at(lexer, ahead, "("))
		return CONTENT_SCALAR;
	do
	{
		if (is_plainly_relation(parser, ++i))
			return CONTENT_RELATION;
		if (term_length(lexer, i) == 0)
			return CONTENT_SCALAR;
		i += term_length(lexer, i);
	} while (token_in(lex_peek(lexer, i), "- /"));
	if (token_in(lex_peek(lexer, i), "\\times \\div") &&
		lex_peek(lexer, i + 1)->kind == TOKEN_NUMBER)
		return CONTENT_SCALAR;
	if (infix_at(lexer, i) || starts_limit(lexer, i))
		return CONTENT_RELATION;
	return lex_at(lexer, i, ")") ? chain_content(parser, ahead + 1, i, rows_wanted)
								 : CONTENT_SCALAR;
}

/* Does a subquery without parentheses start here?  No scalar has such a sign. */
bool
starts_bare_subquery(const Parser *parser, int ahead)
{
	return parser->has_subqueries && prefix_at(parser->lexer, ahead) &&
		   lex_peek(parser->lexer, ahead)->kind == TOKEN_SYMBOL;
}

/* subquery = "(" expression ")" | prefixed; the subscript goes on as it was */
static Algebra *
parse_subquery(Parser *parser)
{
	Parser outer = *parser;
	Algebra *term;

	lex_count_operator(parser->lexer);
	parser->enclosed = parser->in_item = false;
	parser->in_bare_subquery = !lex_at(parser->lexer, 0, "(");
	term = parser->in_bare_subquery ? parse_expression(parser, LEVEL_PREFIX)
									: parse_between_tokens(parser, "(", ")");
	parser->in_bare_subquery = outer.in_bare_subquery;
	parser->enclosed = outer.enclosed;
	parser->in_item = outer.in_item;
	return term;
}

/*
 * Reads the parentheses here as a subquery, in the manner that link has, or by the rule
 * for a scalar, or in both ways.
 */
Node *
parse_nested(Parser *parser, SubLink link, ScalarRule rule)
{
	Content content =
		starts_bare_subquery(parser, 0)
			? CONTENT_RELATION
			: parentheses_hold(parser, 0, link.subLinkType != EXPR_SUBLINK);
	int start = parser->lexer->next;
	Nested *nested;

	if (content == CONTENT_SCALAR)
		return rule(parser, &link);
	nested = palloc0(sizeof(Nested));
	nested->as.link = link;
	NodeSetTag(nested, T_SubLink);
	nested->term = parse_subquery(parser);
	if (content == CONTENT_EITHER)
	{
		parser->lexer->next = start;
		nested->scalar = rule(parser, &link);
	}
	return (Node *) nested;
}

/* The node's parent points to it, so it changes in place. */
void
take_scalar_reading(Nested *nested)
{
	Node *scalar = nested->scalar;

	if (IsA(scalar, ColumnRef))
		nested->as.column = *(ColumnRef *) scalar;
	else if (IsA(scalar, FuncCall))
		nested->as.call = *(FuncCall *) scalar;
	else
		nested->as.operation = *castNode(A_Expr, scalar);
}
