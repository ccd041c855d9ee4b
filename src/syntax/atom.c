/*
 * atom.c
 *	  The formulas that have no parts: atoms, memberships and conditions.
 */
#include "postgres.h"

#include "syntax/parser.h"

/* The name that the scalar consists of, or NULL. */
Identifier *
bare_name(const Node *value)
{
	Reference reference;

	if (value == NULL || !IsA(value, ColumnRef))
		return NULL;
	reference = column_reference((const ColumnRef *) value);
	return reference.qualifier ? NULL : reference.name;
}

Argument *
make_argument(Node *value, int location)
{
	Argument *argument = palloc0(sizeof(Argument));
	Identifier *name = bare_name(value);

	argument->location = location;
	if (name == NULL)
		argument->value = value;
	else if (name->quoted || strcmp(name->text, "_") != 0)
		argument->variable = name;
	return argument;
}

/* The lexer takes signs that touch, as in <x>|<x>, for one operator. */
bool
accept_first_sign(Lexer *lexer, char sign)
{
	const Token *token = lex_peek(lexer, 0);

	if (token->kind != TOKEN_OPERATOR || token->text[0] != sign)
		return false;
	if (token->text[1] == '\0')
		return lex_next(lexer) != NULL;
	return lexer->source[token->location] == sign && lex_split(lexer) != NULL;
}

/* After parentheses: were they only the start of a condition? */
bool
continues_condition(const Parser *parser, int ahead)
{
	const Token *token = lex_peek(parser->lexer, ahead);

	return token_in(token, ":: [ .") || membership_length(parser->lexer, ahead) > 0 ||
		   (continues_scalar(parser, ahead) && !token_in(token, "and or -> => |"));
}

/* ------------------------------------------------------------------- atoms */

static Argument *
parse_value(Parser *parser, Node *(*rule)(Parser *) )
{
	int location = lex_peek(parser->lexer, 0)->location;

	if (!starts_value(parser->lexer, 0))
		lex_unexpected(parser->lexer, "a variable or a value");
	return make_argument(rule(parser), location);
}

static bool
at_column_name(const Lexer *lexer)
{
	return token_is_name(lex_peek(lexer, 0)) &&
		   token_in(lex_peek(lexer, 1), ": :- := =>");
}

