/*
 * evidence.c
 *	  What tells a foreign key from a chance inclusion.
 *
 * Each piece of evidence adds to the logarithm of the odds that a link is a foreign
 * key, so that 0 is a score of 0.5.  The weights are judgements, and "make test-keys"
 * shows what a change of one does.
 */
#include "postgres.h"

#include "parser/parse_coerce.h"

#include "discover/keys.h"

#define PRIOR (-2.5)
#define SAME_NAME 5.0
#define NAMES_OTHER (-1.2) /* for the name of a key, but not of this one */
#define MARKED_AS_FOREIGN 2.0
#define SPARSE 0.6 /* a key that has less of the values that it could have */
#define FEW_ROWS 4 /* among so few, any column may be unique */
#define MOST_FOR_VALUES 4.0
#define LEAST_FOR_VALUES (-3.0)

static const double standing_weights[] = {
	[STANDING_PRIMARY] = 0,	 [STANDING_UNIQUE] = -0.5, [STANDING_MAIN] = -0.3,
	[STANDING_NAMED] = -2.5, [STANDING_SPARE] = -3,	   [STANDING_CHANCE] = -4.5};

static const double sense_weights[] = {
	[SENSE_NONE] = 0.8,		[SENSE_PLAIN] = -0.6, [SENSE_PLURAL] = -2,
	[SENSE_MEASURE] = -3.5, [SENSE_NUMBER] = 0,	  [SENSE_KEY] = 1.5};

static double
clamp(double value, double least, double most)
{
	return Min(Max(value, least), most);
}

/* ------------------------------------------------------------------- names */

/* Where it is, "status" in orders is as good as "order_status". */
double
likeness_to_table(const Attribute *dependent, const Table *table)
{
	double like = name_likeness(dependent->name, table->words);

	if (like == LIKE_ITS_END && table != dependent->table &&
		names_begin_alike(dependent->table->words, table->words))
		return 1;
	return like;
}

static bool
is_own_key(const Attribute *attribute)
{
	const Key *key = attribute->key;

	return key != NULL && (key == attribute->table->own_key || key_has_index(key));
}

/* Is it its table's key, and called so rather than after the other table? */
bool
is_at_home(const Attribute *dependent, const Table *other)
{
	const Words *name = dependent->name;
	double own = name_likeness(name, dependent->table->words);

	return is_own_key(dependent) &&
		   (name->stems == NIL ||
			(own > 0 && own >= likeness_to_table(dependent, other)));
}

/* Such an "id" counts a tenant's rows, unless the table translates another's. */
static bool
is_id_within_scope(const Attribute *attribute)
{
	const Key *key = attribute->table->own_key;

	return attribute->name->stems == NIL && is_in_key(attribute, key) &&
		   key->ncolumns > 1;
}

/* As "c_w_id" does with "w_id", though what is left of that says nothing. */
static bool
ends_with_name(const Words *dependent, const Words *referenced)
{
	return referenced->tail != 0 && dependent->tail == referenced->spelling;
}

/* As "ohcust" and "cmcust" are. */
static bool
are_same_but_for_initials(const Words *a, const Words *b)
{
	return a->bare != NULL && b->bare != NULL && strcmp(a->bare, b->bare) == 0;
}

double
column_likeness(const Attribute *dependent, const Attribute *referenced)
{
	const Words *name = dependent->name;
	bool same = name->spelling == referenced->name->spelling;

	/* "k" may be the same thing in both, but "c3" is only the third. */
	if (name->sense == SENSE_NONE)
		return same && strpbrk(name->joined, "0123456789") == NULL ? 0.5 : 0;
	if ((same && name->stems != NIL) ||
		are_same_but_for_initials(name, referenced->name) ||
		ends_with_name(name, referenced->name))
		return 1;
	return name_likeness(name, referenced->name);
}

