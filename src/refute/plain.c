/*
 * plain.c
 *	  Proposes plain values in place of the odd ones that the search happened upon.
 *
 * A reader takes each odd value for a part of the explanation.
 */
#include "postgres.h"

#include "refute/invent.h"

static bool
holds(const Row *row, const Attribute *attribute, const char *text)
{
	return !row->nulls[attribute->position] &&
		   strcmp(
			   value_as_text(attribute->column->type, row->values[attribute->position]),
			   text) == 0;
}

/* The row's attributes that are peers of that one, and have the value. */
static List *
peers_holding(const Row *row, const Attribute *attribute, const char *text)
{
	List *peers = NIL;
	ListCell *lc;

	foreach(lc, row->table->attributes)
		if (bms_is_member(((Attribute *) lfirst(lc))->id, attribute->peers) &&
			holds(row, lfirst(lc), text))
			peers = lappend(peers, lfirst(lc));
	return peers;
}

static bool
is_in_use(const List *rows, const Attribute *attribute, const char *text)
{
	ListCell *lc;

	foreach(lc, rows)
		if (peers_holding(lfirst(lc), attribute, text) != NIL)
			return true;
	return false;
}

/* The first of the series that is free; NULL if the row's own comes before that. */
static const NullableDatum *
plainer_value(const List *rows, const Row *row, Attribute *attribute)
{
	for (int n = 0;; n++)
	{
		const NullableDatum *value = nth_value(attribute, n);
		char *text =
			value ? value_as_text(attribute->column->type, value->value) : NULL;

		if (value == NULL || holds(row, attribute, text) || n > list_length(rows))
			return NULL;
		if (!is_in_use(rows, attribute, text))
			return value;
	}
}

List *
with_plainer_value(const List *rows, const Row *row, Attribute *attribute)
{
	const NullableDatum *value =
		row->nulls[attribute->position] ? NULL : plainer_value(rows, row, attribute);
	List *copies = NIL;
	char *old;
	ListCell *each, *lc;

	if (value == NULL)
		return NIL;
	old = value_as_text(attribute->column->type, row->values[attribute->position]);
	foreach(each, rows)
	{
		copies = lappend(copies, copy_row(lfirst(each)));
		foreach(lc, peers_holding(lfirst(each), attribute, old))
			set_value(llast(copies), lfirst(lc),
					  convert_value(attribute, value->value, lfirst(lc)));
	}
	return copies;
}
