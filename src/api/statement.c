/*
 * statement.c
 *	  Parses a statement again, since no hook is shown its raw tree.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "parser/parser.h"
#include "plpgsql.h"
#include "utils/guc.h"

#include "api/calls.h"
#include "api/literal.h"
#include "machine/settings.h"

/* PL/pgSQL's expressions and assignments have grammars of their own. */
static RawParseMode
parse_mode(ParseState *pstate)
{
	PreParseColumnRefHook hook = callers_columnref_hook(pstate);
	ParseState sample = {0};
	void (*setup)(ParseState *, PLpgSQL_expr *);

	if (hook == NULL)
		return RAW_PARSE_DEFAULT;
	setup =
		load_external_function("$libdir/plpgsql", "plpgsql_parser_setup", true, NULL);
	setup(&sample, NULL);
	return hook == sample.p_pre_columnref_hook
			   ? ((PLpgSQL_expr *) pstate->p_ref_hook_state)->parseMode
			   : RAW_PARSE_DEFAULT;
}

/* NIL for a syntax error.  Its notices have been sent once already. */
static List *
parse_with(const char *source, RawParseMode mode, bool conforming_strings)
{
	MemoryContext context = CurrentMemoryContext;
	List *volatile statements = NIL;
	int level = NewGUCNestLevel();

	fix_setting("standard_conforming_strings", conforming_strings ? "on" : "off");
	fix_setting("client_min_messages", "error");
	PG_TRY();
	{
		statements = raw_parser(source, mode);
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(context);
		if (geterrcode() == ERRCODE_QUERY_CANCELED)
			PG_RE_THROW();
		FlushErrorState();
	}
	PG_END_TRY();
	AtEOXact_GUC(true, level);
	return statements;
}

static bool
has_call_at(Node *node, int *location)
{
	if (node == NULL)
		return false;
	if (IsA(node, FuncCall) && ((FuncCall *) node)->location == *location)
		return true;
	return raw_expression_tree_walker(node, has_call_at, location);
}

static Node *
view_around(const List *elements, int location)
{
	ListCell *lc;

	foreach(lc, elements)
		if (IsA(lfirst(lc), ViewStmt) &&
			has_call_at(lfirst_node(ViewStmt, lc)->query, &location))
			return lfirst(lc);
	return NULL;
}

/* These commands have their query analysed on its own, when they run. */
static Node *
analysed_part(Node *statement, int location, bool *is_view)
{
	if (statement && IsA(statement, CreateSchemaStmt))
		statement = view_around(((CreateSchemaStmt *) statement)->schemaElts, location);
	switch (statement ? nodeTag(statement) : T_Invalid)
	{
		case T_ViewStmt:
			*is_view = true;
			return ((ViewStmt *) statement)->query;
		case T_CopyStmt:
			return ((CopyStmt *) statement)->query;
		case T_PrepareStmt:
			return ((PrepareStmt *) statement)->query;
		default:
			return statement;
	}
}

/* These are analysed with their query.  NULL for a statement that we do not know. */
static Node *
query_part(Node *statement, bool *is_view)
{
	switch (statement ? nodeTag(statement) : T_Invalid)
	{
		case T_ExplainStmt:
			return query_part(((ExplainStmt *) statement)->query, is_view);
		case T_DeclareCursorStmt:
			return ((DeclareCursorStmt *) statement)->query;
		case T_CreateTableAsStmt:
			*is_view = ((CreateTableAsStmt *) statement)->objtype == OBJECT_MATVIEW;
			return query_part(((CreateTableAsStmt *) statement)->query, is_view);
		case T_SelectStmt:
		case T_InsertStmt:
		case T_UpdateStmt:
		case T_DeleteStmt:
		case T_MergeStmt:
		case T_PLAssignStmt:
			return statement;
		default:
			return NULL;
	}
}

static RawStatement
statement_around(const List *statements, int location)
{
	RawStatement found = {NULL};
	Node *statement = NULL;
	ListCell *lc;

	foreach(lc, statements)
		if (lfirst_node(RawStmt, lc)->stmt_location <= location)
			statement = lfirst_node(RawStmt, lc)->stmt;
	found.analysed = analysed_part(statement, location, &found.is_view);
	found.query = query_part(found.analysed, &found.is_view);
	return has_call_at(found.query, &location) ? found : (RawStatement){NULL};
}

/* ------------------------------------------------- backslashes in literals */

static bool
collect_constants(Node *node, List **constants)
{
	if (node == NULL)
		return false;
	if (IsA(node, Const) && !((Const *) node)->constisnull &&
		((Const *) node)->location >= 0)
		*constants = lappend(*constants, node);
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, collect_constants, constants, 0);
	return expression_tree_walker(node, collect_constants, constants);
}

static bool
collect_strings(Node *node, List **strings)
{
	if (node == NULL)
		return false;
	if (IsA(node, A_Const) && !((A_Const *) node)->isnull &&
		IsA(&((A_Const *) node)->val, String))
		*strings = lappend(*strings, node);
	return raw_expression_tree_walker(node, collect_strings, strings);
}

static List *
strings_of(RawStatement statement)
{
	List *strings = NIL;

	collect_strings(statement.query, &strings);
	return strings;
}

/* Gives a string that has two readings the value that the first analysis had for it. */
static void
restore_value(A_Const *string, const List *constants)
{
	ListCell *lc;

	foreach(lc, constants)
	{
		const Const *constant = lfirst(lc);

		if (constant->location != string->location)
			continue;
		string->val.sval.sval = datum_text(constant->consttype, constant->constvalue);
		return;
	}
}

static void
restore_strings(const List *strings, const List *other_readings, const Query *first)
{
	List *constants = NIL;
	ListCell *string, *other;

	collect_constants(innermost_query(first), &constants);
	forboth(string, strings, other, other_readings)
		if (!equal(lfirst(string), lfirst(other)))
			restore_value(lfirst(string), constants);
}

/* A message may have thousands of statements.  Blanks keep this one's locations. */
static const char *
own_text(const char *source, const Query *query)
{
	int start = query ? query->stmt_location : -1;
	char *text;

	if (start < 0)
		return source;
	text = query->stmt_len > 0 ? pnstrdup(source, start + query->stmt_len)
							   : pstrdup(source);
	return memset(text, ' ', start);
}

/*
 * standard_conforming_strings may have changed since the text was first parsed, which
 * matters if it has a backslash.  first is what became of it then, or NULL if no
 * string's value is of interest.
 */
RawStatement
parse_statement_again(ParseState *pstate, const Query *first, int location)
{
	const char *source = own_text(pstate->p_sourcetext, first);
	RawParseMode mode = parse_mode(pstate);
	RawStatement now = statement_around(
		parse_with(source, mode, standard_conforming_strings), location);
	RawStatement other;

	if (strchr(source, '\\') == NULL)
		return now;
	other = statement_around(parse_with(source, mode, !standard_conforming_strings),
							 location);
	if (now.query == NULL)
		return other;
	if (first && other.query)
		restore_strings(strings_of(now), strings_of(other), first);
	return now;
}
