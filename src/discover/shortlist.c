/*
 * shortlist.c
 *	  Keeps the best links of each column, without weighing most of the others.
 *
 * A column of small numbers is included in every serial key, so there may be as many
 * inclusions as pairs of tables.  But once a link has lost, so has any to a key of the
 * same standing that is no more alike in name and fits the values no more tightly.
 */
#include "postgres.h"

#include "discover/keys.h"

#define MAX_LINKS_PER_COLUMN 5

static bool
is_outdone(const Link *link, double like, const Loser *loser)
{
	const Attribute *referenced = link->key->columns[0];

	return loser->referenced != NULL && like <= loser->likeness &&
		   link->norphans >= loser->norphans &&
		   referenced->column->type == loser->referenced->column->type &&
		   fits_no_better(&referenced->profile, &loser->referenced->profile);
}

/* By its odds, whether or not it could be declared. */
static bool
has_lost(const Link *link)
{
	const List *links = link->columns[0]->links;

	return link->odds < LEAST_ODDS || (list_length(links) == MAX_LINKS_PER_COLUMN &&
									   compare_links(link, llast(links)) > 0);
}

/* If the likeness does not sum up the names, the link must be weighed. */
static bool
has_further_evidence(const Attribute *column, const Table *table, double like)
{
	return column->table == table ||
		   (like > 0 && likeness_to_table(column, table) > 0) ||
		   (column->is_part && name_extends(column->table->words, table->words));
}

/* For a link of one column.  Those of the same column should come together. */
void
sift_link(Shortlist *shortlist, Link *link)
{
	Attribute *column = link->columns[0];
	const Attribute *referenced = link->key->columns[0];
	Loser *loser = &shortlist->losers[link->key->standing];
	double like = likeness(column, referenced);
	bool is_special = has_further_evidence(column, referenced->table, like);

	if (shortlist->dependent != column)
		*shortlist = (Shortlist){column};
	if (!is_special && is_outdone(link, like, loser))
		return;
	column->links = offer_link(column->links, link, MAX_LINKS_PER_COLUMN);
	if (!is_special && has_lost(link) &&
		(loser->referenced == NULL || link->odds >= loser->odds))
		*loser = (Loser){referenced, link->norphans, like, link->odds};
}
