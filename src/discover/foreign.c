/*
 * foreign.c
 *	  Runs SINDY for each form of value, and keeps the best links of each column.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/lsyscache.h"

#include "discover/keys.h"

/* The logarithm of the odds for a score of 1. */
#define CERTAIN_ODDS 50.0

#define LEAST_ODDS_TO_COUNT (-1.5)
#define MAX_LAG_TO_COUNT 6.0

/* The columns that have one form. */
typedef struct Kind
{
	Column *form;
	List *attributes;
	Comparison *comparison;
} Kind;

/* Where the inclusions go. */
typedef struct Harvest
{
	Shortlist shortlist;
	Leads *leads;
} Harvest;

double
link_score(const Link *link)
{
	return 1 / (1 + exp(-link->odds));
}

/* Weighs a link, and adds a copy to a list of the best, if it is among so many. */
List *
offer_link(List *links, Link *link, int limit)
{
	int place = list_length(links);

	link->odds = weigh_link(link);
	while (place > 0 && compare_links(link, list_nth(links, place - 1)) < 0)
		place--;
	if (link->odds < LEAST_ODDS || place == limit || !link_can_be_declared(link))
		return links;
	if (list_length(links) == limit)
	{
		pfree(llast(links));
		links = list_delete_last(links);
	}
	return list_insert_nth(links, place,
						   memcpy(palloc(sizeof(Link)), link, sizeof(Link)));
}

/* ------------------------------------------------------------------- kinds */

static Kind *
find_kind(List **kinds, Column *form)
{
	Kind *kind;
	ListCell *lc;

	foreach(lc, *kinds)
		if (same_form(((Kind *) lfirst(lc))->form, form))
			return lfirst(lc);
	kind = palloc(sizeof(Kind));
	*kind = (Kind){form};
	*kinds = lappend(*kinds, kind);
	return kind;
}

static List *
sort_into_kinds(const List *attributes)
{
	List *kinds = NIL;
	ListCell *lc;

	foreach(lc, attributes)
	{
		Attribute *attribute = lfirst(lc);
		Column *form = comparable_form(attribute->column);
		Kind *kind = form ? find_kind(&kinds, form) : NULL;

		CHECK_FOR_INTERRUPTS();
		attribute->number = foreach_current_index(lc);
		if (kind == NULL)
			continue;
		attribute->form = kind->form;
		kind->attributes = lappend(kind->attributes, attribute);
	}
	return kinds;
}

static void
profile_kind(Kind *kind, Starter start)
{
	kind->comparison = compare_columns(kind->attributes, kind->form, start);
	for (int i = 0; i < kind->comparison->nmembers; i++)
		kind->comparison->members[i].attribute->profile =
			kind->comparison->members[i].profile;
}

/* -------------------------------------------------------------- inclusions */

/* If many of its values are missing, they are hardly just one orphan each. */
static bool
may_be_part(const Profile *profile, int nmissing)
{
	return nmissing <= 1 + profile->nvalues / 4 + profile->ncells / 2000;
}

/* Each missing value is at least one orphan. */
static void
note_inclusion(const Member *dependent, const Member *referenced, int nmissing,
			   void *argument)
{
	Harvest *harvest = argument;
	Attribute *column = dependent->attribute;
	Attribute *target = referenced->attribute;
	Link link = {{column},
				 target->key,
				 .is_counted = nmissing == 0 && column->form == target->form,
				 .norphans = nmissing,
				 .found = dependent->profile};

	link.found.nvalues -= nmissing;
	if (target->is_part && may_be_part(&dependent->profile, nmissing))
		note_part(harvest->leads, column, target);
	if (target->key)
		sift_link(&harvest->shortlist, &link);
}

static void
link_columns(Comparison *comparison, const Kind *dependent, const Kind *referenced,
			 Leads *leads)
{
	for (int i = 0; i < comparison->nmembers; i++)
	{
		Member *member = &comparison->members[i];
		const Attribute *attribute = member->attribute;

		member->is_dependent = attribute->form == dependent->form;
		member->is_referenced = attribute->form == referenced->form &&
								(attribute->key || attribute->is_part);
		member->tolerance =
			(int) Min(tolerated_orphans(member->profile.ncells), PG_INT32_MAX);
	}
	report_inclusions(comparison, note_inclusion, &(Harvest){.leads = leads});
	end_comparison(comparison);
}

/* Only these are worth reading the columns of other kinds again. */
static List *
likely_targets(const Kind *kind)
{
	List *targets = NIL;
	ListCell *lc;

	foreach(lc, kind->attributes)
	{
		Attribute *attribute = lfirst(lc);

		if (attribute->profile.nvalues > 0 &&
			(attribute->is_part ||
			 (attribute->key && attribute->key->standing <= STANDING_NAMED)))
			targets = lappend(targets, attribute);
	}
	return targets;
}

static int
compare_numbers(const ListCell *a, const ListCell *b)
{
	return ((Attribute *) lfirst(a))->number - ((Attribute *) lfirst(b))->number;
}

