/*
 * scalar.c
 *	  The operators of conditions and values, by precedence climbing.
 *
 * The nodes are those that PostgreSQL's grammar makes of the same expression.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"

#include "syntax/scalar.h"

static bool
is_sql_operator(const Lexer *lexer, const Token *token)
{
	/* An arrow that is drawn, or named as in LaTeX, is never anything else. */
	return token->kind == TOKEN_OPERATOR &&
		   (!token_in(token, "<- ->") ||
			lexer->source[token->location] == *token->text);
}

bool
starts_value(const Lexer *lexer, int ahead)
{
	const Token *token = lex_peek(lexer, ahead);

	if (token->kind == TOKEN_SYMBOL || token->kind == TOKEN_OPERATOR)
		return token_in(token, "( [ not ! !! - + ~ @ |/ ||/ @-@ @@ # ?- ?|");

	/* In a stored text it is a table, unless parentheses have a part's arguments. */
	return token->kind == TOKEN_PARAMETER ? !lexer->stored : token->kind != TOKEN_END;
}

static Power
operator_power(const Parser *parser, int ahead)
{
	const Token *token = lex_peek(parser->lexer, ahead);

	if (parser->in_formula && parser->in_item && token_in(token, "-> => |"))
		return POWER_NONE;
	if (token_in(token, "= <> != < <= > >= <-"))
		return POWER_COMPARE;
	if (token_in(token, "+ -"))
		return POWER_ADD;
	if (token_in(token, "* / %"))
		return POWER_MULTIPLY;
	if (token_in(token, "! !!") || (token_is(token, "->") && parser->in_item &&
									token_is_name(lex_peek(parser->lexer, ahead + 1))))
		return POWER_NONE;
	return token_is(token, "^") ? POWER_RAISE : POWER_OTHER;
}

/* How tightly the token binds, after a complete value. */
static Power
infix_power(const Parser *parser, int ahead)
{
	const Lexer *lexer = parser->lexer;
	const Token *token = lex_peek(lexer, ahead);

	if (is_sql_operator(lexer, token))
		return operator_power(parser, ahead);
	if (token_in(token, "and or xor"))
		return token_is(token, "and")  ? POWER_AND
			   : token_is(token, "or") ? POWER_OR
									   : POWER_XOR;
	if (starts_word_test(parser, ahead))
		return POWER_COMPARE;
	if (token_in(token, "\\times \\div") &&
		((parser->enclosed && ahead == 0) ||
		 lex_peek(lexer, ahead + 1)->kind == TOKEN_NUMBER))
		return POWER_MULTIPLY;
	if (lex_match(lexer, ahead, "operator ("))
		return POWER_OTHER;
	if (lex_match(lexer, ahead, "at time zone"))
		return POWER_ZONE;
	if (token_is(token, "collate") && token_is_name(lex_peek(lexer, ahead + 1)))
		return POWER_COLLATE;
	return POWER_NONE;
}

bool
continues_scalar(const Parser *parser, int ahead)
{
	return infix_power(parser, ahead) != POWER_NONE;
}

/* operator_name = operator | "operator" "(" (name ".")* operator ")" */
List *
parse_operator_name(Parser *parser)
{
	Lexer *lexer = parser->lexer;
	bool wrapped = lex_accept(lexer, "operator (");
	List *name = NIL;
	const Token *token;

	for (; wrapped && lex_at(lexer, 1, "."); lex_next(lexer))
		name = lappend(name, makeString(parse_sql_name(parser, "a schema name")));
	if (!is_sql_operator(lexer, lex_peek(lexer, 0)))
		lex_unexpected(lexer, "an operator");
	token = lex_at(lexer, 0, "<-") && !wrapped ? lex_split(lexer) : lex_next(lexer);
	name = lappend(name, makeString(token_is(token, "!=") ? "<>" : token->text));
	while (wrapped && lex_peek(lexer, 0)->kind == TOKEN_OPERATOR)
		strVal(llast(name)) =
			psprintf("%.*s%s", NAMEDATALEN, strVal(llast(name)), lex_next(lexer)->text);
	if (wrapped)
		lex_expect(lexer, ")");
	return name;
}

Node *
make_raw_not(Node *value, int location)
{
	return (Node *) makeBoolExpr(NOT_EXPR, list_make1(value), location);
}

Node *
make_raw_null_test(Node *value, bool negated, int location)
{
	NullTest *test = makeNode(NullTest);

	test->arg = (Expr *) value;
	test->nulltesttype = negated ? IS_NOT_NULL : IS_NULL;
	test->location = location;
	return (Node *) test;
}

