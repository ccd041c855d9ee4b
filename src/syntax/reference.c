/*
 * reference.c
 *	  References to columns.
 *
 * PostgreSQL's analyser copies raw nodes, so all that we know of a reference
 * has to be in the fields of its ColumnRef.  They are an optional qualifier and
 * then a name, an Integer or an A_Star.  A Boolean before each name tells
 * whether it was quoted.
 */
#include "postgres.h"

#include "syntax/parser.h"

static List *
append_name(List *fields, const Identifier *name)
{
	return lappend(lappend(fields, makeBoolean(name->quoted)), makeString(name->text));
}

static Identifier *
name_at(const ColumnRef *ref, int field)
{
	Identifier *name = palloc(sizeof(Identifier));

	*name = (Identifier){strVal(list_nth(ref->fields, field + 1)),
						 boolVal(list_nth(ref->fields, field)), ref->location};
	return name;
}

/* [position], which counts from 1 */
Node *
position_reference(int position, int location)
{
	ColumnRef *ref = makeNode(ColumnRef);

	ref->fields = list_make1(makeInteger(position));
	ref->location = location;
	return (Node *) ref;
}

Reference
column_reference(const ColumnRef *ref)
{
	Node *last = llast(ref->fields);
	int count = list_length(ref->fields);

	return (Reference){
		.qualifier = count > 2 ? name_at(ref, 0) : NULL,
		.name = IsA(last, String) ? name_at(ref, count - 2) : NULL,
		.position = IsA(last, Integer) ? intVal(last) : 0,
		.location = ref->location,
	};
}

/* So that a cast of the column is named as the column is stored. */
void
respell_reference(ColumnRef *ref, const char *name)
{
	if (IsA(llast(ref->fields), String))
		llast(ref->fields) = makeString(pstrdup(name));
}

bool
is_star(const Node *value)
{
	return IsA(value, ColumnRef) && IsA(llast(((ColumnRef *) value)->fields), A_Star);
}

bool
starts_star(const Lexer *lexer)
{
	int length = dotted_length(lexer, 0);

	return lex_match(lexer, length, length > 0 ? ". *" : "*") > 0;
}

/* qualifier = name "." [name "."] */
static Identifier *
parse_qualifier(Lexer *lexer)
{
	Identifier *qualifier = lex_name(lexer, "a column");

	lex_expect(lexer, ".");
	if (token_is_name(lex_peek(lexer, 0)) && lex_at(lexer, 1, "."))
	{
		Identifier *table = lex_name(lexer, "a table name");

		qualifier->text = psprintf("%s.%s", qualifier->text, table->text);
		qualifier->quoted &= table->quoted;
		lex_next(lexer);
	}
	return qualifier;
}

/* position = "[" digits "]" */
static Node *
parse_position(Lexer *lexer)
{
	int location = lex_next(lexer)->location;
	int position;

	position = lex_integer(lexer, "a column's position");
	if (position == 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_COLUMN_REFERENCE),
				errmsg("positions of columns start at 1"),
				query_errposition(lexer->source, location));
	lex_expect(lexer, "]");
	return (Node *) makeInteger(position);
}

static ColumnRef *
parse_reference_start(Lexer *lexer)
{
	ColumnRef *ref = makeNode(ColumnRef);

	ref->location = lex_peek(lexer, 0)->location;
	if (lex_at(lexer, 1, "."))
		ref->fields = append_name(NIL, parse_qualifier(lexer));
	return ref;
}

/* bare_position = digits */
static Node *
parse_bare_position(Lexer *lexer)
{
	int location = lex_peek(lexer, 0)->location;
	int position = lex_integer(lexer, "a column's position");

	if (position == 0)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_COLUMN_REFERENCE),
			errmsg("positions of columns start at 1"),
			errdetail("In a subscript of nothing but integers, they are positions."),
			errhint("For a constant, put the number in parentheses."),
			query_errposition(lexer->source, location));
	return position_reference(position, location);
}

/* reference = [qualifier] (name | position) | bare_position */
Node *
parse_reference(Parser *parser)
{
	Lexer *lexer = parser->lexer;
	ColumnRef *ref;

	if (parser->positional)
		return parse_bare_position(lexer);
	ref = parse_reference_start(lexer);
	if (lex_at(lexer, 0, "["))
		ref->fields = lappend(ref->fields, parse_position(lexer));
	else
		ref->fields = append_name(ref->fields, lex_name(lexer, "a column"));
	return (Node *) ref;
}

/* star = [qualifier] "*" */
Node *
parse_star(Parser *parser)
{
	ColumnRef *ref = parse_reference_start(parser->lexer);

	lex_expect(parser->lexer, "*");
	ref->fields = lappend(ref->fields, makeNode(A_Star));
	return (Node *) ref;
}
