/*
 * scan.c
 *	  Cuts a query's text into tokens.
 *
 * Each scan_ function starts at the first byte of its token and returns the
 * place after the last.
 */
#include "postgres.h"

#include <ctype.h>

#include "lib/stringinfo.h"
#include "miscadmin.h"

#include "syntax/lexer.h"
#include "syntax/signs.h"

#define DIGITS "0123456789"
#define OPERATOR_CHARACTERS "+-*/<>=~!@#%^&|?"

/* A comment that is open this many times over is taken never to balance. */
#define MAX_COMMENT_DEPTH 32

static pg_wchar
character_at(const char *p)
{
	int length;

	return read_character(p, &length);
}

static const char *
after_character(const char *p)
{
	int length;

	read_character(p, &length);
	return p + length;
}

static bool
starts_with(const char *p, const char *prefix)
{
	return strncmp(p, prefix, strlen(prefix)) == 0;
}

static void
unterminated(const Lexer *lexer, const char *start, const char *what)
{
	ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR), errmsg("unterminated %s", what),
			errdetail("It starts here and is never closed."),
			query_errposition(lexer->source, start - lexer->source));
}

/* "n--2" is a subtraction, so white space must follow the dashes. */
static bool
starts_line_comment(const char *p)
{
	return starts_with(p, "//") ||
		   (starts_with(p, "--") && (!p[2] || is_blank(character_at(p + 2))));
}

/* Comments nest, but one that never balances ends at its first chance. */
static const char *
skip_block_comment(const Lexer *lexer, const char *start)
{
	const char *first_end = strstr(start + 2, "*/");
	int depth = 0;

	if (first_end == NULL)
		unterminated(lexer, start, "comment");
	for (const char *p = start; *p && depth < MAX_COMMENT_DEPTH; p++)
	{
		if (p[0] == '/' && p[1] == '*')
			depth++, p++;
		else if (p[0] == '*' && p[1] == '/')
			depth--, p++;
		if (depth == 0)
			return p + 1;
	}
	return first_end + 2;
}

static const char *
skip_blanks(const Lexer *lexer, const char *p, bool *new_line)
{
	for (;;)
	{
		if (starts_line_comment(p) || (lexer->in_datalog && *p == '%'))
			p += strcspn(p, "\r\n");
		else if (starts_with(p, "/*"))
			p = skip_block_comment(lexer, p);
		else if (is_blank(character_at(p)))
		{
			*new_line |= is_line_break(character_at(p));
			p = after_character(p);
		}
		else
			return p;
	}
}

/*
 * The end of the Greek letters at p if they spell a word, and p itself if they
 * are all operators.  No query has use for many of those in a row.
 */
static const char *
scan_greek(const char *start)
{
	const char *p = start;
	bool word = false;

	for (; is_greek(character_at(p)) && (word || p - start < NAMEDATALEN);
		 p = after_character(p))
		word |= is_letter(character_at(p));
	return word ? p : start;
}

static const char *
scan_word(const char *p)
{
	for (;;)
	{
		const char *after_greek = scan_greek(p);

		if (after_greek > p)
			p = after_greek;
		else if ((is_letter(character_at(p)) && !starts_with(p, "_{")) ||
				 isdigit((unsigned char) *p))
			p = after_character(p);
		else
			return p;
	}
}

/* LaTeX writes a name's underscores as "\_". */
static const char *
scan_name(const char *p, Token *token)
{
	const char *end = scan_word(p);
	StringInfoData text;

	token->kind = TOKEN_WORD;
	if (!starts_with(end, "\\_"))
		return end;
	initStringInfo(&text);
	for (; starts_with(end, "\\_"); p = end + 1, end = scan_word(end + 2))
		appendBinaryStringInfo(&text, p, end - p);
	appendBinaryStringInfo(&text, p, end - p);
	token->text = pstrdup(text.data);
	pfree(text.data);
	return end;
}

