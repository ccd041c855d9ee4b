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

#include "syntax/lex/scanner.h"

void
unterminated(const Scanner *scanner, const char *start, const char *what)
{
	ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR), errmsg("unterminated %s", what),
			errdetail("It starts here and is never closed."),
			scanner_errposition(scanner, start));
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

const char *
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

/* LaTeX's R_{1} prints as R_1 does, and so is that name. */
static const char *
scan_index(const Scanner *scanner, const char *start, const char *p, Token *token)
{
	int digits = starts_with(p, "_{") ? (int) strspn(p + 2, DIGITS) : 0;
	Token word = {TOKEN_WORD};

	if (digits == 0 || p[2 + digits] != '}' || scanner->stored)
		return p;
	word.text = token->text ? token->text : pnstrdup(start, p - start);
	if (is_subscripted(&word))
		return p;
	token->text = psprintf("%s_%.*s", word.text, digits, p + 2);
	return p + digits + 3;
}

/* T' and R1'' are names.  After a longer word a string starts, as in like'%'. */
static const char *
scan_primes(const Scanner *scanner, const char *start, const char *p, Token *token)
{
	const char *end = p + strspn(p, "'");

	if (end == p || scanner->stored || !isalpha((unsigned char) *start) ||
		start + 1 + strspn(start + 1, DIGITS "_{}") != p || scan_word(end) > end)
		return p;
	if (token->text)
		token->text = psprintf("%s%.*s", token->text, (int) (end - p), p);
	return end;
}

static const char *
scan_number(const Scanner *scanner, const char *p)
{
	p += strspn(p, DIGITS);
	if (*p == '.' && (!scanner->text.in_datalog || isdigit((unsigned char) p[1])))
		p += 1 + strspn(p + 1, DIGITS);
	if (*p == 'e' || *p == 'E')
	{
		const char *exponent = p + 1 + (p[1] == '+' || p[1] == '-');

		if (isdigit((unsigned char) *exponent))
			p = exponent + strspn(exponent, DIGITS);
	}
	return p;
}

/* LaTeX's 10{,}000.  The comma of 0{,}125 or 4{,}5 is a decimal one, and refused. */
static const char *
scan_thousands(const Scanner *scanner, const char *p, Token *token)
{
	const char *end = p + strspn(p, DIGITS);
	StringInfoData text;

	if (*p == '0' || end - p > 3 || !starts_with(end, "{,}") || scanner->stored)
		return scan_number(scanner, p);
	initStringInfo(&text);
	for (; starts_with(end, "{,}") && strspn(end + 3, DIGITS) == 3;
		 p = end + 3, end += 6)
		appendBinaryStringInfo(&text, p, end - p);
	end = scan_number(scanner, p);
	appendBinaryStringInfo(&text, p, end - p);
	token->text = text.data;
	return end;
}

/*
 * The longest run, as in SQL.  Signs and negations at its end belong to the
 * operand, as in a!=-1, unless the operator is one that the dialects lack.
 */
static const char *
scan_operator(const Scanner *scanner, const char *start)
{
	const char *p = start;
	bool foreign = starts_with(start, "-|-");

	for (; *p && strchr(OPERATOR_CHARACTERS, *p) && p - start < NAMEDATALEN - 1; p++)
	{
		if (starts_plain_comment(p) || (*p == '&' && scanner->latex.environments > 0))
			break;
		foreign |= strchr("~@#^&?", *p) != NULL;
	}
	while (!foreign && p > start + 1 && strchr("+-!", p[-1]))
		if (p-- == start + 2 && (starts_with(start, "<-") || starts_with(start, "!!")))
			return start + 2;
	return p;
}

static int
hint_at_character(pg_wchar c)
{
	if (resembles_quote(c))
		return errhint("Strings take single quotes ('), and names double quotes (\").");
	if (is_private(c))
		return errhint("It comes from a symbol font, and means nothing without that. "
					   "Type the sign anew, or its name, such as pi or sigma.");
	return 0;
}

static const char *
scan_sign(const Scanner *scanner, const char *p, Token *token)
{
	const char *spelling = sign_spelling(character_at(p));
	const char *end = after_character(p);

	if (spelling == NULL)
		ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
				errmsg("unexpected character \"%s\" (U+%04X)", pnstrdup(p, end - p),
					   character_at(p)),
				hint_at_character(character_at(p)), scanner_errposition(scanner, p));
	token->text = pstrdup(spelling);
	return end;
}

/* Could "_" after this operator start its subscript?  radb insists on braces. */
static bool
takes_bare_subscript(const Token *token)
{
	return is_subscripted(token) && token->kind == TOKEN_SYMBOL &&
		   !token_in(token, "\\select \\project \\rename \\aggr \\join");
}

/*
 * LaTeX ends a command's name at the last letter, as in \rho_A and \leq30.  But
 * "r \pi_values" subtracts a table.
 */