static void
link_other_kinds(const Kind *referenced, const List *kinds, Leads *leads, Starter start)
{
	List *targets = likely_targets(referenced);
	ListCell *lc;

	foreach(lc, targets ? kinds : NIL)
	{
		const Kind *dependent = lfirst(lc);
		Column *form = common_form(dependent->form, referenced->form);
		List *attributes;

		CHECK_FOR_INTERRUPTS();
		if (dependent == referenced || form == NULL)
			continue;
		attributes = list_concat_copy(targets, dependent->attributes);
		list_sort(attributes, compare_numbers);
		link_columns(compare_columns(attributes, form, start), dependent, referenced,
					 leads);
	}
}

/* ------------------------------------------------------------------ search */

static void
read_names(Table *table)
{
	List *columns = NIL;
	ListCell *lc, *name;

	CHECK_FOR_INTERRUPTS();
	table->words = read_table_name(get_rel_name(table->relid));
	foreach(lc, table->attributes)
		columns = lappend(columns, ((Attribute *) lfirst(lc))->column);
	forboth(lc, table->attributes, name, read_column_names(columns))
		((Attribute *) lfirst(lc))->name = lfirst(name);
}

static void
propose_links(const List *tables, const List *attributes, Starter start)
{
	List *kinds = sort_into_kinds(attributes);
	Leads *leads = make_leads(list_length(attributes));
	ListCell *lc;

	foreach(lc, tables)
	{
		read_names(lfirst(lc));
		read_catalog(lfirst(lc));
	}
	foreach(lc, kinds)
		profile_kind(lfirst(lc), start);
	foreach(lc, tables)
		guess_keys(lfirst(lc));
	foreach(lc, kinds)
		link_columns(((Kind *) lfirst(lc))->comparison, lfirst(lc), lfirst(lc), leads);
	foreach(lc, kinds)
		link_other_kinds(lfirst(lc), kinds, leads, start);
	foreach(lc, tables)
		link_tuples(lfirst(lc), leads);
}

/* To count a link is to read its columns again, so it must have a chance. */
static List *
hopeful_links(List *links)
{
	double least = LEAST_ODDS_TO_COUNT;
	ListCell *lc;

	if (links != NIL && ((Link *) linitial(links))->key->ncolumns == 1)
		least = Max(least, ((Link *) linitial(links))->odds - MAX_LAG_TO_COUNT);
	foreach(lc, links)
	{
		const Link *link = lfirst(lc);

		if (!link->is_counted && link->odds < least)
			links = foreach_delete_current(links, lc);
	}
	return links;
}

/* They are listed whatever the data say. */
static void
add_declared_link(Link *link)
{
	List **links = link->key->ncolumns > 1 ? &dependent_table(link)->links
										   : &link->columns[0]->links;
	ListCell *lc;

	foreach(lc, *links)
	{
		Link *known = lfirst(lc);

		if (known->key == link->key &&
			memcmp(known->columns, link->columns, sizeof(link->columns)) == 0)
		{
			known->is_declared = true;
			return;
		}
	}
	*links = lappend(*links, link);
}

static List *
all_links(const List *tables, const List *attributes)
{
	List *links = NIL;
	ListCell *lc;

	foreach(lc, attributes)
		links = list_concat(links, ((Attribute *) lfirst(lc))->links);
	foreach(lc, tables)
		links = list_concat(links, ((Table *) lfirst(lc))->links);
	return links;
}

/* Those that still hold now that they are counted, with their odds by the counts. */
static List *
confirmed_links(List *links)
{
	ListCell *lc;

	foreach(lc, links)
	{
		Link *link = lfirst(lc);
		bool holds = link->found.nvalues > 0 && !link->key->has_repeats &&
					 link->norphans <= tolerated_orphans(link->found.ncells);

		if (link->is_declared)
			link->odds = CERTAIN_ODDS;
		else
			link->odds = holds ? weigh_link(link) : -INFINITY;
		if (link->odds < LEAST_ODDS)
			links = foreach_delete_current(links, lc);
	}
	return links;
}

static void
narrow_links(const List *tables, List *(*narrow)(List *links))
{
	ListCell *lc, *attribute;

	foreach(lc, tables)
	{
		Table *table = lfirst(lc);

		CHECK_FOR_INTERRUPTS();
		table->links = narrow(table->links);
		foreach(attribute, table->attributes)
			((Attribute *) lfirst(attribute))->links =
				narrow(((Attribute *) lfirst(attribute))->links);
	}
}

static int
compare_link_cells(const ListCell *a, const ListCell *b)
{
	return compare_links(lfirst(a), lfirst(b));
}

List *
find_foreign_keys(const List *tables, Starter start)
{
	List *attributes = NIL;
	List *links;
	ListCell *lc, *link;

	foreach(lc, tables)
		attributes = list_concat(attributes, ((Table *) lfirst(lc))->attributes);
	propose_links(tables, attributes, start);
	narrow_links(tables, hopeful_links);
	foreach(lc, tables)
		foreach(link, declared_links(lfirst(lc), tables))
			add_declared_link(lfirst(link));
	count_orphans(all_links(tables, attributes), start);
	narrow_links(tables, confirmed_links);
	links = all_links(tables, attributes);
	settle_rivalries(links);
	list_sort(links, compare_link_cells);
	while (links != NIL && ((Link *) llast(links))->odds < LEAST_ODDS)
		links = list_delete_last(links);
	return links;
}
