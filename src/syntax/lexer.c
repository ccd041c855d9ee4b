/*
 * lexer.c
 *	  The cursor over a query's tokens, and its complaints.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "parser/scansup.h"

#include "syntax/lexer.h"

/* Sets the spans of one kind of brackets, and returns the places of those left open. */
static List *
pair_brackets(List *tokens, const char *openings, const char *closing)
{
	List *open = NIL;

	for (int i = 0; i < list_length(tokens); i++)
	{
		if (token_in(list_nth(tokens, i), openings))
			open = lappend_int(open, i);
		else if (token_is(list_nth(tokens, i), closing) && open != NIL)
		{
			((Token *) list_nth(tokens, llast_int(open)))->span = i - llast_int(open);
			open = list_delete_last(open);
		}
	}
	return open;
}

/* The parser looks ahead over parentheses, and an open one would mislead it. */
static void
set_spans(const Lexer *lexer)
{
	List *open = pair_brackets(lexer->tokens, "(", ")");

	if (open != NIL)
		ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
				errmsg("syntax error: a \")\" is missing"),
				errdetail("This parenthesis is never closed."),
				query_errposition(lexer->source,
								  lex_peek(lexer, llast_int(open))->location));
	pair_brackets(lexer->tokens, "[", "]");
	pair_brackets(lexer->tokens, "{ _{", "}");
}

static bool
has_underscored_name(const List *tokens)
{
	ListCell *lc;

	foreach(lc, tokens)
		if (token_is_name(lfirst(lc)) && ((Token *) lfirst(lc))->text[0] == '_')
			return true;
	return false;
}

static Lexer *
open_text(const char *source, TextKind kind)
{
	bool stored = kind == TEXT_KIND_STORED;
	Lexer *lexer = palloc(sizeof(Lexer));
	ScannedText text;

	if (strlen(source) > MAX_QUERY_BYTES && !stored)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("query is longer than %d bytes", MAX_QUERY_BYTES),
				errhint("Put the rows of large inline relations into tables."));
	text = scan_text(source, kind);
	*lexer = (Lexer){source, text.tokens, .in_datalog = text.in_datalog,
					 .typeset = text.typeset, .stored = stored};
	lexer->has_underscored_name = has_underscored_name(text.tokens);
	set_spans(lexer);
	return lexer;
}

Lexer *
make_lexer(const char *source, bool stored)
{
	return open_text(source, stored ? TEXT_KIND_STORED : TEXT_KIND_QUERY);
}

Lexer *
make_scalar_lexer(const char *source)
{
	return open_text(source, TEXT_KIND_SCALAR);
}

char *
token_spelling(const Lexer *lexer, const Token *token)
{
	return pnstrdup(lexer->source + token->location, token->end - token->location);
}

Token *
lex_peek(const Lexer *lexer, int ahead)
{
	return list_nth(lexer->tokens,
					Min(lexer->next + ahead, list_length(lexer->tokens) - 1));
}

Token *
lex_next(Lexer *lexer)
{
	Token *token = lex_peek(lexer, 0);

	CHECK_FOR_INTERRUPTS();
	if (token->kind != TOKEN_END)
		lexer->next++;
	return token;
}

bool
lex_at(const Lexer *lexer, int ahead, const char *text)
{
	return token_is(lex_peek(lexer, ahead), text);
}

/* Does that token follow the one before it with nothing in between? */
bool
lex_touches(const Lexer *lexer, int ahead)
{
	return lexer->next + ahead > 0 &&
		   lex_peek(lexer, ahead - 1)->end == lex_peek(lexer, ahead)->location;
}

/* The number of tokens in the phrase if it stands there, and otherwise 0. */
int
lex_match(const Lexer *lexer, int ahead, const char *phrase)
{
	int count = 0;

	for (; phrase; phrase = next_part(phrase), count++)
		if (!token_is_first(lex_peek(lexer, ahead + count), phrase))
			return 0;
	return count;
}

bool
lex_accept(Lexer *lexer, const char *phrase)
{
	int count = lex_match(lexer, 0, phrase);

	lexer->next += count;
	return count > 0;
}

void
lex_expect(Lexer *lexer, const char *phrase)
{
	if (!lex_accept(lexer, phrase))
		lex_unexpected(lexer, psprintf("\"%s\"", phrase));
}

Identifier *
lex_name(Lexer *lexer, const char *what)
{
	const Token *token = lex_peek(lexer, 0);
	Identifier *name = palloc(sizeof(Identifier));

	if (!token_is_name(token) || token->text[0] == '\0')
		lex_unexpected(lexer, what);
	*name = (Identifier){pstrdup(token->text), token->kind == TOKEN_QUOTED,
						 token->location};
	truncate_identifier(name->text, strlen(name->text), false);
	lex_next(lexer);
	return name;
}

