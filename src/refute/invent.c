/*
 * invent.c
 *	  Makes up databases, at random but guided by the attributes' palettes.
 *
 * As in XData (Chandra and others, VLDB Journal 2015), what tells two queries apart is
 * mostly a database on which one has a row, with one thing changed: a value moved to
 * the edge of a condition, a NULL, a second copy of a row, a row without a partner.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"

#include "refute/clues.h"
#include "refute/invent.h"

Inventor *
make_inventor(Schema *schema, uint64 seed)
{
	Inventor *inventor = palloc0(sizeof(Inventor));

	inventor->schema = schema;
	pg_prng_seed(&inventor->random, seed);
	return inventor;
}

static bool
make_parent(void *inventor, Draft *draft, Row *parent, const ForeignKey *link)
{
	return fill_and_admit(
		inventor, draft, parent,
		list_difference_ptr(parent->table->attributes, link->referenced));
}

static List *
attributes_that(const Table *table, bool matter, bool are_keys)
{
	List *attributes = NIL;
	ListCell *lc;

	foreach(lc, table->attributes)
	{
		Attribute *attribute = lfirst(lc);

		if ((matter && attribute->matters) || (are_keys && attribute->in_key))
			attributes = lappend(attributes, attribute);
	}
	return attributes;
}

/* They differ in their keys, or a part of those, and perhaps in one more attribute. */
static void
add_copies(Inventor *inventor, Draft *draft, const Row *row, int count)
{
	List *open = attributes_that(row->table, false, true);
	Attribute *other = draw_from(inventor, attributes_that(row->table, true, false));

	if (list_length(open) > 1 && happens(inventor, 0.5))
		open = list_delete_ptr(open, draw_from(inventor, open));
	if (other && happens(inventor, 0.5))
		open = list_append_unique_ptr(open, other);
	while (count-- > 0)
		fill_and_admit(inventor, draft, copy_row(row), open);
}

/* Copies all fall in one group, and pass the same conditions. */
static void
add_new_rows(Inventor *inventor, Draft *draft, Table *table, int count, bool as_copies)
{
	for (; count > 0; count--)
	{
		Row *row = blank_row(table);

		if (fill_and_admit(inventor, draft, row, table->attributes) && as_copies)
		{
			add_copies(inventor, draft, row, count - 1);
			return;
		}
	}
}

static List *
tables_read(const Schema *schema)
{
	List *tables = NIL;
	ListCell *lc;

	foreach(lc, schema->parents_first)
		if (((Table *) lfirst(lc))->stand_in)
			tables = lappend(tables, lfirst(lc));
	return tables;
}

/* About as many rows as a query counts to, or 0.  Large numbers take long to try. */
static int
draw_crowd(Inventor *inventor)
{
	const List *sizes = inventor->schema->sizes;
	int size =
		sizes ? list_nth_int(sizes, draw_below(inventor, list_length(sizes))) : 6;

	if (!happens(inventor, sizes ? Min(0.4, 10.0 / size) : 0.03))
		return 0;
	return size - 1 + draw_below(inventor, 4);
}

List *
invent_database(Inventor *inventor)
{
	static const int few[] = {0, 1, 1, 1, 1, 2, 2, 2, 3, 4};
	Draft *draft = make_draft(inventor->schema);
	List *tables = tables_read(inventor->schema);
	int crowd = draw_crowd(inventor);
	const Table *crowded = draw_from(inventor, tables);
	bool all_crowded = happens(inventor, 0.3);
	ListCell *lc;

	draw_odds(inventor);
	foreach(lc, tables)
	{
		int count = few[draw_below(inventor, lengthof(few))];

		if (crowd > 0)
			count = all_crowded || lfirst(lc) == crowded ? crowd : Min(count, 2);
		add_new_rows(inventor, draft, lfirst(lc), count,
					 happens(inventor, crowd > 0 ? 0.6 : 0.1));
	}
	return finish_draft(draft, make_parent, inventor);
}

/* ----------------------------------------------------------------- changes */

static Draft *
draft_of_copies(Schema *schema, const List *rows)
{
	Draft *draft = make_draft(schema);
	ListCell *lc;

	foreach(lc, rows)
		admit_row(draft, copy_row(lfirst(lc)));
	return draft;
}

/* A row that loses its parent that way will get a new one. */
static Draft *
with_cell_changed(Inventor *inventor, const Draft *draft, Row *row)
{
	Attribute *attribute =
		draw_from(inventor, attributes_that(row->table, true, false));

	if (attribute)
		change_cell(inventor, draft, row, attribute);
	return draft_of_copies(draft->schema, draft->rows);
}

static Draft *
with_row_dropped(Inventor *inventor, Draft *draft, Row *row)
{
	List *rows = finish_draft(draft, make_parent, inventor);

	row->is_gone = list_member_ptr(rows, row);
	return draft_of_copies(draft->schema, remaining_rows(rows));
}