/* argument = [name (":" | "=>" | ":=")] ("_" | scalar) */
static Argument *
parse_argument(Parser *parser)
{
	Lexer *lexer = parser->lexer;
	Identifier *column = NULL;
	Argument *argument;

	if (at_column_name(lexer))
	{
		column = lex_name(lexer, "a column name");
		if (lex_at(lexer, 0, ":-"))
			lex_split(lexer);
		else
			lex_next(lexer);
	}
	argument = parse_value(parser, parse_enclosed);
	argument->column = column;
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
Formula *
parse_atom(Parser *parser)
{
	Lexer *lexer = parser->lexer;
	Formula *atom = make_formula(lexer, FORMULA_ATOM, lex_peek(lexer, 0), NIL);

	atom->relation = parse_relation_name(parser);
	atom->arguments = parse_atom_arguments(parser);
	return atom;
}

/* ------------------------------------------------------------- memberships */

/* The tokens of "in" or its negation, if a relation's name follows; otherwise 0. */
int
membership_length(const Lexer *lexer, int ahead)
{
	int length = token_in(lex_peek(lexer, ahead), "in \\notin")
					 ? 1
					 : lex_match(lexer, ahead, "not in");

	return token_is_name(lex_peek(lexer, ahead + length)) ? length : 0;
}

/* components = "<" value ("," value)* ">", where a value has no infix operator */
List *
parse_components(Parser *parser)
{
	Lexer *lexer = parser->lexer;
	List *arguments = NIL;

	if (!accept_first_sign(lexer, '<'))
		lex_unexpected(lexer, "\"<\"");
	do
		arguments = lappend(arguments, parse_value(parser, parse_signed));
	while (lex_accept(lexer, ","));
	if (!accept_first_sign(lexer, '>'))
		lex_unexpected(lexer, "\",\" or \">\"");
	return arguments;
}

static Algebra *
parse_bare_relation(Lexer *lexer)
{
	const Token *token = lex_peek(lexer, 0);
	Algebra *relation = palloc(sizeof(Algebra));

	*relation = (Algebra){ALGEBRA_NAME, token_spelling(lexer, token), token->location};
	relation->name = lex_name(lexer, "a relation");
	return relation;
}

/* The relation after "in".  In "exists t in r. F", the period qualifies nothing. */
Formula *
parse_range(Parser *parser, FormulaKind kind, List *arguments)
{
	Lexer *lexer = parser->lexer;
	Formula *range = make_formula(lexer, kind, lex_peek(lexer, 0), NIL);

	range->relation = dotted_length(lexer, 0) > 1 && lex_touches(lexer, 2)
						  ? parse_relation_name(parser)
						  : parse_bare_relation(lexer);
	range->arguments = arguments;
	return range;
}

/* membership = (name | components | arguments) ["not"] "in" relation_name */
static Formula *
parse_membership(Parser *parser, const Token **negation)
{
	Lexer *lexer = parser->lexer;
	bool is_tuple = token_is_name(lex_peek(lexer, 0));
	List *arguments = is_tuple ? list_make1(parse_value(parser, parse_reference))
					  : lex_at(lexer, 0, "(") ? parse_atom_arguments(parser)
											  : parse_components(parser);
	int length = membership_length(lexer, 0);

	if (length == 0)
		lex_unexpected(lexer, "\"in\" and a relation");
	if (!lex_at(lexer, 0, "in"))
		*negation = lex_peek(lexer, 0);
	lexer->next += length;
	is_tuple = is_tuple && ((Argument *) linitial(arguments))->variable != NULL;
	return parse_range(parser, is_tuple ? FORMULA_MEMBER : FORMULA_ATOM, arguments);
}

static bool
at_membership(const Lexer *lexer)
{
	const Token *token = lex_peek(lexer, 0);

	if (token_is(token, "("))
		return membership_length(lexer, token->span + 1) > 0;
	if (token_is_name(token))
		return membership_length(lexer, dotted_length(lexer, 0)) > 0;
	return token_in(token, "< <-");
}

/* -------------------------------------------------------------- conditions */

static Formula *
parse_condition(Parser *parser)
{
	Lexer *lexer = parser->lexer;
	Formula *formula = make_formula(lexer, FORMULA_CONDITION, lex_peek(lexer, 0), NIL);

	if (!starts_value(lexer, 0))
		lex_unexpected(lexer,
					   lexer->in_datalog ? "an atom or a condition" : "a formula");
	parser->in_item = true;
	formula->condition = parse_predicate(parser);
	parser->in_item = false;
	return formula;
}

/* Is there a name, parentheses, and nothing that would make those an operand? */
static bool
looks_like_atom(const Parser *parser)
{
	int length = dotted_length(parser->lexer, 0);
	const Token *opening = lex_peek(parser->lexer, length);

	return length > 0 && length <= 3 && token_is(opening, "(") &&
		   !continues_condition(parser, length + opening->span + 1) &&
		   !lex_at(parser->lexer, length + opening->span + 1, "when");
}

/* Has it an argument "name: value", which no function could take? */
static bool
names_a_column(const Lexer *lexer)
{
	int opening = dotted_length(lexer, 0);
	int closing = opening + lex_peek(lexer, opening)->span;

	for (int i = opening + 1; i < closing; i += lex_peek(lexer, i)->span + 1)
		if (token_in(lex_peek(lexer, i - 1), "( ,") && lex_at(lexer, i + 1, ":"))
			return true;
	return false;
}

/* If there is no such function either, the binder will miss the relation. */
static Formula *
parse_atom_or_call(Parser *parser)
{
	int start = parser->lexer->next;
	Algebra *relation;
	Formula *call;

	if (at_relation_name(parser, 0) || names_a_column(parser->lexer))
		return parse_atom(parser);
	relation = parse_relation_name(parser);
	parser->lexer->next = start;
	call = parse_condition(parser);
	call->relation = relation;
	return call;
}

/* atomic = membership | atom | condition; sets *negation if it is "not in" */
Formula *
parse_atomic(Parser *parser, const Token **negation)
{
	*negation = NULL;
	if (at_membership(parser->lexer))
		return parse_membership(parser, negation);
	return looks_like_atom(parser) ? parse_atom_or_call(parser)
								   : parse_condition(parser);
}
