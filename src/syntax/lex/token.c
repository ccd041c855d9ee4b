/*
 * token.c
 *	  Tells one token from another.
 */
#include "postgres.h"

#include "syntax/lex/scanner.h"

static bool
token_is_part(const Token *token, const char *text, size_t length)
{
	if (token->kind == TOKEN_WORD)
		return pg_strncasecmp(token->text, text, length) == 0 && !token->text[length];
	return (token->kind == TOKEN_SYMBOL || token->kind == TOKEN_OPERATOR) &&
		   strncmp(token->text, text, length) == 0 && !token->text[length];
}

bool
token_is(const Token *token, const char *text)
{
	return token_is_part(token, text, strlen(text));
}

/* Most comparisons fail at the first byte, whatever its letter case. */
bool
token_is_first(const Token *token, const char *texts)
{
	return (token->text[0] | 0x20) == (texts[0] | 0x20) &&
		   token_is_part(token, texts, strcspn(texts, " "));
}

const char *
next_part(const char *texts)
{
	const char *blank = strchr(texts, ' ');

	return blank ? blank + 1 : NULL;
}

bool
token_in(const Token *token, const char *texts)
{
	for (; texts; texts = next_part(texts))
		if (token_is_first(token, texts))
			return true;
	return false;
}

bool
token_is_name(const Token *token)
{
	return token->kind == TOKEN_WORD || token->kind == TOKEN_QUOTED;
}

/* Is the run of letters at p one of the words, which blanks separate? */
bool
word_in(const char *p, const char *words)
{
	size_t length = strspn(p, LETTERS);

	for (; words; words = next_part(words))
		if (*p == *words && strncmp(p, words, length) == 0 &&
			strcspn(words, " ") == length)
			return true;
	return false;
}
