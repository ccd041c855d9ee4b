/*
 * settle.c
 *	  Decides, once all tokens are there, which of them were only LaTeX's layout.
 *
 * A tilde, a backslash before a blank, and an escape in a string may each be a query's
 * own syntax.  That depends on whether the text is typeset: see latex.c.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "syntax/lex/latex.h"

/* Tokens of the algebra and the calculus that radb does not have. */
#define OPERATORS \
	"\\sigma \\pi \\rho \\gamma \\tau \\delta \\times \\bowtie \\ltimes \\rtimes " \
	"\\leftouterjoin \\rightouterjoin \\fullouterjoin \\triangleright \\div \\cup " \
	"\\cap \\setminus exists \\nexists forall in | " SCRIPT_G

/* ---------------------------------------- what could be syntax or layout */

/* A token, with what stands around it. */
typedef struct Site
{
	Scanner *scanner;
	Context context;
	Token *token;
	const Token *next;
	bool after_space; /* the token before was dropped */
} Site;

static bool
touches_last(const Site *site)
{
	return site->context.last && site->context.last->end == site->token->location;
}

static bool
is_beside_connective(const Site *site)
{
	return (site->scanner->text.typeset || site->scanner->latex.has_commands) &&
		   (is_connective(site->next) || is_connective(site->context.last));
}

/* A backslash before a blank is a difference if it stands between two relations. */
static bool
is_control_space(const Site *site)
{
	const Scanner *scanner = site->scanner;

	if (!is_blank(character_at(scanner->source + site->token->end)) ||
		(scanner->text.in_datalog && token_is(site->next, "+")))
		return false;
	if (!after_operand(&site->context) || !begins_operand(site->next))
		return scanner->text.typeset || scanner->latex.has_commands;
	return site->after_space || is_beside_connective(site) ||
		   (touches_last(site) && token_is(site->next, SCRIPT_G)) ||
		   (touches_last(site) && scanner->text.typeset &&
			site->context.zone == ZONE_MIXED && token_is(site->next, "("));
}

static bool
begins_value(const Token *token)
{
	if (token->kind == TOKEN_SYMBOL || token->kind == TOKEN_OPERATOR)
		return token_in(token, "( [ not ! !! - + ~ @ |/ ||/");
	return token->kind != TOKEN_END;
}

/* As after "\exists t \in r", where the name is a relation's. */
static bool
after_range(const Context *context)
{
	const Token *in = context->before_last;

	return in != NULL && in->kind == TOKEN_SYMBOL && token_is(in, "in") &&
		   token_is_name(context->last);
}

/* Is the run of tildes LaTeX's space, and not PostgreSQL's match or negation? */
static bool
is_tie(const Site *site)
{
	const Context *context = &site->context;
	bool typeset = site->scanner->text.typeset;

	if (!typeset && !site->scanner->latex.has_commands)
		return false;
	if (context->last && token_is(site->next, ")") &&
		token_in(context->last, "( . using"))
		return false;
	if (context->zone == ZONE_ALGEBRA || context->after_subscript ||
		after_range(context) || !begins_value(site->next))
		return true;
	if (!ends_value(context->last))
		return typeset || (touches_last(site) && context->last->text[0] == '\\');
	if (is_connective(site->next) || (typeset && is_connective(context->last)))
		return true;
	return typeset && context->zone == ZONE_MIXED && token_is(site->next, "(");
}

/* Could so many tildes around the core be nothing else?  "~<~" compares strings. */
static bool
are_plainly_ties(const Site *site, const Token *core, int before, int after)
{
	if (!site->scanner->latex.has_commands || after == 0)
		return false;
	if (before == 0)
		return site->scanner->latex.has_operators && token_in(core, "= <>") &&
			   site->next->kind == TOKEN_STRING;
	return !token_in(core, "< <= > >=") || site->next->kind == TOKEN_NUMBER;
}