static const char *
scan_number(const Lexer *lexer, const char *p)
{
	p += strspn(p, DIGITS);
	if (*p == '.' && (!lexer->in_datalog || isdigit((unsigned char) p[1])))
		p += 1 + strspn(p + 1, DIGITS);
	if (*p == 'e' || *p == 'E')
	{
		const char *exponent = p + 1 + (p[1] == '+' || p[1] == '-');

		if (isdigit((unsigned char) *exponent))
			p = exponent + strspn(exponent, DIGITS);
	}
	return p;
}

/*
 * Only its like closes a plain quotation mark.  Any of its sort closes a
 * typographic one, since editors get their direction wrong.
 */
static bool
closes(const char *opening, const char *p)
{
	if (!IS_HIGHBIT_SET(*opening))
		return *p == *opening;
	return quote_kind(character_at(p)) == quote_kind(character_at(opening));
}

static const char *
scan_quoted(const Lexer *lexer, const char *start, Token *token)
{
	char quote = quote_kind(character_at(start));
	const char *p = after_character(start);
	StringInfoData text;

	token->kind = quote == '"' ? TOKEN_QUOTED : TOKEN_STRING;
	initStringInfo(&text);
	while (*p)
	{
		const char *next = IS_HIGHBIT_SET(*start) ? after_character(p) : p + 1;

		if (!closes(start, p))
			appendBinaryStringInfo(&text, p, next - p);
		else if (closes(start, next))
		{
			appendStringInfoChar(&text, quote);
			next = after_character(next);
		}
		else
		{
			token->text = pstrdup(text.data);
			pfree(text.data);
			return next;
		}
		p = next;
	}
	unterminated(lexer, start, quote == '"' ? "quoted name" : "string");
	pg_unreachable();
}

static const char *
scan_escaped(const Lexer *lexer, const char *start)
{
	const char *p = start + 2;

	for (; *p != '\'' || p[1] == '\''; p += (*p == '\\' || *p == '\'') && p[1] ? 2 : 1)
		if (*p == '\0')
			unterminated(lexer, start, "string");
	return p + 1;
}

/*
 * The longest run, as in SQL.  Signs and negations at its end belong to the
 * operand, as in a!=-1, unless the operator is one that the dialects lack.
 */
static const char *
scan_operator(const char *start)
{
	const char *p = start;
	bool foreign = starts_with(start, "-|-");

	for (; *p && strchr(OPERATOR_CHARACTERS, *p) && p - start < NAMEDATALEN - 1; p++)
	{
		if (starts_line_comment(p) || starts_with(p, "/*"))
			break;
		foreign |= strchr("~@#^&?", *p) != NULL;
	}
	while (!foreign && p > start + 1 && strchr("+-!", p[-1]))
		if (p-- == start + 2 && (starts_with(start, "<-") || starts_with(start, "!!")))
			return start + 2;
	return p;
}

static const char *
scan_sign(const Lexer *lexer, const char *p, Token *token)
{
	const char *spelling = sign_spelling(character_at(p));
	const char *end = after_character(p);

	if (spelling == NULL)
		ereport(
			ERROR, errcode(ERRCODE_SYNTAX_ERROR),
			errmsg("unexpected character \"%s\" (U+%04X)", pnstrdup(p, end - p),
				   character_at(p)),
			errhint("Strings take single quotes ('), and names double quotes (\")."),
			query_errposition(lexer->source, p - lexer->source));
	token->text = pstrdup(spelling);
	return end;
}

/* Sets the token's kind, and its text unless that is just what was written. */
static const char *
scan_token(const Lexer *lexer, const char *p, Token *token)
{
	if (*p == '\0')
		return token->kind = TOKEN_END, p;
	if (quote_kind(character_at(p)))
		return scan_quoted(lexer, p, token);
	if ((*p == 'E' || *p == 'e') && p[1] == '\'')
		return token->kind = TOKEN_ESCAPED, scan_escaped(lexer, p);
	if (isdigit((unsigned char) p[*p == '.']))
		return token->kind = TOKEN_NUMBER, scan_number(lexer, p);
	if (scan_word(p) > p)
		return scan_name(p, token);
	if (strchr(OPERATOR_CHARACTERS, *p))
		return token->kind = TOKEN_OPERATOR, scan_operator(p);
	if (*p == '$' && isdigit((unsigned char) p[1]))
	{
		token->kind = TOKEN_PARAMETER;
		token->text = pnstrdup(p + 1, strspn(p + 1, DIGITS));
		return p + 1 + strlen(token->text);
	}
	token->kind = TOKEN_SYMBOL;
	if (*p == '\\')
		return isdigit((unsigned char) p[1]) ? p + 1 : scan_word(p + 1);
	if (starts_with(p, "_{") || (*p == ':' && p[1] && strchr(":=-", p[1])))
		return p + 2;
	return strchr("()[]{},;.:", *p) ? p + 1 : scan_sign(lexer, p, token);
}

