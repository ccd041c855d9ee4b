/*
 * latex.c
 *	  Drops LaTeX's layout: math delimiters, sizes, fonts and spaces.
 *
 * The text is not rewritten.  Layout is passed over like white space, so each token
 * keeps its own place in what the user wrote.
 *
 * Some layout is also a query's syntax: "\ " is RelaX's difference, "~" and "&" are
 * PostgreSQL's operators, and a string may hold any backslash.  Those keep their
 * meaning unless they cannot have it where they stand, or the text is typeset, which
 * is to say that it has other layout.  That is known only at the end, so they become
 * tokens first, and settle.c decides.
 */
#include "postgres.h"

#include <ctype.h>

#include "syntax/lex/latex.h"

/* Their argument is not. */
#define REMARKS "label tag hspace vspace mspace phantom hphantom vphantom color"

/* They stand before a bracket. */
#define SIZES \
	"left right middle mleft mright big Big bigg Bigg bigl Bigl biggl Biggl bigr " \
	"Bigr biggr Biggr bigm Bigm biggm Biggm"

#define SPACES \
	"thinspace medspace thickspace enspace enskip negthinspace nonumber notag " \
	"allowbreak noindent"
#define GAPS "quad qquad hfill"

#define ENVIRONMENTS \
	"math displaymath equation align aligned flalign gather gathered multline split " \
	"eqnarray center"

/* They have an argument that lays out the columns. */
#define TABULAR_ENVIRONMENTS "array alignat alignedat"

bool
command_in(const char *p, const char *words)
{
	return *p == '\\' && word_in(p + 1, words);
}

static const char *
after_command(const char *p)
{
	return p + 1 + strspn(p + 1, LETTERS);
}

static const char *
after_spaces(const char *p)
{
	return p + strspn(p, " \t\r\n");
}

/* Where the argument of the command at p is due. */
const char *
argument_of(const char *p)
{
	p = after_command(p);
	return after_spaces(p + (*p == '*'));
}

static const char *
after_group(const Scanner *scanner, const char *start)
{
	int depth = 0;

	if (*start != '{')
		return start;
	for (const char *p = start; *p; p++)
		if ((depth += (*p == '{') - (*p == '}')) == 0)
			return p + 1;
	unterminated(scanner, start, "argument");
}

void
begin_latex(Scanner *scanner)
{
	Latex *latex = &scanner->latex;

	for (const char *p = scanner->source; (p = strchr(p, '\\')) != NULL && p[1]; p += 2)
	{
		latex->has_commands |= isalpha((unsigned char) p[1]) != 0;
		latex->closes_math |= p[1] == ')';
		latex->closes_braces |= p[1] == '}' || starts_with(p, "\\rbrace");
	}
}

/* ---------------------------------------------------------- math delimiters */

static const char *
skip_dollars(Scanner *scanner, const char *p)
{
	Latex *latex = &scanner->latex;
	const char *open = latex->dollars;

	if (isdigit((unsigned char) p[1]) && !open && p[1 + strspn(p + 1, DIGITS)] == '$')
		ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
				errmsg("\"$\" before a number is ambiguous"),
				errdetail("It could start a parameter, or LaTeX's math."),
				errhint("For the number, leave out the dollar signs."),
				scanner_errposition(scanner, p));
	if (isdigit((unsigned char) p[1]))
		return p;
	if (open == NULL)
		return latex->dollars = p, p + 1 + (p[1] == '$');

	/* Within $$, a single one belongs to some \text. */
	if (open[1] == '$' && p[1] != '$')
		return p + 1;
	latex->dollars = NULL;
	return p + 1 + (open[1] == '$');
}

/* Without a "\)", "r \(s)" is a difference. */
static const char *
skip_math_bracket(Latex *latex, const char *p)
{
	if (p[1] == '(' && (!latex->closes_math || latex->in_parentheses))
		return p;
	if (p[1] == '(' || p[1] == ')')
		latex->in_parentheses = p[1] == '(';
	return p + 2;
}

