/*
 * primary.c
 *	  The operands of scalar expressions: literals, columns and bracketed forms.
 */
#include "postgres.h"

#include "common/string.h"

#include "syntax/parser.h"

typedef struct ValueWord
{
	const char *word;
	SQLValueFunctionOp op;
	bool has_precision; /* then op + 1 is the form that takes one */
} ValueWord;

static const ValueWord value_words[] = {
	{"current_date", SVFOP_CURRENT_DATE},
	{"current_time", SVFOP_CURRENT_TIME, true},
	{"current_timestamp", SVFOP_CURRENT_TIMESTAMP, true},
	{"localtime", SVFOP_LOCALTIME, true},
	{"localtimestamp", SVFOP_LOCALTIMESTAMP, true},
	{"current_role", SVFOP_CURRENT_ROLE},
	{"current_user", SVFOP_CURRENT_USER},
	{"session_user", SVFOP_SESSION_USER},
	{"current_catalog", SVFOP_CURRENT_CATALOG},
	{"current_schema", SVFOP_CURRENT_SCHEMA},
};

static A_Const *
make_constant(int location)
{
	A_Const *constant = makeNode(A_Const);

	constant->location = location;
	return constant;
}

Node *
number_constant(const char *text, int location)
{
	A_Const *constant = make_constant(location);
	char *end;
	int value;

	errno = 0;
	value = strtoint(text, &end, 10);
	if (*end == '\0' && errno == 0)
		constant->val.ival = *makeInteger(value);
	else
		constant->val.fval = *makeFloat(pstrdup(text));
	return (Node *) constant;
}

Node *
string_constant(const char *text, int location)
{
	A_Const *constant = make_constant(location);

	constant->val.sval = *makeString(pstrdup(text));
	return (Node *) constant;
}

/* parameter = "$" digits */
ParamRef *
parse_parameter(Lexer *lexer)
{
	const Token *token = lex_next(lexer);
	ParamRef *ref = makeNode(ParamRef);

	ref->number = strlen(token->text) > 9 ? PG_INT32_MAX : atoi(token->text);
	ref->location = token->location;
	return ref;
}

/* word_constant = "null" | "true" | "false" */
static Node *
parse_word_constant(Lexer *lexer)
{
	const Token *token = lex_next(lexer);
	A_Const *constant = make_constant(token->location);

	constant->isnull = token_is(token, "null");
	if (!constant->isnull)
		constant->val.boolval = *makeBoolean(token_is(token, "true"));
	return (Node *) constant;
}

static const ValueWord *
value_word_at(const Lexer *lexer)
{
	for (int i = 0; i < lengthof(value_words); i++)
		if (lex_at(lexer, 0, value_words[i].word) && !lex_match(lexer, 1, "( )"))
			return &value_words[i];
	return NULL;
}

/* value_function = value_word ["(" digits ")"] */
static Node *
parse_value_function(Lexer *lexer, const ValueWord *word)
{
	SQLValueFunction *function = makeNode(SQLValueFunction);

	function->location = lex_next(lexer)->location;
	function->op = word->op;
	function->typmod = -1;
	if (word->has_precision && lex_peek(lexer, 1)->kind == TOKEN_NUMBER &&
		lex_accept(lexer, "("))
	{
		function->op++;
		function->typmod = lex_integer(lexer, "a precision");
		lex_expect(lexer, ")");
	}
	return (Node *) function;
}

/* when = "when" scalar "then" scalar */
static CaseWhen *
parse_when(Parser *parser)
{
	CaseWhen *when = makeNode(CaseWhen);

	when->location = lex_peek(parser->lexer, 0)->location;
	lex_expect(parser->lexer, "when");
	when->expr = (Expr *) parse_enclosed(parser);
	lex_expect(parser->lexer, "then");
	when->result = (Expr *) parse_enclosed(parser);
	return when;
}

/* case = "case" [scalar] when+ ["else" scalar] "end" */
static Node *
parse_case(Parser *parser)
{
	Lexer *lexer = parser->lexer;
	CaseExpr *expr = makeNode(CaseExpr);

	expr->location = lex_next(lexer)->location;
	if (!lex_at(lexer, 0, "when"))
		expr->arg = (Expr *) parse_enclosed(parser);
	do
		expr->args = lappend(expr->args, parse_when(parser));
	while (lex_at(lexer, 0, "when"));
	if (lex_accept(lexer, "else"))
		expr->defresult = (Expr *) parse_enclosed(parser);
	lex_expect(lexer, "end");
	return (Node *) expr;
}

/* array = "[" [scalar_list | array ("," array)*] "]" */
static Node *
parse_array(Parser *parser, int location)
{
	Lexer *lexer = parser->lexer;
	A_ArrayExpr *array = makeNode(A_ArrayExpr);

	lex_descend(lexer);
	lex_expect(lexer, "[");
	array->location = location;
	if (lex_at(lexer, 0, "[") && !lexer->stored)
	{
		do
			array->elements = lappend(array->elements, parse_array(parser, location));
		while (lex_accept(lexer, ","));
	}
	else if (!lex_at(lexer, 0, "]"))
		array->elements = parse_scalar_list(parser);
	lex_expect(lexer, "]");
	lex_ascend(lexer);
	return (Node *) array;
}

