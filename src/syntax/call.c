/*
 * call.c
 *	  Calls of functions and aggregates, SQL's special forms, and RelaX's names.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "parser/parser.h"

#include "syntax/parser.h"

/* The analyser asks us what a ParamRef means, and no query can write this number. */
#define ROWNUM_NUMBER (-1)

typedef enum AliasKind
{
	ALIAS_FUNCTION,
	ALIAS_OPERATOR,
	ALIAS_FIELD
} AliasKind;

typedef struct FunctionAlias
{
	const char *name;
	int arguments;
	AliasKind kind;
	char *meaning;
} FunctionAlias;

/* RelaX's functions that PostgreSQL lacks or, in the case of div, means otherwise. */
static const FunctionAlias aliases[] = {
	{"ucase", 1, ALIAS_FUNCTION, "upper"},
	{"lcase", 1, ALIAS_FUNCTION, "lower"},
	{"rand", 0, ALIAS_FUNCTION, "random"},
	{"current_timestamp", 0, ALIAS_FUNCTION, "now"},
	{"sysdate", 0, ALIAS_FUNCTION, "clock_timestamp"},
	{"add", 2, ALIAS_OPERATOR, "+"},
	{"sub", 2, ALIAS_OPERATOR, "-"},
	{"mul", 2, ALIAS_OPERATOR, "*"},
	{"div", 2, ALIAS_OPERATOR, "/"},
	{"adddate", 2, ALIAS_OPERATOR, "+"},
	{"subdate", 2, ALIAS_OPERATOR, "-"},
	{"regexp", 2, ALIAS_OPERATOR, "~"},
	{"xor", 2, ALIAS_OPERATOR, "<>"},
	{"year", 1, ALIAS_FIELD, "year"},
	{"month", 1, ALIAS_FIELD, "month"},
	{"day", 1, ALIAS_FIELD, "day"},
	{"dayofmonth", 1, ALIAS_FIELD, "day"},
	{"hour", 1, ALIAS_FIELD, "hour"},
	{"minute", 1, ALIAS_FIELD, "minute"},
	{"second", 1, ALIAS_FIELD, "second"},
};

Node *
builtin_call(const char *name, List *arguments, CoercionForm form, int location)
{
	return (Node *) makeFuncCall(SystemFuncName(pstrdup(name)), arguments, form,
								 location);
}

static Node *
make_extract(const char *field, Node *value, int location)
{
	return builtin_call("extract", list_make2(string_constant(field, location), value),
						COERCE_SQL_SYNTAX, location);
}

static Node *
expand_alias(const FunctionAlias *alias, const FuncCall *call)
{
	if (alias->kind == ALIAS_FUNCTION)
		return builtin_call(alias->meaning, call->args, COERCE_EXPLICIT_CALL,
							call->location);
	if (alias->kind == ALIAS_FIELD)
		return make_extract(alias->meaning, linitial(call->args), call->location);
	return (Node *) makeSimpleA_Expr(AEXPR_OP, alias->meaning, linitial(call->args),
									 lsecond(call->args), call->location);
}

/* Is it just a name and values, with nothing that an alias would lose? */
static bool
is_plain_call(const FuncCall *call)
{
	ListCell *lc;

	foreach(lc, call->args)
		if (IsA(lfirst(lc), NamedArgExpr))
			return false;
	return list_length(call->funcname) == 1 && !call->agg_order && !call->agg_filter &&
		   !call->agg_star && !call->agg_distinct && !call->func_variadic;
}

bool
is_rownum(const Node *value)
{
	return IsA(value, ParamRef) && ((const ParamRef *) value)->number == ROWNUM_NUMBER;
}

/*
 * A stored text has no aliases, and rownum() is the only call that it leaves unquoted.
 */