/* Takes the ties from around an operator, as in a~=~1. */
static void
trim_ties(const Site *site)
{
	Token *token = site->token;
	int before = (int) strspn(token->text, "~");
	int length = (int) strcspn(token->text + before, "~");
	int after = (int) strspn(token->text + before + length, "~");
	Token core = {TOKEN_OPERATOR, pnstrdup(token->text + before, length)};
	bool is_plain = are_plainly_ties(site, &core, before, after);

	if (token->text[before + length + after] ||
		(before > 0 && !touches_last(site) && !(after > 0 && token_in(&core, "| ="))) ||
		!(is_plain || site->scanner->text.typeset) ||
		!(token_in(&core, "= <> != < <= > >= + - / | || <- ->") ||
		  (is_plain && token_is(&core, "*"))))
		return;
	token->text = core.text;
	token->location += before;
	token->end -= after;
	site->scanner->text.typeset = true;
}

static bool
is_space(const Site *site)
{
	const Token *token = site->token;

	if (token_is(token, "\\"))
		return is_control_space(site);
	if (token->kind != TOKEN_OPERATOR || !strchr(token->text, '~') ||
		site->scanner->source[token->location] == '\\')
		return false;
	if (token->text[strspn(token->text, "~")] == '\0')
		return is_tie(site);
	trim_ties(site);
	return false;
}

/* The sentence around a formula may end within it, or go on to the next one. */
static bool
is_punctuation(const Site *site)
{
	const Context *context = &site->context;

	if (!token_in(site->token, ". ,") || context->outer != NIL ||
		!ends_value(context->last))
		return false;
	return site->next->kind == TOKEN_END ||
		   (site->next->after_gap &&
			(context->zone != ZONE_MIXED || token_is(site->token, ".")));
}

static void
hand_on(const Token *dropped, Token *next)
{
	next->starts_line |= dropped->starts_line;
	next->after_gap |= dropped->after_gap;
	if (dropped->dashed_word)
		next->dashed_word = dropped->dashed_word;
	if (dropped->doubtful_comment)
		next->doubtful_comment = dropped->doubtful_comment;
}

static void
drop_tokens(Scanner *scanner, bool (*is_dropped)(const Site *site))
{
	List *tokens = scanner->text.tokens;
	Site site = {scanner, {scanner->first_zone}};
	int kept = 0;

	for (int i = 0; i + 1 < list_length(tokens); i++)
	{
		Token *next = list_nth(tokens, i + 1);

		CHECK_FOR_INTERRUPTS();
		site.token = list_nth(tokens, i);
		site.next = next;
		if ((site.after_space = is_dropped(&site)))
		{
			hand_on(site.token, next);
			scanner->text.typeset |= is_dropped == is_space;
			continue;
		}
		advance_context(&site.context, site.token);
		lfirst(list_nth_cell(tokens, kept++)) = site.token;
	}
	lfirst(list_nth_cell(tokens, kept++)) = llast(tokens);
	scanner->text.tokens = list_truncate(tokens, kept);
}

/* In "\leq~1", with no other layout to go by, either reading would give rows. */
static void
refuse_lone_tie(const Scanner *scanner, const Token *token, const Token *next)
{
	if (token_is(next, "~") && next->location == token->end &&
		scanner->source[token->location] == '\\')
		ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR), errmsg("\"~\" is ambiguous"),
				errdetail("It could be LaTeX's space, or the negation of bits."),
				errhint("Leave it out, or put a blank before it to negate."),
				scanner_errposition(scanner, scanner->source + next->location));
}

/* ------------------------------------------------------------------ strings */

static void
refuse_command_in_string(const Scanner *scanner, const Token *token)
{
	ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
			errmsg("a backslash in this string is ambiguous"),
			errdetail("The text is LaTeX, so it could start a command, or stand for "
					  "itself."),
			errhint("Write the character that the command prints, or a backslash as in "
					"E'\\\\'."),
			scanner_errposition(scanner, scanner->source + token->location));
}

/* As in {'}a{'} and \text{`}a\text{'}: is each mark in a group of its own? */
static bool
has_grouped_marks(const Scanner *scanner, const Token *token)
{
	return token->text[0] == '}' && token->location > 0 &&
		   scanner->source[token->location - 1] == '{';
}

/*
 * What LaTeX would print.  Between plain marks, braces that no font opens are kept,
 * since those of arrays, JSON and regular expressions are likelier.
 */