/* parentheses = "(" scalar_list ")"; more than one make a row */
Node *
parse_parentheses(Parser *parser)
{
	Lexer *lexer = parser->lexer;
	int location = lex_peek(lexer, 0)->location;
	List *values;

	lex_expect(lexer, "(");
	values = parse_scalar_list(parser);
	lex_expect(lexer, ")");
	if (list_length(values) == 1)
		return linitial(values);
	return make_row(values, COERCE_IMPLICIT_CAST, location);
}

static Node *
parse_grouped(Parser *parser, const SubLink *link)
{
	return parse_parentheses(parser);
}

Node *
make_row(List *values, CoercionForm form, int location)
{
	RowExpr *row = makeNode(RowExpr);

	row->args = values;
	row->row_format = form;
	row->location = location;
	return (Node *) row;
}

static bool
starts_case(const Parser *parser)
{
	return lex_at(parser->lexer, 0, "case") && starts_value(parser->lexer, 1) &&
		   !continues_scalar(parser, 1);
}

static void
refuse_sql_subquery(const Parser *parser)
{
	const Lexer *lexer = parser->lexer;

	if (lex_at(lexer, 0, "select") && lex_at(lexer, -1, "(") &&
		(lex_at(lexer, 1, "*") || !continues_scalar(parser, 1)) &&
		!token_in(lex_peek(lexer, 1), ") , ."))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("a condition or computed column cannot hold a subquery in SQL"),
				parser->has_subqueries
					? errhint("Write it in the algebra, as in: a in (pi b (s)).")
					: 0,
				query_errposition(lexer->source, lex_peek(lexer, 0)->location));
}

/*
 * named = word_constant | value_function | case | "array" array | typed_literal |
 * distinct_call | exists | call | reference
 */
static Node *
parse_named_value(Parser *parser)
{
	Lexer *lexer = parser->lexer;
	const ValueWord *word = value_word_at(lexer);

	refuse_sql_subquery(parser);
	if (token_in(lex_peek(lexer, 0), "null true false"))
		return parse_word_constant(lexer);
	if (word)
		return parse_value_function(lexer, word);
	if (starts_case(parser))
		return parse_case(parser);
	if (lex_match(lexer, 0, "array ["))
		return parse_array(parser, lex_next(lexer)->location);
	if (lex_peek(lexer, type_length(parser))->kind == TOKEN_STRING)
		return parse_typed_literal(parser);
	if (starts_distinct_call(lexer))
		return parse_distinct_call(parser);
	if (starts_exists(parser))
		return parse_exists(parser);
	if (opens_arguments(parser, dotted_length(lexer, 0)))
		return parse_call(parser);
	return parse_reference(parser);
}

/* Anywhere else, it is likelier that a value is missing before the operand. */
static bool
at_bare_value_subquery(const Parser *parser)
{
	return parser->enclosed && starts_bare_subquery(parser, 0) &&
		   lex_peek(parser->lexer, -1)->kind == TOKEN_OPERATOR;
}

/* primary = number | string | parameter | subquery | parentheses | reference | named */
static Node *
parse_primary(Parser *parser)
{
	Lexer *lexer = parser->lexer;
	const Token *token = lex_peek(lexer, 0);

	if (parser->positional)
		return parse_reference(parser);
	if (token->kind == TOKEN_NUMBER)
		return number_constant(lex_next(lexer)->text, token->location);
	if (token->kind == TOKEN_STRING)
		return string_constant(lex_next(lexer)->text, token->location);
	if (token->kind == TOKEN_ESCAPED)
		return parse_escaped_string(parser);
	if (token->kind == TOKEN_PARAMETER)
		return (Node *) parse_parameter(lexer);
	if (token_is(token, "(") || at_bare_value_subquery(parser))
		return parse_nested(
			parser, (SubLink){.subLinkType = EXPR_SUBLINK, .location = token->location},
			parse_grouped);
	if (token_is(token, "["))
		return parse_reference(parser);
	if (!token_is_name(token))
		lex_unexpected(lexer, "a column or a value");
	return parse_named_value(parser);
}

/* index = "[" (scalar | [scalar] ":" [scalar]) "]" */
static Node *
parse_index(Parser *parser)
{
	Lexer *lexer = parser->lexer;
	A_Indices *index = makeNode(A_Indices);

	if (!token_in(lex_peek(lexer, 0), ": :-"))
		index->uidx = parse_enclosed(parser);
	if (lex_at(lexer, 0, ":-") ? lex_split(lexer) != NULL : lex_accept(lexer, ":"))
	{
		index->is_slice = true;
		index->lidx = index->uidx;
		index->uidx = lex_at(lexer, 0, "]") ? NULL : parse_enclosed(parser);
	}
	lex_expect(lexer, "]");
	return (Node *) index;
}

/* indirection = (index | "." name)* */
static Node *
parse_indirection(Parser *parser, Node *value)
{
	A_Indirection *result;
	List *steps = NIL;

	while (lex_at(parser->lexer, 0, ".") || opens_index(parser, 0))
		steps = lappend(steps,
						token_is(lex_next(parser->lexer), "[")
							? parse_index(parser)
							: (Node *) makeString(parse_sql_name(parser, "a field")));
	if (steps == NIL)
		return value;
	result = makeNode(A_Indirection);
	result->arg = value;
	result->indirection = steps;
	return (Node *) result;
}

/* postfix = primary indirection ("::" type)* */
Node *
parse_postfix(Parser *parser)
{
	Node *value = parse_indirection(parser, parse_primary(parser));

	while (lex_at(parser->lexer, 0, "::"))
	{
		int location = lex_next(parser->lexer)->location;

		value = make_cast(value, parse_type(parser), location);
	}
	return value;
}
