/*
 * formula.c
 *	  The connectives and quantifiers of first-order logic with counting.
 *
 * Tightest first: "not" and the quantifiers, "and", "or", "->".  Negations are
 * moved inward just so far that those which can cancel do.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "syntax/parser.h"

static Formula *parse_unit(Parser *parser);

Formula *
make_formula(const Lexer *lexer, FormulaKind kind, const Token *token, List *parts)
{
	Formula *formula = palloc(sizeof(Formula));

	*formula = (Formula){kind, token_spelling(lexer, token), token->location, parts};
	return formula;
}

/* A part of the same kind is spliced in. */
static Formula *
combine(const Lexer *lexer, FormulaKind kind, const Token *token, const List *parts)
{
	Formula *formula = make_formula(lexer, kind, token, NIL);
	ListCell *lc;

	foreach(lc, parts)
	{
		Formula *part = lfirst(lc);

		formula->parts = part->kind == kind ? list_concat(formula->parts, part->parts)
											: lappend(formula->parts, part);
	}
	return formula;
}

static bool
all_parts_negative(const Formula *formula)
{
	ListCell *lc;

	foreach(lc, formula->parts)
		if (((Formula *) lfirst(lc))->kind != FORMULA_NOT &&
			((Formula *) lfirst(lc))->kind != FORMULA_OR)
			return false;
	return true;
}

static Formula *
negate(const Lexer *lexer, const Token *token, Formula *formula)
{
	List *negated = NIL;
	ListCell *lc;

	check_stack_depth();
	if (formula->kind == FORMULA_NOT)
		return linitial(formula->parts);
	if (formula->kind != FORMULA_OR &&
		!(formula->kind == FORMULA_AND && all_parts_negative(formula)))
		return make_formula(lexer, FORMULA_NOT, token, list_make1(formula));
	foreach(lc, formula->parts)
		negated = lappend(negated, negate(lexer, token, lfirst(lc)));
	return combine(lexer, formula->kind == FORMULA_OR ? FORMULA_AND : FORMULA_OR, token,
				   negated);
}

/* ------------------------------------------------------------- quantifiers */

/* variable = name */
static Argument *
parse_variable(Lexer *lexer, Formula *quantifier)
{
	Argument *argument = palloc0(sizeof(Argument));

	lex_count_operator(lexer);
	argument->variable = lex_name(lexer, "a variable");
	argument->location = argument->variable->location;
	quantifier->variables = lappend(quantifier->variables, argument->variable);
	return argument;
}

/* variables = variable ("," variable)* */
static List *
parse_variables(Lexer *lexer, Formula *quantifier)
{
	List *arguments = NIL;

	do
		arguments = lappend(arguments, parse_variable(lexer, quantifier));
	while (lex_accept(lexer, ","));
	return arguments;
}

/* In "s, t in r", both are in r. */
static List *
memberships(const Formula *range)
{
	List *formulas = NIL;
	ListCell *lc;

	foreach(lc, range->arguments)
	{
		Formula *membership = memcpy(palloc(sizeof(Formula)), range, sizeof(Formula));

		membership->arguments = list_make1(lfirst(lc));
		formulas = lappend(formulas, membership);
	}
	return formulas;
}

/*
 * binding = (variables | "<" variables ">") ["in" relation_name]
 *
 * Adds the variables to the quantifier, and returns what the range says of them.
 */
static List *
parse_binding(Parser *parser, Formula *quantifier)
{
	Lexer *lexer = parser->lexer;
	bool has_angles = lex_accept(lexer, "<");
	List *arguments = parse_variables(lexer, quantifier);

	if (has_angles)
		lex_expect(lexer, ">");
	if (membership_length(lexer, 0) == 0 || !lex_accept(lexer, "in"))
		return NIL;
	return has_angles ? list_make1(parse_range(parser, FORMULA_ATOM, arguments))
					  : memberships(parse_range(parser, FORMULA_MEMBER, arguments));
}

