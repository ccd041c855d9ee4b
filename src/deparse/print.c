/*
 * print.c
 *	  What the printers of the typed tree have in common.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"

#include "deparse/print.h"

/* Leaves room in a name for a suffix. */
#define MAX_STEM (NAMEDATALEN - 12)

/* The n of stem_n, or 0 for a name of another form. */
static int
suffix_number(const char *name, const char *stem)
{
	size_t length = strlen(stem);
	const char *digits;

	if (strncmp(name, stem, length) != 0 || name[length] != '_')
		return 0;
	digits = name + length + 1;
	return strlen(digits) < 9 ? (int) strtol(digits, NULL, 10) : 0;
}

char *
claim_name(List **taken, const char *wish)
{
	char *stem = pnstrdup(wish, pg_mbcliplen(wish, (int) strlen(wish), MAX_STEM));
	String *name = makeString(pstrdup(wish));
	int number = 1;
	ListCell *lc;

	foreach(lc, *taken)
		number = Max(number, suffix_number(strVal(lfirst(lc)), stem));
	while (list_member(*taken, name))
		name->sval = psprintf("%s_%d", stem, ++number);
	*taken = lappend(*taken, name);
	return name->sval;
}

List *
bare_names(const List *columns)
{
	List *names = NIL;
	ListCell *lc;

	foreach(lc, columns)
		names = lappend(names, ((Column *) lfirst(lc))->name);
	return names;
}

const char *
name_at(const List *columns, int position)
{
	return quote_identifier(column_at(columns, position)->name);
}

char *
name_list(const List *columns)
{
	StringInfoData list;

	initStringInfo(&list);
	for (int i = 0; i < list_length(columns); i++)
		appendStringInfo(&list, "%s%s", i > 0 ? ", " : "", name_at(columns, i));
	return list.data;
}

char *
value_text(const Expr *expr, const List *columns, const List *qualifiers)
{
	Node *node = (Node *) expr;
	char *text = expr_text(expr, columns, qualifiers);

	if (strip_implicit_coercions(node) == node)
		return text;
	return psprintf("(%s)::%s", text,
					format_type_with_typemod(exprType(node), exprTypmod(node)));
}

bool
is_just_a_table(const Rel *rel)
{
	while (rel->kind == REL_RENAME ||
		   (rel->kind == REL_PROJECT && are_all_vars(as_project(rel)->targets)))
		rel = only_input(rel);
	return rel->kind == REL_TABLE;
}
