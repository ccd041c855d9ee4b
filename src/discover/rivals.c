/*
 * rivals.c
 *	  Lowers the odds of the links that others explain better.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "discover/keys.h"

/* For a link to a key that itself refers to another. */
#define DETOUR (-1.5)

/* For one that falls behind a rival with the better name. */
#define MISNAMED (-3.0)

/* For a link from "created_by" to other people, if one to the staff is believed. */
#define NOT_STAFF (-3.0)

/* What so many tables' keys begin with is taken for a tenant. */
#define MIN_SCOPED_TABLES 3

static bool
is_believed(const Link *link)
{
	return link->odds >= 0;
}

/* The odds for a share of its score, at most a half, so that it is not believed. */
static double
demoted(const Link *link, double share)
{
	double score = link_score(link) * Min(share, 0.49);

	return log(score / (1 - score));
}

/* The best first, and ties by the tables' names and the order of their columns. */
int
compare_links(const Link *left, const Link *right)
{
	int order = (left->odds < right->odds) - (left->odds > right->odds);

	if (order == 0)
		order = left->key->ncolumns - right->key->ncolumns;
	for (int i = 0; order == 0 && i < left->key->ncolumns; i++)
		order = left->columns[i]->number - right->columns[i]->number;
	return order ? order : compare_keys(left->key, right->key);
}

/* Are those columns, in any order, all among the link's? */
static bool
link_covers(const Link *link, Attribute *const *columns, int count)
{
	int nfound = 0;

	for (int i = 0; i < count; i++)
		for (int j = 0; j < link->key->ncolumns; j++)
			nfound += columns[i] == link->columns[j];
	return nfound == count;
}

static bool
link_is_from(const Link *link, Attribute *const *columns, int count)
{
	return link->key->ncolumns == count && link_covers(link, columns, count);
}

/* Those whose dependent columns are just these. */
static List *
links_from(Attribute *const *columns, int count)
{
	List *links = NIL;
	ListCell *lc;

	if (count == 1)
		return columns[0]->links;
	foreach(lc, columns[0]->table->links)
		if (link_is_from(lfirst(lc), columns, count))
			links = lappend(links, lfirst(lc));
	return links;
}

static List *
links_from_key(const Key *key)
{
	return links_from(key->columns, key->ncolumns);
}

/* Of two keys that include one another one refers: in a tie, the younger table's. */
static bool
is_reversed(const Link *link)
{
	ListCell *lc;

	foreach(lc, links_from_key(link->key))
	{
		const Link *back = lfirst(lc);

		if (link_is_from(link, back->key->columns, back->key->ncolumns) &&
			(back->odds > link->odds ||
			 (back->odds == link->odds &&
			  dependent_table(back)->relid >= dependent_table(link)->relid)))
			return true;
	}
	return false;
}

static bool
is_detour(const Link *link)
{
	ListCell *lc;

	foreach(lc, links_from_key(link->key))
		if (is_believed(lfirst(lc)))
			return true;
	return false;
}

/* Does the wider link lead to columns that refer to the other's key? */
static bool
leads_on(const Link *wider, const Link *link)
{
	Attribute *counterparts[MAX_KEY_COLUMNS] = {0};
	ListCell *lc;

	for (int i = 0; i < link->key->ncolumns; i++)
		for (int j = 0; j < wider->key->ncolumns; j++)
			if (wider->columns[j] == link->columns[i])
				counterparts[i] = wider->key->columns[j];
	foreach(lc, links_from(counterparts, link->key->ncolumns))
		if (((Link *) lfirst(lc))->key == link->key && is_believed(lfirst(lc)))
			return true;
	return false;
}

/* Is it from the first column of a key that its table goes by? */
static bool
is_from_scope(const Link *link)
{
	ListCell *lc;

	foreach(lc, link->key->ncolumns == 1 ? dependent_table(link)->keys : NIL)
	{
		const Key *key = lfirst(lc);

		if (key->ncolumns > 1 && key_is_main(key) &&
			key->columns[0] == link->columns[0])
			return true;
	}
	return false;
}

static void
count_scoped_tables(const List *links)
{
	ListCell *lc;

	foreach(lc, links)
		if (is_believed(lfirst(lc)) && is_from_scope(lfirst(lc)))
			((Link *) lfirst(lc))->key->nscoped++;
}

/* Each row belongs to its tenant directly, whatever else of the tenant it refers to. */
static bool
is_to_tenant(const Link *link, const Link *wider)
{
	return link->key->nscoped >= MIN_SCOPED_TABLES && is_from_scope(link) &&
		   strcmp(link->columns[0]->column->name,
				  wider->key->columns[0]->column->name) == 0;
}

/*
 * An order's line that refers to an offer by its part and supplier needs no link of its
 * own to the part.
 */