/* counting = "[" (">=" digits | digits "mod" digits) "]" */
static void
parse_counting(Lexer *lexer, Formula *formula)
{
	formula->kind = FORMULA_COUNT;
	if (lex_accept(lexer, ">="))
		formula->bound = lex_integer(lexer, "a number");
	else
	{
		formula->bound = lex_integer(lexer, "\">= n\" or \"i mod m\"");
		lex_expect(lexer, "mod");
		formula->modulus = lex_integer(lexer, "a modulus");
		if (formula->bound >= formula->modulus)
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("in \"i mod m\", i must be less than m"),
					query_errposition(lexer->source, lex_peek(lexer, -1)->location));
	}
	lex_expect(lexer, "]");
}

/*
 * Do the parentheses here hold a quantifier without its formula, as in (exists t)(F)?
 * A formula would have other signs, or two names in a row.
 */
static bool
at_enclosed_quantifier(const Lexer *lexer)
{
	int closing = lex_peek(lexer, 0)->span;
	bool after_name = false;
	int i = 2;

	if (!lex_at(lexer, 0, "(") || !token_in(lex_peek(lexer, 1), "exists forall"))
		return false;
	if (lex_at(lexer, i, "["))
		while (i < closing && !lex_at(lexer, i++, "]"))
			continue;
	for (; i < closing; i++)
	{
		const Token *token = lex_peek(lexer, i);
		bool is_name = token_is_name(token) && !(after_name && token_is(token, "in"));

		if (is_name ? after_name : !token_in(token, ", in . < >"))
			return false;
		after_name = is_name;
	}

	/* Unlike (exists x. x > y), it needs what follows. */
	return !token_in(lex_peek(lexer, closing + 1), "and or -> => ) }");
}

/*
 * quantified = (quantifier | "(" quantifier ")") (unit | ("." | ":") formula)
 * quantifier = ("exists" [counting] | "forall") binding ("," binding)*
 */
static Formula *
parse_quantified(Parser *parser)
{
	Lexer *lexer = parser->lexer;
	bool is_enclosed = lex_accept(lexer, "(");
	const Token *token = lex_next(lexer);
	bool universal = token_is(token, "forall");
	Formula *formula = make_formula(lexer, FORMULA_EXISTS, token, NIL);
	List *ranges = NIL;
	Formula *body;

	if (!universal && lex_accept(lexer, "["))
		parse_counting(lexer, formula);
	do
		ranges = list_concat(ranges, parse_binding(parser, formula));
	while (lex_accept(lexer, ","));
	if (is_enclosed)
		lex_expect(lexer, ")");
	body = lex_accept(lexer, ".") || lex_accept(lexer, ":") ? parse_formula(parser)
															: parse_unit(parser);
	if (universal)
		body = negate(lexer, token, body);
	if (ranges != NIL)
		body = combine(lexer, FORMULA_AND, token, lappend(ranges, body));
	formula->parts = list_make1(body);
	return universal ? negate(lexer, token, formula) : formula;
}

/* ------------------------------------------------------------- connectives */

/* Unlike those of (x + 1) * 2 > y, or of (x, y) in r. */
static bool
at_enclosed_formula(const Parser *parser)
{
	return lex_at(parser->lexer, 0, "(") &&
		   !continues_condition(parser, lex_peek(parser->lexer, 0)->span + 1);
}

static Formula *
parse_signed_atomic(Parser *parser)
{
	const Token *negation;
	Formula *formula = parse_atomic(parser, &negation);

	return negation ? negate(parser->lexer, negation, formula) : formula;
}

