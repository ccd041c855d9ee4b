/*
 * formula.c
 *	  The connectives and quantifiers of first-order logic with counting.
 *
 * Tightest first: "not" and the quantifiers, "and", "or", "->", "\iff".  Negations
 * are moved inward just so far that those which can cancel do.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "syntax/parser.h"

#define AFTER_UNIT "and or -> => \\iff ) ] }"

static Formula *parse_unit(Parser *parser);
static Formula *parse_conjunction(Parser *parser);

Formula *
make_formula(const Lexer *lexer, FormulaKind kind, const Token *token, List *parts)
{
	Formula *formula = palloc(sizeof(Formula));

	*formula = (Formula){kind, token_spelling(lexer, token), token->location, parts};
	return formula;
}

/* A part of the same kind is spliced in. */
Formula *
combine_formulas(const Lexer *lexer, FormulaKind kind, const Token *token,
				 const List *parts)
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
	return combine_formulas(
		lexer, formula->kind == FORMULA_OR ? FORMULA_AND : FORMULA_OR, token, negated);
}

/* ------------------------------------------------------------- quantifiers */

/* variables = name ("," name)* */
static List *
parse_variables(Lexer *lexer)
{
	List *arguments = NIL;

	do
	{
		Argument *argument = palloc0(sizeof(Argument));

		argument->variable = lex_name(lexer, "a variable");
		argument->location = argument->variable->location;
		arguments = lappend(arguments, argument);
	} while (lex_accept(lexer, ","));
	return arguments;
}

