/*
 * algebra.c
 *	  Expressions of the algebra, by precedence climbing.
 */
#include "postgres.h"

#include "parser/parser.h"

#include "syntax/parser.h"

#define PREFIX_WORDS "sigma pi rho gamma tau delta"

static Algebra *
make_algebra(const Parser *parser, AlgebraKind kind)
{
	Algebra *term = palloc0(sizeof(Algebra));

	term->kind = kind;
	term->location = lex_peek(parser->lexer, 0)->location;
	term->first_token = term->end_token = parser->lexer->next;
	return term;
}

/* Takes the operator's tokens, and remembers how they were written. */
static Algebra *
take_operator(Parser *parser, const Spelling *spelling)
{
	Lexer *lexer = parser->lexer;
	Algebra *term = make_algebra(parser, spelling->kind);
	int count = lex_match(lexer, 0, spelling->phrase);

	lex_count_operator(lexer);
	term->spelling = token_spelling(lexer, lex_next(lexer));
	while (--count > 0)
		term->spelling = psprintf("%s %s", term->spelling, lex_next(lexer)->text);
	term->jointype = spelling->jointype;
	term->mirrored = spelling->mirrored;
	return term;
}

/* relation_name = "$" digits | [name "."] name */
Algebra *
parse_relation_name(Parser *parser)
{
	Lexer *lexer = parser->lexer;
	Algebra *term = make_algebra(parser, ALGEBRA_NAME);

	if (lex_peek(lexer, 0)->kind == TOKEN_PARAMETER)
	{
		lexer->numbered_tables++;
		term->kind = ALGEBRA_PARAMETER;
		term->number = parse_parameter(lexer)->number;
		return term;
	}
	term->name = lex_name(lexer, "a relation");
	if (lex_peek(lexer, -1)->lowered)
		term->name = with_underscore(term->name);
	if (lex_accept(lexer, "."))
	{
		term->schema = term->name;
		term->name = lex_name(lexer, "a table name");
	}
	return term;
}

static const char *
operator_noun(const Algebra *term)
{
	static const char *const nouns[] = {
		[ALGEBRA_SELECT] = "selection",		  [ALGEBRA_PROJECT] = "projection",
		[ALGEBRA_RENAME] = "renaming",		  [ALGEBRA_GROUP] = "grouping",
		[ALGEBRA_SORT] = "sorting",			  [ALGEBRA_DISTINCT] = "de-duplication",
		[ALGEBRA_PRODUCT] = "product",		  [ALGEBRA_JOIN] = "join",
		[ALGEBRA_DIVIDE] = "division",		  [ALGEBRA_UNION] = "union",
		[ALGEBRA_INTERSECT] = "intersection", [ALGEBRA_DIFFERENCE] = "difference",
	};

	return nouns[term->kind];
}

static void
refuse_dashes(const Lexer *lexer, int location)
{
	ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR), errmsg("\"--\" is ambiguous here"),
			errdetail("It could start a comment, or be LaTeX's dash."),
			errhint("Start a comment with \"-- \", or write \"-\" for a difference."),
			query_errposition(lexer->source, location));
}

/* What the scanner took for a comment in "(r)--s" may have been a difference. */
static void
check_dashed_word(const Parser *parser)
{
	Token word = {TOKEN_WORD, lex_peek(parser->lexer, 0)->dashed_word};

	if (word.text != NULL &&
		(names_relation(parser, &word) || token_in(&word, PREFIX_WORDS)))
		refuse_dashes(parser->lexer, lex_peek(parser->lexer, -1)->end);
}

/* The operand that is due after an operator and its subscript. */
static Algebra *
parse_input(Parser *parser, const Algebra *term, Level level)
{
	const Lexer *lexer = parser->lexer;
	const Token *token = lex_peek(lexer, 0);

	if (strncmp(lexer->source + term->location, "--", 2) == 0)
		refuse_dashes(lexer, term->location);
	if (token->kind == TOKEN_END || token_in(token, ") ] ;") ||
		(token->kind != TOKEN_WORD && infix_at(lexer, 0)))
		ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
				errmsg("%s %s has no input relation%s", operator_noun(term),
					   term->spelling,
					   term->condition ? " after its condition"
					   : term->left	   ? " on its right"
									   : ""),
				term->left && term->condition && !lex_at(lexer, -1, "}")
					? errhint("If you meant no condition, check the relation's name "
							  "after the %s.",
							  term->spelling)
					: 0,
				query_errposition(lexer->source, token->location));
	if (token_is(token, "as") && !names_relation(parser, token))
		lex_unexpected(lexer, "a relation");
	return parse_expression(parser, level);
}

