/*
 * sqlname.c
 *	  The names of types, functions and collations, which follow SQL's rules.
 *
 * SQL's type names are a small language.  We only find where one ends, and
 * PostgreSQL's own parser reads it.
 */
#include "postgres.h"

#include "lib/stringinfo.h"
#include "parser/parser.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "syntax/parser.h"

#define INTERVAL_FIELDS "year month day hour minute second"

/* The tokens in name ("." name)*, or 0 if no name stands there. */
int
dotted_length(const Lexer *lexer, int ahead)
{
	int length = token_is_name(lex_peek(lexer, ahead));

	while (length > 0 && lex_at(lexer, ahead + length, ".") &&
		   token_is_name(lex_peek(lexer, ahead + length + 1)))
		length += 2;
	return length;
}

char *
parse_sql_name(Parser *parser, const char *what)
{
	return sql_spelling(lex_name(parser->lexer, what));
}

/* dotted_name = name ("." name)* */
List *
parse_dotted_name(Parser *parser, const char *what)
{
	List *names = NIL;

	do
		names = lappend(names, makeString(parse_sql_name(parser, what)));
	while (lex_accept(parser->lexer, "."));
	return names;
}

typedef struct Piece
{
	const Lexer *lexer;
	const Token *first;
} Piece;

/* A position within the piece would be taken for one within the statement. */
static void
point_at_piece(void *arg)
{
	const Piece *piece = arg;

	errposition(0);
	query_errposition(piece->lexer->source, piece->first->location);
}

/* The parser leaves kilobytes of buffers behind, which would add up over many casts. */
static Node *
parse_as_sql(const Lexer *lexer, const char *sql, RawParseMode mode, const Token *first)
{
	Piece piece = {lexer, first};
	ErrorContextCallback callback = {error_context_stack, point_at_piece, &piece};
	MemoryContext scratch = AllocSetContextCreate(
		CurrentMemoryContext, "dsquery SQL parser", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	Node *result;

	error_context_stack = &callback;
	result = linitial(raw_parser(sql, mode));
	error_context_stack = callback.previous;
	MemoryContextSwitchTo(caller);
	result = copyObject(result);
	MemoryContextDelete(scratch);
	return result;
}

/* modifiers = "(" ... ")", unless that may be the subscript's operand */
static int
modifiers_length(const Parser *parser, int ahead)
{
	const Lexer *lexer = parser->lexer;
	const Token *token = lex_peek(lexer, ahead);

	if (!token_is(token, "(") || token->span == 0 ||
		(lex_peek(lexer, ahead + 1)->kind != TOKEN_NUMBER && !parser->enclosed))
		return 0;
	return token->span + 1;
}

/* fields = field ["to" field] */
static int
fields_length(const Lexer *lexer, int ahead)
{
	if (!token_in(lex_peek(lexer, ahead), INTERVAL_FIELDS))
		return 0;
	return lex_at(lexer, ahead + 1, "to") ? 3 : 1;
}

/* The tokens in a type's name, without array bounds. */
int
type_length(const Parser *parser)
{
	const Lexer *lexer = parser->lexer;
	const Token *first = lex_peek(lexer, 0);
	int length = Max(dotted_length(lexer, 0), lex_match(lexer, 0, "double precision"));

	if (token_in(first, "character char bit"))
		length += lex_at(lexer, length, "varying");
	if (token_is(first, "interval"))
		length += fields_length(lexer, length);
	length += modifiers_length(parser, length);
	if (token_in(first, "time timestamp"))
		length += lex_match(lexer, length, "with time zone") +
				  lex_match(lexer, length, "without time zone");
	return length;
}

/* bounds = ("[" [digits] "]")* */
static int
bounds_length(const Lexer *lexer, int ahead)
{
	int length = 0;

	while (lex_at(lexer, ahead + length, "["))
	{
		int inside = lex_peek(lexer, ahead + length + 1)->kind == TOKEN_NUMBER;

		if (!lex_at(lexer, ahead + length + 1 + inside, "]"))
			break;
		length += 2 + inside;
	}
	return length;
}

/* "char" and "bit" are other types than char and bit, so the quotes must stay. */
static const char *
quote_always(const char *name)
{
	const char *quoted = quote_identifier(name);

	return quoted == name ? psprintf("\"%s\"", name) : quoted;
}

/* Takes so many tokens, and adds them to sql free of the oddities of pasted text. */
static void
take_as_sql(Lexer *lexer, int count, StringInfo sql)
{
	while (count-- > 0)
	{
		const Token *token = lex_next(lexer);
		const char *text = token->text;

		if (token->kind == TOKEN_STRING)
			text = quote_literal_cstr(text);
		else if (token->kind == TOKEN_QUOTED)
			text = quote_always(text);
		appendStringInfo(sql, "%s ", text);
	}
}

/*
 * A name there means its own text.  It must not stay a reference, which our walkers
 * would take for one of ours.
 */
static Node *
as_type_modifier(const Lexer *lexer, Node *modifier, const Token *first)
{
	const ColumnRef *name = (const ColumnRef *) modifier;

	if (IsA(modifier, A_Const))
		return modifier;
	if (!IsA(modifier, ColumnRef) || list_length(name->fields) != 1)
		ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
				errmsg("type modifiers must be simple constants or identifiers"),
				query_errposition(lexer->source, first->location));
	return string_constant(strVal(linitial(name->fields)), first->location);
}

