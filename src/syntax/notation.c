/*
 * notation.c
 *	  Tells SQL from the algebra, and a stored query's $n from a parameter.
 *
 * The algebra reserves no word, so "table", "values" and the like may be its names.
 * Only here is a text parsed on trial, and in the usual cases it need not be.
 */
#include "postgres.h"

#include "common/keywords.h"
#include "parser/parser.h"

#include "syntax/notation.h"
#include "syntax/parser.h"
#include "syntax/written.h"

typedef struct Trial
{
	const char *source;
	Parser parser;
} Trial;

/* A complaint about the text is a no.  Whoever makes one holds no resource. */
static bool
passes(bool (*test)(Trial *), Trial *trial)
{
	MemoryContext context = CurrentMemoryContext;
	volatile bool passed = false;

	PG_TRY();
	{
		passed = test(trial);
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(context);
		if (geterrcode() != ERRCODE_SYNTAX_ERROR &&
			ERRCODE_TO_CATEGORY(geterrcode()) != ERRCODE_DATA_EXCEPTION &&
			geterrcode() != ERRCODE_FEATURE_NOT_SUPPORTED)
			PG_RE_THROW();
		FlushErrorState();
	}
	PG_END_TRY();
	return passed;
}

/* Saves looking for a table called SELECT, in any letter case. */
static bool
can_follow_relation(const Lexer *lexer, int ahead)
{
	const Token *token = lex_peek(lexer, ahead);

	return token->kind == TOKEN_END || token->starts_line || token_in(token, ") ;") ||
		   infix_at(lexer, ahead) || is_backslash_word(lexer, token);
}

/* Can the algebra take the first word for a name? */
static bool
starts_with_name(Trial *trial)
{
	Parser *parser = &trial->parser;
	int first = 0;

	if (strlen(trial->source) > MAX_QUERY_BYTES)
		return false;
	parser->lexer = make_lexer(trial->source, false);
	parser->views = find_view_names(parser);
	while (token_in(lex_peek(parser->lexer, first), "( ;"))
		first++;

	/* SQL's dollar quotes are not LaTeX's. */
	if (lex_peek(parser->lexer, first + 1)->after_gap)
		return starts_assignment(parser, first);
	return starts_assignment(parser, first) || lex_at(parser->lexer, first + 1, ".") ||
		   (can_follow_relation(parser->lexer, first + 1) &&
			names_relation(parser, lex_peek(parser->lexer, first)));
}

static bool
parses_as_algebra(Trial *trial)
{
	return parse_statements(&trial->parser) != NIL;
}

static bool
parses_as_sql(Trial *trial)
{
	return raw_parser(with_plain_blanks(trial->source), RAW_PARSE_DEFAULT) != NIL;
}

/* A command that is no query counts, so that it is refused for what it is. */
bool
is_sql(const char *source, RelationTest is_table, void *catalog)
{
	Token word = {.kind = TOKEN_WORD, .text = first_word(source)};
	Trial trial = {source, {NULL, is_table, catalog}};

	if (ScanKeywordLookup(word.text, &ScanKeywords) < 0)
		return false;
	if (passes(starts_with_name, &trial))
		return !passes(parses_as_algebra, &trial) && passes(parses_as_sql, &trial);
	return token_in(&word, "select with values table") || passes(parses_as_sql, &trial);
}

static bool
parses_with_numbered_tables(Trial *trial)
{
	Lexer *lexer = trial->parser.lexer = make_lexer(trial->source, true);
	int count = 0;
	ListCell *lc;

	if (at_machine(lexer))
		parse_machine(lexer);
	else
		parse_statements(&trial->parser);
	foreach(lc, lexer->tokens)
		count += ((Token *) lfirst(lc))->kind == TOKEN_PARAMETER;
	return count == lexer->numbered_tables;
}

bool
numbers_only_tables(const char *source, RelationTest is_table, void *catalog)
{
	return !is_sql(source, is_table, catalog) &&
		   passes(parses_with_numbered_tables,
				  &(Trial){source, {NULL, is_table, catalog}});
}