/* As in SQL, the sign is part of a number, so -2147483648 is an integer. */
static Node *
make_negative(Node *value, int location)
{
	const A_Const *constant = (A_Const *) value;

	if (IsA(value, A_Const) && !constant->isnull && IsA(&constant->val, Integer))
		return number_constant(psprintf("%ld", -(long) constant->val.ival.ival),
							   location);
	if (IsA(value, A_Const) && !constant->isnull && IsA(&constant->val, Float) &&
		constant->val.fval.fval[0] != '-')
		return number_constant(psprintf("-%s", constant->val.fval.fval), location);
	return (Node *) makeSimpleA_Expr(AEXPR_OP, "-", NULL, value, location);
}

/* unary = ("not" | "!" | operator_name) binary | postfix */
static Node *
parse_unary(Parser *parser)
{
	Lexer *lexer = parser->lexer;
	const Token *token = lex_peek(lexer, 0);
	int location = token->location;
	Power power = token_is(token, "+") ? POWER_SIGN : POWER_OTHER + 1;
	List *name;

	if (token_is(token, "!!") && !lexer->stored && lex_split(lexer))
		return make_raw_not(parse_binary(parser, POWER_NOT), location);
	if (lex_accept(lexer, "not") || lex_accept(lexer, "!"))
		return make_raw_not(parse_binary(parser, POWER_NOT), location);
	if (lex_accept(lexer, "-"))
		return make_negative(parse_binary(parser, POWER_SIGN), location);
	if (!(token->kind == TOKEN_OPERATOR && starts_value(lexer, 0)) &&
		!lex_match(lexer, 0, "operator ("))
		return parse_postfix(parser);
	name = parse_operator_name(parser);
	return (Node *) makeA_Expr(AEXPR_OP, name, NULL, parse_binary(parser, power),
							   location);
}

/* logical = binary ("and" | "or") binary; a chain is one node */
static Node *
parse_logical(Parser *parser, Node *left, Power power)
{
	int location = lex_next(parser->lexer)->location;
	BoolExprType type = power == POWER_AND ? AND_EXPR : OR_EXPR;
	Node *right = parse_binary(parser, power + 1);
	BoolExpr *chain = (BoolExpr *) left;

	if (!IsA(left, BoolExpr) || chain->boolop != type)
		return (Node *) makeBoolExpr(type, list_make2(left, right), location);
	chain->args = lappend(chain->args, right);
	return left;
}

static bool
is_null_literal(const Node *value)
{
	return IsA(value, A_Const) && ((const A_Const *) value)->isnull;
}

static Node *
parse_quantified_array(Parser *parser, const SubLink *link)
{
	return (Node *) makeA_Expr(
		link->subLinkType == ALL_SUBLINK ? AEXPR_OP_ALL : AEXPR_OP_ANY, link->operName,
		link->testexpr, parse_parentheses(parser), link->location);
}

/* right_operand = ("any" | "some" | "all") (subquery | "(" scalar ")") | binary */
Node *
parse_right_operand(Parser *parser, List *name, Node *left, Power power, int location)
{
	Lexer *lexer = parser->lexer;
	SubLink link = {.testexpr = left, .operName = name, .location = location};

	if (!token_in(lex_peek(lexer, 0), "any some all") || !lex_at(lexer, 1, "("))
		return (Node *) makeA_Expr(AEXPR_OP, name, left,
								   parse_binary(parser, power + 1), location);
	link.subLinkType = token_is(lex_next(lexer), "all") ? ALL_SUBLINK : ANY_SUBLINK;
	return parse_nested(parser, link, parse_quantified_array);
}

static bool
is_plain_operation(const Node *node)
{
	return IsA(node, A_Expr) && ((const A_Expr *) node)->kind == AEXPR_OP;
}

/* format('%L') and drivers write NULL for a missing value, and mean SQL's by it. */
static void
refuse_capital_null(const Lexer *lexer, const Node *value, bool negated)
{
	int location = is_null_literal(value) ? ((const A_Const *) value)->location : -1;

	if (location >= 0 && !lexer->stored &&
		strncmp(lexer->source + location, "NULL", 4) == 0)
		ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
				errmsg("comparison with NULL is ambiguous"),
				errdetail("In SQL, \"%s NULL\" holds for no row. In RelaX, it means "
						  "\"is %snull\".",
						  negated ? "<>" : "=", negated ? "not " : ""),
				errhint("Write \"is %snull\" for RelaX's meaning. For SQL's, cast the "
						"value, as in NULL::text.",
						negated ? "not " : ""),
				query_errposition(lexer->source, location));
}

