/*
 * statement.c
 *	  Assignments and queries.
 */
#include "postgres.h"

#include "syntax/parser.h"

/* Where a statement was read, and how. */
typedef struct Excerpt
{
	Parser parser;
	int nviews;
	int first; /* token */
	int end;
} Excerpt;

/*
 * head = ["recursive" | "iterate"] name [columns] ("=" | ":=" | "<-" | ":-")
 *
 * Returns the renaming that the columns stand for, or NULL.
 */
static Algebra *
parse_assignment_head(Parser *parser, Statement *statement)
{
	Algebra *renaming = NULL;

	if (starts_loop(parser, 0))
		statement->kind = token_is(lex_next(parser->lexer), "recursive")
							  ? STATEMENT_RECURSIVE
							  : STATEMENT_ITERATE;
	statement->name = lex_name(parser->lexer, "a name");
	if (lex_at(parser->lexer, 0, "("))
	{
		renaming = palloc(sizeof(Algebra));
		*renaming =
			(Algebra){ALGEBRA_RENAME, "the assignment", statement->name->location,
					  .first_token = parser->lexer->next - 1};
		renaming->items = parse_columns(parser);
		renaming->end_token = parser->lexer->next;
	}
	statement->replaces = token_is(lex_next(parser->lexer), ":-");
	parser->views = lappend(parser->views, statement->name->text);
	return renaming;
}

/* Is it rho(name, relation), with nothing more to it, and is it not the result? */
static bool
assigns_by_naming(const Parser *parser)
{
	const Lexer *lexer = parser->lexer;
	int after = lex_peek(lexer, 1)->span + 2;

	if (!starts_naming(parser) || infix_at(lexer, after))
		return false;
	while (lex_at(lexer, after, ";"))
		after++;
	return starts_operand(parser, after) && !starts_limit(lexer, after);
}

/* Without columns, the assignment does all that the renaming would. */
static void
parse_naming_statement(Parser *parser, Statement *statement)
{
	Algebra *term = parse_expression(parser, LEVEL_PREFIX);

	statement->name = term->name;
	statement->term = term->items ? term : term->left;
	parser->views = lappend(parser->views, statement->name->text);
	parser->in_definition = true;
}

/*
 * Two queries on one line with nothing between them are sooner a slip than a
 * wish to have the first one ignored.
 */
static void
parse_statement_end(Parser *parser, const Statement *statement)
{
	const Token *token = lex_peek(parser->lexer, 0);

	if (token->kind == TOKEN_END || token_is(token, ";") ||
		starts_assignment(parser, 0))
		return;
	if (!starts_operand(parser, 0) || !(statement->name || token->starts_line))
		lex_unexpected(parser->lexer, "an operator or the end of the query");
}

/* steps = "then" expression "times" count */
static void
parse_steps(Parser *parser, Statement *statement)
{
	if (!lex_accept(parser->lexer, "then"))
		lex_unexpected(parser->lexer, "an operator, or \"then\" and the step");
	statement->step = parse_expression(parser, LEVEL_ANY);
	if (!lex_accept(parser->lexer, "times"))
		lex_unexpected(parser->lexer, "an operator, or \"times\" and a number");
	statement->count = parse_count(parser, "a number of iterations");
}

/* plain_statement = [head] expression [steps] */
static void
parse_plain_statement(Parser *parser, Statement *statement)
{
	Algebra *renaming = NULL;

	if (parser->in_definition)
		renaming = parse_assignment_head(parser, statement);
	statement->term = parse_expression(parser, LEVEL_ANY);
	if (renaming)
	{
		renaming->left = statement->term;
		statement->term = renaming;
	}
	if (statement->kind == STATEMENT_ITERATE)
		parse_steps(parser, statement);
}