/* Any column of a table may bear its name, without referring to it. */
static double
likeness_to_own_table(const Attribute *dependent, double likeness)
{
	/* An employee's manager is an employee, but a branch's is no branch. */
	if (dependent->name->is_kin)
		return dependent->name->personal < 1 || dependent->table->words->personal > 0
				   ? 0.85
				   : 0.6;
	if (dependent->name->sense != SENSE_KEY || profile_is_unique(&dependent->profile))
		return likeness * 0.3;
	return likeness * 0.7;
}

/* From 0 to 1: do the names say that the one column refers to the other? */
double
likeness(const Attribute *dependent, const Attribute *referenced)
{
	const Table *table = referenced->table;
	double to_table = likeness_to_table(dependent, table);
	double to_column = column_likeness(dependent, referenced);
	double as_role = 0.7 * dependent->name->personal * table->words->personal;
	double both = 0.85 * Max(to_table, 0.95 * to_column) + 0.15 * to_table;

	if (table == dependent->table)
		return Max(as_role, likeness_to_own_table(dependent, both));

	/* Tables that share a key are often named alike, as user and user_profile are. */
	if (is_at_home(dependent, table))
		return name_extends(dependent->table->words, table->words)
				   ? 0.95
				   : 0.7 * name_likeness(dependent->table->words, table->words);
	return Max(as_role, both);
}

static double
weigh_names(const Attribute *dependent, const Attribute *referenced)
{
	double sense = sense_weights[dependent->name->sense];
	double like = likeness(dependent, referenced);

	if (like == 0 && dependent->table != referenced->table &&
		dependent->name->has_meaning && dependent->name->sense >= SENSE_NUMBER &&
		!dependent->name->is_reference)
		sense += NAMES_OTHER;

	if (dependent->name->is_foreign_key)
		sense += MARKED_AS_FOREIGN;

	/* "rating" is no measure where there is a table of ratings. */
	if (likeness_to_table(dependent, referenced->table) == 1)
		sense = Max(sense, 0);
	if (is_at_home(dependent, referenced->table))
		sense = dependent->name->stems == NIL ? 0 : -1.5;
	else if (is_id_within_scope(dependent) &&
			 !name_extends(dependent->table->words, referenced->table->words))
		sense = sense_weights[SENSE_MEASURE];
	return sense + SAME_NAME * like;
}

/* ------------------------------------------------------------------ values */

static bool
has_range(const Profile *profile)
{
	return isfinite(profile->high - profile->low);
}

static double
width_of(const Profile *profile)
{
	return profile->high - profile->low + 1;
}

/* The share of the key's values that it has, against what random rows would have. */
static double
coverage(const Profile *found, double nkeys)
{
	return Min(
		(double) found->nvalues / (nkeys * -expm1((double) -found->ncells / nkeys)), 1);
}

/*
 * The share of the key's range that it spans.  A few rows fall short by chance.  Until
 * the orphans are counted, a bound beyond the key's tells nothing of the other values.
 */
static double
spread(const Profile *found, const Profile *key)
{
	double span = width_of(found) / width_of(key);

	if (found->low < key->low || found->high > key->high)
		return coverage(found, (double) key->nvalues);
	return clamp(span * (1 + 1.0 / (double) found->ncells),
				 Min((double) found->nvalues / (double) key->nvalues, 1), 1);
}

static double
density_of(const Profile *key)
{
	return (double) key->nvalues / (key->high - Min(key->low, 1) + 1);
}

/*
 * Small numbers are in any serial key, but seldom end just where that does.  Orphans
 * may mean that they do not end there at all.  And it is hard to avoid a sparse key's
 * gaps.
 */
static double
weigh_numbers(const Profile *found, const Profile *key, double orphan_share)
{
	double share = spread(found, key);
	double least_gap = 1 / (1 + (double) Min(key->nvalues, found->ncells));
	double gap = Min(Max(1 - share, least_gap) + 10 * orphan_share, 1);
	double density = density_of(key);
	double luck =
		density > 0 && density < SPARSE ? -log(density) * (double) found->nvalues : 0;

	return clamp(0.8 * log(share) - log(gap), LEAST_FOR_VALUES, MOST_FOR_VALUES) +
		   Min(luck / 3, MOST_FOR_VALUES) *
			   sqrt(share * coverage(found, (double) key->nvalues));
}

