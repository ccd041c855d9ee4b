/*
 * formula.c
 *	  Parses calculus { }: first-order logic with counting.
 *
 * Tightest first: "not" and the quantifiers, "and", "or", "->".  Negations are
 * moved inward just so far that those which can cancel do.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "syntax/parser.h"

static Formula *parse_formula(Parser *parser);

static Formula *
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

/* variables = name ("," name)* */
static List *
parse_variables(Lexer *lexer)
{
	List *variables = NIL;

	do
	{
		lex_count_operator(lexer);
		variables = lappend(variables, lex_name(lexer, "a variable"));
	} while (lex_accept(lexer, ","));
	return variables;
}

static bool
at_variable(const Lexer *lexer)
{
	return token_is_name(lex_peek(lexer, 0)) &&
		   !token_in(lex_peek(lexer, 0), "true false null") &&
		   !token_in(lex_peek(lexer, 1), "( ::") &&
		   lex_peek(lexer, 1)->kind != TOKEN_STRING;
}

/* argument = "_" | name | a constant */
static Argument *
parse_argument(Parser *parser)
{
	Lexer *lexer = parser->lexer;
	Argument *argument = palloc0(sizeof(Argument));

	argument->location = lex_peek(lexer, 0)->location;
	if (lex_accept(lexer, "_"))
		return argument;
	if (at_variable(lexer))
		argument->variable = lex_name(lexer, "a variable");
	else if (starts_value(lexer, 0))
		argument->constant = parse_signed(parser);
	else
		lex_unexpected(lexer, "a variable or a constant");
	return argument;
}

/* arguments = ["(" [argument ("," argument)*] ")"] */
List *
parse_atom_arguments(Parser *parser)
{
	Lexer *lexer = parser->lexer;
	List *arguments = NIL;

	if (!lex_accept(lexer, "("))
		return NIL;
	while (!lex_accept(lexer, ")"))
	{
		if (arguments != NIL && !lex_accept(lexer, ","))
			lex_unexpected(lexer, "\",\" or \")\"");
		arguments = lappend(arguments, parse_argument(parser));
	}
	return arguments;
}

/* atom = relation_name arguments */
static Formula *
parse_atom(Parser *parser)
{
	Lexer *lexer = parser->lexer;
	Formula *atom = make_formula(lexer, FORMULA_ATOM, lex_peek(lexer, 0), NIL);

	atom->relation = parse_relation_name(parser);
	atom->arguments = parse_atom_arguments(parser);
	return atom;
}