static TypeName *
type_from_sql(const Lexer *lexer, const char *sql, const Token *first)
{
	TypeName *type =
		castNode(TypeName, parse_as_sql(lexer, sql, RAW_PARSE_TYPE_NAME, first));
	ListCell *lc;

	foreach(lc, type->typmods)
		lfirst(lc) = as_type_modifier(lexer, lfirst(lc), first);
	type->location = first->location;
	return type;
}

/* type = "string" | "number" | a type as in SQL */
TypeName *
parse_type(Parser *parser)
{
	Lexer *lexer = parser->lexer;
	const Token *first = lex_peek(lexer, 0);
	int length = type_length(parser);
	StringInfoData sql;
	TypeName *type;

	if (!token_is_name(first))
		lex_unexpected(lexer, "a type");
	if (length == 1 && !lexer->stored && token_in(first, "string number"))
		return SystemTypeName(token_is(lex_next(lexer), "string") ? "text" : "numeric");
	initStringInfo(&sql);
	take_as_sql(lexer, length + bounds_length(lexer, length), &sql);
	type = type_from_sql(lexer, sql.data, first);
	pfree(sql.data);
	return type;
}

Node *
make_cast(Node *value, TypeName *type, int location)
{
	TypeCast *cast = makeNode(TypeCast);

	cast->arg = value;
	cast->typeName = type;
	cast->location = location;
	return (Node *) cast;
}

/* typed_literal = type string | "interval" string fields */
Node *
parse_typed_literal(Parser *parser)
{
	Lexer *lexer = parser->lexer;
	const Token *first = lex_peek(lexer, 0);
	const Token *string;
	StringInfoData sql;
	TypeName *type;

	initStringInfo(&sql);
	take_as_sql(lexer, type_length(parser), &sql);
	string = lex_next(lexer);
	if (token_is(first, "interval"))
		take_as_sql(lexer, fields_length(lexer, 0), &sql);
	type = type_from_sql(lexer, sql.data, first);

	/* Alone, char and bit have length 1 in a cast, but any length in a literal. */
	if (token_in(first, "character char bit") && !strchr(sql.data, '('))
		type->typmods = NIL;
	pfree(sql.data);
	return make_cast(string_constant(string->text, string->location), type, -1);
}

Node *
parse_escaped_string(Parser *parser)
{
	const Token *token = lex_next(parser->lexer);
	RawStmt *raw = (RawStmt *) parse_as_sql(parser->lexer, token->text,
											RAW_PARSE_PLPGSQL_EXPR, token);
	ResTarget *target = linitial(castNode(SelectStmt, raw->stmt)->targetList);

	return string_constant(castNode(A_Const, target->val)->val.sval.sval,
						   token->location);
}