/* As in \\[2pt] and \begin{aligned}[t].  A relation in brackets is neither. */
static const char *
skip_option(const char *p)
{
	const char *end;

	if (*p != '[')
		return p;
	end = p + 1 + strspn(p + 1, DIGITS "-. ");
	if (end > p + 1 ? word_in(end, "pt em ex mm cm in mu") : word_in(end, "t b c"))
		end += strspn(end, LETTERS);
	return *end == ']' && isalpha((unsigned char) end[-1]) ? end + 1 : p;
}

static const char *
skip_environment(Scanner *scanner, const char *p)
{
	const char *name = argument_of(p);
	const char *end = after_group(scanner, name);

	if (end == name)
		return p;
	if (!word_in(name + 1, ENVIRONMENTS " " TABULAR_ENVIRONMENTS))
		ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
				errmsg("LaTeX's environment %s is not supported",
					   pnstrdup(name, end - name)),
				errhint("Paste only the formula, or its equation or align."),
				scanner_errposition(scanner, p));
	if (command_in(p, "end"))
		return scanner->latex.environments--, end;
	scanner->latex.environments++;
	end = skip_option(end);
	return word_in(name + 1, TABULAR_ENVIRONMENTS) ? after_group(scanner, end) : end;
}

static void
refuse_two_backslashes(const Scanner *scanner, const char *p)
{
	ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR), errmsg("\"\\\\\" is ambiguous"),
			errdetail("It could be LaTeX's line break, or a difference whose backslash "
					  "was doubled."),
			errhint("Write \";\" between statements, or \"-\" for a difference."),
			scanner_errposition(scanner, p));
}

/* "r \\sigma_{c} s" is a difference with a selection. */
static const char *
skip_line_break(const Scanner *scanner, const char *p, Token *next)
{
	const char *end = skip_option(p + 2 + (p[2] == '*'));

	if (word_in(p + 2, "sigma pi Pi rho gamma tau delta select project rename aggr"))
		return p;
	if (!scanner->latex.has_commands && !scanner->text.typeset &&
		after_operand(&scanner->context) && !strchr("\r\n", end[strspn(end, " \t")]))
		refuse_two_backslashes(scanner, p);
	next->starts_line = true;
	return end;
}

/* Outside an environment, "&" is PostgreSQL's unless no such operator could be here. */
static bool
is_alignment_mark(const Scanner *scanner, const char *p, const Token *next)
{
	const Context *context = &scanner->context;

	if (scanner->latex.environments > 0)
		return true;
	if (!scanner->latex.has_commands)
		return false;
	return context->last == NULL || context->zone == ZONE_ALGEBRA ||
		   (next->starts_line && next->after_gap) ||
		   command_in(after_spaces(p + 1), "leftarrow gets");
}

/* Layout that may stand between two statements. */
static const char *
skip_gap(Scanner *scanner, const char *p, Token *next)
{
	if (*p == '$')
		return skip_dollars(scanner, p);
	if (*p == '&')
		return p + is_alignment_mark(scanner, p, next);
	if (*p != '\\' || p[1] == '\0')
		return p;
	if (strchr("()[]", p[1]))
		return skip_math_bracket(&scanner->latex, p);
	if (p[1] == '\\')
		return skip_line_break(scanner, p, next);
	if (command_in(p, "newline par"))
		return next->starts_line = true, after_command(p);
	if (command_in(p, "begin end"))
		return skip_environment(scanner, p);
	return command_in(p, GAPS) ? after_command(p) : p;
}

/* ----------------------------------------------------------- fonts and sizes */

static const char *
open_group(Scanner *scanner, const char *brace, GroupKind kind)
{
	scanner->latex.groups = lappend_int(scanner->latex.groups, kind);
	return brace + 1;
}

/* \mathcal{G} is an operator, as is {\cal G}, or the F that other books have. */
static const char *
scan_script_g(const char *start)
{
	bool braced = *start == '{';
	const char *p = start + braced;

	if (!command_in(p, "mathcal mathscr mathfrak cal"))
		return start;
	p = argument_of(p);
	if (*p == '{' && !braced)
		braced = true, p++;
	if (!word_in(p, "G F") || (braced && p[1] != '}'))
		return start;
	return p + 1 + braced;
}

