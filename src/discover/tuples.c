/*
 * tuples.c
 *	  Puts inclusions of single columns together, as links to keys of several.
 *
 * That the parts are included says little of the tuples.  So these links are only
 * guesses for orphans.c to check, and since each costs a scan, only the best are made.
 * Nor is a table tried against every key, but only against those of which one of its
 * columns is among the likeliest to mean a part.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "discover/keys.h"

/* Of a table's columns, so many are tried for each part of a key. */
#define MAX_CHOICES 4

/*
 * One whose logarithm of odds is this far below the best one's lags.  A link may have
 * one such, as "approved_by" beside "user_id", if anything speaks for it.
 */
#define MAX_LAG 3.0

#define MAX_TUPLES_PER_TABLE 16

#define MAX_LEADS 12

/* With room for one beyond either limit. */
typedef struct Choices
{
	int count;
	Attribute *columns[Max(MAX_CHOICES, MAX_LEADS) + 1]; /* the best first */
	double odds[Max(MAX_CHOICES, MAX_LEADS) + 1];
} Choices;

/* There is one for each attribute, by its number. */
struct Leads
{
	Choices parts;
};

Leads *
make_leads(int nattributes)
{
	return palloc0(sizeof(Leads) * nattributes);
}

/* A rough weight, as every inclusion needs one.  A table's name settles namesakes. */
static double
promise_of(const Attribute *column, const Attribute *part)
{
	double role = column->name->personal * part->table->words->personal;
	double fit =
		(double) column->profile.nvalues / (double) Max(part->profile.nvalues, 1);

	return 2 * column_likeness(column, part) +
		   2 * Max(likeness_to_table(column, part->table), role) + Min(fit, 1);
}

static void
add_choice(Choices *choices, int limit, Attribute *column, double odds)
{
	int i = choices->count;

	for (; i > 0 && choices->odds[i - 1] < odds; i--)
	{
		choices->columns[i] = choices->columns[i - 1];
		choices->odds[i] = choices->odds[i - 1];
	}
	choices->columns[i] = column;
	choices->odds[i] = odds;
	choices->count = Min(choices->count + 1, limit);
}

/* The part nearly includes the column. */
void
note_part(Leads *leads, const Attribute *column, Attribute *part)
{
	part->includes = bms_add_member(part->includes, column->number);
	add_choice(&leads[column->number].parts, MAX_LEADS, part, promise_of(column, part));
}

static bool
lags(const Choices *choices, int i)
{
	return choices->odds[i] < choices->odds[0] - MAX_LAG;
}

/*
 * In a row's link to its parent the tenant stands for itself, but what tells the
 * tenant's rows apart does not.  That comes last, unless the key is (id, tenant).
 */
static bool
may_stand_for_itself(const Key *key, int part)
{
	int64 nvalues = key->columns[part]->profile.nvalues;

	if (part + 1 < key->ncolumns)
		return nvalues > 0;
	return part == 1 && nvalues < key->columns[0]->profile.nvalues;
}

static Choices
choose_columns(const Table *table, const Key *key, int part)
{
	Attribute *target = key->columns[part];
	Choices choices = {0};
	ListCell *lc;

	foreach(lc, table->attributes)
	{
		Attribute *column = lfirst(lc);

		if (bms_is_member(column->number, target->includes))
			add_choice(&choices, MAX_CHOICES, column, weigh_part(column, target));
	}
	while (choices.count > 1 && lags(&choices, choices.count - 1) &&
		   (choices.odds[choices.count - 1] <= 0 || !key_is_main(key)))
		choices.count--;
	if (key->table == table && may_stand_for_itself(key, part))
	{
		choices.columns[choices.count] = target;
		choices.odds[choices.count] = choices.odds[0];
		choices.count++;
	}
	return choices;
}

/* No column may come twice, nor the key be its own dependent. */
static bool
is_proper(const Link *link)
{
	bool is_key_itself = true;

	for (int i = 0; i < link->key->ncolumns; i++)
	{
		for (int j = 0; j < i; j++)
			if (link->columns[j] == link->columns[i])
				return false;
		is_key_itself &= is_in_key(link->columns[i], link->key);
	}
	return !is_key_itself;
}

static void
combine_choices(Link *link, const Choices *choices, int part, bool has_laggard)
{
	for (int i = 0; i < choices[part].count; i++)
	{
		if (has_laggard && lags(&choices[part], i))
			continue;
		link->columns[part] = choices[part].columns[i];
		if (part + 1 < link->key->ncolumns)
			combine_choices(link, choices, part + 1,
							has_laggard || lags(&choices[part], i));
		else if (is_proper(link))
			dependent_table(link)->links =
				offer_link(dependent_table(link)->links, link, MAX_TUPLES_PER_TABLE);
	}
}

static void
link_table(const Table *table, Key *key)
{
	Choices choices[MAX_KEY_COLUMNS] = {0};

	CHECK_FOR_INTERRUPTS();
	key->last_tried = table;
	for (int i = 0; i < key->ncolumns; i++)
	{
		choices[i] = choose_columns(table, key, i);
		if (choices[i].count == 0)
			return;
	}
	combine_choices(&(Link){.key = key}, choices, 0, false);
}

static void
follow_lead(const Table *table, const Attribute *part)
{
	ListCell *lc;

	foreach(lc, part->table->keys)
	{
		Key *key = lfirst(lc);

		if (key->ncolumns > 1 && key->last_tried != table && is_in_key(part, key))
			link_table(table, key);
	}
}

/* Adds to the table's links.  Its own keys are always tried. */
void
link_tuples(const Table *table, const Leads *leads)
{
	ListCell *lc;

	foreach(lc, table->attributes)
	{
		const Attribute *column = lfirst(lc);
		const Choices *parts = &leads[column->number].parts;

		if (column->is_part)
			follow_lead(table, column);
		for (int i = 0; i < parts->count; i++)
			follow_lead(table, parts->columns[i]);
	}
}