static Formula *
parse_bare_unit(Parser *parser)
{
	Lexer *lexer = parser->lexer;
	const Token *token = lex_peek(lexer, 0);
	Formula *formula;

	if (lex_accept(lexer, "not") || lex_accept(lexer, "!"))
		return negate(lexer, token, parse_unit(parser));
	if (token_in(token, "exists forall") || at_enclosed_quantifier(lexer))
		return parse_quantified(parser);
	if (token_in(token, "true false") && !continues_condition(parser, 1))
		return make_formula(lexer, token_is(token, "true") ? FORMULA_AND : FORMULA_OR,
							lex_next(lexer), NIL);
	if (!at_enclosed_formula(parser))
		return parse_signed_atomic(parser);
	lex_next(lexer);
	formula = parse_formula(parser);
	if (!lex_accept(lexer, ")"))
		lex_unexpected(lexer, "\"and\", \"or\", \"->\" or \")\"");
	return formula;
}

/* unit = "not" unit | quantified | "true" | "false" | "(" formula ")" | atomic */
static Formula *
parse_unit(Parser *parser)
{
	Formula *formula;

	lex_count_operator(parser->lexer);
	lex_descend(parser->lexer);
	formula = parse_bare_unit(parser);
	lex_ascend(parser->lexer);
	return formula;
}

/* chain = rule (word rule)* */
static Formula *
parse_chain(Parser *parser, FormulaKind kind, const char *word,
			Formula *(*rule)(Parser *) )
{
	List *parts = list_make1(rule(parser));
	const Token *token = lex_peek(parser->lexer, 0);

	while (lex_accept(parser->lexer, word))
		parts = lappend(parts, rule(parser));
	return list_length(parts) == 1 ? linitial(parts)
								   : combine(parser->lexer, kind, token, parts);
}

static Formula *
parse_conjunction(Parser *parser)
{
	return parse_chain(parser, FORMULA_AND, "and", parse_unit);
}

/* formula = disjunction [("->" | "=>") formula] */
Formula *
parse_formula(Parser *parser)
{
	Lexer *lexer = parser->lexer;
	Formula *left = parse_chain(parser, FORMULA_OR, "or", parse_conjunction);
	const Token *arrow = lex_peek(lexer, 0);

	check_stack_depth();
	if (!lex_accept(lexer, "->") && !lex_accept(lexer, "=>"))
		return left;
	return combine(lexer, FORMULA_OR, arrow,
				   list_make2(negate(lexer, arrow, left), parse_formula(parser)));
}

/* ----------------------------------------------------------------- Datalog */

/* In Datalog, an atom without arguments needs no parentheses. */
static Formula *
parse_positive_literal(Parser *parser)
{
	Lexer *lexer = parser->lexer;
	const Token *after = lex_peek(lexer, dotted_length(lexer, 0));

	if (token_is_name(lex_peek(lexer, 0)) && token_in(after, ", and } " FULL_STOP))
		return parse_atom(parser);
	return parse_signed_atomic(parser);
}

/* literal = ["not" | "!" | "\+"] (positive | "(" positive ")") */
static Formula *
parse_literal(Parser *parser)
{
	Lexer *lexer = parser->lexer;
	const Token *token = lex_peek(lexer, 0);
	bool is_negative =
		lex_accept(lexer, "not") || lex_accept(lexer, "!") || lex_accept(lexer, "\\ +");
	bool is_enclosed = at_enclosed_formula(parser) && lex_next(lexer);
	Formula *formula;

	lex_count_operator(lexer);
	formula = parse_positive_literal(parser);
	if (is_enclosed)
		lex_expect(lexer, ")");
	return is_negative ? negate(lexer, token, formula) : formula;
}

/* literals = literal (("," | "and") literal)* */
Formula *
parse_literals(Parser *parser)
{
	Lexer *lexer = parser->lexer;
	Formula *all = make_formula(lexer, FORMULA_AND, lex_peek(lexer, 0), NIL);

	do
		all->parts = lappend(all->parts, parse_literal(parser));
	while (lex_accept(lexer, ",") || lex_accept(lexer, "and"));
	return all;
}