bool
starts_font(const char *p)
{
	return command_in(p, FONTS " textcolor") && *argument_of(p) == '{' &&
		   scan_script_g(p) == p;
}

/* The place after the brace that opens a font's argument. */
static const char *
skip_font(const char *p)
{
	const char *brace;

	if (!starts_font(p))
		return p;
	brace = argument_of(p);
	if (command_in(p, "textcolor"))
	{
		brace += 1 + strcspn(brace + 1, "{}");
		brace += *brace == '}';
	}
	return *brace == '{' ? brace + 1 : p;
}

/* Is that all in the braces before p: one command, operator, word or font's group? */
static bool
is_lone_item(const Scanner *scanner, const char *p)
{
	const char *end = skip_font(p);

	if (end > p)
		return starts_with(end + strcspn(end, "{}"), "}}");
	if (*p == '\\')
		end = after_command(p);
	else if ((end = scan_word(p)) == p)
		end = p + strspn(p, OPERATOR_CHARACTERS);
	return end > p && *end == '}' && scanner->latex.has_commands;
}

/* Do these braces only group, and hold neither a set nor an inline relation? */
static bool
only_groups(const Scanner *scanner, const char *p)
{
	const Context *context = &scanner->context;

	if (scan_script_g(p) > p || starts_with(p, "{,}") ||
		(context->last && token_in(context->last, "in \\notin")) ||
		(context->last && !context->before_last &&
		 token_in(context->last, "bag machine datalog calculus")))
		return false;
	if (p[1] == '}' && context->zone != ZONE_SUBSCRIPT)
		return scanner->latex.environments > 0 &&
			   (*after_spaces(p + 2) == '&' || (p[-1] == '&' && p[2] != '_'));
	return context->zone == ZONE_SUBSCRIPT ||
		   command_in(after_spaces(p + 1), SWITCHES " color") ||
		   is_lone_item(scanner, p + 1) || starts_with(p, "{`}") ||
		   (starts_with(p, "{'}") && scanner->text.typeset);
}

static const char *
skip_brace(Scanner *scanner, const char *p)
{
	List **groups = &scanner->latex.groups;

	if (*p == '{')
		return only_groups(scanner, p) ? open_group(scanner, p, GROUP_LAYOUT) : p;
	if (*groups == NIL || llast_int(*groups) != GROUP_LAYOUT)
		return p;
	*groups = list_delete_last(*groups);
	return p + 1;
}

/* In "r \small" or "r \left", the word may be a table that is subtracted. */
static bool
may_be_subtracted(const Scanner *scanner, const char *p)
{
	const char *end = after_command(p);

	if (!after_operand(&scanner->context))
		return false;
	if (scan_word(p + 1) > end)
		return true;
	if (scanner->text.typeset)
		return false;
	end = after_spaces(end);
	return command_in(p, SIZES) ? *end == '\0' || !strchr("([]\\|", *end)
								: command_in(p, SWITCHES " " FONTS) && *end != '{';
}

static const char *
skip_command(Scanner *scanner, const char *p)
{
	const char *end = skip_font(p);

	if (end > p)
		return open_group(scanner, end - 1, GROUP_LAYOUT);
	if (p[1] && strchr(",;:!>/", p[1]))
		return p + 2;
	if (command_in(p, REMARKS) && *argument_of(p) == '{')
		return after_group(scanner, argument_of(p));
	if (!command_in(p, SIZES " " SWITCHES " " SPACES " " FONTS) ||
		may_be_subtracted(scanner, p) || scan_script_g(p) > p)
		return p;
	if (command_in(p, SIZES) && *argument_of(p) == '.')
		return argument_of(p) + 1;
	return after_command(p);
}

const char *
skip_layout(Scanner *scanner, const char *p, Token *next)
{
	const char *end = skip_gap(scanner, p, next);

	next->after_gap |= end > p;
	if (end == p && *p == '\\')
		end = skip_command(scanner, p);
	else if (*p == '{' || *p == '}')
		end = skip_brace(scanner, p);
	scanner->text.typeset |= end > p;
	return end;
}

/* ------------------------------------------------ tokens that LaTeX spells */

