/*
 * comments.c
 *	  Comments of all dialects, and the headers of RelaX's datasets.
 *
 * "%", and "--" without a blank after it, are operators wherever a scalar is likely.
 * Where one is only possible, we guess at a comment and say so in the next token.  The
 * parser, which knows, refuses the text if the guess has cut into a scalar.
 */
#include "postgres.h"

#include "syntax/lex/scanner.h"

/* A comment that is open this many times over is taken never to balance. */
#define MAX_COMMENT_DEPTH 32

/* So many bytes tell prose from a condition. */
#define PROSE_SAMPLE 200

static const char *
end_of_line(const char *p)
{
	return p + strcspn(p, "\r\n");
}

/* Is it a comment in any place?  "n--2" is a subtraction. */
bool
starts_plain_comment(const char *p)
{
	return starts_with(p, "//") || starts_with(p, "/*") ||
		   (starts_with(p, "--") && (!p[2] || is_blank(character_at(p + 2))));
}

/* Comments nest, but one that never balances ends at its first chance. */
static const char *
skip_block_comment(const Scanner *scanner, const char *start)
{
	const char *first_end = strstr(start + 2, "*/");
	int depth = 0;

	if (first_end == NULL)
		unterminated(scanner, start, "comment");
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

/* The "2. " of a numbered task is none. */
static bool
starts_with_value(const char *p)
{
	const char *end = p + strspn(p, DIGITS);

	if (end > p)
		return !starts_with(end, ". ") && *end != ':';
	return *p && strchr("($.'\"[", *p);
}

/* Does the rest of the line neither start with a value nor compare anything? */
static bool
is_prose(const char *start)
{
	const char *p = start + strspn(start, " \t");

	if (starts_with_value(p))
		return false;
	for (; *p && !strchr("\r\n", *p) && p - start < PROSE_SAMPLE;
		 p = after_character(p))
		if (strchr("=<>\\", *p) || sign_spelling(character_at(p)))
			return false;
	return true;
}

/* As in operator(pg_catalog.%), where no value comes before an operator. */
static bool
names_operator(const Context *context)
{
	return context->before_last != NULL &&
		   (token_is(context->last, ".") ||
			(token_is(context->last, "(") &&
			 token_is(context->before_last, "operator")));
}

static bool
percent_starts_comment(const Scanner *scanner, const char *p, const Token *next)
{
	const Context *context = &scanner->context;

	if (!ends_value(context->last))
		return !names_operator(context);
	if (context->zone == ZONE_ALGEBRA || context->after_subscript)
		return true;
	if (context->zone == ZONE_AFTER_JOIN)
		return next->starts_line || is_prose(p + 1);
	return context->zone == ZONE_MIXED &&
		   (next->starts_line || (scanner->text.typeset && !context->outer)) &&
		   token_is(context->last, ")") && is_prose(p + 1);
}

/* As after "(r)" or "a r", where a subscript without braces has probably ended. */
static bool
seems_complete(const Context *context)
{
	const Token *before = context->before_last;

	return context->zone == ZONE_AFTER_JOIN || token_in(context->last, ") ] } ;") ||
		   (token_is_name(context->last) && ends_value(before) &&
			!is_connective(before) && !is_subscripted(before));
}

/* "r--s" may be TeX's dash, and "--x" a cell of an inline relation. */
static bool
dashes_start_comment(const Scanner *scanner, const char *p, const Token *next)
{
	const Context *context = &scanner->context;

	if (context->last == NULL)
		return true;
	if (context->zone == ZONE_SET ||
		(ends_value(context->last) && scanner->source + context->last->end == p))
		return false;
	if (context->zone == ZONE_ALGEBRA)
		return true;
	if (next->starts_line)
		return !starts_with_value(p + 2);
	return seems_complete(context) && is_prose(p + 2);
}

/*
 * The word of "(r)--word", or NULL.  That is a comment unless the word could start an
 * operand, which only the parser knows.
 */
static char *
word_after_dashes(const Scanner *scanner, const char *p)
{
	const Context *context = &scanner->context;
	const char *end;

	if (!starts_with(p, "--") || context->zone != ZONE_ALGEBRA || !context->last ||
		!token_is(context->last, ")") || scanner->source + context->last->end != p)
		return NULL;
	end = scan_word(p + 2);
	if (end == p + 2 || !is_prose(p + 2) ||
		(*end == '.' && scan_word(end + 1) > end + 1))
		return NULL;
	return pnstrdup(p + 2, end - (p + 2));
}

/* Set apart and before a word, "--" is too like a comment to be taken for signs. */
static bool
dashes_resemble_comment(const Scanner *scanner, const char *p)
{
	const Token *last = scanner->context.last;

	return starts_with(p, "--") && last != NULL && scanner->source + last->end < p &&
		   is_letter(character_at(p + strspn(p, "-")));
}

/* ------------------------------------------------------- RelaX's datasets */

/* A backslash keeps "]]" from ending the text. */
static const char *
skip_long_text(const Scanner *scanner, const char *start)
{
	const char *end = strstr(start, "]]");

	while (end != NULL && end[-1] == '\\')
		end = strstr(end + 2, "]]");
	if (end == NULL)
		unterminated(scanner, start, "header");
	return end + 2;
}

/* header = ("group" | "description" | "category") ["@" language] (":" line | "[[") */
static const char *
skip_header(Scanner *scanner, const char *start)
{
	const char *p = start + strspn(start, LETTERS);

	if (!word_in(start, "group description category"))
		return start;
	if (*p == '@')
		p += 1 + strspn(p + 1, LETTERS "-");
	if (!starts_with(p, "[[") && (*p != ':' || (p[1] && strchr(":=-", p[1]))))
		return start;
	scanner->has_header = true;
	return *p == ':' ? end_of_line(p) : skip_long_text(scanner, p);
}

/* example = ("exampleSql" | "exampleRelAlg") "-" "{" text "}" */
static const char *
skip_example(const Scanner *scanner, const char *start)
{
	const char *p = start + strspn(start, LETTERS);
	int depth = 0;

	if (!scanner->has_header || !word_in(start, "exampleSql exampleRelAlg"))
		return start;
	p += strspn(p, " \t");
	if (*p != '-' || *(p += 1 + strspn(p + 1, " \t\r\n")) != '{')
		return start;
	for (; *p; p++)
		if ((depth += (*p == '{') - (*p == '}')) == 0)
			return p + 1;
	unterminated(scanner, start, "example");
}

/* After an operator or a comma, "category:" is the group of a grouping. */
static bool
may_start_header(const Context *context, const Token *next)
{
	const Token *last = context->last;

	if (last == NULL)
		return true;
	if (!next->starts_line)
		return false;
	if (context->zone == ZONE_ALGEBRA && token_in(last, "{ ;"))
		return true;
	return context->zone <= ZONE_MIXED && ends_value(last) && !is_connective(last) &&
		   !is_subscripted(last);
}

const char *
skip_comment(Scanner *scanner, const char *p, Token *next)
{
	const Context *context = &scanner->context;
	const char *end;
	char *word;

	if (starts_plain_comment(p) || (*p == '%' && scanner->text.in_datalog))
		return starts_with(p, "/*") ? skip_block_comment(scanner, p) : end_of_line(p);
	if (scanner->stored)
		return p;
	if (*p == '%' ? percent_starts_comment(scanner, p, next)
				  : starts_with(p, "--") && dashes_start_comment(scanner, p, next))
	{
		if (*p == '-' || ends_value(context->last))
			next->doubtful_comment = p;
		return end_of_line(p);
	}
	if ((word = word_after_dashes(scanner, p)) != NULL)
	{
		next->doubtful_comment = p;
		next->dashed_word = word;
		return end_of_line(p);
	}
	if (dashes_resemble_comment(scanner, p))
		next->doubtful_comment = p;
	if (!may_start_header(context, next))
		return p;
	end = skip_header(scanner, p);
	return end > p ? end : skip_example(scanner, p);
}