static Node *
resolve_alias(FuncCall *call, const Token *name, bool stored)
{
	if (!is_plain_call(call))
		return (Node *) call;
	if (token_is(name, "rownum") && call->args == NIL)
	{
		ParamRef *number = makeNode(ParamRef);

		number->number = ROWNUM_NUMBER;
		number->location = call->location;
		return (Node *) number;
	}
	for (int i = 0; !stored && i < lengthof(aliases); i++)
		if (token_is(name, aliases[i].name) &&
			list_length(call->args) == aliases[i].arguments)
			return expand_alias(&aliases[i], call);
	return (Node *) call;
}

/* direction = ["asc" | "desc"] ["nulls" ("first" | "last")] */
void
parse_direction(Parser *parser, SortByDir *direction, SortByNulls *nulls)
{
	if (lex_accept(parser->lexer, "asc"))
		*direction = SORTBY_ASC;
	else if (lex_accept(parser->lexer, "desc"))
		*direction = SORTBY_DESC;
	if (lex_accept(parser->lexer, "nulls first"))
		*nulls = SORTBY_NULLS_FIRST;
	else if (lex_accept(parser->lexer, "nulls last"))
		*nulls = SORTBY_NULLS_LAST;
}

/* ordering = scalar ["using" operator_name] direction */
static SortBy *
parse_ordering(Parser *parser)
{
	SortBy *by = makeNode(SortBy);

	by->node = parse_enclosed(parser);
	by->location = lex_peek(parser->lexer, 0)->location;
	if (lex_accept(parser->lexer, "using"))
		by->useOp = parse_operator_name(parser);
	parse_direction(parser, &by->sortby_dir, &by->sortby_nulls);
	if (by->useOp)
		by->sortby_dir = SORTBY_USING;
	return by;
}

/* order_by = "order" "by" ordering ("," ordering)* */
static List *
parse_order_by(Parser *parser)
{
	List *orderings = NIL;

	lex_expect(parser->lexer, "order by");
	do
		orderings = lappend(orderings, parse_ordering(parser));
	while (lex_accept(parser->lexer, ","));
	return orderings;
}

/* argument = [name ("=>" | ":=")] scalar */
static Node *
parse_argument(Parser *parser)
{
	NamedArgExpr *named;

	if (!token_in(lex_peek(parser->lexer, 1), "=> :="))
		return parse_enclosed(parser);
	named = makeNode(NamedArgExpr);
	named->location = lex_peek(parser->lexer, 0)->location;
	named->name = parse_sql_name(parser, "an argument's name");
	named->argnumber = -1;
	lex_next(parser->lexer);
	named->arg = (Expr *) parse_enclosed(parser);
	return (Node *) named;
}

/* Takes a word that comes before a value, unless it is that value itself. */
static bool
accept_modifier(Parser *parser, const char *word)
{
	return starts_value(parser->lexer, 1) && lex_accept(parser->lexer, word);
}

/* arguments = "*" | [["distinct"] ["variadic"] argument ("," ...)* [order_by]] */
static void
parse_arguments(Parser *parser, FuncCall *call)
{
	Lexer *lexer = parser->lexer;

	call->agg_star = lex_accept(lexer, "*");
	if (call->agg_star || lex_at(lexer, 0, ")"))
		return;
	call->agg_distinct =
		!accept_modifier(parser, "all") && accept_modifier(parser, "distinct");
	do
	{
		call->func_variadic = accept_modifier(parser, "variadic");
		call->args = lappend(call->args, parse_argument(parser));
	} while (!call->func_variadic && lex_accept(lexer, ","));
	if (lex_at(lexer, 0, "order"))
		call->agg_order = parse_order_by(parser);
}

/* within_group = "within" "group" "(" order_by ")" */
static void
parse_within_group(Parser *parser, FuncCall *call)
{
	if (call->agg_order || call->agg_distinct || call->func_variadic)
		ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
				errmsg("cannot use \"within group\" with \"order by\", \"distinct\" or "
					   "\"variadic\""),
				query_errposition(parser->lexer->source, call->location));
	call->agg_within_group = true;
	call->agg_order = parse_order_by(parser);
	lex_expect(parser->lexer, ")");
}