/* The other reading of a name that is lowered. */
Identifier *
with_underscore(const Identifier *name)
{
	Identifier *whole = palloc(sizeof(Identifier));

	*whole =
		(Identifier){psprintf("_%s", name->text), name->quoted, name->location - 1};
	truncate_identifier(whole->text, strlen(whole->text), false);
	return whole;
}

/* In lower case, unless it is quoted. */
char *
sql_spelling(const Identifier *name)
{
	if (name->quoted)
		return name->text;
	return downcase_identifier(name->text, (int) strlen(name->text), false, false);
}

int
lex_integer(Lexer *lexer, const char *what)
{
	const Token *token = lex_peek(lexer, 0);
	size_t digits = strspn(token->text, "0123456789");

	if (token->kind != TOKEN_NUMBER || token->text[digits] || digits > 9)
		lex_unexpected(lexer, what);
	return atoi(lex_next(lexer)->text);
}

static int
errhint_token(const Lexer *lexer, const Token *token)
{
	if (strncmp(lexer->source + token->location, "--", 2) == 0)
		return errhint("A comment needs a space after \"--\".");
	if (token_is(token, "as"))
		return errhint("A relation is named with rho, as in: rho s (r).");
	if (token_in(token, "semi semijoin"))
		return errhint("A semijoin is written \"left semi join\".");
	if (token_in(token, "limit offset"))
		return errhint("A limit has integers or parameters, as in: tau a (r) limit 10 "
					   "offset $1.");
	if (token_in(token, "from where"))
		return errhint("A query in SQL begins with SELECT, WITH, VALUES or TABLE.");
	if (!lexer->in_datalog && strstr(lexer->source, "?-"))
		return errhint("A query in Datalog is all within \"datalog { }\".");
	return 0;
}

int
errmsg_expected(const Lexer *lexer, const char *what)
{
	const Token *token = lex_peek(lexer, 0);

	if (token->kind == TOKEN_END)
		return errmsg("syntax error: expected %s at the end of the query", what);
	return errmsg("syntax error: expected %s before \"%s\"", what,
				  token_spelling(lexer, token));
}

void
lex_unexpected(const Lexer *lexer, const char *what)
{
	const Token *token = lex_peek(lexer, 0);

	ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR), errmsg_expected(lexer, what),
			errhint_token(lexer, token),
			query_errposition(lexer->source, token->location));
}

Token *
lex_split(Lexer *lexer)
{
	Token *rest = lex_peek(lexer, 0);
	Token *first = palloc(sizeof(Token));

	*first = *rest;
	if (rest->whole == NULL)
		rest->whole = memcpy(palloc(sizeof(Token)), rest, sizeof(Token));
	first->end = ++rest->location;
	first->text = token_spelling(lexer, first);
	rest->kind = first->text[0] == '\\' ? TOKEN_WORD : TOKEN_OPERATOR;
	rest->text = token_spelling(lexer, rest);
	rest->starts_line = false;
	return first;
}

Lexer *
lex_again(const Lexer *lexer, int first, int end)
{
	Lexer *again = palloc(sizeof(Lexer));

	*again = (Lexer){lexer->source,
					 lexer->tokens,
					 first,
					 .has_underscored_name = lexer->has_underscored_name,
					 .typeset = lexer->typeset,
					 .stored = lexer->stored};
	for (int i = first; i < end; i++)
	{
		Token *token = list_nth(lexer->tokens, i);

		if (token->whole)
			*token = *token->whole;
	}
	return again;
}

void
lex_descend(Lexer *lexer)
{
	check_stack_depth();
	if (++lexer->depth > MAX_NESTING && !lexer->stored)
		ereport(ERROR, errcode(ERRCODE_STATEMENT_TOO_COMPLEX),
				errmsg("query is nested more than %d levels deep", MAX_NESTING),
				query_errposition(lexer->source, lex_peek(lexer, 0)->location));
}

void
lex_ascend(Lexer *lexer)
{
	lexer->depth--;
}

void
lex_count_operator(Lexer *lexer)
{
	if (++lexer->operators > MAX_OPERATORS && !lexer->stored)
		ereport(ERROR, errcode(ERRCODE_STATEMENT_TOO_COMPLEX),
				errmsg("query has more than %d operators", MAX_OPERATORS),
				query_errposition(lexer->source, lex_peek(lexer, 0)->location));
}