static const char *
spell(Token *token, const char *text, const char *end)
{
	token->kind = TOKEN_SYMBOL;
	token->text = pstrdup(text);
	return end;
}

/* In \pi_\text{a, b} and \underset{c}{\bowtie}, the argument is the subscript. */
static const char *
scan_subscript_brace(Scanner *scanner, const char *p, Token *token)
{
	const char *brace = NULL;

	if (command_in(p, "underset") && *argument_of(p) == '{')
	{
		brace = argument_of(p);
		scanner->latex.underset = list_length(scanner->text.tokens);
	}
	else if (*p == '_' && skip_font(p + 1) > p + 1)
		brace = skip_font(p + 1) - 1;
	else if (starts_with(p, "_ {") && is_subscripted(scanner->context.last))
		brace = p + 2;
	if (brace == NULL)
		return p;
	scanner->text.typeset = true;
	token->location = (int) (brace - scanner->source);
	open_group(scanner, brace, *p == '_' ? GROUP_SYNTAX : GROUP_UNDERSET);
	return spell(token, "_{", brace + 1);
}

static const char *
scan_negation(const char *p, Token *token)
{
	const char *negated = after_spaces(after_command(p));

	if (*negated == '=')
		return spell(token, "<>", negated + 1);
	if (command_in(negated, "in"))
		return spell(token, "\\notin", after_command(negated));
	return p;
}

/* Without a "\}", "r \{a}" is a difference. */
static bool
is_escaped_sign(const Scanner *scanner, const char *p)
{
	if (p[1] == '{')
		return scanner->latex.closes_braces || !after_operand(&scanner->context);
	return p[1] && strchr("}%&#", p[1]);
}

/* After a relation, the backslash of \max is a difference. */
static bool
is_function(const Scanner *scanner, const char *p)
{
	const Context *context = &scanner->context;

	return command_in(p, "max min sum") && *after_command(p) != '_' &&
		   scan_word(p + 1) == after_command(p) &&
		   (!after_operand(context) || is_subscripted(context->last) ||
			is_connective(context->last));
}

/* After a value, and perhaps a space.  In operator(\&) it is PostgreSQL's. */
static bool
is_conjunction(const Scanner *scanner, const char *p)
{
	const Token *last = scanner->context.last;

	return starts_with(p, "\\&") && last &&
		   (ends_value(last) || token_in(last, "\\ ~"));
}

const char *
scan_latex(Scanner *scanner, const char *p, Token *token)
{
	const char *end = scan_script_g(p);

	if (end > p)
		return spell(token, SCRIPT_G, end);
	if (is_function(scanner, p))
	{
		token->kind = TOKEN_WORD;
		token->text = pnstrdup(p + 1, strspn(p + 1, LETTERS));
		return after_command(p);
	}
	if (is_conjunction(scanner, p))
		return spell(token, "and", p + (starts_with(p + 2, "\\&") ? 4 : 2));
	if (*p == '\\' && is_escaped_sign(scanner, p))
		return spell(token, pnstrdup(p + 1, 1), p + 2);
	if (starts_with(p, "\\|"))
		return spell(token, "||", p + 2);
	if (command_in(p, "not"))
		return scan_negation(p, token);
	return scan_subscript_brace(scanner, p, token);
}

/* The token is the last so far.  An \underset's operator goes before its subscript. */
void
follow_groups(Scanner *scanner, const Token *token)
{
	Latex *latex = &scanner->latex;
	List **tokens = &scanner->text.tokens;
	const char *p = scanner->source + token->location;

	if (*p == '{' ? token_is(token, "{") : starts_with(p, "_{"))
		open_group(scanner, p, GROUP_SYNTAX);
	else if (*p == '}' && latex->groups != NIL)
	{
		if (llast_int(latex->groups) == GROUP_UNDERSET && latex->underset >= 0)
			latex->underset_end = token;
		latex->groups = list_delete_last(latex->groups);
	}
	else if (latex->underset_end && latex->underset_end == scanner->context.last &&
			 is_subscripted(token))
	{
		*tokens = list_insert_nth(list_delete_last(*tokens), latex->underset,
								  (Token *) token);
		latex->underset = -1;
	}
}