static char *
printed_string(const Scanner *scanner, const Token *token)
{
	const char *p = token->text;
	char *printed = palloc(strlen(p) + 1); /* it is never longer */
	char *out = printed;
	int groups = has_grouped_marks(scanner, token);
	bool braces_group = groups > 0 || strchr("`\\", scanner->source[token->location]);

	while (*p)
	{
		if (command_in(p, FONTS) && *argument_of(p) == '{')
			groups++, p = argument_of(p) + 1;
		else if (*p == '{' && command_in(p + 1, SWITCHES))
			groups++, p = argument_of(p + 1);
		else if (*p == '{' && braces_group)
			groups++, p++;
		else if (*p == '}' && groups > 0)
			groups--, p++;
		else if (*p == '\\' && p[1] && strchr("%_&#${} ,;:", p[1]))
			*out++ = strchr(",;:", p[1]) ? ' ' : p[1], p += 2;
		else if (*p == '\\')
			refuse_command_in_string(scanner, token);
		else if (*p == '~' && out > printed && p[1] && scanner->text.typeset)
			*out++ = ' ', p++;
		else
			*out++ = *p++;
	}
	*out = '\0';
	return printed;
}

/* The first place that passes the test and is not escaped, or NULL. */
static const char *
find_unescaped(const char *p, bool (*test)(const char *p))
{
	for (; *p; p += *p == '\\' && p[1] ? 2 : 1)
		if (test(p))
			return p;
	return NULL;
}

static bool
changes_font(const char *p)
{
	return starts_font(p) || (*p == '{' && command_in(p + 1, SWITCHES));
}

/* Does it mean one thing to LaTeX, and another in a pattern or a plain string? */
static bool
is_doubtful_escape(const char *p)
{
	return *p == '\\' && p[1] && strchr("%_& ,;!", p[1]);
}

static void
refuse_escape(const Scanner *scanner, const Token *token, char sign)
{
	const char *printed =
		sign == '!' ? "" : psprintf("%c", strchr(",;", sign) ? ' ' : sign);

	ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
			errmsg("\"\\%c\" in this string is ambiguous", sign),
			errdetail("It could be LaTeX's \"%s\", or have a backslash as in SQL.",
					  printed),
			errhint("Write '%s' for the first, or E'\\\\%c' for the second.", printed,
					sign),
			scanner_errposition(scanner, scanner->source + token->location));
}

/* With LaTeX's operators but none of its layout, only a font settles the matter. */
static void
settle_string(const Scanner *scanner, Token *token)
{
	const char *escape;

	if (scanner->text.typeset || find_unescaped(token->text, changes_font))
		token->text = printed_string(scanner, token);
	else if (token->kind == TOKEN_STRING &&
			 (escape = find_unescaped(token->text, is_doubtful_escape)) != NULL)
		refuse_escape(scanner, token, escape[1]);
}

/* radb's operators have backslashes too, but its strings are SQL's. */
static bool
has_latex_operator(const Scanner *scanner)
{
	ListCell *lc;

	foreach(lc, scanner->text.tokens)
	{
		const Token *token = lfirst(lc);

		if (scanner->source[token->location] == '\\' && token_in(token, OPERATORS))
			return true;
	}
	return false;
}

void
finish_latex(Scanner *scanner)
{
	bool was_typeset = scanner->text.typeset;
	ListCell *lc;

	if (scanner->latex.dollars)
		unterminated(scanner, scanner->latex.dollars, "formula");
	if (list_member_int(scanner->latex.groups, GROUP_LAYOUT))
		ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
				errmsg("syntax error: a \"}\" is missing"),
				scanner_errposition(scanner, strchr(scanner->source, '\0')));

	scanner->latex.has_operators = has_latex_operator(scanner);

	/* One space that can be nothing else settles those before it too. */
	drop_tokens(scanner, is_space);
	if (scanner->text.typeset && !was_typeset)
		drop_tokens(scanner, is_space);
	drop_tokens(scanner, is_punctuation);
	foreach(lc, scanner->text.tokens)
	{
		Token *token = lfirst(lc);

		if (token->kind == TOKEN_STRING || token->kind == TOKEN_QUOTED)
		{
			if (scanner->text.typeset || scanner->latex.has_operators)
				settle_string(scanner, token);
		}
		else if (token->kind != TOKEN_END && !scanner->text.typeset)
			refuse_lone_tie(scanner, token, lfirst(lnext(scanner->text.tokens, lc)));
	}
}
