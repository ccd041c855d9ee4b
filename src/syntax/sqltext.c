/*
 * sqltext.c
 *	  The little that we must know of SQL's tokens before PostgreSQL sees them.
 *
 * Each after_ function returns the place after the thing that starts at p, or p itself
 * if none does.  One that is never closed ends with the text, for PostgreSQL to report.
 */
#include "postgres.h"

#include "lib/stringinfo.h"
#include "parser/parser.h"

#include "syntax/notation.h"
#include "syntax/lex/signs.h"

#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_"
#define DIGITS "0123456789"

static const char *
after_blank(const char *p)
{
	int length;

	return *p && is_blank(read_character(p, &length)) ? p + length : p;
}

static const char *
after_comment(const char *p)
{
	int depth = 0;

	if (strncmp(p, "--", 2) == 0)
		return p + strcspn(p, "\r\n");
	do
	{
		if (strncmp(p, "/*", 2) == 0)
			depth++, p += 2;
		else if (depth > 0 && strncmp(p, "*/", 2) == 0)
			depth--, p += 2;
		else if (depth > 0)
			p++;
	} while (depth > 0 && *p);
	return p;
}

/* A name, a keyword or a number, whose further characters are among those given. */
static const char *
after_word(const char *p, const char *ascii)
{
	int length;

	for (;;)
	{
		p += strspn(p, ascii);
		if (!IS_HIGHBIT_SET(*p) || is_blank(read_character(p, &length)))
			return p;
		p += length;
	}
}

static const char *
after_quotes(const char *p)
{
	bool escapes = (*p == 'E' || *p == 'e') && p[1] == '\'';
	char quote = p[escapes];

	if (quote != '\'' && quote != '"')
		return p;
	p += escapes + 1;
	escapes |= quote == '\'' && !standard_conforming_strings;
	while (*p && (*p != quote || p[1] == quote))
		p += (*p == quote || (escapes && *p == '\\')) && p[1] ? 2 : 1;
	return *p ? p + 1 : p;
}

static const char *
after_dollar_quotes(const char *p)
{
	const char *last = *p == '$' ? after_word(p + 1, LETTERS DIGITS) : NULL;
	const char *closing;
	char *delimiter;

	if (last == NULL || *last != '$')
		return p;
	delimiter = pnstrdup(p, last + 1 - p);
	closing = strstr(last + 1, delimiter);
	return closing ? closing + strlen(delimiter) : p + strlen(p);
}

/* Anything but a blank. */
static const char *
after_token(const char *p)
{
	const char *end = after_comment(p);

	if (end == p)
		end = after_quotes(p);
	if (end == p)
		end = after_dollar_quotes(p);
	if (end == p)
		end = after_word(p, LETTERS DIGITS "$");
	return end == p ? p + 1 : end;
}

char *
with_plain_blanks(const char *sql)
{
	StringInfoData plain;
	const char *end;

	initStringInfo(&plain);
	for (const char *p = sql; *p; p = end)
	{
		end = after_blank(p);
		if (end > p && IS_HIGHBIT_SET(*p))
			appendStringInfoChar(&plain, ' ');
		else
		{
			end = after_token(p);
			appendBinaryStringInfo(&plain, p, (int) (end - p));
		}
	}
	return plain.data;
}

const char *
find_typographic_quote(const char *sql)
{
	for (const char *p = sql; *p; p = after_token(p))
		if (IS_HIGHBIT_SET(*p) && quote_kind(character_at(p)))
			return p;
	return NULL;
}

/* The algebra's "//" counts as a comment, so that it is SQL that objects to it. */
char *
first_word(const char *source)
{
	const char *p = source;
	const char *before;

	do
	{
		before = p;
		p = after_comment(after_blank(p + strspn(p, "(;")));
		if (strncmp(p, "//", 2) == 0)
			p += strcspn(p, "\r\n");
	} while (p > before);
	return pnstrdup(p, after_word(p, LETTERS DIGITS) - p);
}