/* operation = operator_name right_operand; RelaX's "= null" is "is null" */
static Node *
parse_operation(Parser *parser, Node *left, Power power)
{
	const Token *token = lex_peek(parser->lexer, 0);
	int location = token->location;
	bool is_equality = token_in(token, "= <> !=") && !parser->in_formula;
	List *name = parse_operator_name(parser);
	A_Expr *expr = (A_Expr *) parse_right_operand(parser, name, left, power, location);

	if (!is_equality || !is_plain_operation((Node *) expr) ||
		!(is_null_literal(left) || is_null_literal(expr->rexpr)))
		return (Node *) expr;
	refuse_capital_null(parser->lexer, left, !token_is(token, "="));
	refuse_capital_null(parser->lexer, expr->rexpr, !token_is(token, "="));
	return make_raw_null_test(is_null_literal(left) ? expr->rexpr : left,
							  !token_is(token, "="), location);
}

/* collate = "collate" dotted_name */
static Node *
parse_collate(Parser *parser, Node *left)
{
	CollateClause *clause = makeNode(CollateClause);

	clause->location = lex_next(parser->lexer)->location;
	clause->arg = left;
	clause->collname = parse_dotted_name(parser, "a collation");
	return (Node *) clause;
}

/*
 * infix = logical | "xor" binary | "at" "time" "zone" binary | collate | word_test |
 * operation
 */
static Node *
parse_infix(Parser *parser, Node *left, Power power)
{
	Lexer *lexer = parser->lexer;
	int location = lex_peek(lexer, 0)->location;

	if (power == POWER_AND || power == POWER_OR)
		return parse_logical(parser, left, power);
	if (lex_accept(lexer, "xor"))
		return (Node *) makeSimpleA_Expr(AEXPR_OP, "<>", left,
										 parse_binary(parser, power + 1), location);
	if (lex_accept(lexer, "at time zone"))
		return builtin_call("timezone",
							list_make2(parse_binary(parser, power + 1), left),
							COERCE_SQL_SYNTAX, location);
	if (token_in(lex_peek(lexer, 0), "\\times \\div"))
	{
		char *name = token_is(lex_next(lexer), "\\times") ? "*" : "/";

		return (Node *) makeSimpleA_Expr(AEXPR_OP, name, left,
										 parse_binary(parser, power + 1), location);
	}
	if (power == POWER_COLLATE)
		return parse_collate(parser, left);
	if (starts_word_test(parser, 0))
		return parse_word_test(parser, left);
	return parse_operation(parser, left, power);
}

/*
 * The analyser copies the operands of "between", and the left one of "in" for
 * each value that is no constant.  Nested, that would take exponential room.
 */
static void
charge_copies(Parser *parser, const Node *value, int64 left_size, int64 size)
{
	const A_Expr *expr = (const A_Expr *) value;

	if (!IsA(value, A_Expr))
		return;
	if (expr->kind == AEXPR_IN)
		parser->repeated += left_size * (list_length((List *) expr->rexpr) - 1);
	else if (expr->kind == AEXPR_BETWEEN || expr->kind == AEXPR_NOT_BETWEEN)
		parser->repeated += left_size;
	else if (expr->kind == AEXPR_BETWEEN_SYM || expr->kind == AEXPR_NOT_BETWEEN_SYM)
		parser->repeated += 3 * size;
	if (parser->repeated > MAX_QUERY_BYTES)
		ereport(ERROR, errcode(ERRCODE_STATEMENT_TOO_COMPLEX),
				errmsg("query repeats too much through \"between\" and \"in\""),
				errhint("Compute the tested value in a projection first."),
				query_errposition(parser->lexer->source, expr->location));
}

/* The tokens so far, with each copy counted. */
int64
size_so_far(const Parser *parser)
{
	return parser->lexer->next + parser->repeated;
}

/* What looks like a comment could also be part of this scalar. */
static void
refuse_doubtful_comment(const Lexer *lexer)
{
	const char *comment = lex_peek(lexer, 0)->doubtful_comment;

	if (comment)
		ereport(
			ERROR, errcode(ERRCODE_SYNTAX_ERROR),
			errmsg("\"%s\" is ambiguous here", *comment == '%' ? "%" : "--"),
			errdetail("It could start a comment, or be %s.",
					  *comment == '%' ? "the remainder" : "two minus signs"),
			errhint("Start a comment with \"-- \", or put what follows the last sign "
					"in parentheses."),
			query_errposition(lexer->source, comment - lexer->source));
}