static void
refuse_typesetting(const Lexer *lexer, const Token *token)
{
	char next = lexer->source[token->end];

	if ((next == '(' && token_is(token, "\\left")) ||
		(next == '{' && token_in(token, "\\text \\textit \\textrm \\textsf \\texttt "
										"\\mathit \\mathrm \\mathsf \\mathtt")))
		ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
				errmsg("LaTeX's %s is not part of the algebra", token->text),
				errhint("Leave out the commands that choose fonts and sizes."),
				query_errposition(lexer->source, token->location));
}

/* In Datalog, a period qualifies only where it touches a name on either side. */
static bool
is_full_stop(const Lexer *lexer, const Token *token)
{
	const char *after = lexer->source + token->end;
	const Token *before;

	if (!lexer->in_datalog || !token_is(token, "."))
		return false;
	before = llast(lexer->tokens);
	return !token_is_name(before) || before->end < token->location ||
		   (scan_word(after) == after && quote_kind(character_at(after)) != '"');
}

static Token *
next_token(const Lexer *lexer, int offset)
{
	Token *token = palloc0(sizeof(Token));
	const char *p = skip_blanks(lexer, lexer->source + offset, &token->starts_line);

	token->location = p - lexer->source;
	token->end = scan_token(lexer, p, token) - lexer->source;
	if (token->text == NULL)
		token->text = token_spelling(lexer, token);
	if (*p == '\\')
		token->text = pstrdup(command_spelling(token->text));
	if (token->kind == TOKEN_SYMBOL && strchr(OPERATOR_CHARACTERS, token->text[0]))
		token->kind = TOKEN_OPERATOR;
	if (is_full_stop(lexer, token))
		token->text = pstrdup(FULL_STOP);
	refuse_typesetting(lexer, token);
	return token;
}

/* The parser looks ahead over parentheses, and an open one would mislead it. */
static void
pair_parentheses(const Lexer *lexer)
{
	List *tokens = lexer->tokens;
	List *open = NIL;
	ListCell *lc;

	foreach(lc, tokens)
	{
		if (token_is(lfirst(lc), "("))
			open = lappend_int(open, foreach_current_index(lc));
		else if (token_is(lfirst(lc), ")") && open != NIL)
		{
			Token *opening = list_nth(tokens, llast_int(open));

			opening->span = foreach_current_index(lc) - llast_int(open);
			open = list_delete_last(open);
		}
	}
	if (open != NIL)
		ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
				errmsg("syntax error: a \")\" is missing"),
				errdetail("This parenthesis is never closed."),
				query_errposition(lexer->source,
								  lex_peek(lexer, llast_int(open))->location));
}

Lexer *
make_lexer(const char *source, bool stored)
{
	Lexer *lexer = palloc(sizeof(Lexer));
	Token *token = NULL;

	if (strlen(source) > MAX_QUERY_BYTES && !stored)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("query is longer than %d bytes", MAX_QUERY_BYTES),
				errhint("Put the rows of large inline relations into tables."));
	*lexer = (Lexer){.source = source, .stored = stored};
	do
	{
		CHECK_FOR_INTERRUPTS();
		token = next_token(lexer, token ? token->end : 0);
		lexer->tokens = lappend(lexer->tokens, token);
		if (list_length(lexer->tokens) == 2)
			lexer->in_datalog = lex_match(lexer, 0, "datalog {") > 0;
	} while (token->kind != TOKEN_END);
	pair_parentheses(lexer);
	return lexer;
}
