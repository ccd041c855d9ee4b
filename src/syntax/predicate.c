/*
 * predicate.c
 *	  The tests that are written with words: is, between, in, like and overlaps.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"

#include "syntax/scalar.h"

#define PATTERN_WORDS "like ilike regexp rlike"

/* At the end of a line, the word "in" may be a relation that ends a statement. */
static bool
starts_collection(const Parser *parser, int ahead)
{
	const Token *token = lex_peek(parser->lexer, ahead);

	return token_in(token, "( {") ||
		   (starts_bare_subquery(parser, ahead) &&
			!(token->starts_line && !parser->enclosed &&
			  lex_peek(parser->lexer, ahead - 1)->kind == TOKEN_WORD));
}

/* A word is an operator only if what it needs comes next: it may name a relation. */
bool
starts_word_test(const Parser *parser, int ahead)
{
	const Lexer *lexer = parser->lexer;

	if (lex_at(lexer, ahead, "is"))
		return lex_peek(lexer, ahead + 1)->kind == TOKEN_WORD;
	if (lex_match(lexer, ahead, "overlaps ("))
		return true;
	if (lex_at(lexer, ahead, "\\notin"))
		return starts_collection(parser, ahead + 1);
	ahead += lex_at(lexer, ahead, "not");
	return (lex_at(lexer, ahead, "in") && starts_collection(parser, ahead + 1)) ||
		   lex_match(lexer, ahead, "similar to") ||
		   (token_in(lex_peek(lexer, ahead), "between " PATTERN_WORDS) &&
			starts_value(lexer, ahead + 1));
}

/* truth_test = "true" | "false" | "unknown" */
static Node *
parse_truth_test(Lexer *lexer, Node *value, bool negated, int location)
{
	BooleanTest *test = makeNode(BooleanTest);

	if (lex_accept(lexer, "true"))
		test->booltesttype = negated ? IS_NOT_TRUE : IS_TRUE;
	else if (lex_accept(lexer, "false"))
		test->booltesttype = negated ? IS_NOT_FALSE : IS_FALSE;
	else if (lex_accept(lexer, "unknown"))
		test->booltesttype = negated ? IS_NOT_UNKNOWN : IS_UNKNOWN;
	else
		lex_unexpected(lexer, "null, true, false, unknown or \"distinct from\"");
	test->arg = (Expr *) value;
	test->location = location;
	return (Node *) test;
}

/* is = "is" ["not"] ("null" | "distinct" "from" binary | truth_test) */
static Node *
parse_is(Parser *parser, Node *left, int location)
{
	bool negated = lex_accept(parser->lexer, "not");

	if (lex_accept(parser->lexer, "null"))
		return make_raw_null_test(left, negated, location);
	if (!lex_accept(parser->lexer, "distinct from"))
		return parse_truth_test(parser->lexer, left, negated, location);
	return (Node *) makeSimpleA_Expr(negated ? AEXPR_NOT_DISTINCT : AEXPR_DISTINCT, "=",
									 left, parse_binary(parser, POWER_OTHER), location);
}

/* between = "between" ["symmetric"] binary "and" binary */
static Node *
parse_between(Parser *parser, Node *left, bool negated, int location)
{
	Lexer *lexer = parser->lexer;
	bool symmetric = !continues_scalar(parser, 1) && lex_accept(lexer, "symmetric");
	A_Expr_Kind kind = symmetric ? (negated ? AEXPR_NOT_BETWEEN_SYM : AEXPR_BETWEEN_SYM)
								 : (negated ? AEXPR_NOT_BETWEEN : AEXPR_BETWEEN);
	List *bounds = list_make1(parse_binary(parser, POWER_OTHER));

	lex_expect(lexer, "and");
	bounds = lappend(bounds, parse_binary(parser, POWER_OTHER));
	return (Node *) makeSimpleA_Expr(kind, "BETWEEN", left, (Node *) bounds, location);
}

/* values = "(" scalar_list ")" */
static Node *
parse_values(Parser *parser, const SubLink *link)
{
	List *values;

	lex_expect(parser->lexer, "(");
	values = parse_scalar_list(parser);
	lex_expect(parser->lexer, ")");
	return (Node *) makeA_Expr(AEXPR_IN, link->operName, link->testexpr,
							   (Node *) values, link->location);
}

