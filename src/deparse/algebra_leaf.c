/*
 * algebra_leaf.c
 *	  The tables and inline relations of readable algebra.
 */
#include "postgres.h"

#include <ctype.h>

#include "access/relation.h"
#include "catalog/namespace.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_type.h"
#include "parser/parse_coerce.h"
#include "parser/parse_collate.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "deparse/algebra.h"
#include "deparse/casual.h"

/* ------------------------------------------------------------------ tables */

static void
check_reading(const RelTable *table)
{
	const RangeTblEntry *entry =
		table->reading ? linitial(table->reading->rtable) : NULL;

	if (entry && entry->tablesample)
		refuse_in_algebra("TABLESAMPLE");
	if (entry && !entry->inh && has_subclass(table->relid))
		refuse_in_algebra("ONLY");
}

static const char *
table_name(Relation relation)
{
	const char *name = quote_name(pstrdup(RelationGetRelationName(relation)));

	if (RelationIsVisible(RelationGetRelid(relation)))
		return name;
	return psprintf(
		"%s.%s", quote_name(get_namespace_name_or_temp(RelationGetNamespace(relation))),
		name);
}

/* The text has all of the table's columns, however few the node has. */
Phrase
table_phrase(Rel *rel)
{
	Relation relation = relation_open(as_table(rel)->relid, AccessShareLock);
	List *qualifiers =
		list_make1(makeString(pstrdup(RelationGetRelationName(relation))));
	Phrase phrase = {table_name(relation), TIGHT_ATOM};
	List *origins = NIL;
	ListCell *lc;

	for (int i = 0; i < RelationGetNumberOfAttributes(relation); i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(RelationGetDescr(relation), i);

		if (attribute->attisdropped)
			continue;
		origins = lappend_int(origins, attribute->attnum);
		phrase.captions =
			lappend(phrase.captions,
					make_caption(pstrdup(NameStr(attribute->attname)), qualifiers));
	}
	relation_close(relation, NoLock);
	check_reading(as_table(rel));
	foreach(lc, as_table(rel)->attnums)
	{
		int position = position_in(origins, lfirst_int(lc));

		if (position < 0)
			refuse_in_algebra("system columns");
		phrase.values = lappend(
			phrase.values,
			var_at(column_at(rel->columns, foreach_current_index(lc)), position));
	}
	return phrase;
}

/* -------------------------------------------------------- inline relations */

/* Some dates are infinite, or have an era. */
static bool
is_plain_cell(const Const *cell)
{
	const char *text = constant_text(cell);

	if (cell->consttype != DATEOID)
		return is_plain_literal(cell);
	return strlen(text) == strlen("2000-01-01") && isdigit((unsigned char) *text);
}

/* Can the column's cells do without quotes? */
static bool
has_plain_cells(const Rel *rel, int position)
{
	bool has_value = false;
	ListCell *lc;

	foreach(lc, as_values(rel)->rows)
	{
		const Const *cell = list_nth(lfirst(lc), position);

		if (!cell->constisnull && !is_plain_cell(cell))
			return false;
		has_value |= !cell->constisnull;
	}
	return has_value;
}

/* An inline relation knows few types, so the others are strings that get cast. */
static Expr *
cast_from_string(const Column *column, int position)
{
	Var *string =
		var_at(make_column("", TEXTOID, -1, get_typcollation(TEXTOID)), position);
	Node *value = coerce_to_target_type(NULL, (Node *) string, TEXTOID, column->type,
										column->typmod, COERCION_EXPLICIT,
										COERCE_EXPLICIT_CAST, -1);

	if (value == NULL || column->collation != get_typcollation(column->type))
		refuse_in_algebra("VALUES of this type or collation");
	assign_expr_collations(NULL, value);
	return (Expr *) value;
}

static char *
row_text(const List *row, const Bitmapset *plain)
{
	List *cells = NIL;
	ListCell *lc;

	foreach(lc, row)
	{
		const Const *cell = lfirst(lc);

		cells = lappend(cells, cell->constisnull ? "null"
							   : bms_is_member(foreach_current_index(lc), plain)
								   ? constant_text(cell)
								   : string_literal(constant_text(cell)));
	}
	return cells ? comma_list(cells) : "1";
}

/* Rows without columns need one that nobody looks at. */
static Phrase
inline_phrase(const Rel *rel)
{
	Phrase phrase = {.tightness = TIGHT_ATOM};
	List *columns = columns_named_apart(rel->columns);
	List *headings = NIL;
	Bitmapset *plain = NULL;
	StringInfo text = makeStringInfo();
	ListCell *lc;

	for (int i = 0; i < list_length(columns); i++)
	{
		const Column *column = column_at(columns, i);
		bool is_plain = has_plain_cells(rel, i);

		plain = is_plain ? bms_add_member(plain, i) : plain;
		headings = lappend(headings, psprintf("%s%s", quote_name(column->name),
											  is_plain ? "" : ":string"));
		phrase.captions = lappend(phrase.captions, make_caption(column->name, NIL));
		phrase.values =
			lappend(phrase.values, is_plain ? (Expr *) column_var(columns, i)
											: cast_from_string(column, i));
	}
	if (columns == NIL)
		phrase.captions = list_make1(make_caption("one", NIL));
	appendStringInfo(text, "{ %s", columns ? comma_list(headings) : "one");
	foreach(lc, as_values(rel)->rows)
		appendStringInfo(text, "\n  %s", row_text(lfirst(lc), plain));
	phrase.text = psprintf("%s }", text->data);
	return phrase;
}

Phrase
values_phrase(Author *author, Rel *rel)
{
	List *rows = as_values(rel)->rows;

	if (rows == NIL)
		return (Phrase){"{}", TIGHT_ATOM, .values = null_values(rel->columns)};
	if (list_length(rows) == 1)
		return (Phrase){"{()}", TIGHT_ATOM, .values = linitial(rows)};
	note_removal(author, rel);
	return inline_phrase(rel);
}