/* Appends the names of those arguments that are variables. */
static List *
add_variables(Lexer *lexer, List *names, const List *arguments)
{
	ListCell *lc;

	foreach(lc, arguments)
	{
		const Argument *argument = lfirst(lc);

		lex_count_operator(lexer);
		if (argument->variable)
			names = lappend(names, argument->variable);
	}
	return names;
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
 * binding = (variables | components) ["in" relation_name]
 *
 * Adds the variables to the quantifier, and returns what the range says of them.
 */
static List *
parse_binding(Parser *parser, Formula *quantifier)
{
	Lexer *lexer = parser->lexer;
	bool has_angles = token_in(lex_peek(lexer, 0), "< <-");
	List *arguments = has_angles ? parse_components(parser) : parse_variables(lexer);
	bool has_range = membership_length(lexer, 0) > 0 && lex_accept(lexer, "in");
	int nbefore = list_length(quantifier->variables);

	if (has_angles && has_range)
	{
		quantifier->pattern = add_variables(lexer, quantifier->pattern, arguments);
		return list_make1(parse_range(parser, FORMULA_ATOM, arguments));
	}
	quantifier->variables = add_variables(lexer, quantifier->variables, arguments);
	if (list_length(quantifier->variables) < nbefore + list_length(arguments))
		lex_unexpected(lexer, "\"in\" and a relation");
	return has_range ? memberships(parse_range(parser, FORMULA_MEMBER, arguments))
					 : NIL;
}

/* bindings = binding ("," binding)* | "_{" bindings "}" */
static List *
parse_bindings(Parser *parser, Formula *quantifier)
{
	bool is_lowered = lex_accept(parser->lexer, "_{");
	List *ranges = NIL;

	do
		ranges = list_concat(ranges, parse_binding(parser, quantifier));
	while (lex_accept(parser->lexer, ","));
	if (is_lowered)
		lex_expect(parser->lexer, "}");
	return ranges;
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

static bool
is_term(const Token *token)
{
	return token_is_name(token) || token->kind == TOKEN_STRING ||
		   token->kind == TOKEN_NUMBER;
}

/*
 * Do the parentheses here hold a quantifier without its formula, as in (exists t)(F)?
 * A formula would have other signs, or two terms in a row.
 */
static bool
at_enclosed_quantifier(const Lexer *lexer)
{
	int closing = lex_peek(lexer, 0)->span;
	bool after_term = false;
	int i = 2;

	if (!lex_at(lexer, 0, "(") || !token_in(lex_peek(lexer, 1), QUANTIFIERS))
		return false;
	if (lex_at(lexer, i, "["))
		while (i < closing && !lex_at(lexer, i++, "]"))
			continue;
	for (; i < closing; i++)
	{
		const Token *token = lex_peek(lexer, i);
		bool is_sign = token_in(token, ", in . < >");

		if (!is_sign && (after_term || !is_term(token)))
			return false;
		after_term = !is_sign;
	}

	/* Unlike (exists x. x > y), it needs what follows. */
	return !token_in(lex_peek(lexer, closing + 1), AFTER_UNIT);
}

/* body = unit | ("." | ":") formula */
static Formula *
parse_body(Parser *parser)
{
	return lex_accept(parser->lexer, ".") || lex_accept(parser->lexer, ":")
			   ? parse_formula(parser)
			   : parse_unit(parser);
}

/*
 * An "exists" that has a range but no body takes the conjuncts after it for one.  To
 * those that do not use its variables that makes no difference, unless it is negated or
 * counts.
 */
static Formula *
parse_implied_body(Parser *parser)
{
	Lexer *lexer = parser->lexer;
	const Token *token = lex_peek(lexer, 0);

	if (!lex_accept(lexer, "and"))
		return make_formula(lexer, FORMULA_AND, token, NIL);
	if (parser->reach_matters)
		ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
				errmsg("the reach of the quantifier is ambiguous"),
				errdetail("It could end here, or take in what follows."),
				errhint("Put parentheses around the quantifier and all that it should "
						"reach."),
				query_errposition(lexer->source, token->location));
	return parse_conjunction(parser);
}

/*
 * quantified = (quantifier | "(" quantifier ")") [body]
 * quantifier = ("exists" [counting] | "\nexists" | "forall") bindings
 */
static Formula *
parse_quantified(Parser *parser)
{
	Lexer *lexer = parser->lexer;
	bool is_enclosed = lex_accept(lexer, "(");
	const Token *token = lex_next(lexer);
	bool is_negated = !token_is(token, "exists");
	Formula *formula = make_formula(lexer, FORMULA_EXISTS, token, NIL);
	List *ranges;
	Formula *body;

	if (!is_negated && lex_accept(lexer, "["))
		parse_counting(lexer, formula);
	ranges = parse_bindings(parser, formula);
	if (is_enclosed)
		lex_expect(lexer, ")");
	parser->reach_matters |= is_negated || formula->kind == FORMULA_COUNT;
	if (token_is(token, "forall"))
		body = negate(lexer, token, parse_body(parser));
	else if (ranges != NIL && token_in(lex_peek(lexer, 0), AFTER_UNIT))
		body = parse_implied_body(parser);
	else
		body = parse_body(parser);
	if (ranges != NIL)
		body = combine_formulas(lexer, FORMULA_AND, token, lappend(ranges, body));
	formula->parts = list_make1(body);
	return is_negated ? negate(lexer, token, formula) : formula;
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

/* bracketed = "(" formula ")" | "[" formula "]" */
static Formula *
parse_bracketed(Parser *parser, const char *closing)
{
	Formula *formula;

	lex_next(parser->lexer);
	formula = parse_formula(parser);
	if (!lex_accept(parser->lexer, closing))
		lex_unexpected(parser->lexer,
					   psprintf("\"and\", \"or\", \"->\" or \"%s\"", closing));
	return formula;
}

static Formula *
parse_bare_unit(Parser *parser)
{
	Lexer *lexer = parser->lexer;
	const Token *token = lex_peek(lexer, 0);

	if (lex_accept(lexer, "not") || lex_accept(lexer, "!"))
	{
		parser->reach_matters = true;
		return negate(lexer, token, parse_unit(parser));
	}
	if (token_in(token, QUANTIFIERS) || at_enclosed_quantifier(lexer))
		return parse_quantified(parser);
	if (token_in(token, "true false") && !continues_condition(parser, 1))
		return make_formula(lexer, token_is(token, "true") ? FORMULA_AND : FORMULA_OR,
							lex_next(lexer), NIL);
	if (token_is(token, "[") && !starts_count(lexer, 1))
		return parse_bracketed(parser, "]");
	return at_enclosed_formula(parser) ? parse_bracketed(parser, ")")
									   : parse_signed_atomic(parser);
}

/* unit = "not" unit | quantified | "true" | "false" | bracketed | atomic */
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
	return list_length(parts) == 1
			   ? linitial(parts)
			   : combine_formulas(parser->lexer, kind, token, parts);
}

static Formula *
parse_conjunct(Parser *parser)
{
	parser->reach_matters = false;
	return parse_unit(parser);
}

static Formula *
parse_conjunction(Parser *parser)
{
	return parse_chain(parser, FORMULA_AND, "and", parse_conjunct);
}

static Formula *
imply(const Lexer *lexer, const Token *arrow, Formula *left, Formula *right)
{
	return combine_formulas(lexer, FORMULA_OR, arrow,
							list_make2(negate(lexer, arrow, left), right));
}

/* implication = disjunction [("->" | "=>") implication] */
static Formula *
parse_implication(Parser *parser)
{
	Lexer *lexer = parser->lexer;
	Formula *left = parse_chain(parser, FORMULA_OR, "or", parse_conjunction);
	const Token *arrow = lex_peek(lexer, 0);

	check_stack_depth();
	if (!lex_accept(lexer, "->") && !lex_accept(lexer, "=>"))
		return left;
	return imply(lexer, arrow, left, parse_implication(parser));
}

/*
 * formula = implication ("\iff" implication)*
 *
 * An equivalence has each side twice.  Both copies count towards the limits, or nesting
 * would take exponential room.
 */
Formula *
parse_formula(Parser *parser)
{
	Lexer *lexer = parser->lexer;
	int operators = lexer->operators;
	int64 start = size_so_far(parser);
	Formula *left = parse_implication(parser);

	while (lex_at(lexer, 0, "\\iff"))
	{
		const Token *arrow = lex_next(lexer);
		Formula *right = parse_implication(parser);

		lexer->operators += lexer->operators - operators;
		lex_count_operator(lexer);
		parser->repeated += size_so_far(parser) - start;
		if (parser->repeated > MAX_QUERY_BYTES)
			ereport(ERROR, errcode(ERRCODE_STATEMENT_TOO_COMPLEX),
					errmsg("query repeats too much through equivalences"),
					query_errposition(lexer->source, arrow->location));
		left = combine_formulas(lexer, FORMULA_AND, arrow,
								list_make2(imply(lexer, arrow, left, right),
										   imply(lexer, arrow, right, left)));
	}
	return left;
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
