/*
 * quotes.c
 *	  Strings and quoted names, between plain, typographic or TeX's quotation marks.
 */
#include "postgres.h"

#include <ctype.h>

#include "lib/stringinfo.h"

#include "syntax/lex/scanner.h"

#define STRAIGHT_QUOTE "\\textquotesingle"

/*
 * Only its like closes a plain quotation mark.  Any of its sort closes another one,
 * since editors get their direction wrong.
 */
static bool
closes(const char *opening, char quote, const char *p)
{
	return *opening == quote ? *p == quote : quote_kind(character_at(p)) == quote;
}

/* The place after TeX's closing mark, which is two apostrophes. */
static const char *
after_apostrophes(const char *p)
{
	const char *second = after_character(p);

	if (quote_kind(character_at(p)) != '\'' || quote_kind(character_at(second)) != '\'')
		return p;
	second = after_character(second);
	return isalnum((unsigned char) *second) ? p : second;
}

/* Appends what stands between the marks.  TeX's make a string, even if double. */
static const char *
read_quoted(const char *start, char quote, StringInfo text, Token *token)
{
	const char *p = starts_with(start, "``") ? start + 2 : after_character(start);

	token->kind = quote == '"' && *start != '`' ? TOKEN_QUOTED : TOKEN_STRING;
	while (*p)
	{
		const char *next = *start == quote ? p + 1 : after_character(p);

		if (quote == '"' && *start != quote && after_apostrophes(p) > p)
			return token->kind = TOKEN_STRING, after_apostrophes(p);
		if (!closes(start, quote, p))
			appendBinaryStringInfo(text, p, next - p);
		else if (!closes(start, quote, next))
			return next;
		else
		{
			appendStringInfoChar(text, quote);
			next = after_character(next);
		}
		p = next;
	}
	return NULL;
}

static const char *
scan_quoted(const Scanner *scanner, const char *start, char quote, Token *token)
{
	StringInfoData text;
	const char *end;

	initStringInfo(&text);
	end = read_quoted(start, quote, &text, token);
	if (*start == '`' && (end == NULL || strchr(text.data, '`')))
		ereport(
			ERROR, errcode(ERRCODE_SYNTAX_ERROR), errmsg("unterminated string"),
			errdetail("A grave accent opens a string, as in LaTeX's `text'."),
			errhint("Strings take single quotes ('), and names double quotes (\")."),
			scanner_errposition(scanner, start));
	if (end == NULL)
		unterminated(scanner, start, quote == '"' ? "quoted name" : "string");
	token->text = pstrdup(text.data);
	pfree(text.data);
	return end;
}

static const char *
scan_escaped(const Scanner *scanner, const char *start)
{
	const char *p = start + 2;

	for (; *p != '\'' || p[1] == '\''; p += (*p == '\\' || *p == '\'') && p[1] ? 2 : 1)
		if (*p == '\0')
			unterminated(scanner, start, "string");
	return p + 1;
}

/* As after any command, blanks or empty braces print nothing. */
static const char *
after_straight_quote(const char *p)
{
	p += strlen(STRAIGHT_QUOTE);
	return p + (starts_with(p, "{}") ? 2 : strspn(p, " "));
}

static const char *
scan_straight_quotes(Scanner *scanner, const char *start, Token *token)
{
	const char *text = after_straight_quote(start);
	const char *end = strstr(text, STRAIGHT_QUOTE);

	if (end == NULL)
		unterminated(scanner, start, "string");
	scanner->text.typeset = true;
	token->kind = TOKEN_STRING;
	token->text = pnstrdup(text, end - text);
	return after_straight_quote(end);
}

const char *
scan_quotes(Scanner *scanner, const char *p, Token *token)
{
	char quote = quote_kind(character_at(p));

	if (*p == '\\' && word_in(p + 1, &STRAIGHT_QUOTE[1]) && !scanner->stored)
		return scan_straight_quotes(scanner, p, token);
	if (*p == '`' && !scanner->stored)
	{
		scanner->text.typeset = true;
		quote = p[1] == '`' ? '"' : '\'';
	}
	if (quote)
		return scan_quoted(scanner, p, quote, token);
	if ((*p == 'E' || *p == 'e') && p[1] == '\'')
		return token->kind = TOKEN_ESCAPED, scan_escaped(scanner, p);
	return p;
}