/* comparison = argument ("=" | "<>" | "<" | "<=" | ">" | ">=") argument */
static Formula *
parse_comparison(Parser *parser)
{
	Lexer *lexer = parser->lexer;
	Argument *left = parse_argument(parser);
	Formula *formula = make_formula(lexer, FORMULA_COMPARE, lex_peek(lexer, 0), NIL);

	if (!token_in(lex_peek(lexer, 0), "= <> != < <= > >= <-"))
		lex_unexpected(lexer, "a comparison such as \"=\"");
	formula->comparison = strVal(linitial(parse_operator_name(parser)));
	formula->arguments = list_make2(left, parse_argument(parser));
	return formula;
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

static Formula *parse_unit(Parser *parser);

/*
 * quantified = ("exists" [counting] | "forall") variables (unit | ("." | ":") formula)
 */
static Formula *
parse_quantified(Parser *parser)
{
	Lexer *lexer = parser->lexer;
	const Token *token = lex_next(lexer);
	bool universal = token_is(token, "forall");
	Formula *formula = make_formula(lexer, FORMULA_EXISTS, token, NIL);
	Formula *body;

	if (!universal && lex_accept(lexer, "["))
		parse_counting(lexer, formula);
	formula->variables = parse_variables(lexer);
	body = lex_accept(lexer, ".") || lex_accept(lexer, ":") ? parse_formula(parser)
															: parse_unit(parser);
	formula->parts = list_make1(universal ? negate(lexer, token, body) : body);
	return universal ? negate(lexer, token, formula) : formula;
}

static Formula *
parse_bare_unit(Parser *parser)
{
	Lexer *lexer = parser->lexer;
	const Token *token = lex_peek(lexer, 0);
	Formula *formula;

	if (lex_accept(lexer, "not") || lex_accept(lexer, "!"))
		return negate(lexer, token, parse_unit(parser));
	if (token_in(token, "exists forall"))
		return parse_quantified(parser);
	if (token_in(token, "true false") && !token_in(lex_peek(lexer, 1), "= <> !="))
		return make_formula(lexer, token_is(token, "true") ? FORMULA_AND : FORMULA_OR,
							lex_next(lexer), NIL);
	if (lex_accept(lexer, "("))
	{
		formula = parse_formula(parser);
		if (!lex_accept(lexer, ")"))
			lex_unexpected(lexer, "\"and\", \"or\", \"->\" or \")\"");
		return formula;
	}
	if (token_is_name(token) && lex_at(lexer, dotted_length(lexer, 0), "("))
		return parse_atom(parser);
	if (!starts_value(lexer, 0))
		lex_unexpected(lexer, "a formula");
	return parse_comparison(parser);
}

/*
 * unit = "not" unit | quantified | "true" | "false" | "(" formula ")" | atom |
 * comparison
 */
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

/* formula = disjunction ["->" formula] */
static Formula *
parse_formula(Parser *parser)
{
	Lexer *lexer = parser->lexer;
	Formula *left = parse_chain(parser, FORMULA_OR, "or", parse_conjunction);
	const Token *arrow = lex_peek(lexer, 0);

	check_stack_depth();
	if (!lex_accept(lexer, "->"))
		return left;
	return combine(lexer, FORMULA_OR, arrow,
				   list_make2(negate(lexer, arrow, left), parse_formula(parser)));
}

/* In Datalog, an atom without arguments needs no parentheses. */
static Formula *
parse_positive_literal(Parser *parser)
{
	Lexer *lexer = parser->lexer;
	const Token *after = lex_peek(lexer, dotted_length(lexer, 0));

	if (token_is_name(lex_peek(lexer, 0)) && token_in(after, "( , and } " FULL_STOP))
		return parse_atom(parser);
	if (!starts_value(lexer, 0))
		lex_unexpected(lexer, "an atom or a comparison");
	return parse_comparison(parser);
}

/* literal = ["not" | "!" | "\+"] (positive | "(" positive ")") */
static Formula *
parse_literal(Parser *parser)
{
	Lexer *lexer = parser->lexer;
	const Token *token = lex_peek(lexer, 0);
	bool is_negative =
		lex_accept(lexer, "not") || lex_accept(lexer, "!") || lex_accept(lexer, "\\ +");
	bool is_enclosed = lex_accept(lexer, "(");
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

bool
at_calculus(const Lexer *lexer)
{
	return lex_match(lexer, 0, "calculus {") > 0;
}

/* calculus = "calculus" "{" [[variables] "|"] formula "}" [";"] */
Formula *
parse_calculus(Parser *parser, List **head)
{
	Lexer *lexer = parser->lexer;
	Formula *formula;

	parser->enclosed = true;
	lex_expect(lexer, "calculus {");
	if (!lex_accept(lexer, "|") && token_in(lex_peek(lexer, 1), ", |"))
	{
		*head = parse_variables(lexer);
		lex_expect(lexer, "|");
	}
	formula = parse_formula(parser);
	if (!lex_accept(lexer, "}"))
		lex_unexpected(lexer, "\"and\", \"or\", \"->\" or \"}\"");
	lex_accept(lexer, ";");
	if (lex_peek(lexer, 0)->kind != TOKEN_END)
		lex_unexpected(lexer, "the end of the query");
	return formula;
}