static bool
implies(const Link *wider, const Link *link)
{
	if (wider->key->ncolumns <= link->key->ncolumns ||
		!link_covers(wider, link->columns, link->key->ncolumns))
		return false;
	if (wider->key->table == link->key->table)
		return key_has_index(wider->key);
	return leads_on(wider, link) && !is_to_tenant(link, wider);
}

/* An invoice that refers to its customer may also have a copy of the address. */
static bool
is_copy_by(const Link *link, const Link *other)
{
	const Key *key = link->key;

	return !key_has_index(key) && other->key->table == key->table &&
		   (other->key->standing < key->standing ||
			(other->key->ncolumns < key->ncolumns &&
			 link_covers(link, other->columns, other->key->ncolumns)));
}

/* A profile that has a user_id does not also refer to the user by its own id. */
static bool
is_own_key_beside(const Link *link, const Link *other)
{
	return other != link && other->key == link->key && link->key->ncolumns == 1 &&
		   is_at_home(link->columns[0], link->key->table);
}

static bool
is_explained_by(const Link *link, const List *others)
{
	ListCell *lc;

	foreach(lc, others)
	{
		const Link *other = lfirst(lc);

		if (is_believed(other) && (implies(other, link) || is_copy_by(link, other) ||
								   is_own_key_beside(link, other)))
			return true;
	}
	return false;
}

static bool
is_explained(const Link *link)
{
	const Table *table = dependent_table(link);
	ListCell *lc;

	foreach(lc, table->attributes)
		if (is_explained_by(link, ((Attribute *) lfirst(lc))->links))
			return true;
	return is_explained_by(link, table->links);
}

/* Columns refer to one key, so their links share the belief. */
static double
odds_among_rivals(const Link *link)
{
	bool is_best = true;
	double total = 0;
	ListCell *lc;

	foreach(lc, links_from(link->columns, link->key->ncolumns))
	{
		const Link *rival = lfirst(lc);

		total += exp(rival->odds - link->odds);
		is_best &= compare_links(link, rival) <= 0;
	}
	return is_best ? link->odds - log(total) : demoted(link, 1 / total);
}

static double
odds_unless_reversed(const Link *link)
{
	return is_reversed(link) ? demoted(link, 0.5) : link->odds;
}

static double
odds_unless_detour(const Link *link)
{
	return link->odds + (is_detour(link) ? DETOUR : 0);
}

static double
odds_unless_explained(const Link *link)
{
	return is_explained(link) ? demoted(link, 0.5) : link->odds;
}

static double
naming_of(const Link *link)
{
	return likeness_to_table(link->columns[0], link->key->table);
}

/* Values that happen to fit another key better do not outweigh a table's name. */
static double
odds_unless_misnamed(const Link *link)
{
	double odds = link->odds;
	ListCell *lc;

	foreach(lc, link->key->ncolumns > 1 ? NIL : link->columns[0]->links)
	{
		const Link *rival = lfirst(lc);

		if (is_believed(rival) && naming_of(rival) >= LIKE_ITS_END &&
			naming_of(rival) > naming_of(link) + 0.2)
			odds = Min(odds, rival->odds + MISNAMED);
	}
	return odds;
}

static bool
is_among_staff(const Link *link)
{
	return link->columns[0]->name->is_staff && link->key->table->words->is_staff;
}

/* The few users who are assignees fit any short table better than their own. */
static double
odds_unless_not_staff(const Link *link)
{
	ListCell *lc;

	if (link->key->ncolumns > 1 || link->key->table->words->personal == 0 ||
		link->key->table == dependent_table(link) || is_among_staff(link) ||
		naming_of(link) > 0)
		return link->odds;
	foreach(lc, link->columns[0]->links)
		if (is_believed(lfirst(lc)) && is_among_staff(lfirst(lc)))
			return link->odds + NOT_STAFF;
	return link->odds;
}

/* All are judged by the odds as they were, so that their order does not matter. */
static void
revise_odds(const List *links, double (*judge)(const Link *link))
{
	double *odds = palloc(sizeof(double) * list_length(links));
	ListCell *lc;

	foreach(lc, links)
	{
		const Link *link = lfirst(lc);

		CHECK_FOR_INTERRUPTS();
		odds[foreach_current_index(lc)] = link->is_declared ? link->odds : judge(link);
	}
	foreach(lc, links)
		((Link *) lfirst(lc))->odds = odds[foreach_current_index(lc)];
}

void
settle_rivalries(const List *links)
{
	revise_odds(links, odds_unless_reversed);
	revise_odds(links, odds_unless_detour);
	revise_odds(links, odds_unless_misnamed);
	revise_odds(links, odds_unless_not_staff);
	revise_odds(links, odds_among_rivals);
	count_scoped_tables(links);
	revise_odds(links, odds_unless_explained);
}
