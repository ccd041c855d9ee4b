/*
 * inline.c
 *	  RelaX's inline relations: a header line and a row on each further line.
 *
 * A bare cell such as 2024-05-01 or a.b-c is several tokens that touch.
 */
#include "postgres.h"

#include <ctype.h>

#include "lib/stringinfo.h"

#include "syntax/parser.h"

static const char *const kind_names[] = {
	[CELL_NUMBER] = "number",
	[CELL_STRING] = "string",
	[CELL_DATE] = "date",
	[CELL_BOOLEAN] = "boolean",
};

static bool
is_number(const char *text)
{
	const char *digits = text + (*text == '-');
	const char *point = strchr(digits, '.');

	return digits[strspn(digits, "0123456789.")] == '\0' &&
		   strpbrk(digits, "0123456789") && point == strrchr(digits, '.');
}

static bool
is_date(const char *text)
{
	const char *shape = "0000-00-00";

	for (; *text && *shape; text++, shape++)
		if (*shape == '0' ? !isdigit((unsigned char) *text) : *text != *shape)
			return false;
	return *text == *shape;
}

static CellKind
bare_cell_kind(const char *text)
{
	if (pg_strcasecmp(text, "null") == 0)
		return CELL_NULL;
	if (pg_strcasecmp(text, "true") == 0 || pg_strcasecmp(text, "false") == 0)
		return CELL_BOOLEAN;
	return is_number(text) ? CELL_NUMBER : is_date(text) ? CELL_DATE : CELL_STRING;
}

static bool
is_bare_part(const Token *token)
{
	return token->kind == TOKEN_WORD || token->kind == TOKEN_NUMBER ||
		   token_in(token, "- .");
}

/* bare = (word | number | "-" | ".")+, with nothing in between */
static char *
parse_bare(Lexer *lexer)
{
	StringInfoData text;
	char *copy;

	if (!is_bare_part(lex_peek(lexer, 0)))
		lex_unexpected(lexer, "a value or \"}\"");
	initStringInfo(&text);
	do
		appendStringInfoString(&text, lex_next(lexer)->text);
	while (lex_touches(lexer, 0) && is_bare_part(lex_peek(lexer, 0)));

	/* repalloc() would leave each cell the buffer's whole kilobyte. */
	copy = pstrdup(text.data);
	pfree(text.data);
	return copy;
}

/* cell = string | quoted | bare */
static Cell *
parse_cell(Lexer *lexer)
{
	const Token *token = lex_peek(lexer, 0);
	Cell *cell = palloc(sizeof(Cell));

	*cell = (Cell){CELL_STRING, token->text, token->location};
	if (token->kind == TOKEN_STRING || token->kind == TOKEN_QUOTED)
		lex_next(lexer);
	else
	{
		cell->text = parse_bare(lexer);
		cell->kind = bare_cell_kind(cell->text);
	}
	return cell;
}

/* type = "number" | "string" | "date" | "boolean" */
static CellKind
parse_cell_kind(Lexer *lexer)
{
	for (CellKind kind = CELL_NUMBER; kind <= CELL_BOOLEAN; kind++)
		if (lex_accept(lexer, kind_names[kind]))
			return kind;
	lex_unexpected(lexer, "number, string, date or boolean");
}

/* heading = [name "."] name [":" type] */
static Heading *
parse_heading(Lexer *lexer)
{
	Heading *heading = palloc0(sizeof(Heading));

	heading->name = lex_name(lexer, "a column name");
	if (lex_accept(lexer, "."))
	{
		heading->qualifier = heading->name;
		heading->name = lex_name(lexer, "a column name");
	}
	if (lex_accept(lexer, ":"))
		heading->kind = parse_cell_kind(lexer);
	return heading;
}

/* Takes the separator after a cell, if any, and tells whether the line goes on. */
static bool
line_continues(Lexer *lexer)
{
	const Token *token = lex_peek(lexer, 0);

	if (token_in(token, ", ;") && !token->starts_line)
		lex_next(lexer);
	token = lex_peek(lexer, 0);
	return !token->starts_line && !token_is(token, "}");
}

static void
add_cell(const Lexer *lexer, Heading *heading, Cell *cell)
{
	bool fits;

	if (heading->kind == CELL_NULL)
		heading->kind = cell->kind;
	fits = cell->kind == CELL_NULL || cell->kind == heading->kind ||
		   heading->kind == CELL_STRING || heading->kind == bare_cell_kind(cell->text);
	if (!fits)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("\"%s\" is not a %s, as column \"%s\" needs", cell->text,
					   kind_names[heading->kind], heading->name->text),
				errhint("A column's type can be given in the header, as in %s:string.",
						heading->name->text),
				query_errposition(lexer->source, cell->location));
	heading->cells = lappend(heading->cells, cell);
}

/* row = cell ([separator] cell)*, on one line */
static void
parse_row(Lexer *lexer, List *headings)
{
	int location = lex_peek(lexer, 0)->location;
	List *cells = NIL;
	ListCell *heading, *cell;

	do
		cells = lappend(cells, parse_cell(lexer));
	while (line_continues(lexer));
	if (list_length(cells) != list_length(headings))
		ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
				errmsg("row has %d values, but the inline relation has %d columns",
					   list_length(cells), list_length(headings)),
				errhint("Each row stands on a line of its own. Quote a string that "
						"has spaces, and write null for a missing value."),
				query_errposition(lexer->source, location));
	forboth(heading, headings, cell, cells)
		add_cell(lexer, lfirst(heading), lfirst(cell));
	list_free(cells);
}

static void
check_typed(const Lexer *lexer, const Heading *heading)
{
	if (heading->kind == CELL_NULL)
		ereport(ERROR, errcode(ERRCODE_INDETERMINATE_DATATYPE),
				errmsg("column \"%s\" has no value that tells its type",
					   heading->name->text),
				errhint("Give the type in the header, as in %s:number. Rows start on "
						"the next line.",
						heading->name->text),
				query_errposition(lexer->source, heading->name->location));
}

/* inline_relation = "{" ["(" ")" | heading ([separator] heading)* row*] "}" */
void
parse_inline(Parser *parser, Algebra *term)
{
	Lexer *lexer = parser->lexer;
	ListCell *lc;

	term->number = lex_accept(lexer, "{ ( ) }");
	if (term->number > 0 || lex_accept(lexer, "{ }"))
		return;
	lex_expect(lexer, "{");
	do
		term->headings = lappend(term->headings, parse_heading(lexer));
	while (line_continues(lexer));
	for (; !lex_accept(lexer, "}"); term->number++)
		parse_row(lexer, term->headings);
	foreach(lc, term->headings)
		check_typed(lexer, lfirst(lc));
}