/* statement = "rho" naming | plain_statement */
static Statement *
parse_statement(Parser *parser)
{
	Statement *statement = palloc0(sizeof(Statement));
	Excerpt *excerpt = statement->excerpt = palloc(sizeof(Excerpt));

	*excerpt = (Excerpt){*parser, list_length(parser->views), parser->lexer->next};
	if (parser->lexer->next > 0)
		lex_count_operator(parser->lexer);
	parser->in_definition = starts_assignment(parser, 0);
	if (assigns_by_naming(parser))
		parse_naming_statement(parser, statement);
	else
		parse_plain_statement(parser, statement);
	statement->end = lex_peek(parser->lexer, -1)->end;
	excerpt->end = parser->lexer->next;
	parse_statement_end(parser, statement);
	return statement;
}

const Statement *
parse_again(const Statement *statement)
{
	const Excerpt *excerpt = statement->excerpt;
	Parser parser;

	if (excerpt == NULL)
		return statement;
	parser = excerpt->parser;
	parser.lexer = lex_again(parser.lexer, excerpt->first, excerpt->end);
	parser.views = list_truncate(list_copy(parser.views), excerpt->nviews);
	return parse_statement(&parser);
}

static void
refuse_no_query(const Parser *parser, const Statement *last)
{
	const Lexer *lexer = parser->lexer;

	if (last == NULL)
		ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
				errmsg("there is no query to evaluate"),
				errdetail("The text is empty, or holds only comments."));
	ereport(
		ERROR, errcode(ERRCODE_SYNTAX_ERROR),
		errmsg("\"%s\" is defined, but the final query is missing", last->name->text),
		errhint("Add a query after the last assignment, such as: %s", last->name->text),
		query_errposition(lexer->source, lex_peek(lexer, 0)->location));
}

/* On two lines, they may be a table called bag and then an inline relation. */
static bool
at_bag(const Parser *parser)
{
	const Lexer *lexer = parser->lexer;

	return lex_match(lexer, 0, "bag {") &&
		   !(lex_peek(lexer, 1)->starts_line &&
			 names_relation(parser, lex_peek(lexer, 0)));
}

/* So many tokens ahead is the "}" that closes the "{" before this token, or the end. */
static int
find_closing_brace(const Lexer *lexer)
{
	int ahead = 0;

	for (int depth = 1; lex_peek(lexer, ahead)->kind != TOKEN_END; ahead++)
	{
		depth += token_in(lex_peek(lexer, ahead), "{ _{") - lex_at(lexer, ahead, "}");
		if (depth == 0)
			break;
	}
	return ahead;
}

/*
 * bag = "bag" "{" statements "}" [";"]
 *
 * The closing brace becomes the end of the text, which all lookahead knows.
 */
static void
enter_bag(Lexer *lexer)
{
	int start = lexer->next += 2;
	int end = lexer->next += find_closing_brace(lexer);

	lex_expect(lexer, "}");
	lex_accept(lexer, ";");
	if (lex_peek(lexer, 0)->kind != TOKEN_END)
		lex_unexpected(lexer, "the end of the query");
	lexer->tokens = list_truncate(lexer->tokens, end + 1);
	lexer->next = start;
	((Token *) llast(lexer->tokens))->kind = TOKEN_END;
}

/* statements = datalog | bag | (statement | ";")* */
List *
parse_statements(Parser *parser)
{
	List *statements = NIL;
	bool has_query = false;

	if (parser->lexer->in_datalog)
		return parse_datalog(parser);
	parser->has_subqueries = !parser->lexer->stored;
	parser->bags = at_bag(parser);
	if (parser->bags)
		enter_bag(parser->lexer);
	parser->views = find_view_names(parser);
	while (lex_peek(parser->lexer, 0)->kind != TOKEN_END)
	{
		if (lex_accept(parser->lexer, ";"))
			continue;
		statements = lappend(statements, parse_statement(parser));
		has_query |= !parser->in_definition;
	}
	if (!has_query)
		refuse_no_query(parser, statements ? llast(statements) : NULL);
	return statements;
}