/* Other values are seldom equal by chance, except for flags, days and measurements. */
static double
weigh_others(const Profile *found, const Profile *key, Oid type)
{
	double weight = Min(1.5 + log2((double) found->nvalues), MOST_FOR_VALUES);
	double covered = Max(log(coverage(found, (double) key->nvalues)), -1);

	if (type == UUIDOID)
		return MOST_FOR_VALUES + 2;
	switch (TypeCategory(type))
	{
		case TYPCATEGORY_BOOLEAN:
			return LEAST_FOR_VALUES;
		case TYPCATEGORY_DATETIME:
		case TYPCATEGORY_NUMERIC:
			return weight + covered - 1.5;
		default:
			return weight + covered;
	}
}

/* Chance does not put numbers in a range that is far from zero. */
static double
weigh_offset(const Profile *key)
{
	if (key->low < 100)
		return LEAST_FOR_VALUES;
	return Min(1.5 * log(key->high / width_of(key)) + 1, MOST_FOR_VALUES - 0.5);
}

static double
weigh_values(const Profile *found, const Attribute *referenced, double orphan_share)
{
	const Profile *key = &referenced->profile;

	if (has_range(key) && has_range(found))
		return Max(weigh_numbers(found, key, orphan_share),
				   found->nvalues > 2 ? weigh_offset(key) : LEAST_FOR_VALUES);
	return weigh_others(found, key, referenced->form->type);
}

/* Does the key only go on where the other ends, without more gaps to avoid? */
bool
fits_no_better(const Profile *key, const Profile *other)
{
	if (key->nvalues < other->nvalues || key->low != other->low ||
		key->high < other->high)
		return false;
	return key->high == other->high || density_of(key) >= SPARSE;
}

/*
 * A table's own key seldom refers to another, and two serial keys are bound to include
 * one another.  That counts for nothing against a column that names the other table.
 */
static double
weigh_uniqueness(const Link *link)
{
	const Attribute *dependent = link->columns[0];
	const Profile *found = &link->found;
	const Profile *key = &link->key->columns[0]->profile;
	double density = 0;

	if (!profile_is_unique(&dependent->profile) ||
		(dependent->profile.ncells <= FEW_ROWS &&
		 !(dependent->key && key_has_index(dependent->key))))
		return 0;
	if (has_range(key) && has_range(found) && key->low <= 1)
		density = Min((double) found->nvalues / width_of(found), 1);
	if (!is_own_key(dependent))
		return -3 * density * density;
	if (!is_at_home(dependent, link->key->table) &&
		dependent->name->sense != SENSE_NONE &&
		likeness(dependent, link->key->columns[0]) > 0.5)
		return -0.5;
	return -2 - 3.5 * density * density;
}

static double
weigh_types(const Attribute *dependent, const Attribute *referenced)
{
	if (dependent->form != referenced->form)
		return -0.7;
	return dependent->column->type != referenced->column->type ? -0.3 : 0;
}

/* ------------------------------------------------------------------- links */

/* For one column of several, whose namesake is mostly a column and not a table. */
double
weigh_part(const Attribute *dependent, const Attribute *referenced)
{
	double names =
		Max(likeness(dependent, referenced), column_likeness(dependent, referenced));
	double sense = sense_weights[dependent->name->sense];

	/* A table's own bare "id" is no more a reference than a quantity is. */
	if (dependent->name->stems == NIL &&
		is_in_key(dependent, dependent->table->own_key))
		sense = sense_weights[SENSE_MEASURE];
	return SAME_NAME * names + (1 - names) * Min(sense, 0) +
		   weigh_types(dependent, referenced) +
		   Min(weigh_values(&dependent->profile, referenced, 0), 1);
}

