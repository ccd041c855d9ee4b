/*
 * context.c
 *	  Whether a relation or a scalar may come next, as far as tokens alone can tell.
 *
 * "%", "--", "~" and "\" are operators in one place, and comments or layout in another.
 * The scanner must choose before there is a grammar.  In doubt, a scalar may come.
 */
#include "postgres.h"

#include "syntax/lex/scanner.h"

#define PREFIXES \
	"\\sigma \\pi \\rho \\gamma \\tau \\select \\project \\rename \\aggr sigma pi " \
	"rho gamma tau " SCRIPT_G
#define JOINS \
	"\\bowtie \\join join \\leftouterjoin \\rightouterjoin \\fullouterjoin \\ltimes " \
	"\\rtimes \\triangleright"
#define SET_OPERATORS "\\cup \\cap \\setminus \\union \\intersect \\diff \\cross"

/* Is it an operator of the algebra that may have a subscript? */
bool
is_subscripted(const Token *token)
{
	return token != NULL && token_in(token, PREFIXES " " JOINS);
}

/* A word that is sooner part of the grammar than a name. */
bool
is_connective(const Token *token)
{
	return token->kind == TOKEN_WORD &&
		   token_in(token, "and or xor not in is like ilike between as when then else "
						   "distinct by where join union intersect except limit "
						   "offset asc desc");
}

bool
ends_value(const Token *token)
{
	return token != NULL && token->kind != TOKEN_OPERATOR &&
		   (token->kind != TOKEN_SYMBOL || token_in(token, ") ] }"));
}

/* Could the last token be the end of a relation? */
bool
after_operand(const Context *context)
{
	const Token *last = context->last;

	if (!ends_value(last) || context->after_subscript || last->lowered ||
		context->zone >= ZONE_SUBSCRIPT)
		return false;
	if (last->kind == TOKEN_NUMBER)
		return context->before_last && token_in(context->before_last, "limit offset");
	return last->kind != TOKEN_STRING;
}

bool
begins_operand(const Token *token)
{
	return token_is_name(token) || token->kind == TOKEN_PARAMETER ||
		   token_in(token, "( [ { \\delta " PREFIXES);
}

static Zone
zone_within(const Context *context, const Token *bracket)
{
	const Token *last = context->last;

	if (context->zone == ZONE_PROGRAM)
		return ZONE_PROGRAM;
	if (token_is(bracket, "_{"))
		return ZONE_SUBSCRIPT;
	if (!token_is(bracket, "{"))
		return context->zone == ZONE_SUBSCRIPT ? ZONE_MIXED : context->zone;
	if (last == NULL || context->before_last != NULL)
		return ZONE_SET;
	return token_is(last, "bag")						? ZONE_ALGEBRA
		   : token_in(last, "machine datalog calculus") ? ZONE_PROGRAM
														: ZONE_SET;
}

/* No scalar has a parenthesis straight after a constant. */
static bool
ends_subscript(const Context *context, const Token *token)
{
	const Token *last = context->last;

	return token_in(token, SET_OPERATORS) ||
		   (token_is(token, "(") && last != NULL &&
			(last->kind == TOKEN_NUMBER || last->kind == TOKEN_STRING));
}

/* Is the token that of an assignment, after a name that starts a line? */
static bool
assigns(const Context *context, const Token *token)
{
	return context->before_last != NULL && token_in(token, "= := :- <-") &&
		   context->last->starts_line && token_is_name(context->last) &&
		   ends_value(context->before_last) && !is_connective(context->before_last) &&
		   !is_subscripted(context->before_last) && list_length(context->outer) == 0;
}

static Zone
zone_after(const Context *context, const Token *token)
{
	if (context->zone >= ZONE_SUBSCRIPT)
		return context->zone;
	if (token_is(token, "_{") && is_subscripted(context->last))
		return context->before_operator;
	if (ends_subscript(context, token) || assigns(context, token))
		return ZONE_ALGEBRA;
	if (token_in(token, PREFIXES) && !token_in(token, "\\rho rho \\rename"))
		return ZONE_MIXED;
	if (token_in(token, JOINS))
		return Max(context->zone, ZONE_AFTER_JOIN);
	if (context->zone == ZONE_AFTER_JOIN && !token_in(token, "- / <- ~") &&
		(token->kind == TOKEN_OPERATOR || token_in(token, "and or not in between")))
		return ZONE_MIXED;
	return context->zone;
}

/* In "pi a (sigma", the parenthesis is neither a call's nor a subquery's. */
static bool
starts_input(const Context *context, const Token *token)
{
	const Token *name = context->before_last;

	return context->zone == ZONE_MIXED && token->kind == TOKEN_SYMBOL && name != NULL &&
		   token_is(context->last, "(") && llast_int(context->outer) == ZONE_MIXED &&
		   token_in(token, PREFIXES) && token_is_name(name) && !is_connective(name) &&
		   !is_subscripted(name) && !token_in(name, "any some all exists case from");
}

void
advance_context(Context *context, const Token *token)
{
	Zone zone = zone_after(context, token);

	if (starts_input(context, token))
		llast_int(context->outer) = ZONE_ALGEBRA;
	context->after_subscript = context->zone == ZONE_SUBSCRIPT && token_is(token, "}");
	context->before_operator = context->zone;
	context->zone = zone;
	if (token_in(token, "( [ { _{"))
	{
		context->outer = lappend_int(context->outer, zone);
		context->zone = zone_within(context, token);
	}
	else if (token_in(token, ") ] }") && context->outer != NIL)
	{
		context->zone = llast_int(context->outer);
		context->outer = list_delete_last(context->outer);
	}
	context->before_last = context->last;
	context->last = token;
}