/* set = "{" [scalar_list] "}" */
static Node *
parse_set(Parser *parser, Node *left, bool negated, int location)
{
	List *values;

	/* The tested value stays, so that its names are checked. */
	if (lex_accept(parser->lexer, "{ }"))
		return (Node *) makeA_Expr(negated ? AEXPR_OP_ALL : AEXPR_OP_ANY,
								   list_make1(makeString(negated ? "<>" : "=")), left,
								   string_constant("{}", location), location);
	lex_expect(parser->lexer, "{");
	values = parse_scalar_list(parser);
	lex_expect(parser->lexer, "}");
	return (Node *) makeSimpleA_Expr(AEXPR_IN, negated ? "<>" : "=", left,
									 (Node *) values, location);
}

/* in = "in" (subquery | values) */
static Node *
parse_in(Parser *parser, Node *left, bool negated, int location)
{
	bool has_list = lex_at(parser->lexer, 0, "(") &&
					parentheses_hold(parser, 0, true) == CONTENT_SCALAR;
	SubLink link = {.subLinkType = ANY_SUBLINK,
					.testexpr = left,
					.operName =
						list_make1(makeString(negated && has_list ? "<>" : "=")),
					.location = location};
	Node *test = parse_nested(parser, link, parse_values);

	return negated && !has_list ? make_raw_not(test, location) : test;
}

/* pattern = (pattern_word | "similar" "to") right_operand ["escape" binary] */
static Node *
parse_pattern(Parser *parser, Node *left, bool negated, int location)
{
	Lexer *lexer = parser->lexer;
	const Token *word = lex_next(lexer);
	bool similar = token_is(word, "similar") && lex_accept(lexer, "to");
	const char *name = token_is(word, "like")	 ? "!~~"
					   : token_is(word, "ilike") ? "!~~*"
												 : "!~";
	A_Expr *test = (A_Expr *) parse_right_operand(
		parser, list_make1(makeString(pstrdup(name + !negated))), left, POWER_COMPARE,
		location);
	List *arguments;

	if (IsA(test, SubLink) && similar)
		ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
				errmsg("\"similar to\" takes one pattern"),
				query_errposition(lexer->source, location));
	if (IsA(test, SubLink))
		return (Node *) test;
	arguments = list_make1(test->rexpr);
	if (lex_at(lexer, 0, "escape") && lex_peek(lexer, 1)->kind == TOKEN_STRING &&
		!token_in(word, "regexp rlike") && lex_next(lexer))
		arguments = lappend(arguments, parse_binary(parser, POWER_OTHER));
	if (similar || list_length(arguments) > 1)
		test->rexpr = builtin_call(similar ? "similar_to_escape" : "like_escape",
								   arguments, COERCE_EXPLICIT_CALL, location);
	return (Node *) test;
}

/* overlaps = row "overlaps" row */
static Node *
parse_overlaps(Parser *parser, Node *left, int location)
{
	Node *right = parse_parentheses(parser);

	if (!IsA(left, RowExpr) || !IsA(right, RowExpr))
		ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
				errmsg("each side of \"overlaps\" must be a pair in parentheses"),
				query_errposition(parser->lexer->source, location));
	return builtin_call(
		"overlaps", list_concat(((RowExpr *) left)->args, ((RowExpr *) right)->args),
		COERCE_EXPLICIT_CALL, location);
}

/* word_test = is | overlaps | ["not"] (between | in | "in" set | pattern) */
Node *
parse_word_test(Parser *parser, Node *left)
{
	Lexer *lexer = parser->lexer;
	int location = lex_peek(lexer, 0)->location;
	bool negated = lex_accept(lexer, "not") || lex_at(lexer, 0, "\\notin");

	if (lex_accept(lexer, "is"))
		return parse_is(parser, left, location);
	if (lex_accept(lexer, "overlaps"))
		return parse_overlaps(parser, left, location);
	if (lex_accept(lexer, "between"))
		return parse_between(parser, left, negated, location);
	if (lex_accept(lexer, "in") || lex_accept(lexer, "\\notin"))
		return lex_at(lexer, 0, "{") ? parse_set(parser, left, negated, location)
									 : parse_in(parser, left, negated, location);
	return parse_pattern(parser, left, negated, location);
}