/* Where the key has few of the possible combinations, chance would make orphans. */
static double
weigh_combinations(const Link *link)
{
	const Key *key = link->key;
	double density = (double) (link->is_counted ? key->nvalues : key->table->nrows);
	double nfound = link->is_counted ? (double) link->found.nvalues : INFINITY;

	for (int i = 0; i < key->ncolumns; i++)
		density /= (double) key->columns[i]->profile.nvalues;
	return density < SPARSE ? Min(-log(density) * (nfound - 1) / 2, MOST_FOR_VALUES)
							: 0;
}

/* A hierarchy has roots, which refer to nothing. */
static double
weigh_hierarchy(const Attribute *dependent, const Attribute *referenced)
{
	if (dependent->table != referenced->table)
		return 0;
	return dependent->profile.ncells < dependent->table->nrows ? 0.7 : -2.5;
}

/* Many a true key uses only the first few values, so a name excuses some of that. */
static double
weigh_column(const Attribute *dependent, const Attribute *referenced, double values)
{
	if (values < 0)
		values *= 1 - likeness(dependent, referenced) / 2;
	return values + weigh_names(dependent, referenced) +
		   weigh_types(dependent, referenced) + weigh_hierarchy(dependent, referenced);
}

/* The only part that is not paired with its namesake, or else -1. */
static int
free_part(const Link *link)
{
	int part = -1;

	for (int i = 0; i < link->key->ncolumns; i++)
	{
		if (link->columns[i] == link->key->columns[i] ||
			column_likeness(link->columns[i], link->key->columns[i]) == 1)
			continue;
		if (part >= 0)
			return -1;
		part = i;
	}
	return part;
}

static bool
has_namesake(const Table *table, const Attribute *part)
{
	ListCell *lc;

	foreach(lc, table->attributes)
		if (lfirst(lc) != part && column_likeness(lfirst(lc), part) == 1)
			return true;
	return false;
}

/* Within its tenant, "ship_to" has the evidence that it would have without one. */
static double
weigh_free_part(const Attribute *dependent, const Attribute *referenced)
{
	if (dependent->name->stems == NIL ||
		is_in_key(dependent, dependent->table->own_key) ||
		has_namesake(dependent->table, referenced))
		return weigh_part(dependent, referenced);
	return weigh_column(dependent, referenced,
						weigh_values(&dependent->profile, referenced, 0));
}

/* A link is little better than its worst part. */
static double
weigh_tuples(const Link *link)
{
	int unnamed = key_is_main(link->key) ? free_part(link) : -1;
	double worst = INFINITY;
	double sum = 0;

	for (int i = 0; i < link->key->ncolumns; i++)
	{
		const Attribute *dependent = link->columns[i];
		const Attribute *referenced = link->key->columns[i];
		double weight = SAME_NAME;

		if (i == unnamed)
			weight = weigh_free_part(dependent, referenced);
		else if (dependent != referenced)
			weight = weigh_part(dependent, referenced);
		worst = Min(worst, weight);
		sum += weight;
	}
	return 0.75 * worst + 0.25 * sum / link->key->ncolumns + weigh_combinations(link);
}

double
weigh_link(const Link *link)
{
	const Attribute *referenced = link->key->columns[0];
	double nrows = (double) Max(link->found.ncells, 1);
	double odds = PRIOR + standing_weights[link->key->standing];
	double values;

	if (!key_has_index(link->key))
		odds -= FEW_ROWS / (double) Max(link->key->table->nrows, 1);
	if (link->norphans > 0)
		odds -= 0.2 + (3 + 40 * (double) (link->norphans - 1)) / nrows;
	if (link->key->ncolumns > 1)
		return odds + weigh_tuples(link);
	values = weigh_values(&link->found, referenced, (double) link->norphans / nrows);
	return odds + weigh_column(link->columns[0], referenced, values) +
		   weigh_uniqueness(link);
}
