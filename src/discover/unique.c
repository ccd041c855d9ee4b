/*
 * unique.c
 *	  The keys that may be referenced: by their indexes, or by the data.
 */
#include "postgres.h"

#include "discover/keys.h"

/* In a small table nearly all columns are unique, and the keys are among the first. */
#define MAX_UNNAMED_KEYS 8

/* Keys of several columns are guessed among so many. */
#define MAX_PARTS 5

/* The attribute may be NULL. */
bool
is_in_key(const Attribute *attribute, const Key *key)
{
	for (int i = 0; key != NULL && i < key->ncolumns; i++)
		if (key->columns[i] == attribute)
			return true;
	return false;
}

int
compare_keys(const Key *left, const Key *right)
{
	int order = left->ncolumns - right->ncolumns;

	for (int i = 0; order == 0 && i < left->ncolumns; i++)
		order = left->columns[i]->number - right->columns[i]->number;
	return order;
}

/* With just those columns, in any order; or NULL. */
Key *
find_key(const Table *table, const List *attributes)
{
	ListCell *lc, *attribute;

	foreach(lc, table->keys)
	{
		Key *key = lfirst(lc);
		bool same = key->ncolumns == list_length(attributes);

		foreach(attribute, attributes)
			same &= is_in_key(lfirst(attribute), key);
		if (same)
			return key;
	}
	return NULL;
}

/* Or raises the standing of the one that has those columns. */
void
add_key(Table *table, const List *attributes, Standing standing)
{
	Key *key = find_key(table, attributes);
	ListCell *lc;

	if (key == NULL)
	{
		key = palloc(sizeof(Key));
		*key = (Key){table, .standing = standing};
		foreach(lc, attributes)
		{
			key->columns[key->ncolumns++] = lfirst(lc);
			((Attribute *) lfirst(lc))->is_part |= list_length(attributes) > 1;
		}
		if (key->ncolumns == 1)
			key->columns[0]->key = key;
		table->keys = lappend(table->keys, key);
	}
	key->standing = Min(key->standing, standing);
	if (standing <= (key->ncolumns > 1 ? STANDING_UNIQUE : STANDING_MAIN) &&
		(table->own_key == NULL || standing < table->own_key->standing))
		table->own_key = key;
}

static bool
is_named_as_key(const Attribute *attribute)
{
	return attribute->name->sense >= SENSE_NUMBER;
}

static bool
is_unique(const Attribute *attribute)
{
	return attribute->profile.ncells > 0 && profile_is_unique(&attribute->profile);
}

static bool
is_complete(const Attribute *attribute)
{
	return attribute->profile.ncells > 0 &&
		   attribute->profile.ncells == attribute->table->nrows;
}

/* From 0 for a column that cannot be the primary key. */
static int
claim_to_be_main(const Attribute *attribute)
{
	const Table *table = attribute->table;
	const Words *name = attribute->name;

	if (!is_unique(attribute) || !is_complete(attribute) ||
		name->sense == SENSE_MEASURE)
		return 0;
	if (is_named_as_key(attribute) &&
		(name->stems == NIL || name_likeness(name, table->words) > 0))
		return name->sense == SENSE_KEY ? 4 : 3;
	if (attribute == linitial(table->attributes))
		return 2;
	return name->sense == SENSE_NONE;
}

static void
guess_main_key(Table *table)
{
	Attribute *best = NULL;
	ListCell *lc;

	foreach(lc, table->attributes)
		if (claim_to_be_main(lfirst(lc)) > (best ? claim_to_be_main(best) : 0))
			best = lfirst(lc);
	if (best)
		add_key(table, list_make1(best), STANDING_MAIN);
}

static void
add_unique_columns(Table *table)
{
	int nunnamed = 0;
	ListCell *lc;

	foreach(lc, table->attributes)
	{
		Attribute *attribute = lfirst(lc);

		if (is_unique(attribute) && is_named_as_key(attribute))
			add_key(table, list_make1(attribute), STANDING_NAMED);
		else if (is_unique(attribute) && nunnamed++ < MAX_UNNAMED_KEYS)
			add_key(table, list_make1(attribute),
					table->has_unique_index ? STANDING_CHANCE : STANDING_SPARE);
	}
}

/* The first columns, and those that are named as keys. */
static List *
possible_parts(const Table *table)
{
	List *parts = NIL;
	ListCell *lc;

	foreach(lc, table->attributes)
	{
		Attribute *attribute = lfirst(lc);

		if (is_complete(attribute) && !is_unique(attribute) &&
			list_length(parts) < MAX_PARTS &&
			(foreach_current_index(lc) < MAX_KEY_COLUMNS || is_named_as_key(attribute)))
			parts = lappend(parts, attribute);
	}
	return parts;
}

/* Each way to go on with later parts, if it has combinations enough to be unique. */
static void
guess_tuples(Table *table, const List *chosen, const List *parts, double ncombinations)
{
	ListCell *lc;

	foreach(lc, parts)
	{
		Attribute *part = lfirst(lc);
		List *longer = lappend(list_copy(chosen), part);
		double more = ncombinations * (double) part->profile.nvalues;
		bool leads = list_nth(table->attributes, list_length(chosen)) == part;

		if (more >= (double) table->nrows)
			add_key(table, longer,
					leads && !table->own_key ? STANDING_MAIN : STANDING_NAMED);
		if (list_length(longer) < MAX_KEY_COLUMNS)
			guess_tuples(table, longer,
						 list_copy_tail(parts, foreach_current_index(lc) + 1), more);
	}
}

/* Its attributes have their profiles. */
void
guess_keys(Table *table)
{
	ListCell *lc;

	foreach(lc, table->attributes)
		table->nrows = Max(table->nrows, ((Attribute *) lfirst(lc))->profile.ncells);
	if (table->own_key == NULL || table->own_key->standing != STANDING_PRIMARY)
		guess_main_key(table);
	add_unique_columns(table);
	if (!table->has_unique_index)
		guess_tuples(table, NIL, possible_parts(table), 1);
}