static bool
has_subquery(Node *raw, void *context)
{
	return raw != NULL &&
		   (IsA(raw, SubLink) || raw_expression_tree_walker(raw, has_subquery, NULL));
}

/* '<' for "<" and "<=", '>' for ">" and ">=", and otherwise 0. */
static char
direction_at(const Lexer *lexer)
{
	const Token *token = lex_peek(lexer, 0);

	return token_in(token, "< <= > >=") && !lexer->stored ? token->text[0] : 0;
}

/* The value that a chain of comparisons compares twice. */
static Node *
repeat_value(Parser *parser, Node *value, int64 size)
{
	int location = lex_peek(parser->lexer, 0)->location;

	parser->repeated += size;
	if (parser->repeated > MAX_QUERY_BYTES)
		ereport(ERROR, errcode(ERRCODE_STATEMENT_TOO_COMPLEX),
				errmsg("query repeats too much through chains of comparisons"),
				query_errposition(parser->lexer->source, location));
	if (has_subquery(value, NULL))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("a subquery cannot stand between two comparisons"),
				errhint("Write \"between\", or two conditions."),
				query_errposition(parser->lexer->source, location));
	return copyObject(value);
}

/* chain = binary (("<" | "<=") binary)+, or the same with ">"; as in mathematics */
static Node *
parse_chain(Parser *parser, Node *left)
{
	char direction = direction_at(parser->lexer);
	int location = lex_peek(parser->lexer, 0)->location;
	List *links = NIL;

	for (;;)
	{
		int64 start = size_so_far(parser);
		Node *link = parse_operation(parser, left, POWER_COMPARE);

		links = lappend(links, link);
		if (direction_at(parser->lexer) != direction || !is_plain_operation(link))
			break;
		left =
			repeat_value(parser, ((A_Expr *) link)->rexpr, size_so_far(parser) - start);
	}
	return list_length(links) == 1 ? linitial(links)
								   : (Node *) makeBoolExpr(AND_EXPR, links, location);
}

/* binary = unary (chain | infix)*, with no operator looser than least */
Node *
parse_binary(Parser *parser, Power least)
{
	int64 start = size_so_far(parser);
	Node *value;
	Power power;

	lex_descend(parser->lexer);
	refuse_doubtful_comment(parser->lexer);
	value = parse_unary(parser);
	refuse_doubtful_comment(parser->lexer);
	while ((power = infix_power(parser, 0)) >= least)
	{
		int64 left_size = size_so_far(parser) - start;

		value = direction_at(parser->lexer) ? parse_chain(parser, value)
											: parse_infix(parser, value, power);
		charge_copies(parser, value, left_size, size_so_far(parser) - start);
	}
	lex_ascend(parser->lexer);
	return value;
}

Node *
parse_scalar(Parser *parser)
{
	return parse_binary(parser, POWER_OR);
}

/* A scalar that ends at "and" and "or", which a formula has for itself. */
Node *
parse_predicate(Parser *parser)
{
	return parse_binary(parser, POWER_COMPARE);
}

/* A value with its sign and casts, but no infix operator. */
Node *
parse_signed(Parser *parser)
{
	return parse_binary(parser, POWER_SIGN);
}

static Node *
parse_within_brackets(Parser *parser, Power least)
{
	bool enclosed = parser->enclosed;
	bool in_item = parser->in_item;
	Node *value;

	parser->enclosed = true;
	parser->in_item = false;
	value = parse_binary(parser, least);
	parser->enclosed = enclosed;
	parser->in_item = in_item;
	return value;
}

/* A scalar that a bracket or a keyword will end. */
Node *
parse_enclosed(Parser *parser)
{
	return parse_within_brackets(parser, POWER_OR);
}

/* The same without comparisons, so that "in" can end it. */
Node *
parse_enclosed_operand(Parser *parser)
{
	return parse_within_brackets(parser, POWER_OTHER);
}

/* scalar_list = scalar ("," scalar)* */
List *
parse_scalar_list(Parser *parser)
{
	List *values = NIL;

	do
		values = lappend(values, parse_enclosed(parser));
	while (lex_accept(parser->lexer, ","));
	return values;
}