/* Tables with a number in shared are not doubled. */
static const Row *
double_row(Inventor *inventor, Draft *draft, Row *row, const Bitmapset *shared)
{
	List *open = attributes_that(row->table, false, true);
	ListCell *lc, *own, *theirs;

	check_stack_depth();
	if (row->copy || bms_is_member(row->table->id, shared))
		return row->copy ? row->copy : row;
	row->copy = copy_row(row);
	foreach(lc, row->table->foreign_keys)
	{
		const ForeignKey *link = lfirst(lc);
		Row *parent = row->parents[foreach_current_index(lc)];
		const Row *other = parent ? double_row(inventor, draft, parent, shared) : NULL;

		open = list_difference_ptr(open, link->columns);
		forboth(own, other ? link->columns : NIL, theirs, link->referenced)
			set_value(row->copy, lfirst(own),
					  value_in(other, lfirst(theirs), lfirst(own)));
	}
	fill_and_admit(inventor, draft, row->copy, open);
	return row->copy;
}

/* All of it once more, under other keys.  That repeats even a row that takes many. */
static Draft *
with_double(Inventor *inventor, Draft *draft)
{
	List *rows = finish_draft(draft, make_parent, inventor);
	Draft *doubled = draft_of_copies(draft->schema, rows);
	Bitmapset *shared = NULL;
	ListCell *lc;

	for (int id = 0; id < list_length(draft->schema->tables); id++)
		if (happens(inventor, 0.2))
			shared = bms_add_member(shared, id);
	foreach(lc, rows)
		double_row(inventor, doubled, lfirst(lc), shared);
	return doubled;
}

static Draft *
with_change(Inventor *inventor, Draft *draft)
{
	Row *row = draw_from(inventor, draft->rows);
	Table *table = draw_from(inventor, tables_read(inventor->schema));
	int choice = draw_below(inventor, 11);

	draw_odds(inventor);
	if (row && choice < 5)
		return with_cell_changed(inventor, draft, row);
	if (row && choice < 7)
		add_copies(inventor, draft, row, Max(draw_crowd(inventor) - 1, 1));
	else if (row && choice < 8)
		return with_row_dropped(inventor, draft, row);
	else if (row && choice < 9)
		return with_double(inventor, draft);
	else if (table)
		add_new_rows(inventor, draft, table, 1, false);
	return draft;
}

List *
vary_database(Inventor *inventor, const List *rows)
{
	Draft *draft = draft_of_copies(inventor->schema, rows);

	do
		draft = with_change(inventor, draft);
	while (happens(inventor, 0.4));
	return finish_draft(draft, make_parent, inventor);
}

/* ------------------------------------------------------------------- slides */

bool
choose_slide(Inventor *inventor, const List *rows, Slide *slide)
{
	const Row *row = draw_from(inventor, rows);
	const Attribute *attribute =
		row ? draw_from(inventor, attributes_that(row->table, true, false)) : NULL;

	*slide = (Slide){rows, row, attribute, happens(inventor, 0.5)};
	return attribute && !row->nulls[attribute->position] &&
		   (attribute->category == TYPCATEGORY_NUMERIC ||
			attribute->category == TYPCATEGORY_DATETIME);
}

List *
slide_database(Inventor *inventor, const Slide *slide, int64 steps)
{
	const Attribute *attribute = slide->attribute;
	Draft *draft = make_draft(inventor->schema);
	ListCell *lc;

	foreach(lc, slide->rows)
	{
		Row *row = copy_row(lfirst(lc));

		if (lfirst(lc) == slide->row)
			set_value(row, attribute,
					  shifted_value(attribute, row->values[attribute->position],
									distance_in_steps(attribute, steps),
									slide->downwards));
		admit_row(draft, row);
	}
	return finish_draft(draft, make_parent, inventor);
}

/* ------------------------------------------------------------ present rows */

static List *
unreadable_attributes(const Table *table)
{
	List *attributes = NIL;
	ListCell *lc;

	foreach(lc, table->attributes)
		if (!((Attribute *) lfirst(lc))->readable)
			attributes = lappend(attributes, lfirst(lc));
	return attributes;
}

List *
complete_database(Inventor *inventor, const List *rows)
{
	Draft *draft = make_draft(inventor->schema);
	ListCell *lc;

	draw_odds(inventor);
	foreach(lc, rows)
	{
		Row *row = lfirst(lc);

		if (row->is_present)
			admit_row(draft, row);
		else
			fill_and_admit(inventor, draft, copy_row(row),
						   unreadable_attributes(row->table));
	}
	return finish_draft(draft, make_parent, inventor);
}

List *
thin_database(Inventor *inventor, const List *rows)
{
	Draft *draft = make_draft(inventor->schema);
	ListCell *lc, *each;

	foreach(lc, rows)
	{
		Row *row = copy_row(lfirst(lc));

		foreach(each, row->table->attributes)
		{
			const Attribute *attribute = lfirst(each);

			if (attribute->nullable && !attribute->matters && !attribute->in_key)
				set_value(row, attribute, NULL);
		}
		admit_row(draft, row);
	}
	return finish_draft(draft, make_parent, inventor);
}