/* prefixed = [leading_groups] prefix_operator subscript operand */
static Algebra *
parse_prefixed(Parser *parser, bool has_groups)
{
	Lexer *lexer = parser->lexer;
	int first = lexer->next += lex_match(lexer, 0, "{ }");
	List *groups = has_groups ? parse_leading_groups(parser) : NIL;
	const Spelling *spelling = prefix_at(lexer, 0);
	Algebra *term;

	if (spelling == NULL)
		lex_unexpected(lexer, "a grouping");
	term = take_operator(parser, spelling);
	term->first_token = first;
	term->groups = groups;
	if (term->kind != ALGEBRA_DISTINCT)
		parse_subscript(parser, term);
	term->end_token = lexer->next;
	lex_descend(lexer);
	term->left = parse_input(parser, term, spelling->level);
	lex_ascend(lexer);
	return term;
}

/* An expression that nothing but the closing token can end. */
Algebra *
parse_between_tokens(Parser *parser, const char *opening, const char *closing)
{
	bool in_definition = parser->in_definition;
	Algebra *term;

	lex_descend(parser->lexer);
	lex_expect(parser->lexer, opening);
	parser->in_definition = false;
	term = parse_expression(parser, LEVEL_ANY);
	parser->in_definition = in_definition;
	if (!lex_accept(parser->lexer, closing))
		lex_unexpected(parser->lexer, psprintf("an operator or \"%s\"", closing));
	lex_ascend(parser->lexer);
	term->parenthesised = true;
	return term;
}

static void
refuse_other_languages(const Parser *parser)
{
	const Lexer *lexer = parser->lexer;
	const Token *token = lex_peek(lexer, 0);

	if (is_backslash_word(lexer, token) && !infix_at(lexer, 0))
		refuse_backslash_word(lexer);
	if (token->kind != TOKEN_WORD)
		return;
	if ((lex_at(lexer, 1, "_{") && !starts_groups(parser, 1)) ||
		(token_in(token, "project rename") && !names_relation(parser, token) &&
		 token_is_name(lex_peek(lexer, 1)) && !infix_at(lexer, 1)))
		refuse_backslash_word(lexer);
	if (token_in(token, "select with") && !names_relation(parser, token))
		ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
				errmsg("SQL cannot stand within the algebra"),
				errhint("A selection is written \\select_{condition} R, or sigma "
						"condition R."),
				query_errposition(lexer->source, token->location));
}

/* Do the braces here have the sign of an operator, which no inline relation has? */
static bool
braces_hold_expression(const Lexer *lexer)
{
	for (int i = 1; i < lex_peek(lexer, 0)->span; i++)
		if (lex_peek(lexer, i)->kind == TOKEN_SYMBOL &&
			(prefix_at(lexer, i) || infix_at(lexer, i)))
			return true;
	return false;
}

/*
 * operand = "rho" naming | prefixed | "(" expression ")" | "[" expression "]"
 *		   | "{" expression "}" | inline_relation | relation_name
 */
static Algebra *
parse_operand(Parser *parser)
{
	bool has_groups = starts_groups(parser, 0);

	if (starts_naming(parser))
	{
		Algebra *term = take_operator(parser, prefix_at(parser->lexer, 0));

		parse_naming(parser, term);
		return term;
	}
	if (has_groups || starts_prefix(parser, 0))
		return parse_prefixed(parser, has_groups);
	if (lex_at(parser->lexer, 0, "("))
		return parse_between_tokens(parser, "(", ")");
	if (lex_at(parser->lexer, 0, "["))
		return parse_between_tokens(parser, "[", "]");
	if (lex_at(parser->lexer, 0, "{") && braces_hold_expression(parser->lexer))
		return parse_between_tokens(parser, "{", "}");
	if (lex_at(parser->lexer, 0, "{"))
	{
		Algebra *term = make_algebra(parser, ALGEBRA_INLINE);

		parse_inline(parser, term);
		return term;
	}
	refuse_other_languages(parser);
	return parse_relation_name(parser);
}