/* clauses = [within_group] ["filter" "(" "where" scalar ")"] */
static void
parse_clauses(Parser *parser, FuncCall *call)
{
	Lexer *lexer = parser->lexer;

	if (lex_accept(lexer, "within group ("))
		parse_within_group(parser, call);
	if (lex_accept(lexer, "filter ( where"))
	{
		call->agg_filter = parse_enclosed(parser);
		lex_expect(lexer, ")");
	}
	if (lex_match(lexer, 0, "over ("))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("window functions are not supported"),
				errhint("Join the input with a grouping of it, or number rows with "
						"rownum()."),
				query_errposition(lexer->source, lex_peek(lexer, 0)->location));
}

/* cast = scalar "as" type */
static Node *
parse_cast(Parser *parser, const Token *name)
{
	Node *value = parse_enclosed(parser);
	bool enclosed = parser->enclosed;

	lex_expect(parser->lexer, "as");
	parser->enclosed = true;
	value = make_cast(value, parse_type(parser), name->location);
	parser->enclosed = enclosed;
	return value;
}

/* extract = (name | string) "from" scalar */
static Node *
parse_extract(Parser *parser, const Token *name)
{
	const char *field = lex_peek(parser->lexer, 0)->kind == TOKEN_STRING
							? lex_next(parser->lexer)->text
							: parse_sql_name(parser, "a field such as year");

	lex_expect(parser->lexer, "from");
	return make_extract(field, parse_enclosed(parser), name->location);
}

/* position = scalar "in" scalar */
static Node *
parse_position(Parser *parser, const Token *name)
{
	Node *part = parse_enclosed_operand(parser);

	lex_expect(parser->lexer, "in");
	return builtin_call("position", list_make2(parse_enclosed(parser), part),
						COERCE_EXPLICIT_CALL, name->location);
}

/* substring = scalar ["placing" scalar] ["from" scalar] ["for" scalar] | scalar_list */
static Node *
parse_substring(Parser *parser, const Token *name)
{
	Lexer *lexer = parser->lexer;
	List *arguments = parse_scalar_list(parser);

	if (lex_accept(lexer, "placing"))
		arguments = lappend(arguments, parse_enclosed(parser));
	if (lex_accept(lexer, "from"))
		arguments = lappend(arguments, parse_enclosed(parser));
	else if (lex_at(lexer, 0, "for"))
		arguments = lappend(arguments, number_constant("1", -1));
	if (lex_accept(lexer, "for"))
		arguments = lappend(arguments, parse_enclosed(parser));
	return builtin_call(token_is(name, "overlay") ? "overlay" : "substring", arguments,
						COERCE_EXPLICIT_CALL, name->location);
}

/* trim = ["both" | "leading" | "trailing"] [[scalar] "from"] scalar_list */
static Node *
parse_trim(Parser *parser, const Token *name)
{
	const char *function = accept_modifier(parser, "leading")	 ? "ltrim"
						   : accept_modifier(parser, "trailing") ? "rtrim"
																 : "btrim";
	List *arguments = NIL;

	accept_modifier(parser, "both");
	if (!lex_at(parser->lexer, 0, "from"))
		arguments = parse_scalar_list(parser);
	if (lex_accept(parser->lexer, "from"))
		arguments = list_concat(parse_scalar_list(parser), arguments);
	return builtin_call(function, arguments, COERCE_EXPLICIT_CALL, name->location);
}

/* coalesce = scalar_list */
static Node *
parse_coalesce(Parser *parser, const Token *name)
{
	CoalesceExpr *expr = makeNode(CoalesceExpr);

	expr->args = parse_scalar_list(parser);
	expr->location = name->location;
	return (Node *) expr;
}

/* extreme = scalar_list */
static Node *
parse_extreme(Parser *parser, const Token *name)
{
	MinMaxExpr *expr = makeNode(MinMaxExpr);

	expr->op = token_is(name, "least") ? IS_LEAST : IS_GREATEST;
	expr->args = parse_scalar_list(parser);
	expr->location = name->location;
	return (Node *) expr;
}

