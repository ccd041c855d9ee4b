/*
 * cell.c
 *	  Draws the values of a row.
 */
#include "postgres.h"

#include "refute/clues.h"
#include "refute/invent.h"

#define TRIES_PER_ROW 12

/* Few, so that they meet by chance. */
#define PLAIN_VALUES 3

bool
happens(Inventor *inventor, double odds)
{
	return pg_prng_double(&inventor->random) < odds;
}

int
draw_below(Inventor *inventor, int count)
{
	return (int) pg_prng_uint64_range(&inventor->random, 0, count - 1);
}

void *
draw_from(Inventor *inventor, const List *list)
{
	return list ? list_nth(list, draw_below(inventor, list_length(list))) : NULL;
}

static double
one_of(Inventor *inventor, double a, double b, double c)
{
	return (double[]){a, b, c}[draw_below(inventor, 3)];
}

void
draw_odds(Inventor *inventor)
{
	inventor->obedience = one_of(inventor, 0.3, 0.75, 1);
	inventor->nulls = one_of(inventor, 0, 0.1, 0.3);
	inventor->repeats = one_of(inventor, 0.1, 0.5, 0.9);
	inventor->novelty = one_of(inventor, 0, 0, 1);
	inventor->adoption = one_of(inventor, 0, 0.85, 1);
	inventor->realism = one_of(inventor, 0, 0, 0.4);
}

/* NULL for SQL's, or if there is no row. */
NullableDatum *
value_in(const Row *row, const Attribute *from, const Attribute *to)
{
	if (row == NULL || row->nulls[from->position])
		return NULL;
	return convert_value(from, row->values[from->position], to);
}

static NullableDatum *
repeated_value(Inventor *inventor, const Draft *draft, const Attribute *attribute)
{
	int id = bms_next_member(attribute->peers, -1);
	const Attribute *peer;

	for (int n = draw_below(inventor, bms_num_members(attribute->peers)); n > 0; n--)
		id = bms_next_member(attribute->peers, id);
	peer = list_nth(inventor->schema->attributes, id);
	return value_in(draw_from(inventor, draft->by_table[peer->table->id]), peer,
					attribute);
}

static NullableDatum *
distant_value(Inventor *inventor, const Draft *draft, const Attribute *attribute)
{
	const NullableDatum *start = repeated_value(inventor, draft, attribute);
	const char *distance = draw_from(inventor, attribute->palette.distances);

	return start ? shifted_value(attribute, start->value, distance,
								 happens(inventor, 0.5))
				 : NULL;
}

static NullableDatum *
new_value(Inventor *inventor, const Draft *draft, Attribute *attribute, int spread)
{
	return nth_value(attribute, list_length(draft->by_table[attribute->table->id]) +
									draw_below(inventor, spread));
}

/* NULL for SQL's, or if nothing came to mind. */
static NullableDatum *
draw_value(Inventor *inventor, const Draft *draft, Attribute *attribute)
{
	const Palette *palette = &attribute->palette;
	NullableDatum *value = NULL;

	if (palette->samples && happens(inventor, inventor->realism))
		return draw_from(inventor, palette->samples);
	if (palette->wanted && happens(inventor, inventor->obedience))
		return draw_from(inventor, palette->wanted);
	if (attribute->nullable && happens(inventor, inventor->nulls))
		return NULL;
	if (palette->distances && happens(inventor, 0.25))
		value = distant_value(inventor, draft, attribute);
	if (value == NULL && happens(inventor, inventor->novelty))
		value = new_value(inventor, draft, attribute, 1);
	if (value == NULL && happens(inventor, inventor->repeats))
		value = repeated_value(inventor, draft, attribute);
	if (value == NULL && happens(inventor, palette->wanted ? 0.7 : 0.3))
		value = draw_from(inventor, palette->notable);
	if (value == NULL && happens(inventor, 0.95))
		value = nth_value(attribute, draw_below(inventor, PLAIN_VALUES));
	if (value == NULL)
		value = draw_from(inventor, palette->samples);
	return value ? value : draw_from(inventor, palette->notable);
}

/* For what no query looks at. */
static NullableDatum *
plainest_value(Inventor *inventor, const Draft *draft, Attribute *attribute)
{
	NullableDatum *value;

	if (attribute->nullable)
		return NULL;
	value = attribute->in_key ? new_value(inventor, draft, attribute, 1)
							  : nth_value(attribute, 0);
	return value ? value : draw_from(inventor, attribute->palette.samples);
}

/* A chain of made-up parents within one table would seldom end, or end in a cycle. */
static void
refer_to_parent(Inventor *inventor, const Draft *draft, Row *row,
				const ForeignKey *link, const List *open)
{
	const Row *parent = draw_from(inventor, draft->by_table[link->parent->id]);
	const Attribute *first = linitial(link->columns);
	bool is_own = link->parent == row->table;
	ListCell *own, *theirs;

	if (first->nullable && row->nulls[first->position])
		return;
	if (!happens(inventor, is_own || !first->matters ? 0.97 : inventor->adoption))
		return;
	if (parent == NULL && is_own && !first->nullable)
		parent = row;
	forboth(own, link->columns, theirs, link->referenced)
		if (list_member_ptr(open, lfirst(own)) && (parent || is_own))
			set_value(row, lfirst(own), value_in(parent, lfirst(theirs), lfirst(own)));
}

void
change_cell(Inventor *inventor, const Draft *draft, Row *row, Attribute *attribute)
{
	set_value(row, attribute, draw_value(inventor, draft, attribute));
}

/* A spread above 0 asks for new values in the keys. */
static void
fill_row(Inventor *inventor, const Draft *draft, Row *row, const List *open, int spread)
{
	ListCell *lc;

	foreach(lc, open)
	{
		Attribute *attribute = lfirst(lc);

		set_value(row, attribute,
				  attribute->matters ? draw_value(inventor, draft, attribute)
									 : plainest_value(inventor, draft, attribute));
	}
	foreach(lc, row->table->foreign_keys)
		refer_to_parent(inventor, draft, row, lfirst(lc), open);
	foreach(lc, spread > 0 ? open : NIL)
	{
		Attribute *attribute = lfirst(lc);
		NullableDatum *value = attribute->in_key && happens(inventor, 0.6)
								   ? new_value(inventor, draft, attribute, spread)
								   : NULL;

		if (value)
			set_value(row, attribute, value);
	}
}

bool
fill_and_admit(Inventor *inventor, Draft *draft, Row *row, const List *open)
{
	double obedience = inventor->obedience;
	bool is_admitted = false;

	for (int try = 0; try < TRIES_PER_ROW && !is_admitted; try++)
	{
		/* What the queries want may be just what a check forbids. */
		inventor->obedience = try < TRIES_PER_ROW / 2 ? obedience : 0.6;
		fill_row(inventor, draft, row, open, try * try);
		is_admitted = admit_row(draft, row);
	}
	inventor->obedience = obedience;
	return is_admitted;
}