/*
 * Is the \word after an operand RelaX's difference with a word?  Not if it is
 * an operator of radb's, or LaTeX's on a new line: those start the next query.
 */
static bool
hides_difference(const Parser *parser)
{
	const Lexer *lexer = parser->lexer;
	const Token *token = lex_peek(lexer, 0);
	Token word = {.kind = TOKEN_WORD, .text = token_spelling(lexer, token) + 1};

	if (!is_backslash_word(lexer, token) || infix_at(lexer, 0))
		return false;
	if (prefix_at(lexer, 0) && (lexer->typeset || lex_peek(lexer, 1)->lowered ||
								starts_naming(parser) || token_is(token, SCRIPT_G)))
		return false;
	if (prefix_at(lexer, 0) && token_in(lex_peek(lexer, 1), "_{ ["))
		return !(token->starts_line && parser->in_definition) &&
			   token_in(&word, "sigma pi rho gamma tau");
	if (!token_in(&word, PREFIX_WORDS) && !names_relation(parser, &word) &&
		!lex_at(lexer, 1, "."))
		refuse_backslash_word(lexer);
	return true;
}

/* Makes the backslash a token of its own. */
static Algebra *
take_hidden_difference(Parser *parser)
{
	Algebra *term = make_algebra(parser, ALGEBRA_DIFFERENCE);

	lex_count_operator(parser->lexer);
	term->spelling = lex_split(parser->lexer)->text;
	return term;
}

/* In bag { }, "union all" only says again what "union" means there. */
static void
skip_all(Parser *parser, const Algebra *term)
{
	const Token *token = lex_peek(parser->lexer, 0);

	if (term->kind < ALGEBRA_UNION || !token_is(token, "all") ||
		!starts_operand(parser, 1) || names_relation(parser, token))
		return;
	if (!parser->bags)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("there is no \"%s all\" outside bag { }", term->spelling),
				errdetail("There the result is a set, which holds no duplicate rows."),
				errhint("Write \"%s\" alone, or put the whole query in bag { }.",
						term->spelling),
				query_errposition(parser->lexer->source, token->location));
	lex_next(parser->lexer);
}

/* A lone name that no operand follows is the operand, though we know no such one. */
static bool
is_last_name(const Parser *parser)
{
	int ahead = 0;
	int length;

	while (lex_at(parser->lexer, ahead, "("))
		ahead++;
	length = lex_peek(parser->lexer, ahead)->kind == TOKEN_PARAMETER
				 ? 1
				 : dotted_length(parser->lexer, ahead);
	if (length == 0 ||
		(ahead > 0 && lex_peek(parser->lexer, 0)->span + 1 != 2 * ahead + length))
		return false;
	ahead = 2 * ahead + length;
	return lex_peek(parser->lexer, ahead)->kind == TOKEN_END ||
		   token_in(lex_peek(parser->lexer, ahead), ") ] ;") ||
		   starts_limit(parser->lexer, ahead) ||
		   (infix_at(parser->lexer, ahead) && !continues_scalar(parser, ahead));
}

/* Does another statement start where the line of this token ends? */
static bool
statement_follows(const Parser *parser, int ahead)
{
	const Lexer *lexer = parser->lexer;

	for (int steps = 0; steps < MAX_NESTING; steps++)
	{
		ahead += lex_peek(lexer, ahead)->span + 1;
		if (lex_at(lexer, ahead, ";"))
			return starts_operand(parser, ahead + 1);
		if (lex_peek(lexer, ahead)->starts_line)
			return starts_operand(parser, ahead) && !infix_at(lexer, ahead) &&
				   (lex_at(lexer, ahead - 1, ")") ||
					at_relation_name(parser, ahead - 1));
	}
	return false;
}

/*
 * In "r join (b) s", where b is a relation's name, RelaX takes (b) for a condition.  In
 * an assignment s could be the query, but not if another statement follows.
 */
static bool
is_flag(const Parser *parser)
{
	const Lexer *lexer = parser->lexer;
	const Token *operand = lex_peek(lexer, 3);

	if (!lex_at(lexer, 0, "(") || !token_is_name(lex_peek(lexer, 1)) ||
		!lex_at(lexer, 2, ")") || !starts_operand(parser, 3) || operand->starts_line ||
		infix_at(lexer, 3) || starts_limit(lexer, 3) || starts_assignment(parser, 3) ||
		token_in(operand, "then times") || is_backslash_word(lexer, operand))
		return false;
	return !parser->in_definition || statement_follows(parser, 3);
}