/* nullif = scalar "," scalar */
static Node *
parse_nullif(Parser *parser, const Token *name)
{
	Node *value = parse_enclosed(parser);

	lex_expect(parser->lexer, ",");
	return (Node *) makeSimpleA_Expr(AEXPR_NULLIF, "=", value, parse_enclosed(parser),
									 name->location);
}

/* row = [scalar_list] */
static Node *
parse_row(Parser *parser, const Token *name)
{
	return make_row(lex_at(parser->lexer, 0, ")") ? NIL : parse_scalar_list(parser),
					COERCE_EXPLICIT_CALL, name->location);
}

/* What looks like a call, but has a grammar of its own between the parentheses. */
static const struct
{
	const char *names;
	Node *(*rule)(Parser *parser, const Token *name);
} special_forms[] = {
	{"cast", parse_cast},
	{"extract", parse_extract},
	{"position", parse_position},
	{"substring overlay", parse_substring},
	{"trim", parse_trim},
	{"coalesce", parse_coalesce},
	{"greatest least", parse_extreme},
	{"nullif", parse_nullif},
	{"row", parse_row},
};

/* function_call = dotted_name "(" arguments ")" clauses */
static Node *
parse_function_call(Parser *parser)
{
	const Token *name = lex_peek(parser->lexer, 0);
	FuncCall *call = makeFuncCall(parse_dotted_name(parser, "a function"), NIL,
								  COERCE_EXPLICIT_CALL, name->location);

	lex_expect(parser->lexer, "(");
	parse_arguments(parser, call);
	lex_expect(parser->lexer, ")");
	parse_clauses(parser, call);
	return resolve_alias(call, name, parser->lexer->stored);
}

/* call = special_name "(" special_form ")" | function_call */
Node *
parse_call(Parser *parser)
{
	Lexer *lexer = parser->lexer;
	const Token *name = lex_peek(lexer, 0);

	for (int i = 0; i < lengthof(special_forms); i++)
		if (token_in(name, special_forms[i].names) && lex_at(lexer, 1, "("))
		{
			Node *value;

			lexer->next += 2;
			value = special_forms[i].rule(parser, name);
			lex_expect(lexer, ")");
			return value;
		}
	return parse_function_call(parser);
}

/* Silberschatz's count-distinct(a) */
bool
starts_distinct_call(const Lexer *lexer)
{
	return lex_match(lexer, 1, "- distinct (") && lex_touches(lexer, 1) &&
		   lex_touches(lexer, 2);
}

/* distinct_call = name "-" "distinct" "(" scalar ")" */
Node *
parse_distinct_call(Parser *parser)
{
	int location = lex_peek(parser->lexer, 0)->location;
	FuncCall *call = makeFuncCall(parse_dotted_name(parser, "an aggregate"), NIL,
								  COERCE_EXPLICIT_CALL, location);

	lex_expect(parser->lexer, "- distinct (");
	call->args = list_make1(parse_enclosed(parser));
	call->agg_distinct = true;
	lex_expect(parser->lexer, ")");
	return (Node *) call;
}

/* Otherwise "exists" is a function, or a column that ends the subscript. */
bool
starts_exists(const Parser *parser)
{
	const Lexer *lexer = parser->lexer;
	Parser as_query = *parser;

	if (!lex_at(lexer, 0, "exists") ||
		parentheses_hold(parser, 1, true) == CONTENT_SCALAR)
		return false;
	as_query.in_definition &=
		lex_peek(lexer, lex_peek(lexer, 1)->span + 2)->starts_line;
	return opens_arguments(&as_query, 1);
}

static Node *
parse_call_of_exists(Parser *parser, const SubLink *link)
{
	parser->lexer->next--;
	return parse_function_call(parser);
}

/* exists = "exists" subquery */
Node *
parse_exists(Parser *parser)
{
	SubLink link = {.subLinkType = EXISTS_SUBLINK,
					.location = lex_next(parser->lexer)->location};

	return parse_nested(parser, link, parse_call_of_exists);
}
