/*
 * keys.h
 *	  The search for foreign keys.
 *
 * SINDY's rounds tell which columns are unique, and which are nearly included in which
 * (foreign.c).  Such inclusions are links, alone or as the parts of a key of several
 * columns (tuples.c).  The best few are kept (shortlist.c), by the evidence for each
 * (evidence.c).  Further rounds count the orphans of those that may have any
 * (orphans.c), and then the links compete (rivals.c).
 */
#ifndef DSQUERY_DISCOVER_KEYS_H
#define DSQUERY_DISCOVER_KEYS_H

#include "discover/sindy.h"

#define MAX_KEY_COLUMNS 3

/* The logarithm of the odds for a score of 0.01. */
#define LEAST_ODDS (-4.595)

/* How likely it is that references go by a key.  The best comes first. */
typedef enum Standing
{
	STANDING_PRIMARY,
	STANDING_UNIQUE, /* it has a unique index; the rest are unique only in the data */
	STANDING_MAIN,	 /* what would be the primary key, if the table had one */
	STANDING_NAMED,	 /* its name is that of a key */
	STANDING_SPARE,	 /* the table has no unique index at all */
	STANDING_CHANCE
} Standing;

struct Key
{
	Table *table;
	int ncolumns;
	Attribute *columns[MAX_KEY_COLUMNS];
	Standing standing;

	/* One of several columns is a guess until its tuples have been counted. */
	bool has_repeats;
	int64 nvalues;

	const Table *last_tried; /* for links to it, by tuples.c */
	int nscoped;			 /* tables whose own keys begin with a reference to it */
};

/* A possible foreign key. */
typedef struct Link
{
	Attribute *columns[MAX_KEY_COLUMNS]; /* in the order of the key's */
	Key *key;
	bool is_declared;

	/* Until it is counted, these are the best that they can be. */
	bool is_counted;
	int64 norphans;
	Profile found; /* of its values that the key has; ncells includes the orphans */

	double odds; /* their logarithm */
} Link;

/* A link that was weighed and not kept. */
typedef struct Loser
{
	const Attribute *referenced;
	int64 norphans;
	double likeness;
	double odds;
} Loser;

/* It starts out as zeros. */
typedef struct Shortlist
{
	const Attribute *dependent;
	Loser losers[STANDING_CHANCE + 1]; /* the best for each standing of keys */
} Shortlist;

/* For each column, the parts of keys that it most likely refers to. */
typedef struct Leads Leads;

static inline Table *
dependent_table(const Link *link)
{
	return link->columns[0]->table;
}

static inline bool
key_has_index(const Key *key)
{
	return key->standing <= STANDING_UNIQUE;
}

/* Rather than one of many guesses. */
static inline bool
key_is_main(const Key *key)
{
	return key->standing <= STANDING_MAIN;
}

/* How many of so many rows may be orphans. */
static inline int64
tolerated_orphans(int64 nrows)
{
	return nrows < 4 ? 0 : 1 + nrows / 20;
}

/* foreign.c: Links, the best first */
extern List *find_foreign_keys(const List *tables, Starter start);
extern List *offer_link(List *links, Link *link, int limit);
extern double link_score(const Link *link);

/* constraints.c: what the catalog has, and what it would take */
extern void read_catalog(Table *table);
extern List *declared_links(Table *table, const List *tables);
extern bool link_can_be_declared(const Link *link);
extern char *link_ddl(const Link *link);

/* types.c */
extern Column *comparable_form(const Column *column);
extern Column *common_form(const Column *dependent, const Column *referenced);
extern bool same_form(const Column *a, const Column *b);
extern bool column_may_refer(const Column *dependent, const Column *referenced);

/* unique.c */
extern void add_key(Table *table, const List *attributes, Standing standing);
extern Key *find_key(const Table *table, const List *attributes);
extern void guess_keys(Table *table);
extern int compare_keys(const Key *left, const Key *right);
extern bool is_in_key(const Attribute *attribute, const Key *key);

/* shortlist.c */
extern void sift_link(Shortlist *shortlist, Link *link);

/* tuples.c */
extern Leads *make_leads(int nattributes);
extern void note_part(Leads *leads, const Attribute *column, Attribute *part);
extern void link_tuples(const Table *table, const Leads *leads);

/* orphans.c */
extern void count_orphans(List *links, Starter start);

/* evidence.c */
extern double likeness_to_table(const Attribute *dependent, const Table *table);
extern double column_likeness(const Attribute *dependent, const Attribute *referenced);
extern double likeness(const Attribute *dependent, const Attribute *referenced);
extern bool fits_no_better(const Profile *key, const Profile *other);
extern bool is_at_home(const Attribute *dependent, const Table *other);
extern double weigh_part(const Attribute *dependent, const Attribute *referenced);
extern double weigh_link(const Link *link);

/* rivals.c */
extern int compare_links(const Link *left, const Link *right);
extern void settle_rivalries(const List *links);

#endif /* DSQUERY_DISCOVER_KEYS_H */