/* Set apart from a join, a list of names before a calligraphic G is its groups. */
static bool
at_lowered_groups(const Lexer *lexer)
{
	int closing = lex_peek(lexer, 0)->span;

	if (lex_touches(lexer, 0) || !lex_at(lexer, closing + 1, SCRIPT_G))
		return false;
	for (int i = 1; i < closing; i++)
		if (!token_is_name(lex_peek(lexer, i)) && !token_in(lex_peek(lexer, i), ", ."))
			return false;
	return true;
}

static bool
has_condition(const Parser *parser)
{
	const Lexer *lexer = parser->lexer;

	if (lex_at(lexer, 0, "_{"))
		return !at_lowered_groups(lexer);
	return opens_condition(parser) || is_flag(parser) ||
		   (starts_value(lexer, 0) && !opens_relation(parser, 0) &&
			!is_last_name(parser));
}

/* infix = infix_operator [subscript] */
static Algebra *
parse_infix(Parser *parser, const Spelling *spelling)
{
	Algebra *term = take_operator(parser, spelling);

	if (spelling->condition != CONDITION_NEVER && has_condition(parser))
		parse_subscript(parser, term);
	else if (spelling->condition == CONDITION_REQUIRED)
		lex_unexpected(parser->lexer,
					   psprintf("the condition of \"%s\"", term->spelling));
	skip_all(parser, term);
	term->end_token = parser->lexer->next;
	return term;
}

/* count = digits | parameter */
Node *
parse_count(Parser *parser, const char *what)
{
	Lexer *lexer = parser->lexer;
	const Token *token = lex_peek(lexer, 0);

	if (token->kind == TOKEN_PARAMETER)
		return (Node *) parse_parameter(lexer);
	if (token->kind == TOKEN_QUOTED && lexer->stored)
		return parse_call(parser);
	if (token->kind != TOKEN_NUMBER || token->text[strspn(token->text, "0123456789")])
		lex_unexpected(lexer, what);
	return make_cast(string_constant(lex_next(lexer)->text, token->location),
					 SystemTypeName("int8"), -1);
}

/* limit = "limit" (count | "all") ["offset" count] ["with" "ties"] */
static Algebra *
parse_limit(Parser *parser, Algebra *input)
{
	Lexer *lexer = parser->lexer;
	Algebra *term = take_operator(parser, &(Spelling){"limit", ALGEBRA_LIMIT});

	term->left = input;
	if (!lex_accept(lexer, "all"))
		term->count = parse_count(parser, "a number of rows");
	if (starts_count(lexer, 1) && lex_accept(lexer, "offset"))
		term->offset = parse_count(parser, "a number of rows");
	term->with_ties = term->count && lex_accept(lexer, "with ties");
	term->end_token = lexer->next;
	return term;
}

/* A limit belongs to the nearest sorting before it, or else to the whole expression. */
static bool
takes_limit(const Parser *parser, const Algebra *left, Level level)
{
	return starts_limit(parser->lexer, 0) &&
		   (level == LEVEL_ANY || (left->kind == ALGEBRA_SORT && !left->parenthesised));
}

/* The operand with the next operator applied, or NULL if none of that level follows. */
static Algebra *
parse_continuation(Parser *parser, Algebra *left, Level level)
{
	const Spelling *spelling = infix_at(parser->lexer, 0);
	Level found = spelling ? spelling->level : LEVEL_UNION;
	Algebra *term;

	check_dashed_word(parser);
	if (starts_assignment(parser, 0))
		return NULL;
	if (takes_limit(parser, left, level))
		return parse_limit(parser, left);
	if (found < level || (!spelling && !hides_difference(parser)))
		return NULL;
	term = spelling ? parse_infix(parser, spelling) : take_hidden_difference(parser);
	term->left = left;
	term->right = parse_input(parser, term, found + 1);
	return term;
}

/* expression = operand (infix operand | limit)*, with no operator looser than level */
Algebra *
parse_expression(Parser *parser, Level level)
{
	Algebra *left = parse_operand(parser);
	Algebra *term;

	while ((term = parse_continuation(parser, left, level)) != NULL)
		left = term;
	return left;
}