static const char *
scan_command(const Scanner *scanner, const char *p, const Token *token)
{
	const char *end = isdigit((unsigned char) p[1]) ? p + 1 : scan_word(p + 1);
	const char *last = p + 1 + strspn(p + 1, LETTERS);
	Token command = {TOKEN_SYMBOL};
	bool may_subtract;

	if (last == end || scanner->stored)
		return end;
	command.text = (char *) command_spelling(pnstrdup(p, last - p));
	may_subtract = after_operand(&scanner->context) && !token->starts_line &&
				   !scanner->text.typeset;
	if (takes_bare_subscript(&command) && *last == '_')
		return may_subtract && begins_operand(&command) && strchr(" \t\r\n);", *end)
				   ? end
				   : last;
	return token_in(&command, "< <= > >= <> * and or") && *last != '_' ? last : end;
}

/* Sets the token's kind, and its text unless that is just what was written. */
static const char *
scan_token(Scanner *scanner, const char *p, Token *token)
{
	const char *end = scanner->stored ? p : scan_latex(scanner, p, token);

	if (end > p || (end = scan_quotes(scanner, p, token)) > p)
		return end;
	if (*p == '\0')
		return token->kind = TOKEN_END, p;
	if (isdigit((unsigned char) p[*p == '.']))
		return token->kind = TOKEN_NUMBER, scan_thousands(scanner, p, token);
	if (scan_word(p) > p)
		return scan_primes(scanner, p,
						   scan_index(scanner, p, scan_name(p, token), token), token);
	if (strchr(OPERATOR_CHARACTERS, *p))
		return token->kind = TOKEN_OPERATOR, scan_operator(scanner, p);
	if (*p == '$' && isdigit((unsigned char) p[1]))
	{
		token->kind = TOKEN_PARAMETER;
		token->text = pnstrdup(p + 1, strspn(p + 1, DIGITS));
		return p + 1 + strlen(token->text);
	}
	token->kind = TOKEN_SYMBOL;
	if (*p == '\\')
		return scan_command(scanner, p, token);
	if (starts_with(p, "_{") || (*p == ':' && p[1] && strchr(":=-", p[1])))
		return p + 2;
	return strchr("()[]{},;.:", *p) ? p + 1 : scan_sign(scanner, p, token);
}

/* In Datalog, a period qualifies only where it touches a name on either side. */
static bool
is_full_stop(const Scanner *scanner, const Token *token)
{
	const char *after = scanner->source + token->end;
	const Token *before = scanner->context.last;

	if (!scanner->text.in_datalog || !token_is(token, "."))
		return false;
	return !token_is_name(before) || before->end < token->location ||
		   (scan_word(after) == after && quote_kind(character_at(after)) != '"');
}

/* Is this the "_" of a subscript without braces?  After a blank it starts a name. */
static bool
lowers(const Scanner *scanner, const char *p, const Token *next)
{
	return *p == '_' && !next->lowered && takes_bare_subscript(scanner->context.last) &&
		   (scanner->source + scanner->context.last->end == p ||
			scanner->text.typeset) &&
		   p[1] && !strchr("{,", p[1]) && !is_blank(character_at(p + 1)) &&
		   !starts_font(p + 1);
}

/* Passes all that is no token, and notes in the next one what there was. */
static const char *
skip_to_token(Scanner *scanner, const char *p, Token *next)
{
	for (;;)
	{
		const char *end = skip_comment(scanner, p, next);

		CHECK_FOR_INTERRUPTS();
		if (end == p && is_blank(character_at(p)))
		{
			next->starts_line |= is_line_break(character_at(p));
			end = after_character(p);
		}
		if (end == p && !scanner->stored && lowers(scanner, p, next))
			next->lowered = true, end++;
		if (end == p && !scanner->stored)
			end = skip_layout(scanner, p, next);
		if (end == p)
			return p;
		p = end;
	}
}

static Token *
next_token(Scanner *scanner, int offset)
{
	Token *token = palloc0(sizeof(Token));
	const char *p = skip_to_token(scanner, scanner->source + offset, token);
	const char *end;

	token->location = p - scanner->source;
	end = scan_token(scanner, p, token);
	token->end = end - scanner->source;
	if (token->text == NULL)
		token->text = pnstrdup(p, end - p);
	if (token->kind == TOKEN_SYMBOL && token->text[0] == '\\')
		token->text = pstrdup(command_spelling(token->text));
	if (token->kind == TOKEN_SYMBOL && strchr(OPERATOR_CHARACTERS, token->text[0]))
		token->kind = TOKEN_OPERATOR;
	if (is_full_stop(scanner, token))
		token->text = pstrdup(FULL_STOP);
	return token;
}

static void
add_token(Scanner *scanner, Token *token)
{
	ScannedText *text = &scanner->text;

	text->tokens = lappend(text->tokens, token);
	if (list_length(text->tokens) == 2)
		text->in_datalog =
			token_is(linitial(text->tokens), "datalog") && token_is(token, "{");
	if (!scanner->stored)
		follow_groups(scanner, token);
	advance_context(&scanner->context, token);
}

ScannedText
scan_text(const char *source, TextKind kind)
{
	bool stored = kind == TEXT_KIND_STORED;
	Zone zone = kind == TEXT_KIND_SCALAR ? ZONE_MIXED : ZONE_ALGEBRA;
	Scanner scanner = {source, stored, zone, .context = {zone}};
	Token *token = NULL;

	if (!stored)
		begin_latex(&scanner);
	do
		add_token(&scanner, token = next_token(&scanner, token ? token->end : 0));
	while (token->kind != TOKEN_END);
	if (!stored)
		finish_latex(&scanner);
	return scanner.text;
}
